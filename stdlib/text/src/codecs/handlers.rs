//! The standard error handlers, as functions of an exception.

use pyvm_text::codec::{Codec, Fault, Policy, Replacement};
use pyvm_text::{Text, TextBuf, quote};
use pyvm_vm::codecs::{self, Label};
use pyvm_vm::prelude::*;
use std::fmt::Write;

/// An attribute of a `UnicodeError`, which a program can set to anything.
fn attribute<T: for<'a> FromValue<'a>>(thread: &mut Thread, exception: &Value, name: &str) -> PyResult<T> {
    ops::get_attr(thread, exception, &thread.intern(name))?.to(thread)
}

/// The exception's range, brought within an input of `len`.
fn fault_of(thread: &mut Thread, exception: &Value, len: usize) -> PyResult<Fault> {
    let start = attribute::<isize>(thread, exception, "start")?.min(len as isize - 1).max(0) as usize;
    let end = (attribute::<isize>(thread, exception, "end")?.max(1) as usize).min(len);
    Ok(Fault { start, end: end.max(start), reason: "" })
}

fn wrong_kind(thread: &Thread, exception: &Value) -> Raised {
    raise!(thread, TypeError, "don't know how to handle {} in error callback", exception.class())
}

fn reraise(thread: &Thread, exception: &Value) -> Raised {
    match exception.clone().into_obj() {
        Ok(exception) => thread.raise_object(exception),
        Err(_) => raise!(thread, TypeError, "codec must pass exception instance"),
    }
}

fn codec_of(thread: &mut Thread, exception: &Value, policy: Policy) -> PyResult<Codec> {
    if policy != Policy::SurrogatePass {
        return Ok(Codec::Ascii);
    }
    let encoding: Value = attribute(thread, exception, "encoding")?;
    Ok(match &*encoding.to::<Label>(thread)? {
        "cp65001" => Codec::Utf8,
        encoding => codecs::builtin(encoding).unwrap_or(Codec::Ascii),
    })
}

/// Replaces each character of the fault by what `write` makes of it.
fn each_character(thread: &mut Thread, exception: &Value, write: fn(u32, &mut TextBuf)) -> PyResult {
    let text: Obj<Str> = attribute(thread, exception, "object")?;
    let (fault, mut replacement) = (fault_of(thread, exception, text.len())?, TextBuf::new());
    text.text().slice(fault.start..fault.end).chars().for_each(|code| write(code, &mut replacement));
    Ok(thread.value((replacement, fault.end)))
}

fn when_encoding(thread: &mut Thread, exception: &Value, write: fn(u32, &mut TextBuf)) -> PyResult {
    match exception.is_instance::<exc::UnicodeEncodeError>() {
        true => each_character(thread, exception, write),
        false => Err(wrong_kind(thread, exception)),
    }
}

fn apply(thread: &mut Thread, exception: &Value, policy: Policy) -> PyResult {
    let outcome = if exception.is_instance::<exc::UnicodeDecodeError>() {
        let (input, mut replacement) = (attribute::<Obj<Bytes>>(thread, exception, "object")?, TextBuf::new());
        let (codec, fault) = (codec_of(thread, exception, policy)?, fault_of(thread, exception, input.len())?);
        policy.on_decode(codec, &input, fault, &mut replacement).map(|resume| (Replacement::Text(replacement), resume))
    } else if exception.is_instance::<exc::UnicodeEncodeError>() {
        let text: Obj<Str> = attribute(thread, exception, "object")?;
        policy.on_encode(codec_of(thread, exception, policy)?, text.text(), fault_of(thread, exception, text.len())?)
    } else {
        return match (exception.is_instance::<exc::UnicodeTranslateError>(), policy) {
            (true, Policy::Ignore) => each_character(thread, exception, |_, _| {}),
            (true, Policy::Replace) => each_character(thread, exception, |_, out| out.push_text(Text::Ucs2(&[0xfffd]))),
            (true, Policy::BackslashReplace) => each_character(thread, exception, quote::hex_escape),
            _ => Err(wrong_kind(thread, exception)),
        };
    };
    match outcome {
        Ok((Replacement::Text(text), resume)) => Ok(thread.value((text, resume))),
        Ok((Replacement::Bytes(bytes), resume)) => Ok(thread.value((bytes, resume))),
        Err(_) => Err(reraise(thread, exception)),
    }
}

pub struct Handlers;

#[functions("_codecs")]
impl Handlers {
    /// Raise the exception.
    fn strict_errors(thread: &mut Thread, exception: &Value) -> PyResult {
        Err(reraise(thread, exception))
    }

    /// Leave the bad input out.
    fn ignore_errors(thread: &mut Thread, exception: &Value) -> PyResult {
        apply(thread, exception, Policy::Ignore)
    }

    /// Put a question mark or U+FFFD for the bad input.
    fn replace_errors(thread: &mut Thread, exception: &Value) -> PyResult {
        apply(thread, exception, Policy::Replace)
    }

    /// Put escapes with backslashes for the bad input.
    fn backslashreplace_errors(thread: &mut Thread, exception: &Value) -> PyResult {
        apply(thread, exception, Policy::BackslashReplace)
    }

    /// Carry bad bytes as lone surrogates.
    fn surrogateescape_errors(thread: &mut Thread, exception: &Value) -> PyResult {
        apply(thread, exception, Policy::SurrogateEscape)
    }

    /// Treat surrogates as any other character.
    fn surrogatepass_errors(thread: &mut Thread, exception: &Value) -> PyResult {
        apply(thread, exception, Policy::SurrogatePass)
    }

    /// Put XML character references for what cannot be encoded.
    fn xmlcharrefreplace_errors(thread: &mut Thread, exception: &Value) -> PyResult {
        when_encoding(thread, exception, |code, out| write!(out, "&#{code};").unwrap_or_default())
    }

    /// Put escapes with their Unicode names for what cannot be encoded.
    fn namereplace_errors(thread: &mut Thread, exception: &Value) -> PyResult {
        when_encoding(thread, exception, |code, out| match char::from_u32(code).and_then(unicode_names2::name) {
            Some(name) => write!(out, "\\N{{{name}}}").unwrap_or_default(),
            None => quote::hex_escape(code, out),
        })
    }
}
