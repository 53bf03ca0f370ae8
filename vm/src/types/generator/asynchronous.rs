//! Asynchronous generators, and the awaitables that drive them.

use super::protocol::thrown;
use super::{Generator, State, Step};
use crate::prelude::*;
use crate::types::BaseException;
use std::cell::Cell;

/// What `sys.set_asyncgen_hooks` sets. It is reached by [`Thread::state`].
#[derive(Default)]
pub struct AsyncHooks {
    pub first_iteration: Field<Option<Value>>,
    pub finalizer: Field<Option<Value>>,
}

#[derive(Default)]
pub(super) struct Progress {
    hooked: Cell<bool>,
    /// Whether an awaitable has started and not yet reached the next item.
    busy: Cell<bool>,
    closed: Cell<bool>,
}

#[class(name = "async_generator", payload = Generator, weakrefs, finalizer, groups = [naming])]
pub struct AsyncGenerator;

#[derive(Trace)]
enum Request {
    Send(Value),
    /// The arguments of `athrow`, which are checked only when it is awaited.
    Throw(Obj<Tuple>),
    Close,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    New,
    Started,
    Spent,
}

/// The awaitable of `__anext__` and `asend`.
#[class(name = "async_generator_asend", finalizer, manual_trace, groups = [driving])]
pub struct Driver {
    generator: Obj<Generator>,
    request: Request,
    stage: Cell<Stage>,
}

/// The awaitable of `athrow` and `aclose`.
#[class(name = "async_generator_athrow", payload = Driver, finalizer, groups = [driving])]
pub struct ThrowDriver;

impl Trace for Driver {
    const HOLDS_VALUES: bool = true;

    fn trace(&self, visitor: &mut crate::Visitor) {
        self.generator.trace(visitor);
        self.request.trace(visitor);
    }

    fn sever(&mut self) {
        self.request.sever();
    }

    #[inline]
    fn needs_finalizer(&self) -> bool {
        self.stage.get() == Stage::New
    }
}

impl Driver {
    fn warn_unawaited(&self, thread: &mut Thread) -> PyResult<()> {
        let method = match self.request {
            _ if !self.needs_finalizer() => return Ok(()),
            Request::Send(_) => "asend",
            Request::Throw(_) => "athrow",
            Request::Close => "aclose",
        };
        thread.warn::<exc::RuntimeWarning>(
            1,
            &format!("coroutine method '{method}' of '{}' was never awaited", self.generator.qualified_name()),
        )
    }

    fn start(thread: &mut Thread, generator: Obj<Generator>, request: Request) -> PyResult<Obj<Driver>> {
        if !generator.asynchronous.hooked.replace(true) {
            let hooks = thread.local::<AsyncHooks>();
            generator.finalizer.set(hooks.finalizer.get());
            if let Some(hook) = hooks.first_iteration.get() {
                ops::call(thread, &hook, [generator.as_value()])?;
            }
        }
        let class = if matches!(request, Request::Send(_)) { Driver::class() } else { ThrowDriver::class() };
        Ok(thread.make_as(class, Driver { generator, request, stage: Cell::new(Stage::New) }))
    }

    /// Checks that the generator can be driven, and says whether this is the first time.
    fn claim(&self, thread: &Thread) -> PyResult<bool> {
        let (methods, prefix) = match self.request {
            Request::Send(_) => ("__anext__()/asend()", "anext(): "),
            Request::Throw(_) => ("aclose()/athrow()", "athrow(): "),
            Request::Close => ("aclose()/athrow()", "aclose(): "),
        };
        match self.stage.replace(Stage::Spent) {
            Stage::Spent => bail!(thread, RuntimeError, "cannot reuse already awaited {methods}"),
            Stage::New if self.generator.asynchronous.busy.get() => {
                bail!(thread, RuntimeError, "{prefix}asynchronous generator is already running")
            }
            stage => Ok(stage == Stage::New),
        }
    }

    /// Passes on what the generator awaits, and ends this awaitable on anything else.
    fn drive(&self, thread: &mut Thread, resume: impl FnOnce(&mut Thread) -> PyResult<Step>) -> PyResult<Step> {
        let (progress, is_closing) = (&self.generator.asynchronous, matches!(self.request, Request::Close));
        self.stage.set(Stage::Started);
        progress.busy.set(true);
        let step = match resume(thread) {
            Ok(Step::Yield(awaited)) if self.generator.state.get() == State::Delegating => {
                return Ok(Step::Yield(awaited));
            }
            step => step,
        };
        self.stage.set(Stage::Spent);
        progress.busy.set(false);
        let error = match step {
            Ok(Step::Yield(_)) if is_closing => bail!(thread, RuntimeError, "async generator ignored GeneratorExit"),
            Ok(Step::Yield(item)) => return Ok(Step::Return(item)),
            Ok(Step::Return(_)) => BaseException::new(thread, exc::StopAsyncIteration::class(), Tuple::empty()),
            Err(raised) => thread.take_exception(raised),
        };
        let is_end = error.as_value().is_instance::<exc::StopAsyncIteration>()
            || error.as_value().is_instance::<exc::GeneratorExit>();
        progress.closed.update(|closed| closed || is_end);
        if is_end && is_closing { Ok(Step::Return(Value::default())) } else { Err(thread.restore(error)) }
    }

    pub(super) fn send_in(&self, thread: &mut Thread, sent: Value) -> PyResult<Step> {
        let (generator, is_first) = (&self.generator, self.claim(thread)?);
        let exception = match &self.request {
            Request::Send(value) if is_first && sent.is_none() => {
                return self.drive(thread, |thread| generator.advance(thread, value.clone()));
            }
            Request::Throw(_) | Request::Close if generator.state.get() == State::Done => {
                return Ok(Step::Return(Value::default()));
            }
            Request::Throw(args) if is_first => super::protocol::described(
                thread,
                &args[0],
                Some(&args[1]),
                Some(&args[2]).filter(|given| !given.is_none()),
            )?,
            Request::Close if is_first => BaseException::new(thread, exc::GeneratorExit::class(), Tuple::empty()),
            _ => return self.drive(thread, |thread| generator.advance(thread, sent)),
        };
        if generator.asynchronous.closed.get() {
            return Err(thread.raise_with::<exc::StopAsyncIteration>(&[]));
        } else if !sent.is_none() {
            self.stage.set(Stage::New);
            bail!(thread, RuntimeError, "can't send non-None value to a just-started coroutine");
        }
        generator.asynchronous.closed.set(matches!(self.request, Request::Close));
        self.drive(thread, |thread| generator.throw_in(thread, exception, false))
    }

    fn throw_in(&self, thread: &mut Thread, exception: Obj<BaseException>) -> PyResult {
        self.claim(thread)?;
        self.drive(thread, |thread| self.generator.throw_in(thread, exception, true))?.into_item(thread)
    }
}

macro_rules! driver_methods {
    ($($class:ident),+) => {$(
        #[methods(driving)]
        impl $class {
            fn __await__(this: Value) -> Value {
                this
            }

            fn __del__(this: &Driver, thread: &mut Thread) -> PyResult<()> {
                this.warn_unawaited(thread)
            }

            #[next]
            fn next(this: &Driver, thread: &mut Thread) -> PyResult<Option<Value>> {
                this.send_in(thread, Value::default())?.into_item(thread).map(Some)
            }

            /// Resume the generator with a value.
            fn send(this: &Driver, thread: &mut Thread, value: Value) -> PyResult {
                this.send_in(thread, value)?.into_item(thread)

            }

            /// Raise an exception in the generator.
            fn throw(this: &Driver, thread: &mut Thread, exception: &Value, #[optional] value: Option<&Value>, #[default(None)] traceback: Option<&Value>) -> PyResult {
                let exception = thrown(thread, exception, value, traceback)?;
                this.throw_in(thread, exception)
            }

            /// Raise `GeneratorExit` in the generator, unless this awaitable is spent.
            fn close(this: &Driver, thread: &mut Thread) -> PyResult<()> {
                if this.stage.get() == Stage::Spent {
                    return Ok(());
                }
                let outcome = this.throw_in(thread, BaseException::new(thread, exc::GeneratorExit::class(), Tuple::empty()));
                let outcome = outcome.catch::<exc::GeneratorExit>(thread).catch::<exc::StopIteration>(thread);
                match outcome.catch::<exc::StopAsyncIteration>(thread)?.flatten().flatten() {
                    Some(_) => bail!(thread, RuntimeError, "coroutine ignored GeneratorExit"),
                    None => Ok(()),
                }
            }
        }
    )+};
}

driver_methods!(Driver, ThrowDriver);

#[methods]
impl AsyncGenerator {
    fn __aiter__(this: Value) -> Value {
        this
    }

    pub(crate) fn __anext__(this: Obj<Generator>, thread: &mut Thread) -> PyResult<Obj<Driver>> {
        Driver::start(thread, this, Request::Send(Value::default()))
    }

    /// Make an awaitable that resumes the generator with a value.
    fn asend(this: Obj<Generator>, thread: &mut Thread, value: Value) -> PyResult<Obj<Driver>> {
        Driver::start(thread, this, Request::Send(value))
    }

    /// Make an awaitable that raises an exception in the generator.
    fn athrow(
        this: Obj<Generator>,
        thread: &mut Thread,
        exception: &Value,
        #[optional] value: Option<&Value>,
        #[default(None)] traceback: Option<&Value>,
    ) -> PyResult<Obj<Driver>> {
        super::protocol::check_signature(thread, "athrow", value)?;
        let args = [Some(exception), value, traceback].map(|given| given.cloned().unwrap_or_default());
        Driver::start(thread, this, Request::Throw(Tuple::new(thread, args)))
    }

    /// Make an awaitable that raises `GeneratorExit` in the generator.
    fn aclose(this: Obj<Generator>, thread: &mut Thread) -> PyResult<Obj<Driver>> {
        Driver::start(thread, this, Request::Close)
    }

    fn __del__(this: &Obj<Generator>, thread: &mut Thread) {
        let finalizer = this.finalizer.get().filter(|_| !this.asynchronous.closed.get());
        match finalizer.map(|finalizer| ops::call(thread, &finalizer, [this.as_value()])) {
            Some(Ok(_)) => {}
            Some(Err(raised)) => thread.report_ignored(raised, "finalizing generator", this.as_value()),
            None => Generator::abandon(this, thread),
        }
    }

    #[getter]
    fn ag_running(this: &Generator) -> bool {
        this.asynchronous.busy.get()
    }
}
