//! The functions of `sys` that set and get trace and profile functions.

use pyvm_vm::prelude::*;

pub(super) struct Tracing;

fn set_trace(thread: &mut Thread, function: Option<&Value>, in_all_threads: bool) -> PyResult<()> {
    thread.audit("sys.settrace", &[]).map(|()| thread.set_trace_function(function.cloned(), in_all_threads))
}

fn set_profile(thread: &mut Thread, function: Option<&Value>, in_all_threads: bool) -> PyResult<()> {
    thread.audit("sys.setprofile", &[]).map(|()| thread.set_profile_function(function.cloned(), in_all_threads))
}

#[functions("sys")]
impl Tracing {
    /// Return this thread's trace function.
    fn gettrace(thread: &mut Thread) -> Option<Value> {
        thread.trace_function()
    }

    /// Return this thread's profile function.
    fn getprofile(thread: &mut Thread) -> Option<Value> {
        thread.profile_function()
    }

    /// Have function(frame, event, arg) called as each function starts in this thread. What it returns traces that frame.
    fn settrace(thread: &mut Thread, function: Option<&Value>) -> PyResult<()> {
        set_trace(thread, function, false)
    }

    /// Have function(frame, event, arg) called for each call and return in this thread.
    fn setprofile(thread: &mut Thread, function: Option<&Value>) -> PyResult<()> {
        set_profile(thread, function, false)
    }

    fn _settraceallthreads(thread: &mut Thread, function: Option<&Value>) -> PyResult<()> {
        set_trace(thread, function, true)
    }

    fn _setprofileallthreads(thread: &mut Thread, function: Option<&Value>) -> PyResult<()> {
        set_profile(thread, function, true)
    }

    /// Return func(*args), traced even if a trace function makes the call.
    fn call_tracing(thread: &mut Thread, func: &Value, args: &Obj<Tuple>) -> PyResult {
        thread.with_events_released(|thread| ops::call_args(thread, func, Args::new(args, None)))
    }
}
