//! Loops.

use super::{Cx, Flow, Then, cached, require, unchanged};
use crate::interpreter::context::{At, DYNAMIC};
use crate::interpreter::resume;
use crate::native::Native;
use crate::prelude::*;
use crate::types::Generator;
use crate::types::{DictItemIterator, Enumerate, ListIterator, RangeIterator, TupleIterator, Zip};
use pyvm_opcodes::{Opcode, Role};

/// An iterator that nothing else can see may end without being told so.
#[inline(always)]
fn step_or_end(cx: Cx, item: Option<Value>) -> Option<Flow> {
    match item {
        Some(item) => Some(cx.loop_with(item)),
        None => require(cx.b.reference_count() == Some(1)).map(|()| cx.end_loop()),
    }
}

#[inline(always)]
pub fn over_list(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    step_or_end(cx, cx.b.exact::<ListIterator>()?.step(thread))
}

#[inline(always)]
pub fn over_tuple(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    step_or_end(cx, cx.b.exact::<TupleIterator>()?.step(thread))
}

#[inline(always)]
pub fn over_range(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    step_or_end(cx, cx.b.exact::<RangeIterator>()?.step(thread))
}

#[inline(always)]
pub fn over_generator(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let generator = cx.b.exact::<Generator>().filter(|generator| resume::is_plainly_suspended(thread, generator))?;
    cx.at.frame.ip.set(cx.at.ip);
    Some(resume::resume_plainly(thread, generator, Then::Loop, Value::default()).into())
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
    Some(until_stopped(thread, item).map(|item| item.map_or_else(|| cx.end_loop(), |item| cx.loop_with(item))))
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
    Some(until_stopped(thread, pair).map(|pair| {
        let Some((first, second)) = pair else { return cx.end_loop() };
        let unpack = Cx::of(At { ip: cx.at.ip.target(), ..cx.at }, Opcode::UNPACK_PAIR);
        Flow::Go(unpack.at.next(), [unpack.a.write(first), unpack.b.write(second), crate::value::Word::VACANT])
    }))
}

/// For an instance of a built-in class, whose `__iter__` cannot be written in Python.
#[inline(always)]
pub fn start_loop(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    require(!cx.b.class().has(crate::class::TypeFlags::HEAP))?;
    Some(ops::iter(thread, &cx.b).map(|iterator| cx.store(iterator)))
}

/// For a call of `range` whose result the next instruction only iterates over. It does both, and makes no range.
#[inline(always)]
pub fn start_range_loop(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let (start, stop, step) = match cx.b.values(cx.c.index) {
        [class, ..] if class.id() != cx.slot().cache.get() => return None,
        [_, stop] => (0, stop.as_small_int()?, 1),
        [_, start, stop] => (start.as_small_int()?, stop.as_small_int()?, 1),
        [_, start, stop, step] => {
            (start.as_small_int()?, stop.as_small_int()?, step.as_small_int().filter(|&step| step != 0)?)
        }
        _ => return None,
    };
    // The run owns nothing, and neither does the temporary that the range would have gone through.
    let next = Cx::new(cx.at.next(), [Role::Dest, Role::Unused, Role::Unused], [DYNAMIC; 3]);
    Some(Ok(next.store(thread.make(RangeIterator::new(start, stop, step)))))
}
