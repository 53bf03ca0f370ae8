//! Attributes and methods.

use super::{Cx, Flow, Then, enter_special};
use crate::prelude::*;
use crate::types::Super;
use pyvm_opcodes::ContextMethod;

#[inline(always)]
pub fn load(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    if !cx.b.class().has_special(thread, Special::GetAttr)
        && let Some(entered) =
            enter_special(cx, thread, Special::GetAttribute, &cx.b, [cx.name().as_value()], Then::Store)
    {
        return entered;
    }
    Ok(cx.store(ops::get_attr(thread, &cx.b, cx.name())?))
}

#[inline(always)]
pub fn store(mut cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    if let Some(entered) =
        enter_special(cx, thread, Special::SetAttr, &cx.b, [cx.name().as_value(), &cx.a], Then::Discard)
    {
        return entered;
    }
    let value = cx.a.own();
    ops::set_attr(thread, &cx.b, cx.name(), value)?;
    Ok(cx.done())
}

#[inline(always)]
pub fn delete(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    ops::del_attr(thread, &cx.b, cx.name()).map(|()| cx.done())
}

#[inline(always)]
pub fn load_method(mut cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let (callable, needs_receiver) = ops::get_method(thread, &cx.b, cx.name())?;
    let receiver = needs_receiver.then(|| cx.b.own());
    Ok(cx.store_method(callable, receiver))
}

/// The attribute through `super`, and if `for_call` lets it stay unbound, its receiver.
#[inline(always)]
fn through_super(cx: Cx, thread: &mut Thread, for_call: bool) -> PyResult<(Value, Option<Value>)> {
    let (maker, arguments) = cx.b.values(3).split_at(1);
    let (after, receiver) = (arguments[0].downcast::<Type>(), &arguments[1]);
    if let Some(after) = after.filter(|_| maker[0].is(&Super::class().to_value())) {
        let searched = Super::class_to_search(thread, after, receiver)?;
        let instance = Some(receiver).filter(|&receiver| !searched.is(receiver));
        match Super::lookup(thread, after, &searched, cx.name()) {
            Some(method) if for_call && instance.is_some() && ops::takes_receiver(&method) => {
                return Ok((method, instance.cloned()));
            }
            Some(attribute) => return Ok((ops::bind(thread, &attribute, instance, &searched)?, None)),
            None => {}
        }
    }
    let proxy = ops::call_slice(thread, &maker[0], if cx.x() == 0 { &[] } else { arguments })?;
    Ok((ops::get_attr(thread, &proxy, cx.name())?, None))
}

#[inline(always)]
pub fn load_super(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    Ok(cx.store_after_run(3, through_super(cx, thread, false)?.0))
}

#[inline(always)]
pub fn load_super_method(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let (callable, receiver) = through_super(cx, thread, true)?;
    cx.b.registers(3).iter().for_each(|register| drop(register.take()));
    Ok(cx.store_method(callable, receiver))
}

/// The method that a `LOAD_SPECIAL` is for.
#[inline(always)]
pub fn context_special(cx: Cx) -> Special {
    match ContextMethod::from_x(cx.x()) {
        Some(ContextMethod::Enter) => Special::Enter,
        Some(ContextMethod::Exit) => Special::Exit,
        Some(ContextMethod::AsyncExit) => Special::AsyncExit,
        _ => Special::AsyncEnter,
    }
}

#[cold]
fn not_a_manager(thread: &Thread, class: &Type, missing: Special) -> Raised {
    let (other_protocol, adjective, advice) = match missing {
        Special::Enter | Special::Exit => (
            [Special::AsyncEnter, Special::AsyncExit],
            "",
            "asynchronous context manager protocol. Did you mean to use 'async with'?",
        ),
        _ => {
            ([Special::Enter, Special::Exit], "asynchronous ", "context manager protocol. Did you mean to use 'with'?")
        }
    };
    let supports_other = other_protocol.iter().all(|&method| class.has_special(thread, method));
    let advice = if supports_other { format!(" but it supports the {advice}") } else { String::new() };
    let (class, missing) = (class.reported_name(thread), missing.text());
    raise!(
        thread,
        TypeError,
        "'{class}' object does not support the {adjective}context manager protocol (missed {missing} method){advice}"
    )
}

#[inline(always)]
pub fn load_context_method(mut cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let (class, which) = (cx.b.class(), context_special(cx));
    let Some(method) = class.special(thread, which) else { return Err(not_a_manager(thread, class, which)) };
    if ops::takes_receiver(&method) {
        let manager = cx.b.own();
        return Ok(cx.store_method(method, Some(manager)));
    }
    Ok(cx.store_method(ops::bind(thread, &method, Some(&cx.b), class)?, None))
}
