//! The native half of the io module.

use pyvm_vm::native::NativeModule;

pub static MODULES: &[&NativeModule] = &[];
