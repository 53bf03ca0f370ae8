//! `cargo xtask bench`: runs each benchmark on CPython 3.14 and pyvm in turn.

mod chart;
mod contest;
mod echo;
mod embed;
mod parallel;
mod programs;
mod startup;
pub mod suite;
mod table;
mod wide;

use std::fs;
use std::num::NonZeroU32;
use std::path::{self, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use self::contest::{Interpreter, Role, Summary};
use crate::reference::Reference;
use crate::workspace::{build_library, build_release};

/// The groups that are not in `speed-suite.tsv`.
const OWN_GROUPS: [&str; 6] = ["programs", "wide", "startup", "echo", "parallel", "embed"];

#[derive(clap::Args)]
pub struct Options {
    /// Groups (library, kernels, apps, compile, programs, wide, startup, echo, parallel, embed) or benchmarks from
    /// tools/bench/speed-suite.tsv [default: all but embed]
    #[arg(value_name = "GROUP or BENCHMARK")]
    names: Vec<String>,
    /// Of the groups programs and wide, run only what has this text in its name
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    filter: String,
    /// Take the median of this many runs. A figure worth quoting needs three or more
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroU32,
    /// Measure this binary, and the libpyvm.so beside it, instead of running `cargo build --release`
    #[arg(long, value_name = "PATH")]
    pyvm: Option<PathBuf>,
    /// Also measure CPython 3.15 with its JIT on, and PyPy
    #[arg(long)]
    peers: bool,
    /// Draw the groups' means in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Replace the suite's loop counts, to see quickly whether the benchmarks run
    #[arg(long, value_name = "N")]
    loops: Option<NonZeroU32>,
    /// Count a run as failed after this long
    #[arg(long, value_name = "SECONDS", default_value = "120")]
    time_limit: NonZeroU32,
}

/// What every group needs.
struct Bench {
    reference: Reference,
    pyvm: PathBuf,
    has_peers: bool,
    runs: NonZeroU32,
    limit: Duration,
}

impl Bench {
    /// The baseline and pyvm.
    fn pair(&self) -> Vec<Interpreter> {
        let baseline = Interpreter::new("CPython 3.14", Role::Baseline, &self.reference.cpython());
        vec![baseline, Interpreter::new("pyvm", Role::Subject, &self.pyvm)]
    }

    /// The pair, and the peers if they were asked for.
    fn interpreters(&self) -> Vec<Interpreter> {
        let mut interpreters = self.pair();
        if self.has_peers {
            let newest = Interpreter::new("CPython 3.15, JIT", Role::Peer, &self.reference.newest_cpython());
            interpreters.push(Interpreter { environment: &[("PYTHON_JIT", "1")], ..newest });
            interpreters.push(Interpreter::new("PyPy", Role::Peer, &self.reference.pypy()));
        }
        interpreters
    }
}

pub fn run(options: &Options) -> Result<()> {
    let is_named = |group: &str| options.names.iter().any(|name| name == group);
    let is_wanted = |group: &str| options.names.is_empty() || is_named(group);
    let mut names = options.names.clone();
    names.retain(|name| !OWN_GROUPS.contains(&name.as_str()));
    let benchmarks = if options.names.is_empty() || !names.is_empty() { suite::select(&names)? } else { Vec::new() };

    let (runs, limit) = (options.runs, Duration::from_secs(options.time_limit.get().into()));
    let built =
        |build: fn() -> Result<PathBuf>| anyhow::Ok(path::absolute(options.pyvm.clone().map_or_else(build, Ok)?)?);
    if is_named("embed") {
        embed::run(&built(build_library)?.with_file_name(""), runs.get(), limit)?;
        if options.names.len() == 1 {
            return Ok(());
        }
    }
    let pyvm = built(build_release)?;
    ensure!(pyvm.is_file(), "there is no binary at {}", pyvm.display());
    let bench = Bench { reference: Reference::open()?, pyvm, has_peers: options.peers, runs, limit };

    let mut summaries: Vec<Summary> = suite::run(&bench, &benchmarks, options.loops);
    if is_wanted("programs") {
        summaries.extend(programs::run(&bench, &options.filter)?);
    }
    if is_wanted("wide") {
        summaries.push(wide::run(&bench, &options.filter)?);
    }
    if is_wanted("startup") {
        summaries.push(startup::run(&bench)?);
    }
    if is_wanted("echo") {
        summaries.push(echo::run(&bench)?);
    }
    if is_wanted("parallel") {
        parallel::run(&bench.pyvm, runs.get(), limit)?;
    }
    if let Some(file) = &options.chart {
        fs::write(file, chart::draw(&summaries)).with_context(|| format!("cannot write {}", file.display()))?;
    }
    let failures: usize = summaries.iter().map(|summary| summary.failures).sum();
    ensure!(failures == 0, "{failures} of the benchmarks failed");
    Ok(())
}
