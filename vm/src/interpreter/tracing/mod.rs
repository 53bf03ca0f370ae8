//! Events for debuggers and profilers: `sys.monitoring`, `sys.settrace` and `sys.setprofile`.
//!
//! While something listens to a routine, each of its handlers is swapped for one that first works out which events
//! are due, so this costs nothing while it is off. The frame's saved `ip` tells which instruction ran before.

mod hooks;
pub(crate) mod jump;
mod observer;
mod origins;
mod step;
mod tools;

pub use hooks::{FrameHooks, Hooks};
pub use observer::Step;
pub use origins::Origin;
pub(super) use step::{before, has_raised, is_resumed, is_stopped, is_suspended};
pub use tools::{TOOLS, Tools};

use super::routine::Routine;
use crate::prelude::*;
use pyvm_opcodes::Opcode;
use std::cell::{Cell, OnceCell};

macro_rules! events {
    ($($name:ident)+) => {
        /// In the order of their bits. Those up to `STOP_ITERATION` can be asked of one code object, and disabled.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        pub enum Event { $($name,)+ }

        impl Event {
            pub const ALL: &[Event] = &[$(Event::$name),+];
        }
    };
}

events! {
    PY_START PY_RESUME PY_RETURN PY_YIELD CALL LINE INSTRUCTION JUMP BRANCH_LEFT BRANCH_RIGHT STOP_ITERATION
    RAISE EXCEPTION_HANDLED PY_UNWIND PY_THROW RERAISE C_RETURN C_RAISE BRANCH
}

impl Event {
    pub const LOCAL: usize = Event::STOP_ITERATION as usize + 1;

    pub const fn bit(self) -> u32 {
        1 << self as u32
    }
}

/// What tracing keeps for a routine.
#[derive(Default)]
pub struct Listeners {
    /// The events that each tool asks of this routine alone.
    local: [Cell<u32>; TOOLS],
    /// For each instruction and local event, a bit for each tool that has disabled it.
    disabled: OnceCell<Box<[[Cell<u8>; Event::LOCAL]]>>,
    lines: OnceCell<Box<[Line]>>,
}

#[derive(Clone, Copy)]
struct Line {
    /// Zero if the instruction has none.
    number: u32,
    /// Whether it can be reached from another line.
    can_start: bool,
}

fn lines(routine: &Routine) -> &[Line] {
    routine.listeners().lines.get_or_init(|| {
        let (body, mut current) = (&routine.body, 0);
        let start = routine.index_of(routine.entry.start);
        let numbers = std::iter::repeat_n(0, start)
            .chain(body.positions().skip(start).map(|position| position.line))
            .chain(std::iter::repeat(0));
        let mut has_started = false;
        let line = |(instruction, number): (&pyvm_opcodes::Instruction, u32)| {
            has_started |= number != 0 && !is_prologue(instruction.opcode);
            let number = if has_started { number } else { 0 };
            let can_start = number != 0 && std::mem::replace(&mut current, number) != number;
            if !instruction.opcode.falls_through() {
                current = 0;
            }
            Line { number, can_start }
        };
        let mut lines: Box<[Line]> = body.instructions.iter().zip(numbers).map(line).collect();
        let targets = body.instructions.iter().filter(|jump| jump.opcode.jumps()).map(|jump| jump.c);
        for target in targets.chain(body.handlers.iter().map(|handler| handler.target)) {
            lines[target as usize].can_start = lines[target as usize].number != 0;
        }
        lines
    })
}

/// Whether the opcode is one of those that can run before a function is said to start.
fn is_prologue(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::MAKE_CELL | Opcode::COPY_FREE_VARS | Opcode::RETURN_GENERATOR)
}

impl Thread {
    /// Swaps the handlers of `routine` if it has gained its first listener, or lost its last.
    pub(super) fn update_tracing_of(&self, routine: &Routine) {
        let has_own = routine.existing_listeners().is_some_and(|own| own.local.iter().any(|events| events.get() != 0));
        let is_heard = has_own || self.vm().routines.are_all_traced.get();
        if routine.is_traced.replace(is_heard) != is_heard {
            routine.reset_handlers(self);
        }
    }

    fn update_tracing(&self) {
        let is_hooked = |thread: &Thread| thread.hooks.trace.is_some() || thread.hooks.profile.is_some();
        let is_heard =
            is_hooked(self) || self.any_other(is_hooked) || self.tools().has_events() || self.heap().is_recording();
        self.vm().imports.has_audience.set(is_heard);
        let is_heard = is_heard || self.vm().imports.is_observing.get();
        if self.vm().routines.are_all_traced.replace(is_heard) != is_heard {
            self.vm().routines.for_each(|routine| self.update_tracing_of(routine));
        }
    }
}
