//! The layout of an object, and references whose payload type is known.

use super::{Value, Word};
use crate::class::{Layout, Type};
use crate::heap::{PayloadInfo, Trace};
use crate::native::Table;
use std::{cell::Cell, marker::PhantomData, ops::Deref, ptr};

/// The start of every object, laid out as in CPython 3.14. The payload follows it.
#[repr(C)]
pub struct Header {
    /// Negative for an immortal object, whose header is never written. Zero in a free block.
    pub(crate) count: Cell<i32>,
    /// Zero, except while the collector examines the object.
    pub(crate) scratch: Cell<u32>,
    /// Counted if the class is not static.
    pub(crate) class: Cell<*const Static<Type>>,
}

impl Header {
    #[inline(always)]
    pub(crate) fn class(&self) -> &Type {
        // SAFETY: an object keeps its class alive, and the VM keeps alive one that `__class__` replaced.
        unsafe { &(*self.class.get()).payload }
    }

    /// A count that overflows turns negative, which makes the object immortal.
    #[inline(always)]
    pub(crate) fn retain(&self) {
        let count = self.count.get();
        crate::verify!(count != 0, "the count of a dead object is changed");
        if count >= 0 {
            self.count.set(count.wrapping_add(1));
        }
    }

    /// Gives up a reference. True if it was the last, in which case the caller must release the object.
    #[inline(always)]
    pub(crate) fn drop_reference(&self) -> bool {
        let count = self.count.get();
        crate::verify!(count != 0, "the count of a dead object is changed");
        if count > 1 {
            self.count.set(count - 1);
        }
        count == 1
    }

    /// The header in front of a payload.
    ///
    /// # Safety
    /// `payload` lies in an object.
    #[inline(always)]
    pub(crate) unsafe fn of<T>(payload: &T) -> &Header {
        // SAFETY: the payload starts right after the header.
        unsafe { &*ptr::with_exposed_provenance(ptr::from_ref(payload).expose_provenance() - size_of::<Header>()) }
    }
}

/// A built-in class. Declare one with [`class`](macro@crate::class).
pub trait Class: 'static {
    const TYPE: &'static Static<Type>;
    const LAYOUT: Layout;

    #[inline(always)]
    fn class() -> &'static Type {
        &Self::TYPE.payload
    }

    /// The members of a class that has no `#[methods]` block.
    fn methods() -> Table {
        &[]
    }
}

/// A built-in class whose instances hold a `Self`.
pub trait Payload: Class + Trace + Sized {
    const INFO: &'static PayloadInfo;
}

/// An object in place. One in a `static` is immortal, and shared by every VM.
#[repr(C)]
pub struct Static<T> {
    pub(crate) header: Header,
    pub(crate) payload: T,
}

// SAFETY: an immortal header is never written, and the payloads of statics change only through atomics.
unsafe impl<T> Sync for Static<T> {}

impl<T> Static<T> {
    /// `class` must have the payload `T`, and neither slots nor a dict.
    pub(crate) const fn new(class: &'static Static<Type>, payload: T) -> Self {
        Static { header: Header { count: Cell::new(-1), scratch: Cell::new(0), class: Cell::new(class) }, payload }
    }

    /// Views a static reference as a counted one, which it can stand for because its object is immortal.
    #[inline(always)]
    pub(crate) fn as_obj(this: &'static &'static Self) -> &'static Obj<T> {
        // SAFETY: both are one word that holds the object's address.
        unsafe { &*ptr::from_ref(this).cast() }
    }

    #[inline(always)]
    pub fn to_obj(&'static self) -> Obj<T> {
        // SAFETY: the object is immortal and holds a `T`.
        unsafe { Obj::from_value(Value::from_word(Word::from_header(&self.header))) }
    }
}

impl<T> Deref for Static<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.payload
    }
}

/// One counted reference to an object whose payload is a `T`.
#[repr(transparent)]
pub struct Obj<T>(Value, PhantomData<T>);

impl<T> Obj<T> {
    /// # Safety
    /// `value` is an object whose payload is a `T`.
    #[inline(always)]
    pub(crate) unsafe fn from_value(value: Value) -> Self {
        Obj(value, PhantomData)
    }

    /// A new reference to the object that holds `payload`.
    ///
    /// # Safety
    /// `payload` lies in an object.
    #[inline(always)]
    pub(crate) unsafe fn from_payload(payload: &T) -> Self {
        // SAFETY: as the caller promises.
        unsafe { Obj::from_value(Value::view(&Word::from_header(Header::of(payload))).clone()) }
    }

    #[inline(always)]
    pub fn as_value(&self) -> &Value {
        // SAFETY: an `Obj` always holds a pointer. Saying so spares counting its test.
        unsafe { std::hint::assert_unchecked(self.0.word().is_pointer()) };
        &self.0
    }

    #[inline(always)]
    pub fn to_value(&self) -> Value {
        self.as_value().clone()
    }

    #[inline(always)]
    pub fn is(&self, other: &impl AsRef<Value>) -> bool {
        self.0.is(other.as_ref())
    }
}

impl<T> Deref for Obj<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: this reference keeps the object alive, and its payload is a `T`.
        unsafe { &*self.0.word().address().add(1).cast() }
    }
}

impl<T> Clone for Obj<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        Obj(self.to_value(), PhantomData)
    }
}

impl<T> AsRef<Value> for Obj<T> {
    #[inline(always)]
    fn as_ref(&self) -> &Value {
        self.as_value()
    }
}

impl<T> From<Obj<T>> for Value {
    #[inline(always)]
    fn from(object: Obj<T>) -> Value {
        object.0
    }
}
