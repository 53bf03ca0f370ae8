//! The iterator of `tuple`.

use crate::prelude::*;
use crate::types::iterators::reduce_iterator;
use std::cell::Cell;

#[class(name = "tuple_iterator")]
pub struct TupleIterator {
    /// `None` once it is used up.
    tuple: Guarded<Option<Obj<Tuple>>>,
    position: Cell<usize>,
}

impl TupleIterator {
    #[inline]
    pub fn over(tuple: Obj<Tuple>) -> Self {
        TupleIterator { tuple: Guarded::new(Some(tuple)), position: Cell::new(0) }
    }

    /// The next item. Makes no call, and at the end changes nothing.
    #[inline(always)]
    pub fn step(&self, thread: &Thread) -> Option<Value> {
        let item = self.tuple.get(thread).as_ref()?.get(self.position.get())?;
        self.position.update(|position| position + 1);
        Some(item.clone())
    }

    #[inline(always)]
    pub(crate) fn into_tuple(self) -> Option<Obj<Tuple>> {
        self.tuple.into_inner()
    }

    fn tuple_len(&self, thread: &Thread) -> usize {
        self.tuple.get(thread).as_ref().map_or(0, |tuple| tuple.len())
    }
}

#[methods]
impl TupleIterator {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        Ok(self.step(thread).or_else(|| self.tuple.edit(thread).take().and(None)))
    }

    fn __length_hint__(&self, thread: &mut Thread) -> usize {
        self.tuple_len(thread).saturating_sub(self.position.get())
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        reduce_iterator(thread, "iter", |thread| match self.tuple.get(thread) {
            Some(tuple) => (tuple.to_value(), Some(thread.value(self.position.get()))),
            None => (Tuple::empty().into(), None),
        })
    }

    fn __setstate__(&self, thread: &mut Thread, position: isize) {
        self.position.set((position.max(0) as usize).min(self.tuple_len(thread)));
    }
}
