//! `str`.

mod build;
mod format;
mod hash;
mod methods;
mod storage;
mod translate;

pub use hash::{hash_algorithm, seed_hashes};
pub use methods::{AsciiIterator, StrIterator};
pub use storage::Str;
