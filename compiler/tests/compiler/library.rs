//! Compiles a whole library and checks the code. `PYVM_CORPUS` names another folder to use.

use crate::rules;
use pyvm_compiler::{Mode, Options, compile};
use std::path::{Path, PathBuf};

fn python_files(folder: &Path, files: &mut Vec<PathBuf>) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            python_files(&path, files);
        } else if path.extension().is_some_and(|extension| extension == "py") {
            files.push(path);
        }
    }
}

#[test]
fn every_module_compiles_to_code_that_keeps_the_rules() {
    let folder = std::env::var_os("PYVM_CORPUS").unwrap_or(rustpython_pylib::LIB_PATH.into());
    let mut files = Vec::new();
    python_files(folder.as_ref(), &mut files);
    assert!(!files.is_empty());
    let mut failures = Vec::new();
    for path in files {
        let source = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        let compiled = compile(&source, Mode::Exec, &Options::default()).map_err(|error| error.to_string());
        if let Err(problem) = compiled.and_then(|compiled| rules::check(&compiled.image)) {
            failures.push(format!("{}: {problem}", path.display()));
        }
    }
    assert!(failures.is_empty(), "{} files fail:\n{}", failures.len(), failures.join("\n"));
}
