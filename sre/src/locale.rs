//! What `re.LOCALE` patterns need to know about the C library's locale.

use std::array;

use crate::char_set::CharSet;

/// A snapshot of how one locale classifies bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Locale {
    pub(crate) word: CharSet,
    lower: [u8; 256],
    upper: [u8; 256],
}

impl Locale {
    /// Tabulates the equivalents of C's `isalnum`, `tolower` and `toupper`.
    pub fn new(is_alnum: fn(u8) -> bool, to_lower: fn(u8) -> u8, to_upper: fn(u8) -> u8) -> Self {
        Self {
            word: CharSet::of_bytes(|byte| byte == b'_' || is_alnum(byte)),
            lower: array::from_fn(|byte| to_lower(byte as u8)),
            upper: array::from_fn(|byte| to_upper(byte as u8)),
        }
    }

    /// The "C" locale, in which only ASCII has letters.
    pub fn c() -> Self {
        Self::new(|b| b.is_ascii_alphanumeric(), |b| b.to_ascii_lowercase(), |b| b.to_ascii_uppercase())
    }

    pub(crate) fn lower(&self, code: u32) -> u32 {
        self.lower.get(code as usize).map_or(code, |&byte| byte.into())
    }

    pub(crate) fn upper(&self, code: u32) -> u32 {
        self.upper.get(code as usize).map_or(code, |&byte| byte.into())
    }
}

/// Asks for the locale only if a program turns out to need it.
pub(crate) struct LazyLocale<'a> {
    pub source: &'a dyn Fn() -> Locale,
    pub snapshot: Option<Box<Locale>>,
}

impl LazyLocale<'_> {
    pub fn get(&mut self) -> &Locale {
        self.snapshot.get_or_insert_with(|| Box::new((self.source)()))
    }
}
