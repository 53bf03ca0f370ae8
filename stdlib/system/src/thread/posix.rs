//! The part of `_thread` that needs the kernel's view of a thread.

use super::{LONGEST_NAME, State, local};
use crate::call::or_raise;
use crate::path;
use pyvm_vm::codecs;
use pyvm_vm::prelude::*;
use std::ffi::CString;

/// Forgets the other threads, in the child of a fork.
pub fn survive_fork(thread: &mut Thread) {
    thread.state::<State>().count.set(0);
    thread.state::<State>().awaited.take();
    local::forget_stopped(thread);
}

/// The system's handle of the running thread with this ident. To the system, any other number is a wild pointer.
pub fn running(thread: &mut Thread, ident: u64) -> PyResult<libc::pthread_t> {
    let found = thread.running_idents().contains(&ident).then_some(ident as libc::pthread_t);
    or_raise(thread, found.ok_or(rustix::io::Errno::SRCH))
}

pub struct KernelThreads;

#[functions("_thread")]
impl KernelThreads {
    /// Return the kernel's number for this thread.
    fn get_native_id() -> i32 {
        rustix::thread::gettid().as_raw_pid()
    }

    /// Act as if the main thread had received a signal.
    fn interrupt_main(thread: &mut Thread, #[default(2)] signum: i32) -> PyResult<()> {
        crate::signal::simulate(thread, signum)
    }

    /// Give this thread a name that the system's tools show.
    fn set_name(thread: &mut Thread, #[named] name: &Obj<Str>) -> PyResult<()> {
        let name = codecs::encode(thread, name, "utf-8", "replace")?;
        let name: Vec<u8> = name.iter().copied().take_while(|&byte| byte != 0).take(LONGEST_NAME).collect();
        let name = CString::new(name).unwrap_or_default();
        rustix::thread::set_name(&name).map_err(|errno| thread.os_error(errno.into(), None))
    }

    fn _get_name(thread: &mut Thread) -> PyResult<Obj<Str>> {
        let name = rustix::thread::name().map_err(|errno| thread.os_error(errno.into(), None))?;
        path::decode(thread, name.as_bytes())
    }
}
