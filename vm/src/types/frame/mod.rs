//! Frames as Python sees them. One is made only when something looks, and takes over the locals if it outlives the call.

mod locals;

pub use locals::LocalsProxy;

use crate::Visitor;
use crate::import::pending;
use crate::interpreter::frame::{Frame, Register};
use crate::interpreter::tracing;
use crate::prelude::*;
use crate::types::generator::{Generator, State};
use crate::types::{CellObject, Code};
use crate::value::Word;
use pyvm_opcodes::{CodeFlags, Instruction, LocalKind};
use std::cell::{Cell, OnceCell, RefCell};
use std::mem::MaybeUninit;

/// One call of a function, or one run of a module's or a class's body.
#[class(name = "frame", manual_trace)]
pub struct FrameObject {
    /// The frame that owns this object, or once that has ended, what `remains` of it.
    frame: Cell<Frame>,
    remains: OnceCell<Box<[MaybeUninit<Word>]>>,
    pub code: Obj<Code>,
    /// The instruction to report, where that is not the last one that ran.
    reported_end: Cell<Option<usize>>,
    /// The caller of a frame that has ended.
    caller: Field<Option<Obj<FrameObject>>>,
    /// Names put into `f_locals` that are not variables.
    extra_locals: Field<Option<Obj<Dict>>>,
    /// Values overwritten through `f_locals`, which an instruction in progress may be borrowing.
    overwritten: RefCell<Vec<Value>>,
    pub(crate) hooks: tracing::FrameHooks,
}

#[allow(unsafe_code)]
impl FrameObject {
    pub(crate) fn new(thread: &Thread, frame: Frame) -> Obj<FrameObject> {
        let (reported_end, remains, caller, extra_locals, overwritten) = Default::default();
        thread.make(FrameObject {
            frame: Cell::new(frame),
            reported_end,
            remains,
            code: frame.routine().code_object(),
            caller,
            extra_locals,
            overwritten,
            hooks: Default::default(),
        })
    }

    pub(crate) fn follow(&self, moved: Frame) {
        self.frame.set(moved);
    }

    /// Takes over the locals and the function of a frame that has ended.
    ///
    /// # Safety
    /// `frame` is this object's, holds nothing else, and is not used again.
    pub(crate) unsafe fn adopt(&self, frame: Frame, caller: Option<Obj<FrameObject>>) {
        let locals = frame.locals().len();
        let mut memory = Box::new_uninit_slice(Frame::HEADER_WORDS + locals);
        // SAFETY: as the caller promises, and the memory has the room.
        self.frame.set(unsafe { frame.move_to(memory.as_mut_ptr().cast(), locals) });
        self.remains.get_or_init(|| memory);
        self.caller.set(caller);
        self.overwritten.take();
    }

    pub(crate) fn report_end_at(&self, index: usize) {
        self.reported_end.set(Some(index));
    }

    pub fn has_ended(&self) -> bool {
        self.remains.get().is_some()
    }

    /// The generator that holds the frame, if one does.
    fn generator(&self) -> Option<&Generator> {
        let frame = self.frame.get();
        (!self.has_ended() && frame.then().is_generators()).then(|| Generator::of(frame))
    }

    /// The cell in the local at `index`, if that is a shared variable.
    fn cell(frame: Frame, index: usize) -> Option<Obj<CellObject>> {
        let is_shared = frame.routine().body.local_kinds[index].intersects(LocalKind::CELL | LocalKind::FREE);
        frame.register(index).get().filter(|_| is_shared)?.into_obj().ok()
    }

    /// The value of the variable in the local at `index`.
    pub(crate) fn variable(frame: Frame, index: usize) -> Option<Value> {
        FrameObject::cell(frame, index).map_or_else(|| frame.register(index).get(), |cell| cell.contents.get())
    }

    /// Whether the frame's names are variables rather than entries of a namespace.
    fn has_variables(frame: Frame) -> bool {
        let in_comprehension =
            |(register, kind): (&Register, &LocalKind)| kind.contains(LocalKind::HIDDEN) && !register.is_unbound();
        frame.routine().code().flags.contains(CodeFlags::OPTIMIZED)
            || frame.locals().iter().zip(&frame.routine().body.local_kinds).any(in_comprehension)
    }

    pub(crate) fn namespace(frame: Frame) -> Value {
        frame.function().namespace.clone().unwrap_or_else(|| frame.function().globals.to_value())
    }

    /// The globals as they are, perhaps with names that are pending.
    pub fn f_globals(&self) -> Obj<Dict> {
        self.frame.get().function().globals.clone()
    }

    pub(crate) fn builtins(&self) -> Value {
        self.frame.get().function().builtins.clone()
    }

    /// Call it before a program gets hold of the frame's locals, which at the top level are its globals.
    fn expose_locals(thread: &mut Thread, frame: Frame) -> PyResult<()> {
        let is_top_level =
            !frame.routine().code().flags.contains(CodeFlags::OPTIMIZED) && frame.function().namespace.is_none();
        if is_top_level { pending::expose(thread, &frame.function().globals) } else { Ok(()) }
    }

    fn index(&self) -> usize {
        let frame = self.frame.get();
        self.reported_end.get().unwrap_or_else(|| frame.routine().index_of(frame.ip.get()))
    }
}

impl Thread {
    /// `locals()`
    pub fn current_locals(&mut self) -> PyResult {
        let Some(frame) = self.stack.frame else { bail!(self, SystemError, "frame does not exist") };
        FrameObject::expose_locals(self, frame)?;
        if !FrameObject::has_variables(frame) {
            return Ok(FrameObject::namespace(frame));
        }
        let snapshot = Dict::new(self);
        if !frame.routine().code().flags.contains(CodeFlags::OPTIMIZED) {
            snapshot.merge(self, &FrameObject::namespace(frame))?;
        }
        locals::copy_into(self, frame, frame.existing_object().map(|object| &**object), &snapshot)?;
        Ok(snapshot.into())
    }
}

#[allow(unsafe_code)]
#[methods]
impl FrameObject {
    fn __repr__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<String> {
        let (file, line) = (ops::repr(thread, this.code.filename.get().as_value())?, this.f_lineno().unwrap_or(0));
        Ok(format!("<frame at {:#x}, file {file}, line {line}, code {}>", this.as_value().id(), this.code.name))
    }

    /// Release the frame's locals.
    fn clear(&self, thread: &mut Thread) -> PyResult<()> {
        match self.generator().map(|generator| (generator, generator.state.get())) {
            Some((generator, State::Created)) => {
                if generator.kind().is::<super::Coroutine>() {
                    ops::call_special(thread, Special::Del, &generator.to_value(), [])?;
                }
                generator.finish();
            }
            Some((_, State::Yielded | State::Delegating)) => {
                bail!(thread, RuntimeError, "cannot clear a suspended frame")
            }
            _ if !self.has_ended() => bail!(thread, RuntimeError, "cannot clear an executing frame"),
            _ => {}
        }
        self.frame.get().locals().iter().for_each(Register::clear);
        self.extra_locals.set(None);
        self.hooks.trace.set(None);
        Ok(())
    }

    #[getter]
    pub fn f_back(&self, thread: &Thread) -> Option<Obj<FrameObject>> {
        if self.has_ended() || self.generator().is_some_and(|generator| generator.state.get() != State::Running) {
            return self.caller.get();
        }
        self.frame.get().previous.get().map(|caller| caller.object(thread))
    }

    #[getter]
    fn f_code(&self) -> Obj<Code> {
        self.code.clone()
    }

    #[getter]
    fn py_f_globals(&self, thread: &mut Thread) -> PyResult<Obj<Dict>> {
        pending::expose(thread, &self.f_globals()).map(|()| self.f_globals())
    }

    #[getter]
    fn f_builtins(&self) -> Value {
        self.builtins()
    }

    #[getter]
    fn f_locals(this: Obj<Self>, thread: &mut Thread) -> PyResult {
        FrameObject::expose_locals(thread, this.frame.get())?;
        let frame = this.frame.get();
        Ok(if FrameObject::has_variables(frame) {
            thread.make(LocalsProxy(this)).into()
        } else {
            FrameObject::namespace(frame)
        })
    }

    #[getter]
    pub fn f_lasti(&self) -> usize {
        self.index() * Instruction::SIZE
    }

    #[getter]
    pub fn f_lineno(&self) -> Option<u32> {
        let is_new = self.generator().is_some_and(|generator| generator.state.get() == State::Created);
        if is_new {
            Some(self.code.first_line)
        } else {
            let (index, routine) = (self.index(), self.frame.get().routine());
            // A module starts on line 0, before its first statement.
            let is_starting = index == 0 && !FrameObject::has_variables(self.frame.get());
            let line = routine.line_of(index);
            line.or(is_starting.then_some(0))
        }
    }

    #[getter]
    fn f_generator(&self) -> Option<Obj<Generator>> {
        // SAFETY: a generator lies in an object.
        self.generator().map(|generator| unsafe { Obj::from_payload(generator) })
    }

    #[setter]
    fn set_f_lineno(&self, thread: &mut Thread, #[optional] line: Option<&Value>) -> PyResult<()> {
        let Some(line) = line else { bail!(thread, AttributeError, "cannot delete attribute") };
        if !line.class().is::<Int>() {
            bail!(thread, ValueError, "lineno must be an integer");
        }
        match line.as_small_int().and_then(|line| line.try_into().ok()) {
            Some(line) => tracing::jump::to_line(thread, self.frame.get(), line),
            None => bail!(thread, ValueError, "lineno out of range"),
        }
    }

    #[getter]
    fn f_trace(&self) -> Option<Value> {
        self.hooks.trace.get()
    }

    #[setter]
    fn set_f_trace(&self, #[default(None)] function: Option<&Value>) {
        self.hooks.trace.set(function.cloned());
    }

    #[getter]
    fn f_trace_lines(&self) -> bool {
        !self.hooks.skips_lines.get()
    }

    #[setter]
    fn set_f_trace_lines(&self, thread: &mut Thread, #[optional] flag: Option<&Value>) -> PyResult<()> {
        as_flag(thread, flag).map(|flag| self.hooks.skips_lines.set(!flag))
    }

    #[getter]
    fn f_trace_opcodes(&self) -> bool {
        self.hooks.traces_opcodes.get()
    }

    #[setter]
    fn set_f_trace_opcodes(&self, thread: &mut Thread, #[optional] flag: Option<&Value>) -> PyResult<()> {
        if flag.is_none() {
            bail!(thread, AttributeError, "attribute 'f_trace_opcodes' of 'frame' objects cannot be deleted");
        }
        self.hooks.traces_opcodes.set(as_flag(thread, flag)?);
        if self.hooks.traces_opcodes.get() {
            thread.allow_stepping(self.frame.get().routine());
        }
        Ok(())
    }
}

fn as_flag(thread: &Thread, flag: Option<&Value>) -> PyResult<bool> {
    let flag = flag.ok_or_else(|| raise!(thread, TypeError, "can't delete numeric/char attribute"))?;
    flag.as_bool().ok_or_else(|| raise!(thread, TypeError, "attribute value type must be bool"))
}

#[allow(unsafe_code)]
impl Drop for FrameObject {
    fn drop(&mut self) {
        if self.has_ended() {
            // SAFETY: this object owns what remains of the frame.
            unsafe { self.frame.get().release_locals_in_turn() }
        }
    }
}

impl Trace for FrameObject {
    const HOLDS_VALUES: bool = true;

    fn trace(&self, visitor: &mut Visitor) {
        self.code.trace(visitor);
        self.caller.trace(visitor);
        self.extra_locals.trace(visitor);
        self.overwritten.trace(visitor);
        self.hooks.trace(visitor);
        if self.has_ended() {
            self.frame.get().trace(self.frame.get().locals().len(), visitor);
        }
    }

    fn sever(&mut self) {
        self.caller.sever();
        self.extra_locals.sever();
        self.overwritten.sever();
        self.hooks.sever();
        if self.has_ended() {
            self.frame.get().locals().iter().for_each(Register::clear);
        }
    }
}
