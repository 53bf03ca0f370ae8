//! What the `gc` module can learn of the collector and ask of it.

use super::Heap;
use super::collector::{LARGEST_NURSERY, SMALLEST_NURSERY};
use super::page::{Generation, NEVER};

impl Heap {
    pub(super) fn objects_of(&self, generation: Generation) -> usize {
        // SAFETY: listed pages are alive.
        self.pages[generation as usize].borrow().iter().map(|&page| unsafe { &*page }.used.get() as usize).sum()
    }

    /// How many objects are untraced, young, old and frozen.
    pub fn census(&self) -> [usize; 4] {
        [Generation::Untraced, Generation::Young, Generation::Old, Generation::Frozen].map(|kind| self.objects_of(kind))
    }

    /// About how many more traced objects there are than after the last collection.
    pub fn growth(&self) -> usize {
        self.objects_of(Generation::Young).saturating_sub(self.collector.survivors.get())
    }

    /// Makes collections this many times rarer than they are by default.
    pub fn set_pace(&self, factor: f64) {
        let least = (SMALLEST_NURSERY as f64 * factor) as usize;
        // Whoever asks for frequent collections wants them even if they find nothing.
        self.collector.nursery_limits.set((least, if factor < 1.0 { least } else { least.max(LARGEST_NURSERY) }));
        self.collector.nursery.set(least);
    }

    fn move_pages(&self, from: &[Generation], to: Generation) {
        // SAFETY: listed pages are alive.
        let pages = self.pages_of(from).into_iter().map(|page| unsafe { &*page });
        for page in pages.filter(|page| page.watermark.get() != NEVER) {
            self.delist(page);
            self.enlist(page, to);
        }
    }

    /// Leaves the present objects out of collections, but for those on pages that are allocated from later.
    pub fn freeze(&self) {
        self.move_pages(&[Generation::Young, Generation::Old], Generation::Frozen);
    }

    pub fn unfreeze(&self) {
        self.move_pages(&[Generation::Frozen], Generation::Old);
    }
}
