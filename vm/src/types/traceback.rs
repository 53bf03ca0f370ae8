//! Tracebacks.

use crate::interpreter::{Ip, frame::Frame};
use crate::prelude::*;
use crate::types::{BaseException, FrameObject};
use pyvm_opcodes::Instruction;
use std::cell::Cell;

/// One frame that an exception passed through, and the frames inside it.
#[class(name = "traceback")]
pub struct Traceback {
    pub next: Field<Option<Obj<Traceback>>>,
    pub frame: Obj<FrameObject>,
    /// In bytes of `co_code`.
    offset: i32,
    /// Set only where the program gave one.
    line: Cell<Option<i32>>,
}

impl Traceback {
    /// One entry, for where a frame is now.
    pub(crate) fn at(frame: Obj<FrameObject>) -> Traceback {
        Traceback { next: Field::default(), offset: frame.f_lasti() as i32, frame, line: Cell::new(None) }
    }

    /// The index of the instruction at which `exception` last passed through `frame`, if it was the last frame.
    pub(crate) fn latest_in(exception: &BaseException, frame: Frame) -> Option<usize> {
        let latest = exception.traceback.get()?.into_obj::<Traceback>().ok()?;
        latest.frame.is(frame.existing_object()?).then_some(usize::try_from(latest.offset).ok()? / Instruction::SIZE)
    }

    pub(crate) fn add(thread: &Thread, exception: &BaseException, frame: Frame, ip: Ip) {
        let next = Field::new(exception.traceback.take().and_then(|inner| inner.into_obj().ok()));
        let offset = (frame.routine().index_of(ip) * Instruction::SIZE) as i32;
        exception.traceback.set(Some(
            thread.make(Traceback { next, frame: frame.object(thread), offset, line: Cell::new(None) }).into(),
        ));
    }
}

#[methods]
impl Traceback {
    fn __new__(
        _class: &Type,
        thread: &mut Thread,
        #[named] tb_next: Option<Obj<Traceback>>,
        tb_frame: Obj<FrameObject>,
        tb_lasti: i32,
        tb_lineno: i32,
    ) -> Obj<Traceback> {
        thread.make(Traceback {
            next: Field::new(tb_next),
            frame: tb_frame,
            offset: tb_lasti,
            line: Cell::new(Some(tb_lineno).filter(|&line| line != -1)),
        })
    }

    fn __dir__(&self, thread: &mut Thread) -> Vec<Value> {
        ["tb_frame", "tb_next", "tb_lasti", "tb_lineno"].map(|name| thread.value(name)).into()
    }

    #[member]
    fn tb_frame(&self) -> Obj<FrameObject> {
        self.frame.clone()
    }

    #[member]
    fn tb_lasti(&self) -> i32 {
        self.offset
    }

    #[getter]
    pub fn tb_lineno(&self) -> Option<i32> {
        self.line.get().or_else(|| {
            Some(self.frame.code.linked()?.line_of(usize::try_from(self.offset).ok()? / Instruction::SIZE)? as i32)
        })
    }

    #[getter]
    fn tb_next(&self) -> Option<Obj<Traceback>> {
        self.next.get()
    }

    #[setter]
    fn set_tb_next(this: &Obj<Self>, thread: &mut Thread, next: Option<Obj<Traceback>>) -> PyResult<()> {
        if std::iter::successors(next.clone(), |entry| entry.next.get()).any(|entry| entry.is(this)) {
            bail!(thread, ValueError, "traceback loop detected");
        }
        this.next.set(next);
        Ok(())
    }
}
