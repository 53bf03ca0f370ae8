//! Loops.
#![allow(unsafe_code)]

use super::{Cx, Flow, Then, cached, require, unchanged};
use crate::interpreter::context::Words;

use crate::interpreter::flow::At;
use crate::interpreter::resume;
use crate::native::Native;
use crate::prelude::*;
use crate::types::dict::{DictKeyIterator, DictValueIterator};
use crate::types::set::SetIterator;
use crate::types::str::AsciiIterator;
use crate::types::{DictItemIterator, Enumerate, ListIterator, Range, RangeIterator, TupleIterator, Zip};
use crate::types::{Function, Generator};
use crate::value::{Payload, Word};
use pyvm_opcodes::Role;

/// An iterator that nothing else can see may end without being told so. `source` takes it apart.
#[inline(always)]
fn step_or_end<T: Payload>(
    cx: Cx,
    step: impl FnOnce(&T) -> Option<Value>,
    source: impl FnOnce(T) -> Word,
) -> Option<Flow> {
    let displaced = cx.displaced();
    if let Some(item) = step(cx.b.exact::<T>()?) {
        return Some(cx.loop_replacing(displaced, item));
    }
    require(cx.b.reference_count() == Some(1))?;
    // SAFETY: the iterator is of the class `T`, and its one reference is given up.
    let Some(iterator) = (unsafe { crate::heap::try_unwrap::<T>(cx.b.word().address()) }) else {
        return Some(cx.end_loop());
    };
    cx.b.register().swap(Word::VACANT);
    Some(Flow::Go(cx.at.next(), [source(iterator), Word::VACANT, Word::VACANT]))
}

#[inline(always)]
fn word_of<T>(source: Option<Obj<T>>) -> Word {
    match source {
        Some(source) => Value::from(source).into_word(),
        None => Word::VACANT,
    }
}

#[inline(always)]
pub fn over_list(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    step_or_end::<ListIterator>(
        cx,
        #[inline(always)]
        |items| items.step(thread),
        |items| word_of(items.into_list()),
    )
}

#[inline(always)]
pub fn over_tuple(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    step_or_end::<TupleIterator>(
        cx,
        #[inline(always)]
        |items| items.step(thread),
        |items| word_of(items.into_tuple()),
    )
}

#[inline(always)]
pub fn over_range(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    step_or_end::<RangeIterator>(
        cx,
        #[inline(always)]
        |items| items.step(thread),
        |_| Word::VACANT,
    )
}

#[inline(always)]
pub fn over_set(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    Some(cx.loop_with(cx.b.exact::<SetIterator>()?.step(thread)?))
}

#[inline(always)]
pub fn over_ascii(cx: Cx, _: &mut Thread) -> Option<Flow> {
    let characters = cx.b.exact::<AsciiIterator>()?;
    // SAFETY: nothing runs while the string is in use.
    let text = unsafe { characters.sequence.peek() }.as_ref()?.as_ascii()?;
    let &code = text.as_bytes().get(characters.position.get())?;
    characters.position.update(|position| position + 1);
    Some(cx.loop_with(Str::from_latin1_char(code).into()))
}

/// For a dict's keys or its values.
#[inline(always)]
pub fn over_dict(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let item = match cx.b.exact::<DictKeyIterator>() {
        Some(keys) => keys.step(thread)?.0,
        None => cx.b.exact::<DictValueIterator>()?.step(thread)?.1,
    };
    Some(cx.loop_with(item.clone()))
}

/// Does the `UNPACK_PAIR` that starts the loop's body, and goes on after it.
#[inline(always)]
fn loop_with_pair(cx: Cx, (first, second): (Value, Value)) -> Flow {
    let mut words = Words::default();
    let unpack =
        Cx::new(&mut words, At { ip: cx.at.ip.target(), ..cx.at }, [Role::Dest, Role::Dest, Role::Unused], [0; 3]);
    Flow::Go(unpack.at.next(), [unpack.a.write(first), unpack.b.write(second), Word::VACANT])
}

/// As [`over_pairs`], for the items of a dict, and for an `enumerate` of a list, a tuple or a range.
#[inline(always)]
pub fn over_enumerated(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let pair = match cx.b.exact::<DictItemIterator>() {
        Some(items) => {
            let (key, value) = items.step(thread)?;
            (key.clone(), value.clone())
        }
        None => cx.b.exact::<Enumerate>()?.step(thread)?,
    };
    Some(loop_with_pair(cx, pair))
}

#[inline(always)]
pub fn over_generator(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let generator = cx.b.exact::<Generator>().filter(|generator| resume::is_plainly_suspended(thread, generator))?;
    cx.at.frame.ip.set(cx.at.ip);
    Some(resume::resume_plainly(thread, generator, Then::Loop, Value::default()).into())
}

/// For a generator that has not started, or that is delegating.
#[inline(always)]
pub fn over_any_generator(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let generator = cx.b.exact::<Generator>().filter(|generator| generator.accepts(Value::none()))?;
    Some(Ok(resume::resume(thread, generator, Then::Loop, Value::default()).into()))
}

/// For an `__iter__` written in Python.
#[inline(always)]
pub fn start_loop_by_method(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let start = super::calls::push_method(cx, thread, 1, Then::Iterate)?;
    start.frame.register(0).init(cx.b.own());
    Some(cx.enter_at(thread, start, Then::Iterate))
}

#[inline(always)]
fn until_stopped<T>(thread: &Thread, item: PyResult<Option<T>>) -> PyResult<Option<T>> {
    item.catch::<exc::StopIteration>(thread).map(Option::flatten)
}

#[inline(always)]
pub fn over_native(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    unchanged(cx, cx.b.class())?;
    // SAFETY: the specializer cached a native method.
    let item = unsafe { cached(cx).downcast_unchecked::<Native>() }.info.next?(thread, &cx.b);
    Some(match until_stopped(thread, item) {
        Ok(Some(item)) => Ok(cx.loop_with(item)),
        Ok(None) => Ok(cx.end_loop()),
        Err(raised) => Err(raised),
    })
}

/// For a loop whose body starts by unpacking the item into two registers. It does both, and makes no tuple.
#[inline(always)]
pub fn over_pairs(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let pair = if let Some(enumerate) = cx.b.exact::<Enumerate>() {
        enumerate.next_pair(thread)
    } else if let Some(items) = cx.b.exact::<DictItemIterator>() {
        items.next_pair(thread)
    } else {
        cx.b.exact::<Zip>().filter(|zip| zip.width() == 2)?.next_pair(thread)
    };
    Some(until_stopped(thread, pair).map(|pair| pair.map_or_else(|| cx.end_loop(), |pair| loop_with_pair(cx, pair))))
}

#[inline(always)]
pub fn start_sequence_loop(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let class = cx.b.header()?.class();
    // SAFETY: each class is checked.
    let iterator: Value = unsafe {
        if class.is::<List>() {
            thread
                .try_make(
                    #[inline(always)]
                    || ListIterator::over(Obj::from_value(cx.b.own())),
                )?
                .into()
        } else if class.is::<Tuple>() {
            thread
                .try_make(
                    #[inline(always)]
                    || TupleIterator::over(Obj::from_value(cx.b.own())),
                )?
                .into()
        } else if class.is::<Range>() {
            let (start, stop, step) = cx.b.downcast_unchecked::<Range>().small()?;
            thread
                .try_make(
                    #[inline(always)]
                    || RangeIterator::new(start, stop, step),
                )?
                .into()
        } else {
            require(class.is::<Generator>() || class.is::<ListIterator>() || class.is::<RangeIterator>())?;
            cx.b.own()
        }
    };
    Some(cx.store(iterator))
}

/// For an instance of a class whose `__iter__` is not written in Python.
#[inline(always)]
pub fn start_loop(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    require(!cx.b.class().special(thread, Special::Iter)?.class().is::<Function>())?;
    Some(ops::iter(thread, &cx.b).map(|iterator| cx.store(iterator)))
}

/// For a call of `range` whose result the next instruction only iterates over. It does both, and makes no range.
#[inline(always)]
pub fn start_range_loop(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    require(cx.item(0).id() == cx.slot().cache.get())?;
    let first = cx.item(1).as_small_int()?;
    let (start, stop, step) = match cx.width() {
        2 => (0, first, 1),
        3 => (first, cx.item(2).as_small_int()?, 1),
        _ => (first, cx.item(2).as_small_int()?, cx.item(3).as_small_int().filter(|&step| step != 0)?),
    };
    // The run owns nothing, and neither does the temporary that the range would have gone through.
    let mut words = Words::default();
    let next = Cx::new(&mut words, cx.at.next(), [Role::Dest, Role::Unused, Role::Unused], [0; 3]);
    Some(
        next.store(thread.try_make(
            #[inline(always)]
            || RangeIterator::new(start, stop, step),
        )?)
        .elsewhere(),
    )
}
