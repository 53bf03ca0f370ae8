//! `TextIOWrapper`: text over a buffered stream of bytes.

mod decoder;
mod methods;
mod newline;
mod position;
mod read;
mod write;

pub use decoder::NewlineDecoder;
pub use newline::{Newline, Seen};
pub use read::read_overridden_line;

use crate::base::{TextBase, closed_error};
use crate::layer::{self, Inner, invoke};
use crate::system::locale_encoding;
use decoder::Source;
use pyvm_text::codec::Codec;
use pyvm_vm::codecs::{self, Label, registry};
use pyvm_vm::prelude::*;
use std::cell::{Cell, RefCell};

/// A stream of text over a buffered stream of bytes.
#[class(name = "_io.TextIOWrapper", base = TextBase, subclassable)]
#[derive(Default)]
pub struct TextWrapper {
    buffer: Inner,
    is_detached: Cell<bool>,
    encoding: Field<Option<Obj<Str>>>,
    errors: Field<Option<Obj<Str>>>,
    newline: Cell<Newline>,
    line_buffering: Cell<bool>,
    write_through: Cell<bool>,
    seekable: Cell<bool>,
    has_read1: Cell<bool>,
    chunk_size: Cell<usize>,

    /// A writable stream has either a built-in codec or an incremental encoder object.
    builtin_encoder: Cell<Option<Codec>>,
    encoder: Field<Option<Value>>,
    /// Encoded text that the buffer has not been given yet.
    pending: RefCell<Vec<u8>>,

    /// `None` unless the stream is readable.
    decoder: Field<Option<Obj<NewlineDecoder>>>,
    /// The text of the last chunk, and how much of it has been read.
    decoded: Field<Option<Obj<Str>>>,
    used: Cell<usize>,
    /// Whether `tell` works, which it does not during iteration.
    telling: Cell<bool>,
    /// The bytes that give `decoded` when a decoder starts on them with the flags `snapshot_flags`.
    snapshot: Field<Option<Obj<Bytes>>>,
    snapshot_flags: Cell<u64>,
}

impl TextWrapper {
    #[inline]
    fn attached(&self, thread: &Thread) -> PyResult {
        self.buffer.get().ok_or_else(|| match self.is_detached.get() {
            true => raise!(thread, ValueError, "underlying buffer has been detached"),
            false => raise!(thread, ValueError, "I/O operation on uninitialized object"),
        })
    }

    /// The buffer of a stream that is not closed.
    #[inline(always)]
    fn open(this: &Obj<TextWrapper>, thread: &mut Thread) -> PyResult {
        let buffer = this.attached(thread)?;
        let is_plain = this.as_value().class().is::<TextWrapper>();
        if layer::is_closed(thread, if is_plain { &buffer } else { this.as_value() })? {
            return Err(closed_error(thread));
        }
        Ok(buffer)
    }

    #[inline]
    fn set_decoded(&self, decoded: Option<Obj<Str>>) {
        self.decoded.set(decoded);
        self.used.set(0);
    }

    #[inline]
    fn forget_input(&self) {
        self.set_decoded(None);
        self.snapshot.set(None);
    }

    /// Sets up the decoder and encoder that `buffer` can use.
    fn set_codec(
        &self,
        thread: &mut Thread,
        buffer: &Value,
        mut encoding: Obj<Str>,
        errors: Obj<Str>,
        newline: Newline,
    ) -> PyResult<()> {
        if *encoding == *"locale" {
            encoding = thread.str(&locale_encoding());
        }
        errors.as_value().to::<Label>(thread)?;
        let name: Label = encoding.as_value().to(thread)?;
        let builtin =
            codecs::builtin(&name).filter(|codec| matches!(codec, Codec::Utf8 | Codec::Ascii | Codec::Latin1));
        let info =
            if builtin.is_none() { registry::lookup_text(thread, &name, None)?.into() } else { Value::default() };
        let (mut decoder, mut encoder) = (None, None);
        if invoke!(thread, buffer, "readable")?.to(thread)? {
            let source = match builtin {
                Some(codec) => Source::Builtin(codec, errors.clone()),
                None => Source::Object(invoke!(thread, &info, "incrementaldecoder", errors.as_value())?),
            };
            decoder = Some(thread.make(NewlineDecoder::new(source, newline)));
        }
        let is_writable = invoke!(thread, buffer, "writable")?.to(thread)?;
        if is_writable && builtin.is_none() {
            encoder = Some(invoke!(thread, &info, "incrementalencoder", errors.as_value())?);
        }
        self.decoder.set(decoder);
        self.encoder.set(encoder);
        self.builtin_encoder.set(builtin.filter(|_| is_writable));
        self.encoding.set(Some(encoding.clone()));
        self.errors.set(Some(errors));
        self.newline.set(newline);
        if self.seekable.get() && self.encoder.is_some() && invoke!(thread, buffer, "tell")?.to(thread)? {
            self.reset_encoder(thread, false)?;
        }
        Ok(())
    }
}
