//! When superinstructions are put in place, and taken away.
//!
//! A site that has been specialized first *settles*: it counts its runs, and at the end of the count the instructions
//! around it are matched. Code that runs a few times thus pays nothing for fusion.

use super::MOST_PARTS;
use super::compose::{End, Part, Shaped};
use super::plan::{self, Form};
use crate::interpreter::dispatch::{Handler, Is, handlers};
use crate::interpreter::frame::Frame;
use crate::interpreter::routine::{Ip, Routine};
use crate::interpreter::specialize::is_adaptive;
use crate::interpreter::table::{Op, definitions};
use std::sync::LazyLock;

macro_rules! chain {
    () => { End };
    ($first:ty $(, $rest:ty)*) => { ($first, chain!($($rest),*)) };
}

macro_rules! superinstructions {
    ($([$($part:ty),+])*) => {
        static SUPERINSTRUCTIONS: &[(&[Form], Handler)] = &[$((&[$(<$part>::FORM),+], handlers::fused::<chain!($($part),+)>)),*];
    };
}

include!(concat!(env!("OUT_DIR"), "/superinstructions.rs"));

fn key(ops: impl Iterator<Item = Op>) -> u64 {
    ops.fold(1, |key, op| key << 8 | op as u64)
}

/// The superinstructions' numbers, by their operations alone, which rules most rows out before they are planned.
static INDEX: LazyLock<Vec<(u64, usize)>> = LazyLock::new(|| {
    let mut index: Vec<_> =
        SUPERINSTRUCTIONS.iter().map(|(forms, _)| key(forms.iter().map(|form| form.op))).zip(0..).collect();
    index.sort_unstable();
    index
});

fn find(routine: &Routine, row: &[usize]) -> Option<Handler> {
    let key = key(row.iter().map(|&index| routine.ip_at(index).slot().op.get()));
    let candidates = INDEX[INDEX.partition_point(|entry| entry.0 < key)..].iter().take_while(|entry| entry.0 == key);
    let mut forms = None;
    let mut candidates = candidates.map(|entry| SUPERINSTRUCTIONS[entry.1]);
    candidates
        .find(|candidate| *candidate.0 == **forms.get_or_insert_with(|| plan::forms(routine, row)))
        .map(|found| found.1)
}

fn is_settling(routine: &Routine, index: usize) -> bool {
    routine.site(index).settling.get() != 0
}

/// The instructions that could start a superinstruction that includes the one at `index`, other than that one.
fn heads_before(routine: &Routine, index: usize) -> impl Iterator<Item = usize> {
    let before = |&index: &usize| plan::predecessor(&routine.body.instructions, index);
    std::iter::successors(Some(index), before).skip(1).take(MOST_PARTS - 1).filter(|&head| !is_settling(routine, head))
}

/// Takes away the superinstructions that include the instruction at `index`, which has just become another, and
/// has it settle for `runs` runs.
pub fn unsettle(routine: &Routine, index: usize, runs: u8) {
    heads_before(routine, index).for_each(|head| routine.ip_at(head).slot().reset_handler());
    routine.site(index).settling.set(runs);
    routine.ip_at(index).slot().handler.set(handlers::settling);
}

/// Counts a run of an instruction that is settling, and returns its own handler.
#[inline(never)]
pub fn count_run(ip: Ip, frame: Frame) -> Handler {
    let (routine, index) = (frame.routine(), frame.routine().index_of(ip));
    routine.site(index).settling.update(|runs| runs.saturating_sub(1));
    if !is_settling(routine, index) {
        fuse_around(routine, index);
    }
    ip.slot().own_handler()
}

#[cold]
fn fuse_around(routine: &Routine, index: usize) {
    let instructions = &routine.body.instructions;
    // What follows never settles by itself, up to the next site that is specialized.
    let after = (index + 1..instructions.len()).take_while(|&next| !is_adaptive(instructions[next].opcode));
    for head in heads_before(routine, index).chain([index]).chain(after.take(2 * MOST_PARTS)) {
        let (row, slot) = (plan::row(routine, head), routine.ip_at(head).slot());
        let longest = (2..=row.len()).rev().find_map(|len| {
            find(routine, &row[..len]).filter(|_| !row[..len].iter().any(|&part| is_settling(routine, part)))
        });
        slot.handler.set(longest.unwrap_or_else(|| slot.own_handler()));
    }
}
