//! What `iter(callable, sentinel)` returns.

use crate::prelude::*;

#[class(name = "callable_iterator")]
pub struct CallableIterator {
    /// `None` once it is used up.
    callable: Field<Option<Value>>,
    sentinel: Value,
}

impl CallableIterator {
    pub fn new(callable: Value, sentinel: Value) -> Self {
        CallableIterator { callable: Field::new(Some(callable)), sentinel }
    }
}

#[methods]
impl CallableIterator {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let Some(callable) = self.callable.get() else { return Ok(None) };
        match ops::call(thread, &callable, []).catch::<exc::StopIteration>(thread)? {
            Some(item) if self.callable.is_some() && !ops::equal(thread, &self.sentinel, &item)? => Ok(Some(item)),
            _ => Ok(self.callable.take().and(None)),
        }
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        let iter = super::builtin(thread, "iter")?;
        Ok(match self.callable.get() {
            Some(callable) => thread.value((iter, (callable, &self.sentinel))),
            None => thread.value((iter, (Tuple::empty(),))),
        })
    }
}
