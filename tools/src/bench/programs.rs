//! `cargo xtask bench programs`: whole programs in the style of game scripts and everyday tools.

use std::path::Path;

use anyhow::{Result, ensure};

use super::Bench;
use super::contest::{Contest, Run, Summary};
use crate::process;
use crate::workspace::python_files;

/// Each table's name and folder. Nothing is tuned to the held-out programs, so they show whether gains carry over.
const SETS: [(&str, &str); 2] = [("programs", "bench/programs"), ("programs, held out", "bench/held_out")];

pub(super) fn run(bench: &Bench, filter: &str) -> Result<Vec<Summary>> {
    let mut summaries = Vec::new();
    for (group, folder) in SETS {
        let name = |file: &Path| file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut files = python_files(folder)?;
        files.retain(|file| name(file).contains(filter));
        if files.is_empty() {
            continue;
        }
        let mut contest = Contest::open(group, bench.interpreters());
        for file in files {
            let [row] = contest.compare(&name(&file), 0, bench.runs, |interpreter| {
                Run::whole(process::measure(interpreter.command().arg(&file), bench.limit)?)
            });
            contest.add(&name(&file), row);
        }
        summaries.push(contest.close());
    }
    ensure!(!summaries.is_empty(), "no program has {filter:?} in its name");
    Ok(summaries)
}
