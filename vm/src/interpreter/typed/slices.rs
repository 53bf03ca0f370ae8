//! Slicing and joining sequences. A temporary list that nothing else refers to gives up its items, uncounted.

use super::{Cx, Flow, require};
use crate::interpreter::context::{DYNAMIC, Words};
use crate::interpreter::operand::Operand;
use crate::prelude::*;
use crate::types::Slice;
use crate::types::slice::Bounds;
use pyvm_opcodes::Role;

/// A longer piece of text is left to the generic instruction, which makes sure of room for it.
const LONG: usize = 1 << 20;

#[inline(always)]
fn is_expendable(operand: Operand) -> bool {
    operand.is_taken() && operand.reference_count() == Some(1)
}

/// Ends a `LOAD_SUBSCR`.
#[inline(always)]
fn load_part(cx: Cx, thread: &Thread, bounds: Bounds) -> Option<PyResult<Flow>> {
    let part: PyResult = if let Some(list) = cx.b.exact::<List>() {
        list.get_slice(thread, bounds).map(Value::from)
    } else if let Some(string) = cx.b.exact::<Str>() {
        let range = bounds.within(string.len()).contiguous().filter(|range| range.len() < LONG)?;
        Ok(string.substring(thread, range).into())
    } else if let Some(tuple) = cx.b.exact::<Tuple>() {
        tuple.get_slice(thread, bounds).map(Value::from)
    } else {
        let bytes = cx.b.exact::<Bytes>()?;
        let range = bounds.within(bytes.len()).contiguous().filter(|range| range.len() < bytes.len().min(LONG))?;
        Ok(Bytes::new(thread, &bytes[range]).into())
    };
    Some(match part {
        Ok(part) => Ok(cx.store(part).elsewhere()),
        Err(raised) => Err(raised),
    })
}

/// Ends a `STORE_SUBSCR` of one list into another.
#[inline(always)]
fn store_part(cx: Cx, thread: &mut Thread, bounds: Bounds) -> Option<Flow> {
    require(bounds.step == 1)?;
    let (storage, source) = cx.b.exact::<List>()?.0.edit_with_mut(&cx.a.exact::<List>()?.0, thread)?;
    let range = bounds.within(storage.as_slice().len()).contiguous()?;
    if is_expendable(cx.a) && range.len() == source.as_slice().len() {
        Value::swap_all(&mut storage.as_mut_slice()[range], source.as_mut_slice());
    } else {
        Value::splice_all(&mut storage.edit(), range, source.as_slice());
    }
    Some(cx.done())
}

/// The next instruction, which is a subscript by the slice that this one would make. Plain bounds own nothing, so
/// there is nothing of this one's to release.
#[inline(always)]
fn subscript<'w>(words: &'w mut Words, cx: Cx, first: Role) -> Cx<'w> {
    Cx::new(words, cx.at.next(), [first, Role::Source, Role::Unused], [DYNAMIC, DYNAMIC, 0])
}

#[inline(always)]
pub fn load_at_once(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let bounds = Bounds::plain(&cx.b, &cx.c, &Value::from_i32(1))?;
    load_part(subscript(&mut Words::default(), cx, Role::Dest), thread, bounds)
}

#[inline(always)]
pub fn load_stepped_at_once(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let [start, stop, step] = cx.b.values(3) else { return None };
    let bounds = Bounds::plain(start, stop, step)?;
    load_part(subscript(&mut Words::default(), cx, Role::Dest), thread, bounds)
}

#[inline(always)]
pub fn store_at_once(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let bounds = Bounds::plain(&cx.b, &cx.c, &Value::from_i32(1))?;
    Some(Ok(store_part(subscript(&mut Words::default(), cx, Role::Source), thread, bounds)?.elsewhere()))
}

#[inline(always)]
pub fn plain_bounds(key: &Value) -> Option<Bounds> {
    let slice = key.exact::<Slice>()?;
    Bounds::plain(&slice.start, &slice.stop, &slice.step)
}

#[inline(always)]
pub fn load(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    load_part(cx, thread, plain_bounds(&cx.c)?)
}

#[inline(always)]
pub fn store(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    store_part(cx, thread, plain_bounds(&cx.c)?).map(Ok)
}

/// `b + c` for lists.
#[inline(always)]
pub fn concatenate(mut cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let (head, tail) = (cx.b, cx.c);
    let (first, second) = (head.exact::<List>()?, tail.exact::<List>()?);
    if !is_expendable(head) {
        return Some(first.joined(thread, second).map(|items| cx.store(List::new(thread, items))));
    }
    if let Err(raised) = thread.check_size(first.items(thread).len() + second.items(thread).len(), size_of::<Value>()) {
        return Some(Err(raised));
    }
    let (storage, more) = first.0.edit_with_mut(&second.0, thread)?;
    let mut items = storage.edit();
    items.reserve_exact(more.as_slice().len());
    if is_expendable(tail) {
        items.append(&mut more.edit())
    } else {
        Value::append_all(&mut items, more.as_slice())
    }
    drop(items);
    let joined = cx.b.own();
    Some(Ok(cx.store(joined)))
}
