//! Summing the VM's counts into a dump.

use crate::dump::{Dump, Function, Step, add};
use pyvm_opcodes::{Counts, SiteCounts};
use std::collections::HashMap;

/// Rows that ran less than this share of all instructions are left out, as no choice depends on them.
const LEAST_SHARE: u64 = 1_000_000;

/// The rows of a function, as positions among its sites. One that goes round a loop is cut where the loop's body starts.
fn rows(sites: &[SiteCounts]) -> Vec<Vec<usize>> {
    let next = |&site: &usize| {
        sites[site].successor.filter(|&next| !sites[site].fusions.is_empty() && sites[next].runs_in_row > 0)
    };
    let mut continues = vec![false; sites.len()];
    (0..sites.len()).filter_map(|site| next(&site)).for_each(|next| continues[next] = true);
    let (starts, others): (Vec<_>, Vec<_>) = (0..sites.len()).partition(|&site| !continues[site]);
    let mut is_taken = vec![false; sites.len()];
    let mut row_from = |start| -> Vec<usize> {
        std::iter::successors(Some(start), next)
            .take_while(|&site| !std::mem::replace(&mut is_taken[site], true))
            .collect()
    };
    starts.into_iter().chain(others).map(&mut row_from).filter(|row| row.len() > 1).collect()
}

impl Dump {
    pub fn new(counts: &Counts) -> Dump {
        let mut dump = Dump::default();
        let name = |operation: usize| counts.operations[operation].name;
        for &(before, operation, runs) in &counts.triples {
            add(&mut dump.opcodes, name(operation).into(), runs);
            if let [first, Some(second)] = before {
                let pair = format!("{} {}", name(second), name(operation));
                first.into_iter().for_each(|first| add(&mut dump.triples, format!("{} {pair}", name(first)), runs));
                add(&mut dump.pairs, pair, runs);
            }
        }
        let (least_runs, mut numbers) = (dump.total() / LEAST_SHARE, HashMap::new());
        for function in &counts.functions {
            let sites = &function.sites;
            for site in sites.iter().filter(|site| site.misses + site.generic_runs > 0) {
                let family = dump.families.entry(counts.operations[site.operation].family.name().into()).or_default();
                family.hits += site.runs.saturating_sub(site.misses + site.generic_runs);
                family.misses += site.misses;
                family.generic += site.generic_runs;
                site.refusal
                    .iter()
                    .for_each(|reason| add(&mut family.refusals, reason.clone(), site.misses + site.generic_runs));
            }
            for row in rows(sites).into_iter().filter(|row| row.iter().any(|&site| sites[site].runs > least_runs)) {
                let mut number = |fusion| {
                    *numbers.entry(fusion).or_insert_with(|| {
                        dump.superinstructions.push(String::clone(fusion));
                        dump.superinstructions.len() - 1
                    })
                };
                let step = |(place, &site): (usize, &usize)| Step {
                    runs: sites[site].runs,
                    in_row: if place == 0 { 0 } else { sites[site].runs_in_row },
                    starts: sites[site].fusions.iter().take(row.len() - place - 1).map(&mut number).collect(),
                };
                let steps = row.iter().enumerate().map(step).collect();
                dump.rows.push(steps);
            }
            let (name, file, count) =
                (function.name.clone(), function.file.clone(), sites.iter().map(|site| site.runs).sum());
            dump.functions.push(Function { name, file, line: function.line, count });
        }
        dump.functions.sort_by_key(|function| std::cmp::Reverse(function.count));
        dump
    }
}
