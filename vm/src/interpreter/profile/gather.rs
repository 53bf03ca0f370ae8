//! Turning the counters into the plain data that profiles and reports are made from.

use super::{Counter, NO_OP, Profiler, advice};
use crate::interpreter::fusion::plan;
use crate::interpreter::routine::Routine;
use crate::interpreter::table::Op;
use crate::prelude::*;
use pyvm_opcodes::{Counts, FunctionCounts, Listing, Operation, SiteCounts, SiteDetails};
use std::cell::Cell;

const LONGEST_CONSTANT: usize = 60;

fn site_counts(routine: &Routine, index: usize, counter: &Counter) -> SiteCounts {
    let runs = counter.runs[0].get() + counter.runs[1].get();
    // No superinstruction is chosen for what ran once, which is most of a large program.
    let row = if runs < 2 { plan::Row::new() } else { plan::onward(routine, index).collect() };
    let describe =
        |len| plan::forms(routine, &row[..len]).iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    SiteCounts {
        operation: routine.slots()[index].op.get() as usize,
        runs,
        runs_in_row: counter.runs[1].get(),
        misses: counter.misses.get(),
        generic_runs: counter.generic_runs.get(),
        refusal: routine.refusal(index).map(|refusal| format!("{refusal:?}")),
        successor: plan::successor(&routine.body.instructions, index),
        fusions: (2..=row.len()).map(describe).collect(),
    }
}

fn constant_text(thread: &mut Thread, constant: &Value) -> String {
    if let Some(code) = constant.exact::<crate::types::Code>() {
        return format!("<code {}>", code.qualname);
    }
    let text = ops::repr(thread, constant).map_err(|raised| thread.take_exception(raised));
    match text {
        Ok(text) if text.len() <= LONGEST_CONSTANT => text.to_string(),
        Ok(text) => format!("{}...", text.text().slice(0..LONGEST_CONSTANT)),
        Err(_) => format!("<{}>", constant.class()),
    }
}

fn listing(thread: &mut Thread, routine: &Routine, counters: &[Counter], source: usize) -> Option<Listing> {
    let outline = routine.code().outline(thread).map_err(|raised| thread.take_exception(raised)).ok()?;
    let constants: Vec<_> = routine.body.constants.iter().map(|constant| constant_text(thread, constant)).collect();
    let mut positions = routine.body.positions();
    let details = |(index, (instruction, counter)): (usize, (_, &Counter))| {
        let (selector, operands) = pyvm_opcodes::describe(&outline, instruction, 1, &|index| constants[index].clone());
        let (opcode, has_missed) = (instruction.opcode, counter.misses.get() > 0);
        let seen = counter.seen.take().unwrap_or_default();
        let advice = match routine.refusal(index) {
            Some(refusal) => Some(advice::of_refusal(refusal, opcode)),
            None => has_missed.then(|| advice::of_misses(opcode)),
        };
        SiteDetails {
            position: positions.next().unwrap_or_default(),
            operands: format!("{selector} {operands}").trim().to_owned(),
            is_explained: advice::is_explained(opcode),
            advice: seen.advice(opcode).or(advice),
            types: seen.into_list(),
        }
    };
    Some(Listing { source, sites: outline.instructions.iter().zip(counters).enumerate().map(details).collect() })
}

fn triples(profiler: &Profiler) -> Vec<([Option<usize>; 2], usize, u64)> {
    let mut triples = Vec::new();
    for (history, followers) in (0..=u16::MAX).zip(&profiler.followers) {
        let before = history.to_be_bytes().map(|op| (op != NO_OP).then_some(usize::from(op)));
        let counts = followers.get().into_iter().flat_map(|followers| followers.iter().map(Cell::get).enumerate());
        triples.extend(counts.filter(|&(_, runs)| runs != 0).map(|(op, runs)| (before, op, runs)));
    }
    triples
}

impl Thread {
    /// Stops counting, and returns the counts if a profile was being taken. A function has a listing if `find_source`,
    /// which is given the name of its file, numbers its source.
    pub fn finish_profile(
        &mut self,
        find_source: &mut dyn FnMut(&mut Thread, &Obj<Str>) -> Option<usize>,
    ) -> Option<Counts> {
        let profiler = self.vm().routines.profiler.take()?;
        let (all_code, mut counted) = (profiler.code.take(), Vec::new());
        // Finding a source may run Python, which is not to be counted.
        for routine in all_code.iter().filter_map(|code| code.linked()) {
            let Some(counters) = routine.counters.take() else { continue };
            routine.reset_handlers(self);
            if counters.sites.iter().any(|site| site.runs.iter().any(|runs| runs.get() != 0)) {
                let sites = counters.sites.iter().enumerate().map(|(index, site)| site_counts(routine, index, site));
                counted.push((routine, sites.collect(), counters.sites));
            }
        }
        let function = |(routine, sites, counters): (&Routine, _, Box<[Counter]>)| {
            let (code, file) = (routine.code(), routine.code().filename.get());
            let listing = find_source(self, &file).and_then(|source| listing(self, routine, &counters, source));
            FunctionCounts {
                name: code.qualname.to_string(),
                file: file.to_string(),
                line: code.first_line,
                sites,
                listing,
            }
        };
        let functions = counted.into_iter().map(function).collect();
        let operations = Op::ALL.iter().map(|op| Operation { name: op.name(), family: op.family() }).collect();
        Some(Counts { operations, triples: triples(&profiler), functions })
    }
}
