//! The backtracking loop.
//!
//! Lowering guarantees that every index in an instruction is in range, and the loop keeps `position` within the
//! subject.

use std::ops::Range;

use pyvm_text::Unit;

use crate::case::Fold;
use crate::char_set::{END, WIDE};
use crate::instruction::{AfterRun, Anchor, Instruction};
use crate::matcher::{MatchError, Mode, Request};
use crate::program::Program;
use crate::state::{State, UNSET};

const STEPS_BETWEEN_POLLS: isize = 8192;
/// Scanning this many characters counts as one step.
const CHARS_PER_STEP: usize = 8;

/// Returns the span of the match, and leaves its groups in `state`.
pub(crate) fn run<U: Unit>(
    program: &Program,
    units: &[U],
    request: &Request<'_>,
    state: &mut State,
    should_stop: &mut dyn FnMut() -> bool,
) -> Result<Option<Range<usize>>, MatchError> {
    let pos = request.pos.min(units.len());
    let subject = &units[..request.endpos.min(units.len())];
    let Some(last_start) = subject.len().checked_sub(program.min_length).filter(|&last| pos <= last) else {
        return Ok(None);
    };
    if request.mode != Mode::Search && !program.guards[0].has(member_at(subject, pos)) {
        return Ok(None);
    }

    state.reset(program.registers);
    let least_end = if request.mode == Mode::FullMatch { subject.len() } else { 0 };
    let least_end = least_end.max(pos + usize::from(request.must_advance));
    let mut engine = Engine { program, subject, state, least_end, steps_left: STEPS_BETWEEN_POLLS, should_stop };
    let prefilter = (request.mode == Mode::Search).then(|| program.prefilter());
    let mut start = pos;
    loop {
        if let Some(prefilter) = prefilter {
            match prefilter.candidate(subject, start) {
                Some(candidate) if candidate <= last_start => start = candidate,
                _ => return Ok(None),
            }
        }
        if let Some(end) = engine.attempt(start)? {
            return Ok(Some(start..end));
        }
        let Some(prefilter) = prefilter else { return Ok(None) };
        start = prefilter.after_failure(program, subject, start);
    }
}

/// What stands at `position`, as a member of a guard.
#[inline(always)]
fn member_at<U: Unit>(subject: &[U], position: usize) -> u32 {
    subject.get(position).map_or(END, |unit| unit.code().min(WIDE))
}

struct Engine<'a, U> {
    program: &'a Program,
    subject: &'a [U],
    state: &'a mut State,
    /// A match that ends before this is refused.
    least_end: usize,
    steps_left: isize,
    should_stop: &'a mut dyn FnMut() -> bool,
}

impl<U: Unit> Engine<'_, U> {
    /// Returns the end of the match that begins at `start`. After a failure, the state is as it was before.
    #[inline(always)]
    fn attempt(&mut self, start: usize) -> Result<Option<usize>, MatchError> {
        let (program, subject) = (self.program, self.subject);
        let class_at = |index: u32| &program.classes[index as usize];
        let mut next = 0;
        let mut position = start;
        // Passes from a run, or from a resumed choice, to `GiveBack` or `TakeMore`.
        let mut limit = 0;

        loop {
            self.step()?;
            let current = next;
            next += 1;
            // Each arm continues the loop if it succeeds, and falls out of the `match` if it fails.
            match program.instructions[current as usize] {
                Instruction::Accept => {
                    if position >= self.least_end {
                        return Ok(Some(position));
                    }
                }
                Instruction::Fail => {}
                Instruction::Char(code) => {
                    if subject.get(position).is_some_and(|unit| unit.code() == code) {
                        position += 1;
                        continue;
                    }
                }
                Instruction::Literal { start, end } => {
                    let literal = &program.literals[start as usize..end as usize];
                    if let Some(units) = subject.get(position..position + literal.len())
                        && units.iter().zip(literal).all(|(unit, &code)| unit.code() == code)
                    {
                        position += literal.len();
                        continue;
                    }
                }
                Instruction::Class(class) => {
                    if self.is_in_class(class, position) {
                        position += 1;
                        continue;
                    }
                }
                Instruction::At(anchor) => {
                    if self.is_at(anchor, position) {
                        continue;
                    }
                }
                Instruction::Boundary { word, expected } => {
                    let follows_word = position > 0 && self.is_in_class(word, position - 1);
                    if (follows_word != self.is_in_class(word, position)) == expected {
                        continue;
                    }
                }
                Instruction::Mark(register) => {
                    self.state.set(register, position)?;
                    if register % 2 == 1 {
                        self.state.last_index = register / 2 + 1;
                    }
                    continue;
                }
                Instruction::Backreference { register, fold } => {
                    if let Some(end) = self.match_capture(register, fold, position) {
                        position = end;
                        continue;
                    }
                }
                Instruction::IfCaptured { register, otherwise } => {
                    if self.state.span(register as usize).is_none() {
                        next = otherwise;
                    }
                    continue;
                }
                Instruction::Jump(target) => {
                    next = target;
                    continue;
                }
                Instruction::Split { first, second } => {
                    if let Some(target) = self.choose(first, second, position)? {
                        next = target;
                        continue;
                    }
                }

                Instruction::Run { class, bounds, then } => {
                    let rest = &subject[position..];
                    let length = class_at(class).run_length(&rest[..rest.len().min(bounds.most())]);
                    self.charge_for(length);
                    if length >= bounds.min as usize {
                        limit = position + bounds.min as usize;
                        position += length;
                        next += u32::from(if size_of::<U>() == 1 {
                            then != AfterRun::Next
                        } else {
                            then == AfterRun::Skip
                        });
                        continue;
                    }
                }
                Instruction::GiveBack => {
                    let guard = &program.guards[next as usize];
                    if let Some(found) = (limit..position + 1).rfind(|&at| guard.has(member_at(subject, at))) {
                        if found > limit {
                            self.state.leave_choice(current, found - 1, limit)?;
                        }
                        position = found;
                        continue;
                    }
                }
                Instruction::LazyRun { class, bounds } => {
                    if let Some(required) = subject.get(position..position + bounds.min as usize) {
                        self.charge_for(required.len());
                        if required.iter().all(|&unit| class_at(class).contains(unit)) {
                            limit = position.saturating_add(bounds.most()).min(subject.len());
                            position += required.len();
                            continue;
                        }
                    }
                }
                Instruction::TakeMore { class } => {
                    let (class, guard) = (class_at(class), &program.guards[next as usize]);
                    let is_needless = |&unit: &U| !guard.has(unit.code().min(WIDE)) && class.contains(unit);
                    let length = subject[position..limit].iter().take_while(|unit| is_needless(unit)).count();
                    self.charge_for(length);
                    position += length;
                    if position < limit && class.contains(subject[position]) {
                        self.state.leave_choice(current, position + 1, limit)?;
                    }
                    continue;
                }

                Instruction::RepeatStart { register, test } => {
                    self.state.set(register, 0)?;
                    self.state.set(register + 1, UNSET)?;
                    next = test;
                    continue;
                }
                Instruction::RepeatTest { register, bounds, body, greedy } => {
                    let turns = self.state.registers[register as usize];
                    let last_turn_was_empty = self.state.registers[register as usize + 1] == position;
                    let (again, exit) = (next, next + 1);
                    let target = if turns < bounds.min as usize {
                        self.state.set(register, turns + 1)?;
                        Some(body)
                    } else if turns >= bounds.most() || last_turn_was_empty {
                        Some(exit)
                    } else {
                        let (first, second) = if greedy { (again, exit) } else { (exit, again) };
                        self.choose(first, second, position)?
                    };
                    if let Some(target) = target {
                        next = target;
                        continue;
                    }
                }
                Instruction::RepeatAgain { register, body } => {
                    self.state.set(register, self.state.registers[register as usize] + 1)?;
                    self.state.set(register + 1, position)?;
                    next = body;
                    continue;
                }

                // These registers need no undoing: once the construct is left, no choice leads back into it.
                Instruction::Enter { register, .. } => {
                    self.state.registers[register as usize] = self.state.choices.len();
                    self.state.registers[register as usize + 1] = position;
                    continue;
                }
                Instruction::StepBack(distance) => {
                    if let Some(earlier) = position.checked_sub(distance as usize) {
                        position = earlier;
                        continue;
                    }
                }
                Instruction::Cut { register } => {
                    self.state.choices.truncate(self.state.registers[register as usize]);
                    continue;
                }
                Instruction::Rewind { register } => {
                    self.state.choices.truncate(self.state.registers[register as usize]);
                    position = self.state.registers[register as usize + 1];
                    continue;
                }
            }

            let Some(choice) = self.state.backtrack() else { return Ok(None) };
            (next, position, limit) = (choice.target, choice.position, choice.limit);
        }
    }

    /// Picks the first target whose guard passes, and leaves a choice only if both do.
    #[inline(always)]
    fn choose(&mut self, first: u32, second: u32, position: usize) -> Result<Option<u32>, MatchError> {
        let member = member_at(self.subject, position);
        let passes = |target: u32| self.program.guards[target as usize].has(member);
        if !passes(first) {
            return Ok(passes(second).then_some(second));
        }
        if passes(second) {
            self.state.leave_choice(second, position, 0)?;
        }
        Ok(Some(first))
    }

    #[inline(always)]
    fn is_in_class(&self, class: u32, position: usize) -> bool {
        self.subject.get(position).is_some_and(|&unit| self.program.classes[class as usize].contains(unit))
    }

    #[inline(always)]
    fn is_at(&self, anchor: Anchor, position: usize) -> bool {
        let end = self.subject.len();
        let is_newline = |index: usize| self.subject[index].code() == u32::from(b'\n');
        match anchor {
            Anchor::Start => position == 0,
            Anchor::LineStart => position == 0 || is_newline(position - 1),
            Anchor::End => position == end,
            Anchor::LineEnd => position == end || is_newline(position),
            Anchor::LastLineEnd => position == end || (position + 1 == end && is_newline(position)),
        }
    }

    /// Returns the end of a second copy, at `position`, of what a group captured.
    #[inline(always)]
    fn match_capture(&mut self, register: u32, fold: Fold, position: usize) -> Option<usize> {
        let captured = &self.subject[self.state.span(register as usize)?];
        let candidate = self.subject.get(position..position + captured.len())?;
        self.charge_for(captured.len());
        let lower = |unit: &U| self.program.lower_case(unit.code(), fold);
        let is_equal = if fold == Fold::None {
            captured == candidate
        } else {
            captured.iter().map(lower).eq(candidate.iter().map(lower))
        };
        is_equal.then_some(position + captured.len())
    }

    #[inline(always)]
    fn charge_for(&mut self, chars: usize) {
        self.steps_left -= (chars / CHARS_PER_STEP).cast_signed();
    }

    #[inline(always)]
    fn step(&mut self) -> Result<(), MatchError> {
        self.steps_left -= 1;
        if self.steps_left < 0 {
            std::hint::cold_path();
            self.steps_left = STEPS_BETWEEN_POLLS;
            if (self.should_stop)() {
                return Err(MatchError::Interrupted);
            }
        }
        Ok(())
    }
}
