//! A `Vec` of values whose fields are in the order of CPython's list. Every store into a list comes through here.
#![allow(unsafe_code)]

use crate::{Trace, Value, Visitor};
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

#[repr(C)]
pub struct ListStorage {
    len: usize,
    items: *mut Value,
    capacity: usize,
}

/// The storage lent out as a `Vec`. Until it is given back the list is empty.
pub struct ItemsMut<'a> {
    items: ManuallyDrop<Vec<Value>>,
    home: &'a mut ListStorage,
}

#[inline(always)]
pub(super) fn is_too_roomy(len: usize, capacity: usize) -> bool {
    capacity > 256 && len < capacity / 4
}

impl ListStorage {
    #[inline(always)]
    pub fn as_slice(&self) -> &[Value] {
        // SAFETY: these are the parts of a `Vec`.
        unsafe { std::slice::from_raw_parts(self.items, self.len) }
    }

    #[inline(always)]
    pub fn as_mut_slice(&mut self) -> &mut [Value] {
        // SAFETY: these are the parts of a `Vec`.
        unsafe { std::slice::from_raw_parts_mut(self.items, self.len) }
    }

    /// Whether an item can be pushed without growing.
    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.len < self.capacity
    }

    /// # Safety
    /// The list [has room](Self::has_room).
    #[inline(always)]
    pub(crate) unsafe fn push_unchecked(&mut self, item: Value) {
        // SAFETY: as the caller promises.
        unsafe { self.items.add(self.len).write(item) };
        self.len += 1;
    }

    /// Removes the last item, unless that would leave the list with much room to give back.
    #[inline(always)]
    pub fn pop_in_place(&mut self) -> Option<Value> {
        self.len = self.len.checked_sub(1).filter(|&len| !is_too_roomy(len, self.capacity))?;
        // SAFETY: the item was the last, and is no longer the list's.
        Some(unsafe { self.items.add(self.len).read() })
    }

    #[inline(always)]
    pub fn edit(&mut self) -> ItemsMut<'_> {
        let parts = ManuallyDrop::new(std::mem::replace(self, Vec::new().into()));
        // SAFETY: these are the parts of a `Vec`, and nothing else has them now.
        let items = unsafe { Vec::from_raw_parts(parts.items, parts.len, parts.capacity) };
        ItemsMut { items: ManuallyDrop::new(items), home: self }
    }
}

impl From<Vec<Value>> for ListStorage {
    #[inline(always)]
    fn from(items: Vec<Value>) -> Self {
        let mut items = ManuallyDrop::new(items);
        ListStorage { len: items.len(), items: items.as_mut_ptr(), capacity: items.capacity() }
    }
}

impl Drop for ListStorage {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: these are the parts of a `Vec`.
        unsafe {
            Value::release_all(self.as_slice());
            drop(Vec::from_raw_parts(self.items.cast::<ManuallyDrop<Value>>(), 0, self.capacity));
        }
    }
}

impl Drop for ItemsMut<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        std::mem::forget(std::mem::replace(self.home, std::mem::take(&mut *self.items).into()));
    }
}

impl Deref for ItemsMut<'_> {
    type Target = Vec<Value>;

    #[inline(always)]
    fn deref(&self) -> &Vec<Value> {
        &self.items
    }
}

impl DerefMut for ItemsMut<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Vec<Value> {
        &mut self.items
    }
}

impl Trace for ListStorage {
    const HOLDS_VALUES: bool = true;

    fn trace(&self, visitor: &mut Visitor) {
        self.as_slice().iter().for_each(|item| visitor.visit(item));
    }

    fn sever(&mut self) {
        *self = Vec::new().into();
    }
}
