//! One activation of a routine: a header, followed by the registers.
#![allow(unsafe_code)]

use super::routine::{Ip, Routine};
use crate::heap::{self, Heap};
use crate::types::{FrameObject, Function};
use crate::value::Word;
use crate::{Obj, Thread, Value, Visitor};
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// What the caller's instruction does with a frame's result.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Then {
    /// Stores it in `a`.
    Store,
    /// There is no such instruction: it goes back to native code.
    Exit,
    /// It comes from `__init__`. The instance waits in `b`, and goes to `a`.
    Construct,
    Discard,
    /// It comes from `__iter__`, and is checked and stored.
    Iterate,
    /// It comes from an operator method, and may be `NotImplemented`. The operands are still in place.
    Operate,
    /// It comes from `__next__`, for a `FOR_ITER`.
    Advance,
    // The rest are for a generator's frame, and cover what it yields as well.
    Loop,
    Delegate,
    Suspend,
    /// As `Suspend`, where the thread's sink may take what it yields.
    Drain,
}

impl Then {
    #[inline(always)]
    pub fn is_generators(self) -> bool {
        self as u8 >= Then::Loop as u8
    }

    /// Whether native code is waiting, rather than an instruction.
    #[inline(always)]
    pub fn is_native(self) -> bool {
        matches!(self, Then::Exit | Then::Suspend | Then::Drain)
    }
}

#[repr(C)]
pub struct Header {
    /// Meaningful only while the frame is linked.
    pub previous: Cell<Option<Frame>>,
    /// The instruction in progress. Up to date whenever anything but this frame's inline instructions is running.
    pub ip: Cell<Ip>,
    pub constants: *const Word,
    routine: *const Routine,
    /// Counted.
    function: Word,
    pub ending: Cell<Ending>,
    /// Counted, and initialized only if the ending says so.
    object: Cell<MaybeUninit<Word>>,
}

/// All that decides how a frame ends, in one word, so that a return needs one test.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Ending(u32);

impl Ending {
    const HAS_OBJECT: u32 = 1 << 8;
    pub const STARTS_CHUNK: u32 = 1 << 9;
    /// Tracing has seen an instruction of the frame run.
    pub const HAS_STEPPED: u32 = 1 << 10;
    /// Tracing has seen an exception in the frame since then.
    pub const HAS_CAUGHT: u32 = 1 << 11;

    #[inline(always)]
    pub const fn plain(then: Then) -> Ending {
        Ending(then as u32)
    }

    #[inline(always)]
    pub fn has(self, flag: u32) -> bool {
        self.0 & flag != 0
    }

    #[inline(always)]
    pub fn with(self, flag: u32, on: bool) -> Ending {
        Ending(self.0 & !flag | if on { flag } else { 0 })
    }
}

/// The address of a frame, which is on the stack, in a generator or in a frame object. It is alive while it is used.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Frame(NonNull<Header>);

impl std::ops::Deref for Frame {
    type Target = Header;

    #[inline(always)]
    fn deref(&self) -> &Header {
        // SAFETY: the frame is alive.
        unsafe { self.0.as_ref() }
    }
}

impl Frame {
    /// Every frame has at least this many, so that a return can release them without counting.
    pub const LEAST_REGISTERS: usize = 2;
    pub const HEADER_WORDS: usize = size_of::<Header>() / size_of::<Word>();
    /// Goes with the instruction that leaves the loop, which reads no frame.
    pub const NONE: Frame = Frame(NonNull::dangling());

    /// Writes the header of a frame that takes over a reference to `function`.
    ///
    /// # Safety
    /// `memory` has room for the frame, and `routine` is the function's.
    #[inline(always)]
    pub unsafe fn start(memory: *mut Word, function: Word, routine: &Routine, then: Then) -> Frame {
        let header = memory.cast::<Header>();
        // SAFETY: as the caller promises. The other fields are written before they are read.
        unsafe {
            (&raw mut (*header).constants).write(routine.entry.constants);
            (&raw mut (*header).routine).write(routine);
            (&raw mut (*header).function).write(function);
            (&raw mut (*header).ending).write(Cell::new(Ending::plain(then)));
            Frame::at(memory)
        }
    }

    /// # Safety
    /// A frame starts at `memory`.
    #[inline(always)]
    pub unsafe fn at(memory: *mut Word) -> Frame {
        // SAFETY: as the caller promises.
        Frame(unsafe { NonNull::new_unchecked(memory.cast()) })
    }

    #[inline(always)]
    pub fn memory(self) -> *mut Word {
        self.0.as_ptr().cast()
    }

    #[inline(always)]
    pub fn routine<'a>(self) -> &'a Routine {
        // SAFETY: the function, or the object that holds the frame, keeps the code alive.
        unsafe { &*self.routine }
    }

    #[inline(always)]
    pub fn function<'a>(self) -> &'a Obj<Function> {
        // SAFETY: the frame owns this reference to a function.
        unsafe { Value::view(&(*self.0.as_ptr()).function).downcast_unchecked() }
    }

    #[inline(always)]
    pub fn then(self) -> Then {
        // SAFETY: the low byte is only ever written from a `Then`.
        unsafe { std::mem::transmute::<u8, Then>(self.ending.get().0 as u8) }
    }

    #[inline(always)]
    pub fn set_then(self, then: Then) {
        self.ending.set(Ending(self.ending.get().0 & !0xff | then as u32));
    }

    /// The frame that this one, which native code did not call, returns to.
    #[inline(always)]
    pub fn caller(self) -> Frame {
        // SAFETY: an instruction of that frame linked this one.
        unsafe { self.previous.get().unwrap_unchecked() }
    }

    /// `index` is that of one of the frame's registers.
    #[inline(always)]
    pub fn register<'a>(self, index: usize) -> &'a Register {
        crate::verify!(index < self.routine().entry.register_count as usize, "register {index} is outside its frame");
        // SAFETY: register operands are verified, and the registers follow the header.
        unsafe { &*self.memory().add(Frame::HEADER_WORDS + index).cast() }
    }

    /// `count` registers from `first`, all of which are the frame's.
    #[inline(always)]
    pub fn registers<'a>(self, first: usize, count: usize) -> &'a [Register] {
        crate::verify!(first + count <= self.routine().entry.register_count as usize, "a run is outside its frame");
        // SAFETY: as for `register`.
        unsafe { std::slice::from_raw_parts(self.memory().add(Frame::HEADER_WORDS + first).cast(), count) }
    }

    #[inline(always)]
    pub fn locals<'a>(self) -> &'a [Register] {
        self.registers(0, self.routine().entry.local_count as usize)
    }

    /// The registers from `first` up.
    #[inline(always)]
    pub fn registers_from<'a>(self, first: usize) -> &'a [Register] {
        self.registers(first, self.routine().entry.register_count as usize - first)
    }

    #[inline(always)]
    pub fn existing_object<'a>(self) -> Option<&'a Obj<FrameObject>> {
        // SAFETY: the flag says that the field holds a frame object.
        self.ending.get().has(Ending::HAS_OBJECT).then(|| unsafe { &*self.object.as_ptr().cast() })
    }

    /// The frame as Python sees it, made now if nothing has looked before.
    pub fn object(self, thread: &Thread) -> Obj<FrameObject> {
        self.existing_object().cloned().unwrap_or_else(|| {
            let object = FrameObject::new(thread, self);
            self.object.set(MaybeUninit::new(object.to_value().into_word()));
            self.ending.update(|ending| ending.with(Ending::HAS_OBJECT, true));
            object
        })
    }

    /// Moves the header and the first `registers` registers to `memory`.
    ///
    /// # Safety
    /// `memory` has the room, and the old frame is not used again.
    #[inline(always)]
    pub unsafe fn move_to(self, memory: *mut Word, registers: usize) -> Frame {
        // SAFETY: as the caller promises.
        let moved = unsafe {
            // Field by field, as they were just written, so that the loads need not wait for the stores.
            let (from, to) = (self.0.as_ptr(), memory.cast::<Header>());
            macro_rules! copy {
                ($($field:ident),+) => { $((&raw mut (*to).$field).write((&raw const (*from).$field).read_volatile());)+ };
            }
            copy!(ip, constants, routine, function, ending, object);
            (0..registers)
                .for_each(|index| memory.add(Frame::HEADER_WORDS + index).write_volatile(self.register(index).word()));
            Frame::at(memory)
        };
        moved.ending.update(|ending| ending.with(Ending::STARTS_CHUNK, false));
        if let Some(object) = moved.existing_object() {
            object.follow(moved);
        }
        moved
    }

    /// Releases all that the frame holds. If its object is in use, that takes over the locals and the function.
    /// Given the thread, which a linked frame's is, the object also learns its caller.
    ///
    /// # Safety
    /// The frame is not used again.
    pub unsafe fn finish(self, thread: Option<&Thread>) {
        self.registers_from(self.locals().len()).iter().rev().for_each(Register::clear);
        if self.existing_object().is_some() {
            self.ending.update(|ending| ending.with(Ending::HAS_OBJECT, false));
            // SAFETY: the flag said that the field held a counted frame object.
            let object: Obj<FrameObject> =
                unsafe { Obj::from_value(Value::from_word(self.object.get().assume_init())) };
            if object.as_value().reference_count() != Some(1) {
                let caller = thread.and_then(|thread| Some(self.previous.get()?.object(thread)));
                // SAFETY: as the caller promises.
                return unsafe { object.adopt(self, caller) };
            }
        }
        // SAFETY: as the caller promises.
        unsafe { self.release_locals() }
    }

    /// Releases the locals, last first as CPython does, and the function of a frame that holds nothing else.
    ///
    /// # Safety
    /// The frame is not used again.
    #[inline(always)]
    pub unsafe fn release_locals(self) {
        // SAFETY: the frame owns these references, and is done with them.
        unsafe {
            for (index, register) in self.locals().iter().enumerate().rev() {
                if let Some(heap) = heap::release_in_turn(register.word()) {
                    return self.release_later(heap, index);
                }
            }
            drop(Obj::<Function>::from_value(Value::from_word(self.function)));
        }
    }

    /// As [`release_locals`](Self::release_locals), where the step may have queued finalizers already.
    ///
    /// # Safety
    /// As for that.
    pub(crate) unsafe fn release_locals_in_turn(self) {
        // SAFETY: as the caller promises.
        unsafe {
            match heap::finalizing(self.function) {
                Some(heap) => self.release_later(heap, self.locals().len()),
                None => self.release_locals(),
            }
        }
    }

    /// Queues the release of the first `count` locals and the function.
    ///
    /// # Safety
    /// The frame holds nothing else, and is not used again.
    #[cold]
    #[inline(never)]
    unsafe fn release_later(self, heap: &Heap, count: usize) {
        let row: Vec<_> =
            std::iter::once(self.function).chain(self.locals()[..count].iter().map(Register::word)).collect();
        // SAFETY: as the caller promises.
        unsafe { heap.release_later(&row) }
    }

    /// Releases the function and all but the first two locals, and returns those, after which the frame must not be used again.
    /// It stops at a last reference, leaving a frame that can still be released.
    #[inline(always)]
    pub(super) fn release_most(self, local_count: usize) -> Option<[Word; Frame::LEAST_REGISTERS]> {
        let mut index = local_count;
        while index > Frame::LEAST_REGISTERS {
            index -= 1;
            let local = self.register(index);
            if local.word().is_pointer() {
                // SAFETY: the local owns a reference.
                if unsafe { &*local.word().address() }.drop_reference() {
                    return None;
                }
                local.swap(Word::VACANT);
            }
            super::keep_apart();
        }
        let first = [self.register(0).word(), self.register(1).word()];
        // SAFETY: the frame owns a reference to its function.
        (!unsafe { &*self.function.address() }.drop_reference()).then_some(first)
    }

    /// Fills the last locals with the function's closure.
    #[inline(always)]
    pub fn copy_closure(self, function: &Function, local_count: usize) -> Option<()> {
        let cells = function.closure.as_ref().map_or(&[][..], |closure| closure.items());
        let first = local_count.checked_sub(cells.len())?;
        for (index, cell) in cells.iter().enumerate() {
            self.register(first + index).init(cell.clone());
            super::keep_apart();
        }
        Some(())
    }

    /// Reports the function, the object and the first `registers` registers.
    pub fn trace(self, registers: usize, visitor: &mut Visitor) {
        visitor.visit(self.function().as_value());
        self.existing_object().into_iter().for_each(|object| visitor.visit(object.as_value()));
        Register::as_values(self.registers(0, registers)).iter().for_each(|value| visitor.visit(value));
    }
}

/// Owns one value. The words that mark it unbound or vacant count as values that own nothing.
#[repr(transparent)]
pub struct Register(Cell<Word>);

impl Register {
    #[inline(always)]
    pub fn word(&self) -> Word {
        self.0.get()
    }

    #[inline(always)]
    pub fn is_unbound(&self) -> bool {
        self.word() == Word::UNBOUND
    }

    /// The value of a local, if it is bound.
    #[inline(always)]
    pub fn get(&self) -> Option<Value> {
        // SAFETY: the register keeps its value alive.
        (!self.is_unbound()).then(|| unsafe { Value::view(&self.word()).clone() })
    }

    /// Overwrites the register without releasing anything, and returns the word that the caller now owns.
    #[inline(always)]
    pub fn swap(&self, word: Word) -> Word {
        self.0.replace(word)
    }

    /// Fills a register that owns nothing.
    #[inline(always)]
    pub fn init(&self, value: Value) {
        self.0.set(value.into_word());
    }

    #[inline(always)]
    pub fn replace(&self, value: Value) -> Value {
        // SAFETY: the register owned its old word.
        unsafe { Value::from_word(self.swap(value.into_word())) }
    }

    /// Moves the value out of a temporary.
    #[inline(always)]
    pub fn take(&self) -> Value {
        // SAFETY: the register owned its old word.
        unsafe { Value::from_word(self.swap(Word::VACANT)) }
    }

    /// Releases the value, and leaves the register unbound.
    #[inline(always)]
    pub fn clear(&self) {
        // SAFETY: the register owned its old word.
        drop(unsafe { Value::from_word(self.swap(Word::UNBOUND)) });
    }

    /// The value, which must not be used once the register is written.
    #[inline(always)]
    pub fn as_value(&self) -> &Value {
        &Register::as_values(std::slice::from_ref(self))[0]
    }

    /// Temporaries as the arguments of a call. Only their own frame writes them, and it waits for the call.
    #[inline(always)]
    pub fn as_values(registers: &[Register]) -> &[Value] {
        // SAFETY: both types are one owned word.
        unsafe { std::slice::from_raw_parts(registers.as_ptr().cast(), registers.len()) }
    }
}
