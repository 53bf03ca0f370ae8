//! `_interpreters` and `_interpqueues`, which `concurrent.interpreters` is built on.
//!
//! Each interpreter is a VM of its own, which shares no object and no lock with the others. A value crosses as a
//! [`parcel::Parcel`]. The parts that are only bookkeeping are in the Python module `_crossing`.
#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod family;
mod interpreters;
mod memory;
mod parcel;
mod queues;

pub use family::{Lifecycle, close_family, found_family};

use pyvm_vm::native::NativeModule;

pub static MODULES: &[&NativeModule] = &[&interpreters::MODULE, &queues::MODULE];
