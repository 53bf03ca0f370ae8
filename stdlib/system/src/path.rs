//! The arguments that name files.

pub use pyvm_vm::paths::{decode, fspath};

use crate::call::Fd;
use pyvm_vm::paths::{self, try_fspath};
use pyvm_vm::prelude::*;
use std::ffi::{CStr, CString};

/// A `str`, `bytes` or `os.PathLike` argument.
pub struct Path {
    /// The `str` or `bytes`, for error messages.
    pub object: Value,
    name: CString,
}

impl Path {
    fn new(thread: &mut Thread, object: Value) -> PyResult<Path> {
        Ok(Path { name: paths::encode(thread, &object)?, object })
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
    fn from_value(thread: &mut Thread, value: &Value, parameter: Parameter) -> PyResult<Path> {
        match (try_fspath(thread, value)?, parameter.subject()) {
            (Some(object), _) => Path::new(thread, object),
            (None, Some(subject)) => {
                bail!(thread, TypeError, "{subject} should be string, bytes or os.PathLike, not {}", value.class())
            }
            (None, None) => fspath(thread, value).and_then(|object| Path::new(thread, object)),
        }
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
    fn from_value(thread: &mut Thread, value: &Value, parameter: Parameter) -> PyResult<Target> {
        match try_fspath(thread, value)? {
            Some(object) => Path::new(thread, object).map(Target::Named),
            None if value.class().has_special(thread, Special::Index) => {
                crate::call::warn_of_bool(thread, value)?;
                Ok(Target::Open(value.to(thread)?, value.clone()))
            }
            None => {
                let subject = parameter.subject().unwrap_or_else(|| "path".into());
                bail!(
                    thread,
                    TypeError,
                    "{subject} should be string, bytes, os.PathLike or integer, not {}",
                    value.class()
                )
            }
        }
    }
}
