//! Buffered streams of bytes over a raw stream.

mod classes;
mod pair;
mod raw;

pub use classes::{Random, Reader, Writer};
pub use pair::Pair;

use crate::base::BufferedBase;
use crate::errors::would_block;
use crate::layer::{self, Inner, invoke};
use pyvm_vm::prelude::*;
use pyvm_vm::threads::{Condition, Patience};
use std::cell::Cell;

/// What the buffered reader, writer and random-access stream share.
#[class(name = "_io._Buffered", base = BufferedBase)]
#[derive(Default)]
pub struct Buffered {
    pub raw: Inner,
    pub wrappers: Cell<usize>,
    is_detached: Cell<bool>,
    capacity: Cell<usize>,
    /// Taken out for the whole of an operation, by the thread whose serial number is `user`.
    #[untraced]
    state: Cell<Option<Box<State>>>,
    user: Cell<u64>,
    #[untraced]
    returned: Condition,
}

/// At most one of `unread` and `unwritten` has anything in it.
#[derive(Default)]
struct State {
    capacity: usize,
    /// What was last read from the raw stream, which now stands at its end.
    fetched: Vec<u8>,
    consumed: usize,
    unwritten: Vec<u8>,
    /// Where the raw stream stands, if that is known.
    raw_position: Option<i64>,
}

impl Buffered {
    #[inline]
    fn attached(&self, thread: &Thread) -> PyResult {
        self.raw.get().ok_or_else(|| match self.is_detached.get() {
            true => raise!(thread, ValueError, "raw stream has been detached"),
            false => raise!(thread, ValueError, "I/O operation on uninitialized object"),
        })
    }

    /// Runs `action` on the state and the raw stream, which must be open. An error calls it `operation`.
    #[inline]
    fn operate<T>(
        this: &Obj<Buffered>,
        thread: &mut Thread,
        operation: &str,
        action: impl FnOnce(&mut Thread, &mut State, &Value) -> PyResult<T>,
    ) -> PyResult<T> {
        let raw = this.attached(thread)?;
        Buffered::exclusively(this, thread, |thread, state| {
            if layer::is_closed(thread, &raw)? && state.unread().is_empty() {
                bail!(thread, ValueError, "{operation} closed file");
            }
            action(thread, state, &raw)
        })
    }

    /// Runs `action` on the state, once no other thread is using that.
    #[inline]
    fn exclusively<T>(
        this: &Obj<Buffered>,
        thread: &mut Thread,
        action: impl FnOnce(&mut Thread, &mut State) -> PyResult<T>,
    ) -> PyResult<T> {
        let mut state = this.state.take().map_or_else(|| Buffered::await_state(this, thread), Ok)?;
        this.user.set(thread.serial());
        let outcome = action(thread, &mut state);
        this.state.set(Some(state));
        this.returned.notify_one();
        outcome
    }

    #[cold]
    fn await_state(this: &Obj<Buffered>, thread: &mut Thread) -> PyResult<Box<State>> {
        if this.user.get() == thread.serial() {
            return Err(reentered(thread, this.as_value()));
        }
        // A thread that a fork or the program's end has stopped never gives it back.
        while thread.is_running(this.user.get()) {
            this.returned.wait(thread, Patience::Endless)?;
            if let Some(state) = this.state.take() {
                return Ok(state);
            }
        }
        Ok(Box::new(State::new(this.capacity.get())))
    }
}

#[cold]
fn reentered(thread: &mut Thread, stream: &Value) -> Raised {
    match ops::repr(thread, stream) {
        Ok(shown) => raise!(thread, RuntimeError, "reentrant call inside {shown}"),
        Err(raised) => raised,
    }
}

impl State {
    fn new(capacity: usize) -> State {
        State { capacity, ..State::default() }
    }

    #[inline]
    fn unread(&self) -> &[u8] {
        &self.fetched[self.consumed..]
    }

    /// Consumes up to `most` unread bytes.
    #[inline]
    fn take(&mut self, most: usize) -> &[u8] {
        let start = self.consumed;
        self.consumed += most.min(self.unread().len());
        &self.fetched[start..self.consumed]
    }

    fn forget_fetched(&mut self) {
        self.fetched.clear();
        self.consumed = 0;
    }

    /// Appends up to `most` bytes straight from the raw stream, when nothing is unread.
    fn read_through(
        &mut self,
        thread: &mut Thread,
        raw: &Value,
        out: &mut Vec<u8>,
        most: usize,
    ) -> PyResult<Option<usize>> {
        self.flush(thread, raw)?;
        self.forget_fetched();
        let count = raw::read(thread, raw, out, most)?;
        self.raw_position = self.raw_position.and_then(|position| position.checked_add(count.unwrap_or(0) as i64));
        Ok(count)
    }

    /// Reads the raw stream once, when nothing is unread. `None` if that would block.
    fn fetch(&mut self, thread: &mut Thread, raw: &Value) -> PyResult<Option<usize>> {
        self.fetch_up_to(thread, raw, self.capacity)
    }

    fn fetch_up_to(&mut self, thread: &mut Thread, raw: &Value, most: usize) -> PyResult<Option<usize>> {
        self.forget_fetched();
        let mut fetched = std::mem::take(&mut self.fetched);
        let count = self.read_through(thread, raw, &mut fetched, most)?;
        self.fetched = fetched;
        Ok(count)
    }

    /// The next `size` bytes, or fewer at the end. `None` if reading would block at once.
    fn read(&mut self, thread: &mut Thread, raw: &Value, size: usize) -> PyResult<Option<Vec<u8>>> {
        thread.check_size(size, 1)?;
        let mut out = self.take(size).to_vec();
        while let wanted @ 1.. = size - out.len() {
            let count = match wanted - wanted % self.capacity {
                0 => self.fetch(thread, raw)?.inspect(|_| out.extend_from_slice(self.take(wanted))),
                whole_blocks => self.read_through(thread, raw, &mut out, whole_blocks)?,
            };
            match count {
                None if out.is_empty() => return Ok(None),
                None | Some(0) => break,
                Some(_) => {}
            }
        }
        Ok(Some(out))
    }

    fn read_all(&mut self, thread: &mut Thread, raw: &Value) -> PyResult {
        self.flush(thread, raw)?;
        self.raw_position = None;
        let mut all = self.take(usize::MAX).to_vec();
        self.forget_fetched();
        let read_all = ops::lookup_attr(thread, raw, name!(thread, "readall"))?;
        loop {
            let (method, piece) = match &read_all {
                Some(read_all) => ("readall", ops::call(thread, read_all, [])?),
                None => ("read", invoke!(thread, raw, "read")?),
            };
            if !piece.is_none() && !piece.is_instance::<Bytes>() {
                bail!(thread, TypeError, "{method}() should return bytes");
            }
            let bytes = piece.downcast::<Bytes>().map_or(&[][..], |bytes| bytes);
            if read_all.is_some() || bytes.is_empty() {
                let parts = [&all, bytes];
                return Ok(if all.is_empty() {
                    piece
                } else {
                    Bytes::concat_as(thread, Bytes::class(), &parts).into()
                });
            }
            all.extend_from_slice(bytes);
        }
    }

    /// Up to `most` bytes, reading the raw stream at most once.
    fn read_once(&mut self, thread: &mut Thread, raw: &Value, most: usize) -> PyResult<Obj<Bytes>> {
        if self.unread().is_empty() && most > 0 {
            thread.check_size(most, 1)?;
            let mut bytes = Vec::new();
            self.read_through(thread, raw, &mut bytes, most)?;
            return Ok(Bytes::new(thread, &bytes));
        }
        Ok(Bytes::new(thread, self.take(most)))
    }

    #[inline]
    fn read_line(&mut self, thread: &mut Thread, raw: &Value, most: usize) -> PyResult<Obj<Bytes>> {
        let mut start = Vec::new();
        loop {
            let (unread, room) = (self.unread(), most - start.len());
            let end = memchr::memchr(b'\n', &unread[..unread.len().min(room)]).map(|position| position + 1);
            if let Some(end) = end.or((unread.len() >= room).then_some(room)) {
                return Ok(Bytes::concat_as(thread, Bytes::class(), &[&start, self.take(end)]));
            }
            start.extend_from_slice(self.take(room));
            if self.fetch(thread, raw)?.unwrap_or(0) == 0 {
                return Ok(Bytes::new(thread, &start));
            }
        }
    }

    /// Writes `bytes` until at most `leave` remain or the raw stream would block, and advances past what it wrote.
    fn write_through(&mut self, thread: &mut Thread, raw: &Value, bytes: &mut &[u8], leave: usize) -> PyResult<()> {
        while bytes.len() > leave {
            // In append mode, a write moves the stream by more than its length.
            self.raw_position = None;
            let Some(count) = raw::write(thread, raw, bytes)? else { break };
            *bytes = &bytes[count..];
            if !bytes.is_empty() {
                // A signal may be what cut the write short, and the next one could block for ever.
                thread.check_interrupts()?;
            }
        }
        Ok(())
    }

    /// Writes as much of what is waiting as the raw stream takes without blocking.
    fn drain(&mut self, thread: &mut Thread, raw: &Value) -> PyResult<()> {
        let mut waiting = std::mem::take(&mut self.unwritten);
        let mut rest = waiting.as_slice();
        let outcome = self.write_through(thread, raw, &mut rest, 0);
        waiting.drain(..waiting.len() - rest.len());
        self.unwritten = waiting;
        outcome
    }

    fn flush(&mut self, thread: &mut Thread, raw: &Value) -> PyResult<()> {
        self.drain(thread, raw)?;
        if self.unwritten.is_empty() { Ok(()) } else { Err(would_block(thread, 0)) }
    }

    /// Moves the raw stream back to the first unread byte.
    fn rewind(&mut self, thread: &mut Thread, raw: &Value) -> PyResult<()> {
        if !self.unread().is_empty() {
            self.raw_position = Some(raw::seek(thread, raw, -(self.unread().len() as i64), libc::SEEK_CUR)?);
        }
        self.forget_fetched();
        Ok(())
    }

    #[inline]
    fn has_room_for(&self, len: usize) -> bool {
        self.fetched.is_empty() && self.unwritten.len() + len <= self.capacity && len < self.capacity
    }

    fn write(&mut self, thread: &mut Thread, raw: &Value, bytes: &[u8]) -> PyResult<()> {
        self.rewind(thread, raw)?;
        let mut rest = bytes;
        if !self.has_room_for(bytes.len()) {
            self.drain(thread, raw)?;
            if self.unwritten.is_empty() {
                self.write_through(thread, raw, &mut rest, self.capacity - 1)?;
            }
        }
        let (kept, refused) = rest.split_at(rest.len().min(self.capacity - self.unwritten.len()));
        self.unwritten.extend_from_slice(kept);
        if refused.is_empty() { Ok(()) } else { Err(would_block(thread, bytes.len() - refused.len())) }
    }

    fn tell(&mut self, thread: &mut Thread, raw: &Value) -> PyResult<i64> {
        let position = *self.raw_position.insert(raw::tell(thread, raw)?);
        Ok(position.saturating_add(self.unwritten.len() as i64 - self.unread().len() as i64).max(0))
    }

    fn seek(&mut self, thread: &mut Thread, raw: &Value, offset: i64, whence: i32) -> PyResult<i64> {
        let unread = self.unread().len() as i64;
        if unread > 0 && matches!(whence, libc::SEEK_SET | libc::SEEK_CUR) {
            let end = self.raw_position.map_or_else(|| raw::tell(thread, raw), Ok)?;
            self.raw_position = Some(end);
            let start = end - self.fetched.len() as i64;
            let target = if whence == libc::SEEK_SET { offset } else { offset.saturating_add(end - unread) };
            if (start..=end).contains(&target) {
                self.consumed = (target - start) as usize;
                return Ok(target.max(0));
            }
        }
        self.flush(thread, raw)?;
        let offset = if whence == libc::SEEK_CUR { offset.saturating_sub(unread) } else { offset };
        let position = *self.raw_position.insert(raw::seek(thread, raw, offset, whence)?);
        self.forget_fetched();
        Ok(position)
    }
}
