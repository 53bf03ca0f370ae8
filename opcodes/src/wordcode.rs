//! Instructions as `co_code` shows them.
//!
//! Tools such as coverage walk `co_code` in units of two bytes, an opcode and its argument, and follow its
//! unconditional jumps. So an instruction's operands ride in `CACHE` units after it, which they know to skip, and a
//! `JUMP` holds its distance in units, with the upper bytes in `EXTENDED_ARG`s before it.

use crate::{Instruction, Malformed, Opcode};

/// The opcodes that exist only in `co_code`.
pub const JUMP_BACKWARD: u8 = 253;
pub const CACHE: u8 = 254;
pub const EXTENDED_ARG: u8 = 255;

const UNITS: usize = Instruction::SIZE / 2;
const MALFORMED: Malformed = Malformed("co_code is malformed");

type Units = [[u8; 2]; UNITS];

fn show(index: usize, Instruction { opcode, x, accesses, a, b, c }: Instruction) -> Units {
    let mut units = [[CACHE, 0]; UNITS];
    if opcode == Opcode::JUMP {
        let (target, next) = (c as usize, index + 1);
        let distance = ((target.abs_diff(next) * UNITS) as u32).to_be_bytes();
        units[..4].copy_from_slice(&distance.map(|byte| [EXTENDED_ARG, byte]));
        units[3][0] = if target < next { JUMP_BACKWARD } else { opcode as u8 };
        return units;
    }
    // A tracer knows a suspended delegation by the unit after `f_lasti`. That instruction has no accesses to show.
    let start = usize::from(opcode == Opcode::YIELD_FROM);
    units[0] = [EXTENDED_ARG, 0];
    units[start] = [opcode as u8, x];
    let operands = a.to_le_bytes().into_iter().chain(b.to_le_bytes()).chain(c.to_le_bytes()).chain([accesses]);
    units[start + 1..].iter_mut().zip(operands).for_each(|(unit, byte)| unit[1] = byte);
    units
}

fn read(index: usize, units: &Units) -> Result<Instruction, Malformed> {
    let start = units.iter().take(3).take_while(|unit| unit[0] == EXTENDED_ARG).count();
    let arguments = units.map(|unit| unit[1]);
    let instruction = if start == 3 {
        let distance = u32::from_be_bytes([0, 1, 2, 3].map(|place| arguments[place])) as usize / UNITS;
        let target =
            if units[3][0] == JUMP_BACKWARD { (index + 1).wrapping_sub(distance) } else { index + 1 + distance };
        Instruction { c: target.try_into().map_err(|_| MALFORMED)?, ..Instruction::new(Opcode::JUMP) }
    } else {
        let [x, a0, a1, b0, b1, c0, c1, c2, c3, accesses] =
            std::array::from_fn(|place| arguments.get(start + place).copied().unwrap_or(0));
        let (a, b, c) =
            (u16::from_le_bytes([a0, a1]), u16::from_le_bytes([b0, b1]), u32::from_le_bytes([c0, c1, c2, c3]));
        Instruction { opcode: Opcode::from_byte(units[start][0])?, x, accesses, a, b, c }
    };
    if show(index, instruction) == *units { Ok(instruction) } else { Err(MALFORMED) }
}

pub fn encode(instructions: &[Instruction]) -> Vec<u8> {
    let units = instructions.iter().enumerate().map(|(index, &instruction)| show(index, instruction));
    units.collect::<Vec<_>>().into_flattened().into_flattened()
}

pub fn decode(bytes: &[u8]) -> Result<Vec<Instruction>, Malformed> {
    if !bytes.len().is_multiple_of(Instruction::SIZE) {
        return Err(MALFORMED);
    }
    bytes.as_chunks().0.as_chunks().0.iter().enumerate().map(|(index, units)| read(index, units)).collect()
}
