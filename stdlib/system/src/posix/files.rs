//! Making, moving, changing and removing files by name.

use super::identity::Id;
use super::status::{check_options, following};
use crate::call::{Fd, retry};
use crate::path::{self, Path, Target};
use pyvm_vm::prelude::*;
use rustix::fs::{self, AtFlags, FileType, Gid, Mode, OFlags, Timespec, Timestamps, Uid};
use rustix::io::Errno;
use rustix::process;
use std::ffi::CStr;

pub fn permissions(mode: i32) -> Mode {
    Mode::from_bits_retain(mode as u32)
}

fn between(
    thread: &mut Thread,
    first: &Path,
    second: &Path,
    call: impl FnOnce(&CStr, &CStr) -> Result<(), Errno> + Send,
) -> PyResult<()> {
    let names = (first.name(), second.name());
    thread
        .unlocked(|| call(names.0, names.1))
        .map_err(|errno| thread.os_error_between(errno.into(), Some(&first.object), Some(&second.object)))
}

fn timestamps(thread: &mut Thread, times: Option<&Value>, ns: Option<&Value>) -> PyResult<Timestamps> {
    let pair = |value: &Value| value.exact::<Tuple>().filter(|pair| pair.len() == 2).cloned();
    let mut stamps = [Timespec { tv_sec: 0, tv_nsec: fs::UTIME_NOW }; 2];
    let given = match (times, ns) {
        (None, None) => Tuple::empty(),
        (Some(_), Some(_)) => bail!(thread, ValueError, "utime: you may specify either 'times' or 'ns' but not both"),
        (Some(times), _) => pair(times)
            .ok_or_else(|| raise!(thread, TypeError, "utime: 'times' must be either a tuple of two ints or None"))?,
        (_, Some(ns)) => {
            pair(ns).ok_or_else(|| raise!(thread, TypeError, "utime: 'ns' must be a tuple of two ints"))?
        }
    };
    for (stamp, value) in stamps.iter_mut().zip(given.items()) {
        let nanoseconds = match ns {
            Some(_) => ops::index(thread, value)?.to::<IntRef>(thread)?.saturate(),
            None => crate::time::nanoseconds(thread, value, f64::floor)?,
        };
        *stamp = crate::time::timespec(thread, nanoseconds)?;
    }
    Ok(Timestamps { last_access: stamps[0], last_modification: stamps[1] })
}

/// A folder as audit events show it.
fn shown(folder: Option<Fd>) -> i32 {
    folder.map_or(-1, |folder| folder.0)
}

pub struct Files;

#[functions("posix")]
impl Files {
    /// Return the str or bytes that a path object stands for.
    fn fspath(thread: &mut Thread, #[named] path: &Value) -> PyResult {
        path::fspath(thread, path)
    }

    /// Return the working folder.
    fn getcwd(thread: &mut Thread) -> PyResult<Obj<Str>> {
        Files::getcwdb(thread).and_then(|folder| path::decode(thread, &folder))
    }

    /// Return the working folder, as bytes.
    fn getcwdb(thread: &mut Thread) -> PyResult<Vec<u8>> {
        retry(thread, None, || process::getcwd(Vec::new())).map(|folder| folder.into_bytes())
    }

    /// Change the working folder.
    fn chdir(thread: &mut Thread, #[named] path: Target) -> PyResult<()> {
        audit!(thread, "os.chdir", path.object());
        retry(thread, path.object(), || match &path {
            Target::Named(path) => process::chdir(path.name()),
            Target::Open(fd, _) => process::fchdir(fd),
        })
    }

    /// Make a folder.
    fn mkdir(
        thread: &mut Thread,
        #[named] path: Path,
        #[default(511)] mode: i32,
        #[keyword]
        #[default(None)]
        dir_fd: Option<Fd>,
    ) -> PyResult<()> {
        audit!(thread, "os.mkdir", &path.object, mode, shown(dir_fd));
        retry(thread, Some(&path.object), || fs::mkdirat(Fd::or_current(dir_fd), path.name(), permissions(mode)))
    }

    /// Make a named pipe.
    fn mkfifo(
        thread: &mut Thread,
        #[named] path: Path,
        #[default(438)] mode: i32,
        #[keyword]
        #[default(None)]
        dir_fd: Option<Fd>,
    ) -> PyResult<()> {
        retry(thread, None, || fs::mknodat(Fd::or_current(dir_fd), path.name(), FileType::Fifo, permissions(mode), 0))
    }

    /// Remove an empty folder.
    fn rmdir(
        thread: &mut Thread,
        #[named] path: Path,
        #[keyword]
        #[default(None)]
        dir_fd: Option<Fd>,
    ) -> PyResult<()> {
        audit!(thread, "os.rmdir", &path.object, shown(dir_fd));
        retry(thread, Some(&path.object), || fs::unlinkat(Fd::or_current(dir_fd), path.name(), AtFlags::REMOVEDIR))
    }

    /// Remove a file.
    fn unlink(
        thread: &mut Thread,
        #[named] path: Path,
        #[keyword]
        #[default(None)]
        dir_fd: Option<Fd>,
    ) -> PyResult<()> {
        audit!(thread, "os.remove", &path.object, shown(dir_fd));
        retry(thread, Some(&path.object), || fs::unlinkat(Fd::or_current(dir_fd), path.name(), AtFlags::empty()))
    }

    /// Remove a file.
    fn remove(
        thread: &mut Thread,
        #[named] path: Path,
        #[keyword]
        #[default(None)]
        dir_fd: Option<Fd>,
    ) -> PyResult<()> {
        Files::unlink(thread, path, dir_fd)
    }

    /// Move a file or folder.
    fn rename(
        thread: &mut Thread,
        #[named] src: Path,
        dst: Path,
        #[keyword]
        #[default(None)]
        src_dir_fd: Option<Fd>,
        #[default(None)] dst_dir_fd: Option<Fd>,
    ) -> PyResult<()> {
        audit!(thread, "os.rename", &src.object, &dst.object, shown(src_dir_fd), shown(dst_dir_fd));
        between(thread, &src, &dst, |src, dst| {
            fs::renameat(Fd::or_current(src_dir_fd), src, Fd::or_current(dst_dir_fd), dst)
        })
    }

    /// Move a file or folder, over whatever is there.
    fn replace(
        thread: &mut Thread,
        #[named] src: Path,
        dst: Path,
        #[keyword]
        #[default(None)]
        src_dir_fd: Option<Fd>,
        #[default(None)] dst_dir_fd: Option<Fd>,
    ) -> PyResult<()> {
        Files::rename(thread, src, dst, src_dir_fd, dst_dir_fd)
    }

    /// Give the file src the second name dst.
    fn link(
        thread: &mut Thread,
        #[named] src: Path,
        dst: Path,
        #[keyword]
        #[default(None)]
        src_dir_fd: Option<Fd>,
        #[default(None)] dst_dir_fd: Option<Fd>,
        #[default(true)] follow_symlinks: bool,
    ) -> PyResult<()> {
        audit!(thread, "os.link", &src.object, &dst.object, shown(src_dir_fd), shown(dst_dir_fd));
        let flags = if follow_symlinks { AtFlags::SYMLINK_FOLLOW } else { AtFlags::empty() };
        between(thread, &src, &dst, |src, dst| {
            fs::linkat(Fd::or_current(src_dir_fd), src, Fd::or_current(dst_dir_fd), dst, flags)
        })
    }

    /// Make dst a symbolic link to src.
    fn symlink(
        thread: &mut Thread,
        #[named] src: Path,
        dst: Path,
        #[default(false)] _target_is_directory: bool,
        #[keyword]
        #[default(None)]
        dir_fd: Option<Fd>,
    ) -> PyResult<()> {
        audit!(thread, "os.symlink", &src.object, &dst.object, shown(dir_fd));
        between(thread, &src, &dst, |src, dst| fs::symlinkat(src, Fd::or_current(dir_fd), dst))
    }

    /// Return where a symbolic link points.
    fn readlink(
        thread: &mut Thread,
        #[named] path: Path,
        #[keyword]
        #[default(None)]
        dir_fd: Option<Fd>,
    ) -> PyResult {
        let target =
            retry(thread, Some(&path.object), || fs::readlinkat(Fd::or_current(dir_fd), path.name(), Vec::new()))?;
        path.alike(thread, target.as_bytes())
    }

    /// Change a file's permissions.
    fn chmod(
        thread: &mut Thread,
        #[named] path: Target,
        mode: i32,
        #[keyword]
        #[default(None)]
        dir_fd: Option<Fd>,
        #[default(true)] follow_symlinks: bool,
    ) -> PyResult<()> {
        audit!(thread, "os.chmod", path.object(), mode, shown(dir_fd));
        let folder = Fd::or_current(dir_fd);
        if let (Target::Named(path), false) = (&path, follow_symlinks) {
            let stat = retry(thread, Some(&path.object), || fs::statat(folder, path.name(), following(false)))?;
            if FileType::from_raw_mode(stat.st_mode) == FileType::Symlink {
                bail!(thread, NotImplementedError, "chmod: follow_symlinks unavailable on this platform");
            }
        }
        retry(thread, path.object(), || match &path {
            Target::Named(path) => fs::chmodat(folder, path.name(), permissions(mode), AtFlags::empty()),
            Target::Open(fd, _) => fs::fchmod(fd, permissions(mode)),
        })
    }

    /// Change a file's owner and group. Either may be -1, to leave it alone.
    fn chown(
        thread: &mut Thread,
        #[named] path: Target,
        uid: Id,
        gid: Id,
        #[keyword]
        #[default(None)]
        dir_fd: Option<Fd>,
        #[default(true)] follow_symlinks: bool,
    ) -> PyResult<()> {
        audit!(thread, "os.chown", path.object(), uid, gid, shown(dir_fd));
        check_options(thread, "chown", &path, dir_fd, follow_symlinks)?;
        let (uid, gid) = (uid.chosen().map(Uid::from_raw), gid.chosen().map(Gid::from_raw));
        retry(thread, path.object(), || match &path {
            Target::Named(path) => {
                fs::chownat(Fd::or_current(dir_fd), path.name(), uid, gid, following(follow_symlinks))
            }
            Target::Open(fd, _) => fs::fchown(fd, uid, gid),
        })
    }

    /// As chown, for a link itself.
    fn lchown(thread: &mut Thread, #[named] path: Path, uid: Id, gid: Id) -> PyResult<()> {
        Files::chown(thread, Target::Named(path), uid, gid, None, false)
    }

    /// As chown, for an open file.
    fn fchown(thread: &mut Thread, #[named] fd: Fd, uid: Id, gid: Id) -> PyResult<()> {
        Files::chown(thread, Target::Open(fd, thread.value(fd.0)), uid, gid, None, true)
    }

    /// Set when a file was last read and last changed.
    fn utime(
        thread: &mut Thread,
        #[named] path: Target,
        #[default(None)] times: Option<&Value>,
        #[keyword]
        #[optional]
        ns: Option<&Value>,
        #[default(None)] dir_fd: Option<Fd>,
        #[default(true)] follow_symlinks: bool,
    ) -> PyResult<()> {
        audit!(thread, "os.utime", path.object(), times, ns, shown(dir_fd));
        check_options(thread, "utime", &path, dir_fd, follow_symlinks)?;
        let times = timestamps(thread, times, ns)?;
        retry(thread, path.object(), || match &path {
            Target::Named(path) => {
                fs::utimensat(Fd::or_current(dir_fd), path.name(), &times, following(follow_symlinks))
            }
            Target::Open(fd, _) => fs::futimens(fd, &times),
        })
    }

    /// Cut or extend a file to a length.
    fn truncate(thread: &mut Thread, #[named] path: Target, length: i64) -> PyResult<()> {
        audit!(thread, "os.truncate", path.object(), length);
        retry(thread, path.object(), || match &path {
            Target::Named(path) => {
                let file = fs::open(path.name(), OFlags::WRONLY | OFlags::CLOEXEC | OFlags::NONBLOCK, Mode::empty())?;
                fs::ftruncate(file, length as u64)
            }
            Target::Open(fd, _) => fs::ftruncate(fd, length as u64),
        })
    }

    /// Set the permissions that new files lack, and return the former ones.
    fn umask(mask: i32) -> u32 {
        process::umask(permissions(mask)).bits()
    }
}
