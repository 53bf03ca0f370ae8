//! What Python's threads wait on. The VM's lock guards all of it, so an uncontended lock is a plain flag.

use crate::{PyResult, Thread, platform, raise};
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

/// How long a wait may take.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    None,
    Until(Instant),
    Endless,
}

impl Patience {
    pub fn lasting(length: Duration) -> Patience {
        if length.is_zero() {
            return Patience::None;
        }
        Instant::now().checked_add(length).map_or(Patience::Endless, Patience::Until)
    }

    /// `None` if there is no limit.
    pub fn left(self) -> Option<Duration> {
        match self {
            Patience::None => Some(Duration::ZERO),
            Patience::Until(deadline) => Some(deadline.saturating_duration_since(Instant::now())),
            Patience::Endless => None,
        }
    }

    pub fn is_spent(self) -> bool {
        self.left() == Some(Duration::ZERO)
    }
}

/// How long a thread that can be halted waits before it looks whether it has been.
const SPELL: Duration = Duration::from_millis(2);

/// A place to wait until something changes.
#[derive(Default)]
pub struct Condition {
    changes: AtomicU32,
    waiting: Cell<u32>,
}

impl Condition {
    /// Waits for a notice or a signal, whose handler it runs. It may also return for no reason.
    pub fn wait(&self, thread: &mut Thread, patience: Patience) -> PyResult<()> {
        let (changes, seen) = (&self.changes, self.changes.load(Ordering::Relaxed));
        let spell = (thread.vm().can_be_halted.get() && thread.is_main()).then_some(SPELL);
        if !thread.is_signalled() {
            self.waiting.update(|waiting| waiting + 1);
            thread
                .unlocked(|| platform::wait_for_change(changes, seen, patience.left().into_iter().chain(spell).min()));
            self.waiting.update(|waiting| waiting - 1);
        }
        // The notice that this thread may have used up goes to another.
        let checked = if spell.is_some() { thread.check_halt() } else { Ok(()) };
        checked.and_then(|()| thread.run_signal_handlers()).inspect_err(|_| self.notify_one())
    }

    /// Waits until `is_ready`, and says whether that was in time.
    pub fn wait_until(&self, thread: &mut Thread, patience: Patience, is_ready: &dyn Fn() -> bool) -> PyResult<bool> {
        while !is_ready() {
            if patience.is_spent() {
                return Ok(false);
            }
            self.wait(thread, patience)?;
        }
        Ok(true)
    }

    #[inline]
    pub fn notify_one(&self) {
        self.notify(1);
    }

    #[inline]
    pub fn notify_all(&self) {
        self.notify(i32::MAX);
    }

    #[inline]
    fn notify(&self, count: i32) {
        if self.waiting.get() > 0 {
            self.changes.fetch_add(1, Ordering::Relaxed);
            platform::wake(&self.changes, count);
        }
    }
}

/// How long a thread stands back for one that has been waiting longer, which after a fork may not exist.
const COURTESY: Duration = Duration::from_millis(10);

/// A lock that any thread may release.
#[derive(Default)]
pub struct Lock {
    is_locked: Cell<bool>,
    /// A waiting thread woke to find the lock taken again, so newcomers let it go first.
    is_promised: Cell<bool>,
    released: Condition,
}

impl Lock {
    #[inline]
    pub fn is_locked(&self) -> bool {
        self.is_locked.get()
    }

    /// Says whether the lock was taken in time.
    #[inline]
    pub fn acquire(&self, thread: &mut Thread, patience: Patience) -> PyResult<bool> {
        if self.is_locked.get() || self.is_promised.get() {
            self.wait(thread, patience)?;
        }
        Ok(!self.is_locked.replace(true))
    }

    #[cold]
    fn wait(&self, thread: &mut Thread, patience: Patience) -> PyResult<()> {
        if !self.is_locked.get() && !patience.is_spent() {
            self.released.wait(thread, Patience::lasting(COURTESY))?;
        } else if !patience.is_spent() {
            self.released.wait(thread, patience)?;
        }
        while self.is_locked.get() && !patience.is_spent() {
            self.is_promised.set(true);
            self.released.wait(thread, patience)?;
        }
        self.is_promised.set(false);
        Ok(())
    }

    /// Says whether the lock was taken.
    #[inline]
    pub fn release(&self) -> bool {
        self.released.notify_one();
        self.is_locked.replace(false)
    }
}

/// A lock that its owner may take again.
#[derive(Default)]
pub struct ReentrantLock {
    lock: Lock,
    owner: Cell<u64>,
    depth: Cell<usize>,
}

impl ReentrantLock {
    /// The owner's ident, and how many times it has taken the lock. Both are zero if it is free.
    pub fn holder(&self) -> (u64, usize) {
        (self.owner.get(), self.depth.get())
    }

    /// Records a holder of the lock, which the caller has taken. A depth of zero releases it.
    #[inline]
    pub fn set_holder(&self, owner: u64, depth: usize) {
        self.owner.set(if depth == 0 { 0 } else { owner });
        self.depth.set(depth);
        if depth == 0 {
            self.lock.release();
        }
    }

    #[inline]
    pub fn is_owned_by(&self, thread: &Thread) -> bool {
        self.owner.get() == thread.ident()
    }

    #[inline]
    pub fn acquire(&self, thread: &mut Thread, patience: Patience) -> PyResult<bool> {
        let is_taken = self.is_owned_by(thread) || self.lock.acquire(thread, patience)?;
        if is_taken {
            self.set_holder(thread.ident(), self.depth.get().saturating_add(1));
        }
        Ok(is_taken)
    }

    /// Undoes one `acquire`, and says whether this thread had made one.
    #[inline]
    pub fn release(&self, thread: &Thread) -> bool {
        let is_owned = self.is_owned_by(thread);
        if is_owned {
            self.set_holder(thread.ident(), self.depth.get() - 1);
        }
        is_owned
    }
}

/// Native state that one thread at a time may use, even while other threads run.
pub struct Exclusive<T> {
    lock: ReentrantLock,
    contents: RefCell<T>,
}

impl<T> Exclusive<T> {
    pub fn new(contents: T) -> Exclusive<T> {
        Exclusive { lock: ReentrantLock::default(), contents: RefCell::new(contents) }
    }

    /// Runs `action` once no other thread is doing so. It is an error to come back here from within it.
    pub fn with<R>(&self, thread: &mut Thread, action: impl FnOnce(&mut Thread, &mut T) -> PyResult<R>) -> PyResult<R> {
        self.lock.acquire(thread, Patience::Endless)?;
        let outcome = match self.contents.try_borrow_mut() {
            Ok(mut contents) => action(thread, &mut contents),
            Err(_) => Err(raise!(thread, RuntimeError, "reentrant call")),
        };
        self.lock.release(thread);
        outcome
    }
}
