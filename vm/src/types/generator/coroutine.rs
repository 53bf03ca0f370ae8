//! Coroutines, and what can be awaited.

use super::{Generator, State};
use crate::prelude::*;
use pyvm_opcodes::CodeFlags;

#[class(name = "coroutine", payload = Generator, weakrefs, finalizer, groups = [naming, resuming])]
pub struct Coroutine;

impl Generator {
    /// Whether it can be awaited as it is.
    #[inline]
    pub(crate) fn is_coroutine(&self) -> bool {
        self.code.flags.intersects(CodeFlags::COROUTINE | CodeFlags::ITERABLE_COROUTINE)
    }
}

/// The iterator that `await value` runs. `None` if its class has no `__await__`.
#[inline]
pub fn awaitable_iterator(thread: &mut Thread, value: &Value) -> PyResult<Option<Value>> {
    let is_coroutine = |value: &Value| value.downcast::<Generator>().is_some_and(|generator| generator.is_coroutine());
    if is_coroutine(value) {
        return Ok(Some(value.clone()));
    }
    match ops::call_special(thread, Special::Await, value, [])? {
        Some(iterator) if is_coroutine(&iterator) => bail!(thread, TypeError, "__await__() returned a coroutine"),
        Some(other) if !ops::is_iterator(thread, &other) => {
            bail!(thread, TypeError, "__await__() returned non-iterator of type '{}'", other.class())
        }
        iterator => Ok(iterator),
    }
}

#[methods]
impl Coroutine {
    fn __await__(this: Obj<Generator>, thread: &mut Thread) -> Obj<CoroutineWrapper> {
        thread.make(CoroutineWrapper(this))
    }

    fn __del__(this: &Generator, thread: &mut Thread) -> PyResult<()> {
        if this.state.get() == State::Created {
            return thread
                .warn::<exc::RuntimeWarning>(1, &format!("coroutine '{}' was never awaited", this.qualified_name()));
        }
        this.shut(thread).map(drop)
    }

    /// Where the coroutine was made, which is not tracked.
    #[getter]
    fn cr_origin(this: &Generator) {
        let _ = this;
    }
}

/// A coroutine as an iterator.
#[class(name = "coroutine_wrapper")]
pub struct CoroutineWrapper(Obj<Generator>);

#[methods]
impl CoroutineWrapper {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        self.send(thread, Value::default()).map(Some)
    }

    /// Resume the coroutine with a value.
    fn send(&self, thread: &mut Thread, value: Value) -> PyResult {
        self.0.advance(thread, value)?.into_item(thread)
    }

    /// Raise an exception in the coroutine.
    fn throw(
        &self,
        thread: &mut Thread,
        exception: &Value,
        #[optional] value: Option<&Value>,
        #[default(None)] traceback: Option<&Value>,
    ) -> PyResult {
        Coroutine::throw(&self.0, thread, exception, value, traceback)
    }

    /// Close the coroutine.
    fn close(&self, thread: &mut Thread) -> PyResult {
        self.0.shut(thread)
    }
}
