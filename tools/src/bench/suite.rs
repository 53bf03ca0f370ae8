//! The benchmarks that come from pyperformance, the compiler's, and the choice among them.

use std::env;
use std::num::NonZeroU32;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::Bench;
use super::contest::{Contest, Interpreter, Run, Summary};
use super::table::Sample;
use crate::process;
use crate::reference::Reference;
use crate::workspace::tool_path;

const SPEED_SUITE: &str = include_str!("../../bench/speed-suite.tsv");

pub struct Benchmark {
    pub group: &'static str,
    pub name: &'static str,
    pub workload: Workload,
}

pub enum Workload {
    /// A pyperformance script, timed as a whole process.
    Pyperformance { loops: u32, arguments: &'static str },
    /// `compile()` over CPython's library. The script times the calls itself.
    CompileLibrary,
}

impl Benchmark {
    /// The name, with the arguments that tell the variants of one script apart.
    pub fn label(&self) -> String {
        match self.workload {
            Workload::Pyperformance { arguments, .. } if !arguments.is_empty() => format!("{} {arguments}", self.name),
            _ => self.name.to_owned(),
        }
    }

    /// Has `command`, an interpreter with its own options, run this. `loops` replaces the suite's count.
    pub fn set_up(&self, command: &mut Command, reference: &Reference, loops: Option<NonZeroU32>) -> Result<()> {
        match self.workload {
            Workload::Pyperformance { loops: usual, arguments } => command
                .arg(reference.benchmarks().join(format!("bm_{}/run_benchmark.py", self.name)))
                .args(arguments.split_whitespace())
                .env("BENCH_LOOPS", loops.map_or(usual, NonZeroU32::get).to_string())
                .env("PYTHONPATH", env::join_paths([tool_path("bench/stand_in"), reference.packages()])?),
            Workload::CompileLibrary => {
                command.arg(tool_path("bench/compile_library.py")).arg(reference.cpython_library())
            }
        };
        Ok(())
    }

    fn sample(&self, bench: &Bench, interpreter: &Interpreter, loops: Option<NonZeroU32>) -> Result<Run<1>> {
        let mut command = interpreter.command();
        self.set_up(&mut command, &bench.reference, loops)?;
        let finished = process::measure(&mut command, bench.limit)?;
        let seconds = match self.workload {
            Workload::CompileLibrary => {
                let printed = &finished.stdout_tail;
                printed.parse().with_context(|| format!("expected a time in seconds, not {printed:?}"))?
            }
            Workload::Pyperformance { .. } => finished.elapsed.as_secs_f64(),
        };
        Ok(Run { samples: [Sample::of(seconds, &finished)], output: String::new() })
    }
}

pub(super) fn run(bench: &Bench, benchmarks: &[Benchmark], loops: Option<NonZeroU32>) -> Vec<Summary> {
    let run_group = |group: &[Benchmark]| {
        let mut contest = Contest::open(group[0].group, bench.interpreters());
        for benchmark in group {
            let label = benchmark.label();
            let [row] = contest.compare(&label, 0, bench.runs, |each| benchmark.sample(bench, each, loops));
            contest.add(&label, row);
        }
        contest.close()
    };
    benchmarks.chunk_by(|left, right| left.group == right.group).map(run_group).collect()
}

/// The benchmarks that have one of `names` as their name or group, or all of them if there are no names.
pub fn select(names: &[String]) -> Result<Vec<Benchmark>> {
    let mut benchmarks = SPEED_SUITE.lines().skip(1).map(parse_row).collect::<Result<Vec<_>>>()?;
    benchmarks.push(Benchmark { group: "compile", name: "compile_library", workload: Workload::CompileLibrary });

    let is_called = |benchmark: &Benchmark, name: &str| benchmark.group == name || benchmark.name == name;
    for name in names {
        ensure!(
            benchmarks.iter().any(|benchmark| is_called(benchmark, name)),
            "no group or benchmark is called {name:?}; see `cargo xtask bench --help`"
        );
    }
    benchmarks.retain(|benchmark| names.is_empty() || names.iter().any(|name| is_called(benchmark, name)));
    Ok(benchmarks)
}

fn parse_row(row: &'static str) -> Result<Benchmark> {
    let (group, name, loops, arguments) = match row.split('\t').collect::<Vec<_>>()[..] {
        [group, name, loops] => (group, name, loops, ""),
        [group, name, loops, arguments] => (group, name, loops, arguments),
        _ => bail!("speed-suite.tsv: expected four columns in {row:?}"),
    };
    let loops = loops.parse().with_context(|| format!("speed-suite.tsv: bad loop count in {row:?}"))?;
    Ok(Benchmark { group, name, workload: Workload::Pyperformance { loops, arguments } })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_choose_groups_and_benchmarks() {
        let chosen = select(&["compile".into(), "sqlglot_v2".into()]).unwrap();
        let labels: Vec<_> = chosen.iter().map(Benchmark::label).collect();
        assert_eq!(labels, ["sqlglot_v2 optimize", "sqlglot_v2 parse", "compile_library"]);
    }

    #[test]
    fn an_unknown_name_is_an_error() {
        assert!(select(&["nbody".into(), "nbdoy".into()]).is_err());
    }
}
