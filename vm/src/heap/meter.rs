//! Counting all that a VM allocates, the buffers of its lists and dicts included, so that a host can limit it.

use super::{Heap, Interrupts};
use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

/// Atomic, since a thread that has given up its turn still allocates.
#[derive(Default)]
pub struct Meter {
    used: AtomicIsize,
    ceiling: AtomicIsize,
}

/// Spares a process that meters nothing the cost of finding [`CHARGED`].
static IS_IN_USE: AtomicBool = AtomicBool::new(false);

thread_local! {
    static CHARGED: Cell<Option<&'static Heap>> = const { Cell::new(None) };
}

impl Meter {
    /// The bytes that were allocated, less those that were freed, while this was being charged.
    pub fn used(&self) -> usize {
        self.balance().max(0) as usize
    }

    /// As [`used`](Self::used). It is negative if older blocks have been freed.
    pub fn balance(&self) -> isize {
        self.used.load(Relaxed)
    }

    pub fn set_ceiling(&self, bytes: usize) {
        self.ceiling.store(bytes.try_into().unwrap_or(isize::MAX), Relaxed);
    }

    pub fn has_room_for(&self, bytes: usize) -> bool {
        self.used().saturating_add(bytes) <= self.ceiling.load(Relaxed) as usize
    }

    /// Has what this system thread allocates charged to `heap`. Returns the one that was charged before.
    pub fn charge_to(heap: Option<&'static Heap>) -> Option<&'static Heap> {
        if heap.is_some() && !IS_IN_USE.load(Relaxed) {
            IS_IN_USE.store(true, Relaxed);
        }
        CHARGED.replace(heap)
    }

    pub(crate) fn charged() -> Option<&'static Heap> {
        CHARGED.get()
    }
}

#[inline(always)]
fn charge(bytes: isize) {
    if IS_IN_USE.load(Relaxed)
        && let Some(heap) = CHARGED.get()
        && heap.meter.used.fetch_add(bytes, Relaxed) + bytes > heap.meter.ceiling.load(Relaxed)
        && bytes > 0
    {
        heap.interrupt(Interrupts::OVER_BUDGET);
    }
}

#[inline(always)]
fn granted(block: *mut u8, bytes: isize) -> *mut u8 {
    if !block.is_null() {
        charge(bytes);
    }
    block
}

/// Wraps a program's global allocator, so that its VMs can have memory limits.
pub struct Metered<A>(pub A);

// SAFETY: every request goes to `A` as it is.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Metered<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as the caller promises.
        granted(unsafe { self.0.alloc(layout) }, layout.size() as isize)
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as the caller promises.
        granted(unsafe { self.0.alloc_zeroed(layout) }, layout.size() as isize)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        charge(-(layout.size() as isize));
        // SAFETY: as the caller promises.
        unsafe { self.0.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as the caller promises.
        granted(unsafe { self.0.realloc(block, layout, size) }, size as isize - layout.size() as isize)
    }
}
