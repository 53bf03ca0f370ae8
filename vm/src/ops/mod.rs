//! Python's operations on any value: what `a + b`, `a.b`, `a[b]` and `f(a)` mean.

mod attribute;
mod call;
mod compare;
mod hash;
mod instance;
mod item;
mod iterate;
mod number;
mod text;

pub use attribute::*;
pub use call::*;
pub use compare::*;
pub use hash::*;
pub use instance::*;
pub use item::*;
pub use iterate::*;
pub use number::*;
pub use text::*;
