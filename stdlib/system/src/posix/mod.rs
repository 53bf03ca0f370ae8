//! The `posix` module, on which `os` is built.

mod attributes;
mod descriptors;
mod files;
pub mod fork;
pub mod identity;
mod limits;
mod listing;
pub mod process;
mod scheduling;
mod spawn;
mod special;
mod spelling;
mod status;
mod terminals;
pub mod transfer;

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
        spelling::Spelling::functions,
        status::Status::functions,
        attributes::Attributes::functions,
        identity::Identity::functions,
        limits::Limits::functions,
        scheduling::Scheduling::functions,
        spawn::Spawn::functions,
        special::SpecialFiles::functions,
        terminals::Terminals::functions,
        transfer::Transfer::functions,
    ],
    classes: &[
        descriptors::TerminalSize::TYPE,
        listing::DirEntry::TYPE,
        process::TimesResult::TYPE,
        process::UnameResult::TYPE,
        scheduling::Parameters::TYPE,
        spawn::WaitResult::TYPE,
        status::StatResult::TYPE,
        status::StatVfsResult::TYPE,
    ],
    setup,
};

/// From these `os` works out which functions take descriptors and `follow_symlinks`.
const ABILITIES: &str = "FACCESSAT FCHDIR FCHMOD FCHMODAT FCHOWN FCHOWNAT FDOPENDIR FEXECVE FSTATAT FSTATVFS FTRUNCATE FUTIMENS \
    LINKAT LCHOWN LSTAT MKDIRAT MKFIFOAT MKNODAT FPATHCONF MEMFD_CREATE EVENTFD TIMERFD_CREATE OPENAT READLINKAT RENAMEAT SYMLINKAT UNLINKAT UTIMENSAT";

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
        O_TRUNC SEEK_DATA SEEK_HOLE ST_RDONLY ST_NOSUID WNOHANG WUNTRACED WCONTINUED WEXITED WNOWAIT WSTOPPED
        CLD_CONTINUED CLD_DUMPED CLD_EXITED CLD_KILLED CLD_STOPPED CLD_TRAPPED CLONE_FILES CLONE_FS CLONE_NEWCGROUP
        CLONE_NEWIPC CLONE_NEWNET CLONE_NEWNS CLONE_NEWPID CLONE_NEWUSER CLONE_NEWUTS EFD_CLOEXEC EFD_NONBLOCK
        EFD_SEMAPHORE F_LOCK F_TEST F_TLOCK F_ULOCK GRND_NONBLOCK GRND_RANDOM MFD_ALLOW_SEALING MFD_CLOEXEC
        POSIX_FADV_DONTNEED POSIX_FADV_NOREUSE POSIX_FADV_NORMAL POSIX_FADV_RANDOM POSIX_FADV_SEQUENTIAL
        POSIX_FADV_WILLNEED PRIO_PGRP PRIO_PROCESS PRIO_USER P_ALL P_PGID P_PID P_PIDFD RTLD_GLOBAL RTLD_LAZY RTLD_LOCAL
        RTLD_NOW SCHED_BATCH SCHED_DEADLINE SCHED_NORMAL SCHED_RESET_ON_FORK SCHED_FIFO SCHED_IDLE SCHED_OTHER SCHED_RR SPLICE_F_MORE SPLICE_F_MOVE SPLICE_F_NONBLOCK
        ST_NOATIME ST_NODEV ST_NOEXEC TFD_CLOEXEC TFD_NONBLOCK TFD_TIMER_ABSTIME XATTR_CREATE XATTR_REPLACE
    );
    module.define_numbers(thread, "POSIX_SPAWN_OPEN=0 POSIX_SPAWN_CLOSE=1 POSIX_SPAWN_DUP2=2 NGROUPS_MAX=65536");
    module.dict.define(thread, "XATTR_SIZE_MAX", attributes::LARGEST);
    limits::define(thread, module);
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
