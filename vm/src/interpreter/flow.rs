//! Where execution goes after an instruction, and what is released on the way.
#![allow(unsafe_code)]

use super::frame::Frame;
use super::fusion::Loan;
use super::routine::Ip;
use crate::heap::release_in_turn;
use crate::value::Word;
use crate::{Thread, Value};

/// A place in a running program.
#[derive(Clone, Copy)]
pub struct At {
    pub ip: Ip,
    pub frame: Frame,
}

impl At {
    /// Where a frame that has called or is suspended left off.
    #[inline(always)]
    pub fn saved_in(frame: Frame) -> At {
        At { ip: frame.ip.get(), frame }
    }

    #[inline(always)]
    pub fn next(self) -> At {
        At { ip: self.ip.next(), ..self }
    }

    /// Stores the result that the instruction here was waiting for, and returns the reference that it displaced.
    #[inline(always)]
    pub fn store_result(self, result: Word) -> Word {
        self.frame.register(self.ip.slot().a.into()).swap(result)
    }

    /// Takes what the instruction here left in `b` while it waited: a new instance, or a generator.
    #[inline(always)]
    pub fn take_waiting(self) -> Word {
        self.frame.register(self.ip.slot().b.into()).swap(Word::VACANT)
    }
}

/// References that an instruction is done with, in the order in which CPython releases them, since finalizers run in
/// that order. Unused places hold a word that owns nothing.
pub type Spent = [Word; 3];
pub const NOTHING: Spent = [Word::VACANT; 3];

/// Where execution goes after an instruction.
#[must_use]
pub enum Flow {
    /// To this place, which is that of the following instruction.
    Next(At, Spent),
    Go(At, Spent),
    /// As `Go`, from an inline instruction that may have freed something itself.
    GoAfterFreeing(At, Spent),
    /// To the target of the instruction at this place if the flag is set, and otherwise to the next one.
    Branch(At, bool, Spent),
    /// Out of the loop, with a result that the receiver owns.
    Exit(Word),
    /// Out of the frame at this place, with a result that the receiver owns.
    Return(At, Word),
    /// To the next part of a superinstruction, with results that were not stored.
    #[cfg_attr(not(threaded), expect(dead_code))]
    Lend([Loan; 2]),
}

impl From<At> for Flow {
    #[inline(always)]
    fn from(at: At) -> Flow {
        Flow::Go(at, NOTHING)
    }
}

#[inline(always)]
pub fn release(spent: Spent) {
    // SAFETY: spent words are owned.
    unsafe {
        if let Some(heap) = release_in_turn(spent[0]) {
            heap.release_two_later(spent[1], spent[2]);
        } else if let Some(heap) = release_in_turn(spent[1]) {
            heap.release_two_later(spent[2], Word::VACANT);
        } else {
            drop(Value::from_word(spent[2]));
        }
    }
}

impl Flow {
    #[inline(always)]
    pub fn after_freeing(self) -> Flow {
        match self {
            Flow::Next(at, spent) | Flow::Go(at, spent) => Flow::GoAfterFreeing(at, spent),
            Flow::Branch(at, taken, spent) => {
                Flow::GoAfterFreeing(At { ip: if taken { at.ip.target() } else { at.ip.next() }, ..at }, spent)
            }
            other => other,
        }
    }

    /// For an instruction that has done another's work, so that what follows that one does not follow it.
    #[inline(always)]
    pub fn elsewhere(self) -> Flow {
        match self {
            Flow::Next(at, spent) => Flow::Go(at, spent),
            other => other,
        }
    }

    /// For a comparison that has stored its result: CPython releases those operands from the right.
    #[inline(always)]
    pub fn right_first(self) -> Flow {
        match self {
            Flow::Next(at, [left, right, displaced]) => Flow::Next(at, [right, left, displaced]),
            other => other,
        }
    }

    /// Also gives up `more`, for an instruction that has spent nothing in that place.
    #[inline(always)]
    pub fn spending(self, more: [Word; 2]) -> Flow {
        match self {
            Flow::Next(at, [.., third]) => Flow::Next(at, [more[0], more[1], third]),
            Flow::Go(at, [.., third]) => Flow::Go(at, [more[0], more[1], third]),
            other => other,
        }
    }

    /// Carries the flow out, for code that may call.
    #[inline(always)]
    pub fn settle(self, thread: &mut Thread) -> At {
        let (at, spent) = match self {
            Flow::Next(at, spent) | Flow::Go(at, spent) | Flow::GoAfterFreeing(at, spent) => (at, spent),
            Flow::Branch(at, taken, spent) => {
                (At { ip: if taken { at.ip.target() } else { at.ip.next() }, ..at }, spent)
            }
            // SAFETY: the result is owned.
            Flow::Exit(result) => return super::dispatch::exit_with(thread, Some(unsafe { Value::from_word(result) })),
            Flow::Return(at, result) => return super::leave::return_at(at.ip, at.frame, thread, result),
            Flow::Lend(_) => unreachable!("only a part of a superinstruction lends"),
        };
        release(spent);
        at
    }
}
