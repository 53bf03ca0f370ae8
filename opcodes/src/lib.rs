//! The instruction set as data, and the code format that the compiler writes and the VM reads.
#![forbid(unsafe_code)]

mod code;
mod image;
mod instruction;
mod opcode;
mod position;
mod selector;
mod wire;

pub use code::*;
pub use image::*;
pub use instruction::*;
pub use opcode::*;
pub use selector::*;
pub use wire::Malformed;
