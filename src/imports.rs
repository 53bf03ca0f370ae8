//! Setting up the import modes as the configuration asks, and writing the trace and the report at the end.

use crate::{Config, Exit};
use pyvm_imports::{Caching, ImportMode, Imports, Settings};
use pyvm_stdlib::imp::MAGIC;
use pyvm_vm::import::pending;
use pyvm_vm::prelude::*;
use std::cell::OnceCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{self, Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

const CACHE_FOLDER: &str = "pyvm/imports";

/// How modules are imported. `docs/imports.md` describes the modes.
#[derive(Clone, Debug, Default)]
pub struct ImportConfig {
    /// `None` means eager, or adaptive for a bundle that carries a trace.
    pub mode: Option<ImportMode>,
    /// The contents of a trace to go by. One that is damaged or foreign is ignored.
    pub trace: Option<Vec<u8>>,
    /// Whether to record the modules that the trace does not know.
    pub records: bool,
    /// A file where the trace is kept from run to run. It is read unless `trace` is given, and written if it can be.
    pub cache: Option<PathBuf>,
    /// Where an [`Interpreter`](crate::Interpreter) writes what it has recorded.
    pub record_to: Option<PathBuf>,
    /// Where it writes a page that shows what was loaded, preloaded and deferred.
    pub report: Option<PathBuf>,
}

impl ImportConfig {
    /// The file in the user's cache folder for a program, which `program` tells from others.
    pub fn cache_for(program: impl Hash) -> Option<PathBuf> {
        let folder = |name: &str| env::var_os(name).map(PathBuf::from).filter(|folder| folder.is_absolute());
        let caches = folder("XDG_CACHE_HOME")
            .or_else(|| folder("LOCALAPPDATA"))
            .or_else(|| Some(folder("HOME")?.join(".cache")))?;
        // The library is a part of the executable.
        let own = env::current_exe().and_then(fs::metadata).ok()?;
        let mut hasher = DefaultHasher::new();
        (program, own.len(), own.modified().ok()).hash(&mut hasher);
        Some(caches.join(CACHE_FOLDER).join(format!("{:016x}.trace", hasher.finish())))
    }

    /// Whether anything is asked for beyond plain eager importing.
    pub(crate) fn is_wanted(&self) -> bool {
        let files = [&self.cache, &self.record_to, &self.report];
        self.mode.is_some_and(|mode| mode != ImportMode::Eager)
            || self.trace.is_some()
            || self.records
            || files.iter().any(|file| file.is_some())
    }

    /// Makes the paths mean the same after the program has changed its working folder.
    pub(crate) fn fix_paths(&mut self) {
        for path in [&mut self.cache, &mut self.record_to, &mut self.report].into_iter().flatten() {
            *path = path::absolute(&path).unwrap_or_else(|_| path.clone());
        }
    }
}

/// What a bundle's trace needs to know of the configuration.
#[derive(Default)]
struct Choices(OnceCell<(Option<ImportMode>, Option<String>)>);

fn caching(thread: &mut Thread) -> PyResult<Caching> {
    let implementation = thread.import_from("sys", "implementation")?;
    let tag = ops::get_attr(thread, &implementation, name!(thread, "cache_tag"))?.to::<&Str>(thread)?.to_string();
    let folder = thread.state::<Choices>().0.get().and_then(|(_, folder)| folder.clone());
    Ok(Caching { magic: MAGIC, tag, folder, optimize: thread.vm().options.optimize })
}

pub(crate) fn install(thread: &mut Thread, config: &Config) -> PyResult<()> {
    thread.state::<Choices>().0.get_or_init(|| (config.imports.mode, config.cache_folder.clone()));
    if !config.imports.is_wanted() || thread.vm().options.is_subinterpreter {
        return Ok(());
    }
    let ImportConfig { mode, trace, records, cache, record_to, report } = config.imports.clone();
    let (mode, learns, caching) = (mode.unwrap_or_default(), records || record_to.is_some(), caching(thread)?);
    Imports::install(thread, Settings { mode, trace, learns, cache, keeps_timeline: report.is_some(), caching })
}

/// Goes by the trace that a bundle carries, if it has one.
pub(crate) fn adopt_trace(thread: &mut Thread, importer: &Value) -> PyResult<()> {
    let trace = ops::get_attr(thread, importer, name!(thread, "trace"))?.to::<&Bytes>(thread)?.as_slice().to_vec();
    if !pyvm_imports::HAS_PLANNER
        || trace.is_empty()
        || thread
            .state::<Choices>()
            .0
            .get()
            .is_some_and(|(mode, _)| mode.is_some_and(|mode| mode != ImportMode::Adaptive))
    {
        return Ok(());
    }
    if Imports::of(thread).is_none() {
        let (mode, caching) = (ImportMode::Adaptive, caching(thread)?);
        Imports::install(
            thread,
            Settings { mode, trace: None, learns: false, cache: None, keeps_timeline: false, caching },
        )?;
    }
    Imports::of(thread).into_iter().for_each(|imports| imports.adopt_trace(thread, trace.clone()));
    Ok(())
}

/// Rewrites a trace of a program's files for a bundle of them. `modules` is as `_bundle.py` has them.
pub(crate) fn trace_for_bundle(thread: &mut Thread, trace: &[u8], modules: &Value) -> PyResult<Vec<u8>> {
    let caching = caching(thread)?;
    pyvm_imports::trace_for_bundle(thread, trace.to_vec(), &caching, modules)
        .map_err(|complaint| raise!(thread, ValueError, "the trace cannot be bundled, as {complaint}"))
}

/// Keeps the user's cache from growing with every program that is ever run.
fn prune(cache: &Path) {
    const MOST_TRACES: usize = 256;
    let Some(Ok(entries)) = cache.parent().filter(|folder| folder.ends_with(CACHE_FOLDER)).map(fs::read_dir) else {
        return;
    };
    let last_read = |entry: fs::DirEntry| {
        Some((entry.metadata().and_then(|file| Ok(file.accessed()?.max(file.modified()?))).ok()?, entry.path()))
    };
    let mut traces: Vec<_> = entries.flatten().filter_map(last_read).collect();
    traces.sort();
    traces.iter().rev().skip(MOST_TRACES).for_each(|(_, path)| drop(fs::remove_file(path)));
}

pub(crate) fn finish(thread: &mut Thread, config: &Config) -> Result<(), Exit> {
    let Some(imports) = Imports::of(thread) else { return Ok(()) };
    imports.finish(thread);
    if imports.has_recorded() {
        config.imports.cache.iter().for_each(|cache| prune(cache));
    }
    let complain = |path: &Path, error| {
        eprintln!("pyvm: cannot write {}: {error}", path.display());
        Exit::Code(2)
    };
    if let Some(path) = &config.imports.record_to {
        imports.write_trace(thread, path).map_err(|error| complain(path, error))?;
    }
    let title = || {
        config
            .original_argv
            .iter()
            .skip(1)
            .filter(|word| !word.as_encoded_bytes().starts_with(b"--import"))
            .map(|word| word.to_string_lossy())
            .collect::<Vec<_>>()
            .join(" ")
    };
    if let Some((path, page)) = config.imports.report.as_ref().and_then(|path| Some((path, imports.report(title())?))) {
        fs::write(path, page.to_html()).map_err(|error| complain(path, error))?;
    }
    Ok(())
}

pub(crate) struct Functions;

#[functions("pyvm")]
impl Functions {
    /// Return 'eager', 'adaptive' or 'lazy'.
    fn import_mode(thread: &mut Thread) -> &'static str {
        match thread.vm().imports.mode() {
            ImportMode::Eager => "eager",
            ImportMode::Adaptive => "adaptive",
            ImportMode::Lazy => "lazy",
        }
    }

    /// List the modules whose bodies the adaptive mode has put off and not yet run.
    fn pending_imports(thread: &mut Thread) -> Vec<Value> {
        pyvm_imports::pending_modules(thread).into_iter().map(Value::from).collect()
    }

    /// Spend about so many seconds on imports that have been put off. Return whether none is left.
    fn run_pending_imports(thread: &mut Thread, #[named] seconds: f64) -> PyResult<bool> {
        if seconds.is_nan() || seconds < 0.0 {
            bail!(thread, ValueError, "the time must not be negative");
        }
        pyvm_imports::run_pending(thread, Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    }

    /// Run every import that has been put off.
    fn resolve_imports(thread: &mut Thread) -> PyResult<()> {
        pending::resolve_all(thread)
    }
}
