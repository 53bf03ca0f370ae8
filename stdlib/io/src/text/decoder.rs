//! Decoding a stream piece by piece: `IncrementalNewlineDecoder`, which is also the decoder of every text file.

use super::newline::{Newline, RETURN, Seen};
use crate::layer::invoke;
use pyvm_text::codec::Codec;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::codecs;
use pyvm_vm::prelude::*;
use std::cell::{Cell, RefCell};

#[derive(Clone, Default, Trace)]
pub enum Source {
    #[default]
    Uninitialized,
    /// The input is text already.
    Text,
    /// An incremental decoder object.
    Object(Value),
    /// A built-in codec whose only state is an incomplete character, and its error handler.
    Builtin(#[untraced] Codec, Obj<Str>),
}

/// Wraps an incremental decoder, to note line endings and optionally turn them all into '\n'.
#[class(name = "_io.IncrementalNewlineDecoder", subclassable)]
#[derive(Default)]
pub struct NewlineDecoder {
    source: RefCell<Source>,
    /// The start of a character that a built-in codec is waiting to complete.
    undecoded: RefCell<Vec<u8>>,
    newline: Cell<Newline>,
    /// Whether a `\r` is held back, since a `\n` may follow.
    holds_return: Cell<bool>,
    seen: Cell<Seen>,
}

/// Input that is not decoded yet, and a number for all else that a decoder remembers.
pub type DecoderState = (Obj<Bytes>, u64);

impl NewlineDecoder {
    pub fn new(source: Source, newline: Newline) -> NewlineDecoder {
        NewlineDecoder { source: source.into(), newline: newline.into(), ..Default::default() }
    }

    fn source(&self, thread: &Thread) -> PyResult<Source> {
        match &*self.source.borrow() {
            Source::Uninitialized => bail!(thread, ValueError, "IncrementalNewlineDecoder.__init__() not called"),
            source => Ok(source.clone()),
        }
    }

    fn decode_characters(&self, thread: &mut Thread, input: &Value, is_final: bool) -> PyResult<Obj<Str>> {
        let decoded = match self.source(thread)? {
            Source::Builtin(codec, errors) => {
                let (input, errors) = (input.to::<Buffer>(thread)?, errors.to_utf8(thread)?);
                let mut bytes = input.snapshot(thread);
                if let start @ [_, ..] = self.undecoded.borrow().as_slice() {
                    bytes = [start, &bytes].concat().into();
                }
                let (decoded, used) = codecs::decode_with(thread, codec, &bytes, &errors, is_final)?;
                self.undecoded.replace(bytes[used..].to_vec());
                return Ok(decoded);
            }
            Source::Object(decoder) => invoke!(thread, &decoder, "decode", input, &Value::from_bool(is_final))?,
            _ => input.clone(),
        };
        decoded.into_obj().map_err(|other| {
            raise!(thread, TypeError, "decoder should return a string result, not '{}'", other.class())
        })
    }

    pub fn restore(&self, thread: &mut Thread, (undecoded, mut flags): DecoderState) -> PyResult<()> {
        let source = self.source(thread)?;
        if self.newline.get().is_universal() {
            self.holds_return.set(flags & 1 == 1);
            flags >>= 1;
        }
        match source {
            Source::Object(decoder) => drop(invoke!(thread, &decoder, "setstate", &thread.value((undecoded, flags)))?),
            Source::Builtin(..) => drop(self.undecoded.replace(undecoded.to_vec())),
            _ => {}
        }
        Ok(())
    }
}

fn parse_state(thread: &mut Thread, state: &Value) -> PyResult<DecoderState> {
    match state.downcast::<Tuple>().map(|state| state.items()) {
        Some([undecoded, flags]) if undecoded.is_instance::<Bytes>() => Ok((undecoded.to(thread)?, flags.to(thread)?)),
        Some([other, _]) => {
            bail!(
                thread,
                TypeError,
                "illegal decoder state: the first item should be a bytes object, not '{}'",
                other.class()
            )
        }
        _ => bail!(thread, TypeError, "illegal decoder state"),
    }
}

#[methods]
impl NewlineDecoder {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<NewlineDecoder> {
        thread.make_as(class, NewlineDecoder::default())
    }

    fn __init__(&self, #[named] decoder: Option<Value>, translate: bool, #[optional] _errors: Option<&Value>) {
        self.source.replace(decoder.map_or(Source::Text, Source::Object));
        self.newline.set(if translate { Newline::Translated } else { Newline::Any });
        self.holds_return.set(false);
        self.seen.take();
    }

    /// The text for the next piece of input, which is the last if final is true.
    pub fn decode(
        &self,
        thread: &mut Thread,
        #[named] input: &Value,
        #[default(false)] r#final: bool,
    ) -> PyResult<Obj<Str>> {
        let mut decoded = self.decode_characters(thread, input, r#final)?;
        if !self.newline.get().is_universal() {
            return Ok(decoded);
        }
        if (r#final || !decoded.is_empty()) && self.holds_return.take() {
            decoded = Str::concat(thread, [&*Str::from_latin1_char(b'\r'), &decoded].into_iter())?;
        }
        if !r#final && decoded.text().chars().next_back() == Some(RETURN) {
            decoded = decoded.substring(thread, 0..decoded.len() - 1);
            self.holds_return.set(true);
        }
        let mut seen = self.seen.get();
        let translated = seen.scan(decoded.text(), self.newline.get() == Newline::Translated);
        self.seen.set(seen);
        Ok(translated.map_or(decoded, |translated| Str::new(thread, translated.as_text())))
    }

    /// The input that is not decoded yet, and a number for all else that the decoder remembers.
    pub fn getstate(&self, thread: &mut Thread) -> PyResult<DecoderState> {
        let (undecoded, flags) = match self.source(thread)? {
            Source::Object(decoder) => {
                invoke!(thread, &decoder, "getstate").and_then(|state| parse_state(thread, &state))?
            }
            _ => (Bytes::new(thread, &self.undecoded.borrow()), 0),
        };
        Ok((
            undecoded,
            if self.newline.get().is_universal() { flags << 1 | u64::from(self.holds_return.get()) } else { flags },
        ))
    }

    /// Return to a state from getstate().
    fn setstate(&self, thread: &mut Thread, state: &Value) -> PyResult<()> {
        self.source(thread)?;
        parse_state(thread, state).and_then(|state| self.restore(thread, state))
    }

    /// Return to the state at the start of a stream.
    pub fn reset(&self, thread: &mut Thread) -> PyResult<()> {
        self.seen.take();
        self.holds_return.set(false);
        self.undecoded.borrow_mut().clear();
        match self.source(thread)? {
            Source::Object(decoder) => invoke!(thread, &decoder, "reset").map(drop),
            _ => Ok(()),
        }
    }

    /// The kinds of line ending that were met so far.
    #[getter]
    pub fn newlines(&self, thread: &mut Thread) -> PyResult<Seen> {
        self.source(thread).map(|_| self.seen.get())
    }
}
