//! An address that C data is read from and written to.

use pyvm_vm::prelude::*;
use std::ptr;

/// Either it lies in an instance that has been checked to have room, or the program has vouched for it.
/// Nothing is assumed of its alignment.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub struct Place(pub usize);

impl Place {
    pub const NULL: Place = Place(0);

    pub fn of<T: ?Sized>(pointer: *const T) -> Place {
        Place(pointer.expose_provenance())
    }

    pub fn pointer<T>(self) -> *mut T {
        ptr::with_exposed_provenance_mut(self.0)
    }

    pub fn is_null(self) -> bool {
        self == Place::NULL
    }

    pub fn non_null(self, thread: &Thread) -> PyResult<Place> {
        if self.is_null() {
            bail!(thread, ValueError, "NULL pointer access");
        }
        Ok(self)
    }

    /// The place `count` items of `size` bytes further on.
    #[inline]
    pub fn step(self, count: isize, size: usize) -> Place {
        Place(self.0.wrapping_add_signed(count.wrapping_mul(size as isize)))
    }

    /// `T` is a number, a place or an array of those.
    #[inline]
    pub fn read<T: Copy>(self) -> T {
        // SAFETY: see the type.
        unsafe { self.pointer::<T>().read_unaligned() }
    }

    #[inline]
    pub fn write<T: Copy>(self, value: T) {
        // SAFETY: see the type.
        unsafe { self.pointer::<T>().write_unaligned(value) }
    }

    /// The two may overlap.
    #[inline]
    pub fn copy_from(self, source: Place, len: usize) {
        // SAFETY: see the type.
        unsafe { ptr::copy(source.pointer::<u8>(), self.pointer(), len) }
    }

    pub fn write_bytes(self, bytes: &[u8]) {
        self.copy_from(Place::of(bytes), bytes.len());
    }

    pub fn bytes(self, _thread: &Thread, len: usize) -> &[u8] {
        // SAFETY: see the type. Python cannot change the memory while the thread is borrowed.
        if len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.pointer(), len) } }
    }

    /// How many units of `T` come before the first zero, up to `limit`.
    pub fn len_until_zero<T: Copy + Default + PartialEq>(self, limit: usize) -> usize {
        if size_of::<T>() == 1 {
            // SAFETY: see the type.
            return unsafe { libc::strnlen(self.pointer(), limit) };
        }
        (0..limit).take_while(|&index| self.step(index as isize, size_of::<T>()).read::<T>() != T::default()).count()
    }
}

impl IntoValue for Place {
    fn into_value(self, thread: &Thread) -> Value {
        thread.value(self.0)
    }
}

/// An int, signed or not.
impl FromValue<'_> for Place {
    fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<Place> {
        let Some(number) = value.as_int().map(IntRef::saturate) else {
            bail!(thread, TypeError, "integer expected");
        };
        if number < i64::MIN.into() || number > u64::MAX.into() {
            bail!(thread, OverflowError, "int too large to convert to a pointer");
        }
        Ok(Place(number as usize))
    }
}
