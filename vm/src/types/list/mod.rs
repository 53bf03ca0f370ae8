//! `list`.

mod iterator;
mod merge;
mod methods;
pub(crate) mod sort;
mod storage;

pub use iterator::{ListIterator, ListReverseIterator};
pub use sort::{is_less, plain_less, sort};
pub use storage::{ItemsMut, ListStorage};

use crate::prelude::*;

/// A mutable sequence.
#[class(name = "list", subclassable, sequence, matches_self, concatenates, unhashable, groups = [comparisons])]
pub struct List(pub(crate) Guarded<ListStorage>);

impl List {
    #[inline(always)]
    pub fn new(thread: &Thread, items: Vec<Value>) -> Obj<List> {
        thread.make(List::from(items))
    }

    #[inline(always)]
    pub fn items<'a>(&'a self, thread: &'a Thread) -> &'a [Value] {
        self.0.get(thread).as_slice()
    }

    #[inline(always)]
    pub fn items_mut<'a>(&'a self, thread: &'a mut Thread) -> &'a mut [Value] {
        self.0.edit(thread).as_mut_slice()
    }

    /// The items, as a `Vec` to change.
    #[inline(always)]
    pub fn edit<'a>(&'a self, thread: &'a mut Thread) -> ItemsMut<'a> {
        self.0.edit(thread).edit()
    }

    #[inline(always)]
    pub fn push(&self, thread: &mut Thread, item: Value) {
        self.edit(thread).push(item);
    }
}

impl From<Vec<Value>> for List {
    #[inline(always)]
    fn from(items: Vec<Value>) -> List {
        List(Guarded::new(items.into()))
    }
}
