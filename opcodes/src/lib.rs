//! The instruction set as data, and the code format that the compiler writes and the VM reads.
#![forbid(unsafe_code)]

mod code;
mod counts;
mod flow;
mod image;
mod instruction;
mod listing;
mod opcode;
mod position;
mod selector;
mod side_table;
mod verify;
mod wire;
pub mod wordcode;

pub use code::*;
pub use counts::*;
pub use image::*;
pub use instruction::*;
pub use listing::{describe, disassemble};
pub use opcode::*;
pub use selector::*;
pub use side_table::SideTable;
pub use verify::verify;
pub use wire::Malformed;
