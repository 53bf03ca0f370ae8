//! Evaluating expressions into operands and registers.

use super::Generator;
use super::condition::Sink;
use crate::analysis::{may_rebind, symbol_of};
use crate::assemble::{Operand, Register, take};
use crate::constant::Value;
use crate::{interpolated, with_stack};
use pyvm_opcodes::Opcode::*;
use pyvm_opcodes::{BinaryOp, Intrinsic, LocalKind, UnaryOp};
use ruff_python_ast::{self as ast, Expr, Operator};
use ruff_text_size::{Ranged, TextRange};

/// The `x` of `GET_AWAITABLE`.
#[derive(Clone, Copy)]
pub enum Awaited {
    Expression = 0,
    Enter = 1,
    Exit = 2,
}

impl<'a> Generator<'a> {
    /// Evaluates an expression, unless it is a constant or a local, which are operands as they stand.
    pub fn operand(&mut self, expression: &'a Expr) -> Operand {
        if let Some(value) = self.analysis.constant(expression) {
            return self.constant(value);
        }
        if let Some(local) = self.as_local(expression) {
            self.check_bound(local, expression.range());
            return local.into();
        }
        if let Expr::Named(named) = expression
            && let Some(local) = self.as_local(&named.target)
        {
            self.evaluate(&named.value, local);
            return local.into();
        }
        if let Expr::FString(string) = expression
            && let Some(text) = self.fixed_text(string)
        {
            return self.constant(text);
        }
        take(self.push(expression))
    }

    /// An operand that keeps its value even if locals are rebound before it is used, should `is_at_risk` say so.
    pub fn lasting_operand(&mut self, expression: &'a Expr, is_at_risk: bool) -> Operand {
        let operand = self.operand(expression);
        // Nothing but its own comprehension can bind a hidden local.
        if is_at_risk && self.code.local_kind(operand).is_some_and(|kind| !kind.contains(LocalKind::HIDDEN)) {
            self.at(expression);
            return take(self.push_operand(operand));
        }
        operand
    }

    pub fn operands(&mut self, first: &'a Expr, second: &'a Expr) -> (Operand, Operand) {
        (self.lasting_operand(first, may_rebind(second)), self.operand(second))
    }

    pub fn operand_or_none(&mut self, expression: Option<&'a Expr>, is_at_risk: bool) -> Operand {
        match expression {
            Some(expression) => self.lasting_operand(expression, is_at_risk),
            None => self.constant(Value::None),
        }
    }

    /// Evaluates an expression into a new temporary.
    pub fn push(&mut self, expression: &'a Expr) -> Register {
        let dest = self.code.scratch();
        self.evaluate(expression, dest);
        self.code.allocate()
    }

    /// Evaluates an expression for its effects.
    pub fn discard(&mut self, expression: &'a Expr) {
        let top = self.code.top;
        let value = self.operand(expression);
        self.release(value);
        self.code.top = top;
    }

    pub fn evaluate(&mut self, expression: &'a Expr, dest: Register) {
        if let Some(value) = self.analysis.constant(expression) {
            self.at(expression);
            return self.load_constant(value, dest);
        }
        if let Expr::Name(name) = expression {
            return self.load(symbol_of(name), name.range, dest);
        }
        let top = self.code.top;
        with_stack(|| self.compound(expression, dest));
        self.code.top = top;
    }

    fn compound(&mut self, expression: &'a Expr, dest: Register) {
        match expression {
            Expr::Attribute(attribute) if self.load_from_super(attribute, LOAD_SUPER_ATTR, dest) => {}
            Expr::Attribute(attribute) => {
                let object = self.operand(&attribute.value);
                let name = self.at_attribute(attribute);
                self.code.emit(LOAD_ATTR, dest, object, name);
            }
            Expr::Call(call) => self.call(call, dest),
            Expr::Subscript(subscript) => {
                let (container, key) = self.operands(&subscript.value, &subscript.slice);
                self.at(subscript);
                self.code.emit(LOAD_SUBSCR, dest, container, key);
            }
            Expr::BinOp(binary) => self.binary(binary, dest),
            Expr::UnaryOp(unary) => self.unary(unary, dest),
            Expr::Compare(comparison) => self.comparison(comparison, false, dest),
            Expr::BoolOp(_) | Expr::If(_) => self.deliver(expression, Sink::Register(dest)),
            Expr::Slice(slice) => self.slice(slice, dest),
            Expr::Tuple(tuple) => self.tuple(&tuple.elts, tuple.range, dest),
            Expr::List(list) => self.list(&list.elts, list.range, dest),
            Expr::Set(set) => self.set(&set.elts, set.range, dest),
            Expr::Dict(dict) => self.dict(dict, dest),
            Expr::ListComp(_) | Expr::SetComp(_) | Expr::DictComp(_) => self.comprehension(expression, dest),
            Expr::Generator(generator) => self.generator_expression(expression, generator, generator.range, dest),
            Expr::Lambda(lambda) => self.lambda(lambda, dest),
            Expr::FString(string) => {
                self.joined_string(&interpolated::f_string(self.context, string), string.range, dest)
            }
            Expr::TString(string) => self.template(string, dest),
            Expr::Named(named) => {
                let value = match self.as_local(&named.target) {
                    Some(_) => self.operand(expression),
                    None => {
                        let value = self.operand(&named.value);
                        self.assign(&named.target, value.borrowed());
                        value
                    }
                };
                self.move_to(dest, value);
            }
            Expr::Yield(_) | Expr::YieldFrom(_) | Expr::Await(_) => {
                let result = self.suspension(expression);
                self.move_to(dest, take(result));
            }
            Expr::Starred(_) => self.context.error(expression, "can't use starred expression here"),
            _ => self.context.error(expression, "invalid syntax"),
        }
    }

    /// Moves to an attribute, or to just its name if that is on a later line. Gives the index of the name.
    pub fn at_attribute(&mut self, attribute: &'a ast::ExprAttribute) -> u32 {
        self.at_member(attribute, attribute.range);
        self.name_index(&attribute.attr)
    }

    /// Moves to `range`, which starts with `attribute`, leaving out the lines before the attribute's name.
    pub fn at_member(&mut self, attribute: &ast::ExprAttribute, range: TextRange) {
        self.at(range);
        let position = self.code.position;
        if position.line != position.end_line && position.line != self.line_of(&attribute.attr) {
            self.at(attribute.attr.range.cover_offset(range.end()));
        }
    }

    fn binary(&mut self, binary: &'a ast::ExprBinOp, dest: Register) {
        if let (Operator::Mod, Expr::Tuple(values)) = (binary.op, &*binary.right)
            && let Some(Value::Str(format)) = self.analysis.constant(&binary.left)
            && let Some(pieces) = interpolated::percent_format(self.context, format, &values.elts)
        {
            return self.joined_string(&pieces, binary.range, dest);
        }
        let (left, right) = self.operands(&binary.left, &binary.right);
        self.at(binary);
        self.code.emit_with(BINARY_OP, binary_operator(binary.op), dest, left, right);
    }

    fn unary(&mut self, unary: &'a ast::ExprUnaryOp, dest: Register) {
        let operator = match unary.op {
            ast::UnaryOp::Invert => UnaryOp::Invert,
            ast::UnaryOp::Not => UnaryOp::Not,
            ast::UnaryOp::UAdd => UnaryOp::Positive,
            ast::UnaryOp::USub => UnaryOp::Negative,
        };
        if let (UnaryOp::Not, Expr::Compare(comparison)) = (operator, &*unary.operand)
            && super::condition::gives_bool(&unary.operand)
        {
            return self.comparison(comparison, true, dest);
        }
        let operand = self.operand(&unary.operand);
        self.at(unary);
        self.code.emit_with(UNARY_OP, operator as u8, dest, operand, 0);
    }

    fn slice(&mut self, slice: &'a ast::ExprSlice, dest: Register) {
        let (lower, upper) = (slice.lower.as_deref(), slice.upper.as_deref());
        let Some(step) = &slice.step else {
            let lower = self.operand_or_none(lower, upper.is_some_and(may_rebind));
            let upper = self.operand_or_none(upper, false);
            self.at(slice);
            return self.code.emit(BUILD_SLICE, dest, lower, upper);
        };
        let first = self.code.top;
        for part in [lower, upper, Some(step)] {
            self.at(slice);
            match part {
                Some(part) => self.push(part),
                None => self.push_constant(Value::None),
            };
        }
        self.at(slice);
        self.intrinsic(Intrinsic::Slice, first, dest);
    }

    /// A `yield`, `yield from` or `await`. The result is in the first free temporary.
    fn suspension(&mut self, expression: &'a Expr) -> Register {
        let result = self.code.scratch();
        let value = match expression {
            Expr::YieldFrom(ast::ExprYieldFrom { value, .. }) | Expr::Await(ast::ExprAwait { value, .. }) => {
                Some(&**value)
            }
            _ => expression.as_yield_expr().and_then(|expression| expression.value.as_deref()),
        };
        let value = self.operand_or_none(value, false);
        self.at(expression);
        self.code.top = result;
        match expression {
            Expr::Yield(_) => self.yield_value(value),
            Expr::Await(_) => self.await_value(value, Awaited::Expression),
            _ => self.delegate(GET_YIELD_FROM_ITER, 0, value),
        }
        result
    }

    /// Yields, and leaves what is sent back in the first free temporary, which `value` may be.
    pub fn yield_value(&mut self, value: Operand) {
        let (result, saved) = (self.code.scratch(), self.outermost_saved_exception());
        self.code.emit_with(YIELD_VALUE, saved.is_some().into(), result, value, saved.unwrap_or(0));
    }

    /// Awaits, and leaves the result in the first free temporary, which `value` may be.
    pub fn await_value(&mut self, value: Operand, awaited: Awaited) {
        self.delegate(GET_AWAITABLE, awaited as u8, value);
    }

    /// Runs the iterator that `opcode` gets from `value`, and leaves its result in the first free temporary.
    pub fn delegate(&mut self, opcode: pyvm_opcodes::Opcode, x: u8, value: Operand) {
        let (result, saved) = (self.code.allocate_run(2), self.outermost_saved_exception());
        self.code.emit_with(opcode, x, result + 1, value, 0);
        self.code.emit_with(YIELD_FROM, saved.is_some().into(), result, result + 1, saved.unwrap_or(0));
        self.code.top = result;
    }
}

pub fn binary_operator(operator: Operator) -> u8 {
    let operator = match operator {
        Operator::Add => BinaryOp::Add,
        Operator::Sub => BinaryOp::Subtract,
        Operator::Mult => BinaryOp::Multiply,
        Operator::MatMult => BinaryOp::MatrixMultiply,
        Operator::Div => BinaryOp::TrueDivide,
        Operator::Mod => BinaryOp::Remainder,
        Operator::Pow => BinaryOp::Power,
        Operator::LShift => BinaryOp::ShiftLeft,
        Operator::RShift => BinaryOp::ShiftRight,
        Operator::BitOr => BinaryOp::Or,
        Operator::BitXor => BinaryOp::Xor,
        Operator::BitAnd => BinaryOp::And,
        Operator::FloorDiv => BinaryOp::FloorDivide,
    };
    operator as u8
}
