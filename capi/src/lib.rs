//! The C interface, a thin layer over `pyvm::embed`. `make header` makes `include/pyvm.h` from these files, so their
//! documentation is the header's. The rules that every function shares, and its safety rests on, are in `cbindgen.toml`.
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod allocator;
mod buffers;
mod control;
mod definitions;
mod lifecycle;
mod objects;
mod status;
mod values;

pub use values::{PYVM_BOOL, PYVM_FLOAT, PYVM_INT, PYVM_NONE};
