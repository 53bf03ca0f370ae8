//! Converting between Python's values and the five kinds that SQLite stores.

use crate::registry;
use libsqlite3_sys as ffi;
use pyvm_vm::buffer::{self, Buffer};
use pyvm_vm::codecs;
use pyvm_vm::prelude::*;
use std::borrow::Cow;

/// What objects are adapted to before they are stored.
#[class(name = "sqlite3.PrepareProtocol")]
pub struct PrepareProtocol;

#[methods]
impl PrepareProtocol {
    fn __new__(_class: &Type, thread: &mut Thread, _args: Args) -> Obj<PrepareProtocol> {
        thread.make(PrepareProtocol)
    }
}

/// Tries a registered adapter, then the protocol's `__adapt__`, and then the object's `__conform__`.
pub fn adapt(thread: &mut Thread, object: &Value, protocol: &Value) -> PyResult<Option<Value>> {
    if let Some(adapter) = registry(thread).adapters.get(thread, &thread.value((object.class(), protocol)))? {
        return ops::call(thread, &adapter, [object]).map(Some);
    }
    for (asked, method, argument) in
        [(protocol, name!(thread, "__adapt__"), object), (object, name!(thread, "__conform__"), protocol)]
    {
        if let Some(method) = ops::lookup_attr(thread, asked, method)?
            && let Some(adapted) = ops::call(thread, &method, [argument]).catch::<exc::TypeError>(thread)?
            && !adapted.is_none()
        {
            return Ok(Some(adapted));
        }
    }
    Ok(None)
}

pub enum Stored<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(Cow<'a, str>),
    Blob(Buffer),
}

impl Stored<'_> {
    /// `None` if the value is of no kind that SQLite stores.
    pub fn of<'a>(thread: &mut Thread, value: &'a Value) -> PyResult<Option<Stored<'a>>> {
        Ok(Some(if value.is_none() {
            Stored::Null
        } else if let Some(int) = value.as_int() {
            let too_large = |_| raise!(thread, OverflowError, "Python int too large to convert to SQLite INTEGER");
            Stored::Integer(int.saturate().try_into().map_err(too_large)?)
        } else if let Some(float) = value.as_float() {
            Stored::Real(float)
        } else if let Some(text) = value.downcast::<Str>() {
            Stored::Text(text.to_utf8(thread)?)
        } else if buffer::is_supported(thread, value) {
            Stored::Blob(value.to(thread)?)
        } else {
            return Ok(None);
        }))
    }
}

/// The contents of a value as bytes, which last until it changes.
///
/// # Safety
/// `value` is valid, and the database's lock is held.
pub unsafe fn bytes_of<'a>(value: *mut ffi::sqlite3_value) -> &'a [u8] {
    // SAFETY: as the caller promises. Text that is stored as UTF-16 has to be converted first.
    unsafe {
        let is_text = ffi::sqlite3_value_type(value) == ffi::SQLITE_TEXT;
        let start = if is_text { ffi::sqlite3_value_text(value) } else { ffi::sqlite3_value_blob(value).cast() };
        if start.is_null() { &[] } else { std::slice::from_raw_parts(start, ffi::sqlite3_value_bytes(value) as usize) }
    }
}

pub fn decode(thread: &mut Thread, text: &[u8]) -> PyResult {
    Str::if_ascii(thread, text).map_or_else(|| codecs::decode(thread, text, "utf-8", "strict"), Ok).map(Value::from)
}

/// # Safety
/// As for [`bytes_of`].
pub unsafe fn to_python(
    thread: &mut Thread,
    value: *mut ffi::sqlite3_value,
    text: &dyn Fn(&mut Thread, &[u8]) -> PyResult,
) -> PyResult {
    // SAFETY: as the caller promises.
    unsafe {
        Ok(match ffi::sqlite3_value_type(value) {
            ffi::SQLITE_INTEGER => thread.value(ffi::sqlite3_value_int64(value)),
            ffi::SQLITE_FLOAT => thread.value(ffi::sqlite3_value_double(value)),
            ffi::SQLITE_TEXT => text(thread, bytes_of(value))?,
            ffi::SQLITE_BLOB => thread.value(bytes_of(value)),
            _ => Value::default(),
        })
    }
}
