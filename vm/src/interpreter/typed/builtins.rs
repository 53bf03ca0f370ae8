//! Calls of the built-in functions and methods that hot loops use most, where they need no call at all.
//!
//! The cache holds the callable. It is immortal, so it can stay in its register.
#![allow(unsafe_code)]

use super::{Cx, Flow, containers, require};
use crate::interpreter::operand::Item;
use crate::prelude::*;
use crate::types::int::small;
use crate::value::{SmallInt, Word};

/// The first two arguments of a call of the cached callable. Only those that the call has may be used.
#[inline(always)]
fn arguments<const COUNT: usize>(cx: Cx) -> Option<(Item, Item)> {
    require(cx.item(0).id() == cx.slot().cache.get())?;
    Some((cx.item(1), cx.item(COUNT.min(2))))
}

#[inline(always)]
pub fn len(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let (mut argument, _) = arguments::<1>(cx)?;
    let len = SmallInt::wrapping(ops::plain_len(thread, &argument)? as i64);
    let spent = argument.spend();
    Some(cx.store_word(len.word()).spending([spent, Word::VACANT]))
}

/// For a class with no metaclass, or a tuple of such. The version is that of a class whose instances are known not to
/// pose as others.
#[inline(always)]
pub fn is_instance(cx: Cx, _: &mut Thread) -> Option<Flow> {
    let (mut object, mut class) = arguments::<2>(cx)?;
    let own = object.class();
    let is_honest = || {
        own.shortcuts().poses_as_no_other.get()
            || own.version() == cx.slot().version.get()
            || !object.word().is_pointer()
            || own.is::<Str>()
            || object.is_none()
    };
    let answer = ops::plainly_is_instance(own, &class, is_honest)?;
    let spent = [object.spend(), class.spend()];
    Some(cx.store(Value::from_bool(answer)).spending(spent))
}

#[inline(always)]
pub fn class_of(cx: Cx, _: &mut Thread) -> Option<Flow> {
    let (mut object, _) = arguments::<1>(cx)?;
    let spent = object.spend();
    let class = object.class().word();
    // SAFETY: the object keeps its class alive.
    Some(cx.store_copy(unsafe { Value::view(&class) }).spending([spent, Word::VACANT]))
}

#[inline(always)]
pub fn code_point(cx: Cx, _: &mut Thread) -> Option<Flow> {
    let (mut argument, _) = arguments::<1>(cx)?;
    let text = argument.exact::<Str>()?.text();
    let code = require(text.len() == 1).and(text.get(0))?;
    let spent = argument.spend();
    Some(cx.store_word(SmallInt::wrapping(code.into()).word()).spending([spent, Word::VACANT]))
}

#[inline(always)]
pub fn absolute(cx: Cx, _: &mut Thread) -> Option<Flow> {
    let (number, _) = arguments::<1>(cx)?;
    match number.as_small_int() {
        Some(int) => Some(cx.store_word(SmallInt::new(int.abs())?.word())),
        None => cx.store_float(number.word().float()?.abs()),
    }
}

/// `min` or `max` of two numbers. The version is 1 for `max`.
#[inline(always)]
pub fn extreme(cx: Cx, _: &mut Thread) -> Option<Flow> {
    let (first, second) = arguments::<2>(cx)?;
    let (is_above, is_not_below) = super::conditions::order_numbers(&second, &first)?;
    let is_beaten = if cx.slot().version.get() == 1 { is_above } else { !is_not_below };
    Some(cx.store_word(if is_beaten { second.word() } else { first.word() }))
}

#[inline(always)]
pub fn to_int(cx: Cx, _: &mut Thread) -> Option<Flow> {
    let (number, _) = arguments::<1>(cx)?;
    Some(cx.store_word(match number.word().float() {
        Some(float) => SmallInt::new(small::truncate(float)?)?.word(),
        None => number.word().small_int()?.word(),
    }))
}

#[inline(always)]
pub fn to_float(cx: Cx, _: &mut Thread) -> Option<Flow> {
    cx.store_float(super::arithmetic::as_float(&arguments::<1>(cx)?.0)?)
}

#[inline(always)]
pub fn square_root(cx: Cx, _: &mut Thread) -> Option<Flow> {
    let number = super::arithmetic::as_float(&arguments::<1>(cx)?.0)?;
    require(number >= 0.0)?;
    cx.store_float(number.sqrt())
}

#[inline(always)]
pub fn list_append(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let (mut list, mut item) = arguments::<2>(cx)?;
    containers::push(thread, &list, || item.own())?;
    let spent = list.spend();
    Some(cx.store(Value::default()).spending([spent, Word::VACANT]))
}

/// `list.pop()`
#[inline(always)]
pub fn list_pop(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let (mut list, _) = arguments::<1>(cx)?;
    let item = list.downcast::<List>()?.0.edit(thread).pop_in_place()?;
    let spent = list.spend();
    Some(cx.store(item).spending([spent, Word::VACANT]))
}

/// `dict.get`, with or without a default.
#[inline(always)]
pub fn dict_get(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let (mut dict, mut key) = arguments::<2>(cx)?;
    // A default that owns nothing can stay where it is, too.
    let default = if cx.width() == 4 { cx.item(3).word() } else { Value::none().word() };
    // SAFETY: the run holds the default.
    let default = unsafe { Value::view(&default) };
    require(default.reference_count().is_none())?;
    let container = dict;
    let result = containers::same_key(thread, &container, &key)?.unwrap_or(default);
    let spent = [dict.spend(), key.spend()];
    Some(cx.store_copy(result).spending(spent))
}
