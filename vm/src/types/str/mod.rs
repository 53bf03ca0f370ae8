//! `str`.

mod build;
mod format;
mod methods;
mod storage;
mod translate;

pub use methods::{AsciiIterator, StrIterator};
pub use storage::{Str, seed_hashes};
