//! Counting the instructions that run. Each handler of a counted routine is swapped for one that counts first, so
//! this costs nothing while it is off.

mod advice;
mod gather;
mod seen;

use super::dispatch::Handler;
use super::flow::At;
use super::fusion::plan;
use super::routine::{Routine, Slot};
use super::table::Op;
use crate::types::Code;
use crate::{Obj, Thread};
use seen::Seen;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

/// Stands for the operations before the first.
const NO_OP: u8 = u8::MAX;
const _: () = assert!(Op::ALL.len() <= NO_OP as usize);

/// The counts of the operations that follow two given ones.
type Followers = OnceCell<Box<[Cell<u64>; 256]>>;

pub struct Profiler {
    /// The address of the last instruction run, and the last two operations.
    last: Cell<usize>,
    history: Cell<u16>,
    notes_types: bool,
    /// The code that has run, kept so that its counts are too.
    code: RefCell<Vec<Obj<Code>>>,
    followers: [Followers; 1 << 16],
}

pub struct Counter {
    /// The handler that the instruction would have.
    pub handler: Cell<Handler>,
    predecessor: usize,
    /// The runs that came after anything else, and after the predecessor.
    runs: [Cell<u64>; 2],
    misses: Cell<u64>,
    generic_runs: Cell<u64>,
    /// The slot's own countdown stays at zero, so that each generic run comes to the specializer.
    pub countdown: Cell<u8>,
    /// `None` unless types are noted.
    seen: Cell<Option<Box<Seen>>>,
}

/// In threaded code, a counter's address follows from its slot's by one machine instruction.
const SCALE: usize = 2;
#[cfg(threaded)]
const _: () = assert!(size_of::<Counter>() == SCALE * size_of::<Slot>());

impl Counter {
    /// The instruction at `at` is about to run in its generic form.
    pub fn note_generic_run(&self, at: At) {
        if at.ip.slot().op.get().is_generic() { &self.generic_runs } else { &self.misses }.update(|runs| runs + 1);
        if let Some(mut seen) = self.seen.take() {
            seen.note(at);
            self.seen.set(Some(seen));
        }
    }
}

pub struct Counters {
    profiler: Rc<Profiler>,
    /// Where the counter of a slot at address zero would be.
    origin: *const Counter,
    pub sites: Box<[Counter]>,
}

/// # Safety
/// The routine of `at` is counted, and stays so while the result is in use.
#[allow(unsafe_code)]
#[inline(always)]
unsafe fn counters_at<'a>(at: At) -> (&'a Profiler, &'a Counter) {
    // SAFETY: the routine has counters, one for each slot, and nothing replaces them meanwhile.
    unsafe {
        let counters = (*at.frame.routine().counters.as_ptr()).as_ref().unwrap_unchecked();
        let counter = match cfg!(threaded) {
            true => &*counters.origin.wrapping_byte_add(at.ip.address().wrapping_mul(SCALE)),
            false => &counters.sites[at.frame.routine().index_of(at.ip)],
        };
        (&*counters.profiler, counter)
    }
}

/// Counts the instruction at `at`, whose routine is counted, and returns its handler. Makes no call, so it counts
/// nothing if these two operations have never run one after the other.
#[allow(unsafe_code)]
#[inline(always)]
pub fn try_count(at: At) -> Option<Handler> {
    // SAFETY: nothing changes meanwhile.
    let (profiler, counter) = unsafe { counters_at(at) };
    let (history, op) = (profiler.history.get(), at.ip.slot().op.get() as u8);
    profiler.followers[usize::from(history)].get()?[usize::from(op)].update(|runs| runs + 1);
    profiler.history.set(history << 8 | u16::from(op));
    let is_in_row = profiler.last.replace(at.ip.address()) == counter.predecessor;
    counter.runs[usize::from(is_in_row)].update(|runs| runs + 1);
    Some(counter.handler.get())
}

/// As [`try_count`], whatever has run before.
#[allow(unsafe_code)]
#[inline(never)]
pub fn count(at: At, _: &Thread) -> Handler {
    // SAFETY: nothing changes meanwhile.
    let (profiler, counter) = unsafe { counters_at(at) };
    profiler.followers[usize::from(profiler.history.get())].get_or_init(|| Box::new([const { Cell::new(0) }; 256]));
    try_count(at).unwrap_or(counter.handler.get())
}

/// Has `routine` counted from now on, if a profile is being taken.
pub(super) fn enroll(thread: &Thread, routine: &Routine) {
    let Some(profiler) = thread.vm().routines.profiler.borrow().clone() else { return };
    let instructions = &routine.body.instructions;
    let counter = |(index, slot): (usize, &Slot)| Counter {
        handler: Cell::new(slot.own_handler()),
        predecessor: plan::predecessor(instructions, index).map_or(0, |before| routine.ip_at(before).address()),
        runs: Default::default(),
        misses: Cell::new(0),
        generic_runs: Cell::new(0),
        countdown: Cell::new(slot.countdown.replace(0)),
        seen: Cell::new((profiler.notes_types && advice::is_explained(instructions[index].opcode)).then(Box::default)),
    };
    let sites: Box<[Counter]> = routine.slots().iter().enumerate().map(counter).collect();
    let origin = sites.as_ptr().wrapping_byte_sub(routine.slots().as_ptr().addr().wrapping_mul(SCALE));
    profiler.code.borrow_mut().push(routine.code_object());
    routine.counters.replace(Some(Counters { profiler, origin, sites }));
    routine.reset_handlers(thread);
}

#[allow(unsafe_code)]
impl Thread {
    /// Starts counting what every thread of this VM runs, unless that is being counted already. Says whether it has.
    /// Nothing is fused meanwhile.
    pub fn start_profile(&mut self, notes_types: bool) -> bool {
        if self.vm().routines.profiler.borrow().is_some() {
            return false;
        }
        let mut profiler = Rc::<Profiler>::new_zeroed();
        // SAFETY: nothing else has the profiler, which is too large to be built on the stack. Zeroes make valid
        // numbers and a valid `bool`, and the other fields are written here.
        let profiler = unsafe {
            let fields = Rc::get_mut(&mut profiler).unwrap_unchecked().as_mut_ptr();
            (&raw mut (*fields).code).write(RefCell::default());
            (0..1 << 16).for_each(|index| (&raw mut (*fields).followers[index]).write(OnceCell::new()));
            (*fields).last.set(usize::MAX);
            (*fields).history.set(u16::from_le_bytes([NO_OP; 2]));
            (*fields).notes_types = notes_types;
            profiler.assume_init()
        };
        self.vm().routines.profiler.replace(Some(profiler));
        self.vm().routines.for_each(|routine| enroll(self, routine));
        true
    }
}
