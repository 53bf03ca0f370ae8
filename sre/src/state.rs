//! The registers of a match in progress, and what it takes to backtrack over them.

use std::ops::Range;

use crate::matcher::MatchError;

/// The value of a register that has not been written.
pub(crate) const UNSET: usize = usize::MAX;

/// Stacks that one large match grew past this many entries are not kept for the next.
const RETAINED_ENTRIES: usize = 4096;

#[derive(Debug, Default)]
pub(crate) struct State {
    pub registers: Vec<usize>,
    /// The group that was closed last, or 0.
    pub last_index: u32,
    pub choices: Vec<Choice>,
    /// Overwritten registers and their old values. It is apart from `choices` because an atomic group drops its
    /// choices, while its captures must still be undone if something later fails.
    trail: Vec<(u32, usize)>,
}

/// A place to resume when the current path fails.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    pub target: u32,
    pub position: usize,
    /// For `GiveBack` and `TakeMore`: the position that they may not pass.
    pub limit: usize,
    last_index: u32,
    trail_length: usize,
}

impl State {
    #[inline]
    pub fn reset(&mut self, registers: usize) {
        self.registers.clear();
        self.registers.resize(registers, UNSET);
        self.last_index = 0;
    }

    /// Empties the stacks, leaving the registers as they are.
    #[inline]
    pub fn finish(&mut self) {
        self.choices.clear();
        self.trail.clear();
        self.choices.shrink_to(RETAINED_ENTRIES);
        self.trail.shrink_to(RETAINED_ENTRIES);
    }

    /// The span of the group whose first register this is, if it has one.
    #[inline]
    pub fn span(&self, register: usize) -> Option<Range<usize>> {
        let (start, end) = (self.registers[register], self.registers[register + 1]);
        (start <= end && end != UNSET).then_some(start..end)
    }

    /// Writes a register so that backtracking restores it.
    #[inline(always)]
    pub fn set(&mut self, register: u32, value: usize) -> Result<(), MatchError> {
        let old = std::mem::replace(&mut self.registers[register as usize], value);
        push(&mut self.trail, (register, old))
    }

    #[inline(always)]
    pub fn leave_choice(&mut self, target: u32, position: usize, limit: usize) -> Result<(), MatchError> {
        let choice = Choice { target, position, limit, last_index: self.last_index, trail_length: self.trail.len() };
        push(&mut self.choices, choice)
    }

    /// Returns to the state of the latest choice, or to that of the start if there is none.
    #[inline(always)]
    pub fn backtrack(&mut self) -> Option<Choice> {
        let choice = self.choices.pop();
        let (last_index, trail_length) = choice.map_or((0, 0), |choice| (choice.last_index, choice.trail_length));
        self.last_index = last_index;
        while self.trail.len() > trail_length
            && let Some((register, old)) = self.trail.pop()
        {
            self.registers[register as usize] = old;
        }
        choice
    }
}

#[inline(always)]
fn push<T>(stack: &mut Vec<T>, entry: T) -> Result<(), MatchError> {
    if stack.len() == stack.capacity() {
        grow(stack)?;
    }
    stack.push(entry);
    Ok(())
}

#[cold]
fn grow<T>(stack: &mut Vec<T>) -> Result<(), MatchError> {
    stack.try_reserve(1).map_err(|_| MatchError::OutOfMemory)
}
