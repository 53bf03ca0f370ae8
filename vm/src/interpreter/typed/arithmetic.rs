//! Arithmetic on unboxed numbers. A result that needs a box, or is an error, is a miss.

use super::{Cx, Flow};
use crate::interpreter::generic::operators::binary_operator;
use crate::prelude::*;
use crate::types::int::small;
use crate::value::{SmallInt, Word};
use pyvm_opcodes::{Field, UnaryOp};

pub trait OnInts {
    fn on_ints(lhs: SmallInt, rhs: SmallInt) -> Option<Word>;
}

pub trait OnFloats: OnInts {
    fn on_floats(lhs: f64, rhs: f64) -> Option<f64>;
}

pub mod operator {
    use super::*;

    #[inline(always)]
    fn untagged(lhs: SmallInt, rhs: SmallInt, operation: impl FnOnce(i64, i64) -> Option<i64>) -> Option<Word> {
        SmallInt::new(operation(lhs.get(), rhs.get())?).map(SmallInt::word)
    }

    macro_rules! operators {
        ($($name:ident($lhs:ident, $rhs:ident) => $on_ints:expr $(, $on_floats:expr)?;)+) => {$(
            pub struct $name;

            impl OnInts for $name {
                #[inline(always)]
                fn on_ints($lhs: SmallInt, $rhs: SmallInt) -> Option<Word> { $on_ints }
            }

            $(impl OnFloats for $name {
                #[inline(always)]
                fn on_floats($lhs: f64, $rhs: f64) -> Option<f64> { $on_floats }
            })?
        )+};
    }

    operators! {
        Add(lhs, rhs) => lhs.checked_add(rhs).map(SmallInt::word), Some(lhs + rhs);
        Subtract(lhs, rhs) => lhs.checked_sub(rhs).map(SmallInt::word), Some(lhs - rhs);
        Multiply(lhs, rhs) => lhs.checked_mul(rhs).map(SmallInt::word), Some(lhs * rhs);
        TrueDivide(lhs, rhs) => Word::from_float(small::true_divide(lhs.get(), rhs.get())?), super::super::require(rhs != 0.0).map(|()| lhs / rhs);
        FloorDivide(lhs, rhs) => untagged(lhs, rhs, small::floor_divide);
        Remainder(lhs, rhs) => untagged(lhs, rhs, small::remainder);
        ShiftLeft(lhs, rhs) => untagged(lhs, rhs, small::shift_left);
        ShiftRight(lhs, rhs) => untagged(lhs, rhs, small::shift_right);
        And(lhs, rhs) => Some(lhs.and(rhs).word());
        Or(lhs, rhs) => Some(lhs.or(rhs).word());
        Xor(lhs, rhs) => Some(lhs.xor(rhs).word());
    }
}

/// An unboxed float, or a small int as the float that mixed arithmetic takes it for.
#[inline(always)]
pub fn as_float(value: &Value) -> Option<f64> {
    value.as_small_int().map(|int| int as f64).or_else(|| value.word().float())
}

#[inline(always)]
pub fn on_ints<O: OnInts>(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.store_word(O::on_ints(cx.b.word().small_int()?, cx.c.word().small_int()?)?))
}

#[inline(always)]
pub fn on_floats<O: OnFloats>(cx: Cx, _: &mut Thread) -> Option<Flow> {
    cx.store_float(O::on_floats(cx.float(Field::B)?, cx.float(Field::C)?)?)
}

/// For ints and floats in any mixture.
#[inline(always)]
pub fn on_numbers<O: OnFloats>(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let (lhs, rhs) = match (cx.b.as_small_int(), cx.c.as_small_int()) {
        (None, None) => (cx.float(Field::B)?, cx.float(Field::C)?),
        (Some(lhs), None) => (lhs as f64, cx.float(Field::C)?),
        (None, Some(rhs)) => (cx.float(Field::B)?, rhs as f64),
        (Some(_), Some(_)) => return on_ints::<O>(cx, thread),
    };
    cx.store_float(O::on_floats(lhs, rhs)?)
}

/// For any operator on exact ints and floats, boxed or not.
#[inline(always)]
pub fn on_any_numbers(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    ops::numeric_binary(thread, binary_operator(cx).0, &cx.b, &cx.c).map(|result| Ok(cx.store(result?)))
}

/// `b ** c`, where at least one is a float and the result is an everyday one.
#[inline(always)]
pub fn power(cx: Cx, _: &mut Thread) -> Option<PyResult<Flow>> {
    super::require(cx.b.as_small_int().is_none() || cx.c.as_small_int().is_none())?;
    let result = crate::types::float::pow(as_float(&cx.b)?, as_float(&cx.c)?);
    super::require(result.is_finite())?;
    cx.store_float(result).map(Ok)
}

#[inline(always)]
pub fn unary(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let result = match (UnaryOp::from_x(cx.x())?, cx.b.as_small_int()) {
        (UnaryOp::Not, _) => {
            return Some(cx.store(Value::from_bool(!cx.b.as_bool().or_else(|| ops::plain_truth(thread, &cx.b))?)));
        }
        (UnaryOp::Negative, None) => Word::from_float(-cx.b.word().float()?)?,
        (UnaryOp::Negative, Some(int)) => SmallInt::new(-int)?.word(),
        (UnaryOp::Invert, int) => SmallInt::wrapping(!int?).word(),
        (UnaryOp::Positive, _) => as_float(&cx.b).map(|_| cx.b.word())?,
    };
    Some(cx.store_word(result))
}
