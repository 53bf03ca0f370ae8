//! The open-addressed table behind sets. Its probing and growth are CPython's, so that it iterates in the same order.

use crate::types::Str;
use crate::{Trace, Value, Visitor};
use std::mem::ManuallyDrop;

const MINIMUM_SIZE: usize = 8;
const BITS: usize = u64::BITS as usize;
/// A table of more keys than this grows by less.
const LARGE: usize = 50_000;
const LINEAR_PROBES: usize = 9;
/// The hash of a place whose key was removed. No value hashes to it.
const REMOVED: i64 = -1;

#[derive(Default)]
pub(super) struct Entry {
    /// The table drops its keys itself, so that it need not look at the places that have none.
    key: ManuallyDrop<Option<Value>>,
    hash: i64,
}

#[derive(Default)]
pub(super) struct Table {
    /// Its length is a power of two. Empty stands for the minimum size.
    entries: Box<[Entry]>,
    /// A bit for each place, set where there is a key. Which those are cannot be predicted, so walks go by the bits.
    first_used: u64,
    more_used: Box<[u64]>,
    pub len: usize,
    /// The keys, and the places from which one was removed.
    filled: usize,
    /// Where `pop` looks first.
    finger: usize,
    /// A bit for the low six bits of each hash that has been put in, which rules most strangers out with no probe.
    /// All ones once a key has been removed, or if a program could notice the comparison of one.
    sketch: u64,
}

#[inline(always)]
fn sketch_bit(hash: i64) -> u64 {
    1 << (hash as usize % BITS)
}

/// A walk over the places that have a key.
struct Places<'a> {
    base: usize,
    bits: u64,
    more: std::slice::Iter<'a, u64>,
}

impl Iterator for Places<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            (self.base, self.bits) = (self.base + BITS, *self.more.next()?);
        }
        let place = self.base + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(place)
    }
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
            match table.entries.get(place).map(|entry| (&*entry.key, entry.hash)) {
                Some((Some(key), hash)) if hash == self.hash => return Probed::Candidate(place, key),
                Some((Some(_), _)) => {}
                Some((None, REMOVED)) => self.last_removed = Some(place),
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

    pub fn allocated_size(&self) -> usize {
        size_of_val(&*self.entries) + size_of_val(&*self.more_used)
    }

    #[inline(always)]
    fn places(&self) -> Places<'_> {
        Places { base: 0, bits: self.first_used, more: self.more_used.iter() }
    }

    /// The hashes and keys.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (i64, &Value)> {
        self.places().filter_map(|place| self.entry(place))
    }

    #[inline(always)]
    fn entry(&self, place: usize) -> Option<(i64, &Value)> {
        let entry = self.entries.get(place)?;
        Some((entry.hash, entry.key.as_ref()?))
    }

    /// The hash and key at or after `*position`, which is moved past it.
    #[inline(always)]
    pub fn next_entry(&self, position: &mut usize) -> Option<(i64, &Value)> {
        let word = *position / BITS;
        let bits = if word == 0 { self.first_used } else { *self.more_used.get(word - 1)? };
        let place = Places {
            base: *position - *position % BITS,
            bits: bits & u64::MAX << (*position % BITS),
            more: self.more_used.get(word..)?.iter(),
        }
        .next()?;
        *position = place + 1;
        self.entry(place)
    }

    #[inline(always)]
    fn flip_used(&mut self, place: usize) {
        *if place < BITS { &mut self.first_used } else { &mut self.more_used[place / BITS - 1] } ^= 1 << (place % BITS);
    }

    /// Whether there is such a key, if identity tells. Makes no call.
    #[inline(always)]
    pub fn holds_same(&self, hash: i64, key: &Value) -> Option<bool> {
        match Probe::new(hash).next(self) {
            Probed::Vacant(_) => Some(false),
            Probed::Candidate(_, found) => found.is(key).then_some(true),
        }
    }

    /// Whether there is such a key, if that can be told without running Python.
    #[inline(always)]
    fn plainly_holds(&self, hash: i64, key: &Value) -> Option<bool> {
        if self.sketch & sketch_bit(hash) == 0 {
            return Some(false);
        }
        match Probe::new(hash).next(self) {
            Probed::Vacant(_) => Some(false),
            Probed::Candidate(_, found) => crate::ops::plain_equal(found, key).filter(|&equal| equal),
        }
    }

    /// Whether `other` has every key of this table, if that can be told without running Python.
    #[inline(always)]
    pub fn is_plainly_within(&self, other: &Table) -> Option<bool> {
        if self.sketch != u64::MAX && self.sketch & !other.sketch != 0 {
            return Some(false);
        }
        for (hash, key) in self.iter() {
            if !other.plainly_holds(hash, key)? {
                return Some(false);
            }
        }
        Some(true)
    }

    /// A table of the keys that `other` has, or of those that it lacks, if that can be told without running Python.
    pub fn plainly_filtered(&self, other: &Table, keeps_shared: bool) -> Option<Table> {
        let mut kept = Table::default();
        for (hash, key) in self.iter() {
            if other.plainly_holds(hash, key)? == keeps_shared {
                let Probed::Vacant(place) = Probe::new(hash).next(&kept) else { return None };
                kept.insert_at(place, hash, key.clone());
            }
        }
        Some(kept)
    }

    /// Whether it has never had a key.
    pub fn is_unused(&self) -> bool {
        self.entries.is_empty() && self.finger == 0
    }

    /// A table of `keys`, if their hashes are known, they can be compared with no call, and it is not large.
    #[inline(always)]
    pub fn plainly_of(keys: &[Value]) -> Option<Table> {
        let mut table = Table::default();
        for key in keys {
            let hash = crate::ops::known_hash(key)?;
            match Probe::new(hash).next(&table) {
                Probed::Vacant(_) if table.len == LARGE => return None,
                Probed::Vacant(place) => table.insert_at(place, hash, key.clone()),
                Probed::Candidate(_, found) if found.is(key) => {}
                Probed::Candidate(_, found) if **found.exact::<Str>()? == **key.exact::<Str>()? => {}
                Probed::Candidate(..) => return None,
            }
        }
        Some(table)
    }

    /// At most how many bytes the next insertion allocates, if the table is large and nearly full.
    #[inline(always)]
    pub fn next_growth(&self) -> Option<usize> {
        (self.len > LARGE && (self.filled + 1) * 5 >= self.mask() * 3).then(|| 2 * self.allocated_size())
    }

    /// Puts a new key in the place that a probe found vacant.
    #[inline(always)]
    pub fn insert_at(&mut self, place: usize, hash: i64, key: Value) {
        if self.entries.is_empty() {
            self.resize(0);
        }
        let was_removed = self.entries[place].hash == REMOVED;
        self.put(place, hash, key);
        self.len += 1;
        self.filled += usize::from(!was_removed);
        if !was_removed && self.filled * 5 >= self.mask() * 3 {
            self.fit();
        }
    }

    #[inline(always)]
    fn put(&mut self, place: usize, hash: i64, key: Value) {
        self.sketch |= if key.word().is_pointer() && !key.class().is::<Str>() { u64::MAX } else { sketch_bit(hash) };
        self.entries[place] = Entry { key: ManuallyDrop::new(Some(key)), hash };
        self.flip_used(place);
    }

    pub fn remove_at(&mut self, place: usize) -> Option<Value> {
        let entry = self.entries.get_mut(place)?;
        let key = entry.key.take()?;
        entry.hash = REMOVED;
        self.sketch = u64::MAX;
        self.flip_used(place);
        self.len -= 1;
        Some(key)
    }

    /// Hands each hash and key to `action`, and leaves the table fit only to be dropped.
    #[inline(always)]
    fn drain(&mut self, mut action: impl FnMut(i64, Value)) {
        let more_used = std::mem::take(&mut self.more_used);
        for place in (Places { base: 0, bits: std::mem::take(&mut self.first_used), more: more_used.iter() }) {
            let entry = &mut self.entries[place];
            entry.key.take().into_iter().for_each(|key| action(entry.hash, key));
        }
    }

    pub fn pop(&mut self) -> Option<Value> {
        let mut position = self.finger & self.mask();
        if self.next_entry(&mut position).is_none() {
            position = 0;
            self.next_entry(&mut position)?;
        }
        self.finger = position;
        self.remove_at(position - 1)
    }

    pub fn clear(&mut self) {
        let finger = self.finger;
        *self = Table::default();
        self.finger = finger;
    }

    fn fit(&mut self) {
        self.resize(self.len * if self.len > LARGE { 2 } else { 4 });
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
        let entries: Box<[Entry]> = match size {
            MINIMUM_SIZE => Box::<[Entry; MINIMUM_SIZE]>::default(),
            _ => std::iter::repeat_with(Entry::default).take(size).collect(),
        };
        let more_used = if size > BITS { vec![0; (size - 1) / BITS].into() } else { Box::default() };
        let empty = Table {
            entries,
            first_used: 0,
            more_used,
            len: self.len,
            filled: self.len,
            finger: self.finger,
            sketch: 0,
        };
        std::mem::replace(self, empty).drain(|hash, key| self.place_distinct(hash, key));
    }

    /// Places a key that differs from all others, in a table from which nothing was removed.
    #[inline(always)]
    fn place_distinct(&mut self, hash: i64, key: Value) {
        let mut probe = Probe::new(hash);
        loop {
            let place = probe.next_place(self.mask());
            if self.entries[place].key.is_none() {
                return self.put(place, hash, key);
            }
        }
    }

    /// Makes room for the keys of `other`, and takes them if this table is unused. Says whether it did.
    pub fn adopt(&mut self, other: &Table) -> bool {
        self.reserve(other.len);
        if self.filled > 0 {
            return false;
        }
        if self.entries.is_empty() {
            self.resize(0);
        }
        let keeps_places = self.mask() == other.mask() && other.filled == other.len;
        for (place, (hash, key)) in other.places().filter_map(|place| Some((place, other.entry(place)?))) {
            if keeps_places { self.put(place, hash, key.clone()) } else { self.place_distinct(hash, key.clone()) }
        }
        (self.len, self.filled) = (other.len, other.len);
        true
    }
}

impl Drop for Table {
    #[inline]
    fn drop(&mut self) {
        self.drain(|_, key| drop(key));
    }
}

impl Trace for Table {
    const HOLDS_VALUES: bool = true;

    fn trace(&self, visitor: &mut Visitor) {
        self.iter().for_each(|(_, key)| visitor.visit(key));
    }

    fn sever(&mut self) {
        self.clear();
    }
}
