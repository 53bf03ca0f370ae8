//! Superinstructions: one handler for several instructions in a row, composed from their own definitions.
//!
//! The build makes one for each line of `opcodes/superinstructions.txt`. A superinstruction replaces only the handler
//! of its first part, so a jump or a miss always has somewhere to go on.
//!
//! A part that changes nothing *lends* its result to a later one: the value stays in a machine register, and is neither
//! stored nor counted. Until the last borrower has finished nothing has happened, so a miss simply starts again at the
//! first lender, unfused.

#[cfg(threaded)]
pub mod compose;
#[cfg(threaded)]
pub mod install;
pub mod plan;

use crate::value::Word;

pub const MOST_PARTS: usize = 6;
/// The three fields, or the items of a run.
pub const MOST_OPERANDS: usize = 6;

/// How near a routine is to being fused.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(threaded), allow(dead_code))]
pub enum Heat {
    Cold,
    /// It has so many calls and turns to go.
    Warming(u16),
    Hot,
}

/// A result on its way from one part to another. It owns nothing.
#[derive(Clone, Copy)]
pub enum Loan {
    Word(Word),
    Float(f64),
}

impl Loan {
    /// A float has no word, and gets one that passes for no int and no object.
    #[inline(always)]
    pub fn word(self) -> Word {
        match self {
            Loan::Word(word) => word,
            Loan::Float(_) => Word::UNBOUND,
        }
    }
}

/// What a part knows that the same instruction on its own does not. All but the values is constant.
#[cfg_attr(not(threaded), allow(dead_code))]
pub struct Loans {
    pub operands: [Option<Loan>; MOST_OPERANDS],
    /// The length of its run. Zero if it has none, or a long one.
    pub width: usize,
    pub lends: bool,
}
