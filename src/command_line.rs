//! Reading the command line and the `PYTHON*` variables.

use clap::error::ErrorKind;
use clap::{ArgAction, CommandFactory, Parser};
use pyvm::{Config, ImportConfig, ImportMode, Program};
use pyvm_stdlib::runtime::sys::facts::{FEWEST_DIGITS, PYTHON_VERSION};
use std::env;
use std::ffi::OsString;
use std::fmt::Display;
use std::io::{Write, stdout};
use std::path::{self, Path, PathBuf};

const FOOTER: &str = "\
Options for -X:
  specialize=off|eager   Never specialize instructions, or do so on their first run
  superinstructions=off  Never fuse instructions; or eager, to fuse them sooner
  dev                    Show every warning, and the stacks after a crash
  faulthandler           Show the stacks after a crash
  importtime[=2]         Show how long each import takes; with 2, also those that find a loaded module
  tracemalloc[=N]        Trace memory from the start, with N frames for each block
  utf8[=0|1]             Use UTF-8 whatever the locale says
  int_max_str_digits=N   Limit conversions between int and str to N digits
  pycache_prefix=FOLDER  Keep cached bytecode in FOLDER
  cpu_count=N            Have os.cpu_count() return N
  frozen_modules=on|off  Whether os, site and a few others are found before sys.path is searched
  warn_default_encoding  Warn when a text file is opened without an encoding
  context_aware_warnings=0|1  Keep the state of warnings.catch_warnings in a context variable
  thread_inherit_context=0|1  Start each thread with a copy of its starter's context

The usual variables are read too, such as PYTHONPATH, PYTHONHASHSEED and PYTHONIOENCODING.";

/// A fast, drop-in Python 3.14 interpreter
#[derive(Default, Parser)]
#[command(name = "pyvm", args_override_self = true, disable_help_flag = true, after_help = FOOTER)]
#[command(override_usage = "pyvm [OPTIONS] [-c COMMAND | -m MODULE | SCRIPT | -] [ARGUMENTS]...")]
struct Arguments {
    /// Run a string of Python
    #[arg(short, allow_hyphen_values = true)]
    command: Option<OsString>,
    /// Run a module as a script
    #[arg(short, allow_hyphen_values = true)]
    module: Option<OsString>,
    /// Warn when bytes are mixed with str; twice, make that an error
    #[arg(short, action = ArgAction::Count)]
    bytes_warning: u8,
    /// Only sets sys.flags.debug
    #[arg(short)]
    debug: bool,
    /// Skip the first line of the script
    #[arg(short = 'x')]
    skip_first_line: bool,
    #[arg(short, hide = true)]
    tabs: bool,
    /// When to check a cache that names its source by a hash
    #[arg(long, value_name = "WHEN", value_parser = ["default", "always", "never"])]
    check_hash_based_pycs: Option<String>,
    /// Count the instructions that run, and write the counts to FILE
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true, default_missing_value = "pyvm-opcodes.json")]
    profile_opcodes: Option<PathBuf>,
    /// Write a page to FILE that shows which expressions were specialized, and why the others were not
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true, default_missing_value = "pyvm-report.html")]
    specialization_report: Option<PathBuf>,
    /// Show the files that match GLOB in that page, rather than the project's. May be repeated
    #[arg(long, value_name = "GLOB", require_equals = true, requires = "specialization_report")]
    report_files: Vec<String>,
    /// When modules run: at their import, when first used if a trace shows that to be safe, or when first used
    #[arg(long, value_name = "MODE", require_equals = true, value_parser = ["eager", "adaptive", "lazy"])]
    imports: Option<String>,
    /// Write to FILE a trace of what is imported, and of what each module reads and changes
    #[arg(long, value_name = "FILE", require_equals = true)]
    record_imports: Option<PathBuf>,
    /// Preload modules by the trace in FILE, and in adaptive mode defer them by it. With --bundle, pack it too
    #[arg(long, value_name = "FILE", require_equals = true)]
    import_trace: Option<PathBuf>,
    /// Write a page to FILE that shows what was loaded, preloaded and deferred, and what kept each module eager
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true, default_missing_value = "pyvm-imports.html")]
    import_report: Option<PathBuf>,
    /// Pack the script and the modules that it imports, compiled, into FILE, which pyvm or a host can run
    #[arg(long, value_name = "FILE", require_equals = true, conflicts_with_all = ["command", "module", "standalone"])]
    bundle: Option<PathBuf>,
    /// As --bundle, but make FILE an executable that needs nothing else
    #[arg(long, value_name = "FILE", require_equals = true, conflicts_with_all = ["command", "module"])]
    standalone: Option<PathBuf>,
    /// Print this help
    #[arg(short, long, short_alias = '?', aliases = ["help-env", "help-xoptions", "help-all"], action = ArgAction::Help)]
    help: Option<bool>,
    /// Write no cached bytecode
    #[arg(short = 'B')]
    no_cache: bool,
    /// Ignore the PYTHON* variables
    #[arg(short = 'E')]
    ignore_environment: bool,
    /// Go on interactively after the program
    #[arg(short)]
    inspect: bool,
    /// Isolate the program from the user's settings: -E, -P and -s together
    #[arg(short = 'I')]
    isolated: bool,
    /// Skip assertions; twice, also drop docstrings
    #[arg(short = 'O', action = ArgAction::Count)]
    optimize: u8,
    /// Leave the script's folder out of sys.path
    #[arg(short = 'P')]
    safe_path: bool,
    /// Print no banner in interactive use
    #[arg(short)]
    quiet: bool,
    /// Use random hashes, whatever PYTHONHASHSEED says
    #[arg(short = 'R')]
    random_hashes: bool,
    /// Leave the user's site-packages out of sys.path
    #[arg(short = 's')]
    no_user_site: bool,
    /// Do not import site
    #[arg(short = 'S')]
    no_site: bool,
    /// Write standard output and error without buffering
    #[arg(short)]
    unbuffered: bool,
    /// Trace imports
    #[arg(short, action = ArgAction::Count)]
    verbose: u8,
    /// Add a warning filter, as action:message:category:module:line
    #[arg(short = 'W', value_name = "FILTER", allow_hyphen_values = true)]
    warnings: Vec<String>,
    /// Set one of the options below
    #[arg(short = 'X', value_name = "OPTION", allow_hyphen_values = true)]
    extensions: Vec<String>,
    /// Print the version of Python; twice, that of pyvm too
    #[arg(short = 'V', long, action = ArgAction::Count)]
    version: u8,
}

/// How many of `words` are pyvm's own options. `-c` and `-m` end them, as does the first word that is no option.
fn count_options(words: &[OsString]) -> usize {
    let mut count = 0;
    while let Some([b'-', letters @ ..]) = words.get(count).map(|word| word.as_encoded_bytes()) {
        match letters {
            [] => break,
            b"-" => return count + 1,
            b"-check-hash-based-pycs" => count += 2,
            _ => count += 1,
        }
        if let Some(index) = letters.iter().position(|letter| b"cmWX".contains(letter)).filter(|_| letters[0] != b'-') {
            count += usize::from(index + 1 == letters.len());
            if b"cm".contains(&letters[index]) {
                break;
            }
        }
    }
    count.min(words.len())
}

fn refuse(message: impl Display) -> ! {
    Arguments::command().error(ErrorKind::InvalidValue, message).exit()
}

/// An empty path is the working folder.
fn absolute(path: PathBuf) -> PathBuf {
    path::absolute(Path::new(".").join(&path)).map_or(path, |path| path.components().collect())
}

/// Whether `multiprocessing` is starting one of its processes, for which a standalone program must act as Python.
fn starts_helper(words: &[OsString]) -> bool {
    let own = words.get(1..).map_or(&[][..], |words| &words[..count_options(words)]);
    let [.., option, command] = own else { return false };
    option == "-c"
        && command
            .to_str()
            .is_some_and(|command| command.trim_start_matches("import sys; ").starts_with("from multiprocessing."))
}

/// Ends the process if the command line is wrong or asks only for help.
pub fn parse() -> (Config, Program) {
    let words: Vec<OsString> = env::args_os().collect();
    if let Some(bundle) = pyvm::attached_bundle().filter(|_| !starts_helper(&words)) {
        let bundle =
            bundle.unwrap_or_else(|error| refuse(format!("cannot read the program in this executable: {error}")));
        // Every word is the program's own, and the user's Python settings are not meant for it.
        let config = configure(Arguments::parse_from(["pyvm", "-IB"]));
        return (Config { argv: words.clone(), original_argv: words, ..config }, Program::Bundle(bundle));
    }
    let (own, rest) = words.split_at(words.len().min(1) + count_options(words.get(1..).unwrap_or_default()));
    // Setting up the parser would be a noticeable part of a plain start.
    let mut arguments = match own {
        [] | [_] => Arguments::default(),
        [_, option, text] if option == "-c" => Arguments { command: Some(text.clone()), ..Arguments::default() },
        [_, option, name] if option == "-m" => Arguments { module: Some(name.clone()), ..Arguments::default() },
        _ => Arguments::parse_from(own),
    };
    if arguments.version > 0 {
        let [major, minor, micro] = PYTHON_VERSION;
        let own = if arguments.version > 1 { concat!(" (pyvm ", env!("CARGO_PKG_VERSION"), ")") } else { "" };
        let written = writeln!(stdout(), "Python {major}.{minor}.{micro}{own}");
        std::process::exit(written.is_err().into());
    }
    let is_standalone = arguments.standalone.is_some();
    if let Some(target) = arguments.bundle.take().or(arguments.standalone.take()) {
        let [script] = rest else { refuse("--bundle and --standalone take one script") };
        return (configure(arguments), Program::Pack { script: script.into(), target, is_standalone });
    }
    let (program, name) = match (arguments.command.take(), arguments.module.take(), rest.first()) {
        (Some(command), ..) => (Program::Command(command), Some("-c")),
        (_, Some(module), _) => (Program::Module(module), Some("-m")),
        (.., Some(script)) if script != "-" => (Program::Script(script.into()), None),
        (.., dash) => (Program::Input, dash.is_none().then_some("")),
    };
    let argv = name.map(OsString::from).into_iter().chain(rest.iter().cloned()).collect();
    let is_traced_by_hand = arguments.import_trace.is_some() || arguments.record_imports.is_some();
    let mut config = Config { argv, original_argv: words, ..configure(arguments) };
    if config.imports.mode == Some(ImportMode::Adaptive) && !is_traced_by_hand {
        (config.imports.records, config.imports.cache) = (true, cache_for(&config, &program));
    }
    (config, program)
}

/// Where the adaptive mode keeps what it learns of this program, in this environment.
fn cache_for(config: &Config, program: &Program) -> Option<PathBuf> {
    let (name, is_local) = match program {
        Program::Script(script) => (absolute(script.clone()).into_os_string(), false),
        Program::Command(text) | Program::Module(text) => (text.clone(), !config.safe_path),
        _ => (OsString::new(), true),
    };
    let folder = is_local.then(|| env::current_dir().ok());
    ImportConfig::cache_for((name, folder, config.original_argv.first(), &config.search_path, config.optimize))
}

fn configure(arguments: Arguments) -> Config {
    let ignore_environment = arguments.ignore_environment || arguments.isolated;
    let variable = |name: &str| env::var_os(name).filter(|value| !ignore_environment && !value.is_empty());
    let text = |name: &str| variable(name).map(|value| value.to_string_lossy().into_owned());
    let level = |name: &str| text(name).map_or(0, |value| value.parse().unwrap_or(1));
    // The value of `-X option`, which is empty if it has none, or else that of a variable.
    let setting = |option: &str, name: &str| {
        let mut given = arguments.extensions.iter().map(|given| given.split_once('=').unwrap_or((given, "")));
        given.rfind(|given| given.0 == option).map(|given| given.1.to_owned()).or_else(|| text(name))
    };
    let defaults = Config::default();
    let dev_mode = setting("dev", "PYTHONDEVMODE").is_some();
    let mut warning_filters = Vec::from_iter(dev_mode.then(|| "default".to_owned()));
    let listed = text("PYTHONWARNINGS").unwrap_or_default();
    warning_filters.extend(listed.split(',').filter(|filter| !filter.is_empty()).map(str::to_owned));
    warning_filters.extend(arguments.warnings);
    let bytes_action = if arguments.bytes_warning > 1 { "error" } else { "default" };
    warning_filters.extend((arguments.bytes_warning > 0).then(|| format!("{bytes_action}::BytesWarning")));
    let switch = |option: &str, name: &str| match setting(option, name).as_deref() {
        None | Some("0") => false,
        Some("1") => true,
        Some(_) => refuse(format!("-X {option} and {name} must be 0 or 1")),
    };
    if setting("gil", "PYTHON_GIL").is_some_and(|gil| gil != "1") {
        refuse("Disabling the GIL is not supported by this build");
    }
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(env::var_os).find(|name| !name.is_empty());
    let has_plain_locale = locale.as_ref().is_none_or(|name| name == "C" || name == "POSIX");
    let utf8_mode = match setting("utf8", "PYTHONUTF8").as_deref() {
        None => has_plain_locale,
        Some("" | "1") => true,
        Some("0") => false,
        Some(_) => refuse("-X utf8 and PYTHONUTF8 must be 0 or 1"),
    };
    let is_lenient =
        utf8_mode || has_plain_locale || locale.is_some_and(|name| name.as_encoded_bytes().starts_with(b"C."));
    let io_encoding = text("PYTHONIOENCODING").unwrap_or_default();
    let (encoding, errors) = io_encoding.split_once(':').unwrap_or((&io_encoding, ""));
    Config {
        warm_up: match setting("specialize", "PYVM_SPECIALIZE").as_deref() {
            None => defaults.warm_up,
            Some("off") => None,
            Some("eager") => Some(0),
            Some(_) => refuse("-X specialize must be off or eager"),
        },
        fuses_after: match setting("superinstructions", "PYVM_SUPERINSTRUCTIONS").as_deref() {
            None | Some("on") => defaults.fuses_after,
            Some("off") => None,
            Some("eager") => Some(20),
            Some(_) => refuse("-X superinstructions must be on, off or eager"),
        },
        hash_seed: text("PYTHONHASHSEED").filter(|seed| seed != "random" && !arguments.random_hashes).map(|seed| {
            seed.parse()
                .unwrap_or_else(|_| refuse("PYTHONHASHSEED must be \"random\" or an integer in range [0; 4294967295]"))
        }),
        int_max_str_digits: setting("int_max_str_digits", "PYTHONINTMAXSTRDIGITS").map_or(
            defaults.int_max_str_digits,
            |limit| {
                let limit = limit.parse().ok().filter(|&limit| limit == 0 || limit >= FEWEST_DIGITS);
                limit.unwrap_or_else(|| {
                    refuse(format!("int_max_str_digits: invalid limit; must be >= {FEWEST_DIGITS} or 0 for unlimited"))
                })
            },
        ),
        search_path: variable("PYTHONPATH").iter().flat_map(env::split_paths).map(absolute).collect(),
        cache_folder: setting("pycache_prefix", "PYTHONPYCACHEPREFIX").filter(|folder| !folder.is_empty()),
        stream_encoding: if encoding.is_empty() { defaults.stream_encoding.clone() } else { encoding.into() },
        stream_errors: match errors {
            "" if is_lenient && encoding.is_empty() => "surrogateescape".into(),
            "" => "strict".into(),
            _ => errors.into(),
        },
        import_time: match setting("importtime", "PYTHONPROFILEIMPORTTIME")
            .map(|level| level.parse::<i64>().unwrap_or(1))
        {
            None => 0,
            Some(level @ 0..=2) => level as u8,
            Some(_) => refuse("-X importtime and PYTHONPROFILEIMPORTTIME must be 1 or 2"),
        },
        cpu_count: setting("cpu_count", "PYTHON_CPU_COUNT").filter(|count| count != "default").map(|count| {
            count
                .parse()
                .ok()
                .filter(|&count| count > 0)
                .unwrap_or_else(|| refuse("-X cpu_count=n: n must be greater than 0"))
        }),
        frozen_modules: match setting("frozen_modules", "PYTHON_FROZEN_MODULES").as_deref() {
            None | Some("" | "on") => true,
            Some("off") => false,
            Some(_) => refuse("-X frozen_modules and PYTHON_FROZEN_MODULES must be on or off"),
        },
        home: variable("PYTHONHOME").and_then(|list| env::split_paths(&list).next()),
        context_aware_warnings: switch("context_aware_warnings", "PYTHON_CONTEXT_AWARE_WARNINGS"),
        thread_inherit_context: switch("thread_inherit_context", "PYTHON_THREAD_INHERIT_CONTEXT"),
        fault_handler: dev_mode || setting("faulthandler", "PYTHONFAULTHANDLER").is_some(),
        traced_memory_frames: match setting("tracemalloc", "PYTHONTRACEMALLOC").as_deref() {
            None => 0,
            Some("") => 1,
            Some(frames) => {
                frames.parse().unwrap_or_else(|_| refuse("-X tracemalloc=NFRAME: invalid number of frames"))
            }
        },
        imports: ImportConfig {
            mode: match arguments.imports.or_else(|| text("PYVM_IMPORTS")).as_deref() {
                None => None,
                Some("eager") => Some(ImportMode::Eager),
                Some("adaptive") => Some(ImportMode::Adaptive),
                Some("lazy") => Some(ImportMode::Lazy),
                Some(_) => refuse("PYVM_IMPORTS must be eager, adaptive or lazy"),
            },
            // A trace is only advice, so one that cannot be read counts as an empty file.
            trace: arguments.import_trace.map(|file| std::fs::read(file).unwrap_or_default()),
            record_to: arguments.record_imports,
            report: arguments.import_report,
            ..ImportConfig::default()
        },
        opcode_profile: arguments.profile_opcodes,
        specialization_report: arguments.specialization_report,
        report_files: arguments.report_files,
        debug: arguments.debug || level("PYTHONDEBUG") > 0,
        bytes_warning: arguments.bytes_warning,
        skip_first_line: arguments.skip_first_line,
        check_hashed_caches: arguments.check_hash_based_pycs.unwrap_or_else(|| defaults.check_hashed_caches.clone()),
        optimize: arguments.optimize.max(level("PYTHONOPTIMIZE")),
        verbose: arguments.verbose.max(level("PYTHONVERBOSE")),
        no_cache: arguments.no_cache || level("PYTHONDONTWRITEBYTECODE") > 0,
        unbuffered: arguments.unbuffered || level("PYTHONUNBUFFERED") > 0,
        inspect: arguments.inspect || level("PYTHONINSPECT") > 0,
        interactive: arguments.inspect,
        no_user_site: arguments.no_user_site || arguments.isolated || level("PYTHONNOUSERSITE") > 0,
        safe_path: arguments.safe_path || arguments.isolated || variable("PYTHONSAFEPATH").is_some(),
        warn_default_encoding: setting("warn_default_encoding", "PYTHONWARNDEFAULTENCODING").is_some(),
        no_site: arguments.no_site,
        isolated: arguments.isolated,
        quiet: arguments.quiet,
        extensions: arguments.extensions,
        ignore_environment,
        dev_mode,
        utf8_mode,
        warning_filters,
        ..defaults
    }
}
