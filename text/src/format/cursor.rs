//! The reading position that the format parsers share.
//!
//! The parsers are inlined whole. A piece that is returned through memory is copied with wider loads than the stores
//! that made it, and the processor stalls on that for longer than the parsing takes.

use crate::{Text, Unit, unicode, with_units};

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    pub text: Text<'a>,
    pub position: usize,
}

/// A number that does not fit in an `isize`.
pub(super) struct TooBig;

impl From<TooBig> for crate::Error {
    fn from(_: TooBig) -> Self {
        Self::value("Too many decimal digits in format string")
    }
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn new(text: Text<'a>) -> Self {
        Self { text, position: 0 }
    }

    #[inline]
    pub fn is_at_end(&self) -> bool {
        self.position >= self.text.len()
    }

    /// The next character, for matching against syntax: all beyond ASCII reads as 0x80.
    #[inline(always)]
    pub fn peek(&self) -> Option<u8> {
        self.text.get(self.position).map(|code| code.min(0x80) as u8)
    }

    #[inline(always)]
    pub fn next_code(&mut self) -> Option<u32> {
        self.text.get(self.position).inspect(|_| self.position += 1)
    }

    #[inline(always)]
    pub fn eat(&mut self, wanted: u8) -> bool {
        self.eat_any(&[wanted]).is_some()
    }

    #[inline(always)]
    pub fn eat_any(&mut self, wanted: &[u8]) -> Option<u8> {
        self.peek().filter(|byte| wanted.iter().any(|candidate| candidate == byte)).inspect(|_| self.position += 1)
    }

    /// Reads up to the first of `stops`, or to the end.
    #[inline(always)]
    pub fn take_until<const N: usize>(&mut self, stops: &[u8; N]) -> Text<'a> {
        let start = self.position;
        let stops_here = |code: u32| stops.iter().any(|stop| stop.code() == code);
        let found = with_units!(self.text, units => units[start..].iter().position(|unit| stops_here(unit.code())));
        self.position = found.map_or(self.text.len(), |offset| start + offset);
        self.since(start)
    }

    #[inline(always)]
    pub fn since(&self, start: usize) -> Text<'a> {
        self.text.slice(start..self.position)
    }

    /// Reads up to the `close` that balances an `open` already read, and steps over it.
    #[inline(always)]
    pub fn take_balanced(&mut self, open: u8, close: u8) -> Option<Text<'a>> {
        let start = self.position;
        let mut depth = 1usize;
        while depth > 0 {
            self.take_until(&[open, close]);
            depth = if self.next_code()? == open.code() { depth + 1 } else { depth - 1 };
        }
        Some(self.text.slice(start..self.position - 1))
    }

    /// Reads a number in the decimal digits of any script.
    #[inline]
    pub fn number(&mut self) -> Result<Option<usize>, TooBig> {
        self.number_of(unicode::decimal_value)
    }

    #[inline]
    pub fn ascii_number(&mut self) -> Result<Option<usize>, TooBig> {
        self.number_of(|code| matches!(code, 0x30..=0x39).then(|| code as u8 - b'0'))
    }

    #[inline]
    fn number_of(&mut self, digit_value: impl Fn(u32) -> Option<u8>) -> Result<Option<usize>, TooBig> {
        let mut value = None;
        while let Some(digit) = self.text.get(self.position).and_then(&digit_value) {
            let shifted = isize::checked_mul(value.unwrap_or(0), 10);
            value = Some(shifted.and_then(|shifted| shifted.checked_add(digit.into())).ok_or(TooBig)?);
            self.position += 1;
        }
        Ok(value.map(isize::cast_unsigned))
    }
}
