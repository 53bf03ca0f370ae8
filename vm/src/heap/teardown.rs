//! Freeing a whole heap, whatever its objects' counts and cycles.

use super::Heap;
use super::page::{Generation, Page};
use crate::Type;
use crate::types::{Code, Generator};

pub(super) const ALL: [Generation; 4] = [Generation::Untraced, Generation::Young, Generation::Old, Generation::Frozen];

/// When an instance is dropped. A generator hands its frame to a frame object, frames read their code, and every
/// object reads its class.
pub(super) fn stage(class: &Type) -> usize {
    match () {
        () if class.has_payload::<Generator>() => 0,
        () if class.has_payload::<Code>() => 2,
        () if class.has_payload::<Type>() => 3,
        () => 1,
    }
}

impl Heap {
    /// Drops every payload. The objects become immortal first, so a reference can still be dropped afterwards.
    ///
    /// # Safety
    /// No frame is linked, and no payload is used again.
    pub(crate) unsafe fn drop_objects(&self) {
        self.watches.take();
        let mut stages: [Vec<_>; 4] = Default::default();
        // SAFETY: no page is freed, as no count reaches zero any more. Each payload is dropped once.
        unsafe {
            for object in self.pages_of(&ALL).into_iter().flat_map(|page| (*page).blocks()) {
                let header = &*object;
                if header.count.get() != 0 {
                    header.count.set(-1);
                    let drop = header.class().layout().payload.drop;
                    stages[stage(header.class())].extend(drop.map(|drop| (drop, object)));
                }
            }
            stages.into_iter().flatten().for_each(|(drop, object)| drop(object));
        }
        self.pending.take();
        self.collector.saved.take();
    }

    /// # Safety
    /// The objects have been dropped, and no reference to one is left.
    pub(crate) unsafe fn free_pages(&self) {
        // SAFETY: as the caller promises.
        self.pages.iter().flat_map(|pages| pages.take()).for_each(|page| unsafe { Page::destroy(page) });
    }
}
