//! Runs one suite on one interpreter, starting again after each crash or hang.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::process;
use crate::workspace::tool_path;

#[derive(Default)]
pub struct Outcome {
    pub passed: BTreeSet<String>,
    /// Why each case that ran did not pass.
    pub misses: BTreeMap<String, String>,
    /// The crashes and hangs.
    pub faults: Vec<String>,
    /// Why the cases that never ran did not.
    pub obstacle: Option<String>,
}

pub struct Session<'a> {
    pub interpreter: &'a Path,
    pub options: &'a [String],
    /// The program under `tools/` that runs a suite and logs its cases.
    pub runner: &'a str,
    pub search_path: Option<&'a Path>,
    /// Where to run, if not in an empty folder.
    pub folder: Option<&'a Path>,
    /// How long one case may take.
    pub time_limit: Duration,
}

/// The name of a case as reports show it, which starts with its suite.
fn case_name(suite: &str, id: &str) -> String {
    let id = id.trim_matches(['\'', '"']);
    let id = id.strip_prefix("test.").unwrap_or(id);
    if id.split('.').next() == Some(suite) { id.to_owned() } else { format!("{suite}.{id}") }
}

/// The exit status after a panic, which is also how the checked build reports a leak.
pub const PANICKED: i32 = 101;

impl Session<'_> {
    /// All that the tests print goes to `output`.
    pub fn run(&self, suite: &str, output: &File) -> Result<Outcome> {
        let folder = tempfile::tempdir()?;
        let (log_path, work) = (folder.path().join("log"), folder.path().join("work"));
        fs::create_dir(&work)?;
        let log = File::create(&log_path)?;
        let (mut outcome, mut lines_read) = (Outcome::default(), 0);
        loop {
            let mut command = Command::new(tool_path("conformance/offline"));
            command.arg(self.interpreter).args(self.options).arg(tool_path(self.runner));
            command.arg(suite).arg(&log_path).current_dir(self.folder.unwrap_or(&work)).process_group(0);
            command
                .env_remove("PYTHONPATH")
                .envs(self.search_path.map(|path| ("PYTHONPATH", path)))
                .env_remove("PYTHONUNBUFFERED")
                .env_remove("PYTHONDONTWRITEBYTECODE");
            command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?);
            #[expect(unsafe_code)]
            // SAFETY: `signal` may be called between a fork and an exec. A background job starts with Ctrl-C ignored.
            unsafe {
                command.pre_exec(|| {
                    libc::signal(libc::SIGINT, libc::SIG_DFL);
                    libc::signal(libc::SIGQUIT, libc::SIG_DFL);
                    Ok(())
                })
            };
            let child = command.spawn().context("cannot run tools/conformance/offline")?;
            let status = process::wait_while_growing(child, &log, self.time_limit)?;

            let (text, mut running, mut has_finished) = (fs::read_to_string(&log_path)?, None, false);
            for line in text.lines().skip(lines_read) {
                lines_read += 1;
                let mut fields = line.split('\t');
                let (event, case) = (fields.next(), case_name(suite, fields.next().unwrap_or_default()));
                let reason = fields.next().unwrap_or_default().to_owned();
                match event {
                    Some("start") => running = Some(case),
                    Some("pass") => drop(outcome.passed.insert(case)),
                    Some("miss") => drop(outcome.misses.entry(case).or_insert(reason)),
                    Some("obstacle") => outcome.obstacle = Some(reason),
                    _ => has_finished = true,
                }
            }
            let fault = match status {
                Some(status) if has_finished && status.code().is_some_and(|code| code != PANICKED) => {
                    return Ok(outcome);
                }
                Some(status) => format!("crashed ({status})"),
                None => format!("hung for {:?}", self.time_limit),
            };
            let Some(case) = running.filter(|_| !has_finished) else {
                outcome.faults.push(format!("{suite} {fault} outside its cases"));
                outcome.obstacle.get_or_insert(fault);
                return Ok(outcome);
            };
            outcome.faults.push(format!("{case} {fault}"));
            outcome.misses.insert(case, fault);
        }
    }
}
