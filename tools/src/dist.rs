//! `cargo xtask dist`: a release archive, optimized with a profile of pyvm at work.
//!
//! The profile comes from `tools/tune/programs` and from test suites. No benchmark is among them, so the benchmarks
//! show what other programs gain.

use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::process::{self, succeed};
use crate::reference::Reference;
use crate::workspace::{target_folder, tool_path};
use crate::{conformance, handlers, packages, train};

const TIME_LIMIT: Duration = Duration::from_secs(600);

/// Code that the profile never saw is compiled for size, so these visit the built-in types and native modules.
const TEST_MODULES: &str = "test_abc test_array test_binascii test_bisect test_builtin test_bytes test_codecs \
    test_collections test_complex test_context test_coroutines test_csv test_dataclasses test_decimal test_deque \
    test_dict test_enum test_exceptions test_float test_format test_functools test_generators test_heapq test_int \
    test_itertools test_json test_list test_math test_memoryio test_memoryview test_operator test_ordered_dict \
    test_pathlib test_patma test_pickle test_random test_re test_set test_sort test_str test_struct test_tuple \
    test_xml_etree_c";
const PACKAGES: [&str; 4] = ["jinja2", "more-itertools", "pyyaml", "click"];

/// The tests run for longer than the programs, but are less like what users run.
const PROGRAM_WEIGHT: u32 = 10;

#[derive(clap::Args)]
pub struct Options {
    /// Pack the pyvm, libpyvm.so and libpyvm.a in this folder instead of building them
    #[arg(long, value_name = "FOLDER")]
    built: Option<PathBuf>,
}

/// What `rustc -vV` says after `label`.
fn compiler_fact(label: &str) -> Result<String> {
    let facts = process::measure(Command::new("rustc").arg("-vV"), TIME_LIMIT)?.stdout()?;
    let fact = facts.lines().find_map(|line| line.strip_prefix(label));
    Ok(fact.with_context(|| format!("rustc -vV does not give {label:?}"))?.to_owned())
}

struct Build {
    folder: PathBuf,
    platform: String,
}

impl Build {
    /// Builds a package with one more option for the compiler, and returns the folder of the results.
    fn compile(&self, package: &str, option: &str, profile: &Path) -> Result<PathBuf> {
        // A profile of indirect calls would have LLVM merge the handlers that often follow each other.
        let flags = serde_json::json!([format!("-C{option}={}", profile.display()), "-Cllvm-args=-disable-vp"]);
        let mut cargo = Command::new(env!("CARGO"));
        // Naming the target keeps the flags away from build scripts.
        cargo.args(["build", "--release", "--locked", "--package", package, "--target", &self.platform]);
        cargo.arg("--target-dir").arg(&self.folder).current_dir(tool_path(".."));
        // These are added to the flags in `.cargo/config.toml`, which either variable would replace.
        cargo.arg("--config").arg(format!("target.{}.rustflags={flags}", self.platform));
        succeed(cargo.env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS"))?;
        Ok(self.folder.join(&self.platform).join("release"))
    }

    fn with_profile(&self) -> Result<PathBuf> {
        let (reference, llvm) = (Reference::open()?, compiler_fact("LLVM version: ")?);
        let merger = reference.llvm_tools(llvm.split('.').next().unwrap_or_default())?.join("llvm-profdata");
        let counts = self.folder.join("counts");
        let pyvm = self.compile("pyvm", "profile-generate", &counts)?.join("pyvm");
        let record = |name: &str, work: fn(&Path, &Reference) -> Result<()>| {
            eprintln!("Profiling the {name}");
            let profile = self.folder.join(format!("{name}.profdata"));
            empty(&counts)?;
            work(&pyvm, &reference)?;
            succeed(Command::new(&merger).arg("merge").arg(&counts).arg("--output").arg(&profile))?;
            anyhow::Ok(profile)
        };
        let (programs, tests) = (record("programs", run_programs)?, record("tests", run_tests)?);
        let (profile, weighted) =
            (self.folder.join("pyvm.profdata"), format!("--weighted-input={PROGRAM_WEIGHT},{}", programs.display()));
        succeed(Command::new(&merger).args(["merge", &weighted]).arg(tests).arg("--output").arg(&profile))?;

        let built = self.compile("pyvm", "profile-use", &profile)?;
        if cfg!(target_arch = "x86_64") {
            handlers::check(&built.join("pyvm"))?;
        }
        self.compile("pyvm-capi", "profile-use", &profile)
    }
}

fn empty(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(fs::create_dir_all(folder)?)
}

fn run_programs(pyvm: &Path, _: &Reference) -> Result<()> {
    let (mut programs, scratch) = (train::programs()?, tempfile::tempdir()?);
    programs.extend([tool_path("layout.py"), tool_path("dist/services.py"), tool_path("dist/documents.py")]);
    for program in programs {
        let mut command = Command::new(pyvm);
        command.arg(&program).env_remove("PYTHONUNBUFFERED").env_remove("PYTHONDONTWRITEBYTECODE");
        if program.ends_with("layout.py") {
            command.arg(scratch.path()).current_dir(tool_path("")).env("PYTHONPATH", ".");
        }
        process::measure(&mut command, TIME_LIMIT).with_context(|| format!("{} failed", program.display()))?;
    }
    Ok(())
}

fn run_tests(pyvm: &Path, reference: &Reference) -> Result<()> {
    conformance::exercise(TEST_MODULES.split(' '), reference, pyvm, TIME_LIMIT)?;
    PACKAGES.iter().try_for_each(|name| packages::exercise(name, reference, pyvm, &[], TIME_LIMIT))
}

/// Lays out an installation in `root`.
fn assemble(built: &Path, root: &Path, platform: &str) -> Result<()> {
    empty(root)?;
    let mut make = Command::new("make");
    make.args(["--silent", "--directory"]).arg(tool_path("../capi")).args(["install", "DESTDIR="]);
    succeed(make.arg(format!("PREFIX={}", root.display())).arg(format!("BUILT={}", built.display())))?;
    for folder in ["bin", "examples"] {
        fs::create_dir(root.join(folder))?;
    }
    fs::copy(built.join("pyvm"), root.join("bin/pyvm"))?;
    for file in ["LICENSE", "examples/host.c"] {
        fs::copy(tool_path("..").join(file), root.join(file))?;
    }
    let mut notices = Command::new(root.join("bin/pyvm"));
    succeed(notices.arg(tool_path("dist/notices.py")).args([env!("CARGO"), platform]).arg(root.join("licenses")))
}

pub fn run(options: Options) -> Result<()> {
    let build = Build { folder: target_folder()?.join("dist"), platform: compiler_fact("host: ")? };
    let built = path::absolute(options.built.map_or_else(|| build.with_profile(), Ok)?)?;
    let name = format!("pyvm-{}-{}", env!("CARGO_PKG_VERSION"), build.platform);
    assemble(&built, &build.folder.join(&name), &build.platform)?;
    let (archive, mut tar) = (format!("{name}.tar.gz"), Command::new("tar"));
    tar.args(["--create", "--gzip", "--sort=name", "--owner=0", "--group=0", "--file", &archive, &name]);
    succeed(tar.current_dir(&build.folder))?;
    println!("{}", build.folder.join(archive).display());
    Ok(())
}
