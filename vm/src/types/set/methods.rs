//! The methods of `set` and `frozenset`. They share a payload, so each takes `this`, whose class is checked.

use super::{FrozenSet, Keys, ROLE, Set, SetIterator};
use crate::prelude::*;
use crate::types::sequence::Sequence;
use pyvm_text::TextBuf;
use std::slice;

/// The class of an operation's result.
fn base_class(set: &Obj<Set>) -> &'static Type {
    if set.as_value().is_instance::<Set>() { Set::class() } else { FrozenSet::class() }
}

fn duplicate(thread: &mut Thread, set: &Obj<Set>) -> PyResult<Obj<Set>> {
    Set::collect(thread, base_class(set), set.as_value())
}

fn union(thread: &mut Thread, set: &Obj<Set>, others: &[Value]) -> PyResult<Obj<Set>> {
    let result = duplicate(thread, set)?;
    others.iter().filter(|other| !set.is(other)).try_for_each(|other| result.update(thread, other)).map(|()| result)
}

fn intersection(thread: &mut Thread, set: &Obj<Set>, others: &[Value]) -> PyResult<Obj<Set>> {
    if others.is_empty() {
        return duplicate(thread, set);
    }
    others.iter().try_fold(set.clone(), |common, other| common.intersect(thread, base_class(set), other))
}

fn difference(thread: &mut Thread, set: &Obj<Set>, others: &[Value]) -> PyResult<Obj<Set>> {
    let Some((first, others)) = others.split_first() else { return duplicate(thread, set) };
    let result = Set::subtract(set, thread, base_class(set), first)?;
    others.iter().try_for_each(|other| result.remove_all(thread, other)).map(|()| result)
}

fn symmetric_difference(thread: &mut Thread, set: &Obj<Set>, others: &[Value]) -> PyResult<Obj<Set>> {
    let result = thread.make_as(base_class(set), Set::default());
    others.iter().try_for_each(|other| result.update(thread, other))?;
    result.toggle_all(thread, set.as_value()).map(|()| result)
}

type Operation = fn(&mut Thread, &Obj<Set>, &[Value]) -> PyResult<Obj<Set>>;

/// Unlike the named methods, operators take only sets.
fn operate(thread: &mut Thread, operation: Operation, lhs: &Value, rhs: &Value) -> PyResult {
    match (lhs.downcast::<Set>(), rhs.downcast::<Set>()) {
        (Some(set), Some(_)) => operation(thread, set, slice::from_ref(rhs)).map(Value::from),
        _ => Ok(Value::not_implemented().clone()),
    }
}

fn operate_in_place(this: &Obj<Set>, other: &Value, change: impl FnOnce() -> PyResult<()>) -> PyResult {
    match other.downcast::<Set>() {
        Some(_) => change().map(|()| this.to_value()),
        None => Ok(Value::not_implemented().clone()),
    }
}

fn show(thread: &mut Thread, set: &Obj<Set>) -> PyResult<TextBuf> {
    let class = set.as_value().class();
    let shown = ops::show_once(thread, set.as_value(), |thread| match ops::collect(thread, set.as_value())? {
        elements if elements.is_empty() => Ok(format!("{class}()").as_str().into()),
        elements if class.is::<Set>() => elements.show_items(thread, "{", "}"),
        elements => elements.show_items(thread, &format!("{class}({{"), "})"),
    })?;
    Ok(shown.unwrap_or_else(|| format!("{class}(...)").as_str().into()))
}

macro_rules! queries {
    ($($class:ident)+) => {$(
        queries!($class: __or__ __ror__ union, __and__ __rand__ intersection, __sub__ __rsub__ difference, __xor__ __rxor__ symmetric_difference);
    )+};
    ($class:ident: $($forward:ident $reflected:ident $operation:ident),+) => {
        crate::comparisons!($class, &Set, Set::compare);

        #[methods(queries)]
        impl $class {
            $(
                fn $forward(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
                    operate(thread, $operation, this, value)
                }

                fn $reflected(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
                    operate(thread, $operation, value, this)
                }
            )+

            fn __repr__(this: &Obj<Set>, thread: &mut Thread) -> PyResult<TextBuf> {
                show(thread, this)
            }

            fn __len__(this: &Set, thread: &mut Thread) -> usize {
                this.len(thread)
            }

            fn __contains__(this: &Set, thread: &mut Thread, key: &Value) -> PyResult<bool> {
                this.contains(thread, key)
            }

            fn __iter__(this: Obj<Set>, thread: &mut Thread) -> Obj<SetIterator> {
                SetIterator::over(thread, this)
            }

            fn __reduce__(this: &Value, thread: &mut Thread) -> PyResult {
                let elements = ops::collect(thread, this)?;
                let state = ops::call_method(thread, this, name!(thread, "__getstate__"), [])?;
                Ok(thread.value((this.class(), (elements,), state)))
            }

            fn __sizeof__(this: &Set, thread: &mut Thread) -> usize {
                size_of::<crate::value::Static<Set>>() + this.table.get(thread).allocated_size()
            }

            #[classmethod]
            fn __class_getitem__(class: &Type, thread: &mut Thread, item: &Value) -> PyResult {
                ops::generic_alias(thread, class, item)
            }

            /// A set of the same elements.
            fn copy(this: &Obj<Set>, thread: &mut Thread) -> PyResult<Obj<Set>> {
                if this.as_value().class().is::<FrozenSet>() { Ok(this.clone()) } else { duplicate(thread, this) }
            }

            /// A new set of what is in this set or in any of the others.
            fn union(this: &Obj<Set>, thread: &mut Thread, #[rest] others: &[Value]) -> PyResult<Obj<Set>> {
                union(thread, this, others)
            }

            /// A new set of what is in this set and in all of the others.
            fn intersection(this: &Obj<Set>, thread: &mut Thread, #[rest] others: &[Value]) -> PyResult<Obj<Set>> {
                intersection(thread, this, others)
            }

            /// A new set of what is in this set and in none of the others.
            fn difference(this: &Obj<Set>, thread: &mut Thread, #[rest] others: &[Value]) -> PyResult<Obj<Set>> {
                difference(thread, this, others)
            }

            /// A new set of what is in just one of the two.
            fn symmetric_difference(this: &Obj<Set>, thread: &mut Thread, other: &Value) -> PyResult<Obj<Set>> {
                symmetric_difference(thread, this, slice::from_ref(other))
            }

            /// Whether the two have nothing in common.
            fn isdisjoint(this: &Set, thread: &mut Thread, other: &Value) -> PyResult<bool> {
                match other.downcast::<Set>() {
                    Some(set) if set.len(thread) > this.len(thread) => set.holds_each(thread, Keys::Set(this, 0), false),
                    _ => Keys::of(thread, other, ROLE).and_then(|keys| this.holds_each(thread, keys, false)),
                }
            }

            /// Whether every element is in other.
            fn issubset(this: &Set, thread: &mut Thread, other: &Value) -> PyResult<bool> {
                match other.downcast::<Set>() {
                    Some(other) => this.is_subset(thread, other),
                    None => Ok(this.intersect(thread, Set::class(), other)?.len(thread) == this.len(thread)),
                }
            }

            /// Whether every item of other is an element.
            fn issuperset(this: &Set, thread: &mut Thread, other: &Value) -> PyResult<bool> {
                Keys::of(thread, other, ROLE).and_then(|keys| this.holds_each(thread, keys, true))
            }
        }
    };
}

queries!(Set FrozenSet);

#[methods]
impl FrozenSet {
    #[signature("($type, iterable=(), /)")]
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult {
        match args.for_new::<FrozenSet>(thread, class, 0..=1)?.first() {
            Some(source) if class.is::<FrozenSet>() && source.class().is::<FrozenSet>() => Ok(source.clone()),
            Some(source) => Set::collect(thread, class, source).map(Value::from),
            None => Ok(thread.make_as(class, Set::default()).into()),
        }
    }

    fn __hash__(this: &Set, thread: &mut Thread) -> i64 {
        if this.hash.get() == 0 {
            this.hash.set(this.hash_elements(thread));
        }
        this.hash.get()
    }
}

#[methods]
impl Set {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Set> {
        thread.make_as(class, Set::default())
    }

    #[signature("($self, iterable=(), /)")]
    fn __init__(this: &Set, thread: &mut Thread, #[optional] iterable: Option<&Value>) -> PyResult<()> {
        this.table.edit(thread).clear();
        iterable.map_or(Ok(()), |iterable| this.update(thread, iterable))
    }

    fn __ior__(this: &Obj<Set>, thread: &mut Thread, value: &Value) -> PyResult {
        operate_in_place(this, value, || this.update(thread, value))
    }

    fn __iand__(this: &Obj<Set>, thread: &mut Thread, value: &Value) -> PyResult {
        operate_in_place(this, value, || this.keep_common(thread, slice::from_ref(value)))
    }

    fn __isub__(this: &Obj<Set>, thread: &mut Thread, value: &Value) -> PyResult {
        operate_in_place(this, value, || this.remove_all(thread, value))
    }

    fn __ixor__(this: &Obj<Set>, thread: &mut Thread, value: &Value) -> PyResult {
        operate_in_place(this, value, || this.toggle_all(thread, value))
    }

    /// Put in an element, unless an equal one is there.
    fn py_add(this: &Set, thread: &mut Thread, object: Value) -> PyResult<()> {
        this.add(thread, object)
    }

    /// Take out an element, if it is there.
    fn py_discard(this: &Set, thread: &mut Thread, object: &Value) -> PyResult<()> {
        this.discard(thread, object).map(drop)
    }

    /// Take out an element, or raise KeyError.
    fn remove(this: &Set, thread: &mut Thread, object: &Value) -> PyResult<()> {
        if this.discard(thread, object)? {
            Ok(())
        } else {
            Err(thread.raise_with::<exc::KeyError>(slice::from_ref(object)))
        }
    }

    /// Take out some element and return it, or raise KeyError.
    fn pop(this: &Set, thread: &mut Thread) -> PyResult {
        this.table.edit(thread).pop().ok_or_else(|| raise!(thread, KeyError, "pop from an empty set"))
    }

    /// Take out every element.
    fn clear(this: &Set, thread: &mut Thread) {
        this.table.edit(thread).clear();
    }

    /// Put in the items of all the others.
    fn py_update(this: &Set, thread: &mut Thread, #[rest] others: &[Value]) -> PyResult<()> {
        others.iter().try_for_each(|other| this.update(thread, other))
    }

    /// Keep only what is in all of the others.
    fn intersection_update(this: &Set, thread: &mut Thread, #[rest] others: &[Value]) -> PyResult<()> {
        this.keep_common(thread, others)
    }

    /// Take out what is in any of the others.
    fn difference_update(this: &Set, thread: &mut Thread, #[rest] others: &[Value]) -> PyResult<()> {
        others.iter().try_for_each(|other| this.remove_all(thread, other))
    }

    /// Keep what is in just one of the two.
    fn symmetric_difference_update(this: &Set, thread: &mut Thread, other: &Value) -> PyResult<()> {
        this.toggle_all(thread, other)
    }
}
