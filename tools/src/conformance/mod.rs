//! `cargo xtask conformance`: the share of CPython's tests that pyvm passes, out of those that CPython does.

mod known;
mod session;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{self, Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};

use self::known::KnownFailures;
use self::session::Session;
use crate::reference::Reference;
use crate::workspace::{build_release, tool_path};

const MODULES: &str = include_str!("../../conformance/modules.tsv");
const RUNNER: &[u8] = include_bytes!("../../conformance/run_module.py");

#[derive(clap::Args)]
pub struct Options {
    /// Groups (language, builtins, runtime, library, system) or modules from tools/conformance/modules.tsv [default: all]
    #[arg(value_name = "GROUP or MODULE")]
    names: Vec<String>,
    /// Test this binary instead of running `cargo build --release`
    #[arg(long, value_name = "PATH")]
    pyvm: Option<PathBuf>,
    /// Pass an -X option to pyvm
    #[arg(short = 'X', value_name = "OPTION")]
    extra: Vec<String>,
    /// Run this many modules at once [default: one for each processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Count a case as hung after this long
    #[arg(long, value_name = "SECONDS", default_value = "120")]
    time_limit: NonZeroU32,
    /// Bring tools/conformance/known-failures.txt up to date, giving each new failure its error as the reason
    #[arg(long)]
    update: bool,
}

/// How pyvm did on the cases of one module that CPython passes.
struct Score {
    group: &'static str,
    passed: BTreeSet<String>,
    failures: BTreeMap<String, String>,
    faults: Vec<String>,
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

/// The cases that CPython passes, which are cached for as long as the runner stays the same.
fn baseline(reference: &Reference, module: &str, time_limit: Duration) -> Result<BTreeSet<String>> {
    let mut runner = DefaultHasher::new();
    runner.write(RUNNER);
    let folder = reference.baselines().join(format!("{:016x}", runner.finish()));
    if let Ok(cached) = fs::read_to_string(folder.join(module)) {
        return Ok(cached.lines().map(String::from).collect());
    }
    let session =
        Session { interpreter: &reference.cpython(), options: &[], test_suite: &reference.test_suite(), time_limit };
    let outcome = session.run(module, &tempfile::tempfile()?)?;
    ensure!(outcome.faults.is_empty() || !outcome.passed.is_empty(), "on CPython, {}", outcome.faults.join(", "));
    fs::create_dir_all(&folder)?;
    let file = tempfile::NamedTempFile::new_in(&folder)?;
    fs::write(&file, Vec::from_iter(outcome.passed.iter().map(String::as_str)).join("\n"))?;
    file.persist(folder.join(module))?;
    Ok(outcome.passed)
}

fn score(
    reference: &Reference,
    session: &Session,
    outputs: &Path,
    (group, module): (&'static str, &str),
) -> Result<Score> {
    let expected = baseline(reference, module, session.time_limit.max(Duration::from_secs(120)))?;
    let outcome = session.run(module, &File::create(outputs.join(format!("{module}.txt")))?)?;
    let (passed, failed): (BTreeSet<_>, _) = expected.into_iter().partition(|case| outcome.passed.contains(case));
    let reason = |case: &String| {
        outcome.misses.get(case).or(outcome.obstacle.as_ref()).map_or("It was not run.", String::as_str).to_owned()
    };
    let failures: BTreeMap<_, _> = failed.iter().map(|case| (case.clone(), reason(case))).collect();
    println!("{}", row(module, passed.len(), failures.len()));
    Ok(Score { group, passed, failures, faults: outcome.faults })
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

fn row(name: &str, passed: usize, failed: usize) -> String {
    // Rounded down, so that 100% means every case.
    let share = (passed * 1000).checked_div(passed + failed).unwrap_or(1000) as f64 / 10.0;
    format!("{name:<32}{passed:>6} of {:<6}{share:>6.1}%", passed + failed)
}

fn print_section(heading: &str, lines: &[String]) {
    if !lines.is_empty() {
        println!("\n{heading}:\n    {}", lines.join("\n    "));
    }
}

fn report(scores: Vec<Score>, updates: bool) -> Result<()> {
    let (mut groups, mut passed, mut failures, mut faults) =
        (BTreeMap::new(), BTreeSet::new(), BTreeMap::new(), Vec::new());
    for score in scores {
        let group = groups.entry(score.group).or_insert((0, 0));
        *group = (group.0 + score.passed.len(), group.1 + score.failures.len());
        passed.extend(score.passed);
        failures.extend(score.failures);
        faults.extend(score.faults);
    }
    let path = tool_path("conformance/known-failures.txt");
    let mut known = KnownFailures::parse(&fs::read_to_string(&path)?)?;
    print_section("Listed, but now passing", &known.remove_passing(&failures, &passed));
    let mut unlisted = KnownFailures::default();
    let new: BTreeMap<_, _> = failures.clone().into_iter().filter(|(case, _)| !known.covers(case)).collect();
    unlisted.add(&new, &passed);
    print_section(
        "Failing, and not listed",
        &Vec::from_iter(unlisted.to_string().lines().filter(|line| !line.is_empty()).map(String::from)),
    );
    print_section("Crashes and hangs", &faults);
    println!();
    groups.iter().for_each(|(group, &(passed, failed))| println!("{}", row(group, passed, failed)));
    println!("{}", row("all", passed.len(), failures.len()));
    if updates {
        known.add(&failures, &passed);
        fs::write(&path, known.to_string())?;
    }
    ensure!(faults.is_empty(), "crashes and hangs: {}", faults.len());
    ensure!(updates || new.is_empty(), "failures that are not listed: {}", new.len());
    Ok(())
}

pub fn run(options: &Options) -> Result<()> {
    let (modules, reference) = (select(&options.names)?, Reference::open()?);
    let pyvm = path::absolute(options.pyvm.clone().map_or_else(build_release, Ok)?)?;
    ensure!(pyvm.is_file(), "{} is not a file", pyvm.display());
    let outputs = pyvm.with_file_name("conformance");
    fs::create_dir_all(&outputs)?;
    println!("What the tests print goes to {}\n", outputs.display());
    let prefix = tempfile::tempdir()?;
    let session = Session {
        interpreter: &install(&pyvm, prefix.path(), &reference)?,
        options: &Vec::from_iter(options.extra.iter().map(|option| format!("-X{option}"))),
        test_suite: &reference.test_suite(),
        time_limit: Duration::from_secs(options.time_limit.get().into()),
    };
    let (jobs, next) = (options.jobs.map_or_else(thread::available_parallelism, Ok)?, AtomicUsize::new(0));
    let work = || -> Vec<Result<Score>> {
        let own_share = std::iter::from_fn(|| modules.get(next.fetch_add(1, Ordering::Relaxed)));
        own_share.map(|&module| score(&reference, &session, &outputs, module)).collect()
    };
    let scores = thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs.get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("scoring does not panic")).collect::<Result<_>>()
    })?;
    report(scores, options.update)
}
