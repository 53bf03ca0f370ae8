//! `cargo xtask layout`: remakes `src/hot_functions.txt`, from the functions that everyday programs call.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result};

use crate::process;
use crate::train::programs;
use crate::workspace::{build_release, tool_path};

const TIME_LIMIT: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
pub struct Options {
    /// Watch this release binary instead of running `cargo build --release`
    #[arg(long, value_name = "PATH")]
    pyvm: Option<PathBuf>,
}

/// The symbol without what link-time optimization adds to it.
fn original(symbol: &str) -> String {
    symbol.split_once(".llvm.").map_or(symbol, |(name, _)| name).to_owned()
}

/// The functions of the binary itself that a run calls.
fn called(pyvm: &Path, arguments: &[OsString]) -> Result<BTreeSet<String>> {
    let (log, mut log_option) = (tempfile::NamedTempFile::new()?, OsString::from("--callgrind-out-file="));
    log_option.push(log.path());
    let mut command = Command::new("valgrind");
    command.args(["--tool=callgrind", "--demangle=no", "--compress-strings=no"]);
    command
        .arg(log_option)
        .arg(pyvm)
        .args(arguments)
        .current_dir(tool_path(""))
        .env("PYTHONPATH", ".")
        .env_remove("PYTHONUNBUFFERED")
        .env_remove("PYTHONDONTWRITEBYTECODE");
    process::measure(&mut command, TIME_LIMIT).context("valgrind must be installed, and the program must run")?;
    let (mut functions, mut is_own) = (BTreeSet::new(), false);
    for line in fs::read_to_string(log.path())?.lines() {
        if let Some(object) = line.strip_prefix("ob=") {
            // Valgrind names no file for code that has been gathered already.
            is_own = object == "???" || Path::new(object).file_name() == pyvm.file_name();
        }
        let is_symbol = |name: &&str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte));
        functions.extend(
            line.strip_prefix("fn=")
                .and_then(|name| name.split('\'').next())
                .filter(|name| is_own && !name.starts_with("0x"))
                .filter(is_symbol)
                .map(original),
        );
    }
    Ok(functions)
}

/// For each function, all its names. Identical functions are merged, and only one of the names is the section's.
fn aliases(pyvm: &Path) -> Result<HashMap<String, Vec<String>>> {
    let listing =
        Command::new("nm").arg("--").arg(pyvm).output().context("cannot run nm, which comes with binutils")?;
    let mut by_address = BTreeMap::<_, Vec<_>>::new();
    for line in String::from_utf8(listing.stdout)?.lines() {
        if let [address, "t" | "T" | "W", name] = line.split(' ').collect::<Vec<_>>()[..] {
            by_address.entry(address.to_owned()).or_default().push(original(name));
        }
    }
    Ok(by_address.values().flat_map(|names| names.iter().map(|name| (name.clone(), names.clone()))).collect())
}

pub fn run(options: Options) -> Result<()> {
    let (pyvm, folder) = (std::path::absolute(options.pyvm.map_or_else(build_release, Ok)?)?, tempfile::tempdir()?);
    let basics = [vec!["-c".into(), "pass".into()], vec!["layout.py".into(), folder.path().into()]];
    let services = ["dist/services.py", "dist/documents.py"].map(tool_path);
    let programs = programs()?.into_iter().chain(services).map(|program| vec![program.into()]);
    let commands: Vec<_> = basics.into_iter().chain(programs).collect();
    let runs = thread::scope(|scope| {
        let runs: Vec<_> = commands.iter().map(|arguments| scope.spawn(|| called(&pyvm, arguments))).collect();
        runs.into_iter().map(|run| run.join().expect("a run reports its errors")).collect::<Result<Vec<_>>>()
    })?;
    // What a bare start needs comes first, and then what more programs need.
    let mut names: Vec<_> = runs.iter().flatten().collect();
    names.sort_by_cached_key(|&name| (!runs[0].contains(name), runs.iter().filter(|run| !run.contains(name)).count()));
    let (aliases, mut listed) = (aliases(&pyvm)?, HashSet::new());
    let names = names.into_iter().filter_map(|name| aliases.get(name)).flatten().filter(|&name| listed.insert(name));
    Ok(fs::write(tool_path("../src/hot_functions.txt"), names.map(|name| format!("{name}\n")).collect::<String>())?)
}
