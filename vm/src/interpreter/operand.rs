//! The operands of the instruction being executed.

use super::frame::{Frame, Register};
use super::fusion::Loan;
use super::routine::MARKED;
use crate::Value;
use crate::value::Word;
use pyvm_opcodes::{Access, Role};

/// One field of an instruction. A source or a place reads as its value.
#[derive(Clone, Copy)]
pub struct Operand {
    frame: Frame,
    pub index: usize,
    word: Word,
    taken: bool,
    /// See [`MARKED`].
    pub marked: bool,
}

impl Operand {
    #[inline(always)]
    pub(super) fn new(frame: Frame, role: Role, index: usize, access: u8) -> Operand {
        let word = match role {
            // SAFETY: constant operands are verified.
            Role::Source if access == Access::Constant as u8 => unsafe { *frame.constants.add(index) },
            Role::Source | Role::Place => frame.register(index).word(),
            _ => Word::VACANT,
        };
        Operand {
            frame,
            index,
            word,
            taken: matches!(role, Role::Source) && access == Access::Take as u8,
            marked: access == MARKED,
        }
    }

    #[inline(always)]
    pub fn register<'a>(&self) -> &'a Register {
        self.frame.register(self.index)
    }

    #[inline(always)]
    pub fn registers<'a>(&self, count: usize) -> &'a [Register] {
        self.frame.registers(self.index, count)
    }

    /// The first `count` values of a run.
    #[inline(always)]
    pub fn values<'a>(&self, count: usize) -> &'a [Value] {
        Register::as_values(self.registers(count))
    }

    #[inline(always)]
    pub fn is_taken(&self) -> bool {
        self.taken
    }

    /// The same operand, where an earlier part of a superinstruction has lent its value. It reads as a constant does.
    #[inline(always)]
    pub(super) fn on_loan(self, loan: Option<Loan>) -> Operand {
        match loan {
            Some(loan) => Operand { word: loan.word(), taken: false, marked: true, ..self },
            None => self,
        }
    }

    /// A source's value: moved out if it is taken, and otherwise counted again.
    #[inline(always)]
    pub fn own(&mut self) -> Value {
        // SAFETY: a taken source's reference is the instruction's to pass on.
        if self.taken { unsafe { Value::from_word(self.spend()) } } else { Value::clone(self) }
    }

    /// Vacates a taken source, and returns its reference.
    #[inline(always)]
    pub fn spend(&mut self) -> Word {
        if !std::mem::take(&mut self.taken) {
            return Word::VACANT;
        }
        self.register().swap(Word::VACANT);
        self.word
    }

    /// Writes a destination, and returns the reference that it held.
    #[inline(always)]
    pub fn write(&self, value: Value) -> Word {
        let old = self.register().swap(value.into_word());
        if self.marked { Word::VACANT } else { old }
    }
}

impl std::ops::Deref for Operand {
    type Target = Value;

    #[inline(always)]
    fn deref(&self) -> &Value {
        // SAFETY: a register or the constants hold the value. A local that `f_locals` overwrites is kept alive.
        unsafe { Value::view(&self.word) }
    }
}
