//! The `syslog` module.
#![allow(unsafe_code)]

use crate::call::constants;
use pyvm_vm::prelude::*;
use std::ffi::CString;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub static MODULE: NativeModule = NativeModule {
    name: "syslog",
    doc: "Sending messages to the system's log.",
    functions: &[Log::functions],
    setup,
    ..NativeModule::EMPTY
};

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    constants!(thread, module;
        LOG_EMERG LOG_ALERT LOG_CRIT LOG_ERR LOG_WARNING LOG_NOTICE LOG_INFO LOG_DEBUG
        LOG_PID LOG_CONS LOG_NDELAY LOG_ODELAY LOG_NOWAIT LOG_PERROR
        LOG_KERN LOG_USER LOG_MAIL LOG_DAEMON LOG_AUTH LOG_LPR LOG_SYSLOG LOG_CRON LOG_UUCP LOG_NEWS LOG_AUTHPRIV LOG_FTP
        LOG_LOCAL0 LOG_LOCAL1 LOG_LOCAL2 LOG_LOCAL3 LOG_LOCAL4 LOG_LOCAL5 LOG_LOCAL6 LOG_LOCAL7
    );
    Ok(())
}

/// While the log is open: the name that the C library keeps a pointer to, if it was given one.
fn opened() -> MutexGuard<'static, Option<Option<CString>>> {
    static OPENED: Mutex<Option<Option<CString>>> = Mutex::new(None);
    OPENED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn c_string(thread: &mut Thread, text: &Str) -> PyResult<CString> {
    CString::new(text.to_utf8(thread)?.as_bytes()).map_err(|_| raise!(thread, ValueError, "embedded null character"))
}

/// The last part of `sys.argv[0]`.
fn script_name(thread: &Thread) -> Option<Obj<Str>> {
    let arguments = thread.sys().get_name(thread, name!(thread, "argv"))?.downcast::<List>()?;
    let path = arguments.items(thread).first()?.downcast::<Str>()?.to_string();
    path.rsplit('/').next().filter(|name| !name.is_empty()).map(|name| thread.str(name))
}

struct Log;

#[functions("syslog")]
impl Log {
    /// Set the name, the options and the facility of later messages.
    fn openlog(
        thread: &mut Thread,
        #[named]
        #[optional]
        ident: Option<Obj<Str>>,
        #[default(0)] logoption: i32,
        #[default(libc::LOG_USER)] facility: i32,
    ) -> PyResult<()> {
        let ident = ident.or_else(|| script_name(thread));
        let name = ident.as_ref().map(|ident| c_string(thread, ident)).transpose()?;
        audit!(thread, "syslog.openlog", ident, logoption, facility);
        let mut opened = opened();
        // SAFETY: the name stays alive while the log is open. Closing first makes the C library forget the old one.
        unsafe {
            libc::closelog();
            libc::openlog(name.as_ref().map_or(std::ptr::null(), |name| name.as_ptr()), logoption, facility);
        }
        *opened = Some(name);
        Ok(())
    }

    /// Send a message, which a priority may come before.
    fn syslog(thread: &mut Thread, #[rest] args: &[Value]) -> PyResult<()> {
        let (priority, message): (i32, &Obj<Str>) = match args {
            [message] => (libc::LOG_INFO, message.to(thread)?),
            [priority, message] => (priority.to(thread)?, message.to(thread)?),
            _ => bail!(thread, TypeError, "syslog.syslog requires 1 to 2 arguments"),
        };
        let text = c_string(thread, message)?;
        audit!(thread, "syslog.syslog", priority, message);
        if opened().is_none() {
            Log::openlog(thread, None, 0, libc::LOG_USER)?;
        }
        // SAFETY: the format takes one C string.
        thread.unlocked(|| unsafe { libc::syslog(priority, c"%s".as_ptr(), text.as_ptr()) });
        Ok(())
    }

    /// Close the log, and forget what openlog() set.
    fn closelog(thread: &mut Thread) -> PyResult<()> {
        audit!(thread, "syslog.closelog");
        let mut opened = opened();
        // SAFETY: it takes nothing.
        unsafe { libc::closelog() };
        *opened = None;
        Ok(())
    }

    /// Set which priorities are logged, unless the mask is zero, and return the old mask.
    fn setlogmask(thread: &mut Thread, maskpri: i32) -> PyResult<i32> {
        audit!(thread, "syslog.setlogmask", maskpri);
        // SAFETY: it takes only a number.
        Ok(unsafe { libc::setlogmask(maskpri) })
    }

    /// Return the mask of one priority.
    fn LOG_MASK(pri: u32) -> i64 {
        1i64.wrapping_shl(pri)
    }

    /// Return the mask of every priority up to one.
    fn LOG_UPTO(pri: u32) -> i64 {
        2i64.wrapping_shl(pri).wrapping_sub(1)
    }
}
