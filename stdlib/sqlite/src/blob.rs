//! Reading and writing one stored value in place.

use crate::Name;
use crate::connection::Connection;
use crate::errors::misuse;
use libsqlite3_sys as ffi;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::types::slice::{Span, Subscript, position};
use std::cell::Cell;
use std::ops::Range;
use std::ptr;
use std::rc::Rc;

/// One stored value, as a file of fixed length.
#[class(name = "sqlite3.Blob", weakrefs, finalizer)]
pub struct Blob {
    connection: Obj<Connection>,
    /// Null once it is closed, as closing the database also makes it.
    #[untraced]
    raw: Rc<Cell<*mut ffi::sqlite3_blob>>,
    len: usize,
    position: Cell<usize>,
}

#[methods(blobs)]
impl Connection {
    /// Open the value in a table's column and row.
    fn blobopen(
        this: &Obj<Self>,
        thread: &mut Thread,
        table: Name,
        column: Name,
        rowid: i64,
        #[keyword]
        #[default(false)]
        readonly: bool,
        #[default(c"main".into())] name: Name,
    ) -> PyResult<Obj<Blob>> {
        this.enter(thread, |thread, session| {
            let (database, mut raw) = (session.database.raw(thread)?, ptr::null_mut());
            let [name, table, column] = [&name, &table, &column].map(|name| name.0.as_ptr());
            // SAFETY: the database is open, and the names are C strings.
            let code = unsafe {
                session.call(thread, || {
                    ffi::sqlite3_blob_open(database, name, table, column, rowid, (!readonly).into(), &mut raw)
                })
            };
            session.database.check(thread, code)?;
            // SAFETY: the blob is open.
            let (len, raw) = (unsafe { ffi::sqlite3_blob_bytes(raw) } as usize, Rc::new(Cell::new(raw)));
            session.database.blobs.borrow_mut().push(raw.clone());
            Ok(thread.make(Blob { connection: this.clone(), raw, len, position: 0.into() }))
        })
    }
}

/// The bytes from the lowest that `span` selects to the highest.
fn extent(span: Span) -> Range<usize> {
    let (first, last) = (span.positions().next().unwrap_or(0), span.positions().next_back().unwrap_or(0));
    first.min(last)..first.max(last) + span.len.min(1)
}

impl Blob {
    fn access(&self, thread: &mut Thread, call: &mut dyn FnMut(*mut ffi::sqlite3_blob) -> i32) -> PyResult<()> {
        self.connection.enter(thread, |thread, session| match self.raw.get() {
            raw if raw.is_null() => Err(misuse(thread, "Cannot operate on a closed blob.")),
            raw => {
                // SAFETY: the calls only pass memory to SQLite.
                let code = unsafe { session.call(thread, || call(raw)) };
                session.database.check(thread, code)
            }
        })
    }

    fn check_open(&self, thread: &mut Thread) -> PyResult<()> {
        self.access(thread, &mut |_| ffi::SQLITE_OK)
    }

    fn read_part(&self, thread: &mut Thread, part: Range<usize>) -> PyResult<Vec<u8>> {
        let mut bytes = vec![0_u8; part.len()];
        // SAFETY: the blob is open, and there is room for that many bytes.
        self.access(thread, &mut |raw| unsafe {
            ffi::sqlite3_blob_read(raw, bytes.as_mut_ptr().cast(), part.len() as i32, part.start as i32)
        })?;
        Ok(bytes)
    }

    fn write_part(&self, thread: &mut Thread, start: usize, bytes: &[u8]) -> PyResult<()> {
        self.check_open(thread)?;
        if bytes.len() > self.len - start {
            bail!(thread, ValueError, "data longer than blob length");
        }
        // SAFETY: the blob is open, and there are that many bytes.
        self.access(thread, &mut |raw| unsafe {
            ffi::sqlite3_blob_write(raw, bytes.as_ptr().cast(), bytes.len() as i32, start as i32)
        })
    }

    fn subscript(&self, thread: &mut Thread, key: &Value) -> PyResult<Result<usize, Span>> {
        self.check_open(thread)?;
        match Subscript::parse(thread, key)? {
            Some(Subscript::Index(index)) => {
                position(index, self.len).map(Ok).ok_or_else(|| raise!(thread, IndexError, "Blob index out of range"))
            }
            Some(Subscript::Slice(bounds)) => Ok(Err(bounds.within(self.len))),
            None => bail!(thread, TypeError, "Blob indices must be integers"),
        }
    }
}

#[methods]
impl Blob {
    /// Return up to length bytes, or all that remain.
    fn read(&self, thread: &mut Thread, #[default(-1)] length: i32) -> PyResult<Vec<u8>> {
        let (start, end) = (self.position.get(), self.position.get().saturating_add(length as usize).min(self.len));
        self.read_part(thread, start..end).inspect(|_| self.position.set(end))
    }

    /// Write bytes, which must fit.
    fn write(&self, thread: &mut Thread, data: Buffer) -> PyResult<()> {
        let (start, bytes) = (self.position.get(), data.snapshot(thread));
        self.write_part(thread, start, &bytes).map(|()| self.position.set(start + bytes.len()))
    }

    /// Move to an offset from the start (0), the present position (1) or the end (2).
    fn seek(&self, thread: &mut Thread, offset: i32, #[default(0)] origin: i32) -> PyResult<()> {
        self.check_open(thread)?;
        let Some(&base) = [0, self.position.get(), self.len].get(origin as usize) else {
            bail!(thread, ValueError, "'origin' should be os.SEEK_SET, os.SEEK_CUR, or os.SEEK_END");
        };
        match offset.checked_add(base as i32).map(|target| target as usize) {
            Some(target) if target <= self.len => self.position.set(target),
            Some(_) => bail!(thread, ValueError, "offset out of blob range"),
            None => bail!(thread, OverflowError, "seek offset results in overflow"),
        }
        Ok(())
    }

    /// Return the present position.
    fn tell(&self, thread: &mut Thread) -> PyResult<usize> {
        self.check_open(thread).map(|()| self.position.get())
    }

    /// Close the blob.
    fn close(&self, thread: &mut Thread) -> PyResult<()> {
        self.connection.enter(thread, |thread, _| self.__del__(thread))
    }

    fn __del__(&self, thread: &mut Thread) -> PyResult<()> {
        if self.raw.get().is_null() {
            return Ok(());
        }
        self.connection.enter_from_any_thread(thread, |thread, session| {
            session.database.blobs.borrow_mut().retain(|other| !Rc::ptr_eq(other, &self.raw));
            // SAFETY: the blob is null or open, and is forgotten here.
            let code = unsafe { ffi::sqlite3_blob_close(self.raw.replace(ptr::null_mut())) };
            // A write that was refused has been reported already.
            if code == ffi::SQLITE_READONLY { Ok(()) } else { session.database.check(thread, code) }
        })
    }

    fn __enter__(this: Obj<Self>, thread: &mut Thread) -> PyResult<Obj<Blob>> {
        this.check_open(thread).map(|()| this)
    }

    fn __exit__(&self, thread: &mut Thread, #[rest] _exception: &[Value]) -> PyResult<bool> {
        self.check_open(thread).and_then(|()| self.close(thread)).map(|()| false)
    }

    fn __len__(&self, thread: &mut Thread) -> PyResult<usize> {
        self.check_open(thread).map(|()| self.len)
    }

    fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        match self.subscript(thread, key)? {
            Ok(index) => self.read_part(thread, index..index + 1).map(|bytes| thread.value(bytes[0])),
            Err(span) => {
                let (start, bytes) = (extent(span).start, self.read_part(thread, extent(span))?);
                Ok(thread.value(span.positions().map(|index| bytes[index - start]).collect::<Vec<_>>()))
            }
        }
    }

    fn __setitem__(&self, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        match self.subscript(thread, key)? {
            Ok(index) => {
                let Ok(byte) = value.to::<ClampedIndex>(thread)?.0.try_into() else {
                    bail!(thread, ValueError, "byte must be in range(0, 256)")
                };
                self.write_part(thread, index, &[byte])
            }
            Err(span) => {
                let source: Buffer = value.to(thread)?;
                if source.len() != span.len {
                    bail!(thread, IndexError, "Blob slice assignment is wrong size");
                }
                let (start, mut bytes) = (extent(span).start, self.read_part(thread, extent(span))?);
                span.positions().zip(source.bytes(thread)).for_each(|(index, &byte)| bytes[index - start] = byte);
                self.write_part(thread, start, &bytes)
            }
        }
    }

    fn __delitem__(&self, thread: &mut Thread, _key: &Value) -> PyResult<()> {
        bail!(thread, TypeError, "Blob doesn't support item deletion")
    }

    fn __iter__(&self, thread: &mut Thread) -> PyResult<()> {
        bail!(thread, TypeError, "argument of type 'sqlite3.Blob' is not iterable")
    }
}
