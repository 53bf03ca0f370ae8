//! `cargo xtask bench parallel`: what a second core gains `InterpreterPoolExecutor`.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::process;
use crate::reference::Reference;
use crate::workspace::tool_path;

pub fn run(pyvm: &Path, runs: u32, limit: Duration) -> Result<()> {
    println!("\nparallel: two jobs on InterpreterPoolExecutor");
    for (name, python) in [("CPython 3.14", Reference::open()?.cpython().as_path()), ("pyvm", pyvm)] {
        let mut command = Command::new(python);
        let finished = process::measure(command.arg(tool_path("bench/parallel.py")).arg(runs.to_string()), limit)?;
        println!("{name:14}{}", finished.stdout_tail);
    }
    Ok(())
}
