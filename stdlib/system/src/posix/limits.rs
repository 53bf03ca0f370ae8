//! The system's settings and limits, by name.
#![allow(unsafe_code)]

use crate::call::{FileLike, or_raise, unless_errno};
use crate::path::{self, Target};
use pyvm_vm::prelude::*;

/// A module variable, its names with an underscore in front, and their numbers.
pub struct Names(&'static str, &'static str, &'static [i32]);

macro_rules! names {
    ($variable:literal: $($name:ident)+) => { Names($variable, stringify!($($name)+), &[$(libc::$name),+]) };
}

const SYSTEM: Names = names!("sysconf_names":
    _SC_ARG_MAX _SC_AVPHYS_PAGES _SC_CHILD_MAX _SC_CLK_TCK _SC_HOST_NAME_MAX _SC_IOV_MAX _SC_LINE_MAX _SC_NGROUPS_MAX
    _SC_NPROCESSORS_CONF _SC_NPROCESSORS_ONLN _SC_OPEN_MAX _SC_PAGESIZE _SC_PAGE_SIZE _SC_PHYS_PAGES _SC_SEM_NSEMS_MAX
    _SC_SEM_VALUE_MAX _SC_THREAD_STACK_MIN _SC_THREAD_THREADS_MAX _SC_VERSION
);
const FILE: Names = names!("pathconf_names":
    _PC_CHOWN_RESTRICTED _PC_FILESIZEBITS _PC_LINK_MAX _PC_MAX_CANON _PC_MAX_INPUT _PC_NAME_MAX _PC_NO_TRUNC
    _PC_PATH_MAX _PC_PIPE_BUF _PC_SYMLINK_MAX _PC_VDISABLE
);
const TEXT: Names = names!("confstr_names": _CS_GNU_LIBC_VERSION _CS_GNU_LIBPTHREAD_VERSION _CS_PATH);

impl Names {
    fn entries(&self) -> impl Iterator<Item = (&'static str, i32)> {
        self.1.split_ascii_whitespace().map(|name| &name[1..]).zip(self.2.iter().copied())
    }

    fn number(&self, thread: &mut Thread, name: &Value) -> PyResult<i32> {
        match name.downcast::<Str>() {
            Some(name) => {
                let found = self.entries().find(|entry| **name == *entry.0).map(|entry| entry.1);
                found.ok_or_else(|| raise!(thread, ValueError, "unrecognized configuration name"))
            }
            None if name.class().has_special(thread, Special::Index) => name.to(thread),
            None => bail!(thread, TypeError, "configuration names must be strings or integers"),
        }
    }
}

pub fn define(thread: &mut Thread, module: &Module) {
    for names in [SYSTEM, FILE, TEXT] {
        let table = Dict::new(thread);
        names.entries().for_each(|(name, number)| table.define(thread, name, number));
        module.dict.define(thread, names.0, table);
    }
}

pub struct Limits;

#[functions("posix")]
impl Limits {
    /// Return one of the system's numbers, or -1 if it has no limit.
    fn sysconf(thread: &mut Thread, name: &Value) -> PyResult<i64> {
        let name = SYSTEM.number(thread, name)?;
        // SAFETY: the call takes no pointers.
        or_raise(thread, unless_errno(|| unsafe { libc::sysconf(name) }))
    }

    /// Return one of a file's limits, or -1 if it has none.
    fn pathconf(thread: &mut Thread, #[named] path: Target, name: &Value) -> PyResult<i64> {
        let name = FILE.number(thread, name)?;
        // SAFETY: the path is a C string.
        let limit = unless_errno(|| unsafe {
            match &path {
                Target::Named(path) => libc::pathconf(path.name().as_ptr(), name),
                Target::Open(fd, _) => libc::fpathconf(fd.0, name),
            }
        });
        limit.map_err(|errno| thread.os_error(errno.into(), path.object()))
    }

    /// As pathconf(), for an open file.
    fn fpathconf(thread: &mut Thread, fd: FileLike, name: &Value) -> PyResult<i64> {
        Limits::pathconf(thread, Target::Open(fd.0, thread.value(fd.0.0)), name)
    }

    /// Return one of the system's texts, or None if it is not set.
    fn confstr(thread: &mut Thread, name: &Value) -> PyResult<Option<Obj<Str>>> {
        let (name, mut text) = (TEXT.number(thread, name)?, [0_u8; 4096]);
        // SAFETY: the text has that much room. The result counts the final zero.
        let length = or_raise(
            thread,
            unless_errno(|| unsafe { libc::confstr(name, text.as_mut_ptr().cast(), text.len()) as i64 - 1 }),
        )?;
        text.get(..length as usize).map(|text| path::decode(thread, text)).transpose()
    }
}
