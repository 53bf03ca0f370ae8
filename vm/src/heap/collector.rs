//! The cycle collector.
//!
//! It does trial deletion on a set of candidates: from each one's count it subtracts the references that other
//! candidates hold. Whatever still has a count is held from outside, and so is all that it reaches; the rest is
//! garbage. That needs no roots and no write barrier, and is right for any set. A young collection takes the
//! objects of the pages allocated from since the last one. A full one runs when the old pages have grown
//! enough, or young collections have done many times its work.

use super::page::{Generation, NEVER, Page};
use super::trace::Purpose;
use super::{Heap, Pending, Visitor, WeakRef};
use crate::Thread;
use crate::class::instance;
use crate::value::{Header, Value, Word};
use std::cell::{Cell, RefCell};

/// Set in the scratch word of a candidate, above its count of references from outside.
pub(super) const CANDIDATE: u32 = 1 << 31;

/// The young pages' size that starts a collection. It grows while collections find little.
pub(super) const SMALLEST_NURSERY: usize = 1 << 20;
pub(super) const LARGEST_NURSERY: usize = 32 << 20;

/// For each byte that a full collection takes, young ones may take this many before the next.
const YOUNG_PER_FULL: usize = 24;
/// An object is taken to be about this many bytes.
const TYPICAL_SIZE: usize = 64;
/// What imports make nearly all lasts. While they run, this many nurseries are aged unseen after one with little garbage.
const TRUSTED_NURSERIES: u8 = 4;

type Observer = fn(&mut Thread, bool, Option<usize>);

pub struct Collector {
    /// Whether collections start by themselves.
    pub enabled: Cell<bool>,
    /// How many young and full collections have run, and how many objects each kind has freed.
    pub runs: [Cell<usize>; 2],
    pub freed: [Cell<usize>; 2],
    /// Told when a collection starts and whether it is a full one, and afterwards also how many objects it freed.
    pub observer: Cell<Option<Observer>>,
    /// If this is set, garbage goes here instead of being freed.
    pub saved: RefCell<Option<Vec<Value>>>,
    pub(super) running: Cell<bool>,
    /// How many pages the steps have yet to take in their round. `None` between rounds.
    pub(super) pages_left: Cell<Option<usize>>,
    pub(super) nursery: Cell<usize>,
    /// The least and the most that the nursery may be.
    pub(super) nursery_limits: Cell<(usize, usize)>,
    /// How many objects were in young pages after the last collection.
    pub(super) survivors: Cell<usize>,
    /// The size of the old pages past which the next collection is a full one.
    full_threshold: Cell<usize>,
    /// What that falls to once a young collection frees much, since what it has promoted is then likely to die too.
    wary_threshold: Cell<usize>,
    /// How many more bytes young collections take before a full one, which finds garbage that is mostly not in pages.
    young_allowance: Cell<usize>,
    /// How many imports are under way.
    pub(crate) imports: Cell<usize>,
    /// How many more nurseries of theirs may be aged unseen.
    trust: Cell<u8>,
}

impl Default for Collector {
    fn default() -> Self {
        Collector {
            enabled: Cell::new(true),
            runs: Default::default(),
            freed: Default::default(),
            observer: Cell::new(None),
            saved: RefCell::new(None),
            running: Cell::new(false),
            pages_left: Cell::new(None),
            nursery_limits: Cell::new((SMALLEST_NURSERY, LARGEST_NURSERY)),
            survivors: Cell::new(0),
            nursery: Cell::new(SMALLEST_NURSERY),
            full_threshold: Cell::new(2 * SMALLEST_NURSERY),
            wary_threshold: Cell::new(2 * SMALLEST_NURSERY),
            young_allowance: Cell::new(YOUNG_PER_FULL * SMALLEST_NURSERY),
            imports: Cell::new(0),
            trust: Cell::new(1),
        }
    }
}

impl Collector {
    pub fn is_running(&self) -> bool {
        self.running.get()
    }

    pub(super) fn is_due(&self, young_bytes: usize) -> bool {
        young_bytes > self.nursery.get() && self.enabled.get()
    }
}

/// # Safety
/// `object` is alive.
pub(super) unsafe fn trace(object: *mut Header, visitor: &mut Visitor) {
    // SAFETY: as the caller promises.
    unsafe {
        let class = (*object).class();
        (class.layout().payload.trace)(object, visitor);
        if class.layout().has_extras() {
            instance::trace_extras(object, visitor);
        }
    }
}

/// New references to the `candidates` that nothing else reaches, beyond `held` references to each.
///
/// # Safety
/// The candidates are alive, mortal and distinct, and are the same each time they are walked.
pub(super) unsafe fn find_garbage(candidates: impl Iterator<Item = *mut Header> + Clone, held: u32) -> Vec<Value> {
    // SAFETY: as the caller promises.
    unsafe {
        let objects = || candidates.clone().map(|object| (object, &*object));
        objects().for_each(|(_, header)| header.scratch.set(CANDIDATE | (header.count.get() as u32 - held)));
        let mut visitor = Visitor(Purpose::Subtract);
        objects().for_each(|(object, _)| trace(object, &mut visitor));

        visitor.0 = Purpose::Rescue(Vec::new());
        for (object, header) in objects().filter(|(_, header)| header.scratch.get() > CANDIDATE) {
            header.scratch.set(0);
            trace(object, &mut visitor);
            while let Purpose::Rescue(reached) = &mut visitor.0
                && let Some(next) = reached.pop()
            {
                trace(next, &mut visitor);
            }
        }
        let garbage = objects().filter(|(_, header)| header.scratch.replace(0) != 0);
        garbage.map(|(_, header)| Value::view(&Word::from_header(header)).clone()).collect()
    }
}

impl Heap {
    pub(super) fn pages_of(&self, generations: &[Generation]) -> Vec<*const Page> {
        generations.iter().flat_map(|&generation| self.pages[generation as usize].borrow().clone()).collect()
    }

    /// # Safety
    /// The pages stay alive while the result is in use.
    pub(super) unsafe fn objects_in(pages: &[*const Page]) -> impl Iterator<Item = *mut Header> + Clone {
        // SAFETY: as the caller promises; and every block starts with a header.
        pages.iter().flat_map(|&page| unsafe { &*page }.blocks()).filter(|&block| unsafe { &*block }.count.get() > 0)
    }

    /// Whether the old pages have grown enough for a full collection.
    pub(super) fn has_grown(&self) -> bool {
        self.bytes[Generation::Old as usize].get() > self.collector.full_threshold.get()
    }

    /// The old pages may grow by as much as they hold: by half of that while full collections free much, and by
    /// twice that while they free next to nothing. Going by their size instead would let a few survivors, spread
    /// over many pages, put each full collection off for longer than the last.
    fn plan_full_collection(&self, freed: usize) {
        let pages = self.pages[Generation::Old as usize].borrow();
        // SAFETY: listed pages are alive.
        let held = pages.iter().map(|&page| unsafe { &*page }).map(|page| page.used.get() as usize * page.block_size);
        let size = self.bytes[Generation::Old as usize].get();
        let (held, garbage) = (held.sum::<usize>(), freed * TYPICAL_SIZE);
        let growth = if garbage > held / 4 {
            held / 2
        } else if garbage > held / 32 {
            held
        } else {
            2 * held
        };
        self.collector.full_threshold.set(size + growth.max(size / 8) + 2 * SMALLEST_NURSERY);
        self.collector.wary_threshold.set(size + (held / 2).max(size / 8) + SMALLEST_NURSERY);
        self.collector.young_allowance.set(YOUNG_PER_FULL * size.max(SMALLEST_NURSERY));
    }

    /// Ages the young pages, other than those still being allocated from.
    pub(super) fn promote(&self) {
        for page in self.pages_of(&[Generation::Young]) {
            // SAFETY: listed pages are alive.
            let page = unsafe { &*page };
            if page.watermark.get() != NEVER {
                self.delist(page);
                self.enlist(page, Generation::Old);
            }
        }
    }

    /// Clears weak references to and among the garbage. Only those that outlive it get their callbacks.
    fn clear_weak_references_of(&self, garbage: &[Value]) {
        let references = garbage.iter().filter_map(Value::downcast::<WeakRef>);
        references.filter(|reference| reference.callback.is_some()).for_each(|reference| reference.detach());
        for object in garbage.iter().map(|value| value.word().address()) {
            // SAFETY: `garbage` keeps the object alive.
            if unsafe { Page::of(object) }.is_watched(object) {
                self.clear_weak_references(object);
            }
        }
    }
}

impl Thread {
    /// Runs the collection that allocation has asked for.
    pub(crate) fn collect_when_due(&mut self) {
        let (heap, collector) = (self.heap(), &self.heap().collector);
        let young = heap.bytes[Generation::Young as usize].get();
        #[cfg(feature = "checked")]
        if super::checks::collects_eagerly() && collector.enabled.get() && !collector.is_due(young) {
            self.collect(false);
            return;
        }
        if collector.is_due(young) && collector.imports.get() > 0 && collector.trust.get() > 0 {
            collector.trust.update(|trust| trust - 1);
            collector.full_threshold.update(|threshold| threshold + young);
            heap.promote();
            collector.survivors.set(heap.objects_of(Generation::Young));
        } else if collector.is_due(young) {
            let old = heap.bytes[Generation::Old as usize].get();
            collector.young_allowance.update(|left| left.saturating_sub(young));
            let freed = self.collect(heap.has_grown() || collector.young_allowance.get() == 0);
            collector.trust.set(if freed * TYPICAL_SIZE * 32 < young { TRUSTED_NURSERIES } else { 0 });
            // Was an eighth of the nursery garbage?
            let nursery = if freed * TYPICAL_SIZE * 8 > young {
                collector.full_threshold.set(collector.wary_threshold.get());
                collector.nursery.get() / 2
            } else {
                collector.nursery.get() * 2
            };
            let (least, most) = collector.nursery_limits.get();
            collector.nursery.set(nursery.min(old / 2).clamp(least, most));
        }
    }

    /// Frees the garbage among young objects, or among all, and returns how many objects that was.
    pub fn collect(&mut self, full: bool) -> usize {
        let (heap, collector) = (self.heap(), &self.heap().collector);
        if collector.running.replace(true) {
            return 0;
        }
        collector.observer.get().inspect(|observe| observe(self, full, None));
        self.release_replaced_classes();
        let pages = heap.pages_of(if full { &[Generation::Young, Generation::Old] } else { &[Generation::Young] });
        // SAFETY: nothing is allocated or freed during the search.
        let garbage = unsafe { find_garbage(Heap::objects_in(&pages), 0) };
        heap.promote();
        let freed = self.dispose_of(garbage);

        if full {
            heap.plan_full_collection(freed);
        }
        collector.runs[usize::from(full)].update(|runs| runs + 1);
        collector.freed[usize::from(full)].update(|total| total + freed);
        collector.survivors.set(heap.objects_of(Generation::Young));
        collector.observer.get().inspect(|observe| observe(self, full, Some(freed)));
        collector.running.set(false);
        freed
    }

    /// Finalizes what [`find_garbage`] has found, and frees what that leaves unreached. Returns how many objects.
    pub(super) fn dispose_of(&mut self, mut garbage: Vec<Value>) -> usize {
        let (heap, collector) = (self.heap(), &self.heap().collector);
        heap.clear_weak_references_of(&garbage);
        // SAFETY: `garbage` keeps its objects alive.
        let unfinalized = garbage.iter().filter(|value| unsafe { heap.awaits_finalizer(value.word().address()) });
        unfinalized.for_each(|value| heap.schedule(Pending::Finalizer(value.clone())));
        if !heap.pending.borrow().is_empty() {
            // That code may bring some of the garbage back, or make new weak references to it.
            self.run_all_finalizers();
            // A program that asks to see the garbage is not shown the cycles that finalizers have broken.
            while collector.saved.borrow().is_some() && release_unshared(&mut garbage) {}
            // SAFETY: `garbage` holds one reference to each.
            garbage = unsafe { find_garbage(garbage.iter().map(|value| value.word().address()), 1) };
            heap.clear_weak_references_of(&garbage);
        }
        let freed = garbage.len();
        if let Some(saved) = &mut *collector.saved.borrow_mut() {
            saved.append(&mut garbage);
        }
        for object in garbage.iter().map(|value| value.word().address()) {
            // SAFETY: nothing but other garbage refers to the object, and `garbage` keeps it alive.
            unsafe {
                instance::clear_extras(object);
                ((*object).class().layout().payload.sever)(object);
            }
        }
        freed
    }

    /// Every object that the collector knows.
    pub fn traced_objects(&mut self) -> Vec<Value> {
        self.objects_where(|_| true)
    }

    /// Every object whose class has a `__del__`.
    pub fn objects_with_finalizers(&mut self) -> Vec<Value> {
        self.objects_where(|object| object.class().has(crate::class::TypeFlags::FINALIZER))
    }

    fn objects_where(&mut self, wanted: impl Fn(&Header) -> bool) -> Vec<Value> {
        let pages = self.heap().pages_of(&[Generation::Young, Generation::Old, Generation::Frozen]);
        // SAFETY: nothing is freed during the walk.
        unsafe {
            let objects = Heap::objects_in(&pages).filter(|&object| wanted(&*object));
            objects.map(|object| Value::view(&Word::from_header(&*object)).clone()).collect()
        }
    }

    /// Runs the `__del__` of an object that is still alive, unless that has been done.
    pub fn finalize(&mut self, object: Value) {
        if !self.heap().is_finalized(&object) {
            self.heap().schedule(Pending::Finalizer(object));
            self.run_all_finalizers();
        }
    }

    /// The values that `value` refers to directly.
    pub fn referents(&mut self, value: &Value) -> Vec<Value> {
        let mut visitor = Visitor(Purpose::List(Vec::new()));
        if value.reference_count().is_some() {
            // SAFETY: `value` keeps the object alive.
            unsafe { trace(value.word().address(), &mut visitor) };
        }
        match visitor.0 {
            Purpose::List(values) => values,
            _ => unreachable!("visiting does not change the purpose"),
        }
    }
}

/// Lets go of the objects that nothing else refers to, and says whether there were any.
fn release_unshared(objects: &mut Vec<Value>) -> bool {
    let before = objects.len();
    objects.retain(|object| object.reference_count() != Some(1));
    // A chain may run either way through the list.
    objects.reverse();
    objects.len() < before
}
