//! Pages: aligned runs of equal blocks, or one large object.

use super::Heap;
use crate::value::Header;
use std::alloc::{self, Layout};
use std::{cell::Cell, ptr};

pub const PAGE_SIZE: usize = 16 * 1024;
const LEAST_EXTENT: usize = 4 * 1024;
pub const GRAIN: usize = 16;
pub const LARGEST_BLOCK: usize = 512;
/// After the page's header comes a bit for each grain, set where an object is watched, and then the blocks.
const FIRST_BLOCK: usize = (size_of::<Page>() + PAGE_SIZE / GRAIN / 8).next_multiple_of(GRAIN);
/// The watermark of a page that is being allocated from, which no count reaches.
pub const NEVER: u32 = u32::MAX;

/// A large object follows its page's header at once, which puts it off the grain: its address says what it is.
const _: () = assert!(size_of::<Page>() % GRAIN == 8);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Generation {
    /// Holds objects that can be in no cycle.
    Untraced,
    /// Was allocated from since the last collection.
    Young,
    Old,
    /// Left out of collections, until it is allocated from again.
    Frozen,
}

#[repr(C)]
pub struct Page {
    /// Free blocks, linked through the word where an object has its class.
    pub free: Cell<*mut Header>,
    pub used: Cell<u32>,
    /// The heap is told when `used` falls to this.
    pub watermark: Cell<u32>,
    pub heap: *const Heap,
    pub block_size: usize,
    /// How many blocks it has.
    capacity: usize,
    /// How far they may reach. The first pages of a size are used only in part, so that the rest is never resident.
    pub extent: usize,
    /// Neighbours among the pages of this size that have room.
    pub next: Cell<*const Page>,
    pub previous: Cell<*const Page>,
    /// Its place in its generation's list.
    pub index: Cell<u32>,
    /// How many of its objects are in the heap's watch table.
    pub watched: Cell<u16>,
    pub generation: Cell<Generation>,
    pub bin: u8,
}

impl Page {
    /// A page with no blocks, which sends the first allocation of each size to the slow path.
    pub const fn empty(heap: *const Heap, block_size: usize, bin: u8) -> Page {
        Page {
            free: Cell::new(ptr::null_mut()),
            used: Cell::new(0),
            watermark: Cell::new(0),
            heap,
            block_size,
            capacity: 0,
            extent: 0,
            next: Cell::new(ptr::null()),
            previous: Cell::new(ptr::null()),
            index: Cell::new(0),
            watched: Cell::new(0),
            generation: Cell::new(Generation::Untraced),
            bin,
        }
    }

    fn memory(block_size: usize) -> Layout {
        let (size, align) =
            if block_size > LARGEST_BLOCK { (size_of::<Page>() + block_size, GRAIN) } else { (PAGE_SIZE, PAGE_SIZE) };
        Layout::from_size_align(size, align).expect("sizes are checked before they are allocated")
    }

    pub fn create<'a>(heap: &Heap, block_size: usize, bin: u8) -> &'a Page {
        Page::with_extent(heap, block_size, bin, PAGE_SIZE)
    }

    /// A page of small blocks, to follow `full`.
    pub fn after<'a>(full: &Page, heap: &Heap, block_size: usize, bin: u8) -> &'a Page {
        Page::with_extent(heap, block_size, bin, (2 * full.extent).clamp(LEAST_EXTENT, PAGE_SIZE))
    }

    fn with_extent<'a>(heap: &Heap, block_size: usize, bin: u8, extent: usize) -> &'a Page {
        let layout = Page::memory(block_size);
        let capacity = if block_size > LARGEST_BLOCK { 1 } else { (extent - FIRST_BLOCK) / block_size };
        // SAFETY: the layout is not empty, and the header and every block lie within it.
        unsafe {
            let memory = alloc::alloc(layout);
            if memory.is_null() {
                alloc::handle_alloc_error(layout);
            }
            memory.expose_provenance();
            if block_size <= LARGEST_BLOCK && extent == PAGE_SIZE && heap.reaches_new_height() {
                crate::platform::prefault(memory, PAGE_SIZE);
            }
            memory.cast::<Page>().write(Page { capacity, extent, ..Page::empty(heap, block_size, bin) });
            let page = &*memory.cast::<Page>();
            if !page.is_large() {
                memory.add(size_of::<Page>()).write_bytes(0, FIRST_BLOCK - size_of::<Page>());
            }
            page.blocks().rev().for_each(|block| page.push(block));
            page
        }
    }

    /// # Safety
    /// The page holds no object and is in no list.
    pub unsafe fn destroy(page: *const Page) {
        // SAFETY: `create` allocated it with this layout.
        unsafe { alloc::dealloc(page.cast_mut().cast(), Page::memory((*page).block_size)) }
    }

    /// # Safety
    /// `object` was allocated from a heap, and is not yet freed.
    #[inline(always)]
    pub unsafe fn of<'a>(object: *const Header) -> &'a Page {
        let address = object.addr();
        let start = if address & 8 == 0 { address & !(PAGE_SIZE - 1) } else { address - size_of::<Page>() };
        // SAFETY: that is where `create` put the header.
        unsafe { &*ptr::with_exposed_provenance(start) }
    }

    pub fn is_large(&self) -> bool {
        self.block_size > LARGEST_BLOCK
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn size(&self) -> usize {
        Page::memory(self.block_size).size()
    }

    /// Every block, free or not.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = *mut Header> + Clone + use<> {
        let first = ptr::from_ref(self).addr() + if self.is_large() { size_of::<Page>() } else { FIRST_BLOCK };
        let size = self.block_size;
        (0..self.capacity()).map(move |index| ptr::with_exposed_provenance_mut(first + index * size))
    }

    /// # Safety
    /// `block` is one of this page's, and holds no object.
    #[inline(always)]
    pub unsafe fn push(&self, block: *mut Header) {
        // SAFETY: a block is at least as large as a header.
        unsafe {
            block.write(Header { count: Cell::new(0), scratch: Cell::new(0), class: Cell::new(self.free.get().cast()) })
        };
        self.free.set(block);
        // SAFETY: the block has just become the first free one.
        #[cfg(feature = "checked")]
        unsafe {
            super::checks::on_release(self, block);
        }
    }

    fn watch_bit(&self, object: *const Header) -> (&Cell<u8>, u8) {
        let start = ptr::from_ref(self).addr();
        let grain = (object.addr() - start) / GRAIN;
        // SAFETY: a page of small blocks has a bit for each grain.
        (unsafe { &*ptr::with_exposed_provenance(start + size_of::<Page>() + grain / 8) }, 1 << (grain % 8))
    }

    #[inline(always)]
    pub fn is_watched(&self, object: *const Header) -> bool {
        self.watched.get() != 0
            && (self.is_large() || {
                let (byte, bit) = self.watch_bit(object);
                byte.get() & bit != 0
            })
    }

    pub fn set_watched(&self, object: *const Header, watched: bool) {
        if self.is_watched(object) != watched {
            self.watched.set(if watched { self.watched.get() + 1 } else { self.watched.get() - 1 });
            if !self.is_large() {
                let (byte, bit) = self.watch_bit(object);
                byte.set(byte.get() ^ bit);
            }
        }
    }
}
