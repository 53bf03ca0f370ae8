//! A VM's heap: allocation from pages of equal blocks.
//!
//! Each size has one *current* page, which allocation pops blocks from. A page that fills up is set aside until
//! an eighth of it is free again, then waits among the *available* pages, and is given back once it is empty.
#![allow(unsafe_code)]

#[cfg(feature = "checked")]
pub(crate) mod checks;
mod collector;
mod control;
mod create;
pub mod ledger;
mod meter;
mod owners;
mod page;
mod release;
pub mod reserve;
mod steps;
mod teardown;
mod trace;
mod turns;
mod watch;

pub use collector::Collector;
pub use meter::{Meter, Metered};
pub use release::PayloadInfo;
pub(crate) use release::{
    release, release_any, release_instance, release_simple, release_watched, release_with_extras, try_free_unwatched,
    try_unwrap,
};
pub use trace::{Trace, Visitor};
pub(crate) use turns::{finalizing, release_in_turn};
pub use watch::WeakRef;

use crate::value::{Header, Value};
use page::{GRAIN, Generation, LARGEST_BLOCK, NEVER, Page};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ptr;
use std::sync::atomic::{AtomicU8, Ordering};

/// Each size has a bin of traced objects and one of untraced objects.
const BINS: usize = 2 * (LARGEST_BLOCK / GRAIN + 1);

bitflags::bitflags! {
    /// Work that the interpreter must stop for.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Interrupts: u8 {
        const FINALIZERS = 1;
        const COLLECT = 2;
        const SIGNAL = 4;
        /// Another thread wants a turn.
        const SWITCH = 8;
        /// The meter has passed its ceiling, perhaps only by garbage, or the reserve has been drawn on.
        const OVER_BUDGET = 16;
        const INTERRUPTED = 32;
        const OUT_OF_TIME = 64;
        const OUT_OF_MEMORY = 128;
        /// The reasons for which a host stops a program. Only the host clears them.
        const HALTS = Self::INTERRUPTED.bits() | Self::OUT_OF_TIME.bits() | Self::OUT_OF_MEMORY.bits();
    }
}

/// Where traced objects of some size are allocated from.
#[derive(Clone, Copy)]
pub(crate) struct Bin(u8);

impl Bin {
    /// It never has a block.
    pub const NONE: Bin = Bin(0);

    pub fn of_traced(size: usize) -> Bin {
        if size > LARGEST_BLOCK { Bin::NONE } else { Bin(Heap::bin(size, true) as u8) }
    }

    /// The size of a block, in pairs of words.
    #[inline(always)]
    pub fn grains(self) -> usize {
        usize::from(self.0 / 2)
    }
}

/// Work that a dropped reference has left for a safe point.
pub(crate) enum Pending {
    Finalizer(Value),
    Callback {
        callback: Value,
        reference: Value,
    },
    /// References to drop, last first, once what is ahead of them has run.
    Release(Vec<Value>),
}

#[repr(C)]
pub struct Heap {
    interrupts: AtomicU8,
    /// How deeply releases are nested.
    depth: Cell<u32>,
    current: [Cell<*const Page>; BINS],
    available: [Cell<*const Page>; BINS],
    no_page: Page,
    /// The pages of each generation, and the bytes that they take.
    pages: [RefCell<Vec<*const Page>>; 4],
    bytes: [Cell<usize>; 4],
    /// The most that they have taken.
    peak: Cell<usize>,
    /// Dead objects whose release would have nested too deeply.
    deferred: RefCell<Vec<*mut Header>>,
    pub(crate) pending: RefCell<VecDeque<Pending>>,
    watches: watch::Table,
    pub collector: Collector,
    recording: RefCell<Option<Box<ledger::Recording>>>,
    owners: RefCell<Option<Box<owners::Owners>>>,
    /// How many recordings there have been.
    recordings: Cell<usize>,
    pub meter: Meter,
}

impl Heap {
    pub(crate) fn new() -> &'static Heap {
        let heap = Box::leak(Box::new(Heap {
            interrupts: AtomicU8::new(0),
            depth: Cell::new(0),
            current: [const { Cell::new(ptr::null()) }; BINS],
            available: [const { Cell::new(ptr::null()) }; BINS],
            no_page: Page::empty(ptr::null(), 0, 0),
            pages: Default::default(),
            bytes: Default::default(),
            peak: Cell::new(0),
            deferred: Default::default(),
            pending: Default::default(),
            watches: Default::default(),
            collector: Collector::default(),
            recording: Default::default(),
            owners: Default::default(),
            recordings: Cell::new(0),
            meter: Meter::default(),
        }));
        heap.current.iter().for_each(|current| current.set(&heap.no_page));
        heap
    }

    /// The flags of [`Interrupts`], which a signal handler or another thread may set.
    pub fn interrupt_flags(&self) -> &AtomicU8 {
        &self.interrupts
    }

    pub fn interrupt(&self, reason: Interrupts) {
        self.interrupts.fetch_or(reason.bits(), Ordering::Relaxed);
    }

    #[inline(always)]
    pub fn is_interrupted(&self) -> bool {
        self.interrupts.load(Ordering::Relaxed) != 0
    }

    /// Clears `reason`, and says whether it was set.
    pub(crate) fn acknowledge(&self, reason: Interrupts) -> bool {
        self.interrupts.load(Ordering::Relaxed) & reason.bits() != 0
            && self.interrupts.fetch_and(!reason.bits(), Ordering::Relaxed) & reason.bits() != 0
    }

    /// The bytes that the heap's pages take. The buffers of lists and dicts are not among them.
    pub fn size(&self) -> usize {
        self.bytes.iter().map(Cell::get).sum()
    }

    /// Whether a page that is made now is likely to be in memory that has never been touched.
    fn reaches_new_height(&self) -> bool {
        self.peak.replace(self.peak.get().max(self.size())) < self.size()
    }

    #[inline(always)]
    fn bin(size: usize, traced: bool) -> usize {
        size.div_ceil(GRAIN) * 2 + usize::from(traced)
    }

    /// As [`try_allocate`](Self::try_allocate), for a size whose bin is known.
    #[inline(always)]
    pub(crate) fn try_allocate_in(&self, Bin(bin): Bin) -> Option<*mut Header> {
        // SAFETY: a `Bin` is one of the bins, and a current page is alive.
        Self::pop(unsafe { &*self.current.get_unchecked(usize::from(bin)).get() })
    }

    /// A block from the current page of its size, if that has one. Makes no call.
    #[inline(always)]
    pub(crate) fn try_allocate(&self, size: usize, traced: bool) -> Option<*mut Header> {
        if size > LARGEST_BLOCK {
            return None;
        }
        // SAFETY: a current page is alive.
        Self::pop(unsafe { &*self.current[Self::bin(size, traced)].get() })
    }

    #[inline(always)]
    fn pop(page: &Page) -> Option<*mut Header> {
        let block = page.free.get();
        // SAFETY: a free block holds a header that links to the next.
        page.free.set(unsafe { block.as_ref() }?.class.get().cast_mut().cast());
        page.used.set(page.used.get() + 1);
        // SAFETY: the block was free until now.
        #[cfg(feature = "checked")]
        unsafe {
            checks::on_allocation(page, block);
        }
        Some(block)
    }

    /// An uninitialized block of at least `size` bytes.
    #[inline(always)]
    pub(crate) fn allocate(&self, size: usize, traced: bool) -> *mut Header {
        self.try_allocate(size, traced).unwrap_or_else(|| self.allocate_from_new_page(size, traced))
    }

    #[inline(never)]
    fn allocate_from_new_page(&self, size: usize, traced: bool) -> *mut Header {
        if let Some(owners) = self.owners.take() {
            return self.allocate_owned(owners, size, traced);
        }
        if let Some(recording) = &*self.recording.borrow() {
            return self.allocate_recorded(recording, size, traced);
        }
        let generation = if traced { Generation::Young } else { Generation::Untraced };
        let page = if size > LARGEST_BLOCK {
            let page = Page::create(self, size, 0);
            self.enlist(page, generation);
            page
        } else {
            let bin = Self::bin(size, traced);
            // SAFETY: current and available pages are alive.
            let (full, spare) = unsafe { (&*self.current[bin].get(), self.available[bin].get().as_ref()) };
            full.watermark.set(full.used.get() - full.used.get().div_ceil(8));
            let page = match spare {
                Some(page) => {
                    self.unlink(page);
                    self.delist(page);
                    page
                }
                None => Page::after(full, self, size.next_multiple_of(GRAIN), bin as u8),
            };
            self.enlist(page, generation);
            page.watermark.set(NEVER);
            self.current[bin].set(page);
            page
        };
        if traced && self.collector.is_due(self.bytes[Generation::Young as usize].get()) {
            self.interrupt(Interrupts::COLLECT);
        }
        Self::pop(page).expect("a new or available page has room")
    }

    /// # Safety
    /// `block` is one of `page`'s, and its object has been dropped.
    #[inline(always)]
    unsafe fn free(page: &Page, block: *mut Header) {
        // SAFETY: as the caller promises. A page's heap outlives it.
        unsafe {
            page.push(block);
            page.used.set(page.used.get() - 1);
            if page.used.get() == page.watermark.get() {
                (*page.heap).reach_watermark(page);
            }
        }
    }

    /// # Safety
    /// `pointer` is one of this heap's pages.
    #[inline(never)]
    unsafe fn reach_watermark(&self, pointer: *const Page) {
        // SAFETY: as the caller promises; and available pages are alive.
        unsafe {
            let page = &*pointer;
            if page.bin == ledger::RECORDED {
                return self.note_recorded_free(pointer);
            } else if page.used.get() == 0 {
                if !page.is_large() {
                    self.unlink(page);
                }
                self.delist(page);
                return Page::destroy(pointer);
            }
            page.watermark.set(0);
            page.previous.set(ptr::null());
            page.next.set(self.available[usize::from(page.bin)].replace(page));
            if let Some(next) = page.next.get().as_ref() {
                next.previous.set(page);
            }
        }
    }

    /// Takes a page out of the available ones.
    fn unlink(&self, page: &Page) {
        // SAFETY: available pages are alive.
        let (previous, next) = unsafe { (page.previous.get().as_ref(), page.next.get().as_ref()) };
        previous.map_or(&self.available[usize::from(page.bin)], |previous| &previous.next).set(page.next.get());
        if let Some(next) = next {
            next.previous.set(page.previous.get());
        }
    }

    fn enlist(&self, page: &Page, generation: Generation) {
        let mut pages = self.pages[generation as usize].borrow_mut();
        page.generation.set(generation);
        page.index.set(pages.len() as u32);
        pages.push(page);
        self.bytes[generation as usize].update(|bytes| bytes + page.size());
    }

    fn delist(&self, page: &Page) {
        let (generation, index) = (page.generation.get() as usize, page.index.get());
        let mut pages = self.pages[generation].borrow_mut();
        pages.swap_remove(index as usize);
        if let Some(&moved) = pages.get(index as usize) {
            // SAFETY: listed pages are alive.
            unsafe { &*moved }.index.set(index);
        }
        self.bytes[generation].update(|bytes| bytes - page.size());
    }

    fn schedule(&self, work: Pending) {
        self.pending.borrow_mut().push_back(work);
        self.interrupt(Interrupts::FINALIZERS);
    }
}

/// The size of the block that holds `object`, which may exceed the object's.
///
/// # Safety
/// `object` is alive and not static.
#[inline]
pub(crate) unsafe fn block_size(object: *const Header) -> usize {
    // SAFETY: as the caller promises.
    unsafe { Page::of(object) }.block_size
}
