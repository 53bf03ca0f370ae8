//! The statements that code can be inside, and what leaving each takes: `return`, `break` and `continue`.

use super::Generator;
use super::condition::Sink;
use crate::analysis::SymbolId;
use crate::assemble::{Handler, Label, Operand, Register, take};
use crate::constant::Value;
use pyvm_opcodes::Opcode::*;
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

/// CPython's limit. It also bounds how often nested `finally` blocks are copied.
const MAX_BLOCKS: usize = 21;

#[derive(Clone, Copy)]
pub struct Block<'a> {
    kind: BlockKind<'a>,
    /// The handler in force around it.
    outer_handler: Option<Handler>,
}

#[derive(Clone, Copy)]
pub enum BlockKind<'a> {
    Loop {
        next: Label,
        end: Label,
        iterator: Option<Register>,
    },
    /// The body of a `try` with `except` clauses.
    Guarded,
    /// What a `finally` block follows.
    Finally(&'a [Stmt]),
    /// Code that runs after `PUSH_EXC_INFO`, while a temporary may still hold the exception.
    Handling {
        saved: Register,
        exception: Option<Register>,
    },
    /// An `except ... as name` clause.
    Named(SymbolId),
    /// An `except*` clause, which only an exception can leave early.
    GroupClause,
    With(super::with::Exit),
    /// A `finally` block that runs while this temporary holds the value to return.
    Returning(Register),
}

impl<'a> Generator<'a> {
    /// Goes inside a block, where `handler`, if given, is in force.
    pub fn enter(&mut self, kind: BlockKind<'a>, handler: Option<Handler>, range: TextRange) {
        if self.blocks.len() >= MAX_BLOCKS {
            self.context.error(range, "too many statically nested blocks");
        }
        self.blocks.push(Block { kind, outer_handler: self.code.handler });
        self.code.handler = handler.or(self.code.handler);
    }

    /// Goes inside a block that has a new handler of its own. `range` is that of the whole statement.
    pub fn enter_guarded(&mut self, kind: BlockKind<'a>, range: TextRange) -> Handler {
        let handler = self.code.new_handler(self.deleted_in(range));
        self.enter(kind, Some(handler), range);
        handler
    }

    /// Goes outside the innermost block, emitting nothing.
    pub fn pop_block(&mut self) -> Block<'a> {
        let block = self.blocks.pop().expect("every block that is left was entered");
        self.code.handler = block.outer_handler;
        block
    }

    /// Goes outside the innermost block with the code that leaving it takes. `returned` is kept through that code.
    pub fn leave_block(&mut self, returned: &mut Option<Operand>) -> Block<'a> {
        let block = self.pop_block();
        let kept = returned.filter(|value| value.is_taken()).map(|value| value.index);
        match block.kind {
            BlockKind::Loop { iterator, .. } => iterator.into_iter().for_each(|iterator| self.clear(iterator)),
            BlockKind::Guarded | BlockKind::GroupClause => {}
            BlockKind::Finally(body) => {
                let outer_handler = self.code.handler;
                self.blocks.extend(kept.map(|value| Block { kind: BlockKind::Returning(value), outer_handler }));
                self.statements(body);
                self.blocks.truncate(self.blocks.len() - usize::from(kept.is_some()));
                self.code.position = Default::default();
            }
            BlockKind::Handling { saved, exception } => {
                self.code.emit(POP_EXCEPT, take(saved), 0, 0);
                exception.into_iter().for_each(|exception| self.clear(exception));
            }
            BlockKind::Named(symbol) => self.unbind(symbol),
            BlockKind::With(exit) => {
                if let Some(value) = kept {
                    self.move_to(exit.returned(), take(value));
                    *returned = Some(take(exit.returned()));
                }
                self.exit_normally(exit);
            }
            BlockKind::Returning(value) => self.clear(value),
        }
        block
    }

    /// Leaves all but the outermost `kept` blocks, ends with `exit`, and then compiles on inside them all.
    fn exit_blocks(
        &mut self,
        kept: usize,
        statement: TextRange,
        mut returned: Option<Operand>,
        exit: impl FnOnce(&mut Self, Option<Operand>),
    ) {
        if self.blocks[kept..].iter().any(|block| matches!(block.kind, BlockKind::GroupClause)) {
            return self.context.error(statement, "'break', 'continue' and 'return' cannot appear in an except* block");
        }
        let (handler, left) = (self.code.handler, self.blocks[kept..].to_vec());
        self.at(statement);
        if left.iter().any(|block| matches!(block.kind, BlockKind::Finally(_) | BlockKind::With(_))) {
            self.mark_line();
        }
        while self.blocks.len() > kept {
            self.leave_block(&mut returned);
        }
        exit(self, returned);
        self.blocks.extend(left);
        self.code.handler = handler;
    }

    pub fn leave_loop_body(&mut self, statement: &Stmt) {
        let is_break = statement.is_break_stmt();
        let innermost = self.blocks.iter().enumerate().rev().find_map(|(index, block)| match block.kind {
            BlockKind::Loop { end, .. } if is_break => Some((index, end)),
            BlockKind::Loop { next, .. } => Some((index + 1, next)),
            _ => None,
        });
        match innermost {
            Some((kept, target)) => self.exit_blocks(kept, statement.range(), None, |this, _| this.code.jump(target)),
            None => {
                self.exit_blocks(0, statement.range(), None, |_, _| {});
                self.context.error(
                    statement,
                    if is_break { "'break' outside loop" } else { "'continue' not properly in loop" },
                );
            }
        }
    }

    pub fn return_expression(&mut self, value: &'a Expr) {
        self.deliver(value, Sink::Return(self.context.source.position(value.range())));
    }

    pub fn return_statement(&mut self, statement: &'a ast::StmtReturn) {
        let value = match statement.value.as_deref() {
            None => self.constant(Value::None),
            Some(value) if self.blocks.is_empty() => {
                return self.deliver(value, Sink::Return(self.context.source.position(statement.range)));
            }
            Some(value) => match self.blocks.last().map(|block| block.kind) {
                Some(BlockKind::With(exit)) if self.analysis.constant(value).is_none() => {
                    self.evaluate(value, exit.returned());
                    take(exit.returned())
                }
                _ => {
                    let can_rebind = |block: &Block| {
                        matches!(block.kind, BlockKind::Finally(_) | BlockKind::Named(_) | BlockKind::With(_))
                    };
                    self.lasting_operand(value, self.blocks.iter().any(can_rebind))
                }
            },
        };
        self.exit_blocks(0, statement.range, Some(value), |this, returned| {
            this.code.emit(RETURN_VALUE, returned.unwrap_or(value), 0, 0);
        });
    }

    /// The temporary that a generator swaps with the handled exception when it yields.
    pub fn outermost_saved_exception(&self) -> Option<Register> {
        self.blocks
            .iter()
            .find_map(|block| if let BlockKind::Handling { saved, .. } = block.kind { Some(saved) } else { None })
    }
}
