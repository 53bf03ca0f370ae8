//! What the checked build adds to the heap: poisoned blocks, collections at every chance, and a search for leaks.

use super::page::Page;
use super::teardown::{ALL, stage};
use super::{Heap, Interrupts};
use crate::class::instance;
use crate::value::{Header, Value, Word};
use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A word of these reads as a pointer that no process has mapped.
const POISON: u8 = 0xdc;
/// A freed block waits behind this many others, so that a stale reference does not find a new object there at once.
const QUARANTINE: usize = 4;

/// After how many allocations the next safe point collects.
static PERIOD: LazyLock<Option<usize>> = LazyLock::new(|| {
    std::env::var("PYVM_COLLECT_EVERY").ok().map(|text| text.parse().expect("PYVM_COLLECT_EVERY is a number"))
});
static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

/// # Safety
/// `block` is one of `page`'s, and nothing else uses it.
unsafe fn contents<'a>(page: &Page, block: *mut Header) -> &'a mut [u8] {
    // A large block's page goes back to the allocator.
    let size = if page.is_large() { 0 } else { page.block_size - size_of::<Header>() };
    // SAFETY: as the caller promises.
    unsafe { std::slice::from_raw_parts_mut(block.add(1).cast(), size) }
}

/// # Safety
/// `block` is the first of `page`'s free blocks.
pub(super) unsafe fn on_release(page: &Page, block: *mut Header) {
    // SAFETY: free blocks are linked through their classes.
    unsafe {
        contents(page, block).fill(POISON);
        let next = |&block: &*mut Header| {
            Some((*block).class.get().cast_mut().cast()).filter(|next: &*mut Header| !next.is_null())
        };
        // The ledger takes the first free block to be the one that was freed last.
        let wait = if page.bin == super::ledger::RECORDED { 0 } else { QUARANTINE };
        if let Some(last) = std::iter::successors(next(&block), next).take(wait).last() {
            page.free.set((*block).class.replace((*last).class.replace(block.cast())).cast_mut().cast());
        }
    }
}

/// # Safety
/// `block` has just been taken from `page`'s free blocks.
pub(super) unsafe fn on_allocation(page: &Page, block: *mut Header) {
    // SAFETY: as the caller promises, and a page's heap outlives it.
    let (is_intact, heap) =
        unsafe { ((*block).count.get() == 0 && contents(page, block).iter().all(|&byte| byte == POISON), &*page.heap) };
    assert!(is_intact, "a freed block of {} bytes was written to", page.block_size);
    if PERIOD.is_some_and(|period| ALLOCATIONS.fetch_add(1, Relaxed).is_multiple_of(period)) {
        heap.interrupt(Interrupts::COLLECT);
    }
}

pub(crate) fn on_use(header: &Header) {
    assert!(header.count.get() != 0, "a dead object is used");
}

pub(super) fn collects_eagerly() -> bool {
    PERIOD.is_some()
}

impl Heap {
    /// Drops the contents of every object, and then the `roots`. A reference that is left was counted and forgotten.
    /// Returns how many objects of each class have one.
    ///
    /// # Safety
    /// As for [`drop_objects`](Self::drop_objects).
    pub(crate) unsafe fn find_leaks(&self, drop_roots: impl FnOnce()) -> BTreeMap<String, usize> {
        /// Added to each count, so that nothing is freed.
        const BIAS: i32 = 1 << 30;
        let (pages, mut names, mut leaks) = (self.pages_of(&ALL), HashMap::new(), BTreeMap::new());
        // SAFETY: no page is freed, each payload is dropped once, and classes go last.
        unsafe {
            let mut objects: Vec<_> = Heap::objects_in(&pages).collect();
            objects.sort_by_key(|&object| stage((*object).class()));
            for &object in &objects {
                (*object).count.update(|count| count + BIAS);
                names.entry((*object).class.get()).or_insert_with(|| (*object).class().to_string());
            }
            self.watches.take();
            let drops: Vec<_> = objects.iter().map(|&object| (*object).class().layout().payload.drop).collect();
            for &object in &objects {
                instance::clear_extras(object);
                drop(Value::from_word(Word::from_header(Header::of((*object).class()))));
            }
            drops.iter().zip(&objects).for_each(|(drop, &object)| drop.iter().for_each(|drop| drop(object)));
            self.pending.take();
            self.collector.saved.take();
            drop_roots();
            for header in objects.iter().map(|&object| &*object).filter(|header| header.count.get() != BIAS) {
                let name = &names[&header.class.get()];
                assert!(header.count.get() > BIAS, "a {name} has more references than its count");
                *leaks.entry(name.clone()).or_default() += 1;
            }
        }
        leaks
    }
}
