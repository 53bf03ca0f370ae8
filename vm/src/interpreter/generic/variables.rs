//! Locals, cells, globals and the names of a namespace.

use super::{Cx, Flow, expect};
use crate::import::pending;
use crate::interpreter::operand::Operand;
use crate::interpreter::typed::variables as quick;
use crate::prelude::*;
use crate::types::{CellObject, FrameObject};
use pyvm_opcodes::LocalKind;

#[cold]
fn name_error(thread: &Thread, raised: Raised, name: &Obj<Str>) -> Raised {
    let error = thread.take_exception(raised);
    error.as_value().set_slot(0, name.to_value());
    thread.restore(error)
}

#[cold]
fn undefined(thread: &Thread, name: &Obj<Str>) -> Raised {
    name_error(thread, raise!(thread, NameError, "name '{name}' is not defined"), name)
}

fn local_name<'a>(cx: Cx, thread: &Thread, local: Operand) -> PyResult<&'a Obj<Str>> {
    cx.at.frame.routine().body.local_names.get(local.index).ok_or_else(|| super::bad_bytecode(thread))
}

#[cold]
fn unbound(cx: Cx, thread: &Thread, local: Operand) -> PyResult<Flow> {
    let name = local_name(cx, thread, local)?;
    if cx.at.frame.routine().body.local_kinds[local.index].contains(LocalKind::FREE) {
        let raised = raise!(
            thread,
            NameError,
            "cannot access free variable '{name}' where it is not associated with a value in enclosing scope"
        );
        return Err(name_error(thread, raised, name));
    }
    bail!(thread, UnboundLocalError, "cannot access local variable '{name}' where it is not associated with a value")
}

/// The generic form of an instruction whose quick form misses only on forged bytecode.
macro_rules! same_as_quick {
    ($($name:ident),+) => {$(
        pub fn $name(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
            quick::$name(cx, thread).ok_or_else(|| super::bad_bytecode(thread))
        }
    )+};
}

same_as_quick!(copy, clear, copy_free_variables, store_cell);

#[inline(always)]
pub fn check_bound(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    quick::check_bound(cx, thread).map_or_else(|| unbound(cx, thread, cx.a), Ok)
}

#[inline(always)]
pub fn make_cell(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let local = cx.a.register();
    drop(local.replace(CellObject::new(thread, local.get()).into()));
    Ok(cx.done())
}

#[inline(always)]
pub fn load_cell(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    quick::load_cell(cx, thread).map_or_else(|| unbound(cx, thread, cx.b), Ok)
}

#[inline(always)]
pub fn delete_cell(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    expect::<CellObject>(thread, &cx.b)?.contents.take().map_or_else(|| unbound(cx, thread, cx.b), |_| Ok(cx.done()))
}

#[inline(always)]
fn global(cx: Cx, thread: &mut Thread) -> PyResult {
    let (function, name) = (cx.at.frame.function(), cx.name());
    if let Some(value) = ops::lookup_item(thread, function.globals.as_value(), name.as_value())? {
        pending::note_use(thread, &function.globals, name);
        return Ok(value);
    }
    if thread.vm().imports.is_active.get()
        && let Some(value) = pending::settle(thread, &function.globals, name)?
    {
        return Ok(value);
    }
    ops::lookup_item(thread, &function.builtins, name.as_value())?.ok_or_else(|| undefined(thread, name))
}

#[inline(always)]
pub fn load_global(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    Ok(cx.store(global(cx, thread)?))
}

#[inline(always)]
pub fn store_global(mut cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    cx.at.frame.function().globals.set(thread, cx.name().to_value(), cx.a.own())?;
    Ok(cx.done())
}

#[inline(always)]
pub fn delete_global(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    pending::before_deleting(thread, cx.at.frame.function().globals.as_value(), cx.name())?;
    let removed = cx.at.frame.function().globals.remove(thread, cx.name().as_value())?;
    removed.map(|_| cx.done()).ok_or_else(|| undefined(thread, cx.name()))
}

#[inline(always)]
fn load_from(cx: Cx, thread: &mut Thread, mapping: &Value) -> PyResult<Flow> {
    let found = ops::lookup_item(thread, mapping, cx.name().as_value())?;
    Ok(cx.store(found.map_or_else(|| global(cx, thread), Ok)?))
}

#[inline(always)]
pub fn load_name(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    match &cx.at.frame.function().namespace {
        Some(namespace) => load_from(cx, thread, namespace),
        None => load_global(cx, thread),
    }
}

#[inline(always)]
pub fn store_name(mut cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let namespace = FrameObject::namespace(cx.at.frame);
    match namespace.exact::<Dict>() {
        Some(dict) => dict.set(thread, cx.name().to_value(), cx.a.own())?,
        None => ops::set_item(thread, &namespace, cx.name().as_value(), &cx.a)?,
    }
    Ok(cx.done())
}

#[inline(always)]
pub fn delete_name(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    pending::before_deleting(thread, &FrameObject::namespace(cx.at.frame), cx.name())?;
    let deleted = ops::del_item(thread, &FrameObject::namespace(cx.at.frame), cx.name().as_value())
        .catch::<exc::Exception>(thread)?;
    deleted.map(|()| cx.done()).ok_or_else(|| undefined(thread, cx.name()))
}

#[inline(always)]
pub fn load_from_dict_or_globals(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    load_from(cx, thread, &cx.b)
}

#[inline(always)]
pub fn load_from_dict_or_cell(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let found = ops::lookup_item(thread, &cx.b, local_name(cx, thread, cx.c)?.as_value())?;
    let found = found.or_else(|| cx.c.downcast::<CellObject>()?.contents.get());
    found.map_or_else(|| unbound(cx, thread, cx.c), |value| Ok(cx.store(value)))
}
