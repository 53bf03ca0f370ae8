//! The `pyvm` command.
#![cfg_attr(not(test), no_main)]
#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod allocator;
mod command_line;

use pyvm::{Exit, Interpreter};
use std::process;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

/// Rust's own entry would open `/dev/null` in place of a closed standard stream, which Python shows as `None`.
#[allow(unsafe_code)]
#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn main() -> ! {
    allocator::configure();
    #[cfg(target_os = "linux")]
    pyvm_vm::platform::stripe_code();
    let (config, program) = command_line::parse();
    let exit = match Interpreter::start(config) {
        Ok(mut interpreter) => {
            interpreter.keep_memory_reserve();
            let exit = interpreter.run(&program);
            interpreter.finish(exit)
        }
        Err(exit) => exit,
    };
    match exit {
        Exit::Code(code) => process::exit(code),
        #[cfg(feature = "library")]
        Exit::Interrupted => pyvm_stdlib::system::signal::exit_interrupted(),
        #[cfg(not(feature = "library"))]
        Exit::Interrupted => process::exit(130),
    }
}
