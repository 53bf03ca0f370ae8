//! The open-addressed table behind sets. Its probing and growth are CPython's, so that it iterates in the same order.

use crate::{Trace, Value, Visitor};

const MINIMUM_SIZE: usize = 8;
const LINEAR_PROBES: usize = 9;
/// The hash of a place whose key was removed. No value hashes to it.
const REMOVED: i64 = -1;

#[derive(Clone, Default)]
pub(super) struct Entry {
    pub key: Option<Value>,
    pub hash: i64,
}

#[derive(Clone, Default)]
pub(super) struct Table {
    /// Its length is a power of two. Empty stands for the minimum size.
    pub entries: Box<[Entry]>,
    pub len: usize,
    /// The keys, and the places from which one was removed.
    filled: usize,
    /// Where `pop` looks first.
    finger: usize,
}

/// A walk over the places where a hash may be.
pub(super) struct Probe {
    hash: i64,
    base: usize,
    offset: usize,
    perturbation: usize,
    last_removed: Option<usize>,
}

pub(super) enum Probed<'a> {
    /// A key with the same hash, and its place.
    Candidate(usize, &'a Value),
    /// There are no more. A new key belongs in this place.
    Vacant(usize),
}

impl Probe {
    #[inline(always)]
    pub fn new(hash: i64) -> Probe {
        Probe { hash, base: hash as usize, offset: 0, perturbation: hash as usize, last_removed: None }
    }

    #[inline(always)]
    fn next_place(&mut self, mask: usize) -> usize {
        let base = self.base & mask;
        let place = base + self.offset;
        if self.offset < LINEAR_PROBES && base + LINEAR_PROBES <= mask {
            self.offset += 1;
        } else {
            self.perturbation >>= 5;
            (self.base, self.offset) = ((base * 5 + 1).wrapping_add(self.perturbation), 0);
        }
        place
    }

    #[inline(always)]
    pub fn next<'a>(&mut self, table: &'a Table) -> Probed<'a> {
        loop {
            let place = self.next_place(table.mask());
            match table.entries.get(place) {
                Some(Entry { key: Some(key), hash }) if *hash == self.hash => return Probed::Candidate(place, key),
                Some(Entry { key: Some(_), .. }) => {}
                Some(Entry { hash: REMOVED, .. }) => self.last_removed = Some(place),
                _ => return Probed::Vacant(self.last_removed.unwrap_or(place)),
            }
        }
    }
}

impl Table {
    #[inline(always)]
    fn mask(&self) -> usize {
        self.entries.len().max(MINIMUM_SIZE) - 1
    }

    /// The hash and key at or after `*position`, which is moved past it.
    #[inline(always)]
    pub fn next_entry(&self, position: &mut usize) -> Option<(i64, &Value)> {
        // Which places are in use cannot be predicted, so several are tested before each branch.
        while let Some(batch) = self.entries.get(*position..).and_then(<[Entry]>::first_chunk::<4>) {
            let used = (0..batch.len()).fold(0u32, |used, index| used | u32::from(batch[index].key.is_some()) << index);
            if used != 0 {
                *position += used.trailing_zeros() as usize;
                break;
            }
            *position += batch.len();
        }
        loop {
            let entry = self.entries.get(*position)?;
            *position += 1;
            if let Some(key) = &entry.key {
                return Some((entry.hash, key));
            }
        }
    }

    /// Whether `other` has every key of this table, if that can be told without running Python.
    pub fn is_plainly_within(&self, other: &Table) -> Option<bool> {
        let mut position = 0;
        while let Some((hash, key)) = self.next_entry(&mut position) {
            match Probe::new(hash).next(other) {
                Probed::Vacant(_) => return Some(false),
                Probed::Candidate(_, found) => crate::ops::plain_equal(found, key).filter(|&equal| equal)?,
            };
        }
        Some(true)
    }

    /// Puts a new key in the place that a probe found vacant.
    #[inline]
    pub fn insert_at(&mut self, place: usize, hash: i64, key: Value) {
        if self.entries.is_empty() {
            self.resize(0);
        }
        let was_removed = std::mem::replace(&mut self.entries[place], Entry { key: Some(key), hash }).hash == REMOVED;
        self.len += 1;
        self.filled += usize::from(!was_removed);
        if !was_removed && self.filled * 5 >= self.mask() * 3 {
            self.fit();
        }
    }

    pub fn remove_at(&mut self, place: usize) -> Option<Value> {
        let entry = self.entries.get_mut(place)?;
        let key = entry.key.take()?;
        entry.hash = REMOVED;
        self.len -= 1;
        Some(key)
    }

    pub fn pop(&mut self) -> Option<Value> {
        let (start, size) = (self.finger & self.mask(), self.entries.len());
        let place = (start..size).chain(0..start.min(size)).find(|&place| self.entries[place].key.is_some())?;
        self.finger = place + 1;
        self.remove_at(place)
    }

    pub fn clear(&mut self) {
        *self = Table { finger: self.finger, ..Table::default() };
    }

    fn fit(&mut self) {
        self.resize(self.len * if self.len > 50_000 { 2 } else { 4 });
    }

    /// Rebuilds the table if many of its places have had their keys removed.
    pub fn tidy(&mut self) {
        if self.filled - self.len > self.mask() / 4 {
            self.fit();
        }
    }

    pub fn reserve(&mut self, additional: usize) {
        if (self.filled + additional) * 5 >= self.mask() * 3 {
            self.resize((self.len + additional) * 2);
        }
    }

    /// Moves the keys to a table of more than `size` places.
    #[inline(never)]
    fn resize(&mut self, size: usize) {
        let size = (size + 1).next_power_of_two().max(MINIMUM_SIZE);
        let old = std::mem::replace(&mut self.entries, std::iter::repeat_with(Entry::default).take(size).collect());
        self.filled = self.len;
        for entry in old {
            if entry.key.is_some() {
                self.place_distinct(entry);
            }
        }
    }

    /// Places a key that differs from all others, in a table from which nothing was removed.
    #[inline(always)]
    fn place_distinct(&mut self, entry: Entry) {
        let mut probe = Probe::new(entry.hash);
        loop {
            let place = &mut self.entries[probe.next_place(self.mask())];
            if place.key.is_none() {
                return *place = entry;
            }
        }
    }

    /// Makes room for the keys of `other`, and takes them if this table is unused. Says whether it did.
    pub fn adopt(&mut self, other: &Table) -> bool {
        self.reserve(other.len);
        if self.filled > 0 {
            return false;
        }
        if self.mask() == other.mask() && other.filled == other.len {
            self.entries.clone_from(&other.entries);
        } else {
            if self.entries.is_empty() {
                self.resize(0);
            }
            other
                .entries
                .iter()
                .filter(|entry| entry.key.is_some())
                .for_each(|entry| self.place_distinct(entry.clone()));
        }
        (self.len, self.filled) = (other.len, other.len);
        true
    }
}

impl Trace for Table {
    const HOLDS_VALUES: bool = true;

    fn trace(&self, visitor: &mut Visitor) {
        self.entries.iter().for_each(|entry| entry.key.trace(visitor));
    }

    fn sever(&mut self) {
        self.clear();
    }
}
