//! Native modules that call the operating system.

use pyvm_vm::native::NativeModule;

pub static MODULES: &[&NativeModule] = &[];
