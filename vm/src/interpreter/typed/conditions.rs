//! Comparisons and conditional jumps.
//!
//! Unboxed numbers are never NaN, so the specializer folds a negated comparison into the opposite one.

use super::{Cx, Flow, require};
use crate::prelude::*;
use crate::types::int::small;
use crate::value::SmallInt;
use pyvm_opcodes::Field;

#[inline(always)]
pub fn jump_on_ints(holds: impl Fn(&SmallInt, &SmallInt) -> bool) -> impl Fn(Cx, &mut Thread) -> Option<Flow> {
    #[inline(always)]
    move |cx, _| Some(cx.branch(holds(&cx.a.word().small_int()?, &cx.b.word().small_int()?)))
}

#[inline(always)]
pub fn jump_on_floats(holds: impl Fn(&f64, &f64) -> bool) -> impl Fn(Cx, &mut Thread) -> Option<Flow> {
    #[inline(always)]
    move |cx, _| {
        let (lhs, rhs) = (cx.float(Field::A)?, cx.float(Field::B)?);
        require(!cx.has_float_on_loan() || lhs.partial_cmp(&rhs).is_some())?;
        Some(cx.branch(holds(&lhs, &rhs)))
    }
}

/// `lhs > rhs` and `lhs >= rhs`, for ints and floats in any mixture.
#[inline(always)]
pub fn order_numbers(lhs: &Value, rhs: &Value) -> Option<(bool, bool)> {
    let exactly = |value: &Value| value.as_small_int().map_or_else(|| value.word().float(), small::exact_float);
    Some(match (lhs.word().small_int(), rhs.word().small_int()) {
        (Some(lhs), Some(rhs)) => (lhs > rhs, lhs >= rhs),
        _ => {
            std::hint::cold_path();
            (exactly(lhs)? > exactly(rhs)?, exactly(lhs)? >= exactly(rhs)?)
        }
    })
}

/// The cache has a bit for less, equal and greater, set where the test passes.
#[inline(always)]
fn test_numbers(cx: Cx, lhs: &Value, rhs: &Value) -> Option<bool> {
    let (above, not_below) = order_numbers(lhs, rhs)?;
    Some(cx.slot().cache.get() >> (u8::from(above) + u8::from(not_below)) & 1 != 0)
}

#[inline(always)]
pub fn jump_on_numbers(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.branch(test_numbers(cx, &cx.a, &cx.b)?))
}

#[inline(always)]
pub fn compare_numbers(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.store(Value::from_bool(test_numbers(cx, &cx.b, &cx.c)?)))
}

#[inline(always)]
fn compares_by_identity(cx: Cx, value: &Value) -> Option<bool> {
    let class = value.header()?.class();
    Some(class.shortcuts().compares_by_identity.get() || class.version() == cx.slot().version.get() || value.is_none())
}

/// `==` and `!=` where identity decides: for instances of classes that compare so, and for most strings.
/// The cache is 1 if the test passes on equality.
#[inline(always)]
fn test_equality(cx: Cx, first: &Value, second: &Value) -> Option<bool> {
    let mut is_equal = first.is(second);
    if let Some(lhs) = first.exact::<Str>() {
        if !is_equal && !second.is_none() {
            is_equal = lhs.plainly_equals(second.exact::<Str>()?)?;
        }
    } else if second.class().is::<Str>() {
        require(first.is_none())?;
    } else {
        require(compares_by_identity(cx, first)?)?;
        crate::interpreter::keep_apart();
        require(compares_by_identity(cx, second)?)?;
    }
    Some(u64::from(is_equal) == cx.slot().cache.get())
}

#[inline(always)]
pub fn jump_on_equality(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.branch(test_equality(cx, &cx.a, &cx.b)?))
}

#[inline(always)]
pub fn compare_for_equality(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.store(Value::from_bool(test_equality(cx, &cx.b, &cx.c)?)).right_first())
}

/// For values that own nothing: `True`, `False`, `None` and small ints.
#[inline(always)]
pub fn jump_if_scalar_true(cx: Cx, _: &mut Thread) -> Option<Flow> {
    let truth =
        cx.a.as_bool()
            .or_else(|| cx.a.as_small_int().map(|int| int != 0))
            .or_else(|| cx.a.is_none().then_some(false))?;
    Some(cx.branch(truth != cx.b.marked))
}

/// Also for built-in containers, and for instances of classes that define no truth of its own.
#[inline(always)]
pub fn jump_if_object_true(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let is_always_true =
        |class: &Type| class.shortcuts().is_always_true.get() || class.version() == cx.slot().version.get();
    let truth = if cx.a.is_none() {
        false
    } else if cx.a.header().is_some_and(|header| is_always_true(header.class())) {
        true
    } else if let Some(truth) = ops::plain_truth(thread, &cx.a) {
        truth
    } else {
        cx.a.as_bool()?
    };
    Some(cx.branch(truth != cx.b.marked))
}

#[inline(always)]
pub fn jump_if_none(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.branch(cx.a.is_none() != cx.b.marked))
}

#[inline(always)]
pub fn jump_if_is(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.branch(cx.a.is(&cx.b) != cx.is_negated()))
}

#[inline(always)]
pub fn is(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.store(Value::from_bool(cx.b.is(&cx.c) != cx.is_negated())).right_first())
}
