//! Walking over sets.

use super::Set;
use crate::prelude::*;
use crate::types::iterators::reduce_iterator;
use std::cell::Cell;

/// The items of an iterable with their hashes, which a set or a dict already knows.
pub(crate) enum Keys<'a> {
    Set(&'a Set, usize),
    Dict(&'a Dict, usize),
    /// With what the items are for, as an error will say.
    Other(ops::Items, &'static str),
}

impl<'a> Keys<'a> {
    pub fn of(thread: &mut Thread, iterable: &'a Value, role: &'static str) -> PyResult<Self> {
        Ok(match (iterable.downcast::<Set>(), iterable.exact::<Dict>()) {
            (Some(set), _) => Keys::Set(set, 0),
            (_, Some(dict)) => Keys::Dict(dict, 0),
            _ => Keys::Other(ops::Items::of(thread, iterable)?, role),
        })
    }

    #[inline(always)]
    pub fn next(&mut self, thread: &mut Thread) -> PyResult<Option<(i64, Value)>> {
        match self {
            Keys::Set(set, position) => Ok(set.next_hashed(thread, position)),
            Keys::Dict(dict, position) => Ok(dict.next_hashed(thread, position).map(|(hash, key, _)| (hash, key))),
            Keys::Other(items, role) => {
                items.next(thread)?.map(|key| Ok((ops::hash_for(thread, &key, role)?, key))).transpose()
            }
        }
    }
}

#[class(name = "set_iterator")]
pub struct SetIterator {
    /// `None` once it is used up.
    set: Guarded<Option<Obj<Set>>>,
    position: Cell<usize>,
    expected_len: Cell<usize>,
    remaining: Cell<usize>,
}

impl SetIterator {
    pub fn over(thread: &Thread, set: Obj<Set>) -> Obj<Self> {
        let len = Cell::new(set.len(thread));
        thread.make(SetIterator {
            set: Guarded::new(Some(set)),
            position: Cell::new(0),
            expected_len: len.clone(),
            remaining: len,
        })
    }

    /// The next element, unless the set has changed size. Makes no call, and otherwise changes nothing.
    #[inline(always)]
    pub(crate) fn step(&self, thread: &Thread) -> Option<Value> {
        let table = self.set.get(thread).as_ref()?.table.get(thread);
        let mut position = self.position.get();
        if table.len != self.expected_len.get() {
            return None;
        }
        let key = table.next_entry(&mut position)?.1.clone();
        self.position.set(position);
        self.remaining.update(|remaining| remaining.saturating_sub(1));
        Some(key)
    }
}

#[methods]
impl SetIterator {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        if let Some(key) = self.step(thread) {
            return Ok(Some(key));
        }
        let Some(set) = self.set.get(thread) else { return Ok(None) };
        if set.len(thread) != self.expected_len.get() {
            self.expected_len.set(usize::MAX);
            bail!(thread, RuntimeError, "Set changed size during iteration");
        }
        *self.set.edit(thread) = None;
        Ok(None)
    }

    fn __length_hint__(&self, thread: &mut Thread) -> usize {
        let is_valid = self.set.get(thread).as_ref().is_some_and(|set| set.len(thread) == self.expected_len.get());
        if is_valid { self.remaining.get() } else { 0 }
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        reduce_iterator(thread, "iter", |thread| {
            let (set, mut position) = (self.set.get(thread), self.position.get());
            let rest = std::iter::from_fn(|| Some(set.as_ref()?.next_hashed(thread, &mut position)?.1));
            (thread.value(rest.collect::<Vec<_>>()), None)
        })
    }
}
