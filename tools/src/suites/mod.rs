//! Runs test suites on pyvm, and scores it on the cases that CPython passes.

mod known;
mod score;
mod session;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{self, Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

pub use self::score::Score;
pub use self::session::{Outcome, PANICKED, Session};
use crate::workspace::{build_release, tool_path};

#[derive(clap::Args)]
#[group(id = "suites")]
pub struct Options {
    /// Test this binary instead of running `cargo build --release`
    #[arg(long, value_name = "PATH")]
    pyvm: Option<PathBuf>,
    /// Pass an -X option to pyvm
    #[arg(short = 'X', value_name = "OPTION")]
    extra: Vec<String>,
    /// Run this many suites at once [default: one for each processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Count a case as hung after this long
    #[arg(long, value_name = "SECONDS", default_value = "120")]
    time_limit: NonZeroU32,
    /// Bring known-failures.txt up to date, giving each new failure its error as the reason
    #[arg(long)]
    update: bool,
}

impl Options {
    /// The binary to test, which is built unless one was named.
    pub fn pyvm(&self) -> Result<PathBuf> {
        let pyvm = path::absolute(self.pyvm.clone().map_or_else(build_release, Ok)?)?;
        ensure!(pyvm.is_file(), "{} is not a file", pyvm.display());
        Ok(pyvm)
    }

    pub fn pyvm_options(&self) -> Vec<String> {
        self.extra.iter().map(|option| format!("-X{option}")).collect()
    }

    pub fn time_limit(&self) -> Duration {
        Duration::from_secs(self.time_limit.get().into())
    }

    /// A short limit must not cost CPython cases, since its results are kept.
    pub fn baseline_time_limit(&self) -> Duration {
        self.time_limit().max(Duration::from_secs(120))
    }

    /// Scores each suite, and compares with the known failures in `tools/KIND`. `score` is given the folder, beside
    /// `pyvm`, for what the tests print.
    pub fn run<S: Sync>(
        &self,
        kind: &str,
        pyvm: &Path,
        suites: &[S],
        score: impl Fn(&S, &Path) -> Result<Score> + Sync,
    ) -> Result<()> {
        let outputs = pyvm.with_file_name(kind);
        fs::create_dir_all(&outputs)?;
        println!("What the tests print goes to {}\n", outputs.display());
        let (jobs, next) = (self.jobs.map_or_else(thread::available_parallelism, Ok)?, AtomicUsize::new(0));
        let work = || -> Vec<Result<Score>> {
            let own_share = std::iter::from_fn(|| suites.get(next.fetch_add(1, Ordering::Relaxed)));
            own_share.map(|suite| score(suite, &outputs)).collect()
        };
        let scores = thread::scope(|scope| {
            let workers: Vec<_> = (0..jobs.get()).map(|_| scope.spawn(work)).collect();
            workers.into_iter().flat_map(|worker| worker.join().expect("scoring does not panic")).collect::<Result<_>>()
        })?;
        score::report(scores, &tool_path(kind).join("known-failures.txt"), self.update)
    }
}

/// A name for what is cached, which changes when `inputs` does.
pub fn fingerprint(inputs: &[u8]) -> String {
    let mut hasher = DefaultHasher::new();
    hasher.write(inputs);
    format!("{:016x}", hasher.finish())
}

/// The cases that CPython passes: from the file `cache`, which `run` fills the first time.
pub fn baseline(cache: &Path, run: impl FnOnce(&File) -> Result<Outcome>) -> Result<BTreeSet<String>> {
    if let Ok(cached) = fs::read_to_string(cache) {
        return Ok(cached.lines().map(String::from).collect());
    }
    let folder = cache.parent().context("the cache is in no folder")?;
    fs::create_dir_all(folder)?;
    let output = cache.with_extension("txt");
    let outcome = run(&File::create(&output)?)?;
    ensure!(
        outcome.faults.is_empty() || !outcome.passed.is_empty(),
        "on CPython, {}; see {}",
        outcome.faults.join(", "),
        output.display()
    );
    let file = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&file, Vec::from_iter(outcome.passed.iter().map(String::as_str)).join("\n"))?;
    file.persist(cache)?;
    Ok(outcome.passed)
}
