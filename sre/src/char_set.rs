//! A bitmap over what can stand at a position: each Latin-1 character, any wider one, or the end of the subject.

use std::array;
use std::ops::{BitAnd, BitOr};

/// The member that stands for every character above U+00FF.
pub(crate) const WIDE: u32 = 256;
/// The member that stands for the end of the subject.
pub(crate) const END: u32 = 257;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CharSet([u32; 9]);

impl CharSet {
    pub const EMPTY: Self = Self([0; 9]);
    pub const LATIN1: Self = Self::from_bitmap(&[!0; 8]);
    pub const EVERYTHING: Self = Self([!0; 9]);

    pub const fn from_bitmap(&[a, b, c, d, e, f, g, h]: &[u32; 8]) -> Self {
        Self([a, b, c, d, e, f, g, h, 0])
    }

    pub fn of_bytes(test: impl Fn(u8) -> bool) -> Self {
        let mut set = Self::EMPTY;
        for byte in 0..=u8::MAX {
            set.assign(byte.into(), test(byte));
        }
        set
    }

    /// The Latin-1 characters in `first..=last`.
    pub fn of_range(first: u32, last: u32) -> Self {
        let bits_below = |bound: u32, word: usize| !u32::MAX.unbounded_shl(bound.saturating_sub(word as u32 * 32));
        Self::from_bitmap(&array::from_fn(|word| bits_below(last.saturating_add(1), word) & !bits_below(first, word)))
    }

    pub fn of_char(code: u32) -> Self {
        Self::EMPTY.with(code.min(WIDE))
    }

    pub fn with(mut self, member: u32) -> Self {
        self.assign(member, true);
        self
    }

    pub fn assign(&mut self, member: u32, present: bool) {
        let word = &mut self.0[member as usize / 32];
        *word = *word & !(1 << (member % 32)) | u32::from(present) << (member % 32);
    }

    #[inline(always)]
    pub fn has(&self, member: u32) -> bool {
        self.0[member as usize / 32] >> (member % 32) & 1 != 0
    }

    /// The Latin-1 characters that are not in this set.
    pub fn complement(self) -> Self {
        Self(self.0.map(|word| !word)) & Self::LATIN1
    }
}

impl BitOr for CharSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitAnd for CharSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(array::from_fn(|word| self.0[word] & other.0[word]))
    }
}
