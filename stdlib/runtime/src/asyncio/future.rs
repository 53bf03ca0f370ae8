//! Futures: results that come later.

use super::line::Line;
use super::task::{Task, Work};
use super::waiting::Waiting;
use super::{Asyncio, call_library, call_with_context};
use crate::contextvars;
use pyvm_vm::Visitor;
use pyvm_vm::native::Enrolment;
use pyvm_vm::prelude::*;
use pyvm_vm::types::{BaseException, Set};
use std::cell::{Cell, RefCell};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stage {
    #[default]
    Pending,
    Cancelled,
    Finished,
}

#[derive(Default, Trace)]
pub struct Contents {
    pub event_loop: Field<Option<Value>>,
    pub stage: Cell<Stage>,
    result: Field<Value>,
    /// What ended it. Once that is a cancellation, it is handed out only once.
    pub exception: Field<Option<Obj<BaseException>>>,
    traceback: Field<Option<Value>>,
    pub cancel_message: Field<Option<Value>>,
    /// Each with its context.
    callbacks: RefCell<Line<(Value, Value)>>,
    pub waiters: RefCell<Line<Value>>,
    pub origin: Field<Option<Value>>,
    pub is_blocking: Cell<bool>,
    /// Whether it has an exception that nobody has asked for.
    pub is_unheard: Cell<bool>,
    pub work: Option<Box<Work>>,
    /// A task's place among all tasks.
    #[untraced]
    pub enrolment: Enrolment,
    is_of_subclass: bool,
}

/// A result that comes later.
#[class(name = "_asyncio.Future", subclassable, dict, weakrefs, finalizer, manual_trace)]
pub struct Future(Contents);

impl std::ops::Deref for Future {
    type Target = Contents;

    fn deref(&self) -> &Contents {
        &self.0
    }
}

impl Trace for Future {
    const HOLDS_VALUES: bool = true;

    fn trace(&self, visitor: &mut Visitor) {
        self.0.trace(visitor);
    }

    fn sever(&mut self) {
        self.0.sever();
    }

    fn needs_finalizer(&self) -> bool {
        self.is_of_subclass || self.is_unheard.get() || self.work.is_some() && !self.done()
    }
}

pub fn library_error(thread: &mut Thread, class: &str, args: &[Value]) -> PyResult<Obj<BaseException>> {
    let class = thread.import_from("asyncio.exceptions", class)?;
    ops::call_slice(thread, &class, args)?.to(thread)
}

pub fn invalid_state(thread: &mut Thread, message: &str) -> Raised {
    library_error(thread, "InvalidStateError", &[thread.value(message)])
        .map_or_else(|raised| raised, |error| thread.raise_object(error))
}

impl Future {
    pub fn make(thread: &Thread, class: &Type, work: Option<Box<Work>>) -> Obj<Future> {
        thread.make_as(class, Future(Contents { work, is_of_subclass: !class.is_immutable(), ..Contents::default() }))
    }

    /// The future, if no subclass can have changed its methods.
    pub fn exact(value: &Value) -> Option<&Obj<Future>> {
        value.downcast::<Future>().filter(|future| !future.is_of_subclass)
    }

    fn check_pending(&self, thread: &mut Thread) -> PyResult<()> {
        self.get_loop(thread)?;
        if self.done() { Err(invalid_state(thread, "invalid state")) } else { Ok(()) }
    }

    fn settle(this: &Obj<Future>, thread: &mut Thread, stage: Stage) -> PyResult<()> {
        this.stage.set(stage);
        let event_loop = this.get_loop(thread)?;
        let mut callbacks = this.callbacks.take();
        while let Some((callback, context)) = callbacks.pop() {
            call_with_context(thread, &event_loop, name!(thread, "call_soon"), [&callback, this.as_value(), &context])?;
        }
        Ok(())
    }

    /// Says that the exception has been seen, and returns it if there is one.
    fn outcome(&self, thread: &mut Thread, pending: &str) -> PyResult<Option<Obj<BaseException>>> {
        match self.stage.get() {
            Stage::Pending => Err(invalid_state(thread, pending)),
            Stage::Cancelled => self._make_cancelled_error(thread).and_then(|error| Err(thread.raise_object(error))),
            Stage::Finished => {
                self.is_unheard.set(false);
                Ok(self.exception.get())
            }
        }
    }

    /// Tells the loop of a fault that nobody else will hear of. `role` is what the loop calls this object.
    pub fn complain(
        this: &Obj<Future>,
        thread: &mut Thread,
        role: &str,
        message: &str,
        exception: Option<Obj<BaseException>>,
    ) -> PyResult<()> {
        let (facts, event_loop) = (Dict::new(thread), this.get_loop(thread)?);
        facts.define(thread, "message", message);
        facts.define(thread, role, this);
        exception.into_iter().for_each(|exception| facts.define(thread, "exception", exception));
        this.origin.get().into_iter().for_each(|origin| facts.define(thread, "source_traceback", origin));
        ops::call_method(thread, &event_loop, name!(thread, "call_exception_handler"), [facts.as_value()]).map(drop)
    }
}

pub fn undeletable<T>(thread: &Thread, value: Option<T>) -> PyResult<T> {
    value.ok_or_else(|| raise!(thread, AttributeError, "cannot delete attribute"))
}

#[methods]
impl Future {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Future> {
        Future::make(thread, class, class.is_subtype(Task::class()).then(Box::default))
    }

    pub fn __init__(
        &self,
        thread: &mut Thread,
        #[keyword]
        #[default(None)]
        r#loop: Option<Value>,
    ) -> PyResult<()> {
        let event_loop = r#loop.map_or_else(|| Asyncio::get_event_loop(thread), Ok)?;
        self.event_loop.set(Some(event_loop.clone()));
        self.stage.set(Stage::Pending);
        self.exception.set(None);
        self.is_unheard.set(false);
        if ops::call_method(thread, &event_loop, name!(thread, "get_debug"), [])?.to(thread)? && !thread.is_finalizing()
        {
            self.origin.set(Some(call_library(thread, "traceback", "extract_stack", [])?));
        }
        Ok(())
    }

    pub fn __del__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<()> {
        if !this.is_unheard.take() {
            return Ok(());
        }
        let message = format!("{} exception was never retrieved", this.as_value().class().name(thread));
        Future::complain(this, thread, "future", &message, this.exception.get())
    }

    fn __repr__(this: &Obj<Self>, thread: &mut Thread) -> PyResult {
        this.get_loop(thread)
            .and_then(|_| call_library(thread, "asyncio.base_futures", "_future_repr", [this.as_value()]))
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, parameters: &Value) -> PyResult {
        ops::generic_alias(thread, class, parameters)
    }

    fn __await__(this: Obj<Self>, thread: &mut Thread) -> PyResult<Obj<Waiting>> {
        this.get_loop(thread).map(|_| thread.make(Waiting(Field::new(Some(this)))))
    }

    fn __iter__(this: Obj<Self>, thread: &mut Thread) -> PyResult<Obj<Waiting>> {
        Future::__await__(this, thread)
    }

    /// Return the loop that the future belongs to.
    pub fn get_loop(&self, thread: &mut Thread) -> PyResult {
        self.event_loop.get().ok_or_else(|| raise!(thread, RuntimeError, "Future object is not initialized."))
    }

    /// Say whether there is a result or an exception, or the future was cancelled.
    pub fn done(&self) -> bool {
        self.stage.get() != Stage::Pending
    }

    /// Say whether the future was cancelled.
    fn cancelled(&self) -> bool {
        self.stage.get() == Stage::Cancelled
    }

    /// Return the result, or raise the exception.
    pub fn result(&self, thread: &mut Thread) -> PyResult {
        let Some(exception) = self.outcome(thread, "Result is not set.")? else { return Ok(self.result.get()) };
        exception.traceback.set(self.traceback.get());
        Err(thread.raise_object(exception))
    }

    /// Return the exception, or None if there is a result.
    fn exception(&self, thread: &mut Thread) -> PyResult<Option<Obj<BaseException>>> {
        self.outcome(thread, "Exception is not set.")
    }

    /// Give the future its result, and schedule its callbacks.
    pub fn set_result(this: &Obj<Self>, thread: &mut Thread, result: Value) -> PyResult<()> {
        this.check_pending(thread)?;
        this.result.set(result);
        Future::settle(this, thread, Stage::Finished)
    }

    /// Give the future an exception, and schedule its callbacks.
    pub fn set_exception(this: &Obj<Self>, thread: &mut Thread, exception: Value) -> PyResult<()> {
        this.check_pending(thread)?;
        let is_class = exception.downcast::<Type>().is_some_and(|class| class.is_subtype(BaseException::class()));
        let exception = if is_class { ops::call(thread, &exception, [])? } else { exception };
        let Ok(mut exception) = exception.into_obj::<BaseException>() else {
            bail!(thread, TypeError, "invalid exception object")
        };
        this.check_pending(thread)?;
        if exception.as_value().is_instance::<exc::StopIteration>() {
            let raised = raise!(
                thread,
                RuntimeError,
                "StopIteration interacts badly with generators and cannot be raised into a Future"
            );
            exception = thread.take_exception(thread.caused_by(raised, exception));
        }
        this.traceback.set(exception.traceback.get());
        this.exception.set(Some(exception));
        this.is_unheard.set(true);
        Future::settle(this, thread, Stage::Finished)
    }

    /// Cancel the future unless it is done, and say whether that happened.
    pub fn cancel(
        this: &Obj<Self>,
        thread: &mut Thread,
        #[named]
        #[default(None)]
        msg: Option<Value>,
    ) -> PyResult<bool> {
        this.get_loop(thread)?;
        this.is_unheard.set(false);
        if this.done() {
            return Ok(false);
        }
        this.cancel_message.set(msg);
        Future::settle(this, thread, Stage::Cancelled).map(|()| true)
    }

    /// Have the loop call a function with the future once that is done.
    pub fn add_done_callback(
        this: &Obj<Self>,
        thread: &mut Thread,
        r#fn: Value,
        #[keyword]
        #[default(None)]
        context: Option<Value>,
    ) -> PyResult<()> {
        let (event_loop, context) =
            (this.get_loop(thread)?, context.unwrap_or_else(|| contextvars::copy_current(thread)));
        if this.done() {
            return call_with_context(
                thread,
                &event_loop,
                name!(thread, "call_soon"),
                [&r#fn, this.as_value(), &context],
            );
        }
        this.callbacks.borrow_mut().push((r#fn, context));
        Ok(())
    }

    /// Remove a callback, and return how many times it had been added.
    fn remove_done_callback(&self, thread: &mut Thread, r#fn: &Value) -> PyResult<usize> {
        self.get_loop(thread)?;
        let (known, mut equal) = (Vec::from_iter(self.callbacks.borrow().iter().cloned()), Vec::new());
        for (callback, _) in known {
            equal.extend(ops::equal(thread, &callback, r#fn)?.then_some(callback));
        }
        let is_equal = |(callback, _): &(Value, Value)| equal.iter().any(|other| other.is(callback));
        Ok(std::iter::from_fn(|| self.callbacks.borrow_mut().remove(is_equal)).count())
    }

    pub fn _make_cancelled_error(&self, thread: &mut Thread) -> PyResult<Obj<BaseException>> {
        let known = if self.cancelled() { self.exception.take() } else { None };
        known.map_or_else(|| library_error(thread, "CancelledError", self.cancel_message.get().as_slice()), Ok)
    }

    #[getter]
    fn _state(&self, thread: &mut Thread) -> PyResult<&'static str> {
        self.get_loop(thread).map(|_| ["PENDING", "CANCELLED", "FINISHED"][self.stage.get() as usize])
    }

    #[getter]
    fn _loop(&self) -> Option<Value> {
        self.event_loop.get()
    }

    #[getter]
    fn _result(&self) -> Value {
        self.result.get()
    }

    #[getter]
    fn _exception(&self) -> Option<Obj<BaseException>> {
        self.exception.get().filter(|_| !self.cancelled())
    }

    #[getter]
    fn _source_traceback(&self) -> Option<Value> {
        self.origin.get()
    }

    #[getter]
    fn _callbacks(&self, thread: &mut Thread) -> Option<Vec<Value>> {
        Some(Vec::from_iter(self.callbacks.borrow().iter().map(|pair| thread.value(pair.clone()))))
            .filter(|pairs| !pairs.is_empty())
    }

    #[getter]
    fn _asyncio_awaited_by(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let waiters = Vec::from_iter(self.waiters.borrow().iter().cloned());
        (!waiters.is_empty()).then(|| Set::frozen_from(thread, &waiters).map(|set| thread.value(set))).transpose()
    }

    #[getter]
    fn _asyncio_future_blocking(&self) -> bool {
        self.is_blocking.get()
    }

    #[setter]
    fn set__asyncio_future_blocking(&self, thread: &mut Thread, #[optional] flag: Option<bool>) -> PyResult<()> {
        undeletable(thread, flag).map(|flag| self.is_blocking.set(flag))
    }

    #[getter]
    fn _log_traceback(&self) -> bool {
        self.is_unheard.get()
    }

    #[setter]
    fn set__log_traceback(&self, thread: &mut Thread, #[optional] flag: Option<bool>) -> PyResult<()> {
        if undeletable(thread, flag)? {
            bail!(thread, ValueError, "_log_traceback can only be set to False");
        }
        self.is_unheard.set(false);
        Ok(())
    }

    #[getter]
    fn _cancel_message(&self) -> Option<Value> {
        self.cancel_message.get()
    }

    #[setter]
    fn set__cancel_message(&self, thread: &mut Thread, #[optional] message: Option<Option<Value>>) -> PyResult<()> {
        undeletable(thread, message).map(|message| self.cancel_message.set(message))
    }
}
