//! Subscripts, appending and unpacking.

use super::{Cx, Flow, cached, require, unchanged};
use crate::native::Native;
use crate::prelude::*;
use crate::types::slice::{Bounds, position};
use crate::value::Word;
use pyvm_opcodes::Opcode;
use std::ops::ControlFlow::Break;

/// The position that the subscript in `c` means among `len` items.
#[inline(always)]
fn subscript(cx: Cx, len: usize) -> Option<usize> {
    let index = cx.c.as_small_int()? as isize;
    position(index, len)
}

#[inline(always)]
fn item<T: Clone>(cx: Cx, items: &[T]) -> Option<T> {
    Some(items.get(subscript(cx, items.len())?)?.clone())
}

#[inline(always)]
pub fn load_from_list(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    Some(cx.store(item(cx, cx.b.exact::<List>()?.items(thread))?))
}

#[inline(always)]
pub fn load_from_tuple(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.store(item(cx, cx.b.exact::<Tuple>()?)?))
}

#[inline(always)]
pub fn load_from_bytes(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.store(Value::from_i32(item(cx, cx.b.exact::<Bytes>()?)?.into())))
}

#[inline(always)]
pub fn load_from_str(cx: Cx, _: &mut Thread) -> Option<Flow> {
    let text = cx.b.exact::<Str>()?.text();
    Some(cx.store(Str::from_latin1_char(text.get(subscript(cx, text.len())?)?.try_into().ok()?)))
}

#[inline(always)]
pub fn store_in_list(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let list = cx.b;
    let items = list.exact::<List>()?.0.edit(thread).as_mut_slice();
    let old = std::mem::replace(items.get_mut(subscript(cx, items.len())?)?, cx.a.own());
    Some(cx.done_with(Some(old)))
}

/// Appends to a list that has room.
#[inline(always)]
pub fn push(thread: &mut Thread, list: &Value, item: impl FnOnce() -> Value) -> Option<()> {
    let storage = list.exact::<List>()?.0.edit(thread);
    // SAFETY: there is room.
    require(storage.has_room()).map(|()| unsafe { storage.push_unchecked(item()) })
}

#[inline(always)]
pub fn append_to_list(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    push(thread, &cx.a, || cx.b.own())?;
    Some(cx.done())
}

#[inline(always)]
fn sequence<'a>(thread: &'a Thread, value: &'a Value) -> Option<&'a [Value]> {
    value.exact::<Tuple>().map(|tuple| tuple.items()).or_else(|| Some(value.exact::<List>()?.items(thread)))
}

#[inline(always)]
pub fn unpack_pair(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let [first, second] = sequence(thread, &cx.c)? else { return None };
    let (first, second) = (first.clone(), second.clone());
    let pair = if cx.c.is_taken() { cx.c.own().into_word() } else { Word::VACANT };
    Some(Flow::Go(cx.at.next(), [pair, cx.a.write(first), cx.b.write(second)]))
}

#[inline(always)]
pub fn unpack(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let source = cx.b;
    let items = sequence(thread, &source).filter(|items| items.len() == cx.c.index)?;
    let (frame, first) = (cx.at.frame, cx.a.index);
    let target = |index: usize| frame.register(first + index);
    // Numbers that replace numbers need no counting.
    let mut next = 0;
    while next < items.len() && !items[next].word().is_pointer() && !target(next).word().is_pointer() {
        target(next).swap(items[next].word());
        next += 1;
    }
    if next == items.len() {
        return Some(cx.done());
    }
    // One of the targets may be all that holds the sequence.
    let kept = cx.b.own().into_word();
    while next < items.len() {
        drop(target(next).replace(items[next].clone()));
        next += 1;
    }
    Some(Flow::GoAfterFreeing(cx.at.next(), [kept, Word::VACANT, Word::VACANT]))
}

/// `b + c` for strings. Where the result replaces the only other reference to `b`, it grows in place.
#[inline(always)]
pub fn append_to_str(mut cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let tail = cx.c;
    let (tail, is_replaced) =
        (cx.b.exact::<Str>().and(tail.exact::<Str>())?, !cx.a.marked && cx.a.register().word() == cx.b.word());
    let mut string = cx.b.own().into_obj::<Str>().ok()?;
    let gives_up_local = is_replaced && !string.is(tail);
    if gives_up_local {
        cx.a.register().clear();
    }
    let outcome = Str::append(thread, &mut string, tail);
    if outcome.is_err() && gives_up_local {
        cx.a.register().init(string.to_value());
    }
    Some(outcome.map(|()| cx.store(string)))
}

#[inline(always)]
pub fn load_from_dict(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let found = cx.b.exact::<Dict>()?.get(thread, &cx.c);
    Some(found.and_then(|value| {
        Ok(cx.store(value.ok_or_else(|| thread.raise_with::<exc::KeyError>(std::slice::from_ref(&cx.c)))?))
    }))
}

#[inline(always)]
pub fn store_in_dict(mut cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let dict = cx.b;
    Some(dict.exact::<Dict>()?.set(thread, cx.c.own(), cx.a.own()).map(|()| cx.done()))
}

/// Calls the cached native method, if the class of its first argument is as it was.
#[inline(always)]
fn call_cached<const N: usize>(cx: Cx, thread: &mut Thread, args: [&Value; N]) -> Option<PyResult> {
    unchanged(cx, args[0].class())?;
    // SAFETY: the specializer cached a native method.
    let method = unsafe { cached(cx).downcast_unchecked::<Native>() }.function;
    Some(Value::with_slice(args, |args| method(thread, args, None)))
}

#[inline(always)]
pub fn load_natively(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    Some(call_cached(cx, thread, [&cx.b, &cx.c])?.map(|item| cx.store(item)))
}

/// An operator on two instances of one built-in class. Its methods do nothing when they have no answer, so that
/// can be a miss.
#[inline(always)]
fn apply_cached(cx: Cx, thread: &mut Thread, lhs: &Value, rhs: &Value) -> Option<PyResult> {
    unchanged(cx, rhs.class())?;
    call_cached(cx, thread, [lhs, rhs]).filter(|answer| !answer.as_ref().is_ok_and(Value::is_not_implemented))
}

#[inline(always)]
pub fn operate_natively(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    Some(apply_cached(cx, thread, &cx.b, &cx.c)?.map(|result| cx.store(result)))
}

#[inline(always)]
pub fn compare_natively(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let answer = apply_cached(cx, thread, &cx.a, &cx.b)?;
    Some(answer.and_then(|answer| ops::is_true(thread, &answer)).map(|truth| cx.branch(truth != cx.is_negated())))
}

#[inline(always)]
pub fn store_natively(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    Some(call_cached(cx, thread, [&cx.b, &cx.c, &cx.a])?.map(|_| cx.done()))
}

/// Applies `bounds` by the instruction that follows, which is a subscript by the slice that this one would make.
/// Plain bounds own nothing, so there is nothing of this one's to release.
#[inline(always)]
fn subscript_next(cx: Cx, thread: &mut Thread, bounds: Bounds) -> Option<PyResult<Flow>> {
    let at = cx.at.next();
    let flow = if at.ip.slot().op.get().family() == Opcode::LOAD_SUBSCR {
        let next = Cx::of(at, Opcode::LOAD_SUBSCR);
        let part: Value = if let Some(list) = next.b.exact::<List>() {
            list.get_slice(thread, bounds).into()
        } else if let Some(tuple) = next.b.exact::<Tuple>() {
            tuple.get_slice(thread, bounds).into()
        } else {
            let string = next.b.exact::<Str>()?;
            string.substring(thread, bounds.within(string.len()).contiguous()?).into()
        };
        next.store(part)
    } else {
        let next = Cx::of(at, Opcode::STORE_SUBSCR);
        require(bounds.step == 1 && next.a.exact::<List>().is_some())?;
        if let Err(raised) = next.b.exact::<List>()?.set_slice(thread, bounds, &next.a) {
            return Some(Err(raised));
        }
        next.done()
    };
    Some(Ok(flow))
}

#[inline(always)]
pub fn slice_at_once(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    subscript_next(cx, thread, Bounds::plain(&cx.b, &cx.c, Value::none())?)
}

#[inline(always)]
pub fn stepped_slice_at_once(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let [start, stop, step] = cx.b.values(3) else { return None };
    subscript_next(cx, thread, Bounds::plain(start, stop, step)?)
}

/// What the dict has for a key whose hash is known: `Some(None)` if nothing, and a miss unless identity tells.
#[inline(always)]
pub fn same_key<'a>(thread: &'a Thread, dict: &'a Value, key: &Value) -> Option<Option<&'a Value>> {
    let found = dict
        .exact::<Dict>()?
        .table
        .get(thread)
        .probe(ops::known_hash(key)?, |_, other, value| Break(other.is(key).then_some(value)));
    found.map_or(Some(None), |value| Some(Some(value?)))
}

#[inline(always)]
pub fn load_same_key(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    Some(cx.store(same_key(thread, &cx.b, &cx.c)??.clone()))
}

#[inline(always)]
pub fn jump_if_in_dict(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    Some(cx.branch(same_key(thread, &cx.b, &cx.a)?.is_some() != cx.is_negated()))
}

#[inline(always)]
pub fn jump_if_in(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    Some(crate::interpreter::generic::operators::jump_if_contains(cx, thread))
}

#[inline(always)]
pub fn build_tuple<const LEN: usize>(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    Some(cx.store(Tuple::try_from_fn::<LEN>(thread, |index| cx.at.frame.register(cx.b.index + index).take())?))
}
