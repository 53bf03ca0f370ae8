//! Taking an opcode profile of a whole run.

use crate::Exit;
use pyvm_report::Dump;
use pyvm_vm::Thread;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::process;

pub struct Profiling {
    /// Absolute, since the program may change its working folder.
    path: PathBuf,
    /// A child that the program forks must not write the profile too.
    process: u32,
}

fn complain(path: &Path, error: io::Error) -> Exit {
    let _ = writeln!(io::stderr(), "pyvm: cannot write the opcode profile {}: {error}", path.display());
    Exit::Code(2)
}

impl Profiling {
    /// Fails, and says why, if the file cannot be written. What it holds is kept until there is a new profile.
    pub fn start(thread: &mut Thread, path: &Path) -> Result<Profiling, Exit> {
        let checked =
            path::absolute(path).and_then(|path| File::options().append(true).create(true).open(&path).map(|_| path));
        let path = checked.map_err(|error| complain(path, error))?;
        thread.start_profile();
        Ok(Profiling { path, process: process::id() })
    }

    pub fn finish(self, thread: &mut Thread) -> Result<(), Exit> {
        let Some(counts) = thread.finish_profile().filter(|_| self.process == process::id()) else { return Ok(()) };
        let dump = Dump::new(&counts);
        let _ = write!(io::stderr(), "{dump}");
        fs::write(&self.path, dump.to_json()).map_err(|error| complain(&self.path, error))
    }
}
