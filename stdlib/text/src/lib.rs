//! Native modules for text and binary data.
#![forbid(unsafe_code)]

mod codecs;
mod sre;
mod string;
mod structs;

use pyvm_vm::native::NativeModule;

pub static MODULES: &[&NativeModule] = &[&codecs::MODULE, &sre::MODULE, &string::MODULE, &structs::MODULE];
