//! Functions, objects and fields that a host program defines while it runs. The `pyvm` crate's API builds on these.

mod field;
mod function;
mod object;

pub use field::{HostField, Number};
pub use function::{Description, Direct, HostFunction, HostMethod};
pub use object::{HostKind, HostObject, Standing};
