//! The `_thread` module. A VM runs one thread, so a lock that is taken is released only by a signal's handler.

use crate::time;
use pyvm_vm::prelude::*;
use rustix::time::ClockId;
use std::cell::Cell;

pub static MODULE: NativeModule = NativeModule {
    name: "_thread",
    doc: "The locks and identities that the threading module is built on.",
    functions: &[Threads::functions],
    classes: &[Lock::TYPE, RLock::TYPE, Local::TYPE, Handle::TYPE],
    setup: |thread, module| {
        module.dict.define(thread, "LockType", Lock::class());
        module.dict.define(thread, "error", exc::RuntimeError::class());
        module.dict.define(thread, "TIMEOUT_MAX", LONGEST_WAIT as f64);
        Ok(())
    },
};

/// In seconds.
const LONGEST_WAIT: i128 = i64::MAX as i128 / 1_000_000_000;

fn identity(thread: &Thread) -> usize {
    std::ptr::from_ref(thread).addr()
}

/// How many nanoseconds `acquire` may wait.
fn patience(thread: &mut Thread, blocking: bool, timeout: Option<&Value>) -> PyResult<i128> {
    const UNSET: i128 = -1_000_000_000;
    match timeout.map_or(Ok(UNSET), |timeout| time::nanoseconds(thread, timeout, f64::ceil))? {
        UNSET => Ok(if blocking { i64::MAX.into() } else { 0 }),
        _ if !blocking => bail!(thread, ValueError, "can't specify a timeout for a non-blocking call"),
        ..0 => bail!(thread, ValueError, "timeout value must be a non-negative number"),
        length if length / 1_000_000_000 > LONGEST_WAIT => bail!(thread, OverflowError, "timeout value is too large"),
        length => Ok(length),
    }
}

/// A lock that any thread may release.
#[class(name = "_thread.lock", weakrefs)]
#[derive(Default)]
struct Lock(Cell<bool>);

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
        let patience = patience(thread, blocking, timeout)?;
        if self.0.get() && patience > 0 {
            let deadline = time::timespec(thread, i128::from(time::now(ClockId::Monotonic)) + patience)?;
            while self.0.get() && rustix::thread::clock_nanosleep_absolute(ClockId::Monotonic, &deadline).is_err() {
                thread.check_interrupts()?;
            }
        }
        Ok(!self.0.replace(true))
    }

    /// Let go of the lock.
    fn release(&self, thread: &mut Thread) -> PyResult<()> {
        if self.0.replace(false) { Ok(()) } else { bail!(thread, RuntimeError, "release unlocked lock") }
    }

    /// Say whether the lock is taken.
    fn locked(&self) -> bool {
        self.0.get()
    }

    fn __enter__(&self, thread: &mut Thread) -> PyResult<bool> {
        self.acquire(thread, true, None)
    }

    fn __exit__(&self, thread: &mut Thread, #[rest] _exception: &[Value]) -> PyResult<()> {
        self.release(thread)
    }

    fn _at_fork_reinit(&self) {
        self.0.set(false);
    }

    fn __repr__(this: &Obj<Self>) -> String {
        format!("<{}locked _thread.lock object at {:#x}>", if this.locked() { "" } else { "un" }, this.as_value().id())
    }
}

/// A lock that its owner may take again. It holds how many times it has been taken.
#[class(name = "_thread.RLock", subclassable, weakrefs)]
struct RLock(Cell<usize>);

#[methods]
impl RLock {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<RLock> {
        thread.make_as(class, RLock(Cell::new(0)))
    }

    /// Take the lock once more.
    fn acquire(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(true)]
        blocking: bool,
        #[optional] timeout: Option<&Value>,
    ) -> PyResult<bool> {
        patience(thread, blocking, timeout).map(|_| self.__enter__())
    }

    /// Undo one acquire.
    fn release(&self, thread: &mut Thread) -> PyResult<()> {
        self._release_save(thread).map(|(count, _)| self.0.set(count - 1))
    }

    /// Say whether the lock is taken.
    fn locked(&self) -> bool {
        self.0.get() > 0
    }

    fn __enter__(&self) -> bool {
        self.0.update(|count| count.saturating_add(1));
        true
    }

    fn __exit__(&self, thread: &mut Thread, #[rest] _exception: &[Value]) -> PyResult<()> {
        self.release(thread)
    }

    fn _is_owned(&self) -> bool {
        self.locked()
    }

    fn _recursion_count(&self) -> usize {
        self.0.get()
    }

    fn _release_save(&self, thread: &mut Thread) -> PyResult<(usize, usize)> {
        match self.0.take() {
            0 => bail!(thread, RuntimeError, "cannot release un-acquired lock"),
            count => Ok((count, identity(thread))),
        }
    }

    fn _acquire_restore(&self, thread: &mut Thread, state: &Value) -> PyResult<()> {
        ops::get_item(thread, state, &Value::from_i32(0))?.to(thread).map(|count| self.0.set(count))
    }

    fn _at_fork_reinit(&self) {
        self.0.set(0);
    }

    fn __repr__(this: &Obj<Self>, thread: &mut Thread) -> String {
        let (state, owner) = if this.locked() { ("locked", identity(thread)) } else { ("unlocked", 0) };
        let (class, address) = (this.as_value().class(), this.as_value().id());
        format!("<{state} {class} object owner={owner} count={} at {address:#x}>", this.0.get())
    }
}

/// An object whose attributes each thread has its own set of.
#[class(name = "_thread._local", subclassable, dict, weakrefs)]
struct Local;

#[methods]
impl Local {
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Local>> {
        if !args.values.is_empty() && class.inherits(thread, Special::Init, Object::class()) {
            bail!(thread, TypeError, "Initialization arguments are not supported");
        }
        Ok(thread.make_as(class, Local))
    }
}

/// A way to wait for a thread.
#[class(name = "_thread._ThreadHandle")]
struct Handle {
    /// Zero if the thread has not started.
    identity: usize,
    is_done: Cell<bool>,
}

#[methods]
impl Handle {
    fn __new__(_class: &Type, thread: &mut Thread) -> Obj<Handle> {
        Threads::_make_thread_handle(thread, 0)
    }

    #[getter]
    fn ident(&self) -> usize {
        self.identity
    }

    fn is_done(&self) -> bool {
        self.is_done.get()
    }

    fn _set_done(&self) {
        self.is_done.set(true);
    }

    fn join(&self, thread: &mut Thread, #[default(None)] _timeout: Option<f64>) -> PyResult<()> {
        match self.identity {
            0 => bail!(thread, RuntimeError, "thread not started"),
            _ if self.is_done() => Ok(()),
            _ => bail!(thread, RuntimeError, "Cannot join current thread"),
        }
    }
}

struct Threads;

#[functions("_thread")]
impl Threads {
    /// Return a new lock.
    fn allocate_lock(thread: &mut Thread) -> Obj<Lock> {
        thread.make(Lock::default())
    }

    /// Return a number that no other running thread has.
    fn get_ident(thread: &mut Thread) -> usize {
        identity(thread)
    }

    /// Return the kernel's number for this thread.
    fn get_native_id() -> i32 {
        rustix::thread::gettid().as_raw_pid()
    }

    /// Raise RuntimeError: pyvm does not run threads yet.
    fn start_new_thread(thread: &mut Thread, _args: Args) -> PyResult {
        bail!(thread, RuntimeError, "can't start new thread: pyvm does not support threads yet")
    }

    /// Raise RuntimeError: pyvm does not run threads yet.
    fn start_joinable_thread(thread: &mut Thread, args: Args) -> PyResult {
        Threads::start_new_thread(thread, args)
    }

    /// Act as if the main thread had received a signal.
    fn interrupt_main(thread: &mut Thread, #[default(2)] signum: i32) -> PyResult<()> {
        crate::signal::simulate(thread, signum)
    }

    /// End the thread, by raising SystemExit.
    fn exit(thread: &mut Thread) -> PyResult {
        Err(thread.raise_with::<exc::SystemExit>(&[]))
    }

    /// Return zero, for the default stack size of new threads. No other size can be set.
    fn stack_size(thread: &mut Thread, #[default(0)] size: isize) -> PyResult<i32> {
        if size == 0 { Ok(0) } else { bail!(thread, RuntimeError, "setting stack size not supported") }
    }

    fn daemon_threads_allowed() -> bool {
        true
    }

    fn _is_main_interpreter() -> bool {
        true
    }

    fn _get_main_thread_ident(thread: &mut Thread) -> usize {
        identity(thread)
    }

    fn _make_thread_handle(thread: &mut Thread, ident: usize) -> Obj<Handle> {
        thread.make(Handle { identity: ident, is_done: Cell::new(false) })
    }

    /// Return how many other threads are running.
    fn _count() -> i32 {
        0
    }

    /// Wait for the other threads, of which there are none.
    fn _shutdown() {}
}
