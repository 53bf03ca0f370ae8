//! Native modules that reach the operating system.
#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod call;
mod errno;
mod locale;
pub mod path;
mod posix;
mod pwd;
mod select;
pub mod signal;
mod subprocess;
mod thread;
mod time;

use pyvm_vm::native::NativeModule;

pub static MODULES: &[&NativeModule] = &[
    &errno::MODULE,
    &posix::MODULE,
    &signal::MODULE,
    &locale::MODULE,
    &pwd::MODULE,
    &select::MODULE,
    &subprocess::MODULE,
    &thread::MODULE,
    &time::MODULE,
];
