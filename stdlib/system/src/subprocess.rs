//! The `_posixsubprocess` module, which starts the programs that `subprocess` asks for.
#![allow(unsafe_code)]

use crate::call::{checked, last_errno, or_raise};
use crate::path::Path;
use crate::posix::process::StringArray;
use pyvm_vm::prelude::*;
use rustix::io::Errno;
use std::io::Write;

pub static MODULE: NativeModule = NativeModule {
    name: "_posixsubprocess",
    doc: "Starting other programs.",
    functions: &[Subprocess::functions],
    ..NativeModule::EMPTY
};

/// All that the child needs, made ready before the fork so that it has nothing to allocate.
struct Launch {
    arguments: StringArray,
    candidates: StringArray,
    environment: Option<StringArray>,
    folder: Option<Path>,
    closes_others: bool,
    kept: Vec<i32>,
    /// What becomes standard input, output and error, or -1.
    streams: [i32; 3],
    /// Where a failure is described.
    report: i32,
    restores_signals: bool,
    starts_session: bool,
    process_group: i32,
    groups: Option<Vec<u32>>,
    group: Option<u32>,
    user: Option<u32>,
    umask: i32,
}

impl Launch {
    /// Returns only if it fails, with the step as `subprocess` names it.
    ///
    /// # Safety
    /// This is the child of a fork, which exits afterwards.
    unsafe fn execute(&self) -> Result<std::convert::Infallible, (Errno, &'static str)> {
        let step = |result: i32| checked(result).map_err(|errno| (errno, "noexec"));
        // SAFETY: the descriptors are the child's own, and every pointer is to a C string or an array of them.
        unsafe {
            // The streams move out of the way first, since one may sit where another has to go.
            let copies = self.streams.map(|fd| (fd >= 0).then(|| libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, 3)));
            for (target, copy) in (0..).zip(copies) {
                copy.map(|copy| step(libc::dup2(copy, target))).transpose()?;
            }
            if self.closes_others && libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) != 0 {
                for fd in 3..libc::sysconf(libc::_SC_OPEN_MAX) as i32 {
                    libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC);
                }
            }
            for &fd in self.kept.iter().filter(|&&fd| fd != self.report) {
                step(libc::fcntl(fd, libc::F_SETFD, 0))?;
            }
            if let Some(folder) = &self.folder {
                checked(libc::chdir(folder.name().as_ptr())).map_err(|errno| (errno, "noexec:chdir"))?;
            }
            if self.umask >= 0 {
                libc::umask(self.umask as libc::mode_t);
            }
            if self.restores_signals {
                libc::signal(libc::SIGPIPE, libc::SIG_DFL);
                libc::signal(libc::SIGXFSZ, libc::SIG_DFL);
            }
            self.starts_session.then(|| step(libc::setsid())).transpose()?;
            (self.process_group >= 0).then(|| step(libc::setpgid(0, self.process_group))).transpose()?;
            self.groups.as_ref().map(|groups| step(libc::setgroups(groups.len(), groups.as_ptr()))).transpose()?;
            self.group.map(|group| step(libc::setregid(group, group))).transpose()?;
            self.user.map(|user| step(libc::setreuid(user, user))).transpose()?;
            // The first error that is more than a missing file is the one to report.
            let mut failure = Errno::NOENT;
            for &program in self.candidates.pointers().iter().filter(|program| !program.is_null()) {
                match &self.environment {
                    Some(variables) => {
                        libc::execve(program, self.arguments.pointers().as_ptr(), variables.pointers().as_ptr())
                    }
                    None => libc::execv(program, self.arguments.pointers().as_ptr()),
                };
                if matches!(failure, Errno::NOENT | Errno::NOTDIR) {
                    failure = last_errno();
                }
            }
            Err((failure, ""))
        }
    }
}

fn numbers<T: for<'a> FromValue<'a>>(thread: &mut Thread, sequence: &Value) -> PyResult<Vec<T>> {
    ops::collect(thread, sequence)?.iter().map(|number| number.to(thread)).collect()
}

struct Subprocess;

#[functions("_posixsubprocess")]
impl Subprocess {
    /// Start a program and return its process id. The subprocess module is the interface to this.
    fn fork_exec(
        thread: &mut Thread,
        args: &Value,
        executable_list: &Value,
        close_fds: bool,
        pass_fds: &Value,
        cwd: Option<Path>,
        env: Option<&Value>,
        p2cread: i32,
        _p2cwrite: i32,
        _c2pread: i32,
        c2pwrite: i32,
        _errread: i32,
        errwrite: i32,
        _errpipe_read: i32,
        errpipe_write: i32,
        restore_signals: bool,
        call_setsid: bool,
        pgid_to_set: i32,
        gid: Option<u32>,
        extra_groups: Option<&Value>,
        uid: Option<u32>,
        child_umask: i32,
        preexec_fn: Option<&Value>,
    ) -> PyResult<i32> {
        if preexec_fn.is_some() {
            bail!(thread, NotImplementedError, "pyvm does not support preexec_fn yet");
        }
        let launch = Launch {
            arguments: StringArray::of(thread, args)?,
            candidates: StringArray::of(thread, executable_list)?,
            environment: env.map(|env| StringArray::of(thread, env)).transpose()?,
            folder: cwd,
            closes_others: close_fds,
            kept: numbers(thread, pass_fds)?,
            streams: [p2cread, c2pwrite, errwrite],
            report: errpipe_write,
            restores_signals: restore_signals,
            starts_session: call_setsid,
            process_group: pgid_to_set,
            groups: extra_groups.map(|groups| numbers(thread, groups)).transpose()?,
            group: gid,
            user: uid,
            umask: child_umask,
        };
        // SAFETY: the child only makes system calls before it is replaced or exits.
        let child = or_raise(thread, checked(unsafe { libc::fork() }))?;
        if child == 0 {
            // SAFETY: this is the child, and it exits below.
            let Err((errno, step)) = unsafe { launch.execute() };
            let mut message = std::io::Cursor::new([0; 64]);
            let _ = write!(message, "OSError:{:x}:{step}", errno.raw_os_error());
            // SAFETY: that many bytes of the message are written.
            unsafe {
                libc::write(launch.report, message.get_ref().as_ptr().cast(), message.position() as usize);
                libc::_exit(255);
            }
        }
        Ok(child)
    }
}
