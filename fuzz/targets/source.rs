//! Any source is refused, or compiles to bytecode that verifies.
#![no_main]

use pyvm_compiler::{Mode, Options, compile};

libfuzzer_sys::fuzz_target!(|source: &str| {
    if let Ok(compiled) = compile(source, Mode::Exec, &Options::default()) {
        pyvm_opcodes::disassemble(&compiled.image).expect("the compiler's bytecode verifies");
    }
});
