//! `set` and `frozenset`: finding and storing elements whose comparison may run Python.

mod algebra;
mod iterator;
mod methods;
mod table;

pub(crate) use iterator::Keys;
pub use iterator::SetIterator;

use crate::interpreter::ReadAhead;
use crate::prelude::*;
use crate::types::Generator;
use crate::types::dict::plain_keys_equal;
use std::cell::Cell;
use table::{Probe, Probed, Table};

const ROLE: &str = "set element";

/// A mutable collection of distinct, hashable elements.
#[class(name = "set", subclassable, weakrefs, matches_self, unhashable, groups = [comparisons, queries])]
#[derive(Default)]
pub struct Set {
    table: Guarded<Table>,
    /// A frozenset's hash. Zero until it is known.
    hash: Cell<i64>,
}

/// An immutable collection of distinct, hashable elements.
#[class(name = "frozenset", payload = Set, subclassable, weakrefs, matches_self, groups = [comparisons, queries])]
pub struct FrozenSet;

impl Set {
    #[inline]
    pub fn new(thread: &Thread) -> Obj<Set> {
        thread.make(Set::default())
    }

    pub fn frozen_from(thread: &mut Thread, items: &[Value]) -> PyResult<Obj<Set>> {
        let set = thread.make_as(FrozenSet::class(), Set::default());
        items.iter().try_for_each(|item| set.add(thread, item.clone())).map(|()| set)
    }

    /// An instance of `class` with the items of `iterable`.
    pub fn collect(thread: &mut Thread, class: &Type, iterable: &Value) -> PyResult<Obj<Set>> {
        let set = thread.make_as(class, Set::default());
        if !iterable.class().is::<Generator>() {
            return set.update(thread, iterable).map(|()| set);
        }
        let mut items = ReadAhead::new(ops::Items::of(thread, iterable)?, true);
        while let Some(item) = items.next(thread)? {
            set.add(thread, item)?;
        }
        Ok(set)
    }

    #[inline]
    fn with_table(thread: &Thread, class: &Type, table: Table) -> Obj<Set> {
        thread.make_as(class, Set { table: Guarded::new(table), hash: Cell::new(0) })
    }

    /// Whether `key` is an element, if its hash is known and identity tells. Makes no call.
    #[inline(always)]
    pub(crate) fn holds_same(&self, thread: &Thread, key: &Value) -> Option<bool> {
        self.table.get(thread).holds_same(ops::known_hash(key)?, key)
    }

    #[inline]
    pub fn exchange_items(&self, thread: &mut Thread, other: &Set) {
        if let Some((ours, theirs)) = self.table.edit_with_mut(&other.table, thread) {
            std::mem::swap(ours, theirs);
        }
    }

    /// Whether two frozensets are equal, if that can be told without running Python.
    #[inline(never)]
    pub(crate) fn are_plainly_equal(thread: &Thread, lhs: &Value, rhs: &Value) -> Option<bool> {
        let [lhs, rhs] = [lhs, rhs].map(|set| set.downcast::<Set>().filter(|_| set.class().is::<FrozenSet>()));
        let (lhs, rhs) = (lhs?.table.get(thread), rhs?.table.get(thread));
        Some(lhs.len == rhs.len && lhs.is_plainly_within(rhs)?)
    }

    pub fn len(&self, thread: &Thread) -> usize {
        self.table.get(thread).len
    }

    pub fn iter<'a>(&'a self, thread: &'a Thread) -> impl Iterator<Item = &'a Value> {
        self.table.get(thread).iter().map(|(_, key)| key)
    }

    /// The hash and element at or after `*position`, which starts at zero. Safe to call while the set changes.
    #[inline]
    fn next_hashed(&self, thread: &Thread, position: &mut usize) -> Option<(i64, Value)> {
        self.table.get(thread).next_entry(position).map(|(hash, key)| (hash, key.clone()))
    }

    /// The place of `key`, or else the place for it. Valid until Python next runs.
    #[inline(always)]
    fn find(&self, thread: &mut Thread, key: &Value, hash: i64) -> PyResult<Result<usize, usize>> {
        let mut probe = Probe::new(hash);
        loop {
            match probe.next(self.table.get(thread)) {
                Probed::Vacant(place) => return Ok(Err(place)),
                Probed::Candidate(place, other) => match plain_keys_equal(thread, other, key) {
                    Some(true) => return Ok(Ok(place)),
                    Some(false) => {}
                    None => return self.find_by_comparing(thread, key, hash),
                },
            }
        }
    }

    /// Walks the table afresh after each comparison, which may have changed it, passing over the keys ruled out.
    #[inline(never)]
    fn find_by_comparing(&self, thread: &mut Thread, key: &Value, hash: i64) -> PyResult<Result<usize, usize>> {
        let mut verdicts = smallvec::SmallVec::<[(Value, bool); 2]>::new();
        loop {
            let (mut probe, mut seen) = (Probe::new(hash), 0);
            let mut unknown = smallvec::SmallVec::<[Value; 2]>::new();
            loop {
                match probe.next(self.table.get(thread)) {
                    Probed::Vacant(place) if unknown.is_empty() => return Ok(Err(place)),
                    Probed::Vacant(_) => break,
                    Probed::Candidate(place, other) => match verdicts.get(seen).filter(|(known, _)| known.is(other)) {
                        Some((_, true)) if unknown.is_empty() => return Ok(Ok(place)),
                        Some(_) if unknown.is_empty() => seen += 1,
                        _ => unknown.push(other.clone()),
                    },
                }
            }
            verdicts.truncate(seen);
            for other in unknown {
                let equal = ops::equal(thread, &other, key)?;
                verdicts.push((other, equal));
                if equal {
                    break;
                }
            }
        }
    }

    #[inline(always)]
    pub fn add(&self, thread: &mut Thread, key: Value) -> PyResult<()> {
        let hash = ops::hash_for(thread, &key, ROLE)?;
        self.add_hashed(thread, key, hash)
    }

    #[inline(always)]
    fn add_hashed(&self, thread: &mut Thread, key: Value, hash: i64) -> PyResult<()> {
        if let Err(place) = self.find(thread, &key, hash)? {
            self.table.get(thread).next_growth().map_or(Ok(()), |bytes| thread.check_size(bytes, 1))?;
            self.table.edit(thread).insert_at(place, hash, key);
        }
        Ok(())
    }

    /// The hash to look for. A set stands for the frozenset of its elements.
    #[inline(always)]
    fn hash_to_find(thread: &mut Thread, key: &Value) -> PyResult<i64> {
        ops::hash_for(thread, key, ROLE).or_else(|raised| match key.downcast::<Set>() {
            Some(set) if key.is_instance::<Set>() => {
                thread.catch::<exc::TypeError>(raised).map(|_| set.hash_elements(thread))
            }
            _ => Err(raised),
        })
    }

    #[inline]
    pub fn contains(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        let hash = Set::hash_to_find(thread, key)?;
        self.contains_hashed(thread, key, hash)
    }

    #[inline(always)]
    fn contains_hashed(&self, thread: &mut Thread, key: &Value, hash: i64) -> PyResult<bool> {
        Ok(self.find(thread, key, hash)?.is_ok())
    }

    /// Says whether `key` was there.
    pub fn discard(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        let hash = Set::hash_to_find(thread, key)?;
        self.discard_hashed(thread, key, hash)
    }

    fn discard_hashed(&self, thread: &mut Thread, key: &Value, hash: i64) -> PyResult<bool> {
        Ok(self.find(thread, key, hash)?.is_ok_and(|place| self.table.edit(thread).remove_at(place).is_some()))
    }

    /// Makes sure of room for a table of these keys.
    #[inline]
    fn check_copy(&self, thread: &Thread) -> PyResult<()> {
        thread.check_size(self.table.get(thread).allocated_size(), 2)
    }

    /// Adds the items of `iterable`.
    pub fn update(&self, thread: &mut Thread, iterable: &Value) -> PyResult<()> {
        if let Some(other) = iterable.downcast::<Set>() {
            other.check_copy(thread)?;
            let tables = self.table.edit_with(&other.table, thread);
            if tables.is_none_or(|(table, more)| more.len == 0 || table.adopt(more)) {
                return Ok(());
            }
        } else if let Some(len) = iterable.exact::<Dict>().map(|dict| dict.len(thread)) {
            self.table.edit(thread).reserve(len);
        } else if self.table.get(thread).is_unused()
            && let Some(table) = ops::plain_items(thread, iterable).and_then(Table::plainly_of)
        {
            *self.table.edit(thread) = table;
            return Ok(());
        }
        let mut keys = Keys::of(thread, iterable, ROLE)?;
        while let Some((hash, key)) = keys.next(thread)? {
            self.add_hashed(thread, key, hash)?;
        }
        Ok(())
    }

    /// The hash of a frozenset of these elements, which does not depend on their order.
    fn hash_elements(&self, thread: &Thread) -> i64 {
        let table = self.table.get(thread);
        let shuffle = |hash: u64| (hash ^ 89_869_747 ^ hash << 16).wrapping_mul(3_644_798_167);
        let mut hash = table.iter().fold(0, |all, (hash, _)| all ^ shuffle(hash as u64));
        hash ^= (table.len as u64 + 1).wrapping_mul(1_927_868_237);
        hash ^= hash >> 11 ^ hash >> 25;
        match hash.wrapping_mul(69_069).wrapping_add(907_133_923) as i64 {
            -1 => 590_923_713,
            hash => hash,
        }
    }
}
