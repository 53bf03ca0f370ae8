//! Opcode profiles and reports, from the counts that the VM hands over.
#![forbid(unsafe_code)]

mod dump;
mod gather;
mod page;
mod report;
mod table;
pub mod timeline;

pub use dump::*;
pub use report::*;
pub use table::percent;
