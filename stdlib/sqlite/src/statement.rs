//! Compiled statements: binding their parameters, stepping them, and reading their columns.

use crate::database::{Database, Session, text_at};
use crate::errors::{self, OperationalError, misuse};
use crate::registry;
use crate::values::{self, PrepareProtocol, Stored};
use libsqlite3_sys as ffi;
use pyvm_vm::prelude::*;
use pyvm_vm::types::ByteArray;
use pyvm_vm::types::sequence::is_sequence;
use std::ptr;
use std::rc::Rc;

pub struct Prepared {
    /// Null for SQL that does nothing. SQLite's calls accept that.
    raw: *mut ffi::sqlite3_stmt,
    pub sql: Rc<str>,
    /// Whether it inserts, updates or deletes rows.
    pub changes_rows: bool,
}

impl Prepared {
    pub fn reset(&self) {
        // SAFETY: the statement is valid.
        unsafe { ffi::sqlite3_reset(self.raw) };
    }
}

impl Drop for Prepared {
    fn drop(&mut self) {
        // SAFETY: the statement is valid, and is not used again.
        unsafe { ffi::sqlite3_finalize(self.raw) };
    }
}

/// What follows the white space and comments at the start.
fn significant(mut sql: &str) -> &str {
    loop {
        sql = sql.trim_ascii_start();
        let end = match sql.get(..2) {
            Some("--") => "\n",
            Some("/*") => "*/",
            _ => return sql,
        };
        sql = sql[2..].split_once(end).map_or("", |(_, rest)| rest);
    }
}

/// A statement that is in use. It goes back to the cache when it is dropped.
pub struct Statement {
    prepared: Option<Prepared>,
    pub database: Rc<Database>,
}

impl Drop for Statement {
    fn drop(&mut self) {
        self.prepared.take().into_iter().for_each(|prepared| self.database.take_back(prepared, None));
    }
}

impl Statement {
    pub fn prepare(thread: &mut Thread, session: Session, sql: &str) -> PyResult<Statement> {
        let prepared = session.database.cached(sql).map_or_else(|| Statement::compile(thread, session, sql), Ok)?;
        Ok(Statement { prepared: Some(prepared), database: session.database.clone() })
    }

    fn compile(thread: &mut Thread, session: Session, sql: &str) -> PyResult<Prepared> {
        session.check_length(thread, sql)?;
        if sql.contains('\0') {
            return Err(misuse(thread, "the query contains a null character"));
        }
        let (database, mut raw, mut rest) = (session.database.raw(thread)?, ptr::null_mut(), ptr::null());
        // SAFETY: the database is open, and the SQL has that length, which the limit keeps within an int.
        let code = unsafe {
            session.call(thread, || {
                ffi::sqlite3_prepare_v2(database, sql.as_ptr().cast(), sql.len() as i32, &mut raw, &mut rest)
            })
        };
        let starts_with =
            |word: &&str| significant(sql).get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        let prepared = Prepared {
            raw,
            sql: sql.into(),
            changes_rows: ["insert", "update", "delete", "replace"].iter().any(starts_with),
        };
        session.database.check(thread, code)?;
        match sql.get(rest.addr().wrapping_sub(sql.as_ptr().addr())..).map(significant) {
            Some("") | None => Ok(prepared),
            Some(_) => Err(misuse(thread, "You can only execute one statement at a time.")),
        }
    }

    /// Gives the statement back at once, which its thread may do even while it has the lock.
    pub fn finish(mut self, thread: &Thread) {
        self.prepared.take().into_iter().for_each(|prepared| self.database.take_back(prepared, Some(thread.ident())));
    }

    fn raw(&self) -> *mut ffi::sqlite3_stmt {
        self.prepared.as_ref().map_or(ptr::null_mut(), |prepared| prepared.raw)
    }

    pub fn changes_rows(&self) -> bool {
        self.prepared.as_ref().is_some_and(|prepared| prepared.changes_rows)
    }

    pub fn is_read_only(&self) -> bool {
        // SAFETY: the statement is valid.
        unsafe { ffi::sqlite3_stmt_readonly(self.raw()) != 0 }
    }

    /// Says whether there is a row. If there is none, the statement is ready to run again.
    pub fn step(&self, thread: &mut Thread, session: Session) -> PyResult<bool> {
        let raw = self.raw();
        self.database.raw(thread)?;
        let code =
        // SAFETY: the statement is valid.
            if raw.is_null() { ffi::SQLITE_DONE } else { unsafe { session.call(thread, || ffi::sqlite3_step(raw)) } };
        let outcome = self.database.check(thread, code).map(|()| code == ffi::SQLITE_ROW);
        if code != ffi::SQLITE_ROW {
            // SAFETY: the statement is valid.
            unsafe { session.call(thread, || ffi::sqlite3_reset(raw)) };
        }
        outcome
    }

    fn bind_one(&self, thread: &mut Thread, place: i32, value: Value) -> PyResult<()> {
        let is_plain = [Int::class(), Float::class(), Str::class(), ByteArray::class()]
            .iter()
            .any(|plain| ptr::eq(*plain, value.class()));
        let value = match is_plain && !registry(thread).adapts_plain_values.get() {
            true => value,
            false => values::adapt(thread, &value, &PrepareProtocol::class().to_value())?.unwrap_or(value),
        };
        let Some(stored) = Stored::of(thread, &value)? else {
            return Err(misuse(
                thread,
                format!("Error binding parameter {place}: type '{}' is not supported", value.class()),
            ));
        };
        let (raw, copy) = (self.raw(), ffi::SQLITE_TRANSIENT());
        // SAFETY: the statement is valid, and copies that many bytes.
        let code = unsafe {
            match stored {
                Stored::Null => ffi::sqlite3_bind_null(raw, place),
                Stored::Integer(number) => ffi::sqlite3_bind_int64(raw, place, number),
                Stored::Real(number) => ffi::sqlite3_bind_double(raw, place, number),
                Stored::Text(text) => ffi::sqlite3_bind_text64(
                    raw,
                    place,
                    text.as_ptr().cast(),
                    text.len() as u64,
                    copy,
                    ffi::SQLITE_UTF8 as u8,
                ),
                Stored::Blob(bytes) => {
                    ffi::sqlite3_bind_blob64(raw, place, bytes.address().cast(), bytes.len() as u64, copy)
                }
            }
        };
        self.database.check(thread, code)
    }

    pub fn bind(&self, thread: &mut Thread, parameters: &Value) -> PyResult<()> {
        // SAFETY: the statement is valid, and so are the names of its parameters.
        let (needed, name_of) = unsafe {
            (ffi::sqlite3_bind_parameter_count(self.raw()), |place| {
                text_at(ffi::sqlite3_bind_parameter_name(self.raw(), place))
            })
        };
        if parameters.is_instance::<Dict>() {
            return (1..=needed).try_for_each(|place| {
                let Some(name) = name_of(place) else {
                    return Err(misuse(
                        thread,
                        format!("Binding {place} has no name, but you supplied a dictionary (which has only names)."),
                    ));
                };
                let Some(value) =
                    ops::get_item(thread, parameters, &thread.value(&name[1..])).catch::<exc::LookupError>(thread)?
                else {
                    return Err(misuse(
                        thread,
                        format!("You did not supply a value for binding parameter :{}.", &name[1..]),
                    ));
                };
                self.bind_one(thread, place, value)
            });
        } else if !is_sequence(thread, parameters) {
            return Err(misuse(thread, "parameters are of unsupported type"));
        }
        let given = ops::len(thread, parameters)?;
        if given != needed as usize {
            return Err(misuse(
                thread,
                format!(
                    "Incorrect number of bindings supplied. The current statement uses {needed}, and there are {given} supplied."
                ),
            ));
        }
        (1..=needed).try_for_each(|place| {
            if let Some(name) = name_of(place).filter(|name| !name.starts_with('?')) {
                let rule = "but you supplied a sequence which requires nameless (qmark) placeholders.";
                return Err(misuse(thread, format!("Binding {place} ('{name}') is a named parameter, {rule}")));
            }
            ops::get_item(thread, parameters, &Value::from_i32(place - 1))
                .and_then(|value| self.bind_one(thread, place, value))
        })
    }

    pub fn column_count(&self) -> i32 {
        // SAFETY: the statement is valid.
        unsafe { ffi::sqlite3_column_count(self.raw()) }
    }

    pub fn column_name(&self, column: i32) -> String {
        // SAFETY: the statement is valid, and the name is copied at once.
        unsafe { text_at(ffi::sqlite3_column_name(self.raw(), column)) }.unwrap_or_default().into_owned()
    }

    pub fn declared_type(&self, column: i32) -> Option<String> {
        // SAFETY: the statement is valid, and the name is copied at once.
        unsafe { text_at(ffi::sqlite3_column_decltype(self.raw(), column)) }.map(String::from)
    }

    /// A column of the present row. A `converter` gets its bytes, and otherwise `text_factory` gets those of text.
    pub fn column(
        &self,
        thread: &mut Thread,
        column: i32,
        converter: Option<&Value>,
        text_factory: &Value,
    ) -> PyResult {
        let text = |thread: &mut Thread, bytes: &[u8]| {
            if !text_factory.is(&Str::class().to_value()) {
                return ops::call(thread, text_factory, [&thread.value(bytes)]);
            }
            values::decode(thread, bytes).catch::<exc::UnicodeDecodeError>(thread)?.ok_or_else(|| {
                let (name, shown) = (self.column_name(column), String::from_utf8_lossy(&bytes[..bytes.len().min(200)]));
                errors::raise::<OperationalError>(
                    thread,
                    format!("Could not decode to UTF-8 column '{name}' with text '{shown}'"),
                )
            })
        };
        // SAFETY: the statement is valid, and only this cursor, which has the database's lock, can step it.
        unsafe {
            let value = ffi::sqlite3_column_value(self.raw(), column);
            match converter.map(|converter| (converter, values::bytes_of(value))) {
                Some((_, [])) => Ok(Value::default()),
                Some((converter, bytes)) => ops::call(thread, converter, [&thread.value(bytes)]),
                None => values::to_python(thread, value, &text),
            }
        }
    }
}
