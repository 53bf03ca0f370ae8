//! The `pyexpat` and `_elementtree` modules, and the parser under both.
#![forbid(unsafe_code)]

mod expat;
mod feeding;
mod parser;
mod tree;

use pyvm_vm::native::NativeModule;

pub static MODULES: &[&NativeModule] = &[&expat::MODULE, &tree::MODULE];
