//! What both modules need in order to feed Python's data to the parser.

use crate::parser::{ByteMap, Fault, Parser, Step, Stop};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::codecs;
use pyvm_vm::prelude::*;
use std::borrow::Cow;

/// How much is read from a file at once.
pub const CHUNK: usize = 64 << 10;

/// Passes on the bytes of a piece of a document. A `str` is in UTF-8, whatever the document says.
pub fn with_bytes<T>(
    thread: &mut Thread,
    parser: &Parser,
    data: &Value,
    feed: impl FnOnce(&mut Thread, &[u8]) -> PyResult<T>,
) -> PyResult<T> {
    if parser.is_running() {
        bail!(thread, RuntimeError, "cannot call Parse() from within a handler");
    }
    if let Some(text) = data.downcast::<Str>() {
        parser.assume_utf8();
        return text.to_utf8(thread).and_then(|text| feed(thread, text.as_bytes()));
    }
    let buffer: Buffer = data.to(thread)?;
    let bytes: Cow<[u8]> = buffer.snapshot(thread);
    feed(thread, &bytes)
}

/// Keeps a handler's exception, and tells the parser to stop.
pub fn keeping<T>(raised: &mut Option<Raised>, outcome: PyResult<T>) -> Step<T> {
    outcome.map_err(|error| {
        *raised = Some(error);
        Stop::Handler
    })
}

/// The characters of one of Python's encodings, which must have one for each byte.
pub fn byte_map(thread: &mut Thread, encoding: &str) -> PyResult<ByteMap> {
    let bytes: [u8; 256] = std::array::from_fn(|byte| byte as u8);
    let text = codecs::decode(thread, &bytes, encoding, "replace")?;
    if text.len() != bytes.len() {
        bail!(thread, ValueError, "multi-byte encodings are not supported");
    }
    Ok(Box::new(std::array::from_fn(|byte| {
        char::from_u32(text.text().at(byte)).filter(|&it| it != char::REPLACEMENT_CHARACTER)
    })))
}

/// Raises an exception of `class` that says where the parser is, and has a `code` and whatever `describe` adds.
pub fn raise_at(
    thread: &mut Thread,
    class: &Type,
    parser: &Parser,
    fault: Fault,
    message: &str,
    describe: fn(&Thread, usize, usize) -> Vec<(&'static str, Value)>,
) -> Raised {
    let (line, column) = (parser.location().line + 1, parser.location().column);
    let raised = thread.raise_call(class, &[thread.value(format!("{message}: line {line}, column {column}"))]);
    let exception = thread.take_exception(raised);
    let mut attributes = describe(thread, line, column).into_iter().chain([("code", thread.value(fault.number()))]);
    let outcome = attributes
        .try_for_each(|(name, value)| ops::set_attr(thread, exception.as_value(), &thread.intern(name), value));
    outcome.err().unwrap_or_else(|| thread.restore(exception))
}
