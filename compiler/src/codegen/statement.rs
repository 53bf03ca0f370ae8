//! Simple statements, `if` and loops.

use super::Generator;
use super::block::BlockKind;
use super::comprehension::Iteration;
use crate::assemble::{Label, Register, take};
use crate::with_stack;
use pyvm_opcodes::Intrinsic;
use pyvm_opcodes::Opcode::*;
use ruff_python_ast::{self as ast, Stmt};
use ruff_text_size::Ranged;

impl<'a> Generator<'a> {
    pub fn statements(&mut self, body: &'a [Stmt]) {
        with_stack(|| {
            for statement in body {
                if self.context.has_failed() {
                    return;
                }
                let (top, emitted) = (self.code.top, self.code.instruction_count());
                self.statement(statement);
                self.code.top = top;
                if self.code.instruction_count() == emitted
                    && !matches!(statement, Stmt::Global(_) | Stmt::Nonlocal(_) | Stmt::AnnAssign(_) | Stmt::Assert(_))
                {
                    self.at(statement);
                    self.mark_line();
                }
            }
        });
    }

    fn statement(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Expr(expression) if self.is_interactive() => {
                let value = self.push(&expression.value);
                self.at(expression);
                self.run_intrinsic(Intrinsic::Print, value);
            }
            Stmt::Expr(expression) if self.analysis.constant(&expression.value).is_some() => {}
            Stmt::Expr(expression) => self.discard(&expression.value),
            Stmt::Assign(assignment) => self.assignment(&assignment.targets, &assignment.value),
            Stmt::AugAssign(assignment) => self.augmented_assignment(assignment),
            Stmt::AnnAssign(assignment) => self.annotated_assignment(assignment),
            Stmt::Delete(deletion) => deletion.targets.iter().for_each(|target| self.delete_target(target)),
            Stmt::If(conditional) => self.if_statement(conditional),
            Stmt::While(looping) => self.while_statement(looping),
            Stmt::For(looping) => self.for_statement(looping),
            Stmt::Return(exit) => self.return_statement(exit),
            Stmt::Break(_) | Stmt::Continue(_) => self.leave_loop_body(statement),
            Stmt::Raise(raise) => self.raise(raise),
            Stmt::Assert(assertion) => self.assertion(assertion),
            Stmt::Try(attempt) => {
                self.try_depth += 1;
                self.try_statement(attempt);
                self.try_depth -= 1;
            }
            Stmt::With(with) => self.with_statement(with, &with.items),
            Stmt::Match(matching) => self.match_statement(matching),
            Stmt::FunctionDef(function) => self.function_definition(function),
            Stmt::ClassDef(class) => self.class_definition(class),
            Stmt::TypeAlias(alias) => self.type_alias(alias),
            Stmt::Import(import) => self.import(import),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::Pass(_) | Stmt::Global(_) | Stmt::Nonlocal(_) => {}
            Stmt::IpyEscapeCommand(command) => self.context.error(command, "invalid syntax"),
        }
    }

    fn if_statement(&mut self, statement: &'a ast::StmtIf) {
        let end = self.code.label();
        let others = statement.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body));
        let mut clauses = [(Some(&*statement.test), &statement.body)].into_iter().chain(others).peekable();
        while let Some((test, body)) = clauses.next() {
            let next = clauses.peek().map(|_| self.code.label());
            test.into_iter().for_each(|test| self.branch(test, false, next.unwrap_or(end)));
            self.statements(body);
            if let Some(next) = next {
                self.code.jump_quietly(end);
                self.code.place(next);
            }
        }
        self.code.place(end);
    }

    fn while_statement(&mut self, statement: &'a ast::StmtWhile) {
        let [start, next, otherwise, end] = [(); 4].map(|()| self.code.label());
        let is_endless = self.analysis.constant(&statement.test).is_some_and(|test| test.is_true());
        if !is_endless {
            self.branch(&statement.test, false, otherwise);
        }
        self.code.forget(self.deleted_in(statement.range));
        self.code.place(start);
        if is_endless {
            self.at(&*statement.test);
            self.mark_line();
        }
        self.loop_body(BlockKind::Loop { next, end, iterator: None }, &statement.body, statement);
        self.code.place(next);
        if is_endless {
            self.code.jump_quietly(start);
        } else {
            self.branch(&statement.test, true, start);
        }
        self.code.place(otherwise);
        self.statements(&statement.orelse);
        self.code.place(end);
    }

    fn for_statement(&mut self, statement: &'a ast::StmtFor) {
        let (iterator, end) = (self.push_iterator(&statement.iter, statement.is_async), self.code.label());
        self.code.forget(self.deleted_in(statement.range));
        let iteration = Iteration {
            iterator,
            is_async: statement.is_async,
            target: &statement.target,
            range: statement.iter.range(),
        };
        self.iterate(iteration, &mut |this, next: Label| {
            this.loop_body(BlockKind::Loop { next, end, iterator: Some(iterator) }, &statement.body, statement);
        });
        self.statements(&statement.orelse);
        self.code.place(end);
    }

    fn loop_body(&mut self, kind: BlockKind<'a>, body: &'a [Stmt], statement: impl Ranged) {
        self.enter(kind, None, statement.range());
        self.statements(body);
        self.pop_block();
    }

    fn raise(&mut self, statement: &'a ast::StmtRaise) {
        let (count, (exception, cause)) = match (&statement.exc, &statement.cause) {
            (Some(exception), Some(cause)) => (2, self.operands(exception, cause)),
            (Some(exception), None) => (1, (self.operand(exception), 0.into())),
            (None, _) => (0, (0.into(), 0.into())),
        };
        self.at(statement);
        self.code.emit_with(RAISE_VARARGS, count, exception, cause, 0);
    }

    fn assertion(&mut self, statement: &'a ast::StmtAssert) {
        if self.context.options.optimize > 0 {
            return;
        }
        let end = self.code.label();
        self.branch(&statement.test, true, end);
        self.at(statement);
        let error = self.push_intrinsic(Intrinsic::AssertionError, self.code.top);
        if let Some(message) = &statement.msg {
            self.push(message);
            self.at(statement);
            self.code.emit_with(CALL, 1, error, error, 0);
        }
        self.at(&*statement.test);
        self.raise_temporary(error);
        self.code.place(end);
    }

    pub fn raise_temporary(&mut self, exception: Register) {
        self.code.emit_with(RAISE_VARARGS, 1, take(exception), 0, 0);
        self.code.top = exception;
    }
}
