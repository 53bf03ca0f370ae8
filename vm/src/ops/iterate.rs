//! Iteration.

use crate::native::{Native, NextFn};
use crate::prelude::*;
use crate::types::sequence_iterator::SequenceIterator;
use crate::types::{Generator, ListIterator, Range, RangeIterator, TupleIterator};

/// Whether the class of `value` offers any way to iterate.
pub fn is_iterable(thread: &Thread, value: &Value) -> bool {
    value.class().has_special(thread, Special::Iter) || value.class().has_special(thread, Special::GetItem)
}

pub fn is_iterator(thread: &Thread, value: &Value) -> bool {
    value.class().has_special(thread, Special::Next)
}

/// `iter(iterable)`
#[inline]
pub fn iter(thread: &mut Thread, iterable: &Value) -> PyResult {
    if let Some(list) = iterable.exact::<List>() {
        Ok(thread.make(ListIterator::over(list.clone())).into())
    } else if let Some(tuple) = iterable.exact::<Tuple>() {
        Ok(thread.make(TupleIterator::over(tuple.clone())).into())
    } else if let Some((start, stop, step)) = iterable.exact::<Range>().and_then(|range| range.small()) {
        Ok(thread.make(RangeIterator::new(start, stop, step)).into())
    } else if iterable.class().is::<Generator>() {
        Ok(iterable.clone())
    } else {
        ask_for_iterator(thread, iterable)
    }
}

fn ask_for_iterator(thread: &mut Thread, iterable: &Value) -> PyResult {
    if let Some(dict) = iterable.exact::<Dict>() {
        return Ok(Dict::__iter__(dict.clone(), thread).into());
    }
    if let Some(list) = iterable.downcast::<List>()
        && iterable.class().inherits(thread, Special::Iter, List::class())
    {
        return Ok(thread.make(ListIterator::over(list.clone())).into());
    }
    match iterable.class().special(thread, Special::Iter) {
        Some(method) if !method.is_none() => {
            let iterator = ops::call_bound(thread, &method, iterable, [])?;
            checked_iterator(thread, iterator)
        }
        None if is_iterable(thread, iterable) => Ok(thread.make(SequenceIterator::over(iterable.clone())).into()),
        _ => bail!(thread, TypeError, "'{}' object is not iterable", iterable.class()),
    }
}

/// A tuple whose class keeps the built-in `__iter__`, such as a named one.
#[inline]
fn inherited_tuple<'a>(thread: &Thread, value: &'a Value) -> Option<&'a Obj<Tuple>> {
    value.downcast().filter(|_| value.class().inherits(thread, Special::Iter, Tuple::class()))
}

/// What iterating over `value` would give, if it is a list or a tuple and no code of the program's would run.
#[inline]
pub(crate) fn plain_items<'a>(thread: &'a Thread, value: &'a Value) -> Option<&'a [Value]> {
    value.exact::<List>().map(|list| list.items(thread)).or_else(|| Some(inherited_tuple(thread, value)?.items()))
}

/// The iterator that an `__iter__` gave.
pub(crate) fn checked_iterator(thread: &Thread, iterator: Value) -> PyResult {
    if !is_iterator(thread, &iterator) {
        bail!(thread, TypeError, "iter() returned non-iterator of type '{}'", iterator.class());
    }
    Ok(iterator)
}

/// The function that advances instances of `class`, if it is native.
#[inline(always)]
pub(crate) fn native_next(thread: &Thread, class: &Type) -> Option<NextFn> {
    class.special(thread, Special::Next)?.downcast::<Native>().filter(|native| native.receiver.is_none())?.info.next
}

/// The function that will always advance instances of `class`, if that is built in.
#[inline(always)]
pub fn fixed_next(thread: &Thread, class: &Type) -> Option<NextFn> {
    native_next(thread, class).filter(|_| !class.has(crate::class::TypeFlags::HEAP))
}

/// `next(iterator)`, or `None` at its end.
#[inline]
pub fn next(thread: &mut Thread, iterator: &Value) -> PyResult<Option<Value>> {
    thread.check_stack()?;
    match native_next(thread, iterator.class()) {
        Some(next) => next(thread, iterator),
        None => call_next(thread, iterator),
    }
    .or_else(|raised| thread.catch::<exc::StopIteration>(raised).map(|_| None))
}

#[inline(never)]
fn call_next(thread: &mut Thread, iterator: &Value) -> PyResult<Option<Value>> {
    match ops::call_special(thread, Special::Next, iterator, [])? {
        None => bail!(thread, TypeError, "'{}' object is not an iterator", iterator.class()),
        item => Ok(item),
    }
}

/// The items of any iterable, for a native loop. A list or a tuple needs no iterator object.
#[derive(Trace)]
pub enum Items {
    List(Obj<List>, usize),
    Tuple(Obj<Tuple>, usize),
    /// An instance of a built-in class, with the function that advances it.
    Native(Value, #[untraced] NextFn),
    Iterator(Value),
}

impl Items {
    #[inline(always)]
    pub fn of(thread: &mut Thread, iterable: &Value) -> PyResult<Items> {
        if let Some(list) = iterable.exact::<List>() {
            Ok(Items::List(list.clone(), 0))
        } else if let Some(tuple) = iterable.exact::<Tuple>() {
            Ok(Items::Tuple(tuple.clone(), 0))
        } else if iterable.class().is::<Generator>() {
            Ok(Items::from_iterator(thread, iterable.clone()))
        } else if let Some(tuple) = inherited_tuple(thread, iterable) {
            Ok(Items::Tuple(tuple.clone(), 0))
        } else {
            iter(thread, iterable).map(|iterator| Items::from_iterator(thread, iterator))
        }
    }

    #[inline(always)]
    fn from_iterator(thread: &Thread, iterator: Value) -> Items {
        match fixed_next(thread, iterator.class()) {
            Some(next) => Items::Native(iterator, next),
            None => Items::Iterator(iterator),
        }
    }

    #[inline(always)]
    pub(crate) fn as_generator(&self) -> Option<&Obj<Generator>> {
        if let Items::Native(iterator, _) = self { iterator.exact() } else { None }
    }

    /// Also serves interrupts, so that a loop over an endless iterator can be stopped.
    #[inline(always)]
    pub fn next(&mut self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let (items, position) = match self {
            Items::List(list, position) => (list.items(thread), position),
            Items::Tuple(tuple, position) => (tuple.items(), position),
            Items::Native(iterator, next) => {
                thread.check_interrupts().and_then(|()| thread.check_stack())?;
                return next(thread, iterator)
                    .or_else(|raised| thread.catch::<exc::StopIteration>(raised).map(|_| None));
            }
            Items::Iterator(iterator) => return thread.check_interrupts().and_then(|()| next(thread, iterator)),
        };
        *position += 1;
        Ok(items.get(*position - 1).cloned())
    }
}

/// Calls `action` on each item of `iterable`.
#[inline]
pub fn for_each(
    thread: &mut Thread,
    iterable: &Value,
    mut action: impl FnMut(&mut Thread, Value) -> PyResult<()>,
) -> PyResult<()> {
    let mut items = Items::of(thread, iterable)?;
    while let Some(item) = items.next(thread)? {
        action(thread, item)?;
    }
    Ok(())
}

/// All the items of `iterable`.
pub fn collect(thread: &mut Thread, iterable: &Value) -> PyResult<Vec<Value>> {
    gather(thread, iterable, true)
}

/// `asks_length` says whether a class of the program's may be asked how many items to expect.
fn gather(thread: &mut Thread, iterable: &Value, asks_length: bool) -> PyResult<Vec<Value>> {
    if let Some(generator) = iterable.exact::<Generator>() {
        return generator.collect(thread);
    }
    if let Some(items) = plain_items(thread, iterable) {
        return thread.copy_items(items);
    }
    let iterator = iter(thread, iterable)?;
    let mut items = Items::from_iterator(thread, iterator);
    let may_ask = asks_length || iterable.class().is_native();
    let expected = if may_ask { ops::length_hint(thread, iterable)?.unwrap_or(0) } else { 0 };
    thread.check_size(expected, size_of::<Value>())?;
    let mut collected = Vec::with_capacity(expected);
    // After an error the items die last first, as those of a list do.
    while let Some(item) = items.next(thread).inspect_err(|_| collected.reverse())? {
        if collected.len() == collected.capacity() {
            thread.check_size(collected.len(), 2 * size_of::<Value>())?;
        }
        collected.push(item);
    }
    Ok(collected)
}

/// `tuple(iterable)`
pub fn to_tuple(thread: &mut Thread, iterable: &Value) -> PyResult<Obj<Tuple>> {
    if let Some(tuple) = iterable.exact::<Tuple>() {
        Ok(tuple.clone())
    } else if let Some(list) = iterable.exact::<List>() {
        thread.check_size(list.items(thread).len(), size_of::<Value>())?;
        Ok(Tuple::from_slice(thread, list.items(thread)))
    } else {
        let items = gather(thread, iterable, false)?;
        thread.check_size(items.len(), size_of::<Value>()).map(|()| Tuple::from_vec(thread, items))
    }
}
