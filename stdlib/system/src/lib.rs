//! Native modules that reach the operating system.
#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod call;
mod errno;
pub mod path;
mod posix;
pub mod signal;
mod thread;
mod time;

use pyvm_vm::native::NativeModule;

pub static MODULES: &[&NativeModule] =
    &[&errno::MODULE, &posix::MODULE, &signal::MODULE, &thread::MODULE, &time::MODULE];
