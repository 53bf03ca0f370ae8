//! The `_opcode` module: the instruction set, for `opcode` and `dis`.

use pyvm_opcodes::{Instruction, Opcode};
use pyvm_vm::prelude::*;
use pyvm_vm::types::Code;

pub static MODULE: NativeModule = NativeModule {
    name: "_opcode",
    doc: "The table of instructions, and their listing.",
    functions: &[Opcodes::functions],
    setup,
    ..NativeModule::EMPTY
};

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    let names: Vec<_> = Opcode::ALL.iter().map(|opcode| thread.value(opcode.name())).collect();
    let roles = |opcode: &Opcode| Tuple::new(thread, opcode.roles().map(|role| thread.value(format!("{role:?}"))));
    let roles: Vec<Value> = Opcode::ALL.iter().map(|opcode| roles(opcode).into()).collect();
    let comparisons = Tuple::new(thread, ["<", "<=", "==", "!=", ">", ">="].map(|symbol| thread.value(symbol)));
    module.dict.define(thread, "opname", names);
    module.dict.define(thread, "roles", roles);
    module.dict.define(thread, "cmp_op", comparisons);
    module.dict.define(thread, "INSTRUCTION_SIZE", Instruction::SIZE);
    module.dict.define(thread, "ENABLE_SPECIALIZATION", thread.vm().options.warm_up.is_some());
    Ok(())
}

struct Opcodes;

#[functions("_opcode")]
impl Opcodes {
    /// Return the opcode and the last field of one instruction.
    fn decode(thread: &mut Thread, instruction: &Bytes) -> PyResult<(u8, u32)> {
        let decoded = instruction.as_slice().try_into().ok().and_then(|bytes| Instruction::from_bytes(bytes).ok());
        decoded
            .map(|decoded| (decoded.opcode as u8, decoded.c))
            .ok_or_else(|| raise!(thread, ValueError, "not an instruction"))
    }

    /// Return the instructions of a code object, and of those inside it, as text.
    fn listing(thread: &mut Thread, code: &Code) -> PyResult<String> {
        pyvm_opcodes::disassemble(&code.to_image(thread)?)
            .map_err(|error| raise!(thread, ValueError, "bad bytecode: {error}"))
    }
}
