//! One instruction and its operands.
//!
//! A frame's registers are its locals (parameters first, free variables last), then its temporaries.
//! The compiler keeps these rules, and the VM relies on them:
//!
//! 1. Every register always holds a word that is safe to read. It is *vacant* when it owns nothing.
//! 2. A temporary is vacant whenever it is written, unless the writing instruction itself takes it.
//!    Writing a local releases its old value, after the new one is in place.
//! 3. An instruction reads all its sources before it writes, and writes nothing if it raises.
//! 4. Only temporaries are taken. No instruction both takes a register and names it as another source.
//! 5. Temporaries form a stack: all that outlive a `try` or `with` body lie below its handler's depth.
//! 6. A local that may be unbound is tested by `CHECK_BOUND` before it is read.
//! 7. At `RETURN_VALUE`, every temporary but the one returned is vacant.

use crate::{Opcode, Role};

/// The index of a register in its frame.
pub type Register = u16;

/// How a [`Role::Source`](crate::Role::Source) operand is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Access {
    /// A register that keeps its value.
    Borrow = 0,
    /// A temporary whose value the instruction consumes, leaving it vacant.
    Take = 1,
    /// An entry of the constant table.
    Constant = 2,
}

/// One of an instruction's three operand fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Field {
    A = 0,
    B = 1,
    C = 2,
}

impl Field {
    pub const ALL: [Field; 3] = [Field::A, Field::B, Field::C];
}

/// A three-address instruction. [`Opcode::roles`] says what each field means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Instruction {
    pub opcode: Opcode,
    /// A small argument: an operator, a count or a flag.
    pub x: u8,
    /// Two bits of [`Access`] a field, with `a` lowest.
    pub accesses: u8,
    pub a: u16,
    pub b: u16,
    pub c: u32,
}

impl Instruction {
    /// The bytes that one instruction takes in `co_code`, and so the step of `f_lasti`.
    pub const SIZE: usize = 20;

    pub const fn new(opcode: Opcode) -> Self {
        Self { opcode, x: 0, accesses: 0, a: 0, b: 0, c: 0 }
    }

    #[inline(always)]
    pub const fn field(&self, field: Field) -> u32 {
        match field {
            Field::A => self.a as u32,
            Field::B => self.b as u32,
            Field::C => self.c,
        }
    }

    #[inline(always)]
    pub const fn access(&self, field: Field) -> Access {
        match (self.accesses >> (2 * field as u8)) & 3 {
            0 => Access::Borrow,
            1 => Access::Take,
            _ => Access::Constant,
        }
    }

    pub const fn set_access(&mut self, field: Field, access: Access) {
        let shift = 2 * field as u8;
        self.accesses = self.accesses & !(3 << shift) | (access as u8) << shift;
    }

    /// How many registers an operand spans: one, unless it starts several or names none.
    #[inline(always)]
    pub const fn width(&self, field: Field) -> u32 {
        use Opcode::*;
        let x = self.x as u32;
        match (self.opcode.roles()[field as usize], self.opcode) {
            (Role::Run, CALL | CALL_KW) => 1 + x,
            (Role::Run, CALL_METHOD | CALL_METHOD_KW | CALL_FUNCTION_EX) => 2 + x,
            (Role::Run, LOAD_SUPER_ATTR | LOAD_SUPER_METHOD) => 3,
            (Role::Run, IMPORT_NAME) | (Role::Place, WITH_EXCEPT_START) => 2,
            (Role::Run, _) | (Role::Dests, UNPACK_SEQUENCE) => self.c,
            (Role::Dests, UNPACK_EX) => self.c.saturating_add(x + 1),
            (Role::Dests, _) => 2,
            (Role::Place, YIELD_VALUE | YIELD_FROM) if matches!(field, Field::C) => x,
            (Role::Source, _) => !matches!(self.access(field), Access::Constant) as u32,
            (Role::Dest | Role::Place, _) => 1,
            (Role::Unused | Role::Name | Role::Constant | Role::Target | Role::Count, _) => 0,
        }
    }
}
