//! The `SyntaxWarning`s for code that is legal but almost surely a slip.

use super::collect::Collector;
use crate::constant::Value;
use ruff_python_ast::{self as ast, CmpOp, Expr, ExprContext};
use ruff_text_size::{Ranged, TextRange};

impl Collector<'_> {
    /// The type of a literal or a display.
    fn evident_type(&self, expression: &Expr) -> Option<&'static str> {
        Some(match expression {
            Expr::Tuple(_) => "tuple",
            Expr::List(_) | Expr::ListComp(_) => "list",
            Expr::Dict(_) | Expr::DictComp(_) => "dict",
            Expr::Set(_) | Expr::SetComp(_) => "set",
            Expr::Generator(_) => "generator",
            Expr::Lambda(_) => "function",
            Expr::FString(_) => "str",
            Expr::TString(_) => "string.templatelib.Template",
            _ if expression.is_literal_expr() => self.analysis.constant(expression)?.type_name(),
            _ => return None,
        })
    }

    fn suggest_comma(&self, range: TextRange, problem: String) {
        self.context.warn(range, problem + "; perhaps you missed a comma?");
    }

    pub fn lint_call(&self, call: &ast::ExprCall) {
        if let Some(name) = self.evident_type(&call.func).filter(|&name| name != "function") {
            self.suggest_comma(call.func.range(), format!("'{name}' object is not callable"));
        }
    }

    pub fn lint_subscript(&self, subscript: &ast::ExprSubscript) {
        let (ExprContext::Load, Some(name)) = (subscript.ctx, self.evident_type(&subscript.value)) else { return };
        let problem = match (name, self.evident_type(&subscript.slice)) {
            ("dict", _) | ("str" | "bytes" | "tuple" | "list", None | Some("int" | "bool")) => return,
            ("str" | "bytes" | "tuple" | "list", Some(index)) => {
                format!("{name} indices must be integers or slices, not {index}")
            }
            _ => format!("'{name}' object is not subscriptable"),
        };
        self.suggest_comma(subscript.value.range(), problem);
    }

    pub fn lint_comparison(&self, comparison: &ast::ExprCompare) {
        let literal = |operand: &Expr| {
            let value = self.analysis.constant(operand)?;
            (!matches!(value, Value::None | Value::Bool(_) | Value::Ellipsis)).then(|| value.type_name())
        };
        let mut left = &*comparison.left;
        for (operator, right) in comparison.ops.iter().zip(&comparison.comparators) {
            if matches!(operator, CmpOp::Is | CmpOp::IsNot)
                && let Some(name) = literal(left).or_else(|| literal(right))
            {
                let meant = if *operator == CmpOp::Is { "==" } else { "!=" };
                let message = format!("\"{}\" with '{name}' literal. Did you mean \"{meant}\"?", operator.as_str());
                return self.context.warn(comparison.range, message);
            }
            left = right;
        }
    }

    pub fn lint_assertion(&self, assertion: &ast::StmtAssert) {
        if assertion.test.as_tuple_expr().is_some_and(|tuple| !tuple.is_empty()) {
            self.context.warn(assertion.range, "assertion is always true, perhaps remove parentheses?".to_owned());
        }
    }

    pub fn lint_exit_from_finally(&self, keyword: &str, range: TextRange) {
        if self.surroundings.in_finally {
            self.context.warn(range, format!("'{keyword}' in a 'finally' block"));
        }
    }
}
