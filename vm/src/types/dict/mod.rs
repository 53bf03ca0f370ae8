//! `dict`: finding and storing keys whose comparison may run Python.

mod iterator;
mod methods;
mod table;
mod view;

pub use iterator::{DictItemIterator, DictKeyIterator, DictValueIterator};
pub use table::{Entry, Table};
pub use view::{DictItems, DictKeys, DictValues};

use crate::prelude::*;
use std::ops::ControlFlow::{Break, Continue};

/// A mapping that keeps its keys in the order in which they were added.
#[class(name = "dict", subclassable, mapping, matches_self, unhashable)]
#[derive(Default)]
pub struct Dict {
    pub table: Guarded<Table>,
}

/// As [`ops::plain_equal`], with no call for short strings, and also for frozensets.
#[inline(always)]
pub(crate) fn plain_keys_equal(thread: &Thread, key: &Value, other: &Value) -> Option<bool> {
    let of_strings = || key.exact::<Str>()?.plainly_equals(other.exact::<Str>()?);
    let of_others = || ops::plain_equal(key, other).or_else(|| super::Set::are_plainly_equal(thread, key, other));
    if key.is(other) { Some(true) } else { of_strings().or_else(of_others) }
}

impl Dict {
    #[inline]
    pub fn new(thread: &Thread) -> Obj<Dict> {
        thread.make(Dict::default())
    }

    #[inline]
    pub fn from_table(thread: &Thread, table: Table) -> Obj<Dict> {
        thread.make(Dict { table: Guarded::new(table) })
    }

    #[inline]
    pub fn with_capacity(thread: &mut Thread, capacity: usize) -> Obj<Dict> {
        let dict = Dict::new(thread);
        dict.table.edit(thread).start_with_room(capacity);
        dict
    }

    pub fn copy(&self, thread: &Thread) -> Obj<Dict> {
        Dict::from_table(thread, self.table.get(thread).clone())
    }

    #[inline]
    pub fn len(&self, thread: &Thread) -> usize {
        self.table.get(thread).len()
    }

    /// The key and value at or after `*position`, which starts at zero. Safe to call while the dict changes.
    #[inline]
    pub fn next_item(&self, thread: &Thread, position: &mut usize) -> Option<(Value, Value)> {
        self.table.get(thread).next_entry(position).map(|(key, value)| (key.clone(), value.clone()))
    }

    /// The hash of a key, with an error that says that it is for one.
    #[inline(always)]
    pub fn hash_key(thread: &mut Thread, key: &Value) -> PyResult<i64> {
        ops::hash_for(thread, key, "dict key")
    }

    /// The position of `key` among the entries, valid until Python next runs.
    pub fn find(&self, thread: &mut Thread, key: &Value, hash: i64) -> PyResult<Option<usize>> {
        self.locate(thread, key, hash)
    }

    /// The body of [`find`](Self::find), for the few functions that every lookup goes through.
    #[inline(always)]
    fn locate(&self, thread: &mut Thread, key: &Value, hash: i64) -> PyResult<Option<usize>> {
        // Most keys are absent or are the very object, which takes no call to tell.
        match self.table.get(thread).find_same(hash, key) {
            Some(found) => Ok(found.map(|(position, _)| position)),
            None => self.find_equal(thread, key, hash),
        }
    }

    #[inline(never)]
    fn find_equal(&self, thread: &mut Thread, key: &Value, hash: i64) -> PyResult<Option<usize>> {
        let found = self.table.get(thread).probe(
            hash,
            #[inline(always)]
            |position, other, _| match plain_keys_equal(thread, key, other) {
                Some(true) => Break(Some(position)),
                Some(false) => Continue(()),
                None => Break(None),
            },
        );
        match found {
            Some(None) => self.find_by_comparing(thread, key, hash),
            decided => Ok(decided.flatten()),
        }
    }

    #[inline(never)]
    fn find_by_comparing(&self, thread: &mut Thread, key: &Value, hash: i64) -> PyResult<Option<usize>> {
        'search: loop {
            let mut candidates = smallvec::SmallVec::<[(usize, Value); 2]>::new();
            self.table.get(thread).probe::<()>(hash, |position, other, _| {
                candidates.push((position, other.clone()));
                Continue(())
            });
            for (position, other) in candidates {
                let equal = ops::equal(thread, &other, key)?;
                let entry = self.table.get(thread).entries().get(position);
                if !entry.is_some_and(|entry| entry.key.as_ref().is_some_and(|now| now.is(&other))) {
                    continue 'search;
                }
                if equal {
                    return Ok(Some(position));
                }
            }
            return Ok(None);
        }
    }

    #[inline(never)]
    pub fn get(&self, thread: &mut Thread, key: &Value) -> PyResult<Option<Value>> {
        let hash = Dict::hash_key(thread, key)?;
        self.get_hashed(thread, key, hash)
    }

    #[inline(always)]
    pub fn get_hashed(&self, thread: &mut Thread, key: &Value, hash: i64) -> PyResult<Option<Value>> {
        Ok(self.locate(thread, key, hash)?.map(|position| self.table.get(thread).entries()[position].value.clone()))
    }

    #[inline(never)]
    pub fn contains(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        let hash = Dict::hash_key(thread, key)?;
        Ok(self.locate(thread, key, hash)?.is_some())
    }

    #[inline(never)]
    pub fn set(&self, thread: &mut Thread, key: Value, value: Value) -> PyResult<()> {
        let hash = Dict::hash_key(thread, &key)?;
        self.set_hashed(thread, key, hash, value)
    }

    #[inline(always)]
    pub fn set_hashed(&self, thread: &mut Thread, key: Value, hash: i64, value: Value) -> PyResult<()> {
        match self.locate(thread, &key, hash)? {
            Some(position) => *self.table.edit(thread).value_mut(position) = value,
            None => {
                self.table.get(thread).next_growth().map_or(Ok(()), |bytes| thread.check_size(bytes, 1))?;
                self.table.edit(thread).push(hash, key, value);
            }
        }
        Ok(())
    }

    pub fn remove(&self, thread: &mut Thread, key: &Value) -> PyResult<Option<Value>> {
        let hash = Dict::hash_key(thread, key)?;
        let position = self.find(thread, key, hash)?;
        Ok(position.and_then(|position| self.table.edit(thread).remove_at(position)).map(|(_, value)| value))
    }

    /// Looks in a namespace. Only string keys count, and no Python runs.
    #[inline]
    pub fn get_name<'a>(&'a self, thread: &'a Thread, name: &Str) -> Option<&'a Value> {
        self.table.get(thread).find_name(name).map(|(_, value)| value)
    }

    /// Stores into a namespace. Only string keys count, and no Python runs.
    pub fn set_name(&self, thread: &mut Thread, name: &Obj<Str>, value: Value) {
        self.table.edit(thread).set_name(name, value);
    }

    pub fn remove_name(&self, thread: &mut Thread, name: &Str) -> Option<Value> {
        self.table.edit(thread).remove_name(name)
    }

    /// As [`set_name`](Self::set_name), from Rust values.
    pub fn define(&self, thread: &mut Thread, name: &str, value: impl IntoValue) {
        let (name, value) = (thread.intern(name), thread.value(value));
        self.set_name(thread, &name, value);
    }
}
