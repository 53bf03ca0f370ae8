//! The `atexit` module.

use pyvm_vm::prelude::*;
use std::cell::RefCell;
use std::rc::Rc;

pub static MODULE: NativeModule = NativeModule {
    name: "atexit",
    doc: "Functions to call when the program ends normally.",
    functions: &[AtExit::functions],
    ..NativeModule::EMPTY
};

struct Call {
    function: Value,
    positional: Vec<Value>,
    keywords: Obj<Dict>,
}

#[derive(Default)]
struct Calls(RefCell<Vec<Rc<Call>>>);

fn calls(thread: &Thread) -> &'static RefCell<Vec<Rc<Call>>> {
    &thread.state::<Calls>().0
}

/// Calls the registered functions, newest first, and forgets them.
pub fn run(thread: &mut Thread) {
    let due = calls(thread).borrow().clone();
    for call in due.iter().rev() {
        if let Err(raised) = ops::call_with_dict(thread, &call.function, &call.positional, &call.keywords) {
            thread.report_unraisable_in(raised, "Exception ignored in atexit callback", &call.function);
        }
    }
    calls(thread).take();
}

struct AtExit;

#[functions("atexit")]
impl AtExit {
    /// Have a function called, with the other arguments, when the program ends. Return the function.
    fn register(thread: &mut Thread, args: Args) -> PyResult {
        let [function, positional @ ..] = args.positional() else {
            bail!(thread, TypeError, "register() takes at least 1 argument (0 given)");
        };
        if !ops::is_callable(thread, function) {
            bail!(thread, TypeError, "the first argument must be callable");
        }
        let call =
            Call { function: function.clone(), positional: positional.to_vec(), keywords: args.keyword_dict(thread) };
        calls(thread).borrow_mut().push(Rc::new(call));
        Ok(function.clone())
    }

    /// Cancel every call of a function.
    fn unregister(thread: &mut Thread, func: &Value) -> PyResult<()> {
        let known = calls(thread).borrow().clone();
        for call in known {
            if ops::equal(thread, func, &call.function)? {
                calls(thread).borrow_mut().retain(|other| !Rc::ptr_eq(other, &call));
            }
        }
        Ok(())
    }

    fn _run_exitfuncs(thread: &mut Thread) {
        run(thread);
    }

    fn _clear(thread: &mut Thread) {
        calls(thread).take();
    }

    fn _ncallbacks(thread: &mut Thread) -> usize {
        calls(thread).borrow().len()
    }
}
