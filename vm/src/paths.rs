//! Converting between Python's paths and the system's names, which are UTF-8 with stray bytes escaped.

use crate::codecs;
use crate::prelude::*;
use std::ffi::{CStr, CString};

/// `os.fsdecode(name)`
pub fn decode(thread: &mut Thread, name: &[u8]) -> PyResult<Obj<Str>> {
    codecs::decode(thread, name, "utf-8", "surrogateescape")
}

/// A `str` or `bytes` as the system takes it.
pub fn encode(thread: &mut Thread, name: &Value) -> PyResult<CString> {
    let encoded;
    let bytes = match name.downcast::<Str>() {
        Some(text) if let Some(ascii) = text.as_ascii() => ascii.as_bytes(),
        Some(text) => {
            encoded = codecs::encode(thread, text, "utf-8", "surrogateescape")?;
            encoded.as_slice()
        }
        None => name.to::<&Bytes>(thread)?.as_slice(),
    };
    thread.check_size(bytes.len(), 1)?;
    CString::new(bytes).map_err(|_| raise!(thread, ValueError, "embedded null byte"))
}

/// `os.fspath(value)`, or `None` if the value is no kind of path.
pub fn try_fspath(thread: &mut Thread, value: &Value) -> PyResult<Option<Value>> {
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
        let (class, found) = (class.name(thread), path.class().name(thread));
        bail!(thread, TypeError, "expected {class}.__fspath__() to return str or bytes, not {found}");
    }
    Ok(Some(path))
}

pub fn fspath(thread: &mut Thread, value: &Value) -> PyResult {
    try_fspath(thread, value)?.ok_or_else(|| {
        raise!(thread, TypeError, "expected str, bytes or os.PathLike object, not {}", value.class().name(thread))
    })
}

/// What a path in the embedded library is. That lies below the program's own file, so the system can only ever say
/// of such a path that it is not in a directory.
pub enum Embedded {
    File(Vec<u8>),
    Folder(Vec<&'static str>),
}

pub type EmbeddedFinder = fn(&Thread, &Str) -> Option<Embedded>;

#[derive(Default)]
struct Finder(std::cell::Cell<Option<EmbeddedFinder>>);

pub fn set_embedded_finder(thread: &Thread, finder: EmbeddedFinder) {
    thread.state::<Finder>().0.set(Some(finder));
}

pub fn find_embedded(thread: &mut Thread, name: &CStr) -> Option<Embedded> {
    let path = decode(thread, name.to_bytes()).ok()?;
    thread.state::<Finder>().0.get()?(thread, &path)
}
