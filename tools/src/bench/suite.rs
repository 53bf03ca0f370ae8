//! The list of benchmarks, and the choice among them.

use anyhow::{Context, Result, bail, ensure};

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
    /// `-c pass`.
    Startup,
}

impl Benchmark {
    /// The name, with the arguments that tell the variants of one script apart.
    pub fn label(&self) -> String {
        match self.workload {
            Workload::Pyperformance { arguments, .. } if !arguments.is_empty() => format!("{} {arguments}", self.name),
            _ => self.name.to_owned(),
        }
    }
}

/// The benchmarks that have one of `names` as their name or group, or all of them if there are no names.
pub fn select(names: &[String]) -> Result<Vec<Benchmark>> {
    let mut benchmarks = SPEED_SUITE.lines().skip(1).map(parse_row).collect::<Result<Vec<_>>>()?;
    benchmarks.push(Benchmark { group: "compile", name: "compile_library", workload: Workload::CompileLibrary });
    benchmarks.push(Benchmark { group: "startup", name: "empty_program", workload: Workload::Startup });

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
