//! `cargo xtask check`: runs one of the searches for faults in `tools/checks`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::reference::Reference;
use crate::workspace::{build_release, tool_path};

#[derive(clap::Args)]
pub struct Options {
    #[arg(value_parser = ["differential", "callbacks", "damage", "limits", "faults", "soak"])]
    name: String,
    /// Check this binary instead of running `cargo build --release`
    #[arg(long, value_name = "PATH")]
    pyvm: Option<PathBuf>,
    /// The check's own: `--count N` and `--seed N` for the first three, and `--seconds N` for the soak
    #[arg(allow_hyphen_values = true)]
    options: Vec<OsString>,
}

pub fn run(Options { name, pyvm, options }: Options) -> Result<()> {
    let (reference, pyvm) = (Reference::open()?, pyvm.map_or_else(build_release, Ok)?);
    let status = Command::new(reference.cpython())
        .arg("-B")
        .arg(tool_path(&format!("checks/{name}.py")))
        .arg("--pyvm")
        .arg(pyvm)
        .args(options)
        .status()
        .context("cannot run CPython")?;
    ensure!(status.success(), "the {name} check failed");
    Ok(())
}
