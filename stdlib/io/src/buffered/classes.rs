//! The methods of `BufferedReader`, `BufferedWriter` and `BufferedRandom`.

use super::{Buffered, State, raw};
use crate::DEFAULT_BUFFER_SIZE;
use crate::base::{IoBase, next_line, require, warn_unclosed};
use crate::errors::{finally, unpicklable, unsupported};
use crate::layer::{self, Size, invoke, shown_attribute};
use pyvm_vm::buffer::{Buffer, WritableBuffer};
use pyvm_vm::prelude::*;

/// A buffer for reading a raw stream.
#[class(name = "_io.BufferedReader", base = Buffered, payload = Buffered, subclassable, groups = [reading])]
pub struct Reader;

/// A buffer for writing a raw stream.
#[class(name = "_io.BufferedWriter", base = Buffered, payload = Buffered, subclassable, groups = [writing])]
pub struct Writer;

/// A buffer for reading and writing a raw stream that has positions.
#[class(name = "_io.BufferedRandom", base = Buffered, payload = Buffered, subclassable, groups = [reading, writing])]
pub struct Random;

type This<'a> = &'a Obj<Buffered>;

impl Buffered {
    fn attach(this: This, thread: &mut Thread, raw: &Value, size: isize, abilities: &[&str]) -> PyResult<()> {
        this.raw.replace(None);
        this.is_detached.set(false);
        abilities.iter().try_for_each(|ability| require(thread, raw, ability).map(drop))?;
        if size <= 0 {
            bail!(thread, ValueError, "buffer size must be strictly positive");
        }
        thread.check_size(size as usize, 1)?;
        this.capacity.set(size as usize);
        Buffered::reset(this, thread)?;
        this.raw.replace(Some(raw.clone()));
        Ok(())
    }

    fn reset(this: This, thread: &mut Thread) -> PyResult<()> {
        Buffered::exclusively(this, thread, |_, state| {
            *state = State::new(this.capacity.get());
            Ok(())
        })
    }

    fn ask(&self, thread: &mut Thread, method: &Obj<Str>) -> PyResult {
        ops::call_method(thread, &self.attached(thread)?, method, [])
    }

    fn raw_attribute(&self, thread: &mut Thread, name: &Obj<Str>) -> PyResult {
        ops::get_attr(thread, &self.attached(thread)?, name)
    }

    fn read(this: This, thread: &mut Thread, size: Size) -> PyResult {
        if size.0 < -1 {
            this.attached(thread)?;
            bail!(thread, ValueError, "read length must be non-negative or -1");
        }
        Buffered::operate(this, thread, "read of", |thread, state, raw| match size.limit() {
            Some(size) if size <= state.unread().len() => Ok(thread.value(state.take(size))),
            Some(size) => state.read(thread, raw, size).map(|bytes| thread.value(bytes)),
            None => state.read_all(thread, raw),
        })
    }

    fn read_into(this: This, thread: &mut Thread, target: &WritableBuffer, only_once: bool) -> PyResult<Option<usize>> {
        Buffered::operate(this, thread, "readinto of", |thread, state, raw| {
            let (mut filled, mut may_read) = (0, true);
            loop {
                let piece = state.take(target.len() - filled);
                target.bytes_mut(thread)[filled..][..piece.len()].copy_from_slice(piece);
                filled += piece.len();
                let wanted = target.len() - filled;
                if wanted == 0 || !may_read || only_once && filled > 0 && wanted <= state.capacity {
                    return Ok(Some(filled));
                }
                match state.fetch_up_to(thread, raw, wanted.clamp(state.capacity, state.capacity.max(1 << 20)))? {
                    None if filled == 0 => return Ok(None),
                    count => may_read = !only_once && count.unwrap_or(0) > 0,
                }
            }
        })
    }

    #[inline]
    fn read_line(this: This, thread: &mut Thread, most: usize) -> PyResult<Obj<Bytes>> {
        Buffered::operate(this, thread, "readline of", |thread, state, raw| state.read_line(thread, raw, most))
    }

    fn next_line(this: This, thread: &mut Thread) -> PyResult<Option<Value>> {
        if !this.as_value().class().is_immutable() {
            return next_line(thread, this.as_value());
        }
        Ok(Some(Buffered::read_line(this, thread, usize::MAX)?).filter(|line| !line.is_empty()).map(Value::from))
    }

    fn write(this: This, thread: &mut Thread, data: &Buffer) -> PyResult<usize> {
        Buffered::operate(this, thread, "write to", |thread, state, raw| {
            if state.has_room_for(data.len()) {
                state.unwritten.extend_from_slice(data.bytes(thread));
            } else {
                state.write(thread, raw, &data.snapshot(thread))?;
            }
            Ok(data.len())
        })
    }

    fn flush(this: This, thread: &mut Thread) -> PyResult<()> {
        Buffered::operate(this, thread, "flush of", |thread, state, raw| {
            state.flush(thread, raw).and_then(|()| state.rewind(thread, raw))
        })
    }
}

#[methods]
impl Buffered {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Buffered> {
        thread.make_as(class, Buffered::default())
    }

    /// Flush the buffer, and close the raw stream.
    fn close(this: This, thread: &mut Thread) -> PyResult<()> {
        let raw = this.attached(thread)?;
        if Buffered::exclusively(this, thread, |thread, _| layer::is_closed(thread, &raw))? {
            return Ok(());
        }
        let flushed = invoke!(thread, this.as_value(), "flush").map(drop);
        finally(thread, flushed, |thread| {
            Buffered::exclusively(this, thread, |thread, state| {
                *state = State::new(state.capacity);
                invoke!(thread, &raw, "close")
            })
        })
        .map(drop)
    }

    /// Flush the buffer, give up the raw stream, and return it.
    fn detach(this: This, thread: &mut Thread) -> PyResult<Option<Value>> {
        this.attached(thread)?;
        invoke!(thread, this.as_value(), "flush")?;
        this.is_detached.set(true);
        Ok(this.raw.replace(None))
    }

    /// Move to target, counted from the start (0), the present position (1) or the end (2).
    fn seek(this: This, thread: &mut Thread, target: &Value, #[default(0)] whence: i32) -> PyResult<i64> {
        if !(libc::SEEK_SET..=crate::system::LAST_WHENCE).contains(&whence) {
            bail!(thread, ValueError, "whence value {whence} unsupported");
        }
        Buffered::operate(this, thread, "seek of", |thread, state, raw| {
            require(thread, raw, "seekable")?;
            let offset = raw::offset(thread, target)?;
            state.seek(thread, raw, offset, whence)
        })
    }

    /// The present position.
    fn tell(this: This, thread: &mut Thread) -> PyResult<i64> {
        let raw = this.attached(thread)?;
        Buffered::exclusively(this, thread, |thread, state| state.tell(thread, &raw))
    }

    /// Cut the stream to this size, or at the present position.
    fn truncate(this: This, thread: &mut Thread, #[default(Value::none())] pos: &Value) -> PyResult {
        Buffered::operate(this, thread, "truncate of", |thread, state, raw| {
            if this.as_value().is_instance::<Reader>() {
                return Err(unsupported(thread, "truncate"));
            }
            state.flush(thread, raw)?;
            state.rewind(thread, raw)?;
            state.raw_position = None;
            invoke!(thread, raw, "truncate", pos)
        })
    }

    fn seekable(&self, thread: &mut Thread) -> PyResult {
        self.ask(thread, name!(thread, "seekable"))
    }

    fn fileno(&self, thread: &mut Thread) -> PyResult {
        self.ask(thread, name!(thread, "fileno"))
    }

    fn isatty(&self, thread: &mut Thread) -> PyResult {
        self.ask(thread, name!(thread, "isatty"))
    }

    fn _dealloc_warn(&self, thread: &mut Thread, source: &Value) -> PyResult<()> {
        self.raw.get().map_or(Ok(()), |raw| warn_unclosed(thread, &raw, source))
    }

    #[getter]
    fn raw(&self) -> Option<Value> {
        self.raw.get()
    }

    #[getter]
    fn closed(&self, thread: &mut Thread) -> PyResult {
        self.raw_attribute(thread, name!(thread, "closed"))
    }

    #[getter]
    fn name(&self, thread: &mut Thread) -> PyResult {
        self.raw_attribute(thread, name!(thread, "name"))
    }

    #[getter]
    fn mode(&self, thread: &mut Thread) -> PyResult {
        self.raw_attribute(thread, name!(thread, "mode"))
    }

    fn __repr__(this: &Value, thread: &mut Thread) -> PyResult<String> {
        let name = shown_attribute(thread, this, name!(thread, "name"))?.map(|name| format!(" name={name}"));
        Ok(format!("<{}{}>", this.class(), name.unwrap_or_default()))
    }

    fn __reduce_ex__(this: &Value, thread: &mut Thread, protocol: i32) -> PyResult {
        layer::reduce(thread, this, protocol)
    }

    fn __getstate__(this: &Value, thread: &mut Thread) -> PyResult {
        Err(unpicklable(thread, this))
    }
}

macro_rules! reading {
    ($class:ty) => {
        #[methods(reading)]
        impl $class {
            /// The next size bytes, or all that remain. None if reading would block at once.
            fn read(this: This, thread: &mut Thread, #[default((-1).into())] size: Size) -> PyResult {
                Buffered::read(this, thread, size)
            }

            /// Up to size bytes, reading the raw stream at most once.
            fn read1(this: This, thread: &mut Thread, #[default(-1)] size: isize) -> PyResult<Obj<Bytes>> {
                Buffered::operate(this, thread, "read of", |thread, state, raw| {
                    state.read_once(thread, raw, usize::try_from(size).unwrap_or(state.capacity))
                })
            }

            /// Some of the next bytes, which stay unread.
            fn peek(this: This, thread: &mut Thread, #[default(0)] _size: isize) -> PyResult {
                Buffered::operate(this, thread, "peek of", |thread, state, raw| {
                    if state.unread().is_empty() {
                        state.fetch(thread, raw)?;
                    }
                    Ok(thread.value(state.unread()))
                })
            }

            /// Fill the buffer, and return the number of bytes read.
            fn readinto(this: This, thread: &mut Thread, buffer: WritableBuffer) -> PyResult<Option<usize>> {
                Buffered::read_into(this, thread, &buffer, false)
            }

            /// As readinto(), reading the raw stream at most once.
            fn readinto1(this: This, thread: &mut Thread, buffer: WritableBuffer) -> PyResult<Option<usize>> {
                Buffered::read_into(this, thread, &buffer, true)
            }

            /// The next line, or its first size bytes.
            fn readline(this: This, thread: &mut Thread, #[default((-1).into())] size: Size) -> PyResult<Obj<Bytes>> {
                Buffered::read_line(this, thread, size.most())
            }

            fn readable(this: This, thread: &mut Thread) -> PyResult {
                this.ask(thread, name!(thread, "readable"))
            }

            #[next]
            fn next(this: This, thread: &mut Thread) -> PyResult<Option<Value>> {
                Buffered::next_line(this, thread)
            }

            fn __iter__(this: &Value, thread: &mut Thread) -> PyResult {
                IoBase::__enter__(this, thread)
            }
        }
    };
}

macro_rules! writing {
    ($class:ty) => {
        #[methods(writing)]
        impl $class {
            /// Write all the bytes, and return their number.
            fn write(this: This, thread: &mut Thread, buffer: Buffer) -> PyResult<usize> {
                Buffered::write(this, thread, &buffer)
            }

            /// Pass on whatever is waiting to be written.
            fn flush(this: This, thread: &mut Thread) -> PyResult<()> {
                Buffered::flush(this, thread)
            }

            fn writable(this: This, thread: &mut Thread) -> PyResult {
                this.ask(thread, name!(thread, "writable"))
            }
        }
    };
}

reading!(Reader);
reading!(Random);
writing!(Writer);
writing!(Random);

const DEFAULT: isize = DEFAULT_BUFFER_SIZE as isize;

#[methods]
impl Reader {
    fn __init__(
        this: This,
        thread: &mut Thread,
        #[named] raw: &Value,
        #[default(DEFAULT)] buffer_size: isize,
    ) -> PyResult<()> {
        Buffered::attach(this, thread, raw, buffer_size, &["readable"])
    }

    fn flush(this: This, thread: &mut Thread) -> PyResult {
        this.ask(thread, name!(thread, "flush"))
    }
}

#[methods]
impl Writer {
    fn __init__(
        this: This,
        thread: &mut Thread,
        #[named] raw: &Value,
        #[default(DEFAULT)] buffer_size: isize,
    ) -> PyResult<()> {
        Buffered::attach(this, thread, raw, buffer_size, &["writable"])
    }
}

#[methods]
impl Random {
    fn __init__(
        this: This,
        thread: &mut Thread,
        #[named] raw: &Value,
        #[default(DEFAULT)] buffer_size: isize,
    ) -> PyResult<()> {
        Buffered::attach(this, thread, raw, buffer_size, &["seekable", "readable", "writable"])
    }
}
