//! Running a task's coroutine from one wait to the next.

use super::future::{Future, invalid_state};
use super::task::{This, cancel_other};
use super::{Asyncio, Running, call_with_context, loop_of};
use pyvm_vm::prelude::*;
use pyvm_vm::types::BaseException;
use pyvm_vm::types::generator::{Generator, Step};

type Thrown = Option<Obj<BaseException>>;

/// What the loop calls to run a task further.
#[class(name = "_asyncio.TaskStepMethWrapper")]
struct Resume {
    task: Value,
    exception: Thrown,
    /// The task has been made the current one already.
    is_entered: bool,
}

#[methods]
impl Resume {
    /// As a callback of the future that the task waits for, it gets that future.
    fn __call__(&self, thread: &mut Thread, #[optional] awaited: Option<&Value>) -> PyResult<()> {
        let (task, mut exception) = (self.task.to(thread)?, self.exception.clone());
        if let Some(awaited) = awaited {
            Asyncio::future_discard_from_awaited_by(awaited, &self.task);
            let result = match Future::exact(awaited) {
                Some(future) => future.result(thread),
                None => ops::call_method(thread, awaited, name!(thread, "result"), []),
            };
            exception = result.err().map(|raised| thread.take_exception(raised));
        }
        if self.is_entered { advance(thread, task, exception) } else { enter_and_advance(thread, task, exception) }
    }

    #[getter]
    fn __self__(&self) -> Value {
        self.task.clone()
    }

    #[getter]
    fn __qualname__(&self) -> &'static str {
        "Task.task_wakeup"
    }
}

fn resumption(thread: &Thread, task: This, exception: Thrown, is_entered: bool) -> Value {
    thread.make(Resume { task: task.future.to_value(), exception, is_entered }).into()
}

pub fn schedule(thread: &mut Thread, task: This, exception: Thrown) -> PyResult<()> {
    let (event_loop, resume) = (task.future.get_loop(thread)?, resumption(thread, task, exception, false));
    call_with_context(thread, &event_loop, name!(thread, "call_soon"), [&resume, &task.work.context.get()])
}

/// Runs `cleanup` after `outcome`, whose exception is kept unless `cleanup` raises its own.
fn finally<T>(
    thread: &mut Thread,
    outcome: PyResult<()>,
    cleanup: impl FnOnce(&mut Thread) -> PyResult<T>,
) -> PyResult<()> {
    let outcome = outcome.map_err(|raised| thread.take_exception(raised));
    cleanup(thread).and_then(|_| outcome.map_err(|exception| thread.restore(exception)))
}

pub fn start_eagerly(thread: &mut Thread, task: This, event_loop: &Value) -> PyResult<()> {
    let outer = Asyncio::_swap_current_task(thread, event_loop, Some(task.future.to_value()))?;
    let outcome = ops::call_method(
        thread,
        &task.work.context.get(),
        name!(thread, "run"),
        [&resumption(thread, task, None, true)],
    );
    if task.future.done() {
        task.work.coroutine.set(Value::default());
    }
    finally(thread, outcome.map(drop), |thread| Asyncio::_swap_current_task(thread, event_loop, outer))
}

fn enter_and_advance(thread: &mut Thread, task: This, exception: Thrown) -> PyResult<()> {
    let event_loop = task.future.get_loop(thread)?;
    let running = thread.local::<Running>();
    running.enter(thread, &event_loop, task.future.as_value())?;
    let outcome = advance(thread, task, exception);
    finally(thread, outcome, |thread| running.leave(thread, &event_loop, task.future.as_value()))
}

fn is_cancellation(thread: &mut Thread, exception: &Obj<BaseException>) -> PyResult<bool> {
    let class = thread.import_from("asyncio.exceptions", "CancelledError")?;
    ops::is_instance(thread, exception.as_value(), &class)
}

fn advance(thread: &mut Thread, task: This, mut exception: Thrown) -> PyResult<()> {
    let This { future, work } = task;
    if future.done() {
        return Err(invalid_state(thread, "__step(): already done"));
    }
    if work.must_cancel.take()
        && !exception.as_ref().map_or(Ok(false), |exception| is_cancellation(thread, exception))?
    {
        exception = Some(future._make_cancelled_error(thread)?);
    }
    work.awaited.set(None);
    let step = match exception {
        None => Step::send(thread, &work.coroutine.get(), Value::default()),
        Some(exception) => {
            let thrown =
                ops::call_method(thread, &work.coroutine.get(), name!(thread, "throw"), [exception.as_value()]);
            thrown.map(Step::Yield).or_else(|raised| {
                thread.catch::<exc::StopIteration>(raised).map(|stop| Step::Return(stop.as_value().slot(0)))
            })
        }
    };
    match step.map_err(|raised| thread.take_exception(raised)) {
        Ok(Step::Yield(awaited)) => wait_for(thread, task, &awaited),
        Ok(Step::Return(_)) if work.must_cancel.take() => {
            Future::cancel(future, thread, future.cancel_message.get()).map(drop)
        }
        Ok(Step::Return(result)) => Future::set_result(future, thread, result),
        Err(exception) if is_cancellation(thread, &exception)? => {
            future.exception.set(Some(exception));
            Future::cancel(future, thread, None).map(drop)
        }
        Err(exception) => {
            Future::set_exception(future, thread, exception.to_value())?;
            let ends_program = exception.as_value().is_instance::<exc::KeyboardInterrupt>()
                || exception.as_value().is_instance::<exc::SystemExit>();
            if ends_program { Err(thread.restore(exception)) } else { Ok(()) }
        }
    }
}

/// Has a `RuntimeError` raised in the coroutine. In the message, `{task}` and `{other}` stand for those objects.
#[cold]
fn reject(thread: &mut Thread, task: This, other: &Value, message: &str) -> PyResult<()> {
    let (shown, other) =
        (ops::repr(thread, task.future.as_value())?.to_string(), ops::repr(thread, other)?.to_string());
    let message = Vec::from_iter(message.split("{task}").map(|part| part.replace("{other}", &other))).join(&shown);
    schedule(thread, task, Some(thread.take_exception(raise!(thread, RuntimeError, "{message}"))))
}

/// Arranges for the task to go on once what its coroutine has yielded is done.
fn wait_for(thread: &mut Thread, task: This, awaited: &Value) -> PyResult<()> {
    let (This { future, work }, native, flag) =
        (task, Future::exact(awaited), name!(thread, "_asyncio_future_blocking"));
    let is_blocking = match native {
        _ if awaited.is_none() => return schedule(thread, task, None),
        Some(native) => Some(native.is_blocking.get()),
        None => ops::lookup_attr(thread, awaited, flag)?.unwrap_or_default().to(thread)?,
    };
    let fault = match is_blocking {
        None if awaited.class().is::<Generator>() => {
            "yield was used instead of yield from for generator in task {task} with {other}"
        }
        None => "Task got bad yield: {other}",
        Some(_) if !loop_of(thread, awaited)?.is(&future.get_loop(thread)?) => {
            "Task {task} got Future {other} attached to a different loop"
        }
        Some(false) => "yield was used instead of yield from in task {task} with {other}",
        Some(true) if future.is(awaited) => "Task cannot await on itself: {task}",
        Some(true) => "",
    };
    if !fault.is_empty() {
        return reject(thread, task, awaited, fault);
    }
    Asyncio::future_add_to_awaited_by(awaited, future.as_value());
    let wake = resumption(thread, task, None, false);
    if let Some(native) = native {
        native.is_blocking.set(false);
        Future::add_done_callback(native, thread, wake, Some(work.context.get()))?;
    } else {
        ops::set_attr(thread, awaited, flag, Value::from_bool(false))?;
        call_with_context(thread, awaited, name!(thread, "add_done_callback"), [&wake, &work.context.get()])?;
    }
    work.awaited.set(Some(awaited.clone()));
    if work.must_cancel.get() && cancel_other(thread, awaited, future.cancel_message.get())? {
        work.must_cancel.set(false);
    }
    Ok(())
}
