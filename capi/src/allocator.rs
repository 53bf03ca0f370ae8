//! Where the library's memory comes from: mimalloc, or the host.

use crate::status::{pyvm_status, PYVM_MISUSE, PYVM_OK};
use crate::values::HostData;
use mimalloc::MiMalloc;
use pyvm::embed::Metered;
use std::alloc::{GlobalAlloc, Layout};
use std::ffi::c_void;
use std::sync::OnceLock;

/// Returns `size` bytes at a multiple of `alignment`, which is a power of two up to 16384. If it returns null where
/// pyvm cannot do without the memory, the process is aborted: use `pyvm_set_memory_limit` to hold scripts back.
pub type pyvm_allocate = Option<unsafe extern "C" fn(size: usize, alignment: usize, data: *mut c_void) -> *mut c_void>;

/// Takes back a block, given the size and the alignment that it was allocated with.
pub type pyvm_free = Option<unsafe extern "C" fn(block: *mut c_void, size: usize, alignment: usize, data: *mut c_void)>;

struct Host {
    allocate: unsafe extern "C" fn(usize, usize, *mut c_void) -> *mut c_void,
    free: unsafe extern "C" fn(*mut c_void, usize, usize, *mut c_void),
    data: HostData,
}

// SAFETY: the header requires the callbacks to be safe on any thread.
unsafe impl Sync for Host {}

/// Settled by the first allocation, if not before.
static HOST: OnceLock<Option<Host>> = OnceLock::new();

struct Chosen;

#[global_allocator]
static ALLOCATOR: Metered<Chosen> = Metered(Chosen);

#[inline(always)]
fn host() -> Option<&'static Host> {
    HOST.get_or_init(|| None).as_ref()
}

// SAFETY: every block comes from one allocator, and goes back to it.
unsafe impl GlobalAlloc for Chosen {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match host() {
            Some(host) => (host.allocate)(layout.size(), layout.align(), host.data.get()).cast(),
            None => MiMalloc.alloc(layout),
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match host() {
            Some(host) => (host.free)(block.cast(), layout.size(), layout.align(), host.data.get()),
            None => MiMalloc.dealloc(block, layout),
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if host().is_none() {
            return MiMalloc.realloc(block, layout, size);
        }
        let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
        if !moved.is_null() {
            moved.copy_from_nonoverlapping(block, layout.size().min(size));
            self.dealloc(block, layout);
        }
        moved
    }
}

/// Has every VM take its memory from the host. It must come before any other call, and the callbacks must be safe on
/// any thread. C libraries within pyvm, such as SQLite, go on using `malloc`.
#[no_mangle]
pub extern "C" fn pyvm_set_allocator(allocate: pyvm_allocate, free: pyvm_free, data: *mut c_void) -> pyvm_status {
    let host = allocate.zip(free).map(|(allocate, free)| Host { allocate, free, data: HostData::new(data) });
    if host.is_some() && HOST.set(host).is_ok() {
        PYVM_OK
    } else {
        PYVM_MISUSE
    }
}
