//! Comparisons and conditional jumps.
//!
//! Unboxed numbers are never NaN, so the specializer folds a negated comparison into the opposite one.

use super::{Cx, Flow, require, unchanged};
use crate::prelude::*;
use crate::types::int::small;
use crate::value::SmallInt;

#[inline(always)]
pub fn jump_on_ints(holds: impl Fn(&SmallInt, &SmallInt) -> bool) -> impl Fn(Cx, &mut Thread) -> Option<Flow> {
    #[inline(always)]
    move |cx, _| Some(cx.branch(holds(&cx.a.word().small_int()?, &cx.b.word().small_int()?)))
}

#[inline(always)]
pub fn jump_on_floats(holds: impl Fn(&f64, &f64) -> bool) -> impl Fn(Cx, &mut Thread) -> Option<Flow> {
    #[inline(always)]
    move |cx, _| Some(cx.branch(holds(&cx.a.word().float()?, &cx.b.word().float()?)))
}

/// Compares ints and floats in any mixture. The cache has a bit for less, equal and greater, set where that is true.
#[inline(always)]
fn test_numbers(cx: Cx, lhs: &Value, rhs: &Value) -> Option<bool> {
    let exactly = |value: &Value| value.as_small_int().map_or_else(|| value.word().float(), small::exact_float);
    let (above, not_below) = match (lhs.word().small_int(), rhs.word().small_int()) {
        (Some(lhs), Some(rhs)) => (lhs > rhs, lhs >= rhs),
        _ => (exactly(lhs)? > exactly(rhs)?, exactly(lhs)? >= exactly(rhs)?),
    };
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

/// `==` and `!=` where identity decides: for instances of one class that compares so, and for most strings.
/// The cache is 1 if the test passes on equality.
#[inline(always)]
fn test_equality(cx: Cx, first: &Value, second: &Value) -> Option<bool> {
    let is_same = first.is(second);
    match (first.exact::<Str>(), second.exact::<Str>()) {
        (Some(lhs), Some(rhs)) => require(
            is_same
                || lhs.len() != rhs.len()
                || lhs.is_interned() && rhs.is_interned()
                || lhs.text().get(0) != rhs.text().get(0),
        )?,
        _ => unchanged(cx, first.header()?.class()).and(unchanged(cx, second.header()?.class()))?,
    }
    Some(u64::from(is_same) == cx.slot().cache.get())
}

#[inline(always)]
pub fn jump_on_equality(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.branch(test_equality(cx, &cx.a, &cx.b)?))
}

#[inline(always)]
pub fn compare_for_equality(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.store(Value::from_bool(test_equality(cx, &cx.b, &cx.c)?)))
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

/// Also for built-in containers, and for instances of one class that defines no truth of its own.
#[inline(always)]
pub fn jump_if_object_true(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let is_always_true = || unchanged(cx, cx.a.header()?.class()).map(|()| true);
    let truth = is_always_true().or_else(|| ops::plain_truth(thread, &cx.a)).or_else(|| cx.a.as_bool())?;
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
    Some(cx.store(Value::from_bool(cx.b.is(&cx.c) != cx.is_negated())))
}
