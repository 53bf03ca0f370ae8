//! Linux's descriptors for counters, timers, memory and processes.
#![allow(unsafe_code)]

use crate::call::{Fd, FileLike, by_number, checked, or_raise, retry};
use crate::path::Path;
use crate::time;
use pyvm_vm::prelude::*;
use rustix::fd::IntoRawFd;
use rustix::{fs, io};

fn nanoseconds(timer: libc::itimerspec) -> (i128, i128) {
    [timer.it_value, timer.it_interval]
        .map(|time| i128::from(time.tv_sec) * 1_000_000_000 + i128::from(time.tv_nsec))
        .into()
}

fn seconds((delay, interval): (i128, i128)) -> (f64, f64) {
    (delay as f64 / 1e9, interval as f64 / 1e9)
}

const STOPPED: libc::itimerspec = {
    let zero = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    libc::itimerspec { it_interval: zero, it_value: zero }
};

pub struct SpecialFiles;

#[functions("posix")]
impl SpecialFiles {
    /// Return the descriptor of a new counter.
    fn eventfd(thread: &mut Thread, #[named] initval: u32, #[default(libc::EFD_CLOEXEC)] flags: i32) -> PyResult<i32> {
        by_number!(thread, eventfd(initval, flags))
    }

    /// Wait until a counter is above zero, and take from it.
    fn eventfd_read(thread: &mut Thread, #[named] fd: FileLike) -> PyResult<u64> {
        let mut count = [0; 8];
        retry(thread, None, || io::read(fd.0, &mut count)).map(|_| u64::from_ne_bytes(count))
    }

    /// Add to a counter.
    fn eventfd_write(thread: &mut Thread, #[named] fd: FileLike, value: u64) -> PyResult<()> {
        retry(thread, None, || io::write(fd.0, &value.to_ne_bytes())).map(drop)
    }

    /// Return the descriptor of a new timer.
    fn timerfd_create(
        thread: &mut Thread,
        clockid: i32,
        #[keyword]
        #[default(0)]
        flags: i32,
    ) -> PyResult<i32> {
        by_number!(thread, timerfd_create(clockid, flags | libc::TFD_CLOEXEC))
    }

    /// Start or stop a timer, and return its former delay and interval.
    fn timerfd_settime(
        thread: &mut Thread,
        fd: FileLike,
        #[keyword]
        #[default(0)]
        flags: i32,
        #[default(0.0)] initial: f64,
        #[default(0.0)] interval: f64,
    ) -> PyResult<(f64, f64)> {
        let [initial, interval] = [initial, interval].map(|time| (time * 1e9).floor() as i64);
        SpecialFiles::timerfd_settime_ns(thread, fd, flags, initial, interval).map(seconds)
    }

    /// As timerfd_settime(), in nanoseconds.
    fn timerfd_settime_ns(
        thread: &mut Thread,
        fd: FileLike,
        #[keyword]
        #[default(0)]
        flags: i32,
        #[default(0)] initial: i64,
        #[default(0)] interval: i64,
    ) -> PyResult<(i128, i128)> {
        let (mut new, mut old) = (STOPPED, STOPPED);
        for (field, length) in [(&mut new.it_value, initial), (&mut new.it_interval, interval)] {
            let time = time::timespec(thread, length.into())?;
            (field.tv_sec, field.tv_nsec) = (time.tv_sec, time.tv_nsec);
        }
        // SAFETY: both timers are valid.
        or_raise(thread, checked(unsafe { libc::timerfd_settime(fd.0.0, flags, &new, &mut old) }))
            .map(|_| nanoseconds(old))
    }

    /// Return a timer's delay and interval.
    fn timerfd_gettime(thread: &mut Thread, fd: FileLike) -> PyResult<(f64, f64)> {
        SpecialFiles::timerfd_gettime_ns(thread, fd).map(seconds)
    }

    /// As timerfd_gettime(), in nanoseconds.
    fn timerfd_gettime_ns(thread: &mut Thread, fd: FileLike) -> PyResult<(i128, i128)> {
        let mut timer = STOPPED;
        // SAFETY: the timer is valid to write.
        or_raise(thread, checked(unsafe { libc::timerfd_gettime(fd.0.0, &mut timer) })).map(|_| nanoseconds(timer))
    }

    /// Return the descriptor of a new file that lies in memory and has no path.
    fn memfd_create(
        thread: &mut Thread,
        #[named] name: Path,
        #[default(libc::MFD_CLOEXEC)] flags: u32,
    ) -> PyResult<i32> {
        or_raise(thread, fs::memfd_create(name.name(), fs::MemfdFlags::from_bits_retain(flags)))
            .map(IntoRawFd::into_raw_fd)
    }

    /// Return a descriptor that refers to a process.
    fn pidfd_open(thread: &mut Thread, #[named] pid: i32, #[default(0)] flags: u32) -> PyResult<i64> {
        by_number!(thread, syscall(libc::SYS_pidfd_open, pid, flags))
    }

    /// Make a file of any kind, such as a device.
    fn mknod(
        thread: &mut Thread,
        #[named] path: Path,
        #[default(384)] mode: i32,
        #[default(0)] device: u64,
        #[keyword]
        #[default(None)]
        dir_fd: Option<Fd>,
    ) -> PyResult<()> {
        retry(thread, None, || {
            // SAFETY: the path is a C string.
            checked(unsafe { libc::mknodat(Fd::or_current(dir_fd).0, path.name().as_ptr(), mode as u32, device) })
        })
        .map(drop)
    }

    /// Return up to so many random bytes.
    fn getrandom(thread: &mut Thread, #[named] size: isize, #[default(0)] flags: u32) -> PyResult<Vec<u8>> {
        let size = or_raise(thread, usize::try_from(size).map_err(|_| io::Errno::INVAL))?;
        thread.check_size(size, 1)?;
        let (mut data, flags) = (vec![0; size], rustix::rand::GetRandomFlags::from_bits_retain(flags));
        let count = retry(thread, None, || rustix::rand::getrandom(&mut data[..], flags))?;
        data.truncate(count);
        Ok(data)
    }
}
