//! The system calls behind files, on Linux.
#![allow(unsafe_code)]

use super::{Descriptor, Kind};
use pyvm_vm::paths;
use pyvm_vm::prelude::*;
use rustix::fd::{BorrowedFd, IntoRawFd, OwnedFd};
use rustix::fs::{self, FileType, OFlags};
use rustix::io::{Errno, FdFlags};
use std::ffi::CStr;
use std::io::{Error, Result};
use std::os::unix::fs::FileExt;

pub const KEPT_FROM_CHILDREN: i32 = libc::O_CLOEXEC;
pub const LAST_WHENCE: i32 = libc::SEEK_HOLE;

/// A file in memory with the contents of one in the embedded library, if that is why opening `path` failed.
fn open_embedded(thread: &mut Thread, path: &CStr, flags: OFlags, errno: Errno) -> Result<OwnedFd> {
    let contents = match (errno == Errno::NOTDIR).then(|| paths::find_embedded(thread, path)).flatten().ok_or(errno)? {
        _ if flags.intersects(OFlags::WRONLY | OFlags::RDWR) => return Err(Errno::ROFS.into()),
        paths::Embedded::Folder(_) => return Err(Errno::ISDIR.into()),
        paths::Embedded::File(contents) => contents,
    };
    let file = std::fs::File::from(fs::memfd_create("library", fs::MemfdFlags::CLOEXEC)?);
    file.write_all_at(&contents, 0).map(|()| file.into())
}

impl Descriptor {
    /// `flags` are those of C's `open`.
    pub fn open(thread: &mut Thread, path: &CStr, flags: i32) -> Result<Descriptor> {
        let flags = OFlags::from_bits_retain(flags as u32);
        let file = thread.unlocked(|| fs::open(path, flags, fs::Mode::from_raw_mode(0o666)));
        file.or_else(|errno| open_embedded(thread, path, flags, errno)).map(|file| Descriptor(file.into_raw_fd()))
    }

    fn borrow(&self) -> BorrowedFd<'_> {
        // SAFETY: the number is not negative, and Python leaves it to the program to keep it open.
        unsafe { BorrowedFd::borrow_raw(self.0) }
    }

    pub fn keep_from_children(self) -> Result<()> {
        Ok(rustix::io::fcntl_setfd(self.borrow(), FdFlags::CLOEXEC)?)
    }

    /// What the descriptor leads to, and the size of its blocks. It fails if that is a folder, or nothing.
    pub fn examine(self) -> Result<(Kind, usize)> {
        match fs::fstat(self.borrow()).map(|status| (FileType::from_raw_mode(status.st_mode), status.st_blksize)) {
            Ok((FileType::Directory, _)) => Err(Errno::ISDIR.into()),
            Ok((FileType::CharacterDevice, block_size)) => Ok((Kind::Device, block_size as usize)),
            Ok((_, block_size)) => Ok((Kind::Plain, block_size as usize)),
            Err(Errno::BADF) => Err(Errno::BADF.into()),
            Err(_) => Ok((Kind::Plain, 0)),
        }
    }

    /// Zero if it is not known.
    pub fn size(self) -> i64 {
        fs::fstat(self.borrow()).map_or(0, |status| status.st_size)
    }

    pub fn is_terminal(self) -> bool {
        rustix::termios::isatty(self.borrow())
    }

    pub fn read(self, out: &mut [u8]) -> Result<usize> {
        Ok(rustix::io::read(self.borrow(), out)?)
    }

    /// Appends up to `most` bytes, within the capacity that `out` has.
    pub fn read_into(self, out: &mut Vec<u8>, most: usize) -> Result<usize> {
        let spare = out.spare_capacity_mut();
        let most = most.min(spare.len());
        let count = rustix::io::read(self.borrow(), &mut spare[..most])?.0.len();
        // SAFETY: the call filled that many bytes.
        unsafe { out.set_len(out.len() + count) };
        Ok(count)
    }

    pub fn write(self, bytes: &[u8]) -> Result<usize> {
        Ok(rustix::io::write(self.borrow(), bytes)?)
    }

    pub fn seek(self, offset: i64, whence: i32) -> Result<i64> {
        // SAFETY: it takes only numbers. Unlike rustix, it passes on every `whence`.
        match unsafe { libc::lseek(self.0, offset, whence) } {
            -1 => Err(Error::last_os_error()),
            position => Ok(position),
        }
    }

    pub fn truncate(self, size: i64) -> Result<()> {
        Ok(fs::ftruncate(self.borrow(), size as u64)?)
    }

    pub fn close(self) -> Result<()> {
        // SAFETY: the file that owned the descriptor has forgotten it.
        Ok(unsafe { rustix::io::try_close(self.0) }?)
    }
}

/// The encoding of the current locale, where the C locale counts as UTF-8.
pub fn locale_encoding() -> String {
    // SAFETY: the result is a C string, which is copied at once.
    match unsafe { CStr::from_ptr(libc::nl_langinfo(libc::CODESET)) }.to_str() {
        Ok("" | "ANSI_X3.4-1968") | Err(_) => "UTF-8".into(),
        Ok(encoding) => encoding.into(),
    }
}
