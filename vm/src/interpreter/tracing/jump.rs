//! Assigning to `f_lineno`: a jump, allowed where the temporaries that the target needs are all there already.

use super::{Event, lines};
use crate::interpreter::frame::Frame;
use crate::interpreter::routine::Routine;
use crate::prelude::*;
use pyvm_opcodes::{Access, Field, Instruction, Opcode, Role};
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Object,
    Iterator,
    ExitMethod,
    /// The exception that a handler has caught.
    Caught,
    /// The one that was being handled before.
    Saved,
}

/// The temporaries that are in use, by register.
type Temporaries = BTreeMap<u32, Kind>;

fn after(instruction: &Instruction, before: &Temporaries, locals: u32) -> Temporaries {
    let (mut state, opcode) = (before.clone(), instruction.opcode);
    let registers = |field| instruction.field(field)..instruction.field(field) + instruction.width(field);
    let operands = || Field::ALL.into_iter().zip(opcode.roles());
    for (field, role) in operands() {
        let is_taken = role == Role::Run || role == Role::Source && instruction.access(field) == Access::Take;
        if is_taken
            || role == Role::Place && (opcode == Opcode::CLEAR || opcode == Opcode::YIELD_FROM && field == Field::B)
        {
            registers(field).for_each(|register| _ = state.remove(&register));
        }
    }
    let kind = match opcode {
        Opcode::GET_ITER | Opcode::GET_AITER => Kind::Iterator,
        Opcode::LOAD_SPECIAL => Kind::ExitMethod,
        Opcode::PUSH_EXC_INFO => Kind::Saved,
        _ => Kind::Object,
    };
    let written =
        operands().filter(|(_, role)| matches!(role, Role::Dest | Role::Dests)).flat_map(|(field, _)| registers(field));
    state.extend(written.filter(|&register| register >= locals).map(|register| (register, kind)));
    state
}

/// The temporaries before each instruction that can be reached.
fn temporaries(routine: &Routine) -> Vec<Option<Temporaries>> {
    let mut states = vec![None; routine.body.instructions.len()];
    let mut waiting = vec![(0, Temporaries::new())];
    while let Some((index, before)) = waiting.pop() {
        let (Some(None), Some(instruction)) = (states.get(index), routine.body.instructions.get(index)) else {
            continue;
        };
        if let Some(handler) = routine.handler_for(routine.ip_at(index)) {
            let kept = before.range(..u32::from(handler.depth)).map(|(&register, &kind)| (register, kind));
            waiting.push((handler.target as usize, kept.chain([(handler.depth.into(), Kind::Caught)]).collect()));
        }
        let mut state = after(instruction, &before, routine.entry.local_count);
        if instruction.opcode.jumps() {
            waiting.push((instruction.c as usize, state.clone()));
        }
        if instruction.opcode == Opcode::FOR_ITER {
            state.retain(|&register, _| register != instruction.a.into() && register != instruction.b.into());
        }
        waiting.extend(instruction.opcode.falls_through().then_some((index + 1, state)));
        states[index] = Some(before);
    }
    states
}

/// Why a frame that has `have` cannot go where it needs `needs`.
fn obstacle(have: &Temporaries, needs: &Temporaries) -> Option<&'static str> {
    let is_missing = |&(register, kind): &(&u32, &Kind)| have.get(register) != Some(kind);
    needs.iter().rev().find(is_missing).map(|(_, kind)| match kind {
        Kind::Iterator => "can't jump into the body of a for loop",
        Kind::Caught | Kind::Saved => "can't jump into an 'except' block as there's no exception",
        Kind::Object | Kind::ExitMethod => "incompatible stacks",
    })
}

pub fn to_line(thread: &mut Thread, frame: Frame, wanted: i32) -> PyResult<()> {
    match thread.hooks.telling.get() {
        None => bail!(thread, ValueError, "f_lineno can only be set in a trace function"),
        Some(Event::PY_START) => bail!(thread, ValueError, "can't jump from the 'call' trace event of a new frame"),
        Some(Event::LINE) if thread.hooks.stepping.get() == Some(frame) => {}
        Some(_) => bail!(thread, ValueError, "can only jump from a 'line' trace event"),
    }
    let (routine, lines) = (frame.routine(), lines(frame.routine()));
    let Some(first) = u32::try_from(wanted).ok().filter(|&line| line >= routine.code().first_line) else {
        bail!(thread, ValueError, "line {wanted} comes before the current code block");
    };
    let Some(line) = lines.iter().map(|line| line.number).filter(|&line| line >= first).min() else {
        bail!(thread, ValueError, "line {wanted} comes after the current code block");
    };
    let states = temporaries(routine);
    let have = states[routine.index_of(frame.ip.get())].clone().unwrap_or_default();
    let starts_line = |&index: &usize| {
        lines[index].number == line
            && lines[..index].iter().rfind(|before| before.number != 0).is_none_or(|before| before.number != line)
    };
    let targets = || (0..lines.len()).filter(starts_line).filter_map(|index| Some((index, states[index].as_ref()?)));
    let possible = targets().filter(|(_, needs)| obstacle(&have, needs).is_none());
    let Some((target, needs)) = possible.min_by_key(|(_, needs)| std::cmp::Reverse(needs.len())) else {
        let obstacle = targets().find_map(|(_, needs)| obstacle(&have, needs));
        bail!(thread, ValueError, "{}", obstacle.unwrap_or("cannot find bytecode for specified line"));
    };

    // The compiler has left out the checks of locals that it knew to be bound.
    let is_hidden = |index: usize| routine.body.local_kinds[index].contains(pyvm_opcodes::LocalKind::HIDDEN);
    let unbound = || frame.locals().iter().enumerate().filter(|(_, local)| local.is_unbound());
    if let count @ 1.. = unbound().count() {
        let message = format!("assigning None to {count} unbound local{}", if count == 1 { "" } else { "s" });
        thread.warn::<exc::RuntimeWarning>(0, &message)?;
    }
    // A comprehension's variable is in sight for as long as it is bound.
    unbound().filter(|&(index, _)| !is_hidden(index)).for_each(|(_, local)| local.init(Value::default()));
    for (&register, &kind) in have.iter().rev().filter(|(register, _)| !needs.contains_key(register)) {
        let value = frame.register(register as usize).take();
        if kind == Kind::Saved {
            thread.handled.set(value.into_obj().ok());
        }
    }
    frame.ip.set(routine.ip_at(target));
    Ok(())
}
