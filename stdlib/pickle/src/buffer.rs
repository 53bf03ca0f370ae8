//! `PickleBuffer`.

use pyvm_vm::buffer::{self, Buffer};
use pyvm_vm::prelude::*;
use pyvm_vm::types::MemoryView;

/// A buffer that may be passed beside a pickle, and not copied into it.
#[class(name = "pickle.PickleBuffer", weakrefs)]
pub struct PickleBuffer {
    view: Field<Option<Value>>,
}

/// A new `memoryview` of any object that has a buffer.
pub fn view_of(thread: &mut Thread, value: &Value) -> PyResult {
    match buffer::view(thread, value, buffer::flags::FULL_READ_ONLY)? {
        Some(view) => Ok(thread.make(view).into()),
        None => bail!(thread, TypeError, "a bytes-like object is required, not '{}'", value.class()),
    }
}

impl PickleBuffer {
    fn view(&self, thread: &Thread) -> PyResult {
        self.view.get().ok_or_else(|| raise!(thread, ValueError, "operation forbidden on released PickleBuffer object"))
    }

    /// The memory, unless it has gaps or is in reverse order.
    pub fn memory(&self, thread: &mut Thread) -> PyResult<Option<Buffer>> {
        let view = self.view(thread)?;
        let is_contiguous = Buffer::of(thread, &view).catch::<exc::BufferError>(thread)?.is_some();
        if is_contiguous { Buffer::gathered(thread, &view) } else { Ok(None) }
    }
}

#[methods]
impl PickleBuffer {
    fn __new__(class: &Type, thread: &mut Thread, buffer: &Value) -> PyResult<Obj<Self>> {
        view_of(thread, buffer).map(|view| thread.make_as(class, PickleBuffer { view: Field::new(Some(view)) }))
    }

    /// Return a memoryview of the plain bytes, which must be contiguous.
    fn raw(&self, thread: &mut Thread) -> PyResult<Obj<MemoryView>> {
        match self.memory(thread)? {
            Some(memory) => Ok(thread.make(MemoryView::over(memory, "B", 1))),
            None => bail!(thread, BufferError, "cannot extract raw buffer from non-contiguous buffer"),
        }
    }

    /// Let go of the underlying buffer.
    fn release(&self) {
        self.view.take();
    }

    fn __buffer__(&self, thread: &mut Thread, flags: i32) -> PyResult {
        let view = self.view(thread)?;
        if flags & buffer::flags::WRITABLE != 0
            && ops::get_attr(thread, &view, name!(thread, "readonly"))?.to(thread)?
        {
            bail!(thread, BufferError, "Object is not writable.");
        }
        view_of(thread, &view)
    }

    fn __release_buffer__(&self, thread: &mut Thread, buffer: &MemoryView) -> PyResult<()> {
        buffer.release(thread)
    }
}
