//! Statements, and the parts that only they have.

use super::{EMPTY, Part, Writer, node, parts};
use crate::constant::Value;
use crate::tree::Kind;
use crate::with_stack;
use ruff_python_ast::{self as ast, Pattern, Stmt, TypeParam};
use ruff_text_size::{Ranged, TextRange, TextSize};

/// What can come between the last expression of a header and its type comment.
const BEFORE_BODY: &str = " \t\n\\),:";

/// A definition starts at its keyword, after any decorators.
fn undecorated(out: &Writer, decorators: &[ast::Decorator], range: TextRange) -> TextRange {
    decorators.last().map_or(range, |last| TextRange::new(out.context.source.next_token(last.end()), range.end()))
}

/// A block takes in the semicolon that ends its last line.
fn with_semicolon(out: &Writer, range: TextRange) -> TextRange {
    let rest = out.context.source.after(range.end());
    let after = rest.trim_start_matches([' ', '\t']).strip_prefix(';').unwrap_or(rest);
    range.add_end(TextSize::of(rest) - TextSize::of(after))
}

fn type_parameters<'a>(out: &mut Writer<'a>, parameters: &'a Option<Box<ast::TypeParams>>) {
    out.all(parameters.iter().flat_map(|parameters| &parameters.type_params));
}

/// Each `elif` is an `If` that is alone in the `orelse` of the one before.
fn alternatives<'a>(out: &mut Writer<'a>, clauses: &'a [ast::ElifElseClause], end: TextSize) {
    match clauses {
        [] => EMPTY.write(out),
        [ast::ElifElseClause { test: None, body, .. }, ..] => out.all(body),
        [clause, rest @ ..] => {
            out.list([clause], |mut out, clause| {
node!(out, Kind::If, TextRange::new(clause.start(), end); clause.test, clause.body[..], { with_stack(|| alternatives(out, rest, end)) })
});
        }
    }
}

fn statement<'a>(mut out: &mut Writer<'a>, statement: &'a Stmt) {
    let is_compound = matches!(
        statement,
        Stmt::FunctionDef(_)
            | Stmt::ClassDef(_)
            | Stmt::For(_)
            | Stmt::While(_)
            | Stmt::If(_)
            | Stmt::With(_)
            | Stmt::Match(_)
            | Stmt::Try(_)
    );
    let range = if is_compound { with_semicolon(out, statement.range()) } else { statement.range() };
    let end;
    match statement {
        Stmt::FunctionDef(it) => node!(
            out, if it.is_async { Kind::AsyncFunctionDef } else { Kind::FunctionDef }, undecorated(out, &it.decorator_list, range);
            it.name, it.parameters, it.body[..], it.decorator_list[..], it.returns, { out.type_comment(it.returns.as_ref().map_or(it.parameters.end(), |returns| returns.end()), BEFORE_BODY) }, { type_parameters(out, &it.type_params) }
        ),
        Stmt::ClassDef(it) => node!(
            out, Kind::ClassDef, undecorated(out, &it.decorator_list, range); it.name, { out.all(it.bases()) },
            { out.all(it.keywords()) }, it.body[..], it.decorator_list[..], { type_parameters(out, &it.type_params) }
        ),
        Stmt::Return(it) => node!(out, Kind::Return, range; it.value),
        Stmt::Delete(it) => node!(out, Kind::Delete, range; it.targets),
        Stmt::TypeAlias(it) => {
            node!(out, Kind::TypeAlias, range; it.name, { type_parameters(out, &it.type_params) }, it.value)
        }
        Stmt::Assign(it) => {
            node!(out, Kind::Assign, range.cover_offset(end); it.targets, it.value, { end = out.type_comment(range.end(), " \t") })
        }
        Stmt::AugAssign(it) => node!(out, Kind::AugAssign, range; it.target, it.op, it.value),
        Stmt::AnnAssign(it) => node!(out, Kind::AnnAssign, range; it.target, it.annotation, it.value, it.simple),
        Stmt::For(it) => {
            node!(out, if it.is_async { Kind::AsyncFor } else { Kind::For }, range; it.target, it.iter, it.body[..], it.orelse[..], { out.type_comment(it.iter.end(), BEFORE_BODY) })
        }
        Stmt::While(it) => node!(out, Kind::While, range; it.test, it.body[..], it.orelse[..]),
        Stmt::If(it) => {
            node!(out, Kind::If, range; it.test, it.body[..], { alternatives(out, &it.elif_else_clauses, range.end()) })
        }
        Stmt::With(it) => {
            node!(out, if it.is_async { Kind::AsyncWith } else { Kind::With }, range; it.items, it.body[..], { out.type_comment(it.items.last().map_or(range.end(), Ranged::end), BEFORE_BODY) })
        }
        Stmt::Match(it) => node!(out, Kind::Match, range; it.subject, it.cases),
        Stmt::Raise(it) => node!(out, Kind::Raise, range; it.exc, it.cause),
        Stmt::Try(it) => {
            node!(out, if it.is_star { Kind::TryStar } else { Kind::Try }, range; it.body[..], it.handlers, it.orelse[..], it.finalbody[..])
        }
        Stmt::Assert(it) => node!(out, Kind::Assert, range; it.test, it.msg),
        Stmt::Import(it) => node!(out, Kind::Import, range; it.names),
        Stmt::ImportFrom(it) => {
            node!(out, Kind::ImportFrom, range; it.module, it.names, { out.constant(Value::Int(it.level.into())) })
        }
        Stmt::Global(it) => node!(out, Kind::Global, range; it.names),
        Stmt::Nonlocal(it) => node!(out, Kind::Nonlocal, range; it.names),
        Stmt::Expr(it) => node!(out, Kind::Expr, range; it.value),
        Stmt::Pass(_) => out.node(Kind::Pass, 0, range),
        Stmt::Break(_) => out.node(Kind::Break, 0, range),
        Stmt::Continue(_) => out.node(Kind::Continue, 0, range),
        Stmt::IpyEscapeCommand(_) => out.context.error(range, "invalid syntax"),
    }
}

fn pattern<'a>(mut out: &mut Writer<'a>, pattern: &'a Pattern) {
    let range = pattern.range();
    match pattern {
        Pattern::MatchValue(it) => node!(out, Kind::MatchValue, range; it.value),
        Pattern::MatchSingleton(it) => {
            let is_none = it.value == ast::Singleton::None;
            let value = if is_none { Value::None } else { Value::Bool(it.value == ast::Singleton::True) };
            node!(out, Kind::MatchSingleton, range; { out.constant(value) })
        }
        Pattern::MatchSequence(it) => node!(out, Kind::MatchSequence, range; it.patterns),
        Pattern::MatchMapping(it) => node!(out, Kind::MatchMapping, range; it.keys[..], it.patterns[..], it.rest),
        Pattern::MatchClass(it) => node!(
            out, Kind::MatchClass, range; it.cls, it.arguments.patterns[..],
            { out.all(it.arguments.keywords.iter().map(|keyword| &keyword.attr)) },
            { out.all(it.arguments.keywords.iter().map(|keyword| &keyword.pattern)) }
        ),
        Pattern::MatchStar(it) => node!(out, Kind::MatchStar, range; it.name),
        Pattern::MatchAs(it) => node!(out, Kind::MatchAs, range; it.pattern, it.name),
        Pattern::MatchOr(it) => node!(out, Kind::MatchOr, range; it.patterns),
    }
}

parts! {
    |it: Stmt, out| with_stack(|| statement(out, it));
    |it: Pattern, out| with_stack(|| pattern(out, it));
    |it: ast::Decorator, out| it.expression.write(out);
    |it: ast::Alias, out| node!(out, Kind::alias, it.range; it.name, it.asname);
    |it: ast::WithItem, out| node!(out, Kind::withitem, None; it.context_expr, it.optional_vars);
    |it: ast::MatchCase, out| node!(out, Kind::match_case, None; it.pattern, it.guard, it.body[..]);
    |handler: ast::ExceptHandler, out| {
        let ast::ExceptHandler::ExceptHandler(it) = handler;
        node!(out, Kind::ExceptHandler, with_semicolon(out, it.range); it.type_, it.name, it.body[..])
    };
    |parameter: TypeParam, out| match parameter {
        TypeParam::TypeVar(it) => node!(out, Kind::TypeVar, it.range; it.name, it.bound, it.default),
        TypeParam::TypeVarTuple(it) => node!(out, Kind::TypeVarTuple, it.range; it.name, it.default),
        TypeParam::ParamSpec(it) => node!(out, Kind::ParamSpec, it.range; it.name, it.default),
    };
}
