//! The interpreter.
//!
//! An instruction is a function from its [operands](context::Cx) to a [`Flow`](flow::Flow). `table` lists them
//! all, and `dispatch` wraps each in handlers. Every instruction keeps these invariants:
//!
//! 1. A typed instruction that misses has changed nothing, so its generic form can start afresh.
//! 2. One that raises leaves its taken operands in their registers, or vacates them. Unwinding releases the rest.
//! 3. An *inline* instruction runs no Python, raises nothing and lends no address on the native stack. Only an
//!    *outlined* one may, and the frame's `ip` is saved before it starts.
//! 4. Python calls Python by linking a frame, never by recursing into Rust. The frame's [`Then`](frame::Then) says
//!    what becomes of its result.
//! 5. After anything is freed, queued finalizers run before the next instruction. Signal handlers, which can
//!    raise, run only at a call or a backward jump.
//!
//! Registers, names and constants are indexed without checks, which the compiler or the verifier has made good.

mod bind;
mod context;
mod dispatch;
mod drain;
mod entry;
mod flow;
pub(crate) mod frame;
mod fusion;
mod generic;
mod leave;
mod operand;
mod profile;
pub(crate) mod resume;
mod roll;
mod routine;
mod specialize;
mod stack;
mod table;
pub mod tracing;
mod typed;
mod variant;

pub(crate) use dispatch::keep_apart;
pub(crate) use drain::ReadAhead;
pub use entry::ReadyCall;
pub(crate) use roll::Routines;
pub(crate) use routine::{Ip, Routine};
pub use specialize::Refusal;
pub(crate) use stack::Stack;
pub use table::Op;
