//! The instruction set as data, and the code format that the compiler writes and the VM reads.
#![forbid(unsafe_code)]

mod code;
mod instruction;
mod opcode;
mod selector;

pub use code::*;
pub use instruction::*;
pub use opcode::*;
pub use selector::*;
