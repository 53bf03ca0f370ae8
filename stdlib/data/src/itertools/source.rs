//! An iterator that another draws on and lets go of, with its way of advancing looked up once.

use pyvm_vm::native::NextFn;
use pyvm_vm::prelude::*;
use pyvm_vm::types::iterators::{advance_by, known_step};
use std::cell::Cell;

#[derive(Default, Trace)]
pub struct Source {
    iterator: Field<Option<Value>>,
    #[untraced]
    next: Cell<Option<NextFn>>,
}

impl Source {
    pub fn over(thread: &mut Thread, iterable: &Value) -> PyResult<Source> {
        let source = Source::default();
        source.open(thread, iterable).map(|()| source)
    }

    pub fn open(&self, thread: &mut Thread, iterable: &Value) -> PyResult<()> {
        let iterator = ops::iter(thread, iterable)?;
        self.next.set(known_step(thread, &iterator));
        self.iterator.set(Some(iterator));
        Ok(())
    }

    pub fn close(&self) {
        self.iterator.set(None);
    }

    /// `None` also once it is closed.
    #[inline(always)]
    pub fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let Some(iterator) = self.iterator.get() else { return Ok(None) };
        advance_by(thread, &iterator, self.next.get())
    }
}
