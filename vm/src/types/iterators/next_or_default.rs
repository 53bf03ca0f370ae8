//! What `anext(iterator, default)` returns.

use crate::prelude::*;

/// Stands in for the awaitable of `__anext__`, and turns the end of the iteration into a default result.
#[class(name = "anext_awaitable")]
pub struct NextOrDefault {
    awaitable: Value,
    /// What runs the awaitable, once it has been asked for.
    driver: Field<Option<Value>>,
    default: Value,
}

impl NextOrDefault {
    pub fn new(awaitable: Value, default: Value) -> Self {
        NextOrDefault { awaitable, driver: Field::default(), default }
    }

    fn driver(&self, thread: &mut Thread) -> PyResult {
        if let Some(driver) = self.driver.get() {
            return Ok(driver);
        }
        let driver = match ops::call_special(thread, Special::Await, &self.awaitable, [])? {
            Some(iterator) if ops::is_iterator(thread, &iterator) => iterator,
            Some(other) => bail!(thread, TypeError, "__await__() returned non-iterator of type '{}'", other.class()),
            // A generator that `types.coroutine` has marked is its own driver.
            None if self
                .awaitable
                .downcast::<crate::types::Generator>()
                .is_some_and(|generator| generator.is_coroutine()) =>
            {
                self.awaitable.clone()
            }
            None => bail!(thread, TypeError, "'{}' object can't be awaited", self.awaitable.class()),
        };
        self.driver.set(Some(driver.clone()));
        Ok(driver)
    }

    fn forward(&self, thread: &mut Thread, method: &Obj<Str>, args: &[Value]) -> PyResult {
        let driver = self.driver(thread)?;
        let method = ops::get_attr(thread, &driver, method)?;
        let result = ops::call_slice(thread, &method, args).catch::<exc::StopAsyncIteration>(thread)?;
        result.ok_or_else(|| thread.raise_call(exc::StopIteration::class(), std::slice::from_ref(&self.default)))
    }
}

#[methods]
impl NextOrDefault {
    fn __await__(this: Value) -> Value {
        this
    }

    fn __iter__(this: Value) -> Value {
        this
    }

    fn __next__(&self, thread: &mut Thread) -> PyResult {
        self.forward(thread, name!(thread, "__next__"), &[])
    }

    /// Resume the awaitable with a value.
    fn send(&self, thread: &mut Thread, value: &Value) -> PyResult {
        self.forward(thread, name!(thread, "send"), std::slice::from_ref(value))
    }

    /// Raise an exception in the awaitable.
    fn throw(&self, thread: &mut Thread, #[rest] args: &[Value]) -> PyResult {
        self.forward(thread, name!(thread, "throw"), args)
    }

    /// Stop the awaitable.
    fn close(&self, thread: &mut Thread) -> PyResult {
        self.forward(thread, name!(thread, "close"), &[])
    }
}
