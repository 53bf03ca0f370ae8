//! A set of locals that are surely bound.

use super::Register;

/// The first 64 locals need no allocation.
#[derive(Clone, Default)]
pub struct Bound {
    first: u64,
    rest: Vec<u64>,
}

fn bit(local: Register) -> u64 {
    1 << (local % u64::BITS)
}

/// The index in `rest` of the word for a local, unless it is in `first`.
fn word(local: Register) -> Option<usize> {
    ((local / u64::BITS) as usize).checked_sub(1)
}

impl Bound {
    pub fn contains(&self, local: Register) -> bool {
        word(local).map_or(Some(&self.first), |word| self.rest.get(word)).is_some_and(|bits| bits & bit(local) != 0)
    }

    fn bits(&mut self, local: Register) -> &mut u64 {
        let Some(word) = word(local) else { return &mut self.first };
        self.rest.resize(self.rest.len().max(word + 1), 0);
        &mut self.rest[word]
    }

    pub fn insert(&mut self, local: Register) {
        *self.bits(local) |= bit(local);
    }

    pub fn remove(&mut self, local: Register) {
        *self.bits(local) &= !bit(local);
    }

    pub fn intersect(&mut self, other: &Bound) {
        self.first &= other.first;
        self.rest.truncate(other.rest.len());
        self.rest.iter_mut().zip(&other.rest).for_each(|(bits, others)| *bits &= others);
    }
}
