//! The built-in codecs. Each reports what it cannot convert to a handler, which may supply a replacement.

mod escape;
mod policy;
mod utf7;
mod utf8;
mod wide;

pub use escape::{
    InvalidEscape, decode_raw_unicode_escape, decode_unicode_escape, encode_raw_unicode_escape, encode_unicode_escape,
};
pub use policy::Policy;

use crate::buffer::extend_units;
use crate::{Text, TextBuf, Unit, unicode, with_units};

/// The part of the input that cannot be converted, as a `UnicodeError` describes it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Fault {
    pub start: usize,
    pub end: usize,
    pub reason: &'static str,
}

/// Why a conversion ended early.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Stop {
    /// The caller should raise a `UnicodeError` for this.
    Unhandled(Fault),
    /// The handler failed, and has kept its own error.
    Raised,
}

/// What to encode in place of a fault.
#[derive(Clone, Debug)]
pub enum Replacement {
    Text(TextBuf),
    Bytes(Vec<u8>),
}

/// Appends a replacement, and returns the position in the input to resume at.
pub type DecodeHandler<'a> = dyn FnMut(Fault, &mut TextBuf) -> Result<usize, Stop> + 'a;

/// Returns a replacement, and the position in the text to resume at.
pub type EncodeHandler<'a> = dyn FnMut(Fault) -> Result<(Replacement, usize), Stop> + 'a;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ByteOrder {
    Little,
    Big,
}

/// UTF-16 or UTF-32 with no byte order writes a byte order mark, and obeys and drops one that it reads.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Codec {
    Ascii,
    Latin1,
    Utf7,
    Utf8,
    Utf16(Option<ByteOrder>),
    Utf32(Option<ByteOrder>),
}

/// What a decoder found at the front of its input, where it could not carry on.
enum Halt {
    /// So many bytes are wrong, for this reason.
    Invalid(usize, &'static str),
    /// The input ends too soon, which is wrong for this reason unless more is to come.
    Incomplete(&'static str),
}

impl Codec {
    /// The encoding that a `UnicodeEncodeError` names.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ascii => "ascii",
            Self::Latin1 => "latin-1",
            Self::Utf7 => "utf7",
            Self::Utf8 => "utf-8",
            Self::Utf16(None) => "utf-16",
            Self::Utf16(Some(ByteOrder::Little)) => "utf-16-le",
            Self::Utf16(Some(ByteOrder::Big)) => "utf-16-be",
            Self::Utf32(None) => "utf-32",
            Self::Utf32(Some(ByteOrder::Little)) => "utf-32-le",
            Self::Utf32(Some(ByteOrder::Big)) => "utf-32-be",
        }
    }

    /// The codec that `input` is really decoded with, whose name a `UnicodeDecodeError` bears.
    pub fn resolved(self, input: &[u8]) -> Self {
        let order = || self.byte_order_mark(input).or(Some(ByteOrder::Little));
        match self {
            Self::Utf16(None) => Self::Utf16(order()),
            Self::Utf32(None) => Self::Utf32(order()),
            _ => self,
        }
    }

    /// The order that `input` declares, if this codec looks for a mark.
    pub fn byte_order_mark(self, input: &[u8]) -> Option<ByteOrder> {
        match (self, input) {
            (Self::Utf16(None), [0xff, 0xfe, ..]) | (Self::Utf32(None), [0xff, 0xfe, 0, 0, ..]) => {
                Some(ByteOrder::Little)
            }
            (Self::Utf16(None), [0xfe, 0xff, ..]) | (Self::Utf32(None), [0, 0, 0xfe, 0xff, ..]) => Some(ByteOrder::Big),
            _ => None,
        }
    }

    /// Returns how many bytes were used. Unless `is_final`, an incomplete sequence at the end is left over.
    pub fn decode(
        self,
        input: &[u8],
        is_final: bool,
        handler: &mut DecodeHandler<'_>,
        out: &mut TextBuf,
    ) -> Result<usize, Stop> {
        let start = self.byte_order_mark(input).map_or(0, |_| self.unit_size());
        let codec = self.resolved(input);
        drive(input, start, is_final, handler, out, &mut |rest, out| match codec {
            Self::Ascii | Self::Latin1 => {
                let is_clean = codec == Self::Latin1 || rest.is_ascii();
                let valid = if is_clean { rest.len() } else { rest.iter().take_while(|byte| byte.is_ascii()).count() };
                out.push_ascii(&rest[..valid]);
                *rest = &rest[valid..];
                if is_clean { Ok(()) } else { Err(Halt::Invalid(1, "ordinal not in range(128)")) }
            }
            Self::Utf7 => utf7::decode(rest, is_final, out),
            Self::Utf8 => utf8::decode(rest, is_final, out),
            Self::Utf16(_) => wide::decode_utf16(rest, codec.order(), out),
            Self::Utf32(_) => wide::decode_utf32(rest, codec.order(), out),
        })
    }

    pub fn encode(self, text: Text<'_>, handler: &mut EncodeHandler<'_>, out: &mut Vec<u8>) -> Result<(), Stop> {
        if matches!(self, Self::Utf16(None) | Self::Utf32(None)) {
            self.encode_unchecked(Text::Ucs2(&[0xfeff]), out);
        }
        let mut rest = text;
        while let Some(clean) = self.first_unencodable(rest) {
            self.encode_unchecked(rest.slice(0..clean), out);
            let start = text.len() - rest.len() + clean;
            // Only the byte-oriented codecs report a whole run at once.
            let longest = if self.unit_size() == 1 { usize::MAX } else { 1 };
            let run = text.chars().skip(start).take(longest).take_while(|&code| !self.can_encode(code)).count();
            let fault = Fault { start, end: start + run, reason: self.encode_reason() };
            let (replacement, resume) = handler(fault)?;
            let replacement_limit = if self == Self::Latin1 { 0xff } else { 0x7f };
            match replacement {
                Replacement::Bytes(bytes) if bytes.len() % self.unit_size() == 0 => out.extend_from_slice(&bytes),
                Replacement::Text(text) if text.as_text().max_char_bound() <= replacement_limit => {
                    self.encode_unchecked(text.as_text(), out)
                }
                _ => return Err(Stop::Unhandled(fault)),
            }
            rest = text.slice(resume.min(text.len())..text.len());
        }
        self.encode_unchecked(rest, out);
        Ok(())
    }

    /// Encodes surrogates like any other code point.
    fn encode_unchecked(self, text: Text<'_>, out: &mut Vec<u8>) {
        match self {
            Self::Ascii | Self::Latin1 => extend_units(out, text),
            Self::Utf7 => utf7::encode(text, out),
            Self::Utf8 => text.to_wtf8(out),
            Self::Utf16(_) => wide::encode_utf16(text, self.order(), out),
            Self::Utf32(_) => wide::encode_utf32(text, self.order(), out),
        }
    }

    fn first_unencodable(self, text: Text<'_>) -> Option<usize> {
        if matches!(text, Text::Latin1(bytes) if self != Self::Ascii || bytes.is_ascii()) {
            return None;
        }
        if !matches!(self, Self::Ascii | Self::Latin1)
            && !with_units!(text, units => crate::view::has_surrogates(units))
        {
            return None;
        }
        with_units!(text, units => units.iter().position(|unit| !self.can_encode(unit.code())))
    }

    #[inline]
    fn can_encode(self, code: u32) -> bool {
        match self {
            Self::Ascii => code < 0x80,
            Self::Latin1 => code < 0x100,
            Self::Utf7 => true,
            _ => !unicode::is_surrogate(code),
        }
    }

    fn encode_reason(self) -> &'static str {
        match self {
            Self::Ascii => "ordinal not in range(128)",
            Self::Latin1 => "ordinal not in range(256)",
            _ => "surrogates not allowed",
        }
    }

    fn unit_size(self) -> usize {
        match self {
            Self::Utf16(_) => 2,
            Self::Utf32(_) => 4,
            _ => 1,
        }
    }

    fn order(self) -> ByteOrder {
        match self {
            Self::Utf16(Some(order)) | Self::Utf32(Some(order)) => order,
            _ => ByteOrder::Little,
        }
    }
}

/// Decodes from the front of its input and advances it, to the end or to the start of a bad sequence.
type Decoder<'a> = dyn FnMut(&mut &[u8], &mut TextBuf) -> Result<(), Halt> + 'a;

fn drive(
    input: &[u8],
    start: usize,
    is_final: bool,
    handler: &mut DecodeHandler<'_>,
    out: &mut TextBuf,
    decoder: &mut Decoder<'_>,
) -> Result<usize, Stop> {
    let mut rest = &input[start..];
    while let Err(halt) = decoder(&mut rest, out) {
        let start = input.len() - rest.len();
        let fault = match halt {
            Halt::Invalid(len, reason) => Fault { start, end: start + len, reason },
            Halt::Incomplete(reason) if is_final => Fault { start, end: input.len(), reason },
            Halt::Incomplete(_) => return Ok(start),
        };
        rest = input.get(handler(fault, out)?..).unwrap_or_default();
    }
    Ok(input.len())
}
