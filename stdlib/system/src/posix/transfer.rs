//! Moving data to and from several buffers, or between two files.
#![allow(unsafe_code)]

use crate::call::{by_number, checked, or_raise, retry, returned};
use pyvm_vm::buffer::{Buffer, WritableBuffer};
use pyvm_vm::prelude::*;
use std::ptr;

/// Buffers as the system takes them.
pub struct Vectors {
    _held: Vec<Buffer>,
    pub entries: Vec<libc::iovec>,
}

impl Vectors {
    pub fn of(thread: &mut Thread, buffers: &Value, writable: bool) -> PyResult<Vectors> {
        let buffers = ops::collect(thread, buffers)?;
        let hold = |item: &Value| {
            if writable { item.to::<WritableBuffer>(thread).map(|item| Buffer::clone(&item)) } else { item.to(thread) }
        };
        let held = buffers.iter().map(hold).collect::<PyResult<Vec<_>>>()?;
        let entries = held
            .iter()
            .map(|buffer| libc::iovec { iov_base: buffer.address().cast(), iov_len: buffer.len() })
            .collect();
        Ok(Vectors { _held: held, entries })
    }
}

type Vectored = unsafe extern "C" fn(i32, *const libc::iovec, i32, i64, i32) -> isize;

fn vectored(
    thread: &mut Thread,
    call: Vectored,
    fd: i32,
    vectors: Vectors,
    offset: i64,
    flags: i32,
) -> PyResult<isize> {
    let count = i32::try_from(vectors.entries.len()).unwrap_or(i32::MAX);
    // SAFETY: the vectors are held, and are writable if the call writes to them.
    retry(thread, None, || checked(unsafe { call(fd, vectors.entries.as_ptr(), count, offset, flags) }))
}

/// Null stands for the file's own position.
fn place(offset: &mut Option<i64>) -> *mut i64 {
    offset.as_mut().map_or(ptr::null_mut(), ptr::from_mut)
}

fn amount(thread: &Thread, count: isize) -> PyResult<usize> {
    usize::try_from(count).map_err(|_| raise!(thread, ValueError, "negative value not allowed"))
}

pub struct Transfer;

#[functions("posix")]
impl Transfer {
    /// Read into several buffers in turn, and return how many bytes came.
    fn readv(thread: &mut Thread, fd: i32, buffers: &Value) -> PyResult<isize> {
        Transfer::preadv(thread, fd, buffers, -1, 0)
    }

    /// As readv(), at an offset.
    fn preadv(thread: &mut Thread, fd: i32, buffers: &Value, offset: i64, #[default(0)] flags: i32) -> PyResult<isize> {
        Vectors::of(thread, buffers, true)
            .and_then(|vectors| vectored(thread, libc::preadv2, fd, vectors, offset, flags))
    }

    /// Write several buffers in turn, and return how many bytes went.
    fn writev(thread: &mut Thread, fd: i32, buffers: &Value) -> PyResult<isize> {
        Transfer::pwritev(thread, fd, buffers, -1, 0)
    }

    /// As writev(), at an offset.
    fn pwritev(
        thread: &mut Thread,
        fd: i32,
        buffers: &Value,
        offset: i64,
        #[default(0)] flags: i32,
    ) -> PyResult<isize> {
        Vectors::of(thread, buffers, false)
            .and_then(|vectors| vectored(thread, libc::pwritev2, fd, vectors, offset, flags))
    }

    /// Copy up to count bytes from one file to another, and return how many went.
    fn sendfile(
        thread: &mut Thread,
        #[named] out_fd: i32,
        in_fd: i32,
        offset: Option<i64>,
        count: isize,
    ) -> PyResult<isize> {
        let mut offset = offset;
        // SAFETY: the offset is null or valid to write.
        retry(thread, None, || checked(unsafe { libc::sendfile(out_fd, in_fd, place(&mut offset), count as usize) }))
    }

    /// Copy up to count bytes between two ordinary files, and return how many went.
    fn copy_file_range(
        thread: &mut Thread,
        #[named] src: i32,
        dst: i32,
        count: isize,
        #[default(None)] offset_src: Option<i64>,
        #[default(None)] offset_dst: Option<i64>,
    ) -> PyResult<isize> {
        let (count, mut from, mut to) = (amount(thread, count)?, offset_src, offset_dst);
        retry(thread, None, || {
            // SAFETY: the offsets are null or valid to write.
            checked(unsafe { libc::copy_file_range(src, place(&mut from), dst, place(&mut to), count, 0) })
        })
    }

    /// Move up to count bytes to or from a pipe, and return how many went.
    fn splice(
        thread: &mut Thread,
        #[named] src: i32,
        dst: i32,
        count: isize,
        #[default(None)] offset_src: Option<i64>,
        #[default(None)] offset_dst: Option<i64>,
        #[default(0)] flags: u32,
    ) -> PyResult<isize> {
        let (count, mut from, mut to) = (amount(thread, count)?, offset_src, offset_dst);
        retry(thread, None, || {
            // SAFETY: the offsets are null or valid to write.
            checked(unsafe { libc::splice(src, place(&mut from), dst, place(&mut to), count, flags) })
        })
    }

    /// Lock, test or unlock part of a file.
    fn lockf(thread: &mut Thread, fd: i32, command: i32, length: i64) -> PyResult<()> {
        audit!(thread, "os.lockf", fd, command, length);
        by_number!(thread, lockf(fd, command, length)).map(drop)
    }

    /// Reserve room on the disk for part of a file.
    fn posix_fallocate(thread: &mut Thread, fd: i32, offset: i64, length: i64) -> PyResult<()> {
        // SAFETY: the call takes no pointers.
        retry(thread, None, || returned(unsafe { libc::posix_fallocate(fd, offset, length) }))
    }

    /// Say how part of a file is going to be used.
    fn posix_fadvise(thread: &mut Thread, fd: i32, offset: i64, length: i64, advice: i32) -> PyResult<()> {
        // SAFETY: the call takes no pointers.
        or_raise(thread, returned(unsafe { libc::posix_fadvise(fd, offset, length, advice) }))
    }

    /// Write all that is waiting to the disks.
    fn sync(thread: &mut Thread) {
        thread.unlocked(rustix::fs::sync);
    }
}
