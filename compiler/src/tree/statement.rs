//! Statements, and the parts that only they have.

use super::{EMPTY, NONE, Part, Writer, node, parts};
use crate::constant::Value;
use crate::with_stack;
use ruff_python_ast::{self as ast, Pattern, Stmt, TypeParam};
use ruff_text_size::{Ranged, TextRange, TextSize};

/// A definition starts at its keyword, after any decorators.
fn undecorated(out: &Writer, decorators: &[ast::Decorator], range: TextRange) -> TextRange {
    decorators.last().map_or(range, |last| TextRange::new(out.context.source.next_token(last.end()), range.end()))
}

fn type_parameters<'a>(out: &mut Writer<'a>, parameters: &'a Option<Box<ast::TypeParams>>) {
    out.all(parameters.iter().flat_map(|parameters| &parameters.type_params));
}

/// Each `elif` is an `If` that is alone in the `orelse` of the one before.
fn alternatives<'a>(mut out: &mut Writer<'a>, clauses: &'a [ast::ElifElseClause], end: TextSize) {
    match clauses {
        [] => EMPTY.write(out),
        [ast::ElifElseClause { test: None, body, .. }, ..] => out.all(body),
        [clause, rest @ ..] => {
            node!(out, "If", TextRange::new(clause.start(), end); clause.test, clause.body[..], { with_stack(|| alternatives(out, rest, end)) });
            out.steps.push(super::Step::List(1));
        }
    }
}

fn statement<'a>(mut out: &mut Writer<'a>, statement: &'a Stmt) {
    let range = statement.range();
    match statement {
        Stmt::FunctionDef(it) => node!(
            out, if it.is_async { "AsyncFunctionDef" } else { "FunctionDef" }, undecorated(out, &it.decorator_list, range);
            it.name, it.parameters, it.body[..], it.decorator_list[..], it.returns, NONE, { type_parameters(out, &it.type_params) }
        ),
        Stmt::ClassDef(it) => node!(
            out, "ClassDef", undecorated(out, &it.decorator_list, range); it.name, { out.all(it.bases()) },
            { out.all(it.keywords()) }, it.body[..], it.decorator_list[..], { type_parameters(out, &it.type_params) }
        ),
        Stmt::Return(it) => node!(out, "Return", range; it.value),
        Stmt::Delete(it) => node!(out, "Delete", range; it.targets),
        Stmt::TypeAlias(it) => {
            node!(out, "TypeAlias", range; it.name, { type_parameters(out, &it.type_params) }, it.value)
        }
        Stmt::Assign(it) => node!(out, "Assign", range; it.targets, it.value, NONE),
        Stmt::AugAssign(it) => node!(out, "AugAssign", range; it.target, it.op, it.value),
        Stmt::AnnAssign(it) => node!(out, "AnnAssign", range; it.target, it.annotation, it.value, it.simple),
        Stmt::For(it) => {
            node!(out, if it.is_async { "AsyncFor" } else { "For" }, range; it.target, it.iter, it.body[..], it.orelse[..], NONE)
        }
        Stmt::While(it) => node!(out, "While", range; it.test, it.body[..], it.orelse[..]),
        Stmt::If(it) => {
            node!(out, "If", range; it.test, it.body[..], { alternatives(out, &it.elif_else_clauses, range.end()) })
        }
        Stmt::With(it) => {
            node!(out, if it.is_async { "AsyncWith" } else { "With" }, range; it.items, it.body[..], NONE)
        }
        Stmt::Match(it) => node!(out, "Match", range; it.subject, it.cases),
        Stmt::Raise(it) => node!(out, "Raise", range; it.exc, it.cause),
        Stmt::Try(it) => {
            node!(out, if it.is_star { "TryStar" } else { "Try" }, range; it.body[..], it.handlers, it.orelse[..], it.finalbody[..])
        }
        Stmt::Assert(it) => node!(out, "Assert", range; it.test, it.msg),
        Stmt::Import(it) => node!(out, "Import", range; it.names),
        Stmt::ImportFrom(it) => {
            node!(out, "ImportFrom", range; it.module, it.names, { out.constant(Value::Int(it.level.into())) })
        }
        Stmt::Global(it) => node!(out, "Global", range; it.names),
        Stmt::Nonlocal(it) => node!(out, "Nonlocal", range; it.names),
        Stmt::Expr(it) => node!(out, "Expr", range; it.value),
        Stmt::Pass(_) => out.node("Pass", 0, range),
        Stmt::Break(_) => out.node("Break", 0, range),
        Stmt::Continue(_) => out.node("Continue", 0, range),
        Stmt::IpyEscapeCommand(_) => out.context.error(range, "invalid syntax"),
    }
}

fn pattern<'a>(mut out: &mut Writer<'a>, pattern: &'a Pattern) {
    let range = pattern.range();
    match pattern {
        Pattern::MatchValue(it) => node!(out, "MatchValue", range; it.value),
        Pattern::MatchSingleton(it) => {
            let is_none = it.value == ast::Singleton::None;
            let value = if is_none { Value::None } else { Value::Bool(it.value == ast::Singleton::True) };
            node!(out, "MatchSingleton", range; { out.constant(value) })
        }
        Pattern::MatchSequence(it) => node!(out, "MatchSequence", range; it.patterns),
        Pattern::MatchMapping(it) => node!(out, "MatchMapping", range; it.keys[..], it.patterns[..], it.rest),
        Pattern::MatchClass(it) => node!(
            out, "MatchClass", range; it.cls, it.arguments.patterns[..],
            { out.all(it.arguments.keywords.iter().map(|keyword| &keyword.attr)) },
            { out.all(it.arguments.keywords.iter().map(|keyword| &keyword.pattern)) }
        ),
        Pattern::MatchStar(it) => node!(out, "MatchStar", range; it.name),
        Pattern::MatchAs(it) => node!(out, "MatchAs", range; it.pattern, it.name),
        Pattern::MatchOr(it) => node!(out, "MatchOr", range; it.patterns),
    }
}

parts! {
    |it: Stmt, out| with_stack(|| statement(out, it));
    |it: Pattern, out| with_stack(|| pattern(out, it));
    |it: ast::Decorator, out| it.expression.write(out);
    |it: ast::Alias, out| node!(out, "alias", it.range; it.name, it.asname);
    |it: ast::WithItem, out| node!(out, "withitem", None; it.context_expr, it.optional_vars);
    |it: ast::MatchCase, out| node!(out, "match_case", None; it.pattern, it.guard, it.body[..]);
    |handler: ast::ExceptHandler, out| {
        let ast::ExceptHandler::ExceptHandler(it) = handler;
        node!(out, "ExceptHandler", it.range; it.type_, it.name, it.body[..])
    };
    |parameter: TypeParam, out| match parameter {
        TypeParam::TypeVar(it) => node!(out, "TypeVar", it.range; it.name, it.bound, it.default),
        TypeParam::TypeVarTuple(it) => node!(out, "TypeVarTuple", it.range; it.name, it.default),
        TypeParam::ParamSpec(it) => node!(out, "ParamSpec", it.range; it.name, it.default),
    };
}
