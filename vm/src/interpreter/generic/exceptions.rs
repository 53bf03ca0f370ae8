//! Raising and handling exceptions.

use super::{Cx, Flow, expect};
use crate::interpreter::leave;
use crate::prelude::*;
use crate::types::{BaseException, Traceback};

/// The exception that `value` stands for in a `raise` statement. `None` if it is not one, nor a class of them.
fn instantiate(thread: &mut Thread, value: &Value) -> PyResult<Option<Obj<BaseException>>> {
    let Some(class) = value.downcast::<Type>().filter(|class| class.has_payload::<BaseException>()) else {
        return Ok(value.downcast().cloned());
    };
    ops::call(thread, value, [])?.into_obj().map(Some).map_err(|other| {
        let (class, other) = (class.full_name(thread), other.class().full_name(thread));
        raise!(
            thread,
            TypeError,
            "calling <class '{class}'> should have returned an instance of BaseException, not <class '{other}'>"
        )
    })
}

#[inline(always)]
pub fn raise(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    if cx.x() == 0 {
        let Some(handled) = thread.handled.get() else { bail!(thread, RuntimeError, "No active exception to reraise") };
        return Ok(leave::unwind_again(thread, cx.at, handled).into());
    }
    let Some(exception) = instantiate(thread, &cx.a)? else {
        bail!(thread, TypeError, "exceptions must derive from BaseException")
    };
    if cx.x() == 2 {
        match instantiate(thread, &cx.b)? {
            None if !cx.b.is_none() => bail!(thread, TypeError, "exception causes must derive from BaseException"),
            cause => exception.set_cause(cause),
        }
    }
    Err(thread.raise_object(exception))
}

#[inline(always)]
pub fn reraise(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let (exception, routine) = (expect::<BaseException>(thread, &cx.a)?.clone(), cx.at.frame.routine());
    // Cleanup code has no line. A frame that ends in it is said to have ended where the exception passed through it.
    let is_cleanup = || routine.line_of(routine.index_of(cx.at.ip)).is_none();
    let origin = || Traceback::latest_in(&exception, cx.at.frame).filter(|_| is_cleanup());
    let object = cx.at.frame.existing_object().filter(|_| routine.handler_for(cx.at.ip).is_none());
    if let Some((object, index)) = object.and_then(|object| Some((object, origin()?))) {
        object.report_end_at(index);
    }
    Ok(leave::unwind_again(thread, cx.at, exception).into())
}

#[inline(always)]
pub fn end_async_for(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    if cx.a.is_instance::<exc::StopAsyncIteration>() { Ok(cx.done()) } else { reraise(cx, thread) }
}

#[inline(always)]
pub fn start_handling(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    Ok(cx.store(thread.value(thread.handled.replace(cx.b.downcast().cloned()))))
}

#[inline(always)]
pub fn stop_handling(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    thread.handled.set(cx.a.downcast().cloned());
    Ok(cx.done())
}

#[inline(always)]
pub fn jump_if_caught(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let mut is_caught = false;
    for class in cx.b.downcast::<Tuple>().map_or(std::slice::from_ref(&*cx.b), |classes| classes.items()) {
        match class.downcast::<Type>().filter(|class| class.has_payload::<BaseException>()) {
            Some(class) => is_caught |= cx.a.class().is_subtype(class),
            None => bail!(thread, TypeError, "catching classes that do not inherit from BaseException is not allowed"),
        }
    }
    Ok(cx.branch(is_caught != cx.is_negated()))
}

#[inline(always)]
pub fn exit_context(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let traceback = expect::<BaseException>(thread, &cx.c)?.traceback.get().unwrap_or_default();
    let (method, class) = (super::calls::callable_and_arguments(cx, 2), cx.c.class().to_value());
    let result = match method {
        [method, manager] => ops::call(thread, method, [manager, &class, &cx.c, &traceback]),
        _ => ops::call(thread, &method[0], [&class, &cx.c, &traceback]),
    };
    Ok(cx.store(result?))
}
