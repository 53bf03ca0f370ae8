//! Comparisons, and the expressions that choose what to evaluate: `and`, `or`, `not` and `if`.

use super::Generator;
use crate::analysis::may_rebind;
use crate::assemble::{Label, Operand, Register, take};
use crate::constant::Value;
use crate::with_stack;
use pyvm_opcodes::Opcode::{self, *};
use pyvm_opcodes::{CompareOp, NEGATED, Position};
use ruff_python_ast::{self as ast, BoolOp, CmpOp, Expr, UnaryOp};
use ruff_text_size::TextRange;

/// Where each arm of a choice sends its value.
#[derive(Clone, Copy)]
pub enum Sink {
    Register(Register),
    Return(Position),
}

/// The opcode that computes a comparison, the one that jumps on it, and the `x` of both.
fn test_of(operator: CmpOp) -> (Opcode, Opcode, u8) {
    let rich = |operator: CompareOp| (COMPARE_OP, JUMP_IF_COMPARE, operator as u8);
    match operator {
        CmpOp::Eq => rich(CompareOp::Eq),
        CmpOp::NotEq => rich(CompareOp::Ne),
        CmpOp::Lt => rich(CompareOp::Lt),
        CmpOp::LtE => rich(CompareOp::Le),
        CmpOp::Gt => rich(CompareOp::Gt),
        CmpOp::GtE => rich(CompareOp::Ge),
        CmpOp::Is => (IS_OP, JUMP_IF_IS, 0),
        CmpOp::IsNot => (IS_OP, JUMP_IF_IS, NEGATED),
        CmpOp::In => (CONTAINS_OP, JUMP_IF_CONTAINS, 0),
        CmpOp::NotIn => (CONTAINS_OP, JUMP_IF_CONTAINS, NEGATED),
    }
}

/// The `x` of a jump that is taken when its test gives `truth`.
fn when(truth: bool) -> u8 {
    if truth { 0 } else { NEGATED }
}

/// Whether the value is always `True` or `False`.
pub fn gives_bool(expression: &Expr) -> bool {
    match expression {
        Expr::Compare(comparison) => matches!(*comparison.ops, [CmpOp::Is | CmpOp::IsNot | CmpOp::In | CmpOp::NotIn]),
        Expr::UnaryOp(unary) => unary.op == UnaryOp::Not,
        _ => false,
    }
}

impl<'a> Generator<'a> {
    /// Jumps to `target` if the truth of the expression is `truth`.
    pub fn branch(&mut self, test: &'a Expr, truth: bool, target: Label) {
        if let Some(value) = self.analysis.constant(test) {
            self.at(test);
            return if value.is_true() == truth { self.code.jump(target) } else { self.mark_line() };
        }
        let top = self.code.top;
        with_stack(|| match test {
            Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => self.branch(&unary.operand, !truth, target),
            Expr::Compare(comparison) => self.branch_on_comparison(comparison, truth, target),
            Expr::BoolOp(boolean) => {
                let Some((last, others)) = boolean.values.split_last() else { return };
                let (decisive, end) = (boolean.op == BoolOp::Or, self.code.label());
                others
                    .iter()
                    .for_each(|value| self.branch(value, decisive, if decisive == truth { target } else { end }));
                self.branch(last, truth, target);
                self.code.place(end);
            }
            Expr::If(choice) => {
                let (otherwise, end) = (self.code.label(), self.code.label());
                self.branch(&choice.test, false, otherwise);
                self.branch(&choice.body, truth, target);
                self.code.jump_quietly(end);
                self.code.place(otherwise);
                self.branch(&choice.orelse, truth, target);
                self.code.place(end);
            }
            _ => {
                let value = self.operand(test);
                self.at(test);
                self.code.jump_if(JUMP_IF_TRUE, when(truth), value, 0, target);
            }
        });
        self.code.top = top;
    }

    /// The operand to the right of the operator `index`, which the next operator may use too.
    fn comparator(&mut self, comparison: &'a ast::ExprCompare, index: usize) -> Operand {
        let right = &comparison.comparators[index];
        match comparison.comparators.get(index + 1) {
            Some(next) => self.lasting_operand(right, may_rebind(next)),
            None if matches!(comparison.ops[index], CmpOp::In | CmpOp::NotIn) => self.collection_operand(right),
            None => self.operand(right),
        }
    }

    fn first_compared(&mut self, comparison: &'a ast::ExprCompare) -> Operand {
        self.lasting_operand(&comparison.left, comparison.comparators.first().is_some_and(may_rebind))
    }

    fn branch_on_comparison(&mut self, comparison: &'a ast::ExprCompare, truth: bool, target: Label) {
        let mut left = self.first_compared(comparison);
        if let ([operator @ (CmpOp::Is | CmpOp::IsNot)], [Expr::NoneLiteral(_)]) =
            (&*comparison.ops, &*comparison.comparators)
        {
            self.at(comparison);
            return self.code.jump_if(JUMP_IF_NONE, test_of(*operator).2 ^ when(truth), left, 0, target);
        }
        let end = self.code.label();
        let if_false = if truth { end } else { target };
        let mut early_exits = Vec::new();
        for (index, &operator) in comparison.ops.iter().enumerate() {
            let right = self.comparator(comparison, index);
            let (_, jump, x) = test_of(operator);
            self.at(comparison);
            if index + 1 == comparison.ops.len() {
                self.code.jump_if(jump, x ^ when(truth), left, right, target);
                break;
            }
            let mut exit = if_false;
            if right.is_taken() {
                exit = self.code.label();
                early_exits.push((exit, right));
            }
            self.code.jump_if(jump, x ^ NEGATED, left, right.borrowed(), exit);
            left = right;
        }
        self.release_on_exits(&early_exits, end, if_false);
        self.code.place(end);
    }

    /// Goes on to `end`, past code in which each exit releases its operand and goes to `target`.
    fn release_on_exits(&mut self, exits: &[(Label, Operand)], end: Label, target: Label) {
        if !exits.is_empty() {
            self.code.jump(end);
        }
        for &(exit, operand) in exits {
            self.code.place(exit);
            self.release(operand);
            self.code.jump(target);
        }
    }

    /// The value of a comparison. Only one that [`gives_bool`] can be negated.
    pub fn comparison(&mut self, comparison: &'a ast::ExprCompare, is_negated: bool, dest: Register) {
        if let [operator] = *comparison.ops {
            let (left, right) = (self.first_compared(comparison), self.comparator(comparison, 0));
            let (opcode, _, x) = test_of(operator);
            self.at(comparison);
            return self.code.emit_with(opcode, x ^ when(!is_negated), dest, left, right);
        }
        let (result, end) = (self.code.allocate(), self.code.label());
        let mut left = self.first_compared(comparison);
        let mut early_exits = Vec::new();
        for (index, &operator) in comparison.ops.iter().enumerate() {
            let right = self.comparator(comparison, index);
            let (opcode, _, x) = test_of(operator);
            self.at(comparison);
            if index + 1 == comparison.ops.len() {
                self.code.emit_with(opcode, x, result, left, right);
                break;
            }
            let mut exit = end;
            if right.is_taken() {
                exit = self.code.label();
                early_exits.push((exit, right));
            }
            self.code.emit_with(opcode, x, result, left, right.borrowed());
            self.code.jump_if(JUMP_IF_TRUE, NEGATED, result, 0, exit);
            self.clear(result);
            left = right;
        }
        self.release_on_exits(&early_exits, end, end);
        self.code.place(end);
        self.move_to(dest, take(result));
    }

    /// Evaluates an expression and sends its value on, from each of its arms if it has several.
    pub fn deliver(&mut self, expression: &'a Expr, sink: Sink) {
        let top = self.code.top;
        match (expression, sink) {
            (Expr::If(choice), _) => with_stack(|| {
                let (otherwise, end) = (self.code.label(), self.code.label());
                self.branch(&choice.test, false, otherwise);
                self.deliver(&choice.body, sink);
                self.code.jump_quietly(end);
                self.code.place(otherwise);
                self.deliver(&choice.orelse, sink);
                self.code.place(end);
            }),
            (Expr::BoolOp(boolean), _) => with_stack(|| {
                let Some((last, others)) = boolean.values.split_last() else { return };
                let (decisive, end) = (boolean.op == BoolOp::Or, self.code.label());
                others.iter().for_each(|value| self.deliver_if(value, decisive, boolean.range, sink, end));
                self.deliver(last, sink);
                self.code.place(end);
            }),
            (_, Sink::Register(dest)) => self.evaluate(expression, dest),
            (_, Sink::Return(_)) => {
                let value = self.operand(expression);
                self.send(value, sink);
            }
        }
        self.code.top = top;
    }

    fn send(&mut self, value: Operand, sink: Sink) {
        match sink {
            Sink::Register(dest) => self.move_to(dest, value),
            Sink::Return(position) => {
                self.code.position = position;
                self.code.emit(RETURN_VALUE, value, 0, 0);
            }
        }
    }

    /// If the truth of the expression is `truth`, sends its value on and jumps to `end`. No value is tested twice.
    fn deliver_if(&mut self, expression: &'a Expr, truth: bool, whole: TextRange, sink: Sink, end: Label) {
        let (top, next) = (self.code.top, self.code.label());
        if let Some(value) = self.analysis.constant(expression) {
            if value.is_true() == truth {
                self.deliver(expression, sink);
                self.code.jump(end);
            }
        } else if let Expr::BoolOp(boolean) = expression
            && let Some((last, others)) = boolean.values.split_last()
        {
            with_stack(|| {
                let decisive = boolean.op == BoolOp::Or;
                for value in others {
                    if decisive == truth {
                        self.deliver_if(value, truth, boolean.range, sink, end);
                    } else {
                        self.branch(value, decisive, next);
                    }
                }
                self.deliver_if(last, truth, whole, sink, end);
            });
        } else if gives_bool(expression) {
            self.branch(expression, !truth, next);
            let value = self.constant(Value::Bool(truth));
            self.send(value, sink);
            self.code.jump(end);
        } else {
            let value = self.operand(expression);
            self.at(whole);
            if matches!(sink, Sink::Register(dest) if dest == value.index) {
                self.code.jump_if(JUMP_IF_TRUE, when(truth), value.borrowed(), 0, end);
            } else {
                let position = self.code.position;
                self.code.jump_if(JUMP_IF_TRUE, when(!truth), value.borrowed(), 0, next);
                self.send(value, sink);
                self.code.jump(end);
                self.code.position = position;
            }
            self.code.place(next);
            self.release(value);
            self.code.top = top;
            return;
        }
        self.code.place(next);
        self.code.top = top;
    }
}
