//! The objects that have been written, and the number by which a pickle refers to each.

use pyvm_vm::prelude::*;

const FEWEST_SLOTS: usize = 128;

#[derive(Clone, Default, pyvm_vm::Trace)]
pub struct Memo {
    /// Identities, which holding the objects keeps from being reused, and their numbers. No value's identity is zero.
    /// The length is a power of two, and at most half are in use.
    #[untraced]
    slots: Vec<(u64, usize)>,
    objects: Vec<Value>,
}

/// The slot that holds `id`, or the free one where it belongs.
#[inline(always)]
fn place_of(slots: &[(u64, usize)], id: u64) -> Option<usize> {
    // A program cannot choose addresses, so one multiplication spreads them well enough.
    let mut place = (id.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
    loop {
        place &= slots.len().wrapping_sub(1);
        let held = slots.get(place)?.0;
        if held == id || held == 0 {
            return Some(place);
        }
        place += 1;
    }
}

impl Memo {
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.objects.len()
    }

    #[inline(always)]
    pub fn number_of(&self, object: &Value) -> Option<usize> {
        let (held, number) = self.slots[place_of(&self.slots, object.id())?];
        (held != 0).then_some(number)
    }

    #[inline(always)]
    pub fn insert(&mut self, object: Value, number: usize) {
        if 2 * self.count() >= self.slots.len() {
            self.grow();
        }
        if let Some(place) = place_of(&self.slots, object.id())
            && std::mem::replace(&mut self.slots[place], (object.id(), number)).0 == 0
        {
            self.objects.push(object);
        }
    }

    /// The object's number, or `None` after giving it the next one.
    #[inline(always)]
    pub fn find_or_add(&mut self, object: &Value) -> Option<usize> {
        if 2 * self.count() >= self.slots.len() {
            self.grow();
        }
        let place = place_of(&self.slots, object.id())?;
        if self.slots[place].0 != 0 {
            return Some(self.slots[place].1);
        }
        self.slots[place] = (object.id(), self.count());
        self.objects.push(object.clone());
        None
    }

    #[cold]
    fn grow(&mut self) {
        let len = FEWEST_SLOTS.max(self.slots.len() * if self.count() < 1 << 14 { 4 } else { 2 });
        self.objects.reserve_exact(len / 2 - self.count());
        for slot in std::mem::replace(&mut self.slots, vec![(0, 0); len]).into_iter().filter(|slot| slot.0 != 0) {
            place_of(&self.slots, slot.0).into_iter().for_each(|place| self.slots[place] = slot);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Value)> {
        self.objects.iter().filter_map(|object| Some((self.number_of(object)?, object)))
    }
}
