//! Reading folders.

use super::status::{stat_result, status_at};
use crate::call::{Fd, retry};
use crate::path::{self, Path, Target};
use pyvm_vm::paths::{self, Embedded};
use pyvm_vm::prelude::*;
use rustix::fs::{self, Dir, FileType, Mode, OFlags};
use rustix::io::Errno;
use std::cell::{Cell, RefCell};

enum Folder {
    Real(Dir),
    Embedded(std::vec::IntoIter<&'static str>),
}

enum Entry {
    Real(fs::DirEntry),
    Embedded(&'static str),
}

impl Entry {
    /// Its name, kind and inode.
    fn facts(&self) -> (&[u8], FileType, u64) {
        match self {
            Entry::Real(entry) => (entry.file_name().to_bytes(), entry.file_type(), entry.ino()),
            Entry::Embedded(name) => (name.as_bytes(), FileType::Unknown, 0),
        }
    }
}

/// The entries of a folder, one at a time.
#[class(name = "posix.ScandirIterator", finalizer)]
pub struct Scandir {
    /// `None` once it is closed.
    #[untraced]
    folder: RefCell<Option<Folder>>,
    #[untraced]
    target: Target,
}

impl Scandir {
    fn open(thread: &mut Thread, target: Option<Target>) -> PyResult<Scandir> {
        let target = target.unwrap_or_else(|| Target::Named(Path::current(thread)));
        if let Target::Named(path) = &target
            && let Some(Embedded::Folder(names)) = paths::find_embedded(thread, path.name())
        {
            return Ok(Scandir { folder: RefCell::new(Some(Folder::Embedded(names.into_iter()))), target });
        }
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC | OFlags::NONBLOCK;
        let folder = retry(thread, target.object(), || match &target {
            Target::Named(path) => Dir::new(fs::open(path.name(), flags, Mode::empty())?),
            Target::Open(fd, _) => Dir::new(fs::openat(fd, c".", flags, Mode::empty())?),
        })?;
        Ok(Scandir { folder: RefCell::new(Some(Folder::Real(folder))), target })
    }

    fn read(&self, thread: &mut Thread) -> PyResult<Option<Entry>> {
        loop {
            let entry = self.folder.borrow_mut().as_mut().and_then(|folder| match folder {
                Folder::Real(folder) => folder.read().map(|entry| entry.map(Entry::Real)),
                Folder::Embedded(names) => names.next().map(|name| Ok(Entry::Embedded(name))),
            });
            match entry {
                Some(Ok(entry)) if matches!(entry.facts().0, b"." | b"..") => {}
                Some(Ok(entry)) => return Ok(Some(entry)),
                end => {
                    self.close();
                    return end.transpose().map_err(|errno| thread.os_error(errno.into(), self.target.object()));
                }
            }
        }
    }

    fn decode(&self, thread: &mut Thread, name: &[u8]) -> PyResult {
        match &self.target {
            Target::Named(path) => path.alike(thread, name),
            Target::Open(..) => path::decode(thread, name).map(Value::from),
        }
    }
}

#[methods]
impl Scandir {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let Some(entry) = self.read(thread)? else { return Ok(None) };
        let (file_name, kind, inode) = entry.facts();
        let name = self.decode(thread, file_name)?;
        let (folder, path) = match &self.target {
            Target::Open(fd, _) => (*fd, name.clone()),
            Target::Named(path) => {
                let separator: &[u8] = if path.bytes().ends_with(b"/") { b"" } else { b"/" };
                (Fd::CURRENT_FOLDER, path.alike(thread, &[path.bytes(), separator, file_name].concat())?)
            }
        };
        let kinds = [Cell::new(kind), Cell::new(FileType::Unknown)];
        Ok(Some(thread.make(DirEntry { name, path, folder, inode, kinds, stats: Default::default() }).into()))
    }

    /// Let go of the folder.
    fn close(&self) {
        self.folder.take();
    }

    fn __del__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<()> {
        if this.folder.take().is_none() {
            return Ok(());
        }
        let shown = ops::repr(thread, this.as_value())?;
        thread.warn::<exc::ResourceWarning>(1, &format!("unclosed scandir iterator {shown}"))
    }

    fn __enter__(this: Value) -> Value {
        this
    }

    fn __exit__(&self, #[rest] _exception: &[Value]) {
        self.close();
    }
}

/// One entry of a folder, which remembers what it has learnt about the file.
#[class(name = "posix.DirEntry")]
pub struct DirEntry {
    name: Value,
    path: Value,
    #[untraced]
    folder: Fd,
    inode: u64,
    /// Of the entry itself, and of what it links to.
    #[untraced]
    kinds: [Cell<FileType>; 2],
    /// Likewise. A status holds only numbers.
    #[untraced]
    stats: [Field<Option<Value>>; 2],
}

impl DirEntry {
    fn fetch(&self, thread: &mut Thread, follow: bool) -> PyResult<Result<Value, Errno>> {
        let index = usize::from(follow);
        if let Some(known) = self.stats[index].get() {
            return Ok(Ok(known));
        }
        let path: Path = self.path.to(thread)?;
        Ok(status_at(thread, self.folder, path.name(), follow).map(|stat| {
            let result = stat_result(thread, &stat);
            self.kinds[index].set(FileType::from_raw_mode(stat.st_mode));
            self.stats[index].set(Some(result.clone()));
            result
        }))
    }

    fn kind(&self, thread: &mut Thread, follow: bool) -> PyResult<FileType> {
        let follow = follow && self.is_symlink(thread)?;
        let kind = &self.kinds[usize::from(follow)];
        if kind.get() == FileType::Unknown
            && let Err(errno) = self.fetch(thread, follow)?
            && errno != Errno::NOENT
        {
            return Err(thread.os_error(errno.into(), Some(&self.path)));
        }
        Ok(kind.get())
    }
}

#[methods]
impl DirEntry {
    #[getter]
    fn name(&self) -> Value {
        self.name.clone()
    }

    #[getter]
    fn path(&self) -> Value {
        self.path.clone()
    }

    fn __fspath__(&self) -> Value {
        self.path.clone()
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        Ok(format!("<DirEntry {}>", ops::repr(thread, &self.name)?))
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, parameters: &Value) -> PyResult {
        ops::generic_alias(thread, class, parameters)
    }

    /// Return the file's number in its file system.
    fn inode(&self) -> u64 {
        self.inode
    }

    /// Say whether the entry is a folder.
    fn is_dir(
        &self,
        thread: &mut Thread,
        #[keyword]
        #[default(true)]
        follow_symlinks: bool,
    ) -> PyResult<bool> {
        Ok(self.kind(thread, follow_symlinks)? == FileType::Directory)
    }

    /// Say whether the entry is an ordinary file.
    fn is_file(
        &self,
        thread: &mut Thread,
        #[keyword]
        #[default(true)]
        follow_symlinks: bool,
    ) -> PyResult<bool> {
        Ok(self.kind(thread, follow_symlinks)? == FileType::RegularFile)
    }

    /// Say whether the entry is a symbolic link.
    fn is_symlink(&self, thread: &mut Thread) -> PyResult<bool> {
        Ok(self.kind(thread, false)? == FileType::Symlink)
    }

    /// Return False: only Windows has junctions.
    fn is_junction(&self) -> bool {
        false
    }

    /// Return the file's status.
    fn stat(
        &self,
        thread: &mut Thread,
        #[keyword]
        #[default(true)]
        follow_symlinks: bool,
    ) -> PyResult {
        let follow = follow_symlinks && self.is_symlink(thread)?;
        self.fetch(thread, follow)?.map_err(|errno| thread.os_error(errno.into(), Some(&self.path)))
    }
}

pub struct Listing;

#[functions("posix")]
impl Listing {
    /// Return the names in a folder, in no particular order.
    fn listdir(
        thread: &mut Thread,
        #[named]
        #[default(None)]
        path: Option<Target>,
    ) -> PyResult<Vec<Value>> {
        audit!(thread, "os.listdir", path.as_ref().and_then(Target::object));
        let (folder, mut names) = (Scandir::open(thread, path)?, Vec::new());
        while let Some(entry) = folder.read(thread)? {
            names.push(folder.decode(thread, entry.facts().0)?);
        }
        Ok(names)
    }

    /// Return an iterator over a folder's entries.
    fn scandir(
        thread: &mut Thread,
        #[named]
        #[default(None)]
        path: Option<Target>,
    ) -> PyResult<Obj<Scandir>> {
        audit!(thread, "os.scandir", path.as_ref().and_then(Target::object));
        Scandir::open(thread, path).map(|folder| thread.make(folder))
    }
}
