//! The built-in functions that make or consume iterators.

use crate::interpreter::ReadAhead;
use crate::prelude::*;
use crate::types::iterators::{CallableIterator, NextOrDefault};
use crate::types::{Generator, Set};

pub(super) struct Iteration;

/// Whether the truth of some item is `wanted`.
#[inline]
fn has_item(thread: &mut Thread, iterable: &Value, wanted: bool) -> PyResult<bool> {
    let mut source = iterable
        .exact::<Generator>()
        .map_or_else(|| ops::Items::of(thread, iterable).map(Err), |generator| Ok(Ok(generator)))?;
    while let Some(item) = match &mut source {
        Ok(generator) => generator.next_except(thread, !wanted)?,
        Err(items) => items.next(thread)?,
    } {
        if ops::is_true(thread, &item)? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The first candidate whose key no other `beats`.
#[inline(always)]
fn extreme(
    thread: &mut Thread,
    beats: CompareOp,
    args: &[Value],
    key: Option<&Value>,
    default: Option<&Value>,
) -> PyResult {
    if let ([first, second], None, None) = (args, key, default) {
        return Ok(if ops::compare_bool(thread, beats, second, first)? { second } else { first }.clone());
    }
    search_extreme(thread, beats, args, key, default)
}

/// The least or greatest item of a list, a tuple or a set, if it has some and all are small ints.
fn extreme_int(thread: &Thread, beats: CompareOp, container: &Value) -> Option<Value> {
    fn search<'a>(mut items: impl Iterator<Item = &'a Value>, beats: CompareOp) -> Option<Value> {
        let first = items.next()?.word().small_int()?;
        let widen = |(least, greatest): (_, _), item: &Value| {
            item.word().small_int().map(|int| (int.min(least), int.max(greatest)))
        };
        let (least, greatest) = items.try_fold((first, first), widen)?;
        Some(Value::from_small_int(if beats == CompareOp::Lt { least } else { greatest }))
    }
    if container.class().has(crate::class::TypeFlags::HEAP) {
        None
    } else if let Some(set) = container.downcast::<Set>() {
        search(set.iter(thread), beats)
    } else {
        search(
            container
                .exact::<List>()
                .map(|list| list.items(thread))
                .or_else(|| Some(container.exact::<Tuple>()?.items()))?
                .iter(),
            beats,
        )
    }
}

fn search_extreme(
    thread: &mut Thread,
    beats: CompareOp,
    args: &[Value],
    key: Option<&Value>,
    default: Option<&Value>,
) -> PyResult {
    let name = if beats == CompareOp::Lt { "min" } else { "max" };
    let mut best: Option<(Value, Value)> = None;
    let mut consider = |thread: &mut Thread, item: Value| {
        let rank = key.map_or_else(|| Ok(item.clone()), |key| ops::call(thread, key, [&item]))?;
        if best.as_ref().map_or(Ok(true), |(best, _)| ops::compare_bool(thread, beats, &rank, best))? {
            best = Some((rank, item));
        }
        Ok(())
    };
    match args {
        [] => bail!(thread, TypeError, "{name} expected at least 1 argument, got 0"),
        [iterable] => {
            if let Some(found) = key.is_none().then(|| extreme_int(thread, beats, iterable)).flatten() {
                return Ok(found);
            }
            let mut items = ReadAhead::new(ops::Items::of(thread, iterable)?, key.is_none());
            while let Some(item) = items.next(thread)? {
                consider(thread, item)?;
            }
        }
        _ if default.is_some() => {
            bail!(thread, TypeError, "Cannot specify a default for {name}() with multiple positional arguments")
        }
        _ => args.iter().try_for_each(|item| consider(thread, item.clone()))?,
    }
    let found = best.map(|(_, item)| item).or_else(|| default.cloned());
    found.ok_or_else(|| raise!(thread, ValueError, "{name}() iterable argument is empty"))
}

#[functions("builtins")]
impl Iteration {
    /// An iterator over an object. With a sentinel, it calls the object until the sentinel is the result.
    fn iter(thread: &mut Thread, args: Args) -> PyResult {
        args.only_positional(thread, "iter")?;
        match args.counted(thread, "iter", 1..=2)? {
            [callable, sentinel] if ops::is_callable(thread, callable) => {
                Ok(thread.make(CallableIterator::new(callable.clone(), sentinel.clone())).into())
            }
            [iterable] => ops::iter(thread, iterable),
            _ => bail!(thread, TypeError, "iter(v, w): v must be callable"),
        }
    }

    /// The iterator's next item. At its end return default, or else raise StopIteration.
    fn next(thread: &mut Thread, iterator: &Value, #[optional] default: Option<&Value>) -> PyResult {
        if let Some(default) = default {
            return Ok(ops::next(thread, iterator)?.unwrap_or_else(|| default.clone()));
        }
        // The method's own `StopIteration` goes through, since it may carry a value.
        if let Some(next) = ops::native_next(thread, iterator.class()) {
            thread.check_stack()?;
            return next(thread, iterator)?.ok_or_else(|| thread.raise_with::<exc::StopIteration>(&[]));
        }
        let item = ops::call_special(thread, Special::Next, iterator, [])?;
        item.ok_or_else(|| raise!(thread, TypeError, "'{}' object is not an iterator", iterator.class()))
    }

    /// An asynchronous iterator over an object.
    fn aiter(thread: &mut Thread, async_iterable: &Value) -> PyResult {
        match ops::call_special(thread, Special::AsyncIter, async_iterable, [])? {
            Some(iterator) if iterator.class().has_special(thread, Special::AsyncNext) => Ok(iterator),
            Some(other) => {
                bail!(thread, TypeError, "aiter() returned not an async iterator of type '{}'", other.class())
            }
            None => bail!(thread, TypeError, "'{}' object is not an async iterable", async_iterable.class()),
        }
    }

    /// An awaitable for the asynchronous iterator's next item, which at its end gives default if there is one.
    fn anext(thread: &mut Thread, aiterator: &Value, #[optional] default: Option<Value>) -> PyResult {
        let Some(awaitable) = ops::call_special(thread, Special::AsyncNext, aiterator, [])? else {
            bail!(thread, TypeError, "'{}' object is not an async iterator", aiterator.class());
        };
        Ok(match default {
            Some(default) => thread.make(NextOrDefault::new(awaitable, default)).into(),
            None => awaitable,
        })
    }

    /// Whether no item is false.
    fn all(thread: &mut Thread, iterable: &Value) -> PyResult<bool> {
        Ok(!has_item(thread, iterable, false)?)
    }

    /// Whether some item is true.
    fn any(thread: &mut Thread, iterable: &Value) -> PyResult<bool> {
        has_item(thread, iterable, true)
    }

    /// The smallest item of an iterable, or the smallest of several arguments, by key(item) if key is given.
    fn min(
        thread: &mut Thread,
        #[rest] args: &[Value],
        #[default(None)] key: Option<&Value>,
        #[optional] default: Option<&Value>,
    ) -> PyResult {
        extreme(thread, CompareOp::Lt, args, key, default)
    }

    /// The largest item of an iterable, or the largest of several arguments, by key(item) if key is given.
    fn max(
        thread: &mut Thread,
        #[rest] args: &[Value],
        #[default(None)] key: Option<&Value>,
        #[optional] default: Option<&Value>,
    ) -> PyResult {
        extreme(thread, CompareOp::Gt, args, key, default)
    }

    /// A new list of the items in order, by key(item) if key is given. Equal items keep their order.
    fn sorted(
        thread: &mut Thread,
        iterable: &Value,
        #[keyword]
        #[default(None)]
        key: Option<&Value>,
        #[default(false)] reverse: bool,
    ) -> PyResult<Vec<Value>> {
        let mut items = ops::collect(thread, iterable)?;
        crate::types::list::sort(thread, &mut items, key, reverse).map(|()| items)
    }

    /// start plus all the items.
    fn sum(
        thread: &mut Thread,
        iterable: &Value,
        #[named]
        #[default(Value::from_i32(0))]
        start: Value,
    ) -> PyResult {
        super::sum::sum(thread, iterable, start)
    }
}
