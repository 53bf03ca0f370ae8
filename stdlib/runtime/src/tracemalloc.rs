//! `_tracemalloc`: where the memory that is alive was allocated.

use pyvm_vm::heap::ledger::{self, Block, Ledger};
use pyvm_vm::prelude::*;
use std::collections::HashMap;

pub static MODULE: NativeModule = NativeModule {
    name: "_tracemalloc",
    doc: "Where the memory that is alive was allocated.",
    functions: &[Tracer::functions],
    ..NativeModule::EMPTY
};

/// Reads or changes the ledger, if this VM is the one that keeps it.
fn with_ledger<T: Default>(thread: &Thread, action: impl FnOnce(&mut Ledger) -> T) -> T {
    thread.heap().is_recording().then(|| ledger::with_ledger(action)).flatten().unwrap_or_default()
}

/// The lines that allocated a block, and how deep the stack was.
fn traceback(thread: &Thread, block: Block) -> (Value, usize) {
    let (lines, depth) = thread.origin(block).map(|origin| (origin.lines, origin.depth)).unwrap_or_default();
    (Tuple::collect(thread, lines.into_iter().map(|line| thread.value(line))).into(), depth)
}

struct Tracer;

#[functions("_tracemalloc")]
impl Tracer {
    /// Start tracing, with up to nframe frames for each block.
    fn start(thread: &mut Thread, #[default(1)] nframe: i32) -> PyResult<()> {
        if !(1..=i32::from(u16::MAX)).contains(&nframe) {
            bail!(thread, ValueError, "the number of frames must be in range [1; {}]", u16::MAX);
        } else if !thread.heap().is_recording() && !thread.start_recording_memory(nframe as usize) {
            bail!(thread, RuntimeError, "another interpreter of this process is tracing memory");
        }
        Ok(())
    }

    /// Stop tracing, and forget the traces.
    fn stop(thread: &mut Thread) {
        thread.stop_recording_memory();
    }

    /// Return whether memory is being traced.
    fn is_tracing(thread: &mut Thread) -> bool {
        thread.heap().is_recording()
    }

    /// Forget the blocks that have been traced so far.
    fn clear_traces(thread: &mut Thread) {
        with_ledger(thread, |ledger| *ledger = Ledger::default());
    }

    /// Return how many frames a trace can have.
    fn get_traceback_limit(thread: &mut Thread) -> usize {
        thread.origin_limit()
    }

    /// Return the size of the traced blocks: now, and at its peak.
    fn get_traced_memory(thread: &mut Thread) -> (usize, usize) {
        with_ledger(thread, |ledger| (ledger.total, ledger.peak))
    }

    /// Make the present size the peak.
    fn reset_peak(thread: &mut Thread) {
        with_ledger(thread, |ledger| ledger.peak = ledger.total);
    }

    /// Return how many bytes the table of traces takes.
    fn get_tracemalloc_memory(thread: &mut Thread) -> usize {
        with_ledger(thread, |ledger| ledger.blocks.allocation_size())
    }

    fn _get_object_traceback(thread: &mut Thread, obj: &Value) -> Option<Value> {
        let block = with_ledger(thread, |ledger| ledger.blocks.get(&(obj.id() as usize)).copied());
        block.map(|block| traceback(thread, block).0)
    }

    fn _get_traces(thread: &mut Thread) -> Value {
        let blocks: Vec<Block> = with_ledger(thread, |ledger| ledger.blocks.values().copied().collect());
        ledger::unrecorded(|| {
            let mut tracebacks = HashMap::new();
            let traces = blocks.into_iter().map(|block| {
                let (lines, depth) = tracebacks.entry(block.origin).or_insert_with(|| traceback(thread, block));
                thread.value((0, block.size, &*lines, *depth))
            });
            thread.value(traces.collect::<Vec<_>>())
        })
    }
}
