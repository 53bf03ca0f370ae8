//! Finding a name along the MRO, and the versions that let the answer be remembered.
//!
//! A class has a version only if all its bases have one, so a change need not go past a class that has none.
#![allow(unsafe_code)]

use super::{Type, TypeFlags};
use crate::heap::WeakRef;
use crate::types::{Dict, Str};
use crate::value::Word;
use crate::{Class, Field, Obj, Thread, Value};
use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const CACHE_SIZE: usize = 4096;

struct Entry {
    version: Cell<u32>,
    key: Cell<Option<u8>>,
    name: Field<Option<Obj<Str>>>,
    /// Uncounted, and alive for as long as the version is a class's.
    value: Cell<Option<Word>>,
}

pub(crate) struct LookupCache(Box<[Entry; CACHE_SIZE]>);

impl Default for LookupCache {
    fn default() -> Self {
        // SAFETY: all zeros is an entry, and one that has no name.
        LookupCache(unsafe { Box::new_zeroed().assume_init() })
    }
}

impl crate::Vm {
    /// Says that many classes are about to be made and used. Each page of the lookup cache would otherwise fault when it
    /// is read, and again when it is written.
    pub fn expect_lookups(&self) {
        crate::platform::prefault(self.lookups.0.as_ptr().cast_mut().cast(), size_of_val(&*self.lookups.0));
    }
}

/// What a class knows about a name.
pub(crate) struct Resolution {
    /// The class attribute.
    pub value: Option<Value>,
    /// Where instances keep an inline attribute of this name.
    pub key: Option<u8>,
}

/// Versions are unique in the process, since static classes are shared. Their top bit is free for
/// caches to use. Zero once they have run out.
fn fresh_version() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NEXT.fetch_update(Relaxed, Relaxed, |next| (next < 1 << 31).then(|| next + 1)).unwrap_or(0)
}

impl Type {
    #[inline(always)]
    pub fn version(&self) -> u32 {
        self.version.load(Relaxed)
    }

    /// The version, given now if the class has none. Zero if it cannot have one.
    pub fn ensure_version(&self, thread: &Thread) -> u32 {
        if self.version() == 0 {
            // A class that only a custom `mro()` put there does not list this one as a subclass.
            let is_told_of_changes = |base: &Value| {
                base.downcast::<Type>().is_some_and(|base| {
                    **base == *self || self.derives_from(thread, base) && base.ensure_version(thread) != 0
                })
            };
            let is_settled =
                |order: Obj<crate::types::Tuple>| !order.is_empty() && order.iter().rev().all(is_told_of_changes);
            if self.heap().is_none() || is_settled(self.mro(thread)) {
                let _ = self.version.compare_exchange(0, fresh_version(), Relaxed, Relaxed);
            }
        }
        self.version()
    }

    fn derives_from(&self, thread: &Thread, ancestor: &Type) -> bool {
        self.bases(thread).iter().filter_map(Value::downcast::<Type>).any(|base| base.is_subtype(ancestor))
    }

    /// Forgets all that was remembered about this class and its subclasses. Call it before changing the class.
    pub fn invalidate(&self, thread: &Thread) {
        if self.version() == 0 {
            return;
        }
        let mut stale = smallvec::SmallVec::<[_; 4]>::from_elem(self.to_obj(), 1);
        while let Some(class) = stale.pop() {
            if class.has(TypeFlags::HEAP) && class.version.swap(0, Relaxed) != 0 {
                class.specials.forget();
                class.shortcuts.forget();
                stale.extend(class.subclasses(thread));
            }
        }
    }

    /// Replaces the version of this class alone, after its instances' keys have changed.
    pub(super) fn renew_version(&self, thread: &Thread) {
        self.shortcuts.forget();
        self.replace_version(thread);
    }

    /// Replaces the versions of this class and its subclasses, which keep their shortcuts and special methods.
    pub(super) fn renew_versions(&self, thread: &Thread) {
        self.replace_version(thread);
        // Versions only grow, so a class that is reached again has one that is no older.
        let (newest, mut waiting) = (self.version(), self.subclasses(thread));
        while let Some(class) = waiting.pop() {
            if (1..newest).contains(&class.version()) {
                class.replace_version(thread);
                waiting.extend(class.subclasses(thread));
            }
        }
    }

    fn replace_version(&self, thread: &Thread) {
        match (self.version(), fresh_version()) {
            (0, _) => {}
            (_, 0) => self.invalidate(thread),
            (_, fresh) => self.version.store(fresh, Relaxed),
        }
    }

    pub(super) fn add_subclass(&self, thread: &Thread, subclass: &Type) {
        if let Some(planner) = thread.vm().imports.planner() {
            planner.note_class(subclass);
        }
        let Ok(weak) = WeakRef::new(thread, WeakRef::class(), &subclass.to_value(), None) else { return };
        let mut subclasses = self.state(thread).subclasses.borrow_mut();
        if subclasses.len() == subclasses.capacity() {
            subclasses.retain(|weak| weak.upgrade().is_some());
            let live = subclasses.len();
            subclasses.reserve(live);
        }
        subclasses.push(weak);
    }

    /// The class's own namespace. It must not be changed except through the class.
    pub fn dict(&self, thread: &Thread) -> &Obj<Dict> {
        &self.state(thread).dict
    }

    pub fn own_attribute(&self, thread: &Thread, name: &Obj<Str>) -> Option<Value> {
        self.dict(thread).get_name(thread, name).cloned()
    }

    /// The first attribute of this name along the MRO, not yet bound.
    pub fn lookup(&self, thread: &Thread, name: &Obj<Str>) -> Option<Value> {
        self.resolve(thread, name).value
    }

    #[inline(always)]
    pub(crate) fn resolve(&self, thread: &Thread, name: &Obj<Str>) -> Resolution {
        let entry = self.cache_entry(thread, name);
        // SAFETY: the borrow of the name ends with the comparison.
        let same_name = || unsafe { entry.name.peek() }.as_ref().is_some_and(|known| **known == **name);
        if entry.version.get() == self.version() && same_name() {
            // SAFETY: the version is current, so the value is still in a class's dict.
            let value = entry.value.get().map(|word| unsafe { Value::view(&word) }.clone());
            return Resolution { value, key: entry.key.get() };
        }
        self.resolve_slowly(thread, name)
    }

    #[inline(always)]
    fn cache_entry(&self, thread: &Thread, name: &Str) -> &'static Entry {
        &thread.vm().lookups.0[(self.version() as usize ^ name.hash() as usize) % CACHE_SIZE]
    }

    /// As [`lookup`](Self::lookup), past the cache.
    pub(super) fn search(&self, thread: &Thread, name: &Obj<Str>) -> Option<Value> {
        self.mro(thread).iter().find_map(|class| class.downcast::<Type>()?.own_attribute(thread, name))
    }

    #[inline(never)]
    fn resolve_slowly(&self, thread: &Thread, name: &Obj<Str>) -> Resolution {
        let value = self.search(thread, name);
        let key =
            self.heap().and_then(|heap| heap.keys.borrow().iter().position(|key| **key == **name)).map(|key| key as u8);
        if self.ensure_version(thread) != 0 && name.as_value().class().is::<Str>() {
            let entry = self.cache_entry(thread, name);
            entry.version.set(self.version());
            entry.key.set(key);
            entry.name.set(Some(name.clone()));
            entry.value.set(value.as_ref().map(Value::word));
        }
        Resolution { value, key }
    }
}
