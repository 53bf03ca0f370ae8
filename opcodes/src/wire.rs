//! The varints and byte strings that images are made of.

use std::fmt;

/// Why some bytes are not valid code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed(pub &'static str);

impl fmt::Display for Malformed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "malformed code: {}", self.0)
    }
}

impl std::error::Error for Malformed {}

const TRUNCATED: Malformed = Malformed("truncated image");
const TOO_LARGE: Malformed = Malformed("number too large");

#[derive(Default)]
pub(crate) struct Writer(pub Vec<u8>);

impl Writer {
    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.0.push(byte);
    }

    /// Writes seven bits a byte, lowest first.
    #[inline]
    pub fn number(&mut self, number: impl Into<u64>) {
        let mut number = number.into();
        while number >= 0x80 {
            self.byte(number as u8 | 0x80);
            number >>= 7;
        }
        self.byte(number as u8);
    }

    pub fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    pub fn float(&mut self, float: f64) {
        self.0.extend_from_slice(&float.to_le_bytes());
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.0.extend_from_slice(bytes);
    }
}

/// The bytes that are left to read.
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn byte(&mut self) -> Result<u8, Malformed> {
        self.0.split_off_first().copied().ok_or(TRUNCATED)
    }

    #[inline(always)]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T, Malformed> {
        let number;
        (number, self.0) = match self.0 {
            [only @ ..0x80, rest @ ..] => (u64::from(*only), rest),
            [low, high @ ..0x80, rest @ ..] => (u64::from(low & 0x7f) | u64::from(*high) << 7, rest),
            bytes => long_number(bytes)?,
        };
        T::try_from(number).map_err(|_| TOO_LARGE)
    }

    pub fn float(&mut self) -> Result<f64, Malformed> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(TRUNCATED)?;
        self.0 = rest;
        Ok(f64::from_le_bytes(*bytes))
    }

    #[inline]
    pub fn bytes(&mut self) -> Result<&'a [u8], Malformed> {
        let length: usize = self.number()?;
        self.0.split_off(..length).ok_or(TRUNCATED)
    }

    #[inline]
    pub fn text(&mut self) -> Result<&'a str, Malformed> {
        // For text as short as a name, this is quicker than `str::from_utf8`.
        let bytes = self.bytes()?;
        let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        if text.len() == bytes.len() { Ok(text) } else { Err(Malformed("a name is not UTF-8")) }
    }

    /// Reads a count and that many items, each at least a byte long.
    #[inline]
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T, Malformed>) -> Result<Vec<T>, Malformed> {
        /// A false count reserves no more than this.
        const MAX_RESERVED: usize = 4096;
        let count: usize = self.number()?;
        let mut items = Vec::with_capacity(count.min(MAX_RESERVED));
        for _ in 0..count {
            items.push(item(self)?);
        }
        Ok(items)
    }
}

/// The number that `bytes` start with, and what follows it.
#[inline(never)]
fn long_number(bytes: &[u8]) -> Result<(u64, &[u8]), Malformed> {
    let (mut reader, mut number) = (Reader(bytes), 0);
    for shift in (0..u64::BITS).step_by(7) {
        let byte = reader.byte()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok((number, reader.0));
        }
    }
    Err(TOO_LARGE)
}

/// Moves the sign to the lowest bit, so that small negative numbers make short varints.
pub(crate) fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

pub(crate) fn unzigzag(number: u64) -> i64 {
    (number >> 1) as i64 ^ -((number & 1) as i64)
}
