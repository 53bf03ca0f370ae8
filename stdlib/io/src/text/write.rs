//! Writing text. Small pieces are gathered, and go to the buffer a chunk at a time.

use super::TextWrapper;
use super::newline::first_ending;
use crate::errors::{retrying, unsupported};
use crate::layer::invoke;
use pyvm_text::{Text, search};
use pyvm_vm::codecs;
use pyvm_vm::prelude::*;
use pyvm_vm::types::stringlike::OrRaise;

impl TextWrapper {
    #[inline]
    pub(super) fn write_text(&self, thread: &mut Thread, buffer: &Value, text: &Str) -> PyResult<()> {
        let verbatim = self.builtin_encoder.get().and_then(|codec| codecs::encode_verbatim(codec, text));
        match verbatim.filter(|_| self.newline.get().written_as().is_none()) {
            Some(bytes) => self.gather(thread, buffer, bytes)?,
            None => self.encode(thread, buffer, text)?,
        }
        let ends_line = self.line_buffering.get() && first_ending(text.text()).is_some();
        if ends_line || self.write_through.get() {
            self.pass_on(thread, buffer)?;
        }
        if ends_line {
            invoke!(thread, buffer, "flush")?;
        }
        if let Some(decoder) = self.decoder.get() {
            // What was read ahead from a stream without positions cannot be read again.
            if self.seekable.get() {
                self.forget_input();
            }
            decoder.reset(thread)?;
        }
        Ok(())
    }

    fn encode(&self, thread: &mut Thread, buffer: &Value, text: &Str) -> PyResult<()> {
        let translated = match self.newline.get().written_as() {
            Some(ending) => search::replace(text.text(), Text::Latin1(b"\n"), ending, usize::MAX).or_raise(thread)?,
            None => None,
        };
        let text = translated.map_or_else(|| text.to_obj(), |translated| Str::new(thread, translated.as_text()));
        if let (Some(codec), Some(errors)) = (self.builtin_encoder.get(), self.errors.get()) {
            thread.check_size(text.len(), 1)?;
            let (errors, mut encoded) = (errors.to_utf8(thread)?, Vec::with_capacity(text.len() + 16));
            codecs::encode_with(thread, codec, &text, &errors, &mut encoded)?;
            return self.gather(thread, buffer, &encoded);
        }
        let encoder = self.encoder.get().ok_or_else(|| unsupported(thread, "not writable"))?;
        match invoke!(thread, &encoder, "encode", text.as_value())?.into_obj::<Bytes>() {
            Ok(encoded) => self.gather(thread, buffer, &encoded),
            Err(other) => bail!(thread, TypeError, "encoder should return a bytes object, not '{}'", other.class()),
        }
    }

    #[inline]
    fn gather(&self, thread: &mut Thread, buffer: &Value, bytes: &[u8]) -> PyResult<()> {
        if bytes.len() >= self.chunk_size.get() {
            self.pass_on(thread, buffer)?;
            thread.check_size(bytes.len(), 1)?;
            return send(thread, buffer, &thread.value(bytes));
        }
        let mut pending = self.pending.borrow_mut();
        pending.extend_from_slice(bytes);
        if pending.len() < self.chunk_size.get() {
            return Ok(());
        }
        drop(pending);
        self.pass_on(thread, buffer)
    }

    /// Gives the buffer all that is pending, including what is written meanwhile.
    #[inline]
    pub(super) fn pass_on(&self, thread: &mut Thread, buffer: &Value) -> PyResult<()> {
        while !self.pending.borrow().is_empty() {
            let bytes = thread.value(self.pending.borrow().as_slice());
            self.pending.borrow_mut().clear();
            send(thread, buffer, &bytes)?;
        }
        Ok(())
    }

    /// Tells the encoder whether it stands at the start of the stream, where it may write a byte order mark.
    pub(super) fn reset_encoder(&self, thread: &mut Thread, is_at_start: bool) -> PyResult<()> {
        match self.encoder.get() {
            Some(encoder) if is_at_start => invoke!(thread, &encoder, "reset").map(drop),
            Some(encoder) => invoke!(thread, &encoder, "setstate", &Value::from_i32(0)).map(drop),
            None => Ok(()),
        }
    }
}

fn send(thread: &mut Thread, buffer: &Value, bytes: &Value) -> PyResult<()> {
    retrying(thread, |thread| invoke!(thread, buffer, "write", bytes)).map(drop)
}
