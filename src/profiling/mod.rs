//! Taking an opcode profile or a specialization report: of a whole run, or from Python of a part.

pub mod module;
mod sources;

pub use sources::{Selection, remember_unsaved};

use crate::{Config, Exit};
use pyvm_report::{Dump, Report};
use pyvm_vm::Thread;
use sources::Sources;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::process;

/// Stops counting. Without a selection, the report has no files.
pub fn take_results(thread: &mut Thread, selection: Option<&Selection>) -> Option<(Dump, Report)> {
    let mut sources = Sources::default();
    let counts = thread.finish_profile(&mut |thread, filename| sources.find(thread, selection?, filename))?;
    Some((Dump::new(&counts), Report::new(&counts, sources.all)))
}

/// A file that is written at the end. What it holds is kept until then.
struct Destination {
    /// Absolute, since the program may change its working folder.
    path: PathBuf,
    purpose: &'static str,
}

fn complain(problem: &str) -> Exit {
    let _ = writeln!(io::stderr(), "pyvm: {problem}");
    Exit::Code(2)
}

fn cannot_write(purpose: &str, path: &Path, error: io::Error) -> Exit {
    complain(&format!("cannot write the {purpose} {}: {error}", path.display()))
}

impl Destination {
    fn check(path: Option<&Path>, purpose: &'static str) -> Result<Option<Destination>, Exit> {
        let Some(path) = path else { return Ok(None) };
        let checked =
            path::absolute(path).and_then(|path| File::options().append(true).create(true).open(&path).map(|_| path));
        checked.map(|path| Some(Destination { path, purpose })).map_err(|error| cannot_write(purpose, path, error))
    }

    fn write(&self, contents: &str) -> Result<(), Exit> {
        fs::write(&self.path, contents).map_err(|error| cannot_write(self.purpose, &self.path, error))
    }
}

pub struct Profiling {
    dump: Option<Destination>,
    report: Option<Destination>,
    selection: Selection,
    title: String,
    /// A child that the program forks must not write the files too.
    process: u32,
}

impl Profiling {
    /// `None` if nothing was asked for. Fails, and says why, if a file cannot be written.
    pub fn start(thread: &mut Thread, config: &Config) -> Result<Option<Profiling>, Exit> {
        if config.opcode_profile.is_none() && config.specialization_report.is_none() {
            return Ok(None);
        }
        let selection = Selection::new(&config.report_files).map_err(|problem| complain(&problem))?;
        let dump = Destination::check(config.opcode_profile.as_deref(), "opcode profile")?;
        let report = Destination::check(config.specialization_report.as_deref(), "specialization report")?;
        // The program's own arguments may be secret, and a report is made to be passed on.
        let own_words = config.original_argv.len().saturating_sub(config.argv.len().saturating_sub(1));
        let name = match config.argv.first().and_then(|first| first.to_str()) {
            Some("-m") => config.original_argv[..own_words].last(),
            _ => config.argv.first(),
        };
        let title = name.map(|name| name.to_string_lossy().into_owned()).unwrap_or_default();
        thread.start_profile(report.is_some());
        Ok(Some(Profiling { dump, report, selection, title, process: process::id() }))
    }

    pub fn finish(self, thread: &mut Thread) -> Result<(), Exit> {
        if self.process != process::id() {
            return Ok(());
        }
        let selection = self.report.as_ref().map(|_| &self.selection);
        let Some((dump, report)) = take_results(thread, selection) else { return Ok(()) };
        let dump_written = self.dump.map_or(Ok(()), |destination| {
            let _ = write!(io::stderr(), "{dump}");
            destination.write(&dump.to_json())
        });
        let report_written = self.report.map_or(Ok(()), |destination| {
            destination.write(&report.to_html(&self.title))?;
            let _ = writeln!(io::stderr(), "pyvm: wrote the specialization report {}", destination.path.display());
            Ok(())
        });
        dump_written.and(report_written)
    }
}
