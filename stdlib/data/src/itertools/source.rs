//! An iterator that another draws on and lets go of, with its way of advancing looked up once.

use pyvm_vm::native::NextFn;
use pyvm_vm::prelude::*;
use pyvm_vm::types::iterators::advance;
use std::cell::Cell;

#[derive(Default, Trace)]
pub struct Source {
    iterator: Field<Option<Value>>,
    /// Known if the iterator's class is built in, and so cannot change.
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
        self.next.set(ops::fixed_next(thread, iterator.class()));
        self.iterator.set(Some(iterator));
        Ok(())
    }

    pub fn close(&self) {
        self.iterator.set(None);
    }

    /// `None` also once it is closed.
    #[inline(always)]
    pub fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        match (self.iterator.get(), self.next.get()) {
            (None, _) => Ok(None),
            (Some(iterator), None) => advance(thread, &iterator),
            (Some(iterator), Some(next)) => match thread.check_stack().and_then(|()| next(thread, &iterator)) {
                Err(raised) => thread.catch::<exc::StopIteration>(raised).map(|_| None),
                item => item,
            },
        }
    }
}
