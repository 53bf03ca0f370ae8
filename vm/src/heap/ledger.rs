//! The record of live memory that `tracemalloc` reads.
//!
//! Allocating and freeing have no test for it. While it is kept the heap has no current pages, so each allocation
//! takes the slow path, which comes here. The pages that it is then served from have their watermark one below their
//! count, so each free comes here too. The process's allocator reports buffers from slow paths of its own.

use super::page::{GRAIN, Generation, LARGEST_BLOCK, Page};
use super::{BINS, Heap, Interrupts};
use crate::value::Header;
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

/// The `bin` of a page whose blocks are recorded.
pub(super) const RECORDED: u8 = u8::MAX;

#[derive(Clone, Copy)]
pub struct Block {
    pub size: usize,
    /// Stands for the lines that were running, and is never zero.
    pub origin: u32,
}

#[derive(Default)]
pub struct Ledger {
    pub blocks: hashbrown::HashMap<usize, Block>,
    pub total: usize,
    pub peak: usize,
}

static IS_KEPT: AtomicBool = AtomicBool::new(false);
static LEDGER: Mutex<Option<Ledger>> = Mutex::new(None);

thread_local! {
    /// The origin of what this thread allocates. With zero, nothing is recorded.
    pub(crate) static ORIGIN: Cell<u32> = const { Cell::new(0) };
    /// The ledger's own memory is not in it.
    static IS_IN_USE: Cell<bool> = const { Cell::new(false) };
}

/// Whether any VM of this process is recording.
#[inline(always)]
pub fn is_kept() -> bool {
    IS_KEPT.load(Ordering::Relaxed)
}

/// Runs `action`, and does not record what that allocates.
pub fn unrecorded<T>(action: impl FnOnce() -> T) -> T {
    let origin = ORIGIN.replace(0);
    let result = action();
    ORIGIN.set(origin);
    result
}

/// `None` if no ledger is kept. `action` must not make or drop values.
pub fn with_ledger<T>(action: impl FnOnce(&mut Ledger) -> T) -> Option<T> {
    if IS_IN_USE.replace(true) {
        return None;
    }
    let result = LEDGER.lock().unwrap_or_else(PoisonError::into_inner).as_mut().map(action);
    IS_IN_USE.set(false);
    result
}

#[cold]
pub fn note_allocated(address: usize, size: usize) {
    let origin = ORIGIN.get();
    if origin != 0 && address != 0 {
        with_ledger(|ledger| {
            let former = ledger.blocks.insert(address, Block { size, origin });
            ledger.total = ledger.total + size - former.map_or(0, |former| former.size);
            ledger.peak = ledger.peak.max(ledger.total);
        });
    }
}

#[cold]
pub fn note_freed(address: usize) {
    with_ledger(|ledger| ledger.total -= ledger.blocks.remove(&address).map_or(0, |block| block.size));
}

/// What a heap holds while it records.
pub(super) struct Recording {
    /// The pages that were current before.
    pub(super) paused: [*const Page; BINS],
    /// For each bin, the recorded pages that have room.
    roomy: [RefCell<Vec<*const Page>>; BINS],
}

impl Heap {
    pub fn is_recording(&self) -> bool {
        self.recording.borrow().is_some()
    }

    /// Says whether it has started, which it does not while this or another VM is recording.
    pub(crate) fn start_recording(&self) -> bool {
        if IS_KEPT.swap(true, Ordering::Relaxed) {
            return false;
        }
        self.recordings.update(|count| count + 1);
        let ledger = Ledger::default();
        *LEDGER.lock().unwrap_or_else(PoisonError::into_inner) = Some(ledger);
        let paused = std::array::from_fn(|bin| self.current[bin].replace(&self.no_page));
        self.recording.replace(Some(Box::new(Recording { paused, roomy: [const { RefCell::new(Vec::new()) }; BINS] })));
        true
    }

    pub(crate) fn stop_recording(&self) {
        let Some(recording) = self.recording.take() else { return };
        let ledger = LEDGER.lock().unwrap_or_else(PoisonError::into_inner).take();
        IS_KEPT.store(false, Ordering::Relaxed);
        drop(ledger);
        self.current.iter().zip(recording.paused).for_each(|(current, page)| current.set(page));
        for page in recording.roomy.into_iter().flat_map(RefCell::into_inner) {
            // SAFETY: listed pages are alive.
            unsafe { self.destroy_if_empty(page) };
        }
    }

    /// # Safety
    /// `page` is a recorded page that allocation no longer knows of.
    unsafe fn destroy_if_empty(&self, page: *const Page) {
        // SAFETY: as the caller promises.
        unsafe {
            if (*page).used.get() == 0 {
                self.delist(&*page);
                Page::destroy(page);
            }
        }
    }

    #[cold]
    pub(super) fn allocate_recorded(&self, recording: &Recording, size: usize, traced: bool) -> *mut Header {
        let (block, block_size) = unrecorded(|| {
            let generation = if traced { Generation::Young } else { Generation::Untraced };
            let mut roomy = (size <= LARGEST_BLOCK).then(|| recording.roomy[Heap::bin(size, traced)].borrow_mut());
            // SAFETY: listed pages are alive.
            let page = match roomy.as_mut().and_then(|roomy| roomy.pop()).map(|page| unsafe { &*page }) {
                Some(page) => {
                    self.delist(page);
                    page
                }
                None => Page::create(self, if roomy.is_some() { size.next_multiple_of(GRAIN) } else { size }, RECORDED),
            };
            self.enlist(page, generation);
            // Such a page is not among the available ones, so the link is free to say that this recording made it.
            page.next.set(std::ptr::without_provenance(self.recordings.get()));
            let block = Heap::pop(page).expect("a listed page has room");
            page.watermark.set(page.used.get() - 1);
            roomy.filter(|_| !page.free.get().is_null()).into_iter().for_each(|mut roomy| roomy.push(page));
            (block, page.block_size)
        });
        if traced && self.collector.is_due(self.bytes[Generation::Young as usize].get()) {
            self.interrupt(Interrupts::COLLECT);
        }
        note_allocated(block.addr(), block_size);
        block
    }

    /// # Safety
    /// A block of the recorded page has just been freed.
    #[cold]
    pub(super) unsafe fn note_recorded_free(&self, pointer: *const Page) {
        // SAFETY: as the caller promises.
        let page = unsafe { &*pointer };
        note_freed(page.free.get().addr());
        page.watermark.set(page.used.get().wrapping_sub(1));
        let is_reused = !page.is_large() && page.next.get().addr() == self.recordings.get();
        match self.recording.borrow().as_deref().filter(|_| is_reused) {
            Some(recording) if page.used.get() as usize + 1 == page.capacity() => {
                let bin = Heap::bin(page.block_size, page.generation.get() != Generation::Untraced);
                unrecorded(|| recording.roomy[bin].borrow_mut().push(page));
            }
            Some(_) => {}
            // SAFETY: only the pages of the present recording are allocated from.
            None => unsafe { self.destroy_if_empty(pointer) },
        }
    }
}
