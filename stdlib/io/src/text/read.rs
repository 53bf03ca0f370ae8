//! Reading text, which is decoded a chunk at a time.

use super::newline::RETURN;
use super::{Newline, NewlineDecoder, TextWrapper};
use crate::errors::{retrying, unsupported};
use crate::layer::invoke;
use pyvm_text::TextBuf;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::types::stringlike::OrRaise;

/// `stream.readline()`, for the iteration of a subclass.
pub fn read_overridden_line(thread: &mut Thread, stream: &Value) -> PyResult<Obj<Str>> {
    invoke!(thread, stream, "readline")?.into_obj().map_err(|other| {
        raise!(thread, OSError, "readline() should have returned a str object, not '{}'", other.class())
    })
}

impl TextWrapper {
    pub(super) fn readable_decoder(&self, thread: &mut Thread) -> PyResult<Obj<NewlineDecoder>> {
        self.decoder.get().ok_or_else(|| unsupported(thread, "not readable"))
    }

    /// Replaces the decoded text by that of the next chunk, of `least` bytes or more. False at the end.
    fn read_chunk(&self, thread: &mut Thread, buffer: &Value, least: usize) -> PyResult<bool> {
        let decoder = self.readable_decoder(thread)?;
        let state = self.telling.get().then(|| decoder.getstate(thread)).transpose()?;
        let method = if self.has_read1.get() { name!(thread, "read1") } else { name!(thread, "read") };
        let size = thread.value(self.chunk_size.get().max(least.min(1 << 20)));
        let chunk = retrying(thread, |thread| ops::call_method(thread, buffer, method, [&size]))?;
        let Some(input) = Buffer::of(thread, &chunk)?.map(|input| input.to_bytes(thread)) else {
            bail!(
                thread,
                TypeError,
                "underlying {method}() should have returned a bytes-like object, not '{}'",
                chunk.class()
            );
        };
        let decoded = decoder.decode(thread, input.as_value(), input.is_empty())?;
        let has_more = !input.is_empty() || !decoded.is_empty();
        self.set_decoded(Some(decoded));
        if let Some((undecoded, flags)) = state {
            let whole = if undecoded.is_empty() {
                input
            } else {
                Bytes::concat_as(thread, Bytes::class(), &[&undecoded, &input])
            };
            self.snapshot.set(Some(whole));
            self.snapshot_flags.set(flags);
        }
        Ok(has_more)
    }

    /// Consumes up to `most` decoded characters.
    fn take(&self, thread: &Thread, most: usize) -> Obj<Str> {
        let (decoded, start) = (self.decoded.get().unwrap_or_else(Str::empty), self.used.get());
        self.used.set(start + most.min(decoded.len() - start));
        decoded.substring(thread, start..self.used.get())
    }

    pub(super) fn read_all(&self, thread: &mut Thread, buffer: &Value) -> PyResult<Obj<Str>> {
        let (decoder, input) = (self.readable_decoder(thread)?, invoke!(thread, buffer, "read")?);
        if input.is_none() {
            bail!(thread, BlockingIOError, "Read returned None.");
        }
        let (rest, start) = (decoder.decode(thread, &input, true)?, self.take(thread, usize::MAX));
        if self.snapshot.is_some() {
            self.forget_input();
        }
        if start.is_empty() { Ok(rest) } else { Str::concat(thread, [&*start, &rest].into_iter()) }
    }

    pub(super) fn read_some(&self, thread: &mut Thread, buffer: &Value, size: usize) -> PyResult<Obj<Str>> {
        self.readable_decoder(thread)?;
        let start = self.take(thread, size);
        if start.len() == size {
            return Ok(start);
        }
        let mut text = TextBuf::from(start.text());
        while text.len() < size && self.read_chunk(thread, buffer, size - text.len())? {
            text.try_push_text(self.take(thread, size - text.len()).text()).or_raise(thread)?;
        }
        Ok(Str::new(thread, text.as_text()))
    }

    /// The next line, if the decoded text has the whole of it and nothing is waiting to be written.
    #[inline(always)]
    pub(super) fn take_line(&self, thread: &Thread) -> Option<Obj<Str>> {
        let (decoded, start) = (self.decoded.get().filter(|_| self.pending.borrow().is_empty())?, self.used.get());
        let end = start + self.newline.get().line_len(decoded.text().slice(start..decoded.len()))?;
        self.used.set(end);
        Some(decoded.substring(thread, start..end))
    }

    #[inline(never)]
    pub(super) fn read_line(&self, thread: &mut Thread, buffer: &Value, most: usize) -> PyResult<Obj<Str>> {
        self.pass_on(thread, buffer)?;
        let (newline, mut line) = (self.newline.get(), TextBuf::new());
        loop {
            if let Some(decoded) = self.decoded.get() {
                let (start, room) = (self.used.get(), most - line.len());
                let ahead = decoded.text().slice(start..start + room.min(decoded.len() - start));
                let completes_pair = newline == Newline::ReturnLineFeed
                    && line.as_text().chars().next_back() == Some(RETURN)
                    && ahead.get(0) == Some(b'\n'.into());
                let end = if completes_pair { Some(1) } else { newline.line_len(ahead) };
                let len = end.unwrap_or(ahead.len());
                self.used.set(start + len);
                if end.is_some() && line.is_empty() {
                    return Ok(decoded.substring(thread, start..start + len));
                }
                line.try_push_text(ahead.slice(0..len)).or_raise(thread)?;
                if end.is_some() {
                    break;
                }
            }
            if line.len() == most {
                break;
            } else if !self.read_chunk(thread, buffer, 0)? {
                self.forget_input();
                break;
            }
        }
        Ok(Str::new(thread, line.as_text()))
    }
}
