//! The `resource` module.
#![allow(unsafe_code)]

use crate::call::{checked, constants, or_raise};
use pyvm_vm::heap::reserve;
use pyvm_vm::prelude::*;
use pyvm_vm::struct_sequence;
use rustix::io::Errno;

pub static MODULE: NativeModule = NativeModule {
    name: "resource",
    doc: "What the process may use, and what it has used.",
    functions: &[Resources::functions],
    classes: &[Usage::TYPE],
    setup: |thread, module| {
        constants!(thread, module;
            RLIM_INFINITY RLIMIT_AS RLIMIT_CORE RLIMIT_CPU RLIMIT_DATA RLIMIT_FSIZE RLIMIT_MEMLOCK RLIMIT_MSGQUEUE
            RLIMIT_NICE RLIMIT_NOFILE RLIMIT_NPROC RLIMIT_RSS RLIMIT_RTPRIO RLIMIT_RTTIME RLIMIT_SIGPENDING RLIMIT_STACK
            RUSAGE_SELF RUSAGE_CHILDREN RUSAGE_THREAD
        );
        module.dict.define(thread, "RLIMIT_OFILE", libc::RLIMIT_NOFILE);
        module.dict.define(thread, "error", exc::OSError::class());
        Ok(())
    },
};

struct_sequence! {
    /// What a process has used.
    struct Usage = "resource.struct_rusage" [
        "ru_utime", "ru_stime", "ru_maxrss", "ru_ixrss", "ru_idrss", "ru_isrss", "ru_minflt", "ru_majflt", "ru_nswap",
        "ru_inblock", "ru_oublock", "ru_msgsnd", "ru_msgrcv", "ru_nsignals", "ru_nvcsw", "ru_nivcsw",
    ]
}

pub fn usage_value(thread: &Thread, used: &libc::rusage) -> Value {
    let times = [used.ru_utime, used.ru_stime].map(|time| thread.value(time.tv_sec as f64 + time.tv_usec as f64 / 1e6));
    let memory = [used.ru_maxrss, used.ru_ixrss, used.ru_idrss, used.ru_isrss, used.ru_minflt, used.ru_majflt];
    let traffic = [used.ru_nswap, used.ru_inblock, used.ru_oublock, used.ru_msgsnd, used.ru_msgrcv];
    let counts = memory.into_iter().chain(traffic).chain([used.ru_nsignals, used.ru_nvcsw, used.ru_nivcsw]);
    Usage::create(thread, &times.into_iter().chain(counts.map(|count| thread.value(count))).collect::<Vec<_>>())
}

fn shown(limits: libc::rlimit) -> (i128, i128) {
    [limits.rlim_cur, limits.rlim_max].map(|limit| if limit == libc::RLIM_INFINITY { -1 } else { limit.into() }).into()
}

fn to_limits(thread: &mut Thread, limits: &Value) -> PyResult<libc::rlimit> {
    let [soft, hard] = &ops::collect(thread, limits)?[..] else {
        bail!(thread, ValueError, "expected a tuple of 2 integers")
    };
    let mut limit = |value: &Value| match value.to::<ClampedIndex>(thread)?.0 {
        -1 => Ok(libc::RLIM_INFINITY),
        isize::MIN..=-2 => bail!(thread, ValueError, "Cannot convert negative int"),
        _ => value.to(thread),
    };
    Ok(libc::rlimit { rlim_cur: limit(soft)?, rlim_max: limit(hard)? })
}

struct Resources;

#[functions("resource")]
impl Resources {
    /// Return the soft and hard limits on a resource.
    fn getrlimit(thread: &mut Thread, resource: i32) -> PyResult<(i128, i128)> {
        let mut limits = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the limits are valid to write.
        checked(unsafe { libc::getrlimit(resource as _, &mut limits) })
            .map_err(|_| raise!(thread, ValueError, "invalid resource specified"))?;
        Ok(shown(limits))
    }

    /// Set the soft and hard limits on a resource.
    fn setrlimit(thread: &mut Thread, resource: i32, limits: &Value) -> PyResult<()> {
        Resources::getrlimit(thread, resource)?;
        audit!(thread, "resource.setrlimit", resource, limits);
        let limits = to_limits(thread, limits)?;
        // SAFETY: the limits are valid to read.
        let result = checked(unsafe { libc::setrlimit(resource as _, &limits) });
        reserve::forget_limits();
        match result {
            Ok(_) => Ok(()),
            Err(Errno::INVAL) => bail!(thread, ValueError, "current limit exceeds maximum limit"),
            Err(Errno::PERM) => bail!(thread, ValueError, "not allowed to raise maximum limit"),
            Err(errno) => Err(thread.os_error(errno.into(), None)),
        }
    }

    /// Return what this process, this thread or the finished children have used.
    fn getrusage(thread: &mut Thread, who: i32) -> PyResult {
        // SAFETY: zeros make a valid `rusage`.
        let mut used: libc::rusage = unsafe { std::mem::zeroed() };
        // SAFETY: it is valid to write.
        checked(unsafe { libc::getrusage(who, &mut used) })
            .map_err(|_| raise!(thread, ValueError, "invalid who parameter"))?;
        Ok(usage_value(thread, &used))
    }

    /// Return another process's limits on a resource, after setting them if new ones are given.
    fn prlimit(
        thread: &mut Thread,
        pid: i32,
        resource: i32,
        #[default(None)] limits: Option<&Value>,
    ) -> PyResult<(i128, i128)> {
        Resources::getrlimit(thread, resource)?;
        audit!(thread, "resource.prlimit", pid, resource, limits);
        let new = limits.map(|limits| to_limits(thread, limits)).transpose()?;
        let (new, mut old) =
            (new.as_ref().map_or(std::ptr::null(), std::ptr::from_ref), libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        // SAFETY: the new limits are null or valid to read, and the old ones are valid to write.
        let result = checked(unsafe { libc::prlimit(pid, resource as _, new, &mut old) });
        reserve::forget_limits();
        match result {
            Err(Errno::INVAL) => bail!(thread, ValueError, "current limit exceeds maximum limit"),
            result => or_raise(thread, result).map(|_| shown(old)),
        }
    }

    /// Return the size of a page of memory, in bytes.
    fn getpagesize() -> i64 {
        // SAFETY: the call takes no pointers.
        unsafe { libc::sysconf(libc::_SC_PAGESIZE) }
    }
}
