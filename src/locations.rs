//! Where the program and its packages are: `sys.executable`, the prefixes and `sys.path`.

use crate::Config;
use crate::startup::{decode, define_list};
use pyvm_stdlib::library;
use pyvm_vm::prelude::*;
use std::path::{self, Path, PathBuf};
use std::{env, fs};

/// The path that this program was called by. It is not resolved, since a virtual environment's is a link.
fn called_path(called: &Path, real: &Path) -> Option<PathBuf> {
    let is_this_program = |path: &PathBuf| path == real || fs::canonicalize(path).is_ok_and(|path| path == real);
    if called.components().count() > 1 {
        return path::absolute(called).ok().filter(is_this_program);
    }
    env::split_paths(&env::var_os("PATH")?)
        .filter_map(|folder| path::absolute(folder.join(called)).ok())
        .find(is_this_program)
}

/// Without `..`, as far as the text tells.
pub fn normalized(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part != path::Component::ParentDir || !plain.pop() && !plain.has_root() {
            plain.push(part);
        }
    }
    plain
}

pub struct Locations {
    real: PathBuf,
    executable: PathBuf,
}

impl Locations {
    pub fn find(config: &Config) -> std::io::Result<Locations> {
        let real = env::current_exe()?;
        let called = config.original_argv.first().and_then(|called| called_path(called.as_ref(), &real));
        Ok(Locations { executable: called.map_or_else(|| real.clone(), |called| normalized(&called)), real })
    }

    /// Obeys a `._pth` file beside the program, which lists the search path and shuts out the environment.
    pub fn apply_path_file(&self, config: &mut Config) {
        let Ok(listing) = fs::read_to_string(self.executable.with_added_extension("_pth")) else { return };
        let lines =
            listing.trim_start_matches('\u{feff}').lines().map(|line| line.split('#').next().unwrap_or(line).trim());
        let folders = lines.clone().filter(|line| !line.is_empty() && !line.starts_with("import "));
        config.search_path =
            folders.map(|folder| normalized(&self.executable.with_file_name("").join(folder))).collect();
        config.no_site = !lines.into_iter().any(|line| line == "import site");
        (config.isolated, config.ignore_environment, config.no_user_site, config.safe_path) = (true, true, true, true);
    }

    /// The root of the virtual environment that the program is in, and the program that made it.
    fn environment(&self) -> Option<(&Path, Option<PathBuf>)> {
        let mut folders = self.executable.ancestors().skip(1).take(2);
        let (root, settings) = folders.find_map(|folder| Some((folder, fs::read(folder.join("pyvenv.cfg")).ok()?)))?;
        let settings = String::from_utf8_lossy(&settings);
        let maker =
            settings.lines().filter_map(|line| line.split_once('=')).find(|(key, _)| key.trim() == "executable");
        Some((root, maker.map(|(_, program)| program.trim().into())))
    }

    pub fn define(&self, thread: &mut Thread, config: &Config) -> PyResult<()> {
        let environment = self.environment();
        let base_executable = match &environment {
            // The environment holds a copy of the program, rather than a link to it.
            Some((root, Some(maker))) if self.real.starts_with(root) => maker,
            Some(_) => &self.real,
            None => &self.executable,
        };
        let installed = if environment.is_some() { base_executable } else { &self.real };
        let base_prefix = config.home.as_deref().or_else(|| installed.ancestors().nth(2)).unwrap_or(Path::new("/"));
        let prefix = environment.as_ref().map_or(base_prefix, |environment| environment.0);
        // Nothing on the disk can lie below the program's own file.
        let library = self.real.join("lib");
        for (name, path) in [
            ("executable", self.executable.as_path()),
            ("_base_executable", base_executable),
            ("prefix", prefix),
            ("exec_prefix", prefix),
            ("base_prefix", base_prefix),
            ("base_exec_prefix", base_prefix),
            ("_stdlib_dir", &library),
        ] {
            let path = decode(thread, path)?;
            thread.sys().define(thread, name, path);
        }
        decode(thread, &library).map(|root| library::mount(thread, root))?;
        let own = Some(library).filter(|library| !config.search_path.contains(library));
        define_list(thread, "path", &[&config.search_path, own.as_slice()].concat())
    }
}
