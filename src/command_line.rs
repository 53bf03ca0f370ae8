//! Reading the command line and the `PYTHON*` variables.

use clap::error::ErrorKind;
use clap::{ArgAction, CommandFactory, Parser};
use pyvm::{Config, Program};
use pyvm_stdlib::runtime::sys::facts::{FEWEST_DIGITS, PYTHON_VERSION};
use std::env;
use std::ffi::OsString;
use std::fmt::Display;
use std::io::{Write, stdout};

const FOOTER: &str = "\
Options for -X:
  specialize=off|eager   Never specialize instructions, or do so on their first run
  dev                    Show every warning
  utf8[=0|1]             Use UTF-8 whatever the locale says
  int_max_str_digits=N   Limit conversions between int and str to N digits
  pycache_prefix=FOLDER  Keep cached bytecode in FOLDER

The usual variables are read too, such as PYTHONPATH, PYTHONHASHSEED and PYTHONIOENCODING.";

/// A fast, drop-in Python 3.14 interpreter
#[derive(Parser)]
#[command(name = "pyvm", args_override_self = true, after_help = FOOTER)]
#[command(override_usage = "pyvm [OPTIONS] [-c COMMAND | -m MODULE | SCRIPT | -] [ARGUMENTS]...")]
struct Arguments {
    /// Run a string of Python
    #[arg(short, allow_hyphen_values = true)]
    command: Option<OsString>,
    /// Run a module as a script
    #[arg(short, allow_hyphen_values = true)]
    module: Option<OsString>,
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
    /// Print the version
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

/// Ends the process if the command line is wrong or asks only for help.
pub fn parse() -> (Config, Program) {
    let words: Vec<OsString> = env::args_os().collect();
    let (own, rest) = words.split_at(words.len().min(1) + count_options(words.get(1..).unwrap_or_default()));
    let mut arguments = Arguments::parse_from(own);
    if arguments.version > 0 {
        let [major, minor, micro] = PYTHON_VERSION;
        let written = writeln!(stdout(), "Python {major}.{minor}.{micro} (pyvm {})", env!("CARGO_PKG_VERSION"));
        std::process::exit(written.is_err().into());
    }
    let (program, name) = match (arguments.command.take(), arguments.module.take(), rest.first()) {
        (Some(command), ..) => (Program::Command(command), Some("-c")),
        (_, Some(module), _) => (Program::Module(module), Some("-m")),
        (.., Some(script)) if script != "-" => (Program::Script(script.into()), None),
        (.., dash) => (Program::Input, dash.is_none().then_some("")),
    };
    let argv = name.map(OsString::from).into_iter().chain(rest.iter().cloned()).collect();
    (Config { argv, original_argv: words, ..configure(arguments) }, program)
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
        search_path: variable("PYTHONPATH").map(|list| env::split_paths(&list).collect()).unwrap_or_default(),
        cache_folder: setting("pycache_prefix", "PYTHONPYCACHEPREFIX").filter(|folder| !folder.is_empty()),
        stream_encoding: if encoding.is_empty() { defaults.stream_encoding.clone() } else { encoding.into() },
        stream_errors: match errors {
            "" if is_lenient && encoding.is_empty() => "surrogateescape".into(),
            "" => "strict".into(),
            _ => errors.into(),
        },
        optimize: arguments.optimize.max(level("PYTHONOPTIMIZE")),
        verbose: arguments.verbose.max(level("PYTHONVERBOSE")),
        no_cache: arguments.no_cache || level("PYTHONDONTWRITEBYTECODE") > 0,
        unbuffered: arguments.unbuffered || level("PYTHONUNBUFFERED") > 0,
        inspect: arguments.inspect,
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
