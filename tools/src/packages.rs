//! `cargo xtask packages`: the share of other packages' own tests that pyvm passes, out of those that CPython does.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::process::succeed;
use crate::reference::Reference;
use crate::suites::{self, Outcome, Score, Session};
use crate::workspace::tool_path;

const PACKAGES: &str = include_str!("../packages/packages.toml");

#[derive(clap::Args)]
pub struct Options {
    /// Packages from tools/packages/packages.toml [default: all]
    #[arg(value_name = "PACKAGE")]
    names: Vec<String>,
    #[command(flatten)]
    suites: suites::Options,
}

struct Package {
    name: &'static str,
    /// Its table, which only the Python programs beside the file parse.
    settings: &'static str,
}

fn select(names: &[String]) -> Result<Vec<Package>> {
    let all = || PACKAGES.split("\n[").skip(1).filter_map(|table| table.split_once("]\n"));
    for name in names {
        ensure!(all().any(|package| package.0 == name), "no package is called {name}");
    }
    let wanted = all().filter(|package| names.is_empty() || names.iter().any(|name| name == package.0));
    Ok(wanted.map(|(name, settings)| Package { name, settings: settings.trim() }).collect())
}

impl Package {
    /// The folder with the package's source, its site folder and CPython's results, for as long as its settings last.
    fn fetch(&self, reference: &Reference) -> Result<PathBuf> {
        let releases = reference.releases();
        let folder = releases.join(format!("{}-{}", self.name, suites::fingerprint(self.settings.as_bytes())));
        if !folder.exists() {
            fs::create_dir_all(&releases)?;
            let partial = tempfile::tempdir_in(&releases)?;
            succeed(
                Command::new(reference.cpython())
                    .arg(tool_path("packages/fetch.py"))
                    .arg(self.name)
                    .arg(partial.path()),
            )?;
            fs::rename(&partial, &folder)?;
        }
        Ok(folder)
    }

    /// Runs the tests in a virtual environment, where the programs that they start find the same packages.
    fn test(
        &self,
        folder: &Path,
        interpreter: &Path,
        options: &[String],
        time_limit: Duration,
        output: &File,
    ) -> Result<Outcome> {
        let environment = tempfile::tempdir()?;
        succeed(Command::new(interpreter).args(["-m", "venv", "--without-pip"]).arg(environment.path()))?;
        for library in fs::read_dir(environment.path().join("lib"))? {
            let site = library?.path().join("site-packages");
            fs::remove_dir(&site)?;
            symlink(folder.join("site"), site)?;
        }
        let session = Session {
            interpreter: &environment.path().join("bin/python"),
            options,
            runner: "packages/run_suite.py",
            search_path: None,
            folder: Some(&folder.join("source")),
            time_limit,
        };
        session.run(self.name, output)
    }
}

/// Runs one package's tests for the sake of what pyvm records meanwhile.
pub fn exercise(
    name: &str,
    reference: &Reference,
    pyvm: &Path,
    options: &[String],
    time_limit: Duration,
) -> Result<()> {
    for package in select(&[name.to_owned()])? {
        let outcome = package.test(&package.fetch(reference)?, pyvm, options, time_limit, &tempfile::tempfile()?)?;
        ensure!(outcome.faults.is_empty() && !outcome.passed.is_empty(), "the tests of {name} did not run");
    }
    Ok(())
}

pub fn run(Options { names, suites }: &Options) -> Result<()> {
    let (packages, reference, pyvm) = (select(names)?, Reference::open()?, suites.pyvm()?);
    suites.run("packages", &pyvm, &packages, |package, outputs| {
        let folder = package.fetch(&reference)?;
        let expected = suites::baseline(&folder.join("baseline"), |output| {
            package.test(&folder, &reference.cpython(), &[], suites.baseline_time_limit(), output)
        })?;
        ensure!(!expected.is_empty(), "CPython passes nothing of {}; see {}", package.name, folder.display());
        let output = File::create(outputs.join(format!("{}.txt", package.name)))?;
        let outcome = package.test(&folder, &pyvm, &suites.pyvm_options(), suites.time_limit(), &output)?;
        Ok(Score::new(None, package.name, expected, outcome))
    })
}
