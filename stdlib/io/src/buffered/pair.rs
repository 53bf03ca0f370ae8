//! `BufferedRWPair`: a reader and a writer as one stream.

use super::{Reader, Writer};
use crate::DEFAULT_BUFFER_SIZE;
use crate::base::{BufferedBase, require};
use crate::errors::finally;
use crate::layer::Inner;
use pyvm_vm::prelude::*;

/// Buffers for reading one raw stream and writing another.
#[class(name = "_io.BufferedRWPair", base = BufferedBase, subclassable)]
#[derive(Default)]
pub struct Pair {
    reader: Inner,
    writer: Inner,
}

fn forward(thread: &mut Thread, half: &Inner, method: &Obj<Str>, args: &[Value]) -> PyResult {
    let half = half.get().ok_or_else(|| raise!(thread, ValueError, "I/O operation on uninitialized object"))?;
    let method = ops::get_attr(thread, &half, method)?;
    ops::call_slice(thread, &method, args)
}

#[methods]
impl Pair {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Pair> {
        thread.make_as(class, Pair::default())
    }

    fn __init__(
        &self,
        thread: &mut Thread,
        reader: &Value,
        writer: &Value,
        #[default(DEFAULT_BUFFER_SIZE as isize)] buffer_size: isize,
    ) -> PyResult<()> {
        require(thread, reader, "readable")?;
        require(thread, writer, "writable")?;
        let size = thread.value(buffer_size);
        self.reader.replace(Some(ops::call(thread, &Reader::class().to_value(), [reader, &size])?));
        self.writer.replace(Some(ops::call(thread, &Writer::class().to_value(), [writer, &size])?));
        Ok(())
    }

    fn read(&self, thread: &mut Thread, #[rest] args: &[Value]) -> PyResult {
        forward(thread, &self.reader, name!(thread, "read"), args)
    }

    fn peek(&self, thread: &mut Thread, #[rest] args: &[Value]) -> PyResult {
        forward(thread, &self.reader, name!(thread, "peek"), args)
    }

    fn read1(&self, thread: &mut Thread, #[rest] args: &[Value]) -> PyResult {
        forward(thread, &self.reader, name!(thread, "read1"), args)
    }

    fn readinto(&self, thread: &mut Thread, #[rest] args: &[Value]) -> PyResult {
        forward(thread, &self.reader, name!(thread, "readinto"), args)
    }

    fn readinto1(&self, thread: &mut Thread, #[rest] args: &[Value]) -> PyResult {
        forward(thread, &self.reader, name!(thread, "readinto1"), args)
    }

    fn readable(&self, thread: &mut Thread, #[rest] args: &[Value]) -> PyResult {
        forward(thread, &self.reader, name!(thread, "readable"), args)
    }

    fn write(&self, thread: &mut Thread, #[rest] args: &[Value]) -> PyResult {
        forward(thread, &self.writer, name!(thread, "write"), args)
    }

    fn flush(&self, thread: &mut Thread, #[rest] args: &[Value]) -> PyResult {
        forward(thread, &self.writer, name!(thread, "flush"), args)
    }

    fn writable(&self, thread: &mut Thread, #[rest] args: &[Value]) -> PyResult {
        forward(thread, &self.writer, name!(thread, "writable"), args)
    }

    fn close(&self, thread: &mut Thread) -> PyResult {
        let close = name!(thread, "close");
        let written = forward(thread, &self.writer, close, &[]).map(drop);
        finally(thread, written, |thread| forward(thread, &self.reader, close, &[]))
    }

    fn isatty(&self, thread: &mut Thread) -> PyResult {
        let isatty = name!(thread, "isatty");
        match forward(thread, &self.writer, isatty, &[])? {
            answer if answer.as_bool() == Some(false) => forward(thread, &self.reader, isatty, &[]),
            answer => Ok(answer),
        }
    }

    #[getter]
    fn closed(&self, thread: &mut Thread) -> PyResult {
        match self.writer.get() {
            Some(writer) => ops::get_attr(thread, &writer, name!(thread, "closed")),
            None => bail!(thread, RuntimeError, "the BufferedRWPair object is being garbage-collected"),
        }
    }
}
