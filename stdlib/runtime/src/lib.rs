//! Native modules that expose the interpreter itself.

use pyvm_vm::native::NativeModule;

pub static MODULES: &[&NativeModule] = &[];
