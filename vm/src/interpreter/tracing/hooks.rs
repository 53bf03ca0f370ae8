//! The functions of `sys.settrace` and `sys.setprofile`, which hear of events in their own terms.

use super::watch::any_of;
use super::{Event, Interest};
use crate::interpreter::frame::Frame;
use crate::native::{Native, NativeKind};
use crate::prelude::*;
use crate::types::{BaseException, BoundMethod};
use std::cell::Cell;

const CALLS: Interest = {
    use Event::*;
    any_of([PY_START, PY_RESUME, PY_THROW, PY_RETURN, PY_YIELD, PY_UNWIND])
};
/// What a trace function hears of, and what a profile function does.
pub(super) const TRACED: Interest = CALLS | any_of([Event::LINE, Event::RAISE, Event::STOP_ITERATION]);
pub(super) const PROFILED: Interest = CALLS | Event::CALL.bit();

#[derive(Default)]
pub struct Hooks {
    pub(super) trace: Field<Option<Value>>,
    pub(super) profile: Field<Option<Value>>,
    /// The event that the thread is telling of. There are no others meanwhile.
    pub(super) telling: Cell<Option<Event>>,
    /// The frame whose new line that is, if it is one.
    pub(super) stepping: Cell<Option<Frame>>,
}

/// What tracing keeps in a frame object.
#[derive(Default, Trace)]
pub struct FrameHooks {
    pub trace: Field<Option<Value>>,
    pub skips_lines: Cell<bool>,
    pub traces_opcodes: Cell<bool>,

    /// The callable and the first argument of a call in progress that is not of a Python function.
    pub(super) calling: Field<Option<Obj<Tuple>>>,
    pub(super) calling_at: Cell<usize>,
}

impl Thread {
    pub fn trace_function(&self) -> Option<Value> {
        self.hooks.trace.get()
    }

    pub fn profile_function(&self) -> Option<Value> {
        self.hooks.profile.get()
    }

    pub fn set_trace_function(&mut self, function: Option<Value>, in_all_threads: bool) {
        self.set_hook(|hooks| &hooks.trace, function, in_all_threads);
    }

    pub fn set_profile_function(&mut self, function: Option<Value>, in_all_threads: bool) {
        self.set_hook(|hooks| &hooks.profile, function, in_all_threads);
    }

    fn set_hook(&mut self, hook: fn(&Hooks) -> &Field<Option<Value>>, function: Option<Value>, in_all_threads: bool) {
        if in_all_threads {
            self.change_others(|other| hook(&other.hooks).set(function.clone()));
        }
        hook(&self.hooks).set(function);
        self.update_tracing();
    }

    pub(crate) fn with_events_held<T>(&mut self, event: Event, action: impl FnOnce(&mut Thread) -> T) -> T {
        self.while_telling(Some(event), action)
    }

    /// Runs `action` with events on, even inside a trace function.
    pub fn with_events_released<T>(&mut self, action: impl FnOnce(&mut Thread) -> T) -> T {
        self.while_telling(None, action)
    }

    fn while_telling<T>(&mut self, event: Option<Event>, action: impl FnOnce(&mut Thread) -> T) -> T {
        let outer = self.hooks.telling.replace(event);
        let result = action(self);
        self.hooks.telling.set(outer);
        result
    }
}

fn call(
    thread: &mut Thread,
    function: &Value,
    frame: Frame,
    event: Event,
    name: &Obj<Str>,
    argument: &Value,
) -> PyResult {
    let frame = frame.object(thread);
    thread.with_events_held(event, |thread| ops::call(thread, function, [frame.as_value(), name.as_value(), argument]))
}

pub(super) fn tell_tracer(thread: &mut Thread, frame: Frame, event: Event, details: &[Value]) -> PyResult<()> {
    let Some(global) = thread.hooks.trace.get() else { return Ok(()) };
    let starts = matches!(event, Event::PY_START | Event::PY_RESUME | Event::PY_THROW);
    let own = frame.existing_object().map(|object| &object.hooks);
    let Some(function) = (if starts { Some(global) } else { own.and_then(|own| own.trace.get()) }) else {
        return Ok(());
    };
    let (name, argument) = match (event, details) {
        _ if starts => (name!(thread, "call"), Value::default()),
        (Event::LINE, _) if own.is_some_and(|own| !own.skips_lines.get()) => (name!(thread, "line"), Value::default()),
        (Event::INSTRUCTION, _) if own.is_some_and(|own| own.traces_opcodes.get()) => {
            (name!(thread, "opcode"), Value::default())
        }
        (Event::PY_RETURN | Event::PY_YIELD, [value]) => (name!(thread, "return"), value.clone()),
        (Event::PY_UNWIND, _) => (name!(thread, "return"), Value::default()),
        (Event::RAISE | Event::STOP_ITERATION, [exception]) => {
            let traceback = exception.downcast::<BaseException>().and_then(|exception| exception.traceback.get());
            (
                name!(thread, "exception"),
                thread.value((exception.class().to_value(), exception.clone(), traceback.unwrap_or_default())),
            )
        }
        _ => return Ok(()),
    };
    let (answer, object) = (call(thread, &function, frame, event, name, &argument), frame.object(thread));
    match answer {
        Ok(answer) if answer.is_none() => {}
        Ok(answer) => object.hooks.trace.set(Some(answer)),
        Err(_) => {
            object.hooks.trace.set(None);
            thread.set_trace_function(None, false);
            return answer.map(drop);
        }
    }
    Ok(())
}

/// The callable as a profile function is shown it, if it is a built-in function or method.
fn as_built_in(thread: &mut Thread, callable: &Value, first: &Value) -> PyResult<Option<Value>> {
    let callable = callable.exact::<BoundMethod>().map_or(callable, |method| &method.function);
    match callable.downcast::<Native>() {
        Some(_) if callable.class().to_string().contains("wrapper") => Ok(None),
        Some(native) if native.receiver.is_none() && native.info.kind == NativeKind::Method => {
            let is_receiver = native.info.owner().is_some_and(|owner| first.class().is_subtype(owner));
            let is_given = !first.is(&thread.tools().markers(thread)[1]);
            (is_receiver && is_given).then(|| ops::bind(thread, callable, Some(first), first.class())).transpose()
        }
        native => Ok(native.map(|_| callable.clone())),
    }
}

pub(super) fn tell_profiler(thread: &mut Thread, frame: Frame, event: Event, details: &[Value]) -> PyResult<()> {
    let Some(function) = thread.hooks.profile.get() else { return Ok(()) };
    let (name, argument) = match (event, details) {
        (Event::PY_START | Event::PY_RESUME | Event::PY_THROW, _) => (name!(thread, "call"), Some(Value::default())),
        (Event::PY_RETURN | Event::PY_YIELD, [value]) => (name!(thread, "return"), Some(value.clone())),
        (Event::PY_UNWIND, _) => (name!(thread, "return"), Some(Value::default())),
        (Event::CALL, [callable, first]) => (name!(thread, "c_call"), as_built_in(thread, callable, first)?),
        (Event::C_RETURN, [callable, first]) => (name!(thread, "c_return"), as_built_in(thread, callable, first)?),
        (Event::C_RAISE, [callable, first]) => (name!(thread, "c_exception"), as_built_in(thread, callable, first)?),
        _ => return Ok(()),
    };
    let Some(argument) = argument else { return Ok(()) };
    call(thread, &function, frame, event, name, &argument)
        .map(drop)
        .inspect_err(|_| thread.set_profile_function(None, false))
}
