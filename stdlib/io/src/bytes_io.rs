//! `BytesIO`: a stream of bytes in memory.

use crate::base::{BufferedBase, closed_error};
use crate::layer::{Size, restore_attributes, saved_attributes};
use pyvm_vm::buffer::{Buffer, Store, WritableBuffer};
use pyvm_vm::prelude::*;
use pyvm_vm::types::MemoryView;
use std::cell::Cell;
use std::ops::Range;

/// A stream of bytes in memory.
#[class(name = "_io.BytesIO", base = BufferedBase, subclassable)]
#[derive(Default)]
pub struct BytesIo {
    store: Store,
    /// It may lie beyond the end.
    position: Cell<usize>,
    is_closed: Cell<bool>,
}

impl BytesIo {
    #[inline]
    fn check_open(&self, thread: &Thread) -> PyResult<()> {
        if self.is_closed.get() { Err(closed_error(thread)) } else { Ok(()) }
    }

    /// Moves past up to `most` bytes, and says where they are.
    #[inline]
    fn advance(&self, thread: &Thread, most: usize) -> PyResult<Range<usize>> {
        self.check_open(thread)?;
        let start = self.position.get().min(self.store.len(thread));
        let count = most.min(self.store.len(thread) - start);
        self.position.update(|position| position + count);
        Ok(start..start + count)
    }

    #[inline]
    fn line<'a>(&'a self, thread: &'a Thread, most: usize) -> PyResult<&'a [u8]> {
        let bytes = self.store.bytes(thread);
        let rest = bytes.get(self.position.get()..).unwrap_or_default();
        let len = memchr::memchr(b'\n', &rest[..most.min(rest.len())]).map_or(most, |end| end + 1);
        Ok(&bytes[self.advance(thread, len)?])
    }

    fn empty(&self, thread: &mut Thread) -> PyResult<()> {
        *self.store.resizable(thread, 0)? = Default::default();
        self.position.set(0);
        Ok(())
    }
}

#[methods]
impl BytesIo {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<BytesIo> {
        thread.make_as(class, BytesIo::default())
    }

    fn __init__(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(None)]
        initial_bytes: Option<Buffer>,
    ) -> PyResult<()> {
        self.empty(thread)?;
        self.is_closed.set(false);
        initial_bytes.map_or(Ok(()), |initial| self.store.splice(thread, 0..0, &initial))
    }

    /// The whole contents.
    fn getvalue(&self, thread: &mut Thread) -> PyResult {
        self.check_open(thread).map(|()| thread.value(self.store.bytes(thread)))
    }

    /// A writable view of the contents, which cannot be resized while it lasts.
    fn getbuffer(this: &Obj<BytesIo>, thread: &mut Thread) -> PyResult<Obj<MemoryView>> {
        this.check_open(thread).map(|()| thread.make(MemoryView::over(this.store.export(this), "B", 1)))
    }

    /// The next size bytes, or all that remain.
    fn read(&self, thread: &mut Thread, #[default((-1).into())] size: Size) -> PyResult {
        Ok(thread.value(&self.store.bytes(thread)[self.advance(thread, size.most())?]))
    }

    /// The same as read().
    fn read1(&self, thread: &mut Thread, #[default((-1).into())] size: Size) -> PyResult {
        self.read(thread, size)
    }

    /// Fill the buffer, and return the number of bytes read.
    fn readinto(this: &Obj<BytesIo>, thread: &mut Thread, buffer: WritableBuffer) -> PyResult<usize> {
        let source = this.store.export(this).narrow(this.advance(thread, buffer.len())?);
        buffer.copy_from(thread, 0, &source);
        Ok(source.len())
    }

    /// The next line, or its first size bytes.
    fn readline(&self, thread: &mut Thread, #[default((-1).into())] size: Size) -> PyResult {
        self.line(thread, size.most()).map(|line| thread.value(line))
    }

    /// The remaining lines, or the first that together reach this size.
    fn readlines(&self, thread: &mut Thread, #[default(None)] size: Option<IntRef>) -> PyResult<Vec<Value>> {
        let (mut room, mut lines) =
            (size.map(IntRef::saturate).filter(|&size| size > 0).unwrap_or(i128::MAX), Vec::new());
        while room > 0
            && let line @ [_, ..] = self.line(thread, usize::MAX)?
        {
            room -= line.len() as i128;
            lines.push(thread.value(line));
        }
        Ok(lines)
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        self.line(thread, usize::MAX).map(|line| (!line.is_empty()).then(|| thread.value(line)))
    }

    /// Write the bytes at the present position, and return their number.
    fn write(&self, thread: &mut Thread, b: Buffer) -> PyResult<usize> {
        self.check_open(thread)?;
        let (start, end) = (self.position.get(), self.position.get() + b.len());
        if end > isize::MAX as usize {
            bail!(thread, OverflowError, "new buffer size too large");
        }
        let growth = if b.is_empty() { 0 } else { end.saturating_sub(self.store.len(thread)) };
        let contents = self.store.resizable(thread, growth)?;
        if let Some(bytes) =
            b.owner().exact::<Bytes>().filter(|bytes| bytes.len() == b.len() && start == contents.len())
        {
            contents.extend(bytes);
            self.position.set(end);
        } else if !b.is_empty() {
            if start > contents.len() {
                contents.resize(start);
            }
            let replaced = start..end.min(contents.len());
            self.store.splice(thread, replaced, &b)?;
            self.position.set(end);
        }
        Ok(b.len())
    }

    /// Write each item. No line breaks are added.
    fn writelines(&self, thread: &mut Thread, lines: &Value) -> PyResult<()> {
        self.check_open(thread)?;
        ops::for_each(thread, lines, |thread, line| line.to(thread).and_then(|line| self.write(thread, line)).map(drop))
    }

    /// Move to pos, counted from the start (0), the present position (1) or the end (2).
    fn seek(&self, thread: &mut Thread, pos: isize, #[default(0)] whence: i32) -> PyResult<usize> {
        self.check_open(thread)?;
        let origin = match whence {
            0 if pos < 0 => bail!(thread, ValueError, "negative seek value {pos}"),
            0 => 0,
            1 => self.position.get(),
            2 => self.store.len(thread),
            _ => bail!(thread, ValueError, "invalid whence ({whence}, should be 0, 1 or 2)"),
        };
        let position =
            pos.checked_add_unsigned(origin).ok_or_else(|| raise!(thread, OverflowError, "new position too large"))?;
        self.position.set(position.max(0) as usize);
        Ok(self.position.get())
    }

    /// The present position.
    fn tell(&self, thread: &mut Thread) -> PyResult<usize> {
        self.check_open(thread).map(|()| self.position.get())
    }

    /// Cut the contents to this size, or at the present position.
    fn truncate(&self, thread: &mut Thread, #[default(None)] size: Option<Size>) -> PyResult<usize> {
        self.check_open(thread)?;
        let size = match size {
            Some(Size(size @ ..0)) => bail!(thread, ValueError, "negative size value {size}"),
            size => size.map_or(self.position.get(), Size::most),
        };
        let contents = self.store.resizable(thread, 0)?;
        contents.resize(size.min(contents.len()));
        Ok(size)
    }

    fn readable(&self, thread: &mut Thread) -> PyResult<bool> {
        self.check_open(thread).map(|()| true)
    }

    fn writable(&self, thread: &mut Thread) -> PyResult<bool> {
        self.readable(thread)
    }

    fn seekable(&self, thread: &mut Thread) -> PyResult<bool> {
        self.readable(thread)
    }

    fn isatty(&self, thread: &mut Thread) -> PyResult<bool> {
        self.check_open(thread).map(|()| false)
    }

    fn flush(&self, thread: &mut Thread) -> PyResult<()> {
        self.check_open(thread)
    }

    /// Discard the contents.
    fn close(&self, thread: &mut Thread) -> PyResult<()> {
        self.empty(thread).map(|()| self.is_closed.set(true))
    }

    /// Whether the stream is closed.
    #[getter]
    fn closed(&self) -> bool {
        self.is_closed.get()
    }

    fn __sizeof__(&self, thread: &mut Thread) -> usize {
        size_of::<BytesIo>() + self.store.capacity(thread)
    }

    fn __getstate__(this: &Obj<BytesIo>, thread: &mut Thread) -> PyResult<(Value, usize, Option<Obj<Dict>>)> {
        Ok((this.getvalue(thread)?, this.position.get(), saved_attributes(thread, this.as_value())))
    }

    fn __setstate__(this: &Obj<BytesIo>, thread: &mut Thread, state: &Value) -> PyResult<()> {
        let Some([contents, position, attributes, ..]) = state.downcast::<Tuple>().map(|state| state.items()) else {
            let class = this.as_value().class();
            bail!(thread, TypeError, "{class}.__setstate__ argument should be 3-tuple, got {}", state.class());
        };
        this.empty(thread)?;
        contents.to(thread).and_then(|contents| this.write(thread, contents))?;
        if position.as_int().is_none() {
            bail!(thread, TypeError, "second item of state must be an integer, not {}", position.class());
        }
        let position = position.to::<Size>(thread)?.limit();
        this.position.set(position.ok_or_else(|| raise!(thread, ValueError, "position value cannot be negative"))?);
        restore_attributes(thread, this.as_value(), attributes, "third")
    }
}
