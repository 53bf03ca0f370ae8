//! Parsing the format-spec mini-language.

use super::Align;
use super::cursor::Cursor;
use crate::{Error, Text, Unit};

/// A parsed format spec. It does not depend on the value's type, so it can be cached.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Spec {
    pub(super) fill: Option<u32>,
    pub(super) align: Option<Align>,
    pub(super) sign: Option<u8>,
    pub(super) no_negative_zero: bool,
    pub(super) alternate: bool,
    pub(super) zero_pad: bool,
    pub(super) width: usize,
    pub(super) grouping: Option<u8>,
    pub(super) precision: Option<usize>,
    pub(super) fraction_grouping: Option<u8>,
    pub(super) kind: Option<u32>,
}

impl Spec {
    /// `type_name` is used only in an error message.
    #[inline(always)]
    pub fn parse(text: Text<'_>, type_name: &str) -> Result<Self, Error> {
        let mut cursor = Cursor::new(text);
        let mut spec = Self::default();
        if let Some(align) = text.get(1).and_then(Align::from_code) {
            (spec.fill, spec.align, cursor.position) = (text.get(0), Some(align), 2);
        } else if let Some(align) = text.get(0).and_then(Align::from_code) {
            (spec.align, cursor.position) = (Some(align), 1);
        }
        spec.sign = cursor.eat_any(b"+- ");
        spec.no_negative_zero = cursor.eat(b'z');
        spec.alternate = cursor.eat(b'#');
        spec.zero_pad = spec.fill.is_none() && cursor.eat(b'0');
        spec.width = cursor.number()?.unwrap_or(0);
        spec.grouping = separator(&mut cursor)?;
        if cursor.eat(b'.') {
            spec.precision = cursor.number()?;
            spec.fraction_grouping = separator(&mut cursor)?;
            if spec.precision.is_none() && spec.fraction_grouping.is_none() {
                return Err(Error::value("Format specifier missing precision"));
            }
        }
        spec.kind = cursor.next_code();
        if !cursor.is_at_end() {
            return Err(Error::value(format!("Invalid format specifier '{text}' for object of type '{type_name}'")));
        }
        match (spec.grouping, spec.fraction_grouping, spec.kind_or(0)) {
            (Some(b'_'), _, b'b' | b'o' | b'x' | b'X') => Ok(spec),
            (Some(_), _, 0 | b'd' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'%') => Ok(spec),
            (Some(separator), _, _) | (_, Some(separator), b'n') => {
                Err(cannot_group(separator, spec.kind.unwrap_or(0)))
            }
            _ => Ok(spec),
        }
    }

    /// Whether the presentation type is `n` of either case, the only one that reads [`Context::locale`](super::Context::locale).
    #[inline]
    pub fn uses_locale(&self) -> bool {
        self.kind_or(0) | 0x20 == b'n'
    }

    /// The presentation type or zero, the precision, and whether the alternate form is wanted.
    pub fn presentation(&self) -> (u8, Option<usize>, bool) {
        (self.kind_or(0), self.precision, self.alternate)
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The presentation type, for matching: all beyond ASCII reads as 0x80.
    #[inline]
    pub(super) fn kind_or(&self, default: u8) -> u8 {
        self.kind.map_or(default, |code| code.min(0x80) as u8)
    }

    pub(super) fn fill(&self) -> u32 {
        self.fill.unwrap_or(if self.zero_pad { b'0' } else { b' ' }.code())
    }

    pub(super) fn number_align(&self) -> Align {
        self.align.unwrap_or(if self.zero_pad { Align::AfterSign } else { Align::Right })
    }

    pub(super) fn unknown_kind(&self, type_name: &str) -> Error {
        let kind = show_kind(self.kind.unwrap_or(0));
        Error::value(format!("Unknown format code '{kind}' for object of type '{type_name}'"))
    }
}

fn separator(cursor: &mut Cursor<'_>) -> Result<Option<u8>, Error> {
    match (cursor.eat_any(b",_"), cursor.peek()) {
        (Some(b','), Some(b'_')) | (Some(b'_'), Some(b',')) => Err(Error::value("Cannot specify both ',' and '_'.")),
        (separator, _) => Ok(separator),
    }
}

pub(super) fn cannot_group(separator: u8, kind: u32) -> Error {
    Error::value(format!("Cannot specify '{}' with '{}'.", char::from(separator), show_kind(kind)))
}

fn show_kind(kind: u32) -> String {
    if (33..128).contains(&kind) { char::from(kind as u8).into() } else { format!("\\x{kind:x}") }
}
