//! Copying the process.
#![allow(unsafe_code)]

use crate::call::{checked, or_raise};
use pyvm_vm::import::ImportLock;
use pyvm_vm::prelude::*;
use pyvm_vm::threads::Patience;
use rustix::io::Errno;
use std::cell::RefCell;

/// What to call before a fork, and after one in the child and in the parent.
#[derive(Default)]
struct Hooks([RefCell<Vec<Value>>; 3]);

fn run_hooks(thread: &mut Thread, hooks: impl Iterator<Item = Value>) {
    for hook in hooks {
        if let Err(raised) = ops::call(thread, &hook, []) {
            thread.report_unraisable_in(raised, "Exception ignored in atfork callback", &hook);
        }
    }
}

/// Makes the call `fork`, with the program's hooks around it. If there are other threads, a warning names the `function`.
pub fn around(thread: &mut Thread, function: Option<&str>, fork: impl FnOnce() -> Result<i32, Errno>) -> PyResult<i32> {
    if thread.signal_hook.is_none() {
        bail!(thread, RuntimeError, "fork is only supported in the main interpreter, which handles signals");
    } else if thread.is_finalizing() {
        bail!(thread, PythonFinalizationError, "can't fork at interpreter shutdown");
    }
    let hooks = |thread: &Thread, moment: usize| thread.state::<Hooks>().0[moment].borrow().clone().into_iter();
    run_hooks(thread, hooks(thread, 0).rev());
    let import_lock = &thread.state::<ImportLock>().0;
    import_lock.acquire(thread, Patience::Endless)?;
    let (had_threads, child) = (thread.running_idents().len() > 1, fork());
    import_lock.release(thread);
    if child == Ok(0) {
        thread.survive_fork();
        crate::signal::survive_fork();
        crate::thread::survive_fork(thread);
    }
    run_hooks(thread, hooks(thread, if child == Ok(0) { 1 } else { 2 }));
    if let Some(function) = function
        && had_threads
        && child.is_ok_and(|child| child > 0)
    {
        let own = std::process::id();
        let message = format!(
            "This process (pid={own}) is multi-threaded, use of {function}() may lead to deadlocks in the child."
        );
        // The caller must learn of its child even if warnings are errors.
        thread.warn::<exc::DeprecationWarning>(1, &message).catch::<exc::Exception>(thread)?;
    }
    or_raise(thread, child)
}

pub struct Fork;

#[functions("posix")]
impl Fork {
    /// Copy this process. Return zero in the copy, and the copy's id in the original.
    fn fork(thread: &mut Thread) -> PyResult<i32> {
        audit!(thread, "os.fork");
        // SAFETY: only this thread lives on in the child, which `around` sees to.
        around(thread, Some("fork"), || checked(unsafe { libc::fork() }))
    }

    /// Have functions called around each fork.
    fn register_at_fork(
        thread: &mut Thread,
        #[keyword]
        #[optional]
        before: Option<Value>,
        #[optional] after_in_child: Option<Value>,
        #[optional] after_in_parent: Option<Value>,
    ) -> PyResult<()> {
        let given = [before, after_in_child, after_in_parent];
        if given.iter().all(Option::is_none) {
            bail!(thread, TypeError, "At least one argument is required.");
        }
        for (name, hook) in ["before", "after_in_child", "after_in_parent"].into_iter().zip(&given) {
            if let Some(hook) = hook.as_ref().filter(|hook| !ops::is_callable(thread, hook)) {
                bail!(thread, TypeError, "'{name}' must be callable, not {}", hook.class());
            }
        }
        thread.state::<Hooks>().0.iter().zip(given).for_each(|(hooks, hook)| hooks.borrow_mut().extend(hook));
        Ok(())
    }
}
