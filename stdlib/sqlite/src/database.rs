//! An open database, and the calls into it during which other threads run and SQLite may call back.

use crate::connection::Connection;
use crate::errors::{self, misuse};
use crate::statement::Prepared;
use hashbrown::HashMap;
use libsqlite3_sys as ffi;
use pyvm_vm::prelude::*;
use pyvm_vm::threads::{Patience, ReentrantLock};
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char};
use std::ptr;
use std::rc::Rc;

unsafe extern "C" {
    fn sqlite3_close_v2(database: *mut ffi::sqlite3) -> i32;
}

/// # Safety
/// `text` is null or a C string, which outlives the result.
pub unsafe fn text_at<'a>(text: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: as the caller promises.
    unsafe { text.as_ref().map(|_| CStr::from_ptr(text).to_string_lossy()) }
}

pub struct Database {
    /// Null once it is closed. SQLite keeps it in being for as long as it has statements.
    raw: Cell<*mut ffi::sqlite3>,
    /// Held for every use, so that no thread waits for SQLite's own lock while it has the VM's.
    lock: ReentrantLock,
    /// The only thread that may use it, if there is one.
    owner: Option<u64>,
    /// How many calls of SQLite are in progress that need it to stay as it is.
    pins: Cell<usize>,
    /// The statements that are not in use, each with the time of its last use.
    cache: RefCell<HashMap<Rc<str>, (Prepared, u64)>>,
    cache_size: usize,
    clock: Cell<u64>,
    /// Statements that were dropped while another thread had the lock.
    abandoned: RefCell<Vec<Prepared>>,
    pub blobs: RefCell<Vec<Rc<Cell<*mut ffi::sqlite3_blob>>>>,
}

thread_local! {
    /// Who is in a call of SQLite on this thread.
    static CALLER: Cell<Option<(*mut Thread, *const Connection, *const Database)>> = const { Cell::new(None) };
}

/// Runs Python for SQLite. `None` if SQLite was not called in a way that allows it, as when a statement is dropped.
pub fn call_back<T>(action: impl FnOnce(&mut Thread, &Connection) -> T) -> Option<T> {
    let caller @ (thread, connection, database) = CALLER.take()?;
    // SAFETY: `Session::call` lent all three, and is waiting for SQLite to return.
    let result = unsafe { Thread::reenter(thread, |thread| (*database).pinned(|| action(thread, &*connection))) };
    CALLER.set(Some(caller));
    Some(result)
}

impl Database {
    pub fn open(
        thread: &mut Thread,
        path: &CStr,
        flags: i32,
        owner: Option<u64>,
        cache_size: usize,
    ) -> PyResult<Database> {
        let mut raw = ptr::null_mut();
        // SAFETY: the path is a C string, and no value is touched.
        let code =
            unsafe { thread.unlocked_unchecked(|| ffi::sqlite3_open_v2(path.as_ptr(), &mut raw, flags, ptr::null())) };
        let (lock, pins, cache, clock, abandoned, blobs) = Default::default();
        let database = Database { raw: raw.into(), lock, owner, pins, cache, cache_size, clock, abandoned, blobs };
        database.check(thread, code)?;
        // SAFETY: the database has just been opened.
        database.check(thread, unsafe { crate::math::define(raw) }).map(|()| database)
    }

    pub fn is_open(&self) -> bool {
        !self.raw.get().is_null()
    }

    /// The handle, which is valid until Python next runs on this thread.
    pub fn raw(&self, thread: &Thread) -> PyResult<*mut ffi::sqlite3> {
        if self.is_open() { Ok(self.raw.get()) } else { Err(misuse(thread, "Cannot operate on a closed database.")) }
    }

    pub fn check_thread(&self, thread: &Thread) -> PyResult<()> {
        let Some(owner) = self.owner.filter(|&owner| owner != thread.ident()) else { return Ok(()) };
        let rule = "SQLite objects created in a thread can only be used in that same thread.";
        Err(misuse(
            thread,
            format!("{rule} The object was created in thread id {owner} and this is thread id {}.", thread.ident()),
        ))
    }

    /// Raises the database's last error, unless `code` says that all went well.
    pub fn check(&self, thread: &mut Thread, code: i32) -> PyResult<()> {
        if matches!(code, ffi::SQLITE_OK | ffi::SQLITE_ROW | ffi::SQLITE_DONE) {
            return Ok(());
        }
        let raw = self.raw(thread)?;
        // SAFETY: the database is open, and the message is copied at once.
        let (code, message) = unsafe {
            match ffi::sqlite3_extended_errcode(raw) {
                ffi::SQLITE_OK => (code, text_at(ffi::sqlite3_errstr(code))),
                extended => (extended, text_at(ffi::sqlite3_errmsg(raw))),
            }
        };
        let message = message.unwrap_or_default().into_owned();
        Err(errors::from_code(thread, code, &message))
    }

    /// Runs `action` once no other thread is using the database.
    pub fn locked<T>(&self, thread: &mut Thread, action: impl FnOnce(&mut Thread) -> PyResult<T>) -> PyResult<T> {
        self.lock.acquire(thread, Patience::Endless)?;
        let result = action(thread);
        self.lock.release(thread);
        if !self.abandoned.borrow().is_empty() {
            self.abandoned.take().into_iter().for_each(|statement| self.take_back(statement, None));
        }
        result
    }

    pub fn cached(&self, sql: &str) -> Option<Prepared> {
        self.cache.borrow_mut().remove(sql).map(|(statement, _)| statement)
    }

    /// Resets a statement that is no longer in use, and keeps it for later. `user` is the ident of this thread.
    pub fn take_back(&self, statement: Prepared, user: Option<u64>) {
        if self.lock.holder().1 > 0 && user != Some(self.lock.holder().0) {
            return self.abandoned.borrow_mut().push(statement);
        }
        statement.reset();
        if !self.is_open() {
            return;
        }
        self.clock.update(|time| time + 1);
        let mut cache = self.cache.borrow_mut();
        cache.insert(statement.sql.clone(), (statement, self.clock.get()));
        if cache.len() > self.cache_size {
            // Dropping the older half at once keeps the cost of each use constant.
            let mut times: Vec<_> = cache.values().map(|entry| entry.1).collect();
            let middle = *times.select_nth_unstable(self.cache_size / 2).1;
            cache.retain(|_, entry| entry.1 > middle);
        }
    }

    /// Runs `action`, during which the database cannot be closed or replaced.
    pub fn pinned<T>(&self, action: impl FnOnce() -> T) -> T {
        self.pins.update(|count| count + 1);
        let result = action();
        self.pins.update(|count| count - 1);
        result
    }

    pub fn is_pinned(&self) -> bool {
        self.pins.get() > 0
    }

    pub fn close(&self) {
        self.cache.take();
        self.abandoned.take();
        // SAFETY: each handle is null or open, and is forgotten here. Both calls take a null one.
        unsafe {
            self.blobs.take().iter().for_each(|blob| _ = ffi::sqlite3_blob_close(blob.replace(ptr::null_mut())));
            sqlite3_close_v2(self.raw.replace(ptr::null_mut()));
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.close();
    }
}

/// The use of a database by the thread that has its lock.
#[derive(Clone, Copy)]
pub struct Session<'a> {
    pub connection: &'a Connection,
    pub database: &'a Rc<Database>,
}

impl Session<'_> {
    /// Calls SQLite while other threads run, letting it call back.
    ///
    /// # Safety
    /// `call` touches no value.
    pub unsafe fn call<T>(self, thread: &mut Thread, call: impl FnOnce() -> T) -> T {
        // SAFETY: as the caller promises.
        unsafe {
            thread.lend(|thread| {
                let outer = CALLER.replace(Some((thread, self.connection, Rc::as_ptr(self.database))));
                let result = call();
                CALLER.set(outer);
                result
            })
        }
    }

    /// Runs every statement of a script, ignoring their rows.
    pub fn run(self, thread: &mut Thread, script: &CStr) -> PyResult<()> {
        let raw = self.database.raw(thread)?;
        // SAFETY: the database is open, and the script is a C string.
        let code = unsafe {
            self.call(thread, || ffi::sqlite3_exec(raw, script.as_ptr(), None, ptr::null_mut(), ptr::null_mut()))
        };
        self.database.check(thread, code)
    }

    /// Asks the open database something that takes no time.
    pub fn ask<T>(self, thread: &Thread, question: unsafe extern "C" fn(*mut ffi::sqlite3) -> T) -> PyResult<T> {
        // SAFETY: the database is open.
        self.database.raw(thread).map(|raw| unsafe { question(raw) })
    }

    pub fn in_transaction(self, thread: &Thread) -> PyResult<bool> {
        self.ask(thread, ffi::sqlite3_get_autocommit).map(|commits| commits == 0)
    }

    pub fn check_length(self, thread: &Thread, sql: &str) -> PyResult<()> {
        // SAFETY: the database is open.
        let limit = unsafe { ffi::sqlite3_limit(self.database.raw(thread)?, ffi::SQLITE_LIMIT_SQL_LENGTH, -1) };
        if sql.len() > limit as usize {
            Err(errors::raise::<errors::DataError>(thread, "query string is too large"))
        } else {
            Ok(())
        }
    }
}
