//! `int` and `bool`. An exact `int` of up to 63 bits is never boxed.

mod arithmetic;
mod convert;
mod methods;
mod modular;
mod product;
mod quotient;
pub mod small;

pub use arithmetic::{binary, check_bits};
pub use product::multiply;
pub use quotient::{divide, square_root};

use crate::prelude::*;
use crate::value::{SmallInt, Static};
use num_bigint::{BigInt, Sign};
use num_traits::ToPrimitive;
use std::borrow::Cow;

/// A whole number of any size.
///
/// ```text
/// >>> int(' -1_000 '), int('ff', 16), int(2.9)
/// (-1000, 255, 2)
/// ```
#[class(name = "int", subclassable, matches_self, groups = [comparisons, operators, identities])]
pub struct Int(#[untraced] Digits);

enum Digits {
    /// An `i128`, in bytes so that it needs no alignment.
    Narrow([u8; 16]),
    /// Only what does not fit an `i128`.
    Big(BigInt),
}

/// A truth value.
#[class(name = "bool", base = Int, payload = Int, groups = [operators])]
pub struct Bool;

static BOOLS: [Static<Int>; 2] = [Static::new(Bool::TYPE, Int::narrow(0)), Static::new(Bool::TYPE, Int::narrow(1))];

/// The value of an `int`, however it is stored.
#[derive(Clone, Copy)]
pub enum IntRef<'a> {
    Narrow(i128),
    /// Only what does not fit an `i128`.
    Big(&'a BigInt),
}

impl<'a> IntRef<'a> {
    #[inline(always)]
    pub fn to_big(self) -> Cow<'a, BigInt> {
        match self {
            IntRef::Narrow(narrow) => Cow::Owned(narrow.into()),
            IntRef::Big(big) => Cow::Borrowed(big),
        }
    }

    /// The nearest `i128`.
    #[inline]
    pub fn saturate(self) -> i128 {
        match self {
            IntRef::Narrow(narrow) => narrow,
            IntRef::Big(big) if big.sign() == Sign::Minus => i128::MIN,
            IntRef::Big(_) => i128::MAX,
        }
    }

    /// An exact `int` of this value.
    pub fn to_value(self, thread: &Thread) -> Value {
        match self {
            IntRef::Narrow(narrow) => Int::from_i128(thread, narrow),
            IntRef::Big(big) => Int::from_big(thread, big.clone()),
        }
    }
}

impl Int {
    const fn narrow(value: i128) -> Int {
        Int(Digits::Narrow(value.to_ne_bytes()))
    }

    #[inline(always)]
    pub fn from_i64(thread: &Thread, value: i64) -> Value {
        SmallInt::new(value).map_or_else(|| Int::boxed(thread, value.into()), Value::from_small_int)
    }

    #[inline(always)]
    pub fn from_i128(thread: &Thread, value: i128) -> Value {
        i64::try_from(value)
            .ok()
            .and_then(SmallInt::new)
            .map_or_else(|| Int::boxed(thread, value), Value::from_small_int)
    }

    #[inline(never)]
    fn boxed(thread: &Thread, value: i128) -> Value {
        thread.make(Int::narrow(value)).into()
    }

    pub fn from_big(thread: &Thread, value: BigInt) -> Value {
        match value.to_i128() {
            Some(narrow) => Int::from_i128(thread, narrow),
            None => thread.make(Int(Digits::Big(value))).into(),
        }
    }

    /// An instance of `class`, which is `int` or derives from it.
    pub fn new_as(thread: &Thread, class: &Type, value: IntRef) -> Value {
        match value {
            _ if class.is::<Int>() => value.to_value(thread),
            IntRef::Narrow(narrow) => thread.make_as(class, Int::narrow(narrow)).into(),
            IntRef::Big(big) => thread.make_as(class, Int(Digits::Big(big.clone()))).into(),
        }
    }
}

impl Value {
    #[inline(always)]
    pub fn from_bool(truth: bool) -> Value {
        BOOLS[usize::from(truth)].to_obj().into()
    }

    /// The value of `True` or `False`.
    #[inline(always)]
    pub fn as_bool(&self) -> Option<bool> {
        let is = |object: &Static<Int>| self.id() == std::ptr::from_ref(object).addr() as u64;
        if is(&BOOLS[1]) { Some(true) } else { is(&BOOLS[0]).then_some(false) }
    }

    /// The value of an `int`, or of an instance of a subclass such as `bool`.
    #[inline(always)]
    pub fn as_int(&self) -> Option<IntRef<'_>> {
        if let Some(small) = self.as_small_int() {
            return Some(IntRef::Narrow(small.into()));
        }
        Some(match &self.downcast::<Int>()?.0 {
            Digits::Narrow(bytes) => IntRef::Narrow(i128::from_ne_bytes(*bytes)),
            Digits::Big(big) => IntRef::Big(big),
        })
    }
}
