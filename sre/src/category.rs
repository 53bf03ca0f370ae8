//! The named sets: `\d`, `\s`, `\w` and their complements.

use std::sync::OnceLock;

use pyvm_text::unicode::{is_alnum, is_decimal, is_space};

use crate::char_set::CharSet;
use crate::code::{Checked, InvalidProgram};
use crate::locale::LazyLocale;

pub(crate) const ASCII_WORD: u32 = 4;
pub(crate) const LOCALE_WORD: u32 = 8;
pub(crate) const UNICODE_WORD: u32 = 14;

/// Categories are numbered in pairs, a set and then its complement. This has one test for each pair.
const TESTS: [fn(u32) -> bool; 9] = [
    |code| matches!(code, 0x30..=0x39),
    |code| matches!(code, 0x09..=0x0d | 0x20),
    |code| matches!(code, 0x30..=0x39 | 0x41..=0x5a | 0x5f | 0x61..=0x7a),
    |code| code == 0x0a,
    // A locale has word characters only among bytes, and those come from its table.
    |_| false,
    is_decimal,
    is_space,
    |code| code == 0x5f || is_alnum(code),
    |code| matches!(code, 0x0a..=0x0d | 0x1c..=0x1e | 0x85 | 0x2028 | 0x2029),
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Category {
    pair: usize,
    test: fn(u32) -> bool,
    complemented: bool,
}

impl Category {
    pub fn new(number: u32) -> Checked<Self> {
        let pair = number as usize / 2;
        Ok(Self { pair, test: *TESTS.get(pair).ok_or(InvalidProgram)?, complemented: number % 2 == 1 })
    }

    pub fn latin1(self, locale: &mut LazyLocale) -> CharSet {
        static SETS: [OnceLock<CharSet>; TESTS.len()] = [const { OnceLock::new() }; TESTS.len()];
        let set = if self.pair == LOCALE_WORD as usize / 2 {
            locale.get().word
        } else {
            *SETS[self.pair].get_or_init(|| CharSet::of_bytes(|byte| (self.test)(byte.into())))
        };
        if self.complemented { set.complement() } else { set }
    }

    pub fn has_wide(self, code: u32) -> bool {
        (self.test)(code) != self.complemented
    }
}
