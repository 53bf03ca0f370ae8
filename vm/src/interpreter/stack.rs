//! A thread's frames, which sit one after another in chunks that never move.
#![allow(unsafe_code)]

use super::drain::Sink;
use super::frame::{Ending, Frame, Then};
use super::routine::Routine;
use crate::value::Word;
use crate::{PyResult, Raised, Thread, Value, raise};
use std::mem::MaybeUninit;

const CHUNK_WORDS: usize = 32 * 1024;
/// Registers are filled this many at a time, so a chunk has that much slack at its end.
const BATCH: usize = 8;
pub(super) const DEFAULT_RECURSION_LIMIT: i64 = 1000;

struct Chunk {
    memory: Box<[MaybeUninit<Word>]>,
    /// The top and end of the chunk before, to go back to.
    outer: (*mut Word, *mut Word),
}

/// Where the stack would end with one more frame.
pub struct Room(*mut Word);

#[repr(C)]
pub struct Stack {
    /// The innermost linked frame.
    pub frame: Option<Frame>,
    top: *mut Word,
    end: *mut Word,
    /// How many more frames may be linked.
    pub depth_left: i64,
    pub recursion_limit: i64,
    /// What the loop is about to return.
    pub result: Option<Value>,
    pub(super) sink: Sink,
    /// The form of the instruction that tracing has just told of.
    pub(super) chosen: Option<super::Op>,
    chunks: Vec<Chunk>,
    chunks_in_use: usize,
}

impl Default for Stack {
    fn default() -> Stack {
        Stack {
            frame: None,
            top: std::ptr::null_mut(),
            end: std::ptr::null_mut(),
            depth_left: DEFAULT_RECURSION_LIMIT,
            recursion_limit: DEFAULT_RECURSION_LIMIT,
            result: None,
            sink: Sink::CLOSED,
            chosen: None,
            chunks: Vec::new(),
            chunks_in_use: 0,
        }
    }
}

/// # Safety
/// `batch` can be written.
#[inline(always)]
unsafe fn unbind(batch: *mut [Word; BATCH]) {
    // SAFETY: as the caller promises.
    (0..BATCH / 2).for_each(|pair| unsafe {
        crate::platform::write_twice(batch.cast::<u64>().add(2 * pair), Word::UNBOUND.bits())
    });
}

impl Stack {
    /// A frame with every register unbound, if the chunk and the recursion limit have room. It is not yet linked.
    /// The caller sees to it that the frame gets a reference to `function`, whose routine this is.
    #[inline(always)]
    pub fn try_push(&mut self, function: Word, routine: &Routine, then: Then) -> Option<Frame> {
        let room = self.room_for(routine)?;
        Some(self.push(room, function, routine, then))
    }

    #[inline(always)]
    pub fn room_for(&self, routine: &Routine) -> Option<Room> {
        let top = self.top.wrapping_byte_add(routine.entry.frame_size as usize);
        if top > self.end {
            std::hint::cold_path();
            return None;
        }
        super::dispatch::keep_apart();
        if self.depth_left <= 0 {
            std::hint::cold_path();
            return None;
        }
        Some(Room(top))
    }

    /// As [`try_push`](Self::try_push), given the room that was found for this routine since the last push.
    #[inline(always)]
    pub fn push(&mut self, Room(top): Room, function: Word, routine: &Routine, then: Then) -> Frame {
        // SAFETY: the chunk has room for the frame and one batch more.
        unsafe {
            let frame = Frame::start(std::mem::replace(&mut self.top, top), function, routine, then);
            let mut next = frame.memory().add(Frame::HEADER_WORDS).cast::<[Word; BATCH]>();
            unbind(next);
            while next.add(1).cast() < top {
                std::hint::cold_path();
                next = next.add(1);
                unbind(next);
                super::dispatch::keep_apart();
            }
            frame
        }
    }

    fn grow(&mut self, words: usize) {
        let needed = (words + BATCH).max(CHUNK_WORDS);
        if self.chunks.get(self.chunks_in_use).is_none_or(|spare| spare.memory.len() < needed) {
            self.chunks.truncate(self.chunks_in_use);
            self.chunks.push(Chunk { memory: Box::new_uninit_slice(needed), outer: (self.top, self.end) });
        }
        let chunk = &mut self.chunks[self.chunks_in_use];
        chunk.outer = (self.top, self.end);
        self.top = chunk.memory.as_mut_ptr().cast();
        self.end = self.top.wrapping_add(chunk.memory.len() - BATCH);
        self.chunks_in_use += 1;
    }

    /// Gives back the memory of the last frame pushed, which does not start a chunk.
    #[inline(always)]
    pub fn pop_within_chunk(&mut self, frame: Frame) {
        self.top = frame.memory();
    }

    /// Gives back the memory of the last frame pushed.
    #[inline]
    pub fn pop(&mut self, frame: Frame) {
        self.pop_within_chunk(frame);
        if frame.ending.get().has(Ending::STARTS_CHUNK) {
            self.chunks_in_use -= 1;
            (self.top, self.end) = self.chunks[self.chunks_in_use].outer;
            self.chunks.truncate(self.chunks_in_use + 1);
        }
    }

    /// Makes `frame` the innermost, called by `caller`, which was.
    #[inline(always)]
    pub fn link(&mut self, frame: Frame, caller: Option<Frame>) {
        frame.previous.set(caller);
        self.frame = Some(frame);
        self.depth_left -= 1;
    }

    #[inline(always)]
    pub fn unlink(&mut self, frame: Frame) {
        self.frame = frame.previous.get();
        self.depth_left += 1;
    }

    /// Unlinks the innermost frame, which `caller` called.
    #[inline(always)]
    pub fn return_to(&mut self, caller: Frame) {
        self.frame = Some(caller);
        self.depth_left += 1;
    }

    /// The linked frames, innermost first.
    pub fn frames(&self) -> impl Iterator<Item = Frame> + use<> {
        std::iter::successors(self.frame, |frame| frame.previous.get())
    }
}

impl Thread {
    /// Starts the first chunk for good. Otherwise each outermost call starts and ends it, which is slow.
    pub fn reserve_frames(&mut self) {
        if self.stack.chunks_in_use == 0 {
            self.stack.grow(0);
        }
    }

    /// As [`Stack::try_push`], starting a new chunk if need be.
    #[inline]
    pub(super) fn push_frame(&mut self, function: Word, routine: &Routine, then: Then) -> PyResult<Frame> {
        self.stack.try_push(function, routine, then).map_or_else(|| self.push_in_new_chunk(function, routine, then), Ok)
    }

    #[cold]
    fn push_in_new_chunk(&mut self, function: Word, routine: &Routine, then: Then) -> PyResult<Frame> {
        if self.stack.depth_left <= 0 {
            return Err(self.too_deep());
        }
        self.check_size(self.stack.chunks_in_use + 1, 2 * CHUNK_WORDS * size_of::<Word>())?;
        self.stack.grow(Frame::HEADER_WORDS + routine.entry.register_count as usize);
        let frame = self.stack.try_push(function, routine, then).expect("the new chunk has room");
        frame.ending.update(|ending| ending.with(Ending::STARTS_CHUNK, true));
        Ok(frame)
    }

    #[cold]
    pub(super) fn too_deep(&self) -> Raised {
        raise!(self, RecursionError, "maximum recursion depth exceeded")
    }
}
