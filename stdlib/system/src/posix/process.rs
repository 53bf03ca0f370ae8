//! This process, its environment and its children.
#![allow(unsafe_code)]

use crate::call::{checked, last_errno, or_raise, retry};
use crate::path::{self, Path, Target};
use pyvm_vm::prelude::*;
use pyvm_vm::struct_sequence;
use pyvm_vm::types::exception::os::describe;
use rustix::process;
use std::ffi::{CString, c_char};

struct_sequence! {
    /// What the system says of itself.
    pub struct UnameResult = "posix.uname_result" ["sysname", "nodename", "release", "version", "machine"]
}

struct_sequence! {
    /// The seconds that this process and its children have used.
    pub struct TimesResult = "posix.times_result" ["user", "system", "children_user", "children_system", "elapsed"]
}

/// Strings as C takes them: an array of pointers that ends with a null one.
pub struct StringArray {
    strings: Vec<CString>,
    pointers: Vec<*const c_char>,
}

impl StringArray {
    fn new(strings: Vec<CString>) -> StringArray {
        let pointers = strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect();
        StringArray { strings, pointers }
    }

    pub fn of(thread: &mut Thread, sequence: &Value) -> PyResult<StringArray> {
        let items = ops::collect(thread, sequence)?;
        let strings = items.iter().map(|item| Ok(item.to::<Path>(thread)?.name().to_owned()));
        strings.collect::<PyResult<_>>().map(StringArray::new)
    }

    pub fn pointers(&self) -> &[*const c_char] {
        &self.pointers
    }
}

fn check_variable(thread: &Thread, name: &Path) -> PyResult<()> {
    if name.bytes().contains(&b'=') {
        bail!(thread, ValueError, "illegal environment variable name");
    }
    Ok(())
}

pub fn environment_entries(thread: &mut Thread, variables: &Value) -> PyResult<StringArray> {
    let mut listed = |method| {
        ops::call_method(thread, variables, &thread.intern(method), []).and_then(|view| ops::collect(thread, &view))
    };
    let (names, values, mut entries) = (listed("keys")?, listed("values")?, Vec::new());
    for (name, value) in names.iter().zip(&values) {
        let (name, value): (Path, Path) = (name.to(thread)?, value.to(thread)?);
        check_variable(thread, &name)?;
        entries.extend(CString::new([name.bytes(), b"=", value.bytes()].concat()));
    }
    Ok(StringArray::new(entries))
}

pub fn program_arguments(thread: &mut Thread, function: &str, argv: &Value) -> PyResult<StringArray> {
    if !argv.is_instance::<List>() && !argv.is_instance::<Tuple>() {
        bail!(thread, TypeError, "{function}() arg 2 must be a tuple or list");
    }
    let arguments = StringArray::of(thread, argv)?;
    match arguments.strings.first() {
        None => bail!(thread, ValueError, "{function}() arg 2 must not be empty"),
        Some(first) if first.is_empty() => {
            bail!(thread, ValueError, "{function}() arg 2 first element cannot be empty")
        }
        Some(_) => Ok(arguments),
    }
}

pub struct Process;

#[functions("posix")]
impl Process {
    /// Return this process's id.
    fn getpid() -> u32 {
        std::process::id()
    }

    /// Return the parent process's id.
    fn getppid() -> u32 {
        std::os::unix::process::parent_id()
    }

    /// Return the id of this process's group.
    fn getpgrp() -> i32 {
        process::getpgrp().as_raw_pid()
    }

    /// Start a new session.
    fn setsid(thread: &mut Thread) -> PyResult<()> {
        retry(thread, None, process::setsid).map(drop)
    }

    /// Return the real user's id.
    fn getuid() -> u32 {
        process::getuid().as_raw()
    }

    /// Return the effective user's id.
    fn geteuid() -> u32 {
        process::geteuid().as_raw()
    }

    /// Return the real group's id.
    fn getgid() -> u32 {
        process::getgid().as_raw()
    }

    /// Return the effective group's id.
    fn getegid() -> u32 {
        process::getegid().as_raw()
    }

    /// Return the ids of the supplementary groups.
    fn getgroups(thread: &mut Thread) -> PyResult<Vec<Value>> {
        Ok(retry(thread, None, process::getgroups)?.into_iter().map(|group| thread.value(group.as_raw())).collect())
    }

    /// Return the names of the system and the machine.
    fn uname(thread: &mut Thread) -> PyResult {
        let system = rustix::system::uname();
        let names = [system.sysname(), system.nodename(), system.release(), system.version(), system.machine()];
        let names = names.iter().map(|name| path::decode(thread, name.to_bytes()).map(Value::from));
        let names = names.collect::<PyResult<Vec<_>>>()?;
        Ok(UnameResult::create(thread, &names))
    }

    /// Return the time that this process and its children have used.
    fn times(thread: &mut Thread) -> Value {
        let mut used = libc::tms { tms_utime: 0, tms_stime: 0, tms_cutime: 0, tms_cstime: 0 };
        // SAFETY: `used` is valid to write.
        let (elapsed, ticks) = unsafe { (libc::times(&mut used), libc::sysconf(libc::_SC_CLK_TCK)) };
        let counts = [used.tms_utime, used.tms_stime, used.tms_cutime, used.tms_cstime, elapsed];
        TimesResult::create(thread, &counts.map(|count| thread.value(count as f64 / ticks as f64)))
    }

    /// Return how many processors the machine has, or None if that is unknown.
    fn cpu_count(thread: &mut Thread) -> Option<i64> {
        if let Some(count) = thread.vm().options.cpu_count {
            return Some(count.into());
        }
        // SAFETY: the call takes no pointers.
        Some(unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }).filter(|&count| count > 0)
    }

    /// Return the message for an error number.
    fn strerror(code: i32) -> String {
        describe(&std::io::Error::from_raw_os_error(code))
    }

    /// Set an environment variable.
    fn putenv(thread: &mut Thread, name: Path, value: Path) -> PyResult<()> {
        audit!(thread, "os.putenv", name.bytes(), value.bytes());
        check_variable(thread, &name)?;
        // SAFETY: both are C strings, and only the thread that runs Python uses the environment.
        or_raise(thread, checked(unsafe { libc::setenv(name.name().as_ptr(), value.name().as_ptr(), 1) })).map(drop)
    }

    /// Remove an environment variable.
    fn unsetenv(thread: &mut Thread, name: Path) -> PyResult<()> {
        audit!(thread, "os.unsetenv", name.bytes());
        // SAFETY: as for `putenv`.
        or_raise(thread, checked(unsafe { libc::unsetenv(name.name().as_ptr()) })).map(drop)
    }

    fn _create_environ(thread: &mut Thread) -> PyResult<Obj<Dict>> {
        super::environment(thread)
    }

    /// End the process at once, with no clean-up.
    fn _exit(#[named] status: i32) {
        // SAFETY: the call takes no pointers.
        unsafe { libc::_exit(status) }
    }

    /// End the process with SIGABRT.
    fn abort() {
        std::process::abort()
    }

    /// Send a signal to a process.
    fn kill(thread: &mut Thread, pid: i32, signal: i32) -> PyResult<()> {
        audit!(thread, "os.kill", pid, signal);
        // SAFETY: the call takes no pointers.
        retry(thread, None, || checked(unsafe { libc::kill(pid, signal) }))?;
        thread.check_interrupts()
    }

    /// Send a signal to a group of processes.
    fn killpg(thread: &mut Thread, pgid: i32, signal: i32) -> PyResult<()> {
        audit!(thread, "os.killpg", pgid, signal);
        // SAFETY: the call takes no pointers.
        retry(thread, None, || checked(unsafe { libc::killpg(pgid, signal) }))?;
        thread.check_interrupts()
    }

    /// Run a command in a shell, and return its wait status.
    fn system(thread: &mut Thread, #[named] command: Path) -> PyResult<i32> {
        audit!(thread, "os.system", command.bytes());
        let command = command.name();
        // SAFETY: the command is a C string.
        Ok(thread.unlocked(|| unsafe { libc::system(command.as_ptr()) }))
    }

    /// Replace this process with another program.
    fn execv(thread: &mut Thread, path: Path, argv: &Value) -> PyResult<()> {
        audit!(thread, "os.exec", &path.object, argv, ());
        let arguments = program_arguments(thread, "execv", argv)?;
        // SAFETY: the path is a C string, and the array ends with a null pointer.
        unsafe { libc::execv(path.name().as_ptr(), arguments.pointers().as_ptr()) };
        Err(thread.os_error(last_errno().into(), None))
    }

    /// Replace this process with another program, in the given environment.
    fn execve(thread: &mut Thread, #[named] path: Target, argv: &Value, env: &Value) -> PyResult<()> {
        let (arguments, entries) = (program_arguments(thread, "execve", argv)?, environment_entries(thread, env)?);
        audit!(thread, "os.exec", path.object(), argv, env);
        let [arguments, entries] = [&arguments, &entries].map(|array| array.pointers().as_ptr());
        // SAFETY: the path is a C string, and the arrays end with a null pointer.
        unsafe {
            match &path {
                Target::Named(path) => libc::execve(path.name().as_ptr(), arguments, entries),
                Target::Open(fd, _) => libc::fexecve(fd.0, arguments, entries),
            }
        };
        Err(thread.os_error(last_errno().into(), path.object()))
    }

    /// Wait for a child, and return its id and wait status.
    fn waitpid(thread: &mut Thread, pid: i32, options: i32) -> PyResult<(i32, i32)> {
        let mut status = 0;
        // SAFETY: `status` is valid to write.
        let child = retry(thread, None, || checked(unsafe { libc::waitpid(pid, &mut status, options) }))?;
        Ok((child, status))
    }

    /// Wait for any child.
    fn wait(thread: &mut Thread) -> PyResult<(i32, i32)> {
        Process::waitpid(thread, -1, 0)
    }

    /// Return the exit code in a wait status, or minus the signal that ended the process.
    fn waitstatus_to_exitcode(thread: &mut Thread, #[named] status: i32) -> PyResult<i32> {
        match () {
            () if libc::WIFEXITED(status) => Ok(libc::WEXITSTATUS(status)),
            () if libc::WIFSIGNALED(status) => Ok(-libc::WTERMSIG(status)),
            () if libc::WIFSTOPPED(status) => {
                bail!(thread, ValueError, "process stopped by delivery of signal {}", libc::WSTOPSIG(status))
            }
            () => bail!(thread, ValueError, "unknown wait status: {status}"),
        }
    }
}

macro_rules! wait_status {
    ($($name:ident -> $result:ty),+) => {
        pub struct WaitStatus;

        #[functions("posix")]
        #[allow(non_snake_case)]
        impl WaitStatus {
            $(fn $name(#[named] status: i32) -> $result {
                libc::$name(status)
            })+
        }
    };
}

wait_status! {
    WCOREDUMP -> bool, WIFCONTINUED -> bool, WIFEXITED -> bool, WIFSIGNALED -> bool, WIFSTOPPED -> bool,
    WEXITSTATUS -> i32, WSTOPSIG -> i32, WTERMSIG -> i32
}
