//! `cargo xtask bench`: runs each benchmark on CPython 3.14 and pyvm in turn.

mod embed;
mod parallel;
pub mod suite;
mod table;

use std::env;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use self::suite::{Benchmark, Workload};
use self::table::{Row, Sample};
use crate::process;
use crate::reference::Reference;
use crate::workspace::{build_library, build_release, tool_path};

/// Start-up takes milliseconds, so a steady median of it takes this many times more runs.
const STARTUP_RUN_FACTOR: u32 = 10;

#[derive(clap::Args)]
pub struct Options {
    /// Groups (library, kernels, apps, compile, startup, parallel, embed) or benchmarks from tools/bench/speed-suite.tsv
    /// [default: all but embed]
    #[arg(value_name = "GROUP or BENCHMARK")]
    names: Vec<String>,
    /// Take the median of this many runs. A figure worth quoting needs three or more
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroU32,
    /// Measure this binary, and the libpyvm.so beside it, instead of running `cargo build --release`
    #[arg(long, value_name = "PATH")]
    pyvm: Option<PathBuf>,
    /// Also measure CPython 3.15 with its JIT on, and PyPy
    #[arg(long)]
    peers: bool,
    /// Replace the suite's loop counts, to see quickly whether the benchmarks run
    #[arg(long, value_name = "N")]
    loops: Option<NonZeroU32>,
    /// Count a run as failed after this long
    #[arg(long, value_name = "SECONDS", default_value = "120")]
    time_limit: NonZeroU32,
}

struct Interpreter {
    name: &'static str,
    path: PathBuf,
    environment: &'static [(&'static str, &'static str)],
}

struct Bench<'a> {
    options: &'a Options,
    reference: Reference,
    /// The baseline comes first.
    interpreters: Vec<Interpreter>,
}

pub fn run(options: &Options) -> Result<()> {
    let is_named = |group: &str| options.names.iter().any(|name| name == group);
    let mut names = options.names.clone();
    names.retain(|name| name != "embed" && name != "parallel");
    if options.names.is_empty() || !names.is_empty() {
        run_suite(options, &names)?;
    }
    let binary =
        |build: fn() -> Result<PathBuf>| anyhow::Ok(std::path::absolute(options.pyvm.clone().map_or_else(build, Ok)?)?);
    let (runs, limit) = (options.runs.get(), Duration::from_secs(options.time_limit.get().into()));
    if options.names.is_empty() || is_named("parallel") {
        parallel::run(&binary(build_release)?, runs, limit)?;
    }
    if is_named("embed") {
        embed::run(&binary(build_library)?.with_file_name(""), runs, limit)?;
    }
    Ok(())
}

fn run_suite(options: &Options, names: &[String]) -> Result<()> {
    let benchmarks = suite::select(names)?;
    let bench = Bench::new(options)?;
    let mut failures = 0;
    for group in benchmarks.chunk_by(|left, right| left.group == right.group) {
        table::print_heading(group[0].group, bench.interpreters.iter().map(|interpreter| interpreter.name));
        let mut rows = Vec::new();
        for benchmark in group {
            let row = bench.compare(benchmark);
            table::print_row(&benchmark.label(), &row);
            failures += usize::from(row.iter().any(Option::is_none));
            rows.push(row);
        }
        table::print_summary(&rows, bench.interpreters.len());
    }
    ensure!(failures == 0, "{failures} of {} benchmarks failed", benchmarks.len());
    Ok(())
}

impl<'a> Bench<'a> {
    fn new(options: &'a Options) -> Result<Self> {
        let pyvm = options.pyvm.clone().map_or_else(build_release, Ok)?;
        ensure!(pyvm.is_file(), "there is no binary at {}", pyvm.display());
        let reference = Reference::open()?;
        let mut interpreters = vec![
            Interpreter { name: "CPython 3.14", path: reference.cpython(), environment: &[] },
            Interpreter { name: "pyvm", path: std::path::absolute(pyvm)?, environment: &[] },
        ];
        if options.peers {
            let environment = &[("PYTHON_JIT", "1")];
            interpreters.push(Interpreter { name: "CPython 3.15, JIT", path: reference.newest_cpython(), environment });
            interpreters.push(Interpreter { name: "PyPy", path: reference.pypy(), environment: &[] });
        }
        Ok(Self { options, reference, interpreters })
    }

    /// The interpreters take turns, so that a change in the machine's speed falls on all of them alike.
    fn compare(&self, benchmark: &Benchmark) -> Row {
        let factor = if matches!(benchmark.workload, Workload::Startup) { STARTUP_RUN_FACTOR } else { 1 };
        let mut results = vec![Some(Vec::new()); self.interpreters.len()];
        for _ in 0..self.options.runs.get().saturating_mul(factor) {
            for (interpreter, result) in self.interpreters.iter().zip(&mut results) {
                let Some(samples) = result else { continue };
                match self.sample(benchmark, interpreter) {
                    Ok(sample) => samples.push(sample),
                    Err(error) => {
                        let reason = format!("{error:#}").trim_end().replace('\n', "\n    ");
                        eprintln!("{} failed on {}: {reason}", benchmark.label(), interpreter.name);
                        *result = None;
                    }
                }
            }
        }
        results.iter().map(|samples| samples.as_deref().map(Sample::median)).collect()
    }

    fn sample(&self, benchmark: &Benchmark, interpreter: &Interpreter) -> Result<Sample> {
        let limit = Duration::from_secs(self.options.time_limit.get().into());
        let mut command = Command::new(&interpreter.path);
        command.envs(interpreter.environment.iter().copied());
        benchmark.set_up(&mut command, &self.reference, self.options.loops)?;
        let finished = process::measure(&mut command, limit)?;
        let seconds = match benchmark.workload {
            Workload::CompileLibrary => {
                let printed = &finished.stdout_tail;
                printed.parse().with_context(|| format!("expected a time in seconds, not {printed:?}"))?
            }
            Workload::Pyperformance { .. } | Workload::Startup => finished.elapsed.as_secs_f64(),
        };
        Ok(Sample { seconds, peak_mib: finished.peak_bytes as f64 / f64::from(1 << 20) })
    }
}

impl Benchmark {
    /// Has `command`, an interpreter with its own options, run this. `loops` replaces the suite's count.
    pub fn set_up(&self, command: &mut Command, reference: &Reference, loops: Option<NonZeroU32>) -> Result<()> {
        // With these set, an interpreter would be timed while it recompiles its imports or writes unbuffered.
        command.env_remove("PYTHONDONTWRITEBYTECODE").env_remove("PYTHONUNBUFFERED");
        match self.workload {
            Workload::Pyperformance { loops: usual, arguments } => command
                .arg(reference.benchmarks().join(format!("bm_{}/run_benchmark.py", self.name)))
                .args(arguments.split_whitespace())
                .env("BENCH_LOOPS", loops.map_or(usual, NonZeroU32::get).to_string())
                .env("PYTHONPATH", env::join_paths([tool_path("bench/stand_in"), reference.packages()])?),
            Workload::CompileLibrary => {
                command.arg(tool_path("bench/compile_library.py")).arg(reference.cpython_library())
            }
            Workload::Startup => command.args(["-c", "pass"]),
        };
        Ok(())
    }
}
