//! Recording what imports do, and preloading and putting off modules by that record. `docs/imports.md` is the manual.
#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod bundling;
mod code;
mod defer;
mod handover;
mod idle;
mod locate;
mod plan;
mod preload;
mod record;
mod state;
mod timeline;
mod trace;

pub use bundling::trace_for_bundle;
pub use idle::{pending_modules, run_pending};
pub use preload::Caching;
pub use pyvm_vm::import::ImportMode;

use defer::Deferred;
use hashbrown::HashMap;
use locate::Machinery;
use preload::Preloader;
use pyvm_report::timeline::Page;
use pyvm_vm::prelude::*;
use record::{Recorder, Unused};
use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};
use std::{fs, io};
use timeline::Timeline;
use trace::Trace;

/// Without the planner, which the linker then leaves out, only `lazy import` puts anything off.
pub const HAS_PLANNER: bool = cfg!(feature = "planner");

pub struct Settings {
    pub mode: ImportMode,
    /// The contents of a trace to go by.
    pub trace: Option<Vec<u8>>,
    /// Whether to record the modules that the trace does not know.
    pub learns: bool,
    /// Where what is learnt is kept for the next run. A failure to write there is ignored.
    pub cache: Option<PathBuf>,
    pub keeps_timeline: bool,
    pub caching: Caching,
}

/// The planner of one VM's imports.
pub struct Imports {
    mode: Cell<ImportMode>,
    learns: bool,
    cache: Option<PathBuf>,
    caching: Caching,
    machinery: Machinery,
    trace: RefCell<Trace>,
    /// Why the trace that was given is of no use.
    complaint: Cell<Option<&'static str>>,
    has_learnt: Cell<bool>,
    preloader: RefCell<Preloader>,
    recorder: RefCell<Option<Recorder>>,
    /// How many recordings have begun.
    recordings: Cell<u32>,
    unused: RefCell<Unused>,
    new_classes: RefCell<Vec<Value>>,
    deferred: Deferred,
    /// The tick at which each class would have been made, by id.
    class_ticks: RefCell<HashMap<u64, u32>>,
    /// Whether the interpreter has finished its own imports, which are left as they are.
    has_begun: Cell<bool>,
    /// Whether the program has had time to spare, after which no use is early.
    has_started_up: Cell<bool>,
    timeline: Timeline,
    start: Instant,
    process: u32,
}

#[derive(Default)]
struct Installed(OnceCell<Rc<Imports>>);

fn identity(caching: &Caching) -> String {
    format!("{} {:02x?} -O{}", env!("CARGO_PKG_VERSION"), caching.magic, caching.optimize)
}

struct Forking;

#[functions("pyvm")]
impl Forking {
    /// End the thread that reads modules ahead, which a copy of the process would not have.
    fn _stop_preloading(thread: &mut Thread) {
        Imports::of(thread).into_iter().for_each(|imports| imports.preloader.borrow_mut().stop());
    }
}

impl Imports {
    /// Call it once the import system is set up, and before `site` or the program has run.
    pub fn install(thread: &mut Thread, settings: Settings) -> PyResult<()> {
        if !HAS_PLANNER {
            bail!(thread, RuntimeError, "import modes and traces need a build with the import-modes feature");
        }
        let Settings { mode, trace, learns, cache, keeps_timeline, caching } = settings;
        let imports = Rc::new(Imports {
            mode: mode.into(),
            learns,
            machinery: Machinery::note(thread)?,
            trace: Trace::new(&identity(&caching)).into(),
            complaint: Cell::new(None),
            has_learnt: Cell::new(false),
            preloader: Preloader::start(&[], &caching).into(),
            recorder: RefCell::default(),
            recordings: Cell::new(0),
            unused: RefCell::default(),
            new_classes: RefCell::default(),
            deferred: Deferred::default(),
            class_ticks: RefCell::default(),
            has_begun: Cell::new(false),
            has_started_up: Cell::new(false),
            timeline: Timeline::new(keeps_timeline),
            start: Instant::now(),
            process: std::process::id(),
            cache,
            caching,
        });
        trace.or_else(|| fs::read(imports.cache.as_ref()?).ok()).into_iter().for_each(|trace| imports.use_trace(trace));
        let register = state::loaded(thread, "posix")
            .map(|posix| ops::lookup_attr(thread, &posix, name!(thread, "register_at_fork")));
        if let Some(register) = register.transpose()?.flatten() {
            let hooks = Dict::new(thread);
            hooks.define(thread, "before", Forking::functions()[0].to_obj());
            ops::call_with_dict(thread, &register, &[], &hooks)?;
        }
        thread.state::<Installed>().0.get_or_init(|| imports.clone());
        thread.vm().imports.start(mode, imports);
        Ok(())
    }

    /// Call it when `site` has run.
    pub fn begin(&self) {
        self.has_begun.set(true);
    }

    pub fn of(thread: &Thread) -> Option<&'static Imports> {
        thread.state::<Installed>().0.get().filter(|_| HAS_PLANNER).map(|imports| &**imports)
    }

    fn use_trace(&self, bytes: Vec<u8>) {
        match Trace::decode(bytes, &identity(&self.caching)) {
            Ok(trace) => {
                self.preloader.replace(Preloader::start(trace.records(), &self.caching));
                self.trace.replace(trace);
            }
            Err(complaint) => self.complaint.set(Some(complaint)),
        }
    }

    /// Goes by a bundle's trace from now on, unless the present one knows that program already.
    pub fn adopt_trace(&self, thread: &mut Thread, bytes: Vec<u8>) {
        self.begin();
        self.stop_recording(thread);
        if self.trace.borrow().records().iter().all(|known| known.source.origin != trace::Origin::Bundle) {
            self.use_trace(bytes);
        }
        if self.mode.get() == ImportMode::Eager {
            self.mode.set(ImportMode::Adaptive);
            thread.vm().imports.start(
                ImportMode::Adaptive,
                thread.state::<Installed>().0.get().cloned().expect("this one is installed"),
            );
        }
    }

    fn stop_recording(&self, thread: &mut Thread) {
        let Some(recorder) = self.recorder.take() else { return };
        self.new_classes.take();
        let unused = recorder.finish(thread, &mut self.trace.borrow_mut());
        self.unused.borrow_mut().modules.extend(unused.modules);
        thread.vm().imports.is_listening.set(!self.unused.borrow().modules.is_empty());
        self.has_learnt.set(true);
        // A program that is killed must not have to learn it all again.
        if self.recordings.get().is_power_of_two() {
            self.save();
        }
    }

    fn note_first_use(&self, name: &str, waited: Duration, is_early: bool) {
        let Ok(mut trace) = self.trace.try_borrow_mut() else { return };
        if let Some(record) =
            trace.get_mut(name).filter(|record| record.first_use.is_none() || is_early && !record.is_needed)
        {
            (record.first_use, record.is_needed) =
                (Some(waited.as_millis().try_into().unwrap_or(u32::MAX)), record.is_needed || is_early);
            self.has_learnt.set(true);
        }
    }

    fn save(&self) {
        if let Some(cache) =
            self.cache.as_ref().filter(|_| self.learns && self.process == std::process::id() && self.has_learnt.take())
        {
            drop(cache.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| self.trace.borrow().save(cache)));
        }
    }

    pub fn has_recorded(&self) -> bool {
        self.recordings.get() > 0
    }

    /// The trace as it stands, with all that has been recorded so far.
    pub fn trace(&self, thread: &mut Thread) -> Vec<u8> {
        self.stop_recording(thread);
        self.trace.borrow().to_bytes()
    }

    /// Does nothing in a child of the process that has recorded it.
    pub fn write_trace(&self, thread: &mut Thread, path: &Path) -> io::Result<()> {
        self.stop_recording(thread);
        if self.process == std::process::id() { self.trace.borrow().save(path) } else { Ok(()) }
    }

    /// Keeps what has been learnt. Call it when the program has ended.
    pub fn finish(&self, thread: &mut Thread) {
        self.stop_recording(thread);
        let changed = self.preloader.borrow_mut().finish();
        if self.learns && self.trace.borrow_mut().forget_changed(&changed) {
            self.has_learnt.set(true);
        }
        self.save();
    }

    /// What has happened to each module. `None` in a child of the process.
    pub fn report(&self, title: String) -> Option<Page> {
        let (mut rows, trace) = (self.timeline.take_rows(), self.trace.borrow());
        for row in rows.iter_mut().filter(|row| row.reason == plan::RECORDED) {
            let record = trace.get(&row.name);
            let verdict = match record.map(|record| (&record.obstacle, record.is_needed)) {
                Some((Some(obstacle), _)) => format!("will stay eager, as it {obstacle}"),
                Some((None, true)) => "is inert, but needed early".into(),
                _ => "can be deferred".into(),
            };
            row.reason = format!("{}, and {verdict}", row.reason);
        }
        let mode = format!("{:?}", self.mode.get()).to_lowercase();
        let note = self.complaint.get().map(|complaint| format!("The trace was ignored, as {complaint}."));
        (self.process == std::process::id()).then_some(Page { title, mode, note, rows })
    }
}
