//! The frame loop, and limits.

use crate::status::{attempt, produce, put, pyvm_status, pyvm_vm, PYVM_OK};
use crate::values::{pyvm_value, text};
use pyvm::embed::{Error, Interrupter, Result, Resumed, Value};
use std::ffi::c_char;
use std::time::Duration;

/// Stops a VM's scripts from any thread. It may outlive the VM.
pub struct pyvm_interrupter(Interrupter);

fn duration(seconds: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| Error::misuse(format!("{seconds} seconds is not a length of time")))
}

/// Looks for garbage cycles for about so long, and says whether it has now been through the whole heap.
#[no_mangle]
pub unsafe extern "C" fn pyvm_collect_step(vm: *mut pyvm_vm, seconds: f64, has_finished: *mut bool) -> pyvm_status {
    attempt(vm, |vm| vm.collect_step(duration(seconds)?).map(|finished| put(has_finished, finished)))
}

/// Frees all garbage, however long that takes, as between levels.
#[no_mangle]
pub unsafe extern "C" fn pyvm_collect(vm: *mut pyvm_vm) -> pyvm_status {
    attempt(vm, |vm| vm.collect())
}

/// Spends about so long on imports that have been put off, in the order of their predicted use, and says whether none
/// is left.
#[no_mangle]
pub unsafe extern "C" fn pyvm_run_pending_imports(
    vm: *mut pyvm_vm,
    seconds: f64,
    has_finished: *mut bool,
) -> pyvm_status {
    attempt(vm, |vm| vm.run_pending_imports(duration(seconds)?).map(|finished| put(has_finished, finished)))
}

/// Runs every import that has been put off, as behind a loading screen.
#[no_mangle]
pub unsafe extern "C" fn pyvm_resolve_imports(vm: *mut pyvm_vm) -> pyvm_status {
    attempt(vm, |vm| vm.resolve_imports())
}

/// The trace of imports with all that has been recorded so far, as `bytes`, for the host to save and give to a later VM.
#[no_mangle]
pub unsafe extern "C" fn pyvm_import_trace(vm: *mut pyvm_vm, result: *mut pyvm_value) -> pyvm_status {
    produce(vm, result, |vm| vm.bytes(&vm.import_trace()?))
}

/// Runs a generator or a coroutine until it next yields. `sent` is the value of the `yield` that it waits at. The
/// result is what it yields or, if `*has_returned`, what it returns.
#[no_mangle]
pub unsafe extern "C" fn pyvm_resume(
    vm: *mut pyvm_vm,
    generator: pyvm_value,
    sent: pyvm_value,
    has_returned: *mut bool,
    result: *mut pyvm_value,
) -> pyvm_status {
    produce(vm, result, |vm| {
        let step = vm.resume(generator.get()?, sent.get()?)?;
        put(has_returned, matches!(step, Resumed::Returned(_)));
        let (Resumed::Yielded(value) | Resumed::Returned(value)) = step;
        Ok(value)
    })
}

/// Runs the callbacks and tasks that are ready in an asyncio loop, without waiting for any.
#[no_mangle]
pub unsafe extern "C" fn pyvm_run_loop_once(vm: *mut pyvm_vm, event_loop: pyvm_value) -> pyvm_status {
    attempt(vm, |vm| vm.run_loop_once(event_loop.get()?))
}

/// Runs a module's source again, and gives its existing classes and functions the new code, so that live instances
/// and handles follow. If `source` is null, it is read from where it came. On an error the module stays as it was.
#[no_mangle]
pub unsafe extern "C" fn pyvm_reload(vm: *mut pyvm_vm, module: pyvm_value, source: *const c_char) -> pyvm_status {
    attempt(vm, |vm| vm.reload(module.get()?, (!source.is_null()).then(|| text(source)).transpose()?))
}

/// Starts counting the instructions that scripts run, which slows them.
#[no_mangle]
pub unsafe extern "C" fn pyvm_start_profile(vm: *mut pyvm_vm) -> pyvm_status {
    attempt(vm, |vm| vm.start_profile())
}

/// Stops counting. The results are each a `str` for the host to save: the JSON that `--profile-opcodes` writes, and the
/// specialization report, which is a page of HTML.
#[no_mangle]
pub unsafe extern "C" fn pyvm_finish_profile(
    vm: *mut pyvm_vm,
    opcodes: *mut pyvm_value,
    report: *mut pyvm_value,
) -> pyvm_status {
    let mut page = String::new();
    put(report, pyvm_value::of(Value::None));
    let status = produce(vm, opcodes, |vm| {
        let profile = vm.finish_profile()?;
        page = profile.report;
        vm.string(&profile.opcodes)
    });
    if status == PYVM_OK {
        produce(vm, report, |vm| vm.string(&page))
    } else {
        status
    }
}

/// Limits how long each later call into the VM may take. Zero means no limit. A thread of the VM's own keeps the time,
/// so a script is stopped up to a quarter of the limit late, or 2 ms if that is more.
#[no_mangle]
pub unsafe extern "C" fn pyvm_set_time_limit(vm: *mut pyvm_vm, seconds: f64) -> pyvm_status {
    attempt(vm, |vm| vm.set_time_limit(Some(duration(seconds)?).filter(|limit| !limit.is_zero())))
}

/// Limits the bytes that the VM may take, beyond what it had when it was first given a limit. Zero means no limit.
#[no_mangle]
pub unsafe extern "C" fn pyvm_set_memory_limit(vm: *mut pyvm_vm, bytes: usize) -> pyvm_status {
    attempt(vm, |vm| vm.set_memory_limit(Some(bytes).filter(|&bytes| bytes > 0)))
}

/// Gives the bytes that count against the memory limit.
#[no_mangle]
pub unsafe extern "C" fn pyvm_memory_used(vm: *mut pyvm_vm, bytes: *mut usize) -> pyvm_status {
    attempt(vm, |vm| {
        put(bytes, vm.memory_used());
        Ok(())
    })
}

/// Makes an interrupter, which must be freed.
#[no_mangle]
pub unsafe extern "C" fn pyvm_new_interrupter(
    vm: *mut pyvm_vm,
    interrupter: *mut *mut pyvm_interrupter,
) -> pyvm_status {
    attempt(vm, |vm| {
        if interrupter.is_null() {
            return Err(crate::values::null_pointer());
        }
        interrupter.write(Box::into_raw(Box::new(pyvm_interrupter(vm.interrupter()))));
        Ok(())
    })
}

/// Makes the call that is in progress fail with `PYVM_INTERRUPTED`, if there is one. Any thread may call this, but not
/// a signal handler.
#[no_mangle]
pub unsafe extern "C" fn pyvm_interrupt(interrupter: *const pyvm_interrupter) {
    if let Some(interrupter) = interrupter.as_ref() {
        interrupter.0.interrupt();
    }
}

#[no_mangle]
pub unsafe extern "C" fn pyvm_free_interrupter(interrupter: *mut pyvm_interrupter) {
    if !interrupter.is_null() {
        drop(Box::from_raw(interrupter));
    }
}
