//! The live views that `keys()`, `values()` and `items()` return.

use super::iterator::*;
use crate::prelude::*;
use crate::types::sequence::Sequence;
use crate::types::{MappingProxy, Set};
use pyvm_text::TextBuf;

macro_rules! views {
    ($($class:ident($($options:tt)+) $forwards:ident $backwards:ident;)+) => {$(
        #[class($($options)+)]
        pub struct $class(pub Obj<Dict>);

        #[methods]
        impl $class {
            fn __len__(&self, thread: &mut Thread) -> usize {
                self.0.len(thread)
            }

            fn __iter__(&self, thread: &mut Thread) -> Obj<$forwards> {
                $forwards::over(thread, self.0.clone())
            }

            /// An iterator from the newest entry to the oldest.
            fn __reversed__(&self, thread: &mut Thread) -> Obj<$backwards> {
                $backwards::over(thread, self.0.clone())
            }

            fn __repr__(this: &Value, thread: &mut Thread) -> PyResult<TextBuf> {
                show(thread, this)
            }

            /// A read-only proxy of the dict.
            #[getter]
            fn mapping(&self, thread: &mut Thread) -> Obj<MappingProxy> {
                MappingProxy::new(thread, self.0.to_value())
            }
        }
    )+};
}

views! {
    DictKeys(name = "dict_keys", unhashable, groups = [comparisons, set_methods]) DictKeyIterator ReverseKeyIterator;
    DictValues(name = "dict_values") DictValueIterator ReverseValueIterator;
    DictItems(name = "dict_items", unhashable, groups = [comparisons, set_methods]) DictItemIterator ReverseItemIterator;
}

macro_rules! set_like {
    ($($class:ident)+) => {$(
        crate::comparisons!($class, &Value, compare);

        #[methods(set_methods)]
        impl $class {
            fn __contains__(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
                self.contains(thread, key)
            }

            fn __sub__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult<Obj<Set>> {
                combine(thread, this, value, Set::remove_all)
            }

            fn __rsub__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult<Obj<Set>> {
                combine(thread, value, this, Set::remove_all)
            }

            fn __or__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult<Obj<Set>> {
                combine(thread, this, value, Set::update)
            }

            fn __ror__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult<Obj<Set>> {
                combine(thread, value, this, Set::update)
            }

            fn __xor__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult<Obj<Set>> {
                symmetric_difference(thread, this, value)
            }

            fn __rxor__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult<Obj<Set>> {
                symmetric_difference(thread, value, this)
            }

            fn __and__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult<Obj<Set>> {
                intersection(thread, this, value)
            }

            fn __rand__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult<Obj<Set>> {
                intersection(thread, this, value)
            }

            /// Whether the view and an iterable have nothing in common.
            fn isdisjoint(this: &Value, thread: &mut Thread, other: &Value) -> PyResult<bool> {
                let is_longer = is_set_like(other) && ops::len(thread, other)? > ops::len(thread, this)?;
                let (items, container) = if is_longer { (this, other) } else { (other, this) };
                each_is_in(thread, items, container, false)
            }
        }
    )+};
}

set_like!(DictKeys DictItems);

impl DictKeys {
    fn contains(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        self.0.contains(thread, key)
    }
}

impl DictItems {
    fn contains(&self, thread: &mut Thread, item: &Value) -> PyResult<bool> {
        let Some([key, value]) = item.downcast::<Tuple>().map(|pair| pair.items()) else { return Ok(false) };
        self.0.get(thread, key)?.map_or(Ok(false), |found| ops::equal(thread, &found, value))
    }
}

fn show(thread: &mut Thread, view: &Value) -> PyResult<TextBuf> {
    let open = format!("{}([", view.class());
    let shown = ops::show_once(thread, view, |thread| ops::collect(thread, view)?.show_items(thread, &open, "])"))?;
    Ok(shown.unwrap_or_else(|| "...".into()))
}

fn is_view(value: &Value) -> bool {
    value.downcast::<DictKeys>().is_some() || value.downcast::<DictItems>().is_some()
}

fn is_set_like(value: &Value) -> bool {
    is_view(value) || value.downcast::<Set>().is_some()
}

/// Whether `item in container` gives `expected` for every item.
fn each_is_in(thread: &mut Thread, items: &Value, container: &Value, expected: bool) -> PyResult<bool> {
    let mut items = ops::Items::of(thread, items)?;
    while let Some(item) = items.next(thread)? {
        if ops::contains(thread, container, &item)? != expected {
            return Ok(false);
        }
    }
    Ok(true)
}

fn compare(thread: &mut Thread, op: CompareOp, this: &Value, other: &Value) -> PyResult {
    if !is_set_like(other) {
        return Ok(Value::not_implemented().clone());
    }
    let lengths = ops::len(thread, this)?.cmp(&ops::len(thread, other)?);
    Ok(Value::from_bool(match op {
        CompareOp::Ne => lengths.is_ne() || !each_is_in(thread, this, other, true)?,
        CompareOp::Gt | CompareOp::Ge => ops::holds(op, lengths) && each_is_in(thread, other, this, true)?,
        _ => ops::holds(op, lengths) && each_is_in(thread, this, other, true)?,
    }))
}

type Change = fn(&Set, &mut Thread, &Value) -> PyResult<()>;

/// A set of the items of `lhs`, changed by those of `rhs`.
fn combine(thread: &mut Thread, lhs: &Value, rhs: &Value, change: Change) -> PyResult<Obj<Set>> {
    let result = Set::new(thread);
    let dict = lhs.downcast::<DictKeys>().map(|keys| keys.0.as_value()).filter(|dict| dict.class().is::<Dict>());
    result.update(thread, dict.unwrap_or(lhs))?;
    change(&result, thread, rhs).map(|()| result)
}

fn intersection(thread: &mut Thread, view: &Value, other: &Value) -> PyResult<Obj<Set>> {
    let len = ops::len(thread, view)?;
    if let Some(set) = other.exact::<Set>().filter(|set| len <= set.len(thread)) {
        return set.intersect(thread, Set::class(), view);
    }
    let (container, items) =
        if is_view(other) && ops::len(thread, other)? > len { (other, view) } else { (view, other) };
    let result = Set::new(thread);
    ops::for_each(thread, items, |thread, item| {
        if ops::contains(thread, container, &item)? { result.add(thread, item) } else { Ok(()) }
    })?;
    Ok(result)
}

fn symmetric_difference(thread: &mut Thread, lhs: &Value, rhs: &Value) -> PyResult<Obj<Set>> {
    if lhs.downcast::<DictItems>().is_none() || rhs.downcast::<DictItems>().is_none() {
        return combine(thread, lhs, rhs, Set::toggle_all);
    }
    // Items that both have are never hashed, so their values need not be hashable.
    let result = Set::new(thread);
    for (items, container) in [(rhs, lhs), (lhs, rhs)] {
        ops::for_each(thread, items, |thread, item| {
            if ops::contains(thread, container, &item)? { Ok(()) } else { result.add(thread, item) }
        })?;
    }
    Ok(result)
}
