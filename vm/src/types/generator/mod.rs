//! Generators, and the payload that they share with coroutines and asynchronous generators: a frame of their own.

mod asynchronous;
mod coroutine;
mod protocol;

pub use asynchronous::{AsyncGenerator, AsyncHooks};
pub use coroutine::{Coroutine, OriginDepth, awaitable_iterator};
pub use protocol::Step;
pub(crate) use protocol::stop_with;

use crate::Visitor;
use crate::heap::Bin;
use crate::interpreter::Routine;
use crate::interpreter::frame::{Frame, Register, Then};
use crate::platform::write_twice;
use crate::prelude::*;
use crate::types::{Code, Function};
use crate::value::{Header, Word};
use pyvm_opcodes::CodeFlags;
use std::{cell::Cell, ptr};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// Suspended at a `yield`.
    Yielded,
    /// Suspended in a `yield from` or an `await`.
    Delegating,
    Created,
    Running,
    /// The frame is gone.
    Done,
}

#[class(name = "generator", weakrefs, finalizer, manual_trace, groups = [naming, resuming])]
#[repr(C)]
pub struct Generator {
    pub(crate) state: Cell<State>,
    asynchronous: asynchronous::Progress,
    registers: u32,
    /// While it delegates to a generator that the loop runs, that one. A register of the frame holds the reference.
    pub(crate) inner: Cell<Option<Frame>>,
    code: Obj<Code>,
    /// The names, where they are not the code's.
    name: Field<Option<Obj<Str>>>,
    qualname: Field<Option<Obj<Str>>>,
    /// What closes an asynchronous generator that is dropped unfinished. A coroutine keeps its origin here.
    finalizer: Field<Option<Value>>,
}

/// What is the same for every generator of some code.
#[derive(Clone, Copy)]
pub(crate) struct Mould {
    class: &'static Type,
    bin: Bin,
}

impl Mould {
    pub fn new(flags: CodeFlags, frame_size: usize) -> Mould {
        let class = match flags {
            _ if flags.contains(CodeFlags::COROUTINE) => Coroutine::class(),
            _ if flags.contains(CodeFlags::ASYNC_GENERATOR) => AsyncGenerator::class(),
            _ => <Generator as Class>::class(),
        };
        Mould { class, bin: Bin::of_traced(size_of::<Header>() + size_of::<Generator>() + frame_size) }
    }
}

#[allow(unsafe_code)]
impl Generator {
    /// The object of the kind that the frame's code asks for.
    ///
    /// # Safety
    /// `frame` is not used again, other than to pop it.
    #[inline]
    pub(crate) unsafe fn adopt(thread: &Thread, frame: Frame) -> Obj<Generator> {
        let routine = frame.routine();
        let (payload, registers) =
            (Generator::unstarted(frame.function().assigned_names(), routine), routine.entry.register_count);
        let class = routine.generators.class;
        if Generator::has_origin(class) {
            payload.finalizer.set(coroutine::origin(thread, frame.previous.get()));
        }
        // SAFETY: the frame fills the room asked for.
        unsafe {
            let generator = thread.make_with_items(class, payload, routine.entry.frame_size as usize);
            frame.move_to(generator.frame().memory(), registers as usize).set_then(Then::Suspend);
            generator
        }
    }

    /// As [`adopt`](Self::adopt), with a new frame whose registers are unbound, if the heap has a block at hand.
    ///
    /// # Safety
    /// `routine` is the function's. The caller gives the frame a reference to `function`, and sets its `ip`.
    #[inline(always)]
    pub(crate) unsafe fn try_start(
        thread: &Thread,
        function: &Obj<Function>,
        routine: &Routine,
    ) -> Option<Obj<Generator>> {
        let Mould { class, bin } = routine.generators;
        if Generator::has_origin(class) || function.has_assigned_names() {
            return None;
        }
        let block = thread.heap().try_allocate_in(bin)?;
        // SAFETY: the frame fills the room asked for.
        unsafe {
            let generator = Thread::fill(
                block,
                class,
                #[inline(always)]
                || Generator::unstarted((None, None), routine),
            );
            let frame = Frame::start(generator.frame().memory(), function.as_value().word(), routine, Then::Suspend);
            // In pairs, of which the first may overlap the next. A frame has at least two registers.
            let mut left = routine.entry.register_count as usize;
            while left > 2 {
                left -= 2;
                write_twice(frame.memory().add(Frame::HEADER_WORDS + left).cast(), Word::UNBOUND.bits());
                crate::interpreter::keep_apart();
            }
            write_twice(frame.memory().add(Frame::HEADER_WORDS).cast(), Word::UNBOUND.bits());
            Some(generator)
        }
    }

    #[inline(always)]
    fn has_origin(class: &Type) -> bool {
        if !coroutine::TRACKS_ORIGINS.load(std::sync::atomic::Ordering::Relaxed) {
            return false;
        }
        std::hint::cold_path();
        class.is::<Coroutine>()
    }

    #[inline(always)]
    fn unstarted((name, qualname): (Option<Obj<Str>>, Option<Obj<Str>>), routine: &Routine) -> Generator {
        Generator {
            state: Cell::new(State::Created),
            asynchronous: Default::default(),
            registers: routine.entry.register_count,
            inner: Cell::new(None),
            code: routine.code_object(),
            name: Field::new(name),
            qualname: Field::new(qualname),
            finalizer: Field::default(),
        }
    }

    /// The generator that holds `frame`, which is a generator's.
    #[inline(always)]
    pub(crate) fn of<'a>(frame: Frame) -> &'a Generator {
        // SAFETY: the frame follows the payload, and whatever resumed the generator keeps it alive.
        unsafe { &*ptr::with_exposed_provenance(frame.memory().addr() - size_of::<Generator>()) }
    }

    /// Meaningless once the generator is done.
    #[inline(always)]
    pub(crate) fn frame(&self) -> Frame {
        // SAFETY: the frame follows the payload.
        unsafe { Frame::at(ptr::with_exposed_provenance_mut(ptr::from_ref(self).addr() + size_of::<Generator>())) }
    }

    /// The variables of a generator that is running. The collector need not see them, as the stack is a root.
    pub fn running_locals(&self) -> Vec<Value> {
        let locals = if self.state.get() == State::Running { self.frame().locals() } else { &[] };
        locals.iter().filter_map(Register::get).collect()
    }

    pub(crate) fn to_value(&self) -> Value {
        // SAFETY: a generator's payload is always in an object.
        unsafe { Obj::from_payload(self) }.into()
    }

    #[inline(always)]
    pub(crate) fn kind(&self) -> &Type {
        // SAFETY: a `Generator` is only ever made inside an object.
        unsafe { Header::of(self) }.class()
    }

    /// Whether `sent` can be sent in with nothing more to check.
    #[inline(always)]
    pub(crate) fn accepts(&self, sent: &Value) -> bool {
        match self.state.get() {
            State::Yielded | State::Delegating => true,
            State::Created => sent.is_none(),
            State::Running | State::Done => false,
        }
    }

    /// `iterator` as a generator or coroutine that the loop can resume with `sent`.
    #[inline(always)]
    pub(crate) fn delegate_accepting<'a>(iterator: &'a Value, sent: &Value) -> Option<&'a Generator> {
        iterator.downcast::<Generator>().map(|inner| &**inner).filter(|inner| inner.accepts(sent))
    }

    /// Frees a generator that is done, if nothing else refers to it and that takes no call.
    ///
    /// # Safety
    /// The caller owns a reference to it, and gives that up if this says so.
    #[inline(always)]
    pub(crate) unsafe fn try_discard(&self) -> bool {
        // SAFETY: a `Generator` is only ever made inside an object. One that is done needs no finalizer.
        unsafe {
            let object = Header::of(self);
            if object.count.get() != 1 || self.code.as_value().reference_count() == Some(1) {
                return false;
            }
            crate::interpreter::keep_apart();
            if self.name.is_some() || self.qualname.is_some() || self.finalizer.is_some() {
                return false;
            }
            let code = self.code.as_value().word();
            let is_freed = crate::heap::try_free_unwatched(ptr::from_ref(object).cast_mut());
            is_freed && !(*code.address()).drop_reference()
        }
    }

    /// Empties the frame, unless that has been done. Its object remembers no caller.
    #[inline]
    pub(crate) fn finish(&self) {
        if self.state.replace(State::Done) != State::Done {
            // SAFETY: the state now says that the frame is gone.
            unsafe { self.frame().finish(None) }
        }
    }

    /// The iterator of the `yield from` or `await` that it is suspended in.
    fn delegate(&self) -> Option<Value> {
        let frame = (self.state.get() == State::Delegating).then(|| self.frame())?;
        frame.register(frame.ip.get().slot().b.into()).get()
    }

    /// Whether closing it where it stands would run any of its code, or be heard of by a tracer.
    fn has_cleanup(&self) -> bool {
        match self.state.get() {
            State::Yielded => {
                let routine = self.frame().routine();
                routine.is_traced() || routine.handler_for(self.frame().ip.get()).is_some()
            }
            state => state == State::Delegating,
        }
    }
}

impl Drop for Generator {
    #[inline]
    fn drop(&mut self) {
        self.finish();
    }
}

impl Trace for Generator {
    const HOLDS_VALUES: bool = true;

    fn trace(&self, visitor: &mut Visitor) {
        self.code.trace(visitor);
        self.finalizer.trace(visitor);
        if !matches!(self.state.get(), State::Running | State::Done) {
            self.frame().trace(self.registers as usize, visitor);
        }
    }

    fn sever(&mut self) {
        self.finalizer.sever();
        if self.state.get() != State::Done {
            self.frame().registers_from(0).iter().for_each(Register::clear);
        }
    }

    #[inline(always)]
    fn trailing_size(&self) -> usize {
        (Frame::HEADER_WORDS + self.registers as usize) * size_of::<Word>()
    }

    #[inline]
    fn needs_finalizer(&self) -> bool {
        match self.state.get() {
            State::Done => false,
            State::Created => self.kind().is::<Coroutine>(),
            _ => self.has_cleanup() || self.finalizer.is_some(),
        }
    }
}
