//! `cargo xtask train`: remakes `opcodes/superinstructions.txt`.
//!
//! The mix is the game logic and tools in `tools/tune/programs`, the `apps` benchmarks, and some packages' tests. The
//! `kernels` and `library` benchmarks stay out of it, so that they show what carries over to other programs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::bench::suite;
use crate::reference::Reference;
use crate::workspace::{build_release, python_files, tool_path};
use crate::{packages, process};

const TIME_LIMIT: Duration = Duration::from_secs(300);
const PACKAGES: [&str; 3] = ["jinja2", "more-itertools", "pyyaml"];

#[derive(clap::Args)]
pub struct Options {
    /// Profile with this binary instead of running `cargo build --release`
    #[arg(long, value_name = "PATH")]
    pyvm: Option<PathBuf>,
}

pub fn programs() -> Result<Vec<PathBuf>> {
    python_files("tune/programs")
}

fn profiling(pyvm: &Path, profile: &Path) -> Command {
    let (mut command, mut option) = (Command::new(pyvm), OsString::from("--profile-opcodes="));
    option.push(profile);
    command.arg(option).env("PYTHONHASHSEED", "1").env_remove("PYTHONDONTWRITEBYTECODE").env_remove("PYTHONUNBUFFERED");
    command
}

pub fn run(options: Options) -> Result<()> {
    let (pyvm, reference, folder) =
        (std::path::absolute(options.pyvm.map_or_else(build_release, Ok)?)?, Reference::open()?, tempfile::tempdir()?);
    let mut profiles = Vec::new();
    let mut take = |label: String, set_up: &dyn Fn(&mut Command) -> Result<()>| -> Result<()> {
        let profile = folder.path().join(format!("{}.json", profiles.len()));
        let mut command = profiling(&pyvm, &profile);
        set_up(&mut command)?;
        match process::measure(&mut command, TIME_LIMIT) {
            Ok(_) => profiles.push(profile),
            Err(_) => eprintln!("{label} failed, and is left out"),
        }
        Ok(())
    };
    for program in programs()? {
        take(program.display().to_string(), &|command| {
            command.arg(&program);
            Ok(())
        })?;
    }
    for benchmark in suite::select(&["apps".into()])? {
        take(benchmark.label(), &|command| benchmark.set_up(command, &reference, None))?;
    }
    for name in PACKAGES {
        let profile = folder.path().join(format!("{name}.json"));
        packages::exercise(name, &reference, &pyvm, &[format!("--profile-opcodes={}", profile.display())], TIME_LIMIT)?;
        profiles.push(profile);
    }
    let status = Command::new(env!("CARGO"))
        .args(["run", "--quiet", "--profile", "quick", "--package", "pyvm-tune", "--", "pick", "--output"])
        .arg(tool_path("../opcodes/superinstructions.txt"))
        .args(profiles)
        .current_dir(tool_path(".."))
        .status()?;
    ensure!(status.success(), "pyvm-tune failed");
    Ok(())
}
