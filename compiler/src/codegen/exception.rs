//! `try` statements.

use super::Generator;
use super::block::BlockKind;
use crate::analysis::SymbolId;
use crate::assemble::{Handler, Label, Register, take};
use pyvm_opcodes::Opcode::*;
use pyvm_opcodes::{Intrinsic, NEGATED, Position};
use ruff_python_ast::{self as ast, ExceptHandler};
use ruff_text_size::TextRange;

/// An exception that has become the handled one.
#[derive(Clone, Copy)]
pub struct Caught {
    pub exception: Register,
    /// Holds the exception that was handled before.
    pub saved: Register,
    /// Restores that one if the handling code raises.
    restore: Handler,
    /// Of the whole statement.
    range: TextRange,
}

impl<'a> Generator<'a> {
    pub fn try_statement(&mut self, statement: &'a ast::StmtTry) {
        self.at(statement);
        self.mark_line();
        if statement.finalbody.is_empty() {
            return self.try_except(statement);
        }
        let (top, end) = (self.code.top, self.code.label());
        let handler = self.enter_guarded(BlockKind::Finally(&statement.finalbody), statement.range);
        if statement.handlers.is_empty() {
            self.statements(&statement.body);
        } else {
            self.try_except(statement);
        }
        self.code.top = top;
        self.leave_block(&mut None);
        self.code.jump_quietly(end);

        let caught = self.catch(handler, statement.range);
        self.enter_handling(caught, true);
        self.statements(&statement.finalbody);
        self.pop_block();
        self.code.position = Position::default();
        self.reraise(caught);
        self.end_catch(caught);
        self.code.place(end);
    }

    /// Starts the code of a handler by making its exception the handled one.
    pub fn catch(&mut self, handler: Handler, range: TextRange) -> Caught {
        let (exception, saved) = (self.code.place_handler(handler), self.code.allocate());
        self.code.emit(PUSH_EXC_INFO, saved, exception, 0);
        Caught { exception, saved, restore: self.code.new_handler(std::iter::empty()), range }
    }

    pub fn enter_handling(&mut self, caught: Caught, keeps_exception: bool) {
        let kind = BlockKind::Handling { saved: caught.saved, exception: keeps_exception.then_some(caught.exception) };
        self.enter(kind, Some(caught.restore), caught.range);
    }

    pub fn reraise(&mut self, caught: Caught) {
        self.code.emit(POP_EXCEPT, take(caught.saved), 0, 0);
        self.code.emit(RERAISE, take(caught.exception), 0, 0);
    }

    /// Emits the code for an exception raised while `caught` is handled.
    pub fn end_catch(&mut self, caught: Caught) {
        let exception = self.code.place_handler(caught.restore);
        self.reraise(Caught { exception, ..caught });
    }

    fn try_except(&mut self, statement: &'a ast::StmtTry) {
        let (otherwise, end) = (self.code.label(), self.code.label());
        let top = self.code.top;
        let handler = self.enter_guarded(BlockKind::Guarded, statement.range);
        self.statements(&statement.body);
        self.pop_block();
        self.code.jump_quietly(otherwise);

        let caught = self.catch(handler, statement.range);
        if statement.is_star {
            self.group_clauses(&statement.handlers, caught, end);
        } else {
            self.except_clauses(&statement.handlers, caught, end);
        }
        self.end_catch(caught);

        self.code.top = top;
        self.code.place(otherwise);
        self.statements(&statement.orelse);
        self.code.place(end);
    }

    fn except_clauses(&mut self, clauses: &'a [ExceptHandler], caught: Caught, end: Label) {
        for (index, ExceptHandler::ExceptHandler(clause)) in clauses.iter().enumerate() {
            let next = self.code.label();
            self.code.top = caught.saved + 1;
            self.enter_handling(caught, false);
            let class = clause.type_.as_ref().map(|class| self.operand(class));
            self.at(clause);
            match class {
                Some(class) => self.code.jump_if(JUMP_IF_EXC_MATCH, NEGATED, caught.exception, class, next),
                None if index + 1 < clauses.len() => self.context.error(clause, "default 'except:' must be last"),
                None => {}
            }
            self.code.top = caught.saved + 1;
            let unbind = self
                .bind_exception(clause, caught.exception)
                .map(|symbol| (symbol, self.enter_guarded(BlockKind::Named(symbol), clause.range)));
            self.statements(&clause.body);
            self.code.position = Position::default();
            if unbind.is_some() {
                self.leave_block(&mut None);
            }
            self.leave_block(&mut None);
            self.code.jump(end);
            if let Some((symbol, handler)) = unbind {
                let exception = self.code.place_handler(handler);
                self.enter_handling(caught, false);
                self.unbind(symbol);
                self.pop_block();
                self.reraise(Caught { exception, ..caught });
            }
            self.code.place(next);
            self.at(clause);
        }
        self.reraise(caught);
    }

    /// Takes the exception, into the clause's name if it has one.
    fn bind_exception(&mut self, clause: &'a ast::ExceptHandlerExceptHandler, exception: Register) -> Option<SymbolId> {
        let symbol = clause.name.as_ref().map(|name| self.symbol(name));
        match symbol {
            Some(symbol) => self.store(symbol, take(exception)),
            None => self.clear(exception),
        }
        symbol
    }

    /// Each `except*` clause takes its part of what is left. What they raise is merged with the part that none took.
    fn group_clauses(&mut self, clauses: &'a [ExceptHandler], caught: Caught, end: Label) {
        self.enter_handling(caught, false);
        let raised = self.push_empty(BUILD_LIST);
        let rest = self.push_operand(caught.exception.into());
        for ExceptHandler::ExceptHandler(clause) in clauses {
            let Some(class) = &clause.type_ else {
                return self.context.error(clause, "expected one or more exception types");
            };
            let (unmatched, next) = (self.code.label(), self.code.label());
            let matched = self.push(class);
            self.at(clause);
            self.push_intrinsic(Intrinsic::SplitGroup, rest);
            self.code.emit(UNPACK_PAIR, rest, matched, take(rest));
            self.code.jump_if(JUMP_IF_NONE, 0, matched, 0, unmatched);
            self.code.allocate();
            let symbol = self.bind_exception(clause, matched);
            self.code.top = matched;
            let handler = self.enter_guarded(BlockKind::GroupClause, clause.range);
            self.statements(&clause.body);
            self.pop_block();
            self.code.position = Position::default();
            symbol.into_iter().for_each(|symbol| self.unbind(symbol));
            self.code.jump(next);

            let exception = self.code.place_handler(handler);
            symbol.into_iter().for_each(|symbol| self.unbind(symbol));
            self.code.emit(LIST_APPEND, raised, take(exception), 0);
            self.code.jump(next);
            self.code.place(unmatched);
            self.clear(matched);
            self.code.place(next);
            self.code.top = matched;
        }
        self.code.emit(LIST_APPEND, raised, take(rest), 0);
        self.code.top = rest;
        let merged = self.push_operand(take(caught.exception));
        self.push_operand(take(raised));
        self.push_intrinsic(Intrinsic::MergeGroups, merged);
        self.leave_block(&mut None);
        let reraise = self.code.label();
        self.code.jump_if(JUMP_IF_NONE, NEGATED, merged, 0, reraise);
        self.clear(merged);
        self.code.jump(end);
        self.code.place(reraise);
        self.code.emit(RERAISE, take(merged), 0, 0);
    }
}
