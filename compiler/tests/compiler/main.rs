//! Tests of the compiler through its public interface.

mod library;
mod rules;
