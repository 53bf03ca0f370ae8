//! Source to syntax tree, with errors as CPython words them.

mod layout;
mod lexical;
mod target;
mod wording;

use crate::source::Source;
use crate::{ErrorKind, Mode, SyntaxError, with_stack};
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::visitor::transformer::{self, Transformer};
use ruff_python_ast::{self as ast, Expr, Mod, Pattern, PythonVersion, Stmt};
use ruff_python_parser::{ParseOptions, Parsed};
use ruff_text_size::{Ranged, TextRange};

/// A parsed tree, which can be dropped however deep it is.
pub struct Tree {
    root: Mod,
    /// No less than its depth.
    depth_bound: usize,
}

impl Tree {
    pub fn root(&self) -> &Mod {
        &self.root
    }
}

pub fn parse(source: &Source, mode: Mode) -> Result<Tree, SyntaxError> {
    let goal = if mode == Mode::Eval { ruff_python_parser::Mode::Expression } else { ruff_python_parser::Mode::Module };
    let options = ParseOptions::from(goal).with_target_version(PythonVersion::PY314);
    // The parser guards its own recursion, but not the dropping of subtrees that it tries and gives up.
    let stack = (source.text().len() * 128).clamp(256 << 10, 256 << 20);
    let parsed = stacker::maybe_grow(stack, stack, || ruff_python_parser::parse_unchecked(source.text(), options));
    let layout = layout::check(source, parsed.tokens());
    let depth_bound = if parsed.has_invalid_syntax() { parsed.tokens().len() } else { layout.depth_bound };
    let error = wording::first_error(source, &parsed, layout).or_else(|| check_single(source, &parsed, mode));
    let tree = Tree { root: parsed.into_syntax(), depth_bound };
    error.map_or(Ok(tree), Err)
}

/// Interactive input is one compound statement, or one line of simple ones.
fn check_single(source: &Source, parsed: &Parsed<Mod>, mode: Mode) -> Option<SyntaxError> {
    let body = &parsed.syntax().as_module().filter(|_| mode == Mode::Single)?.body;
    let Some(first) = body.first() else {
        return Some(source.error(ErrorKind::Syntax, TextRange::default(), "invalid syntax"));
    };
    let line_end =
        parsed.tokens().iter().find(|token| token.kind() == TokenKind::Newline && token.start() >= first.end())?;
    let message = "multiple statements found while compiling a single statement";
    (body.last()?.start() >= line_end.end()).then(|| source.error(ErrorKind::Syntax, line_end.range(), message))
}

impl Drop for Tree {
    fn drop(&mut self) {
        /// More than the stack that dropping one level takes, even unoptimized.
        const LEVEL_SIZE: usize = 512;
        if stacker::remaining_stack().is_none_or(|stack| stack / LEVEL_SIZE < self.depth_bound + 32) {
            match &mut self.root {
                Mod::Module(module) => Dismantler.visit_body(&mut module.body),
                Mod::Expression(expression) => Dismantler.visit_expr(&mut expression.body),
            }
        }
    }
}

/// Drops a tree from the leaves up.
struct Dismantler;

impl Transformer for Dismantler {
    fn visit_stmt(&self, statement: &mut Stmt) {
        with_stack(|| transformer::walk_stmt(self, statement));
        *statement = Stmt::Pass(ast::StmtPass { range: TextRange::default(), node_index: Default::default() });
    }

    fn visit_expr(&self, expression: &mut Expr) {
        with_stack(|| transformer::walk_expr(self, expression));
        *expression = Expr::NoneLiteral(ast::ExprNoneLiteral::default());
    }

    fn visit_pattern(&self, pattern: &mut Pattern) {
        with_stack(|| transformer::walk_pattern(self, pattern));
        let (range, node_index) = Default::default();
        *pattern = Pattern::MatchStar(ast::PatternMatchStar { name: None, range, node_index });
    }

    fn visit_interpolated_string_element(&self, element: &mut ast::InterpolatedStringElement) {
        with_stack(|| transformer::walk_interpolated_string_element(self, element));
        if let ast::InterpolatedStringElement::Interpolation(field) = element {
            field.format_spec = None;
        }
    }
}
