//! `tuple`, whose items follow its payload.

mod getter;
mod iterator;
mod methods;

pub use getter::TupleGetter;
pub use iterator::TupleIterator;

use crate::Visitor;
use crate::prelude::*;
use crate::value::Static;
use std::{ops::Deref, ptr};

/// An immutable sequence.
#[class(name = "tuple", subclassable, sequence, matches_self, concatenates, manual_trace, groups = [comparisons])]
#[repr(C)]
pub struct Tuple {
    len: usize,
    /// CPython keeps the hash here. Zero until it is known, and always in the shared empty tuple.
    pub(crate) hash: std::cell::Cell<i64>,
}

static EMPTY: Static<Tuple> = Static::new(Tuple::TYPE, Tuple::header(0));

#[allow(unsafe_code)]
impl Tuple {
    pub(crate) const fn header(len: usize) -> Tuple {
        Tuple { len, hash: std::cell::Cell::new(0) }
    }

    #[inline]
    pub fn empty() -> Obj<Tuple> {
        EMPTY.to_obj()
    }

    #[inline(always)]
    pub fn new<const N: usize>(thread: &Thread, items: [Value; N]) -> Obj<Tuple> {
        Tuple::collect(thread, items.into_iter())
    }

    pub fn from_slice(thread: &Thread, items: &[Value]) -> Obj<Tuple> {
        Tuple::collect(thread, items.iter().cloned())
    }

    pub fn from_vec(thread: &Thread, items: Vec<Value>) -> Obj<Tuple> {
        Tuple::collect(thread, items.into_iter())
    }

    #[inline(always)]
    pub fn collect(thread: &Thread, items: impl ExactSizeIterator<Item = Value>) -> Obj<Tuple> {
        if items.len() == 0 { Tuple::empty() } else { Tuple::collect_as(thread, Tuple::class(), items) }
    }

    /// A new instance of `class`, which is `tuple` or derives from it.
    #[inline(always)]
    pub fn collect_as(thread: &Thread, class: &Type, mut items: impl ExactSizeIterator<Item = Value>) -> Obj<Tuple> {
        let len = items.len();
        // SAFETY: every item is written before the tuple can be dropped, and nothing here can run Python.
        unsafe {
            let tuple = std::mem::ManuallyDrop::new(thread.make_with_items(
                class,
                Tuple::header(len),
                len * size_of::<Value>(),
            ));
            (0..len).for_each(|index| tuple.start().add(index).write(items.next().unwrap_or_default()));
            std::mem::ManuallyDrop::into_inner(tuple)
        }
    }

    /// A tuple of `len` items, if the heap has a block at hand. Makes no call.
    ///
    /// # Safety
    /// `fill` writes every item at the address that it is given.
    #[inline(always)]
    pub(crate) unsafe fn try_filled(thread: &Thread, len: usize, fill: impl FnOnce(*mut Value)) -> Option<Obj<Tuple>> {
        // SAFETY: every item is written before the tuple can be dropped.
        unsafe {
            let tuple = thread.try_make_with_items(Tuple::class(), len * size_of::<Value>(), || Tuple::header(len))?;
            fill(tuple.start());
            Some(tuple)
        }
    }

    /// A new reference to this tuple.
    #[inline]
    pub fn to_obj(&self) -> Obj<Tuple> {
        // SAFETY: a `Tuple` is only ever made inside an object.
        unsafe { Obj::from_payload(self) }
    }

    #[inline(always)]
    fn start(&self) -> *mut Value {
        ptr::with_exposed_provenance_mut(ptr::from_ref(self).addr() + size_of::<Tuple>())
    }

    #[inline(always)]
    pub fn items(&self) -> &[Value] {
        // SAFETY: that many values follow the payload.
        unsafe { std::slice::from_raw_parts(self.start(), self.len) }
    }
}

impl Deref for Tuple {
    type Target = [Value];

    #[inline(always)]
    fn deref(&self) -> &[Value] {
        self.items()
    }
}

#[allow(unsafe_code)]
impl Drop for Tuple {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the items are dropped once, with the payload.
        unsafe { Value::release_all(self.items()) }
    }
}

#[allow(unsafe_code)]
impl Trace for Tuple {
    const HOLDS_VALUES: bool = true;

    fn trace(&self, visitor: &mut Visitor) {
        self.iter().for_each(|item| visitor.visit(item));
    }

    #[inline(always)]
    fn shed(&mut self) -> bool {
        // SAFETY: the tuple owns its items, and is shortened to those that are left.
        self.len = unsafe { Value::release_shared(self.items()) };
        self.len == 0
    }

    fn sever(&mut self) {
        // SAFETY: nothing else is using the items.
        unsafe { std::slice::from_raw_parts_mut(self.start(), self.len) }.iter_mut().for_each(Value::sever);
    }

    #[inline(always)]
    fn trailing_size(&self) -> usize {
        self.len * size_of::<Value>()
    }
}
