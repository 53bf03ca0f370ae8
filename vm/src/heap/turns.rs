//! Keeping the releases of one step in order once a finalizer is queued.
//!
//! The object that waits for its finalizer still holds others. If the step went on to drop its own references to
//! those, they would die with their holder, ahead of their turn. So the rest of its references join the queue.

use super::{Heap, Interrupts, Page, Pending};
use crate::value::{Header, Value, Word};
use std::sync::atomic::Ordering;

/// Drops a reference. Gives the heap if that freed something and finalizers are now due.
///
/// # Safety
/// The word is owned, and is not used again.
#[inline(always)]
pub(crate) unsafe fn release_in_turn<'a>(word: Word) -> Option<&'a Heap> {
    // SAFETY: as the caller promises. A page's heap outlives it.
    unsafe {
        if !Value::view(&word).header().is_some_and(Header::drop_reference) {
            return None;
        }
        let heap = &*Page::of(word.address()).heap;
        super::release(word.address());
        heap.has_finalizers_due().then_some(heap)
    }
}

/// The heap of an object, if finalizers are due there.
///
/// # Safety
/// The word is an object that was allocated from a heap, and is not yet freed.
pub(crate) unsafe fn finalizing<'a>(object: Word) -> Option<&'a Heap> {
    // SAFETY: as the caller promises.
    Some(unsafe { &*Page::of(object.address()).heap }).filter(|heap| heap.has_finalizers_due())
}

impl Heap {
    /// Those of a halted program wait for the host's next call, and its memory must not wait with them.
    #[inline(always)]
    pub(crate) fn has_finalizers_due(&self) -> bool {
        let flags = Interrupts::from_bits_retain(self.interrupts.load(Ordering::Relaxed));
        flags & (Interrupts::FINALIZERS | Interrupts::HALTS) == Interrupts::FINALIZERS
    }

    /// Queues the release of `words`, last first. With no memory for that, it releases them now.
    ///
    /// # Safety
    /// The words are owned, and are not used again.
    #[cold]
    #[inline(never)]
    pub(crate) unsafe fn release_later(&self, words: &[Word]) {
        let counted = words.iter().filter(|word| word.is_pointer());
        // SAFETY: as the caller promises.
        let values = counted.clone().map(|&word| unsafe { Value::from_word(word) });
        let mut row = Vec::new();
        if row.try_reserve_exact(counted.count()).is_err() {
            return values.rev().for_each(drop);
        }
        row.extend(values);
        if !row.is_empty() {
            self.schedule(Pending::Release(row));
        }
    }

    /// As [`release_later`](Self::release_later), for a handler, which must keep nothing on its stack.
    ///
    /// # Safety
    /// As for that.
    #[cold]
    #[inline(never)]
    pub(crate) unsafe fn release_two_later(&self, first: Word, second: Word) {
        // SAFETY: as the caller promises.
        unsafe { self.release_later(&[second, first]) }
    }
}
