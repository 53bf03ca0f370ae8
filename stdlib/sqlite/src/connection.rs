//! Connections: opening and closing them, and making cursors.

use crate::cursor::Cursor;
use crate::database::{Database, Session};
use crate::errors::{self, misuse};
use crate::transactions::{Autocommit, Isolation};
use libsqlite3_sys as ffi;
use pyvm_vm::paths;
use pyvm_vm::prelude::*;
use pyvm_vm::types::dict::Table;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// An open database.
#[class(name = "sqlite3.Connection", subclassable, weakrefs, finalizer, setup = define_errors, groups = [transactions, functions, hooks, maintenance, blobs])]
#[derive(Default)]
pub struct Connection {
    #[untraced]
    pub database: RefCell<Option<Rc<Database>>>,
    pub detection: Cell<i32>,
    pub isolation: Cell<Option<Isolation>>,
    pub autocommit: Cell<Autocommit>,
    row_factory: Field<Option<Value>>,
    pub text_factory: Field<Value>,
    /// The functions that SQLite knows by their places here, each with a text that says what it is for.
    pub callbacks: RefCell<Vec<(String, Value)>>,
}

fn define_errors(thread: &Thread, namespace: &mut Table) {
    errors::CLASSES.iter().for_each(|class| namespace.set_name(&class.name(thread), class.to_value()));
}

/// The value that a setter was given.
pub fn undeletable<T>(thread: &Thread, value: Option<T>) -> PyResult<T> {
    value.ok_or_else(|| raise!(thread, AttributeError, "cannot delete attribute"))
}

impl Connection {
    pub fn initialized(&self, thread: &Thread) -> PyResult<Rc<Database>> {
        self.database.borrow().clone().ok_or_else(|| misuse(thread, "Base Connection.__init__ not called."))
    }

    /// Runs `action` on the open database, if this thread may use it, once no other is doing so.
    pub fn enter<T>(
        &self,
        thread: &mut Thread,
        action: impl FnOnce(&mut Thread, Session) -> PyResult<T>,
    ) -> PyResult<T> {
        self.initialized(thread)?.check_thread(thread)?;
        self.enter_from_any_thread(thread, action)
    }

    pub fn enter_from_any_thread<T>(
        &self,
        thread: &mut Thread,
        action: impl FnOnce(&mut Thread, Session) -> PyResult<T>,
    ) -> PyResult<T> {
        let database = &self.initialized(thread)?;
        database.locked(thread, |thread| {
            database.raw(thread).and_then(|_| action(thread, Session { connection: self, database }))
        })
    }

    fn is_open(&self) -> bool {
        self.database.borrow().as_ref().is_some_and(|database| database.is_open())
    }

    fn shut(&self, thread: &mut Thread) -> PyResult<()> {
        if !self.is_open() {
            return Ok(());
        }
        self.enter_from_any_thread(thread, |thread, session| {
            if session.database.is_pinned() {
                return Err(misuse(thread, "Cannot close the database connection from within a callback function."));
            }
            let is_pending = self.autocommit.get() == Autocommit::Off && session.in_transaction(thread)?;
            let undone = if is_pending { session.run(thread, c"ROLLBACK") } else { Ok(()) };
            session.database.close();
            self.callbacks.take();
            undone
        })
    }

    fn through_cursor(this: &Obj<Self>, thread: &mut Thread, method: &Obj<Str>, args: Args) -> PyResult {
        let cursor = Connection::cursor(this, thread, None)?;
        ops::get_attr(thread, cursor.as_value(), method).and_then(|method| ops::call_args(thread, &method, args))
    }
}

#[methods]
impl Connection {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Connection> {
        thread.make_as(class, Connection::default())
    }

    fn __init__(
        this: &Obj<Self>,
        thread: &mut Thread,
        #[named] database: &Value,
        #[default(5.0)] timeout: f64,
        #[default(0)] detect_types: i32,
        #[default(Some(Isolation::DEFAULT))] isolation_level: Option<Isolation>,
        #[default(true)] check_same_thread: bool,
        #[optional] _factory: Option<&Value>,
        #[default(128)] cached_statements: i32,
        #[default(false)] uri: bool,
        #[keyword]
        #[default(Autocommit::Legacy)]
        autocommit: Autocommit,
    ) -> PyResult<()> {
        audit!(thread, "sqlite3.connect", database);
        let path = paths::fspath(thread, database).and_then(|path| paths::encode(thread, &path))?;
        this.shut(thread)?;
        this.database.take();
        let flags = ffi::SQLITE_OPEN_READWRITE | ffi::SQLITE_OPEN_CREATE | if uri { ffi::SQLITE_OPEN_URI } else { 0 };
        let database = Database::open(
            thread,
            &path,
            flags,
            check_same_thread.then(|| thread.ident()),
            cached_statements.max(0) as usize,
        )?;
        // SAFETY: the database is open. The bundled library enforces foreign keys unasked, which SQLite's own does not.
        unsafe {
            ffi::sqlite3_busy_timeout(database.raw(thread)?, (timeout * 1000.0) as i32);
            ffi::sqlite3_db_config(
                database.raw(thread)?,
                ffi::SQLITE_DBCONFIG_ENABLE_FKEY,
                0,
                std::ptr::null_mut::<i32>(),
            );
        }
        this.database.replace(Some(Rc::new(database)));
        this.detection.set(detect_types);
        this.isolation.set(isolation_level);
        this.autocommit.set(autocommit);
        this.row_factory.set(None);
        this.text_factory.set(Str::class().to_value());
        audit!(thread, "sqlite3.connect/handle", this);
        if autocommit == Autocommit::Off {
            this.enter(thread, |thread, session| session.run(thread, c"BEGIN"))
        } else {
            Ok(())
        }
    }

    fn __del__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<()> {
        // At the end of the program, another object's finalizer may still want the database.
        if !this.is_open() || thread.is_finalizing() {
            return Ok(());
        }
        let shown = ops::repr(thread, this.as_value());
        let warned =
            shown.and_then(|shown| thread.warn::<exc::ResourceWarning>(1, &format!("unclosed database in {shown}")));
        this.shut(thread).and(warned)
    }

    /// Close the database, without committing.
    fn close(&self, thread: &mut Thread) -> PyResult<()> {
        self.initialized(thread)?.check_thread(thread).and_then(|()| self.shut(thread))
    }

    /// Return a new cursor.
    fn cursor(
        this: &Obj<Self>,
        thread: &mut Thread,
        #[named]
        #[optional]
        factory: Option<Value>,
    ) -> PyResult<Obj<Cursor>> {
        this.enter(thread, |_, _| Ok(()))?;
        let cursor = ops::call(thread, &factory.unwrap_or_else(|| Cursor::class().to_value()), [this.as_value()])?;
        let cursor = cursor
            .into_obj::<Cursor>()
            .map_err(|other| raise!(thread, TypeError, "factory must return a cursor, not {}", other.class()))?;
        this.row_factory.get().into_iter().for_each(|factory| cursor.row_factory.set(Some(factory)));
        Ok(cursor)
    }

    /// Run one statement on a new cursor, and return that.
    fn execute(this: &Obj<Self>, thread: &mut Thread, args: Args) -> PyResult {
        Connection::through_cursor(this, thread, name!(thread, "execute"), args)
    }

    /// Run one statement for each set of parameters on a new cursor, and return that.
    fn executemany(this: &Obj<Self>, thread: &mut Thread, args: Args) -> PyResult {
        Connection::through_cursor(this, thread, name!(thread, "executemany"), args)
    }

    /// Run any number of statements on a new cursor, and return that.
    fn executescript(this: &Obj<Self>, thread: &mut Thread, args: Args) -> PyResult {
        Connection::through_cursor(this, thread, name!(thread, "executescript"), args)
    }

    /// Compile a statement, so that it is ready when it is run.
    fn __call__(&self, thread: &mut Thread, sql: std::borrow::Cow<str>) -> PyResult<()> {
        self.enter(thread, |thread, session| crate::statement::Statement::prepare(thread, session, &sql).map(drop))
    }

    /// Stop the statements that are running. Any thread may call this.
    fn interrupt(&self, thread: &mut Thread) -> PyResult<()> {
        // SAFETY: the database is open, and cannot be closed while this thread has the turn.
        self.initialized(thread)?.raw(thread).map(|raw| unsafe { ffi::sqlite3_interrupt(raw) })
    }

    #[getter]
    fn total_changes(&self, thread: &mut Thread) -> PyResult<i64> {
        self.enter_from_any_thread(thread, |thread, session| session.ask(thread, ffi::sqlite3_total_changes64))
    }

    #[getter]
    fn row_factory(&self) -> Option<Value> {
        self.row_factory.get()
    }

    #[setter]
    fn set_row_factory(&self, thread: &mut Thread, #[optional] factory: Option<Option<Value>>) -> PyResult<()> {
        undeletable(thread, factory).map(|factory| self.row_factory.set(factory))
    }

    #[getter]
    fn text_factory(&self) -> Value {
        self.text_factory.get()
    }

    #[setter]
    fn set_text_factory(&self, thread: &mut Thread, #[optional] factory: Option<Value>) -> PyResult<()> {
        undeletable(thread, factory).map(|factory| self.text_factory.set(factory))
    }
}
