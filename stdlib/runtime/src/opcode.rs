//! The `_opcode` module: the instruction set, for `opcode` and `dis`.

use pyvm_opcodes::{Access, Field, Instruction, Opcode, Role, wordcode};
use pyvm_vm::prelude::*;
use pyvm_vm::types::Code;

pub static MODULE: NativeModule = NativeModule {
    name: "_opcode",
    doc: "The table of instructions, and their decoding.",
    functions: &[Opcodes::functions],
    setup,
    ..NativeModule::EMPTY
};

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    let names: Vec<_> = Opcode::ALL.iter().map(|opcode| thread.value(opcode.name())).collect();
    let roles = |opcode: &Opcode| Tuple::new(thread, opcode.roles().map(|role| thread.value(format!("{role:?}"))));
    let roles: Vec<Value> = Opcode::ALL.iter().map(|opcode| roles(opcode).into()).collect();
    let comparisons = Tuple::collect(thread, CompareOp::ALL.iter().map(|operator| thread.value(operator.text())));
    module.dict.define(thread, "opname", names);
    module.dict.define(thread, "roles", roles);
    module.dict.define(thread, "cmp_op", comparisons);
    module.dict.define(thread, "INSTRUCTION_SIZE", Instruction::SIZE);
    for (name, number) in [
        ("JUMP_BACKWARD", wordcode::JUMP_BACKWARD),
        ("CACHE", wordcode::CACHE),
        ("EXTENDED_ARG", wordcode::EXTENDED_ARG),
    ] {
        module.dict.define(thread, name, number);
    }
    for name in ["ENABLE_SPECIALIZATION", "ENABLE_SPECIALIZATION_FT"] {
        module.dict.define(thread, name, thread.vm().options.warm_up.is_some());
    }
    Ok(())
}

/// The number that says most about an instruction, and what it stands for.
fn argument(thread: &mut Thread, code: &Code, instruction: &Instruction) -> PyResult {
    use Opcode::*;
    let (body, roles) = (code.body(thread)?, instruction.opcode.roles());
    let &Instruction { opcode, x, c, .. } = instruction;
    let is_constant =
        |&field: &Field| roles[field as usize] == Role::Constant || instruction.access(field) == Access::Constant;
    let is_local =
        |&field: &Field| instruction.width(field) > 0 && (instruction.field(field) as usize) < body.local_names.len();
    let with = |number: u32, meaning: Value| thread.value((number, meaning));
    Ok(match (roles[2], opcode) {
        (Role::Name, _) => with(c, body.names[c as usize].to_value()),
        (Role::Target, _) => with(c, thread.value(c as usize * Instruction::SIZE)),
        (_, COMPARE_OP) => with(x.into(), thread.value(CompareOp::from_x(x).map(CompareOp::text))),
        (_, IS_OP | CONTAINS_OP) => with((x != 0).into(), Value::from_i32((x != 0).into())),
        _ if opcode.selector() != pyvm_opcodes::Selector::None => with(x.into(), thread.value(x)),
        (Role::Count, _) => with(c, thread.value(c)),
        _ => match (Field::ALL.into_iter().rfind(is_constant), Field::ALL.into_iter().rfind(is_local)) {
            (Some(field), _) => {
                with(instruction.field(field), body.constants[instruction.field(field) as usize].clone())
            }
            (_, Some(field)) => {
                with(instruction.field(field), body.local_names[instruction.field(field) as usize].to_value())
            }
            _ => thread.value(((), ())),
        },
    })
}

struct Opcodes;

#[functions("_opcode")]
impl Opcodes {
    /// Return each instruction of a code object as (opcode, (argument, its meaning), operands as text).
    fn decode(thread: &mut Thread, code: &Code) -> PyResult<Vec<Value>> {
        let (outline, constants) = (code.outline(thread)?, &code.body(thread)?.constants);
        let constants = constants.iter().map(|constant| ops::repr(thread, constant)).collect::<PyResult<Vec<_>>>()?;
        let decode = |instruction: &Instruction| {
            let argument = argument(thread, code, instruction)?;
            let (selector, operands) =
                pyvm_opcodes::describe(&outline, instruction, Instruction::SIZE, &|index| constants[index].to_string());
            Ok(thread.value((instruction.opcode as u8, argument, format!("{selector} {operands}").trim())))
        };
        outline.instructions.iter().map(decode).collect()
    }

    /// Return the offset that each jump in a co_code goes to.
    fn targets(thread: &mut Thread, code: &Bytes) -> PyResult<Vec<Value>> {
        let Ok(instructions) = wordcode::decode(code) else { bail!(thread, ValueError, "co_code is malformed") };
        let jumps = instructions.iter().filter(|instruction| instruction.opcode.jumps());
        Ok(jumps.map(|jump| thread.value(jump.c as usize * Instruction::SIZE)).collect())
    }

    /// Return the name of what each instruction has become by running.
    fn quickened(thread: &mut Thread, code: &Code) -> PyResult<Vec<Value>> {
        code.body(thread)?;
        Ok(code.quickened().map(|(op, _)| thread.value(format!("{op:?}"))).collect())
    }

    /// Return each exception handler as (start, end, target, temporaries kept), with offsets in bytes.
    fn handlers(thread: &mut Thread, code: &Code) -> PyResult<Vec<Value>> {
        let (body, offset) = (code.body(thread)?, |index: u32| index as usize * Instruction::SIZE);
        let kept = |depth: u16| usize::from(depth) - body.local_names.len();
        Ok(body
            .handlers
            .iter()
            .map(|it| thread.value((offset(it.start), offset(it.end), offset(it.target), kept(it.depth))))
            .collect())
    }
}
