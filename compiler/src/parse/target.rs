//! CPython's names for the expressions that cannot be assigned to.

use crate::with_stack;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Mod, Pattern, Stmt};
use ruff_text_size::{Ranged, TextRange};

/// Finds the outermost expression with exactly this range.
struct Finder<'a> {
    range: TextRange,
    found: Option<&'a Expr>,
}

impl<'a> Visitor<'a> for Finder<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        with_stack(|| visitor::walk_stmt(self, statement));
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        if expression.range() == self.range {
            self.found = Some(expression);
        } else if expression.range().contains_range(self.range) {
            with_stack(|| visitor::walk_expr(self, expression));
        }
    }

    fn visit_pattern(&mut self, _: &'a Pattern) {}
}

pub fn find(tree: &Mod, range: TextRange) -> Option<&Expr> {
    let mut finder = Finder { range, found: None };
    match tree {
        Mod::Module(module) => finder.visit_body(&module.body),
        Mod::Expression(expression) => finder.visit_expr(&expression.body),
    }
    finder.found
}

pub fn describe(expression: &Expr) -> &'static str {
    match expression {
        Expr::Attribute(_) => "attribute",
        Expr::Subscript(_) => "subscript",
        Expr::Starred(_) => "starred",
        Expr::Name(_) => "name",
        Expr::List(_) => "list",
        Expr::Tuple(_) => "tuple",
        Expr::Lambda(_) => "lambda",
        Expr::Call(_) => "function call",
        Expr::Generator(_) => "generator expression",
        Expr::Yield(_) | Expr::YieldFrom(_) => "yield expression",
        Expr::Await(_) => "await expression",
        Expr::ListComp(_) => "list comprehension",
        Expr::SetComp(_) => "set comprehension",
        Expr::DictComp(_) => "dict comprehension",
        Expr::Dict(_) => "dict literal",
        Expr::Set(_) => "set display",
        Expr::FString(_) => "f-string expression",
        Expr::TString(_) => "t-string expression",
        Expr::NoneLiteral(_) => "None",
        Expr::BooleanLiteral(boolean) if boolean.value => "True",
        Expr::BooleanLiteral(_) => "False",
        Expr::EllipsisLiteral(_) => "ellipsis",
        Expr::NumberLiteral(_) | Expr::StringLiteral(_) | Expr::BytesLiteral(_) => "literal",
        Expr::Compare(_) => "comparison",
        Expr::If(_) => "conditional expression",
        Expr::Named(_) => "named expression",
        _ => "expression",
    }
}

/// Whether `expression = value` could be a mistyped comparison.
pub fn could_be_compared(expression: &Expr) -> bool {
    match expression {
        Expr::UnaryOp(unary) => !unary.op.is_not(),
        Expr::NoneLiteral(_) | Expr::BooleanLiteral(_) | Expr::Generator(_) | Expr::Lambda(_) => false,
        _ => !matches!(expression, Expr::Compare(_) | Expr::BoolOp(_) | Expr::If(_)),
    }
}
