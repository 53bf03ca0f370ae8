//! Turns the analyzed tree into instructions, with one [`Generator`] for each code object.
//!
//! Temporaries are allocated as a stack. A method that gives an [`Operand`] leaves its temporary allocated, and the
//! caller uses the operand exactly once with its own access. A method that is given a destination leaves the stack
//! as it found it. A destination is either the first free temporary, which may be used along the way, or a register
//! below that, which is written only when nothing can fail any more.

mod annotation;
mod assign;
mod block;
mod call;
mod class;
mod comprehension;
mod condition;
mod display;
mod exception;
mod expression;
mod function;
mod generic;
mod import;
mod name;
mod pattern;
mod statement;
mod string;
mod with;

use crate::Mode;
use crate::analysis::{self, Analysis, MODULE, Scope, ScopeId, ScopeKind, Usage};
use crate::assemble::{Assembler, Operand, Register, take};
use crate::constant::{Value, literal};
use crate::context::Context;
use block::Block;
use pyvm_opcodes::Opcode::*;
use pyvm_opcodes::{Access, CodeFlags, CodeHead, Intrinsic, LocalKind, Position};
use ruff_python_ast::{Mod, Stmt};
use ruff_text_size::{Ranged, TextRange};

struct Generator<'a> {
    context: &'a Context<'a>,
    analysis: &'a Analysis<'a>,
    code: Assembler<'a>,
    head: CodeHead<'a>,
    /// The scope that owns the frame.
    unit: ScopeId,
    /// The scope of the code being compiled: the unit, or a comprehension inlined in it.
    scope: ScopeId,
    /// What qualifies the names of the definitions in this code.
    prefix: &'a str,
    /// The statements that the code being compiled is inside, outermost first.
    blocks: Vec<Block<'a>>,
    /// How many `try` statements it is in any part of.
    try_depth: usize,
}

/// The image of a whole module, expression or interactive statement.
pub fn module<'a>(context: &'a Context<'a>, analysis: &'a Analysis<'a>, tree: &'a Mod) -> Vec<u8> {
    let head = CodeHead { name: "<module>".into(), qualname: "<module>".into(), first_line: 1, ..CodeHead::default() };
    let mut generator = Generator::new(context, analysis, MODULE, head, "");
    match tree {
        Mod::Expression(expression) => generator.return_expression(&expression.body),
        Mod::Module(module) => {
            if let Some(first) = module.body.first() {
                generator.at(first);
                generator.begin_annotations(first.range());
            }
            generator.namespace_body(&module.body);
        }
    }
    generator.finish(tree.range())
}

impl<'a> Generator<'a> {
    /// Starts the code of a unit, up to where its cells are ready and a generator first waits.
    fn new(
        context: &'a Context<'a>,
        analysis: &'a Analysis<'a>,
        unit: ScopeId,
        mut head: CodeHead<'a>,
        prefix: &'a str,
    ) -> Self {
        let scope = &analysis.scopes[unit];
        head.flags |= analysis.futures | flags(analysis, scope);
        let mut code = Assembler::new(&scope.locals);
        for symbol in scope.symbols.iter().map(|&symbol| &analysis.symbols[symbol]) {
            if symbol.usage.contains(Usage::PARAMETER) {
                code.set_bound(symbol.register);
            }
        }
        if head.flags.contains(CodeFlags::OPTIMIZED) && !scope.is_generator && !scope.is_coroutine {
            // Debuggers look for a function's first line among those of its code. The VM starts after this.
            let position = std::mem::replace(&mut code.position, start_of_line(head.first_line));
            code.emit(NOP, 0, 0, 0);
            code.position = position;
        }
        if !scope.free.is_empty() {
            code.emit(COPY_FREE_VARS, 0, 0, 0);
        }
        for (register, (_, kind)) in (0..).zip(&scope.locals) {
            if kind.contains(LocalKind::CELL) && !kind.contains(LocalKind::HIDDEN) {
                code.emit(MAKE_CELL, register, 0, 0);
            }
        }
        if scope.is_generator || scope.is_coroutine {
            code.position = start_of_line(head.first_line);
            code.emit(RETURN_GENERATOR, 0, 0, 0);
        }
        Self { context, analysis, code, head, unit, scope: unit, prefix, blocks: Vec::new(), try_depth: 0 }
    }

    /// Starts the code of a scope inside this one.
    fn nested(&self, scope: ScopeId, name: &'a str, first_line: u32) -> Self {
        let analysis = self.analysis;
        let Scope { kind, free, .. } = &analysis.scopes[scope];
        let join = |parts: &[&str]| &*self.context.arena.alloc_str(&parts.concat());
        let mut named_in = self.unit;
        if analysis.scopes[named_in].kind == ScopeKind::TypeParams {
            named_in = analysis.scopes[named_in].parent;
        }
        let is_unqualified = self.prefix.is_empty()
            || !kind.is_annotation_like()
                && analysis.usage(named_in, analysis.mangle(self.context, named_in, name)).contains(Usage::GLOBAL);
        let qualname = if is_unqualified { name } else { join(&[self.prefix, name]) };
        let prefix = match kind {
            _ if kind.is_annotation_like() => self.prefix,
            ScopeKind::Function => join(&[qualname, ".<locals>."]),
            _ => join(&[qualname, "."]),
        };
        let captures = free.iter().map(|&variable| analysis.register_in(self.unit, variable) as u16).collect();
        let head =
            CodeHead { name: name.into(), qualname: qualname.into(), first_line, captures, ..CodeHead::default() };
        Self::new(self.context, analysis, scope, head, prefix)
    }

    /// Ends the code, returning `None` if control gets that far, and gives its image.
    fn finish(mut self, range: TextRange) -> Vec<u8> {
        if self.code.is_reachable() {
            self.code.position = Position::default();
            let none = self.constant(Value::None);
            self.code.emit(RETURN_VALUE, none, 0, 0);
        }
        if self.context.has_failed() {
            return Vec::new();
        }
        let Some(body) = self.code.finish(self.head.first_line) else {
            self.context.error(range, "too many local variables and temporary values: the limit is 65535");
            return Vec::new();
        };
        pyvm_opcodes::encode(&self.head, &body)
    }

    /// Finishes nested code and makes a function of it.
    fn make_function(&mut self, nested: Self, range: TextRange, dest: Register) {
        let index = self.code.code_index(nested.finish(range));
        self.at(range);
        self.code.emit(MAKE_FUNCTION, dest, 0, index);
    }

    /// The statements of a module or class, whose docstring becomes `__doc__`.
    fn namespace_body(&mut self, body: &'a [Stmt]) {
        if self.is_interactive() {
            return self.statements(body);
        }
        let (docstring, rest) = self.split_docstring(body);
        if let Some(docstring) = docstring {
            self.at(&body[0]);
            self.store_constant("__doc__", docstring);
        }
        self.statements(rest);
    }

    /// The docstring, unless docstrings are dropped, and the statements after it.
    fn split_docstring(&self, body: &'a [Stmt]) -> (Option<Value<'a>>, &'a [Stmt]) {
        match analysis::docstring(body).and_then(|string| self.analysis.constant(string)) {
            Some(_) if self.context.options.optimize >= 2 => (None, &body[1..]),
            Some(Value::Str(text)) => (Some(Value::Str(literal::clean_docstring(self.context, text))), &body[1..]),
            _ => (None, body),
        }
    }

    fn is_interactive(&self) -> bool {
        self.context.mode == Mode::Single && self.unit == MODULE
    }

    fn current(&self) -> &'a Scope<'a> {
        &self.analysis.scopes[self.scope]
    }

    /// Makes `node` the source of the instructions to come.
    #[inline]
    fn at(&mut self, node: impl Ranged) {
        self.code.position = self.context.source.position(node.range());
    }

    fn line_of(&self, node: impl Ranged) -> u32 {
        self.context.source.line(node.start())
    }

    /// An operand for a constant, which goes through a temporary if its index does not fit every field.
    fn constant(&mut self, value: Value<'a>) -> Operand {
        let operand = Operand { access: Access::Constant, index: self.code.constant_index(value) };
        if operand.index <= u16::MAX.into() { operand } else { take(self.push_operand(operand)) }
    }

    fn load_constant(&mut self, value: Value<'a>, dest: Register) {
        let index = self.code.constant_index(value);
        self.code.emit(MOVE, dest, 0, Operand { access: Access::Constant, index });
    }

    fn push_constant(&mut self, value: Value<'a>) -> Register {
        let register = self.code.allocate();
        self.load_constant(value, register);
        register
    }

    fn push_operand(&mut self, operand: Operand) -> Register {
        let register = self.code.allocate();
        self.code.emit(MOVE, register, 0, operand);
        register
    }

    fn move_to(&mut self, dest: Register, source: Operand) {
        if source.access == Access::Constant || source.index != dest {
            self.code.emit(MOVE, dest, 0, source);
        }
    }

    fn clear(&mut self, register: Register) {
        self.code.emit(CLEAR, register, 0, 0);
    }

    /// Uses an operand up without reading it.
    fn release(&mut self, operand: Operand) {
        if operand.is_taken() {
            self.clear(operand.index);
        }
    }

    /// Marks the current line, in case nothing else does.
    fn mark_line(&mut self) {
        self.code.emit(NOP, 0, 0, 0);
    }

    /// Calls an intrinsic on the temporaries from `first` up, and frees them.
    fn intrinsic(&mut self, intrinsic: Intrinsic, first: Register, dest: Register) {
        self.code.emit_with(CALL_INTRINSIC, intrinsic as u8, dest, first, self.code.top - first);
        self.code.top = first;
    }

    /// Replaces the temporaries from `first` up with the result of an intrinsic.
    fn push_intrinsic(&mut self, intrinsic: Intrinsic, first: Register) -> Register {
        self.intrinsic(intrinsic, first, first);
        self.code.allocate()
    }

    /// Calls an intrinsic for its effect.
    fn run_intrinsic(&mut self, intrinsic: Intrinsic, first: Register) {
        self.push_intrinsic(intrinsic, first);
        self.clear(first);
        self.code.top = first;
    }
}

fn flags(analysis: &Analysis, scope: &Scope) -> CodeFlags {
    let mut flags = match (scope.is_generator, scope.is_coroutine) {
        (true, true) => CodeFlags::ASYNC_GENERATOR,
        (true, false) => CodeFlags::GENERATOR,
        (false, true) => CodeFlags::COROUTINE,
        (false, false) => CodeFlags::empty(),
    };
    if scope.kind.is_function_like() {
        flags |= CodeFlags::OPTIMIZED | CodeFlags::NEW_LOCALS;
        flags.set(CodeFlags::NESTED, scope.is_nested);
        let in_class = analysis.scopes[scope.parent].kind == ScopeKind::Class;
        flags.set(CodeFlags::METHOD, in_class && !scope.kind.is_annotation_like());
    }
    flags
}

fn start_of_line(line: u32) -> Position {
    Position { line, end_line: line, column: 0, end_column: 0 }
}
