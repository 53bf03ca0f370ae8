//! The `_posixsubprocess` module, which starts the programs that `subprocess` asks for.
#![allow(unsafe_code)]

use crate::call::{checked, last_errno, or_raise};
use crate::path::Path;
use crate::posix::fork;
use crate::posix::identity::Id;
use crate::posix::process::StringArray;
use crate::signal;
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

const PREPARING: &str = "Exception occurred in preexec_fn.";

impl Launch {
    /// Starts the child. Unless it changes users, which the C library does for every thread that it knows of, it
    /// borrows this process's memory, so that starting it takes no longer when the heap is large.
    fn start(&self) -> Result<i32, Errno> {
        extern "C" fn child(context: *mut libc::c_void) -> i32 {
            // SAFETY: `start` passed this, and waits until the child has been replaced or has ended.
            let (launch, mask) = unsafe { *context.cast::<(&Launch, libc::sigset_t)>() };
            signal::reset_handlers(&mask);
            // SAFETY: this is the child.
            unsafe { launch.run(&mut || true) }
        }
        let (mut stack, mut context) = (Vec::<u128>::with_capacity(4096), (self, signal::hold_back_all()));
        let shares = self.user.is_none() && self.group.is_none() && self.groups.is_none();
        let flags = libc::SIGCHLD | libc::CLONE_VM | libc::CLONE_VFORK;
        // SAFETY: the child has a stack of its own, takes no signal before its handlers are reset, and only makes system calls.
        unsafe {
            let started = match shares {
                true => checked(libc::clone(
                    child,
                    stack.as_mut_ptr().add(stack.capacity()).cast(),
                    flags,
                    (&raw mut context).cast(),
                )),
                false => checked(libc::fork()).map(|id| if id == 0 { child((&raw mut context).cast()) } else { id }),
            };
            libc::pthread_sigmask(libc::SIG_SETMASK, &context.1, std::ptr::null_mut());
            started
        }
    }

    /// Becomes the program, or reports why not and exits.
    ///
    /// # Safety
    /// This is a child process.
    unsafe fn run(&self, prepare: &mut dyn FnMut() -> bool) -> ! {
        // SAFETY: as the caller promises.
        let Err((errno, step)) = unsafe { self.execute(prepare) };
        let (class, code) = if step == PREPARING { ("SubprocessError", 0) } else { ("OSError", errno.raw_os_error()) };
        let mut message = std::io::Cursor::new([0; 64]);
        let _ = write!(message, "{class}:{code:x}:{step}");
        // SAFETY: that many bytes of the message are written.
        unsafe {
            libc::write(self.report, message.get_ref().as_ptr().cast(), message.position() as usize);
            libc::_exit(255)
        }
    }

    /// Returns only if it fails, with the step as `subprocess` names it. `prepare` says whether it succeeded.
    ///
    /// # Safety
    /// This is the child of a fork, which exits afterwards.
    unsafe fn execute(
        &self,
        prepare: &mut dyn FnMut() -> bool,
    ) -> Result<std::convert::Infallible, (Errno, &'static str)> {
        let step = |result: i32| checked(result).map_err(|errno| (errno, "noexec"));
        // SAFETY: the descriptors are the child's own, and every pointer is to a C string or an array of them.
        unsafe {
            // A stream that sits where one has to go moves out of the way first.
            let moved = self
                .streams
                .map(|fd| if (0..3).contains(&fd) { step(libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, 3)) } else { Ok(fd) });
            for (target, source) in (0..).zip(moved) {
                if let source @ 0.. = source? {
                    step(libc::dup2(source, target))?;
                }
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
            if !prepare() {
                return Err((Errno::CANCELED, PREPARING));
            }
            if self.closes_others && libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) != 0 {
                for fd in 3..libc::sysconf(libc::_SC_OPEN_MAX) as i32 {
                    libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC);
                }
            }
            for &fd in self.kept.iter().filter(|&&fd| fd != self.report) {
                step(libc::fcntl(fd, libc::F_SETFD, 0))?;
            }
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

fn group_ids(thread: &mut Thread, groups: &Value) -> PyResult<Vec<u32>> {
    let groups = ops::collect(thread, groups)?;
    let id = |group: &Value| {
        group
            .to::<u32>(thread)
            .catch::<exc::OverflowError>(thread)?
            .ok_or_else(|| raise!(thread, ValueError, "invalid group id"))
    };
    groups.iter().map(id).collect()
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
        pass_fds: &Tuple,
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
        gid: Option<Id>,
        extra_groups: Option<&Value>,
        uid: Option<Id>,
        child_umask: i32,
        preexec_fn: Option<&Value>,
    ) -> PyResult<i32> {
        let kept =
            pass_fds.iter().map(|fd| fd.as_small_int().and_then(|fd| i32::try_from(fd).ok()).filter(|&fd| fd >= 0));
        let Some(kept) = kept.collect::<Option<Vec<_>>>().filter(|kept| kept.is_sorted_by(|one, next| one < next))
        else {
            bail!(thread, ValueError, "bad value(s) in fds_to_keep");
        };
        if preexec_fn.is_some() && thread.is_finalizing() {
            bail!(thread, PythonFinalizationError, "preexec_fn not supported at interpreter shutdown");
        }
        audit!(thread, "_posixsubprocess.fork_exec", executable_list, args, env);
        let launch = Launch {
            arguments: StringArray::of(thread, args)?,
            candidates: StringArray::of(thread, executable_list)?,
            environment: env.map(|env| StringArray::of(thread, env)).transpose()?,
            folder: cwd,
            closes_others: close_fds,
            kept,
            streams: [p2cread, c2pwrite, errwrite],
            report: errpipe_write,
            restores_signals: restore_signals,
            starts_session: call_setsid,
            process_group: pgid_to_set,
            groups: extra_groups.map(|groups| group_ids(thread, groups)).transpose()?,
            group: gid.and_then(Id::chosen),
            user: uid.and_then(Id::chosen),
            umask: child_umask,
        };
        let Some(preexec_fn) = preexec_fn else { return or_raise(thread, launch.start()) };
        // SAFETY: `around` sees to the other threads.
        match fork::around(thread, None, || checked(unsafe { libc::fork() }))? {
            // SAFETY: this is the child.
            0 => unsafe { launch.run(&mut || ops::call(thread, preexec_fn, []).is_ok()) },
            child => Ok(child),
        }
    }
}
