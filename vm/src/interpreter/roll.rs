//! The list of a VM's routines, by which their handlers are swapped.
#![allow(unsafe_code)]

use super::profile::Profiler;
use super::routine::Routine;
use super::tracing::{Interest, STALE, Tools};
use crate::Thread;
use std::cell::{Cell, OnceCell, RefCell};

#[derive(Default)]
pub struct Routines {
    /// The stale ones come first.
    all: RefCell<Vec<*const Routine>>,
    stale_count: Cell<usize>,
    pub(super) profiler: RefCell<Option<std::rc::Rc<Profiler>>>,
    /// What is asked of them all.
    pub(super) interest: Cell<Interest>,
    /// The part of that which trace and profile functions ask, and so cannot be disabled.
    pub(super) hooked: Cell<Interest>,
    pub(super) tools: OnceCell<Box<Tools>>,
}

impl Routines {
    /// `action` must free no code, and make none stale.
    pub(super) fn for_each(&self, mut action: impl FnMut(&Routine)) {
        // SAFETY: a routine is listed until it is dropped.
        self.all.borrow().iter().for_each(|&routine| action(unsafe { &*routine }));
    }

    fn move_to(&self, routine: &Routine, place: usize) {
        let (mut all, former) = (self.all.borrow_mut(), routine.place.replace(place));
        all.swap(former, place);
        // SAFETY: listed routines are alive.
        unsafe { &*all[former] }.place.set(former);
    }

    /// `routine` stays where it is until it is removed.
    pub(super) fn add(&self, thread: &Thread, routine: &Routine) {
        routine.place.set(self.all.borrow().len());
        self.all.borrow_mut().push(routine);
        if self.interest.get() != 0 {
            self.make_stale(thread, routine);
        }
    }

    pub(super) fn remove(&self, routine: &Routine) {
        self.note_fresh(routine);
        let last = self.all.borrow().len() - 1;
        self.move_to(routine, last);
        self.all.borrow_mut().pop();
    }

    pub(super) fn note_fresh(&self, routine: &Routine) {
        if routine.place.get() < self.stale_count.get() {
            self.stale_count.update(|count| count - 1);
            self.move_to(routine, self.stale_count.get());
        }
    }

    pub(super) fn make_stale(&self, thread: &Thread, routine: &Routine) {
        if routine.interest.replace(Interest::MAX) & STALE == 0 {
            self.move_to(routine, self.stale_count.replace(self.stale_count.get() + 1));
            routine.reset_handlers(thread);
        }
    }

    pub(super) fn make_all_stale(&self, thread: &Thread) {
        while let Some(routine) = { self.all.borrow().get(self.stale_count.get()).copied() } {
            // SAFETY: listed routines are alive.
            self.make_stale(thread, unsafe { &*routine });
        }
    }
}
