//! Deciding at each import whether to put it off, record it or just load it.

use crate::defer::Cause;
use crate::locate::Located;
use crate::record::{OUTSIDE, Recorder, natives};
use crate::state::{loaded, print};
use crate::trace::Origin;
use crate::{ImportMode, Imports};
use pyvm_vm::import::{Load, Planner};
use pyvm_vm::interpreter::tracing::Step;
use pyvm_vm::prelude::*;

pub const RECORDED: &str = "was being recorded";

/// What the trace advises for a module that is not loaded.
enum Advice {
    Defer,
    Record,
    Load,
}

/// Whether something shows the program the steps of importing.
pub fn is_watched(thread: &Thread) -> bool {
    const VERBOSE: usize = 8;
    let flags = thread.sys().get_name(thread, name!(thread, "flags")).and_then(Value::downcast::<Tuple>);
    thread.has_onlookers() || flags.and_then(|flags| flags.get(VERBOSE)?.as_small_int()).is_some_and(|level| level > 0)
}

impl Imports {
    /// The recorder, if this thread's imports are being recorded and it is not the recorder that asks.
    fn with_recorder<T>(&self, thread: &mut Thread, action: impl FnOnce(&mut Recorder, &mut Thread) -> T) -> Option<T> {
        let mut recorder = self.recorder.try_borrow_mut().ok()?;
        let recorder = recorder.as_mut().filter(|recorder| recorder.thread == thread.serial())?;
        for class in self.new_classes.take() {
            recorder.note_class(thread, &class);
        }
        Some(action(recorder, thread))
    }

    /// Runs what a recording is not to see, as it belongs to an earlier time.
    pub(crate) fn out_of_sight<T>(&self, thread: &mut Thread, action: impl FnOnce(&mut Thread) -> T) -> T {
        let is_recording = self.recorder.try_borrow().map_or(true, |recorder| recorder.is_some());
        if is_recording {
            thread.heap().allocate_for(OUTSIDE);
        }
        let result = thread.run_unnoticed(action);
        self.with_recorder(thread, |recorder, thread| recorder.resume(thread));
        result
    }

    fn advise(&self, name: &str) -> Advice {
        match self.trace.borrow().get(name) {
            None if self.learns => Advice::Record,
            Some(record)
                if record.obstacle.is_none() && !record.is_needed && self.mode.get() == ImportMode::Adaptive =>
            {
                Advice::Defer
            }
            _ => Advice::Load,
        }
    }

    fn reason_to_load(&self, thread: &Thread, name: &str) -> String {
        match self.trace.borrow().get(name).map(|record| record.obstacle.clone()) {
            _ if self.mode.get() == ImportMode::Lazy => format!("was needed{}", crate::timeline::place(thread)),
            Some(Some(obstacle)) => obstacle,
            _ if self.mode.get() == ImportMode::Eager => "was imported in eager mode".into(),
            Some(None) => "is inert, but needed early".into(),
            None => "is not in the trace".into(),
        }
    }

    fn record(&self, thread: &mut Thread, name: &Obj<Str>, load: Load) -> PyResult {
        let (text, recording) = (name.to_string(), self.recordings.get());
        let folders =
            text.rsplit_once('.').map(|(package, _)| self.deferred.folders_of(thread, &loaded(thread, package)?));
        let located = match folders {
            Some(None) => Located::Unknown,
            _ => self.out_of_sight(thread, |thread| match self.machinery.is_standard(thread) {
                true => self.machinery.locate(thread, &text, folders.flatten()),
                false => Located::Unknown,
            }),
        };
        let is_missing = matches!(located, Located::Missing);
        self.with_recorder(thread, |recorder, thread| recorder.begin(thread, &text, located));
        let module = self.timeline.load(name, RECORDED.into(), || load(thread, name));
        let module = module.map_err(|raised| thread.take_exception(raised));
        if recording == self.recordings.get() {
            let was_missing = is_missing
                && module.as_ref().is_err_and(|error| error.as_value().is_instance::<exc::ModuleNotFoundError>());
            self.with_recorder(thread, |recorder, thread| recorder.end(thread, module.as_ref().ok(), was_missing));
        }
        module.map_err(|error| thread.restore(error))
    }

    /// Imports a module that is not loaded, though its package is.
    fn load_anew(&self, thread: &mut Thread, name: &Obj<Str>, load: Load) -> PyResult {
        let text = name.to_string();
        let (mut advice, mut reason) = (self.advise(&text), None);
        match self.with_recorder(thread, |recorder, _| recorder.is_in_import()) {
            Some(false)
                if self.trace.borrow().get(&text).is_some_and(|known| known.source.origin != Origin::Unknown) =>
            {
                self.stop_recording(thread)
            }
            Some(_) => return self.record(thread, name, load),
            None => {}
        }
        let is_busy = self.recorder.try_borrow().map_or(true, |recorder| recorder.is_some());
        if matches!(advice, Advice::Defer) {
            if is_watched(thread) || is_busy {
                reason = Some("was imported while a debugger, a profiler or a hook was watching".into());
            } else if !self.machinery.is_standard(thread) {
                reason = Some("was imported while a part of the import system was replaced".into());
            } else if !natives::is_set_up_at_once(&text) {
                match self.defer(thread, name, load)? {
                    Ok(module) => return Ok(module),
                    Err(refusal) if refusal.is_outdated && self.learns => advice = Advice::Record,
                    Err(refusal) => reason = Some(refusal.reason),
                }
            }
        }
        if matches!(advice, Advice::Record) && !is_busy && !thread.heap().is_recording() && !thread.is_finalizing() {
            self.recordings.update(|count| count + 1);
            self.recorder.replace(Some(Recorder::start(thread)));
            return self.record(thread, name, load);
        }
        let reason = reason.or_else(|| self.timeline.is_kept().then(|| self.reason_to_load(thread, &text)));
        self.timeline.load(name, reason.unwrap_or_default(), || self.with_code_read_ahead(thread, name, load))
    }

    fn load_with_package(&self, thread: &mut Thread, name: &Obj<Str>, load: Load) -> PyResult {
        if thread.modules().get_name(thread, name).is_none() {
            let dot = name.as_ascii().and_then(|name| name.rfind('.')).filter(|&dot| dot > 0);
            let package = dot.map(|dot| thread.intern_str(&name.substring(thread, 0..dot)));
            // The import system would ask for the package by way of `__import__`.
            let is_plain = thread
                .builtins()
                .get_name(thread, name!(thread, "__import__"))
                .is_some_and(|import| import.downcast::<pyvm_vm::native::Native>().is_some());
            if let Some(package) = package.filter(|package| {
                is_plain && !thread.is_audited() && thread.modules().get_name(thread, package).is_none()
            }) {
                thread.check_stack()?;
                self.load_with_package(thread, &package, load)?;
            }
        }
        if thread.modules().get_name(thread, name).is_none() {
            return self.load_anew(thread, name, load);
        }
        let module = load(thread, name)?;
        self.with_recorder(thread, |recorder, thread| recorder.found_loaded(thread, &name.to_string(), &module));
        Ok(module)
    }
}

impl Planner for Imports {
    fn load(&self, thread: &mut Thread, name: &Obj<Str>, load: Load) -> PyResult {
        if !self.has_begun.get() || self.replay_import(thread, name)? {
            return load(thread, name);
        }
        self.with_recorder(thread, |recorder, thread| recorder.ask(thread, &name.to_string()));
        self.load_with_package(thread, name, load)
    }

    fn run(&self, thread: &mut Thread, module: &Module) -> PyResult<()> {
        self.deferred.of(module).map_or(Ok(()), |pending| self.force(thread, &pending, Cause::Use))
    }

    fn run_all(&self, thread: &mut Thread) -> PyResult<()> {
        self.deferred.waiting().iter().try_for_each(|pending| self.force(thread, pending, Cause::Request))
    }

    fn promise(&self, thread: &mut Thread, module: &Obj<Module>, name: &Obj<Str>) -> Option<Value> {
        self.deferred.of(module)?.promise(thread, name)
    }

    fn public_names(&self, thread: &mut Thread, module: &Module) -> Option<Vec<Obj<Str>>> {
        self.deferred.of(module)?.public_names(thread)
    }

    fn note_class(&self, class: &Type) {
        if self.mode.get() == ImportMode::Adaptive {
            self.class_ticks.borrow_mut().insert(class.to_value().id(), self.deferred.now());
        }
        if self.recorder.try_borrow().is_ok_and(|recorder| recorder.as_ref().is_some_and(Recorder::is_in_import)) {
            self.new_classes.borrow_mut().push(class.to_value());
        }
    }

    fn subclasses(&self, thread: &mut Thread, class: &Type) -> PyResult<Vec<Obj<Type>>> {
        let print = print::of(thread, Some(&class.to_value()));
        for pending in self.deferred.waiting().iter().filter(|pending| pending.derives_from(print)) {
            self.force(thread, pending, Cause::Use)?;
        }
        let (mut classes, ticks) = (class.subclasses(thread), self.class_ticks.borrow());
        classes.sort_by_key(|class| ticks.get(&class.as_value().id()).copied().unwrap_or(0));
        Ok(classes)
    }

    fn observe(&self, thread: &mut Thread, step: &Step) {
        if !self.new_classes.borrow().is_empty() {
            self.with_recorder(thread, |_, _| ());
        }
        let Ok(mut recorder) = self.recorder.try_borrow_mut() else { return };
        if recorder.as_mut().is_some_and(|recorder| !recorder.observe(thread, step)) {
            drop(recorder);
            self.stop_recording(thread);
        }
    }

    fn note_use(&self, _: &Thread, namespace: &Obj<Dict>, name: &Obj<Str>) {
        let id = namespace.as_value().id();
        for place in [(id, 0), (id, name.hash())] {
            let used = self.unused.borrow_mut().modules.remove(&place);
            used.into_iter().for_each(|module| self.note_first_use(&module, self.start.elapsed(), false));
        }
    }
}
