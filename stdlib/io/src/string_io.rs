//! `StringIO`: a stream of text in memory.

use crate::base::{IoBase, TextBase};
use crate::layer::{Size, restore_attributes, saved_attributes};
use crate::text::{Newline, Seen, read_overridden_line};
use pyvm_text::{Text, TextBuf, search};
use pyvm_vm::prelude::*;
use pyvm_vm::types::stringlike::OrRaise;
use std::cell::{Cell, RefCell};

/// A stream of text in memory.
#[class(name = "_io.StringIO", base = TextBase, subclassable)]
#[derive(Default)]
pub struct StringIo {
    contents: RefCell<TextBuf>,
    /// It may lie beyond the end.
    position: Cell<usize>,
    /// `None` until the stream is initialized.
    newline: Cell<Option<Newline>>,
    seen: Cell<Seen>,
    is_closed: Cell<bool>,
}

impl StringIo {
    fn initialized(&self, thread: &Thread) -> PyResult<Newline> {
        self.newline.get().ok_or_else(|| raise!(thread, ValueError, "I/O operation on uninitialized object"))
    }

    #[inline]
    fn open(&self, thread: &Thread) -> PyResult<Newline> {
        if self.is_closed.get() {
            bail!(thread, ValueError, "I/O operation on closed file")
        } else {
            self.initialized(thread)
        }
    }

    /// Reads up to `most` characters, of which `measure` says how many to take.
    #[inline]
    fn take(
        &self,
        thread: &Thread,
        most: usize,
        measure: impl FnOnce(Newline, Text) -> Option<usize>,
    ) -> PyResult<Obj<Str>> {
        let (newline, contents) = (self.open(thread)?, self.contents.borrow());
        let start = self.position.get().min(contents.len());
        let ahead = contents.as_text().slice(start..start + most.min(contents.len() - start));
        let len = measure(newline, ahead).unwrap_or(ahead.len());
        self.position.update(|position| position + len);
        Ok(Str::new(thread, ahead.slice(0..len)))
    }

    #[inline]
    fn put(&self, thread: &Thread, newline: Newline, text: Text) -> PyResult<()> {
        let translated = if newline.is_universal() {
            let mut seen = self.seen.get();
            let translated = seen.scan(text, newline == Newline::Translated);
            self.seen.set(seen);
            translated
        } else if let Some(ending) = newline.written_as() {
            search::replace(text, Text::Latin1(b"\n"), ending, usize::MAX).or_raise(thread)?
        } else {
            None
        };
        let (text, position) = (translated.as_ref().map_or(text, TextBuf::as_text), self.position.get());
        if !text.is_empty() {
            thread.check_size(position + text.len(), 1)?;
            self.contents.borrow_mut().try_write_at(position, text).or_raise(thread)?;
            self.position.set(position + text.len());
        }
        Ok(())
    }
}

#[methods]
impl StringIo {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<StringIo> {
        thread.make_as(class, StringIo::default())
    }

    fn __init__(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(Value::none())]
        initial_value: &Value,
        #[optional] newline: Option<&Value>,
    ) -> PyResult<()> {
        let newline = match newline.map(|value| (value, value.downcast::<Str>())) {
            None => Newline::LineFeed,
            Some((value, None)) if !value.is_none() => {
                bail!(thread, TypeError, "newline must be str or None, not {}", value.class())
            }
            Some((value, text)) => match Newline::parse(text) {
                Some(newline) => newline,
                None => {
                    let shown = ops::repr(thread, value)?;
                    bail!(thread, ValueError, "illegal newline value: {shown}");
                }
            },
        };
        let initial = match initial_value.downcast::<Str>() {
            Some(initial) => initial.text(),
            None if initial_value.is_none() => Text::EMPTY,
            None => bail!(thread, TypeError, "initial_value must be str or None, not {}", initial_value.class()),
        };
        self.contents.take();
        self.seen.take();
        self.position.set(0);
        self.put(thread, newline, initial)?;
        self.position.set(0);
        self.newline.set(Some(newline));
        self.is_closed.set(false);
        Ok(())
    }

    /// The whole contents.
    fn getvalue(&self, thread: &mut Thread) -> PyResult {
        self.open(thread).map(|_| thread.value(self.contents.borrow().as_text()))
    }

    /// The next size characters, or all that remain.
    fn read(&self, thread: &mut Thread, #[default((-1).into())] size: Size) -> PyResult<Obj<Str>> {
        self.take(thread, size.most(), |_, _| None)
    }

    /// The next line, or its first size characters.
    fn readline(&self, thread: &mut Thread, #[default((-1).into())] size: Size) -> PyResult<Obj<Str>> {
        self.take(thread, size.most(), Newline::line_len)
    }

    #[next]
    fn next(this: &Obj<StringIo>, thread: &mut Thread) -> PyResult<Option<Value>> {
        let line = match this.as_value().class().is::<StringIo>() {
            true => this.readline(thread, Size(-1))?,
            false => read_overridden_line(thread, this.as_value())?,
        };
        Ok((!line.is_empty()).then(|| line.into()))
    }

    fn __iter__(this: &Value, thread: &mut Thread) -> PyResult {
        IoBase::__enter__(this, thread)
    }

    /// Write the text at the present position, and return its length.
    fn write(&self, thread: &mut Thread, s: &Value) -> PyResult<usize> {
        let Some(text) = s.downcast::<Str>() else {
            bail!(thread, TypeError, "string argument expected, got '{}'", s.class());
        };
        self.put(thread, self.open(thread)?, text.text()).map(|()| text.len())
    }

    /// Move to pos, or with a pos of 0 to the present position (1) or the end (2).
    fn seek(&self, thread: &mut Thread, pos: isize, #[default(0)] whence: i32) -> PyResult<usize> {
        self.open(thread)?;
        self.position.set(match (whence, pos) {
            (0, ..0) => bail!(thread, ValueError, "Negative seek position {pos}"),
            (0, _) => pos as usize,
            (1, 0) => self.position.get(),
            (2, 0) => self.contents.borrow().len(),
            (1 | 2, _) => bail!(thread, OSError, "Can't do nonzero cur-relative seeks"),
            _ => bail!(thread, ValueError, "Invalid whence ({whence}, should be 0, 1 or 2)"),
        });
        Ok(self.position.get())
    }

    /// The present position.
    fn tell(&self, thread: &mut Thread) -> PyResult<usize> {
        self.open(thread).map(|_| self.position.get())
    }

    /// Cut the contents to this size, or at the present position.
    fn truncate(&self, thread: &mut Thread, #[default(None)] pos: Option<Size>) -> PyResult<usize> {
        self.open(thread)?;
        let size = match pos {
            Some(Size(size @ ..0)) => bail!(thread, ValueError, "Negative size value {size}"),
            size => size.map_or(self.position.get(), Size::most),
        };
        self.contents.borrow_mut().truncate(size);
        Ok(size)
    }

    fn readable(&self, thread: &mut Thread) -> PyResult<bool> {
        self.open(thread).map(|_| true)
    }

    fn writable(&self, thread: &mut Thread) -> PyResult<bool> {
        self.readable(thread)
    }

    fn seekable(&self, thread: &mut Thread) -> PyResult<bool> {
        self.readable(thread)
    }

    /// Discard the contents.
    fn close(&self) {
        self.is_closed.set(true);
        self.contents.take();
    }

    #[getter]
    fn closed(&self, thread: &mut Thread) -> PyResult<bool> {
        self.initialized(thread).map(|_| self.is_closed.get())
    }

    #[getter]
    fn line_buffering(&self, thread: &mut Thread) -> PyResult<bool> {
        self.open(thread).map(|_| false)
    }

    #[getter]
    fn newlines(&self, thread: &mut Thread) -> PyResult {
        self.open(thread).map(|_| thread.value(self.seen.get()))
    }

    fn __getstate__(this: &Obj<StringIo>, thread: &mut Thread) -> PyResult {
        let (contents, newline) = (this.getvalue(thread)?, this.open(thread)?.spelling());
        Ok(thread.value((contents, newline, this.position.get(), saved_attributes(thread, this.as_value()))))
    }

    fn __setstate__(this: &Obj<StringIo>, thread: &mut Thread, state: &Value) -> PyResult<()> {
        if this.is_closed.get() {
            this.open(thread)?;
        }
        let Some([contents, newline, position, attributes, ..]) = state.downcast::<Tuple>().map(|state| state.items())
        else {
            let class = this.as_value().class();
            bail!(thread, TypeError, "{class}.__setstate__ argument should be 4-tuple, got {}", state.class());
        };
        this.__init__(thread, contents, Some(newline))?;
        if let Some(contents) = contents.downcast::<Str>() {
            // Its newlines were translated once already.
            this.contents.replace(contents.text().into());
        }
        if position.as_int().is_none() {
            bail!(thread, TypeError, "third item of state must be an integer, got {}", position.class());
        }
        let position = position.to::<Size>(thread)?.limit();
        this.position.set(position.ok_or_else(|| raise!(thread, ValueError, "position value cannot be negative"))?);
        restore_attributes(thread, this.as_value(), attributes, "fourth")
    }
}
