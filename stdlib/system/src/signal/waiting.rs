//! Taking signals that are held back, in place of handling them.
#![allow(unsafe_code)]

use super::{from_signal_set, full_set, in_range, to_signal_set};
use crate::call::{by_number, checked, or_raise, retry, returned};
use crate::thread::locks::lasting;
use crate::time;
use pyvm_vm::prelude::*;
use pyvm_vm::struct_sequence;
use pyvm_vm::threads::Patience;
use rustix::io::Errno;
use std::ptr;

struct_sequence! {
    /// A signal, and where it came from.
    pub struct SignalInfo = "signal.struct_siginfo" ["si_signo", "si_code", "si_errno", "si_pid", "si_uid", "si_status", "si_band"]
}

fn take(thread: &mut Thread, signals: &Value, patience: Patience) -> PyResult<Option<Value>> {
    let signals = to_signal_set(thread, signals)?;
    // SAFETY: zeros make a valid `siginfo_t`, which is valid to write, and whose variants are all plain numbers.
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        let has_come = retry(thread, None, || {
            let left = patience
                .left()
                .map(|left| libc::timespec { tv_sec: left.as_secs() as i64, tv_nsec: left.subsec_nanos().into() });
            match checked(libc::sigtimedwait(&signals, &mut info, left.as_ref().map_or(ptr::null(), ptr::from_ref))) {
                Err(Errno::AGAIN) => Ok(false),
                other => other.map(|_| true),
            }
        })?;
        // The band shares its place with the process and the user.
        let (sender, user) = (i64::from(info.si_pid()), i64::from(info.si_uid()));
        let fields = [
            info.si_signo.into(),
            info.si_code.into(),
            info.si_errno.into(),
            sender,
            user,
            info.si_status().into(),
            user << 32 | sender,
        ];
        Ok(has_come.then(|| SignalInfo::create(thread, &fields.map(|field| thread.value(field)))))
    }
}

pub struct Waiting;

#[functions("_signal")]
impl Waiting {
    /// Return the signals that have come and are held back.
    fn sigpending(thread: &mut Thread) -> PyResult<Obj<pyvm_vm::types::Set>> {
        let mut pending = full_set();
        // SAFETY: the set is valid to write.
        or_raise(thread, checked(unsafe { libc::sigpending(&mut pending) }))?;
        from_signal_set(thread, &pending)
    }

    /// Wait for one of some signals, and return its number.
    fn sigwait(thread: &mut Thread, sigset: &Value) -> PyResult<i32> {
        let (signals, mut signal) = (to_signal_set(thread, sigset)?, 0);
        // SAFETY: the set is valid, and the number is valid to write.
        retry(thread, None, || returned(unsafe { libc::sigwait(&signals, &mut signal) })).map(|()| signal)
    }

    /// Wait for one of some signals, and describe it.
    fn sigwaitinfo(thread: &mut Thread, sigset: &Value) -> PyResult<Option<Value>> {
        take(thread, sigset, Patience::Endless)
    }

    /// As sigwaitinfo(), but return None after so many seconds.
    fn sigtimedwait(thread: &mut Thread, sigset: &Value, timeout: &Value) -> PyResult<Option<Value>> {
        let length @ 0.. = time::nanoseconds(thread, timeout, time::away_from_zero)? else {
            bail!(thread, ValueError, "timeout must be non-negative")
        };
        lasting(thread, length).and_then(|patience| take(thread, sigset, patience))
    }

    /// Choose whether a signal interrupts system calls.
    fn siginterrupt(thread: &mut Thread, signalnum: i32, flag: i32) -> PyResult<()> {
        let signal = in_range(thread, signalnum)?;
        // SAFETY: zeros make a valid `sigaction`, and only its flags change.
        let changed = unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            action.sa_flags = action.sa_flags & !libc::SA_RESTART | if flag == 0 { libc::SA_RESTART } else { 0 };
            libc::sigaction(signal, &action, ptr::null_mut())
        };
        or_raise(thread, checked(changed)).map(drop)
    }

    /// Send a signal to the process that a descriptor refers to.
    fn pidfd_send_signal(
        thread: &mut Thread,
        pidfd: i32,
        signalnum: i32,
        #[default(None)] siginfo: Option<&Value>,
        #[default(0)] flags: i32,
    ) -> PyResult<()> {
        if siginfo.is_some() {
            bail!(thread, TypeError, "siginfo must be None");
        }
        by_number!(thread, syscall(libc::SYS_pidfd_send_signal, pidfd, signalnum, 0_i64, flags))?;
        thread.check_interrupts()
    }
}
