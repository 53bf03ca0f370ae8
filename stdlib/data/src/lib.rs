//! Native modules for numbers, containers and iteration.

use pyvm_vm::native::NativeModule;

pub static MODULES: &[&NativeModule] = &[];
