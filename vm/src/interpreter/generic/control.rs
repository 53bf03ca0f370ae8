//! Jumping, returning and defining functions.

use super::{Cx, Flow, bad_bytecode, expect};
use crate::interpreter::leave;
use crate::prelude::*;
use crate::types::{Code, Function};
use pyvm_opcodes::FunctionPart;

#[inline(always)]
pub fn nothing(cx: Cx, _: &mut Thread) -> PyResult<Flow> {
    Ok(cx.done())
}

#[inline(always)]
pub fn jump(cx: Cx, _: &mut Thread) -> PyResult<Flow> {
    Ok(cx.branch(true))
}

#[inline(always)]
pub fn return_value(mut cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    Ok(leave::return_from(thread, cx.at.frame, cx.a.own()).into())
}

#[inline(always)]
pub fn make_function(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    make_function_of(cx, thread, Function::module_for(thread, &cx.at.frame.function().globals))
}

#[inline(always)]
pub fn make_function_of(cx: Cx, thread: &mut Thread, module: Value) -> PyResult<Flow> {
    let (code, frame) = (expect::<Code>(thread, cx.constant())?, cx.at.frame);
    let cells = code.captures.iter().map(|&register| frame.register(register.into()).get().unwrap_or_default());
    let closure = (!code.captures.is_empty()).then(|| Tuple::collect(thread, cells));
    let outer = frame.function();
    Ok(cx.store(thread.make(Function::of_module(
        module,
        code.clone(),
        outer.globals.clone(),
        outer.builtins.clone(),
        closure,
    ))))
}

#[inline(always)]
pub fn set_function_part(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let function = expect::<Function>(thread, &cx.a)?;
    match FunctionPart::from_x(cx.x()).ok_or_else(|| bad_bytecode(thread))? {
        FunctionPart::Defaults => function.defaults.set(Some(expect::<Tuple>(thread, &cx.b)?.clone())),
        FunctionPart::KeywordDefaults => {
            function.details().keyword_defaults.set(Some(expect::<Dict>(thread, &cx.b)?.clone()))
        }
        FunctionPart::Annotate => function.details().annotate.set(Some(Value::clone(&cx.b))),
        FunctionPart::TypeParams => function.details().type_params.set(Some(expect::<Tuple>(thread, &cx.b)?.clone())),
    }
    Ok(cx.done())
}
