//! The `_asyncio` module: native futures and tasks, and which loop and task each thread is running.

mod future;
mod line;
mod step;
mod task;
mod waiting;

use future::Future;
use pyvm_vm::native::Roster;
use pyvm_vm::prelude::*;
use pyvm_vm::types::Set;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

pub static MODULE: NativeModule = NativeModule {
    name: "_asyncio",
    doc: "Native futures and tasks for the asyncio package.",
    functions: &[Asyncio::functions],
    classes: &[Future::TYPE, task::Task::TYPE],
    ..NativeModule::EMPTY
};

/// What one thread is running.
#[derive(Default)]
struct Running {
    event_loop: Field<Option<Value>>,
    task: Field<Option<Value>>,
}

#[derive(Default)]
struct State {
    threads: RefCell<Vec<Weak<Running>>>,
    /// The native tasks, of which some may be done.
    tasks: Roster,
    tasks_named: Cell<u64>,
    context_keyword: Field<Option<Obj<Tuple>>>,
}

/// Calls a function of the `asyncio` package, which is named with its module.
fn call_library<const N: usize>(thread: &mut Thread, module: &str, function: &str, args: [&Value; N]) -> PyResult {
    thread.import_from(module, function).and_then(|function| ops::call(thread, &function, args))
}

/// `receiver.method(*args, context=context)`, where the context is the last of `args`.
fn call_with_context<const N: usize>(
    thread: &mut Thread,
    receiver: &Value,
    method: &Obj<Str>,
    args: [&Value; N],
) -> PyResult<()> {
    let known = &thread.state::<State>().context_keyword;
    let keyword = known.get().unwrap_or_else(|| Tuple::new(thread, [name!(thread, "context").to_value()]));
    known.set(Some(keyword.clone()));
    let (method, is_unbound) = ops::get_method(thread, receiver, method)?;
    let called = Value::with_slice(args, |args| match Args::new(args, Some(&keyword)) {
        args if is_unbound => ops::call_prefixed(thread, &method, receiver, args),
        args => ops::call_args(thread, &method, args),
    });
    called.map(drop)
}

fn loop_of(thread: &mut Thread, future: &Value) -> PyResult {
    match Future::exact(future) {
        Some(future) => future.get_loop(thread),
        None => call_library(thread, "asyncio.futures", "_get_loop", [future]),
    }
}

impl Running {
    #[inline]
    fn check_loop(&self, thread: &mut Thread, event_loop: &Value) -> PyResult<()> {
        if !self.event_loop.get().is_some_and(|own| own.is(event_loop)) {
            let shown = ops::repr(thread, event_loop)?;
            bail!(thread, RuntimeError, "{shown} is not the running loop");
        }
        Ok(())
    }

    #[inline]
    fn enter(&self, thread: &mut Thread, event_loop: &Value, task: &Value) -> PyResult<()> {
        self.check_loop(thread, event_loop)?;
        if let Some(other) = self.task.get() {
            let (task, other) = (ops::repr(thread, task)?, ops::repr(thread, &other)?);
            bail!(thread, RuntimeError, "Cannot enter into task {task} while another task {other} is being executed.");
        }
        self.task.set(Some(task.clone()));
        Ok(())
    }

    #[inline]
    fn leave(&self, thread: &mut Thread, event_loop: &Value, task: &Value) -> PyResult<()> {
        self.check_loop(thread, event_loop)?;
        let current = self.task.get().unwrap_or_default();
        if !current.is(task) {
            let (task, current) = (ops::repr(thread, task)?, ops::repr(thread, &current)?);
            bail!(thread, RuntimeError, "Invalid attempt to leave task {task} while task {current} is entered.");
        }
        self.task.set(None);
        Ok(())
    }
}

/// Adds to or discards from one of the sets in which `asyncio.tasks` keeps the tasks that are not native.
fn change_foreign(thread: &mut Thread, set: &str, method: &Obj<Str>, task: &Value) -> PyResult<()> {
    let tasks = thread.import_from("asyncio.tasks", set)?;
    ops::call_method(thread, &tasks, method, [task]).map(drop)
}

struct Asyncio;

#[functions("_asyncio")]
impl Asyncio {
    /// Return the loop that this thread is running, or None.
    fn _get_running_loop(thread: &mut Thread) -> Option<Value> {
        thread.local::<Running>().event_loop.get()
    }

    /// Say which loop this thread is running.
    fn _set_running_loop(thread: &mut Thread, r#loop: Option<Value>) {
        let (running, mut threads) = (thread.local::<Running>(), thread.state::<State>().threads.borrow_mut());
        if Rc::weak_count(&running) == 0 {
            threads.retain(|other| other.strong_count() > 0);
            threads.push(Rc::downgrade(&running));
        }
        // The child of a fork leaves its loop in the middle of a task.
        if r#loop.is_none() {
            running.task.set(None);
        }
        running.event_loop.set(r#loop);
    }

    /// Return the loop that this thread is running, or raise RuntimeError.
    fn get_running_loop(thread: &mut Thread) -> PyResult {
        Asyncio::_get_running_loop(thread).ok_or_else(|| raise!(thread, RuntimeError, "no running event loop"))
    }

    /// Return the loop that this thread is running, or else the one that has been set for it.
    fn get_event_loop(thread: &mut Thread) -> PyResult {
        if let Some(running) = Asyncio::_get_running_loop(thread) {
            return Ok(running);
        }
        let policy = call_library(thread, "asyncio.events", "_get_event_loop_policy", [])?;
        ops::call_method(thread, &policy, name!(thread, "get_event_loop"), [])
    }

    /// Return the task that a loop is running, or None.
    fn current_task(
        thread: &mut Thread,
        #[named]
        #[default(None)]
        r#loop: Option<Value>,
    ) -> PyResult<Option<Value>> {
        let event_loop = r#loop.map_or_else(|| Asyncio::get_running_loop(thread), Ok)?;
        let threads = thread.state::<State>().threads.borrow();
        let mut threads = std::iter::once(thread.local::<Running>()).chain(threads.iter().filter_map(Weak::upgrade));
        Ok(threads
            .find(|running| running.event_loop.get().is_some_and(|own| own.is(&event_loop)))
            .and_then(|running| running.task.get()))
    }

    /// Return the set of a loop's tasks that are not done.
    fn all_tasks(
        thread: &mut Thread,
        #[named]
        #[default(None)]
        r#loop: Option<Value>,
    ) -> PyResult<Obj<Set>> {
        let (event_loop, found) = (r#loop.map_or_else(|| Asyncio::get_running_loop(thread), Ok)?, Set::new(thread));
        let mut tasks = thread.state::<State>().tasks.members();
        for set in ["_eager_tasks", "_scheduled_tasks"] {
            tasks.extend(thread.import_from("asyncio.tasks", set).and_then(|set| ops::collect(thread, &set))?);
        }
        for task in tasks {
            if loop_of(thread, &task)?.is(&event_loop)
                && !ops::call_method(thread, &task, name!(thread, "done"), [])?.to::<bool>(thread)?
            {
                found.add(thread, task)?;
            }
        }
        Ok(found)
    }

    fn _enter_task(thread: &mut Thread, #[named] r#loop: &Value, task: &Value) -> PyResult<()> {
        thread.local::<Running>().enter(thread, r#loop, task)
    }

    fn _leave_task(thread: &mut Thread, #[named] r#loop: &Value, task: &Value) -> PyResult<()> {
        thread.local::<Running>().leave(thread, r#loop, task)
    }

    fn _swap_current_task(
        thread: &mut Thread,
        #[named] r#loop: &Value,
        task: Option<Value>,
    ) -> PyResult<Option<Value>> {
        let running = thread.local::<Running>();
        running.check_loop(thread, r#loop).map(|()| running.task.replace(task))
    }

    fn _register_task(thread: &mut Thread, #[named] task: &Value) -> PyResult<()> {
        change_foreign(thread, "_scheduled_tasks", name!(thread, "add"), task)
    }

    fn _unregister_task(thread: &mut Thread, #[named] task: &Value) -> PyResult<()> {
        task.downcast::<Future>().inspect(|task| task.enrolment.leave());
        change_foreign(thread, "_scheduled_tasks", name!(thread, "discard"), task)
    }

    fn _register_eager_task(thread: &mut Thread, #[named] task: &Value) -> PyResult<()> {
        change_foreign(thread, "_eager_tasks", name!(thread, "add"), task)
    }

    fn _unregister_eager_task(thread: &mut Thread, #[named] task: &Value) -> PyResult<()> {
        change_foreign(thread, "_eager_tasks", name!(thread, "discard"), task)
    }

    /// Record that one future is waiting for another.
    fn future_add_to_awaited_by(fut: &Value, waiter: &Value) {
        if let (Some(future), true) = (fut.downcast::<Future>(), waiter.is_instance::<Future>()) {
            let mut waiters = future.waiters.borrow_mut();
            // Only the usual repeat is looked for, as many may wait for one future.
            if !waiters.last().is_some_and(|last| last.is(waiter)) {
                waiters.push(waiter.clone());
            }
        }
    }

    /// Undo future_add_to_awaited_by().
    fn future_discard_from_awaited_by(fut: &Value, waiter: &Value) {
        if let Some(future) = fut.downcast::<Future>() {
            future.waiters.borrow_mut().remove(|known| known.is(waiter));
        }
    }
}
