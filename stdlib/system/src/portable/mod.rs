//! The least of `posix` and `time` that the core of the library needs, on any system that Rust's own library has.

pub mod clocks;
pub mod files;
