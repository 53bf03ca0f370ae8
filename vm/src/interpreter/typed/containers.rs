//! Subscripts, appending and unpacking.
#![allow(unsafe_code)]

use super::{Cx, Flow, cached, require, unchanged};
use crate::native::Native;
use crate::prelude::*;
use crate::types::slice::position;
use crate::types::{ByteArray, Set};
use crate::value::Word;

/// The position that the subscript in `c` means among `len` items.
#[inline(always)]
fn subscript(cx: Cx, len: usize) -> Option<usize> {
    let index = cx.c.as_small_int()? as isize;
    if (index as usize) < len {
        Some(index as usize)
    } else {
        std::hint::cold_path();
        position(index, len)
    }
}

#[inline(always)]
fn item<'a, T>(cx: Cx, items: &'a [T]) -> Option<&'a T> {
    items.get(subscript(cx, items.len())?)
}

#[inline(always)]
pub fn load_from_list(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    Some(cx.store_copy(item(cx, cx.b.exact::<List>()?.items(thread))?))
}

#[inline(always)]
pub fn load_from_tuple(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.store_copy(item(cx, cx.b.exact::<Tuple>()?)?))
}

#[inline(always)]
pub fn load_from_bytes(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.store(Value::from_i32((*item(cx, cx.b.exact::<Bytes>()?)?).into())))
}

#[inline(always)]
pub fn load_from_byte_array(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    Some(cx.store(Value::from_i32((*item(cx, cx.b.exact::<ByteArray>()?.bytes(thread))?).into())))
}

#[inline(always)]
pub fn store_in_byte_array(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let bytes = cx.b.exact::<ByteArray>()?.store.bytes_mut(thread);
    *bytes.get_mut(subscript(cx, bytes.len())?)? = cx.a.as_small_int()?.try_into().ok()?;
    Some(cx.done())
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
    let storage = list.downcast::<List>()?.0.edit(thread);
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
    Some(Flow::Next(cx.at.next(), [pair, cx.a.write(first), cx.b.write(second)]))
}

/// Into temporaries, which are vacant.
#[inline(always)]
pub fn unpack_fresh(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let source = cx.b;
    let items = sequence(thread, &source).filter(|items| items.len() == cx.c.index)?;
    // The sequence may be where its first item goes.
    let flow = cx.done();
    for (index, item) in items.iter().enumerate() {
        cx.at.frame.register(cx.a.index + index).init(item.clone());
        crate::interpreter::keep_apart();
    }
    Some(flow)
}

/// Into locals, where numbers replace numbers, which needs no counting. What it has stored before a miss, the
/// fallback stores again.
#[inline(always)]
pub fn unpack_numbers(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let items = sequence(thread, &cx.b).filter(|items| items.len() == cx.c.index)?;
    let targets = cx.a.registers(items.len());
    let ((pairs, last), (target_pairs, last_target)) = (items.as_chunks::<2>(), targets.as_chunks::<2>());
    let mut index = 0;
    while index < pairs.len() {
        let ([first, second], [one, other]) = (&pairs[index], &target_pairs[index]);
        let (first, second) = (first.word(), second.word());
        require(first.bits() & second.bits() & one.word().bits() & other.word().bits() & 3 != 0)?;
        one.swap(first);
        other.swap(second);
        index += 1;
    }
    if let ([item], [target]) = (last, last_target) {
        require(!item.word().is_pointer() && !target.word().is_pointer())?;
        target.swap(item.word());
    }
    Some(cx.done())
}

#[inline(always)]
pub fn unpack(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let source = cx.b;
    let items = sequence(thread, &source).filter(|items| items.len() == cx.c.index)?;
    // One of the targets may be all that holds the sequence.
    let kept = cx.b.own().into_word();
    for (index, item) in items.iter().enumerate() {
        drop(cx.at.frame.register(cx.a.index + index).replace(item.clone()));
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
    Some(match outcome {
        Ok(()) => Ok(cx.store(string)),
        Err(raised) => Err(raised),
    })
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

/// What the dict has for a key whose hash is known: `Some(None)` if nothing, and a miss unless identity tells.
#[inline(always)]
pub fn same_key<'a>(thread: &'a Thread, dict: &'a Value, key: &Value) -> Option<Option<&'a Value>> {
    Some(match dict.exact::<Dict>()?.table.get(thread).find_same(ops::known_hash(key)?, key)? {
        Some((_, value)) => Some(value),
        None => None,
    })
}

#[inline(always)]
pub fn load_same_key(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    Some(cx.store_copy(same_key(thread, &cx.b, &cx.c)??))
}

/// For a key that the dict has already.
#[inline(always)]
pub fn store_same_key(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let (dict, key) = (cx.b, cx.c);
    let table = dict.exact::<Dict>()?.table.edit(thread);
    let (position, _) = table.find_same(ops::known_hash(&key)?, &key)??;
    let old = std::mem::replace(table.value_mut(position), cx.a.own());
    Some(cx.done_with(Some(old)))
}

#[inline(always)]
pub fn jump_if_in_set(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let set = cx.b.downcast::<Set>().filter(|_| !cx.b.class().has(crate::class::TypeFlags::HEAP))?;
    Some(cx.branch(set.holds_same(thread, &cx.a)? != cx.is_negated()))
}

/// Whether the list or tuple has `item`, where that is a small int among others, or a string among others.
#[inline(always)]
pub fn plainly_holds(thread: &Thread, container: &Value, item: &Value) -> Option<bool> {
    let items = sequence(thread, container)?;
    if item.as_small_int().is_some() {
        for other in items {
            if other.is(item) {
                return Some(true);
            }
            other.as_small_int()?;
        }
    } else {
        let string = item.exact::<Str>()?;
        for other in items {
            if other.is(item) || string.plainly_equals(other.exact::<Str>()?)? {
                return Some(true);
            }
        }
    }
    Some(false)
}

#[inline(always)]
pub fn jump_if_in_sequence(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    Some(cx.branch(plainly_holds(thread, &cx.b, &cx.a)? != cx.is_negated()))
}

#[inline(always)]
pub fn jump_if_in_dict(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    Some(cx.branch(same_key(thread, &cx.b, &cx.a)?.is_some() != cx.is_negated()))
}

#[inline(always)]
pub fn jump_if_in(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    Some(crate::interpreter::generic::operators::jump_if_contains(cx, thread))
}

/// `LEN` is zero for any length but that.
#[inline(always)]
pub fn build_tuple<const LEN: usize>(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let len = if LEN == 0 { cx.width() } else { LEN };
    // SAFETY: the run has that many items.
    let tuple = unsafe {
        Tuple::try_filled(
            thread,
            len,
            #[inline(always)]
            |items| match LEN {
                0 => cx.move_items(
                    0,
                    len,
                    #[inline(always)]
                    |index, item| items.add(index).write(item),
                ),
                _ => {
                    for index in 0..LEN {
                        items.add(index).write(cx.item(index).own());
                    }
                }
            },
        )?
    };
    Some(cx.store(tuple))
}

#[inline(always)]
pub fn build_empty_list(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    Some(cx.store(thread.try_make(
        #[inline(always)]
        || List::from(Vec::new()),
    )?))
}

#[inline(always)]
pub fn build_empty_dict(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    Some(cx.store(thread.try_make(Dict::default)?))
}

/// For a field of an f-string that has no format and no conversion but `!s`.
#[inline(always)]
pub fn format_str(cx: Cx, _: &mut Thread) -> Option<Flow> {
    let text = cx.b;
    Some(cx.store_copy(text.exact::<Str>()?.as_value()))
}

/// A comprehension's list starts with more room than others, since it is seldom short.
#[inline(always)]
pub fn grow_and_append(mut cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let list = cx.a;
    let list = list.exact::<List>()?;
    if let Err(raised) = list.reserve(thread, if list.items(thread).is_empty() { 8 } else { 1 }) {
        return Some(Err(raised));
    }
    let mut items = list.edit(thread);
    items.push(cx.b.own());
    Some(Ok(cx.done()))
}
