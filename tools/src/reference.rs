//! The cache of interpreters, benchmarks and tests that pyvm is measured against.

use std::path::{self, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::process::succeed;
use crate::suites::fingerprint;
use crate::workspace::tool_path;

/// The folder that `tools/install` fills.
pub struct Reference {
    root: PathBuf,
}

impl Reference {
    /// Finds the cache, and runs the installer if any part of it is missing.
    pub fn open() -> Result<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let cache = || variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        let root = variable("PYVM_REFERENCE")
            .or_else(|| Some(cache()?.join("pyvm-reference")))
            .context("there is no home folder; set PYVM_REFERENCE to a folder for the downloads")?;
        let reference = Self { root: path::absolute(root)? };
        if !reference.is_complete() {
            reference.install()?;
        }
        Ok(reference)
    }

    fn is_complete(&self) -> bool {
        [self.cpython(), self.newest_cpython(), self.pypy(), self.benchmarks(), self.packages(), self.test_suite()]
            .iter()
            .all(|part| part.exists())
    }

    fn install(&self) -> Result<()> {
        eprintln!("Installing the reference interpreters and benchmarks into {}", self.root.display());
        let status = Command::new(tool_path("install"))
            .env("PYVM_REFERENCE", &self.root)
            .stdout(Stdio::null())
            .status()
            .context("cannot run tools/install")?;
        ensure!(status.success(), "tools/install failed; it needs Debian and micromamba");
        Ok(())
    }

    /// CPython 3.14, the baseline.
    pub fn cpython(&self) -> PathBuf {
        self.root.join("cpython314/bin/python")
    }

    pub fn cpython_library(&self) -> PathBuf {
        self.root.join("cpython314/lib/python3.14")
    }

    pub fn newest_cpython(&self) -> PathBuf {
        self.root.join("cpython315/bin/python")
    }

    pub fn pypy(&self) -> PathBuf {
        self.root.join("pypy/usr/bin/pypy3")
    }

    /// The pyperformance suite: one `bm_NAME` folder for each benchmark.
    pub fn benchmarks(&self) -> PathBuf {
        self.root.join("pyperformance")
    }

    /// The third-party packages that the benchmarks import.
    pub fn packages(&self) -> PathBuf {
        self.root.join("site")
    }

    /// The releases in `tools/bench/packages.txt`, which are fetched on first use.
    pub fn pinned_packages(&self) -> Result<PathBuf> {
        let list = tool_path("bench/packages.txt");
        let folder = self.root.join(format!("pinned-{}", fingerprint(&fs::read(&list)?)));
        if !folder.exists() {
            eprintln!("Installing {} into {}", list.display(), folder.display());
            let (partial, mut pip) = (tempfile::tempdir_in(&self.root)?, Command::new(self.cpython()));
            pip.args(["-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--root-user-action=ignore"]);
            succeed(pip.arg("--target").arg(partial.path()).arg("--requirement").arg(list))?;
            // Every interpreter runs the same code. Only CPython is asked to import uvloop.
            let extensions = ["-name", "*.so", "!", "-path", "./uvloop/*", "-delete"];
            succeed(Command::new("find").arg(".").args(extensions).current_dir(&partial))?;
            fs::rename(&partial, &folder)?;
        }
        Ok(folder)
    }

    /// The folder of LLVM's tools of this major version, which are fetched on first use.
    pub fn llvm_tools(&self, version: &str) -> Result<PathBuf> {
        let prefix = self.root.join(format!("llvm{version}"));
        if !prefix.join("bin/llvm-profdata").exists() {
            let mut micromamba = Command::new("micromamba");
            micromamba.args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"]).arg(&prefix);
            succeed(micromamba.arg(format!("llvm-tools={version}")))?;
        }
        Ok(prefix.join("bin"))
    }

    /// Where the packages whose own tests are run are kept.
    pub fn releases(&self) -> PathBuf {
        self.root.join("releases")
    }

    /// Where the cases that CPython passes are cached.
    pub fn baselines(&self) -> PathBuf {
        self.root.join("baselines")
    }

    /// The folder that holds CPython's `test` package.
    pub fn test_suite(&self) -> PathBuf {
        self.root.join("testsuite")
    }
}
