//! The names that expressions use, the scopes that they open, and their constant values.

use super::collect::Collector;
use super::{CLASS_CELL, MODULE, ScopeKind, Usage, note};
use crate::constant::{Value, fold, literal};
use pyvm_opcodes::MAX_CONSTANT_DEPTH;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, ExprContext, InterpolatedStringElement};
use ruff_text_size::{Ranged, TextRange};
use std::mem::replace;

impl<'a> Collector<'a> {
    pub fn expression(&mut self, expression: &'a Expr) {
        if let Expr::Name(name) = expression {
            return self.name(expression, name);
        }
        let earlier = replace(&mut self.may_rebind, false);
        self.descend(expression, |this| this.parts(expression));
        match self.value(expression) {
            Some(value) => self.analysis.set_constant(expression, value),
            None => note::set_may_rebind(expression, self.may_rebind),
        }
        self.may_rebind |= earlier;
    }

    fn name(&mut self, expression: &'a Expr, name: &'a ast::ExprName) {
        let symbol = match (name.ctx, name.id.as_str()) {
            (ExprContext::Load, "__debug__") => {
                return self.analysis.set_constant(expression, Value::Bool(self.context.options.optimize == 0));
            }
            (ExprContext::Del, "__debug__") => return self.context.error(name, "cannot delete __debug__"),
            (ExprContext::Load, id) => {
                if id == "super" && self.kind().is_function_like() {
                    self.read(CLASS_CELL);
                }
                self.read(id)
            }
            (_, id) => self.bind(id, Usage::ASSIGNED, name.range),
        };
        if name.ctx == ExprContext::Del {
            self.current().deletions.push((name.start(), symbol));
        }
        note::set_symbol(name, symbol);
    }

    fn parts(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Attribute(attribute) => {
                self.visit_expr(&attribute.value);
                if attribute.ctx == ExprContext::Store {
                    self.stored_attribute(attribute);
                }
            }
            Expr::Call(call) => {
                self.visit_expr(&call.func);
                self.visit_arguments(&call.arguments);
                self.lint_call(call);
                self.may_rebind = true;
            }
            Expr::Subscript(subscript) => {
                visitor::walk_expr(self, expression);
                self.lint_subscript(subscript);
            }
            Expr::Compare(comparison) => {
                visitor::walk_expr(self, expression);
                self.lint_comparison(comparison);
            }
            Expr::NumberLiteral(_) | Expr::StringLiteral(_) | Expr::BytesLiteral(_) => {
                literal::check_spelling(self.context, expression)
            }
            Expr::FString(string) => {
                literal::check_spelling(self.context, expression);
                string.value.f_strings().for_each(|part| self.interpolated(&part.elements));
            }
            Expr::TString(string) => {
                literal::check_spelling(self.context, expression);
                string.value.iter().for_each(|part| self.interpolated(&part.elements));
            }
            Expr::Named(named) => self.named(named),
            Expr::Lambda(lambda) => self.lambda(lambda),
            Expr::ListComp(list) => self.comprehension(expression, &list.generators, None, &list.elt),
            Expr::SetComp(set) => self.comprehension(expression, &set.generators, None, &set.elt),
            Expr::DictComp(dict) => self.comprehension(expression, &dict.generators, dict.key.as_deref(), &dict.value),
            Expr::Generator(generator) => self.comprehension(expression, &generator.generators, None, &generator.elt),
            Expr::Yield(_) | Expr::YieldFrom(_) => {
                self.check_yield(expression);
                visitor::walk_expr(self, expression);
                self.may_rebind = true;
            }
            Expr::Await(awaited) => {
                self.forbid_in_annotation(expression, "await expression");
                let message = match self.kind() {
                    ScopeKind::Inlined => ASYNC_COMPREHENSION,
                    ScopeKind::Function => "'await' outside async function",
                    _ => "'await' outside function",
                };
                self.require_coroutine(self.outermost_inlined().unwrap_or(awaited.range), message);
                self.visit_expr(&awaited.value);
            }
            _ => visitor::walk_expr(self, expression),
        }
    }

    /// The value of an expression whose parts have been walked.
    fn value(&self, expression: &'a Expr) -> Option<Value<'a>> {
        let (context, arena) = (self.context, self.context.arena);
        let known = |part: &Expr| self.analysis.constant(part);
        // Containers are folded only near the top of the tree, which bounds how deep they nest.
        let is_shallow = (self.depth as usize) < MAX_CONSTANT_DEPTH / 2 - 1;
        match expression {
            Expr::NoneLiteral(_) => Some(Value::None),
            Expr::EllipsisLiteral(_) => Some(Value::Ellipsis),
            Expr::BooleanLiteral(boolean) => Some(Value::Bool(boolean.value)),
            Expr::NumberLiteral(number) => Some(literal::number(context, number)),
            Expr::StringLiteral(string) => Some(literal::string(context, string)),
            Expr::BytesLiteral(bytes) => Some(literal::bytes(context, bytes)),
            Expr::UnaryOp(unary) => fold::unary(arena, unary.op, known(&unary.operand)?),
            Expr::BinOp(binary) => fold::binary(arena, known(&binary.left)?, binary.op, known(&binary.right)?),
            Expr::Subscript(subscript) if subscript.ctx == ExprContext::Load => {
                fold::subscript(known(&subscript.value)?, known(&subscript.slice)?)
            }
            Expr::Tuple(tuple) if tuple.ctx == ExprContext::Load && is_shallow => {
                self.analysis.constants(arena, &tuple.elts).map(Value::Tuple)
            }
            Expr::Slice(slice) if is_shallow => {
                let part = |part: &Option<Box<Expr>>| part.as_deref().map_or(Some(Value::None), known);
                Some(Value::Slice(arena.alloc([part(&slice.lower)?, part(&slice.upper)?, part(&slice.step)?])))
            }
            _ => None,
        }
    }

    fn interpolated(&mut self, elements: &'a [InterpolatedStringElement]) {
        for field in elements.iter().filter_map(InterpolatedStringElement::as_interpolation) {
            self.visit_expr(&field.expression);
            if let Some(specification) = &field.format_spec {
                self.descend(field, |this| this.interpolated(&specification.elements));
            }
        }
    }

    fn stored_attribute(&mut self, attribute: &'a ast::ExprAttribute) {
        self.check_assignable(&attribute.attr, attribute.range);
        if attribute.value.as_name_expr().is_none_or(|name| name.id != "self") {
            return;
        }
        let mut scope = self.current().unit;
        while scope != MODULE {
            scope = self.analysis.scopes[scope].parent;
            if self.analysis.scopes[scope].kind == ScopeKind::Class {
                return self.analysis.scopes[scope].static_attributes.push(&attribute.attr);
            }
        }
    }

    fn forbid_in_annotation(&self, node: impl Ranged, what: &str) {
        let scope = &self.analysis.scopes[self.scope];
        if scope.kind.is_annotation_like() {
            self.context.error(node, format!("{what} cannot be used within {}", scope.description));
        }
    }

    fn check_yield(&mut self, expression: &Expr) {
        self.forbid_in_annotation(expression, "yield expression");
        let keyword = if expression.is_yield_expr() { "yield" } else { "yield from" };
        let scope = &mut self.analysis.scopes[self.scope];
        scope.is_generator = true;
        if scope.kind.is_comprehension() {
            self.context.error(expression, format!("'yield' inside {}", scope.description));
        } else if !scope.kind.is_function_like() {
            self.context.error(expression, format!("'{keyword}' outside function"));
        } else if scope.is_coroutine && expression.is_yield_from_expr() {
            self.context.error(expression, "'yield from' inside async function");
        }
    }

    fn named(&mut self, named: &'a ast::ExprNamed) {
        self.forbid_in_annotation(named, "named expression");
        if self.surroundings.in_comprehension_iterable {
            self.context.error(named, "assignment expression cannot be used in a comprehension iterable expression");
        }
        if let Expr::Name(name) = &*named.target
            && self.kind().is_comprehension()
        {
            self.bind_outside_comprehension(name);
        }
        self.visit_expr(&named.value);
        self.visit_expr(&named.target);
        self.may_rebind = true;
    }

    /// A walrus in a comprehension assigns to a variable of the scope around it.
    fn bind_outside_comprehension(&mut self, name: &'a ast::ExprName) {
        let mangled = self.mangle(&name.id);
        let mut owner = self.scope;
        while self.analysis.scopes[owner].kind.is_comprehension() {
            if self.analysis.usage(owner, mangled).contains(Usage::ITERATED) {
                let message =
                    format!("assignment expression cannot rebind comprehension iteration variable '{}'", name.id);
                self.context.error(name, message);
            }
            owner = self.analysis.scopes[owner].parent;
        }
        let place = match self.analysis.scopes[owner].kind {
            ScopeKind::Module | ScopeKind::Function => {
                let symbol =
                    self.analysis.record(owner, mangled, if owner == MODULE { Usage::GLOBAL } else { Usage::ASSIGNED });
                let is_global = self.analysis.symbols[symbol].usage.contains(Usage::GLOBAL);
                let symbol =
                    self.analysis.record(self.scope, mangled, if is_global { Usage::GLOBAL } else { Usage::NONLOCAL });
                self.analysis.symbols[symbol].declaration = name.range;
                return;
            }
            ScopeKind::Class => "in a class body",
            ScopeKind::TypeParams => "within the definition of a generic",
            _ => &format!("in {}", self.analysis.scopes[owner].description),
        };
        self.context.error(name, format!("assignment expression within a comprehension cannot be used {place}"));
    }

    fn comprehension(
        &mut self,
        node: &'a Expr,
        clauses: &'a [ast::Comprehension],
        key: Option<&'a Expr>,
        value: &'a Expr,
    ) {
        let (kind, description) = match node {
            Expr::ListComp(_) => (ScopeKind::Inlined, "list comprehension"),
            Expr::SetComp(_) => (ScopeKind::Inlined, "set comprehension"),
            Expr::DictComp(_) => (ScopeKind::Inlined, "dict comprehension"),
            _ => (ScopeKind::GeneratorExpression, "generator expression"),
        };
        let Some(first) = clauses.first() else { return self.context.error(node, "comprehension with no generators") };
        self.iterable(&first.iter);
        let scope = self.new_scope(node, kind, description);
        self.inside(scope, |this| {
            if kind == ScopeKind::GeneratorExpression {
                this.current().is_generator = true;
                this.analysis.record(scope, ".0", Usage::PARAMETER);
            }
            this.clauses(node, clauses, true);
            key.into_iter().chain([value]).for_each(|element| this.visit_expr(element));
        });
    }

    /// Each clause is a loop inside the one before, and counts as a level of nesting.
    fn clauses(&mut self, node: &'a Expr, clauses: &'a [ast::Comprehension], is_first: bool) {
        let Some((clause, inner)) = clauses.split_first() else { return };
        if clause.is_async {
            self.require_coroutine(self.outermost_inlined().unwrap_or(node.range()), ASYNC_COMPREHENSION);
        }
        self.surroundings.in_iteration_target = true;
        self.visit_expr(&clause.target);
        self.surroundings.in_iteration_target = false;
        if !is_first {
            self.iterable(&clause.iter);
        }
        clause.ifs.iter().for_each(|condition| self.visit_expr(condition));
        self.descend(clause, |this| this.clauses(node, inner, false));
    }

    /// The comprehension that is blamed for awaiting, if the walk is in one.
    fn outermost_inlined(&self) -> Option<TextRange> {
        let scopes = std::iter::successors(Some(&self.analysis.scopes[self.scope]), |scope| {
            Some(&self.analysis.scopes[scope.parent])
        });
        scopes.take_while(|scope| scope.kind == ScopeKind::Inlined).last().map(|scope| scope.range)
    }

    fn iterable(&mut self, iterable: &'a Expr) {
        let outer = replace(&mut self.surroundings.in_comprehension_iterable, true);
        self.visit_expr(iterable);
        self.surroundings.in_comprehension_iterable = outer;
    }
}

const ASYNC_COMPREHENSION: &str = "asynchronous comprehension outside of an asynchronous function";
