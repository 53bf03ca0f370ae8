//! The `pyvm` module, with which a program profiles a part of itself, and runs imports that were put off.

use super::sources::Selection;
use pyvm_report::{Dump, Report, Verdict};
use pyvm_vm::prelude::*;
use pyvm_vm::types::SimpleNamespace;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub static MODULE: NativeModule = NativeModule {
    name: "pyvm",
    doc: "What pyvm has beyond Python.",
    functions: &[crate::imports::Functions::functions],
    classes: &[Profile::TYPE],
    ..NativeModule::EMPTY
};

/// Counts the instructions that every thread runs between start() and stop(), or in a `with` statement.
///
/// The report shows the project's files, or instead those that match any of the globs in `files`.
#[class(name = "pyvm.Profile", finalizer)]
struct Profile {
    #[untraced]
    selection: Selection,
    is_running: Cell<bool>,
    #[untraced]
    results: RefCell<Option<Rc<(Dump, Report)>>>,
}

fn save(thread: &mut Thread, path: Option<&Value>, default: &str, contents: String) -> PyResult<()> {
    let (open, path) = (thread.import_from("_io", "open")?, path.cloned().unwrap_or_else(|| thread.value(default)));
    let file = ops::call(thread, &open, [&path, &thread.value("wb")])?;
    ops::call_method(thread, &file, name!(thread, "write"), [&thread.value(contents.into_bytes())])?;
    ops::call_method(thread, &file, name!(thread, "close"), []).map(drop)
}

impl Profile {
    fn results(&self, thread: &Thread) -> PyResult<Rc<(Dump, Report)>> {
        self.results
            .borrow()
            .clone()
            .ok_or_else(|| raise!(thread, RuntimeError, "the profile has not been started and stopped"))
    }
}

#[methods]
impl Profile {
    fn __new__(
        _class: &Type,
        thread: &mut Thread,
        #[named]
        #[default(None)]
        files: Option<&Value>,
    ) -> PyResult<Obj<Profile>> {
        let globs = match files {
            Some(files) if !files.is_instance::<Str>() => ops::collect(thread, files)?,
            _ => files.cloned().into_iter().collect(),
        };
        let globs = globs.iter().map(|glob| Ok(glob.to::<&Str>(thread)?.to_string())).collect::<PyResult<Vec<_>>>()?;
        let selection = Selection::new(&globs).map_err(|problem| raise!(thread, ValueError, "{problem}"))?;
        Ok(thread.make(Profile { selection, is_running: Cell::new(false), results: RefCell::default() }))
    }

    /// Start counting, from zero.
    fn start(&self, thread: &mut Thread) -> PyResult<()> {
        if !thread.start_profile(true) {
            bail!(thread, RuntimeError, "a profile is being taken already");
        }
        self.is_running.set(true);
        self.results.take();
        Ok(())
    }

    /// Stop counting.
    fn stop(&self, thread: &mut Thread) -> PyResult<()> {
        if !self.is_running.take() {
            bail!(thread, RuntimeError, "the profile is not running");
        }
        let results = super::take_results(thread, Some(&self.selection));
        self.results.replace(results.map(Rc::new));
        Ok(())
    }

    fn __enter__(this: &Obj<Profile>, thread: &mut Thread) -> PyResult<Obj<Profile>> {
        this.start(thread).map(|()| this.clone())
    }

    fn __exit__(&self, thread: &mut Thread, #[rest] _exception: &[Value]) -> PyResult<()> {
        if self.is_running.get() { self.stop(thread) } else { Ok(()) }
    }

    /// Nothing could stop it otherwise.
    fn __del__(&self, thread: &mut Thread) {
        if self.is_running.take() {
            thread.finish_profile(&mut |_, _| None);
        }
    }

    /// Write the specialization report, by default to pyvm-report.html.
    fn save_report(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(None)]
        path: Option<&Value>,
    ) -> PyResult<()> {
        let page = self.results(thread)?.1.to_html("pyvm.Profile");
        save(thread, path, "pyvm-report.html", page)
    }

    /// Write the opcode profile, by default to pyvm-opcodes.json.
    fn save_opcodes(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(None)]
        path: Option<&Value>,
    ) -> PyResult<()> {
        let json = self.results(thread)?.0.to_json();
        save(thread, path, "pyvm-opcodes.json", json)
    }

    /// Return how often each opcode ran, by name.
    fn opcodes(&self, thread: &mut Thread) -> PyResult<Obj<Dict>> {
        let counts = Dict::new(thread);
        self.results(thread)?.1.opcodes.iter().for_each(|(name, &runs)| counts.define(thread, name, runs));
        Ok(counts)
    }

    /// Return the report's sites that ran and could be specialized, those with the most slow runs first.
    fn sites(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        let report = &self.results(thread)?.1;
        let mut sites: Vec<_> =
            report.sites().filter(|(_, site)| site.runs > 0 && site.verdict() != Verdict::Plain).collect();
        sites.sort_by_key(|(_, site)| std::cmp::Reverse(site.slow()));
        let describe = |([file, routine, _], site): ([usize; 3], &pyvm_report::Site)| {
            let (file, position, types) = (&report.files[file], site.position, Dict::new(thread));
            site.types.iter().for_each(|(name, runs)| types.define(thread, name, *runs));
            let fields = [
                ("file", thread.value(&*file.path)),
                ("function", thread.value(&*file.routines[routine].name)),
                ("position", thread.value((position.line, position.end_line, position.column, position.end_column))),
                ("opcode", thread.value(site.opcode)),
                ("verdict", thread.value(format!("{:?}", site.verdict()).to_lowercase())),
                ("runs", thread.value(site.runs)),
                ("hits", thread.value(site.hits())),
                ("misses", thread.value(site.misses)),
                ("generic", thread.value(site.generic)),
                ("types", types.into()),
                ("reason", thread.value(site.advice().map(|advice| advice.reason))),
                ("change", thread.value(site.advice().map(|advice| advice.change))),
            ];
            let namespace = Dict::new(thread);
            fields.into_iter().for_each(|(name, value)| namespace.define(thread, name, value));
            SimpleNamespace::with_dict(thread, namespace)
        };
        Ok(sites.into_iter().map(describe).collect())
    }
}
