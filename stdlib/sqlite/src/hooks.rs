//! The Python functions that SQLite calls to compare text, to ask permission, and to tell what it is doing.

use crate::connection::Connection;
use crate::database::{call_back, text_at};
use crate::{Name, registry, values};
use libsqlite3_sys as ffi;
use pyvm_vm::prelude::*;
use std::ffi::{c_char, c_void};
use std::ptr;

impl Connection {
    /// Has `register` tell SQLite of `function`, given the pointer that stands for it. It replaces the one that had
    /// the same `purpose`.
    pub fn register(
        &self,
        thread: &mut Thread,
        purpose: String,
        function: &Value,
        register: &dyn Fn(*mut ffi::sqlite3, *mut c_void) -> i32,
    ) -> PyResult<()> {
        self.enter(thread, |thread, session| {
            let known = self.callbacks.borrow().iter().position(|known| known.0 == purpose);
            let place = known.unwrap_or_else(|| self.callbacks.borrow().len());
            let code = register(session.database.raw(thread)?, ptr::without_provenance_mut(place));
            session.database.check(thread, code)?;
            let mut callbacks = self.callbacks.borrow_mut();
            match known {
                Some(place) => callbacks[place].1 = function.clone(),
                None => callbacks.push((purpose, function.clone())),
            }
            Ok(())
        })
    }
}

/// Why a function that SQLite called gave no result.
pub enum Failure {
    Memory,
    Overflow,
    Missing,
    Other,
}

/// Runs `action` on the function that `place` stands for. Nothing can catch its exception, which is shown if asked for.
pub fn with_callback<T>(
    place: *mut c_void,
    action: impl FnOnce(&mut Thread, &Value) -> PyResult<T>,
) -> Result<T, Failure> {
    let outcome = call_back(|thread, connection| {
        let function = connection.callbacks.borrow().get(place.addr()).map(|entry| entry.1.clone()).unwrap_or_default();
        action(thread, &function).map_err(|raised| {
            let exception = thread.take_exception(raised);
            let failure = match exception.as_value() {
                error if error.is_instance::<exc::MemoryError>() => Failure::Memory,
                error if error.is_instance::<exc::OverflowError>() => Failure::Overflow,
                error if error.is_instance::<exc::AttributeError>() => Failure::Missing,
                _ => Failure::Other,
            };
            if registry(thread).shows_callback_errors.get() {
                thread.report_unraisable_in(
                    thread.restore(exception),
                    "Exception ignored on sqlite3 callback",
                    &function,
                );
            }
            failure
        })
    });
    outcome.unwrap_or(Err(Failure::Other))
}

unsafe extern "C" fn collate(
    place: *mut c_void,
    first_len: i32,
    first: *const c_void,
    second_len: i32,
    second: *const c_void,
) -> i32 {
    let order = with_callback(place, |thread, function| {
        let bytes = |start: *const c_void, len| {
            // SAFETY: SQLite passes that many bytes of each.
            if len > 0 { unsafe { std::slice::from_raw_parts(start.cast(), len as usize) } } else { &[][..] }
        };
        let texts =
            [values::decode(thread, bytes(first, first_len))?, values::decode(thread, bytes(second, second_len))?];
        Ok(ops::call_slice(thread, function, &texts)?.as_int().map_or(0, |order| order.saturate().signum() as i32))
    });
    order.unwrap_or(0)
}

unsafe extern "C" fn authorize(
    place: *mut c_void,
    action: i32,
    first: *const c_char,
    second: *const c_char,
    database: *const c_char,
    trigger: *const c_char,
) -> i32 {
    let verdict = with_callback(place, |thread, function| {
        // SAFETY: SQLite passes null pointers or C strings.
        let details = [first, second, database, trigger].map(|text| thread.value(unsafe { text_at(text) }.as_deref()));
        let verdict = ops::call_slice(thread, function, &[&[Value::from_i32(action)][..], &details].concat())?;
        if verdict.as_int().is_some() { verdict.to(thread) } else { Ok(ffi::SQLITE_DENY) }
    });
    verdict.unwrap_or(ffi::SQLITE_DENY)
}

unsafe extern "C" fn report_progress(place: *mut c_void) -> i32 {
    with_callback(place, |thread, function| ops::call(thread, function, [])?.to::<bool>(thread)).unwrap_or(true).into()
}

unsafe extern "C" fn trace(_event: u32, place: *mut c_void, statement: *mut c_void, plain: *mut c_void) -> i32 {
    // SAFETY: for this event SQLite passes a statement and its text. The expanded text is null or its own to free.
    let sql = unsafe {
        let expanded = ffi::sqlite3_expanded_sql(statement.cast());
        let sql = text_at(expanded).or_else(|| text_at(plain.cast())).map(String::from);
        ffi::sqlite3_free(expanded.cast());
        sql
    };
    // SQLite takes no notice of a failure here.
    let _ = with_callback(place, |thread, function| ops::call(thread, function, [&thread.value(sql)]).map(drop));
    0
}

#[methods(hooks)]
impl Connection {
    /// Define an order of text by a function that compares two strings. None removes it.
    fn create_collation(&self, thread: &mut Thread, name: Name, callback: &Value) -> PyResult<()> {
        self.enter(thread, |_, _| Ok(()))?;
        if !callback.is_none() && !ops::is_callable(thread, callback) {
            bail!(thread, TypeError, "parameter must be callable");
        }
        let compare = (!callback.is_none()).then_some(collate as _);
        // SAFETY: the database is open, and the name is a C string.
        let register = |raw, place| unsafe {
            ffi::sqlite3_create_collation_v2(raw, name.0.as_ptr(), ffi::SQLITE_UTF8, place, compare, None)
        };
        self.register(thread, format!("collation {:?}", name.0), callback, &register)
    }

    /// Have a function allow or deny each thing that a statement would do. None removes it.
    fn set_authorizer(&self, thread: &mut Thread, #[named] authorizer_callback: &Value) -> PyResult<()> {
        let hook = (!authorizer_callback.is_none()).then_some(authorize as _);
        // SAFETY: the database is open.
        self.register(thread, "authorizer".into(), authorizer_callback, &|raw, place| unsafe {
            ffi::sqlite3_set_authorizer(raw, hook, place)
        })
    }

    /// Have a function called after every n steps of a statement, which a true result stops. None removes it.
    fn set_progress_handler(&self, thread: &mut Thread, #[named] progress_handler: &Value, n: i32) -> PyResult<()> {
        let hook = (!progress_handler.is_none()).then_some(report_progress as _);
        self.register(thread, "progress".into(), progress_handler, &|raw, place| {
            // SAFETY: the database is open.
            unsafe { ffi::sqlite3_progress_handler(raw, n, hook, place) };
            ffi::SQLITE_OK
        })
    }

    /// Have a function called with the text of each statement that runs. None removes it.
    fn set_trace_callback(&self, thread: &mut Thread, #[named] trace_callback: &Value) -> PyResult<()> {
        let hook = (!trace_callback.is_none()).then_some(trace as _);
        // SAFETY: the database is open.
        self.register(thread, "trace".into(), trace_callback, &|raw, place| unsafe {
            ffi::sqlite3_trace_v2(raw, ffi::SQLITE_TRACE_STMT, hook, place)
        })
    }
}
