//! What a host does once a frame, or while it is being developed.

use super::{Error, Result, Value, Vm};
use crate::profiling::{Selection, take_results};
use pyvm_vm::prelude::{name, ops};
use pyvm_vm::types::generator::Step;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resumed {
    Yielded(Value),
    Returned(Value),
}

/// The texts of two files, for the host to save.
#[derive(Clone, Debug)]
pub struct Profile {
    /// The JSON that `--profile-opcodes` writes.
    pub opcodes: String,
    /// The specialization report, a page of HTML.
    pub report: String,
}

impl Vm {
    /// Looks for garbage cycles for about `budget`. Says whether it has now been through the whole heap.
    pub fn collect_step(&self, budget: Duration) -> Result<bool> {
        self.enter(|thread| Ok(thread.collect_step(budget)))
    }

    /// Frees all garbage, however long that takes, as between levels.
    pub fn collect(&self) -> Result<()> {
        self.enter(|thread| Ok(thread.collect(true))).map(drop)
    }

    /// Spends about `budget` on imports that have been put off, in the order of their predicted use. Says whether none
    /// is left.
    pub fn run_pending_imports(&self, budget: Duration) -> Result<bool> {
        self.enter(|thread| pyvm_imports::run_pending(thread, budget))
    }

    /// Runs every import that has been put off, as behind a loading screen.
    pub fn resolve_imports(&self) -> Result<()> {
        self.enter(pyvm_vm::import::pending::resolve_all)
    }

    /// The trace of imports with all that has been recorded so far, for the host to save and give to a later VM.
    pub fn import_trace(&self) -> Result<Vec<u8>> {
        let trace = self.enter(|thread| {
            thread.import("sys")?;
            Ok(pyvm_imports::Imports::of(thread).map(|imports| imports.trace(thread)))
        })?;
        trace.ok_or_else(|| Error::misuse("the VM neither records imports nor has a trace"))
    }

    /// Runs a generator or a coroutine until it next yields. `sent` is the value of the `yield` that it waits at.
    pub fn resume(&self, generator: Value, sent: Value) -> Result<Resumed> {
        let step =
            self.enter(|thread| Step::send(thread, &self.object(thread, generator)?, self.object(thread, sent)?))?;
        Ok(match step {
            Step::Yield(item) => Resumed::Yielded(self.export(item)),
            Step::Return(result) => Resumed::Returned(self.export(result)),
        })
    }

    /// Runs the callbacks and tasks that are ready in an asyncio loop, without waiting for any.
    pub fn run_loop_once(&self, event_loop: Value) -> Result<()> {
        self.enter(|thread| {
            let turn = thread.import_from("_host_loop", "run_once")?;
            ops::call(thread, &turn, [&self.object(thread, event_loop)?]).map(drop)
        })
    }

    /// Runs a module's source again, and gives its existing classes and functions the new code, so that live
    /// instances and handles follow. Without `source`, it is read from where it came. On an error nothing is changed.
    pub fn reload(&self, module: Value, source: Option<&str>) -> Result<()> {
        self.enter(|thread| {
            let reloader = thread.import("_hot_reload")?;
            let (module, source) = (self.object(thread, module)?, thread.value(source.map(str::as_bytes)));
            ops::call_method(thread, &reloader, name!(thread, "reload"), [&module, &source]).map(drop)
        })
    }

    /// Starts counting the instructions that scripts run, which slows them.
    pub fn start_profile(&self) -> Result<()> {
        let has_started = self.enter(|thread| Ok(thread.start_profile(true)))?;
        has_started.then_some(()).ok_or_else(|| Error::misuse("a profile is being taken already"))
    }

    /// Stops counting.
    pub fn finish_profile(&self) -> Result<Profile> {
        let scripts = Selection::new(&[]).map_err(Error::misuse)?;
        let results = self.enter(|thread| Ok(take_results(thread, Some(&scripts))))?;
        let (dump, report) = results.ok_or_else(|| Error::misuse("no profile has been started"))?;
        Ok(Profile { opcodes: dump.to_json(), report: report.to_html("The host's scripts") })
    }
}
