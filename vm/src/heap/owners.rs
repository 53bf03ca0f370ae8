//! Which module's body made each object, while imports are being recorded.
//!
//! As for the ledger, the heap has no current pages meanwhile, so each allocation takes the slow path and comes here.

use super::page::{LARGEST_BLOCK, Page};
use super::{BINS, Heap};
use crate::Value;
use crate::value::Header;

pub(super) struct Owners {
    /// The pages that would be current.
    paused: [*const Page; BINS],
    /// By address. The entry of a freed object stays until another takes its block.
    known: hashbrown::HashMap<u64, u32>,
    present: u32,
}

impl Heap {
    /// From now on new objects belong to `owner`, which is not zero.
    pub fn allocate_for(&self, owner: u32) {
        let start = || {
            let paused = std::array::from_fn(|bin| self.current[bin].replace(&self.no_page));
            Box::new(Owners { paused, known: Default::default(), present: owner })
        };
        self.owners.borrow_mut().get_or_insert_with(start).present = owner;
    }

    /// Zero for an object that is older than the first call of [`allocate_for`](Self::allocate_for).
    pub fn owner_of(&self, object: &Value) -> u32 {
        self.owners.borrow().as_ref().and_then(|owners| owners.known.get(&object.id()).copied()).unwrap_or(0)
    }

    pub fn set_owner(&self, object: &Value, owner: u32) {
        if let Some(owners) = self.owners.borrow_mut().as_mut() {
            owners.known.insert(object.id(), owner);
        }
    }

    pub fn forget_owners(&self) {
        let Some(owners) = self.owners.take() else { return };
        match self.recording.borrow_mut().as_mut() {
            Some(recording) => recording.paused = owners.paused,
            None => self.current.iter().zip(owners.paused).for_each(|(current, page)| current.set(page)),
        }
    }

    #[cold]
    pub(super) fn allocate_owned(&self, mut owners: Box<Owners>, size: usize, traced: bool) -> *mut Header {
        let bin = (size <= LARGEST_BLOCK && !self.is_recording()).then(|| Heap::bin(size, traced));
        bin.into_iter().for_each(|bin| self.current[bin].set(owners.paused[bin]));
        let block = self.allocate(size, traced);
        bin.into_iter().for_each(|bin| owners.paused[bin] = self.current[bin].replace(&self.no_page));
        owners.known.insert(block.addr() as u64, owners.present);
        self.owners.replace(Some(owners));
        block
    }
}
