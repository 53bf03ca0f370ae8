//! The `posix` module, on which `os` is built.

mod descriptors;
mod files;
mod fork;
mod listing;
pub mod process;
mod status;

use crate::call::constants;
use pyvm_vm::prelude::*;
use std::os::unix::ffi::OsStringExt;

pub static MODULE: NativeModule = NativeModule {
    name: "posix",
    doc: "The system calls of POSIX. Programs reach them through the os module.",
    functions: &[
        descriptors::Descriptors::functions,
        files::Files::functions,
        fork::Fork::functions,
        listing::Listing::functions,
        process::Process::functions,
        process::WaitStatus::functions,
        status::Status::functions,
    ],
    classes: &[
        descriptors::TerminalSize::TYPE,
        listing::DirEntry::TYPE,
        process::TimesResult::TYPE,
        process::UnameResult::TYPE,
        status::StatResult::TYPE,
        status::StatVfsResult::TYPE,
    ],
    setup,
};

/// From these `os` works out which functions take descriptors and `follow_symlinks`.
const ABILITIES: &str = "FACCESSAT FCHDIR FCHMOD FCHMODAT FCHOWN FCHOWNAT FDOPENDIR FSTATAT FSTATVFS FTRUNCATE FUTIMENS \
    LINKAT LCHOWN LSTAT MKDIRAT MKFIFOAT OPENAT READLINKAT RENAMEAT SYMLINKAT UNLINKAT UTIMENSAT";

fn environment(thread: &mut Thread) -> PyResult<Obj<Dict>> {
    let variables = Dict::new(thread);
    for (name, value) in std::env::vars_os() {
        let name = thread.value(name.into_vec());
        if !variables.contains(thread, &name)? {
            variables.set(thread, name, thread.value(value.into_vec()))?;
        }
    }
    Ok(variables)
}

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    constants!(thread, module;
        F_OK R_OK W_OK X_OK O_RDONLY O_WRONLY O_RDWR O_ACCMODE O_APPEND O_ASYNC O_CLOEXEC O_CREAT O_DIRECT O_DIRECTORY
        O_DSYNC O_EXCL O_LARGEFILE O_NDELAY O_NOATIME O_NOCTTY O_NOFOLLOW O_NONBLOCK O_PATH O_RSYNC O_SYNC O_TMPFILE
        O_TRUNC SEEK_DATA SEEK_HOLE ST_RDONLY ST_NOSUID WNOHANG WUNTRACED WCONTINUED
    );
    module.dict.define(thread, "EX_OK", 0);
    for (name, code) in
        "USAGE DATAERR NOINPUT NOUSER NOHOST UNAVAILABLE SOFTWARE OSERR OSFILE CANTCREAT IOERR TEMPFAIL \
        PROTOCOL NOPERM CONFIG"
            .split_ascii_whitespace()
            .zip(64..)
    {
        module.dict.define(thread, &format!("EX_{name}"), code);
    }
    let abilities = ABILITIES.split_ascii_whitespace().map(|name| thread.value(format!("HAVE_{name}")));
    let abilities: Vec<Value> = abilities.collect();
    module.dict.define(thread, "_have_functions", abilities);
    module.dict.define(thread, "error", exc::OSError::class());
    let environ = environment(thread)?;
    module.dict.define(thread, "environ", environ);
    Ok(())
}
