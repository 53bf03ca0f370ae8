//! Counting the instructions that run. Each handler of a counted routine is swapped for one that counts first, so
//! this costs nothing while it is off.

use super::dispatch::Handler;
use super::flow::At;
use super::fusion::plan;
use super::routine::Routine;
use super::table::Op;
use crate::types::Code;
use crate::{Obj, Thread};
use pyvm_opcodes::{Counts, FunctionCounts, Operation, SiteCounts};
use std::cell::{Cell, OnceCell, RefCell};

/// Stands for the operations before the first.
const NO_OP: u8 = u8::MAX;
const _: () = assert!(Op::ALL.len() <= NO_OP as usize);

/// The counts of the operations that follow two given ones.
type Followers = OnceCell<Box<[Cell<u64>; 256]>>;

pub struct Profiler {
    /// The address of the last instruction run, and the last two operations.
    last: Cell<usize>,
    history: Cell<u16>,
    followers: Box<[Followers; 1 << 16]>,
    /// The code that has run, kept so that its counts are too.
    code: RefCell<Vec<Obj<Code>>>,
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
}

impl Counter {
    pub fn note_generic_run(&self, op: Op) {
        if op.is_generic() { &self.generic_runs } else { &self.misses }.update(|runs| runs + 1);
    }
}

pub struct Counters {
    profiler: std::rc::Rc<Profiler>,
    pub sites: Box<[Counter]>,
}

/// Counts the instruction at `at`, whose routine is counted, and returns its handler.
#[inline(always)]
pub fn count(at: At, _: &Thread) -> Handler {
    let routine = at.frame.routine();
    // SAFETY: the routine has counters, one for each slot, and nothing replaces them meanwhile.
    let (profiler, counter) = unsafe {
        let counters = (*routine.counters.as_ptr()).as_ref().unwrap_unchecked();
        (&*counters.profiler, counters.sites.get_unchecked(routine.index_of(at.ip)))
    };
    let is_in_row = profiler.last.replace(at.ip.address()) == counter.predecessor;
    counter.runs[usize::from(is_in_row)].update(|runs| runs + 1);
    let op = at.ip.slot().op.get() as u8;
    let history = profiler.history.replace(profiler.history.get() << 8 | u16::from(op));
    let followers = profiler.followers[usize::from(history)].get_or_init(|| Box::new([const { Cell::new(0) }; 256]));
    followers[usize::from(op)].update(|runs| runs + 1);
    counter.handler.get()
}

/// Has `routine` counted from now on, if a profile is being taken.
pub(super) fn enroll(thread: &Thread, routine: &Routine) {
    let Some(profiler) = thread.vm().routines.profiler.borrow().clone() else { return };
    let counter = |(index, slot): (usize, &super::routine::Slot)| Counter {
        handler: Cell::new(slot.own_handler()),
        predecessor: plan::predecessor(&routine.body.instructions, index)
            .map_or(0, |before| routine.ip_at(before).address()),
        runs: Default::default(),
        misses: Cell::new(0),
        generic_runs: Cell::new(0),
        countdown: Cell::new(slot.countdown.replace(0)),
    };
    profiler.code.borrow_mut().push(routine.code_object());
    routine
        .counters
        .replace(Some(Counters { profiler, sites: routine.slots().iter().enumerate().map(counter).collect() }));
    routine.reset_handlers(thread);
}

fn function_counts(routine: &Routine, counters: &Counters) -> FunctionCounts {
    let site = |(index, counter): (usize, &Counter)| {
        let runs = counter.runs[0].get() + counter.runs[1].get();
        let row = if runs == 0 { plan::Row::new() } else { plan::row(routine, index) };
        let describe =
            |len| plan::forms(routine, &row[..len]).iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
        SiteCounts {
            operation: routine.slots()[index].op.get() as usize,
            runs,
            runs_in_row: counter.runs[1].get(),
            misses: counter.misses.get(),
            generic_runs: counter.generic_runs.get(),
            refusal: routine.refusal(index).map(|refusal| format!("{refusal:?}")),
            successor: plan::successor(&routine.body.instructions, index),
            fusions: (2..=row.len()).map(describe).collect(),
        }
    };
    let code = routine.code();
    FunctionCounts {
        name: code.qualname.to_string(),
        file: code.filename.get().to_string(),
        line: code.first_line,
        sites: counters.sites.iter().enumerate().map(site).collect(),
    }
}

impl Thread {
    /// Starts counting what every thread of this VM runs, from zero. Nothing is fused meanwhile.
    pub fn start_profile(&mut self) {
        let followers: Box<[Followers]> = (0..1 << 16).map(|_| OnceCell::new()).collect();
        let profiler = Profiler {
            last: Cell::new(usize::MAX),
            history: Cell::new(u16::from_le_bytes([NO_OP; 2])),
            followers: followers.try_into().unwrap_or_else(|_| unreachable!("the length is the array's")),
            code: RefCell::default(),
        };
        let _former = self.vm().routines.profiler.replace(Some(profiler.into()));
        self.vm().routines.for_each(|routine| enroll(self, routine));
    }

    /// Stops counting, and returns the counts if a profile was being taken.
    pub fn finish_profile(&mut self) -> Option<Counts> {
        let profiler = self.vm().routines.profiler.take()?;
        let mut functions = Vec::new();
        for code in profiler.code.take() {
            let Some((routine, counters)) = code.linked().and_then(|routine| Some((routine, routine.counters.take()?)))
            else {
                continue;
            };
            routine.reset_handlers(self);
            if counters.sites.iter().any(|site| site.runs.iter().any(|runs| runs.get() != 0)) {
                functions.push(function_counts(routine, &counters));
            }
        }
        let mut triples = Vec::new();
        for (history, followers) in (0..=u16::MAX).zip(profiler.followers.iter()) {
            let before = history.to_be_bytes().map(|op| (op != NO_OP).then_some(usize::from(op)));
            let counts = followers.get().into_iter().flat_map(|followers| followers.iter().map(Cell::get).enumerate());
            triples.extend(counts.filter(|&(_, runs)| runs != 0).map(|(op, runs)| (before, op, runs)));
        }
        let operations = Op::ALL.iter().map(|op| Operation { name: op.name(), family: op.family() }).collect();
        Some(Counts { operations, triples, functions })
    }
}
