//! Running Python on a system thread that the VM did not start, as a C library's callback may need.
#![allow(unsafe_code)]

use super::Threads;
use crate::heap::{Heap, Meter};
use crate::{Thread, Vm, platform};

/// What a new thread takes over from one that is running.
#[derive(Clone, Copy)]
pub struct Entrance {
    vm: &'static Vm,
    heap: &'static Heap,
    threads: &'static Threads,
    hooks: (Option<crate::thread::SignalHook>, Option<crate::thread::UnraisableHook>),
    recursion_limit: i32,
    is_metered: bool,
}

impl Thread {
    /// A way in for other threads. From now on the VM has a lock.
    pub fn entrance(&self) -> Entrance {
        self.shared_turn();
        let (hooks, recursion_limit) = ((self.signal_hook, self.unraisable_hook), self.recursion_limit());
        let is_metered = Meter::charged().is_some();
        Entrance { vm: self.vm(), heap: self.heap(), threads: self.threads(), hooks, recursion_limit, is_metered }
    }
}

impl Entrance {
    /// Runs `body` as a thread of its own. The caller has the turn, and gives it up.
    pub(super) fn occupy(self, seat: std::rc::Rc<super::Seat>, body: impl FnOnce(&mut Thread)) {
        let charged = Meter::charge_to(self.is_metered.then_some(self.heap));
        let mut thread = Thread::new(self.vm, self.heap, seat);
        (thread.signal_hook, thread.unraisable_hook) = self.hooks;
        thread.adopt_recursion_limit(self.recursion_limit.into());
        body(&mut thread);
        thread.clear_locals();
        self.threads.seats.borrow_mut().remove(&thread.serial());
        drop(thread);
        Meter::charge_to(charged);
        // After a fork, this is another lock or none.
        self.threads.turn.get().inspect(|turn| turn.release());
    }

    /// Waits for a turn and runs `body`. Says whether it did: a VM that is ending lets nobody in.
    ///
    /// # Safety
    /// The VM is alive, and the calling thread is not one of its own.
    pub unsafe fn visit(self, body: &dyn Fn(&mut Thread)) -> bool {
        let Some(turn) = self.threads.turn.get() else { return false };
        turn.take();
        self.occupy(self.threads.add_seat(platform::thread_ident()), body);
        true
    }
}
