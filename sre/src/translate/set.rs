//! What matches one character out of several.

use super::flag;
use crate::case::{Fold, ascii_is_cased, ascii_lower, unicode_is_cased, unicode_lower};
use crate::class::join_ranges;

#[derive(PartialEq)]
pub(super) struct Set {
    /// Both ends are included.
    pub ranges: Vec<(u32, u32)>,
    /// A bit for each number of `re._constants.CHCODES`.
    pub categories: u32,
    pub is_negated: bool,
    /// How a character is put into lower case before it is looked for.
    pub fold: Fold,
}

impl Set {
    pub const EMPTY: Set = Set { ranges: Vec::new(), categories: 0, is_negated: false, fold: Fold::None };

    pub fn of(code: u32) -> Set {
        Set { ranges: vec![(code, code)], ..Set::EMPTY }
    }

    pub fn tidy(&mut self) {
        join_ranges(&mut self.ranges);
        // A category and its complement are numbered side by side.
        if self.categories & self.categories >> 1 & 0x5555_5555 != 0 {
            *self = Set { is_negated: !self.is_negated, ..Set::EMPTY };
        }
    }

    pub fn only_member(&self) -> Option<u32> {
        match self.ranges[..] {
            [(first, last)] if first == last && self.categories == 0 && self.fold == Fold::None => Some(first),
            _ => None,
        }
    }

    /// Has it ignore case if `flags` say so. Declines where Python's way with a character is peculiar.
    pub fn under(mut self, flags: u32, twins: &[(u32, u32)]) -> Option<Set> {
        if flags & flag::IGNORE_CASE != 0 {
            let is_unicode = flags & flag::UNICODE != 0;
            let lower: fn(u32) -> u32 = if is_unicode { unicode_lower } else { ascii_lower };
            let is_cased: fn(u32) -> bool = if is_unicode { unicode_is_cased } else { ascii_is_cased };
            let mut lowered = Vec::<(u32, u32)>::new();
            for &(first, last) in &self.ranges {
                if last > 0xffff || first == last && is_cased(first) != is_cased(lower(first)) {
                    return None;
                } else if (first..=last).any(is_cased) {
                    self.fold = if is_unicode { Fold::Unicode } else { Fold::Ascii };
                }
                for code in (first..=last).map(lower) {
                    match lowered.last_mut() {
                        Some((_, end)) if *end + 1 == code => *end = code,
                        _ => lowered.push((code, code)),
                    }
                }
            }
            let has = |code| lowered.iter().any(|&(first, last)| (first..=last).contains(&code));
            let twins = twins.iter().filter(|&&(code, _)| is_unicode && has(code));
            self.ranges = twins.map(|&(_, twin)| (twin, twin)).chain(lowered.iter().copied()).collect();
        }
        self.tidy();
        Some(self)
    }
}
