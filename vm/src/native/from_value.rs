//! Converting arguments to the types of a native function's parameters.

use super::{NativeInfo, NativeKind};
use crate::types::{IntRef, Str};
use crate::value::Payload;
use crate::{Obj, PyResult, Raised, Thread, Value, bail, ops, raise};
use std::borrow::Cow;

/// Which parameter a value is for, so that an error can say.
#[derive(Clone, Copy)]
pub struct Parameter(Option<&'static NativeInfo>, usize);

impl Parameter {
    /// For a value that is not an argument.
    pub const NONE: Parameter = Parameter(None, 0);

    #[inline(always)]
    pub const fn new(function: &'static NativeInfo, index: usize) -> Self {
        Parameter(Some(function), index)
    }

    /// The function and the parameter, as `function: parameter`.
    pub fn subject(self) -> Option<String> {
        self.0.map(|function| format!("{function}: {}", function.parameters().nth(self.1).unwrap_or_default()))
    }

    /// Raises the `TypeError` for a `value` that is not of the `expected` kind.
    #[cold]
    pub fn mismatch(self, thread: &Thread, expected: &dyn std::fmt::Display, value: &Value) -> Raised {
        let found = if value.is_none() { "None".into() } else { value.class().to_string() };
        let Parameter(Some(function), index) = self else {
            return raise!(thread, TypeError, "expected {expected}, not {found}");
        };
        let subject = match () {
            () if function.kind == NativeKind::Setter => function.to_string(),
            () if index >= usize::from(function.positional_only) => {
                format!("{function}() argument '{}'", function.parameters().nth(index).unwrap_or_default())
            }
            () if function.parameters().count() == 1 => format!("{function}() argument"),
            () => format!("{function}() argument {}", index + 1),
        };
        raise!(thread, TypeError, "{subject} must be {expected}, not {found}")
    }
}

pub trait FromValue<'a>: Sized {
    fn from_value(thread: &mut Thread, value: &'a Value, parameter: Parameter) -> PyResult<Self>;
}

impl Value {
    /// Converts the value as it would be for a parameter of type `T`.
    #[inline]
    pub fn to<'a, T: FromValue<'a>>(&'a self, thread: &mut Thread) -> PyResult<T> {
        T::from_value(thread, self, Parameter::NONE)
    }
}

macro_rules! conversions {
    ($($(#[$doc:meta])* $(<$payload:ident>)? |$thread:pat_param, $value:ident, $parameter:pat_param| -> $target:ty $body:block)+) => {$(
        $(#[$doc])*
        impl<'a, $($payload: Payload)?> FromValue<'a> for $target {
            #[inline(always)]
            fn from_value($thread: &mut Thread, $value: &'a Value, $parameter: Parameter) -> PyResult<Self> $body
        }
    )+};
}

conversions! {
    |_, value, _| -> &'a Value { Ok(value) }
    |_, value, _| -> Value { Ok(value.clone()) }
    <T> |thread, value, parameter| -> &'a Obj<T> { value.downcast().ok_or_else(|| parameter.mismatch(thread, T::class(), value)) }
    <T> |thread, value, parameter| -> Obj<T> { <&Obj<T>>::from_value(thread, value, parameter).cloned() }
    <T> |thread, value, parameter| -> &'a T { <&Obj<T>>::from_value(thread, value, parameter).map(|object| &**object) }
    /// Any value, by its truth.
    |thread, value, _| -> bool { ops::is_true(thread, value) }
    /// A float, or anything with `__float__` or `__index__`.
    |thread, value, _| -> f64 { ops::to_float(thread, value) }
    /// A `str`, as UTF-8.
    |thread, value, parameter| -> Cow<'a, str> { <&Str>::from_value(thread, value, parameter)?.to_utf8(thread) }
    /// An `int`, without trying `__index__`.
    |thread, value, parameter| -> IntRef<'a> { value.as_int().ok_or_else(|| parameter.mismatch(thread, &"int", value)) }
    |thread, value, _| -> ClampedIndex {
        Ok(ClampedIndex(match value.as_small_int() {
            Some(small) => small as isize,
            None => index_beyond_small(thread, value)?.clamp(isize::MIN as i128, isize::MAX as i128) as isize,
        }))
    }
}

/// Python's `None` is `None`.
impl<'a, T: FromValue<'a>> FromValue<'a> for Option<T> {
    #[inline(always)]
    fn from_value(thread: &mut Thread, value: &'a Value, parameter: Parameter) -> PyResult<Self> {
        if value.is_none() { Ok(None) } else { T::from_value(thread, value, parameter).map(Some) }
    }
}

/// Anything with `__index__`, where a huge value means "as far as it goes".
#[derive(Clone, Copy)]
pub struct ClampedIndex(pub isize);

#[inline(never)]
fn index_beyond_small(thread: &mut Thread, value: &Value) -> PyResult<i128> {
    Ok(ops::index(thread, value)?.as_int().map_or(0, IntRef::saturate))
}

macro_rules! integers {
    ($($target:ty: $name:literal),+) => {$(
        /// Anything with `__index__` whose value fits.
        impl FromValue<'_> for $target {
            #[inline]
            fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<Self> {
                let wide = match value.as_small_int() {
                    Some(small) => i128::from(small),
                    None => index_beyond_small(thread, value)?,
                };
                match Self::try_from(wide) {
                    Ok(narrow) => Ok(narrow),
                    Err(_) if wide < 0 && Self::MIN == 0 => bail!(thread, OverflowError, "can't convert negative int to unsigned"),
                    Err(_) => bail!(thread, OverflowError, "Python int too large to convert to C {}", $name),
                }
            }
        }
    )+};
}

integers!(i32: "int", i64: "long", isize: "ssize_t", u32: "unsigned int", u64: "unsigned long", usize: "size_t");
