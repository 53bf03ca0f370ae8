//! Native modules that reach the operating system.
#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]

#[cfg(feature = "posix")]
mod call;
mod constants;
mod errno;
#[cfg(feature = "posix")]
mod faulthandler;
#[cfg(feature = "posix")]
mod fcntl;
#[cfg(feature = "posix")]
mod grp;
#[cfg(feature = "posix")]
mod locale;
#[cfg(feature = "posix")]
mod mmap;
#[cfg(feature = "posix")]
mod multiprocessing;
#[cfg(feature = "posix")]
pub mod path;
#[cfg(not(feature = "posix"))]
mod portable;
#[cfg(feature = "posix")]
mod posix;
#[cfg(feature = "posix")]
mod pwd;
mod queue;
#[cfg(feature = "posix")]
mod resource;
mod seconds;
#[cfg(feature = "posix")]
mod select;
#[cfg(feature = "posix")]
pub mod signal;
#[cfg(feature = "posix")]
mod socket;
#[cfg(feature = "posix")]
mod stat;
#[cfg(feature = "posix")]
mod subprocess;
#[cfg(feature = "posix")]
mod syslog;
#[cfg(feature = "posix")]
mod termios;
mod thread;
#[cfg(feature = "posix")]
mod time;

use pyvm_vm::native::NativeModule;

#[cfg(feature = "posix")]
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

#[cfg(not(feature = "posix"))]
pub static MODULES: &[&NativeModule] =
    &[&errno::MODULE, &portable::files::MODULE, &queue::MODULE, &thread::MODULE, &portable::clocks::MODULE];
