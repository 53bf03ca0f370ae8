//! Tasks: futures whose result a coroutine works out.

use super::future::{Future, undeletable};
use super::{State, call_library, step};
use crate::contextvars;
use pyvm_vm::prelude::*;
use pyvm_vm::types::generator::Coroutine;
use std::cell::Cell;

/// What a task has beyond a future.
#[derive(Default, Trace)]
pub struct Work {
    pub coroutine: Field<Value>,
    pub context: Field<Value>,
    /// A `str`, or the number in the default name.
    name: Field<Value>,
    pub awaited: Field<Option<Value>>,
    pub must_cancel: Cell<bool>,
    cancel_requests: Cell<u32>,
    reports_loss: Cell<bool>,
}

/// A task, as a method's receiver.
#[derive(Clone, Copy)]
pub struct This<'a> {
    pub future: &'a Obj<Future>,
    pub work: &'a Work,
}

impl<'a> FromValue<'a> for This<'a> {
    fn from_value(thread: &mut Thread, value: &'a Value, parameter: Parameter) -> PyResult<This<'a>> {
        let task = value.downcast::<Future>().and_then(|future| Some(This { future, work: future.work.as_deref()? }));
        task.ok_or_else(|| parameter.mismatch(thread, Task::class(), value))
    }
}

/// Asks `future` to cancel itself, and says whether it did.
pub fn cancel_other(thread: &mut Thread, future: &Value, message: Option<Value>) -> PyResult<bool> {
    let (cancel, keywords) = (ops::get_attr(thread, future, name!(thread, "cancel"))?, Dict::new(thread));
    keywords.define(thread, "msg", message);
    ops::call_with_dict(thread, &cancel, &[], &keywords)?.to(thread)
}

/// A coroutine that a loop runs.
#[class(name = "_asyncio.Task", base = Future, payload = Future, subclassable)]
pub struct Task;

#[methods]
impl Task {
    fn __init__(
        this: This,
        thread: &mut Thread,
        #[named] coro: Value,
        #[keyword]
        #[default(None)]
        r#loop: Option<Value>,
        #[default(None)] name: Option<&Value>,
        #[default(None)] context: Option<Value>,
        #[default(false)] eager_start: bool,
    ) -> PyResult<()> {
        let This { future, work } = this;
        future.__init__(thread, r#loop)?;
        if !coro.class().is::<Coroutine>()
            && !call_library(thread, "asyncio.coroutines", "iscoroutine", [&coro])?.to::<bool>(thread)?
        {
            let shown = ops::repr(thread, &coro)?;
            bail!(thread, TypeError, "a coroutine was expected, got {shown}");
        }
        let State { tasks, tasks_named: count, .. } = thread.state();
        work.name.set(match name {
            Some(name) => ops::str(thread, name)?.into(),
            None => thread.value(count.replace(count.get() + 1) + 1),
        });
        work.coroutine.set(coro);
        work.context.set(context.unwrap_or_else(|| contextvars::copy_current(thread)));
        work.awaited.set(None);
        work.must_cancel.set(false);
        work.cancel_requests.set(0);
        work.reports_loss.set(true);
        tasks.add(future, &future.enrolment);
        let event_loop = future.get_loop(thread)?;
        match eager_start && ops::call_method(thread, &event_loop, name!(thread, "is_running"), [])?.to(thread)? {
            true => step::start_eagerly(thread, this, &event_loop),
            false => step::schedule(thread, this, None),
        }
    }

    fn __del__(this: This, thread: &mut Thread) -> PyResult<()> {
        this.future.enrolment.leave();
        if !this.future.done() && this.work.reports_loss.get() {
            Future::complain(this.future, thread, "task", "Task was destroyed but it is pending!", None)?;
        }
        Future::__del__(this.future, thread)
    }

    fn __repr__(this: This, thread: &mut Thread) -> PyResult {
        this.future
            .get_loop(thread)
            .and_then(|_| call_library(thread, "asyncio.base_tasks", "_task_repr", [this.future.as_value()]))
    }

    /// Have CancelledError raised in the coroutine, unless the task is done. Say whether it will be.
    fn cancel(
        this: This,
        thread: &mut Thread,
        #[named]
        #[default(None)]
        msg: Option<Value>,
    ) -> PyResult<bool> {
        this.future.is_unheard.set(false);
        if this.future.done() {
            return Ok(false);
        }
        this.work.cancel_requests.update(|count| count.saturating_add(1));
        if !this.work.awaited.get().map_or(Ok(false), |awaited| cancel_other(thread, &awaited, msg.clone()))? {
            this.work.must_cancel.set(true);
            this.future.cancel_message.set(msg);
        }
        Ok(true)
    }

    /// Return how many requests to cancel are in force.
    fn cancelling(this: This) -> u32 {
        this.work.cancel_requests.get()
    }

    /// Take back one request to cancel, and return how many remain.
    fn uncancel(this: This) -> u32 {
        if this.work.cancel_requests.replace(Task::cancelling(this).saturating_sub(1)) == 1 {
            this.work.must_cancel.set(false);
        }
        Task::cancelling(this)
    }

    /// Return the coroutine.
    fn get_coro(this: This) -> Value {
        this.work.coroutine.get()
    }

    /// Return the context that the coroutine runs in.
    fn get_context(this: This) -> Value {
        this.work.context.get()
    }

    /// Return the task's name.
    fn get_name(this: This, thread: &mut Thread) -> Value {
        this.work
            .name
            .get()
            .as_small_int()
            .inspect(|number| this.work.name.set(thread.value(format!("Task-{number}"))));
        this.work.name.get()
    }

    /// Change the task's name.
    fn set_name(this: This, thread: &mut Thread, value: &Value) -> PyResult<()> {
        ops::str(thread, value).map(|name| this.work.name.set(name.into()))
    }

    /// Return the frames of the coroutine, or of the exception that ended it.
    fn get_stack(
        this: &Value,
        thread: &mut Thread,
        #[keyword]
        #[default(Value::none())]
        limit: &Value,
    ) -> PyResult {
        call_library(thread, "asyncio.base_tasks", "_task_get_stack", [this, limit])
    }

    /// Print what get_stack() returns, as a traceback.
    fn print_stack(
        this: &Value,
        thread: &mut Thread,
        #[keyword]
        #[default(Value::none())]
        limit: &Value,
        #[default(Value::none())] file: &Value,
    ) -> PyResult {
        call_library(thread, "asyncio.base_tasks", "_task_print_stack", [this, limit, file])
    }

    fn set_result(this: This, thread: &mut Thread, _result: &Value) -> PyResult<()> {
        this.refuse(thread, "set_result")
    }

    fn set_exception(this: This, thread: &mut Thread, _exception: &Value) -> PyResult<()> {
        this.refuse(thread, "set_exception")
    }

    #[getter]
    fn _coro(this: This) -> Value {
        this.work.coroutine.get()
    }

    #[getter]
    fn _fut_waiter(this: This) -> Option<Value> {
        this.work.awaited.get()
    }

    #[getter]
    fn _must_cancel(this: This) -> bool {
        this.work.must_cancel.get()
    }

    #[getter]
    fn _log_destroy_pending(this: This) -> bool {
        this.work.reports_loss.get()
    }

    #[setter]
    fn set__log_destroy_pending(this: This, thread: &mut Thread, #[optional] flag: Option<bool>) -> PyResult<()> {
        undeletable(thread, flag).map(|flag| this.work.reports_loss.set(flag))
    }
}

impl This<'_> {
    fn refuse(self, thread: &Thread, method: &str) -> PyResult<()> {
        bail!(thread, RuntimeError, "Task does not support {method} operation")
    }
}
