//! The `cargo xtask` command line.
#![deny(unsafe_code)]

mod bench;
mod check;
mod conformance;
mod dist;
mod handlers;
mod layout;
mod packages;
mod process;
mod reference;
mod suites;
mod train;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

/// Development commands for pyvm.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Compare pyvm's time and peak memory with CPython 3.14's.
    Bench(bench::Options),
    /// Run CPython's tests on pyvm, and compare the failures with the list of known ones.
    Conformance(conformance::Options),
    /// Search for crashes, leaks and wrong answers.
    Check(check::Options),
    /// Run the tests of popular packages on pyvm, and compare the failures with the list of known ones.
    Packages(packages::Options),
    /// Check that the instruction handlers in a release binary jump to their successors.
    CheckHandlers(handlers::Options),
    /// Profile the training programs, and pick the superinstructions again.
    Train(train::Options),
    /// List again the functions that the linker puts side by side. Needs valgrind.
    Layout(layout::Options),
    /// Build a profile-guided release archive in target/dist. Needs micromamba.
    Dist(dist::Options),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Bench(options) => bench::run(&options),
        Task::Conformance(options) => conformance::run(&options),
        Task::Check(options) => check::run(options),
        Task::Packages(options) => packages::run(&options),
        Task::CheckHandlers(options) => handlers::run(options),
        Task::Train(options) => train::run(options),
        Task::Layout(options) => layout::run(options),
        Task::Dist(options) => dist::run(options),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}
