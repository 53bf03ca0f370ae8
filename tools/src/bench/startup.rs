//! `cargo xtask bench startup`: an empty program, and ten commands whose time is mostly imports.

use std::num::NonZeroU32;

use anyhow::Result;

use super::Bench;
use super::contest::{Contest, Interpreter, Role, Run, Summary};
use super::table;
use crate::process;
use crate::workspace::tool_path;

/// Each one's label and arguments. They run in `tools/bench/startup`.
const COMMANDS: [(&str, &str); 10] = [
    ("pip --version", "-m pip --version"),
    ("pip list", "-m pip list"),
    ("django --version", "-m django --version"),
    ("pytest --version", "-m pytest --version"),
    ("pygments a.py", "-m pygments a.py"),
    ("sphinx --version", "sphinx_version.py"),
    ("Flask request", "flask_request.py"),
    ("SymPy expansion", "sympy_expansion.py"),
    ("NetworkX path", "networkx_path.py"),
    ("Rich line", "rich_line.py"),
];

/// These fill the bytecode caches, and teach the adaptive mode.
const WARM_UPS: u32 = 3;

/// The empty program takes milliseconds, so a steady median of it takes this many times more runs.
const EMPTY_RUN_FACTOR: NonZeroU32 = NonZeroU32::new(10).unwrap();

pub(super) fn run(bench: &Bench) -> Result<Summary> {
    let (packages, traces) = (bench.reference.pinned_packages()?, tempfile::tempdir()?);
    let lazy = Interpreter::new("CPython 3.15, lazy", Role::Peer, &bench.reference.newest_cpython());
    let adaptive = Interpreter::new("pyvm, adaptive", Role::Subject, &bench.pyvm);
    let mut interpreters = bench.pair();
    interpreters.push(Interpreter { environment: &[("PYVM_IMPORTS", "adaptive")], ..adaptive });
    interpreters.push(Interpreter { options: &["-X", "lazy_imports=all"], ..lazy });

    let run = |interpreter: &Interpreter, arguments: &str| {
        let mut command = interpreter.command();
        command.args(arguments.split(' ')).current_dir(tool_path("bench/startup"));
        command.env("PYTHONPATH", &packages).env("XDG_CACHE_HOME", traces.path());
        Run::whole(process::measure(command.env("PIP_DISABLE_PIP_VERSION_CHECK", "1"), bench.limit)?)
    };
    let mut contest = Contest::open("startup", interpreters);
    let runs = bench.runs.saturating_mul(EMPTY_RUN_FACTOR);
    let [empty] = contest.compare("-c pass", WARM_UPS, runs, |interpreter| run(interpreter, "-c pass"));
    table::print_row("-c pass (not in the mean)", &empty);
    for (label, arguments) in COMMANDS {
        let [row] = contest.compare(label, WARM_UPS, bench.runs, |interpreter| run(interpreter, arguments));
        contest.add(label, row);
    }
    Ok(contest.close())
}
