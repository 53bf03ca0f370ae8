//! The system calls behind files, on Windows. `unix.rs` describes each function.
//!
//! The descriptors are numbered here, since the C runtime ends the process when it is given one that is not open.

use super::{Descriptor, Kind};
use libc::{O_APPEND, O_CREAT, O_EXCL, O_RDWR, O_TRUNC, O_WRONLY};
use pyvm_vm::platform::path_of;
use pyvm_vm::prelude::*;
use std::ffi::CStr;
use std::fs::File;
use std::io::{self, Error, IsTerminal, Read, Result, Seek, SeekFrom, Write};
use std::os::windows::io::AsHandle;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

pub const KEPT_FROM_CHILDREN: i32 = libc::O_NOINHERIT;
pub const LAST_WHENCE: i32 = libc::SEEK_END;

const ERROR_INVALID_HANDLE: i32 = 6;
const ERROR_INVALID_PARAMETER: i32 = 87;

type Files = Vec<Option<Arc<File>>>;

fn files() -> MutexGuard<'static, Files> {
    static FILES: LazyLock<Mutex<Files>> = LazyLock::new(|| {
        let (input, output, errors) = (io::stdin(), io::stdout(), io::stderr());
        let standard = [input.as_handle(), output.as_handle(), errors.as_handle()];
        Mutex::new(standard.map(|handle| handle.try_clone_to_owned().ok().map(|own| Arc::new(own.into()))).into())
    });
    FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Descriptor {
    pub fn open(thread: &mut Thread, path: &CStr, flags: i32) -> Result<Descriptor> {
        let (mut options, has) = (File::options(), |flag| flags & flag != 0);
        options.read(!has(O_WRONLY)).write(has(O_WRONLY | O_RDWR)).append(has(O_APPEND));
        options.create(has(O_CREAT)).create_new(has(O_EXCL)).truncate(has(O_TRUNC));
        let (file, mut files) = (thread.unlocked(|| options.open(path_of(path.to_bytes())))?, files());
        let number = files.iter().position(Option::is_none).unwrap_or(files.len());
        if number == files.len() {
            files.push(None);
        }
        files[number] = Some(Arc::new(file));
        Ok(Descriptor(number as i32))
    }

    fn file(self) -> Result<Arc<File>> {
        files().get(self.0 as usize).cloned().flatten().ok_or(Error::from_raw_os_error(ERROR_INVALID_HANDLE))
    }

    /// Rust opens no file that a child inherits.
    pub fn keep_from_children(self) -> Result<()> {
        self.file().map(drop)
    }

    pub fn examine(self) -> Result<(Kind, usize)> {
        Ok((if self.file()?.is_terminal() { Kind::Device } else { Kind::Plain }, 0))
    }

    pub fn size(self) -> i64 {
        self.file().and_then(|file| file.metadata()).map_or(0, |status| status.len() as i64)
    }

    pub fn is_terminal(self) -> bool {
        self.file().is_ok_and(|file| file.is_terminal())
    }

    pub fn read(self, out: &mut [u8]) -> Result<usize> {
        self.file()?.read(out)
    }

    pub fn read_into(self, out: &mut Vec<u8>, most: usize) -> Result<usize> {
        let start = out.len();
        out.resize(out.capacity().min(start.saturating_add(most)), 0);
        let count = self.read(&mut out[start..]);
        out.truncate(start + count.as_ref().unwrap_or(&0));
        count
    }

    pub fn write(self, bytes: &[u8]) -> Result<usize> {
        self.file()?.write(bytes)
    }

    pub fn seek(self, offset: i64, whence: i32) -> Result<i64> {
        let place = match (whence, u64::try_from(offset)) {
            (libc::SEEK_SET, Ok(offset)) => SeekFrom::Start(offset),
            (libc::SEEK_CUR, _) => SeekFrom::Current(offset),
            (libc::SEEK_END, _) => SeekFrom::End(offset),
            _ => return Err(Error::from_raw_os_error(ERROR_INVALID_PARAMETER)),
        };
        self.file()?.seek(place).map(|position| position as i64)
    }

    pub fn truncate(self, size: i64) -> Result<()> {
        self.file()?.set_len(size as u64)
    }

    pub fn close(self) -> Result<()> {
        let file = files().get_mut(self.0 as usize).and_then(Option::take);
        file.map(drop).ok_or(Error::from_raw_os_error(ERROR_INVALID_HANDLE))
    }
}

pub fn locale_encoding() -> String {
    "UTF-8".into()
}
