//! Copying a whole database, and its limits and switches.

use crate::Name;
use crate::connection::Connection;
use crate::database::Session;
use crate::errors::{self, OperationalError, misuse};
use libsqlite3_sys as ffi;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use std::time::Duration;

fn copy_pages(
    thread: &mut Thread,
    session: Session,
    backup: *mut ffi::sqlite3_backup,
    pages: i32,
    progress: Option<&Value>,
    pause: Duration,
) -> PyResult<()> {
    loop {
        // SAFETY: the backup is in progress, and keeps both databases in being.
        let (code, left, all) = unsafe {
            (
                session.call(thread, || ffi::sqlite3_backup_step(backup, pages)),
                ffi::sqlite3_backup_remaining(backup),
                ffi::sqlite3_backup_pagecount(backup),
            )
        };
        progress
            .map(|progress| ops::call_slice(thread, progress, &[code, left, all].map(Value::from_i32)))
            .transpose()?;
        match code {
            ffi::SQLITE_OK => {}
            ffi::SQLITE_BUSY | ffi::SQLITE_LOCKED => thread.unlocked(|| std::thread::sleep(pause)),
            _ => return Ok(()),
        }
        thread.check_interrupts()?;
    }
}

impl Connection {
    /// Sets a switch unless `state` is negative, and returns its state.
    fn switch(&self, thread: &mut Thread, switch: i32, state: i32) -> PyResult<bool> {
        self.enter(thread, |thread, session| {
            if !(ffi::SQLITE_DBCONFIG_ENABLE_FKEY..=ffi::SQLITE_DBCONFIG_TRUSTED_SCHEMA).contains(&switch) {
                bail!(thread, ValueError, "unknown config 'op': {switch}");
            }
            let mut now = 0;
            // SAFETY: the database is open, and each of these switches takes an int and the address of one.
            let code = unsafe { ffi::sqlite3_db_config(session.database.raw(thread)?, switch, state, &raw mut now) };
            session.database.check(thread, code).map(|()| now != 0)
        })
    }
}

#[methods(maintenance)]
impl Connection {
    /// Copy the database into another, so many pages at a time.
    fn backup(
        &self,
        thread: &mut Thread,
        #[named] target: &Connection,
        #[keyword]
        #[default(-1)]
        pages: i32,
        #[default(None)] progress: Option<&Value>,
        #[default(c"main".into())] name: Name,
        #[default(0.25)] sleep: f64,
    ) -> PyResult<()> {
        let (pages, pause) =
            (if pages == 0 { -1 } else { pages }, Duration::try_from_secs_f64(sleep).unwrap_or_default());
        self.enter(thread, |thread, source| {
            target.enter_from_any_thread(thread, |thread, copy| {
                if std::ptr::eq(self, target) {
                    bail!(thread, ValueError, "target cannot be the same connection instance");
                } else if progress.is_some_and(|progress| !ops::is_callable(thread, progress)) {
                    bail!(thread, TypeError, "progress argument must be a callable");
                }
                let (to, from) = (copy.database.raw(thread)?, source.database.raw(thread)?);
                // SAFETY: both databases are open, and the names are C strings.
                let backup = unsafe { ffi::sqlite3_backup_init(to, c"main".as_ptr(), from, name.0.as_ptr()) };
                copy.database.check(thread, if backup.is_null() { ffi::SQLITE_ERROR } else { ffi::SQLITE_OK })?;
                let copied = copy
                    .database
                    .pinned(|| source.database.pinned(|| copy_pages(thread, source, backup, pages, progress, pause)));
                // SAFETY: the backup is in progress, and is not used again.
                let code = unsafe { ffi::sqlite3_backup_finish(backup) };
                copied.and_then(|()| copy.database.check(thread, code))
            })
        })
    }

    /// Return the bytes that the database's file would hold.
    fn serialize(
        &self,
        thread: &mut Thread,
        #[keyword]
        #[default(c"main".into())]
        name: Name,
    ) -> PyResult {
        self.enter(thread, |thread, session| {
            let (raw, mut len) = (session.database.raw(thread)?, 0);
            // SAFETY: the database is open. The result is null, or that many bytes which are the caller's to free.
            unsafe {
                let start = session.call(thread, || ffi::sqlite3_serialize(raw, name.0.as_ptr(), &mut len, 0));
                if start.is_null() {
                    return Err(errors::raise::<OperationalError>(
                        thread,
                        format!("unable to serialize '{}'", name.0.to_string_lossy()),
                    ));
                }
                let bytes = thread.value(std::slice::from_raw_parts(start, len as usize));
                ffi::sqlite3_free(start.cast());
                Ok(bytes)
            }
        })
    }

    /// Replace the database by one in memory that has the given bytes.
    fn deserialize(
        &self,
        thread: &mut Thread,
        data: Buffer,
        #[keyword]
        #[default(c"main".into())]
        name: Name,
    ) -> PyResult<()> {
        self.enter(thread, |thread, session| {
            if session.database.is_pinned() {
                return Err(misuse(thread, "Cannot replace the database from within a callback function."));
            }
            let (raw, len) = (session.database.raw(thread)?, data.len() as i64);
            let flags = ffi::SQLITE_DESERIALIZE_FREEONCLOSE | ffi::SQLITE_DESERIALIZE_RESIZEABLE;
            // SAFETY: the database is open, and takes over the copy, which has that length.
            let code = unsafe {
                let copy = ffi::sqlite3_malloc64(len.max(1) as u64).cast::<u8>();
                if copy.is_null() {
                    return Err(thread.raise_with::<exc::MemoryError>(&[]));
                }
                copy.copy_from(data.address(), data.len());
                session.call(thread, || ffi::sqlite3_deserialize(raw, name.0.as_ptr(), copy, len, len, flags))
            };
            session.database.check(thread, code)
        })
    }

    /// Return an iterator over the SQL that would make the database again.
    fn iterdump(this: &Obj<Self>, thread: &mut Thread, args: Args) -> PyResult {
        this.enter_from_any_thread(thread, |_, _| Ok(()))?;
        thread
            .import_from("sqlite3.dump", "_iterdump")
            .and_then(|dump| ops::call_prefixed(thread, &dump, this.as_value(), args))
    }

    /// Return one of the limits.
    pub fn getlimit(&self, thread: &mut Thread, category: i32) -> PyResult<i32> {
        self.setlimit(thread, category, -1)
    }

    /// Set one of the limits, and return what it was.
    fn setlimit(&self, thread: &mut Thread, category: i32, limit: i32) -> PyResult<i32> {
        self.enter(thread, |thread, session| {
            // SAFETY: the database is open.
            match unsafe { ffi::sqlite3_limit(session.database.raw(thread)?, category, limit) } {
                ..0 => Err(misuse(thread, "'category' is out of bounds")),
                former => Ok(former),
            }
        })
    }

    /// Return the state of one of the switches.
    fn getconfig(&self, thread: &mut Thread, op: i32) -> PyResult<bool> {
        self.switch(thread, op, -1)
    }

    /// Set one of the switches.
    fn setconfig(&self, thread: &mut Thread, op: i32, #[default(true)] enable: bool) -> PyResult<()> {
        self.switch(thread, op, enable.into()).map(drop)
    }
}
