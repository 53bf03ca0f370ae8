//! The bytes of a pickle, from memory or from a file.

use crate::refuse;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;

/// How much is asked of `peek`.
const LOOKAHEAD: usize = 128 << 10;
/// A length beyond this is read in growing steps, so that a false one takes no more memory than the file fills.
const TRUSTED_LENGTH: usize = 1 << 20;

#[derive(pyvm_vm::Trace)]
struct File {
    read: Value,
    readline: Value,
    peek: Option<Value>,
}

#[derive(pyvm_vm::Trace)]
pub struct Input {
    file: Option<File>,
    data: Obj<Bytes>,
    at: usize,
    /// Where the frame that is being read ends, or else the data.
    end: usize,
    is_in_frame: bool,
    /// Whether the data has only been peeked at, and so is still in the file.
    is_peeked: bool,
}

fn truncated<T>(thread: &Thread) -> PyResult<T> {
    refuse!(thread, UnpicklingError, "pickle data was truncated")
}

fn call_for_bytes<const N: usize>(thread: &mut Thread, method: &Value, args: [&Value; N]) -> PyResult<Obj<Bytes>> {
    ops::call(thread, method, args)?
        .into_obj()
        .or_else(|other| other.to::<Buffer>(thread).map(|other| other.to_bytes(thread)))
}

impl Input {
    pub fn of_bytes(data: Obj<Bytes>) -> Input {
        Input { file: None, at: 0, end: data.len(), data, is_in_frame: false, is_peeked: false }
    }

    pub fn of_file(thread: &mut Thread, file: &Value) -> PyResult<Input> {
        let peek = ops::lookup_attr(thread, file, name!(thread, "peek"))?;
        let read = ops::lookup_attr(thread, file, name!(thread, "read"))?;
        let Some((read, readline)) = read.zip(ops::lookup_attr(thread, file, name!(thread, "readline"))?) else {
            bail!(thread, TypeError, "file must have 'read' and 'readline' attributes");
        };
        Ok(Input { file: Some(File { read, readline, peek }), ..Input::of_bytes(Bytes::new(thread, &[])) })
    }

    fn set(&mut self, data: Obj<Bytes>, is_peeked: bool) {
        (self.at, self.end, self.is_peeked, self.data) = (0, data.len(), is_peeked, data);
    }

    /// Takes from the file what has been used of the data that was peeked at.
    pub fn catch_up(&mut self, thread: &mut Thread) -> PyResult<()> {
        if let Some(file) = self.file.as_ref().filter(|_| self.is_peeked) {
            ops::call(thread, &file.read, [&thread.value(self.at)])?;
            self.set(Bytes::new(thread, &[]), false);
            self.is_in_frame = false;
        }
        Ok(())
    }

    /// Leaves a frame that has been used up. No instruction may reach out of one.
    fn leave_frame(&mut self, thread: &Thread) -> PyResult<()> {
        if std::mem::take(&mut self.is_in_frame) && std::mem::replace(&mut self.end, self.data.len()) > self.at {
            refuse!(thread, UnpicklingError, "pickle exhausted before end of frame");
        }
        Ok(())
    }

    /// Makes `count` bytes ready, if there are so many.
    #[cold]
    fn fill(&mut self, thread: &mut Thread, count: usize) -> PyResult<bool> {
        self.leave_frame(thread)?;
        if self.end - self.at >= count {
            return Ok(true);
        }
        self.catch_up(thread)?;
        let Some(file) = &mut self.file else { return Ok(false) };
        if let Some(peek) = file.peek.as_ref().filter(|_| count < LOOKAHEAD) {
            match call_for_bytes(thread, peek, [&thread.value(LOOKAHEAD)]).catch::<exc::NotImplementedError>(thread)? {
                Some(data) if data.len() >= count => {
                    self.set(data, true);
                    return Ok(true);
                }
                Some(_) => {}
                None => file.peek = None,
            }
        }
        let mut data = call_for_bytes(thread, &file.read, [&thread.value(count.min(TRUSTED_LENGTH))])?;
        let (mut parts, mut length) = (Vec::new(), data.len());
        while length < count && length >= TRUSTED_LENGTH && !data.is_empty() {
            let more = call_for_bytes(thread, &file.read, [&thread.value((count - length).min(length))])?;
            length += more.len();
            parts.push(std::mem::replace(&mut data, more));
        }
        if !parts.is_empty() {
            let slices: Vec<_> = parts.iter().chain([&data]).map(|part| part.as_slice()).collect();
            data = Bytes::concat_as(thread, Bytes::class(), &slices);
        }
        self.set(data, false);
        Ok(length >= count)
    }

    /// What can be read without leaving the frame or asking the file.
    #[inline(always)]
    pub fn ready(&self) -> &[u8] {
        &self.data[self.at..self.end]
    }

    /// Takes all but the last `count` of the bytes that are ready.
    #[inline(always)]
    pub fn leave(&mut self, count: usize) {
        self.at = self.end - count;
    }

    #[inline]
    pub fn opcode(&mut self, thread: &mut Thread) -> PyResult<u8> {
        if self.at == self.end && !self.fill(thread, 1)? {
            bail!(thread, EOFError, "Ran out of input");
        }
        self.at += 1;
        Ok(self.data[self.at - 1])
    }

    #[inline]
    pub fn take(&mut self, thread: &mut Thread, count: usize) -> PyResult<&[u8]> {
        if self.end - self.at < count && !self.fill(thread, count)? {
            return truncated(thread);
        }
        self.at += count;
        Ok(&self.data[self.at - count..self.at])
    }

    /// An unsigned number of `N` bytes, lowest first.
    #[inline]
    pub fn number<const N: usize>(&mut self, thread: &mut Thread) -> PyResult<usize> {
        let mut bytes = [0; 8];
        bytes[..N].copy_from_slice(self.take(thread, N)?);
        Ok(usize::from_le_bytes(bytes))
    }

    /// A length of `N` bytes.
    #[inline]
    pub fn length<const N: usize>(&mut self, thread: &mut Thread, what: &str) -> PyResult<usize> {
        let length = self.number::<N>(thread)?;
        if length > isize::MAX as usize {
            bail!(thread, OverflowError, "{what} exceeds system's maximum size of {} bytes", isize::MAX);
        }
        Ok(length)
    }

    /// Bytes that follow their length.
    #[inline]
    pub fn counted<const N: usize>(&mut self, thread: &mut Thread, what: &str) -> PyResult<&[u8]> {
        let length = self.length::<N>(thread, what)?;
        self.take(thread, length)
    }

    /// The rest of a line, without its ending.
    pub fn line(&mut self, thread: &mut Thread) -> PyResult<&[u8]> {
        let find = |this: &Self| this.data[this.at..this.end].iter().position(|&byte| byte == b'\n');
        if find(self).is_none() {
            self.leave_frame(thread)?;
        }
        if find(self).is_none() {
            self.catch_up(thread)?;
            let Some(file) = &self.file else { return truncated(thread) };
            let line = call_for_bytes(thread, &file.readline, [])?;
            self.set(line, false);
        }
        let Some(length) = find(self) else { return truncated(thread) };
        self.take(thread, length + 1).map(|line| &line[..length])
    }

    pub fn start_frame(&mut self, thread: &mut Thread) -> PyResult<()> {
        let length = self.length::<8>(thread, "FRAME length")?;
        if self.is_in_frame && self.at < self.end {
            refuse!(thread, UnpicklingError, "beginning of a new frame before end of current frame");
        }
        self.take(thread, length)?;
        (self.at, self.end, self.is_in_frame) = (self.at - length, self.at, true);
        Ok(())
    }
}
