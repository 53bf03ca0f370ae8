//! The compact, ordered hash table behind `dict`. It never runs Python: callers say which keys are equal.
//!
//! Entries stay in insertion order, with holes where some were removed. Up to eight are found through one word of
//! hash tags, with no index to allocate; more through an open-addressed index.

use crate::types::Str;
use crate::{Obj, Thread, Trace, Value, Visitor, native::IntoValue};
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ops::ControlFlow;

const SMALL: usize = 8;
/// How many entries fit in CPython's smallest table. Closing holes at the same moment as it does gives the same result to
/// a loop that renames the keys of a small dict.
const FIRST_PACKING: usize = 5;
const FREE: u32 = u32::MAX;
const REMOVED: u32 = u32::MAX - 1;
const ONES: u64 = u64::MAX / 0xff;

#[derive(Clone)]
pub struct Entry {
    pub hash: i64,
    /// `None` in a hole.
    pub key: Option<Value>,
    pub value: Value,
}

#[derive(Default)]
pub struct Table {
    entries: Vec<Entry>,
    /// Empty while the table is small. Otherwise its length is a power of two.
    index: Box<[u32]>,
    /// While the table is small, a byte for each entry: zero for none, or some bits of its hash and a set top bit.
    /// Otherwise, how many more places of the index may be filled.
    tags: u64,
    len: u32,
    /// Whether it has had a key that is an object other than a `str`. Otherwise the collector need not look at the keys.
    has_rich_keys: bool,
    /// Stands for these keys, with their values where they are in memory. Zero until asked for, and after a change.
    pub(crate) version: Cell<u32>,
}

#[inline(always)]
fn tag(hash: i64) -> u64 {
    (hash ^ hash >> 7) as u64 & 0x7f | 0x80
}

/// The places of the index where a hash may be, in the order in which to try them.
struct Places {
    place: usize,
    perturbation: usize,
}

impl Places {
    #[inline(always)]
    fn new(hash: i64) -> Places {
        Places { place: hash as usize, perturbation: hash as usize }
    }

    #[inline(always)]
    fn next(&mut self, index_len: usize) -> usize {
        let current = self.place & (index_len - 1);
        self.perturbation >>= 5;
        self.place = current.wrapping_mul(5).wrapping_add(self.perturbation).wrapping_add(1);
        current
    }
}

#[inline(always)]
fn places(hash: i64, index_len: usize) -> impl Iterator<Item = usize> {
    let mut places = Places::new(hash);
    std::iter::repeat_with(move || places.next(index_len))
}

impl Table {
    pub fn with_capacity(capacity: usize) -> Table {
        let mut table = Table::default();
        table.start_with_room(capacity);
        table
    }

    /// For a table that has never had an entry. In place, as [`clone_from`](Self::clone_from) is.
    #[inline(always)]
    pub(super) fn start_with_room(&mut self, capacity: usize) {
        self.entries = Vec::with_capacity(capacity);
        if capacity > SMALL {
            self.rebuild(capacity);
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Every entry, holes included.
    #[inline(always)]
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&Value, &Value)> + Clone {
        self.entries.iter().filter_map(|entry| Some((entry.key.as_ref()?, &entry.value)))
    }

    /// The first entry at or after `*position`, which is moved past it.
    #[inline(always)]
    pub fn next_entry(&self, position: &mut usize) -> Option<(&Value, &Value)> {
        loop {
            let entry = self.entries.get(*position)?;
            *position += 1;
            if let Some(key) = &entry.key {
                return Some((key, &entry.value));
            }
        }
    }

    /// The position of this very key: `Some(None)` if there is no such key, and `None` if only comparing can tell.
    #[inline(always)]
    pub fn find_same(&self, hash: i64, key: &Value) -> Option<Option<(usize, &Value)>> {
        macro_rules! consider {
            ($position:expr) => {
                match self.entries.get($position) {
                    Some(Entry { key: Some(other), value, .. }) if other.is(key) => {
                        return Some(Some(($position, value)))
                    }
                    Some(entry) if entry.hash == hash => return None,
                    _ => {}
                }
            };
        }
        if self.index.is_empty() {
            let mut matches = self.matching_tags(hash);
            while matches != 0 {
                consider!(matches.trailing_zeros() as usize / 8);
                matches &= matches - 1;
            }
            return Some(None);
        }
        let mut places = Places::new(hash);
        loop {
            match *self.index.get(places.next(self.index.len()))? {
                FREE => return Some(None),
                position => consider!(position as usize),
            }
        }
    }

    /// For a small table, a set bit in the byte of each entry that may have this hash.
    #[inline(always)]
    fn matching_tags(&self, hash: i64) -> u64 {
        let differences = self.tags ^ (tag(hash) * ONES);
        differences.wrapping_sub(ONES) & !differences & (ONES << 7)
    }

    /// Shows `decide` the position, key and value of each entry with this hash, until it breaks.
    #[inline(always)]
    pub fn probe<'a, T>(
        &'a self,
        hash: i64,
        mut decide: impl FnMut(usize, &'a Value, &'a Value) -> ControlFlow<T>,
    ) -> Option<T> {
        let mut consider = |position: usize| {
            let entry = self.entries.get(position).filter(|entry| entry.hash == hash)?;
            decide(position, entry.key.as_ref()?, &entry.value).break_value()
        };
        if self.index.is_empty() {
            let mut matches = self.matching_tags(hash);
            while matches != 0 {
                if let Some(decision) = consider(matches.trailing_zeros() as usize / 8) {
                    return Some(decision);
                }
                matches &= matches - 1;
            }
            return None;
        }
        for place in places(hash, self.index.len()) {
            let position = *self.index.get(place).filter(|&&position| position != FREE)?;
            if let Some(decision) = consider(position as usize) {
                return Some(decision);
            }
        }
        None
    }

    /// The position and value of the string key with this text.
    #[inline]
    pub fn find_name(&self, name: &Str) -> Option<(usize, &Value)> {
        self.probe(name.hash(), |position, key, value| match key.downcast::<Str>() {
            Some(key) if **key == *name => ControlFlow::Break((position, value)),
            _ => ControlFlow::Continue(()),
        })
    }

    pub fn set_name(&mut self, name: &Obj<Str>, value: Value) {
        match self.find_name(name) {
            Some((position, _)) => *self.value_mut(position) = value,
            None => self.push(name.hash(), name.to_value(), value),
        }
    }

    /// As [`set_name`](Self::set_name), from Rust values.
    pub fn define(&mut self, thread: &Thread, name: &str, value: impl IntoValue) {
        self.set_name(&thread.intern(name), thread.value(value));
    }

    #[inline(always)]
    pub fn value_mut(&mut self, position: usize) -> &mut Value {
        &mut self.entries[position].value
    }

    /// Gives an entry another key of the same hash, and another value.
    pub(crate) fn replace_at(&mut self, position: usize, key: Value, value: Value) {
        self.note_key(&key);
        let entry = &mut self.entries[position];
        (entry.key, entry.value) = (Some(key), value);
        self.version.set(0);
    }

    /// About how many bytes the next [`push`](Self::push) allocates, if the table is not small.
    #[inline(always)]
    pub(super) fn next_growth(&self) -> Option<usize> {
        let is_full = self.tags == 0 || self.entries.len() == self.entries.capacity();
        (is_full && !self.index.is_empty()).then(|| 3 * self.allocated_size())
    }

    /// Adds a key that is not in the table.
    #[inline(always)]
    pub fn push(&mut self, hash: i64, key: Value, value: Value) {
        // Nothing is dropped on the way, so the entry is written once, where it stays.
        let (key, value) = (ManuallyDrop::new(key), ManuallyDrop::new(value));
        let is_full = if self.index.is_empty() {
            self.entries.len() == SMALL || self.entries.len() == FIRST_PACKING && self.len() < FIRST_PACKING
        } else {
            self.tags == 0
        };
        if is_full || self.entries.len() == self.entries.capacity() {
            self.make_room(is_full);
        }
        self.note_key(&key);
        self.link(hash, self.entries.len());
        self.len += 1;
        self.version.set(0);
        let entry = || Entry { hash, key: Some(ManuallyDrop::into_inner(key)), value: ManuallyDrop::into_inner(value) };
        self.entries.extend(std::iter::once_with(entry));
    }

    #[inline(always)]
    fn note_key(&mut self, key: &Value) {
        self.has_rich_keys |= key.word().is_pointer() && !key.class().is::<Str>();
    }

    #[inline(never)]
    fn make_room(&mut self, is_full: bool) {
        if self.entries.capacity() == 0 && !is_full {
            self.entries = Vec::with_capacity(SMALL / 2);
        } else if is_full {
            self.rebuild(if self.len() * 3 > SMALL { (self.len() * 2).max(SMALL + 1) } else { self.len() * 2 });
        }
    }

    #[inline(always)]
    fn link(&mut self, hash: i64, position: usize) {
        if self.index.is_empty() {
            self.tags |= tag(hash) << (8 * position);
        } else if let Some(place) = places(hash, self.index.len()).find(|&place| self.index[place] >= REMOVED) {
            self.tags -= 1;
            self.index[place] = position as u32;
        }
    }

    /// Closes the holes, and makes room for `capacity` entries.
    #[inline(never)]
    fn rebuild(&mut self, capacity: usize) {
        self.rebuild_after(0, capacity);
    }

    /// As [`rebuild`](Self::rebuild), leaving so many holes in front.
    #[inline(never)]
    fn rebuild_after(&mut self, holes: usize, capacity: usize) {
        if self.entries.len() != self.len() {
            self.entries.retain(|entry| entry.key.is_some());
        }
        if holes > 0 {
            self.entries
                .splice(..0, std::iter::repeat_n(Entry { hash: 0, key: None, value: Value::from_i32(0) }, holes));
        }
        let index_len = if capacity <= SMALL { 0 } else { (capacity * 3).div_ceil(2).next_power_of_two() };
        let usable = index_len * 2 / 3;
        (self.index, self.tags) = (vec![FREE; index_len].into(), usable as u64);
        self.entries.shrink_to(usable.max(SMALL));
        if self.entries.capacity() < capacity {
            self.entries.reserve_exact(usable.max(capacity) - self.entries.len());
        }
        (holes..self.entries.len()).for_each(|position| self.link(self.entries[position].hash, position));
    }

    /// Removes the entry at `position`, and returns its key and value. `None` if there is none.
    pub fn remove_at(&mut self, position: usize) -> Option<(Value, Value)> {
        let entry = self.entries.get_mut(position)?;
        let (hash, removed) =
            (entry.hash, (entry.key.take()?, std::mem::replace(&mut entry.value, Value::from_i32(0))));
        if self.index.is_empty() {
            self.tags &= !(0xff << (8 * position));
        } else if let Some(place) = places(hash, self.index.len()).find(|&place| self.index[place] == position as u32) {
            self.index[place] = REMOVED;
        }
        if position == 0 {
            self.entries[0].hash = 1;
        }
        self.len -= 1;
        self.version.set(0);
        Some(removed)
    }

    pub fn remove_name(&mut self, name: &Str) -> Option<Value> {
        self.remove_at(self.find_name(name)?.0).map(|(_, value)| value)
    }

    /// Removes the newest entry, and the holes after it.
    pub fn pop(&mut self) -> Option<(Value, Value)> {
        let last = self.entries.iter().rposition(|entry| entry.key.is_some())?;
        let removed = self.remove_at(last);
        self.entries.truncate(if self.len == 0 { 0 } else { last });
        removed
    }

    /// The position of the oldest entry, or the end. A hole at the very front remembers it, in place of a hash, so that
    /// a table that is used as a queue is not searched again and again.
    pub fn first_position(&mut self) -> usize {
        let Some(known) = self.entries.first().filter(|first| first.key.is_none()).map(|hole| hole.hash as usize)
        else {
            return 0;
        };
        let first = (known..self.entries.len())
            .find(|&position| self.entries[position].key.is_some())
            .unwrap_or(self.entries.len());
        self.entries[0].hash = first as i64;
        first
    }

    /// Makes the entry at `position` the newest.
    pub fn move_to_back(&mut self, position: usize) {
        let hash = self.entries[position].hash;
        if position + 1 < self.entries.len()
            && let Some((key, value)) = self.remove_at(position)
        {
            self.push(hash, key, value);
        }
    }

    /// Makes the entry at `position` the oldest.
    pub fn move_to_front(&mut self, position: usize) {
        let (hash, mut first) = (self.entries[position].hash, self.first_position());
        let Some((key, value)) = (position != first).then(|| self.remove_at(position)).flatten() else { return };
        if first == 0 || !self.index.is_empty() && self.tags == 0 {
            // Holes are opened in front for many more such moves.
            first = self.len() / 2 + 1;
            self.rebuild_after(first, self.len() + 2 * first);
        }
        self.entries[0].hash = first as i64 - 1;
        self.entries[first - 1] = Entry { hash, key: Some(key), value };
        self.link(hash, first - 1);
        self.len += 1;
    }

    /// The bytes allocated for it.
    pub fn allocated_size(&self) -> usize {
        self.entries.capacity() * size_of::<Entry>() + size_of_val(&*self.index)
    }
}

impl Clone for Table {
    fn clone(&self) -> Table {
        let mut copy = Table::default();
        copy.clone_from(self);
        copy
    }

    /// In place, since moving a table that has just been written stalls the processor.
    #[inline]
    fn clone_from(&mut self, source: &Table) {
        self.entries.clear();
        self.entries.reserve_exact(source.entries.len());
        self.entries.extend_from_slice(&source.entries);
        if !self.index.is_empty() || !source.index.is_empty() {
            self.index = source.index.clone();
        }
        (self.tags, self.len, self.has_rich_keys) = (source.tags, source.len, source.has_rich_keys);
        self.version.set(0);
        if self.entries.len() > 2 * self.len() {
            self.rebuild(self.len());
        }
    }
}

impl Trace for Table {
    const HOLDS_VALUES: bool = true;

    fn trace(&self, visitor: &mut Visitor) {
        let visits_keys = self.has_rich_keys || visitor.lists_all();
        for (key, value) in self.iter() {
            if visits_keys {
                visitor.visit(key);
            }
            visitor.visit(value);
        }
    }

    fn sever(&mut self) {
        *self = Table::default();
    }
}
