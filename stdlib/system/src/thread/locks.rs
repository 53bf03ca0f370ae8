//! The lock classes of `_thread`.

use crate::seconds::{away_from_zero, nanoseconds};
use pyvm_vm::prelude::*;
use pyvm_vm::threads::{self, Patience, ReentrantLock};
use std::time::Duration;

/// In seconds.
pub const LONGEST_WAIT: i128 = i64::MAX as i128 / 1_000_000_000;

/// A wait of so many nanoseconds, which is not a negative number.
pub fn lasting(thread: &Thread, nanoseconds: i128) -> PyResult<Patience> {
    if nanoseconds / 1_000_000_000 > LONGEST_WAIT {
        bail!(thread, OverflowError, "timeout value is too large");
    }
    Ok(Patience::lasting(Duration::from_nanos(nanoseconds as u64)))
}

#[inline]
fn patience(thread: &mut Thread, blocking: bool, timeout: Option<&Value>) -> PyResult<Patience> {
    const UNSET: i128 = -1_000_000_000;
    match timeout.map_or(Ok(UNSET), |timeout| nanoseconds(thread, timeout, away_from_zero))? {
        UNSET => Ok(if blocking { Patience::Endless } else { Patience::None }),
        _ if !blocking => bail!(thread, ValueError, "can't specify a timeout for a non-blocking call"),
        ..0 => bail!(thread, ValueError, "timeout value must be a non-negative number"),
        length => lasting(thread, length),
    }
}

/// A lock that any thread may release.
#[class(name = "_thread.lock", weakrefs)]
#[derive(Default)]
pub struct Lock(#[untraced] threads::Lock);

#[methods]
impl Lock {
    fn __new__(_class: &Type, thread: &mut Thread) -> Obj<Lock> {
        thread.make(Lock::default())
    }

    /// Take the lock, waiting for it if asked to. Say whether it was taken.
    fn acquire(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(true)]
        blocking: bool,
        #[optional] timeout: Option<&Value>,
    ) -> PyResult<bool> {
        patience(thread, blocking, timeout).and_then(|patience| self.0.acquire(thread, patience))
    }

    /// Let go of the lock.
    fn release(&self, thread: &mut Thread) -> PyResult<()> {
        if self.0.release() { Ok(()) } else { bail!(thread, RuntimeError, "release unlocked lock") }
    }

    /// Say whether the lock is taken.
    fn locked(&self) -> bool {
        self.0.is_locked()
    }

    /// An old name of acquire().
    fn acquire_lock(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(true)]
        blocking: bool,
        #[optional] timeout: Option<&Value>,
    ) -> PyResult<bool> {
        self.acquire(thread, blocking, timeout)
    }

    /// An old name of release().
    fn release_lock(&self, thread: &mut Thread) -> PyResult<()> {
        self.release(thread)
    }

    /// An old name of locked().
    fn locked_lock(&self) -> bool {
        self.locked()
    }

    fn __enter__(&self, thread: &mut Thread) -> PyResult<bool> {
        self.0.acquire(thread, Patience::Endless)
    }

    fn __exit__(&self, thread: &mut Thread, #[rest] _exception: &[Value]) -> PyResult<()> {
        self.release(thread)
    }

    fn _at_fork_reinit(&self) {
        self.0.release();
    }

    fn __repr__(this: &Obj<Self>) -> String {
        format!("<{}locked _thread.lock object at {:#x}>", if this.locked() { "" } else { "un" }, this.as_value().id())
    }
}

/// A lock that its owner may take again.
#[class(name = "_thread.RLock", subclassable, weakrefs)]
#[derive(Default)]
pub struct RLock(#[untraced] ReentrantLock);

#[methods]
impl RLock {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<RLock> {
        thread.make_as(class, RLock::default())
    }

    /// Take the lock once more, waiting for it if asked to. Say whether it was taken.
    fn acquire(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(true)]
        blocking: bool,
        #[optional] timeout: Option<&Value>,
    ) -> PyResult<bool> {
        patience(thread, blocking, timeout).and_then(|patience| self.0.acquire(thread, patience))
    }

    /// Undo one acquire.
    fn release(&self, thread: &mut Thread) -> PyResult<()> {
        if self.0.release(thread) { Ok(()) } else { bail!(thread, RuntimeError, "cannot release un-acquired lock") }
    }

    /// Say whether the lock is taken.
    fn locked(&self) -> bool {
        self.0.holder().1 > 0
    }

    fn __enter__(&self, thread: &mut Thread) -> PyResult<bool> {
        self.0.acquire(thread, Patience::Endless)
    }

    fn __exit__(&self, thread: &mut Thread, #[rest] _exception: &[Value]) -> PyResult<()> {
        self.release(thread)
    }

    fn _is_owned(&self, thread: &mut Thread) -> bool {
        self.0.is_owned_by(thread)
    }

    fn _recursion_count(&self, thread: &mut Thread) -> usize {
        if self.0.is_owned_by(thread) { self.0.holder().1 } else { 0 }
    }

    fn _release_save(&self, thread: &mut Thread) -> PyResult<(usize, u64)> {
        let (owner, depth @ 1..) = self.0.holder() else {
            bail!(thread, RuntimeError, "cannot release un-acquired lock")
        };
        self.0.set_holder(0, 0);
        Ok((depth, owner))
    }

    fn _acquire_restore(&self, thread: &mut Thread, state: &Tuple) -> PyResult<()> {
        let [depth, owner] = state.items() else { bail!(thread, TypeError, "the state must be a count and an owner") };
        let (depth, owner) = (depth.to(thread)?, owner.to(thread)?);
        // The caller releases the lock next, so it must have it even if a signal's handler raises.
        let mut interruption = None;
        while let Err(raised) = self.0.acquire(thread, Patience::Endless) {
            interruption = Some(thread.take_exception(raised));
        }
        self.0.set_holder(owner, depth);
        interruption.map_or(Ok(()), |exception| Err(thread.restore(exception)))
    }

    fn _at_fork_reinit(&self) {
        self.0.set_holder(0, 0);
    }

    fn __repr__(this: &Obj<Self>) -> String {
        let (state, (owner, depth)) = (if this.locked() { "locked" } else { "unlocked" }, this.0.holder());
        let (class, address) = (this.as_value().class(), this.as_value().id());
        format!("<{state} {class} object owner={owner} count={depth} at {address:#x}>")
    }
}
