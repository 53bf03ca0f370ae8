//! Calls, and the operators that are calls of methods written in Python.
//!
//! The guards of a call read the function itself, so a site stays right when that function's code or defaults change.

use super::{Cx, Flow, Then, cached, containers, require, unchanged};
use crate::interpreter::bind;
use crate::interpreter::context::At;
use crate::interpreter::frame::{Frame, Register};
use crate::interpreter::generic::calls::{keyword_call_width, plain_initializer};
use crate::interpreter::routine::Routine;
use crate::native::Native;
use crate::prelude::*;
use crate::types::{BoundMethod, Function};

/// The callable and the arguments, in a run of `width`.
#[inline(always)]
fn run<'a>(cx: Cx, thread: &Thread, width: usize) -> Option<(&'a Register, &'a [Register])> {
    require(!thread.heap().is_interrupted() && (!cx.b.marked || cx.b.register().is_unbound()))?;
    let first = cx.b.index + usize::from(cx.b.marked);
    Some((cx.at.frame.register(first), cx.at.frame.registers(first + 1, width - 1 - usize::from(cx.b.marked))))
}

#[inline(always)]
fn value(register: &Register) -> &Value {
    &Register::as_values(std::slice::from_ref(register))[0]
}

#[inline(always)]
fn move_arguments(args: &[Register], frame: Frame, first: usize) {
    for (index, argument) in args.iter().enumerate() {
        frame.register(first + index).init(argument.take());
        super::super::dispatch::keep_apart();
    }
}

#[inline(always)]
fn call_python(
    cx: Cx,
    thread: &mut Thread,
    width: usize,
    routine_of: impl FnOnce(&Function, usize) -> Option<*const Routine>,
) -> Option<Flow> {
    let (callable, args) = run(cx, thread, width)?;
    // SAFETY: the function keeps its routine alive.
    let routine = unsafe { &*routine_of(value(callable).exact::<Function>()?, args.len())? };
    let frame = thread.stack.try_push(callable.word(), routine, Then::Store)?;
    std::mem::forget(callable.take());
    move_arguments(args, frame, 0);
    Some(cx.enter_at(thread, At { ip: routine.entry.start, frame }, Then::Store))
}

/// For the routine that the site met, whose identifier is the version. Taking its address from the cache lets the
/// processor start on the callee before the function has been loaded.
#[inline(always)]
pub fn python_with<const COUNT: usize>(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    call_python(cx, thread, 1 + COUNT + usize::from(cx.b.marked), |function, _| {
        (function.entry().id == cx.slot().version.get())
            .then(|| std::ptr::with_exposed_provenance(cx.slot().cache.get() as usize))
    })
}

/// For any function that takes exactly these arguments.
#[inline(always)]
pub fn python(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    call_python(cx, thread, cx.c.index, |function, count| function.routine_taking(count).map(std::ptr::from_ref))
}

/// A frame for a function that something else owns, and that takes exactly `count` arguments.
#[inline(always)]
pub fn push_borrowed(thread: &mut Thread, function: &Obj<Function>, count: usize, then: Then) -> Option<Frame> {
    require(!thread.heap().is_interrupted())?;
    let frame = thread.stack.try_push(function.as_value().word(), function.routine_taking(count)?, then)?;
    std::mem::forget(function.clone());
    Some(frame)
}

#[inline(always)]
pub fn bound_python(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let (callable, args) = run(cx, thread, cx.c.index)?;
    let method = value(callable).exact::<BoundMethod>()?;
    let frame = push_borrowed(thread, method.function.exact()?, 1 + args.len(), Then::Store)?;
    frame.register(0).init(method.receiver.clone());
    move_arguments(args, frame, 1);
    let Flow::Go(at, [_, second, third]) = cx.enter(thread, frame, Then::Store) else { unreachable!() };
    Some(Flow::Go(at, [callable.take().into_word(), second, third]))
}

/// The routine of a function that has run before, and that has no `*` or `**` parameter but room for `count` more.
#[inline(always)]
fn routine_with_room<'a>(function: &Function, count: usize) -> Option<&'a Routine> {
    let collects = pyvm_opcodes::CodeFlags::VARARGS | pyvm_opcodes::CodeFlags::VAR_KEYWORDS;
    function
        .linked_routine()
        .filter(|routine| count <= routine.code().arg_count.into() && !routine.code().flags.intersects(collects))
}

/// Goes into a frame whose given arguments are in place, once the others have their defaults.
#[inline(always)]
fn enter_with_defaults(cx: Cx, thread: &mut Thread, frame: Frame, given: usize, then: Then) -> PyResult<Flow> {
    let outcome = if frame.routine().entry.plain_parameters as usize == given {
        Ok(())
    } else {
        bind::fill_defaults(thread, frame)
    };
    bind::abandon_on_error(thread, frame, outcome).map(|frame| cx.enter(thread, frame, then))
}

#[inline(always)]
pub fn python_with_defaults(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let (callable, args) = run(cx, thread, cx.c.index)?;
    let routine = routine_with_room(value(callable).exact::<Function>()?, args.len())?;
    let frame = thread.stack.try_push(callable.word(), routine, Then::Store)?;
    std::mem::forget(callable.take());
    move_arguments(args, frame, 0);
    Some(enter_with_defaults(cx, thread, frame, args.len(), Then::Store))
}

/// The version is that of the routine, and the cache has a byte for each argument: the parameter that it is for.
#[inline(always)]
pub fn python_with_keywords(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let (callable, args) = run(cx, thread, keyword_call_width(cx))?;
    let routine = value(callable)
        .exact::<Function>()?
        .linked_routine()
        .filter(|routine| routine.entry.id == cx.slot().version.get())?;
    let frame = thread.stack.try_push(callable.word(), routine, Then::Store)?;
    std::mem::forget(callable.take());
    args.iter()
        .zip(cx.slot().cache.get().to_le_bytes())
        .for_each(|(argument, parameter)| frame.register(parameter.into()).init(argument.take()));
    Some(enter_with_defaults(cx, thread, frame, args.len(), Then::Store))
}

#[inline(always)]
pub fn class(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let (callable, args) = run(cx, thread, cx.c.index)?;
    let class = value(callable).downcast::<Type>()?;
    // The version is that of a class with no metaclass, whose `__init__` is cached.
    let is_known = class.version() == cx.slot().version.get() && class.metaclass().is::<Type>();
    let initializer =
        if is_known { cached(cx).exact::<Function>()?.clone() } else { plain_initializer(thread, class)? };
    let routine = routine_with_room(&initializer, 1 + args.len())?;
    let frame = thread.stack.try_push(initializer.as_value().word(), routine, Then::Construct)?;
    std::mem::forget(initializer);
    let instance = Value::from(thread.make_as(class, Object));
    frame.register(0).init(instance.clone());
    move_arguments(args, frame, 1);
    drop(callable.take());
    cx.b.register().init(instance);
    Some(enter_with_defaults(cx, thread, frame, 1 + args.len(), Then::Construct))
}

/// For a built-in class. Its call cannot be overridden, and the run is just what its `__new__` takes.
#[inline(always)]
pub fn native_class(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let (callable, _) = run(cx, thread, cx.c.index)?;
    let class = value(callable).exact::<Type>().filter(|class| !class.has(crate::class::TypeFlags::HEAP))?;
    let args = Args::new(&cx.b.values(cx.c.index)[usize::from(cx.b.marked)..], None);
    Some(class.instantiate(thread, args).map(|instance| cx.store_after_run(cx.c.index, instance)))
}

#[inline(always)]
pub fn native(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let (callable, args) = run(cx, thread, cx.c.index)?;
    let native = value(callable).downcast::<Native>()?;
    let result = match &native.receiver {
        None => (native.function)(thread, Register::as_values(args), None),
        // The receiver takes the callable's place, in front of the arguments.
        Some(receiver) => {
            let function = native.function;
            drop(callable.replace(receiver.clone()));
            function(thread, &cx.b.values(cx.c.index)[usize::from(cx.b.marked)..], None)
        }
    };
    Some(result.map(|result| cx.store_after_run(cx.c.index, result)))
}

#[inline(always)]
pub fn len(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let [callable, argument] = cx.b.registers(2) else { return None };
    require(callable.word().bits() == cx.slot().cache.get())?;
    let len = crate::value::SmallInt::wrapping(ops::plain_len(thread, value(argument))? as i64);
    // The callable is immortal, so it can stay where it is.
    let spent = argument.take().into_word();
    Some(Flow::Go(cx.at.next(), [spent, cx.a.write(Value::from_small_int(len)), crate::value::Word::VACANT]))
}

#[inline(always)]
pub fn list_append(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let [method, list, item] = cx.b.registers(3) else { return None };
    require(method.word().bits() == cx.slot().cache.get())?;
    containers::push(thread, value(list), || item.take())?;
    let spent = list.take().into_word();
    Some(Flow::Go(cx.at.next(), [spent, cx.a.write(Value::default()), crate::value::Word::VACANT]))
}

/// For a class with no metaclass. The version is that of a class whose instances are known not to pose as others.
#[inline(always)]
pub fn is_instance(cx: Cx, _: &mut Thread) -> Option<Flow> {
    let [callable, object, class] = cx.b.registers(3) else { return None };
    require(callable.word().bits() == cx.slot().cache.get())?;
    let answer = value(object).class().is_subtype(value(class).exact::<Type>()?);
    require(answer || value(object).class().version() == cx.slot().version.get())?;
    let (object, class) = (object.take().into_word(), class.take().into_word());
    Some(Flow::Go(cx.at.next(), [object, class, cx.a.write(Value::from_bool(answer))]))
}

/// `dict.get`, with or without a default.
#[inline(always)]
pub fn dict_get(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let [method, dict, key, default @ ..] = cx.b.registers(cx.c.index) else { return None };
    require(
        method.word().bits() == cx.slot().cache.get()
            && default.iter().all(|default| value(default).reference_count().is_none()),
    )?;
    let result = containers::same_key(thread, value(dict), value(key))?
        .or(default.first().map(value))
        .unwrap_or(Value::none())
        .clone();
    // The method and the default are immortal, so they can stay where they are.
    let (dict, key) = (dict.take().into_word(), key.take().into_word());
    Some(Flow::Go(cx.at.next(), [dict, key, cx.a.write(result)]))
}

/// A frame for the cached method of `b`'s class.
#[inline(always)]
fn push_method(cx: Cx, thread: &mut Thread, count: usize, then: Then) -> Option<Frame> {
    unchanged(cx, cx.b.header()?.class())?;
    // SAFETY: the specializer cached a function.
    push_borrowed(thread, unsafe { cached(cx).downcast_unchecked() }, count, then)
}

#[inline(always)]
pub fn get_item_method(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let frame = push_method(cx, thread, 2, Then::Store)?;
    frame.register(0).init(cx.b.own());
    frame.register(1).init(cx.c.own());
    Some(cx.enter(thread, frame, Then::Store))
}

#[inline(always)]
pub fn set_item_method(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let frame = push_method(cx, thread, 3, Then::Discard)?;
    frame.register(0).init(cx.b.own());
    frame.register(1).init(cx.c.own());
    frame.register(2).init(cx.a.own());
    Some(cx.enter(thread, frame, Then::Discard))
}

/// For a right operand that cannot go first: one of the same class, or of a built-in one.
#[inline(always)]
pub fn binary_method(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    require(cx.c.class() == cx.b.class() || !cx.c.class().has(crate::class::TypeFlags::HEAP))?;
    let frame = push_method(cx, thread, 2, Then::Operate)?;
    frame.register(0).init(Value::clone(&cx.b));
    frame.register(1).init(Value::clone(&cx.c));
    Some(cx.enter(thread, frame, Then::Operate))
}
