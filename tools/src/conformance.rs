//! `cargo xtask conformance`: the share of CPython's tests that pyvm passes, out of those that CPython does.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::reference::Reference;
use crate::suites::{self, PANICKED, Score, Session};

const MODULES: &str = include_str!("../conformance/modules.tsv");
const RUNNER: &[u8] = include_bytes!("../conformance/run_module.py");

#[derive(clap::Args)]
pub struct Options {
    /// Groups (language, builtins, runtime, library, system) or modules from tools/conformance/modules.tsv [default: all]
    #[arg(value_name = "GROUP or MODULE")]
    names: Vec<String>,
    /// Run pyvm under valgrind, and count an error that it finds as a crash
    #[arg(long)]
    valgrind: bool,
    #[command(flatten)]
    suites: suites::Options,
}

fn select(names: &[String]) -> Result<Vec<(&'static str, &'static str)>> {
    let all = || MODULES.lines().skip(1).filter_map(|line| line.split_once('\t'));
    for name in names {
        ensure!(all().any(|(group, module)| name == group || name == module), "no group or module is called {name}");
    }
    Ok(all()
        .filter(|&(group, module)| names.is_empty() || names.iter().any(|name| name == group || name == module))
        .collect())
}

/// Copies pyvm into `prefix`, with the `test` package where child processes that ignore `PYTHONPATH` find it.
fn install(pyvm: &Path, prefix: &Path, reference: &Reference) -> Result<PathBuf> {
    let (programs, packages) = (prefix.join("bin"), prefix.join("lib/pyvm3.14/site-packages"));
    fs::create_dir_all(&programs)?;
    fs::create_dir_all(&packages)?;
    fs::copy(pyvm, programs.join("pyvm"))?;
    std::os::unix::fs::symlink(reference.test_suite().join("test"), packages.join("test"))?;
    Ok(programs.join("pyvm"))
}

/// Runs some modules for the sake of what pyvm records meanwhile.
pub fn exercise<'a>(
    modules: impl Iterator<Item = &'a str>,
    reference: &Reference,
    pyvm: &Path,
    time_limit: Duration,
) -> Result<()> {
    let (runner, test_suite) = ("conformance/run_module.py", reference.test_suite());
    let session =
        Session { interpreter: pyvm, options: &[], runner, search_path: Some(&test_suite), folder: None, time_limit };
    for module in modules {
        let outcome = session.run(module, &tempfile::tempfile()?)?;
        ensure!(outcome.faults.is_empty() && !outcome.passed.is_empty(), "{module} did not run: {:?}", outcome.faults);
    }
    Ok(())
}

pub fn run(Options { names, valgrind, suites }: &Options) -> Result<()> {
    let (modules, reference, pyvm) = (select(names)?, Reference::open()?, suites.pyvm()?);
    let (prefix, cpython, test_suite) = (tempfile::tempdir()?, reference.cpython(), reference.test_suite());
    let (installed, mut options) = (install(&pyvm, prefix.path(), &reference)?, suites.pyvm_options());
    if *valgrind {
        options
            .splice(..0, ["--quiet".into(), format!("--error-exitcode={PANICKED}"), installed.display().to_string()]);
    }
    let on_pyvm = Session {
        interpreter: if *valgrind { Path::new("valgrind") } else { &installed },
        options: &options,
        runner: "conformance/run_module.py",
        search_path: Some(&test_suite),
        folder: None,
        time_limit: suites.time_limit(),
    };
    let on_cpython =
        Session { interpreter: &cpython, options: &[], time_limit: suites.baseline_time_limit(), ..on_pyvm };
    let baselines = reference.baselines().join(suites::fingerprint(RUNNER));
    suites.run("conformance", &pyvm, &modules, |&(group, module), outputs| {
        let expected = suites::baseline(&baselines.join(module), |output| on_cpython.run(module, output))?;
        let outcome = on_pyvm.run(module, &File::create(outputs.join(format!("{module}.txt")))?)?;
        Ok(Score::new(Some(group), module, expected, outcome))
    })
}
