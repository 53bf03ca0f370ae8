//! A stretch of mapped memory, which stays in place while buffers of it are held.
#![allow(unsafe_code)]

use crate::call::{checked, last_errno};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use rustix::io::Errno;
use std::cell::Cell;
use std::ops::Range;
use std::ptr;

/// Its start is null once it is unmapped.
pub struct Region {
    start: Cell<*mut libc::c_void>,
    len: Cell<usize>,
    exports: Cell<usize>,
    is_writable: bool,
}

fn mapped(start: *mut libc::c_void) -> Result<*mut libc::c_void, Errno> {
    if start == libc::MAP_FAILED { Err(last_errno()) } else { Ok(start) }
}

impl Region {
    /// `protection` always allows reading, and `flags` never replaces other memory.
    pub fn map(fd: i32, len: usize, offset: i64, protection: i32, flags: i32) -> Result<Region, Errno> {
        // SAFETY: the system chooses the place.
        let start = mapped(unsafe {
            libc::mmap(ptr::null_mut(), len, protection | libc::PROT_READ, flags & !libc::MAP_FIXED, fd, offset)
        })?;
        Ok(Region {
            start: start.into(),
            len: len.into(),
            exports: 0.into(),
            is_writable: protection & libc::PROT_WRITE != 0,
        })
    }

    pub fn is_mapped(&self) -> bool {
        !self.start.get().is_null()
    }

    pub fn is_exported(&self) -> bool {
        self.exports.get() > 0
    }

    pub fn len(&self) -> usize {
        self.len.get()
    }

    /// A buffer of the memory, which is a field of `owner`'s payload.
    pub fn export<T>(&self, owner: &Obj<T>) -> Buffer {
        assert!(ptr::from_ref(self).addr().wrapping_sub(ptr::from_ref::<T>(owner).addr()) < size_of::<T>());
        let memory = ptr::slice_from_raw_parts_mut(self.start.get().cast(), self.len.get());
        // SAFETY: the count is part of the payload, and nothing moves or unmaps the memory while it is above zero.
        unsafe { Buffer::export(owner.to_value(), &self.exports, memory, self.is_writable) }
    }

    pub fn unmap(&self) {
        if self.is_mapped() && !self.is_exported() {
            // SAFETY: nothing refers to the memory.
            unsafe { libc::munmap(self.start.replace(ptr::null_mut()), self.len.take()) };
        }
    }

    pub fn resize(&self, len: usize) -> Result<(), Errno> {
        if self.is_exported() {
            return Err(Errno::BUSY);
        }
        // SAFETY: nothing refers to the memory.
        self.start.set(mapped(unsafe { libc::mremap(self.start.get(), self.len.get(), len, libc::MREMAP_MAYMOVE) })?);
        self.len.set(len);
        Ok(())
    }

    /// Calls `msync` or `madvise` on a part.
    pub fn apply(
        &self,
        call: unsafe extern "C" fn(*mut libc::c_void, usize, i32) -> i32,
        part: Range<usize>,
        choice: i32,
    ) -> Result<(), Errno> {
        assert!(part.start <= part.end && part.end <= self.len());
        // SAFETY: the part lies within the mapping.
        checked(unsafe { call(self.start.get().byte_add(part.start), part.len(), choice) }).map(drop)
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        self.unmap();
    }
}
