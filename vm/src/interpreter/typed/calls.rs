//! Calls, and the operators that are calls of methods written in Python.
//!
//! The guards of a call read the function itself, so a site stays right when that function's code or defaults change.
#![allow(unsafe_code)]

use super::{Cx, Flow, Then, cached, require, unchanged};
use crate::interpreter::flow::At;
use crate::interpreter::frame::{Frame, Register};
use crate::interpreter::generic::calls::{keyword_call_width, plain_initializer};
use crate::interpreter::operand::Item;
use crate::interpreter::routine::Routine;
use crate::interpreter::{Op, bind};
use crate::native::Native;
use crate::prelude::*;
use crate::types::{BoundMethod, Function, Generator};
use crate::value::Word;

/// The position of the callable in the run. The arguments follow it.
#[inline(always)]
pub(super) fn callable_position(cx: Cx, thread: &Thread) -> Option<usize> {
    require(!thread.heap().is_interrupted())?;
    require(!cx.b.marked || cx.item(0).word() == Word::UNBOUND)?;
    Some(usize::from(cx.b.marked))
}

/// The callable and the arguments, in a run of `width`, for an instruction that is never fused.
#[inline(always)]
pub(super) fn run<'a>(cx: Cx, thread: &Thread, width: usize) -> Option<(&'a Register, &'a [Register])> {
    let first = callable_position(cx, thread)?;
    Some((cx.at.frame.register(cx.b.index + first), cx.at.frame.registers(cx.b.index + first + 1, width - 1 - first)))
}

/// Moves the arguments, in a run of `width`, into the parameters from `first` on.
#[inline(always)]
fn move_arguments(cx: Cx, width: usize, frame: Frame, first: usize) {
    cx.move_items(
        1 + usize::from(cx.b.marked),
        width,
        #[inline(always)]
        |index, argument| frame.register(first + index).init(argument),
    );
}

/// The function's routine, if it is the one that the site met, whose identifier is the version. Taking its address
/// from the cache lets the processor start on the callee before the function has been loaded.
#[inline(always)]
fn known_routine<'a>(cx: Cx, function: &Function) -> Option<&'a Routine> {
    require(function.entry().id == cx.slot().version.get())?;
    // SAFETY: the function keeps its routine alive.
    Some(unsafe { &*std::ptr::with_exposed_provenance(cx.slot().cache.get() as usize) })
}

/// Pushes a frame that takes over `callable`, whose routine this is.
#[inline(always)]
fn push_taking(thread: &mut Thread, mut callable: Item, routine: &Routine) -> Option<At> {
    let frame = thread.stack.try_push(callable.word(), routine, Then::Store)?;
    std::mem::forget(callable.own());
    Some(At { ip: routine.entry.start, frame })
}

/// For the routine that the site met, which takes `COUNT` arguments.
#[inline(always)]
pub fn python_with<const COUNT: usize>(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let first = callable_position(cx, thread)?;
    let callable = cx.item(first);
    let start = push_taking(thread, callable, known_routine(cx, callable.exact::<Function>()?)?)?;
    for index in 0..COUNT {
        start.frame.register(index).init(cx.item(first + 1 + index).own());
    }
    Some(cx.enter_at(thread, start, Then::Store))
}

/// For any function that takes exactly these arguments.
#[inline(always)]
pub fn python(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let first = callable_position(cx, thread)?;
    let callable = cx.item(first);
    let start = push_taking(thread, callable, callable.exact::<Function>()?.routine_taking(cx.width() - 1 - first)?)?;
    move_arguments(cx, cx.width(), start.frame, 0);
    Some(cx.enter_at(thread, start, Then::Store))
}

/// For the routine that the site met, which has only positional parameters, and more of them than there are arguments.
#[inline(always)]
pub fn python_short(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let first = callable_position(cx, thread)?;
    let (callable, given) = (cx.item(first), cx.width() - 1 - first);
    let function = callable.exact::<Function>()?;
    let routine = known_routine(cx, function)?;
    // SAFETY: nothing here can replace the defaults.
    let defaults = unsafe { function.defaults.peek() }.as_ref()?.items();
    let needed = defaults.get(defaults.len().checked_sub(routine.entry.plain_parameters as usize - given)?..)?;
    let start = push_taking(thread, callable, routine)?;
    move_arguments(cx, cx.width(), start.frame, 0);
    for (index, default) in needed.iter().enumerate() {
        start.frame.register(given + index).init(default.clone());
    }
    Some(cx.enter_at(thread, start, Then::Store))
}

/// For the routine that the site met, which does nothing but copy its closure before it returns a generator.
/// The frame is made in the generator.
#[inline(always)]
pub fn generator(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let mut callable = cx.item(callable_position(cx, thread)?);
    let function = callable;
    let function = function.exact::<Function>()?;
    let routine = known_routine(cx, function)?;
    require(thread.stack.depth_left > 0)?;
    // SAFETY: the frame is given its reference to the function next.
    let generator = unsafe { Generator::try_start(thread, function, routine)? };
    std::mem::forget(callable.own());
    let (frame, mut start) = (generator.frame(), routine.entry.start);
    move_arguments(cx, cx.width(), frame, 0);
    if start.slot().op.get() == Op::COPY_FREE_VARS_FAST {
        let _ = frame.copy_closure(function, routine.entry.local_count as usize);
        start = start.next();
    }
    frame.ip.set(start);
    Some(cx.store(generator))
}

/// A frame for a function that something else owns, and that takes exactly `count` arguments.
#[inline(always)]
pub fn push_borrowed(thread: &mut Thread, function: &Obj<Function>, count: usize, then: Then) -> Option<At> {
    require(!thread.heap().is_interrupted())?;
    let routine = function.routine_taking(count)?;
    let frame = thread.stack.try_push(function.as_value().word(), routine, then)?;
    std::mem::forget(function.clone());
    Some(At { ip: routine.entry.start, frame })
}

#[inline(always)]
pub fn bound_python(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let first = callable_position(cx, thread)?;
    let mut callable = cx.item(first);
    let method = callable.exact::<BoundMethod>()?;
    let start = push_borrowed(thread, method.function.exact()?, cx.width() - first, Then::Store)?;
    start.frame.register(0).init(method.receiver.clone());
    move_arguments(cx, cx.width(), start.frame, 1);
    Some(cx.enter_at(thread, start, Then::Store).spending([callable.spend(), Word::VACANT]))
}

/// For a class with no metaclass, whose cached `__init__` takes exactly these arguments.
#[inline(always)]
pub fn plain_class(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let first = callable_position(cx, thread)?;
    let mut callable = cx.item(first);
    let class = callable.exact::<Type>()?;
    unchanged(cx, class)?;
    // SAFETY: the specializer cached a function.
    let initializer = unsafe { cached(cx).downcast_unchecked::<Function>() };
    let routine = initializer.routine_taking(cx.width() - first)?;
    let room = thread.stack.room_for(routine)?;
    // SAFETY: the class has no payload, and the instance is given its reference to the class next.
    let instance = unsafe { thread.try_make_instance(class)? };
    std::mem::forget(callable.own());
    let frame = thread.stack.push(room, initializer.to_value().into_word(), routine, Then::Construct);
    frame.register(0).init(instance.clone());
    move_arguments(cx, cx.width(), frame, 1);
    cx.b.register().init(instance);
    Some(cx.enter_at(thread, At { ip: routine.entry.start, frame }, Then::Construct))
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
    let outcome = bind::complete(thread, frame, given);
    bind::abandon_on_error(thread, frame, outcome)?;
    Ok(cx.enter(thread, frame, then))
}

/// For any function that has a `*` parameter or needs none for these arguments. It may have a `**` one.
#[inline(always)]
pub fn python_collecting(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let (callable, args) = run(cx, thread, cx.c.index)?;
    let routine = callable.as_value().exact::<Function>()?.linked_routine()?;
    require(
        args.len() <= routine.code().arg_count.into()
            || routine.code().flags.contains(pyvm_opcodes::CodeFlags::VARARGS),
    )?;
    let frame = thread.stack.try_push(callable.word(), routine, Then::Store)?;
    std::mem::forget(callable.take());
    bind::place_positional(
        thread,
        frame,
        args.len(),
        #[inline(always)]
        |index| args[index].take(),
    );
    bind::start_keywords(thread, frame);
    Some(enter_with_defaults(cx, thread, frame, args.len(), Then::Store))
}

#[inline(always)]
pub fn python_with_defaults(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let (callable, args) = run(cx, thread, cx.c.index)?;
    if let Some(method) = callable.as_value().exact::<BoundMethod>() {
        let routine = routine_with_room(method.function.exact::<Function>()?, 1 + args.len())?;
        let frame = thread.stack.try_push(method.function.word(), routine, Then::Store)?;
        std::mem::forget(method.function.clone());
        frame.register(0).init(method.receiver.clone());
        move_arguments(cx, cx.c.index, frame, 1);
        drop(callable.take());
        return Some(enter_with_defaults(cx, thread, frame, 1 + args.len(), Then::Store));
    }
    let routine = routine_with_room(callable.as_value().exact::<Function>()?, args.len())?;
    let frame = thread.stack.try_push(callable.word(), routine, Then::Store)?;
    std::mem::forget(callable.take());
    move_arguments(cx, cx.c.index, frame, 0);
    Some(enter_with_defaults(cx, thread, frame, args.len(), Then::Store))
}

/// In the first byte of a keyword call's cache: the first parameter is filled by a receiver or a new instance.
pub const HAS_RECEIVER: u8 = 0x80;

/// The function that a call of `callable` runs, and whether the call supplies its first argument.
#[inline(always)]
pub fn function_behind(thread: &Thread, callable: &Value) -> Option<(Obj<Function>, bool)> {
    if let Some(function) = callable.exact::<Function>() {
        Some((function.clone(), false))
    } else if let Some(method) = callable.exact::<BoundMethod>() {
        Some((method.function.exact::<Function>()?.clone(), true))
    } else {
        Some((plain_initializer(thread, callable.downcast::<Type>()?)?, true))
    }
}

/// For a function, a bound method or a plain class. The version is that of the routine, and the cache has a byte for
/// each argument: the parameter that it is for.
#[inline(always)]
pub fn python_with_keywords(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let (callable, args) = run(cx, thread, keyword_call_width(cx))?;
    let (function, has_receiver) = function_behind(thread, callable.as_value())?;
    let routine = function.linked_routine().filter(|routine| routine.entry.id == cx.slot().version.get())?;
    let mapping = cx.slot().cache.get();
    require(has_receiver == (mapping & u64::from(HAS_RECEIVER) != 0))?;
    let constructs = has_receiver && !callable.as_value().class().is::<BoundMethod>();
    let then = if constructs { Then::Construct } else { Then::Store };
    let frame = thread.stack.try_push(function.as_value().word(), routine, then)?;
    std::mem::forget(function);
    let callable = callable.take();
    args.iter()
        .zip((mapping & !u64::from(HAS_RECEIVER)).to_le_bytes())
        .for_each(|(argument, parameter)| frame.register(parameter.into()).init(argument.take()));
    if let Some(class) = callable.downcast::<Type>().filter(|_| constructs) {
        let instance = Value::from(thread.make_as(class, Object));
        frame.register(0).init(instance.clone());
        cx.b.register().init(instance);
    } else if let Some(method) = callable.exact::<BoundMethod>() {
        frame.register(0).init(method.receiver.clone());
    }
    let given = args.len() + usize::from(has_receiver);
    let bound = if routine.entry.plain_parameters as usize == given { given } else { 0 };
    Some(enter_with_defaults(cx, thread, frame, bound, then))
}

#[inline(always)]
pub fn class(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let (callable, args) = run(cx, thread, cx.c.index)?;
    let class = callable.as_value().downcast::<Type>()?;
    // The version is that of a class with no metaclass, whose `__init__` is cached.
    let is_known = class.version() == cx.slot().version.get() && class.metaclass().is::<Type>();
    let initializer =
        if is_known { cached(cx).exact::<Function>()?.clone() } else { plain_initializer(thread, class)? };
    let routine = routine_with_room(&initializer, 1 + args.len())?;
    let frame = thread.stack.try_push(initializer.as_value().word(), routine, Then::Construct)?;
    std::mem::forget(initializer);
    let instance = Value::from(thread.make_as(class, Object));
    frame.register(0).init(instance.clone());
    move_arguments(cx, cx.c.index, frame, 1);
    drop(callable.take());
    cx.b.register().init(instance);
    Some(enter_with_defaults(cx, thread, frame, 1 + args.len(), Then::Construct))
}

/// For an instance of the class whose `__call__` is cached. That is native, or takes exactly the run.
#[inline(always)]
pub fn object(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let (callable, args) = run(cx, thread, cx.c.index)?;
    unchanged(cx, callable.as_value().class())?;
    if let Some(function) = cached(cx).exact::<Function>() {
        let start = push_borrowed(thread, function, 1 + args.len(), Then::Store)?;
        start.frame.register(0).init(callable.take());
        move_arguments(cx, cx.c.index, start.frame, 1);
        return Some(Ok(cx.enter_at(thread, start, Then::Store)));
    }
    let (function, values) = (cached(cx).downcast::<Native>()?.function, cx.b.values(cx.c.index));
    let result = thread.check_stack().and_then(|()| function(thread, &values[usize::from(cx.b.marked)..], None));
    Some(result.map(|result| cx.store_after_run(cx.c.index, result)))
}

/// A frame for the cached method of `b`'s class.
#[inline(always)]
pub fn push_method(cx: Cx, thread: &mut Thread, count: usize, then: Then) -> Option<At> {
    unchanged(cx, cx.b.header()?.class())?;
    // SAFETY: the specializer cached a function.
    push_borrowed(thread, unsafe { cached(cx).downcast_unchecked() }, count, then)
}

#[inline(always)]
pub fn get_item_method(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let start = push_method(cx, thread, 2, Then::Store)?;
    start.frame.register(0).init(cx.b.own());
    start.frame.register(1).init(cx.c.own());
    Some(cx.enter_at(thread, start, Then::Store))
}

#[inline(always)]
pub fn set_item_method(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let start = push_method(cx, thread, 3, Then::Discard)?;
    start.frame.register(0).init(cx.b.own());
    start.frame.register(1).init(cx.c.own());
    start.frame.register(2).init(cx.a.own());
    Some(cx.enter_at(thread, start, Then::Discard))
}

/// For a right operand that cannot go first: one of the same class, or of a built-in one.
#[inline(always)]
pub fn binary_method(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    require(cx.c.class() == cx.b.class() || !cx.c.class().has(crate::class::TypeFlags::HEAP))?;
    let start = push_method(cx, thread, 2, Then::Operate)?;
    start.frame.register(0).init(Value::clone(&cx.b));
    start.frame.register(1).init(Value::clone(&cx.c));
    Some(cx.enter_at(thread, start, Then::Operate))
}
