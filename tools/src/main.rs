//! The `cargo xtask` command line.

mod bench;
mod handlers;
mod process;
mod reference;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

/// Development commands for pyvm.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Compare pyvm's time and peak memory with CPython 3.14's.
    Bench(bench::Options),
    /// Check that the instruction handlers in a release binary jump to their successors.
    CheckHandlers(handlers::Options),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Bench(options) => bench::run(&options),
        Task::CheckHandlers(options) => handlers::run(options),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}
