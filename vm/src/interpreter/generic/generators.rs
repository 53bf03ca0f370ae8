//! Making and suspending generators, and finding what to await.
#![allow(unsafe_code)]

use super::{Cx, Flow, Then};
use crate::interpreter::{leave, resume};
use crate::prelude::*;
use crate::types::generator::{State, awaitable_iterator};
use crate::types::{AsyncGenerator, Coroutine, Generator};
use pyvm_opcodes::CodeFlags;

#[inline(always)]
pub fn make_generator(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let frame = cx.at.frame;
    let (then, caller) = (frame.then(), frame.previous.get());
    if then.is_generators() {
        return Err(super::bad_bytecode(thread));
    }
    thread.stack.unlink(frame);
    // SAFETY: the frame is popped next.
    let generator = unsafe { Generator::adopt(thread, frame) };
    thread.stack.pop(frame);
    Ok(leave::deliver(thread, then, caller, generator.into()).into())
}

#[inline(always)]
pub fn yield_value(mut cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    Ok(resume::suspend(thread, cx.at.frame, State::Yielded, cx.b.own()))
}

#[inline(always)]
pub fn yield_from(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    Ok(match Generator::delegate_accepting(&cx.b, Value::none()) {
        Some(inner) => resume::resume(thread, inner, Then::Delegate, Value::default()),
        None => resume::delegate_natively(thread, cx.at, Value::default()),
    }
    .into())
}

#[inline(always)]
pub fn get_delegate(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    if !cx.b.class().is::<Coroutine>() {
        return super::iteration::get_iterator(cx, thread);
    }
    if !cx.at.frame.routine().code().flags.intersects(CodeFlags::COROUTINE | CodeFlags::ITERABLE_COROUTINE) {
        bail!(thread, TypeError, "cannot 'yield from' a coroutine object in a non-coroutine generator");
    }
    Ok(cx.store(Value::clone(&cx.b)))
}

fn cannot_await(thread: &Thread, value: &Value) -> Raised {
    raise!(thread, TypeError, "'{}' object can't be awaited", value.class())
}

#[inline(always)]
pub fn get_awaitable(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let Some(iterator) = awaitable_iterator(thread, &cx.b)? else {
        let method = match cx.x() {
            1 => Special::AsyncEnter,
            2 => Special::AsyncExit,
            _ => return Err(cannot_await(thread, &cx.b)),
        };
        bail!(
            thread,
            TypeError,
            "'async with' received an object from {} that does not implement __await__: {}",
            method.text(),
            cx.b.class()
        );
    };
    if iterator.class().is::<Coroutine>()
        && iterator.downcast::<Generator>().is_some_and(|inner| inner.state.get() == State::Delegating)
    {
        bail!(thread, RuntimeError, "coroutine is being awaited already");
    }
    Ok(cx.store(iterator))
}

#[inline(always)]
pub fn get_async_iterator(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let Some(iterator) = ops::call_special(thread, Special::AsyncIter, &cx.b, [])? else {
        bail!(thread, TypeError, "'async for' requires an object with __aiter__ method, got {}", cx.b.class());
    };
    if !iterator.class().has_special(thread, Special::AsyncNext) {
        bail!(
            thread,
            TypeError,
            "'async for' received an object from __aiter__ that does not implement __anext__: {}",
            iterator.class()
        );
    }
    Ok(cx.store(iterator))
}

#[inline(always)]
pub fn get_next_awaitable(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    if let Some(generator) = cx.b.downcast::<Generator>().filter(|_| cx.b.class().is::<AsyncGenerator>()) {
        return Ok(cx.store(AsyncGenerator::__anext__(generator.clone(), thread)?));
    }
    let Some(next) = ops::call_special(thread, Special::AsyncNext, &cx.b, [])? else {
        bail!(thread, TypeError, "'async for' requires an iterator with __anext__ method, got {}", cx.b.class());
    };
    match awaitable_iterator(thread, &next).and_then(|iterator| iterator.ok_or_else(|| cannot_await(thread, &next))) {
        Ok(iterator) => Ok(cx.store(iterator)),
        Err(raised) => {
            let cause = thread.take_exception(raised);
            Err(thread.caused_by(
                raise!(thread, TypeError, "'async for' received an invalid object from __anext__: {}", next.class()),
                cause,
            ))
        }
    }
}
