//! A list of objects that does not keep them alive, at far less cost than a weak reference to each.
#![allow(unsafe_code)]

use crate::value::{Payload, Word};
use crate::{Obj, Value};
use std::cell::{Cell, RefCell};
use std::ptr;
use std::rc::Rc;

#[derive(Default)]
struct Places {
    /// Uncounted. Each object holds the [`Enrolment`] that clears its place when it is dropped.
    members: Vec<Option<Word>>,
    vacant: Vec<usize>,
}

#[derive(Default)]
pub struct Roster(Rc<RefCell<Places>>);

/// An object's place on a roster, if it has one. It is an untraced field of the object's payload.
#[derive(Default)]
pub struct Enrolment(Cell<Option<(Rc<RefCell<Places>>, usize)>>);

impl Roster {
    /// `enrolment` lies in `object`.
    pub fn add<T: Payload>(&self, object: &Obj<T>, enrolment: &Enrolment) {
        assert!(ptr::from_ref(enrolment).addr().wrapping_sub(ptr::from_ref::<T>(object).addr()) < size_of::<T>());
        enrolment.leave();
        let mut places = self.0.borrow_mut();
        let place = places.vacant.pop().unwrap_or_else(|| {
            places.members.push(None);
            places.members.len() - 1
        });
        places.members[place] = Some(object.as_value().word());
        enrolment.0.set(Some((self.0.clone(), place)));
    }

    pub fn members(&self) -> Vec<Value> {
        // SAFETY: a listed object has not been dropped, and no native function runs while one is on its way to that.
        self.0.borrow().members.iter().flatten().map(|word| unsafe { Value::view(word) }.clone()).collect()
    }
}

impl Enrolment {
    #[inline]
    pub fn leave(&self) {
        let Some((places, place)) = self.0.take() else { return };
        let mut places = places.borrow_mut();
        places.members[place] = None;
        places.vacant.push(place);
        if places.vacant.len() == places.members.len() && places.members.len() > 64 {
            *places = Places::default();
        }
    }
}

impl Drop for Enrolment {
    #[inline]
    fn drop(&mut self) {
        self.leave();
    }
}
