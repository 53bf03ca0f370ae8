//! Follows every path through some code, to check that it keeps the rules in `instruction.rs`.

use crate::Opcode::*;
use crate::verify::require;
use crate::{Access, CodeBody, CodeHead, Constant, ExceptionHandler, Field, Instruction, LocalKind, Malformed, Role};
use std::collections::BTreeSet;
use std::ops::Range;

/// How many groups of 64 registers may be copied or compared. Only forged code comes near it.
const BUDGET: usize = 1 << 25;

/// What a register may hold. A state has a bit for each of these and each register, and paths join by union.
#[derive(Clone, Copy)]
enum May {
    BeVacant,
    BeFull,
    /// Anything but the cell that `MAKE_CELL` or `COPY_FREE_VARS` put there.
    LackCell,
    /// The mark of a method that needs no receiver, which is not a value.
    BeMark,
    /// What a `PUSH_EXC_INFO` that is in force has saved. Paths must agree on this.
    BeSaved,
}

const FACTS: usize = May::BeSaved as usize + 1;

/// All ones for each fact that holds.
type Facts = [u64; FACTS];

const fn facts(holding: &[May]) -> Facts {
    let (mut facts, mut index) = ([0; FACTS], 0);
    while index < holding.len() {
        facts[holding[index] as usize] = u64::MAX;
        index += 1;
    }
    facts
}

const VACANT: Facts = facts(&[May::BeVacant, May::LackCell]);
const FULL: Facts = facts(&[May::BeFull, May::LackCell]);
const CELL: Facts = facts(&[May::BeFull]);
const METHOD: Facts = facts(&[May::BeFull, May::LackCell, May::BeMark]);
const SAVED: Facts = facts(&[May::BeSaved]);

/// The facts about each group of 64 registers. Nearly every frame is `SMALL`, which is one group.
#[derive(Clone, Default)]
struct State<const SMALL: bool>(Vec<[u64; FACTS]>);

impl<const SMALL: bool> State<SMALL> {
    /// Visits each group that some registers are in, with their bits in it.
    #[inline(always)]
    fn for_groups(registers: &Range<usize>, mut visit: impl FnMut(usize, u64)) {
        let bits = |low: usize, high: usize| u64::MAX >> (64 - high) & u64::MAX << low;
        if registers.is_empty() {
            return;
        }
        if SMALL {
            return visit(0, bits(registers.start, registers.end));
        }
        for group in registers.start / 64..registers.end.div_ceil(64) {
            visit(group, bits(registers.start.saturating_sub(group * 64), (registers.end - group * 64).min(64)));
        }
    }

    #[inline(always)]
    fn any(&self, registers: Range<usize>, fact: May) -> bool {
        let mut found = 0;
        Self::for_groups(&registers, |group, bits| found |= self.0[group][fact as usize] & bits);
        found != 0
    }

    #[inline(always)]
    fn add(&mut self, registers: Range<usize>, facts: Facts) {
        Self::for_groups(&registers, |group, bits| {
            for (word, fact) in self.0[group].iter_mut().zip(&facts) {
                *word |= bits & fact;
            }
        });
    }

    #[inline(always)]
    fn set(&mut self, registers: Range<usize>, facts: Facts) {
        Self::for_groups(&registers, |group, bits| {
            for (word, fact) in self.0[group].iter_mut().zip(&facts) {
                *word = *word & !bits | bits & fact;
            }
        });
    }

    fn outermost_saved(&self) -> Option<u32> {
        let words = self.0.iter().map(|group| group[May::BeSaved as usize]);
        (0..).zip(words).find(|&(_, word)| word != 0).map(|(group, word)| group * 64 + word.trailing_zeros())
    }
}

struct Checker<'a, const SMALL: bool> {
    body: &'a CodeBody<'a>,
    /// The states at the instructions that a jump or a handler has reached, end to end.
    states: Vec<Facts>,
    /// Where in `states` each instruction's ends, or zero. `BUDGET` keeps that in range.
    ends: Vec<u32>,
    pending: BTreeSet<usize>,
    budget: usize,
    /// Kept for its memory.
    spare: State<SMALL>,
}

#[inline]
fn one(register: usize) -> Range<usize> {
    register..register + 1
}

/// Checks code whose operands are known to be in range, and which starts with so many parameters.
pub(crate) fn check(body: &CodeBody, parameters: usize) -> Result<(), Malformed> {
    if body.register_count <= 64 { follow::<true>(body, parameters) } else { follow::<false>(body, parameters) }
}

fn follow<const SMALL: bool>(body: &CodeBody, parameters: usize) -> Result<(), Malformed> {
    let registers = usize::from(body.register_count);
    let mut state = State::<SMALL>(vec![[0; FACTS]; registers.div_ceil(64)]);
    state.set(0..parameters, FULL);
    state.set(parameters..registers, VACANT);
    let (states, ends, spare) = (Vec::new(), vec![0; body.instructions.len()], State::default());
    let mut checker = Checker { body, states, ends, pending: BTreeSet::new(), budget: BUDGET, spare };
    let mut index = 0;
    loop {
        checker.step(index, &mut state)?;
        if body.instructions[index].opcode.falls_through() {
            index += 1;
            if checker.ends[index] == 0 {
                continue;
            }
            checker.reach(index, &state)?;
        }
        let Some(next) = checker.pending.pop_first() else { return Ok(()) };
        index = next;
        let known = checker.known(next, &state);
        state.0.copy_from_slice(known);
    }
}

impl<const SMALL: bool> Checker<'_, SMALL> {
    #[inline]
    fn spend(&mut self, state: &State<SMALL>) -> Result<(), Malformed> {
        self.budget = self.budget.checked_sub(state.0.len()).ok_or(Malformed("too complex to verify"))?;
        Ok(())
    }

    /// The state at an instruction that has been reached, which is as long as any other.
    fn known(&mut self, index: usize, other: &State<SMALL>) -> &mut [Facts] {
        let end = self.ends[index] as usize;
        &mut self.states[end - other.0.len()..end]
    }

    fn reach(&mut self, index: usize, state: &State<SMALL>) -> Result<(), Malformed> {
        self.spend(state)?;
        let mut is_new = self.ends[index] == 0;
        if is_new {
            self.states.extend_from_slice(&state.0);
            self.ends[index] = self.states.len() as u32;
        }
        for (known, group) in self.known(index, state).iter_mut().zip(&state.0) {
            let saved = May::BeSaved as usize;
            require(known[saved] == group[saved], "paths that meet handle different exceptions")?;
            for (known, word) in known.iter_mut().zip(group) {
                is_new |= word & !*known != 0;
                *known |= word;
            }
        }
        self.pending.extend(is_new.then_some(index));
        Ok(())
    }

    #[inline]
    fn handler(&self, index: usize) -> Option<ExceptionHandler> {
        let handlers = &self.body.handlers;
        let handler = handlers.get(handlers.partition_point(|handler| handler.end as usize <= index));
        handler.copied().filter(|handler| handler.start as usize <= index)
    }

    fn step(&mut self, index: usize, state: &mut State<SMALL>) -> Result<(), Malformed> {
        let instruction = &self.body.instructions[index];
        let (opcode, a, b) = (instruction.opcode, one(instruction.a.into()), one(instruction.b.into()));
        let (locals, registers) = (self.body.locals.len(), usize::from(self.body.register_count));
        self.spend(state)?;
        let ([mut taken, mut borrowed, mut written], roles) = ([const { [0..0, 0..0, 0..0] }; 3], opcode.roles());
        for field in Field::ALL {
            let (place, first) = (field as usize, instruction.field(field) as usize);
            let (operands, width) = match (roles[place], instruction.access(field)) {
                (Role::Dest, _) => (&mut written, 1),
                (Role::Dests, _) => (&mut written, instruction.width(field)),
                (Role::Run, _) => (&mut taken, instruction.width(field)),
                (Role::Source, _) if opcode == RAISE_VARARGS && field as u8 >= instruction.x => continue,
                (Role::Source, Access::Take) => (&mut taken, 1),
                (Role::Source, Access::Borrow) => (&mut borrowed, 1),
                (Role::Place, _) if !matches!(opcode, CLEAR | CHECK_BOUND | MAKE_CELL) => {
                    (&mut borrowed, instruction.width(field))
                }
                _ => continue,
            };
            operands[place] = first..first + width as usize;
        }
        self.check_reads(instruction, state, &taken, &borrowed)?;
        // A backward jump can raise, since it serves signals.
        let is_quiet = matches!(opcode, NOP | MOVE | CLEAR | PUSH_EXC_INFO | POP_EXCEPT);
        if !is_quiet && (opcode != JUMP || instruction.c as usize <= index) {
            self.unwind(index, state, &taken)?;
        }
        match opcode {
            POP_EXCEPT => {
                let is_latest = state.any(a.clone(), May::BeSaved) && !state.any(a.end..registers, May::BeSaved);
                require(is_latest && !taken[0].is_empty(), "restores the wrong exception")?;
            }
            CLEAR => require(!state.any(a.clone(), May::BeSaved), "loses a saved exception")?,
            _ => {}
        }
        for operand in &taken {
            require(opcode == POP_EXCEPT || !state.any(operand.clone(), May::BeSaved), "loses a saved exception")?;
            state.set(operand.clone(), VACANT);
        }
        if opcode == FOR_ITER {
            self.spare.0.clone_from(&state.0);
        }
        for operand in &written {
            require(operand.start < locals || !state.any(operand.clone(), May::BeFull), "overwrites a temporary")?;
            state.set(operand.clone(), FULL);
        }
        match opcode {
            CLEAR => state.set(a, VACANT),
            CHECK_BOUND => state.set(a, FULL),
            MAKE_CELL => state.set(a, CELL),
            YIELD_FROM => state.set(b.clone(), VACANT),
            LOAD_METHOD | LOAD_SUPER_METHOD | LOAD_SPECIAL => state.set(a, METHOD),
            PUSH_EXC_INFO => state.add(a, SAVED),
            COPY_FREE_VARS => {
                state
                    .set(self.body.locals.partition_point(|local| !local.kind.contains(LocalKind::FREE))..locals, CELL);
            }
            RETURN_VALUE => require(!state.any(locals..registers, May::BeFull), "returns with a temporary in use")?,
            _ => {}
        }
        if opcode.jumps() {
            self.reach(instruction.c as usize, state)?;
        }
        if opcode == FOR_ITER {
            std::mem::swap(state, &mut self.spare);
            state.set(b, VACANT);
        }
        Ok(())
    }

    #[inline(always)]
    fn check_reads(
        &self,
        instruction: &Instruction,
        state: &State<SMALL>,
        taken: &[Range<usize>; 3],
        borrowed: &[Range<usize>; 3],
    ) -> Result<(), Malformed> {
        let opcode = instruction.opcode;
        for place in 0..3 {
            let is_taken = !taken[place].is_empty();
            let operand = if is_taken { &taken[place] } else { &borrowed[place] };
            if operand.is_empty() {
                continue;
            }
            require(!state.any(operand.clone(), May::BeVacant), "reads what may be vacant")?;
            let is_method = place == 1 && matches!(opcode, CALL_METHOD | CALL_METHOD_KW | WITH_EXCEPT_START);
            require(
                !state.any(operand.start + usize::from(is_method)..operand.end, May::BeMark),
                "reads half a method",
            )?;
            for earlier in 0..place {
                let overlaps = |other: &Range<usize>| other.start < operand.end && operand.start < other.end;
                require(
                    !(overlaps(&taken[earlier]) || is_taken && overlaps(&borrowed[earlier])),
                    "names a taken register twice",
                )?;
            }
        }
        let is_cell = |register: u32| !state.any(one(register as usize), May::LackCell);
        match opcode {
            CALL | CALL_KW | CALL_METHOD | CALL_METHOD_KW | CALL_FUNCTION_EX => {
                let above = taken[1].end..self.body.register_count.into();
                require(!state.any(above, May::BeFull), "a call's run is not the last")
            }
            LOAD_DEREF | STORE_DEREF | DELETE_DEREF => require(is_cell(instruction.b.into()), "a cell may be missing"),
            LOAD_FROM_DICT_OR_DEREF => require(is_cell(instruction.c), "a cell may be missing"),
            MAKE_FUNCTION if let Constant::Code(image) = &self.body.constants[instruction.c as usize] => require(
                CodeHead::captures_of(image)?.into_iter().all(|cell| is_cell(cell.into())),
                "a cell may be missing",
            ),
            YIELD_VALUE | YIELD_FROM => require(
                state.outermost_saved() == (instruction.x == 1).then_some(instruction.c),
                "wrong saved exception",
            ),
            _ => Ok(()),
        }
    }

    /// Follows an exception from an instruction, which may or may not have vacated what it takes.
    #[inline]
    fn unwind(&mut self, index: usize, state: &State<SMALL>, taken: &[Range<usize>; 3]) -> Result<(), Malformed> {
        let Some(handler) = self.handler(index) else {
            return require(state.outermost_saved().is_none(), "nothing restores the handled exception");
        };
        let released = handler.depth.into()..self.body.register_count.into();
        require(handler.target as usize > index, "a handler comes before what it guards")?;
        require(!state.any(released.clone(), May::BeSaved), "loses a saved exception")?;
        let mut unwound = std::mem::take(&mut self.spare);
        unwound.0.clone_from(&state.0);
        taken.iter().for_each(|operand| unwound.add(operand.clone(), VACANT));
        unwound.set(released, VACANT);
        unwound.set(one(handler.depth.into()), FULL);
        let outcome = self.reach(handler.target as usize, &unwound);
        self.spare = unwound;
        outcome
    }
}
