//! Tests of the compiler through its public interface.

mod constants;
mod errors;
mod library;
mod limits;
mod listings;
mod rules;
mod verifier;

use pyvm_compiler::{Mode, Options, SyntaxError, compile};

/// The listing of a module, whose code is checked on the way.
fn listing(source: &str) -> String {
    listing_with(source, Mode::Exec, &Options::default())
}

fn listing_with(source: &str, mode: Mode, options: &Options) -> String {
    let image = compile(source, mode, options).unwrap().image;
    rules::check(&image).unwrap();
    pyvm_opcodes::disassemble(&image).unwrap()
}

fn error(source: &str) -> SyntaxError {
    compile(source, Mode::Exec, &Options::default()).expect_err("the source compiles")
}
