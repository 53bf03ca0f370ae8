//! The iterator by which a coroutine waits for a future.

use super::future::Future;
use pyvm_vm::prelude::*;
use pyvm_vm::types::{BaseException, Traceback};

/// What `await future` runs.
#[class(name = "_asyncio.FutureIter")]
pub struct Waiting(pub Field<Option<Obj<Future>>>);

#[methods]
impl Waiting {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let result = match self.0.get() {
            None => Value::default(),
            Some(future) if future.done() => future.result(thread)?,
            Some(future) if future.is_blocking.replace(true) => {
                bail!(thread, RuntimeError, "await wasn't used with future")
            }
            Some(future) => return Ok(Some(future.into())),
        };
        if result.is_none() {
            return Ok(None);
        }
        let stop = BaseException::new(thread, exc::StopIteration::class(), Tuple::new(thread, [result.clone()]));
        stop.as_value().set_slot(0, result);
        Err(thread.restore(stop))
    }

    fn send(&self, thread: &mut Thread, _value: &Value) -> PyResult {
        self.next(thread)?.ok_or_else(|| thread.raise_with::<exc::StopIteration>(&[]))
    }

    fn throw(&self, thread: &mut Thread, exception: &Value, #[rest] details: &[Value]) -> PyResult<()> {
        if !details.is_empty() {
            let message =
                "the (type, exc, tb) signature of throw() is deprecated, use the single-arg signature instead.";
            thread.warn::<exc::DeprecationWarning>(1, message)?;
        }
        let detail = |index: usize| details.get(index).filter(|detail| !detail.is_none());
        let exception: Obj<BaseException> = match (exception.downcast::<Type>(), detail(0)) {
            (None, None) => exception.to(thread)?,
            (Some(class), Some(value)) if value.class().is_subtype(class) => value.to(thread)?,
            (Some(_), value) => ops::call_slice(thread, exception, value.cloned().as_slice())?.to(thread)?,
            (None, Some(_)) => bail!(thread, TypeError, "instance exception may not have a separate value"),
        };
        if let Some(traceback) = detail(1) {
            exception.traceback.set(Some(traceback.to::<Obj<Traceback>>(thread)?.into()));
        }
        self.close();
        Err(thread.restore(exception))
    }

    fn close(&self) {
        self.0.set(None);
    }
}
