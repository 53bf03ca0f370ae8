//! Loops and unpacking.

use super::{Cx, Flow, Then, enter_special};
use crate::interpreter::resume;
use crate::prelude::*;
use crate::types::Generator;
use smallvec::SmallVec;

#[inline(always)]
pub fn get_iterator(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    enter_special(cx, thread, Special::Iter, &cx.b, [], Then::Iterate).unwrap_or_else(
        #[inline(always)]
        || Ok(cx.store(ops::iter(thread, &cx.b)?)),
    )
}

#[inline(always)]
pub fn advance(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    if let Some(generator) = cx.b.exact::<Generator>().filter(|generator| generator.accepts(Value::none())) {
        return Ok(resume::resume(thread, generator, Then::Loop, Value::default()).into());
    }
    enter_special(cx, thread, Special::Next, &cx.b, [], Then::Advance).unwrap_or_else(
        #[inline(always)]
        || Ok(ops::next(thread, &cx.b)?.map_or_else(|| cx.end_loop(), |item| cx.loop_with(item))),
    )
}

type Unpacked = SmallVec<[Value; 8]>;

/// The first `count` items of `iterable`, or as many as it has, and what is left of it.
fn first_items(thread: &mut Thread, iterable: &Value, count: usize) -> PyResult<(Unpacked, ops::Items)> {
    if !ops::is_iterable(thread, iterable) {
        bail!(thread, TypeError, "cannot unpack non-iterable {} object", iterable.class());
    }
    let (mut values, mut items) = (Unpacked::new(), ops::Items::of(thread, iterable)?);
    while values.len() < count
        && let Some(item) = items.next(thread)?
    {
        values.push(item);
    }
    Ok((values, items))
}

fn exactly(thread: &mut Thread, iterable: &Value, count: usize) -> PyResult<Unpacked> {
    let (values, _) = first_items(thread, iterable, count + 1)?;
    if values.len() < count {
        bail!(thread, ValueError, "not enough values to unpack (expected {count}, got {})", values.len());
    } else if values.len() > count {
        let is_sized = iterable.class().is::<List>() || iterable.class().is::<Tuple>() || iterable.class().is::<Dict>();
        let got =
            ops::plain_len(thread, iterable).filter(|_| is_sized).map(|len| format!(", got {len}")).unwrap_or_default();
        bail!(thread, ValueError, "too many values to unpack (expected {count}{got})");
    }
    Ok(values)
}

#[inline(always)]
fn store_all(mut cx: Cx, values: Unpacked) -> Flow {
    drop(cx.b.own());
    cx.a.registers(values.len()).iter().zip(values).for_each(|(register, value)| drop(register.replace(value)));
    cx.done()
}

#[inline(always)]
pub fn unpack(mut cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let source = cx.b;
    if let Some(items) = ops::plain_items(thread, &source).filter(|items| items.len() == cx.c.index) {
        // One of the targets may be all that holds the sequence.
        let _kept = cx.b.own();
        cx.a.registers(items.len()).iter().zip(items).for_each(|(register, item)| drop(register.replace(item.clone())));
        return Ok(cx.done());
    }
    Ok(store_all(cx, exactly(thread, &cx.b, cx.c.index)?))
}

#[inline(always)]
pub fn unpack_pair(mut cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let values = match ops::plain_items(thread, &cx.c) {
        Some([first, second]) => [first.clone(), second.clone()],
        _ => {
            let mut values = exactly(thread, &cx.c, 2)?.into_iter();
            std::array::from_fn(|_| values.next().unwrap_or_default())
        }
    };
    drop(cx.c.own());
    [cx.a, cx.b].iter().zip(values).for_each(|(target, value)| drop(target.register().replace(value)));
    Ok(cx.done())
}

#[inline(always)]
pub fn unpack_starred(mut cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let (before, after) = (usize::from(cx.x()), cx.c.index);
    let source = cx.b;
    if let Some(items) = ops::plain_items(thread, &source).filter(|items| items.len() >= before + after) {
        let (first, (rest, last)) = (&items[..before], items[before..].split_at(items.len() - before - after));
        let rest = Value::from(List::new(thread, thread.copy_items(rest)?));
        // One of the targets may be all that holds the sequence.
        let (_kept, targets) = (cx.b.own(), cx.a.registers(before + 1 + after));
        targets.iter().zip(first).for_each(|(target, item)| drop(target.replace(item.clone())));
        drop(targets[before].replace(rest));
        targets[before + 1..].iter().zip(last).for_each(|(target, item)| drop(target.replace(item.clone())));
        return Ok(cx.done());
    }
    let (mut values, mut items) = first_items(thread, &cx.b, before)?;
    let mut rest = Vec::new();
    while values.len() == before
        && let Some(item) = items.next(thread)?
    {
        if rest.len() == rest.capacity() {
            thread.check_size(rest.len(), 2 * size_of::<Value>())?;
        }
        rest.push(item);
    }
    if values.len() + rest.len() < before + after {
        bail!(
            thread,
            ValueError,
            "not enough values to unpack (expected at least {}, got {})",
            before + after,
            values.len() + rest.len()
        );
    }
    let last = rest.split_off(rest.len() - after);
    values.push(thread.value(rest));
    values.extend(last);
    Ok(store_all(cx, values))
}
