//! Writing reports straight to a descriptor, as a signal handler may.
#![allow(unsafe_code)]

use crate::call::{Fd, warn_of_bool};
use pyvm_vm::prelude::*;
use rustix::io::Errno;
use std::ffi::CStr;
use std::fmt::{self, Write};

/// Gathers text, and writes it a line at a time.
pub struct Output {
    fd: Fd,
    line: [u8; 512],
    len: usize,
}

impl Output {
    pub fn to(fd: i32) -> Output {
        Output { fd: Fd(fd), line: [0; 512], len: 0 }
    }

    fn flush(&mut self) -> fmt::Result {
        let mut rest = &self.line[..std::mem::take(&mut self.len)];
        while !rest.is_empty() {
            match rustix::io::write(self.fd, rest) {
                Ok(count) => rest = &rest[count..],
                Err(Errno::INTR) => {}
                Err(_) => return Err(fmt::Error),
            }
        }
        Ok(())
    }

    pub fn write_native_stack(&mut self) -> fmt::Result {
        self.write_str("Current thread's C stack trace (most recent call first):\n")?;
        let mut addresses = [std::ptr::null_mut(); 32];
        // SAFETY: the array has that much room.
        let count = unsafe { libc::backtrace(addresses.as_mut_ptr(), addresses.len() as i32) };
        for &address in &addresses[..count.max(0) as usize] {
            // SAFETY: zeros make a valid `Dl_info`, whose file name is null or a C string.
            let (file, base) = unsafe {
                let mut place: libc::Dl_info = std::mem::zeroed();
                libc::dladdr(address, &mut place);
                (place.dli_fname.as_ref().and_then(|name| CStr::from_ptr(name).to_str().ok()), place.dli_fbase)
            };
            let (file, offset) = (file.unwrap_or("<unknown>"), address.addr().wrapping_sub(base.addr()));
            writeln!(self, "  Binary file \"{file}\", at +{offset:#x} [{address:p}]")?;
        }
        Ok(())
    }
}

impl Write for Output {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            self.line[self.len] = byte;
            self.len += 1;
            if byte == b'\n' || self.len == self.line.len() {
                self.flush()?;
            }
        }
        Ok(())
    }
}

/// The descriptor of a `file` argument, and the object that must be kept for it to stay open.
pub fn descriptor(thread: &mut Thread, file: Option<Value>) -> PyResult<(i32, Value)> {
    let file = match file.or_else(|| thread.sys().get_name(thread, name!(thread, "stderr")).cloned()) {
        Some(file) if !file.is_none() => file,
        _ => bail!(thread, RuntimeError, "sys.stderr is None"),
    };
    if file.as_int().is_some() {
        warn_of_bool(thread, &file)?;
        let fd @ 0.. = file.to(thread)? else { bail!(thread, ValueError, "file is not a valid file descriptor") };
        return Ok((fd, file));
    }
    let number = ops::call_method(thread, &file, name!(thread, "fileno"), [])?;
    let Some(fd @ 0..) = number.as_small_int().and_then(|fd| i32::try_from(fd).ok()) else {
        bail!(thread, RuntimeError, "file.fileno() is not a valid file descriptor");
    };
    ops::call_method(thread, &file, name!(thread, "flush"), []).catch::<exc::Exception>(thread)?;
    Ok((fd, file))
}
