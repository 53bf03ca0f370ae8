//! What the VM asks of Linux and its kin.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::atomic::AtomicU32;
use std::time::Duration;
use std::{io, ptr};

const PAGE: usize = 4096;

pub(crate) use libc::ESHUTDOWN;

/// The `errno` of an error from the system.
pub fn error_number(error: &io::Error) -> Option<i32> {
    error.raw_os_error()
}

/// The path that [`encode`](crate::paths::encode) has given the bytes of.
pub fn path_of(name: &[u8]) -> PathBuf {
    OsStr::from_bytes(name).into()
}

pub fn machine_memory() -> usize {
    // SAFETY: these calls take no pointers.
    let (pages, page_size) = unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)) };
    (pages as usize).saturating_mul(page_size as usize).min(isize::MAX as usize / 2)
}

/// Whether the system may refuse a request that the machine has memory for.
pub fn is_memory_limited() -> bool {
    [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().any(|resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the call writes only to `limit`.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur != libc::RLIM_INFINITY
    })
}

/// Has a read of `bytes`, which are part of the executable, make no other pages resident. Linux would map up to 2 MB
/// around it, but stops at the edge of a range that has been given advice of its own.
pub fn isolate(bytes: &'static [u8]) {
    let slack = bytes.as_ptr().addr() % PAGE;
    // SAFETY: the advice changes no contents. If it is refused, more pages are resident.
    unsafe {
        libc::madvise(bytes.as_ptr().wrapping_sub(slack).cast_mut().cast(), bytes.len() + slack, libc::MADV_NOHUGEPAGE)
    };
}

/// Makes memory that is about to be written resident with one call, rather than a fault for each page of it.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub(crate) fn prefault(start: *mut u8, len: usize) {
    // SAFETY: the advice changes no contents. If it is refused, the pages come as they are written.
    #[cfg(target_os = "linux")]
    unsafe {
        let slack = start.addr() % PAGE;
        libc::madvise(start.wrapping_sub(slack).cast(), len + slack, libc::MADV_POPULATE_WRITE)
    };
}

/// Has a call of a seldom used function make only a little of the executable resident, by isolating every other stripe
/// of its code.
#[cfg(target_os = "linux")]
pub fn stripe_code() {
    const STRIPE: usize = 128 * 1024;
    /// The code that every program runs comes first, and needs none.
    const COMMON: usize = 16;
    // The first call reads the list of mappings, which is about to get long.
    stacker::remaining_stack();
    // SAFETY: the kernel gives the address and the number of the program's headers, which describe mapped memory.
    unsafe {
        let first = ptr::with_exposed_provenance::<libc::Elf64_Phdr>(libc::getauxval(libc::AT_PHDR) as usize);
        let headers = std::slice::from_raw_parts(first, libc::getauxval(libc::AT_PHNUM) as usize);
        let Some(own) = headers.iter().find(|header| header.p_type == libc::PT_PHDR) else { return };
        for code in headers.iter().filter(|header| header.p_type == libc::PT_LOAD && header.p_flags & libc::PF_X != 0) {
            let start =
                first.wrapping_byte_sub(own.p_vaddr as usize).wrapping_byte_add(code.p_vaddr as usize).cast::<u8>();
            std::slice::from_raw_parts(start, code.p_memsz as usize)
                .chunks(STRIPE)
                .skip(COMMON)
                .step_by(2)
                .for_each(isolate);
        }
    }
}

pub fn thread_ident() -> u64 {
    // SAFETY: the call takes no pointers.
    unsafe { libc::pthread_self() }
}

/// Starts a thread and returns its ident. Rust's own threads take locks that a fork could leave held.
///
/// # Safety
/// `body` may be run on another thread.
pub unsafe fn start_thread(stack_size: usize, body: Box<dyn FnOnce()>) -> io::Result<u64> {
    extern "C" fn run(body: *mut libc::c_void) -> *mut libc::c_void {
        // SAFETY: this is the box that `start_thread` gave up.
        (unsafe { Box::from_raw(body.cast::<Box<dyn FnOnce()>>()) })();
        ptr::null_mut()
    }
    let body = Box::into_raw(Box::new(body));
    // SAFETY: the attributes are initialized before use, and the box goes either to the thread or back here.
    unsafe {
        let (mut attributes, mut ident) = std::mem::zeroed();
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_setstacksize(&mut attributes, stack_size);
        libc::pthread_attr_setdetachstate(&mut attributes, libc::PTHREAD_CREATE_DETACHED);
        let error = libc::pthread_create(&mut ident, &attributes, run, body.cast());
        libc::pthread_attr_destroy(&mut attributes);
        if error != 0 {
            drop(Box::from_raw(body));
            return Err(io::Error::from_raw_os_error(error));
        }
        Ok(ident)
    }
}

/// Sleeps while `word` is `seen`, until [`wake`], a signal or the time limit.
#[cfg(any(target_os = "linux", target_os = "android"))]
pub fn wait_for_change(word: &AtomicU32, seen: u32, limit: Option<Duration>) {
    let limit =
        limit.map(|limit| libc::timespec { tv_sec: limit.as_secs() as _, tv_nsec: limit.subsec_nanos().into() });
    let (operation, limit) =
        (libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG, limit.as_ref().map_or(ptr::null(), ptr::from_ref));
    // SAFETY: the word and the limit are valid to read.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation, seen, limit) };
}

#[cfg(any(target_os = "linux", target_os = "android"))]
pub fn wake(word: &AtomicU32, count: i32) {
    // SAFETY: the word is only a key.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG, count) };
}
