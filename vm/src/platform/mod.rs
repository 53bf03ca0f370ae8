//! The little that the VM itself asks of the operating system and the processor.
#![allow(unsafe_code)]

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::*;

/// Writes `word` twice, with one store where the processor can.
///
/// # Safety
/// `target` has room for two words.
#[inline(always)]
pub(crate) unsafe fn write_twice(target: *mut u64, word: u64) {
    // SAFETY: as the caller promises. Every x86-64 processor has SSE2.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::x86_64::_mm_storeu_si128(target.cast(), std::arch::x86_64::_mm_set1_epi64x(word as i64));
        #[cfg(not(target_arch = "x86_64"))]
        target.cast::<[u64; 2]>().write([word; 2]);
    }
}
