//! When superinstructions are put in place, and taken away.
//!
//! Matching takes about as long as a thousand runs of a superinstruction save. So a routine that has been specialized
//! first counts its calls and the turns of its loops, at its *gates*, and is fused only when it has become hot.

use super::compose::{End, Part, Shaped};
use super::plan::{self, Form};
use super::{Heat, MOST_PARTS};
use crate::interpreter::dispatch::{Handler, Is, handlers};
use crate::interpreter::frame::Frame;
use crate::interpreter::routine::{Ip, Routine};
use crate::interpreter::table::{Op, definitions};
use hashbrown::HashMap;
use pyvm_opcodes::Opcode;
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

/// The longest superinstruction that starts at `head`, and has no part that is watched.
fn longest_from(routine: &Routine, head: usize) -> Option<Handler> {
    let (mut row, mut earlier, mut by_length) = (plan::Row::new(), 1, [&[][..]; MOST_PARTS]);
    for index in plan::onward(routine, head).take_while(|&index| !routine.is_watched(index)) {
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

fn fuse(routine: &Routine, head: usize) {
    if !routine.is_watched(head) {
        let slot = routine.ip_at(head).slot();
        slot.handler.set(longest_from(routine, head).unwrap_or_else(|| slot.own_handler()));
    }
}

/// Whether every call, or every turn of some loop, runs the instruction at `index`.
fn is_gate(routine: &Routine, index: usize) -> bool {
    let instructions = &routine.body.instructions;
    let starts_generator = index > 0 && instructions[index - 1].opcode == Opcode::RETURN_GENERATOR;
    let loops = instructions[index].opcode.jumps() && instructions[index].c as usize <= index;
    loops || starts_generator || routine.ip_at(index) == routine.entry.start
}

/// Gives the instruction at `index`, which is not watched, the handler for what it has become.
pub fn refresh(routine: &Routine, index: usize) {
    let slot = routine.ip_at(index).slot();
    match routine.heat.get() {
        Heat::Hot => {
            let before = |&index: &usize| plan::predecessor(&routine.body.instructions, index);
            std::iter::successors(Some(index), before).take(MOST_PARTS).for_each(|head| fuse(routine, head));
        }
        Heat::Warming(_) if is_gate(routine, index) => slot.handler.set(handlers::warming),
        _ => slot.reset_handler(),
    }
}

/// Has a cold routine fused after so many `runs`.
pub fn start_warming(routine: &Routine, runs: u16) {
    routine.heat.set(Heat::Warming(runs));
    let gates = (0..routine.slots().len()).filter(|&index| is_gate(routine, index) && !routine.is_watched(index));
    gates.for_each(|index| refresh(routine, index));
}

/// Counts a run of a gate, and returns its own handler.
#[inline(never)]
pub fn count_run(ip: Ip, frame: Frame) -> Handler {
    let routine = frame.routine();
    match routine.heat.get() {
        Heat::Warming(runs @ 2..) => routine.heat.set(Heat::Warming(runs - 1)),
        _ => fuse_all(routine),
    }
    ip.slot().own_handler()
}

#[cold]
fn fuse_all(routine: &Routine) {
    routine.heat.set(Heat::Hot);
    (0..routine.slots().len()).for_each(|head| fuse(routine, head));
}
