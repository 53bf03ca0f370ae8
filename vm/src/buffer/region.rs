//! A stretch of another object's memory, which can neither move nor be freed while it is held.
//!
//! The bytes are borrowed through the thread, as a `Guarded`'s contents are, so no two borrows conflict.
#![allow(unsafe_code)]

use super::Resizable;
use crate::Visitor;
use crate::prelude::*;
use std::ops::{Deref, Range};
use std::{borrow::Cow, cell::Cell, ptr, ptr::NonNull, slice};

#[derive(Clone, Copy, PartialEq)]
enum Access {
    /// Nothing at all can change the bytes.
    Frozen,
    ReadOnly,
    Writable,
}

/// The contiguous memory of a bytes-like object. The object cannot be resized meanwhile.
pub struct Buffer {
    /// Keeps the memory and `exports` alive.
    owner: Value,
    start: *mut u8,
    len: usize,
    exports: Option<NonNull<Cell<usize>>>,
    access: Access,
}

impl Buffer {
    #[inline]
    pub fn of_bytes(bytes: &Obj<Bytes>) -> Buffer {
        let (start, len) = (bytes.as_ptr().cast_mut(), bytes.len());
        Buffer { owner: bytes.to_value(), start, len, exports: None, access: Access::Frozen }
    }

    /// Exports memory, counting the export in `exports` until the result and its clones are dropped.
    ///
    /// # Safety
    /// `exports` is part of `owner`'s payload. While it is above zero the memory stays valid and in place, and
    /// is borrowed only through the thread.
    #[inline]
    pub unsafe fn export(owner: Value, exports: &Cell<usize>, memory: *mut [u8], writable: bool) -> Buffer {
        exports.update(|count| count + 1);
        let start = NonNull::new(memory.cast()).unwrap_or(NonNull::dangling()).as_ptr();
        let access = if writable { Access::Writable } else { Access::ReadOnly };
        Buffer { owner, start, len: memory.len(), exports: Some(exports.into()), access }
    }

    /// The same memory, counted against `owner`.
    ///
    /// # Safety
    /// `exports` is part of `owner`'s payload, which holds `self` while that is above zero.
    pub(crate) unsafe fn sublet(&self, owner: Value, exports: &Cell<usize>) -> Buffer {
        exports.update(|count| count + 1);
        Buffer { owner, exports: Some(exports.into()), ..*self }
    }

    /// The same export, owned by `holder`, which has an unchanging reference to the present owner.
    pub(super) fn through<T>(mut self, holder: &Obj<T>, held: fn(&T) -> &Value) -> Buffer {
        assert!(held(holder).is(&self.owner));
        self.owner = holder.to_value();
        self
    }

    pub fn owner(&self) -> &Value {
        &self.owner
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn is_writable(&self) -> bool {
        self.access == Access::Writable
    }

    /// Where the memory is, for foreign code.
    pub fn address(&self) -> *mut u8 {
        self.start
    }

    #[inline]
    pub fn bytes<'a>(&'a self, _thread: &'a Thread) -> &'a [u8] {
        // SAFETY: the memory is valid while this is held, and a change would hold the thread exclusively.
        unsafe { slice::from_raw_parts(self.start, self.len) }
    }

    /// The bytes in a form that can be kept while Python runs, which is a copy unless they are immutable.
    #[inline]
    pub fn snapshot(&self, thread: &Thread) -> Cow<'_, [u8]> {
        match self.access {
            // SAFETY: the memory is valid while this is held, and never changes.
            Access::Frozen => Cow::Borrowed(unsafe { slice::from_raw_parts(self.start, self.len) }),
            _ => Cow::Owned(self.bytes(thread).to_vec()),
        }
    }

    /// The contents as an exact `bytes`, which is the object itself if it is one.
    pub fn to_bytes(&self, thread: &Thread) -> Obj<Bytes> {
        match self.owner.exact::<Bytes>() {
            Some(bytes) if bytes.len() == self.len => bytes.clone(),
            _ => Bytes::new(thread, self.bytes(thread)),
        }
    }

    /// The part in `range`, which must be in range.
    #[inline]
    pub fn narrow(mut self, range: Range<usize>) -> Buffer {
        assert!(range.start <= range.end && range.end <= self.len);
        (self.start, self.len) = (self.start.wrapping_add(range.start), range.len());
        self
    }

    pub fn read_only(mut self) -> Buffer {
        if self.is_writable() {
            self.access = Access::ReadOnly;
        }
        self
    }

    #[inline]
    pub fn writable(self) -> Option<WritableBuffer> {
        self.is_writable().then_some(WritableBuffer(self))
    }

    /// Replaces `range` of `target` by these bytes.
    #[inline]
    pub(super) fn splice_into(&self, target: &mut Resizable, range: Range<usize>) {
        // SAFETY: a store that can be resized has no exports, so this is other memory, and borrowing it held
        // the thread exclusively.
        target.splice(range, unsafe { slice::from_raw_parts(self.start, self.len) });
    }

    /// Copies these bytes to `target`, which has their length and may overlap them.
    ///
    /// # Safety
    /// `target` can be written, and the caller holds the thread exclusively.
    #[inline]
    pub(super) unsafe fn copy_to(&self, target: *mut u8) {
        // SAFETY: as the caller promises.
        unsafe { ptr::copy(self.start, target, self.len) }
    }
}

impl Clone for Buffer {
    #[inline]
    fn clone(&self) -> Buffer {
        if let Some(exports) = self.exports {
            // SAFETY: the owner keeps its count alive.
            unsafe { exports.as_ref() }.update(|count| count + 1);
        }
        Buffer { owner: self.owner.clone(), ..*self }
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        if let Some(exports) = self.exports {
            // SAFETY: the owner keeps its count alive, and is dropped after this.
            unsafe { exports.as_ref() }.update(|count| count - 1);
        }
    }
}

impl Trace for Buffer {
    const HOLDS_VALUES: bool = true;

    fn trace(&self, visitor: &mut Visitor) {
        visitor.visit(&self.owner);
    }

    fn sever(&mut self) {
        let start = NonNull::dangling().as_ptr();
        *self = Buffer { owner: Value::default(), start, len: 0, exports: None, access: self.access };
    }
}

/// A [`Buffer`] that can be written.
#[derive(Clone, Trace)]
pub struct WritableBuffer(Buffer);

impl WritableBuffer {
    #[inline]
    pub fn bytes_mut<'a>(&'a self, _thread: &'a mut Thread) -> &'a mut [u8] {
        // SAFETY: the memory is valid and writable while this is held, and any other borrow would hold the thread.
        unsafe { slice::from_raw_parts_mut(self.0.start, self.0.len) }
    }

    /// Copies `source`, which must fit and may overlap, to `offset`.
    #[inline]
    pub fn copy_from(&self, thread: &mut Thread, offset: usize, source: &Buffer) {
        assert!(source.len <= self.bytes_mut(thread).len().saturating_sub(offset));
        // SAFETY: it fits, and the thread is held exclusively.
        unsafe { source.copy_to(self.0.start.wrapping_add(offset)) }
    }
}

impl Deref for WritableBuffer {
    type Target = Buffer;

    #[inline]
    fn deref(&self) -> &Buffer {
        &self.0
    }
}
