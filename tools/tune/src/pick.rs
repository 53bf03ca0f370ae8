//! Choosing superinstructions, one at a time, by what each would save given those chosen before it.
//!
//! The VM takes the longest superinstruction that starts where it is. Each choice follows from replaying the
//! profiles' rows under that rule, so overlapping candidates are not credited with the same dispatch.
//!
//! A candidate scores the sum, over the programs, of the square root of what it saves in each. So a small gain in many
//! programs, which is likely to show in others too, beats a large gain in one.

use pyvm_report::Dump;
use std::collections::HashMap;

/// What a loan saves, in dispatches: a store, a load, and often two counts.
const LOAN_WORTH: f64 = 0.5;

struct Candidate<'a> {
    name: &'a str,
    parts: usize,
    /// Of one run, in dispatches.
    cost: f64,
    is_chosen: bool,
}

/// Counts are shares of their program's instructions.
struct Step {
    /// The runs that did not come from the step before.
    arrivals: f64,
    /// The share of its runs that go on to the next step.
    onward: f64,
    /// From the candidate of two parts up.
    starts: Vec<usize>,
}

pub struct Choice<'a> {
    /// Most valuable first.
    pub chosen: Vec<&'a str>,
    /// The share of dispatches that they save, as a mean over the programs.
    pub saved: f64,
}

impl Choice<'_> {
    /// The file that the VM's build reads.
    pub fn list(&self) -> String {
        self.chosen.iter().fold("pyvm superinstructions 1\n".to_owned(), |list, name| list + name + "\n")
    }
}

/// Adds what each candidate would save in this row to `gains`, and returns the row's dispatches as things stand.
fn replay(row: &[Step], candidates: &[Candidate], gains: &mut [f64]) -> f64 {
    let longest = |step: &Step| step.starts.iter().rposition(|&start| candidates[start].is_chosen);
    let parts = |place: usize| longest(&row[place]).map_or(1, |longest| longest + 2);
    let through =
        |place: usize, parts: usize| row[place..place + parts].iter().map(|step| step.onward).product::<f64>();
    // The cost of the rest of the row, for one dispatch at each place.
    let mut rest = vec![0.0; row.len() + 1];
    for (place, step) in row.iter().enumerate().rev() {
        let cost = longest(step).map_or(1.0, |longest| candidates[step.starts[longest]].cost);
        rest[place] = cost + through(place, parts(place)) * rest[place + parts(place)];
    }
    let mut dispatches: Vec<f64> = row.iter().map(|step| step.arrivals).chain([0.0]).collect();
    for (place, step) in row.iter().enumerate() {
        let (here, now) = (dispatches[place], parts(place));
        dispatches[place + now] += here * through(place, now);
        for (&start, parts) in step.starts.iter().zip(2..).skip(now - 1) {
            gains[start] += here * (rest[place] - candidates[start].cost - through(place, parts) * rest[place + parts]);
        }
    }
    dispatches[..row.len()].iter().sum()
}

pub fn pick(dumps: &[Dump], mut budget: usize) -> Choice<'_> {
    let (mut candidates, mut numbers, mut programs) = (Vec::new(), HashMap::new(), Vec::new());
    for dump in dumps {
        let mut rows = Vec::<Vec<Step>>::new();
        let mut number = |start: &usize| {
            let name = dump.superinstructions[*start].as_str();
            *numbers.entry(name).or_insert_with(|| {
                let cost = 1.0 - LOAN_WORTH * name.matches('>').count() as f64;
                candidates.push(Candidate { name, parts: name.split(' ').count(), cost, is_chosen: false });
                candidates.len() - 1
            })
        };
        let total = dump.total().max(1) as f64 * dumps.len() as f64;
        for row in &dump.rows {
            let step = |(place, step): (usize, &pyvm_report::Step)| Step {
                arrivals: step.runs.saturating_sub(step.in_row) as f64 / total,
                onward: row.get(place + 1).map_or(0.0, |next| next.in_row as f64 / step.runs.max(1) as f64),
                starts: step.starts.iter().take(row.len() - place - 1).map(&mut number).collect(),
            };
            rows.push(row.iter().enumerate().map(step).collect());
        }
        programs.push(rows);
    }
    let (mut chosen, mut unfused) = (Vec::new(), None);
    loop {
        let (mut gains, mut roots, mut dispatches) = (vec![0.0f64; candidates.len()], vec![0.0; candidates.len()], 0.0);
        for rows in &programs {
            dispatches += rows.iter().map(|row| replay(row, &candidates, &mut gains)).sum::<f64>();
            for &start in rows.iter().flatten().flat_map(|step| &step.starts) {
                let gain = std::mem::take(&mut gains[start]);
                roots[start] += gain.abs().sqrt().copysign(gain);
            }
        }
        let saved = *unfused.get_or_insert(dispatches) - dispatches;
        let worth = |&number: &usize| roots[number] / candidates[number].parts as f64;
        let affordable =
            (0..candidates.len()).filter(|&number| roots[number] > 0.0 && candidates[number].parts <= budget);
        let Some(best) = affordable.max_by(|one, other| worth(one).total_cmp(&worth(other))) else {
            return Choice { chosen, saved };
        };
        candidates[best].is_chosen = true;
        budget -= candidates[best].parts;
        chosen.push(candidates[best].name);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A program that runs these opcodes in a row, `runs` times.
    fn straight(opcodes: &[&str], runs: u64) -> Dump {
        let mut dump = Dump::default();
        let mut row = Vec::new();
        for (place, opcode) in opcodes.iter().enumerate() {
            *dump.opcodes.entry(opcode.to_string()).or_default() += runs;
            let first = dump.superinstructions.len();
            dump.superinstructions.extend((place + 2..=opcodes.len()).map(|end| opcodes[place..end].join(" ")));
            let starts = (first..dump.superinstructions.len()).collect();
            row.push(pyvm_report::Step { runs, in_row: if place == 0 { 0 } else { runs }, starts });
        }
        dump.rows.push(row);
        dump
    }

    #[test]
    fn a_dispatch_is_saved_only_once() {
        let dumps = [straight(&["A", "B", "C"], 100)];
        let choice = pick(&dumps, 100);
        assert_eq!(choice.chosen.last(), Some(&"A B C"));
        assert!((choice.saved - 2.0 / 3.0).abs() < 1e-9);
    }

    #[test]
    fn a_short_program_weighs_as_much_as_a_long_one() {
        let dumps = [straight(&["A", "B"], 1), straight(&["A", "B"], 1), straight(&["C", "D"], 1_000_000)];
        assert_eq!(pick(&dumps, 2).chosen, ["A B"]);
    }
}
