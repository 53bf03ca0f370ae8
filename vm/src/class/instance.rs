//! An instance's extras: its slots and its attributes.
//!
//! Attributes sit inline, at the indices that the class's keys give, until `__dict__` is asked for or one does
//! not fit. Then they all move into a dict, and the inline capacity reads zero from there on.
#![allow(unsafe_code)]

use super::{Layout, Type, TypeFlags};
use crate::heap::Bin;
use crate::types::{Dict, Str, dict};
use crate::value::{Header, Word};
use crate::{Field, Obj, PyResult, Thread, Trace, Value, Visitor};
use std::cell::Cell;
use std::{ptr, slice};

const MOST_KEYS: usize = 64;
/// The first instances of a class have this much spare room, for attributes that it does not know yet.
const SPARE_CAPACITY: usize = 16;
const SHORT_ORDER: usize = 6;

/// Where the inline attributes start, in words, in an instance that has neither a payload nor slots.
pub(crate) const FIRST_INLINE_WORD: u8 = ((size_of::<Header>() + size_of::<Attributes>()) / size_of::<Word>()) as u8;

pub type Slot = Field<Option<Value>>;

/// Followed by `capacity` slots, and then by the rest of `order`.
#[repr(C)]
pub struct Attributes {
    dict: Field<Option<Obj<Dict>>>,
    capacity: Cell<u8>,
    len: Cell<u8>,
    /// The keys of the attributes that are set, oldest first.
    order: [Cell<u8>; SHORT_ORDER],
}

#[inline(always)]
pub(crate) fn extras_size(layout: Layout, capacity: usize) -> usize {
    let attributes = size_of::<Attributes>() + capacity * size_of::<Slot>() + capacity.saturating_sub(SHORT_ORDER);
    layout.slot_count as usize * size_of::<Slot>() + if layout.flags.contains(TypeFlags::DICT) { attributes } else { 0 }
}

/// # Safety
/// `start` has room for [`extras_size`] bytes.
#[inline(always)]
pub(crate) unsafe fn initialize_extras(start: *mut u64, layout: Layout, capacity: usize) {
    let has_dict = layout.flags.contains(TypeFlags::DICT);
    let slots = layout.slot_count as usize;
    // SAFETY: as the caller promises. The writes are volatile so that these few words do not become a call.
    unsafe {
        for index in 0..slots + if has_dict { 2 + capacity } else { 0 } {
            start.add(index).write_volatile(0);
            crate::interpreter::keep_apart();
        }
        set_capacity(start, layout, capacity);
    }
}

/// Completes extras that are all zeros.
///
/// # Safety
/// As for [`initialize_extras`].
#[inline(always)]
pub(crate) unsafe fn set_capacity(start: *mut u64, layout: Layout, capacity: usize) {
    if layout.flags.contains(TypeFlags::DICT) {
        // SAFETY: as the caller promises.
        unsafe { &*start.add(layout.slot_count as usize).cast::<Attributes>() }.capacity.set(capacity as u8);
    }
}

/// Where the extras start, in bytes from the header.
#[inline(always)]
pub(crate) fn extras_offset(object: &Header) -> usize {
    let payload = object.class().layout().payload;
    // SAFETY: the object has this payload.
    let trailing_size = || unsafe { (payload.trailing_size)(ptr::from_ref(object).cast_mut()) };
    let trailing = if payload.size == 0 { 0 } else { trailing_size() };
    (size_of::<Header>() + payload.size + trailing).next_multiple_of(size_of::<Word>())
}

#[inline(always)]
fn extras(object: &Header) -> (&[Slot], Option<&Attributes>) {
    // SAFETY: that is where the object's extras start.
    unsafe {
        extras_at(
            ptr::with_exposed_provenance(ptr::from_ref(object).addr() + extras_offset(object)),
            object.class().layout(),
        )
    }
}

/// Drops the extras of an object that is about to be freed.
///
/// # Safety
/// As for [`extras_at`], and they are not used again.
#[inline(always)]
pub(crate) unsafe fn release_extras(start: *const Slot, layout: Layout) {
    // SAFETY: as the caller promises.
    unsafe {
        let (slots, attributes) = extras_at(start, layout);
        slots.iter().for_each(|slot| drop(ptr::read(slot)));
        if let Some(attributes) = attributes {
            attributes.inline().iter().for_each(|slot| drop(ptr::read(slot)));
            drop(ptr::read(&attributes.dict));
        }
    }
}

/// # Safety
/// The extras of an object with this layout start at `start`.
#[inline(always)]
unsafe fn extras_at<'a>(start: *const Slot, layout: Layout) -> (&'a [Slot], Option<&'a Attributes>) {
    // SAFETY: as the caller promises.
    unsafe {
        let attributes = layout.flags.contains(TypeFlags::DICT).then(|| &*start.add(layout.slot_count as usize).cast());
        (slice::from_raw_parts(start, layout.slot_count as usize), attributes)
    }
}

/// # Safety
/// `object` has not been freed.
#[inline(always)]
pub(crate) unsafe fn clear_extras(object: *mut Header) {
    // SAFETY: as the caller promises.
    let (slots, attributes) = extras(unsafe { &*object });
    slots.iter().for_each(|slot| slot.set(None));
    if let Some(attributes) = attributes {
        attributes.inline().iter().for_each(|slot| slot.set(None));
        attributes.dict.set(None);
    }
}

/// # Safety
/// `object` is alive.
#[inline]
pub(crate) unsafe fn trace_extras(object: *mut Header, visitor: &mut Visitor) {
    // SAFETY: as the caller promises.
    let object = unsafe { &*object };
    let (slots, attributes) = extras(object);
    slots.iter().for_each(|slot| slot.trace(visitor));
    if let Some(attributes) = attributes {
        attributes.inline().iter().for_each(|slot| slot.trace(visitor));
        attributes.dict.trace(visitor);
    }
    if object.class().has(TypeFlags::HEAP) {
        // SAFETY: the object owns a reference to its class.
        unsafe { visitor.visit(Value::view(&Word::from_header(&(*object.class.get()).header))) };
    }
}

impl Value {
    /// The object's slots: those of its built-in bases first, then those that `__slots__` named.
    #[inline]
    pub fn slots(&self) -> &[Slot] {
        self.header().map_or(&[], |object| extras(object).0)
    }

    /// A slot that the object's class declares, or `None` if it is unset.
    #[inline]
    pub fn slot(&self, index: usize) -> Value {
        self.slots()[index].get().unwrap_or_default()
    }

    #[inline]
    pub fn set_slot(&self, index: usize, value: Value) {
        self.slots()[index].set(Some(value));
    }

    /// The object's own attributes, if its class gives it any.
    #[inline]
    pub fn attributes(&self) -> Option<&Attributes> {
        self.header().filter(|object| object.class().has(TypeFlags::DICT)).and_then(|object| extras(object).1)
    }

    /// The object's `__dict__`, if that has been made.
    pub fn existing_dict(&self) -> Option<Obj<Dict>> {
        self.attributes()?.dict.get()
    }

    /// The object's `__dict__`, if its class gives it one.
    pub fn instance_dict(&self, thread: &Thread) -> Option<Obj<Dict>> {
        self.attributes().map(|attributes| attributes.to_dict(thread, self.class()))
    }
}

impl Attributes {
    #[inline(always)]
    pub(crate) fn inline(&self) -> &[Slot] {
        let first = ptr::with_exposed_provenance(ptr::from_ref(self).addr() + size_of::<Attributes>());
        // SAFETY: that many slots follow.
        unsafe { slice::from_raw_parts(first, usize::from(self.capacity.get())) }
    }

    /// The dict, once the attributes have moved into one.
    #[inline(always)]
    pub(crate) fn dict(&self) -> &Field<Option<Obj<Dict>>> {
        &self.dict
    }

    /// `position` is below the capacity.
    #[inline(always)]
    fn order(&self, position: usize) -> &Cell<u8> {
        // SAFETY: the order has a byte for each slot, and what is not here follows the slots.
        self.order.get(position).unwrap_or_else(|| unsafe {
            &*self.inline().as_ptr_range().end.cast::<Cell<u8>>().add(position - SHORT_ORDER)
        })
    }

    /// Records that the inline attribute `key`, which was unset, is now set.
    #[inline(always)]
    pub(crate) fn note_added(&self, key: u8) {
        let len = self.len.get();
        self.order(usize::from(len)).set(key);
        self.len.set(len.wrapping_add(1));
    }

    /// `key` is what the instance's class resolves `name` to.
    #[inline]
    pub(crate) fn get(&self, thread: &Thread, name: &Obj<Str>, key: Option<u8>) -> Option<Value> {
        // SAFETY: looking up a name runs nothing.
        match unsafe { self.dict.peek() } {
            Some(dict) => dict.get_name(thread, name).cloned(),
            None => self.inline().get(usize::from(key?))?.get(),
        }
    }

    pub(crate) fn set(
        &self,
        thread: &mut Thread,
        class: &Type,
        name: &Obj<Str>,
        key: Option<u8>,
        value: Value,
    ) -> PyResult<()> {
        if !self.dict.is_some()
            && let Some(key) = key.or_else(|| class.add_key(thread, name))
            && let Some(slot) = self.inline().get(usize::from(key))
        {
            if slot.replace(Some(value)).is_none() {
                self.note_added(key);
            }
            return Ok(());
        }
        let name = if name.as_value().class().is::<Str>() { thread.intern_str(name) } else { name.clone() };
        self.to_dict(thread, class).set(thread, name.into(), value)
    }

    /// Says whether there was such an attribute.
    pub(crate) fn delete(&self, thread: &mut Thread, name: &Obj<Str>, key: Option<u8>) -> PyResult<bool> {
        if let Some(dict) = self.dict.get() {
            return Ok(dict.remove(thread, name.as_value())?.is_some());
        }
        if key.and_then(|key| self.inline().get(usize::from(key))?.take()).is_none() {
            return Ok(false);
        }
        for position in 0..usize::from(self.len.replace(0)) {
            let other = self.order(position).get();
            if Some(other) != key {
                self.note_added(other);
            }
        }
        Ok(true)
    }

    pub(crate) fn to_dict(&self, thread: &Thread, class: &Type) -> Obj<Dict> {
        self.dict.get().unwrap_or_else(|| {
            let mut table = dict::Table::with_capacity(usize::from(self.len.get()));
            if let Some(heap) = class.heap() {
                let keys = heap.keys.borrow();
                for key in (0..usize::from(self.len.get())).map(|position| usize::from(self.order(position).get())) {
                    table.push(keys[key].hash(), keys[key].to_value(), self.inline()[key].take().unwrap_or_default());
                }
            }
            let dict = Dict::from_table(thread, table);
            self.replace_dict(dict.clone());
            dict
        })
    }

    pub fn replace_dict(&self, dict: Obj<Dict>) {
        self.inline().iter().for_each(|slot| slot.set(None));
        self.capacity.set(0);
        self.len.set(0);
        self.dict.set(Some(dict));
    }
}

impl Type {
    /// The bin and the inline capacity of instances that have no payload. There is no bin while the class is learning.
    #[inline(always)]
    pub(crate) fn settled_size(&self) -> (Bin, usize) {
        (self.bin.get(), self.capacity.get().into())
    }

    /// The inline capacity of the next instance.
    #[inline(always)]
    pub(crate) fn next_capacity(&self) -> usize {
        let known = usize::from(self.capacity.get());
        let capacity = match self.learning.get() {
            0 => known,
            left => {
                self.learning.set(left - 1);
                // The last one that learns has no spare room, and so stands for all that follow.
                if left == 1 { known } else { (known + SPARE_CAPACITY).min(MOST_KEYS) }
            }
        };
        // A static class is shared, and is never written.
        if self.has(TypeFlags::HEAP) {
            self.least_capacity.update(|least| least.min(capacity as u8));
            if self.learning.get() == 0 && self.layout().is_traced() {
                self.bin.set(Bin::of_traced(size_of::<Header>() + extras_size(self.layout(), capacity)));
            }
        }
        capacity
    }

    /// Whether every instance has the memory for the inline attribute `key`, as all that are yet to be made will.
    pub(crate) fn always_has_room_for(&self, key: u8) -> bool {
        key < self.least_capacity.get()
    }

    /// Gives `name`, which has none yet, a place among the inline attributes.
    pub(super) fn add_key(&self, thread: &Thread, name: &Obj<Str>) -> Option<u8> {
        let mut keys = self.heap()?.keys.borrow_mut();
        if keys.len() == MOST_KEYS || !name.as_value().class().is::<Str>() {
            return None;
        }
        keys.push(thread.intern_str(name));
        self.renew_version(thread);
        self.bin.set(Bin::NONE);
        Some(self.capacity.replace(keys.len() as u8))
    }
}
