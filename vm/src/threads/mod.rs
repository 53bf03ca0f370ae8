//! A VM's threads, of which one at a time runs Python.
//!
//! A thread gives up its turn while it blocks, and when another has asked for one, at any point that may run a
//! signal handler. Both take `&mut Thread`, so to native code a switch is like any call of Python code. Until a
//! second thread starts there is no lock at all.

mod dump;
mod entrance;
mod halt;
mod handover;
mod locks;
mod turn;

pub use dump::{Onlooker, Watchdog};
pub use entrance::Entrance;
pub use halt::Halted;
pub use handover::Resting;
pub use locks::{Condition, Exclusive, Lock, Patience, ReentrantLock};

use crate::buffer::{Buffer, WritableBuffer};
use crate::heap::{Interrupts, Pending};
use crate::types::{BaseException, FrameObject};
use crate::{Obj, Thread, platform};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;
use std::{io, ptr, slice};
use turn::Turn;

/// What the other threads know of one.
pub(crate) struct Seat {
    serial: u64,
    ident: Cell<u64>,
    /// Null until it starts. Only a report of a crash reads it.
    pub thread: Cell<*const Thread>,
    /// The thread, while it has given up its turn.
    parked: Cell<*mut Thread>,
    /// The lock that it has given up.
    awaited: Cell<Option<&'static Turn>>,
    /// It will never run again, as a fork left it behind or the VM is ending. Its frames stay as they are.
    is_stopped: Cell<bool>,
}

pub(crate) struct Threads {
    /// `None` while no other thread could want it.
    turn: Cell<Option<&'static Turn>>,
    interval: Cell<Duration>,
    seats: RefCell<BTreeMap<u64, Rc<Seat>>>,
    last_serial: Cell<u64>,
    /// The serial number and the ident of the thread that takes signals.
    main: Cell<(u64, u64)>,
    /// A signal came while another thread had the turn.
    pub signal_waits: Cell<bool>,
    is_closed: Cell<bool>,
    /// Every lock that has been made. After a fork or the end, threads may be waiting for a former one.
    turns: RefCell<Vec<&'static Turn>>,
    /// Whether an [`Onlooker`] has been made.
    pub is_watched: Cell<bool>,
}

#[allow(unsafe_code)]
impl Drop for Threads {
    fn drop(&mut self) {
        // SAFETY: the locks were boxed, and no thread is left to wait for one.
        self.turns.take().into_iter().for_each(|turn| unsafe { crate::vm::free(turn) });
    }
}

impl Default for Threads {
    fn default() -> Threads {
        let (turn, seats, last_serial, signal_waits, is_closed, turns, is_watched) = Default::default();
        let (interval, main) = (Cell::new(Duration::from_millis(5)), Cell::new((1, platform::thread_ident())));
        Threads { turn, interval, seats, last_serial, main, signal_waits, is_closed, turns, is_watched }
    }
}

impl Threads {
    pub fn has_others(&self) -> bool {
        // A visitor has no seat until it gets its turn.
        self.seats.borrow().len() > 1 || self.turns.borrow().iter().any(|turn| turn.is_awaited())
    }

    pub fn forget_seats(&self) {
        self.seats.take();
    }

    pub fn add_seat(&self, ident: u64) -> Rc<Seat> {
        self.last_serial.update(|serial| serial + 1);
        let (serial, parked) = (self.last_serial.get(), Cell::new(ptr::null_mut()));
        let seat = Rc::new(Seat {
            serial,
            ident: Cell::new(ident),
            thread: Cell::new(ptr::null()),
            parked,
            awaited: Cell::new(None),
            is_stopped: Cell::new(false),
        });
        self.seats.borrow_mut().insert(serial, seat.clone());
        seat
    }
}

/// What a thread is doing.
pub struct Activity {
    pub ident: u64,
    pub frame: Option<Obj<FrameObject>>,
    pub handled: Option<Obj<BaseException>>,
}

/// The finalizers that a parked thread's own work has queued.
struct Absence(VecDeque<Pending>);

#[allow(unsafe_code)]
impl Thread {
    fn threads(&self) -> &'static Threads {
        self.vm().threads
    }

    /// The system's name for this thread, which a later thread may have again.
    #[inline]
    pub fn ident(&self) -> u64 {
        self.seat.ident.get()
    }

    /// A number above zero that no other thread of this VM ever has.
    #[inline]
    pub fn serial(&self) -> u64 {
        self.seat.serial
    }

    pub fn is_main(&self) -> bool {
        self.threads().main.get().0 == self.serial()
    }

    pub fn main_ident(&self) -> u64 {
        self.threads().main.get().1
    }

    /// Whether the thread with this serial number can still run.
    pub fn is_running(&self, serial: u64) -> bool {
        self.threads().seats.borrow().get(&serial).is_some_and(|seat| !seat.is_stopped.get())
    }

    /// The idents of the threads that can still run, this one among them.
    pub fn running_idents(&self) -> Vec<u64> {
        let seats = self.threads().seats.borrow();
        seats.values().filter(|seat| !seat.is_stopped.get()).map(|seat| seat.ident.get()).collect()
    }

    pub fn switch_interval(&self) -> Duration {
        self.threads().interval.get()
    }

    pub fn set_switch_interval(&self, interval: Duration) {
        self.threads().interval.set(interval);
        self.threads().turn.get().inspect(|turn| turn.set_interval(interval));
    }

    /// This thread's one `T`, made on first use.
    pub fn local<T: Default + 'static>(&self) -> Rc<T> {
        let known = self.locals.borrow().iter().find_map(|local| local.clone().downcast().ok());
        known.unwrap_or_else(|| {
            let local = Rc::<T>::default();
            self.locals.borrow_mut().push(local.clone());
            local
        })
    }

    /// Drops what [`local`](Self::local) has made, and runs the finalizers that this sets off.
    pub fn clear_locals(&mut self) {
        self.handled.set(None);
        self.run_all_finalizers();
        while !self.locals.take().is_empty() {
            self.run_all_finalizers();
        }
    }

    fn park(&mut self, turn: &'static Turn) -> Absence {
        let absence = Absence(self.heap().pending.take());
        self.seat.awaited.set(Some(turn));
        self.seat.clone().parked.set(self);
        absence
    }

    fn unpark(&mut self, Absence(pending): Absence) {
        self.seat.awaited.set(None);
        self.seat.parked.set(ptr::null_mut());
        if !pending.is_empty() {
            self.heap().pending.borrow_mut().extend(pending);
            self.heap().interrupt(Interrupts::FINALIZERS);
        }
        if self.is_main() && self.threads().signal_waits.take() {
            self.heap().interrupt(Interrupts::SIGNAL);
        }
    }

    #[inline(never)]
    fn step_out(&mut self, turn: &'static Turn, work: &mut dyn FnMut()) {
        let absence = self.park(turn);
        turn.release();
        work();
        turn.take();
        self.unpark(absence);
    }

    /// Lets a thread that has asked for a turn have one.
    pub(crate) fn pass_turn(&mut self) {
        if let Some(turn) = self.threads().turn.get() {
            let absence = self.park(turn);
            turn.pass();
            self.unpark(absence);
        }
    }

    /// Does work that blocks or takes long, while other threads run Python.
    #[inline]
    pub fn unlocked<T: Send>(&mut self, work: impl FnOnce() -> T + Send) -> T {
        // SAFETY: values cannot be sent.
        unsafe { self.unlocked_unchecked(work) }
    }

    /// As [`unlocked`](Self::unlocked), for work that holds pointers.
    ///
    /// # Safety
    /// `work` neither clones nor drops a value, and reads only parts of objects that cannot change.
    #[inline]
    pub unsafe fn unlocked_unchecked<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (mut work, mut result) = (Some(work), None);
        let mut run = || result = work.take().map(|work| work());
        match self.threads().turn.get() {
            Some(turn) => self.step_out(turn, &mut run),
            None => run(),
        }
        result.expect("the work ran once")
    }

    /// As [`unlocked_unchecked`](Self::unlocked_unchecked), for foreign code that may call back.
    ///
    /// # Safety
    /// As for that, except within [`reenter`](Self::reenter), which is the only use of the pointer.
    pub unsafe fn lend<T>(&mut self, work: impl FnOnce(*mut Thread) -> T) -> T {
        let Some(turn) = self.threads().turn.get() else { return work(self) };
        let absence = self.park(turn);
        let lent = self.seat.parked.get();
        turn.release();
        let result = work(lent);
        turn.take();
        self.unpark(absence);
        result
    }

    /// Runs Python from within foreign code.
    ///
    /// # Safety
    /// `lent` came from a [`lend`](Self::lend) that is in progress on this thread.
    pub unsafe fn reenter<T>(lent: *mut Thread, action: impl FnOnce(&mut Thread) -> T) -> T {
        // SAFETY: as the caller promises. Only this thread writes what is read before it has the turn.
        let (thread, turn) = unsafe { (|| &mut *lent, Rc::as_ref(&(*lent).seat).awaited.get()) };
        let Some(turn) = turn else { return action(thread()) };
        turn.take();
        thread().unpark(Absence(VecDeque::new()));
        let result = action(thread());
        thread().tidy();
        let Absence(pending) = thread().park(turn);
        thread().heap().pending.borrow_mut().extend(pending);
        turn.release();
        result
    }

    /// As [`unlocked`](Self::unlocked), reading a buffer. A program that writes to it meanwhile gets a mixture.
    #[inline]
    pub fn unlocked_reading<T: Send>(&mut self, buffer: &Buffer, work: impl FnOnce(&[u8]) -> T + Send) -> T {
        // SAFETY: a buffer's memory stays in place while it is held.
        let bytes = unsafe { slice::from_raw_parts(buffer.address(), buffer.len()) };
        self.unlocked(|| work(bytes))
    }

    /// As [`unlocked_reading`](Self::unlocked_reading), filling the buffer.
    #[inline]
    pub fn unlocked_writing<T: Send>(
        &mut self,
        buffer: &WritableBuffer,
        work: impl FnOnce(&mut [u8]) -> T + Send,
    ) -> T {
        // SAFETY: a buffer's memory stays in place while it is held, and this one's is writable.
        let bytes = unsafe { slice::from_raw_parts_mut(buffer.address(), buffer.len()) };
        self.unlocked(|| work(bytes))
    }

    /// The lock, made now if there is none. Once the VM is closed, it is never released.
    fn shared_turn(&self) -> &'static Turn {
        let threads = self.threads();
        let turn = threads.turn.get().unwrap_or_else(|| {
            let turn = Turn::held(self.heap(), threads.interval.get());
            threads.turns.borrow_mut().push(turn);
            turn
        });
        threads.turn.set(Some(turn).filter(|_| !threads.is_closed.get()));
        turn
    }

    /// Starts a thread that runs `body`, and returns its serial number and its ident.
    pub fn spawn(&mut self, stack_size: usize, body: Box<dyn FnOnce(&mut Thread)>) -> io::Result<(u64, u64)> {
        let threads = self.threads();
        if threads.is_closed.get() {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let (turn, entrance, seat) = (self.shared_turn(), self.entrance(), threads.add_seat(0));
        let own_seat = seat.clone();
        let run = Box::new(move || {
            turn.take();
            entrance.occupy(own_seat, body);
        });
        // SAFETY: `run` touches what it holds only once it has the turn.
        let started = unsafe { platform::start_thread(stack_size, run) };
        let ident = started.inspect_err(|_| drop(threads.seats.borrow_mut().remove(&seat.serial)))?;
        seat.ident.set(ident);
        Ok((seat.serial, ident))
    }

    fn stop_others(&self) {
        self.threads().turn.set(None);
        let seats = self.threads().seats.borrow();
        seats.values().for_each(|seat| seat.is_stopped.set(seat.serial != self.serial()));
    }

    /// Keeps the turn for good: no other thread runs again, and none can start.
    pub fn close_threads(&self) {
        self.threads().turn.get().inspect(|turn| turn.close());
        self.threads().is_closed.set(true);
        self.stop_others();
    }

    /// Whether the program has ended and its objects are being finalized.
    pub fn is_finalizing(&self) -> bool {
        self.threads().is_closed.get()
    }

    /// Makes this the main and only thread, as it is in the child of a fork.
    pub fn survive_fork(&self) {
        self.threads().main.set((self.serial(), self.ident()));
        self.threads().signal_waits.set(false);
        self.stop_others();
    }

    /// The other threads that have started, with those that are stopped.
    fn parked(&self) -> Vec<*mut Thread> {
        let seats = self.threads().seats.borrow();
        seats.values().map(|seat| seat.parked.get()).filter(|thread| !thread.is_null()).collect()
    }

    /// Whether another thread passes `test`.
    pub(crate) fn any_other(&self, mut test: impl FnMut(&Thread) -> bool) -> bool {
        // SAFETY: a parked thread has lent itself out until its next turn.
        self.parked().into_iter().any(|other| test(unsafe { &*other }))
    }

    /// Changes the state of every other thread. `change` must not run Python on it.
    pub(crate) fn change_others(&mut self, mut change: impl FnMut(&mut Thread)) {
        // SAFETY: a parked thread has lent itself out until its next turn.
        self.parked().into_iter().for_each(|other| change(unsafe { &mut *other }));
    }

    /// What each thread is doing, with this one first.
    pub fn activities(&self) -> Vec<Activity> {
        let activity_of = |thread: &Thread| Activity {
            ident: thread.ident(),
            frame: thread.stack.frame.map(|frame| frame.object(self)),
            handled: thread.handled.get(),
        };
        let mut all = vec![activity_of(self)];
        self.any_other(|other| {
            all.extend((!other.seat.is_stopped.get()).then(|| activity_of(other)));
            false
        });
        all
    }
}
