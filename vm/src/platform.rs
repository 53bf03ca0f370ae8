//! The little that the VM itself asks of the operating system.
#![allow(unsafe_code)]

/// The most memory that the process could ever have: the machine's, or its own limit if that is lower.
#[cfg(unix)]
pub fn memory_limit() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: these calls write only to `limit`.
    let (pages, page_size) = unsafe {
        libc::getrlimit(libc::RLIMIT_AS, &mut limit);
        (libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE))
    };
    (pages as usize).saturating_mul(page_size as usize).min(limit.rlim_cur as usize).min(isize::MAX as usize / 2)
}

#[cfg(not(unix))]
pub fn memory_limit() -> usize {
    1 << 40
}
