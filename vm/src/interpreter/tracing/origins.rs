//! Telling the heap's ledger which lines are running, for `tracemalloc`.

use super::lines;
use crate::heap::ledger::{self, ORIGIN};
use crate::interpreter::frame::Frame;
use crate::prelude::*;
use std::cell::{Cell, RefCell};

/// The innermost lines of a stack, innermost first, and how many frames it has.
#[derive(Clone)]
pub struct Origin {
    pub lines: Vec<(Obj<Str>, u32)>,
    pub depth: usize,
}

#[derive(Default)]
struct Origins {
    limit: Cell<usize>,
    /// Each one's number is one above its place.
    known: RefCell<Vec<Origin>>,
    /// By depth, and then by the id of each file's name and the line.
    numbers: RefCell<hashbrown::HashMap<Vec<u64>, u32>>,
}

thread_local! {
    /// The frame, the routine and the line that this thread's origin was worked out for.
    static LAST: Cell<(usize, usize, u32)> = const { Cell::new((0, 0, 0)) };
}

fn line_of(frame: Frame) -> u32 {
    let routine = frame.routine();
    lines(routine)[routine.index_of(frame.ip.get())].number.max(routine.code().first_line)
}

/// Called before each instruction, which `frame` has saved.
#[cold]
pub(super) fn follow(thread: &Thread, frame: Frame) {
    if !thread.heap().is_recording() {
        return;
    }
    let former = ORIGIN.replace(0);
    let here = (frame.memory().addr(), std::ptr::from_ref(frame.routine()).addr(), line_of(frame));
    if LAST.replace(here) == here && former != 0 {
        return ORIGIN.set(former);
    }
    let (origins, depth) = (thread.state::<Origins>(), thread.stack.frames().count());
    let lines = || {
        thread
            .stack
            .frames()
            .take(origins.limit.get())
            .map(|frame| (frame.routine().code().filename.get(), line_of(frame)))
    };
    let key: Vec<u64> =
        lines().flat_map(|(file, line)| [file.as_value().id(), line.into()]).chain([depth as u64]).collect();
    let number = *origins.numbers.borrow_mut().entry(key).or_insert_with(|| {
        let mut known = origins.known.borrow_mut();
        known.push(Origin { lines: lines().collect(), depth });
        known.len() as u32
    });
    ORIGIN.set(number);
}

impl Thread {
    /// Starts the ledger, with up to `limit` frames for each block. Says whether it could: a process has only one.
    pub fn start_recording_memory(&mut self, limit: usize) -> bool {
        if !self.heap().start_recording() {
            return false;
        }
        self.state::<Origins>().limit.set(limit);
        ORIGIN.set(0);
        self.update_tracing();
        true
    }

    /// The origins stay known, since other threads still hold their numbers.
    pub fn stop_recording_memory(&mut self) {
        self.heap().stop_recording();
        self.update_tracing();
    }

    pub fn origin_limit(&self) -> usize {
        self.state::<Origins>().limit.get().max(1)
    }

    pub fn origin(&self, block: ledger::Block) -> Option<Origin> {
        self.state::<Origins>().known.borrow().get(block.origin as usize - 1).cloned()
    }
}
