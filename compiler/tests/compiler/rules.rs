//! A dataflow checker of the rules in `opcodes/src/instruction.rs`.

use pyvm_opcodes::Opcode::*;
use pyvm_opcodes::{
    Access, CodeBody, CodeFlags, CodeHead, Constant, Field, Instruction, LocalKind, Position, Role, verify,
};

/// What a register may be, as a set. Joining paths takes the union.
const VACANT: u8 = 1;
const FULL: u8 = 2;

#[derive(Clone, PartialEq)]
struct State {
    registers: Vec<u8>,
    /// The temporaries that the `PUSH_EXC_INFO`s in force saved into, outermost first.
    saved: Vec<u32>,
}

/// Checks an image and the code nested in it.
pub fn check(image: &[u8]) -> Result<(), String> {
    let (head, body) = CodeHead::decode(image).map_err(|error| error.to_string())?;
    let body = CodeBody::decode(body).map_err(|error| error.to_string())?;
    check_code(&head, &body).map_err(|problem| format!("{} (line {}): {problem}", head.qualname, head.first_line))?;
    body.constants
        .iter()
        .try_for_each(|constant| if let Constant::Code(nested) = constant { check(nested) } else { Ok(()) })
}

pub fn check_code(head: &CodeHead, body: &CodeBody) -> Result<(), String> {
    verify(head, body).map_err(|error| error.to_string())?;
    if Position::decode_all(&body.positions).count() != body.instructions.len() {
        return Err("not one position an instruction".to_owned());
    }
    let variadic = (head.flags & (CodeFlags::VARARGS | CodeFlags::VAR_KEYWORDS)).bits().count_ones() as u16;
    let mut entry = State { registers: vec![VACANT; body.register_count.into()], saved: Vec::new() };
    entry.registers[..usize::from(head.arg_count + head.keyword_only_count + variadic)].fill(FULL);
    let mut states: Vec<Option<State>> = vec![None; body.instructions.len()];
    let mut pending = vec![(0, entry)];
    while let Some((index, mut state)) = pending.pop() {
        if let Some(known) = &states[index] {
            if known.saved != state.saved {
                return Err(format!("paths to {index} handle different exceptions"));
            }
            state.registers.iter_mut().zip(&known.registers).for_each(|(register, other)| *register |= other);
            if state == *known {
                continue;
            }
        }
        states[index] = Some(state.clone());
        step(body, index, state, &mut pending)
            .map_err(|problem| format!("{problem} at {index}: {:?}", body.instructions[index]))?;
    }
    Ok(())
}

/// The registers of the operands that `is_wanted`.
fn registers(instruction: &Instruction, is_wanted: impl Fn(Role, Access) -> bool) -> Vec<usize> {
    let is_used = |field: Field| instruction.opcode != RAISE_VARARGS || (field as u8) < instruction.x;
    let fields = Field::ALL.into_iter().filter(|&field| {
        is_used(field) && is_wanted(instruction.opcode.roles()[field as usize], instruction.access(field))
    });
    fields.flat_map(|field| (instruction.field(field) as usize..).take(instruction.width(field) as usize)).collect()
}

fn require(condition: bool, problem: &'static str) -> Result<(), &'static str> {
    if condition { Ok(()) } else { Err(problem) }
}

fn step(
    body: &CodeBody,
    index: usize,
    mut state: State,
    successors: &mut Vec<(usize, State)>,
) -> Result<(), &'static str> {
    let instruction = &body.instructions[index];
    let (opcode, a, b) = (instruction.opcode, usize::from(instruction.a), usize::from(instruction.b));
    let locals = body.locals.len();
    let taken = registers(instruction, |role, access| role == Role::Run || access == Access::Take);
    let mut read =
        registers(instruction, |role, access| matches!(role, Role::Source | Role::Place) && access == Access::Borrow);
    let written = registers(instruction, |role, _| matches!(role, Role::Dest | Role::Dests));
    match opcode {
        CLEAR | CHECK_BOUND | MAKE_CELL => read.clear(),
        MAKE_FUNCTION if let Constant::Code(image) = &body.constants[instruction.c as usize] => {
            read.extend(CodeHead::decode(image).unwrap().0.captures.iter().map(|&cell| usize::from(cell)));
        }
        YIELD_VALUE | YIELD_FROM => {
            require(state.saved.first() == (instruction.x == 1).then_some(&instruction.c), "wrong saved exception")?;
        }
        _ => {}
    }
    require(read.iter().chain(&taken).all(|&register| state.registers[register] == FULL), "reads what may be vacant")?;
    let is_named_once =
        |register: &usize| !read.contains(register) && taken.iter().filter(|&other| other == register).count() == 1;
    require(taken.iter().all(is_named_once), "names a taken register twice")?;
    if matches!(opcode, CALL | CALL_KW | CALL_METHOD | CALL_METHOD_KW | CALL_FUNCTION_EX) {
        require(
            state.registers[b + taken.len()..].iter().all(|&register| register == VACANT),
            "a call's run is not the last",
        )?;
    }

    // A backward jump can raise, since it serves signals.
    let can_raise = !matches!(opcode, NOP | MOVE | CLEAR | PUSH_EXC_INFO | POP_EXCEPT)
        && (opcode != JUMP || instruction.c as usize <= index);
    match body.handlers.iter().find(|handler| (handler.start..handler.end).contains(&(index as u32))) {
        _ if !can_raise => {}
        Some(handler) => {
            require(handler.target as usize > index, "a handler comes before what it guards")?;
            let (mut unwound, depth) = (state.clone(), usize::from(handler.depth));
            require(state.saved.iter().all(|&saved| (saved as usize) < depth), "unwinding loses a saved exception")?;
            taken.iter().for_each(|&register| unwound.registers[register] |= VACANT);
            unwound.registers[depth..].fill(VACANT);
            unwound.registers[depth] = FULL;
            successors.push((handler.target as usize, unwound));
        }
        None => require(state.saved.is_empty(), "nothing restores the handled exception")?,
    }

    taken.iter().for_each(|&register| state.registers[register] = VACANT);
    require(
        written.iter().all(|&register| register < locals || state.registers[register] == VACANT),
        "overwrites a temporary",
    )?;
    let unwritten = state.clone();
    written.iter().for_each(|&register| state.registers[register] = FULL);
    match opcode {
        CLEAR => state.registers[a] = VACANT,
        CHECK_BOUND | MAKE_CELL => state.registers[a] = FULL,
        YIELD_FROM => state.registers[b] = VACANT,
        PUSH_EXC_INFO => state.saved.push(instruction.a.into()),
        POP_EXCEPT => require(state.saved.pop() == Some(instruction.a.into()), "restores the wrong exception")?,
        COPY_FREE_VARS => {
            let free = body.locals.iter().enumerate().filter(|(_, local)| local.kind.contains(LocalKind::FREE));
            free.for_each(|(register, _)| state.registers[register] = FULL);
        }
        RETURN_VALUE => {
            let is_kept = |register: usize| {
                body.locals.get(register).is_some_and(|local| !local.kind.contains(LocalKind::HIDDEN))
            };
            let mut others = state.registers.iter().enumerate().filter(|&(register, _)| !is_kept(register));
            require(others.all(|(_, &register)| register == VACANT), "returns with a temporary in use")?;
        }
        _ => {}
    }
    if opcode.jumps() {
        successors.push((instruction.c as usize, state.clone()));
    }
    if opcode == FOR_ITER {
        state = unwritten;
        state.registers[b] = VACANT;
    }
    if opcode.falls_through() {
        successors.push((index + 1, state));
    }
    Ok(())
}
