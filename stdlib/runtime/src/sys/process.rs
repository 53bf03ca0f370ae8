//! The functions of `sys` that concern the process as a whole.

use pyvm_vm::prelude::*;
use std::cell::Cell;

/// `RTLD_NOW`
const DEFAULT_LOADER_FLAGS: i32 = 2;

#[derive(Default)]
struct LoaderFlags(Cell<Option<i32>>);

pub(super) struct Process;

#[functions("sys")]
impl Process {
    /// Return how many objects the heap holds.
    fn getallocatedblocks(thread: &mut Thread) -> usize {
        thread.heap().census().iter().sum()
    }

    /// Return the flags that are meant for loading binary extensions.
    fn getdlopenflags(thread: &mut Thread) -> i32 {
        thread.state::<LoaderFlags>().0.get().unwrap_or(DEFAULT_LOADER_FLAGS)
    }

    /// Set the flags that are meant for loading binary extensions. pyvm loads none.
    fn setdlopenflags(thread: &mut Thread, flags: i32) {
        thread.state::<LoaderFlags>().0.set(Some(flags));
    }

    /// Return False: pyvm has no support for the perf profiler.
    fn is_stack_trampoline_active() -> bool {
        false
    }

    /// Raise ValueError: pyvm has no support for the perf profiler.
    fn activate_stack_trampoline(thread: &mut Thread, _backend: &Str) -> PyResult<()> {
        bail!(thread, ValueError, "perf trampoline not available")
    }

    /// Return the value of -X cpu_count, or -1.
    fn _get_cpu_count_config(thread: &mut Thread) -> i32 {
        thread.vm().options.cpu_count.unwrap_or(-1)
    }

    /// Say whether the object is never freed.
    fn _is_immortal(op: &Value) -> bool {
        op.reference_count().is_none()
    }

    /// Run the plain interactive prompt.
    fn _baserepl(thread: &mut Thread) -> PyResult {
        thread.import_from("_prompt", "run_plain").and_then(|run| ops::call(thread, &run, []))
    }
}
