//! Spells an expression as CPython does for `from __future__ import annotations`.

use crate::analysis::Analysis;
use crate::constant::Value;
use crate::context::Context;
use crate::interpolated::{self, Piece};
use crate::with_stack;
use num_bigint::BigInt;
use pyvm_opcodes::Conversion;
use pyvm_text::{TextBuf, number, quote};
use ruff_python_ast::{self as ast, BoolOp, Expr, Operator, UnaryOp};

/// How tightly each form binds.
mod level {
    pub const TUPLE: u8 = 0;
    pub const TEST: u8 = 1;
    pub const OR: u8 = 2;
    pub const AND: u8 = 3;
    pub const NOT: u8 = 4;
    pub const COMPARISON: u8 = 5;
    pub const BIT_OR: u8 = 6;
    pub const BIT_XOR: u8 = 7;
    pub const BIT_AND: u8 = 8;
    pub const SHIFT: u8 = 9;
    pub const SUM: u8 = 10;
    pub const TERM: u8 = 11;
    pub const FACTOR: u8 = 12;
    pub const POWER: u8 = 13;
    pub const AWAIT: u8 = 14;
    pub const ATOM: u8 = 15;
}

pub fn unparse<'a>(context: &Context<'a>, analysis: &Analysis<'a>, expression: &'a Expr) -> String {
    let mut unparser = Unparser { context, analysis, text: String::new() };
    unparser.expression(expression, level::TEST);
    unparser.text
}

/// Python's `repr()` of a constant.
pub fn repr(value: Value) -> String {
    let mut text = TextBuf::new();
    let listed = |items: &[Value]| items.iter().copied().map(repr).collect::<Vec<_>>().join(", ");
    match value {
        Value::None => text.push_str("None"),
        Value::Bool(truth) => text.push_str(if truth { "True" } else { "False" }),
        Value::Int(int) => return int.to_string(),
        Value::BigInt(bytes) => return BigInt::from_signed_bytes_le(bytes).to_string(),
        Value::Float(bits) => number::float_repr(f64::from_bits(bits), &mut text),
        Value::Complex(real, imaginary) => {
            number::complex_repr(f64::from_bits(real), f64::from_bits(imaginary), &mut text)
        }
        Value::Str(bytes) => quote::repr_str(TextBuf::from_wtf8(bytes).unwrap_or_default().as_text(), &mut text),
        Value::Bytes(bytes) => quote::repr_bytes(bytes, &mut text),
        Value::Ellipsis | Value::Slice(_) => text.push_str("..."),
        Value::Tuple([only]) => return format!("({},)", repr(*only)),
        Value::Tuple(items) => return format!("({})", listed(items)),
        Value::FrozenSet([]) => text.push_str("frozenset()"),
        Value::FrozenSet(items) => return format!("frozenset({{{}}})", listed(items)),
    }
    text.to_string()
}

fn level_of(expression: &Expr) -> u8 {
    match expression {
        Expr::Tuple(tuple) if !tuple.is_empty() => level::TUPLE,
        Expr::Named(_) => level::TUPLE,
        Expr::Lambda(_) | Expr::If(_) => level::TEST,
        Expr::BoolOp(boolean) if boolean.op == BoolOp::Or => level::OR,
        Expr::BoolOp(_) => level::AND,
        Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => level::NOT,
        Expr::UnaryOp(_) => level::FACTOR,
        Expr::Compare(_) => level::COMPARISON,
        Expr::BinOp(binary) => match binary.op {
            Operator::BitOr => level::BIT_OR,
            Operator::BitXor => level::BIT_XOR,
            Operator::BitAnd => level::BIT_AND,
            Operator::LShift | Operator::RShift => level::SHIFT,
            Operator::Add | Operator::Sub => level::SUM,
            Operator::Mult | Operator::MatMult | Operator::Div | Operator::Mod | Operator::FloorDiv => level::TERM,
            Operator::Pow => level::POWER,
        },
        Expr::Await(_) => level::AWAIT,
        _ => level::ATOM,
    }
}

struct Unparser<'a, 'shared> {
    context: &'shared Context<'a>,
    analysis: &'shared Analysis<'a>,
    text: String,
}

impl<'a> Unparser<'a, '_> {
    fn write(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Writes an expression, in parentheses if it binds less tightly than `required`.
    fn expression(&mut self, expression: &'a Expr, required: u8) {
        let own = level_of(expression);
        self.write(if own < required { "(" } else { "" });
        with_stack(|| self.bare(expression, own));
        self.write(if own < required { ")" } else { "" });
    }

    fn after(&mut self, prefix: &str, expression: &'a Expr, required: u8) {
        self.write(prefix);
        self.expression(expression, required);
    }

    fn separated(&mut self, items: &'a [Expr], separator: &str, required: u8) {
        for (index, item) in items.iter().enumerate() {
            self.after(if index == 0 { "" } else { separator }, item, required);
        }
    }

    fn enclosed(&mut self, open: &str, close: &str, contents: impl FnOnce(&mut Self)) {
        self.write(open);
        contents(self);
        self.write(close);
    }

    /// Writes a comma unless nothing has been written since `start`.
    fn comma(&mut self, start: usize) {
        self.write(if self.text.len() > start { ", " } else { "" });
    }

    fn bare(&mut self, expression: &'a Expr, own: u8) {
        match expression {
            Expr::Name(name) => self.write(&name.id),
            Expr::BoolOp(boolean) => self.separated(&boolean.values, &format!(" {} ", boolean.op), own + 1),
            Expr::BinOp(binary) => {
                let groups_right = u8::from(binary.op == Operator::Pow);
                self.expression(&binary.left, own + groups_right);
                self.after(&format!(" {} ", binary.op), &binary.right, own + 1 - groups_right);
            }
            Expr::UnaryOp(unary) => {
                self.after(if own == level::NOT { "not " } else { unary.op.as_str() }, &unary.operand, own)
            }
            Expr::Compare(comparison) => {
                self.expression(&comparison.left, own + 1);
                for (operator, right) in comparison.ops.iter().zip(&comparison.comparators) {
                    self.after(&format!(" {operator} "), right, own + 1);
                }
            }
            Expr::If(choice) => {
                self.expression(&choice.body, own + 1);
                self.after(" if ", &choice.test, own + 1);
                self.after(" else ", &choice.orelse, own);
            }
            Expr::Lambda(lambda) => {
                self.write("lambda");
                lambda.parameters.iter().for_each(|parameters| self.parameters(parameters));
                self.after(": ", &lambda.body, own);
            }
            Expr::Named(named) => {
                self.expression(&named.target, level::ATOM);
                self.after(" := ", &named.value, level::ATOM);
            }
            Expr::Tuple(tuple) => {
                self.separated(&tuple.elts, ", ", level::TEST);
                self.write(["()", ","].get(tuple.len()).unwrap_or(&""));
            }
            Expr::List(list) => self.enclosed("[", "]", |this| this.separated(&list.elts, ", ", level::TEST)),
            Expr::Set(set) => self.enclosed("{", "}", |this| this.separated(&set.elts, ", ", level::TEST)),
            Expr::Dict(dict) => self.enclosed("{", "}", |this| {
                for (index, item) in dict.iter().enumerate() {
                    this.write(if index == 0 { "" } else { ", " });
                    this.entry(item.key.as_ref(), &item.value);
                }
            }),
            Expr::ListComp(list) => self.enclosed("[", "]", |this| this.comprehension(&list.elt, &list.generators)),
            Expr::SetComp(set) => self.enclosed("{", "}", |this| this.comprehension(&set.elt, &set.generators)),
            Expr::Generator(items) => self.enclosed("(", ")", |this| this.comprehension(&items.elt, &items.generators)),
            Expr::DictComp(dict) => self.enclosed("{", "}", |this| {
                this.entry(dict.key.as_deref(), &dict.value);
                this.clauses(&dict.generators);
            }),
            Expr::Await(awaited) => self.after("await ", &awaited.value, level::ATOM),
            Expr::Yield(yielded) => self.enclosed("(yield", ")", |this| {
                yielded.value.iter().for_each(|value| this.after(" ", value, level::TEST));
            }),
            Expr::YieldFrom(yielded) => {
                self.enclosed("(yield from ", ")", |this| this.expression(&yielded.value, level::TEST))
            }
            Expr::Call(call) => self.call(call),
            Expr::Attribute(attribute) => {
                self.expression(&attribute.value, level::ATOM);
                let is_integer = attribute.value.as_number_literal_expr().is_some_and(|number| number.value.is_int());
                self.write(if is_integer { " ." } else { "." });
                self.write(&attribute.attr);
            }
            Expr::Subscript(subscript) => {
                self.expression(&subscript.value, level::ATOM);
                self.enclosed("[", "]", |this| this.expression(&subscript.slice, level::TUPLE));
            }
            Expr::Starred(starred) => self.after("*", &starred.value, level::BIT_OR),
            Expr::Slice(slice) => {
                slice.lower.iter().for_each(|lower| self.expression(lower, level::TEST));
                self.write(":");
                slice.upper.iter().for_each(|upper| self.expression(upper, level::TEST));
                slice.step.iter().for_each(|step| self.after(":", step, level::TEST));
            }
            Expr::FString(string) => self.interpolated("f", &interpolated::f_string(self.context, string)),
            Expr::TString(string) => self.interpolated("t", &interpolated::t_string(self.context, string)),
            _ => self.literal(expression),
        }
    }

    fn literal(&mut self, literal: &Expr) {
        let text = self.analysis.constant(literal).map(repr).unwrap_or_default();
        match literal {
            Expr::NumberLiteral(_) => return self.write(&text.replace("inf", "1e309")),
            Expr::StringLiteral(string) if string.value.is_unicode() => self.write("u"),
            _ => {}
        }
        self.write(&text);
    }

    fn entry(&mut self, key: Option<&'a Expr>, value: &'a Expr) {
        let Some(key) = key else { return self.after("**", value, level::BIT_OR) };
        self.expression(key, level::TEST);
        self.after(": ", value, level::TEST);
    }

    fn comprehension(&mut self, element: &'a Expr, clauses: &'a [ast::Comprehension]) {
        self.expression(element, level::TEST);
        self.clauses(clauses);
    }

    fn clauses(&mut self, clauses: &'a [ast::Comprehension]) {
        for clause in clauses {
            self.after(if clause.is_async { " async for " } else { " for " }, &clause.target, level::TUPLE);
            self.after(" in ", &clause.iter, level::OR);
            clause.ifs.iter().for_each(|condition| self.after(" if ", condition, level::OR));
        }
    }

    fn call(&mut self, call: &'a ast::ExprCall) {
        self.expression(&call.func, level::ATOM);
        if let ([only @ Expr::Generator(_)], []) = (&*call.arguments.args, &*call.arguments.keywords) {
            return self.expression(only, level::ATOM);
        }
        self.enclosed("(", ")", |this| {
            let start = this.text.len();
            this.separated(&call.arguments.args, ", ", level::TEST);
            for keyword in &call.arguments.keywords {
                this.comma(start);
                this.after(
                    &keyword.arg.as_ref().map_or("**".to_owned(), |name| format!("{name}=")),
                    &keyword.value,
                    level::TEST,
                );
            }
        });
    }

    fn parameters(&mut self, parameters: &'a ast::Parameters) {
        self.write(if parameters.posonlyargs.is_empty() && parameters.args.is_empty() { "" } else { " " });
        let start = self.text.len();
        let named = |this: &mut Self, parameters: &'a [ast::ParameterWithDefault]| {
            for parameter in parameters {
                this.comma(start);
                this.write(parameter.name());
                parameter.default.iter().for_each(|default| this.after("=", default, level::TEST));
            }
        };
        named(self, &parameters.posonlyargs);
        self.write(if parameters.posonlyargs.is_empty() { "" } else { ", /" });
        named(self, &parameters.args);
        if parameters.vararg.is_some() || !parameters.kwonlyargs.is_empty() {
            self.comma(start);
            self.write("*");
            parameters.vararg.iter().for_each(|rest| self.write(&rest.name));
        }
        named(self, &parameters.kwonlyargs);
        if let Some(rest) = &parameters.kwarg {
            self.comma(start);
            self.write(&format!("**{}", rest.name));
        }
    }

    fn interpolated(&mut self, prefix: &str, pieces: &[Piece<'a>]) {
        let mut body = Vec::new();
        self.pieces(pieces, prefix == "t", &mut body);
        self.write(prefix);
        self.write(&repr(Value::Str(&body)));
    }

    fn pieces(&self, pieces: &[Piece<'a>], is_template: bool, body: &mut Vec<u8>) {
        for piece in pieces {
            let field = match piece {
                Piece::Field(field) => field,
                Piece::Text(text, _) => {
                    body.extend(
                        text.iter().flat_map(|&byte| std::iter::repeat_n(byte, 1 + usize::from(b"{}".contains(&byte)))),
                    );
                    continue;
                }
            };
            let mut value = Unparser { text: String::new(), ..*self };
            match is_template {
                true => match field.text(self.context) {
                    Value::Str(text) => value.write(&String::from_utf8_lossy(text)),
                    other => value.write(&repr(other)),
                },
                false => value.expression(field.value, level::OR),
            }
            body.extend(if value.text.starts_with('{') { "{ " } else { "{" }.bytes().chain(value.text.bytes()));
            if field.conversion != Conversion::None {
                body.extend("!".bytes().chain(field.conversion.text().bytes()));
            }
            if field.specification.is_some() {
                body.push(b':');
                with_stack(|| self.pieces(&field.specification(self.context), false, body));
            }
            body.push(b'}');
        }
    }
}
