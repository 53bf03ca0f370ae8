//! The built-in iterators that draw on other objects.

mod callable;
mod enumerate;
mod filter;
mod next_or_default;
mod reversed;
mod zip;

pub use callable::CallableIterator;
pub use enumerate::Enumerate;
pub use filter::Filter;
pub use next_or_default::NextOrDefault;
pub use reversed::Reversed;
pub use zip::{Map, Zip};

use super::{ListIterator, RangeIterator, TupleIterator};
use crate::native::NextFn;
use crate::prelude::*;

/// As [`ops::next`], with no call for the most common iterators.
#[inline(always)]
pub fn advance(thread: &mut Thread, iterator: &Value) -> PyResult<Option<Value>> {
    match step(thread, iterator) {
        None => advance_other(thread, iterator),
        item => Ok(item),
    }
}

/// For an iterator that is advanced often: its native function, if [`advance`] would have to look that up each time.
pub fn known_step(thread: &Thread, iterator: &Value) -> Option<NextFn> {
    let class = iterator.class();
    let is_inlined = class.is::<ListIterator>() || class.is::<RangeIterator>() || class.is::<TupleIterator>();
    if is_inlined { None } else { ops::fixed_next(thread, class) }
}

/// As [`advance`], given the iterator's [`known_step`].
#[inline(always)]
pub fn advance_by(thread: &mut Thread, iterator: &Value, step: Option<NextFn>) -> PyResult<Option<Value>> {
    let Some(step) = step else { return advance(thread, iterator) };
    match thread.check_stack().and_then(|()| step(thread, iterator)) {
        Err(raised) => thread.catch::<exc::StopIteration>(raised).map(|_| None),
        item => item,
    }
}

#[inline(never)]
fn advance_other(thread: &mut Thread, iterator: &Value) -> PyResult<Option<Value>> {
    ops::next(thread, iterator)
}

/// The next item of an iterator over a list, a range or a tuple. Makes no call, and otherwise changes nothing.
#[inline(always)]
fn step(thread: &Thread, iterator: &Value) -> Option<Value> {
    if let Some(list) = iterator.exact::<ListIterator>() {
        list.step(thread)
    } else if let Some(range) = iterator.exact::<RangeIterator>() {
        range.step(thread)
    } else {
        iterator.exact::<TupleIterator>()?.step(thread)
    }
}

/// An iterator's `__reduce__`: the built-in `function`, with the argument and the state that `describe` gives.
/// Finding the function can run Python, so the iterator is looked at afterwards.
pub fn reduce_iterator(
    thread: &mut Thread,
    function: &str,
    describe: impl FnOnce(&Thread) -> (Value, Option<Value>),
) -> PyResult {
    let function = builtin(thread, function)?;
    Ok(match describe(thread) {
        (source, Some(state)) => thread.value((function, (source,), state)),
        (source, None) => thread.value((function, (source,))),
    })
}

/// A built-in function, as the running code would find it.
pub fn builtin(thread: &mut Thread, name: &str) -> PyResult {
    let (builtins, name) = (thread.current_builtins(), thread.intern(name));
    ops::lookup_item(thread, &builtins, name.as_value())?.ok_or_else(|| raise!(thread, AttributeError, "{name}"))
}
