//! The base classes of streams, whose methods are written in terms of each other.

use crate::DEFAULT_BUFFER_SIZE;
use crate::bytes_io::BytesIo;
use crate::errors::{finally, retrying, unsupported};
use crate::layer::{self, Size, invoke};
use crate::string_io::StringIo;
use pyvm_vm::buffer::{Buffer, WritableBuffer};
use pyvm_vm::prelude::*;
use pyvm_vm::types::ByteArray;
use std::borrow::Cow;

/// The base of all streams.
#[class(name = "_io._IOBase", payload = Object, subclassable, dict, weakrefs, finalizer)]
pub struct IoBase;

/// The base of streams of bytes that have no buffer.
#[class(name = "_io._RawIOBase", base = IoBase, payload = Object, subclassable)]
pub struct RawBase;

/// The base of streams of bytes that read and write all that they are asked to.
#[class(name = "_io._BufferedIOBase", base = IoBase, payload = Object, subclassable)]
pub struct BufferedBase;

/// The base of streams of text.
#[class(name = "_io._TextIOBase", base = IoBase, payload = Object, subclassable)]
pub struct TextBase;

#[cold]
pub fn closed_error(thread: &Thread) -> Raised {
    raise!(thread, ValueError, "I/O operation on closed file.")
}

/// Raises unless `stream` answers `True` when asked whether it is seekable, readable or writable.
pub fn require(thread: &mut Thread, stream: &Value, ability: &str) -> PyResult<bool> {
    match ops::call_method(thread, stream, &thread.intern(ability), [])?.as_bool() {
        Some(true) => Ok(true),
        _ => Err(unsupported(thread, &format!("File or stream is not {ability}."))),
    }
}

/// The next line from `stream.readline()`, unless it is empty.
pub fn next_line(thread: &mut Thread, stream: &Value) -> PyResult<Option<Value>> {
    let line = invoke!(thread, stream, "readline")?;
    Ok((ops::len(thread, &line)? > 0).then_some(line))
}

/// Warns that `source`, which is `stream` or wraps it, was left open.
pub fn warn_unclosed(thread: &mut Thread, stream: &Value, source: &Value) -> PyResult<()> {
    match ops::lookup_attr(thread, stream, name!(thread, "_dealloc_warn"))? {
        Some(warn) => ops::call(thread, &warn, [source]).map(drop),
        None => Ok(()),
    }
}

fn closed_mark(thread: &Thread) -> &'static Obj<Str> {
    name!(thread, "__IOBase_closed")
}

fn returned_bytes(thread: &Thread, value: Value, method: &str) -> PyResult<Obj<Bytes>> {
    value.into_obj().map_err(|other| {
        raise!(thread, OSError, "{method}() should have returned a bytes object, not '{}'", other.class())
    })
}

#[methods]
impl IoBase {
    /// Move to offset, counted from the start (0), the present position (1) or the end (2).
    fn seek(_this: &Value, thread: &mut Thread, _offset: &Value, #[default(0)] _whence: i32) -> PyResult {
        Err(unsupported(thread, "seek"))
    }

    /// The present position.
    fn tell(this: &Value, thread: &mut Thread) -> PyResult {
        invoke!(thread, this, "seek", &Value::from_i32(0), &Value::from_i32(1))
    }

    /// Cut the stream to this size, or at the present position.
    fn truncate(_this: &Value, thread: &mut Thread, #[default(None)] _size: Option<&Value>) -> PyResult {
        Err(unsupported(thread, "truncate"))
    }

    /// Pass on whatever is waiting to be written.
    pub fn flush(this: &Value, thread: &mut Thread) -> PyResult<()> {
        if IoBase::closed(this, thread)? { Err(closed_error(thread)) } else { Ok(()) }
    }

    /// Flush and close the stream, unless it is closed already.
    pub fn close(this: &Value, thread: &mut Thread) -> PyResult<()> {
        if IoBase::closed(this, thread)? {
            return Ok(());
        }
        let flushed = invoke!(thread, this, "flush").map(drop);
        finally(thread, flushed, |thread| ops::set_attr(thread, this, closed_mark(thread), Value::from_bool(true)))
    }

    #[getter]
    fn closed(this: &Value, thread: &mut Thread) -> PyResult<bool> {
        Ok(ops::lookup_attr(thread, this, closed_mark(thread))?.is_some())
    }

    /// Whether seek(), tell() and truncate() work.
    fn seekable(_this: &Value) -> bool {
        false
    }

    /// Whether the stream can be read.
    fn readable(_this: &Value) -> bool {
        false
    }

    /// Whether the stream can be written.
    fn writable(_this: &Value) -> bool {
        false
    }

    #[name("_checkClosed")]
    fn check_open(this: &Value, thread: &mut Thread) -> PyResult<()> {
        match ops::lookup_attr(thread, this, name!(thread, "closed"))? {
            Some(closed) if ops::is_true(thread, &closed)? => Err(closed_error(thread)),
            _ => Ok(()),
        }
    }

    #[name("_checkSeekable")]
    fn check_seekable(this: &Value, thread: &mut Thread) -> PyResult<bool> {
        require(thread, this, "seekable")
    }

    #[name("_checkReadable")]
    fn check_readable(this: &Value, thread: &mut Thread) -> PyResult<bool> {
        require(thread, this, "readable")
    }

    #[name("_checkWritable")]
    fn check_writable(this: &Value, thread: &mut Thread) -> PyResult<bool> {
        require(thread, this, "writable")
    }

    /// The file descriptor beneath the stream.
    fn fileno(_this: &Value, thread: &mut Thread) -> PyResult {
        Err(unsupported(thread, "fileno"))
    }

    /// Whether the stream leads to a terminal.
    fn isatty(this: &Value, thread: &mut Thread) -> PyResult<bool> {
        IoBase::check_open(this, thread).map(|()| false)
    }

    pub fn __enter__(this: &Value, thread: &mut Thread) -> PyResult {
        IoBase::check_open(this, thread).map(|()| this.clone())
    }

    fn __exit__(this: &Value, thread: &mut Thread, #[rest] _args: &[Value]) -> PyResult {
        invoke!(thread, this, "close")
    }

    fn __iter__(this: &Value, thread: &mut Thread) -> PyResult {
        IoBase::__enter__(this, thread)
    }

    fn __next__(this: &Value, thread: &mut Thread) -> PyResult {
        next_line(thread, this)?.ok_or_else(|| thread.raise_with::<exc::StopIteration>(&[]))
    }

    /// Close the stream, if that was left undone.
    fn __del__(this: &Value, thread: &mut Thread) {
        let is_in_memory = this.class().is::<BytesIo>() || this.class().is::<StringIo>();
        if is_in_memory || layer::is_wrapped(this) {
            return;
        }
        // A stream that cannot say whether it is closed is detached or half made.
        if layer::is_closed(thread, this).map_err(|raised| thread.take_exception(raised)).unwrap_or(true) {
            return;
        }
        let warned = warn_unclosed(thread, this, this);
        if let Err(raised) = finally(thread, warned, |thread| invoke!(thread, this, "close")) {
            let exception = thread.take_exception(raised);
            let shown = ops::repr(thread, this).map_or_else(|_| this.class().to_string(), |shown| shown.to_string());
            let message = format!("Exception ignored while finalizing file {shown}");
            thread.report_unraisable(thread.restore(exception), Some(&message), Value::none());
        }
    }

    /// The next line, or its first size bytes.
    fn readline(this: &Value, thread: &mut Thread, #[default((-1).into())] size: Size) -> PyResult<Vec<u8>> {
        let (peek, mut line) = (ops::lookup_attr(thread, this, name!(thread, "peek"))?, Vec::new());
        while line.len() < size.most() && line.last() != Some(&b'\n') {
            let mut count = 1;
            if let Some(peek) = &peek {
                let ahead = retrying(thread, |thread| ops::call(thread, peek, [&Value::from_i32(1)]))?;
                let ahead = returned_bytes(thread, ahead, "peek")?;
                count =
                    memchr::memchr(b'\n', &ahead).map_or(ahead.len(), |end| end + 1).clamp(1, size.most() - line.len());
            }
            let piece = retrying(thread, |thread| invoke!(thread, this, "read", &thread.value(count)))?;
            match returned_bytes(thread, piece, "read")?.as_slice() {
                [] => break,
                piece => line.extend_from_slice(piece),
            }
        }
        Ok(line)
    }

    /// The remaining lines, or the first that together exceed hint in size.
    fn readlines(this: &Value, thread: &mut Thread, #[default((-1).into())] hint: Size) -> PyResult<Vec<Value>> {
        if hint.0 <= 0 {
            return ops::collect(thread, this);
        }
        let (mut source, mut lines, mut total) = (ops::Items::of(thread, this)?, Vec::new(), 0);
        while total <= hint.most()
            && let Some(line) = source.next(thread)?
        {
            total += ops::len(thread, &line)?;
            lines.push(line);
        }
        Ok(lines)
    }

    /// Write each item. No line breaks are added.
    fn writelines(this: &Value, thread: &mut Thread, lines: &Value) -> PyResult<()> {
        IoBase::check_open(this, thread)?;
        ops::for_each(thread, lines, |thread, line| {
            retrying(thread, |thread| invoke!(thread, this, "write", &line)).map(drop)
        })
    }
}

#[methods]
impl RawBase {
    /// Up to size bytes, or all that remain. None if reading would block.
    fn read(this: &Value, thread: &mut Thread, #[default(-1)] size: isize) -> PyResult {
        let Ok(size) = usize::try_from(size) else { return invoke!(thread, this, "readall") };
        thread.check_size(size, 1)?;
        let target = ByteArray::new(thread, vec![0; size]);
        let Some(count) = invoke!(thread, this, "readinto", target.as_value())?.to::<Option<ClampedIndex>>(thread)?
        else {
            return Ok(Value::default());
        };
        let filled = usize::try_from(count.0).ok().and_then(|count| target.bytes(thread).get(..count));
        (filled.map(|bytes| thread.value(bytes)))
            .ok_or_else(|| raise!(thread, ValueError, "readinto returned {} outside buffer size {size}", count.0))
    }

    /// All the bytes that remain. None if reading would block at once.
    fn readall(this: &Value, thread: &mut Thread) -> PyResult<Option<Vec<u8>>> {
        let mut all = Vec::new();
        loop {
            let piece = retrying(thread, |thread| invoke!(thread, this, "read", &thread.value(DEFAULT_BUFFER_SIZE)))?;
            match piece.downcast::<Bytes>() {
                Some(bytes) if bytes.is_empty() => return Ok(Some(all)),
                Some(bytes) => all.extend_from_slice(bytes),
                None if piece.is_none() => return Ok((!all.is_empty()).then_some(all)),
                None => bail!(thread, TypeError, "read() should return bytes"),
            }
        }
    }

    fn readinto(_this: &Value, thread: &mut Thread, #[rest] _args: &[Value]) -> PyResult {
        Err(thread.raise_with::<exc::NotImplementedError>(&[]))
    }

    fn write(_this: &Value, thread: &mut Thread, #[rest] _args: &[Value]) -> PyResult {
        Err(thread.raise_with::<exc::NotImplementedError>(&[]))
    }
}

fn read_into(thread: &mut Thread, stream: &Value, method: &Obj<Str>, target: &WritableBuffer) -> PyResult<usize> {
    let Ok(bytes) = ops::call_method(thread, stream, method, [&thread.value(target.len())])?.into_obj::<Bytes>() else {
        bail!(thread, TypeError, "read() should return bytes");
    };
    let (wanted, given) = (target.len(), bytes.len());
    if given > wanted {
        bail!(thread, ValueError, "read() returned too much data: {wanted} bytes requested, {given} returned");
    }
    target.bytes_mut(thread)[..given].copy_from_slice(&bytes);
    Ok(given)
}

#[methods]
impl BufferedBase {
    /// Give up the raw stream, and return it.
    fn detach(_this: &Value, thread: &mut Thread) -> PyResult {
        Err(unsupported(thread, "detach"))
    }

    /// The next size bytes, or all that remain.
    fn read(_this: &Value, thread: &mut Thread, #[default((-1).into())] _size: Size) -> PyResult {
        Err(unsupported(thread, "read"))
    }

    /// Up to size bytes, reading the raw stream at most once.
    fn read1(_this: &Value, thread: &mut Thread, #[default((-1).into())] _size: Size) -> PyResult {
        Err(unsupported(thread, "read1"))
    }

    fn readinto(this: &Value, thread: &mut Thread, buffer: WritableBuffer) -> PyResult<usize> {
        read_into(thread, this, name!(thread, "read"), &buffer)
    }

    fn readinto1(this: &Value, thread: &mut Thread, buffer: WritableBuffer) -> PyResult<usize> {
        read_into(thread, this, name!(thread, "read1"), &buffer)
    }

    /// Write all the bytes, and return their number.
    fn write(_this: &Value, thread: &mut Thread, _b: Buffer) -> PyResult {
        Err(unsupported(thread, "write"))
    }
}

#[methods]
impl TextBase {
    /// Give up the stream of bytes, and return it.
    fn detach(_this: &Value, thread: &mut Thread) -> PyResult {
        Err(unsupported(thread, "detach"))
    }

    /// The next size characters, or all that remain.
    fn read(_this: &Value, thread: &mut Thread, #[default((-1).into())] _size: Size) -> PyResult {
        Err(unsupported(thread, "read"))
    }

    /// The next line, or its first size characters.
    fn readline(_this: &Value, thread: &mut Thread, #[default((-1).into())] _size: Size) -> PyResult {
        Err(unsupported(thread, "readline"))
    }

    /// Write the text, and return its length.
    fn write(_this: &Value, thread: &mut Thread, _s: Cow<str>) -> PyResult {
        Err(unsupported(thread, "write"))
    }

    /// The name of the encoding.
    #[getter]
    fn encoding(_this: &Value) {}

    /// The kinds of line ending that were read so far.
    #[getter]
    fn newlines(_this: &Value) {}

    /// The name of the error handler.
    #[getter]
    fn errors(_this: &Value) {}
}
