//! The `import` statement.

use super::{Cx, Flow};
use crate::import::{ImportMode, lazy, pending};
use crate::interpreter::flow::At;
use crate::native::Native;
use crate::prelude::*;
use crate::types::Traceback;
use pyvm_opcodes::{Access, CodeFlags, Field, Laziness, Opcode};

#[inline(always)]
pub fn import_name(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    if cx.x() == Laziness::Explicit as u8 || thread.vm().imports.is_active.get() {
        return import_without_running(cx, thread);
    }
    Ok(cx.store_after_run(2, call_import(cx, thread)?))
}

fn call_import(cx: Cx, thread: &mut Thread) -> PyResult {
    let (function, run) = (cx.at.frame.function(), cx.b.values(2));
    let Some(import) = ops::lookup_item(thread, &function.builtins, name!(thread, "__import__").as_value())? else {
        bail!(thread, ImportError, "__import__ not found");
    };
    if import.downcast::<Native>().is_none() {
        pending::expose(thread, &function.globals)?;
    }
    let has_namespace = !cx.at.frame.routine().code().flags.contains(CodeFlags::OPTIMIZED);
    let locals = if has_namespace { crate::types::FrameObject::namespace(cx.at.frame) } else { Value::default() };
    ops::call(thread, &import, [cx.name().as_value(), function.globals.as_value(), &locals, &run[1], &run[0]])
}

/// The globals that a statement binds, each with the attributes that lead to its value, and where the statement ends.
struct Targets {
    list: Vec<(Vec<Obj<Str>>, Obj<Str>)>,
    end: At,
}

/// Reads the instructions that follow `IMPORT_NAME`. `None` unless they only bind globals and leave no temporary.
fn targets(cx: Cx) -> Option<Targets> {
    let (frame, routine) = (cx.at.frame, cx.at.frame.routine());
    if routine.code().flags.contains(CodeFlags::OPTIMIZED) || frame.function().namespace.is_some() {
        return None;
    }
    let start = routine.index_of(cx.at.ip);
    let (mut held, mut list, mut path) = (vec![routine.body.instructions[start].a], Vec::new(), Vec::new());
    for (index, next) in routine.body.instructions.iter().enumerate().skip(start + 1) {
        if held.is_empty() {
            return Some(Targets { list, end: At { ip: routine.ip_at(index), frame } });
        }
        let field = match next.opcode {
            Opcode::IMPORT_FROM => Field::B,
            Opcode::STORE_NAME | Opcode::STORE_GLOBAL => Field::A,
            _ => return None,
        };
        held.last().filter(|&&last| u32::from(last) == next.field(field))?;
        if next.access(field) == Access::Take {
            held.pop();
        }
        let name = routine.name(next.c).clone();
        if next.opcode == Opcode::IMPORT_FROM {
            held.push(next.a);
            path.push(name);
        } else {
            list.push((std::mem::take(&mut path), name));
        }
    }
    None
}

fn skip_to(cx: Cx, end: At) -> Flow {
    cx.b.registers(2).iter().for_each(|register| drop(register.take()));
    end.into()
}

/// Does the whole statement, and leaves its names pending where it can.
#[inline(never)]
fn import_without_running(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let (globals, [level, from_list]) = (&cx.at.frame.function().globals, [0, 1].map(|index| &cx.b.values(2)[index]));
    let Some(Targets { list, end }) = targets(cx) else { return Ok(cx.store_after_run(2, call_import(cx, thread)?)) };
    let is_lazy = match Laziness::from_x(cx.x()) {
        Some(Laziness::Explicit) => true,
        Some(Laziness::Allowed) => lazy::is_implied(thread, globals, cx.name(), level)?,
        _ => false,
    };
    if is_lazy {
        let site = thread.make(Traceback::at(cx.at.frame.object(thread)));
        let (module, level, is_from) = (cx.name().clone(), level.clone(), !from_list.is_none());
        if lazy::put_off(thread, globals, lazy::Statement { module, level, is_from, path: Vec::new(), site }, &list) {
            return Ok(skip_to(cx, end));
        }
    }
    let module = call_import(cx, thread)?;
    let imports = &thread.vm().imports;
    if imports.mode() == ImportMode::Adaptive && !imports.is_observing.get() && pending::is_private(thread, globals) {
        let binding = |(path, name): &(Vec<Obj<Str>>, Obj<Str>)| {
            let mut start = Some(module.clone()).filter(|_| pending::can_wait(name))?;
            for part in path {
                start = pending::binding_from(thread, &start, part)?;
            }
            Some(start)
        };
        if let Some(bindings) = list.iter().map(binding).collect::<Option<Vec<_>>>() {
            list.iter().zip(bindings).for_each(|((_, name), binding)| pending::bind(thread, globals, name, binding));
            return Ok(skip_to(cx, end));
        }
    }
    Ok(cx.store_after_run(2, module))
}

#[inline(always)]
pub fn import_from(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    Ok(cx.store(crate::import::import_name_from(thread, &cx.b, cx.name())?))
}
