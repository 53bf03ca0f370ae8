//! `cargo xtask bench embed`: times the same C host on CPython 3.14, Lua 5.4 and pyvm.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::table::Sample;
use crate::process;
use crate::reference::Reference;
use crate::workspace::tool_path;

/// Each case's name in `harness.h`, its label, and its unit with how many of that make a second.
const CASES: [(&str, &str, &str, f64); 6] = [
    ("call_script", "host calls script", "ns", 1e9),
    ("call_host", "script calls host", "ns", 1e9),
    ("call_host_numbers", "  as a number function", "ns", 1e9),
    ("create", "create, run and destroy a VM", "ms", 1e3),
    ("create_and_import", "  with a first import", "ms", 1e3),
    ("pause", "longest frame, with cycles", "ms", 1e3),
];

struct Host {
    program: PathBuf,
    script: PathBuf,
}

fn library_flags(include: &Path, folder: &Path, library: &str) -> Vec<OsString> {
    let (include, folder) = (include.as_os_str(), folder.as_os_str());
    [
        "-I".as_ref(),
        include,
        "-L".as_ref(),
        folder,
        "-Xlinker".as_ref(),
        "-rpath".as_ref(),
        "-Xlinker".as_ref(),
        folder,
        library.as_ref(),
    ]
    .map(OsString::from)
    .into()
}

fn compile(engine: &str, script: &str, flags: &[OsString], work: &Path) -> Result<Host> {
    let (source, program) = (tool_path(&format!("bench/embed/{engine}.c")), work.join(engine));
    let status = Command::new("cc").arg("-O2").arg(source).arg("-o").arg(&program).args(flags).status();
    ensure!(status.context("cannot run cc")?.success(), "cannot build the host for {engine}");
    Ok(Host { program, script: tool_path(&format!("bench/embed/{script}")) })
}

fn build_hosts(libraries: &Path, reference: &Reference, work: &Path) -> Result<[Host; 3]> {
    let cpython = reference.cpython();
    let home = cpython.ancestors().nth(2).context("CPython has no home")?;
    let mut cpython = library_flags(&home.join("include/python3.14"), &home.join("lib"), "-lpython3.14");
    cpython.push(format!("-DPYTHON_HOME={:?}", home.display().to_string()).into());
    let lua =
        Command::new("pkg-config").args(["--cflags", "--libs", "lua5.4"]).output().context("cannot run pkg-config")?;
    ensure!(lua.status.success(), "Lua 5.4 is missing; install liblua5.4-dev");
    let lua: Vec<_> = String::from_utf8(lua.stdout)?.split_whitespace().map(OsString::from).collect();
    let pyvm = library_flags(&tool_path("../capi/include"), libraries, "-lpyvm");
    Ok([
        compile("cpython", "script.py", &cpython, work)?,
        compile("lua", "script.lua", &lua, work)?,
        compile("pyvm", "script.py", &pyvm, work)?,
    ])
}

fn sample(host: &Host, case: &str, limit: Duration) -> Result<Sample> {
    let mut command = Command::new(&host.program);
    // Cargo sets this to folders that may hold an unoptimized libpyvm.
    let finished = process::measure(command.arg(case).arg(&host.script).env_remove("LD_LIBRARY_PATH"), limit)?;
    Ok(Sample::of(finished.stdout_tail.parse()?, &finished))
}

/// `libraries` is the folder of `libpyvm.so`.
pub fn run(libraries: &Path, runs: u32, limit: Duration) -> Result<()> {
    ensure!(libraries.join("libpyvm.so").is_file(), "there is no libpyvm.so in {}", libraries.display());
    let work = tempfile::tempdir()?;
    let hosts = build_hosts(libraries, &Reference::open()?, work.path())?;
    println!(
        "\n{:36}{:>13}{:>10}{:>10}{:>12}{:>8}",
        "embed", "CPython 3.14", "Lua 5.4", "pyvm", "vs CPython", "vs Lua"
    );
    let print_row = |label: &str, unit: &str, [cpython, lua, pyvm]: [f64; 3]| {
        let label = format!("{label} ({unit})");
        println!("{label:36}{cpython:13.2}{lua:10.2}{pyvm:10.2}{:11.2}x{:7.2}x", cpython / pyvm, lua / pyvm);
    };
    for (case, label, unit, scale) in CASES {
        let mut samples: [Vec<Sample>; 3] = Default::default();
        for _ in 0..runs {
            for (host, samples) in hosts.iter().zip(&mut samples) {
                samples.push(sample(host, case, limit).with_context(|| format!("{} {case}", host.program.display()))?);
            }
        }
        let medians = samples.map(|samples| Sample::median(&samples));
        print_row(label, unit, medians.map(|median| median.seconds * scale));
        if case == "pause" {
            print_row("  peak memory", "MiB", medians.map(|median| median.peak_mib));
        }
    }
    Ok(())
}
