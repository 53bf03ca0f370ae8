//! Copying the process.
#![allow(unsafe_code)]

use crate::call::checked;
use pyvm_vm::prelude::*;
use std::cell::RefCell;

/// What to call before a fork, and after one in the child and in the parent.
#[derive(Default)]
struct Hooks([RefCell<Vec<Value>>; 3]);

fn run_hooks(thread: &mut Thread, hooks: impl Iterator<Item = Value>) {
    for hook in hooks {
        if let Err(raised) = ops::call(thread, &hook, []) {
            thread.report_unraisable(raised, Some("Exception ignored in atfork callback"), &hook);
        }
    }
}

pub struct Fork;

#[functions("posix")]
impl Fork {
    /// Copy this process. Return zero in the copy, and the copy's id in the original.
    fn fork(thread: &mut Thread) -> PyResult<i32> {
        let hooks = |thread: &Thread, moment: usize| thread.state::<Hooks>().0[moment].borrow().clone().into_iter();
        run_hooks(thread, hooks(thread, 0).rev());
        // SAFETY: the VM has one thread, which is the one that lives on in the child.
        let child = checked(unsafe { libc::fork() });
        run_hooks(thread, hooks(thread, if child == Ok(0) { 1 } else { 2 }));
        child.map_err(|errno| thread.os_error(errno.into(), None))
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
