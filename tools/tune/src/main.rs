//! The `pyvm-tune` command.
#![forbid(unsafe_code)]

mod pick;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use pyvm_report::{Dump, percent};
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{cmp::Reverse, fs};

/// Reads the profiles that `pyvm --profile-opcodes` writes
#[derive(Parser)]
enum Task {
    /// Show the commonest opcodes, pairs and functions
    Show { profile: PathBuf },
    /// Add profiles up
    Merge {
        #[arg(required = true)]
        profiles: Vec<PathBuf>,
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Show the opcodes whose counts differ most
    Compare {
        before: PathBuf,
        after: PathBuf,
        #[arg(long, default_value_t = 20)]
        top: usize,
    },
    /// Show what most often follows each opcode, or one
    Successors {
        profile: PathBuf,
        opcode: Option<String>,
        #[arg(long, default_value_t = 3)]
        top: usize,
    },
    /// Choose the superinstructions that save the most dispatches. Each profile weighs the same
    Pick {
        #[arg(required = true)]
        profiles: Vec<PathBuf>,
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// How many parts the superinstructions may have in all. A part is about 100 bytes of code
        #[arg(long, value_name = "PARTS", default_value_t = 4000)]
        budget: usize,
    },
}

fn read(path: &Path) -> Result<Dump> {
    let text = fs::read_to_string(path).map_err(anyhow::Error::from);
    text.and_then(|text| Dump::from_json(&text).map_err(|problem| anyhow!(problem)))
        .with_context(|| format!("cannot read {}", path.display()))
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}

fn compare(out: &mut impl Write, before: &Dump, after: &Dump, top: usize) -> io::Result<()> {
    let names: BTreeSet<&String> = before.opcodes.keys().chain(after.opcodes.keys()).collect();
    let count = |dump: &Dump, name| dump.opcodes.get(name).copied().unwrap_or(0);
    let mut rows: Vec<_> =
        names.into_iter().map(|name| (name.as_str(), count(before, name), count(after, name))).collect();
    rows.retain(|&(_, old, new)| old != new);
    rows.sort_by_key(|&(_, old, new)| Reverse(old.abs_diff(new)));
    writeln!(out, "{:>14} {:>14} {:>15}", "before", "after", "change")?;
    for (name, old, new) in [("all", before.total(), after.total())].into_iter().chain(rows.into_iter().take(top)) {
        writeln!(out, "{old:>14} {new:>14} {:>+15}  {name}", i128::from(new) - i128::from(old))?;
    }
    Ok(())
}

fn successors(out: &mut impl Write, dump: &Dump, only: Option<&str>, top: usize) -> Result<()> {
    let mut opcodes: Vec<_> = dump.opcodes.iter().filter(|(name, _)| only.is_none_or(|only| only == *name)).collect();
    ensure!(!opcodes.is_empty(), "the profile has no {}", only.unwrap_or("opcodes"));
    opcodes.sort_by_key(|&(_, count)| Reverse(count));
    for (name, &runs) in opcodes {
        let following = dump
            .pairs
            .iter()
            .filter_map(|(pair, &count)| Some((pair.strip_prefix(name.as_str())?.strip_prefix(' ')?, count)));
        let mut following: Vec<_> = following.collect();
        following.sort_by_key(|&(_, count)| Reverse(count));
        writeln!(out, "{name} ({runs})")?;
        following
            .iter()
            .take(top)
            .try_for_each(|&(next, count)| writeln!(out, "  {:5.1}%  {next}", percent(count, runs)))?;
    }
    Ok(())
}

fn run(task: Task, out: &mut impl Write) -> Result<()> {
    match task {
        Task::Show { profile } => Ok(write!(out, "{}", read(&profile)?)?),
        Task::Merge { profiles, output } => {
            let mut all = Dump::default();
            profiles.iter().try_for_each(|path| read(path).map(|dump| all.merge(dump)))?;
            write(&output, &all.to_json())
        }
        Task::Compare { before, after, top } => Ok(compare(out, &read(&before)?, &read(&after)?, top)?),
        Task::Successors { profile, opcode, top } => successors(out, &read(&profile)?, opcode.as_deref(), top),
        Task::Pick { profiles, output, budget } => {
            let dumps = profiles.iter().map(|path| read(path)).collect::<Result<Vec<_>>>()?;
            let choice = pick::pick(&dumps, budget);
            write(&output, &choice.list())?;
            Ok(writeln!(
                out,
                "{} superinstructions save {:.1}% of dispatches.",
                choice.chosen.len(),
                100.0 * choice.saved
            )?)
        }
    }
}

fn main() -> ExitCode {
    let Err(error) = run(Task::parse(), &mut io::stdout().lock()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}
