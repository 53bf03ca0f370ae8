//! The objects that compress and decompress a piece at a time.

use super::stream::Stream;
use super::{FINISH, ZlibError, inflating};
use crate::decompressor::Decompressor;
use crate::engine::{self, unpicklable};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::threads::Exclusive;
use std::cell::Cell;

/// A stream, until it has been flushed to its end.
type Shared = Exclusive<Option<Stream>>;

fn duplicate(thread: &mut Thread, stream: &Shared) -> PyResult<Shared> {
    stream.with(thread, |thread, stream| match stream.as_mut().map(Stream::duplicate) {
        Some(copy) => copy.map(|copy| Exclusive::new(Some(copy))).map_err(|failure| failure.raise(thread)),
        None => bail!(thread, ValueError, "Inconsistent stream state"),
    })
}

fn flushed(thread: &mut Thread, task: &str) -> Raised {
    thread.raise(ZlibError::class(), format_args!("Error -2 while {task}: inconsistent stream state"))
}

/// Compresses one stream, a piece at a time.
#[class(name = "zlib.Compress", groups = [pickling])]
pub struct Compress(#[untraced] pub Shared);

#[methods]
impl Compress {
    /// Compress more data, and return what output is ready.
    fn compress(&self, thread: &mut Thread, data: Buffer) -> PyResult<Vec<u8>> {
        self.0.with(thread, |thread, stream| {
            let Some(stream) = stream else { return Err(flushed(thread, "compressing data")) };
            engine::run(thread, stream, Some(&data), 0, usize::MAX).map(|done| done.output)
        })
    }

    /// Return the output that is waiting. By default this ends the stream.
    fn flush(&self, thread: &mut Thread, #[default(FINISH)] mode: i32) -> PyResult<Vec<u8>> {
        self.0.with(thread, |thread, shared| match shared {
            _ if mode == 0 => Ok(Vec::new()),
            None => Err(flushed(thread, "flushing")),
            Some(stream) => {
                let done = engine::run(thread, stream, None, mode, usize::MAX)?;
                shared.take_if(|_| done.has_ended);
                Ok(done.output)
            }
        })
    }

    /// Return a separate object in the same state.
    fn copy(&self, thread: &mut Thread) -> PyResult<Obj<Compress>> {
        duplicate(thread, &self.0).map(|copy| thread.make(Compress(copy)))
    }

    fn __copy__(&self, thread: &mut Thread) -> PyResult<Obj<Compress>> {
        self.copy(thread)
    }

    fn __deepcopy__(&self, thread: &mut Thread, _memo: &Value) -> PyResult<Obj<Compress>> {
        self.copy(thread)
    }
}

unpicklable!(Compress);

/// Decompresses one stream, a piece at a time.
#[class(name = "zlib.Decompress", groups = [pickling])]
pub struct Decompress {
    #[untraced]
    stream: Shared,
    has_ended: Cell<bool>,
    tail: Field<Obj<Bytes>>,
    unused: Field<Obj<Bytes>>,
}

impl Decompress {
    pub fn new(thread: &Thread, stream: Stream) -> Obj<Decompress> {
        let [tail, unused] = [(); 2].map(|()| Field::new(Bytes::new(thread, b"")));
        thread.make(Decompress { stream: Exclusive::new(Some(stream)), has_ended: false.into(), tail, unused })
    }

    fn feed(&self, thread: &mut Thread, stream: &mut Stream, data: &Buffer, limit: usize) -> PyResult<Vec<u8>> {
        let done = engine::run(thread, stream, Some(data), 0, limit)?;
        let mut rest = &data.bytes(thread)[done.consumed..];
        if done.has_ended {
            self.has_ended.set(true);
            self.unused.set(Bytes::concat_as(thread, Bytes::class(), &[&self.unused.get(), std::mem::take(&mut rest)]));
        }
        self.tail.set(Bytes::new(thread, rest));
        Ok(done.output)
    }
}

#[methods]
impl Decompress {
    /// Decompress more data, and return at most max_length bytes unless that is zero.
    fn decompress(
        &self,
        thread: &mut Thread,
        data: Buffer,
        #[named]
        #[default(0)]
        max_length: isize,
    ) -> PyResult<Vec<u8>> {
        let limit = match max_length {
            0 => usize::MAX,
            1.. => max_length as usize,
            _ => bail!(thread, ValueError, "max_length must be non-negative"),
        };
        self.stream.with(thread, |thread, stream| match stream {
            Some(stream) => self.feed(thread, stream, &data, limit),
            None => Err(flushed(thread, "decompressing data")),
        })
    }

    /// Return the rest of the output.
    fn flush(&self, thread: &mut Thread, #[default(16384)] length: isize) -> PyResult<Vec<u8>> {
        if length <= 0 {
            bail!(thread, ValueError, "length must be greater than zero");
        }
        self.stream.with(thread, |thread, shared| {
            let Some(stream) = shared else { return Ok(Vec::new()) };
            let output = self.feed(thread, stream, &Buffer::of_bytes(&self.tail.get()), usize::MAX)?;
            shared.take_if(|_| self.has_ended.get());
            Ok(output)
        })
    }

    /// Return a separate object in the same state.
    fn copy(&self, thread: &mut Thread) -> PyResult<Obj<Decompress>> {
        let (stream, [tail, unused]) =
            (duplicate(thread, &self.stream)?, [&self.tail, &self.unused].map(|field| Field::new(field.get())));
        Ok(thread.make(Decompress { stream, has_ended: self.has_ended.clone(), tail, unused }))
    }

    fn __copy__(&self, thread: &mut Thread) -> PyResult<Obj<Decompress>> {
        self.copy(thread)
    }

    fn __deepcopy__(&self, thread: &mut Thread, _memo: &Value) -> PyResult<Obj<Decompress>> {
        self.copy(thread)
    }

    /// Whether the end of the stream has been reached.
    #[getter]
    fn eof(&self) -> bool {
        self.has_ended.get()
    }

    /// The input that a limit on the output left unread.
    #[getter]
    fn unconsumed_tail(&self) -> Obj<Bytes> {
        self.tail.get()
    }

    /// What followed the end of the stream.
    #[getter]
    fn unused_data(&self) -> Obj<Bytes> {
        self.unused.get()
    }
}

unpicklable!(Decompress);

/// Decompresses one stream, and itself keeps the input that it has not read.
#[class(name = "zlib._ZlibDecompressor", base = Decompressor, payload = Decompressor)]
pub struct ZlibDecompressor;

#[methods]
impl ZlibDecompressor {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named]
        #[default(15)]
        wbits: i32,
        #[optional] zdict: Option<Buffer>,
    ) -> PyResult<Obj<Decompressor>> {
        inflating(thread, wbits, zdict).map(|stream| thread.make_as(class, Decompressor::new(thread, stream)))
    }
}
