//! The exceptions that streams raise.

use pyvm_vm::prelude::*;

#[derive(Default)]
struct UnsupportedOperation(Field<Option<Obj<Type>>>);

/// The class `io.UnsupportedOperation`.
pub fn unsupported_operation(thread: &mut Thread) -> PyResult<Obj<Type>> {
    let UnsupportedOperation(known) = thread.state();
    if let Some(class) = known.get() {
        return Ok(class);
    }
    let namespace = Dict::new(thread);
    namespace.define(thread, "__module__", "io");
    let (name, bases) =
        (thread.value("UnsupportedOperation"), thread.value((exc::OSError::class(), exc::ValueError::class())));
    let class: Obj<Type> =
        ops::call(thread, &Type::class().to_value(), [&name, &bases, namespace.as_value()])?.to(thread)?;
    known.set(Some(class.clone()));
    Ok(class)
}

#[cold]
pub fn unsupported(thread: &mut Thread, message: &str) -> Raised {
    match unsupported_operation(thread) {
        Ok(class) => thread.raise_call(&class, &[thread.value(message)]),
        Err(raised) => raised,
    }
}

/// Raises the `BlockingIOError` of a write that took only `written` bytes.
#[cold]
pub fn would_block(thread: &mut Thread, written: usize) -> Raised {
    let message = thread.value("write could not complete without blocking");
    let args = [thread.value(libc::EAGAIN), message, thread.value(written)];
    thread.raise_call(exc::BlockingIOError::class(), &args)
}

/// Runs `cleanup` whatever `outcome` is. If both fail, the first exception is the context of the second.
pub fn finally<T>(
    thread: &mut Thread,
    outcome: PyResult<()>,
    cleanup: impl FnOnce(&mut Thread) -> PyResult<T>,
) -> PyResult<T> {
    let Some(first) = outcome.err().map(|raised| thread.take_exception(raised)) else { return cleanup(thread) };
    let Err(raised) = cleanup(thread) else { return Err(thread.restore(first)) };
    let second = thread.take_exception(raised);
    if !second.is(&first) {
        second.context.set(Some(first));
    }
    Err(thread.restore(second))
}

/// Runs `action` again for as long as it raises `InterruptedError`.
pub fn retrying(thread: &mut Thread, mut action: impl FnMut(&mut Thread) -> PyResult) -> PyResult {
    loop {
        if let Some(result) = action(thread).catch::<exc::InterruptedError>(thread)? {
            return Ok(result);
        }
    }
}

/// Raises the error of `__getstate__`, for a stream that cannot be pickled.
pub fn unpicklable(thread: &Thread, stream: &Value) -> Raised {
    raise!(thread, TypeError, "cannot pickle '{}' instances", stream.class().name(thread))
}
