//! Works out which characters each instruction can start with.
//!
//! If the next character is not in an instruction's guard, running from there would fail without dropping any
//! earlier choice. The engine therefore neither goes there nor leaves a choice to do so.

use crate::char_set::{CharSet, END};
use crate::class::Class;
use crate::instruction::{AfterRun, Anchor, Instruction};

/// Returns a guard for each instruction, and marks the runs that never gain from giving characters back.
pub(crate) fn analyze(instructions: &mut [Instruction], classes: &[Class], literals: &[u32]) -> Box<[CharSet]> {
    // Guards start out too large and only shrink, so any number of passes is sound. The second lets the end of a
    // loop see the guard of its start.
    let mut guards = vec![CharSet::EVERYTHING; instructions.len()].into_boxed_slice();
    let has_loop = instructions.iter().zip(0..).any(|(instruction, index)| match *instruction {
        Instruction::Split { first, second } => first.min(second) <= index,
        Instruction::RepeatTest { .. } => true,
        _ => false,
    });
    for _ in 0..=u8::from(has_loop) {
        for index in (0..instructions.len()).rev() {
            guards[index] = guard(instructions[index], index as u32, &guards, classes, literals);
        }
    }

    for index in 1..instructions.len() {
        if let [Instruction::Run { class, then, .. }, Instruction::GiveBack] = &mut instructions[index - 1..=index] {
            let shared = classes[*class as usize].chars & guards[index];
            if shared == CharSet::EMPTY {
                *then = AfterRun::Skip;
            } else if shared & CharSet::LATIN1 == CharSet::EMPTY {
                *then = AfterRun::SkipIfNarrow;
            }
        }
    }
    guards
}

fn guard(instruction: Instruction, index: u32, guards: &[CharSet], classes: &[Class], literals: &[u32]) -> CharSet {
    let at = |target: u32| guards[target as usize];
    let chars = |class: u32| classes[class as usize].chars;
    let next = || at(index + 1);
    match instruction {
        Instruction::Fail => CharSet::EMPTY,
        Instruction::Char(code) => CharSet::of_char(code),
        Instruction::Literal { start, .. } => CharSet::of_char(literals[start as usize]),
        Instruction::Class(class) => chars(class),
        Instruction::Run { class, bounds, .. } | Instruction::LazyRun { class, bounds } => {
            if bounds.min == 0 {
                chars(class) | next()
            } else {
                chars(class)
            }
        }
        Instruction::TakeMore { class } => chars(class) | next(),
        Instruction::At(Anchor::End) => CharSet::EMPTY.with(END) & next(),
        Instruction::At(Anchor::LineEnd | Anchor::LastLineEnd) => CharSet::of_char(b'\n'.into()).with(END) & next(),
        Instruction::At(Anchor::Start | Anchor::LineStart)
        | Instruction::Boundary { .. }
        | Instruction::Mark(_)
        | Instruction::GiveBack
        | Instruction::Enter { after: None, .. } => next(),
        Instruction::Enter { after: Some(after), .. } => next() & at(after),
        Instruction::IfCaptured { otherwise, .. } => next() | at(otherwise),
        Instruction::Jump(target) | Instruction::RepeatAgain { body: target, .. } => at(target),
        Instruction::Split { first, second } => at(first) | at(second),
        Instruction::RepeatStart { test, .. } => at(test),
        Instruction::RepeatTest { body, .. } => at(body) | at(index + 2),
        Instruction::Accept
        | Instruction::Backreference { .. }
        | Instruction::StepBack(_)
        | Instruction::Cut { .. }
        | Instruction::Rewind { .. } => CharSet::EVERYTHING,
    }
}
