//! Native modules for text and binary data.

use pyvm_vm::native::NativeModule;

pub static MODULES: &[&NativeModule] = &[];
