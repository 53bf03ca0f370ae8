//! Runs one process under a time limit, and measures its time and peak memory.
//!
//! A child's peak memory starts at its parent's, so this program has to stay smaller than any interpreter.
//! That is why output goes to files, and only their tails are read.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{mem, thread};

use anyhow::{Context, Result, bail, ensure};

const TAIL_BYTES: u64 = 4096;
const TAIL_LINES: usize = 12;
const BYTES_PER_MAXRSS_UNIT: u64 = if cfg!(target_os = "macos") { 1 } else { 1024 };

/// A process that exited with status 0.
#[derive(Debug)]
pub struct Finished {
    pub elapsed: Duration,
    pub peak_bytes: u64,
    pub stdout_tail: String,
    stdout: File,
}

impl Finished {
    /// All that it printed, for a process that is known to print little.
    pub fn stdout(&mut self) -> io::Result<String> {
        self.stdout.rewind()?;
        io::read_to_string(&self.stdout)
    }
}

/// Runs `command`. If it fails or outlasts `limit`, the error ends with the last lines of its stderr.
pub fn measure(command: &mut Command, limit: Duration) -> Result<Finished> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);

    let start = Instant::now();
    let mut child = command.spawn().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let exited_at = wait_or_kill(&mut child, limit, || false)?;
    let (status, peak_bytes) = reap(child)?;

    let Some(exited_at) = exited_at else { bail!("still running after {limit:?}\n{}", tail(stderr)?) };
    if !status.success() {
        bail!("{status}\n{}", tail(stderr)?);
    }
    Ok(Finished { elapsed: exited_at - start, peak_bytes, stdout_tail: tail(stdout.try_clone()?)?, stdout })
}

/// Runs `command` in view of the user.
pub fn succeed(command: &mut Command) -> Result<()> {
    ensure!(command.status().with_context(|| format!("cannot run {command:?}"))?.success(), "{command:?} failed");
    Ok(())
}

/// Waits for a child that leads a process group, and then ends what is left of that group. `None` if the child had
/// to be killed, because `log` did not grow for as long as `limit`.
pub fn wait_while_growing(mut child: Child, log: &File, limit: Duration) -> Result<Option<ExitStatus>> {
    let (mut size, mut grew_at) = (0, Instant::now());
    let exited_at = wait_or_kill(&mut child, Duration::from_secs(1), || {
        let now = log.metadata().map_or(0, |facts| facts.len());
        if mem::replace(&mut size, now) != now {
            grew_at = Instant::now();
        }
        grew_at.elapsed() < limit
    })?;
    // SAFETY: the call takes no pointers. The child is not yet reaped, so the group is still its own.
    unsafe { libc::killpg(child.id().cast_signed(), libc::SIGKILL) };
    let (status, _) = reap(child)?;
    Ok(exited_at.map(|_| status))
}

/// Waits for `limit`, and again for as long as the child `is_busy`.
/// Returns when the child exited, or `None` if it had to be killed. It is left unreaped either way, so its
/// process id cannot have been reused when the signal is sent.
fn wait_or_kill(child: &mut Child, limit: Duration, mut is_busy: impl FnMut() -> bool) -> io::Result<Option<Instant>> {
    let id = child.id();
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(|| {
            // SAFETY: all zeros is a valid `siginfo_t`, and the pointer to it is valid for the call.
            let result = unsafe { libc::waitid(libc::P_PID, id, &mut mem::zeroed(), libc::WEXITED | libc::WNOWAIT) };
            sender.send(if result == 0 { Ok(Instant::now()) } else { Err(io::Error::last_os_error()) })
        });
        loop {
            match receiver.recv_timeout(limit) {
                Ok(exited_at) => return exited_at.map(Some),
                Err(RecvTimeoutError::Timeout) if is_busy() => {}
                Err(_) => return child.kill().map(|()| None),
            }
        }
    })
}

/// Collects the child's exit status and its peak resident size in bytes.
fn reap(child: Child) -> io::Result<(ExitStatus, u64)> {
    let mut status = 0;
    // SAFETY: all zeros is a valid `rusage`.
    let mut usage: libc::rusage = unsafe { mem::zeroed() };
    // SAFETY: both pointers are valid for the call.
    if unsafe { libc::wait4(child.id().cast_signed(), &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((ExitStatus::from_raw(status), usage.ru_maxrss.unsigned_abs() * BYTES_PER_MAXRSS_UNIT))
}

fn tail(mut file: File) -> io::Result<String> {
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<&str> = text.lines().collect();
    Ok(lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, limit: Duration) -> Result<Finished> {
        measure(Command::new("sh").args(["-c", script]), limit)
    }

    #[test]
    fn a_success_has_output_and_memory() {
        let finished = shell("echo 1.5", Duration::from_secs(60)).unwrap();
        assert_eq!(finished.stdout_tail, "1.5");
        assert!(finished.peak_bytes > 100_000);
    }

    #[test]
    fn a_failure_shows_the_end_of_stderr() {
        let message = shell("seq 5000 >&2; exit 3", Duration::from_secs(60)).unwrap_err().to_string();
        assert!(message.starts_with("exit status: 3\n4989\n") && message.ends_with("5000"), "{message}");
    }

    #[test]
    fn a_hang_is_killed() {
        let message = shell("exec sleep 600", Duration::from_millis(50)).unwrap_err().to_string();
        assert!(message.starts_with("still running after 50ms"), "{message}");
    }
}
