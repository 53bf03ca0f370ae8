//! Linux's way to wait for many files.
#![allow(unsafe_code)]

use super::milliseconds_left;
use crate::call::{FileLike, by_number, checked, or_raise, retry};
use crate::time;
use pyvm_vm::prelude::*;
use pyvm_vm::threads::Patience;
use std::cell::Cell;

/// A set of files to wait for, which the kernel keeps. Its descriptor is -1 once it is closed.
#[class(name = "select.epoll")]
pub struct Epoll(Cell<i32>);

impl Drop for Epoll {
    fn drop(&mut self) {
        self.close();
    }
}

impl Epoll {
    fn change(&self, thread: &mut Thread, operation: i32, file: FileLike, events: u32) -> PyResult<()> {
        let (own, mut event) = (self.fileno(thread)?, libc::epoll_event { events, u64: file.0.0 as u64 });
        // SAFETY: the event is valid to read.
        or_raise(thread, checked(unsafe { libc::epoll_ctl(own, operation, file.0.0, &mut event) })).map(drop)
    }
}

#[methods]
impl Epoll {
    fn __new__(
        _class: &Type,
        thread: &mut Thread,
        #[named]
        #[default(-1)]
        sizehint: i32,
        #[default(0)] flags: i32,
    ) -> PyResult<Obj<Epoll>> {
        if sizehint != -1 && sizehint <= 0 {
            bail!(thread, ValueError, "negative sizehint");
        } else if flags != 0 && flags != libc::EPOLL_CLOEXEC {
            bail!(thread, OSError, "invalid flags");
        }
        by_number!(thread, epoll_create1(libc::EPOLL_CLOEXEC)).map(|fd| thread.make(Epoll(fd.into())))
    }

    /// Take over the descriptor of such a set.
    #[classmethod]
    fn fromfd(_class: &Type, thread: &mut Thread, fd: i32) -> Obj<Epoll> {
        thread.make(Epoll(fd.into()))
    }

    /// Close the descriptor.
    fn close(&self) {
        if let fd @ 0.. = self.0.replace(-1) {
            // SAFETY: the descriptor was this object's own.
            unsafe { libc::close(fd) };
        }
    }

    #[getter]
    fn closed(&self) -> bool {
        self.0.get() < 0
    }

    /// Return the descriptor.
    fn fileno(&self, thread: &mut Thread) -> PyResult<i32> {
        if self.closed() { bail!(thread, ValueError, "I/O operation on closed epoll object") } else { Ok(self.0.get()) }
    }

    /// Watch a file for the given events.
    fn register(&self, thread: &mut Thread, #[named] fd: FileLike, #[default(7)] eventmask: i64) -> PyResult<()> {
        self.change(thread, libc::EPOLL_CTL_ADD, fd, eventmask as u32)
    }

    /// Change the events that a file is watched for.
    fn modify(&self, thread: &mut Thread, #[named] fd: FileLike, eventmask: i64) -> PyResult<()> {
        self.change(thread, libc::EPOLL_CTL_MOD, fd, eventmask as u32)
    }

    /// Stop watching a file.
    fn unregister(&self, thread: &mut Thread, #[named] fd: FileLike) -> PyResult<()> {
        self.change(thread, libc::EPOLL_CTL_DEL, fd, 0)
    }

    /// Wait up to so many seconds, and return each ready descriptor with its events.
    fn poll(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(None)]
        timeout: Option<&Value>,
        #[default(-1)] maxevents: i32,
    ) -> PyResult<Vec<Value>> {
        let length = timeout.map(|timeout| time::nanoseconds(thread, timeout, time::away_from_zero)).transpose()?;
        let (own, patience): (_, Patience) = (self.fileno(thread)?, super::poll_patience(thread, length)?);
        let most = match maxevents {
            -1 => 1023,
            1.. => maxevents.min(1 << 20),
            _ => bail!(thread, ValueError, "maxevents must be greater than 0, got {maxevents}"),
        };
        let mut events = Vec::<libc::epoll_event>::with_capacity(most as usize);
        // SAFETY: there is room for that many events, and the call says how many it wrote.
        unsafe {
            let count = retry(thread, None, || {
                checked(libc::epoll_wait(own, events.as_mut_ptr(), most, milliseconds_left(patience)))
            })?;
            events.set_len(count as usize);
        }
        Ok(events.into_iter().map(|event| thread.value((event.u64 as i32, { event.events }))).collect())
    }

    fn __enter__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<Obj<Epoll>> {
        this.fileno(thread).map(|_| this.clone())
    }

    fn __exit__(&self, #[rest] _exception: &[Value]) {
        self.close();
    }
}
