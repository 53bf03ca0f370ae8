//! The methods of a memory map. Each converts its arguments first, since that may close or resize the map.

use super::{COPY, Map, READ};
use crate::call::{Fd, or_raise};
use memchr::memmem;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::types::MemoryView;
use pyvm_vm::types::slice::{Subscript, position};
use rustix::fd::{AsFd, AsRawFd};
use std::ops::Range;

type This<'a> = &'a Obj<Map>;

/// `count` bytes from `start`, if they lie within `len`.
fn part(start: isize, count: isize, len: usize) -> Option<Range<usize>> {
    let (start, count) = (usize::try_from(start).ok()?, usize::try_from(count).ok()?);
    (start + count <= len).then_some(start..start + count)
}

impl Map {
    /// Takes as many of the next bytes as `measure` says, given all that remain.
    fn take(this: This, thread: &Thread, measure: impl FnOnce(&[u8]) -> usize) -> PyResult<Obj<Bytes>> {
        let memory = Map::memory(this, thread)?;
        let rest = memory.bytes(thread).get(this.position.get()..).unwrap_or_default();
        let count = measure(rest).min(rest.len());
        this.position.update(|position| position + count);
        Ok(Bytes::new(thread, &rest[..count]))
    }

    fn search(
        this: This,
        thread: &Thread,
        needle: Buffer,
        limits: [Option<isize>; 2],
        find: fn(&[u8], &[u8]) -> Option<usize>,
    ) -> PyResult<isize> {
        let (memory, len) = (Map::memory(this, thread)?, this.region.len());
        let clamp = |index: isize| if index < 0 { len.saturating_add_signed(index) } else { len.min(index as usize) };
        let (start, end) = (limits[0].map_or(this.position.get().min(len), clamp), limits[1].map_or(len, clamp));
        let found = memory.bytes(thread).get(start..end).and_then(|haystack| find(haystack, needle.bytes(thread)));
        Ok(found.map_or(-1, |found| (start + found) as isize))
    }

    fn subscript(&self, thread: &mut Thread, key: &Value) -> PyResult<Subscript> {
        self.check_open(thread)?;
        Subscript::parse(thread, key)?.ok_or_else(|| raise!(thread, TypeError, "mmap indices must be integers"))
    }

    fn index(&self, thread: &Thread, index: isize) -> PyResult<usize> {
        position(index, self.region.len()).ok_or_else(|| raise!(thread, IndexError, "mmap index out of range"))
    }
}

#[methods]
impl Map {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named] fileno: i32,
        length: isize,
        #[default(libc::MAP_SHARED)] flags: i32,
        #[default(3)] prot: i32,
        #[default(0)] access: i32,
        #[default(0)] offset: i64,
        #[keyword]
        #[default(true)]
        trackfd: bool,
    ) -> PyResult<Obj<Map>> {
        super::open(thread, fileno, length, [flags, prot, access], offset, trackfd)
            .map(|map| thread.make_as(class, map))
    }

    /// Unmap the memory.
    fn close(&self, thread: &mut Thread) -> PyResult<()> {
        if self.region.is_exported() {
            bail!(thread, BufferError, "cannot close exported pointers exist");
        }
        self.file.take();
        self.region.unmap();
        Ok(())
    }

    #[getter]
    fn closed(&self) -> bool {
        !self.region.is_mapped()
    }

    /// Return the lowest index of some bytes, or -1. The search starts at the present position by default.
    fn find(
        this: This,
        thread: &mut Thread,
        view: Buffer,
        #[optional] start: Option<isize>,
        #[optional] end: Option<isize>,
    ) -> PyResult<isize> {
        Map::search(this, thread, view, [start, end], memmem::find)
    }

    /// As find(), for the highest index.
    fn rfind(
        this: This,
        thread: &mut Thread,
        view: Buffer,
        #[optional] start: Option<isize>,
        #[optional] end: Option<isize>,
    ) -> PyResult<isize> {
        Map::search(this, thread, view, [start, end], memmem::rfind)
    }

    /// Return up to n bytes, or all that remain.
    fn read(this: This, thread: &mut Thread, #[default(None)] n: Option<isize>) -> PyResult<Obj<Bytes>> {
        Map::take(this, thread, |_| n.unwrap_or(-1) as usize)
    }

    /// Return the next byte, as an int.
    fn read_byte(this: This, thread: &mut Thread) -> PyResult<u8> {
        Map::take(this, thread, |_| 1)?
            .first()
            .copied()
            .ok_or_else(|| raise!(thread, ValueError, "read byte out of range"))
    }

    /// Return the next line.
    fn readline(this: This, thread: &mut Thread) -> PyResult<Obj<Bytes>> {
        Map::take(this, thread, |rest| memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1))
    }

    /// Write all the bytes, and return their number.
    fn write(this: This, thread: &mut Thread, bytes: Buffer) -> PyResult<usize> {
        let (memory, start) = (Map::writable(this, thread)?, this.position.get());
        if start + bytes.len() > memory.len() {
            bail!(thread, ValueError, "data out of range");
        }
        memory.copy_from(thread, start, &bytes);
        this.position.set(start + bytes.len());
        Ok(bytes.len())
    }

    /// Write one byte, given as an int.
    fn write_byte(this: This, thread: &mut Thread, byte: i32) -> PyResult<()> {
        let Ok(byte) = u8::try_from(byte) else {
            bail!(thread, OverflowError, "unsigned byte integer is out of range")
        };
        let memory = Map::writable(this, thread)?;
        let Some(place) = memory.bytes_mut(thread).get_mut(this.position.get()) else {
            bail!(thread, ValueError, "write byte out of range")
        };
        *place = byte;
        this.position.update(|position| position + 1);
        Ok(())
    }

    /// Copy count bytes from src to dest.
    fn py_move(this: This, thread: &mut Thread, dest: isize, src: isize, count: isize) -> PyResult<()> {
        let memory = Map::writable(this, thread)?;
        let (Some(from), Some(to)) = (part(src, count, memory.len()), part(dest, count, memory.len())) else {
            bail!(thread, ValueError, "source, destination, or count out of range");
        };
        memory.bytes_mut(thread).copy_within(from, to.start);
        Ok(())
    }

    /// Move to pos, counted from the start (0), the present position (1) or the end (2), and return the new position.
    fn seek(&self, thread: &mut Thread, pos: isize, #[default(0)] whence: i32) -> PyResult<usize> {
        self.check_open(thread)?;
        let Some(base) = [0, self.position.get(), self.region.len()].get(whence as usize).copied() else {
            bail!(thread, ValueError, "unknown seek type")
        };
        let Some(target) = base.checked_add_signed(pos).filter(|&target| target <= self.region.len()) else {
            bail!(thread, ValueError, "seek out of range")
        };
        self.position.set(target);
        Ok(target)
    }

    /// Return True.
    fn seekable(&self) -> bool {
        true
    }

    /// Return the present position.
    fn tell(&self, thread: &mut Thread) -> PyResult<usize> {
        self.check_open(thread).map(|()| self.position.get())
    }

    /// Return the length of the file, which may exceed that of the map.
    fn size(&self, thread: &mut Thread) -> PyResult<i64> {
        self.check_open(thread)?;
        let fd = Fd(self.file.borrow().as_ref().map_or(-1, AsRawFd::as_raw_fd));
        or_raise(thread, rustix::fs::fstat(fd)).map(|status| status.st_size)
    }

    /// Change the length of the map and of its file.
    fn resize(&self, thread: &mut Thread, newsize: isize) -> PyResult<()> {
        self.check_open(thread)?;
        if self.region.is_exported() {
            bail!(thread, BufferError, "mmap can't resize with extant buffers exported.");
        } else if !self.tracks_file {
            bail!(thread, ValueError, "mmap can't resize with trackfd=False.");
        } else if matches!(self.access, READ | COPY) {
            bail!(thread, TypeError, "mmap can't resize a readonly or copy-on-write memory map.");
        }
        let (Ok(len), Some(end)) = (usize::try_from(newsize), self.offset.checked_add(newsize as i64)) else {
            bail!(thread, ValueError, "new size out of range")
        };
        if self.file.borrow().is_none() && self.flags & libc::MAP_PRIVATE == 0 && len > self.region.len() {
            bail!(thread, ValueError, "mmap: can't expand a shared anonymous mapping on Linux");
        }
        let cut = || self.file.borrow().as_ref().map_or(Ok(()), |file| rustix::fs::ftruncate(file.as_fd(), end as u64));
        // In this order the map never reaches past the end of the file.
        let resized = if len < self.region.len() {
            self.region.resize(len).and_then(|()| cut())
        } else {
            cut().and_then(|()| self.region.resize(len))
        };
        or_raise(thread, resized)
    }

    /// Write the changes to the file.
    fn flush(&self, thread: &mut Thread, #[default(0)] offset: isize, #[optional] size: Option<isize>) -> PyResult<()> {
        self.check_open(thread)?;
        let len = self.region.len();
        let Some(part) = part(offset, size.unwrap_or(len as isize), len) else {
            bail!(thread, ValueError, "flush values out of range")
        };
        if matches!(self.access, READ | COPY) {
            Ok(())
        } else {
            or_raise(thread, self.region.apply(libc::msync, part, libc::MS_SYNC))
        }
    }

    /// Say how the memory is going to be used.
    fn madvise(
        &self,
        thread: &mut Thread,
        option: i32,
        #[default(0)] start: isize,
        #[optional] length: Option<isize>,
    ) -> PyResult<()> {
        self.check_open(thread)?;
        let len = self.region.len() as isize;
        let end = match length.unwrap_or(len) {
            _ if !(0..len).contains(&start) => bail!(thread, ValueError, "madvise start out of bounds"),
            ..0 => bail!(thread, ValueError, "madvise length invalid"),
            length => {
                start.checked_add(length).ok_or_else(|| raise!(thread, OverflowError, "madvise length too large"))?
            }
        };
        or_raise(thread, self.region.apply(libc::madvise, start as usize..end.min(len) as usize, option))
    }

    fn __len__(&self, thread: &mut Thread) -> PyResult<usize> {
        self.check_open(thread).map(|()| self.region.len())
    }

    fn __getitem__(this: This, thread: &mut Thread, key: &Value) -> PyResult {
        let (subscript, memory) = (this.subscript(thread, key)?, Map::memory(this, thread)?);
        let bytes = memory.bytes(thread);
        Ok(match subscript {
            Subscript::Index(index) => thread.value(bytes[this.index(thread, index)?]),
            Subscript::Slice(bounds) => match bounds.within(bytes.len()).contiguous() {
                Some(range) => thread.value(&bytes[range]),
                None => {
                    thread.value(bounds.within(bytes.len()).positions().map(|index| bytes[index]).collect::<Vec<_>>())
                }
            },
        })
    }

    fn __setitem__(this: This, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        Map::writable(this, thread)?;
        match this.subscript(thread, key)? {
            Subscript::Index(index) => {
                let Ok(byte) = u8::try_from(value.to::<ClampedIndex>(thread)?.0) else {
                    bail!(thread, ValueError, "mmap item value must be in range(0, 256)")
                };
                let (memory, index) = (Map::writable(this, thread)?, this.index(thread, index)?);
                memory.bytes_mut(thread)[index] = byte;
            }
            Subscript::Slice(bounds) => {
                let (source, memory) = (value.to::<Buffer>(thread)?, Map::writable(this, thread)?);
                let span = bounds.within(memory.len());
                if span.len != source.len() {
                    bail!(thread, IndexError, "mmap slice assignment is wrong size");
                } else if let Some(range) = span.contiguous() {
                    memory.copy_from(thread, range.start, &source);
                } else {
                    let (source, target) = (source.snapshot(thread), memory.bytes_mut(thread));
                    span.positions().zip(source.iter()).for_each(|(index, &byte)| target[index] = byte);
                }
            }
        }
        Ok(())
    }

    fn __delitem__(&self, thread: &mut Thread, _key: &Value) -> PyResult<()> {
        bail!(thread, TypeError, "mmap doesn't support item deletion")
    }

    /// Iterating gives bytes of length one, although indexing gives ints.
    fn __iter__(this: &Value, thread: &mut Thread) -> PyResult {
        let unpack = thread.import_from("_struct", "iter_unpack")?;
        let (tuples, chain) =
            (ops::call(thread, &unpack, [&thread.value("c"), this])?, thread.import_from("itertools", "chain")?);
        ops::call_method(thread, &chain, name!(thread, "from_iterable"), [&tuples])
    }

    fn __enter__(this: This, thread: &mut Thread) -> PyResult<Obj<Map>> {
        this.check_open(thread).map(|()| this.clone())
    }

    fn __exit__(&self, thread: &mut Thread, #[rest] _exception: &[Value]) -> PyResult<()> {
        self.close(thread)
    }

    fn __buffer__(this: This, thread: &mut Thread, _flags: i32) -> PyResult<Obj<MemoryView>> {
        Map::memory(this, thread).map(|memory| thread.make(MemoryView::over(memory, "B", 1)))
    }

    fn __release_buffer__(this: &Value, thread: &mut Thread, buffer: &MemoryView) -> PyResult<()> {
        buffer.release_from(thread, this)
    }

    fn __repr__(this: This) -> String {
        let (class, access) = (this.as_value().class(), ["DEFAULT", "READ", "WRITE", "COPY"][this.access as usize]);
        if this.closed() {
            return format!("<{class} closed=True>");
        }
        format!(
            "<{class} closed=False, access=ACCESS_{access}, length={}, pos={}, offset={}>",
            this.region.len(),
            this.position.get(),
            this.offset
        )
    }
}
