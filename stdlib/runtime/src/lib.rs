//! Native modules that expose the interpreter itself.
#![forbid(unsafe_code)]

mod abc;
mod asyncio;
pub mod atexit;
mod contextvars;
mod gc;
mod lsprof;
pub mod marshal;
mod opcode;
mod suggestions;
mod symtable;
pub mod sys;
mod templatelib;
mod tokenize;
mod tracemalloc;
mod types;
mod typing;
mod warnings;
mod weakref;

pub use contextvars::ContextVar;

use pyvm_vm::native::NativeModule;

/// Those that every build has.
pub static CORE_MODULES: &[&NativeModule] = &[
    &abc::MODULE,
    &atexit::MODULE,
    &contextvars::MODULE,
    &gc::MODULE,
    &marshal::MODULE,
    &sys::MODULE,
    &opcode::MODULE,
    &pyvm_vm::syntax_tree::MODULE,
    &suggestions::MODULE,
    &templatelib::MODULE,
    &tokenize::MODULE,
    &typing::MODULE,
    &types::MODULE,
    &warnings::MODULE,
    &weakref::MODULE,
];

pub static OTHER_MODULES: &[&NativeModule] =
    &[&asyncio::MODULE, &lsprof::MODULE, &symtable::MODULE, &tracemalloc::MODULE];
