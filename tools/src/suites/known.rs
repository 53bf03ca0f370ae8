//! The list of known failures: reasons, each followed by indented names of cases.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::{Context, Result};

#[derive(Default)]
pub struct KnownFailures {
    heading: String,
    entries: Vec<(String, Vec<String>)>,
}

fn matches(pattern: &str, case: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == case, |start| case.starts_with(start))
}

/// The widest pattern that covers `case`, and otherwise only cases that fail for the same reason.
fn widest_pattern(case: &str, failures: &BTreeMap<String, String>, passed: &BTreeSet<String>) -> String {
    let is_uniform = |start: &&str| {
        let within = |other: &&String| other.starts_with(*start);
        let reasons = failures.range((*start).to_owned()..).take_while(|(other, _)| within(other));
        passed.range((*start).to_owned()..).next().filter(within).is_none()
            && reasons.clone().count() > 1
            && reasons.into_iter().all(|(_, reason)| *reason == failures[case])
    };
    let mut starts = case.match_indices(['.', ':', '[']).map(|(dot, _)| &case[..=dot]);
    starts.find(is_uniform).map_or_else(|| case.to_owned(), |start| format!("{start}*"))
}

impl KnownFailures {
    pub fn parse(text: &str) -> Result<Self> {
        let mut list = Self::default();
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            if line.starts_with('#') {
                list.heading += &format!("{line}\n");
            } else if line.starts_with(char::is_whitespace) {
                let entry =
                    list.entries.last_mut().with_context(|| format!("{} has no reason above it", line.trim()))?;
                entry.1.push(line.trim().to_owned());
            } else {
                list.entries.push((line.to_owned(), Vec::new()));
            }
        }
        Ok(list)
    }

    pub fn covers(&self, case: &str) -> bool {
        self.entries.iter().flat_map(|entry| &entry.1).any(|pattern| matches(pattern, case))
    }

    /// Removes and returns the patterns whose cases all pass. A reason that starts with "Sometimes" keeps its own.
    pub fn remove_passing(&mut self, failures: &BTreeMap<String, String>, passed: &BTreeSet<String>) -> Vec<String> {
        let passes = |pattern: &mut String| {
            !failures.keys().any(|case| matches(pattern, case)) && passed.iter().any(|case| matches(pattern, case))
        };
        let steady = self.entries.iter_mut().filter(|(reason, _)| !reason.starts_with("Sometimes"));
        steady.flat_map(|(_, patterns)| patterns.extract_if(.., passes).collect::<Vec<_>>()).collect()
    }

    /// Adds the failures that are not covered, with their errors as the reasons.
    pub fn add(&mut self, failures: &BTreeMap<String, String>, passed: &BTreeSet<String>) {
        for (case, reason) in failures {
            if !self.covers(case) {
                let place = self.entries.iter().position(|entry| entry.0 == *reason).unwrap_or_else(|| {
                    self.entries.push((reason.clone(), Vec::new()));
                    self.entries.len() - 1
                });
                self.entries[place].1.push(widest_pattern(case, failures, passed));
            }
        }
    }
}

impl fmt::Display for KnownFailures {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.heading)?;
        for (reason, patterns) in self.entries.iter().filter(|entry| !entry.1.is_empty()) {
            writeln!(formatter, "\n{reason}\n    {}", patterns.join("\n    "))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn updating_drops_what_passes_and_folds_whole_classes() {
        let mut list =
            KnownFailures::parse("Old.\n  m.A.fixed\n  m.A.still\n  other.*\nSometimes slow.\n  m.A.slow\n").unwrap();
        let failures = ["m.A.new", "m.A.still", "m.B.one", "m.B.two"].map(|case| (case.into(), "Error".into())).into();
        let passed = ["m.A.fixed", "m.A.slow"].map(String::from).into();
        assert!(!list.covers("m.B.one") && list.covers("other.C.any"));
        assert_eq!(list.remove_passing(&failures, &passed), ["m.A.fixed"]);
        list.add(&failures, &passed);
        let expected =
            "\nOld.\n    m.A.still\n    other.*\n\nSometimes slow.\n    m.A.slow\n\nError\n    m.A.new\n    m.B.*\n";
        assert_eq!(list.to_string(), expected);
    }

    #[test]
    fn a_case_needs_a_reason() {
        assert!(KnownFailures::parse("  m.A.one\n").is_err());
    }
}
