//! Running a body that was put off, as it would have run at its `import` statement.

use super::{Pending, Progress};
use crate::Imports;
use crate::locate::call;
use crate::record::EARLY;
use crate::state::{held, loaded};
use crate::trace::{Link, Origin, Step};
use hashbrown::HashMap;
use pyvm_vm::import::pending;
use pyvm_vm::prelude::*;
use pyvm_vm::types::Code;
use pyvm_vm::types::dict::Table;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Use,
    /// The program has asked for pending modules to be run.
    Request,
}

/// An import statement of a body: the name that it asks for, for which time, and all that it then imports.
type Statement = (String, u32, Vec<String>);

pub(super) struct Running {
    pending: Rc<Pending>,
    thread: u64,
    cause: Cause,
    pub tick: Cell<u32>,
    /// Those that it has not come to, last first.
    statements: RefCell<Vec<Statement>>,
    asked: RefCell<HashMap<String, u32>>,
    missing: Vec<String>,
    /// The tied modules that have run, each with what had been stored into it from outside.
    members: RefCell<Vec<(Rc<Pending>, Table)>>,
}

impl Running {
    fn new(thread: &Thread, pending: &Rc<Pending>, steps: &[Step], cause: Cause) -> Running {
        let (mut statements, mut missing) = (vec![Statement::default()], Vec::new());
        for step in steps {
            match step {
                Step::Statement(name, nth) => statements.push((name.to_string(), *nth, Vec::new())),
                Step::Import { name, .. } => {
                    statements.last_mut().into_iter().for_each(|last| last.2.push(name.to_string()))
                }
                Step::Missing(name) => missing.push(name.to_string()),
                Step::Logger(_) | Step::Read(_) => {}
            }
        }
        statements.reverse();
        let (pending, tick, statements) = (pending.clone(), pending.first_tick.into(), statements.into());
        Running {
            pending,
            thread: thread.serial(),
            cause,
            tick,
            statements,
            asked: Default::default(),
            missing,
            members: Default::default(),
        }
    }
}

fn spec_of(thread: &mut Thread, imports: &Imports, pending: &Pending, bootstrap: &Value) -> PyResult {
    let (name, source) = (pending.name.as_value(), &pending.source);
    let finder = match source.origin {
        Origin::File => {
            return call(
                thread,
                imports.machinery.external(),
                "spec_from_file_location",
                [name, &thread.value(&*source.path)],
            );
        }
        Origin::Library => {
            let file = source.path.strip_suffix("/__init__.py").unwrap_or(&source.path);
            let (finder, folder) = (
                thread.import_from("_library_importer", "LibraryFinder")?,
                file.rsplit_once('/').unwrap_or_default().0,
            );
            ops::call(thread, &finder, [&thread.value(folder)])?
        }
        Origin::Bundle => pending.bundle.clone().unwrap_or_default(),
        Origin::Frozen => ops::get_attr(thread, bootstrap, name!(thread, "FrozenImporter"))?,
        Origin::Native | Origin::Unknown => ops::get_attr(thread, bootstrap, name!(thread, "BuiltinImporter"))?,
    };
    call(thread, &finder, "find_spec", [name])
}

impl Imports {
    /// If a body that was put off is importing, does what the statement would have done the first time.
    pub(crate) fn replay_import(&self, thread: &mut Thread, name: &Obj<Str>) -> PyResult<bool> {
        let Some(running) =
            self.deferred.running.borrow().last().filter(|running| running.thread == thread.serial()).cloned()
        else {
            return Ok(false);
        };
        let text = name.to_string();
        if thread.current_globals().is_some_and(|globals| globals.is(&running.pending.module.dict)) {
            let count = *running.asked.borrow_mut().entry_ref(&text).and_modify(|count| *count += 1).or_insert(1);
            let due = running.statements.borrow_mut().pop_if(|(next, nth, _)| *next == text && *nth == count);
            due.map_or(Ok(()), |statement| self.reach(thread, &running, &statement))?;
        }
        let is_at_fault = |missing: &&String| {
            text.strip_prefix(missing.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        if let Some(missing) = running.missing.iter().find(is_at_fault) {
            let error = thread.take_exception(raise!(thread, ModuleNotFoundError, "No module named '{missing}'"));
            error.as_value().set_slot(1, thread.value(missing.as_str()));
            return Err(thread.restore(error));
        }
        Ok(true)
    }

    /// Moves a running body past the modules that one of its statements was the first to import.
    fn reach(&self, thread: &mut Thread, running: &Running, (_, _, imported): &Statement) -> PyResult<()> {
        for name in imported {
            let is_child = |other: &&Rc<Pending>| {
                *other.name == **name
                    && other.importer.as_ref().is_some_and(|importer| Rc::ptr_eq(importer, &running.pending))
            };
            let all = self.deferred.all.borrow();
            let within = all[running.pending.module.pending.get() as usize..]
                .iter()
                .take_while(|other| other.first_tick < running.pending.last_tick.get());
            let Some(child) = within.into_iter().find(is_child).cloned() else { continue };
            drop(all);
            if child.is_tied && child.is_waiting() {
                self.run_body(thread, &child, running.cause)?;
            }
            running.tick.set(running.tick.get().max(child.last_tick.get()));
            self.bind_submodules(thread, running.tick.get());
        }
        Ok(())
    }

    /// Gives the packages that are running the submodules that they would have by this tick.
    fn bind_submodules(&self, thread: &mut Thread, tick: u32) {
        for running in self.deferred.running.borrow().iter() {
            let mut submodules = running.pending.submodules.borrow_mut();
            let due = submodules.partition_point(|(end, ..)| *end <= tick);
            submodules
                .drain(..due)
                .for_each(|(_, name, module)| pending::bind(thread, &running.pending.module.dict, &name, module));
        }
    }

    /// Runs a pending module, after the bodies that must begin before it.
    pub(crate) fn force(&self, thread: &mut Thread, pending: &Rc<Pending>, cause: Cause) -> PyResult<()> {
        // A body can let go of the VM's lock in native code that takes long.
        let is_anothers = |thread: &Thread, other: u64| other != thread.serial() && thread.is_running(other);
        while self.deferred.running.borrow().last().is_some_and(|running| is_anothers(thread, running.thread)) {
            thread.unlocked(|| std::thread::sleep(Duration::from_micros(200)));
        }
        if let Some(importer) = pending.importer.as_ref().filter(|_| pending.is_waiting() && pending.follows.get()) {
            self.force(thread, importer, cause)?;
        }
        if !pending.is_waiting() {
            return Ok(());
        }
        let cause = self.deferred.running.borrow().last().map_or(cause, |outer| outer.cause);
        self.out_of_sight(thread, |thread| self.run_body(thread, pending, cause))
    }

    fn run_body(&self, thread: &mut Thread, pending: &Rc<Pending>, cause: Cause) -> PyResult<()> {
        let steps = pending.encoded.steps().unwrap_or_default();
        self.run_overwritten(thread, &steps, cause)?;
        if !pending.is_waiting() {
            return Ok(());
        }
        let (dict, start) = (&pending.module.dict, Instant::now());
        let running = Rc::new(Running::new(thread, pending, &steps, cause));
        let (stored, submodules) = (std::mem::take(dict.table.edit(thread)), pending.submodules.borrow().clone());
        pending.progress.set(Progress::Running);
        self.deferred.running.borrow_mut().push(running.clone());
        let execute = |thread: &mut Thread| self.execute(thread, &running).map(|()| Value::default());
        let outcome = match thread.vm().options.import_time {
            0 => execute(thread),
            _ => pyvm_vm::import::timed(thread, &pending.name, &execute),
        };
        self.deferred.running.borrow_mut().pop();
        if outcome.is_err() {
            // Memory or stack has run out, or a host has stepped in. The next use tries again.
            *dict.table.edit(thread) = stored;
            pending.submodules.replace(submodules);
            pending.progress.set(Progress::Waiting);
            running.members.take().into_iter().for_each(|(member, stored)| self.publish(thread, &member, &stored));
            return outcome.map(drop);
        }
        pending.progress.set(Progress::Done);
        pending.module.pending.set(0);
        drop((pending.held.take(), pending.code.take()));
        for promise in pending.promises.take().into_values() {
            promise.outcome.set(promise.awaited().and_then(|(_, name)| pending::binding(thread, dict, name)));
        }
        self.note_run(thread, pending, start, cause);
        let leader = self.deferred.running.borrow().last().cloned();
        let members = running.members.take().into_iter().chain([(pending.clone(), stored)]);
        match leader.filter(|_| pending.is_tied) {
            Some(leader) => {
                for (member, stored) in members {
                    let submodules = stored.iter().filter(|(_, value)| value.downcast::<Module>().is_some());
                    submodules.for_each(|(name, module)| store(thread, &member, name, module));
                    leader.members.borrow_mut().push((member, stored));
                }
            }
            None => members.for_each(|(member, stored)| self.publish(thread, &member, &stored)),
        }
        Ok(())
    }

    /// Runs the pending modules that have been given, from outside, a name that these steps read. That name would
    /// otherwise be found as it is now.
    fn run_overwritten(&self, thread: &mut Thread, steps: &[Step], cause: Cause) -> PyResult<()> {
        let mut roots = Vec::new();
        for fact in steps.iter().filter_map(|step| if let Step::Read(fact) = step { Some(fact) } else { None }) {
            let root: Option<Rc<Pending>> = match &fact.link {
                Link::Module { name, .. } => loaded(thread, name).and_then(|module| self.deferred.of_value(&module)),
                link => {
                    let root: Option<Rc<Pending>> = roots.get(fact.parent as usize).cloned().flatten();
                    let is_stored = |root: &Rc<Pending>| match link {
                        Link::Key(key) => {
                            key != "__name__" && root.module.dict.get_name(thread, &thread.intern(key)).is_some()
                        }
                        _ => root.module.dict.len(thread) > 1,
                    };
                    root.filter(|root| root.is_waiting() && is_stored(root))
                        .map_or(Ok(()), |root| self.force(thread, &root, cause))?;
                    None
                }
            };
            roots.push(root);
        }
        Ok(())
    }

    fn execute(&self, thread: &mut Thread, running: &Running) -> PyResult<()> {
        let (pending, bootstrap) = (&running.pending, self.machinery.bootstrap());
        let (spec, dict) = (spec_of(thread, self, pending, bootstrap)?, &pending.module.dict);
        let model: Obj<Module> = call(thread, bootstrap, "module_from_spec", [&spec])?.to(thread)?;
        *dict.table.edit(thread) = std::mem::take(model.dict.table.edit(thread));
        let loader = ops::get_attr(thread, &spec, name!(thread, "loader"))?;
        let read_ahead = pending.code.borrow().as_ref().and_then(|loaded| self.decode(thread, &pending.source, loaded));
        let code: Option<Obj<Code>> = match read_ahead {
            None if pending.source.origin != Origin::Native => {
                Some(call(thread, &loader, "get_code", [pending.name.as_value()])?.to(thread)?)
            }
            code => code,
        };
        ops::set_attr(thread, &spec, name!(thread, "_initializing"), thread.value(true))?;
        let held = pending.held.take();
        let outcome = held::as_then(thread, &held, |thread| {
            let first = running.statements.borrow_mut().pop();
            first.map_or(Ok(()), |first| self.reach(thread, running, &first))?;
            match &code {
                Some(code) => {
                    dict.define(thread, "__builtins__", thread.builtins());
                    thread.run_code(code, dict, None)?
                }
                None => call(thread, &loader, "exec_module", [pending.module.as_value()])?,
            };
            // A cache may have spared it some.
            running.statements.take().iter().rev().try_for_each(|statement| self.reach(thread, running, statement))
        });
        pending.held.borrow_mut().splice(..0, held);
        outcome?;
        self.bind_submodules(thread, pending.last_tick.get());
        ops::set_attr(thread, &spec, name!(thread, "_initializing"), thread.value(false))
    }

    /// Holds what a module has made for those that will read it, and then lets what came from outside take effect.
    fn publish(&self, thread: &mut Thread, pending: &Pending, stored: &Table) {
        let mut readers = pending.readers.take();
        readers.dedup();
        for reader in
            readers.into_iter().filter_map(|number| self.deferred.numbered(number)).filter(|reader| reader.is_waiting())
        {
            let mut values: Vec<Option<Value>> = Vec::new();
            for step in reader.encoded.steps().unwrap_or_default() {
                let Step::Read(fact) = step else { continue };
                let value = match &fact.link {
                    Link::Module { name, .. } => (*pending.name == **name).then(|| pending.module.dict.to_value()),
                    link => values.get(fact.parent as usize).cloned().flatten().and_then(|holder| {
                        // What was stored from outside before the reader's statement is held already, and must win.
                        let (value, _, held) = self.deferred.read(thread, &holder, link)?;
                        reader.held.borrow_mut().splice(..0, held);
                        value
                    }),
                };
                values.push(value);
            }
        }
        stored.iter().for_each(|(name, value)| store(thread, pending, name, value));
    }

    fn note_run(&self, thread: &Thread, pending: &Pending, start: Instant, cause: Cause) {
        self.timeline.note_run(thread, &pending.name, start);
        let waited = start - pending.since;
        if cause == Cause::Use {
            self.note_first_use(&pending.name.to_string(), waited, waited < EARLY && !self.has_started_up.get());
        }
    }
}

fn store(thread: &mut Thread, pending: &Pending, name: &Value, value: &Value) {
    if let Some(name) = name.downcast::<Str>() {
        pending::bind(thread, &pending.module.dict, name, value.clone());
    }
}
