//! The `fcntl` module.
#![allow(unsafe_code)]

use crate::call::{FileLike, by_number, checked, constants, retry};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;

pub static MODULE: NativeModule = NativeModule {
    name: "fcntl",
    doc: "Controlling open files and devices.",
    functions: &[Control::functions],
    setup: |thread, module| {
        constants!(thread, module;
            FD_CLOEXEC FICLONE FICLONERANGE F_ADD_SEALS F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_GETFL F_GETLEASE F_GETLK
            F_GETOWN F_GETPIPE_SZ F_GET_SEALS F_NOTIFY F_OFD_GETLK F_OFD_SETLK F_OFD_SETLKW F_RDLCK F_SEAL_GROW F_SEAL_SEAL
            F_SEAL_SHRINK F_SEAL_WRITE F_SETFD F_SETFL F_SETLEASE F_SETLK F_SETLKW F_SETOWN F_SETPIPE_SZ F_UNLCK F_WRLCK
            LOCK_EX LOCK_NB LOCK_SH LOCK_UN
        );
        module.define_numbers(thread,
            "FASYNC=8192 F_SETSIG=10 F_GETSIG=11 F_SETOWN_EX=15 F_GETOWN_EX=16 F_OWNER_TID=0 F_OWNER_PID=1 \
            F_OWNER_PGRP=2 DN_ACCESS=1 DN_MODIFY=2 DN_CREATE=4 DN_DELETE=8 DN_RENAME=16 DN_ATTRIB=32 DN_MULTISHOT=2147483648",
        );
        Ok(())
    },
    ..NativeModule::EMPTY
};

const LONGEST_ARGUMENT: usize = 1024;
/// No request's own size field can name more than this, so the system stays within a copy that has as much to spare.
const SLACK: usize = 1 << 14;
const FILLER: u8 = 0xa5;

/// Makes `call` with a number, or with the address of a copy of a buffer. If the buffer `may_change` and can, it
/// gets the copy back. Otherwise the result is that copy.
fn control(
    thread: &mut Thread,
    name: &str,
    argument: Option<&Value>,
    may_change: bool,
    call: &dyn Fn(usize) -> i32,
) -> PyResult {
    let Some(argument) = argument.filter(|argument| !argument.class().has_special(thread, Special::Index)) else {
        let number = argument.map_or(Ok(0), |number| number.to::<i64>(thread))? as u32 as usize;
        return retry(thread, None, || checked(call(number))).map(Value::from_i32);
    };
    if !argument.is_instance::<Str>() && !pyvm_vm::buffer::is_supported(thread, argument) {
        bail!(
            thread,
            TypeError,
            "{name}() argument 3 must be an integer, a bytes-like object, or a string, not {}",
            argument.class()
        );
    }
    let buffer = Buffer::of_text_or_bytes(thread, argument)?;
    let target = buffer.clone().writable().filter(|_| may_change);
    if target.is_none() && buffer.len() > LONGEST_ARGUMENT {
        bail!(thread, ValueError, "{name} argument 3 is too long");
    }
    let mut copy = [buffer.bytes(thread), &[0], &[FILLER; SLACK]].concat();
    let result = retry(thread, None, || checked(call(copy.as_mut_ptr().expose_provenance())))?;
    let (answer, rest) = copy.split_at(buffer.len());
    if rest[0] != 0 || rest[1..].iter().any(|&byte| byte != FILLER) {
        bail!(thread, SystemError, "buffer overflow");
    }
    let Some(target) = target else { return Ok(thread.value(answer)) };
    target.bytes_mut(thread).copy_from_slice(answer);
    Ok(Value::from_i32(result))
}

struct Control;

#[functions("fcntl")]
impl Control {
    /// Carry out a command on a file. The result is a number, or the new contents of an argument that is bytes.
    fn fcntl(thread: &mut Thread, fd: FileLike, cmd: i32, #[optional] arg: Option<&Value>) -> PyResult {
        audit!(thread, "fcntl.fcntl", fd.0.0, cmd, arg);
        // SAFETY: the argument is the address of enough memory, or a number too small to be that of any.
        control(thread, "fcntl", arg, false, &|argument| unsafe { libc::fcntl(fd.0.0, cmd, argument) })
    }

    /// Send a request to a device. An argument that can be changed gets the answer, unless mutate_flag is false.
    fn ioctl(
        thread: &mut Thread,
        fd: FileLike,
        request: i64,
        #[optional] arg: Option<&Value>,
        #[default(true)] mutate_flag: bool,
    ) -> PyResult {
        audit!(thread, "fcntl.ioctl", fd.0.0, request, arg);
        // SAFETY: as for `fcntl`.
        control(thread, "ioctl", arg, mutate_flag, &|argument| unsafe { libc::ioctl(fd.0.0, request as _, argument) })
    }

    /// Lock or unlock a whole file.
    fn flock(thread: &mut Thread, fd: FileLike, operation: i32) -> PyResult<()> {
        audit!(thread, "fcntl.flock", fd.0.0, operation);
        by_number!(thread, flock(fd.0.0, operation)).map(drop)
    }

    /// Lock or unlock part of a file.
    fn lockf(
        thread: &mut Thread,
        fd: FileLike,
        cmd: i32,
        #[default(0)] len: i64,
        #[default(0)] start: i64,
        #[default(0)] whence: i32,
    ) -> PyResult<()> {
        audit!(thread, "fcntl.lockf", fd.0.0, cmd, len, start, whence);
        let kind = match cmd {
            libc::LOCK_UN => libc::F_UNLCK,
            _ if cmd & libc::LOCK_SH != 0 => libc::F_RDLCK,
            _ if cmd & libc::LOCK_EX != 0 => libc::F_WRLCK,
            _ => bail!(thread, ValueError, "unrecognized lockf argument"),
        };
        let lock = libc::flock { l_type: kind as i16, l_whence: whence as i16, l_start: start, l_len: len, l_pid: 0 };
        let command = if cmd & libc::LOCK_NB == 0 { libc::F_SETLKW } else { libc::F_SETLK };
        // SAFETY: the lock is valid to read.
        retry(thread, None, || checked(unsafe { libc::fcntl(fd.0.0, command, &raw const lock) })).map(drop)
    }
}
