//! Native modules for dates, times and time zones.
#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod calendar;
mod datetime;
mod local;
mod zoneinfo;

use pyvm_vm::native::NativeModule;

pub static MODULES: &[&NativeModule] = &[&datetime::MODULE, &zoneinfo::MODULE];
