//! The interpreters of one table, which take turns at each benchmark.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::table::{self, Mean, Row, Sample};
use crate::process::Finished;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// CPython 3.14, whose time and output the others are held against.
    Baseline,
    /// pyvm, which must run every benchmark and print what the baseline does.
    Subject,
    /// Shown for comparison. It may be another version of Python, so it may fail or print something else.
    Peer,
}

#[derive(Clone)]
pub struct Interpreter {
    pub name: &'static str,
    pub role: Role,
    pub path: PathBuf,
    pub options: &'static [&'static str],
    pub environment: &'static [(&'static str, &'static str)],
}

impl Interpreter {
    pub fn new(name: &'static str, role: Role, path: &Path) -> Self {
        Self { name, role, path: path.to_owned(), options: &[], environment: &[] }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        // With these set, an interpreter would be timed while it recompiles its imports or writes unbuffered.
        command.env_remove("PYTHONDONTWRITEBYTECODE").env_remove("PYTHONUNBUFFERED").env_remove("PYVM_IMPORTS");
        command.args(self.options).envs(self.environment.iter().copied());
        command
    }
}

/// What one process measured, and what it worked out.
pub struct Run<const N: usize> {
    pub samples: [Sample; N],
    pub output: String,
}

impl Run<1> {
    /// The time of the whole process, and all that it printed.
    pub fn whole(mut finished: Finished) -> Result<Self> {
        Ok(Self { samples: [Sample::of(finished.elapsed.as_secs_f64(), &finished)], output: finished.stdout()? })
    }
}

/// What a table came to.
pub struct Summary {
    pub group: String,
    /// For each interpreter but the baseline.
    pub means: Vec<(Interpreter, Option<Mean>)>,
    /// How many benchmarks failed on the baseline or on pyvm.
    pub failures: usize,
}

pub struct Contest {
    group: String,
    /// The baseline comes first.
    interpreters: Vec<Interpreter>,
    rows: Vec<Row>,
    failures: usize,
}

impl Contest {
    pub fn open(group: &str, interpreters: Vec<Interpreter>) -> Self {
        table::print_heading(group, interpreters.iter().map(|interpreter| interpreter.name));
        Self { group: group.to_owned(), interpreters, rows: Vec::new(), failures: 0 }
    }

    /// The medians of `runs` runs, after `warm_ups` that do not count. The interpreters take turns, so that a change
    /// in the machine's speed falls on all of them alike.
    pub fn compare<const N: usize>(
        &mut self,
        label: &str,
        warm_ups: u32,
        runs: NonZeroU32,
        run: impl Fn(&Interpreter) -> Result<Run<N>>,
    ) -> [Row; N] {
        let mut results = vec![Some(Vec::new()); self.interpreters.len()];
        let mut expected = None;
        for turn in 0..runs.get().saturating_add(warm_ups) {
            for (interpreter, result) in self.interpreters.iter().zip(&mut results) {
                let Some(kept) = result else { continue };
                match run(interpreter).and_then(|run| check(run, interpreter.role, &mut expected)) {
                    Ok(samples) => kept.extend((turn >= warm_ups).then_some(samples)),
                    Err(error) => {
                        let reason = format!("{error:#}").trim_end().replace('\n', "\n    ");
                        eprintln!("{label} failed on {}: {reason}", interpreter.name);
                        *result = None;
                    }
                }
            }
        }
        let mut outcomes = self.interpreters.iter().zip(&results);
        self.failures += usize::from(outcomes.any(|(each, result)| each.role != Role::Peer && result.is_none()));
        std::array::from_fn(|index| {
            let median = |runs: &[[Sample; N]]| Sample::median(&runs.iter().map(|run| run[index]).collect::<Vec<_>>());
            results.iter().map(|runs| runs.as_deref().map(median)).collect()
        })
    }

    /// Prints a row, and counts it towards the mean.
    pub fn add(&mut self, label: &str, row: Row) {
        table::print_row(label, &row);
        self.rows.push(row);
    }

    pub fn close(self) -> Summary {
        let others = self.interpreters.into_iter().enumerate().skip(1);
        let means: Vec<_> = others
            .map(|(column, interpreter)| {
                // Leaving out a benchmark that failed would flatter pyvm.
                let is_shown = |mean: &Mean| interpreter.role == Role::Peer || mean.missing == 0;
                let mean = Mean::of(&self.rows, column).filter(is_shown);
                (interpreter, mean)
            })
            .collect();
        if !self.rows.is_empty() {
            table::print_means(means.iter().map(|(_, mean)| *mean));
        }
        Summary { group: self.group, means, failures: self.failures }
    }
}

fn check<const N: usize>(run: Run<N>, role: Role, expected: &mut Option<String>) -> Result<[Sample; N]> {
    match (role, &*expected) {
        (Role::Baseline, _) => *expected = Some(run.output),
        (Role::Subject, Some(expected)) => {
            ensure!(run.output == *expected, "it printed\n{}\nwhere CPython printed\n{expected}", run.output);
        }
        (Role::Subject, None) | (Role::Peer, _) => {}
    }
    Ok(run.samples)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The baseline takes two seconds and the others one. `odd_one` prints something else in the second benchmark.
    fn contest(odd_one: Role) -> Summary {
        let interpreters = [Role::Baseline, Role::Subject, Role::Peer];
        let mut contest =
            Contest::open("test", interpreters.map(|role| Interpreter::new("", role, "".as_ref())).into());
        for is_second in [false, true] {
            let [row] = contest.compare("", 1, NonZeroU32::MIN, |interpreter| {
                let seconds = if interpreter.role == Role::Baseline { 2.0 } else { 1.0 };
                let output = (is_second && interpreter.role == odd_one).to_string();
                Ok(Run { samples: [Sample { seconds, peak_mib: 1.0 }], output })
            });
            contest.add("", row);
        }
        contest.close()
    }

    #[test]
    fn a_wrong_output_is_a_failure_and_leaves_no_mean() {
        let summary = contest(Role::Subject);
        assert_eq!(summary.failures, 1);
        assert!(summary.means[0].1.is_none());
    }

    #[test]
    fn a_peer_may_print_something_else() {
        let summary = contest(Role::Peer);
        assert_eq!(summary.failures, 0);
        assert_eq!(summary.means[1].1.unwrap().to_string(), "2.00x speed, 1.00x memory");
    }
}
