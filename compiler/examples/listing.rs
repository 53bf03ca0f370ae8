//! Prints the bytecode of the Python source on standard input.

use pyvm_compiler::{Mode, Options, compile};
use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let compiled = compile(&std::io::read_to_string(std::io::stdin())?, Mode::Exec, &Options::default())?;
    print!("{}", pyvm_opcodes::disassemble(&compiled.image)?);
    Ok(())
}
