//! SQL functions that are written in Python.

use crate::Name;
use crate::connection::Connection;
use crate::errors::{self, OperationalError, misuse};
use crate::hooks::{Failure, with_callback};
use crate::values::{self, Stored};
use libsqlite3_sys::{self as ffi, sqlite3_context as Context, sqlite3_value as Argument};
use pyvm_vm::prelude::*;

/// One call of a function by SQLite.
#[derive(Clone, Copy)]
struct Call {
    context: *mut Context,
    count: i32,
    arguments: *mut *mut Argument,
}

// SAFETY, for every block below: a `Call` is made only from what SQLite passed, and is used before returning to it.
#[expect(clippy::undocumented_unsafe_blocks, reason = "one comment covers them all")]
impl Call {
    fn bare(context: *mut Context) -> Call {
        Call { context, count: 0, arguments: std::ptr::null_mut() }
    }

    fn arguments(self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        (0..self.count as usize)
            .map(|index| unsafe { values::to_python(thread, *self.arguments.add(index), &values::decode) })
            .collect()
    }

    fn answer(self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        let Some(stored) = Stored::of(thread, value)? else {
            return Err(misuse(
                thread,
                format!("User-defined functions cannot return '{}' values to SQLite", value.class()),
            ));
        };
        let (context, copy) = (self.context, ffi::SQLITE_TRANSIENT());
        unsafe {
            match stored {
                Stored::Null => ffi::sqlite3_result_null(context),
                Stored::Integer(number) => ffi::sqlite3_result_int64(context, number),
                Stored::Real(number) => ffi::sqlite3_result_double(context, number),
                Stored::Text(text) => ffi::sqlite3_result_text64(
                    context,
                    text.as_ptr().cast(),
                    text.len() as u64,
                    copy,
                    ffi::SQLITE_UTF8 as u8,
                ),
                Stored::Blob(bytes) => {
                    ffi::sqlite3_result_blob64(context, bytes.address().cast(), bytes.len() as u64, copy)
                }
            }
        }
        Ok(())
    }

    /// Runs `action` on the Python function, and says whether it succeeded. If not, SQLite hears of `method`.
    fn run(self, method: Option<&str>, action: &dyn Fn(&mut Thread, &Value) -> PyResult<()>) -> bool {
        let Err(failure) = with_callback(unsafe { ffi::sqlite3_user_data(self.context) }, action) else { return true };
        let message = match (&failure, method) {
            (_, None) => "user-defined function raised exception".into(),
            (Failure::Missing, Some(method)) => format!("user-defined aggregate's '{method}' method not defined"),
            (_, Some(method)) => format!("user-defined aggregate's '{method}' method raised error"),
        };
        unsafe {
            match failure {
                Failure::Memory => ffi::sqlite3_result_error_nomem(self.context),
                Failure::Overflow => ffi::sqlite3_result_error_toobig(self.context),
                _ => ffi::sqlite3_result_error(self.context, message.as_ptr().cast(), message.len() as i32),
            }
        }
        false
    }

    /// Where the aggregate's instance is kept. SQLite zeroes the place, and that is `None`.
    fn instance<'a>(self) -> Option<&'a Field<Option<Value>>> {
        unsafe {
            ffi::sqlite3_aggregate_context(self.context, size_of::<Value>() as i32)
                .cast::<Field<Option<Value>>>()
                .as_ref()
        }
    }

    /// Calls a method of the aggregate's instance, which is made first if there is none.
    fn aggregate(self, method: &str, answers: bool) {
        let Some(place) = self.instance() else { return };
        if place.is_some()
            || self
                .run(Some("__init__"), &|thread, class| ops::call(thread, class, []).map(|made| place.set(Some(made))))
        {
            self.run(Some(method), &|thread, _| {
                let instance = if method == "finalize" { place.take() } else { place.get() }.unwrap_or_default();
                let (method, arguments) =
                    (ops::get_attr(thread, &instance, &thread.intern(method))?, self.arguments(thread)?);
                let result = ops::call_slice(thread, &method, &arguments)?;
                if answers { self.answer(thread, &result) } else { Ok(()) }
            });
        }
    }
}

unsafe extern "C" fn scalar(context: *mut Context, count: i32, arguments: *mut *mut Argument) {
    let call = Call { context, count, arguments };
    call.run(None, &|thread, function| {
        let arguments = call.arguments(thread)?;
        ops::call_slice(thread, function, &arguments).and_then(|result| call.answer(thread, &result))
    });
}

unsafe extern "C" fn step(context: *mut Context, count: i32, arguments: *mut *mut Argument) {
    Call { context, count, arguments }.aggregate("step", false);
}

unsafe extern "C" fn inverse(context: *mut Context, count: i32, arguments: *mut *mut Argument) {
    Call { context, count, arguments }.aggregate("inverse", false);
}

unsafe extern "C" fn value(context: *mut Context) {
    Call::bare(context).aggregate("value", true);
}

unsafe extern "C" fn finalize(context: *mut Context) {
    if let Some(place) = Call::bare(context).instance().filter(|place| place.is_some()) {
        Call::bare(context).aggregate("finalize", true);
        // It is still there only if no call was allowed, and then this thread has the turn.
        if place.is_some() {
            place.set(None);
        }
    }
}

enum Kind {
    Scalar { flags: i32 },
    Aggregate,
    Window,
}

impl Connection {
    fn define(&self, thread: &mut Thread, Name(name): Name, count: i32, function: &Value, kind: Kind) -> PyResult<()> {
        let most = self.getlimit(thread, ffi::SQLITE_LIMIT_FUNCTION_ARG)?;
        if !(-1..=most).contains(&count) {
            return Err(misuse(thread, format!("the number of arguments must be between -1 and {most}, not {count}")));
        }
        let (text, utf8) = (name.as_ptr(), ffi::SQLITE_UTF8);
        // SAFETY: the database is open, and the name is a C string.
        let register = |raw, place| unsafe {
            match kind {
                Kind::Scalar { flags } => ffi::sqlite3_create_function_v2(
                    raw,
                    text,
                    count,
                    utf8 | flags,
                    place,
                    Some(scalar),
                    None,
                    None,
                    None,
                ),
                Kind::Aggregate => ffi::sqlite3_create_function_v2(
                    raw,
                    text,
                    count,
                    utf8,
                    place,
                    None,
                    Some(step),
                    Some(finalize),
                    None,
                ),
                Kind::Window if function.is_none() => {
                    ffi::sqlite3_create_window_function(raw, text, count, utf8, place, None, None, None, None, None)
                }
                Kind::Window => ffi::sqlite3_create_window_function(
                    raw,
                    text,
                    count,
                    utf8,
                    place,
                    Some(step),
                    Some(finalize),
                    Some(value),
                    Some(inverse),
                    None,
                ),
            }
        };
        let outcome = self.register(thread, format!("function {name:?} {count}"), function, &register);
        outcome
            .catch::<errors::Error>(thread)?
            .ok_or_else(|| errors::raise::<OperationalError>(thread, "Error creating function"))
    }
}

#[methods(functions)]
impl Connection {
    /// Define an SQL function.
    fn create_function(
        &self,
        thread: &mut Thread,
        #[named] name: Name,
        narg: i32,
        func: &Value,
        #[keyword]
        #[default(false)]
        deterministic: bool,
    ) -> PyResult<()> {
        self.define(
            thread,
            name,
            narg,
            func,
            Kind::Scalar { flags: if deterministic { ffi::SQLITE_DETERMINISTIC } else { 0 } },
        )
    }

    /// Define an aggregate by a class with the methods step and finalize.
    fn create_aggregate(
        &self,
        thread: &mut Thread,
        #[named] name: Name,
        n_arg: i32,
        aggregate_class: &Value,
    ) -> PyResult<()> {
        self.define(thread, name, n_arg, aggregate_class, Kind::Aggregate)
    }

    /// Define a window function by a class with the methods step, inverse, value and finalize. None removes it.
    fn create_window_function(
        &self,
        thread: &mut Thread,
        name: Name,
        num_params: i32,
        aggregate_class: &Value,
    ) -> PyResult<()> {
        self.define(thread, name, num_params, aggregate_class, Kind::Window)
    }
}
