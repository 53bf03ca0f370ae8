//! Runs each program under `tests/programs` and compares what it prints with the `.out` file beside it.

use std::path::{Path, PathBuf};
use std::{fs, process::Command};

fn programs(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let within = |path: PathBuf| if path.is_dir() { programs(&path) } else { vec![path] };
    entries
        .flat_map(within)
        .filter(|path| path.extension().is_some_and(|ending| ending == "py") && path.with_extension("out").exists())
        .collect()
}

fn check_all(options: &[&str]) {
    let programs = programs(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs"));
    assert!(!programs.is_empty());
    let mut failures = Vec::new();
    for program in programs {
        let run = Command::new(env!("CARGO_BIN_EXE_pyvm")).arg("-B").args(options).arg(&program).output().unwrap();
        if !run.status.success() || run.stdout != fs::read(program.with_extension("out")).unwrap() {
            let (printed, errors) = (String::from_utf8_lossy(&run.stdout), String::from_utf8_lossy(&run.stderr));
            failures.push(format!("{} ({}) printed:\n{printed}{errors}", program.display(), run.status));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn with_default_settings() {
    check_all(&[]);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "it takes minutes in an unoptimized build; run it with --release")]
fn without_specialization() {
    check_all(&["-X", "specialize=off"]);
}

#[test]
fn with_every_site_specialized_on_its_first_run() {
    check_all(&["-X", "specialize=eager", "-X", "superinstructions=eager"]);
}
