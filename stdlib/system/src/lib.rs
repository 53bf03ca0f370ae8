//! Native modules that reach the operating system.
#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod call;
mod errno;
mod faulthandler;
mod fcntl;
mod grp;
mod locale;
mod mmap;
mod multiprocessing;
pub mod path;
mod posix;
mod pwd;
mod queue;
mod resource;
mod select;
pub mod signal;
mod socket;
mod stat;
mod subprocess;
mod syslog;
mod termios;
mod thread;
mod time;

use pyvm_vm::native::NativeModule;

pub static MODULES: &[&NativeModule] = &[
    &errno::MODULE,
    &faulthandler::MODULE,
    &fcntl::MODULE,
    &grp::MODULE,
    &mmap::MODULE,
    &multiprocessing::MODULE,
    &multiprocessing::SHARED_MEMORY,
    &queue::MODULE,
    &termios::MODULE,
    &posix::MODULE,
    &signal::MODULE,
    &locale::MODULE,
    &pwd::MODULE,
    &resource::MODULE,
    &select::MODULE,
    &socket::MODULE,
    &stat::MODULE,
    &subprocess::MODULE,
    &syslog::MODULE,
    &thread::MODULE,
    &time::MODULE,
];
