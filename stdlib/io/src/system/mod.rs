//! The system calls behind files. A program may name any descriptor, and the system rejects a bad one.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod calls;

pub use calls::{KEPT_FROM_CHILDREN, LAST_WHENCE, locale_encoding};

use pyvm_vm::prelude::*;
use std::io::{ErrorKind, Result};

#[derive(Clone, Copy)]
pub struct Descriptor(i32);

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// One that may be a terminal.
    Device,
    Plain,
}

impl Descriptor {
    pub fn new(number: i32) -> Option<Descriptor> {
        (number >= 0).then_some(Descriptor(number))
    }

    pub fn number(self) -> i32 {
        self.0
    }
}

/// Makes a call, and again after running signal handlers for as long as it is interrupted.
#[inline]
pub fn restarting<T>(thread: &mut Thread, mut call: impl FnMut(&mut Thread) -> Result<T>) -> PyResult<Result<T>> {
    loop {
        match call(thread) {
            Err(error) if error.kind() == ErrorKind::Interrupted => thread.check_interrupts()?,
            outcome => return Ok(outcome),
        }
    }
}

/// Makes a call that reads or writes, and returns its count. `None` if it would block.
#[inline]
pub fn transfer(thread: &mut Thread, call: impl FnMut(&mut Thread) -> Result<usize>) -> PyResult<Option<usize>> {
    match restarting(thread, call)? {
        Ok(count) => Ok(Some(count)),
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        Err(error) => Err(thread.os_error(error, None)),
    }
}
