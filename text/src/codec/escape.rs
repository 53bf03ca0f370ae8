//! `unicode-escape` and `raw-unicode-escape`. Their errors name them `unicodeescape` and `rawunicodeescape`.

use super::{DecodeHandler, Halt, Stop, drive};
use crate::{Text, TextBuf, Unit, quote};

/// An escape that is accepted, but deserves a `DeprecationWarning`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum InvalidEscape {
    /// A backslash before this byte means nothing.
    Unknown(u8),
    /// An octal escape has this value, above `0o377`.
    Octal(u32),
}

pub fn encode_unicode_escape(text: Text<'_>) -> Vec<u8> {
    let mut out = TextBuf::with_capacity(text.len());
    quote::escape(text, &mut out, quote::is_plain_ascii);
    out.into_latin1()
}

pub fn encode_raw_unicode_escape(text: Text<'_>) -> Vec<u8> {
    let mut out = TextBuf::with_capacity(text.len());
    quote::escape(text, &mut out, |code| code <= 0xff);
    out.into_latin1()
}

/// Returns how many bytes were used, and the first invalid escape. `lookup` finds the character for `\N{name}`.
pub fn decode_unicode_escape(
    input: &[u8],
    is_final: bool,
    lookup: &mut dyn FnMut(&[u8]) -> Option<u32>,
    handler: &mut DecodeHandler<'_>,
    out: &mut TextBuf,
) -> Result<(usize, Option<InvalidEscape>), Stop> {
    let mut first_invalid = None;
    let used = drive(input, 0, is_final, handler, out, &mut |rest, out| {
        decode_escapes(rest, out, |escape, out| {
            let (code, len) = match *escape {
                [] | [_] => return Err(Halt::Incomplete("\\ at end of string")),
                [_, b'\n', ..] => return Ok(2),
                [_, b'x' | b'u' | b'U', ..] => hex_escape(escape, "illegal Unicode character")?,
                [_, b'N', ..] => named_escape(escape, lookup)?,
                [_, b'0'..=b'7', ..] => {
                    let (code, digits) = leading_digits(&escape[1..], 8, 3);
                    first_invalid = first_invalid.or((code > 0o377).then_some(InvalidEscape::Octal(code)));
                    (code, 1 + digits)
                }
                [backslash, letter, ..] => match memchr::memchr(letter, b"\\'\"abfnrtv") {
                    Some(index) => (b"\\'\"\x07\x08\x0c\n\r\t\x0b"[index].code(), 2),
                    None => {
                        first_invalid.get_or_insert(InvalidEscape::Unknown(letter));
                        (backslash.code(), 1)
                    }
                },
            };
            out.push(code);
            Ok(len)
        })
    })?;
    Ok((used, first_invalid))
}

/// Returns how many bytes were used.
pub fn decode_raw_unicode_escape(
    input: &[u8],
    is_final: bool,
    handler: &mut DecodeHandler<'_>,
    out: &mut TextBuf,
) -> Result<usize, Stop> {
    drive(input, 0, is_final, handler, out, &mut |rest, out| {
        decode_escapes(rest, out, |escape, out| match escape {
            [_] if !is_final => Err(Halt::Incomplete("\\ at end of string")),
            [_, b'u' | b'U', ..] => {
                let (code, len) = hex_escape(escape, "\\Uxxxxxxxx out of range")?;
                out.push(code);
                Ok(len)
            }
            _ => {
                let literal = escape.get(..2).unwrap_or(escape);
                out.push_ascii(literal);
                Ok(literal.len())
            }
        })
    })
}

/// Copies Latin-1, and leaves each backslash to `decode_one`, which returns the length of its escape.
fn decode_escapes(
    input: &mut &[u8],
    out: &mut TextBuf,
    mut decode_one: impl FnMut(&[u8], &mut TextBuf) -> Result<usize, Halt>,
) -> Result<(), Halt> {
    while let Some(backslash) = memchr::memchr(b'\\', input) {
        out.push_ascii(&input[..backslash]);
        *input = &input[backslash..];
        *input = &input[decode_one(input, out)?..];
    }
    out.push_ascii(input);
    Ok(())
}

fn hex_escape(escape: &[u8], out_of_range: &'static str) -> Result<(u32, usize), Halt> {
    let (wanted, truncated) = match escape[1] {
        b'x' => (2, "truncated \\xXX escape"),
        b'u' => (4, "truncated \\uXXXX escape"),
        _ => (8, "truncated \\UXXXXXXXX escape"),
    };
    let (code, digits) = leading_digits(&escape[2..], 16, wanted);
    match 2 + digits {
        len if digits < wanted && len == escape.len() => Err(Halt::Incomplete(truncated)),
        len if digits < wanted => Err(Halt::Invalid(len, truncated)),
        len if code > u32::MAX_CHAR => Err(Halt::Invalid(len, out_of_range)),
        len => Ok((code, len)),
    }
}

fn named_escape(escape: &[u8], lookup: &mut dyn FnMut(&[u8]) -> Option<u32>) -> Result<(u32, usize), Halt> {
    const MALFORMED: &str = "malformed \\N character escape";
    match &escape[2..] {
        [] => Err(Halt::Incomplete(MALFORMED)),
        [b'{', b'}', ..] => Err(Halt::Invalid(3, MALFORMED)),
        [b'{', rest @ ..] => {
            let name = &rest[..memchr::memchr(b'}', rest).ok_or(Halt::Incomplete(MALFORMED))?];
            let len = name.len() + "\\N{}".len();
            Ok((lookup(name).ok_or(Halt::Invalid(len, "unknown Unicode character name"))?, len))
        }
        _ => Err(Halt::Invalid(2, MALFORMED)),
    }
}

/// The value of up to `most` digits, and how many there were.
fn leading_digits(bytes: &[u8], radix: u32, most: usize) -> (u32, usize) {
    let digits = bytes.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1))
}
