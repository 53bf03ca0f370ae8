//! Calls.

use super::{Cx, Flow, Then, bad_bytecode, expect};
use crate::class::TypeFlags;
use crate::interpreter::bind::{frame_for, parameter_named};
use crate::interpreter::frame::{Frame, Register};
use crate::interpreter::typed::calls::function_behind;
use crate::native::Native;
use crate::prelude::*;
use crate::types::{BoundMethod, Function};
use std::cmp::Reverse;

enum Started {
    Frame(Frame),
    /// The frame of the instance's `__init__`.
    Constructing(Frame, Value),
    Finished(Value),
}

/// The `__init__` of a class whose call does nothing but make a plain object and run that.
#[inline]
pub fn plain_initializer(thread: &Thread, class: &Type) -> Option<Obj<Function>> {
    let is_plain = class.has_payload::<Object>()
        && !class.has(TypeFlags::ABSTRACT)
        && class.inherits(thread, Special::New, Object::class())
        && (class.metaclass().is::<Type>() || class.metaclass().inherits(thread, Special::Call, Type::class()));
    is_plain.then(|| class.special(thread, Special::Init)?.into_obj().ok())?
}

/// Starts a call, whose first value is the callable.
fn start(thread: &mut Thread, values: &[Value], names: Option<&Tuple>) -> PyResult<Started> {
    thread.check_interrupts()?;
    let (callable, args) = (&values[0], Args::new(&values[1..], names));

    if let Some(function) = callable.exact::<Function>() {
        return frame_for(thread, function, None, args, Then::Store).map(Started::Frame);
    }
    if let Some(native) = callable.downcast::<Native>() {
        return thread.check_stack().and_then(|()| native.call(thread, args.values, names)).map(Started::Finished);
    }
    if let Some(method) = callable.exact::<BoundMethod>()
        && let Some(function) = method.function.exact::<Function>()
    {
        return frame_for(thread, function, Some(&method.receiver), args, Then::Store).map(Started::Frame);
    }
    if let Some(class) =
        callable.downcast::<Type>().filter(|class| class.metaclass().inherits(thread, Special::Call, Type::class()))
    {
        let Some(initializer) = plain_initializer(thread, class) else {
            return class.instantiate(thread, Args::new(values, names)).map(Started::Finished);
        };
        let instance = thread.make_as(class, Object).into();
        return frame_for(thread, &initializer, Some(&instance), args, Then::Construct)
            .map(|frame| Started::Constructing(frame, instance));
    }
    match callable.class().special(thread, Special::Call).map(Value::into_obj) {
        Some(Ok(method)) => frame_for(thread, &method, Some(callable), args, Then::Store).map(Started::Frame),
        Some(Err(method)) if ops::takes_receiver(&method) => {
            ops::call_on_first(thread, &method, values, names).map(Started::Finished)
        }
        _ => ops::call_args(thread, callable, args).map(Started::Finished),
    }
}

/// Releases the run, of `width` values, and goes on with the call.
#[inline(always)]
fn proceed(cx: Cx, thread: &mut Thread, width: usize, started: Started) -> Flow {
    cx.b.registers(width).iter().rev().for_each(|register| drop(register.take()));
    match started {
        Started::Frame(frame) => cx.enter(thread, frame, Then::Store),
        Started::Constructing(frame, instance) => {
            cx.b.register().init(instance);
            cx.enter(thread, frame, Then::Construct)
        }
        Started::Finished(result) => cx.store(result),
    }
}

/// The callable and the arguments in a run of `width`. A method call that has no receiver starts one further on.
#[inline(always)]
pub fn callable_and_arguments<'a>(cx: Cx, width: usize) -> &'a [Value] {
    &cx.b.values(width)[usize::from(width > 1 && cx.b.register().is_unbound())..]
}

#[inline(always)]
pub fn call(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let width = cx.c.index;
    let started = start(thread, callable_and_arguments(cx, width), None)?;
    Ok(proceed(cx, thread, width, started))
}

/// The length of the run of a call with keywords.
#[inline(always)]
pub fn keyword_call_width(cx: Cx) -> usize {
    usize::from(cx.x()) + 1 + usize::from(cx.c.marked)
}

#[inline(always)]
pub fn call_with_keywords(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let (width, names) = (keyword_call_width(cx), expect::<Tuple>(thread, cx.constant())?);
    let values = callable_and_arguments(cx, width);
    if names.len() >= values.len() {
        return Err(bad_bytecode(thread));
    }
    let started = start(thread, values, Some(&**names).filter(|names| !names.is_empty()))
        .inspect_err(|_| release_as_bound(thread, cx.b.registers(width), values.len(), names))?;
    Ok(proceed(cx, thread, width, started))
}

/// For a failed call of a Python function, which with its arguments is the last `count` of the `run`. Releases the
/// named ones as a typed call does, which has moved them into a frame: those that no parameter took, and then the last one's first.
#[cold]
fn release_as_bound(thread: &Thread, run: &[Register], count: usize, names: &Tuple) {
    let Some((callable, args)) = run[run.len() - count..].split_first() else { return };
    let Some((function, _)) = function_behind(thread, callable.as_value()) else { return };
    let Some(routine) = function.linked_routine() else { return };
    let named = args[args.len() - names.len()..].iter().zip(names.iter());
    let mut named: Vec<_> =
        named.map(|(arg, name)| (name.exact().and_then(|name| parameter_named(routine, name)), arg)).collect();
    named.sort_by_key(|(parameter, _)| parameter.map(Reverse));
    named.into_iter().for_each(|(_, argument)| argument.clear());
}

/// A callable as an error about its arguments names it.
fn describe(thread: &mut Thread, callable: &Value) -> PyResult<String> {
    let Some(name) = ops::lookup_attr(thread, callable, name!(thread, "__qualname__"))? else {
        return ops::str(thread, callable).map(|text| text.to_string());
    };
    let module = ops::lookup_attr(thread, callable, name!(thread, "__module__"))?
        .filter(|module| !module.is_none() && !module.is_text("builtins"));
    let module = module.map(|module| ops::str(thread, &module)).transpose()?.map(|module| format!("{module}."));
    Ok(format!("{}{}()", module.unwrap_or_default(), ops::str(thread, &name)?))
}

#[inline(always)]
pub fn call_spreading(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let width = 2 + usize::from(cx.x());
    let started = start_spreading(thread, cx.b.values(width))?;
    Ok(proceed(cx, thread, width, started))
}

/// `run` has the callable, an iterable of arguments, and perhaps a mapping of keywords.
#[inline(always)]
fn start_spreading(thread: &mut Thread, run: &[Value]) -> PyResult<Started> {
    let callable = &run[0];
    let gathered;
    let keywords = match run.get(2) {
        Some(mapping) if !mapping.class().is::<Dict>() => {
            gathered = Dict::new(thread);
            merge_mapping(thread, &gathered, mapping, callable).map(|()| Some(&gathered))?
        }
        dict => dict.and_then(Value::exact::<Dict>),
    };
    // Iterating could change the keywords, which count as they were before.
    let snapshot;
    let keywords = match keywords.filter(|keywords| keywords.len(thread) > 0) {
        Some(keywords) if ops::plain_items(thread, &run[1]).is_none() => {
            snapshot = Dict::new(thread);
            snapshot.merge(thread, keywords.as_value()).map(|()| Some(&snapshot))?
        }
        keywords => keywords,
    };
    if !run[1].class().is::<Tuple>() && !ops::is_iterable(thread, &run[1]) {
        let callable = describe(thread, callable)?;
        bail!(thread, TypeError, "{callable} argument after * must be an iterable, not {}", run[1].class());
    }
    let positional = ops::to_tuple(thread, &run[1])?;
    thread.check_size(positional.len(), size_of::<Value>())?;
    match (keywords, callable.exact::<Function>()) {
        (None, Some(function)) => {
            thread.check_interrupts()?;
            frame_for(thread, function, None, Args::new(&positional, None), Then::Store).map(Started::Frame)
        }
        (None, None) => Value::with_prefix(callable, &positional, |values| start(thread, values, None)),
        (Some(keywords), _) => {
            let mut values = Vec::with_capacity(1 + positional.len() + keywords.len(thread));
            values.extend(run[..1].iter().chain(positional.iter()).cloned());
            let names = ops::spread_keywords(thread, keywords, &mut values)?;
            start(thread, &values, names.as_deref())
        }
    }
}

#[inline(always)]
pub fn merge_keywords(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let keywords = expect::<Dict>(thread, &cx.a)?;
    match cx.b.exact::<Dict>() {
        Some(more) if more.len(thread) == 0 => {}
        Some(_) if keywords.len(thread) == 0 => keywords.merge(thread, &cx.b)?,
        _ => merge_mapping(thread, keywords, &cx.b, &cx.c)?,
    }
    Ok(cx.done())
}

/// Adds the items of `mapping` to the keywords for `callable`.
fn merge_mapping(thread: &mut Thread, keywords: &Dict, mapping: &Value, callable: &Value) -> PyResult<()> {
    let Some(keys) = ops::lookup_attr(thread, mapping, name!(thread, "keys"))? else {
        let callable = describe(thread, callable)?;
        bail!(thread, TypeError, "{callable} argument after ** must be a mapping, not {}", mapping.class());
    };
    let keys = ops::call(thread, &keys, [])?;
    for key in ops::collect(thread, &keys)? {
        if keywords.contains(thread, &key)? {
            let (callable, key) = (describe(thread, callable)?, ops::str(thread, &key)?);
            bail!(thread, TypeError, "{callable} got multiple values for keyword argument '{key}'");
        }
        let value = ops::get_item(thread, mapping, &key)?;
        keywords.set(thread, key, value)?;
    }
    Ok(())
}
