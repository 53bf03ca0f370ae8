//! Iteration over an object that has `__getitem__` but no `__iter__`.

use crate::prelude::*;
use std::cell::Cell;

#[class(name = "iterator")]
pub struct SequenceIterator {
    /// `None` once it is used up.
    sequence: Field<Option<Value>>,
    position: Cell<isize>,
}

impl SequenceIterator {
    pub fn over(sequence: Value) -> Self {
        SequenceIterator { sequence: Field::new(Some(sequence)), position: Cell::new(0) }
    }
}

#[methods]
impl SequenceIterator {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let Some(sequence) = self.sequence.get() else { return Ok(None) };
        if self.position.get() == isize::MAX {
            bail!(thread, OverflowError, "iter index too large");
        }
        let item = ops::get_item(thread, &sequence, &thread.value(self.position.get()));
        let item = item.catch::<exc::IndexError>(thread).catch::<exc::StopIteration>(thread)?.flatten();
        match item {
            Some(_) => self.position.update(|position| position.saturating_add(1)),
            None => self.sequence.set(None),
        }
        Ok(item)
    }

    fn __length_hint__(&self, thread: &mut Thread) -> PyResult {
        match self.sequence.get() {
            None => Ok(Value::from_i32(0)),
            Some(sequence) if !sequence.class().has_special(thread, Special::Len) => {
                Ok(Value::not_implemented().clone())
            }
            Some(sequence) => {
                ops::len(thread, &sequence).map(|len| thread.value(len.saturating_sub(self.position.get() as usize)))
            }
        }
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        super::iterators::reduce_iterator(thread, "iter", |thread| match self.sequence.get() {
            Some(sequence) => (sequence, Some(thread.value(self.position.get()))),
            None => (Tuple::empty().into(), None),
        })
    }

    fn __setstate__(&self, position: isize) {
        self.position.set(position.max(0));
    }
}
