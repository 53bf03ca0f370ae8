//! The `_thread` module.

mod handle;
mod local;
pub mod locks;
#[cfg(feature = "posix")]
mod posix;

#[cfg(feature = "posix")]
pub use posix::{running, survive_fork};

use handle::Handle;
use locks::{Lock, RLock};
use pyvm_vm::prelude::*;
use pyvm_vm::struct_sequence;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

pub static MODULE: NativeModule = NativeModule {
    name: "_thread",
    doc: "The threads and locks that the threading module is built on.",
    functions: &[
        Threads::functions,
        #[cfg(feature = "posix")]
        posix::KernelThreads::functions,
    ],
    classes: &[Lock::TYPE, RLock::TYPE, local::Local::TYPE, Handle::TYPE, ExceptHookArgs::TYPE],
    setup: |thread, module| {
        module.dict.define(thread, "LockType", Lock::class());
        module.dict.define(thread, "error", exc::RuntimeError::class());
        module.dict.define(thread, "TIMEOUT_MAX", locks::LONGEST_WAIT as f64);
        module.dict.define(thread, "_NAME_MAXLEN", LONGEST_NAME);
        for (old, new) in [("allocate", "allocate_lock"), ("exit_thread", "exit"), ("start_new", "start_new_thread")] {
            let function = module.dict.get_name(thread, &thread.intern(new)).cloned();
            module.dict.define(thread, old, function);
        }
        Ok(())
    },
};

/// In bytes.
const LONGEST_NAME: usize = 15;

#[derive(Default)]
struct State {
    /// How many threads other than the main one are running.
    count: Cell<usize>,
    /// Zero for the default.
    stack_size: Cell<usize>,
    /// The running threads that are not daemons, by serial number.
    awaited: RefCell<BTreeMap<u64, Obj<Handle>>>,
}

struct_sequence! {
    /// An exception that ended a thread.
    struct ExceptHookArgs = "_thread._ExceptHookArgs" ["exc_type", "exc_value", "exc_traceback", "thread"]
}

struct Threads;

#[functions("_thread")]
impl Threads {
    /// Return a new lock.
    fn allocate_lock(thread: &mut Thread) -> Obj<Lock> {
        thread.make(Lock::default())
    }

    /// Return a number that no other running thread has.
    fn get_ident(thread: &mut Thread) -> u64 {
        thread.ident()
    }

    /// Call a function on a new daemon thread, and return that thread's ident.
    fn start_new_thread(
        thread: &mut Thread,
        function: Value,
        args: Value,
        #[optional] kwargs: Option<Value>,
    ) -> PyResult<u64> {
        if !ops::is_callable(thread, &function) {
            bail!(thread, TypeError, "first arg must be callable");
        }
        let Ok(args) = args.into_obj::<Tuple>() else { bail!(thread, TypeError, "2nd arg must be a tuple") };
        let Ok(keywords) = kwargs.clone().map_or_else(|| Ok(Dict::new(thread)), Value::into_obj) else {
            bail!(thread, TypeError, "optional 3rd arg must be a dictionary");
        };
        audit!(thread, "_thread.start_new_thread", &function, &args, kwargs);
        let handle = thread.make(Handle::default());
        Handle::start(&handle, thread, function, args, keywords, true).map(|()| handle.ident())
    }

    /// Call a function on a new thread, and return a handle by which to wait for it.
    fn start_joinable_thread(
        thread: &mut Thread,
        #[named] function: Value,
        #[default(None)] handle: Option<Value>,
        #[default(true)] daemon: bool,
    ) -> PyResult<Obj<Handle>> {
        if !ops::is_callable(thread, &function) {
            bail!(thread, TypeError, "thread function must be callable");
        }
        let Ok(chosen) = handle.clone().map_or_else(|| Ok(thread.make(Handle::default())), Value::into_obj) else {
            bail!(thread, TypeError, "'handle' must be a _ThreadHandle");
        };
        audit!(thread, "_thread.start_joinable_thread", &function, i32::from(daemon), handle);
        Handle::start(&chosen, thread, function, Tuple::empty(), Dict::new(thread), daemon).map(|()| chosen)
    }

    /// End the thread, by raising SystemExit.
    fn exit(thread: &mut Thread) -> PyResult {
        Err(thread.raise_with::<exc::SystemExit>(&[]))
    }

    /// Set the stack size of new threads, where zero is the default. Return the former size.
    fn stack_size(thread: &mut Thread, #[default(0)] size: isize) -> PyResult<usize> {
        match size {
            ..=-1 => bail!(thread, ValueError, "size must be 0 or a positive value"),
            1..0x8000 => bail!(thread, ValueError, "size not valid: {size} bytes"),
            _ => Ok(thread.state::<State>().stack_size.replace(size as usize)),
        }
    }

    fn daemon_threads_allowed(thread: &mut Thread) -> bool {
        !thread.vm().options.is_subinterpreter
    }

    fn _is_main_interpreter(thread: &mut Thread) -> bool {
        !thread.vm().options.is_subinterpreter
    }

    fn _get_main_thread_ident(thread: &mut Thread) -> u64 {
        thread.main_ident()
    }

    fn _make_thread_handle(thread: &mut Thread, ident: u64) -> Obj<Handle> {
        Handle::of_running(thread, ident)
    }

    /// Return how many threads other than the main one are running.
    fn _count(thread: &mut Thread) -> usize {
        thread.state::<State>().count.get()
    }

    /// Wait for the other threads that are not daemons.
    fn _shutdown(thread: &mut Thread) {
        let awaited = &thread.state::<State>().awaited;
        while let Some((serial, handle)) = { awaited.borrow_mut().pop_first() } {
            if serial != thread.serial()
                && let Err(raised) = handle.join(thread, None)
            {
                let message = "Exception ignored while joining a thread in _thread._shutdown()";
                return thread.report_unraisable(raised, Some(message), Value::none());
            }
        }
    }

    /// Print the exception that ended a thread.
    fn _excepthook(thread: &mut Thread, args: &Value) -> PyResult<()> {
        let fields = args.downcast::<Tuple>().filter(|_| args.is_instance::<ExceptHookArgs>());
        let Some([class, exception, traceback, ended]) = fields.map(|fields| fields.items()) else {
            bail!(thread, TypeError, "_thread.excepthook argument type must be ExceptHookArgs");
        };
        if class.downcast::<Type>().is_some_and(|class| class.is_subtype(exc::SystemExit::class())) {
            return Ok(());
        }
        let file = match thread.sys().get_name(thread, name!(thread, "stderr")).cloned() {
            Some(file) if !file.is_none() => file,
            _ if ended.is_none() => return Ok(()),
            _ => ops::get_attr(thread, ended, name!(thread, "_stderr"))?,
        };
        if file.is_none() {
            return Ok(());
        }
        let name =
            ops::lookup_attr(thread, ended, name!(thread, "name"))?.unwrap_or_else(|| thread.value(thread.ident()));
        let heading = format!("Exception in thread {}:\n", ops::str(thread, &name)?);
        ops::call_method(thread, &file, name!(thread, "write"), [&thread.value(heading)])?;
        let print = thread.import_from("traceback", "print_exception")?;
        ops::call(thread, &print, [class, exception, traceback, Value::none(), &file])?;
        ops::call_method(thread, &file, name!(thread, "flush"), []).map(drop)
    }
}
