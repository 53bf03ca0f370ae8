//! What every system call needs: descriptors, retrying after a signal, and errors.
#![allow(unsafe_code)]

pub(crate) use crate::constants::constants;
use pyvm_vm::prelude::*;
use rustix::fd::{AsFd, BorrowedFd};
use rustix::io::Errno;

/// Makes, through [`retry`], a call of `libc` whose arguments are all numbers and which fails with -1.
macro_rules! by_number {
    ($thread:expr, $function:ident($($argument:expr),*)) => {
        // SAFETY: the call takes no pointers.
        $crate::call::retry($thread, None, || $crate::call::checked(unsafe { libc::$function($($crate::call::number($argument)),*) }))
    };
}
pub(crate) use by_number;

pub fn number<T: Into<i128>>(argument: T) -> T {
    argument
}

/// A descriptor that the program named, which need not be open.
#[derive(Clone, Copy)]
pub struct Fd(pub i32);

impl Fd {
    /// What a relative path starts from when no folder is given.
    pub const CURRENT_FOLDER: Fd = Fd(libc::AT_FDCWD);

    pub fn or_current(folder: Option<Fd>) -> Fd {
        folder.unwrap_or(Fd::CURRENT_FOLDER)
    }
}

impl AsFd for Fd {
    fn as_fd(&self) -> BorrowedFd<'_> {
        // Rust reserves negative descriptors. The kernel refuses the largest one in the same way.
        let raw = if self.0 < 0 && self.0 != libc::AT_FDCWD { i32::MAX } else { self.0 };
        // SAFETY: the descriptor only goes to the kernel, which checks it.
        unsafe { BorrowedFd::borrow_raw(raw) }
    }
}

impl FromValue<'_> for Fd {
    fn from_value(thread: &mut Thread, value: &Value, parameter: Parameter) -> PyResult<Fd> {
        if !value.class().has_special(thread, Special::Index)
            && let Some(subject) = parameter.subject().filter(|subject| subject.ends_with("dir_fd"))
        {
            bail!(thread, TypeError, "{subject} should be integer or None, not {}", value.class());
        }
        value.to(thread).map(Fd)
    }
}

pub fn warn_of_bool(thread: &mut Thread, fd: &Value) -> PyResult<()> {
    if fd.as_bool().is_some() {
        thread.warn::<exc::RuntimeWarning>(1, "bool is used as a file descriptor")
    } else {
        Ok(())
    }
}

/// A descriptor, or an object with a `fileno` method.
#[derive(Clone, Copy)]
pub struct FileLike(pub Fd);

impl FromValue<'_> for FileLike {
    fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<FileLike> {
        warn_of_bool(thread, value)?;
        let number = match ops::lookup_attr(thread, value, name!(thread, "fileno"))? {
            _ if value.as_int().is_some() => value.clone(),
            Some(fileno) => ops::call(thread, &fileno, [])?,
            None => bail!(thread, TypeError, "argument must be an int, or have a fileno() method."),
        };
        if number.as_int().is_none() {
            bail!(thread, TypeError, "fileno() returned a non-integer");
        }
        match number.to(thread)? {
            negative @ ..0 => bail!(thread, ValueError, "file descriptor cannot be a negative integer ({negative})"),
            fd => Ok(FileLike(Fd(fd))),
        }
    }
}

/// Makes a system call while other threads run, and again after each signal whose handler does not raise. An error
/// names `filename`. The call may borrow paths and plain data, but must not clone or drop a value.
pub fn retry<T>(
    thread: &mut Thread,
    filename: Option<&Value>,
    mut call: impl FnMut() -> Result<T, Errno>,
) -> PyResult<T> {
    // SAFETY: every caller in this crate only passes numbers and borrowed memory to the system.
    restart(thread, filename, |thread| unsafe { thread.unlocked_unchecked(&mut call) })
}

/// As [`retry`], for a call that lets other threads run by itself, or that cannot block.
pub fn restart<T>(
    thread: &mut Thread,
    filename: Option<&Value>,
    mut call: impl FnMut(&mut Thread) -> Result<T, Errno>,
) -> PyResult<T> {
    loop {
        match call(thread) {
            Ok(result) => return Ok(result),
            Err(Errno::INTR) => thread.check_interrupts()?,
            Err(errno) => return Err(thread.os_error(errno.into(), filename)),
        }
    }
}

/// Raises `OSError` for the failure of a call that has been made.
pub fn or_raise<T>(thread: &mut Thread, result: Result<T, Errno>) -> PyResult<T> {
    result.map_err(|errno| thread.os_error(errno.into(), None))
}

/// The result of a C function that returns -1 and sets `errno` when it fails.
pub fn checked<T: PartialEq + From<i8>>(result: T) -> Result<T, Errno> {
    if result == T::from(-1) { Err(last_errno()) } else { Ok(result) }
}

/// The result of a C function that returns zero or an error number.
pub fn returned(code: i32) -> Result<(), Errno> {
    if code == 0 { Ok(()) } else { Err(Errno::from_raw_os_error(code)) }
}

/// The result of a C function for which -1 is a failure only if it also sets `errno`.
pub fn unless_errno<T: PartialEq + From<i8>>(call: impl FnOnce() -> T) -> Result<T, Errno> {
    // SAFETY: `errno` is this thread's own.
    unsafe { *libc::__errno_location() = 0 };
    let result = call();
    if result == T::from(-1) && std::io::Error::last_os_error().raw_os_error() != Some(0) {
        Err(last_errno())
    } else {
        Ok(result)
    }
}

/// Raises `class` with an error's number and message.
pub fn errno_error(thread: &mut Thread, class: &Type, errno: Errno) -> Raised {
    let message = pyvm_vm::types::exception::os::describe(&errno.into());
    thread.raise_call(class, &[Value::from_i32(errno.raw_os_error()), thread.value(message)])
}

pub fn last_errno() -> Errno {
    Errno::from_io_error(&std::io::Error::last_os_error()).unwrap_or(Errno::IO)
}

/// Held while reading a result that the C library keeps in one place for the whole process, and so for every VM.
pub fn static_results() -> std::sync::MutexGuard<'static, ()> {
    static LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
    LOCK.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
