//! Terminals and pseudo-terminals.
#![allow(unsafe_code)]

use super::fork;
use crate::call::{Fd, FileLike, by_number, checked, or_raise};
use crate::path;
use pyvm_vm::prelude::*;
use rustix::io::{FdFlags, fcntl_setfd};
use std::ptr;

pub struct Terminals;

#[functions("posix")]
impl Terminals {
    /// Return the name of the file that stands for this process's terminal.
    fn ctermid() -> &'static str {
        "/dev/tty"
    }

    /// Return the name of a terminal's file.
    fn ttyname(thread: &mut Thread, fd: Fd) -> PyResult<Obj<Str>> {
        or_raise(thread, rustix::termios::ttyname(fd, Vec::new()))
            .and_then(|name| path::decode(thread, name.as_bytes()))
    }

    /// Return the group that is in a terminal's foreground.
    fn tcgetpgrp(thread: &mut Thread, fd: i32) -> PyResult<i32> {
        by_number!(thread, tcgetpgrp(fd))
    }

    /// Put a group in a terminal's foreground.
    fn tcsetpgrp(thread: &mut Thread, fd: i32, pgid: i32) -> PyResult<()> {
        by_number!(thread, tcsetpgrp(fd, pgid)).map(drop)
    }

    /// Make a pseudo-terminal, and return its two ends.
    fn openpty(thread: &mut Thread) -> PyResult<(i32, i32)> {
        let (mut outer, mut inner) = (0, 0);
        or_raise(
            thread,
            // SAFETY: both descriptors are valid to write, and the rest may be null.
            checked(unsafe { libc::openpty(&mut outer, &mut inner, ptr::null_mut(), ptr::null(), ptr::null()) }),
        )?;
        or_raise(thread, [outer, inner].into_iter().try_for_each(|fd| fcntl_setfd(Fd(fd), FdFlags::CLOEXEC)))?;
        Ok((outer, inner))
    }

    /// Fork, with a new pseudo-terminal as the child's. Return the child's id and the terminal's outer end.
    fn forkpty(thread: &mut Thread) -> PyResult<(i32, i32)> {
        audit!(thread, "os.forkpty");
        let mut outer = -1;
        let child = fork::around(thread, Some("forkpty"), || {
            // SAFETY: the descriptor is valid to write, the rest may be null, and `around` sees to the other threads.
            checked(unsafe { libc::forkpty(&mut outer, ptr::null_mut(), ptr::null(), ptr::null()) })
        })?;
        if child != 0 {
            or_raise(thread, fcntl_setfd(Fd(outer), FdFlags::CLOEXEC))?;
        }
        Ok((child, outer))
    }

    /// Start a session on a terminal, and make that the standard streams.
    fn login_tty(thread: &mut Thread, fd: FileLike) -> PyResult<()> {
        by_number!(thread, login_tty(fd.0.0)).map(drop)
    }

    /// Open the outer end of a new pseudo-terminal.
    fn posix_openpt(thread: &mut Thread, oflag: i32) -> PyResult<i32> {
        by_number!(thread, posix_openpt(oflag | libc::O_CLOEXEC))
    }

    /// Let this user open a pseudo-terminal's inner end.
    fn grantpt(thread: &mut Thread, fd: FileLike) -> PyResult<()> {
        by_number!(thread, grantpt(fd.0.0)).map(drop)
    }

    /// Unlock a pseudo-terminal's inner end.
    fn unlockpt(thread: &mut Thread, fd: FileLike) -> PyResult<()> {
        by_number!(thread, unlockpt(fd.0.0)).map(drop)
    }

    /// Return the name of a pseudo-terminal's inner end.
    fn ptsname(thread: &mut Thread, fd: FileLike) -> PyResult<Obj<Str>> {
        or_raise(thread, rustix::pty::ptsname(fd.0, Vec::new())).and_then(|name| path::decode(thread, name.as_bytes()))
    }

    fn _is_inputhook_installed() -> bool {
        false
    }
}
