//! Specializing globals and built-ins, on the version of their dicts' keys.

use super::{Choice, Cx, Op, Refusal, remember};
use crate::prelude::*;
use crate::types::dict::Table;
use pyvm_opcodes::Opcode;

/// The version of a table, given now if it has none.
pub(super) fn keys_version(thread: &Thread, table: &Table) -> Result<u32, Refusal> {
    if table.version.get() == 0 {
        table.version.set(thread.vm().fresh_version());
    }
    Some(table.version.get()).filter(|&version| version != 0).ok_or(Refusal::NoVersion)
}

pub(super) fn address(value: &Value) -> u64 {
    std::ptr::from_ref(value).expose_provenance() as u64
}

pub(super) fn global(cx: Cx, thread: &Thread, opcode: Opcode) -> Choice {
    let function = cx.at.frame.function();
    let is_name = matches!(opcode, Opcode::LOAD_NAME | Opcode::STORE_NAME);
    if !function.globals.as_value().class().is::<Dict>() || is_name && function.namespace.is_some() {
        return Err(Refusal::CustomNamespace);
    }
    let (in_globals, in_builtins) = match opcode {
        Opcode::LOAD_GLOBAL => (Op::LOAD_GLOBAL_MODULE, Some(Op::LOAD_GLOBAL_BUILTIN)),
        Opcode::LOAD_NAME => (Op::LOAD_NAME_MODULE, Some(Op::LOAD_NAME_BUILTIN)),
        Opcode::STORE_NAME => (Op::STORE_NAME_MODULE, None),
        _ => (Op::STORE_GLOBAL_MODULE, None),
    };
    let globals = function.globals.table.get(thread);
    let version = keys_version(thread, globals)?;
    if let Some((_, value)) = globals.find_name(cx.name()) {
        return remember(cx, in_globals, version, address(value));
    }
    if crate::import::pending::is_pending(thread, &function.globals, cx.name()) {
        return Err(Refusal::Missing);
    }
    let builtins = function.builtins.exact::<Dict>().ok_or(Refusal::CustomNamespace)?.table.get(thread);
    let (op, (position, _)) = in_builtins.zip(builtins.find_name(cx.name())).ok_or(Refusal::Missing)?;
    remember(cx, op, version, (position as u64) << 32 | u64::from(keys_version(thread, builtins)?))
}

pub(super) fn module_name(cx: Cx, thread: &Thread) -> Choice {
    let globals = cx.at.frame.function().globals.table.get(thread);
    let (_, value) = globals.find_name(name!(thread, "__name__")).ok_or(Refusal::Missing)?;
    remember(cx, Op::MAKE_FUNCTION_CACHED, keys_version(thread, globals)?, address(value))
}
