//! What the VM asks of Windows. `unix.rs` describes each function.

use std::ffi::c_void;
use std::io::{self, ErrorKind};
use std::os::windows::io::AsRawHandle;
use std::path::PathBuf;
use std::sync::atomic::AtomicU32;
use std::time::Duration;

#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn GetCurrentThreadId() -> u32;
    fn GetThreadId(thread: *mut c_void) -> u32;
}

#[link(name = "synchronization")]
unsafe extern "system" {
    fn WaitOnAddress(address: *const u32, seen: *const u32, size: usize, milliseconds: u32) -> i32;
    safe fn WakeByAddressSingle(address: *const u32);
    safe fn WakeByAddressAll(address: *const u32);
}

/// Only Winsock has this error.
pub(crate) const ESHUTDOWN: i32 = 10058;

pub fn error_number(error: &io::Error) -> Option<i32> {
    error.raw_os_error().map(|_| match error.kind() {
        ErrorKind::AlreadyExists => libc::EEXIST,
        ErrorKind::BrokenPipe => libc::EPIPE,
        ErrorKind::DirectoryNotEmpty => libc::ENOTEMPTY,
        ErrorKind::IsADirectory => libc::EISDIR,
        ErrorKind::NotADirectory => libc::ENOTDIR,
        ErrorKind::NotFound => libc::ENOENT,
        ErrorKind::PermissionDenied => libc::EACCES,
        ErrorKind::StorageFull => libc::ENOSPC,
        _ => libc::EINVAL,
    })
}

pub fn path_of(name: &[u8]) -> PathBuf {
    String::from_utf8_lossy(name).into_owned().into()
}

pub fn machine_memory() -> usize {
    1 << 40
}

/// Windows never promises more memory than it has.
pub fn is_memory_limited() -> bool {
    true
}

/// Windows takes no such advice.
pub fn isolate(_bytes: &'static [u8]) {}

pub fn thread_ident() -> u64 {
    GetCurrentThreadId().into()
}

struct Body(Box<dyn FnOnce()>);

// SAFETY: the caller of `start_thread` promises it.
unsafe impl Send for Body {}

/// # Safety
/// `body` may be run on another thread.
pub unsafe fn start_thread(stack_size: usize, body: Box<dyn FnOnce()>) -> io::Result<u64> {
    let (body, run) = (Body(body), |body: Body| body.0());
    let started = std::thread::Builder::new().stack_size(stack_size).spawn(move || run(body))?;
    // SAFETY: the handle is open until `started` is dropped.
    Ok(unsafe { GetThreadId(started.as_raw_handle()) }.into())
}

pub fn wait_for_change(word: &AtomicU32, seen: u32, limit: Option<Duration>) {
    const FOREVER: u32 = u32::MAX;
    let limit = limit.map_or(FOREVER, |limit| limit.as_micros().div_ceil(1000).try_into().unwrap_or(FOREVER - 1));
    // SAFETY: both words are valid to read.
    unsafe { WaitOnAddress(word.as_ptr(), &seen, size_of::<u32>(), limit) };
}

pub fn wake(word: &AtomicU32, count: i32) {
    if count == 1 { WakeByAddressSingle(word.as_ptr()) } else { WakeByAddressAll(word.as_ptr()) }
}

pub(crate) fn prefault(_start: *mut u8, _len: usize) {}
