//! What the heap remembers about a few objects: their weak references, and whether they were finalized.

use super::{Heap, Page, Pending};
use crate::class::{Type, TypeFlags};
use crate::value::{Field, Header, Obj, Value, Word};
use crate::{PyResult, Thread, bail, class};
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};

#[derive(Default)]
pub(super) struct Watch {
    /// Uncounted, oldest first. A weak reference removes itself when it is dropped.
    references: SmallVec<[*const WeakRef; 2]>,
    finalized: bool,
}

pub(super) type Table = RefCell<hashbrown::HashMap<*mut Header, Watch>>;

/// A reference that does not keep its object alive.
#[class(name = "weakref.ReferenceType", subclassable)]
pub struct WeakRef {
    target: Cell<Option<Word>>,
    /// Called with this reference once its object is gone.
    pub callback: Field<Option<Value>>,
    /// The object's hash, kept so that the reference stays hashable afterwards.
    pub hash: Cell<Option<i64>>,
}

impl WeakRef {
    /// A new weak reference of `class`, which has this payload.
    pub fn new(thread: &Thread, class: &Type, target: &Value, callback: Option<Value>) -> PyResult<Obj<WeakRef>> {
        if !target.class().has(TypeFlags::WEAKREFS) {
            bail!(thread, TypeError, "cannot create weak reference to '{}' object", target.class());
        }
        let payload =
            WeakRef { target: Cell::new(Some(target.word())), callback: Field::new(callback), hash: Cell::new(None) };
        let reference = thread.make_as(class, payload);
        thread.heap().watch(target.word().address(), |watch| watch.references.push(&*reference));
        Ok(reference)
    }

    /// The object, if it is still alive.
    #[inline]
    pub fn upgrade(&self) -> Option<Value> {
        // SAFETY: the target is cleared before its object is freed.
        self.target.get().map(|word| unsafe { Value::view(&word) }.clone())
    }

    /// The oldest weak reference to `target` that is of `class` and has no callback.
    pub(crate) fn plain_to(thread: &Thread, class: &Type, target: &Value) -> Option<Obj<WeakRef>> {
        let table = thread.heap().watches.borrow();
        // SAFETY: listed references are alive, and lie in objects.
        unsafe {
            let mut references = table.get(&target.word().address())?.references.iter().map(|&reference| &*reference);
            references
                .find(|&reference| !reference.callback.is_some() && Header::of(reference).class() == class)
                .map(|reference| Obj::from_payload(reference))
        }
    }

    /// The weak references to `target`, oldest first.
    pub fn all_to(thread: &Thread, target: &Value) -> SmallVec<[Obj<WeakRef>; 2]> {
        let table = thread.heap().watches.borrow();
        let references = table.get(&target.word().address()).into_iter().flat_map(|watch| &watch.references);
        // SAFETY: listed references are alive, and lie in objects.
        references.map(|&reference| unsafe { Obj::from_payload(&*reference) }).collect()
    }

    /// Makes this reference dead, without calling its callback.
    pub(super) fn detach(&self) {
        let Some(target) = self.target.take() else { return };
        // SAFETY: a weak reference that has a target lies in an object on the target's heap.
        let heap = unsafe { &*Page::of(Header::of(self)).heap };
        if let Some(watch) = heap.watches.borrow_mut().get_mut(&target.address())
            && let Some(index) = watch.references.iter().rposition(|&other| std::ptr::eq(other, self))
        {
            watch.references.remove(index);
        }
    }
}

impl Drop for WeakRef {
    fn drop(&mut self) {
        self.detach();
    }
}

impl Heap {
    fn watch(&self, object: *mut Header, change: impl FnOnce(&mut Watch)) {
        change(self.watches.borrow_mut().entry(object).or_default());
        // SAFETY: the callers' objects are not yet freed, and those that are not immortal have a page.
        unsafe {
            if (*object).count.get() >= 0 {
                Page::of(object).set_watched(object, true);
            }
        }
    }

    pub(crate) fn mark_finalized(&self, object: *mut Header) {
        self.watch(object, |watch| watch.finalized = true);
    }

    pub(super) fn was_finalized(&self, object: *mut Header) -> bool {
        self.watches.borrow().get(&object).is_some_and(|watch| watch.finalized)
    }

    /// Whether `__del__` has run for this object.
    pub fn is_finalized(&self, object: &Value) -> bool {
        self.was_finalized(object.word().address())
    }

    /// Clears the weak references to `object`, newest first, and queues their callbacks.
    pub(super) fn clear_weak_references(&self, object: *mut Header) {
        let references = self.watches.borrow_mut().get_mut(&object).map(|watch| std::mem::take(&mut watch.references));
        for reference in references.into_iter().flatten().rev() {
            // SAFETY: listed references have not been dropped, and lie in objects.
            let (reference, header) = unsafe { (&*reference, Header::of(&*reference)) };
            reference.target.set(None);
            if header.count.get() > 0
                && let Some(callback) = reference.callback.take()
            {
                // SAFETY: as above.
                let reference = unsafe { Obj::from_payload(reference) }.into();
                self.schedule(Pending::Callback { callback, reference });
            }
        }
    }

    /// Stops watching an object that is about to be freed.
    ///
    /// # Safety
    /// `object` is on this heap.
    #[cold]
    pub(super) unsafe fn forget(&self, object: *mut Header) {
        self.clear_weak_references(object);
        self.watches.borrow_mut().remove(&object);
        // SAFETY: as the caller promises.
        unsafe { Page::of(object) }.set_watched(object, false);
    }
}
