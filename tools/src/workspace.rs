//! Finds the project's files and builds its release binary.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

/// The path of a file under `tools/`.
pub fn tool_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// The Python files in a folder under `tools/`, by name.
pub fn python_files(folder: &str) -> Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(tool_path(folder))?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "py"));
    files.sort();
    Ok(files)
}

/// Runs a plain `cargo build --release` and returns the path of the binary.
pub fn build_release() -> Result<PathBuf> {
    Ok(build("pyvm")?.join("pyvm"))
}

/// As [`build_release`], for `libpyvm.so`.
pub fn build_library() -> Result<PathBuf> {
    Ok(build("pyvm-capi")?.join("libpyvm.so"))
}

fn build(package: &str) -> Result<PathBuf> {
    let status = Command::new(env!("CARGO"))
        .args(["build", "--release", "--package", package])
        .current_dir(tool_path(".."))
        .status()
        .context("cannot run cargo")?;
    ensure!(status.success(), "cargo build --release failed");

    Ok(target_folder()?.join("release"))
}

/// This program sits in a sibling of `release`, wherever the target folder has been configured to be.
pub fn target_folder() -> Result<PathBuf> {
    Ok(env::current_exe()?.ancestors().nth(2).context("cannot find the target folder")?.to_owned())
}
