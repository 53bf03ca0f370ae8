//! The codecs of backslash escapes.

use super::{Decoded, Encoded, Errors, handler_name};
use pyvm_text::codec::{self, Codec, InvalidEscape};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::codecs::Coder;
use pyvm_vm::prelude::*;

fn warn_of(thread: &mut Thread, prefix: &str, invalid: Option<InvalidEscape>) -> PyResult<()> {
    let (escape, kind) = match invalid {
        None => return Ok(()),
        Some(InvalidEscape::Unknown(byte)) => (char::from(byte).to_string(), ""),
        Some(InvalidEscape::Octal(code)) => (format!("{code:o}"), "octal "),
    };
    let message = format!(
        "{prefix}\"\\{escape}\" is an invalid {kind}escape sequence. Such sequences will not work in the future. "
    );
    thread.warn::<exc::DeprecationWarning>(1, &message)
}

/// The bytes that the inside of a `bytes` literal stands for.
fn unescape(thread: &mut Thread, input: &[u8], errors: &str) -> PyResult<Vec<u8>> {
    let (mut rest, mut out, mut invalid) = (input, Vec::with_capacity(input.len()), None);
    while let Some(backslash) = memchr::memchr(b'\\', rest) {
        out.extend_from_slice(&rest[..backslash]);
        let escape = &rest[backslash + 1..];
        let digits = |from: usize, most, radix| {
            let digits = escape[from..].iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
            digits.fold((0, 0), |(count, value), digit| (count + 1, value * radix + digit))
        };
        let mut len = 1;
        match escape.first() {
            None => bail!(thread, ValueError, "Trailing \\ in string"),
            Some(b'\n') => {}
            Some(b'0'..=b'7') => {
                let code;
                (len, code) = digits(0, 3, 8);
                invalid = invalid.or((code > 0o377).then_some(InvalidEscape::Octal(code)));
                out.push(code as u8);
            }
            Some(b'x') => {
                let (count, code) = digits(1, 2, 16);
                len += count;
                match errors {
                    _ if count == 2 => out.push(code as u8),
                    "replace" => out.push(b'?'),
                    "ignore" => {}
                    "strict" => {
                        bail!(thread, ValueError, "invalid \\x escape at position {}", input.len() - escape.len() - 1)
                    }
                    _ => bail!(thread, ValueError, "decoding error; unknown error handling code: {errors}"),
                }
            }
            Some(&letter) => match memchr::memchr(letter, b"\\'\"abfnrtv") {
                Some(index) => out.push(b"\\'\"\x07\x08\x0c\n\r\t\x0b"[index]),
                None => {
                    invalid = invalid.or(Some(InvalidEscape::Unknown(letter)));
                    out.extend([b'\\', letter]);
                }
            },
        }
        rest = &escape[len..];
    }
    out.extend_from_slice(rest);
    warn_of(thread, "b", invalid).map(|()| out)
}

pub struct Escapes;

#[functions("_codecs")]
impl Escapes {
    fn escape_encode(data: &Bytes, #[default(None)] _errors: Errors) -> Encoded {
        let escape = |&byte: &u8| std::ascii::escape_default(byte).skip(usize::from(byte == b'"'));
        Ok((data.iter().flat_map(escape).collect(), data.len()))
    }

    fn escape_decode(thread: &mut Thread, data: &Value, #[default(None)] errors: Errors) -> Encoded {
        let data = Buffer::of_text_or_bytes(thread, data)?;
        Ok((unescape(thread, &data.snapshot(thread), handler_name(&errors))?, data.len()))
    }

    fn unicode_escape_encode(str: &Str, #[default(None)] _errors: Errors) -> Encoded {
        Ok((codec::encode_unicode_escape(str.text()), str.len()))
    }

    fn unicode_escape_decode(
        thread: &mut Thread,
        data: &Value,
        #[default(None)] errors: Errors,
        #[default(true)] r#final: bool,
    ) -> Decoded {
        let data = Buffer::of_text_or_bytes(thread, data)?;
        let (input, mut invalid) = (data.snapshot(thread), None);
        let mut lookup = |name: &[u8]| crate::unicodedata::character_named(str::from_utf8(name).ok()?);
        let coder = Coder { encoding: "unicodeescape", codec: Codec::Ascii, errors: handler_name(&errors) };
        let decoded = coder.decode(thread, &input, &mut |input, handler, out| {
            let used;
            (used, invalid) = codec::decode_unicode_escape(input, r#final, &mut lookup, handler, out)?;
            Ok(used)
        })?;
        warn_of(thread, "", invalid).map(|()| decoded)
    }

    fn raw_unicode_escape_encode(str: &Str, #[default(None)] _errors: Errors) -> Encoded {
        Ok((codec::encode_raw_unicode_escape(str.text()), str.len()))
    }

    fn raw_unicode_escape_decode(
        thread: &mut Thread,
        data: &Value,
        #[default(None)] errors: Errors,
        #[default(true)] r#final: bool,
    ) -> Decoded {
        let data = Buffer::of_text_or_bytes(thread, data)?;
        let input = data.snapshot(thread);
        let coder = Coder { encoding: "rawunicodeescape", codec: Codec::Ascii, errors: handler_name(&errors) };
        coder.decode(thread, &input, &mut |input, handler, out| {
            codec::decode_raw_unicode_escape(input, r#final, handler, out)
        })
    }

    fn readbuffer_encode(
        thread: &mut Thread,
        data: &Value,
        #[default(None)] _errors: Errors,
    ) -> PyResult<(Obj<Bytes>, usize)> {
        Buffer::of_text_or_bytes(thread, data).map(|data| (data.to_bytes(thread), data.len()))
    }
}
