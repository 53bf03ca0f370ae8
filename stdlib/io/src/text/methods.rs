//! The methods and attributes of `TextIOWrapper`.

use super::{Newline, Seen, TextWrapper, read_overridden_line};
use crate::base::{IoBase, warn_unclosed};
use crate::errors::{finally, unpicklable, unsupported};
use crate::layer::{self, Size, invoke, shown_attribute};
use crate::open::default_encoding;
use pyvm_vm::prelude::*;

type This<'a> = &'a Obj<TextWrapper>;

fn parse_newline(thread: &Thread, text: Option<&Obj<Str>>) -> PyResult<Newline> {
    let shown = || text.map(Obj::to_string).unwrap_or_default();
    Newline::parse(text).ok_or_else(|| raise!(thread, ValueError, "illegal newline value: {}", shown()))
}

impl TextWrapper {
    fn ask(&self, thread: &mut Thread, method: &Obj<Str>) -> PyResult {
        ops::call_method(thread, &self.attached(thread)?, method, [])
    }

    fn open_seekable(this: This, thread: &mut Thread) -> PyResult {
        let buffer = TextWrapper::open(this, thread)?;
        if this.seekable.get() { Ok(buffer) } else { Err(unsupported(thread, "underlying stream is not seekable")) }
    }
}

#[methods]
impl TextWrapper {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<TextWrapper> {
        thread.make_as(class, TextWrapper::default())
    }

    fn __init__(
        &self,
        thread: &mut Thread,
        #[named] buffer: &Value,
        #[default(None)] encoding: Option<Obj<Str>>,
        #[default(None)] errors: Option<Obj<Str>>,
        #[default(None)] newline: Option<&Obj<Str>>,
        #[default(false)] line_buffering: bool,
        #[default(false)] write_through: bool,
    ) -> PyResult<()> {
        self.buffer.replace(None);
        self.is_detached.set(false);
        self.pending.take();
        self.forget_input();
        let encoding = encoding.map_or_else(|| default_encoding(thread, 1).map(|name| thread.str(name)), Ok)?;
        let errors = errors.unwrap_or_else(|| name!(thread, "strict").clone());
        let newline = parse_newline(thread, newline)?;
        self.chunk_size.set(8192);
        self.line_buffering.set(line_buffering);
        self.write_through.set(write_through);
        self.seekable.set(invoke!(thread, buffer, "seekable")?.to(thread)?);
        self.telling.set(self.seekable.get());
        self.has_read1.set(ops::lookup_attr(thread, buffer, name!(thread, "read1"))?.is_some());
        self.set_codec(thread, buffer, encoding, errors, newline)?;
        self.buffer.replace(Some(buffer.clone()));
        Ok(())
    }

    /// Flush the stream, and change the settings that are given.
    fn reconfigure(
        this: This,
        thread: &mut Thread,
        #[keyword]
        #[default(None)]
        encoding: Option<Obj<Str>>,
        #[default(None)] errors: Option<Obj<Str>>,
        #[optional] newline: Option<Option<&Obj<Str>>>,
        #[default(None)] line_buffering: Option<i64>,
        #[default(None)] write_through: Option<i64>,
    ) -> PyResult<()> {
        let changes_codec = encoding.is_some() || errors.is_some() || newline.is_some();
        if changes_codec && this.decoded.is_some() {
            return Err(unsupported(
                thread,
                "It is not possible to set the encoding or newline of stream after the first read",
            ));
        }
        let newline = newline.map_or(Ok(this.newline.get()), |text| parse_newline(thread, text))?;
        invoke!(thread, this.as_value(), "flush")?;
        if changes_codec {
            let kept_errors = this.errors.get().filter(|_| encoding.is_none());
            let errors = errors.or(kept_errors).unwrap_or_else(|| name!(thread, "strict").clone());
            let encoding = encoding.or(this.encoding.get()).unwrap_or_else(Str::empty);
            this.set_codec(thread, &this.attached(thread)?, encoding, errors, newline)?;
        }
        this.line_buffering.update(|old| line_buffering.map_or(old, |new| new != 0));
        this.write_through.update(|old| write_through.map_or(old, |new| new != 0));
        Ok(())
    }

    /// Write the text, and return its length.
    fn write(this: This, thread: &mut Thread, text: &Str) -> PyResult<usize> {
        let buffer = TextWrapper::open(this, thread)?;
        this.write_text(thread, &buffer, text).map(|()| text.len())
    }

    /// The next size characters, or all that remain.
    fn read(this: This, thread: &mut Thread, #[default((-1).into())] size: Size) -> PyResult<Obj<Str>> {
        let buffer = TextWrapper::open(this, thread)?;
        this.pass_on(thread, &buffer)?;
        match size.limit() {
            Some(size) => this.read_some(thread, &buffer, size),
            None => this.read_all(thread, &buffer),
        }
    }

    /// The next line, or its first size characters.
    fn readline(this: This, thread: &mut Thread, #[default(-1)] size: isize) -> PyResult<Obj<Str>> {
        let buffer = TextWrapper::open(this, thread)?;
        if size < 0
            && let Some(line) = this.take_line(thread)
        {
            return Ok(line);
        }
        this.read_line(thread, &buffer, Size(size).most())
    }

    #[next]
    fn next(this: This, thread: &mut Thread) -> PyResult<Option<Value>> {
        this.telling.set(false);
        let line = match this.as_value().class().is::<TextWrapper>() {
            true => TextWrapper::readline(this, thread, -1)?,
            false => read_overridden_line(thread, this.as_value())?,
        };
        if line.is_empty() {
            this.snapshot.set(None);
            this.telling.set(this.seekable.get());
        }
        Ok((!line.is_empty()).then(|| line.into()))
    }

    fn __iter__(this: &Value, thread: &mut Thread) -> PyResult {
        IoBase::__enter__(this, thread)
    }

    /// Pass on whatever is waiting to be written.
    fn flush(this: This, thread: &mut Thread) -> PyResult {
        let buffer = TextWrapper::open(this, thread)?;
        this.telling.set(this.seekable.get());
        this.pass_on(thread, &buffer)?;
        invoke!(thread, &buffer, "flush")
    }

    /// Flush the stream, and close its buffer.
    fn close(this: This, thread: &mut Thread) -> PyResult<()> {
        let buffer = this.attached(thread)?;
        if layer::is_closed(thread, &buffer)? || this.is_detached.get() {
            return Ok(());
        }
        let flushed = invoke!(thread, this.as_value(), "flush").map(drop);
        finally(thread, flushed, |thread| invoke!(thread, &buffer, "close").map(drop))
    }

    /// Flush the stream, give up its buffer, and return that.
    fn detach(this: This, thread: &mut Thread) -> PyResult {
        this.attached(thread)?;
        invoke!(thread, this.as_value(), "flush")?;
        let buffer = this.attached(thread)?;
        this.is_detached.set(true);
        this.buffer.replace(None);
        Ok(buffer)
    }

    /// A number that seek() takes to return to the present position.
    fn tell(this: This, thread: &mut Thread) -> PyResult {
        let buffer = TextWrapper::open_seekable(this, thread)?;
        if !this.telling.get() {
            bail!(thread, OSError, "telling position disabled by 'next()' call");
        }
        this.pass_on(thread, &buffer)?;
        invoke!(thread, this.as_value(), "flush")?;
        invoke!(thread, &buffer, "tell").and_then(|position| this.position(thread, position))
    }

    /// Move to a position from tell(), or with a cookie of 0 to the present position (1) or the end (2).
    fn seek(this: This, thread: &mut Thread, cookie: &Value, #[default(0)] whence: i32) -> PyResult {
        let (buffer, zero) = (TextWrapper::open_seekable(this, thread)?, &Value::from_i32(0));
        let position = match whence {
            0 => cookie.clone(),
            1 | 2 if !ops::equal(thread, cookie, zero)? => {
                let origin = if whence == 1 { "cur" } else { "end" };
                return Err(unsupported(thread, &format!("can't do nonzero {origin}-relative seeks")));
            }
            1 => invoke!(thread, this.as_value(), "tell")?,
            2 => return invoke!(thread, this.as_value(), "flush").and_then(|_| this.go_to_end(thread, &buffer)),
            _ => bail!(thread, ValueError, "invalid whence ({whence}, should be 0, 1 or 2)"),
        };
        if ops::compare_bool(thread, CompareOp::Lt, &position, zero)? {
            let shown = ops::repr(thread, &position)?;
            bail!(thread, ValueError, "negative seek position {shown}");
        }
        invoke!(thread, this.as_value(), "flush")?;
        this.go_to(thread, &buffer, &position).map(|()| position)
    }

    /// Cut the stream to this number of bytes, or at the present position.
    fn truncate(this: This, thread: &mut Thread, #[default(Value::none())] pos: &Value) -> PyResult {
        let buffer = this.attached(thread)?;
        invoke!(thread, this.as_value(), "flush")?;
        invoke!(thread, &buffer, "truncate", pos)
    }

    fn fileno(&self, thread: &mut Thread) -> PyResult {
        self.ask(thread, name!(thread, "fileno"))
    }

    fn seekable(&self, thread: &mut Thread) -> PyResult {
        self.ask(thread, name!(thread, "seekable"))
    }

    fn readable(&self, thread: &mut Thread) -> PyResult {
        self.ask(thread, name!(thread, "readable"))
    }

    fn writable(&self, thread: &mut Thread) -> PyResult {
        self.ask(thread, name!(thread, "writable"))
    }

    fn isatty(&self, thread: &mut Thread) -> PyResult {
        self.ask(thread, name!(thread, "isatty"))
    }

    fn _dealloc_warn(&self, thread: &mut Thread, source: &Value) -> PyResult<()> {
        self.buffer.get().map_or(Ok(()), |buffer| warn_unclosed(thread, &buffer, source))
    }

    #[getter]
    fn buffer(&self) -> Option<Value> {
        self.buffer.get()
    }

    #[getter]
    fn encoding(&self) -> Option<Obj<Str>> {
        self.encoding.get()
    }

    #[getter]
    fn errors(&self) -> Option<Obj<Str>> {
        self.errors.get()
    }

    #[getter]
    fn line_buffering(&self) -> bool {
        self.line_buffering.get()
    }

    #[getter]
    fn write_through(&self) -> bool {
        self.write_through.get()
    }

    #[getter]
    fn name(&self, thread: &mut Thread) -> PyResult {
        ops::get_attr(thread, &self.attached(thread)?, name!(thread, "name"))
    }

    #[getter]
    fn closed(&self, thread: &mut Thread) -> PyResult {
        ops::get_attr(thread, &self.attached(thread)?, name!(thread, "closed"))
    }

    #[getter]
    fn newlines(&self, thread: &mut Thread) -> PyResult<Option<Seen>> {
        self.decoder.get().map(|decoder| decoder.newlines(thread)).transpose()
    }

    #[getter]
    #[name("_CHUNK_SIZE")]
    fn chunk_size(&self, thread: &mut Thread) -> PyResult<usize> {
        self.attached(thread).map(|_| self.chunk_size.get())
    }

    #[setter]
    #[name("_CHUNK_SIZE")]
    fn set_chunk_size(&self, thread: &mut Thread, #[optional] size: Option<&Value>) -> PyResult<()> {
        self.attached(thread)?;
        let Some(size) = size else { bail!(thread, AttributeError, "attribute '_CHUNK_SIZE' cannot be deleted") };
        match size.to::<isize>(thread).catch::<exc::OverflowError>(thread)? {
            Some(size @ 1..) => self.chunk_size.set(size as usize),
            _ => bail!(thread, ValueError, "a strictly positive integer is required"),
        }
        Ok(())
    }

    fn __repr__(this: This, thread: &mut Thread) -> PyResult<String> {
        if !this.is_detached.get() {
            this.attached(thread)?;
        }
        let mut shown = format!("<{}", this.as_value().class());
        for attribute in [name!(thread, "name"), name!(thread, "mode")] {
            if let Some(value) = shown_attribute(thread, this.as_value(), attribute)? {
                shown += &format!(" {attribute}={value}");
            }
        }
        Ok(format!("{shown} encoding={}>", ops::repr(thread, &thread.value(this.encoding.get()))?))
    }

    fn __reduce_ex__(this: &Value, thread: &mut Thread, protocol: i32) -> PyResult {
        layer::reduce(thread, this, protocol)
    }

    fn __getstate__(this: &Value, thread: &mut Thread) -> PyResult {
        Err(unpicklable(thread, this))
    }
}
