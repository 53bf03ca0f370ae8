//! Starting a thread, and waiting for its end.

use super::{State, local, locks};
use crate::seconds::{away_from_zero, nanoseconds};
use pyvm_vm::prelude::*;
use pyvm_vm::threads::{Condition, Patience};
use std::cell::Cell;

const DEFAULT_STACK_SIZE: usize = 8 << 20;
/// Native code needs this much, whatever the program asks for.
const SMALLEST_STACK_SIZE: usize = 256 << 10;

/// A way to wait for a thread.
#[class(name = "_thread._ThreadHandle")]
#[derive(Default)]
pub struct Handle {
    /// Zero until the thread starts.
    ident: Cell<u64>,
    /// Known only for this thread and for those that the VM started.
    serial: Cell<Option<u64>>,
    has_ended: Cell<bool>,
    #[untraced]
    ended: Condition,
}

impl Handle {
    pub fn of_running(thread: &Thread, ident: u64) -> Obj<Handle> {
        let serial = Cell::new((ident == thread.ident()).then(|| thread.serial()));
        thread.make(Handle { ident: Cell::new(ident), serial, ..Handle::default() })
    }

    /// Calls `function` on a new thread. The program waits for that thread before it ends, unless it is a daemon.
    pub fn start(
        this: &Obj<Handle>,
        thread: &mut Thread,
        function: Value,
        args: Obj<Tuple>,
        keywords: Obj<Dict>,
        is_daemon: bool,
    ) -> PyResult<()> {
        if thread.is_finalizing() {
            bail!(thread, PythonFinalizationError, "can't create new thread at interpreter shutdown");
        } else if this.ident.get() != 0 {
            bail!(thread, RuntimeError, "thread already started");
        }
        let (state, handle) = (thread.state::<State>(), this.clone());
        let body = Box::new(move |thread: &mut Thread| {
            state.count.update(|count| count + 1);
            let outcome = ops::call_with_dict(thread, &function, args.items(), &keywords);
            if let Err(raised) = outcome.catch::<exc::SystemExit>(thread) {
                thread.report_unraisable_in(raised, "Exception ignored in thread started by", &function);
            }
            drop((function, args, keywords));
            thread.clear_locals();
            local::forget(thread, thread.serial());
            state.count.update(|count| count.saturating_sub(1));
            state.awaited.borrow_mut().remove(&thread.serial());
            handle.end();
        });
        let stack_size = Some(state.stack_size.get()).filter(|&size| size > 0).unwrap_or(DEFAULT_STACK_SIZE);
        let Ok((serial, ident)) = thread.spawn(stack_size.max(SMALLEST_STACK_SIZE), body) else {
            bail!(thread, RuntimeError, "can't start new thread");
        };
        this.ident.set(ident);
        this.serial.set(Some(serial));
        if !is_daemon {
            state.awaited.borrow_mut().insert(serial, this.clone());
        }
        Ok(())
    }

    fn end(&self) {
        self.has_ended.set(true);
        self.ended.notify_all();
    }

    fn check_started(&self, thread: &Thread) -> PyResult<()> {
        if self.ident.get() == 0 { bail!(thread, RuntimeError, "thread not started") } else { Ok(()) }
    }
}

#[methods]
impl Handle {
    fn __new__(_class: &Type, thread: &mut Thread) -> Obj<Handle> {
        thread.make(Handle::default())
    }

    #[getter]
    pub fn ident(&self) -> u64 {
        self.ident.get()
    }

    /// Say whether the thread has ended, or a fork has left it behind.
    fn is_done(&self, thread: &mut Thread) -> bool {
        let is_gone = |serial| !thread.is_running(serial) && !thread.is_finalizing();
        self.has_ended.get() || self.serial.get().is_some_and(is_gone)
    }

    fn _set_done(&self, thread: &mut Thread) -> PyResult<()> {
        self.check_started(thread).map(|()| self.end())
    }

    /// Wait for the thread to end, for at most so many seconds.
    pub fn join(&self, thread: &mut Thread, #[default(None)] timeout: Option<&Value>) -> PyResult<()> {
        let patience = match timeout.map(|timeout| nanoseconds(thread, timeout, away_from_zero)).transpose()? {
            Some(length @ 0..) => locks::lasting(thread, length)?,
            _ => Patience::Endless,
        };
        self.check_started(thread)?;
        if self.is_done(thread) {
            return Ok(());
        } else if self.ident.get() == thread.ident() {
            bail!(thread, RuntimeError, "Cannot join current thread");
        } else if thread.is_finalizing() {
            bail!(thread, PythonFinalizationError, "cannot join thread at interpreter shutdown");
        }
        self.ended.wait_until(thread, patience, &|| self.has_ended.get()).map(drop)
    }

    fn __repr__(&self) -> String {
        format!("<_thread._ThreadHandle object: ident={}>", self.ident.get())
    }
}
