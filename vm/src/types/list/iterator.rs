//! The iterators of `list`.

use crate::prelude::*;
use crate::types::iterators::reduce_iterator;
use std::cell::Cell;

#[class(name = "list_iterator")]
pub struct ListIterator {
    /// `None` once it is used up.
    list: Guarded<Option<Obj<List>>>,
    position: Cell<usize>,
}

impl ListIterator {
    #[inline]
    pub fn over(list: Obj<List>) -> Self {
        ListIterator { list: Guarded::new(Some(list)), position: Cell::new(0) }
    }

    /// The next item. Makes no call, and at the end changes nothing.
    #[inline(always)]
    pub fn step(&self, thread: &Thread) -> Option<Value> {
        let item = self.list.get(thread).as_ref()?.items(thread).get(self.position.get())?;
        self.position.update(|position| position + 1);
        Some(item.clone())
    }

    #[inline(always)]
    pub(crate) fn into_list(self) -> Option<Obj<List>> {
        self.list.into_inner()
    }

    fn list_len(&self, thread: &Thread) -> usize {
        self.list.get(thread).as_ref().map_or(0, |list| list.items(thread).len())
    }
}

#[methods]
impl ListIterator {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        Ok(self.step(thread).or_else(|| self.list.edit(thread).take().and(None)))
    }

    fn __length_hint__(&self, thread: &mut Thread) -> usize {
        self.list_len(thread).saturating_sub(self.position.get())
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        reduce_iterator(thread, "iter", |thread| match self.list.get(thread) {
            Some(list) => (list.to_value(), Some(thread.value(self.position.get()))),
            None => (thread.value(Vec::<Value>::new()), None),
        })
    }

    fn __setstate__(&self, thread: &mut Thread, position: isize) {
        match usize::try_from(position) {
            Ok(position) => self.position.set(position.min(self.list_len(thread))),
            Err(_) => *self.list.edit(thread) = None,
        }
    }
}

#[class(name = "list_reverseiterator")]
pub struct ListReverseIterator {
    list: Guarded<Option<Obj<List>>>,
    /// One past the next item.
    remaining: Cell<usize>,
}

impl ListReverseIterator {
    pub fn over(thread: &Thread, list: Obj<List>) -> Self {
        ListReverseIterator { remaining: Cell::new(list.items(thread).len()), list: Guarded::new(Some(list)) }
    }
}

#[methods]
impl ListReverseIterator {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let position = self.remaining.get().wrapping_sub(1);
        let item = self.list.get(thread).as_ref().and_then(|list| list.items(thread).get(position).cloned());
        match item {
            Some(_) => self.remaining.set(position),
            None => *self.list.edit(thread) = None,
        }
        Ok(item)
    }

    fn __length_hint__(&self, thread: &mut Thread) -> usize {
        let remaining = self.remaining.get();
        self.list.get(thread).as_ref().filter(|list| remaining <= list.items(thread).len()).map_or(0, |_| remaining)
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        reduce_iterator(thread, "reversed", |thread| match self.list.get(thread) {
            Some(list) => (list.to_value(), Some(thread.value(self.remaining.get() as isize - 1))),
            None => (thread.value(Vec::<Value>::new()), None),
        })
    }

    fn __setstate__(&self, thread: &mut Thread, position: isize) {
        if let Some(list) = self.list.get(thread) {
            self.remaining.set(1usize.saturating_add_signed(position).min(list.items(thread).len()));
        }
    }
}
