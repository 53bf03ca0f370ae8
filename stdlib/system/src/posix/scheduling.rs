//! When and where a process runs.
#![allow(unsafe_code)]

use crate::call::{by_number, checked, or_raise, unless_errno};
use pyvm_vm::prelude::*;
use pyvm_vm::types::Set;

/// The parameters of a scheduling policy.
#[class(name = "posix.sched_param", base = Tuple, payload = Tuple)]
pub struct Parameters;

#[methods]
impl Parameters {
    fn __new__(class: &Type, thread: &mut Thread, #[named] sched_priority: Value) -> Obj<Tuple> {
        Tuple::collect_as(thread, class, std::iter::once(sched_priority))
    }

    #[getter]
    fn sched_priority(this: &Tuple) -> Option<Value> {
        this.first().cloned()
    }

    fn __reduce__(this: &Tuple) -> (&'static Type, (Option<Value>,)) {
        (Parameters::class(), (Parameters::sched_priority(this),))
    }

    fn __repr__(this: &Tuple, thread: &mut Thread) -> PyResult<String> {
        Ok(format!("posix.sched_param(sched_priority={})", ops::repr(thread, this.first().unwrap_or(Value::none()))?))
    }
}

pub fn parameters(thread: &mut Thread, value: &Value) -> PyResult<libc::sched_param> {
    match value.downcast::<Tuple>().filter(|_| value.is_instance::<Parameters>()).and_then(|fields| fields.first()) {
        Some(priority) => Ok(libc::sched_param { sched_priority: priority.to(thread)? }),
        None => bail!(thread, TypeError, "must have a sched_param object"),
    }
}

/// More than Linux supports.
const MOST_PROCESSORS: usize = 1 << 16;

pub struct Scheduling;

#[functions("posix")]
impl Scheduling {
    /// Add to this process's niceness, and return the new one.
    fn nice(thread: &mut Thread, increment: i32) -> PyResult<i32> {
        // SAFETY: the call takes no pointers.
        or_raise(thread, unless_errno(|| unsafe { libc::nice(increment) }))
    }

    /// Return the niceness of a process, a group or a user.
    fn getpriority(thread: &mut Thread, #[named] which: i32, who: i32) -> PyResult<i32> {
        // SAFETY: the call takes no pointers.
        or_raise(thread, unless_errno(|| unsafe { libc::getpriority(which as _, who as _) }))
    }

    /// Set the niceness of a process, a group or a user.
    fn setpriority(thread: &mut Thread, #[named] which: i32, who: i32, priority: i32) -> PyResult<()> {
        by_number!(thread, setpriority(which as libc::__priority_which_t, who as u32, priority)).map(drop)
    }

    /// Return the load of the last 1, 5 and 15 minutes.
    fn getloadavg(thread: &mut Thread) -> PyResult<(f64, f64, f64)> {
        let mut loads = [0.0; 3];
        // SAFETY: there is room for three.
        if unsafe { libc::getloadavg(loads.as_mut_ptr(), 3) } != 3 {
            bail!(thread, OSError, "Load averages are unobtainable");
        }
        Ok(loads.into())
    }

    /// Let other threads and processes run.
    fn sched_yield(thread: &mut Thread) -> PyResult<()> {
        by_number!(thread, sched_yield()).map(drop)
    }

    /// Return a policy's highest priority.
    fn sched_get_priority_max(thread: &mut Thread, #[named] policy: i32) -> PyResult<i32> {
        by_number!(thread, sched_get_priority_max(policy))
    }

    /// Return a policy's lowest priority.
    fn sched_get_priority_min(thread: &mut Thread, #[named] policy: i32) -> PyResult<i32> {
        by_number!(thread, sched_get_priority_min(policy))
    }

    /// Return a process's policy.
    fn sched_getscheduler(thread: &mut Thread, pid: i32) -> PyResult<i32> {
        by_number!(thread, sched_getscheduler(pid))
    }

    /// Set a process's policy and its parameters.
    fn sched_setscheduler(thread: &mut Thread, pid: i32, policy: i32, param: &Value) -> PyResult<()> {
        let param = parameters(thread, param)?;
        // SAFETY: the parameters are valid to read.
        or_raise(thread, checked(unsafe { libc::sched_setscheduler(pid, policy, &param) })).map(drop)
    }

    /// Return the parameters of a process's policy.
    fn sched_getparam(thread: &mut Thread, pid: i32) -> PyResult<Obj<Tuple>> {
        let mut param = libc::sched_param { sched_priority: 0 };
        // SAFETY: the parameters are valid to write.
        or_raise(thread, checked(unsafe { libc::sched_getparam(pid, &mut param) }))?;
        Ok(Parameters::__new__(Parameters::class(), thread, Value::from_i32(param.sched_priority)))
    }

    /// Set the parameters of a process's policy.
    fn sched_setparam(thread: &mut Thread, pid: i32, param: &Value) -> PyResult<()> {
        let param = parameters(thread, param)?;
        // SAFETY: the parameters are valid to read.
        or_raise(thread, checked(unsafe { libc::sched_setparam(pid, &param) })).map(drop)
    }

    /// Return the seconds in a process's round-robin turn.
    fn sched_rr_get_interval(thread: &mut Thread, pid: i32) -> PyResult<f64> {
        let mut turn = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the time is valid to write.
        or_raise(thread, checked(unsafe { libc::sched_rr_get_interval(pid, &mut turn) }))?;
        Ok(turn.tv_sec as f64 + turn.tv_nsec as f64 / 1e9)
    }

    /// Return the set of processors that a process may run on.
    fn sched_getaffinity(thread: &mut Thread, pid: i32) -> PyResult<Obj<Set>> {
        let (mut mask, allowed) = (vec![0_u64; MOST_PROCESSORS / 64], Set::new(thread));
        or_raise(
            thread,
            // SAFETY: the mask has that many bytes.
            checked(unsafe { libc::sched_getaffinity(pid, MOST_PROCESSORS / 8, mask.as_mut_ptr().cast()) }),
        )?;
        let mut members = (0..MOST_PROCESSORS).filter(|processor| mask[processor / 64] >> (processor % 64) & 1 == 1);
        members.try_for_each(|processor| allowed.add(thread, thread.value(processor))).map(|()| allowed)
    }

    /// Set the processors that a process may run on.
    fn sched_setaffinity(thread: &mut Thread, pid: i32, mask: &Value) -> PyResult<()> {
        let mut bits = vec![0_u64; MOST_PROCESSORS / 64];
        for processor in ops::collect(thread, mask)? {
            let Ok(processor) = usize::try_from(processor.to::<i32>(thread)?) else {
                bail!(thread, ValueError, "negative CPU number")
            };
            bits.get_mut(processor / 64).into_iter().for_each(|word| *word |= 1 << (processor % 64));
        }
        // SAFETY: the mask has that many bytes.
        or_raise(thread, checked(unsafe { libc::sched_setaffinity(pid, MOST_PROCESSORS / 8, bits.as_ptr().cast()) }))
            .map(drop)
    }
}
