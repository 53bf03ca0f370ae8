//! `memoryview`.

mod geometry;
mod items;
mod methods;

use crate::buffer::{Buffer, Scalar};
use crate::prelude::*;
use geometry::Geometry;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};

/// A view of another object's memory.
#[class(name = "memoryview", sequence, weakrefs, groups = [comparisons])]
pub struct MemoryView {
    /// All of the exporter's memory. `None` once the view is released.
    memory: RefCell<Option<Buffer>>,
    #[untraced]
    geometry: Geometry,
    #[untraced]
    format: Cow<'static, str>,
    /// What an item is, if the format is one native character.
    #[untraced]
    scalar: Option<Scalar>,
    exports: Cell<usize>,
    hash: Cell<Option<i64>>,
}

fn scalar_of(format: &str) -> Option<Scalar> {
    match format.as_bytes() {
        [code] | [b'@', code] => Scalar::native(*code),
        _ => None,
    }
}

#[allow(unsafe_code)]
impl MemoryView {
    /// A one-dimensional view of `memory`, whose items have a `struct` format and a size above zero.
    pub fn over(memory: Buffer, format: impl Into<Cow<'static, str>>, item_size: usize) -> MemoryView {
        let geometry = Geometry::dense(0, item_size, &[memory.len() / item_size]);
        MemoryView::assemble(memory, geometry, format.into())
    }

    /// As [`over`](Self::over), with any number of dimensions, which `memory` has room for.
    pub fn shaped(memory: Buffer, format: String, item_size: usize, shape: &[usize]) -> MemoryView {
        let geometry = Geometry::dense(0, item_size, shape);
        assert!(item_size > 0 && geometry.byte_len() <= memory.len());
        MemoryView::assemble(memory, geometry, format.into())
    }

    #[inline(always)]
    fn assemble(memory: Buffer, geometry: Geometry, format: Cow<'static, str>) -> MemoryView {
        let (scalar, (exports, hash)) = (scalar_of(&format), Default::default());
        MemoryView { memory: RefCell::new(Some(memory)), geometry, format, scalar, exports, hash }
    }

    pub fn item_size(&self) -> usize {
        self.geometry.item_size
    }

    pub fn dimensions(&self) -> usize {
        self.geometry.axes.len()
    }

    pub fn item_format(&self) -> &str {
        self.format.strip_prefix('@').unwrap_or(&self.format)
    }

    #[inline(always)]
    fn with_exporter<T>(&self, thread: &Thread, action: impl FnOnce(&Buffer) -> T) -> PyResult<T> {
        (self.memory.borrow().as_ref().map(action))
            .ok_or_else(|| raise!(thread, ValueError, "operation forbidden on released memoryview object"))
    }

    #[inline]
    pub(crate) fn memory(&self, thread: &Thread) -> PyResult<Buffer> {
        self.with_exporter(thread, Buffer::clone)
    }

    /// As [`memory`](Self::memory), and `this` cannot be released meanwhile.
    pub(crate) fn lend(thread: &Thread, this: &Obj<MemoryView>) -> PyResult<Buffer> {
        // SAFETY: `release` refuses while the count is above zero.
        this.with_exporter(thread, |memory| unsafe { memory.sublet(this.to_value(), &this.exports) })
    }

    /// A view like this one of `memory`, which is the same memory held in another way.
    pub(crate) fn with_memory(&self, memory: Buffer) -> MemoryView {
        MemoryView::assemble(memory, self.geometry.clone(), self.format.clone())
    }

    pub(crate) fn duplicate(&self, thread: &Thread) -> PyResult<MemoryView> {
        self.memory(thread).map(|memory| self.with_memory(memory))
    }

    /// The part of `memory` that this view shows.
    pub(crate) fn contiguous_part(&self, thread: &Thread, memory: Buffer) -> PyResult<Buffer> {
        match self.geometry.dense_range() {
            Some(range) => Ok(memory.narrow(range)),
            None => bail!(thread, BufferError, "memoryview: underlying buffer is not C-contiguous"),
        }
    }

    /// The items end to end, which takes a copy if they are not so already.
    pub fn gather(&self, thread: &Thread) -> PyResult<Buffer> {
        self.geometry.gather(thread, self.memory(thread)?)
    }

    /// Whether this is a view of `exporter` that nothing has borrowed in turn.
    pub(crate) fn is_unshared_view_of(&self, exporter: &Value) -> bool {
        self.exports.get() == 0 && self.memory.borrow().as_ref().is_some_and(|memory| memory.owner().is(exporter))
    }

    /// `__release_buffer__` of the native object `exporter`.
    pub fn release_from(&self, thread: &Thread, exporter: &Value) -> PyResult<()> {
        if self.memory.borrow().as_ref().is_some_and(|memory| !memory.owner().is(exporter)) {
            bail!(thread, ValueError, "memoryview's buffer does not point to this object");
        }
        self.release(thread)
    }

    /// Lets go of the memory.
    pub fn release(&self, thread: &Thread) -> PyResult<()> {
        match self.exports.get() {
            0 => drop(self.memory.take()),
            1 => bail!(thread, BufferError, "memoryview has 1 exported buffer"),
            count => bail!(thread, BufferError, "memoryview has {count} exported buffers"),
        }
        Ok(())
    }
}
