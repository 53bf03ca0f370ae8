//! What the system knows about a file.

use crate::call::{Fd, restart, retry};
use crate::path::{Path, Target};
use pyvm_vm::paths::{self, Embedded};
use pyvm_vm::prelude::*;
use pyvm_vm::struct_sequence;
use rustix::fs::{self, Access, AtFlags, FileType, Stat};
use rustix::io::Errno;
use std::ffi::CStr;
use std::hash::{DefaultHasher, Hash, Hasher};

struct_sequence! {
    /// The status of a file.
    pub struct StatResult = "os.stat_result"
        ["st_mode", "st_ino", "st_dev", "st_nlink", "st_uid", "st_gid", "st_size", "", "", ""]
        hidden ["st_atime", "st_mtime", "st_ctime", "st_atime_ns", "st_mtime_ns", "st_ctime_ns", "st_blksize", "st_blocks", "st_rdev"]
}

struct_sequence! {
    /// The status of a file system.
    pub struct StatVfsResult = "os.statvfs_result"
        ["f_bsize", "f_frsize", "f_blocks", "f_bfree", "f_bavail", "f_files", "f_ffree", "f_favail", "f_flag", "f_namemax"]
        hidden ["f_fsid"]
}

pub fn stat_result(thread: &Thread, stat: &Stat) -> Value {
    let (accessed, modified, changed) = (stat.st_atime, stat.st_mtime, stat.st_ctime);
    let times: [(i64, i64); 3] =
        [(accessed, stat.st_atime_nsec), (modified, stat.st_mtime_nsec), (changed, stat.st_ctime_nsec)]
            .map(|(seconds, nanoseconds)| (seconds as _, nanoseconds as _));
    let rounded = |index: usize| thread.value(times[index].0 as f64 + 1e-9 * times[index].1 as f64);
    let exact = |index: usize| thread.value(i128::from(times[index].0) * 1_000_000_000 + i128::from(times[index].1));
    #[rustfmt::skip]
    let values = [
        thread.value(stat.st_mode), thread.value(stat.st_ino), thread.value(stat.st_dev), thread.value(stat.st_nlink),
        thread.value(stat.st_uid), thread.value(stat.st_gid), thread.value(stat.st_size),
        thread.value(accessed), thread.value(modified), thread.value(changed),
        rounded(0), rounded(1), rounded(2), exact(0), exact(1), exact(2),
        thread.value(stat.st_blksize), thread.value(stat.st_blocks), thread.value(stat.st_rdev),
    ];
    StatResult::create(thread, &values)
}

#[inline(always)]
pub fn status_at(thread: &mut Thread, folder: Fd, name: &CStr, follow_symlinks: bool) -> Result<Stat, Errno> {
    let mut status = thread.unlocked(|| fs::statat(folder, name, following(follow_symlinks)));
    if matches!(status, Err(Errno::NOTDIR)) {
        status = embedded_status(thread, name);
    }
    status
}

/// A file in the embedded library takes its owner and times from the program.
#[cold]
fn embedded_status(thread: &mut Thread, name: &CStr) -> Result<Stat, Errno> {
    let (mode, size) = match paths::find_embedded(thread, name) {
        Some(Embedded::File(contents)) => (FileType::RegularFile.as_raw_mode() | 0o444, contents.len()),
        Some(Embedded::Folder(_)) => (FileType::Directory.as_raw_mode() | 0o555, 0),
        None => return Err(Errno::NOTDIR),
    };
    let (mut status, mut identity) =
        (fs::stat(std::env::current_exe().map_err(|_| Errno::NOTDIR)?)?, DefaultHasher::new());
    name.hash(&mut identity);
    (status.st_mode, status.st_size, status.st_ino) = (mode, size as _, identity.finish());
    Ok(status)
}

pub fn following(follow_symlinks: bool) -> AtFlags {
    if follow_symlinks { AtFlags::empty() } else { AtFlags::SYMLINK_NOFOLLOW }
}

/// Refuses the options that mean nothing for a file that is already open.
pub fn check_options(thread: &Thread, function: &str, path: &Target, folder: Option<Fd>, follow: bool) -> PyResult<()> {
    match path {
        Target::Open(..) if folder.is_some() => {
            bail!(thread, ValueError, "{function}: can't specify both dir_fd and fd")
        }
        Target::Open(..) if !follow => {
            bail!(thread, ValueError, "{function}: cannot use fd and follow_symlinks together")
        }
        _ => Ok(()),
    }
}

pub struct Status;

#[functions("posix")]
impl Status {
    /// Return the status of a file.
    fn stat(
        thread: &mut Thread,
        #[named] path: Target,
        #[keyword]
        #[default(None)]
        dir_fd: Option<Fd>,
        #[default(true)] follow_symlinks: bool,
    ) -> PyResult {
        check_options(thread, "stat", &path, dir_fd, follow_symlinks)?;
        let stat = match &path {
            Target::Named(name) => restart(thread, path.object(), |thread| {
                status_at(thread, Fd::or_current(dir_fd), name.name(), follow_symlinks)
            })?,
            Target::Open(fd, _) => retry(thread, path.object(), || fs::fstat(fd))?,
        };
        Ok(stat_result(thread, &stat))
    }

    /// Return the status of a file, or of the link itself if it is one.
    fn lstat(
        thread: &mut Thread,
        #[named] path: Path,
        #[keyword]
        #[default(None)]
        dir_fd: Option<Fd>,
    ) -> PyResult {
        Status::stat(thread, Target::Named(path), dir_fd, false)
    }

    /// Return the status of an open file.
    fn fstat(thread: &mut Thread, #[named] fd: Fd) -> PyResult {
        retry(thread, None, || fs::fstat(fd)).map(|stat| stat_result(thread, &stat))
    }

    /// Return the status of the file system that holds a file.
    fn statvfs(thread: &mut Thread, #[named] path: Target) -> PyResult {
        let system = retry(thread, path.object(), || match &path {
            Target::Named(path) => fs::statvfs(path.name()),
            Target::Open(fd, _) => fs::fstatvfs(fd),
        })?;
        let fs::StatVfs { f_bsize, f_frsize, f_blocks, f_bfree, f_bavail, f_files, f_ffree, f_favail, .. } = system;
        let counts = [f_bsize, f_frsize, f_blocks, f_bfree, f_bavail, f_files, f_ffree, f_favail];
        let fields = counts.into_iter().chain([system.f_flag.bits(), system.f_namemax, system.f_fsid]);
        Ok(StatVfsResult::create(thread, &fields.map(|field| thread.value(field)).collect::<Vec<_>>()))
    }

    /// Return the status of the file system that holds an open file.
    fn fstatvfs(thread: &mut Thread, fd: Fd) -> PyResult {
        Status::statvfs(thread, Target::Open(fd, thread.value(fd.0)))
    }

    /// Say whether the file may be used in the ways that mode names.
    fn access(
        #[named] path: Path,
        mode: i32,
        #[keyword]
        #[default(None)]
        dir_fd: Option<Fd>,
        #[default(false)] effective_ids: bool,
        #[default(true)] follow_symlinks: bool,
    ) -> bool {
        let mut flags = following(follow_symlinks);
        flags.set(AtFlags::EACCESS, effective_ids);
        fs::accessat(Fd::or_current(dir_fd), path.name(), Access::from_bits_retain(mode as _), flags).is_ok()
    }

    /// Return the major part of a device number.
    fn major(device: u64) -> u32 {
        fs::major(device)
    }

    /// Return the minor part of a device number.
    fn minor(device: u64) -> u32 {
        fs::minor(device)
    }

    /// Make a device number from its two parts.
    fn makedev(major: u32, minor: u32) -> u64 {
        fs::makedev(major, minor)
    }
}
