//! How native code starts Python code, and looks at the code that is running.

use super::flow::At;
use super::frame::Then;
use super::{bind, dispatch};
use crate::prelude::*;
use crate::types::{CellObject, Code, FrameObject, Function};
use pyvm_opcodes::LocalKind;

/// A call whose frame is on top of the stack. It must be run before the thread does anything else.
#[must_use]
pub struct ReadyCall(At);

impl ReadyCall {
    #[inline(always)]
    pub fn run(self, thread: &mut Thread) -> PyResult {
        dispatch::run(thread, self.0)
    }
}

impl Thread {
    /// Readies a call of a function that has run before and takes exactly `count` arguments, unless `argument` refuses
    /// one. That can neither raise nor panic. The caller has checked the native stack.
    #[inline(always)]
    pub fn ready_call(
        &mut self,
        function: &Obj<Function>,
        count: usize,
        mut argument: impl FnMut(usize) -> Option<Value>,
    ) -> Option<ReadyCall> {
        let routine = function.routine_taking(count)?;
        let frame = self.stack.try_push(function.as_value().word(), routine, Then::Exit)?;
        std::mem::forget(function.clone());
        for index in 0..count {
            let Some(argument) = argument(index) else {
                bind::abandon(self, frame);
                return None;
            };
            frame.register(index).init(argument);
        }
        self.stack.link(frame, self.stack.frame);
        Some(ReadyCall(At { ip: routine.entry.start, frame }))
    }

    /// `function(receiver, *args)`
    #[inline]
    pub fn call_function(&mut self, function: &Obj<Function>, receiver: Option<&Value>, args: Args) -> PyResult {
        self.check_stack()?;
        let frame = bind::frame_for(self, function, receiver, args, Then::Exit)?;
        self.stack.link(frame, self.stack.frame);
        dispatch::run(self, At { ip: frame.routine().entry.start, frame })
    }

    /// Runs the code of a module or of `exec`. Its names go into `locals`, or else into `globals`.
    pub fn run_code(&mut self, code: &Obj<Code>, globals: &Obj<Dict>, locals: Option<&Value>) -> PyResult {
        self.run_closure(code, globals, locals, None)
    }

    /// As [`run_code`](Self::run_code), with a cell for each of the code's free variables.
    pub fn run_closure(
        &mut self,
        code: &Obj<Code>,
        globals: &Obj<Dict>,
        locals: Option<&Value>,
        closure: Option<&Value>,
    ) -> PyResult {
        let closure = Function::checked_closure(self, code, closure)?;
        let mut function =
            Function::new(self, code.clone(), globals.clone(), Function::builtins_for(self, globals), closure);
        function.namespace = locals.filter(|&locals| !globals.is(locals)).cloned();
        self.call_function(&self.make(function), None, Args::new(&[], None))
    }

    /// The frame `depth` calls out from the innermost.
    pub fn frame_at(&self, depth: usize) -> Option<Obj<FrameObject>> {
        self.stack.frames().nth(depth).map(|frame| frame.object(self))
    }

    pub fn current_globals(&self) -> Option<Obj<Dict>> {
        self.stack.frame.map(|frame| frame.function().globals.clone())
    }

    pub fn current_builtins(&self) -> Value {
        self.stack.frame.map_or_else(|| self.builtins().to_value(), |frame| frame.function().builtins.clone())
    }

    pub fn current_code(&self) -> Option<Obj<Code>> {
        self.stack.frame.map(|frame| frame.routine().code_object())
    }

    pub fn recursion_limit(&self) -> i32 {
        self.stack.recursion_limit as i32
    }

    pub fn set_recursion_limit(&mut self, limit: i32) -> PyResult<()> {
        let (limit, depth) = (i64::from(limit), self.stack.recursion_limit - self.stack.depth_left);
        if limit < 1 {
            bail!(self, ValueError, "recursion limit must be greater or equal than 1");
        } else if limit <= depth {
            bail!(
                self,
                RecursionError,
                "cannot set the recursion limit to {limit} at the recursion depth {depth}: the limit is too low"
            );
        }
        self.adopt_recursion_limit(limit);
        self.change_others(|other| other.adopt_recursion_limit(limit));
        Ok(())
    }

    pub(crate) fn adopt_recursion_limit(&mut self, limit: i64) {
        self.stack.depth_left += limit - std::mem::replace(&mut self.stack.recursion_limit, limit);
    }

    pub(crate) fn may_be_running(&self, code: &Code) -> bool {
        let runs_it = |thread: &Thread| thread.stack.frames().any(|frame| std::ptr::eq(frame.routine().code(), code));
        runs_it(self) || self.any_other(runs_it)
    }

    /// Lets go of replaced classes, unless native code that might be borrowing one lies between the frames.
    pub(crate) fn release_replaced_classes(&mut self) {
        let replaced = &self.vm().replaced_classes;
        let is_nested = |thread: &Thread| thread.stack.frames().filter(|frame| frame.then().is_native()).count() > 1;
        if !replaced.borrow().is_empty() && !is_nested(self) && !self.any_other(is_nested) {
            drop(replaced.take());
        }
    }

    /// What `super()` means in the running function: its class, and its first argument.
    pub(crate) fn implicit_super_arguments(&self) -> PyResult<(Obj<Type>, Value)> {
        let Some(frame) = self.stack.frame else { bail!(self, RuntimeError, "super(): no current frame") };
        let body = &frame.routine().body;
        if frame.routine().code().arg_count == 0 {
            bail!(self, RuntimeError, "super(): no arguments");
        }
        let Some(receiver) = FrameObject::variable(frame, 0) else {
            bail!(self, RuntimeError, "super(): arg[0] deleted")
        };
        let is_class_cell = |&index: &usize| {
            body.local_kinds[index].contains(LocalKind::FREE) && *body.local_names[index] == *"__class__"
        };
        let Some(cell) = (0..body.local_names.len()).find(is_class_cell).and_then(|index| frame.register(index).get())
        else {
            bail!(self, RuntimeError, "super(): __class__ cell not found");
        };
        match cell.downcast::<CellObject>().and_then(|cell| cell.contents.get()).map(Value::into_obj) {
            Some(Ok(class)) => Ok((class, receiver)),
            Some(Err(other)) => bail!(self, RuntimeError, "super(): __class__ is not a type ({})", other.class()),
            None => bail!(self, RuntimeError, "super(): empty __class__ cell"),
        }
    }
}
