//! A queue that usually has one item at most, and then allocates nothing.

use pyvm_vm::{Trace, Visitor};
use std::collections::VecDeque;

pub struct Line<T> {
    /// `None` only if the line is empty.
    first: Option<T>,
    #[allow(clippy::box_collection, reason = "it keeps every future three words smaller")]
    rest: Option<Box<VecDeque<T>>>,
}

impl<T> Default for Line<T> {
    fn default() -> Self {
        Line { first: None, rest: None }
    }
}

impl<T: Trace> Trace for Line<T> {
    const HOLDS_VALUES: bool = true;

    fn trace(&self, visitor: &mut Visitor) {
        self.first.trace(visitor);
        self.rest.trace(visitor);
    }

    fn sever(&mut self) {
        *self = Line::default();
    }
}

impl<T> Line<T> {
    #[inline]
    pub fn push(&mut self, item: T) {
        match self.first {
            None => self.first = Some(item),
            Some(_) => self.rest.get_or_insert_default().push_back(item),
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        std::mem::replace(&mut self.first, self.rest.as_mut().and_then(|rest| rest.pop_front()))
    }

    pub fn last(&self) -> Option<&T> {
        self.rest.as_ref().and_then(|rest| rest.back()).or(self.first.as_ref())
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.first.iter().chain(self.rest.iter().flat_map(|rest| rest.iter()))
    }

    /// Removes the first item that `is_wanted`.
    pub fn remove(&mut self, is_wanted: impl Fn(&T) -> bool) -> Option<T> {
        if is_wanted(self.first.as_ref()?) {
            return self.pop();
        }
        let rest = self.rest.as_mut()?;
        rest.remove(rest.iter().position(is_wanted)?)
    }
}
