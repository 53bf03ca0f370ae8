//! Events for debuggers and profilers: `sys.monitoring`, `sys.settrace` and `sys.setprofile`.
//!
//! While something listens to a routine, its handlers are swapped for one that first works out which events are
//! due, so this costs nothing while it is off.

mod hooks;
pub(crate) mod jump;
mod observer;
mod origins;
mod step;
mod tools;
mod watch;

pub use hooks::{FrameHooks, Hooks};
pub use observer::Step;
pub use origins::Origin;
pub(super) use step::{before, has_raised, is_resumed, is_stopped, is_suspended};
pub use tools::{TOOLS, Tools};
pub(super) use watch::{Interest, STALE};

use super::routine::Routine;
use crate::prelude::*;
use pyvm_opcodes::{CodeFlags, Opcode};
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
    /// Whether one of its frames has asked for `opcode` events.
    has_stepper: Cell<bool>,
    lines: OnceCell<Box<[Line]>>,
    /// How each instruction is watched.
    marks: OnceCell<Box<[Cell<u8>]>>,
    /// After this many more steps, if any, fewer instructions are watched.
    patience: Cell<u32>,
}

#[derive(Clone, Copy)]
struct Line {
    /// Zero if the instruction has none.
    number: u32,
    /// Whether it is the first of a run on one line, or is jumped to.
    can_start: bool,
    /// Whether what runs before it can be on another line, and whether on its own.
    follows_another: bool,
    follows_itself: bool,
    /// Whether it runs before the function is said to start.
    is_before_start: bool,
}

fn lines(routine: &Routine) -> &[Line] {
    routine.listeners().lines.get_or_init(|| {
        let (body, mut current) = (&routine.body, 0);
        let start = routine.index_of(routine.entry.start);
        let numbers = std::iter::repeat_n(0, start)
            .chain(body.positions().skip(start).map(|position| position.line))
            .chain(std::iter::repeat(0));
        let (mut has_started, mut is_before_start) = (false, true);
        let line = |(index, (instruction, number)): (usize, (&pyvm_opcodes::Instruction, u32))| {
            is_before_start &= index < start || is_prologue(instruction.opcode);
            has_started |= number != 0 && !is_prologue(instruction.opcode);
            let number = if has_started { number } else { 0 };
            let can_start = number != 0 && std::mem::replace(&mut current, number) != number;
            if !instruction.opcode.falls_through() {
                current = 0;
            }
            Line { number, can_start, follows_another: false, follows_itself: false, is_before_start }
        };
        let mut lines: Box<[Line]> = body.instructions.iter().zip(numbers).enumerate().map(line).collect();
        let targets = body.instructions.iter().filter(|jump| jump.opcode.jumps()).map(|jump| jump.c);
        for target in targets.chain(body.handlers.iter().map(|handler| handler.target)) {
            lines[target as usize].can_start = lines[target as usize].number != 0;
        }
        for index in 0..lines.len() {
            for next in watch::successors(&body.instructions, index) {
                let is_same = lines[index].number == lines[next].number;
                lines[next].follows_itself |= is_same;
                lines[next].follows_another |= !is_same;
            }
        }
        for entrance in body.handlers.iter().map(|handler| handler.target as usize).chain([start]) {
            lines[entrance].follows_another = true;
        }
        lines
    })
}

/// The instruction that has the first line of a function whose code proper starts at `first`.
fn heading(routine: &Routine, first: usize) -> usize {
    if routine.code().flags.intersects(CodeFlags::SUSPENDS) { first.saturating_sub(1) } else { 0 }
}

/// Whether the opcode is one of those that can run before a function is said to start.
fn is_prologue(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::MAKE_CELL | Opcode::COPY_FREE_VARS | Opcode::RETURN_GENERATOR)
}

impl Thread {
    /// Has `opcode` events sent from the frames of `routine` that ask for them.
    pub(crate) fn allow_stepping(&self, routine: &Routine) {
        if !routine.listeners().has_stepper.replace(true) {
            self.vm().routines.make_stale(self, routine);
        }
    }

    /// Gathers what is asked of all code.
    fn update_tracing(&self) {
        let (routines, imports) = (&self.vm().routines, &self.vm().imports);
        let asked = |is_set: fn(&Hooks) -> bool, events| {
            let is_hooked = |thread: &Thread| is_set(&thread.hooks);
            if is_hooked(self) || self.any_other(is_hooked) { events } else { 0 }
        };
        let hooked = asked(|hooks| hooks.trace.is_some(), hooks::TRACED)
            | asked(|hooks| hooks.profile.is_some(), hooks::PROFILED);
        let events = hooked | self.tools().all_events();
        imports.has_audience.set(events != 0 || self.heap().is_recording());
        let steps = if self.heap().is_recording() || imports.is_observing.get() { watch::EVERY_STEP } else { 0 };
        if (routines.hooked.replace(hooked), routines.interest.replace(events | steps)) != (hooked, events | steps) {
            routines.make_all_stale(self);
        }
    }
}
