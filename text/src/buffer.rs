//! A growable string that widens as needed.

use std::collections::TryReserveError;
use std::fmt;

use crate::{Text, Unit, with_units};

/// A growable string. It is the narrowest that fits, unless it was truncated or widened ahead.
#[derive(Default, Clone)]
pub struct TextBuf(Storage);

#[derive(Clone)]
enum Storage {
    Latin1(Vec<u8>),
    Ucs2(Vec<u16>),
    Ucs4(Vec<u32>),
}

impl Default for Storage {
    fn default() -> Self {
        Storage::Latin1(Vec::new())
    }
}

macro_rules! with_storage {
    ($storage:expr, $units:ident => $body:expr) => {
        match $storage {
            Storage::Latin1($units) => $body,
            Storage::Ucs2($units) => $body,
            Storage::Ucs4($units) => $body,
        }
    };
}

impl TextBuf {
    #[inline]
    pub const fn new() -> Self {
        Self(Storage::Latin1(Vec::new()))
    }

    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Storage::Latin1(Vec::with_capacity(capacity)))
    }

    /// Empty, and as wide as `text`, with room for as much.
    #[inline]
    pub(crate) fn with_room_for(text: Text<'_>) -> Self {
        Self(match text {
            Text::Latin1(units) => Storage::Latin1(Vec::with_capacity(units.len())),
            Text::Ucs2(units) => Storage::Ucs2(Vec::with_capacity(units.len())),
            Text::Ucs4(units) => Storage::Ucs4(Vec::with_capacity(units.len())),
        })
    }

    /// Takes each byte as a code point.
    #[inline]
    pub fn from_latin1(bytes: Vec<u8>) -> Self {
        Self(Storage::Latin1(bytes))
    }

    /// Decodes UTF-8, if it is valid.
    #[inline]
    pub fn from_utf8(bytes: &[u8]) -> Option<Self> {
        let mut buffer = Self::new();
        buffer.push_utf8(simdutf8::basic::from_utf8(bytes).ok()?.as_bytes());
        Some(buffer)
    }

    /// Decodes UTF-8 in which surrogates are encoded like any code point, and never paired.
    pub fn from_wtf8(mut bytes: &[u8]) -> Option<Self> {
        if let Some(buffer) = Self::from_utf8(bytes) {
            return Some(buffer);
        }
        let mut buffer = Self::with_capacity(bytes.len());
        while let Some(chunk) = bytes.utf8_chunks().next() {
            buffer.push_str(chunk.valid());
            bytes = match bytes[chunk.valid().len()..] {
                [] => break,
                [0xed, middle @ 0xa0..=0xbf, last @ 0x80..=0xbf, ref rest @ ..] => {
                    buffer.push(0xd000 | u32::from(middle & 0x3f) << 6 | u32::from(last & 0x3f));
                    rest
                }
                _ => return None,
            };
        }
        Some(buffer)
    }

    /// Makes room for more characters of the present width.
    #[inline]
    pub fn try_reserve(&mut self, additional: usize) -> Result<(), TryReserveError> {
        with_storage!(&mut self.0, units => units.try_reserve(additional))
    }

    /// Makes room for more characters up to `max_char`, so that pushing them does not allocate.
    #[inline]
    pub fn try_reserve_for(&mut self, additional: usize, max_char: u32) -> Result<(), TryReserveError> {
        if max_char <= self.max_storable() {
            return self.try_reserve(additional);
        }
        self.try_widen(additional, max_char)
    }

    #[inline]
    pub fn len(&self) -> usize {
        with_storage!(&self.0, units => units.len())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn truncate(&mut self, len: usize) {
        with_storage!(&mut self.0, units => units.truncate(len));
    }

    /// Empties the buffer and returns it to one byte a character.
    #[inline]
    pub fn clear(&mut self) {
        match &mut self.0 {
            Storage::Latin1(units) => units.clear(),
            _ => *self = Self::new(),
        }
    }

    #[inline]
    pub fn as_text(&self) -> Text<'_> {
        with_storage!(&self.0, units => Unit::text(units))
    }

    /// The low byte of each character: the result of an algorithm that was run on bytes.
    pub fn into_latin1(self) -> Vec<u8> {
        match self.0 {
            Storage::Latin1(units) => units,
            _ => self.as_text().chars().map(u8::truncate).collect(),
        }
    }

    #[inline]
    pub fn push(&mut self, code: u32) {
        match &mut self.0 {
            Storage::Latin1(units) if code <= 0xff => units.push(code as u8),
            Storage::Ucs2(units) if code <= 0xffff => units.push(code as u16),
            Storage::Ucs4(units) => units.push(code),
            _ => self.widen_and_push(code),
        }
    }

    /// Appends `count` copies of a character, where the program chose the count.
    #[inline]
    pub fn try_push_repeated(&mut self, code: u32, count: usize) -> Result<(), TryReserveError> {
        if count > 0 {
            self.try_reserve_for(count, code)?;
            with_storage!(&mut self.0, units => units.resize(units.len() + count, Unit::truncate(code)));
        }
        Ok(())
    }

    /// Appends each byte as a code point.
    #[inline]
    pub fn push_ascii(&mut self, bytes: &[u8]) {
        match &mut self.0 {
            Storage::Latin1(units) => units.extend_from_slice(bytes),
            _ => self.push_fitting(Text::Latin1(bytes)),
        }
    }

    #[inline]
    pub fn push_str(&mut self, string: &str) {
        if string.is_ascii() { self.push_ascii(string.as_bytes()) } else { self.push_utf8(string.as_bytes()) }
    }

    #[inline]
    pub fn push_text(&mut self, text: Text<'_>) {
        match text {
            Text::Latin1(bytes) => self.push_ascii(bytes),
            _ => self.push_wide(text),
        }
    }

    /// Like [`push_text`](Self::push_text), for output whose size the program can multiply.
    #[inline]
    pub fn try_push_text(&mut self, text: Text<'_>) -> Result<(), TryReserveError> {
        if let Text::Latin1(bytes) = text {
            self.try_reserve(bytes.len())?;
            self.push_ascii(bytes);
        } else {
            self.try_reserve_for(text.len(), text.max_char_bound())?;
            self.push_fitting(text);
        }
        Ok(())
    }

    /// Writes `text` at `position`, over what is there. A gap before it is filled with NULs.
    pub fn try_write_at(&mut self, position: usize, text: Text<'_>) -> Result<(), TryReserveError> {
        self.try_push_repeated(0, position.saturating_sub(self.len()))?;
        let overlap = text.len().min(self.len() - position);
        if overlap > 0 {
            self.try_reserve_for(0, text.max_char_bound())?;
            with_storage!(&mut self.0, units => {
                units[position..].iter_mut().zip(text.chars()).for_each(|(unit, code)| *unit = Unit::truncate(code));
            });
        }
        self.try_push_text(text.slice(overlap..text.len()))
    }

    /// Appends bytes that are valid UTF-8.
    pub(crate) fn push_utf8(&mut self, bytes: &[u8]) {
        let max_char = match bytes.iter().fold(0, |most, &byte| byte.max(most)) {
            0xf0.. => 0x10_ffff,
            0xc4.. => 0xffff,
            0x80.. => 0xff,
            _ => return self.push_ascii(bytes),
        };
        self.widen(max_char);
        with_storage!(&mut self.0, units => crate::transcode::decode(bytes, units));
    }

    fn push_wide(&mut self, text: Text<'_>) {
        if !matches!((&self.0, text), (Storage::Ucs4(_), _) | (Storage::Ucs2(_), Text::Ucs2(_))) {
            self.widen(text.max_char_bound());
        }
        self.push_fitting(text);
    }

    fn push_fitting(&mut self, text: Text<'_>) {
        with_storage!(&mut self.0, units => extend_units(units, text));
    }

    #[inline]
    fn max_storable(&self) -> u32 {
        match self.0 {
            Storage::Latin1(_) => 0xff,
            Storage::Ucs2(_) => 0xffff,
            Storage::Ucs4(_) => u32::MAX,
        }
    }

    #[cold]
    fn widen_and_push(&mut self, code: u32) {
        self.widen(code);
        self.push(code);
    }

    fn widen(&mut self, max_char: u32) {
        if max_char > self.max_storable() {
            let capacity = with_storage!(&self.0, units => units.capacity());
            self.move_into(if max_char <= 0xffff {
                Storage::Ucs2(Vec::with_capacity(capacity))
            } else {
                Storage::Ucs4(Vec::with_capacity(capacity))
            });
        }
    }

    fn try_widen(&mut self, additional: usize, max_char: u32) -> Result<(), TryReserveError> {
        let mut wider = if max_char <= 0xffff { Storage::Ucs2(Vec::new()) } else { Storage::Ucs4(Vec::new()) };
        with_storage!(&mut wider, units => units.try_reserve(self.len().saturating_add(additional)))?;
        self.move_into(wider);
        Ok(())
    }

    fn move_into(&mut self, wider: Storage) {
        let narrow = std::mem::replace(self, Self(wider));
        self.push_fitting(narrow.as_text());
    }
}

/// Appends `text`, whose characters must all fit in `U`.
pub(crate) fn extend_units<U: Unit>(out: &mut Vec<U>, text: Text<'_>) {
    match U::units_of(text) {
        Some(units) => out.extend_from_slice(units),
        None => with_units!(text, units => out.extend(units.iter().map(|unit| U::truncate(unit.code())))),
    }
}

impl From<&str> for TextBuf {
    fn from(string: &str) -> Self {
        let mut buffer = Self::new();
        buffer.push_str(string);
        buffer
    }
}

impl From<Text<'_>> for TextBuf {
    fn from(text: Text<'_>) -> Self {
        let mut buffer = Self::new();
        buffer.push_text(text);
        buffer
    }
}

impl fmt::Write for TextBuf {
    #[inline]
    fn write_str(&mut self, string: &str) -> fmt::Result {
        self.push_str(string);
        Ok(())
    }
}

impl fmt::Display for TextBuf {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.as_text(), formatter)
    }
}

impl fmt::Debug for TextBuf {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.as_text(), formatter)
    }
}
