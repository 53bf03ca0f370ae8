//! The `import` statement.

use super::{Cx, Flow};
use crate::prelude::*;

#[inline(always)]
pub fn import_name(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let (function, run) = (cx.at.frame.function(), cx.b.values(2));
    let Some(import) = ops::lookup_item(thread, &function.builtins, name!(thread, "__import__").as_value())? else {
        bail!(thread, ImportError, "__import__ not found");
    };
    let has_namespace = !cx.at.frame.routine().code().flags.contains(pyvm_opcodes::CodeFlags::OPTIMIZED);
    let locals = if has_namespace { crate::types::FrameObject::namespace(cx.at.frame) } else { Value::default() };
    let module =
        ops::call(thread, &import, [cx.name().as_value(), function.globals.as_value(), &locals, &run[1], &run[0]])?;
    Ok(cx.store_after_run(2, module))
}

#[inline(always)]
pub fn import_from(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    Ok(cx.store(crate::import::import_name_from(thread, &cx.b, cx.name())?))
}
