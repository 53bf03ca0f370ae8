//! `with` and `async with`.

use super::Generator;
use super::block::BlockKind;
use super::expression::Awaited;
use crate::assemble::{Register, take};
use crate::constant::Value;
use crate::with_stack;
use pyvm_opcodes::ContextMethod;
use pyvm_opcodes::Opcode::*;
use ruff_python_ast as ast;
use ruff_text_size::{Ranged, TextRange};

/// A context manager's exit method, waiting to be called.
#[derive(Clone, Copy)]
pub struct Exit {
    /// The first of the two results of `LOAD_SPECIAL`.
    method: Register,
    is_async: bool,
    range: TextRange,
}

impl Exit {
    /// Holds the value of a `return` in the body. It lies below the method, since a call's run is always the last.
    pub fn returned(self) -> Register {
        self.method - 1
    }
}

impl<'a> Generator<'a> {
    /// Runs the statement's body inside the managers `items`.
    pub fn with_statement(&mut self, statement: &'a ast::StmtWith, items: &'a [ast::WithItem]) {
        let Some((item, inner)) = items.split_first().filter(|_| !self.context.has_failed()) else {
            return self.statements(&statement.body);
        };
        let (top, end) = (self.code.allocate(), self.code.label());
        let exit =
            Exit { method: self.code.allocate_run(2), is_async: statement.is_async, range: item.context_expr.range() };
        let entered = self.enter_manager(item, exit);
        let handler = self.enter_guarded(BlockKind::With(exit), statement.range);
        match &item.optional_vars {
            Some(_) if entered < top => {}
            Some(target) => {
                self.code.allocate();
                self.assign(target, take(entered));
            }
            None => self.clear(entered),
        }
        self.code.top = exit.method + 2;
        with_stack(|| self.with_statement(statement, inner));
        self.leave_block(&mut None);
        self.code.jump(end);

        let (caught, suppress) = (self.catch(handler, statement.range), self.code.label());
        self.enter_handling(caught, true);
        self.at(exit.range);
        let verdict = self.code.scratch();
        self.code.emit(WITH_EXCEPT_START, verdict, exit.method, caught.exception);
        if exit.is_async {
            self.await_value(take(verdict), Awaited::Exit);
        }
        self.code.jump_if(JUMP_IF_TRUE, 0, take(verdict), 0, suppress);
        // Going on through the cleanup, which has no line, leaves the frame at the line that raised.
        self.code.emit(RERAISE, caught.exception, 0, 0);
        self.pop_block();
        self.code.place(suppress);
        self.code.emit(POP_EXCEPT, take(caught.saved), 0, 0);
        (exit.method..=caught.exception).rev().for_each(|register| self.clear(register));
        self.code.jump(end);
        self.end_catch(caught);
        self.code.place(end);
        self.code.top = top;
    }

    /// Looks up both methods and calls the first. Its result is in the target, if that is a local and nothing is
    /// awaited, or else in the first free temporary.
    fn enter_manager(&mut self, item: &'a ast::WithItem, exit: Exit) -> Register {
        let (enter_method, exit_method) = match exit.is_async {
            true => (ContextMethod::AsyncEnter, ContextMethod::AsyncExit),
            false => (ContextMethod::Enter, ContextMethod::Exit),
        };
        let run = self.code.top;
        let manager = self.operand(&item.context_expr);
        self.at(exit.range);
        self.code.top = run;
        self.code.allocate_run(2);
        self.code.emit_with(LOAD_SPECIAL, exit_method as u8, exit.method, manager.borrowed(), 0);
        self.code.emit_with(LOAD_SPECIAL, enter_method as u8, run, manager, 0);
        let local = item.optional_vars.as_ref().and_then(|target| self.as_local(target)).filter(|_| !exit.is_async);
        self.code.emit_with(CALL_METHOD, 0, local.unwrap_or(run), run, 0);
        self.code.top = run;
        if exit.is_async {
            self.await_value(take(run), Awaited::Enter);
        }
        local.unwrap_or(run)
    }

    /// Calls the exit method with no exception. Every temporary above it is vacant.
    pub fn exit_normally(&mut self, exit: Exit) {
        let top = std::mem::replace(&mut self.code.top, exit.method + 2);
        self.at(exit.range);
        (0..3).for_each(|_| _ = self.push_constant(Value::None));
        self.code.emit_with(CALL_METHOD, 3, exit.method, exit.method, 0);
        if exit.is_async {
            self.code.top = exit.method;
            self.await_value(take(exit.method), Awaited::Exit);
        }
        self.clear(exit.method);
        self.code.top = top;
    }
}
