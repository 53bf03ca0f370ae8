//! The `_multiprocessing` and `_posixshmem` modules: semaphores and memory that processes share by name.
#![allow(unsafe_code)]

use crate::call::{checked, last_errno, or_raise, restart, retry};
use crate::path::Path;
use crate::time;
use pyvm_vm::prelude::*;
use rustix::io::Errno;
use rustix::time::ClockId;
use std::cell::Cell;

pub static MODULE: NativeModule = NativeModule {
    name: "_multiprocessing",
    doc: "The semaphores that the multiprocessing package is built on.",
    functions: &[Semaphores::functions],
    classes: &[SemLock::TYPE],
    setup: |thread, module| {
        module.dict.define(thread, "flags", Dict::new(thread));
        Ok(())
    },
};

pub static SHARED_MEMORY: NativeModule = NativeModule {
    name: "_posixshmem",
    doc: "Memory that processes share by name.",
    functions: &[SharedMemory::functions],
    ..NativeModule::EMPTY
};

const RECURSIVE_MUTEX: i32 = 0;

/// A semaphore or a recursive lock that processes share.
#[class(name = "_multiprocessing.SemLock", subclassable, setup = SemLock::describe)]
struct SemLock {
    /// The address of an open semaphore.
    handle: usize,
    kind: i32,
    most: i32,
    name: Option<Value>,
    /// How often this process has taken it, and on which thread it last did.
    count: Cell<i32>,
    last_taker: Cell<u64>,
}

impl Drop for SemLock {
    fn drop(&mut self) {
        // SAFETY: the semaphore is open, and is not used again.
        unsafe { libc::sem_close(self.semaphore()) };
    }
}

impl SemLock {
    fn describe(thread: &Thread, namespace: &mut pyvm_vm::types::dict::Table) {
        namespace.define(thread, "SEM_VALUE_MAX", i32::MAX);
    }

    fn semaphore(&self) -> *mut libc::sem_t {
        std::ptr::with_exposed_provenance_mut(self.handle)
    }

    fn open(thread: &mut Thread, name: &Path, flags: i32, [kind, value, most]: [i32; 3]) -> PyResult<SemLock> {
        // SAFETY: the name is a C string.
        let handle = unsafe { libc::sem_open(name.name().as_ptr(), flags, 0o600, value) };
        let handle = or_raise(
            thread,
            if handle == libc::SEM_FAILED { Err(last_errno()) } else { Ok(handle.expose_provenance()) },
        )?;
        Ok(SemLock { handle, kind, most, name: Some(name.object.clone()), count: 0.into(), last_taker: 0.into() })
    }

    fn wait(&self, thread: &mut Thread, seconds: Option<f64>) -> PyResult<bool> {
        let deadline =
            seconds.map(|seconds| i128::from(time::now(ClockId::Realtime)) + (seconds.clamp(0.0, 1e12) * 1e9) as i128);
        let deadline = deadline.map(|deadline| time::timespec(thread, deadline)).transpose()?;
        let (semaphore, deadline) =
            (self.semaphore(), deadline.map(|time| libc::timespec { tv_sec: time.tv_sec, tv_nsec: time.tv_nsec }));
        // SAFETY: the semaphore is open.
        let wait = || unsafe {
            deadline.map_or_else(|| libc::sem_wait(semaphore), |deadline| libc::sem_timedwait(semaphore, &deadline))
        };
        retry(thread, None, || {
            checked(wait()).map(|_| true).or_else(|errno| if errno == Errno::TIMEDOUT { Ok(false) } else { Err(errno) })
        })
    }
}

#[methods]
impl SemLock {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named] kind: i32,
        value: i32,
        maxvalue: i32,
        name: Path,
        unlink: bool,
    ) -> PyResult<Obj<SemLock>> {
        if !(0..=1).contains(&kind) {
            bail!(thread, ValueError, "unrecognized kind");
        }
        let mut lock = SemLock::open(thread, &name, libc::O_CREAT | libc::O_EXCL, [kind, value, maxvalue])?;
        if unlink {
            lock.name = None;
            Semaphores::sem_unlink(thread, name)?;
        }
        Ok(thread.make_as(class, lock))
    }

    /// Open again, by its name, a semaphore that another process made.
    #[classmethod]
    fn _rebuild(
        class: &Type,
        thread: &mut Thread,
        _handle: usize,
        kind: i32,
        maxvalue: i32,
        name: Path,
    ) -> PyResult<Obj<SemLock>> {
        SemLock::open(thread, &name, 0, [kind, 0, maxvalue]).map(|lock| thread.make_as(class, lock))
    }

    /// Take the semaphore, waiting for it if asked to. Say whether it was taken.
    fn acquire(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(true)]
        block: bool,
        #[default(None)] timeout: Option<f64>,
    ) -> PyResult<bool> {
        let is_own = self.kind == RECURSIVE_MUTEX && self._is_mine(thread);
        // SAFETY: the semaphore is open.
        let is_taken =
            is_own || unsafe { libc::sem_trywait(self.semaphore()) } == 0 || block && self.wait(thread, timeout)?;
        if is_taken {
            self.count.update(|count| count.wrapping_add(1));
            self.last_taker.set(thread.ident());
        }
        Ok(is_taken)
    }

    /// Give the semaphore back.
    fn release(&self, thread: &mut Thread) -> PyResult<()> {
        if self.kind == RECURSIVE_MUTEX && !self._is_mine(thread) {
            bail!(thread, AssertionError, "attempt to release recursive lock not owned by thread");
        } else if self.kind != RECURSIVE_MUTEX && self._get_value() >= self.most {
            bail!(thread, ValueError, "semaphore or lock released too many times");
        }
        if self.kind != RECURSIVE_MUTEX || self.count.get() == 1 {
            // SAFETY: the semaphore is open.
            restart(thread, None, |_| checked(unsafe { libc::sem_post(self.semaphore()) }))?;
        }
        self.count.update(|count| count.wrapping_sub(1));
        Ok(())
    }

    fn __enter__(&self, thread: &mut Thread) -> PyResult<bool> {
        self.acquire(thread, true, None)
    }

    fn __exit__(&self, thread: &mut Thread, #[rest] _exception: &[Value]) -> PyResult<()> {
        self.release(thread)
    }

    fn _count(&self) -> i32 {
        self.count.get()
    }

    fn _is_mine(&self, thread: &mut Thread) -> bool {
        self.count.get() > 0 && self.last_taker.get() == thread.ident()
    }

    fn _get_value(&self) -> i32 {
        let mut value = 0;
        // SAFETY: the semaphore is open, and the value is valid to write.
        unsafe { libc::sem_getvalue(self.semaphore(), &mut value) };
        value.max(0)
    }

    fn _is_zero(&self) -> bool {
        self._get_value() == 0
    }

    fn _after_fork(&self) {
        self.count.set(0);
    }

    #[getter]
    fn handle(&self) -> usize {
        self.handle
    }

    #[getter]
    fn kind(&self) -> i32 {
        self.kind
    }

    #[getter]
    fn maxvalue(&self) -> i32 {
        self.most
    }

    #[getter]
    fn name(&self) -> Option<Value> {
        self.name.clone()
    }
}

struct Semaphores;

#[functions("_multiprocessing")]
impl Semaphores {
    /// Remove a semaphore's name.
    fn sem_unlink(thread: &mut Thread, name: Path) -> PyResult<()> {
        // SAFETY: the name is a C string.
        or_raise(thread, checked(unsafe { libc::sem_unlink(name.name().as_ptr()) })).map(drop)
    }
}

struct SharedMemory;

#[functions("_posixshmem")]
impl SharedMemory {
    /// Open or make shared memory, and return its descriptor.
    fn shm_open(thread: &mut Thread, #[named] path: Path, flags: i32, #[default(511)] mode: u32) -> PyResult<i32> {
        // SAFETY: the name is a C string.
        retry(thread, Some(&path.object), || checked(unsafe { libc::shm_open(path.name().as_ptr(), flags, mode) }))
    }

    /// Remove the name of shared memory.
    fn shm_unlink(thread: &mut Thread, path: Path) -> PyResult<()> {
        // SAFETY: the name is a C string.
        retry(thread, Some(&path.object), || checked(unsafe { libc::shm_unlink(path.name().as_ptr()) })).map(drop)
    }
}
