//! Coroutines, and what can be awaited.

use super::{Generator, State};
use crate::interpreter::frame::Frame;
use crate::prelude::*;
use pyvm_opcodes::CodeFlags;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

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

    fn __del__(this: &Obj<Generator>, thread: &mut Thread) {
        if this.state.get() != State::Created {
            return Generator::abandon(this, thread);
        }
        // The library's function adds the origin. Importing it is worth the time only if there is one.
        let is_wanted =
            this.finalizer.is_some() || thread.modules().get_name(thread, name!(thread, "warnings")).is_some();
        let warn = is_wanted
            .then(|| {
                thread
                    .import_from("warnings", "_warn_unawaited_coroutine")
                    .catch::<exc::Exception>(thread)
                    .ok()
                    .flatten()
            })
            .flatten();
        match warn.map(|warn| ops::call(thread, &warn, [this.as_value()])) {
            Some(Ok(_)) => return,
            Some(Err(raised)) => {
                let error = thread.take_exception(raised);
                let has_warned = error.as_value().is_instance::<exc::RuntimeWarning>();
                thread.report_ignored(thread.restore(error), "finalizing coroutine", this.as_value());
                if has_warned {
                    return;
                }
            }
            None => {}
        }
        if let Err(raised) =
            thread.warn::<exc::RuntimeWarning>(1, &format!("coroutine '{}' was never awaited", this.qualified_name()))
        {
            thread.report_ignored(raised, "finalizing coroutine", this.as_value());
        }
    }

    /// The file, line and function of each frame that led to the coroutine's making, if that was tracked.
    #[getter]
    fn cr_origin(this: &Generator) -> Option<Value> {
        this.finalizer.get()
    }
}

/// Whether any thread has ever asked for origins. Until then, making a coroutine looks no further.
pub(super) static TRACKS_ORIGINS: AtomicBool = AtomicBool::new(false);

/// How many frames a coroutine remembers of where it was made. It is reached by [`Thread::local`].
#[derive(Default)]
pub struct OriginDepth(Cell<usize>);

impl OriginDepth {
    pub fn get(&self) -> usize {
        self.0.get()
    }

    pub fn set(&self, depth: usize) {
        self.0.set(depth);
        TRACKS_ORIGINS.fetch_or(depth > 0, Relaxed);
    }
}

/// The `cr_origin` of a coroutine that `caller` is making.
#[cold]
#[inline(never)]
pub(super) fn origin(thread: &Thread, caller: Option<Frame>) -> Option<Value> {
    let depth = Some(thread.local::<OriginDepth>().get()).filter(|&depth| depth > 0)?;
    let frames =
        std::iter::successors(caller.map(|caller| caller.object(thread)), |frame| frame.f_back(thread)).take(depth);
    let places = frames.map(|frame| thread.value((frame.code.filename.get(), frame.f_lineno(), &frame.code.name)));
    Some(Tuple::from_vec(thread, places.collect()).into())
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
