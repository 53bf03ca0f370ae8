//! Cursors, which run statements and give their rows.

use crate::connection::Connection;
use crate::database::Session;
use crate::errors::misuse;
use crate::statement::Statement;
use crate::{Name, registry};
use libsqlite3_sys as ffi;
use pyvm_vm::prelude::*;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};

const PARSE_DECLTYPES: i32 = 1;
const PARSE_COLNAMES: i32 = 2;

/// Runs statements, and gives the rows of the last one.
#[class(name = "sqlite3.Cursor", subclassable, weakrefs)]
#[derive(Default)]
pub struct Cursor {
    connection: Field<Option<Obj<Connection>>>,
    /// The statement that has a row ready.
    #[untraced]
    statement: Cell<Option<Statement>>,
    converters: RefCell<Vec<Option<Value>>>,
    pub description: Field<Option<Obj<Tuple>>>,
    pub row_factory: Field<Option<Value>>,
    last_row: Cell<Option<i64>>,
    changed_rows: Cell<Option<i64>>,
    batch_size: Cell<u32>,
    is_closed: Cell<bool>,
    is_busy: Cell<bool>,
}

impl Cursor {
    fn attached(&self, thread: &Thread) -> PyResult<Obj<Connection>> {
        self.connection.get().ok_or_else(|| misuse(thread, "Base Cursor.__init__ not called."))
    }

    fn check_idle(&self, thread: &Thread) -> PyResult<()> {
        if self.is_busy.get() { Err(misuse(thread, "Recursive use of cursors not allowed.")) } else { Ok(()) }
    }

    fn operate<T>(&self, thread: &mut Thread, action: impl FnOnce(&mut Thread, Session) -> PyResult<T>) -> PyResult<T> {
        let connection = self.attached(thread)?;
        if self.is_closed.get() {
            return Err(misuse(thread, "Cannot operate on a closed cursor."));
        }
        connection.enter(thread, |thread, session| {
            self.check_idle(thread)?;
            self.is_busy.set(true);
            let outcome = action(thread, session);
            self.is_busy.set(false);
            outcome
        })
    }

    fn describe(&self, thread: &mut Thread, statement: &Statement, detection: i32) -> PyResult<()> {
        let (mut columns, mut converters) = (Vec::new(), Vec::new());
        for column in 0..statement.column_count() {
            let name = statement.column_name(column);
            let split = name.split_once('[').filter(|_| detection & PARSE_COLNAMES != 0);
            let shown = split.map_or(&*name, |(shown, _)| shown.strip_suffix(' ').unwrap_or(shown));
            columns.push(
                Tuple::new::<7>(thread, std::array::from_fn(|index| thread.value((index == 0).then_some(shown))))
                    .into(),
            );
            let declared = (detection & PARSE_DECLTYPES != 0).then(|| statement.declared_type(column)).flatten();
            let kinds = [
                split.and_then(|(_, rest)| Some(rest.split_once(']')?.0)),
                declared.as_ref().and_then(|kind| kind.split([' ', '(']).next()),
            ];
            let find =
                |kind: &str| registry(thread).converters.get(thread, &thread.value(kind.to_uppercase())).transpose();
            converters.push(kinds.into_iter().flatten().find_map(find).transpose()?);
        }
        self.converters.replace(converters);
        self.description.set((!columns.is_empty()).then(|| Tuple::from_vec(thread, columns)));
        Ok(())
    }

    /// Steps, and says whether there is a row. At the end, counts the rows that changed.
    fn advance(&self, thread: &mut Thread, session: Session, statement: &Statement) -> PyResult<bool> {
        let has_row = statement.step(thread, session).inspect_err(|_| self.changed_rows.set(None))?;
        if !has_row && statement.changes_rows() {
            let changed = session.ask(thread, ffi::sqlite3_changes64)?;
            self.changed_rows.update(|total| total.map(|total| total + changed));
        }
        Ok(has_row)
    }

    /// Prepares a statement, and has `run` bind and step it. That says whether there is a row.
    fn start(
        &self,
        thread: &mut Thread,
        sql: &str,
        run: &dyn Fn(&mut Thread, Session, &Statement) -> PyResult<bool>,
    ) -> PyResult<()> {
        self.operate(thread, |thread, session| {
            self.statement.take().into_iter().for_each(|statement| statement.finish(thread));
            self.description.set(None);
            self.changed_rows.set(None);
            let statement = Statement::prepare(thread, session, sql)?;
            self.changed_rows.set(statement.changes_rows().then_some(0));
            let has_row = run(thread, session, &statement).inspect_err(|_| self.changed_rows.set(None))?;
            self.describe(thread, &statement, session.connection.detection.get())?;
            if has_row {
                self.statement.set(Some(statement))
            } else {
                statement.finish(thread)
            }
            Ok(())
        })
    }

    fn next_values(&self, thread: &mut Thread, session: Session) -> PyResult<Option<Obj<Tuple>>> {
        // A connection that was initialized again has another database.
        let is_current = |statement: &Statement| std::rc::Rc::ptr_eq(&statement.database, session.database);
        let Some(statement) = self.statement.take().filter(is_current) else { return Ok(None) };
        let (converters, text_factory) = (self.converters.borrow(), session.connection.text_factory.get());
        let mut values = smallvec::SmallVec::<[Value; 8]>::new();
        for (column, converter) in (0..).zip(converters.iter()) {
            match statement.column(thread, column, converter.as_ref(), &text_factory) {
                Ok(value) => values.push(value),
                Err(raised) => return Err(raised).inspect_err(|_| self.statement.set(Some(statement))),
            }
        }
        if self.advance(thread, session, &statement)? {
            self.statement.set(Some(statement))
        } else {
            statement.finish(thread)
        }
        Ok(Some(Tuple::collect(thread, values.iter_mut().map(std::mem::take))))
    }

    fn fetch(this: &Obj<Cursor>, thread: &mut Thread, most: usize) -> PyResult<Vec<Value>> {
        std::iter::from_fn(|| Cursor::fetchone(this, thread).transpose()).take(most).collect()
    }
}

fn batch_size(thread: &mut Thread, size: &Value) -> PyResult<u32> {
    match size.to::<ClampedIndex>(thread)?.0 {
        ..0 => bail!(thread, ValueError, "value must be positive"),
        size => size.try_into().map_err(|_| raise!(thread, OverflowError, "Python int too large for C uint32_t")),
    }
}

#[methods]
impl Cursor {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Cursor> {
        thread.make_as(class, Cursor::default())
    }

    fn __init__(&self, thread: &mut Thread, connection: Obj<Connection>) -> PyResult<()> {
        self.check_idle(thread)?;
        connection.database.borrow().as_ref().map_or(Ok(()), |database| database.check_thread(thread))?;
        self.connection.set(Some(connection));
        self.statement.take();
        self.description.set(None);
        self.row_factory.set(None);
        self.last_row.set(None);
        self.changed_rows.set(None);
        self.batch_size.set(1);
        Ok(())
    }

    /// Run one statement.
    fn execute(
        this: Obj<Self>,
        thread: &mut Thread,
        sql: Cow<str>,
        #[optional] parameters: Option<Value>,
    ) -> PyResult<Obj<Cursor>> {
        let parameters = parameters.unwrap_or_else(|| Tuple::empty().into());
        this.start(thread, &sql, &|thread, session, statement| {
            session.begin_for(thread, statement)?;
            statement.bind(thread, &parameters)?;
            let has_row = this.advance(thread, session, statement)?;
            this.last_row.set(Some(session.ask(thread, ffi::sqlite3_last_insert_rowid)?));
            Ok(has_row)
        })?;
        Ok(this)
    }

    /// Run one statement for each set of parameters.
    fn executemany(
        this: Obj<Self>,
        thread: &mut Thread,
        sql: Cow<str>,
        seq_of_parameters: &Value,
    ) -> PyResult<Obj<Cursor>> {
        let sets = ops::iter(thread, seq_of_parameters)?;
        this.start(thread, &sql, &|thread, session, statement| {
            if statement.is_read_only() {
                return Err(misuse(thread, "executemany() can only execute DML statements."));
            }
            session.begin_for(thread, statement)?;
            while let Some(parameters) = ops::next(thread, &sets)? {
                statement.bind(thread, &parameters)?;
                while this.advance(thread, session, statement)? {}
                thread.check_interrupts()?;
            }
            Ok(false)
        })?;
        Ok(this)
    }

    /// Run any number of statements.
    fn executescript(this: Obj<Self>, thread: &mut Thread, sql_script: Name) -> PyResult<Obj<Cursor>> {
        this.operate(thread, |thread, session| {
            session.check_length(thread, sql_script.0.to_str().unwrap_or_default())?;
            session.commit_before_script(thread).and_then(|()| session.run(thread, &sql_script.0))
        })?;
        Ok(this)
    }

    /// Return the next row, or None.
    fn fetchone(this: &Obj<Self>, thread: &mut Thread) -> PyResult<Option<Value>> {
        let values = this.operate(thread, |thread, session| this.next_values(thread, session))?;
        match (values, this.row_factory.get()) {
            (Some(values), Some(factory)) => {
                ops::call(thread, &factory, [this.as_value(), values.as_value()]).map(Some)
            }
            (values, _) => Ok(values.map(Value::from)),
        }
    }

    /// Return a list of up to size rows, which is arraysize by default.
    fn fetchmany(
        this: &Obj<Self>,
        thread: &mut Thread,
        #[named]
        #[optional]
        size: Option<&Value>,
    ) -> PyResult<Vec<Value>> {
        let size = size.map_or(Ok(this.batch_size.get()), |size| batch_size(thread, size))?;
        Cursor::fetch(this, thread, size as usize)
    }

    /// Return a list of the remaining rows.
    fn fetchall(this: &Obj<Self>, thread: &mut Thread) -> PyResult<Vec<Value>> {
        Cursor::fetch(this, thread, usize::MAX)
    }

    #[next]
    fn next(this: &Obj<Self>, thread: &mut Thread) -> PyResult<Option<Value>> {
        Cursor::fetchone(this, thread)
    }

    /// Close the cursor.
    fn close(&self, thread: &mut Thread) -> PyResult<()> {
        self.check_idle(thread)?;
        self.attached(thread)?.enter(thread, |thread, _| {
            self.statement.take().into_iter().for_each(|statement| statement.finish(thread));
            self.is_closed.set(true);
            Ok(())
        })
    }

    /// Do nothing, as the DB-API allows.
    fn setinputsizes(&self, _sizes: &Value) {}

    /// Do nothing, as the DB-API allows.
    fn setoutputsize(&self, _size: &Value, #[default(None)] _column: Option<&Value>) {}

    #[getter]
    fn connection(&self) -> Option<Obj<Connection>> {
        self.connection.get()
    }

    #[getter]
    fn description(&self) -> Option<Obj<Tuple>> {
        self.description.get()
    }

    #[getter]
    fn lastrowid(&self) -> Option<i64> {
        self.last_row.get()
    }

    #[getter]
    fn rowcount(&self) -> i64 {
        self.changed_rows.get().unwrap_or(-1)
    }

    #[getter]
    fn arraysize(&self) -> u32 {
        self.batch_size.get()
    }

    #[setter]
    fn set_arraysize(&self, thread: &mut Thread, #[optional] size: Option<&Value>) -> PyResult<()> {
        let size = crate::connection::undeletable(thread, size)?;
        batch_size(thread, size).map(|size| self.batch_size.set(size))
    }

    #[getter]
    fn row_factory(&self) -> Option<Value> {
        self.row_factory.get()
    }

    #[setter]
    fn set_row_factory(&self, thread: &mut Thread, #[optional] factory: Option<Option<Value>>) -> PyResult<()> {
        crate::connection::undeletable(thread, factory).map(|factory| self.row_factory.set(factory))
    }
}
