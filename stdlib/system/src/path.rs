//! Converting between Python's strings and the system's names, which are UTF-8 with stray bytes escaped.

use crate::call::Fd;
use pyvm_vm::codecs;
use pyvm_vm::prelude::*;
use std::ffi::{CStr, CString};

/// `os.fsdecode(name)`
pub fn decode(thread: &mut Thread, name: &[u8]) -> PyResult<Obj<Str>> {
    codecs::decode(thread, name, "utf-8", "surrogateescape")
}

/// `os.fspath(value)`, or `None` if the value is no kind of path.
fn try_fspath(thread: &mut Thread, value: &Value) -> PyResult<Option<Value>> {
    let is_plain = |value: &Value| value.is_instance::<Str>() || value.is_instance::<Bytes>();
    if is_plain(value) {
        return Ok(Some(value.clone()));
    }
    let class = value.class();
    let Some(method) = class.lookup(thread, name!(thread, "__fspath__")).filter(|method| !method.is_none()) else {
        return Ok(None);
    };
    let path = ops::call_bound(thread, &method, value, [])?;
    if !is_plain(&path) {
        bail!(thread, TypeError, "expected {class}.__fspath__() to return str or bytes, not {}", path.class());
    }
    Ok(Some(path))
}

pub fn fspath(thread: &mut Thread, value: &Value) -> PyResult {
    try_fspath(thread, value)?
        .ok_or_else(|| raise!(thread, TypeError, "expected str, bytes or os.PathLike object, not {}", value.class()))
}

/// A `str`, `bytes` or `os.PathLike` argument.
pub struct Path {
    /// The `str` or `bytes`, for error messages.
    pub object: Value,
    name: CString,
}

impl Path {
    fn new(thread: &mut Thread, object: Value) -> PyResult<Path> {
        let bytes = match object.downcast::<Str>() {
            Some(text) => match text.as_ascii() {
                Some(ascii) => CString::new(ascii),
                None => CString::new(codecs::encode(thread, text, "utf-8", "surrogateescape")?.as_slice()),
            },
            None => CString::new(object.to::<&Bytes>(thread)?.as_slice()),
        };
        let name = bytes.map_err(|_| raise!(thread, ValueError, "embedded null byte"))?;
        Ok(Path { object, name })
    }

    pub fn current(thread: &Thread) -> Path {
        Path { object: thread.value("."), name: c".".into() }
    }

    pub fn name(&self) -> &CStr {
        &self.name
    }

    pub fn bytes(&self) -> &[u8] {
        self.name.as_bytes()
    }

    pub fn is_bytes(&self) -> bool {
        self.object.is_instance::<Bytes>()
    }

    /// Another name, as the same type as this one.
    pub fn alike(&self, thread: &mut Thread, name: &[u8]) -> PyResult {
        if self.is_bytes() { Ok(thread.value(name)) } else { decode(thread, name).map(Value::from) }
    }
}

impl FromValue<'_> for Path {
    fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<Path> {
        fspath(thread, value).and_then(|object| Path::new(thread, object))
    }
}

/// A path or an open descriptor.
pub enum Target {
    Named(Path),
    Open(Fd, Value),
}

impl Target {
    pub fn object(&self) -> Option<&Value> {
        Some(match self {
            Target::Named(path) => &path.object,
            Target::Open(_, number) => number,
        })
    }
}

impl FromValue<'_> for Target {
    fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<Target> {
        match try_fspath(thread, value)? {
            Some(object) => Path::new(thread, object).map(Target::Named),
            None if value.class().has_special(thread, Special::Index) => {
                Ok(Target::Open(value.to(thread)?, value.clone()))
            }
            None => {
                bail!(thread, TypeError, "path should be string, bytes, os.PathLike or integer, not {}", value.class())
            }
        }
    }
}
