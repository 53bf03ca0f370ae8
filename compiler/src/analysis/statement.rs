//! The names that statements bind and declare.

use super::collect::Collector;
use super::{CONDITIONAL_ANNOTATIONS, MODULE, ScopeKind, Usage, future, note};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};
use std::mem::replace;

impl<'a> Collector<'a> {
    pub fn statement(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::FunctionDef(function) => self.function(function),
            Stmt::ClassDef(class) => self.class(class),
            Stmt::TypeAlias(alias) => self.type_alias(alias),
            Stmt::AnnAssign(assignment) => self.annotated_assignment(assignment),
            Stmt::AugAssign(assignment) => {
                self.target_that_defines_no_attribute(&assignment.target);
                self.visit_expr(&assignment.value);
            }
            Stmt::Import(import) => {
                if import.is_lazy {
                    self.check_lazy("lazy import", import.range);
                }
                for alias in &import.names {
                    let package = alias.name.as_str().split('.').next().unwrap_or_default();
                    self.bind(alias.asname.as_deref().unwrap_or(package), Usage::IMPORTED, alias.range);
                }
            }
            Stmt::ImportFrom(import) => {
                if future::is_future_import(import) && !self.in_preamble {
                    self.context.error(import, "from __future__ imports must occur at the beginning of the file");
                }
                if import.is_lazy {
                    self.check_lazy("lazy from ... import", import.range);
                    if future::is_future_import(import) {
                        self.context.error(import, "lazy from __future__ import is not allowed");
                    } else if import.names.iter().any(|alias| alias.name.as_str() == "*") {
                        self.context.error(import, "lazy from ... import * is not allowed");
                    }
                }
                import.names.iter().for_each(|alias| self.import(alias));
            }
            Stmt::Global(global) => self.declare(&global.names, Usage::GLOBAL, global.range),
            Stmt::Nonlocal(nonlocal) => self.declare(&nonlocal.names, Usage::NONLOCAL, nonlocal.range),
            Stmt::Return(ast::StmtReturn { value, range, .. }) => {
                if self.kind() != ScopeKind::Function {
                    self.context.error(range, "'return' outside function");
                }
                self.lint_exit_from_finally("return", *range);
                if let Some(value) = value {
                    self.surroundings.returned_value.get_or_insert(*range);
                    self.visit_expr(value);
                }
            }
            Stmt::Break(exit) => self.lint_exit_from_finally("break", exit.range),
            Stmt::Continue(exit) => self.lint_exit_from_finally("continue", exit.range),
            Stmt::Assert(assertion) => {
                visitor::walk_stmt(self, statement);
                self.lint_assertion(assertion);
            }
            Stmt::For(_) | Stmt::While(_) | Stmt::If(_) | Stmt::With(_) | Stmt::Match(_) | Stmt::Try(_) => {
                let was_conditional = replace(&mut self.surroundings.is_conditional, true);
                self.compound_statement(statement);
                self.surroundings.is_conditional = was_conditional;
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn check_lazy(&mut self, statement: &str, range: TextRange) {
        let place = match self.kind() {
            _ if self.surroundings.in_try => "try/except blocks",
            ScopeKind::Module => return,
            ScopeKind::Class => "classes",
            _ => "functions",
        };
        self.context.error(range, format!("{statement} not allowed inside {place}"));
    }

    fn compound_statement(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::For(looping) => {
                if looping.is_async {
                    self.require_coroutine(looping.range, "'async for' outside async function");
                }
                self.visit_expr(&looping.iter);
                self.visit_expr(&looping.target);
                self.body_in_finally(&looping.body, false);
                self.visit_body(&looping.orelse);
            }
            Stmt::While(looping) => {
                self.visit_expr(&looping.test);
                self.body_in_finally(&looping.body, false);
                self.visit_body(&looping.orelse);
            }
            Stmt::If(conditional) => {
                self.visit_expr(&conditional.test);
                self.visit_body(&conditional.body);
                for clause in &conditional.elif_else_clauses {
                    clause.test.iter().for_each(|test| self.visit_expr(test));
                    self.visit_body(&clause.body);
                }
            }
            Stmt::Try(attempt) => {
                let was_in_try = replace(&mut self.surroundings.in_try, true);
                self.visit_body(&attempt.body);
                attempt.handlers.iter().for_each(|handler| self.visit_except_handler(handler));
                self.visit_body(&attempt.orelse);
                self.body_in_finally(&attempt.finalbody, true);
                self.surroundings.in_try = was_in_try;
            }
            Stmt::With(with) if with.is_async => {
                self.require_coroutine(with.range, "'async with' outside async function");
                visitor::walk_stmt(self, statement);
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn body_in_finally(&mut self, body: &'a [Stmt], in_finally: bool) {
        let outer = replace(&mut self.surroundings.in_finally, in_finally);
        self.visit_body(body);
        self.surroundings.in_finally = outer;
    }

    fn target_that_defines_no_attribute(&mut self, target: &'a Expr) {
        let Expr::Attribute(attribute) = target else { return self.visit_expr(target) };
        self.check_assignable(&attribute.attr, attribute.range);
        self.visit_expr(&attribute.value);
    }

    fn import(&mut self, alias: &'a ast::Alias) {
        if alias.name.as_str() != "*" {
            self.bind(alias.asname.as_ref().unwrap_or(&alias.name), Usage::IMPORTED, alias.range);
        } else if self.scope != MODULE {
            self.context.error(alias, "import * only allowed at module level");
        }
    }

    fn declare(&mut self, names: &'a [ast::Identifier], declaration: Usage, range: TextRange) {
        let keyword = if declaration == Usage::GLOBAL { "global" } else { "nonlocal" };
        for name in names {
            let mangled = self.mangle(name);
            let symbol = self.analysis.record(self.scope, mangled, declaration);
            let symbol = &mut self.analysis.symbols[symbol];
            if symbol.declaration.is_empty() {
                symbol.declaration = range;
            }
            if symbol.usage.contains(Usage::PARAMETER) {
                self.context.error(range, format!("name '{name}' is parameter and {keyword}"));
            } else if symbol.usage.contains(Usage::READ) {
                self.context.error(range, format!("name '{name}' is used prior to {keyword} declaration"));
            } else if symbol.usage.contains(Usage::ANNOTATED) {
                self.context.error(range, format!("annotated name '{name}' can't be {keyword}"));
            } else if symbol.usage.contains(Usage::ASSIGNED) {
                self.context.error(range, format!("name '{name}' is assigned to before {keyword} declaration"));
            }
            if declaration == Usage::GLOBAL {
                self.analysis.record(MODULE, mangled, Usage::GLOBAL);
            }
        }
    }

    fn annotated_assignment(&mut self, assignment: &'a ast::StmtAnnAssign) {
        assignment.value.iter().for_each(|value| self.visit_expr(value));
        match &*assignment.target {
            Expr::Name(name) if assignment.simple => {
                let symbol = self.bind(&name.id, Usage::ASSIGNED | Usage::ANNOTATED, name.range);
                note::set_symbol(name, symbol);
                let usage = self.analysis.symbols[symbol].usage;
                if self.scope != MODULE && usage.intersects(Usage::GLOBAL | Usage::NONLOCAL) {
                    let keyword = if usage.contains(Usage::GLOBAL) { "global" } else { "nonlocal" };
                    self.context.error(assignment, format!("annotated name '{}' can't be {keyword}", name.id));
                }
            }
            target if assignment.value.is_some() => self.visit_expr(target),
            Expr::Name(name) => self.check_assignable(&name.id, name.range),
            target => self.target_that_defines_no_attribute(target),
        }

        let is_kept = assignment.simple && !self.kind().is_function_like();
        let is_deferred = is_kept && !self.analysis.has_future_annotations();
        let scope = match self.current().annotation_scope {
            Some(scope) if is_deferred => scope,
            _ => self.new_scope(assignment, ScopeKind::Annotations, "an annotation"),
        };
        self.analysis.scopes[scope].is_evaluated &= is_deferred;
        if is_kept {
            self.current().annotated.push(assignment);
        }
        if is_deferred {
            self.current().annotation_scope = Some(scope);
            // A module can be asked for its annotations while it is only partly run.
            let is_conditional = self.scope == MODULE || self.surroundings.is_conditional;
            note::set_conditional_index(assignment, is_conditional.then_some(self.current().conditional_annotations));
            if is_conditional {
                self.current().conditional_annotations += 1;
                self.analysis.record(scope, CONDITIONAL_ANNOTATIONS, Usage::READ);
            }
        }
        self.inside(scope, |this| this.visit_expr(&assignment.annotation));
    }

    /// Reports `message` unless the current frame can await, and marks it as one that does.
    pub fn require_coroutine(&mut self, node: impl Ranged, message: &str) {
        let unit = self.current().unit;
        let unit = &mut self.analysis.scopes[unit];
        unit.is_coroutine |= unit.kind == ScopeKind::GeneratorExpression
            || unit.kind == ScopeKind::Module && self.context.options.allow_top_level_await;
        if !unit.is_coroutine {
            self.context.error(node, message);
        }
        self.may_rebind = true;
    }
}
