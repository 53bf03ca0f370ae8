//! The system calls behind files. A program may name any descriptor, and the kernel rejects a bad one.
#![allow(unsafe_code)]

use crate::errors::system_error;
use pyvm_vm::prelude::*;
use rustix::fd::{BorrowedFd, RawFd};
use rustix::io::{Errno, Result};
use std::ffi::CStr;

#[derive(Clone, Copy)]
pub struct Descriptor(RawFd);

impl Descriptor {
    pub fn new(number: RawFd) -> Option<Descriptor> {
        (number >= 0).then_some(Descriptor(number))
    }

    pub fn number(self) -> RawFd {
        self.0
    }

    pub fn borrow(&self) -> BorrowedFd<'_> {
        // SAFETY: the number is not negative, and Python leaves it to the program to keep it open.
        unsafe { BorrowedFd::borrow_raw(self.0) }
    }

    /// Appends up to `most` bytes, within the capacity that `out` has.
    pub fn read_into(self, out: &mut Vec<u8>, most: usize) -> Result<usize> {
        let spare = out.spare_capacity_mut();
        let most = most.min(spare.len());
        let count = rustix::io::read(self.borrow(), &mut spare[..most])?.0.len();
        // SAFETY: the call filled that many bytes.
        unsafe { out.set_len(out.len() + count) };
        Ok(count)
    }

    pub fn seek(self, offset: i64, whence: i32) -> Result<i64> {
        // SAFETY: it takes only numbers. Unlike rustix, it passes on every `whence`.
        match unsafe { libc::lseek(self.0, offset, whence) } {
            -1 => Err(Errno::from_io_error(&std::io::Error::last_os_error()).unwrap_or(Errno::INVAL)),
            position => Ok(position),
        }
    }

    pub fn close(self) -> Result<()> {
        // SAFETY: the file that owned the descriptor has forgotten it.
        unsafe { rustix::io::try_close(self.0) }
    }
}

/// Makes a call, and again after running signal handlers for as long as it is interrupted.
#[inline]
pub fn restarting<T>(thread: &mut Thread, mut call: impl FnMut(&mut Thread) -> Result<T>) -> PyResult<Result<T>> {
    loop {
        match call(thread) {
            Err(Errno::INTR) => thread.check_interrupts()?,
            outcome => return Ok(outcome),
        }
    }
}

/// Makes a call that reads or writes, and returns its count. `None` if it would block.
#[inline]
pub fn transfer(thread: &mut Thread, call: impl FnMut(&mut Thread) -> Result<usize>) -> PyResult<Option<usize>> {
    match restarting(thread, call)? {
        Ok(count) => Ok(Some(count)),
        Err(Errno::AGAIN) => Ok(None),
        Err(errno) => Err(system_error(thread, errno, None)),
    }
}

/// The encoding of the current locale, where the C locale counts as UTF-8.
pub fn locale_encoding() -> String {
    // SAFETY: the result is a C string, which is copied at once.
    match unsafe { CStr::from_ptr(libc::nl_langinfo(libc::CODESET)) }.to_str() {
        Ok("" | "ANSI_X3.4-1968") | Err(_) => "UTF-8".into(),
        Ok(encoding) => encoding.into(),
    }
}
