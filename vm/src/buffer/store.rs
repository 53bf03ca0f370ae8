//! Bytes that can be changed, and resized while nothing holds a buffer of them.
#![allow(unsafe_code)]

use super::Buffer;
use crate::Visitor;
use crate::prelude::*;
use crate::types::slice::Span;
use std::cell::{Cell, UnsafeCell};
use std::ops::{Deref, DerefMut, Range};
use std::ptr;

/// The contents of a `bytearray`, an `array` or a `BytesIO`. They are borrowed through the thread.
#[derive(Default)]
pub struct Store {
    contents: UnsafeCell<Resizable>,
    exports: Cell<usize>,
}

/// A vector of bytes whose front can be removed in constant time.
#[derive(Default)]
pub struct Resizable {
    memory: Vec<u8>,
    /// Never more than `memory.len()`.
    removed: usize,
}

impl From<Vec<u8>> for Resizable {
    #[inline]
    fn from(memory: Vec<u8>) -> Resizable {
        Resizable { memory, removed: 0 }
    }
}

impl From<Vec<u8>> for Store {
    #[inline]
    fn from(memory: Vec<u8>) -> Store {
        Store { contents: UnsafeCell::new(memory.into()), exports: Cell::new(0) }
    }
}

impl Store {
    #[inline(always)]
    fn contents<'a>(&'a self, _thread: &'a Thread) -> &'a Resizable {
        // SAFETY: a change would hold the thread exclusively.
        unsafe { &*self.contents.get() }
    }

    #[inline(always)]
    fn contents_mut<'a>(&'a self, _thread: &'a mut Thread) -> &'a mut Resizable {
        // SAFETY: any other borrow would hold the thread.
        unsafe { &mut *self.contents.get() }
    }

    #[inline(always)]
    pub fn bytes<'a>(&'a self, thread: &'a Thread) -> &'a [u8] {
        self.contents(thread)
    }

    #[inline(always)]
    pub fn bytes_mut<'a>(&'a self, thread: &'a mut Thread) -> &'a mut [u8] {
        self.contents_mut(thread)
    }

    #[inline(always)]
    pub fn len(&self, thread: &Thread) -> usize {
        self.bytes(thread).len()
    }

    pub fn capacity(&self, thread: &Thread) -> usize {
        self.contents(thread).memory.capacity()
    }

    #[inline(always)]
    pub fn is_exported(&self) -> bool {
        self.exports.get() > 0
    }

    /// The contents, to be resized by at most `growth` bytes. Raises `BufferError` or `MemoryError`.
    #[inline]
    pub fn resizable<'a>(&'a self, thread: &'a mut Thread, growth: usize) -> PyResult<&'a mut Resizable> {
        if self.is_exported() {
            bail!(thread, BufferError, "Existing exports of data: object cannot be re-sized");
        }
        let memory = &self.contents(thread).memory;
        if growth > memory.capacity() - memory.len() {
            self.reserve(thread, growth)?;
        }
        Ok(self.contents_mut(thread))
    }

    #[inline(never)]
    fn reserve(&self, thread: &mut Thread, growth: usize) -> PyResult<()> {
        thread.check_size(self.len(thread).saturating_add(growth), 1)?;
        let reserved = self.contents_mut(thread).memory.try_reserve(growth);
        reserved.map_err(|error| thread.text_error(error.into()))
    }

    /// Replaces `range`, which must be in range, by `source`.
    #[inline]
    pub fn splice(&self, thread: &mut Thread, range: Range<usize>, source: &Buffer) -> PyResult<()> {
        assert!(range.start <= range.end && range.end <= self.len(thread));
        if range.len() == source.len() {
            // SAFETY: the range has the source's length, and the thread is held exclusively.
            unsafe { source.copy_to(self.memory().cast::<u8>().add(range.start)) };
        } else {
            source.splice_into(self.resizable(thread, source.len().saturating_sub(range.len()))?, range);
        }
        Ok(())
    }

    /// Removes the items that `span` selects, each of `item_size` bytes.
    pub fn remove(&self, thread: &mut Thread, span: Span, item_size: usize) -> PyResult<()> {
        let (Some(first), Some(last)) = (span.positions().next(), span.positions().next_back()) else { return Ok(()) };
        let (start, end) = (first.min(last) * item_size, (first.max(last) + 1) * item_size);
        let (contents, mut kept) = (self.resizable(thread, 0)?, start);
        if span.len > 1 && span.step.abs() > 1 {
            let stride = span.step.unsigned_abs() * item_size;
            for removed in (start..end - item_size).step_by(stride) {
                contents.copy_within(removed + item_size..removed + stride, kept);
                kept += stride - item_size;
            }
        }
        contents.splice(kept..end, &[]);
        Ok(())
    }

    /// Makes the contents `count` copies of themselves.
    pub fn repeat(&self, thread: &mut Thread, count: usize) -> PyResult<()> {
        let len = self.len(thread);
        let total = len.saturating_mul(count);
        if total != len {
            let contents = self.resizable(thread, total.saturating_sub(len))?;
            while contents.len() < total {
                let copied = contents.len().min(total - contents.len());
                contents.memory.extend_from_within(contents.removed..contents.removed + copied);
            }
            contents.resize(total);
        }
        Ok(())
    }

    #[inline(always)]
    fn memory(&self) -> *mut [u8] {
        // SAFETY: only the vector's own fields are read. Its pointer allows writing, as it came from the allocator.
        let Resizable { memory, removed } = unsafe { &*self.contents.get() };
        ptr::slice_from_raw_parts_mut(memory.as_ptr().cast_mut().wrapping_add(*removed), memory.len() - removed)
    }

    /// A writable buffer of these bytes, which are a field of `owner`'s payload.
    #[inline]
    pub fn export<T>(&self, owner: &Obj<T>) -> Buffer {
        assert!(ptr::from_ref(self).addr().wrapping_sub(ptr::from_ref::<T>(owner).addr()) < size_of::<T>());
        // SAFETY: the count is part of the payload, and `resizable` refuses while it is above zero.
        unsafe { Buffer::export(owner.to_value(), &self.exports, self.memory(), true) }
    }
}

impl Trace for Store {
    const HOLDS_VALUES: bool = false;

    fn trace(&self, _: &mut Visitor) {}

    fn sever(&mut self) {}
}

impl Resizable {
    #[inline]
    pub fn push(&mut self, byte: u8) {
        self.memory.push(byte);
    }

    #[inline]
    pub fn extend(&mut self, bytes: &[u8]) {
        self.memory.extend_from_slice(bytes);
    }

    /// Cuts the contents short, or fills them out with zeros.
    pub fn resize(&mut self, len: usize) {
        self.memory.resize(self.removed + len, 0);
        self.give_back();
    }

    /// Replaces `range`, which must be in range, by `bytes`.
    #[inline]
    pub fn splice(&mut self, range: Range<usize>, bytes: &[u8]) {
        let (len, end) = (self.len(), range.start + bytes.len());
        if range.start == len {
            return self.extend(bytes);
        }
        if range.start == 0 && end <= range.end {
            self.removed += range.end - end;
        } else {
            let new_len = len - range.len() + bytes.len();
            self.memory.resize(self.removed + new_len.max(len), 0);
            self.copy_within(range.end..len, end);
            self.memory.truncate(self.removed + new_len);
        }
        self[range.start..end].copy_from_slice(bytes);
        self.give_back();
    }

    /// Keeps the memory in use within a constant factor of the contents.
    fn give_back(&mut self) {
        if self.removed > self.len() {
            self.memory.drain(..std::mem::take(&mut self.removed));
        }
        if self.memory.capacity() / 8 > self.memory.len().max(512) {
            self.memory.shrink_to(self.memory.len() * 2);
        }
    }
}

impl Deref for Resizable {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: `removed` is within the memory.
        unsafe { self.memory.get_unchecked(self.removed..) }
    }
}

impl DerefMut for Resizable {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: `removed` is within the memory.
        unsafe { self.memory.get_unchecked_mut(self.removed..) }
    }
}
