//! `FileIO`: a raw stream over a file descriptor.

use crate::DEFAULT_BUFFER_SIZE;
use crate::base::{IoBase, RawBase};
use crate::errors::{finally, unpicklable, unsupported};
use crate::layer::{Size, shown_attribute};
use crate::system::{Descriptor, KEPT_FROM_CHILDREN, Kind, restarting, transfer};
use pyvm_vm::buffer::{Buffer, WritableBuffer};
use pyvm_vm::codecs::Label;
use pyvm_vm::paths;
use pyvm_vm::prelude::*;
use pyvm_vm::types::stringlike::OrRaise;
use std::cell::Cell;
use std::io::{self, ErrorKind};

#[derive(Clone, Copy, Default)]
struct Mode {
    /// `r`, `w`, `x` or `a`.
    letter: u8,
    updates: bool,
}

impl Mode {
    fn parse(thread: &Thread, text: &str) -> PyResult<Mode> {
        if !text.bytes().all(|letter| b"rwxab+".contains(&letter)) {
            bail!(thread, ValueError, "invalid mode: {text}");
        }
        let mut letters = text.bytes().filter(|letter| b"rwxa".contains(letter));
        match (letters.next(), letters.next(), text.matches('+').count()) {
            (Some(letter), None, pluses @ ..2) => Ok(Mode { letter, updates: pluses == 1 }),
            _ => {
                bail!(thread, ValueError, "Must have exactly one of create/read/write/append mode and at most one plus")
            }
        }
    }

    fn reads(self) -> bool {
        self.updates || self.letter == b'r'
    }

    fn writes(self) -> bool {
        self.updates || self.letter != b'r'
    }

    fn flags(self) -> i32 {
        let access = match (self.reads(), self.writes()) {
            (true, true) => libc::O_RDWR,
            (true, false) => libc::O_RDONLY,
            (false, _) => libc::O_WRONLY,
        };
        let creation = match self.letter {
            b'w' => libc::O_CREAT | libc::O_TRUNC,
            b'x' => libc::O_CREAT | libc::O_EXCL,
            b'a' => libc::O_CREAT | libc::O_APPEND,
            _ => 0,
        };
        access | creation | KEPT_FROM_CHILDREN
    }
}

/// A file, read and written without a buffer.
#[class(name = "_io.FileIO", base = RawBase, subclassable)]
#[derive(Default)]
pub struct FileIo {
    /// `None` once the file is closed.
    descriptor: Cell<Option<Descriptor>>,
    mode: Cell<Mode>,
    owns_descriptor: Cell<bool>,
    seekable: Cell<Option<bool>>,
    block_size: Cell<usize>,
    is_device: Cell<bool>,
    pub wrappers: Cell<usize>,
}

impl Drop for FileIo {
    fn drop(&mut self) {
        // Nobody is left to hear of a failure.
        let _ = self.let_go();
    }
}

fn open_path(thread: &mut Thread, file: &Value, flags: i32, opener: Option<&Value>) -> PyResult<Descriptor> {
    let path = paths::fspath(thread, file).and_then(|path| paths::encode(thread, &path))?;
    let Some(opener) = opener else {
        let opened = restarting(thread, |thread| Descriptor::open(thread, &path, flags))?;
        return opened.map_err(|error| thread.os_error(error, Some(file)));
    };
    let number = match ops::call(thread, opener, [file, &thread.value(flags)])? {
        number if number.as_int().is_some() => number.to(thread)?,
        _ => bail!(thread, TypeError, "expected integer from opener"),
    };
    let descriptor = Descriptor::new(number).ok_or_else(|| raise!(thread, ValueError, "opener returned {number}"))?;
    descriptor.keep_from_children().map(|()| descriptor).map_err(|error| thread.os_error(error, None))
}

impl FileIo {
    #[inline]
    pub fn is_closed(&self) -> bool {
        self.descriptor.get().is_none()
    }

    pub fn is_terminal(&self) -> bool {
        self.is_device.get() && self.descriptor.get().is_some_and(Descriptor::is_terminal)
    }

    pub fn best_buffer_size(&self) -> usize {
        self.block_size.get().clamp(DEFAULT_BUFFER_SIZE, 8 << 20)
    }

    fn let_go(&self) -> io::Result<()> {
        self.descriptor.take().filter(|_| self.owns_descriptor.get()).map_or(Ok(()), Descriptor::close)
    }

    fn open(&self, thread: &Thread) -> PyResult<Descriptor> {
        self.descriptor.get().ok_or_else(|| raise!(thread, ValueError, "I/O operation on closed file"))
    }

    fn for_reading(&self, thread: &mut Thread) -> PyResult<Descriptor> {
        let descriptor = self.open(thread)?;
        if self.mode.get().reads() { Ok(descriptor) } else { Err(unsupported(thread, "File not open for reading")) }
    }

    fn for_writing(&self, thread: &mut Thread) -> PyResult<Descriptor> {
        let descriptor = self.open(thread)?;
        if self.mode.get().writes() { Ok(descriptor) } else { Err(unsupported(thread, "File not open for writing")) }
    }

    /// Appends up to `most` bytes to `out`. `None` if that would block.
    pub fn read_into(&self, thread: &mut Thread, out: &mut Vec<u8>, most: usize) -> PyResult<Option<usize>> {
        let descriptor = self.for_reading(thread)?;
        out.try_reserve(most).or_raise(thread)?;
        transfer(thread, |thread| thread.unlocked(|| descriptor.read_into(out, most)))
    }

    /// Writes some of `bytes`. `None` if that would block.
    pub fn write_some(&self, thread: &mut Thread, bytes: &[u8]) -> PyResult<Option<usize>> {
        let descriptor = self.for_writing(thread)?;
        transfer(thread, |thread| thread.unlocked(|| descriptor.write(bytes)))
    }

    fn move_to(&self, descriptor: Descriptor, offset: i64, whence: i32) -> io::Result<i64> {
        let outcome = descriptor.seek(offset, whence);
        self.seekable.update(|known| known.or(Some(outcome.is_ok())));
        outcome
    }

    /// Checks what `descriptor` leads to, and takes it on.
    fn adopt(this: &Obj<FileIo>, thread: &mut Thread, descriptor: Descriptor, name: &Value) -> PyResult<()> {
        let (kind, block_size) = descriptor.examine().map_err(|error| {
            let name = (error.kind() == ErrorKind::IsADirectory).then_some(name);
            thread.os_error(error, name)
        })?;
        this.is_device.set(kind == Kind::Device);
        this.block_size.set(block_size);
        ops::set_attr(thread, this.as_value(), name!(thread, "name"), name.clone())?;
        if this.mode.get().letter == b'a'
            && let Err(error) = this.move_to(descriptor, 0, libc::SEEK_END)
            && error.kind() != ErrorKind::NotSeekable
        {
            return Err(thread.os_error(error, None));
        }
        this.descriptor.set(Some(descriptor));
        Ok(())
    }
}

#[methods]
impl FileIo {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<FileIo> {
        thread.make_as(class, FileIo::default())
    }

    pub fn __init__(
        this: &Obj<FileIo>,
        thread: &mut Thread,
        #[named] file: &Value,
        #[default("r".into())] mode: Label,
        #[default(true)] closefd: bool,
        #[default(None)] opener: Option<&Value>,
    ) -> PyResult<()> {
        this.let_go().map_err(|error| thread.os_error(error, None))?;
        if file.as_bool().is_some() {
            thread.warn::<exc::RuntimeWarning>(1, "bool is used as a file descriptor")?;
        }
        let number = match file.class().has_special(thread, Special::Index) {
            true => file.to::<i32>(thread).catch::<exc::OverflowError>(thread)?,
            false => None,
        };
        let (text, mode) = (&*mode, Mode::parse(thread, &mode)?);
        audit!(thread, "open", file, text, mode.flags());
        let descriptor = match number.map(Descriptor::new) {
            Some(Some(descriptor)) => descriptor,
            Some(None) => bail!(thread, ValueError, "negative file descriptor"),
            None if closefd => open_path(thread, file, mode.flags(), opener)?,
            None => bail!(thread, ValueError, "Cannot use closefd=False with file name"),
        };
        this.mode.set(mode);
        this.seekable.set(None);
        this.owns_descriptor.set(closefd);
        FileIo::adopt(this, thread, descriptor, file).inspect_err(|_| {
            if number.is_none() {
                // The first failure is the one to report.
                let _ = descriptor.close();
            }
        })
    }

    /// Close the file.
    fn close(this: &Obj<FileIo>, thread: &mut Thread) -> PyResult<()> {
        let flushed = IoBase::close(this.as_value(), thread);
        finally(thread, flushed, |thread| this.let_go().map_err(|error| thread.os_error(error, None)))
    }

    fn _dealloc_warn(&self, thread: &mut Thread, source: &Value) -> PyResult<()> {
        if self.is_closed() || !self.owns_descriptor.get() {
            return Ok(());
        }
        let message = format!("unclosed file {}", ops::repr(thread, source)?);
        let (warn, category) = (thread.import_from("_warnings", "warn")?, exc::ResourceWarning::class().to_value());
        ops::call(thread, &warn, [&thread.value(message), &category, &Value::from_i32(1), source]).map(drop)
    }

    /// Up to size bytes from one system call, or all that remain. None if reading would block.
    fn read(&self, thread: &mut Thread, #[default((-1).into())] size: Size) -> PyResult<Option<Vec<u8>>> {
        self.for_reading(thread)?;
        let Some(most) = size.limit() else { return self.readall(thread) };
        let mut bytes = Vec::new();
        Ok(self.read_into(thread, &mut bytes, most)?.map(|_| bytes))
    }

    /// All the bytes that remain. None if reading would block at once.
    fn readall(&self, thread: &mut Thread) -> PyResult<Option<Vec<u8>>> {
        let (descriptor, mut all) = (self.for_reading(thread)?, Vec::new());
        let mut expected = descriptor.size();
        if expected > DEFAULT_BUFFER_SIZE as i64 {
            expected -= descriptor.seek(0, libc::SEEK_CUR).unwrap_or(0);
        }
        // One byte more lets the end be found without growing.
        let mut room = if expected > 0 { expected as usize + 1 } else { 8192 };
        loop {
            thread.check_size(all.len() + room, 1)?;
            match self.read_into(thread, &mut all, room)? {
                None if all.is_empty() => return Ok(None),
                None | Some(0) => return Ok(Some(all)),
                Some(count) => room = if count < room { room - count } else { all.len() },
            }
        }
    }

    /// Read into the buffer with one system call, and return the count. None if reading would block.
    fn readinto(&self, thread: &mut Thread, buffer: WritableBuffer) -> PyResult<Option<usize>> {
        let descriptor = self.for_reading(thread)?;
        transfer(thread, |thread| thread.unlocked_writing(&buffer, |bytes| descriptor.read(bytes)))
    }

    /// Write with one system call, and return the count. None if writing would block.
    fn write(&self, thread: &mut Thread, b: Buffer) -> PyResult<Option<usize>> {
        let descriptor = self.for_writing(thread)?;
        let written = transfer(thread, |thread| thread.unlocked_reading(&b, |bytes| descriptor.write(bytes)))?;
        // A signal may be what cut the write short.
        if written < Some(b.len()) { thread.check_interrupts().map(|()| written) } else { Ok(written) }
    }

    /// Move to pos, counted from the start (0), the present position (1) or the end (2).
    fn seek(&self, thread: &mut Thread, pos: i64, #[default(0)] whence: i32) -> PyResult<i64> {
        self.move_to(self.open(thread)?, pos, whence).map_err(|error| thread.os_error(error, None))
    }

    /// The present position.
    fn tell(&self, thread: &mut Thread) -> PyResult<i64> {
        self.seek(thread, 0, libc::SEEK_CUR)
    }

    /// Give the file this size, or cut it at the present position.
    fn truncate(&self, thread: &mut Thread, #[default(None)] size: Option<i64>) -> PyResult<i64> {
        let descriptor = self.for_writing(thread)?;
        let size = size.map_or_else(|| self.tell(thread), Ok)?;
        descriptor.truncate(size).map(|()| size).map_err(|error| thread.os_error(error, None))
    }

    /// Whether the file can be read.
    fn readable(&self, thread: &mut Thread) -> PyResult<bool> {
        self.open(thread).map(|_| self.mode.get().reads())
    }

    /// Whether the file can be written.
    fn writable(&self, thread: &mut Thread) -> PyResult<bool> {
        self.open(thread).map(|_| self.mode.get().writes())
    }

    /// Whether the file has positions.
    fn seekable(&self, thread: &mut Thread) -> PyResult<bool> {
        let descriptor = self.open(thread)?;
        Ok(self.seekable.get().unwrap_or_else(|| self.move_to(descriptor, 0, libc::SEEK_CUR).is_ok()))
    }

    /// The file descriptor.
    fn fileno(&self, thread: &mut Thread) -> PyResult<i32> {
        self.open(thread).map(Descriptor::number)
    }

    /// Whether the file is a terminal.
    fn isatty(&self, thread: &mut Thread) -> PyResult<bool> {
        self.open(thread).map(Descriptor::is_terminal)
    }

    fn _isatty_open_only(&self) -> bool {
        self.is_terminal()
    }

    /// Whether the file is closed.
    #[getter]
    fn closed(&self) -> bool {
        self.is_closed()
    }

    /// Whether closing the file closes its descriptor.
    #[getter]
    fn closefd(&self) -> bool {
        self.owns_descriptor.get()
    }

    /// How the file was opened.
    #[getter]
    fn mode(&self) -> String {
        let Mode { letter, updates } = self.mode.get();
        let shown = match letter {
            b'r' | b'x' | b'a' => char::from(letter),
            _ if updates => 'r',
            _ => 'w',
        };
        format!("{shown}b{}", if updates { "+" } else { "" })
    }

    #[getter]
    fn _blksize(&self) -> usize {
        Some(self.block_size.get()).filter(|&size| size > 1).unwrap_or(DEFAULT_BUFFER_SIZE)
    }

    fn __repr__(this: &Obj<FileIo>, thread: &mut Thread) -> PyResult<String> {
        let class = this.as_value().class();
        let Some(descriptor) = this.descriptor.get() else { return Ok(format!("<{class} [closed]>")) };
        let name = shown_attribute(thread, this.as_value(), name!(thread, "name"))?;
        let identity = name.map_or_else(|| format!("fd={}", descriptor.number()), |name| format!("name={name}"));
        Ok(format!(
            "<{class} {identity} mode='{}' closefd={}>",
            this.mode(),
            if this.closefd() { "True" } else { "False" }
        ))
    }

    fn __getstate__(this: &Value, thread: &mut Thread) -> PyResult {
        Err(unpicklable(thread, this))
    }
}
