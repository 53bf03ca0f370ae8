//! The buffer protocol: reaching the memory of any bytes-like object.
//!
//! A native class takes part by keeping its bytes in a [`Store`], and defining `__buffer__` with
//! [`MemoryView::over`] and `__release_buffer__` with [`MemoryView::release_from`].

mod region;
mod scalar;
mod store;

pub use region::{Buffer, WritableBuffer};
pub use scalar::{Misfit, Scalar};
pub use store::{Resizable, Store};

use crate::native::Native;
use crate::prelude::*;
use crate::types::{ByteArray, MemoryView};

/// The `flags` of `__buffer__`.
pub mod flags {
    pub const SIMPLE: i32 = 0;
    pub const WRITABLE: i32 = 1;
    pub const FULL_READ_ONLY: i32 = 0x11c;
}

/// Whether `value` is bytes-like.
#[inline]
pub fn is_supported(thread: &Thread, value: &Value) -> bool {
    value.downcast::<Bytes>().is_some() || exporter(thread, value).is_some()
}

fn exporter(thread: &Thread, value: &Value) -> Option<Value> {
    value.class().lookup(thread, name!(thread, "__buffer__")).filter(|method| !method.is_none())
}

/// The `__release_buffer__` of `value`, if it is written in Python.
fn releaser(thread: &Thread, value: &Value) -> Option<Value> {
    value
        .class()
        .lookup(thread, name!(thread, "__release_buffer__"))
        .filter(|method| method.downcast::<Native>().is_none())
}

/// Holds what a Python class's `__buffer__` returned, and hands it back once nothing uses it.
#[class(name = "_buffer_wrapper", finalizer)]
pub(crate) struct Loan {
    lender: Value,
    view: Obj<MemoryView>,
}

#[methods]
impl Loan {
    fn __del__(&self, thread: &mut Thread) -> PyResult<()> {
        if let Some(method) = releaser(thread, &self.lender) {
            ops::call_bound(thread, &method, &self.lender, [self.view.as_value()])?;
        }
        // A view of the lender's own memory would go on preventing its resizing.
        if self.view.is_unshared_view_of(&self.lender) { self.view.release(thread) } else { Ok(()) }
    }
}

/// A new view of `value`'s memory, whatever its layout. `None` if it is not bytes-like.
pub fn view(thread: &mut Thread, value: &Value, flags: i32) -> PyResult<Option<MemoryView>> {
    if let Some(view) = value.exact::<MemoryView>() {
        return view.duplicate(thread).map(Some);
    }
    if let Some(buffer) = Buffer::of_plain(value) {
        return Ok(Some(MemoryView::over(buffer, "B", 1)));
    }
    let Some(method) = exporter(thread, value) else { return Ok(None) };
    let Ok(view) = ops::call_bound(thread, &method, value, [&Value::from_i32(flags)])?.into_obj::<MemoryView>() else {
        bail!(thread, TypeError, "__buffer__ returned non-memoryview object");
    };
    if method.downcast::<Native>().is_some() && releaser(thread, value).is_none() {
        return view.duplicate(thread).map(Some);
    }
    let memory = MemoryView::lend(thread, &view)?;
    let loan = thread.make(Loan { lender: value.clone(), view: view.clone() });
    Ok(Some(view.with_memory(memory.through(&loan, |loan| loan.view.as_value()))))
}

impl Buffer {
    #[inline(always)]
    fn of_plain(value: &Value) -> Option<Buffer> {
        match value.exact::<Bytes>() {
            Some(bytes) => Some(Buffer::of_bytes(bytes)),
            None => value.exact::<ByteArray>().map(ByteArray::export),
        }
    }

    /// The memory of `value`, which must be contiguous. `None` if it is not bytes-like.
    #[inline]
    pub fn of(thread: &mut Thread, value: &Value) -> PyResult<Option<Buffer>> {
        Buffer::of_plain(value).map_or_else(|| Buffer::of_other(thread, value, flags::SIMPLE), |plain| Ok(Some(plain)))
    }

    fn of_other(thread: &mut Thread, value: &Value, flags: i32) -> PyResult<Option<Buffer>> {
        if let Some(view) = value.exact::<MemoryView>() {
            return view.contiguous_part(thread, MemoryView::lend(thread, view)?).map(Some);
        }
        view(thread, value, flags)?.map(|view| view.contiguous_part(thread, view.memory(thread)?)).transpose()
    }

    /// As [`of`](Self::of), but memory that is not contiguous is copied.
    pub fn gathered(thread: &mut Thread, value: &Value) -> PyResult<Option<Buffer>> {
        if let Some(plain) = Buffer::of_plain(value) {
            return Ok(Some(plain));
        }
        view(thread, value, flags::FULL_READ_ONLY)?.map(|view| view.gather(thread)).transpose()
    }

    /// As [`of`](Self::of), where a `str` stands for its UTF-8.
    pub fn of_text_or_bytes(thread: &mut Thread, value: &Value) -> PyResult<Buffer> {
        match value.downcast::<Str>() {
            Some(text) => Ok(Buffer::of_bytes(&crate::codecs::encode(thread, text, "utf-8", "strict")?)),
            None => value.to(thread),
        }
    }
}

impl FromValue<'_> for Buffer {
    #[inline(always)]
    fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        match value.exact::<Bytes>() {
            Some(bytes) => Ok(Buffer::of_bytes(bytes)),
            None => required(thread, value),
        }
    }
}

#[inline(never)]
fn required(thread: &mut Thread, value: &Value) -> PyResult<Buffer> {
    Buffer::of(thread, value)?
        .ok_or_else(|| raise!(thread, TypeError, "a bytes-like object is required, not '{}'", value.class()))
}

impl FromValue<'_> for WritableBuffer {
    fn from_value(thread: &mut Thread, value: &Value, parameter: Parameter) -> PyResult<Self> {
        let buffer = match Buffer::of_plain(value) {
            Some(plain) => Some(plain),
            None => Buffer::of_other(thread, value, flags::WRITABLE).catch::<exc::Exception>(thread)?.flatten(),
        };
        buffer
            .and_then(Buffer::writable)
            .ok_or_else(|| parameter.mismatch(thread, &"read-write bytes-like object", value))
    }
}
