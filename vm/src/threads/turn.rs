//! The lock that a thread must hold to run Python.

use crate::heap::{Heap, Interrupts};
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

struct State {
    is_held: bool,
    /// The holder keeps the lock for good.
    is_closed: bool,
    waiting: usize,
    /// How often the lock has been taken.
    turns: u64,
    interval: Duration,
}

/// Whoever asks first once it is free gets it, so a short system call costs no switch. A thread that has waited for
/// a whole interval asks the holder to [`pass`](Turn::pass) it on.
pub(super) struct Turn {
    state: Mutex<State>,
    released: Condvar,
    interrupts: &'static AtomicU8,
}

impl Turn {
    /// A lock that the caller holds.
    pub fn held(heap: &'static Heap, interval: Duration) -> &'static Turn {
        let state = Mutex::new(State { is_held: true, is_closed: false, waiting: 0, turns: 0, interval });
        Box::leak(Box::new(Turn { state, released: Condvar::new(), interrupts: heap.interrupt_flags() }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn set_interval(&self, interval: Duration) {
        self.state().interval = interval;
    }

    pub fn close(&self) {
        self.state().is_closed = true;
    }

    pub fn is_awaited(&self) -> bool {
        self.state().waiting > 0
    }

    pub fn release(&self) {
        self.let_go(&mut self.state());
    }

    pub fn take(&self) {
        self.take_after(self.state(), None, None);
    }

    /// Says whether the lock was taken in time.
    pub fn take_within(&self, limit: Duration) -> bool {
        self.take_after(self.state(), None, Some(Instant::now() + limit))
    }

    /// Lets a waiting thread have a turn, and takes the lock back.
    pub fn pass(&self) {
        let mut state = self.state();
        if state.waiting > 0 {
            self.let_go(&mut state);
            let own_turn = state.turns;
            self.take_after(state, Some(own_turn), None);
        }
    }

    fn let_go(&self, state: &mut State) {
        state.is_held = false;
        if state.waiting > 0 {
            self.released.notify_one();
        }
    }

    fn take_after(&self, mut state: MutexGuard<State>, own_turn: Option<u64>, deadline: Option<Instant>) -> bool {
        state.waiting += 1;
        while state.is_held || Some(state.turns) == own_turn && state.waiting > 1 {
            if deadline.is_some_and(|deadline| deadline < Instant::now()) {
                state.waiting -= 1;
                return false;
            }
            let is_hopeless = state.is_closed && deadline.is_none();
            let (turns, interval) = (state.turns, if is_hopeless { Duration::MAX } else { state.interval });
            let (woken, wait) = self.released.wait_timeout(state, interval).unwrap_or_else(PoisonError::into_inner);
            state = woken;
            if wait.timed_out() && state.is_held && state.turns == turns {
                self.interrupts.fetch_or(Interrupts::SWITCH.bits(), Ordering::Relaxed);
            }
        }
        state.waiting -= 1;
        state.is_held = true;
        state.turns += 1;
        self.interrupts.fetch_and(!Interrupts::SWITCH.bits(), Ordering::Relaxed);
        true
    }
}
