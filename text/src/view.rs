//! A borrowed string of any width.

use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::ops::Range;

use crate::{Unit, search};

/// A borrowed string, one unit for each code point. It need not be the narrowest that fits.
#[derive(Clone, Copy)]
pub enum Text<'a> {
    Latin1(&'a [u8]),
    Ucs2(&'a [u16]),
    Ucs4(&'a [u32]),
}

/// Evaluates an expression with the slice inside a [`Text`], whatever its width.
#[macro_export]
macro_rules! with_units {
    ($text:expr, $units:ident => $body:expr) => {
        match $text {
            $crate::Text::Latin1($units) => $body,
            $crate::Text::Ucs2($units) => $body,
            $crate::Text::Ucs4($units) => $body,
        }
    };
}

impl<'a> Text<'a> {
    pub const EMPTY: Text<'static> = Text::Latin1(&[]);

    #[inline]
    pub fn len(&self) -> usize {
        with_units!(self, units => units.len())
    }

    /// The bytes that its units take.
    #[inline]
    pub fn size(&self) -> usize {
        with_units!(self, units => size_of_val(*units))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The code point at `index`, which must be in range.
    #[inline]
    pub fn at(&self, index: usize) -> u32 {
        with_units!(self, units => units[index].code())
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<u32> {
        with_units!(self, units => units.get(index).map(|unit| unit.code()))
    }

    /// The part in `range`, which must be in range.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Text<'a> {
        with_units!(*self, units => Unit::text(&units[range]))
    }

    #[inline]
    pub fn chars(&self) -> Chars<'a> {
        Chars { text: *self, indices: 0..self.len() }
    }

    /// The least of 0x7f, 0xff, 0xffff and 0x10ffff that no character exceeds.
    #[inline]
    pub fn max_char_bound(&self) -> u32 {
        match *self {
            Text::Latin1(units) if units.is_ascii() => 0x7f,
            Text::Latin1(_) => 0xff,
            Text::Ucs2(units) => wide_bound(units, 0xff),
            Text::Ucs4(units) => wide_bound(units, 0xffff),
        }
    }

    /// The bytes, if the text is stored one byte a character and is all ASCII.
    #[inline]
    pub fn as_ascii(&self) -> Option<&'a [u8]> {
        match *self {
            Text::Latin1(units) if units.is_ascii() => Some(units),
            _ => None,
        }
    }

    /// Appends the text as UTF-8 in which surrogates are encoded like any other code point.
    pub fn to_wtf8(&self, out: &mut Vec<u8>) {
        if let Some(ascii) = self.as_ascii() {
            return out.extend_from_slice(ascii);
        }
        with_units!(*self, units => crate::transcode::encode(units, out))
    }

    #[inline]
    pub fn find(&self, needle: Text<'_>) -> Option<usize> {
        search::find(*self, needle)
    }

    #[inline]
    pub fn rfind(&self, needle: Text<'_>) -> Option<usize> {
        search::rfind(*self, needle)
    }

    #[inline]
    pub fn starts_with(&self, prefix: Text<'_>) -> bool {
        prefix.len() <= self.len() && self.slice(0..prefix.len()) == prefix
    }

    #[inline]
    pub fn ends_with(&self, suffix: Text<'_>) -> bool {
        let end = self.len();
        suffix.len() <= end && self.slice(end - suffix.len()..end) == suffix
    }
}

pub(crate) fn has_surrogates<U: Unit>(units: &[U]) -> bool {
    units.chunks(64).any(|chunk| chunk.iter().fold(false, |found, unit| found | (unit.code() >> 11 == 0xd800 >> 11)))
}

/// Stops as soon as a character exceeds `narrower_max`, which settles the answer.
fn wide_bound<U: Unit + std::ops::BitOr<Output = U>>(units: &[U], narrower_max: u32) -> u32 {
    let mut bits = 0;
    for chunk in units.chunks(64) {
        bits |= chunk.iter().fold(U::default(), |bits, &unit| bits | unit).code();
        if bits > narrower_max {
            break;
        }
    }
    char_bound(bits)
}

#[inline]
pub(crate) fn char_bound(code: u32) -> u32 {
    match code {
        0..=0x7f => 0x7f,
        0x80..=0xff => 0xff,
        0x100..=0xffff => 0xffff,
        _ => 0x10_ffff,
    }
}

impl PartialEq for Text<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Text::Latin1(left), Text::Latin1(right)) => left == right,
            (Text::Ucs2(left), Text::Ucs2(right)) => left == right,
            (Text::Ucs4(left), Text::Ucs4(right)) => left == right,
            _ => self.len() == other.len() && compare_wide(*self, *other).is_eq(),
        }
    }
}

impl Eq for Text<'_> {}

impl Ord for Text<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (*self, *other) {
            // Most differ at once, which takes no call to tell.
            (Text::Latin1([left, ..]), Text::Latin1([right, ..])) if left != right => left.cmp(right),
            (Text::Latin1(left), Text::Latin1(right)) => left.cmp(right),
            _ => compare_wide(*self, *other),
        }
    }
}

impl PartialOrd for Text<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

fn compare_wide(left: Text<'_>, right: Text<'_>) -> Ordering {
    with_units!(left, left => with_units!(right, right => {
        left.iter().map(|unit| unit.code()).cmp(right.iter().map(|unit| unit.code()))
    }))
}

/// Shows surrogates, which a Rust string cannot hold, as `\udXXX`.
impl fmt::Display for Text<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Ok(ascii)) = self.as_ascii().map(str::from_utf8) {
            return formatter.write_str(ascii);
        }
        self.chars().try_for_each(|code| match char::from_u32(code) {
            Some(character) => formatter.write_char(character),
            None => write!(formatter, "\\u{code:04x}"),
        })
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}", self.to_string())
    }
}

/// The code points of a [`Text`].
#[derive(Clone)]
pub struct Chars<'a> {
    text: Text<'a>,
    indices: Range<usize>,
}

impl Iterator for Chars<'_> {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        self.text.get(self.indices.next()?)
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<u32> {
        self.text.get(self.indices.nth(skipped)?)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}

impl DoubleEndedIterator for Chars<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<u32> {
        self.text.get(self.indices.next_back()?)
    }
}

impl ExactSizeIterator for Chars<'_> {}
