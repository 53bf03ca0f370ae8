//! Stopping a script that takes too long or too much, or that the host no longer wants.

use super::{Error, Result, Vm};
use pyvm_vm::heap::{Heap, Interrupts, Meter};
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// How much a VM that is over its memory limit may still take, so that a script can clean up.
const GRACE: usize = 256 * 1024;

struct Watch {
    /// `None` once the VM is gone.
    flags: Option<&'static AtomicU8>,
    time_limit: Option<Duration>,
    /// Counts the starts and ends of calls, so it is odd during one.
    call: u64,
}

struct Shared {
    watch: Mutex<Watch>,
    changed: Condvar,
}

/// Stops a VM's scripts from any thread. It may outlive the VM.
#[derive(Clone)]
pub struct Interrupter(Arc<Shared>);

pub(super) struct Limits {
    shared: Arc<Shared>,
    timer: RefCell<Option<JoinHandle<()>>>,
    is_timed: Cell<bool>,
    memory: Cell<Option<usize>>,
}

impl Watch {
    fn halt(&self, reason: Interrupts) {
        self.flags.inspect(|flags| _ = flags.fetch_or(reason.bits(), Relaxed));
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Watch> {
        self.watch.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Looks now and then whether the same call is still running, which spares each call reading the clock.
    fn keep_time(&self) {
        let (mut watch, mut seen) = (self.lock(), (0, Instant::now()));
        while watch.flags.is_some() {
            if watch.call != seen.0 {
                seen = (watch.call, Instant::now());
            } else if watch.call % 2 == 1 && watch.time_limit.is_some_and(|limit| seen.1.elapsed() >= limit) {
                watch.halt(Interrupts::OUT_OF_TIME);
            }
            let pause = watch.time_limit.map_or(Duration::MAX, |limit| (limit / 8).max(Duration::from_millis(1)));
            watch = self.changed.wait_timeout(watch, pause).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

impl Interrupter {
    /// Makes the call that is in progress fail with [`Interrupted`](super::ErrorKind::Interrupted), if there is one.
    pub fn interrupt(&self) {
        self.0.lock().halt(Interrupts::INTERRUPTED);
    }
}

impl Limits {
    pub fn new(heap: &'static Heap) -> Limits {
        let watch = Mutex::new(Watch { flags: Some(heap.interrupt_flags()), time_limit: None, call: 0 });
        let (timer, is_timed, memory) = Default::default();
        Limits { shared: Arc::new(Shared { watch, changed: Condvar::new() }), timer, is_timed, memory }
    }

    #[inline(always)]
    pub fn counts_memory(&self) -> bool {
        self.memory.get().is_some()
    }

    pub fn start_call(&self, heap: &Heap) {
        if self.is_timed.get() {
            self.shared.lock().call += 1;
        }
        match self.memory.get() {
            Some(limit) if heap.meter.used() <= limit - limit.min(GRACE) => heap.meter.set_ceiling(limit),
            Some(_) if !heap.meter.has_room_for(0) => heap.meter.set_ceiling(heap.meter.used() + GRACE),
            _ => {}
        }
    }

    pub fn end_call(&self) {
        if self.is_timed.get() {
            self.shared.lock().call += 1;
        }
    }

    pub fn end(&self) {
        self.shared.lock().flags = None;
        if let Some(timer) = self.timer.take() {
            self.shared.changed.notify_one();
            let _ = timer.join();
        }
    }
}

impl Vm {
    pub fn interrupter(&self) -> Interrupter {
        Interrupter(self.state().limits.shared.clone())
    }

    fn change_limits(&self, change: impl FnOnce(&Limits) -> Result<()>) -> Result<()> {
        if self.is_in_callback() {
            return Err(Error::misuse("limits cannot be changed during a call"));
        }
        let limits = &self.state().limits;
        change(limits)?;
        self.set_limited(limits.is_timed.get() || limits.counts_memory());
        Ok(())
    }

    /// Limits how long each later call into the VM may take. A thread of the VM's own keeps the time, so a script is
    /// stopped up to a quarter of the limit late, or 2 ms if that is more.
    pub fn set_time_limit(&self, limit: Option<Duration>) -> Result<()> {
        self.change_limits(|limits| {
            if limit.is_some() && limits.timer.borrow().is_none() {
                let shared = limits.shared.clone();
                let timer = std::thread::Builder::new().name("pyvm timer".into()).spawn(move || shared.keep_time());
                limits.timer.replace(Some(timer.map_err(|error| Error::new("OSError", error.to_string()))?));
            }
            limits.shared.lock().time_limit = limit;
            limits.shared.changed.notify_one();
            limits.is_timed.set(limit.is_some());
            Ok(())
        })
    }

    /// Limits the bytes that the VM may take, beyond what it had when it was first given a limit. The program's global
    /// allocator must be [`Metered`](super::Metered).
    pub fn set_memory_limit(&self, limit: Option<usize>) -> Result<()> {
        self.change_limits(|limits| {
            let heap = self.state().heap;
            if let Some(limit) = limit {
                heap.meter.set_ceiling(limit);
                let (charged, before) = (Meter::charge_to(Some(heap)), heap.meter.balance());
                let probe = std::hint::black_box(Box::new(0u8));
                let is_metered = heap.meter.balance() != before;
                drop(probe);
                Meter::charge_to(charged);
                if !is_metered {
                    return Err(Error::misuse("a memory limit needs a global allocator that is wrapped in Metered"));
                }
            }
            limits.memory.set(limit);
            Ok(())
        })
    }

    /// The bytes that count against the memory limit.
    pub fn memory_used(&self) -> usize {
        self.state().heap.meter.used()
    }
}
