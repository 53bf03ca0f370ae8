//! The two ways in which a shared object's contents can change.

use super::{Obj, Value};
use crate::{Thread, Trace, Visitor};
use std::cell::UnsafeCell;

/// Contents that are borrowed through the thread. Running Python takes `&mut Thread`, so no borrow can be
/// held while Python code has a chance to change them.
#[derive(Default)]
#[repr(transparent)]
pub struct Guarded<T>(UnsafeCell<T>);

impl<T> Guarded<T> {
    pub const fn new(contents: T) -> Self {
        Guarded(UnsafeCell::new(contents))
    }

    #[inline(always)]
    pub fn get<'a>(&'a self, _thread: &'a Thread) -> &'a T {
        // SAFETY: an edit would hold the VM's running thread exclusively.
        unsafe { &*self.0.get() }
    }

    #[inline(always)]
    pub fn edit<'a>(&'a self, _thread: &'a mut Thread) -> &'a mut T {
        // SAFETY: any other borrow would hold the VM's running thread.
        unsafe { &mut *self.0.get() }
    }

    /// Edits these contents while reading `other`. `None` if the two are the same.
    #[inline]
    pub fn edit_with<'a>(&'a self, other: &'a Self, _thread: &'a mut Thread) -> Option<(&'a mut T, &'a T)> {
        // SAFETY: as for `edit`, and the two do not overlap.
        (!std::ptr::eq(self, other)).then(|| unsafe { (&mut *self.0.get(), &*other.0.get()) })
    }

    /// As [`edit_with`](Self::edit_with), editing both.
    #[inline]
    pub fn edit_with_mut<'a>(&'a self, other: &'a Self, _thread: &'a mut Thread) -> Option<(&'a mut T, &'a mut T)> {
        // SAFETY: as for `edit`, and the two do not overlap.
        (!std::ptr::eq(self, other)).then(|| unsafe { (&mut *self.0.get(), &mut *other.0.get()) })
    }

    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }

    #[inline(always)]
    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }
}

impl<T: Trace> Trace for Guarded<T> {
    const HOLDS_VALUES: bool = T::HOLDS_VALUES;

    fn trace(&self, visitor: &mut Visitor) {
        // SAFETY: tracing holds the thread exclusively, so nothing is being edited.
        unsafe { &*self.0.get() }.trace(visitor);
    }

    fn sever(&mut self) {
        self.0.get_mut().sever();
    }
}

/// A reference whose cloning touches nothing but a count.
pub trait Reference: Clone {}
impl Reference for Value {}
impl<T> Reference for Obj<T> {}
impl<T: Reference> Reference for Option<T> {}

/// One replaceable reference. It is never lent out, so it needs no thread.
#[derive(Default)]
#[repr(transparent)]
pub struct Field<T>(UnsafeCell<T>);

impl<T: Reference> Field<T> {
    pub const fn new(value: T) -> Self {
        Field(UnsafeCell::new(value))
    }

    #[inline(always)]
    pub fn get(&self) -> T {
        // SAFETY: the copy is never dropped, and the field keeps its reference while that is cloned.
        T::clone(&std::mem::ManuallyDrop::new(unsafe { self.0.get().read() }))
    }

    /// # Safety
    /// The field is not replaced while the result is in use.
    #[inline(always)]
    pub(crate) unsafe fn peek(&self) -> &T {
        // SAFETY: as the caller promises.
        unsafe { &*self.0.get() }
    }

    #[inline(always)]
    pub fn replace(&self, value: T) -> T {
        // SAFETY: no borrow of the contents is in use.
        unsafe { self.0.get().replace(value) }
    }

    #[inline(always)]
    pub fn set(&self, value: T) {
        drop(self.replace(value));
    }
}

impl<T: Reference> Field<Option<T>> {
    #[inline(always)]
    pub fn take(&self) -> Option<T> {
        self.replace(None)
    }

    #[inline(always)]
    pub fn is_some(&self) -> bool {
        // SAFETY: the borrow ends here.
        unsafe { self.peek() }.is_some()
    }
}

impl<T: Reference + Trace> Trace for Field<T> {
    const HOLDS_VALUES: bool = T::HOLDS_VALUES;

    fn trace(&self, visitor: &mut Visitor) {
        // SAFETY: visiting replaces nothing.
        unsafe { self.peek() }.trace(visitor);
    }

    fn sever(&mut self) {
        self.0.get_mut().sever();
    }
}

impl Field<super::Value> {
    #[inline(always)]
    pub(crate) fn small_int(&self) -> Option<super::SmallInt> {
        // SAFETY: nothing changes the field meanwhile.
        unsafe { self.peek() }.word().small_int()
    }
}
