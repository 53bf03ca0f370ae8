//! Spending time to spare on what has been put off, so that no later use has to wait for it.

use crate::Imports;
use crate::defer::Cause;
use hashbrown::HashSet;
use pyvm_vm::import::pending;
use pyvm_vm::prelude::*;
use std::cell::RefCell;
use std::time::{Duration, Instant};

/// About how much slower a body is while it is being recorded.
const RECORDING_SLOWDOWN: u32 = 10;

/// The lazy imports that have failed, each as a namespace's id and a name. The error is kept for their first use.
#[derive(Default)]
struct Failed(RefCell<HashSet<(u64, String)>>);

/// The modules whose bodies wait to be run, in the order of their imports.
pub fn pending_modules(thread: &Thread) -> Vec<Obj<Str>> {
    let waiting = Imports::of(thread).map(|imports| imports.deferred.waiting());
    waiting.into_iter().flatten().map(|pending| pending.name.clone()).collect()
}

/// Runs pending modules and then lazy imports for about `budget`, and says whether none is left.
///
/// A body is never cut short. One that is expected to overrun is left for the next call, unless it is the first.
pub fn run_pending(thread: &mut Thread, budget: Duration) -> PyResult<bool> {
    let (start, mut is_first) = (Instant::now(), true);
    let mut has_time_for =
        |cost: Duration| !budget.is_zero() && (std::mem::take(&mut is_first) || start.elapsed() + cost < budget);
    if let Some(imports) = Imports::of(thread) {
        imports.has_started_up.set(true);
        if imports
            .recorder
            .try_borrow()
            .is_ok_and(|recorder| recorder.as_ref().is_some_and(|recorder| !recorder.is_in_import()))
        {
            imports.stop_recording(thread);
        }
        let mut waiting = Vec::new();
        for pending in imports.deferred.waiting() {
            let trace = imports.trace.borrow();
            let (first_use, cost) =
                trace.get(&pending.name.to_string()).map_or((None, 0), |record| (record.first_use, record.cost));
            waiting.push((
                first_use.unwrap_or(u32::MAX),
                Duration::from_micros(cost.into()) / RECORDING_SLOWDOWN,
                pending,
            ));
        }
        // A module comes after those that it imports, which keeps each step short.
        waiting.sort_by_key(|(first_use, _, pending)| (*first_use, pending.last_tick()));
        for (_, cost, pending) in waiting.iter().filter(|(.., pending)| pending.is_waiting()) {
            if !has_time_for(*cost) {
                return Ok(false);
            }
            imports.force(thread, pending, Cause::Request)?;
        }
    }
    let mut tried = thread.state::<Failed>().0.borrow().clone();
    loop {
        let mut names = Vec::new();
        for namespace in pending::namespaces(thread) {
            let own = pending::pending_names(thread, &namespace).into_iter();
            names.extend(
                own.filter(|name| tried.insert((namespace.as_value().id(), name.to_string())))
                    .map(|name| (namespace.clone(), name)),
            );
        }
        if names.is_empty() {
            return Ok(true);
        }
        for (namespace, name) in names {
            if !has_time_for(Duration::ZERO) {
                return Ok(false);
            }
            if pending::settle(thread, &namespace, &name).catch::<exc::Exception>(thread)?.is_none() {
                thread.state::<Failed>().0.borrow_mut().insert((namespace.as_value().id(), name.to_string()));
            }
        }
    }
}
