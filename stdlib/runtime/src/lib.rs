//! Native modules that expose the interpreter itself.
#![forbid(unsafe_code)]

mod abc;
pub mod atexit;
mod contextvars;
mod gc;
mod marshal;
mod opcode;
pub mod sys;
mod templatelib;
mod types;
mod warnings;
mod weakref;

use pyvm_vm::native::NativeModule;

pub static MODULES: &[&NativeModule] = &[
    &abc::MODULE,
    &atexit::MODULE,
    &contextvars::MODULE,
    &gc::MODULE,
    &marshal::MODULE,
    &sys::MODULE,
    &opcode::MODULE,
    &templatelib::MODULE,
    &types::MODULE,
    &warnings::MODULE,
    &weakref::MODULE,
];
