//! Comprehensions, generator expressions, and the loops that they share with `for`.

use super::Generator;
use crate::analysis::{ScopeKind, Usage};
use crate::assemble::{Label, Register, take};
use crate::with_stack;
use pyvm_opcodes::Opcode::*;
use pyvm_opcodes::Position;
use ruff_python_ast::{self as ast, Comprehension, Expr};
use ruff_text_size::{Ranged, TextRange};

/// The head of a loop over an iterator.
#[derive(Clone, Copy)]
pub struct Iteration<'a> {
    /// The last temporary.
    pub iterator: Register,
    pub is_async: bool,
    pub target: &'a Expr,
    /// Of the iterable.
    pub range: TextRange,
}

impl<'a> Generator<'a> {
    pub fn push_iterator(&mut self, iterable: &'a Expr, is_async: bool) -> Register {
        let iterator = self.code.scratch();
        let value = if is_async { self.operand(iterable) } else { self.collection_operand(iterable) };
        self.at(iterable);
        self.code.emit(if is_async { GET_AITER } else { GET_ITER }, iterator, value, 0);
        self.code.top = iterator;
        self.code.allocate()
    }

    /// Runs `body`, which is told where `continue` leads, for each item. Then the iterator is released and freed.
    pub fn iterate(&mut self, iteration: Iteration<'a>, body: &mut dyn FnMut(&mut Self, Label)) {
        let Iteration { iterator, target, range, .. } = iteration;
        if iteration.is_async {
            return self.iterate_async(iteration, body);
        }
        let (start, next) = (self.code.label(), self.code.label());
        self.code.reach(start);
        self.at(range);
        self.code.jump(next);
        self.code.place(start);
        let item = match self.as_local(target) {
            Some(local) => {
                self.code.set_bound(local);
                local
            }
            None => {
                let item = self.code.allocate();
                self.assign(target, take(item));
                item
            }
        };
        self.code.top = iterator + 1;
        body(self, next);
        self.code.place(next);
        self.at(range);
        self.code.jump_if(FOR_ITER, 0, item, iterator, start);
        self.code.top = iterator;
    }

    fn iterate_async(&mut self, iteration: Iteration<'a>, body: &mut dyn FnMut(&mut Self, Label)) {
        let Iteration { iterator, target, range, .. } = iteration;
        let next = self.code.label();
        self.code.place(next);
        let exhausted = self.code.new_handler(std::iter::empty());
        let outer = self.code.handler.replace(exhausted);
        self.at(range);
        self.delegate(GET_ANEXT, 0, iterator.into());
        self.code.handler = outer;
        let item = self.code.allocate();
        self.assign(target, take(item));
        self.code.top = item;
        body(self, next);
        self.code.jump_quietly(next);
        let exception = self.code.place_handler(exhausted);
        self.at(range);
        self.code.emit(END_ASYNC_FOR, take(exception), 0, 0);
        self.clear(iterator);
        self.code.top = iterator;
    }

    /// A list, set or dict comprehension, which runs in this frame.
    pub fn comprehension(&mut self, node: &'a Expr, dest: Register) {
        let (build, add, clauses, key, value) = match node {
            Expr::ListComp(list) => (BUILD_LIST, LIST_APPEND, &list.generators, None, &*list.elt),
            Expr::SetComp(set) => (BUILD_SET, SET_ADD, &set.generators, None, &*set.elt),
            Expr::DictComp(dict) if dict.key.is_some() => {
                (BUILD_MAP, MAP_ADD, &dict.generators, dict.key.as_deref(), &*dict.value)
            }
            _ => return self.context.error(node, "dict unpacking cannot be used in dict comprehension"),
        };
        let (analysis, scope) = (self.analysis, self.analysis.scope_of(node, ScopeKind::Inlined));
        let variables = || analysis.variables(scope).map(|variable| &analysis.symbols[variable]);
        let cleanup = self.code.new_handler(std::iter::empty());
        let result = self.code.allocate();
        let iterator = self.push_iterator(&clauses[0].iter, clauses[0].is_async);
        self.at(node);
        self.code.emit(build, result, result, 0);
        let outer_handler = self.code.handler.replace(cleanup);
        for cell in variables().filter(|variable| variable.usage.contains(Usage::CAPTURED)) {
            self.code.emit(MAKE_CELL, cell.register, 0, 0);
        }
        let outer_scope = std::mem::replace(&mut self.scope, scope);
        self.clauses(clauses, Some(iterator), &mut |this| {
            let (first, second) = match key {
                Some(key) => this.operands(key, value),
                None => (this.operand(value), 0.into()),
            };
            this.at(key.unwrap_or(value).range().cover(value.range()));
            this.code.emit(add, result, first, second);
        });
        (self.scope, self.code.handler) = (outer_scope, outer_handler);

        let end = self.code.label();
        self.code.position = Position::default();
        variables().for_each(|variable| self.clear(variable.register));
        self.code.jump(end);
        let exception = self.code.place_handler(cleanup);
        variables().for_each(|variable| self.clear(variable.register));
        self.code.emit(RERAISE, take(exception), 0, 0);
        self.code.place(end);
        self.at(node);
        self.move_to(dest, take(result));
    }

    pub fn generator_expression(
        &mut self,
        node: &'a Expr,
        generator: &'a ast::ExprGenerator,
        range: TextRange,
        dest: Register,
    ) {
        let scope = self.analysis.scope_of(node, ScopeKind::GeneratorExpression);
        let mut nested = self.nested(scope, "<genexpr>", self.line_of(range));
        nested.head.arg_count = 1;
        let first = &generator.generators[0];
        nested.at(&first.iter);
        let iterator = nested.push_operand(0.into());
        nested.clauses(&generator.generators, Some(iterator), &mut |this| {
            let sent = this.code.top;
            let value = this.operand(&generator.elt);
            this.at(&*generator.elt);
            this.code.top = sent;
            this.yield_value(value);
            this.clear(sent);
        });
        let function = self.code.allocate();
        self.make_function(nested, range, function);
        self.push_iterator(&first.iter, first.is_async);
        self.at(range);
        self.code.emit_with(CALL, 1, dest, function, 0);
    }

    /// Runs `element` inside the loops and conditions of `clauses`. The first may have its iterator already.
    fn clauses(
        &mut self,
        clauses: &'a [Comprehension],
        iterator: Option<Register>,
        element: &mut dyn FnMut(&mut Self),
    ) {
        let top = self.code.top;
        let Some((clause, inner)) = clauses.split_first() else {
            element(self);
            self.code.top = top;
            return;
        };
        let mut body = |this: &mut Self, next: Label| {
            clause.ifs.iter().for_each(|condition| this.branch(condition, false, next));
            with_stack(|| this.clauses(inner, None, element));
        };
        // `for name in [value]` is how a comprehension assigns.
        if let (None, false, Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. })) =
            (iterator, clause.is_async, &clause.iter)
            && let [value] = &elts[..]
            && !value.is_starred_expr()
        {
            let end = self.code.label();
            self.assignment(std::slice::from_ref(&clause.target), value);
            body(self, end);
            return self.code.place(end);
        }
        let iterator = iterator.unwrap_or_else(|| self.push_iterator(&clause.iter, clause.is_async));
        let iteration =
            Iteration { iterator, is_async: clause.is_async, target: &clause.target, range: clause.iter.range() };
        self.iterate(iteration, &mut body);
    }
}
