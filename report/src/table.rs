//! The short table that goes with a dump.

use crate::{Dump, Tally};
use std::cmp::Reverse;
use std::fmt;

const ROWS: usize = 10;

pub fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

fn commonest(tally: &Tally) -> impl Iterator<Item = (&String, u64)> {
    let mut entries: Vec<_> = tally.iter().map(|(name, &count)| (name, count)).collect();
    entries.sort_by_key(|&(_, count)| Reverse(count));
    entries.into_iter()
}

impl fmt::Display for Dump {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let total = self.total();
        writeln!(formatter, "{total} instructions")?;
        for (heading, tally, rows) in [("Opcodes", &self.opcodes, ROWS), ("Pairs", &self.pairs, ROWS / 2)] {
            writeln!(formatter, "\n{heading}")?;
            for (name, count) in commonest(tally).take(rows) {
                writeln!(formatter, "{count:>14} {:5.1}%  {name}", percent(count, total))?;
            }
        }
        writeln!(formatter, "\nFunctions")?;
        for function in self.functions.iter().take(ROWS / 2) {
            let (name, file) = (function.name.escape_debug(), function.file.escape_debug());
            writeln!(
                formatter,
                "{:>14} {:5.1}%  {name} ({file}:{})",
                function.count,
                percent(function.count, total),
                function.line
            )?;
        }
        writeln!(formatter, "\nNot specialized")?;
        let mut families: Vec<_> = self
            .families
            .iter()
            .map(|(name, family)| (family.misses.saturating_add(family.generic), name, family))
            .collect();
        families.sort_by_key(|&(slow, ..)| Reverse(slow));
        for (slow, name, family) in families.into_iter().take(ROWS / 2) {
            let refusal = commonest(&family.refusals).next().map(|(reason, _)| reason.as_str());
            let reason = if family.misses > family.generic { Some("failed guards") } else { refusal };
            let reason = reason.map(|reason| format!(", mostly {reason}")).unwrap_or_default();
            let share = percent(slow, slow.saturating_add(family.hits));
            writeln!(formatter, "{slow:>14} {share:5.1}%  of {name}{reason}")?;
        }
        Ok(())
    }
}
