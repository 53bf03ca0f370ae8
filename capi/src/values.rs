//! Values and text, as they cross between C and Rust.

use pyvm::embed::{Error, Result, Value};
use std::ffi::{c_char, CStr};

/// None. A `pyvm_value` of all zeros is this.
pub const PYVM_NONE: u32 = 0;
/// A bool, in `as.boolean`.
pub const PYVM_BOOL: u32 = 1;
/// An int that fits in 64 bits, in `as.integer`.
pub const PYVM_INT: u32 = 2;
/// A float, in `as.number`.
pub const PYVM_FLOAT: u32 = 3;
/// Any other object, which its handle keeps alive until `pyvm_release`.
pub const PYVM_OBJECT: u32 = 4;

#[derive(Clone, Copy)]
#[repr(C)]
pub union pyvm_contents {
    pub boolean: bool,
    pub integer: i64,
    pub number: f64,
    pub handle: u64,
}

/// A Python value. Copy it freely: copies share the one handle.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct pyvm_value {
    /// `PYVM_NONE`, `PYVM_BOOL`, `PYVM_INT`, `PYVM_FLOAT` or `PYVM_OBJECT`.
    pub kind: u32,
    pub r#as: pyvm_contents,
}

#[cold]
fn unknown_kind() -> Error {
    Error::misuse("a value is of no known kind")
}

impl pyvm_value {
    #[inline(always)]
    pub(crate) fn of(value: Value) -> pyvm_value {
        // SAFETY: `Value` is laid out as this is.
        unsafe { std::mem::transmute(value) }
    }

    #[inline(always)]
    pub(crate) fn get(self) -> Result {
        // SAFETY: `Value` is laid out as this is, and has a variant for each known kind.
        (self.kind <= PYVM_OBJECT).then(|| unsafe { std::mem::transmute(self) }).ok_or_else(unknown_kind)
    }
}

/// `first` may be null if `count` is zero.
#[inline(always)]
pub(crate) unsafe fn array<'a, T>(first: *const T, count: usize) -> Result<&'a [T]> {
    match (first.is_null(), count) {
        (false, _) => Ok(std::slice::from_raw_parts(first, count)),
        (true, 0) => Ok(&[]),
        (true, _) => Err(null_pointer()),
    }
}

#[inline(always)]
pub(crate) unsafe fn values<'a>(first: *const pyvm_value, count: usize) -> Result<&'a [Value]> {
    let values = array(first, count)?;
    if values.iter().any(|value| value.kind > PYVM_OBJECT) {
        return Err(unknown_kind());
    }
    Ok(std::slice::from_raw_parts(values.as_ptr().cast(), count))
}

#[cold]
pub(crate) fn null_pointer() -> Error {
    Error::misuse("a required pointer is null")
}

pub(crate) fn decode(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|error| Error::new("ValueError", format!("the text is not UTF-8: {error}")))
}

pub(crate) unsafe fn text<'a>(text: *const c_char) -> Result<&'a str> {
    if text.is_null() {
        Err(null_pointer())
    } else {
        decode(CStr::from_ptr(text).to_bytes())
    }
}

/// A pointer of the host's, which it is up to the host to use safely.
#[derive(Clone, Copy)]
pub(crate) struct HostData(*mut std::ffi::c_void);

// SAFETY: the header says which callbacks may run on other threads.
unsafe impl Send for HostData {}

impl HostData {
    pub(crate) fn new(pointer: *mut std::ffi::c_void) -> HostData {
        HostData(pointer)
    }

    pub(crate) fn get(self) -> *mut std::ffi::c_void {
        self.0
    }
}
