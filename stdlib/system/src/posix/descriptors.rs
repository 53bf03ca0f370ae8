//! Calls on open files.
#![allow(unsafe_code)]

use super::files::permissions;
use crate::call::{Fd, FileLike, checked, restart, retry};
use crate::path::Path;
use pyvm_vm::buffer::{Buffer, WritableBuffer};
use pyvm_vm::prelude::*;
use pyvm_vm::struct_sequence;
use rustix::fd::IntoRawFd;
use rustix::fs::{self, OFlags};
use rustix::io::{self, Errno, FdFlags};
use rustix::{pipe, rand, termios};
use std::mem::MaybeUninit;

struct_sequence! {
    /// The size of a terminal's window, in characters.
    pub struct TerminalSize = "os.terminal_size" ["columns", "lines"]
}

/// Reads once, up to `length` bytes.
fn read_with(
    thread: &mut Thread,
    length: isize,
    read: impl Fn(&mut [MaybeUninit<u8>]) -> Result<usize, Errno>,
) -> PyResult<Vec<u8>> {
    let length = usize::try_from(length).map_err(|_| thread.os_error(Errno::INVAL.into(), None))?;
    thread.check_size(length, 1)?;
    let mut data = Vec::with_capacity(length);
    let count = retry(thread, None, || read(&mut data.spare_capacity_mut()[..length]))?;
    // SAFETY: the call filled that many bytes.
    unsafe { data.set_len(count) };
    Ok(data)
}

pub struct Descriptors;

#[functions("posix")]
impl Descriptors {
    /// Open a file and return its descriptor.
    fn open(
        thread: &mut Thread,
        #[named] path: Path,
        flags: i32,
        #[default(511)] mode: i32,
        #[keyword]
        #[default(None)]
        dir_fd: Option<Fd>,
    ) -> PyResult<i32> {
        audit!(thread, "open", &path.object, (), flags);
        let flags = OFlags::from_bits_retain(flags as u32) | OFlags::CLOEXEC;
        retry(thread, Some(&path.object), || fs::openat(Fd::or_current(dir_fd), path.name(), flags, permissions(mode)))
            .map(IntoRawFd::into_raw_fd)
    }

    /// Close a descriptor.
    fn close(thread: &mut Thread, #[named] fd: i32) -> PyResult<()> {
        // SAFETY: descriptors are the program's to close. A failed close is never tried again.
        checked(unsafe { libc::close(fd) }).map(drop).map_err(|errno| thread.os_error(errno.into(), None))
    }

    /// Close the descriptors from fd_low up to, but not including, fd_high, ignoring errors.
    fn closerange(fd_low: i32, fd_high: i32) {
        let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current.unwrap_or(u64::MAX);
        for fd in (fd_low.max(0)..fd_high).take_while(|&fd| (fd as u64) < limit) {
            // SAFETY: descriptors are the program's to close.
            unsafe { libc::close(fd) };
        }
    }

    /// Return a second descriptor for the same file.
    fn dup(thread: &mut Thread, fd: Fd) -> PyResult<i32> {
        retry(thread, None, || io::fcntl_dupfd_cloexec(fd, 0)).map(IntoRawFd::into_raw_fd)
    }

    /// Make fd2 a descriptor for the same file as fd.
    fn dup2(thread: &mut Thread, #[named] fd: i32, fd2: i32, #[default(true)] inheritable: bool) -> PyResult<i32> {
        // SAFETY: descriptors are the program's to replace.
        let duplicate =
            || unsafe { if inheritable { libc::dup2(fd, fd2) } else { libc::dup3(fd, fd2, libc::O_CLOEXEC) } };
        retry(thread, None, || checked(duplicate()))
    }

    /// Read up to length bytes.
    fn read(thread: &mut Thread, fd: Fd, length: isize) -> PyResult<Vec<u8>> {
        read_with(thread, length, |data| Ok(io::read(fd, data)?.0.len()))
    }

    /// Read up to length bytes at an offset, without moving the file's position.
    fn pread(thread: &mut Thread, fd: Fd, length: isize, offset: i64) -> PyResult<Vec<u8>> {
        read_with(thread, length, |data| Ok(io::pread(fd, data, offset as u64)?.0.len()))
    }

    /// Read into a buffer, and return how many bytes came.
    fn readinto(thread: &mut Thread, fd: Fd, buffer: WritableBuffer) -> PyResult<usize> {
        restart(thread, None, |thread| thread.unlocked_writing(&buffer, |bytes| io::read(fd, bytes)))
    }

    /// Write some of the data, and return how many bytes went.
    fn write(thread: &mut Thread, fd: Fd, data: Buffer) -> PyResult<usize> {
        restart(thread, None, |thread| thread.unlocked_reading(&data, |bytes| io::write(fd, bytes)))
    }

    /// Write at an offset, without moving the file's position.
    fn pwrite(thread: &mut Thread, fd: Fd, data: Buffer, offset: i64) -> PyResult<usize> {
        let data = data.snapshot(thread);
        retry(thread, None, || io::pwrite(fd, &data, offset as u64))
    }

    /// Move a file's position, and return the new one.
    fn lseek(thread: &mut Thread, fd: i32, position: i64, whence: i32) -> PyResult<i64> {
        // SAFETY: the call takes no pointers.
        retry(thread, None, || checked(unsafe { libc::lseek(fd, position, whence) }))
    }

    /// Cut or extend an open file to a length.
    fn ftruncate(thread: &mut Thread, fd: Fd, length: i64) -> PyResult<()> {
        audit!(thread, "os.truncate", fd.0, length);
        retry(thread, None, || fs::ftruncate(fd, length as u64))
    }

    /// Wait until a file is on the disk.
    fn fsync(thread: &mut Thread, #[named] fd: FileLike) -> PyResult<()> {
        retry(thread, None, || fs::fsync(fd.0))
    }

    /// Wait until a file's data is on the disk.
    fn fdatasync(thread: &mut Thread, #[named] fd: FileLike) -> PyResult<()> {
        retry(thread, None, || fs::fdatasync(fd.0))
    }

    /// Change an open file's permissions.
    fn fchmod(thread: &mut Thread, #[named] fd: Fd, mode: i32) -> PyResult<()> {
        audit!(thread, "os.chmod", fd.0, mode, -1);
        retry(thread, None, || fs::fchmod(fd, permissions(mode)))
    }

    /// Make an open folder the working one.
    fn fchdir(thread: &mut Thread, #[named] fd: FileLike) -> PyResult<()> {
        audit!(thread, "os.chdir", fd.0.0);
        retry(thread, None, || rustix::process::fchdir(fd.0))
    }

    /// Make a pipe, and return its reading and writing ends.
    fn pipe(thread: &mut Thread) -> PyResult<(i32, i32)> {
        Descriptors::pipe2(thread, libc::O_CLOEXEC)
    }

    /// Make a pipe with the given flags.
    fn pipe2(thread: &mut Thread, flags: i32) -> PyResult<(i32, i32)> {
        let (reader, writer) =
            retry(thread, None, || pipe::pipe_with(pipe::PipeFlags::from_bits_retain(flags as u32)))?;
        Ok((reader.into_raw_fd(), writer.into_raw_fd()))
    }

    /// Say whether a descriptor stays open in programs that this one starts.
    fn get_inheritable(thread: &mut Thread, fd: Fd) -> PyResult<bool> {
        retry(thread, None, || io::fcntl_getfd(fd)).map(|flags| !flags.contains(FdFlags::CLOEXEC))
    }

    /// Choose whether a descriptor stays open in programs that this one starts.
    fn set_inheritable(thread: &mut Thread, fd: Fd, inheritable: i32) -> PyResult<()> {
        retry(thread, None, || io::fcntl_setfd(fd, if inheritable != 0 { FdFlags::empty() } else { FdFlags::CLOEXEC }))
    }

    /// Say whether reads and writes wait.
    fn get_blocking(thread: &mut Thread, fd: Fd) -> PyResult<bool> {
        retry(thread, None, || fs::fcntl_getfl(fd)).map(|flags| !flags.contains(OFlags::NONBLOCK))
    }

    /// Choose whether reads and writes wait.
    fn set_blocking(thread: &mut Thread, fd: Fd, blocking: bool) -> PyResult<()> {
        retry(thread, None, || io::ioctl_fionbio(fd, !blocking))
    }

    /// Say whether a descriptor is a terminal.
    fn isatty(fd: Fd) -> bool {
        termios::isatty(fd)
    }

    /// Return a terminal's encoding, or None for any other file.
    fn device_encoding(#[named] fd: Fd) -> Option<&'static str> {
        termios::isatty(fd).then_some("utf-8")
    }

    /// Return the size of a terminal's window.
    fn get_terminal_size(thread: &mut Thread, #[default(Fd(1))] fd: Fd) -> PyResult {
        let size = retry(thread, None, || termios::tcgetwinsize(fd))?;
        Ok(TerminalSize::create(thread, &[thread.value(size.ws_col), thread.value(size.ws_row)]))
    }

    /// Return random bytes that are fit for keys.
    fn urandom(thread: &mut Thread, size: isize) -> PyResult<Vec<u8>> {
        let Ok(size) = usize::try_from(size) else { bail!(thread, ValueError, "negative argument not allowed") };
        thread.check_size(size, 1)?;
        let (mut data, mut filled) = (vec![0; size], 0);
        while filled < size {
            filled += retry(thread, None, || rand::getrandom(&mut data[filled..], rand::GetRandomFlags::empty()))?;
        }
        Ok(data)
    }
}
