//! Adds up what pyvm passed, and compares the failures with the list of known ones.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::known::KnownFailures;
use super::session::Outcome;

/// How pyvm did on the cases of one suite that CPython passes.
pub struct Score {
    group: Option<&'static str>,
    passed: BTreeSet<String>,
    failures: BTreeMap<String, String>,
    faults: Vec<String>,
}

impl Score {
    /// Also prints the suite's row.
    pub fn new(group: Option<&'static str>, name: &str, expected: BTreeSet<String>, outcome: Outcome) -> Self {
        let (passed, failed): (BTreeSet<_>, _) = expected.into_iter().partition(|case| outcome.passed.contains(case));
        let reason = |case: &String| {
            outcome.misses.get(case).or(outcome.obstacle.as_ref()).map_or("It was not run.", String::as_str).to_owned()
        };
        let failures: BTreeMap<_, _> = failed.iter().map(|case| (case.clone(), reason(case))).collect();
        println!("{}", row(name, passed.len(), failures.len()));
        Self { group, passed, failures, faults: outcome.faults }
    }
}

fn row(name: &str, passed: usize, failed: usize) -> String {
    // Rounded down, so that 100% means every case.
    let share = (passed * 1000).checked_div(passed + failed).unwrap_or(1000) as f64 / 10.0;
    format!("{name:<32}{passed:>6} of {:<6}{share:>6.1}%", passed + failed)
}

fn print_section(heading: &str, lines: &[String]) {
    if !lines.is_empty() {
        println!("\n{heading}:\n    {}", lines.join("\n    "));
    }
}

pub fn report(scores: Vec<Score>, path: &Path, updates: bool) -> Result<()> {
    let (mut groups, mut passed, mut failures, mut faults) =
        (BTreeMap::new(), BTreeSet::new(), BTreeMap::new(), Vec::new());
    for score in scores {
        if let Some(group) = score.group {
            let group = groups.entry(group).or_insert((0, 0));
            *group = (group.0 + score.passed.len(), group.1 + score.failures.len());
        }
        passed.extend(score.passed);
        failures.extend(score.failures);
        faults.extend(score.faults);
    }
    let mut known = KnownFailures::parse(&fs::read_to_string(path)?)?;
    print_section("Listed, but now passing", &known.remove_passing(&failures, &passed));
    let mut unlisted = KnownFailures::default();
    let new: BTreeMap<_, _> = failures.clone().into_iter().filter(|(case, _)| !known.covers(case)).collect();
    unlisted.add(&new, &passed);
    print_section(
        "Failing, and not listed",
        &Vec::from_iter(unlisted.to_string().lines().filter(|line| !line.is_empty()).map(String::from)),
    );
    print_section("Crashes and hangs", &faults);
    println!();
    groups.iter().for_each(|(group, &(passed, failed))| println!("{}", row(group, passed, failed)));
    println!("{}", row("all", passed.len(), failures.len()));
    if updates {
        known.add(&failures, &passed);
        fs::write(path, known.to_string())?;
    }
    ensure!(faults.is_empty(), "crashes and hangs: {}", faults.len());
    ensure!(updates || new.is_empty(), "failures that are not listed: {}", new.len());
    Ok(())
}
