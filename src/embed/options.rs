//! What a host chooses before it starts a VM.

use crate::Config;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Output,
    Errors,
}

pub(super) type Output = Box<dyn Fn(Stream, &str) + Send>;
pub(super) type Reader = Box<dyn Fn(&str) -> Option<Vec<u8>> + Send>;

/// By default a VM reads no environment variable, handles no signal, prints nothing, and imports only from the
/// standard library. The callbacks may run on a thread that a script has started, and cannot use the VM.
pub struct Options {
    /// `sys.argv`, the folders to import from, and the choices that Python has options for.
    pub config: Config,
    /// `sys.executable`: the Python that scripts may start. Empty if there is none.
    pub executable: PathBuf,
    /// Receives what scripts write to `sys.stdout` and `sys.stderr`.
    pub output: Option<Output>,
    /// Is asked for the source of a module by a path such as `enemies/boss.py`, before any folder is searched.
    pub read_source: Option<Reader>,
    /// The modules of the standard library that scripts may import, with their submodules. `None` allows all.
    pub allowed_modules: Option<Vec<String>>,
    /// Whether Ctrl-C raises `KeyboardInterrupt`, and scripts may set signal handlers and fork. One VM at a time can.
    pub handles_signals: bool,
}

impl Default for Options {
    fn default() -> Options {
        let config = Config {
            ignore_environment: true,
            isolated: true,
            no_cache: true,
            no_site: true,
            no_user_site: true,
            safe_path: true,
            utf8_mode: true,
            ..Config::default()
        };
        Options {
            config,
            executable: PathBuf::new(),
            output: None,
            read_source: None,
            allowed_modules: None,
            handles_signals: false,
        }
    }
}
