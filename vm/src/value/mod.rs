//! Owned references to Python values.
//!
//! A value belongs to the VM that made it, and must not be used after that VM is gone or with another's thread.
#![allow(unsafe_code)]

mod bulk;
mod cell;
mod object;
mod word;

pub use cell::{Field, Guarded};
pub use object::{Class, Header, Obj, Payload, Static};
pub use word::{SmallInt, Word};

use crate::class::Type;
use crate::heap;
use crate::types::{Float, Int};
use std::{marker::PhantomData, mem::ManuallyDrop, ptr};

/// One counted reference to any Python value.
#[repr(transparent)]
pub struct Value(Word, PhantomData<*const Header>);

impl Value {
    /// Takes over a reference.
    ///
    /// # Safety
    /// If `word` is a pointer, the caller owns a reference to its live object and gives that up.
    #[inline(always)]
    pub(crate) const unsafe fn from_word(word: Word) -> Value {
        Value(word, PhantomData)
    }

    /// Views a word as a value without counting.
    ///
    /// # Safety
    /// If `word` is a pointer, its object outlives the result.
    #[inline(always)]
    pub(crate) const unsafe fn view(word: &Word) -> &Value {
        // SAFETY: `Value` is a transparent wrapper of `Word`.
        unsafe { &*ptr::from_ref(word).cast() }
    }

    #[inline(always)]
    pub(crate) const fn into_word(self) -> Word {
        let word = self.0;
        std::mem::forget(self);
        word
    }

    #[inline(always)]
    pub const fn word(&self) -> Word {
        self.0
    }

    /// The result of `id()`.
    #[inline(always)]
    pub const fn id(&self) -> u64 {
        self.0.bits()
    }

    /// Python's `is`.
    #[inline(always)]
    pub fn is(&self, other: &Value) -> bool {
        self.0 == other.0
    }

    #[inline(always)]
    pub const fn from_small_int(value: SmallInt) -> Value {
        Value(value.word(), PhantomData)
    }

    #[inline(always)]
    pub const fn from_i32(value: i32) -> Value {
        Value::from_small_int(SmallInt::wrapping(value as i64))
    }

    /// The float, if it needs no box.
    #[inline(always)]
    pub fn from_inline_float(value: f64) -> Option<Value> {
        Word::from_float(value).map(|word| Value(word, PhantomData))
    }

    /// The value of an exact `int` of up to 63 bits.
    #[inline(always)]
    pub fn as_small_int(&self) -> Option<i64> {
        self.0.small_int().map(SmallInt::get)
    }

    #[inline(always)]
    pub(crate) fn header(&self) -> Option<&Header> {
        // SAFETY: this reference keeps the object alive.
        let header = self.0.is_pointer().then(|| unsafe { &*self.0.address() });
        #[cfg(feature = "checked")]
        header.inspect(|header| heap::checks::on_use(header));
        header
    }

    /// The number of references to the object, or `None` if it is immortal or not an object at all.
    #[inline(always)]
    pub fn reference_count(&self) -> Option<u32> {
        u32::try_from(self.header()?.count.get()).ok()
    }

    #[inline(always)]
    pub fn class(&self) -> &Type {
        match self.header() {
            Some(header) => header.class(),
            None if self.0.small_int().is_some() => Int::class(),
            None => Float::class(),
        }
    }

    /// Whether the value's class is `T` or derives from it.
    #[inline]
    pub fn is_instance<T: Class>(&self) -> bool {
        self.class().is_subtype(T::class())
    }

    /// The object, if its payload is a `T`, as it is for subclasses too.
    /// Most ints and floats have no payload: use [`as_int`](Self::as_int) and [`as_float`](Self::as_float).
    #[inline(always)]
    pub fn downcast<T: Payload>(&self) -> Option<&Obj<T>> {
        // SAFETY: the class's layout says that the payload is a `T`.
        self.header()?.class().has_payload::<T>().then(|| unsafe { self.downcast_unchecked() })
    }

    /// The object, if its class is exactly `T`.
    #[inline(always)]
    pub fn exact<T: Payload>(&self) -> Option<&Obj<T>> {
        // SAFETY: a payload's own class has that payload.
        self.header()?.class().is::<T>().then(|| unsafe { self.downcast_unchecked() })
    }

    /// # Safety
    /// The value is an object whose payload is a `T`.
    #[inline(always)]
    pub(crate) unsafe fn downcast_unchecked<T>(&self) -> &Obj<T> {
        crate::verify!(self.header().is_some(), "an unboxed value is taken for an object");
        // SAFETY: `Obj` is a transparent wrapper of `Value`.
        unsafe { &*ptr::from_ref(self).cast() }
    }

    /// As [`downcast`](Self::downcast), keeping the reference.
    #[inline]
    pub fn into_obj<T: Payload>(self) -> Result<Obj<T>, Value> {
        // SAFETY: the payload was just checked.
        if self.downcast::<T>().is_some() { Ok(unsafe { Obj::from_value(self) }) } else { Err(self) }
    }

    /// Lays `values` side by side, as a call needs them, without counting.
    #[inline(always)]
    pub fn with_slice<const N: usize, R>(values: [&Value; N], action: impl FnOnce(&[Value]) -> R) -> R {
        action(&*ManuallyDrop::new(values.map(|value| Value(value.0, PhantomData))))
    }

    /// As [`with_slice`](Self::with_slice), for `first` followed by `rest`.
    #[inline]
    pub fn with_prefix<R>(first: &Value, rest: &[Value], action: impl FnOnce(&[Value]) -> R) -> R {
        let (mut few, many);
        let words: &[Word] = if rest.len() < 6 {
            few = [first.0; 6];
            (0..5).for_each(|index| few[index + 1] = rest.get(index).unwrap_or(first).0);
            &few[..=rest.len()]
        } else {
            many = std::iter::once(first).chain(rest).map(Value::word).collect::<Vec<_>>();
            &many
        };
        // SAFETY: `Value` is a transparent wrapper of `Word`, and the borrowed originals outlive the slice.
        action(unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), words.len()) })
    }
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Value {
        let word = self.0;
        if let Some(header) = self.header() {
            header.retain();
        }
        Value(word, PhantomData)
    }
}

impl Drop for Value {
    #[inline(always)]
    fn drop(&mut self) {
        if self.header().is_some_and(Header::drop_reference) {
            // SAFETY: that was the last reference.
            unsafe { heap::release(self.0.address()) }
        }
    }
}

impl Default for Value {
    #[inline(always)]
    fn default() -> Value {
        // `None` is immortal.
        Value(Value::none().0, PhantomData)
    }
}

impl AsRef<Value> for Value {
    #[inline(always)]
    fn as_ref(&self) -> &Value {
        self
    }
}
