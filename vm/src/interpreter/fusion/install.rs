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
use hashbrown::HashMap;
use smallvec::SmallVec;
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

/// Stands for the operations of a row, given the key of all but the last. That of no operations is 1.
fn key(earlier: u64, op: Op) -> u64 {
    earlier << 8 | op as u64
}

/// The superinstructions' numbers by their operations alone, which rules most rows out before they are planned.
/// Every row that starts one has an entry too.
static INDEX: LazyLock<HashMap<u64, SmallVec<[u16; 4]>>> = LazyLock::new(|| {
    let mut index = HashMap::<_, SmallVec<_>>::with_capacity(SUPERINSTRUCTIONS.len());
    for (number, (forms, _)) in (0..=u16::MAX).zip(SUPERINSTRUCTIONS) {
        let whole = forms.iter().fold(1, |earlier, form| {
            index.entry(earlier).or_default();
            key(earlier, form.op)
        });
        index.entry(whole).or_default().push(number);
    }
    index
});

/// The longest superinstruction that starts at `head`, and has no part that is settling or watched.
fn longest_from(routine: &Routine, head: usize) -> Option<Handler> {
    let (mut row, mut earlier, mut by_length) = (plan::Row::new(), 1, [&[][..]; MOST_PARTS]);
    for index in plan::onward(routine, head).take_while(|&index| can_fuse(routine, index)) {
        earlier = key(earlier, routine.ip_at(index).slot().op.get());
        let Some(numbers) = INDEX.get(&earlier) else { break };
        by_length[row.len()] = numbers;
        row.push(index);
    }
    (1..row.len()).rev().filter(|&last| !by_length[last].is_empty()).find_map(|last| {
        let forms = plan::forms(routine, &row[..=last]);
        let mut candidates = by_length[last].iter().map(|&number| SUPERINSTRUCTIONS[usize::from(number)]);
        candidates.find(|candidate| *candidate.0 == *forms).map(|found| found.1)
    })
}

fn is_settling(routine: &Routine, index: usize) -> bool {
    routine.site(index).settling.get() != 0
}

fn can_fuse(routine: &Routine, index: usize) -> bool {
    !is_settling(routine, index) && !routine.is_watched(index)
}

/// The instructions that could start a superinstruction that includes the one at `index`, other than that one.
fn heads_before(routine: &Routine, index: usize) -> impl Iterator<Item = usize> {
    let before = |&index: &usize| plan::predecessor(&routine.body.instructions, index);
    std::iter::successors(Some(index), before).skip(1).take(MOST_PARTS - 1).filter(|&head| can_fuse(routine, head))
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
    let after = after.take(2 * MOST_PARTS).filter(|&next| can_fuse(routine, next));
    for head in heads_before(routine, index).chain([index]).chain(after) {
        let slot = routine.ip_at(head).slot();
        slot.handler.set(longest_from(routine, head).unwrap_or_else(|| slot.own_handler()));
    }
}
