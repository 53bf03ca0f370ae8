//! Freeing an object whose last reference is gone. No Python runs here: finalizers and callbacks are queued.

use super::{Heap, Page, Pending, Trace, Visitor};
use crate::class::{TypeFlags, instance};
use crate::value::{Header, Value, Word};

/// Releases nest this deeply at most. Deeper objects wait until the outermost release is done.
const DEEPEST: u32 = 40;

/// What the heap needs to know of a payload type. Its address identifies the type.
pub struct PayloadInfo {
    pub(crate) size: usize,
    pub(crate) trailing_size: unsafe fn(*mut Header) -> usize,
    pub(super) trace: unsafe fn(*mut Header, &mut Visitor),
    pub(super) sever: unsafe fn(*mut Header),
    needs_finalizer: unsafe fn(*mut Header) -> bool,
    pub(super) drop: Option<unsafe fn(*mut Header)>,
}

#[inline(always)]
fn payload<T>(object: *mut Header) -> *mut T {
    object.wrapping_add(1).cast()
}

impl PayloadInfo {
    #[expect(clippy::undocumented_unsafe_blocks, reason = "one comment covers them all")]
    pub const fn of<T: Trace>() -> PayloadInfo {
        assert!(align_of::<T>() <= 8, "large objects are aligned to 8 bytes only");
        // SAFETY: each of these is called only on a live object whose payload is a `T`.
        PayloadInfo {
            size: size_of::<T>(),
            trailing_size: |object| unsafe { &*payload::<T>(object) }.trailing_size(),
            trace: |object, visitor| unsafe { &*payload::<T>(object) }.trace(visitor),
            sever: |object| unsafe { &mut *payload::<T>(object) }.sever(),
            needs_finalizer: |object| unsafe { &*payload::<T>(object) }.needs_finalizer(),
            drop: if std::mem::needs_drop::<T>() {
                Some(|object| unsafe { payload::<T>(object).drop_in_place() })
            } else {
                None
            },
        }
    }
}

/// # Safety
/// The caller holds the only reference to `object`, and gives it up.
#[inline(never)]
pub(crate) unsafe fn release(object: *mut Header) {
    // SAFETY: a class's `release` suits its instances.
    unsafe { ((*object).class().release)(object) }
}

/// Releases an instance of a built-in class that has nothing but its payload.
///
/// # Safety
/// As for [`release`], and the payload is a `T`.
#[inline]
pub(crate) unsafe fn release_simple<T: Trace>(object: *mut Header) {
    // SAFETY: as the caller promises.
    unsafe {
        if !(*payload::<T>(object)).shed() {
            return release_holder::<T>(object);
        }
        if !T::HOLDS_VALUES {
            payload::<T>(object).drop_in_place();
        }
        Heap::free(Page::of(object), object);
    }
}

/// As [`release_simple`], where other objects may go with it.
///
/// # Safety
/// As for that.
#[inline]
unsafe fn release_holder<T: Trace>(object: *mut Header) {
    // SAFETY: as the caller promises.
    unsafe { nested(Page::of(object), object, || payload::<T>(object).drop_in_place()) }
}

/// As [`release_simple`], for a class whose instances may have a finalizer or weak references.
///
/// # Safety
/// As for [`release_simple`].
pub(crate) unsafe fn release_watched<T: Trace>(object: *mut Header) {
    // SAFETY: as the caller promises.
    unsafe {
        let is_finalizable = (*object).class().has(TypeFlags::FINALIZER) && (*payload::<T>(object)).needs_finalizer();
        if is_finalizable || Page::of(object).is_watched(object) {
            release_any(object)
        } else {
            release_simple::<T>(object)
        }
    }
}

/// As [`release_simple`], for a class whose instances have slots or attributes.
///
/// # Safety
/// As for [`release_simple`].
pub(crate) unsafe fn release_with_extras<T: Trace>(object: *mut Header) {
    // SAFETY: as the caller promises.
    unsafe {
        let (page, class) = (Page::of(object), (*object).class());
        if class.has(TypeFlags::FINALIZER) || page.is_watched(object) {
            return release_any(object);
        }
        let size = size_of::<Header>() + size_of::<T>() + (*payload::<T>(object)).trailing_size();
        nested(page, object, || {
            instance::release_extras(object.byte_add(size.next_multiple_of(size_of::<Word>())).cast(), class.layout());
            payload::<T>(object).drop_in_place();
        });
    }
}

/// Frees an object and returns its payload, if that takes no call.
///
/// # Safety
/// As for [`release_simple`], unless this says `None`. The class has no finalizer and no weak references.
#[inline(always)]
pub(crate) unsafe fn try_unwrap<T>(object: *mut Header) -> Option<T> {
    // SAFETY: as the caller promises.
    unsafe {
        let page = Page::of(object);
        if page.used.get() - 1 == page.watermark.get() {
            return None;
        }
        let contents = payload::<T>(object).read();
        page.push(object);
        page.used.update(|used| used - 1);
        Some(contents)
    }
}

/// Frees an object without dropping its payload, if that takes no call and nothing on its page is watched.
///
/// # Safety
/// As for [`release`], unless this says `false`.
#[inline(always)]
pub(crate) unsafe fn try_free_unwatched(object: *mut Header) -> bool {
    // SAFETY: as the caller promises.
    unsafe { Page::of(object).watched.get() == 0 && try_unwrap::<()>(object).is_some() }
}

/// Releases an instance of a heap class that has no payload, which is most of the objects that programs make.
///
/// # Safety
/// As for [`release`], and the class is such.
pub(crate) unsafe fn release_instance(object: *mut Header) {
    // SAFETY: as the caller promises.
    unsafe {
        let (page, class) = (Page::of(object), (*object).class());
        if class.has(TypeFlags::FINALIZER) || page.is_watched(object) {
            return release_any(object);
        }
        nested(page, object, || {
            instance::release_extras(object.add(1).cast(), class.layout());
            drop(Value::from_word(Word::from_header(Header::of(class))));
        });
    }
}

/// Releases an instance of any class.
///
/// # Safety
/// As for [`release`].
#[inline(never)]
pub(crate) unsafe fn release_any(object: *mut Header) {
    // SAFETY: as the caller promises. The class outlives everything here that reads it.
    unsafe {
        let page = Page::of(object);
        let class = (*object).class();
        if class.has(TypeFlags::FINALIZER) && (*page.heap).awaits_finalizer(object) {
            return (*page.heap).schedule(Pending::Finalizer(Value::from_word(Word::from_header(&*object))));
        }
        if page.is_watched(object) {
            (*page.heap).forget(object);
        }
        nested(page, object, || {
            instance::clear_extras(object);
            if let Some(drop) = class.layout().payload.drop {
                drop(object);
            }
            drop(Value::from_word(Word::from_header(Header::of(class))));
        });
    }
}

/// Drops an object's contents and frees it, unless releases are already nested too deeply.
#[inline(always)]
unsafe fn nested(page: &Page, object: *mut Header, drop_contents: impl FnOnce()) {
    // SAFETY: a page's heap outlives it, and the caller owns the object.
    unsafe {
        let heap = &*page.heap;
        let depth = heap.depth.get();
        (*object).count.set(0);
        if depth >= DEEPEST {
            return heap.defer(object);
        }
        heap.depth.set(depth + 1);
        drop_contents();
        Heap::free(page, object);
        if depth == 0 && !(*heap.deferred.as_ptr()).is_empty() {
            heap.release_deferred();
        }
        heap.depth.set(depth);
    }
}

impl Heap {
    /// # Safety
    /// `object` is alive and on this heap.
    pub(super) unsafe fn awaits_finalizer(&self, object: *mut Header) -> bool {
        // SAFETY: as the caller promises.
        unsafe {
            let class = (*object).class();
            class.has(TypeFlags::FINALIZER)
                && (class.layout().payload.needs_finalizer)(object)
                && !self.was_finalized(object)
        }
    }

    #[cold]
    fn defer(&self, object: *mut Header) {
        // SAFETY: the object is dead but not yet dropped. Its finalizer, if any, has had its turn.
        if unsafe { (*object).class() }.has(TypeFlags::FINALIZER) {
            self.mark_finalized(object);
        }
        self.deferred.borrow_mut().push(object);
    }

    #[cold]
    fn release_deferred(&self) {
        while let Some(object) = { self.deferred.borrow_mut().pop() } {
            // SAFETY: a deferred object has no references, and has not been dropped.
            unsafe { release(object) }
        }
    }
}
