//! Encoding and decoding text. The commonest codecs are built in, and the registry knows the rest.

mod faults;
pub mod registry;

pub use faults::{Coder, decode_error, encode_error};

use crate::buffer::Buffer;
use crate::prelude::*;
use crate::types::ByteArray;
use pyvm_text::codec::{ByteOrder, Codec};
use pyvm_text::{Error, Text, TextBuf};
use std::borrow::Cow;

impl Thread {
    /// Raises what an algorithm of the text crate ended in.
    #[cold]
    pub fn text_error(&self, error: Error) -> Raised {
        match error {
            Error::Value(message) => raise!(self, ValueError, "{message}"),
            Error::Overflow(message) => raise!(self, OverflowError, "{message}"),
            Error::ZeroDivision(message) => raise!(self, ZeroDivisionError, "{message}"),
            Error::Memory => self.raise_with::<exc::MemoryError>(&[]),
        }
    }
}

/// An argument that names an encoding or an error handler.
pub struct Label<'a>(Cow<'a, str>);

impl<'a> FromValue<'a> for Label<'a> {
    #[inline]
    fn from_value(thread: &mut Thread, value: &'a Value, parameter: Parameter) -> PyResult<Self> {
        let name = Cow::from_value(thread, value, parameter)?;
        if name.bytes().any(|byte| byte == 0) {
            bail!(thread, ValueError, "embedded null character");
        }
        Ok(Label(name))
    }
}

impl<'a> From<&'a str> for Label<'a> {
    #[inline]
    fn from(name: &'a str) -> Self {
        Label(name.into())
    }
}

impl std::ops::Deref for Label<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.0
    }
}

/// The built-in codec that `encoding` names, in one of its usual spellings.
#[inline]
pub fn builtin(encoding: &str) -> Option<Codec> {
    if encoding == "utf-8" { Some(Codec::Utf8) } else { named(encoding.as_bytes()).or_else(|| respelled(encoding)) }
}

fn respelled(encoding: &str) -> Option<Codec> {
    let mut name = [0; 14];
    let name = name.get_mut(..encoding.len())?;
    for (folded, byte) in name.iter_mut().zip(encoding.bytes()) {
        *folded = if byte == b'_' { b'-' } else { byte.to_ascii_lowercase() };
    }
    named(name)
}

fn named(name: &[u8]) -> Option<Codec> {
    Some(match name {
        b"utf-8" | b"utf8" => Codec::Utf8,
        b"ascii" | b"us-ascii" | b"ansi-x3.4-1968" => Codec::Ascii,
        b"latin-1" | b"latin1" | b"iso-8859-1" | b"iso8859-1" => Codec::Latin1,
        b"utf-16" | b"utf16" => Codec::Utf16(None),
        b"utf-16-le" | b"utf-16le" => Codec::Utf16(Some(ByteOrder::Little)),
        b"utf-16-be" | b"utf-16be" => Codec::Utf16(Some(ByteOrder::Big)),
        b"utf-32" | b"utf32" => Codec::Utf32(None),
        b"utf-32-le" | b"utf-32le" => Codec::Utf32(Some(ByteOrder::Little)),
        b"utf-32-be" | b"utf-32be" => Codec::Utf32(Some(ByteOrder::Big)),
        _ => return None,
    })
}

/// The string for `input`, if the codec is a common one and needs no error handler.
#[inline]
pub fn decode_plainly(thread: &Thread, codec: Codec, input: &[u8]) -> Option<Obj<Str>> {
    match codec {
        Codec::Ascii => Str::if_ascii(thread, input),
        Codec::Utf8 => {
            Str::if_ascii(thread, input).or_else(|| Some(Str::new(thread, TextBuf::from_utf8(input)?.as_text())))
        }
        Codec::Latin1 => Some(Str::new(thread, Text::Latin1(input))),
        _ => None,
    }
}

/// The bytes for `string`, if encoding it is a plain copy.
#[inline]
pub fn encode_verbatim(codec: Codec, string: &Str) -> Option<&[u8]> {
    match (codec, string.text()) {
        (Codec::Utf8 | Codec::Ascii, _) => string.as_ascii().map(str::as_bytes),
        (Codec::Latin1, Text::Latin1(bytes)) => Some(bytes),
        _ => None,
    }
}

/// Decodes with a built-in codec, and says how many bytes that used. Unless `is_final`, an incomplete sequence
/// at the end is left over.
pub fn decode_with(
    thread: &mut Thread,
    codec: Codec,
    input: &[u8],
    errors: &str,
    is_final: bool,
) -> PyResult<(Obj<Str>, usize)> {
    thread.check_size(input.len(), 1)?;
    if let Some(string) = decode_plainly(thread, codec, input) {
        return Ok((string, input.len()));
    }
    thread.check_size(input.len(), 2)?;
    let coder = Coder { encoding: codec.resolved(input).name(), codec, errors };
    coder.decode(thread, input, &mut |input, handler, out| codec.decode(input, is_final, handler, out))
}

/// Appends `string`, encoded with a built-in codec.
pub fn encode_with(thread: &mut Thread, codec: Codec, string: &Str, errors: &str, out: &mut Vec<u8>) -> PyResult<()> {
    thread.check_size(string.len(), if let Codec::Utf32(_) = codec { 8 } else { 4 })?;
    let coder = Coder { encoding: codec.name(), codec, errors };
    coder.encode(thread, string, &mut |handler| codec.encode(string.text(), handler, out))
}

/// In development mode, checks that the codec and the error handler exist.
#[inline]
fn check_names(thread: &mut Thread, encoding: &str, errors: &str) -> PyResult<()> {
    if thread.vm().options.checks_codecs {
        if builtin(encoding).is_none() {
            registry::lookup(thread, encoding)?;
        }
        if pyvm_text::codec::Policy::from_name(errors).is_none() {
            registry::lookup_error(thread, errors)?;
        }
    }
    Ok(())
}

/// `str(input, encoding, errors)`
pub fn decode(thread: &mut Thread, input: &[u8], encoding: &str, errors: &str) -> PyResult<Obj<Str>> {
    check_names(thread, encoding, errors)?;
    if let Some(codec) = builtin(encoding) {
        return Ok(decode_with(thread, codec, input, errors, true)?.0);
    }
    if input.is_empty() {
        return Ok(Str::empty());
    }
    let info = registry::lookup_text(thread, encoding, Some("codecs.decode()"))?;
    thread.check_size(input.len(), 3)?;
    let input = thread.value(input);
    registry::run(thread, &info, registry::Direction::Decode, &input, encoding, errors)?.into_obj().map_err(|other| {
        let (class, advice) = (other.class(), "use codecs.decode() to decode to arbitrary types");
        raise!(thread, TypeError, "'{encoding}' decoder returned '{class}' instead of 'str'; {advice}")
    })
}

/// As [`decode`], where the defaults are UTF-8 and `strict`.
pub fn decode_buffer(
    thread: &mut Thread,
    input: &Buffer,
    encoding: Option<Label>,
    errors: Option<Label>,
) -> PyResult<Obj<Str>> {
    let encoding = encoding.as_deref().unwrap_or("utf-8");
    thread.check_size(input.len(), 1)?;
    match builtin(encoding).and_then(|codec| decode_plainly(thread, codec, input.bytes(thread))) {
        Some(string) if !thread.vm().options.checks_codecs => Ok(string),
        _ => decode(thread, &input.snapshot(thread), encoding, errors.as_deref().unwrap_or("strict")),
    }
}

/// `string.encode(encoding, errors)`
pub fn encode(thread: &mut Thread, string: &Obj<Str>, encoding: &str, errors: &str) -> PyResult<Obj<Bytes>> {
    check_names(thread, encoding, errors)?;
    if let Some(codec) = builtin(encoding) {
        if let Some(bytes) = encode_verbatim(codec, string) {
            return thread.check_size(bytes.len(), 1).map(|()| Bytes::new(thread, bytes));
        }
        let mut encoded = Vec::new();
        encode_with(thread, codec, string, errors, &mut encoded)?;
        return Ok(Bytes::new(thread, &encoded));
    }
    let info = registry::lookup_text(thread, encoding, Some("codecs.encode()"))?;
    thread.check_size(string.len(), 2)?;
    let encoded = registry::run(thread, &info, registry::Direction::Encode, string.as_value(), encoding, errors)?;
    let advice = "use codecs.encode() to encode to arbitrary types";
    if let Some(array) = encoded.downcast::<ByteArray>() {
        let message = format!("encoder {encoding} returned bytearray instead of bytes; {advice}");
        thread.warn::<exc::RuntimeWarning>(1, &message)?;
        return Ok(Bytes::new(thread, array.bytes(thread)));
    }
    encoded.into_obj().map_err(|other| {
        raise!(thread, TypeError, "'{encoding}' encoder returned '{}' instead of 'bytes'; {advice}", other.class())
    })
}
