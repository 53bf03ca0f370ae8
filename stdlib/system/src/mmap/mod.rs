//! The `mmap` module.

mod methods;
mod region;

use crate::call::{Fd, constants, or_raise};
use pyvm_vm::buffer::{Buffer, WritableBuffer};
use pyvm_vm::prelude::*;
use region::Region;
use rustix::fd::OwnedFd;
use rustix::fs;
use std::cell::{Cell, RefCell};

pub static MODULE: NativeModule = NativeModule {
    name: "mmap",
    doc: "Files and shared memory that act like a bytearray.",
    classes: &[Map::TYPE],
    setup: |thread, module| {
        constants!(thread, module;
            MADV_DODUMP MADV_DOFORK MADV_DONTDUMP MADV_DONTFORK MADV_DONTNEED MADV_FREE MADV_HUGEPAGE MADV_MERGEABLE
            MADV_NOHUGEPAGE MADV_NORMAL MADV_RANDOM MADV_REMOVE MADV_SEQUENTIAL MADV_UNMERGEABLE MADV_WILLNEED MAP_ANON
            MAP_ANONYMOUS MAP_DENYWRITE MAP_EXECUTABLE MAP_NORESERVE MAP_POPULATE MAP_PRIVATE MAP_SHARED MAP_STACK
            PROT_EXEC PROT_READ PROT_WRITE
        );
        module.define_numbers(thread, "ACCESS_DEFAULT=0 ACCESS_READ=1 ACCESS_WRITE=2 ACCESS_COPY=3");
        for name in ["PAGESIZE", "ALLOCATIONGRANULARITY"] {
            module.dict.define(thread, name, rustix::param::page_size());
        }
        module.dict.define(thread, "error", exc::OSError::class());
        Ok(())
    },
    ..NativeModule::EMPTY
};

const DEFAULT: i32 = 0;
const READ: i32 = 1;
const WRITE: i32 = 2;
const COPY: i32 = 3;

/// Part of a file, or anonymous memory, that acts both as a bytearray and as a file.
#[class(name = "mmap.mmap", subclassable, weakrefs)]
struct Map {
    #[untraced]
    region: Region,
    #[untraced]
    file: RefCell<Option<OwnedFd>>,
    position: Cell<usize>,
    offset: i64,
    access: i32,
    flags: i32,
    tracks_file: bool,
}

impl Map {
    fn check_open(&self, thread: &Thread) -> PyResult<()> {
        if self.region.is_mapped() { Ok(()) } else { bail!(thread, ValueError, "mmap closed or invalid") }
    }

    fn memory(this: &Obj<Map>, thread: &Thread) -> PyResult<Buffer> {
        this.check_open(thread).map(|()| this.region.export(this))
    }

    fn writable(this: &Obj<Map>, thread: &Thread) -> PyResult<WritableBuffer> {
        Map::memory(this, thread)?
            .writable()
            .ok_or_else(|| raise!(thread, TypeError, "mmap can't modify a readonly memory map."))
    }
}

/// How much of a file to map. Touching memory past the end of an ordinary one would crash.
fn fitted_length(thread: &mut Thread, fd: i32, length: usize, offset: i64) -> PyResult<usize> {
    let status = or_raise(thread, fs::fstat(Fd(fd)))?;
    match usize::try_from(status.st_size - offset) {
        _ if fs::FileType::from_raw_mode(status.st_mode) != fs::FileType::RegularFile => Ok(length),
        _ if length == 0 && status.st_size == 0 => bail!(thread, ValueError, "cannot mmap an empty file"),
        Ok(0) | Err(_) if length == 0 => bail!(thread, ValueError, "mmap offset is greater than file size"),
        Ok(rest) if length <= rest => Ok(if length == 0 { rest } else { length }),
        _ => bail!(thread, ValueError, "mmap length is greater than file size"),
    }
}

fn open(
    thread: &mut Thread,
    fd: i32,
    length: isize,
    [flags, protection, access]: [i32; 3],
    offset: i64,
    tracks_file: bool,
) -> PyResult<Map> {
    const BOTH: i32 = libc::PROT_READ | libc::PROT_WRITE;
    let Ok(mut length) = usize::try_from(length) else {
        bail!(thread, OverflowError, "memory mapped length must be positive")
    };
    if offset < 0 {
        bail!(thread, OverflowError, "memory mapped offset must be positive");
    } else if access != DEFAULT && (flags, protection) != (libc::MAP_SHARED, BOTH) {
        bail!(thread, ValueError, "mmap can't specify both access and flags, prot.");
    }
    let (mut flags, protection, access) = match access {
        READ => (flags, libc::PROT_READ, READ),
        WRITE => (flags, BOTH, WRITE),
        COPY => (libc::MAP_PRIVATE, BOTH, COPY),
        DEFAULT if protection & BOTH == BOTH => (flags, protection, DEFAULT),
        DEFAULT => (flags, protection, if protection & libc::PROT_WRITE == 0 { READ } else { WRITE }),
        _ => bail!(thread, ValueError, "mmap invalid access parameter."),
    };
    audit!(thread, "mmap.__new__", fd, length, access, offset);
    let mut file = None;
    if fd == -1 {
        flags |= libc::MAP_ANONYMOUS;
    } else {
        length = fitted_length(thread, fd, length, offset)?;
        file = or_raise(thread, tracks_file.then(|| rustix::io::fcntl_dupfd_cloexec(Fd(fd), 0)).transpose())?;
    }
    let region = or_raise(thread, Region::map(fd, length, offset, protection, flags))?;
    Ok(Map { region, file: file.into(), position: 0.into(), offset, access, flags, tracks_file })
}
