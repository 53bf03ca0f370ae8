//! The binary's allocator: mimalloc, behind a cache of small blocks for each thread.
//!
//! Programs make and drop the buffers of lists, dicts and sets all the time. Rust says how large a block is when it
//! frees one, so these can be reused in a few instructions, without finding their page.

use mimalloc::MiMalloc;
use pyvm_vm::heap::{ledger, reserve};
use std::alloc::{GlobalAlloc, Layout, System};
use std::{cell::Cell, ptr};

const GRAIN: usize = 16;
const LARGEST: usize = 512;
/// Blocks from this size up come from the system, which grows them in place and joins them when they are freed.
/// Mimalloc would keep every buffer that a growing one has left behind.
const HUGE: usize = 128 << 10;
const BLOCKS_OF_A_SIZE: usize = 16;

/// Free blocks of one size, linked through their first words.
struct Shelf {
    first: Cell<*mut u8>,
    /// Zero until the thread has arranged to empty its shelves, and once it has emptied them.
    room: Cell<usize>,
}

struct Emptier;

thread_local! {
    static SHELVES: [Shelf; LARGEST / GRAIN] =
        const { [const { Shelf { first: Cell::new(ptr::null_mut()), room: Cell::new(0) } }; LARGEST / GRAIN] };
    static HAS_EMPTIER: Cell<bool> = const { Cell::new(false) };
    static EMPTIER: Emptier = const { Emptier };
}

impl Shelf {
    #[inline(always)]
    fn take(&self) -> Option<*mut u8> {
        let block = self.first.get();
        // SAFETY: a shelved block starts with the next one's address.
        self.first.set(*unsafe { block.cast::<*mut u8>().as_ref() }?);
        self.room.update(|room| room + 1);
        Some(block)
    }
}

impl Drop for Emptier {
    fn drop(&mut self) {
        Emptier::close_shelves();
    }
}

impl Emptier {
    fn close_shelves() {
        SHELVES.with(|shelves| {
            for (number, shelf) in shelves.iter().enumerate() {
                // SAFETY: shelved blocks come from mimalloc, and nothing uses them.
                std::iter::from_fn(|| shelf.take()).for_each(|block| unsafe { give_back(block, layout_of(number)) });
                shelf.room.set(0);
            }
        });
    }
}

#[inline(always)]
fn shelf_for(layout: Layout) -> Option<usize> {
    let number = layout.size().wrapping_sub(1) / GRAIN;
    (number < LARGEST / GRAIN && layout.align() <= GRAIN).then_some(number)
}

#[inline(always)]
fn layout_of(shelf: usize) -> Layout {
    // SAFETY: the size is small, and the alignment a power of two.
    unsafe { Layout::from_size_align_unchecked((shelf + 1) * GRAIN, GRAIN) }
}

#[inline(never)]
fn fetch(shelf: usize) -> *mut u8 {
    if ledger::is_kept() {
        // With no shelves, every block comes and goes by a path that tells the ledger.
        if HAS_EMPTIER.replace(false) {
            Emptier::close_shelves();
        }
    } else if !HAS_EMPTIER.replace(true) && EMPTIER.try_with(|_| ()).is_ok() {
        SHELVES.with(|shelves| shelves.iter().for_each(|shelf| shelf.room.set(BLOCKS_OF_A_SIZE)));
    }
    let size = layout_of(shelf).size();
    // SAFETY: the layout is not empty.
    recorded(reserve::persist(size, || unsafe { MiMalloc.alloc(layout_of(shelf)) }), size)
}

/// Tells `tracemalloc` of a new block.
#[inline(always)]
fn recorded(block: *mut u8, size: usize) -> *mut u8 {
    if ledger::is_kept() {
        ledger::note_allocated(block.addr(), size);
    }
    block
}

/// # Safety
/// As for [`GlobalAlloc::alloc`].
#[inline(never)]
unsafe fn fetch_unshelved(layout: Layout) -> *mut u8 {
    // SAFETY: as the caller promises.
    let request = || unsafe { if layout.size() < HUGE { MiMalloc.alloc(layout) } else { system().alloc(layout) } };
    recorded(reserve::persist(layout.size(), request), layout.size())
}

/// # Safety
/// As for [`GlobalAlloc::dealloc`].
#[inline(never)]
unsafe fn give_back(block: *mut u8, layout: Layout) {
    if ledger::is_kept() {
        ledger::note_freed(block.addr());
    }
    // SAFETY: as the caller promises.
    unsafe { if layout.size() < HUGE { MiMalloc.dealloc(block, layout) } else { System.dealloc(block, layout) } }
    if layout.size() >= HUGE {
        reserve::replenish();
    }
}

/// Call this before anything is allocated. Mimalloc would take a gigabyte of address space at a time, which leaves
/// nothing for large blocks and the stack if the process has a limit on it.
pub fn configure() {
    unsafe extern "C" {
        safe fn mi_option_set(option: i32, value: std::ffi::c_long);
    }
    const ARENA_RESERVE_IN_KB: i32 = 23;
    mi_option_set(ARENA_RESERVE_IN_KB, 64 << 10);
}

/// The system's allocator. Glibc's is told to keep what is freed from the start, rather than after it has seen some
/// large blocks come and go, since a program that builds large strings in a loop would fault in each one's pages.
#[cold]
fn system() -> System {
    #[cfg(target_env = "gnu")]
    {
        static TUNED: std::sync::Once = std::sync::Once::new();
        unsafe extern "C" {
            safe fn mallopt(option: i32, value: i32) -> i32;
        }
        const TRIM_THRESHOLD: i32 = -1;
        const MMAP_THRESHOLD: i32 = -3;
        TUNED.call_once(|| _ = [TRIM_THRESHOLD, MMAP_THRESHOLD].map(|option| mallopt(option, 32 << 20)));
    }
    System
}

pub struct Allocator;

// SAFETY: a block's size says where it came from, and one that has a shelf is as large as any request for that shelf.
unsafe impl GlobalAlloc for Allocator {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match shelf_for(layout) {
            Some(shelf) => SHELVES.with(|shelves| shelves[shelf].take()).unwrap_or_else(|| fetch(shelf)),
            // SAFETY: as the caller promises.
            None => unsafe { fetch_unshelved(layout) },
        }
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if cfg!(feature = "checked") {
            // SAFETY: the block is no longer in use.
            unsafe { block.write_bytes(0xdc, layout.size().min(HUGE)) };
        }
        // SAFETY: the block is free, and is at least a word.
        SHELVES.with(|shelves| unsafe {
            match shelf_for(layout).map(|shelf| &shelves[shelf]).filter(|shelf| shelf.room.get() != 0) {
                Some(shelf) => {
                    block.cast::<*mut u8>().write(shelf.first.replace(block));
                    shelf.room.update(|room| room - 1);
                }
                None => give_back(block, layout),
            }
        });
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as the caller promises.
        unsafe {
            if shelf_for(layout).is_none() {
                let request =
                    || if layout.size() < HUGE { MiMalloc.alloc_zeroed(layout) } else { system().alloc_zeroed(layout) };
                return recorded(reserve::persist(layout.size(), request), layout.size());
            }
            let block = self.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as the caller promises.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            match shelf_for(wanted) {
                // The ledger hears of a move as of a new block and a freed one.
                None if ledger::is_kept() => {}
                None if size.max(layout.size()) < HUGE => {
                    return reserve::persist(size, || MiMalloc.realloc(block, layout, size));
                }
                None if size.min(layout.size()) >= HUGE => {
                    return reserve::persist(size.saturating_sub(layout.size()), || {
                        System.realloc(block, layout, size)
                    });
                }
                shelf @ Some(_) if shelf == shelf_for(layout) => return block,
                _ => {}
            }
            let moved = self.alloc(wanted);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
