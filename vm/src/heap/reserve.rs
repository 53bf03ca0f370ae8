//! Running out of memory, where the process has a limit, as a `MemoryError`.
//!
//! Most allocations cannot fail, so some address space is held back for them. When one is refused, the allocator draws
//! on this reserve and tries again, and the program gets its error at the next safe point. A request that is too large
//! for the reserve is tried beforehand, by [`Thread::check_size`](crate::Thread::check_size).

use super::{Heap, Interrupts};
use crate::platform;
use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// Twice the largest request that goes unchecked.
const FULL: usize = 2 * SMALLEST_CHECKED;
/// How much is drawn at a time, and more than an allocator adds to a request.
const SLACK: usize = 1 << 20;
pub(super) const SMALLEST_CHECKED: usize = 16 << 20;

/// A block that is never touched, and so takes no memory.
struct Reserve {
    address: usize,
    size: usize,
    interrupts: &'static AtomicU8,
}

static RESERVE: Mutex<Option<Reserve>> = Mutex::new(None);
static IS_DRAWN_ON: AtomicBool = AtomicBool::new(false);
static OWES_ERROR: AtomicBool = AtomicBool::new(false);
/// Zero until it is needed.
static MACHINE_MEMORY: AtomicUsize = AtomicUsize::new(0);
static IS_LIMITED: AtomicBool = AtomicBool::new(false);

fn layout(size: usize) -> Layout {
    Layout::from_size_align(size, 1).expect("no size here exceeds the machine's memory")
}

impl Reserve {
    fn resize(&mut self, size: usize) -> bool {
        // SAFETY: the block came from `System` with this layout, and the new size is not zero.
        let block = unsafe { System.realloc(ptr::with_exposed_provenance_mut(self.address), layout(self.size), size) };
        if !block.is_null() {
            (self.address, self.size) = (block.expose_provenance(), size);
        }
        !block.is_null()
    }
}

/// Sets the reserve aside. The errors go to the VM of `heap`, which must last as long as the process.
pub fn keep(heap: &'static Heap) {
    // SAFETY: the layout is not empty.
    let address = unsafe { System.alloc(layout(FULL)) }.expose_provenance();
    if let Ok(mut reserve) = RESERVE.lock() {
        *reserve = (address != 0).then(|| Reserve { address, size: FULL, interrupts: heap.interrupt_flags() });
    }
}

/// For a global allocator: makes a request for `size` bytes, and repeats it if the reserve can make room.
#[inline(always)]
pub fn persist(size: usize, request: impl Fn() -> *mut u8) -> *mut u8 {
    let block = request();
    if block.is_null() { draw(size, &request) } else { block }
}

#[cold]
fn draw(size: usize, request: &dyn Fn() -> *mut u8) -> *mut u8 {
    let mut guard = RESERVE.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(reserve) = guard.as_mut().filter(|reserve| size < reserve.size) else { return ptr::null_mut() };
    while reserve.size > SLACK && reserve.resize(reserve.size - SLACK) {
        IS_DRAWN_ON.store(true, Relaxed);
        let block = request();
        if !block.is_null() {
            OWES_ERROR.store(true, Relaxed);
            reserve.interrupts.fetch_or(Interrupts::OVER_BUDGET.bits(), Relaxed);
            return block;
        }
    }
    ptr::null_mut()
}

/// For a global allocator that has freed a large block: fills the reserve, if that leaves the program as much again.
pub fn replenish() {
    if IS_DRAWN_ON.load(Relaxed)
        && let Ok(mut guard) = RESERVE.try_lock()
        && let Some(reserve) = guard.as_mut()
    {
        IS_DRAWN_ON.store(!(reserve.resize(2 * FULL) && reserve.resize(FULL)), Relaxed);
    }
}

/// Whether the reserve has been drawn on since this was last asked.
pub(crate) fn take_error() -> bool {
    OWES_ERROR.swap(false, Relaxed)
}

/// Call this after changing the process's limits.
pub fn forget_limits() {
    MACHINE_MEMORY.store(0, Relaxed);
}

/// No request may exceed the machine's memory: the allocator would grant it, and the kernel kill us later.
pub(super) fn can_allocate(size: usize) -> bool {
    if MACHINE_MEMORY.load(Relaxed) == 0 {
        IS_LIMITED.store(platform::is_memory_limited(), Relaxed);
        MACHINE_MEMORY.store(platform::machine_memory(), Relaxed);
    }
    // SAFETY: the layout is not empty, and the block is freed at once.
    let is_granted = || unsafe {
        let block = std::hint::black_box(System.alloc(layout(size + SLACK)));
        !block.is_null() && {
            System.dealloc(block, layout(size + SLACK));
            true
        }
    };
    size <= MACHINE_MEMORY.load(Relaxed) && (!IS_LIMITED.load(Relaxed) || is_granted())
}
