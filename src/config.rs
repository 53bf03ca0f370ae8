//! The choices that are made before an interpreter starts.

use std::ffi::OsString;
use std::path::PathBuf;

/// Most fields stand for one of Python's command-line options, and show in `sys.flags`.
#[derive(Clone, Debug)]
pub struct Config {
    /// `sys.argv`
    pub argv: Vec<OsString>,
    /// `sys.orig_argv`. Its first word is how the program was called.
    pub original_argv: Vec<OsString>,
    /// Where modules are looked for before the standard library.
    pub search_path: Vec<PathBuf>,
    /// Where cached bytecode goes, if not beside its source.
    pub cache_folder: Option<String>,
    /// How often an instruction runs before it is specialized. `None` means never.
    pub warm_up: Option<u8>,
    /// After how many calls and turns of its loops a function gets superinstructions, if it ever does.
    pub fuses_after: Option<u16>,
    /// Where to write the counts of the instructions that the program runs.
    pub opcode_profile: Option<PathBuf>,
    /// Where to write a page that shows what was specialized.
    pub specialization_report: Option<PathBuf>,
    /// Globs for the files that it shows. With none, it shows the project's.
    pub report_files: Vec<String>,
    pub imports: crate::ImportConfig,
    /// Fixes the hashes of strings, if this is the first interpreter of the process.
    pub hash_seed: Option<u32>,
    pub int_max_str_digits: i32,
    /// The encoding of the standard streams, and the error handler of input and output.
    pub stream_encoding: String,
    pub stream_errors: String,
    /// The values of `-W`.
    pub warning_filters: Vec<String>,
    /// The values of `-X`.
    pub extensions: Vec<String>,
    /// `sys.base_prefix`, if that is not the folder above the program's.
    pub home: Option<PathBuf>,
    /// `default`, `always` or `never`: whether caches that name their source by its hash are checked.
    pub check_hashed_caches: String,
    pub cpu_count: Option<i32>,
    pub bytes_warning: u8,
    pub import_time: u8,
    pub optimize: u8,
    pub verbose: u8,
    pub context_aware_warnings: bool,
    pub debug: bool,
    pub dev_mode: bool,
    pub fault_handler: bool,
    /// How many frames `tracemalloc` keeps from the start, or zero to leave it off.
    pub traced_memory_frames: u16,
    pub frozen_modules: bool,
    pub ignore_environment: bool,
    pub inspect: bool,
    pub interactive: bool,
    pub isolated: bool,
    pub no_cache: bool,
    pub no_site: bool,
    pub no_user_site: bool,
    pub quiet: bool,
    pub safe_path: bool,
    pub skip_first_line: bool,
    pub thread_inherit_context: bool,
    pub unbuffered: bool,
    pub utf8_mode: bool,
    pub warn_default_encoding: bool,
}

impl Config {
    pub(crate) fn vm_options(&self) -> pyvm_vm::Options {
        let Config { warm_up, fuses_after, optimize, bytes_warning, import_time, cpu_count, .. } = *self;
        pyvm_vm::Options {
            warm_up,
            fuses_after,
            optimize,
            bytes_warning,
            import_time,
            cpu_count,
            checks_codecs: self.dev_mode,
            is_subinterpreter: false,
            modules: [pyvm_stdlib::modules(), vec![&crate::profiling::module::MODULE]].concat(),
        }
    }
}

impl Default for Config {
    fn default() -> Self {
        Config {
            argv: vec![OsString::new()],
            original_argv: Vec::new(),
            search_path: Vec::new(),
            cache_folder: None,
            warm_up: pyvm_vm::Options::default().warm_up,
            fuses_after: pyvm_vm::Options::default().fuses_after,
            opcode_profile: None,
            specialization_report: None,
            report_files: Vec::new(),
            imports: Default::default(),
            hash_seed: None,
            int_max_str_digits: 4300,
            stream_encoding: "utf-8".into(),
            stream_errors: "strict".into(),
            warning_filters: Vec::new(),
            extensions: Vec::new(),
            home: None,
            check_hashed_caches: "default".into(),
            cpu_count: None,
            bytes_warning: 0,
            import_time: 0,
            optimize: 0,
            verbose: 0,
            context_aware_warnings: false,
            debug: false,
            dev_mode: false,
            fault_handler: false,
            traced_memory_frames: 0,
            frozen_modules: true,
            ignore_environment: false,
            inspect: false,
            interactive: false,
            isolated: false,
            no_cache: false,
            no_site: false,
            no_user_site: false,
            quiet: false,
            safe_path: false,
            skip_first_line: false,
            thread_inherit_context: false,
            unbuffered: false,
            utf8_mode: false,
            warn_default_encoding: false,
        }
    }
}
