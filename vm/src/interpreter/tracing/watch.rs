//! Which instructions of a routine have the tracing handler: those where an event can be due, and no others.
//!
//! A change of listeners makes routines *stale*, which watches every instruction. A stale routine works out the rest
//! when it next runs, so a change costs in proportion to the code that has run since the last one.

use super::{Event, lines};
use crate::interpreter::routine::Routine;
use crate::prelude::*;
use pyvm_opcodes::{CodeFlags, Instruction, Opcode};
use std::cell::Cell;

/// What is asked of a routine: a bit for each [`Event`], and those below.
pub type Interest = u32;

pub const STALE: Interest = 1 << 31;
/// Something other than events needs every instruction: the planner of imports, or `tracemalloc`.
pub(super) const EVERY_STEP: Interest = 1 << 30;
pub(super) const EVENTS: Interest = (1 << Event::ALL.len()) - 1;

/// The instruction has the tracing handler.
const WATCHED: u8 = 1;
/// So has each that leads to it, and the frame's saved `ip` is thus the one that ran last.
pub(super) const KNOWS_LAST: u8 = 2;
/// Its typed form would pass over an event.
pub(super) const RUNS_GENERIC: u8 = 4;

pub(super) const fn any_of<const N: usize>(events: [Event; N]) -> Interest {
    let (mut bits, mut index) = (0, 0);
    while index < N {
        bits |= events[index].bit();
        index += 1;
    }
    bits
}

pub(super) fn is_call(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, CALL | CALL_KW | CALL_METHOD | CALL_METHOD_KW | CALL_FUNCTION_EX)
}

/// The instructions that can run next after the one at `index`, unless it raises.
pub(super) fn successors(instructions: &[Instruction], index: usize) -> impl Iterator<Item = usize> {
    let Instruction { opcode, c, .. } = instructions[index];
    let next = (opcode.falls_through() && index + 1 < instructions.len()).then_some(index + 1);
    next.into_iter().chain(opcode.jumps().then_some(c as usize))
}

/// The instruction whose work a typed form of the one at `index` may do too.
fn absorbed(instructions: &[Instruction], index: usize) -> Option<usize> {
    let Instruction { opcode, c, .. } = instructions[index];
    let if_it_is = |other: usize, wanted| (instructions.get(other)?.opcode == wanted).then_some(other);
    match opcode {
        Opcode::FOR_ITER => if_it_is(c as usize, Opcode::UNPACK_PAIR),
        Opcode::CALL | Opcode::CALL_METHOD => if_it_is(index + 1, Opcode::GET_ITER),
        Opcode::BUILD_SLICE | Opcode::CALL_INTRINSIC => Some(index + 1),
        _ => None,
    }
}

fn plan(thread: &Thread, routine: &Routine) -> Vec<u8> {
    use Event::*;
    let (instructions, lines, interest) = (&*routine.body.instructions, lines(routine), routine.interest.get());
    let hooked = thread.vm().routines.hooked.get();
    let wants = |index: usize, event: Event| {
        hooked & event.bit() != 0 || interest & event.bit() != 0 && thread.tools().wanting(routine, index, event) != 0
    };
    let mut marks = vec![0; instructions.len()];
    for (index, (instruction, line)) in instructions.iter().zip(lines).enumerate() {
        let opcode = instruction.opcode;
        let is_called = is_call(opcode) && wants(index, CALL);
        let is_concluded_later = match opcode {
            Opcode::YIELD_VALUE => wants(index, PY_RESUME),
            Opcode::JUMP => wants(index, JUMP),
            _ => is_called || opcode.jumps() && (wants(index, BRANCH_LEFT) || wants(index, BRANCH_RIGHT)),
        };
        if is_concluded_later {
            successors(instructions, index).for_each(|next| marks[next] |= WATCHED | KNOWS_LAST);
        }
        // A trace function also hears of each turn of a loop within a line.
        if line.can_start && (hooked & LINE.bit() != 0 || line.follows_another && wants(index, LINE)) {
            marks[index] |= if line.follows_itself { WATCHED | KNOWS_LAST } else { WATCHED };
        }
        // These also end or suspend the instructions of other frames, whose events may not be disabled.
        let passes_over = match opcode {
            Opcode::YIELD_VALUE => any_of([PY_YIELD, PY_RESUME]),
            Opcode::FOR_ITER => any_of([STOP_ITERATION, RAISE]),
            Opcode::RETURN_VALUE if routine.code().flags.intersects(CodeFlags::SUSPENDS) => any_of([STOP_ITERATION]),
            _ => 0,
        };
        if interest & passes_over != 0 {
            marks[index] |= WATCHED | RUNS_GENERIC;
        } else if is_called || opcode == Opcode::RETURN_VALUE && wants(index, PY_RETURN) {
            marks[index] |= WATCHED;
        }
    }
    let first = lines.iter().position(|line| !line.is_before_start).unwrap_or_default();
    if wants(super::heading(routine, first), PY_START) {
        marks[first] |= WATCHED | KNOWS_LAST;
    }
    routine.body.handlers.iter().for_each(|handler| marks[handler.target as usize] |= WATCHED);
    for index in 0..marks.len() {
        if successors(instructions, index).any(|next| marks[next] & KNOWS_LAST != 0) {
            marks[index] |= WATCHED;
        }
    }
    for index in 0..marks.len() {
        if absorbed(instructions, index).is_some_and(|other| marks[other] & WATCHED != 0) {
            marks[index] |= WATCHED | RUNS_GENERIC;
        }
    }
    marks
}

impl Routine {
    /// Whether anything listens to it, or may.
    #[inline(always)]
    pub(crate) fn is_traced(&self) -> bool {
        self.interest.get() != 0
    }

    #[inline]
    pub(super) fn marks(&self, index: usize) -> u8 {
        match self.interest.get() {
            0 => 0,
            interest if interest & (STALE | EVERY_STEP | Event::INSTRUCTION.bit()) != 0 => u8::MAX,
            _ => self.listeners().marks.get().map_or(u8::MAX, |marks| marks[index].get()),
        }
    }

    #[inline]
    pub(in crate::interpreter) fn is_watched(&self, index: usize) -> bool {
        self.marks(index) != 0
    }

    /// Whether the events before the instruction at `index` go by the one that ran last.
    pub(in crate::interpreter) fn needs_last(&self, index: usize) -> bool {
        self.marks(index) & KNOWS_LAST != 0
    }

    /// Has the watch narrowed once tracing has cost about as much as doing so.
    pub(super) fn narrow_soon(&self) {
        self.listeners().patience.update(|left| if left == 0 { self.slots().len() as u32 } else { left });
    }

    /// Counts a run of a watched instruction.
    #[inline]
    pub(super) fn narrow_if_due(&self, thread: &Thread) {
        let patience = &self.listeners().patience;
        if patience.replace(patience.get().saturating_sub(1)) == 1 && self.interest.get() & STALE == 0 {
            self.rewatch(thread, self.interest.get());
        }
    }

    #[inline]
    pub(super) fn freshen(&self, thread: &Thread) {
        if self.interest.get() & STALE != 0 {
            self.take_interest(thread);
        }
    }

    #[cold]
    fn take_interest(&self, thread: &Thread) {
        let routines = &thread.vm().routines;
        let own = self.existing_listeners().map_or(0, |own| {
            let steps = own.has_stepper.get() && routines.hooked.get() & Event::LINE.bit() != 0;
            own.local.iter().fold(if steps { Event::INSTRUCTION.bit() } else { 0 }, |all, events| all | events.get())
        });
        let interest = own | routines.interest.get();
        let ends_of_calls =
            if interest & Event::CALL.bit() == 0 { 0 } else { any_of([Event::C_RETURN, Event::C_RAISE]) };
        routines.note_fresh(self);
        self.rewatch(thread, interest | ends_of_calls);
    }

    /// Gives their own handlers back to the instructions that `interest` has no use for. It asks for no others.
    #[cold]
    fn rewatch(&self, thread: &Thread, interest: Interest) {
        let mut released: Vec<_> = (0..self.slots().len()).filter(|&index| self.is_watched(index)).collect();
        self.interest.set(interest);
        if interest != 0 && interest & (EVERY_STEP | Event::INSTRUCTION.bit()) == 0 {
            let marks = self.listeners().marks.get_or_init(|| self.slots().iter().map(|_| Cell::new(0)).collect());
            marks.iter().zip(plan(thread, self)).for_each(|(place, marks)| place.set(marks));
        }
        released.retain(|&index| !self.is_watched(index));
        released.into_iter().for_each(|index| self.reset_handler(thread, index));
    }
}
