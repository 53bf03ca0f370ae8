//! `send`, `throw` and `close`, and the methods that generators share with their relatives.

use super::{AsyncGenerator, Coroutine, Generator, State};
use crate::interpreter::resume;
use crate::prelude::*;
use crate::types::function::assigned;
use crate::types::{BaseException, Code, FrameObject, Traceback};

/// What came of resuming an iterator.
pub enum Step {
    Yield(Value),
    Return(Value),
}

/// Raises the `StopIteration` that carries `result`.
pub(crate) fn stop_with(thread: &Thread, result: Value) -> Raised {
    let args = if result.is_none() { Tuple::empty() } else { Tuple::new(thread, [result.clone()]) };
    let stop = BaseException::new(thread, exc::StopIteration::class(), args);
    stop.as_value().set_slot(0, result);
    thread.raise_object(stop)
}

impl Step {
    /// Sends `sent` into any iterator, as `yield from` does.
    pub fn send(thread: &mut Thread, iterator: &Value, sent: Value) -> PyResult<Step> {
        if let Some(generator) = iterator.downcast::<Generator>() {
            return generator.advance(thread, sent);
        } else if let Some(driver) = iterator.downcast::<super::asynchronous::Driver>() {
            return driver.send_in(thread, sent);
        }
        let item = match ops::native_next(thread, iterator.class()) {
            Some(next) if sent.is_none() => next(thread, iterator),
            _ if sent.is_none() && ops::is_iterator(thread, iterator) => {
                ops::call_special(thread, Special::Next, iterator, [])
            }
            _ => ops::call_method(thread, iterator, name!(thread, "send"), [&sent]).map(Some),
        };
        Step::of(thread, item)
    }

    fn of(thread: &Thread, item: PyResult<Option<Value>>) -> PyResult<Step> {
        match item {
            Ok(item) => Ok(item.map_or_else(|| Step::Return(Value::default()), Step::Yield)),
            Err(raised) => thread.catch::<exc::StopIteration>(raised).map(|stop| Step::Return(stop.as_value().slot(0))),
        }
    }

    /// As the result of `send` or `throw`.
    pub(super) fn into_item(self, thread: &Thread) -> PyResult {
        match self {
            Step::Yield(item) => Ok(item),
            Step::Return(result) => Err(stop_with(thread, result)),
        }
    }
}

/// The exception that the arguments of `throw` describe.
pub(super) fn thrown(
    thread: &mut Thread,
    class: &Value,
    value: Option<&Value>,
    traceback: Option<&Value>,
) -> PyResult<Obj<BaseException>> {
    check_signature(thread, "throw", value)?;
    described(thread, class, value, traceback)
}

pub(super) fn check_signature(thread: &mut Thread, method: &str, value: Option<&Value>) -> PyResult<()> {
    if value.is_some() {
        let message =
            format!("the (type, exc, tb) signature of {method}() is deprecated, use the single-arg signature instead.");
        thread.warn::<exc::DeprecationWarning>(1, &message)?;
    }
    Ok(())
}

pub(super) fn described(
    thread: &mut Thread,
    class: &Value,
    value: Option<&Value>,
    traceback: Option<&Value>,
) -> PyResult<Obj<BaseException>> {
    if traceback.is_some_and(|traceback| !traceback.class().is::<Traceback>()) {
        bail!(thread, TypeError, "throw() third argument must be a traceback object");
    }
    let exception =
        match (class.downcast::<BaseException>(), class.downcast::<Type>(), value.filter(|value| !value.is_none())) {
            (Some(instance), _, None) => instance.clone(),
            (Some(_), ..) => bail!(thread, TypeError, "instance exception may not have a separate value"),
            (_, Some(class), value) if class.has_payload::<BaseException>() => {
                match value.filter(|value| value.class().is_subtype(class)).and_then(Value::downcast::<BaseException>) {
                    Some(instance) => instance.clone(),
                    None => {
                        let args = value.map_or(&[][..], |value| {
                            value.downcast::<Tuple>().map_or(std::slice::from_ref(value), |args| args.items())
                        });
                        let raised = thread.raise_call(class, args);
                        thread.take_exception(raised)
                    }
                }
            }
            _ => bail!(
                thread,
                TypeError,
                "exceptions must be classes or instances deriving from BaseException, not {}",
                class.class()
            ),
        };
    if let Some(traceback) = traceback {
        exception.traceback.set(Some(traceback.clone()));
    }
    Ok(exception)
}

/// Passes `exception` on to the iterator that a generator is delegating to.
fn throw_into(thread: &mut Thread, delegate: &Value, exception: Obj<BaseException>, closes: bool) -> PyResult<Step> {
    if closes && exception.as_value().is_instance::<exc::GeneratorExit>() {
        match ops::lookup_attr(thread, delegate, name!(thread, "close")) {
            Ok(close) => drop(close.map(|close| ops::call(thread, &close, [])).transpose()?),
            Err(raised) => thread.report_ignored(raised, "closing generator", delegate),
        }
    } else if let Some(inner) = delegate.downcast::<Generator>() {
        return inner.throw_in(thread, exception, closes);
    } else if let Some(throw) = ops::lookup_attr(thread, delegate, name!(thread, "throw"))? {
        let item = ops::call(thread, &throw, [exception.as_value()]).map(Some);
        return Step::of(thread, item);
    }
    Err(thread.restore(exception))
}

impl Generator {
    pub(crate) fn noun(&self) -> &'static str {
        match self.kind() {
            class if class.is::<Coroutine>() => "coroutine",
            class if class.is::<AsyncGenerator>() => "async generator",
            _ => "generator",
        }
    }

    #[inline(always)]
    pub(crate) fn advance(&self, thread: &mut Thread, sent: Value) -> PyResult<Step> {
        if self.accepts(&sent) {
            resume::send(thread, self, sent)
        } else {
            self.refuse(thread).map(|()| Step::Return(Value::default()))
        }
    }

    /// Raises the reason why it cannot be resumed. A generator that is done has none, and just stays so.
    #[cold]
    fn refuse(&self, thread: &Thread) -> PyResult<()> {
        match self.state.get() {
            State::Running => bail!(thread, ValueError, "{} already executing", self.noun()),
            State::Done if self.kind().is::<Coroutine>() => {
                bail!(thread, RuntimeError, "cannot reuse already awaited coroutine")
            }
            State::Done => Ok(()),
            _ => bail!(thread, TypeError, "can't send non-None value to a just-started {}", self.noun()),
        }
    }

    /// Raises `exception` where the generator stands. If `closes`, a `GeneratorExit` closes what it delegates to.
    pub(super) fn throw_in(&self, thread: &mut Thread, exception: Obj<BaseException>, closes: bool) -> PyResult<Step> {
        if !self.accepts(Value::none()) {
            self.refuse(thread)?;
            return Err(thread.restore(exception));
        }
        let is_handling = self.frame().ip.get().slot().x.get() != 0;
        resume::interject(thread, self, |thread, delegate| {
            let step = match delegate {
                Some(delegate) => throw_into(thread, delegate, exception, closes),
                None => Err(thread.restore(exception)),
            };
            step.map_err(|raised| if is_handling { thread.raise_object(thread.take_exception(raised)) } else { raised })
        })
    }

    pub(crate) fn shut(&self, thread: &mut Thread) -> PyResult {
        if self.state.get() != State::Running && !self.has_cleanup() {
            self.finish();
            return Ok(Value::default());
        }
        let exit = BaseException::new(thread, exc::GeneratorExit::class(), Tuple::empty());
        match self.throw_in(thread, exit, true).catch::<exc::GeneratorExit>(thread)? {
            Some(Step::Yield(_)) => bail!(thread, RuntimeError, "{} ignored GeneratorExit", self.noun()),
            Some(Step::Return(result)) => Ok(result),
            None => Ok(Value::default()),
        }
    }

    /// Closes a generator that nothing refers to any more.
    pub(super) fn abandon(this: &Obj<Generator>, thread: &mut Thread) {
        if let Err(raised) = this.shut(thread) {
            thread.report_ignored(raised, "closing generator", this.as_value());
        }
    }

    pub(super) fn qualified_name(&self) -> Obj<Str> {
        self.qualname.get().unwrap_or_else(|| self.code.qualname.clone())
    }

    pub(super) fn frame_object(&self, thread: &Thread) -> Option<Obj<FrameObject>> {
        (self.state.get() != State::Done).then(|| self.frame().object(thread))
    }
}

macro_rules! shared_attributes {
    ($($class:ident: $frame:ident $code:ident $suspended:ident $delegate:ident),+) => {$(
        #[methods(naming)]
        impl $class {
            fn __repr__(this: &Obj<Generator>) -> String {
                format!("<{} object {} at {:#x}>", this.kind(), this.qualified_name(), this.as_value().id())
            }

            #[classmethod]
            fn __class_getitem__(class: &Type, thread: &mut Thread, parameters: &Value) -> PyResult {
                ops::generic_alias(thread, class, parameters)
            }

            #[getter]
            fn __name__(this: &Generator) -> Obj<Str> {
                this.name.get().unwrap_or_else(|| this.code.name.clone())
            }

            #[setter]
            fn set___name__(this: &Generator, thread: &mut Thread, #[optional] name: Option<&Value>) -> PyResult<()> {
                assigned(thread, name, "__name__", "a string object").map(|name| this.name.set(Some(name)))
            }

            #[getter]
            fn __qualname__(this: &Generator) -> Obj<Str> {
                this.qualified_name()
            }

            #[setter]
            fn set___qualname__(this: &Generator, thread: &mut Thread, #[optional] name: Option<&Value>) -> PyResult<()> {
                assigned(thread, name, "__qualname__", "a string object").map(|name| this.qualname.set(Some(name)))
            }

            #[getter]
            fn $frame(this: &Generator, thread: &mut Thread) -> Option<Obj<FrameObject>> {
                this.frame_object(thread)
            }

            #[getter]
            fn $code(this: &Generator) -> Obj<Code> {
                this.code.clone()
            }

            #[getter]
            fn $suspended(this: &Generator) -> bool {
                matches!(this.state.get(), State::Yielded | State::Delegating)
            }

            #[getter]
            fn $delegate(this: &Generator) -> Option<Value> {
                this.delegate()
            }
        }
    )+};
}

shared_attributes! {
    Generator: gi_frame gi_code gi_suspended gi_yieldfrom,
    Coroutine: cr_frame cr_code cr_suspended cr_await,
    AsyncGenerator: ag_frame ag_code ag_suspended ag_await
}

macro_rules! shared_methods {
    ($($class:ident: $running:ident),+) => {$(
        #[methods(resuming)]
        impl $class {
            /// Resume it with a value, and return what it yields next.
            fn send(this: &Generator, thread: &mut Thread, value: Value) -> PyResult {
                this.advance(thread, value)?.into_item(thread)
            }

            /// Raise an exception where it stands, and return what it yields next.
            pub(super) fn throw(this: &Generator, thread: &mut Thread, exception: &Value, #[optional] value: Option<&Value>, #[default(None)] traceback: Option<&Value>) -> PyResult {
                let exception = thrown(thread, exception, value, traceback)?;
                this.throw_in(thread, exception, true)?.into_item(thread)
            }

            /// Raise `GeneratorExit` where it stands.
            fn close(this: &Generator, thread: &mut Thread) -> PyResult {
                this.shut(thread)
            }

            #[getter]
            fn $running(this: &Generator) -> bool {
                this.state.get() == State::Running
            }
        }
    )+};
}

shared_methods!(Generator: gi_running, Coroutine: cr_running);

#[methods]
impl Generator {
    #[next]
    #[inline]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        match self.advance(thread, Value::default())? {
            Step::Return(result) if result.is_none() => Ok(None),
            step => step.into_item(thread).map(Some),
        }
    }

    fn __del__(this: &Obj<Generator>, thread: &mut Thread) {
        Generator::abandon(this, thread);
    }
}
