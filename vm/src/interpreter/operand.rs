//! The operands of the instruction being executed.
#![allow(unsafe_code)]

use super::frame::{Frame, Register};
use super::fusion::Loan;
use super::routine::MARKED;
use crate::Value;
use crate::value::Word;
use pyvm_opcodes::{Access, Role};
use std::borrow::Borrow;

/// One field of an instruction. A source or a place reads as its value.
///
/// Its word is kept apart from it, so that lending the value to a function does not force all the rest into memory.
pub type Operand<'a> = Decoded<&'a Word>;
/// An item of a run.
pub type Item = Decoded<Word>;

#[derive(Clone, Copy)]
pub struct Decoded<W> {
    frame: Frame,
    pub index: usize,
    word: W,
    taken: bool,
    /// See [`MARKED`].
    pub marked: bool,
}

impl Item {
    /// Its access is the two bits of `accesses` from `shift` up.
    #[inline(always)]
    pub(super) fn new(frame: Frame, role: Role, index: usize, accesses: u8, shift: u8) -> Item {
        // Each access but borrowing has a bit to itself, so one test tells.
        const _: () = assert!(Access::Take as u8 == 1 && Access::Constant as u8 == 2 && MARKED == 2);
        let (taken, marked) = (accesses & 1 << shift != 0, accesses & 2 << shift != 0);
        let word = match role {
            // SAFETY: constant operands are verified.
            Role::Source if marked => unsafe { *frame.constants.add(index) },
            Role::Source | Role::Place => frame.register(index).word(),
            _ => Word::VACANT,
        };
        Item { frame, index, word, taken: matches!(role, Role::Source) && taken, marked }
    }

    /// The same operand, where an earlier part of a superinstruction has lent its value. It reads as a constant does.
    #[inline(always)]
    pub(super) fn on_loan(self, loan: Option<Loan>) -> Item {
        match loan {
            Some(loan) => Item { word: loan.word(), taken: false, marked: true, ..self },
            None => self,
        }
    }

    #[inline(always)]
    pub(super) fn kept_in(self, place: &mut Word) -> Operand<'_> {
        *place = self.word;
        Operand { frame: self.frame, index: self.index, word: place, taken: self.taken, marked: self.marked }
    }
}

impl<W: Borrow<Word>> Decoded<W> {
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
        *self.word.borrow()
    }

    /// Writes a destination, and returns the reference that it held.
    #[inline(always)]
    pub fn write(&self, value: Value) -> Word {
        let old = self.register().swap(value.into_word());
        if self.marked { Word::VACANT } else { old }
    }
}

impl<W: Borrow<Word>> std::ops::Deref for Decoded<W> {
    type Target = Value;

    #[inline(always)]
    fn deref(&self) -> &Value {
        // SAFETY: a register or the constants hold the value. A local that `f_locals` overwrites is kept alive.
        unsafe { Value::view(self.word.borrow()) }
    }
}
