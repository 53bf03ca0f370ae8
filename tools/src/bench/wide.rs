//! `cargo xtask bench wide`: a short program for each everyday operation, and how its time grows with its input.

use anyhow::{Context, Result, ensure};

use super::Bench;
use super::contest::{Contest, Interpreter, Run, Summary};
use super::table::{Row, Sample};
use crate::process::{self, Finished};
use crate::workspace::tool_path;

/// A result below this speed is listed again at the end.
const SLOW: f64 = 0.9;

/// Ten times the input may take this many times longer than it should, which leaves room for the processor's caches.
const GROWTH_MARGIN: f64 = 2.5;

/// The driver prints the seconds for the small input, a tenth of the large one and the large one, and then checksums.
fn parse(mut finished: Finished) -> Result<Run<3>> {
    let printed = finished.stdout()?;
    let (times, output) = printed.split_once('\n').context("the driver printed no times")?;
    let times: Vec<f64> = times.split(' ').map(str::parse).collect::<Result<_, _>>()?;
    let times: [f64; 3] = times.try_into().ok().context("the driver did not print three times")?;
    Ok(Run { samples: times.map(|seconds| Sample::of(seconds, &finished)), output: output.to_owned() })
}

/// How many times longer the large input took than a tenth of it: on CPython, and on pyvm.
fn growth(tenth: &Row, large: &Row) -> Option<[f64; 2]> {
    let on = |column: usize| Some(large[column]?.seconds / tenth[column]?.seconds);
    Some([on(0)?, on(1)?])
}

fn grows_too_fast([cpython, pyvm]: [f64; 2]) -> bool {
    pyvm > cpython.max(10.0) * GROWTH_MARGIN
}

pub(super) fn run(bench: &Bench, filter: &str) -> Result<Summary> {
    let packages = bench.reference.pinned_packages()?;
    let drive = |interpreter: &Interpreter, argument: &str| {
        let mut command = interpreter.command();
        command.arg(tool_path("bench/wide/driver.py")).arg(argument).env("PYTHONPATH", &packages);
        process::measure(&mut command, bench.limit)
    };
    let interpreters = bench.interpreters();
    // Listing imports every program, which also fills each interpreter's bytecode cache.
    for interpreter in &interpreters[1..] {
        drive(interpreter, "--list").ok();
    }
    let listing = drive(&interpreters[0], "--list")?.stdout()?;
    let names: Vec<_> = listing.lines().filter(|name| name.contains(filter)).collect();
    ensure!(!names.is_empty(), "nothing in the wide group has {filter:?} in its name");

    let mut contest = Contest::open("wide", interpreters);
    let (mut slow, mut steep) = (Vec::new(), Vec::new());
    for name in &names {
        let [small, tenth, large] = contest.compare(name, 0, bench.runs, |each| parse(drive(each, name)?));
        steep.extend(growth(&tenth, &large).filter(|&growth| grows_too_fast(growth)).map(|growth| (name, growth)));
        for (size, row) in [("small", small), ("large", large)] {
            let label = format!("{name} {size}");
            let speed = row[0].zip(row[1]).map(|(cpython, pyvm)| cpython.seconds / pyvm.seconds);
            contest.add(&label, row);
            slow.extend(speed.filter(|&speed| speed < SLOW).map(|speed| (speed, label)));
        }
    }
    let mut summary = contest.close();

    println!("\n{} of {} results are under {SLOW}x", slow.len(), 2 * names.len());
    slow.sort_by(|left, right| left.0.total_cmp(&right.0));
    for (speed, label) in slow {
        println!("  {speed:.2}x {label}");
    }
    println!("{} of {} programs grow faster than on CPython", steep.len(), names.len());
    for (name, [cpython, pyvm]) in &steep {
        println!("  {name}: ten times the input takes {pyvm:.0} times as long, and {cpython:.0} times on CPython");
    }
    summary.failures += steep.len();
    Ok(summary)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quadratic_time_is_a_fault_only_where_cpython_is_linear() {
        assert!(grows_too_fast([10.0, 95.0]));
        assert!(!grows_too_fast([90.0, 95.0]));
        assert!(!grows_too_fast([2.0, 12.0]));
    }
}
