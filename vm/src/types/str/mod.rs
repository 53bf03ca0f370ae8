//! `str`.

mod storage;

pub use storage::{Str, seed_hashes};
