//! Operators, and the jumps that test them.

use super::{Cx, Flow, Then, bad_bytecode, enter_special};
use crate::interpreter::context::Words;
use crate::interpreter::flow::At;
use crate::interpreter::operand::Operand;
use crate::interpreter::typed::conditions as quick;
use crate::prelude::*;
use pyvm_opcodes::{IN_PLACE, Opcode, UnaryOp};

/// The operator of a `BINARY_OP`, and whether it is in place.
#[inline(always)]
pub fn binary_operator(cx: Cx) -> (BinaryOp, bool) {
    (BinaryOp::from_x(cx.x()).unwrap_or(BinaryOp::Add), cx.x() & IN_PLACE != 0)
}

#[inline(always)]
pub fn comparison(cx: Cx) -> CompareOp {
    CompareOp::from_x(cx.x()).unwrap_or(CompareOp::Eq)
}

/// Whether the left operand's method is the first to be tried, whatever the right one's class defines.
#[inline]
pub fn left_goes_first(lhs: &Value, rhs: &Value) -> bool {
    lhs.class() == rhs.class() || !rhs.class().is_subtype(lhs.class())
}

/// The left operand's method that a `BINARY_OP` tries first.
pub fn first_method(cx: Cx, thread: &Thread) -> Special {
    let (op, in_place) = binary_operator(cx);
    if in_place && cx.b.class().has_special(thread, Special::in_place(op)) {
        Special::in_place(op)
    } else {
        Special::binary(op)
    }
}

#[inline(always)]
pub fn binary(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    if cx.b.class().has(crate::class::TypeFlags::HEAP)
        && left_goes_first(&cx.b, &cx.c)
        && let Some(entered) = enter_special(cx, thread, first_method(cx, thread), &cx.b, [&cx.c], Then::Operate)
    {
        return entered;
    }
    let (op, in_place) = binary_operator(cx);
    Ok(cx.store(if in_place {
        ops::in_place(thread, op, &cx.b, &cx.c)
    } else {
        ops::binary(thread, op, &cx.b, &cx.c)
    }?))
}

#[inline(always)]
pub fn unary(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let op = UnaryOp::from_x(cx.x()).ok_or_else(|| bad_bytecode(thread))?;
    Ok(cx.store(ops::unary(thread, op, &cx.b)?))
}

#[inline(always)]
fn enter_comparison(cx: Cx, thread: &mut Thread, lhs: Operand, rhs: Operand) -> Option<PyResult<Flow>> {
    let is_plain_tuple = || lhs.class().is_known_to_inherit(Special::compare(comparison(cx)), Tuple::class());
    let may_be_python =
        lhs.class().has(crate::class::TypeFlags::HEAP) && !is_plain_tuple() && left_goes_first(&lhs, &rhs);
    if may_be_python {
        enter_special(cx, thread, Special::compare(comparison(cx)), &lhs, [&rhs], Then::Operate)
    } else {
        None
    }
}

#[inline(always)]
pub fn compare(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    enter_comparison(cx, thread, cx.b, cx.c).unwrap_or_else(
        #[inline(always)]
        || Ok(cx.store(ops::compare(thread, comparison(cx), &cx.b, &cx.c)?).right_first()),
    )
}

#[inline(always)]
pub fn jump_if_compare(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    enter_comparison(cx, thread, cx.a, cx.b).unwrap_or_else(
        #[inline(always)]
        || Ok(cx.branch(ops::compare_bool(thread, comparison(cx), &cx.a, &cx.b)? != cx.is_negated())),
    )
}

/// Completes the operator at `at`, given the result of the first method that it tried.
pub fn finish(at: At, thread: &mut Thread, mut result: Value) -> PyResult<Flow> {
    let family = at.ip.slot().op.get().family();
    let mut words = Words::default();
    let cx = Cx::of(&mut words, at, family);
    let (lhs, rhs) = if family == Opcode::JUMP_IF_COMPARE { (cx.a, cx.b) } else { (cx.b, cx.c) };
    if result.is_not_implemented() {
        result = match (family, binary_operator(cx)) {
            (Opcode::BINARY_OP, (op, in_place)) => {
                ops::operate(thread, op, in_place, &lhs, &rhs, Some(first_method(cx, thread)))?
            }
            _ => ops::compare_skipping(thread, comparison(cx), &lhs, &rhs, 1)?,
        };
    }
    Ok(match family {
        Opcode::JUMP_IF_COMPARE => cx.branch(ops::is_true(thread, &result)? != cx.is_negated()),
        Opcode::BINARY_OP => cx.store(result),
        _ => cx.store(result).right_first(),
    })
}

#[inline(always)]
pub fn is(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    quick::is(cx, thread).ok_or_else(|| bad_bytecode(thread))
}

#[inline(always)]
pub fn jump_if_is(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    quick::jump_if_is(cx, thread).ok_or_else(|| bad_bytecode(thread))
}

#[inline(always)]
pub fn jump_if_none(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    quick::jump_if_none(cx, thread).ok_or_else(|| bad_bytecode(thread))
}

#[inline(always)]
pub fn jump_if_true(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    Ok(cx.branch(ops::is_true(thread, &cx.a)? != cx.is_negated()))
}

#[inline(always)]
pub fn contains(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    Ok(cx.store(Value::from_bool(ops::contains(thread, &cx.c, &cx.b)? != cx.is_negated())).right_first())
}

#[inline(always)]
pub fn jump_if_contains(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    Ok(cx.branch(ops::contains(thread, &cx.b, &cx.a)? != cx.is_negated()))
}
