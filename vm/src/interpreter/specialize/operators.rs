//! Specializing operators, tests, subscripts and loops.

use super::{Choice, Cx, NO_CLASS, Op, Refusal, remember, remember_method, version_of};
use crate::interpreter::frame::Then;
use crate::interpreter::generic::attributes::context_special;
use crate::interpreter::generic::operators::{binary_operator, comparison as comparison_of, first_method};
use crate::interpreter::typed::containers::{plainly_holds, same_key};
use crate::interpreter::typed::slices::plain_bounds;
use crate::native::Native;
use crate::prelude::*;
use crate::types::dict::{DictKeyIterator, DictValueIterator};
use crate::types::set::SetIterator;
use crate::types::str::AsciiIterator;
use crate::types::{ByteArray, Set};
use crate::types::{DictItemIterator, Enumerate, Function, Generator, ListIterator, RangeIterator, TupleIterator, Zip};
use pyvm_opcodes::{Access, Conversion, Field, Opcode};
use std::cmp::Ordering;

/// A site that has been specialized this often takes whatever form covers the most.
const RESTLESS: u8 = 2;

#[derive(Clone, Copy, PartialEq)]
enum Numbers {
    Ints,
    Floats,
    Mixed,
}

fn unboxed(lhs: &Value, rhs: &Value) -> Option<Numbers> {
    (!lhs.word().is_pointer() && !rhs.word().is_pointer()).then(|| match (lhs.as_small_int(), rhs.as_small_int()) {
        (Some(_), Some(_)) => Numbers::Ints,
        (None, None) => Numbers::Floats,
        _ => Numbers::Mixed,
    })
}

pub(super) fn binary(cx: Cx, thread: &Thread, attempts: u8) -> Choice {
    let op = binary_operator(cx).0;
    let (ints, floats, mixed) = match op {
        BinaryOp::Add => (Op::ADD_INT, Op::ADD_FLOAT, Op::ADD_NUMBER),
        BinaryOp::Subtract => (Op::SUBTRACT_INT, Op::SUBTRACT_FLOAT, Op::SUBTRACT_NUMBER),
        BinaryOp::Multiply => (Op::MULTIPLY_INT, Op::MULTIPLY_FLOAT, Op::MULTIPLY_NUMBER),
        BinaryOp::TrueDivide => (Op::DIVIDE_INT, Op::DIVIDE_FLOAT, Op::DIVIDE_NUMBER),
        _ => {
            let ints = match op {
                BinaryOp::FloorDivide => Op::FLOOR_DIVIDE_INT,
                BinaryOp::Remainder => Op::REMAINDER_INT,
                BinaryOp::ShiftLeft => Op::SHIFT_LEFT_INT,
                BinaryOp::ShiftRight => Op::SHIFT_RIGHT_INT,
                BinaryOp::And => Op::AND_INT,
                BinaryOp::Or => Op::OR_INT,
                BinaryOp::Xor => Op::XOR_INT,
                _ => Op::BINARY_OP_NUMERIC,
            };
            (ints, Op::BINARY_OP_NUMERIC, Op::BINARY_OP_NUMERIC)
        }
    };
    let is_number = |value: &Value| value.class().is::<Int>() || value.class().is::<Float>();
    let counts = |total: &Value, truth: &Value| total.class().is::<Int>() && truth.as_bool().is_some();
    // The outlined form never misses on a number, so a site that has an inline one keeps it, and takes its misses.
    let current = cx.slot().op.get();
    match unboxed(&cx.b, &cx.c) {
        Some(_) if attempts >= RESTLESS && mixed != Op::BINARY_OP_NUMERIC => Ok(mixed),
        Some(Numbers::Ints) => Ok(ints),
        Some(_) if op == BinaryOp::Power && attempts < RESTLESS => Ok(Op::POWER_FLOAT),
        Some(Numbers::Floats) => Ok(floats),
        Some(Numbers::Mixed) => Ok(mixed),
        None if is_number(&cx.b) && is_number(&cx.c) || counts(&cx.b, &cx.c) || counts(&cx.c, &cx.b) => {
            Ok(if [ints, floats, mixed].contains(&current) { current } else { Op::BINARY_OP_NUMERIC })
        }
        None if op == BinaryOp::Add && cx.b.class().is::<Str>() && cx.c.class().is::<Str>() => Ok(Op::APPEND_STR),
        None if binary_operator(cx) == (BinaryOp::Add, false)
            && cx.b.class().is::<List>()
            && cx.c.class().is::<List>() =>
        {
            Ok(Op::CONCATENATE_LISTS)
        }
        // A sequence times a sequence is an error that only the generic form words rightly.
        None => special_method(cx, thread, first_method(cx, thread), Op::BINARY_OP_PY, None).or_else(|refusal| {
            if op == BinaryOp::Multiply {
                Err(refusal)
            } else {
                natively(cx, thread, Op::BINARY_OP_NATIVE, first_method(cx, thread), &cx.b, &cx.c)
            }
        }),
    }
}

/// Caches a special method of `b`'s class, for the instruction that suits what it is written in.
fn special_method(cx: Cx, thread: &Thread, which: Special, in_python: Op, in_rust: Option<Op>) -> Choice {
    let method = cx.b.class().special(thread, which).ok_or(Refusal::OperandTypes)?;
    let is_native = method.downcast::<Native>().is_some_and(|native| native.is_unbound_method());
    let op = if method.class().is::<Function>() { Some(in_python) } else { in_rust.filter(|_| is_native) };
    remember_method(cx, thread, op.ok_or(Refusal::OperandTypes)?, cx.b.class(), &method)
}

/// A bit for each of less, equal and greater, set where the instruction's test passes.
fn outcomes(cx: Cx) -> u64 {
    let passes = |ordering| u64::from(ops::holds(comparison_of(cx), ordering) != cx.is_negated());
    passes(Ordering::Less) | passes(Ordering::Equal) << 1 | passes(Ordering::Greater) << 2
}

pub(super) fn comparison(cx: Cx, thread: &Thread) -> Choice {
    match unboxed(&cx.b, &cx.c) {
        Some(_) => remember(cx, Op::COMPARE_NUMBER, 0, outcomes(cx)),
        None => equality(cx, thread, Op::COMPARE_EQ_OBJECT, &cx.b, &cx.c),
    }
}

pub(super) fn comparing_jump(cx: Cx, thread: &Thread, attempts: u8) -> Choice {
    let op = match (unboxed(&cx.a, &cx.b), outcomes(cx)) {
        (None, _) => {
            let natively =
                |_| natively(cx, thread, Op::JUMP_IF_COMPARE_NATIVE, Special::compare(comparison_of(cx)), &cx.a, &cx.b);
            return equality(cx, thread, Op::JUMP_IF_EQ_OBJECT, &cx.a, &cx.b).or_else(natively);
        }
        _ if attempts >= RESTLESS => Op::JUMP_IF_COMPARE_NUMBER,
        (Some(Numbers::Ints), 0b001) => Op::JUMP_IF_LT_INT,
        (Some(Numbers::Ints), 0b011) => Op::JUMP_IF_LE_INT,
        (Some(Numbers::Ints), 0b010) => Op::JUMP_IF_EQ_INT,
        (Some(Numbers::Ints), 0b101) => Op::JUMP_IF_NE_INT,
        (Some(Numbers::Ints), 0b100) => Op::JUMP_IF_GT_INT,
        (Some(Numbers::Ints), 0b110) => Op::JUMP_IF_GE_INT,
        (Some(Numbers::Floats), 0b001) => Op::JUMP_IF_LT_FLOAT,
        (Some(Numbers::Floats), 0b011) => Op::JUMP_IF_LE_FLOAT,
        (Some(Numbers::Floats), 0b100) => Op::JUMP_IF_GT_FLOAT,
        (Some(Numbers::Floats), 0b110) => Op::JUMP_IF_GE_FLOAT,
        _ => Op::JUMP_IF_COMPARE_NUMBER,
    };
    remember(cx, op, 0, outcomes(cx))
}

/// `op`, for an `==` or `!=` between strings, or between `None` and instances of classes that compare by identity.
fn equality(cx: Cx, thread: &Thread, op: Op, lhs: &Value, rhs: &Value) -> Choice {
    // A static class has no shortcuts, so the site can know of only one.
    let mut version = NO_CLASS;
    let mut by_identity = |operand: &Value| {
        let class = operand.class();
        let inherits = [Special::Eq, Special::Ne].iter().all(|&method| class.inherits(thread, method, Object::class()));
        match class.own_shortcuts(thread) {
            _ if operand.is_none() || !inherits => return operand.is_none(),
            Some(shortcuts) => shortcuts.compares_by_identity.set(true),
            None => version = version_of(thread, class).unwrap_or(NO_CLASS),
        }
        true
    };
    let are_strings = [lhs, rhs].iter().all(|operand| operand.class().is::<Str>() || operand.is_none());
    if !matches!(outcomes(cx), 0b010 | 0b101) || !(are_strings || by_identity(lhs) && by_identity(rhs)) {
        return Err(Refusal::OperandTypes);
    }
    remember(cx, op, version, outcomes(cx) >> 1 & 1)
}

/// `op`, for a native operator method on two instances of one built-in class that is not a number's.
fn natively(cx: Cx, thread: &Thread, op: Op, which: Special, lhs: &Value, rhs: &Value) -> Choice {
    let class = lhs.class();
    let suits =
        class == rhs.class() && !class.has(crate::class::TypeFlags::HEAP) && !class.is::<Int>() && !class.is::<Float>();
    let method = class.special(thread, which).filter(|method| suits && method.downcast::<Native>().is_some());
    remember_method(cx, thread, op, class, &method.ok_or(Refusal::OperandTypes)?)
}

pub(super) fn truth(cx: Cx, thread: &Thread) -> Choice {
    let class = cx.a.class();
    if !class.has_special(thread, Special::Bool) && !class.has_special(thread, Special::Len) {
        class.own_shortcuts(thread).into_iter().for_each(|shortcuts| shortcuts.is_always_true.set(true));
        return remember(cx, Op::JUMP_IF_TRUE_OBJECT, version_of(thread, class)?, 0);
    }
    ops::plain_truth(thread, &cx.a)
        .ok_or(Refusal::OperandTypes)
        .and_then(|_| remember(cx, Op::JUMP_IF_TRUE_OBJECT, NO_CLASS, 0))
}

pub(super) fn membership(cx: Cx, thread: &Thread) -> Op {
    if same_key(thread, &cx.b, &cx.a).is_some() {
        Op::JUMP_IF_IN_DICT
    } else if cx.b.downcast::<Set>().is_some_and(|set| set.holds_same(thread, &cx.a).is_some()) {
        Op::JUMP_IF_IN_SET
    } else if plainly_holds(thread, &cx.b, &cx.a).is_some() {
        Op::JUMP_IF_IN_SEQUENCE
    } else {
        Op::JUMP_IF_IN_ANY
    }
}

pub(super) fn iterable(cx: Cx, thread: &Thread, op: Op) -> Choice {
    special_method(cx, thread, Special::Iter, op, None)
}

pub(super) fn formatting(cx: Cx) -> Choice {
    let is_bare = cx.c.marked && cx.c.exact::<Str>().is_some_and(|spec| spec.is_empty());
    let keeps_text = matches!(Conversion::from_x(cx.x()), Some(Conversion::None | Conversion::Str));
    if is_bare && keeps_text && cx.b.class().is::<Str>() { Ok(Op::FORMAT_STR) } else { Err(Refusal::OperandTypes) }
}

pub(super) fn context_method(cx: Cx, thread: &Thread) -> Choice {
    let method =
        cx.b.class().special(thread, context_special(cx)).filter(ops::takes_receiver).ok_or(Refusal::Descriptor)?;
    remember_method(cx, thread, Op::LOAD_SPECIAL_CACHED, cx.b.class(), &method)
}

pub(super) fn yielding(cx: Cx) -> Choice {
    match cx.at.frame.then() {
        Then::Drain if cx.x() == 0 => Ok(Op::YIELD_TO_SINK),
        Then::Loop | Then::Suspend if cx.x() == 0 => Ok(Op::YIELD_VALUE_FAST),
        Then::Delegate if cx.x() == 0 => Ok(Op::YIELD_THROUGH),
        _ => Err(Refusal::OperandTypes),
    }
}

pub(super) fn load_item(cx: Cx, thread: &Thread) -> Choice {
    match (cx.b.class(), cx.c.as_small_int().is_some()) {
        (class, true) if class.is::<List>() => Ok(Op::LOAD_SUBSCR_LIST),
        (class, true) if class.is::<Tuple>() => Ok(Op::LOAD_SUBSCR_TUPLE),
        (class, true) if class.is::<Str>() => Ok(Op::LOAD_SUBSCR_STR),
        (class, true) if class.is::<Bytes>() => Ok(Op::LOAD_SUBSCR_BYTES),
        (class, true) if class.is::<ByteArray>() => Ok(Op::LOAD_SUBSCR_BYTEARRAY),
        (class, _)
            if plain_bounds(&cx.c).is_some_and(|bounds| {
                class.is::<List>() || class.is::<Tuple>() || class.is::<Str>() && bounds.step == 1
            }) =>
        {
            Ok(Op::LOAD_SUBSCR_SLICE)
        }
        _ if same_key(thread, &cx.b, &cx.c).flatten().is_some() => Ok(Op::LOAD_SUBSCR_DICT_SAME),
        (class, _) if class.is::<Dict>() => Ok(Op::LOAD_SUBSCR_DICT),
        _ => special_method(cx, thread, Special::GetItem, Op::LOAD_SUBSCR_PY, Some(Op::LOAD_SUBSCR_NATIVE)),
    }
}

pub(super) fn store_item(cx: Cx, thread: &Thread) -> Choice {
    match cx.b.class() {
        class if class.is::<List>() && cx.c.as_small_int().is_some() => Ok(Op::STORE_SUBSCR_LIST),
        class if class.is::<ByteArray>() && cx.c.as_small_int().is_some() => Ok(Op::STORE_SUBSCR_BYTEARRAY),
        class
            if class.is::<List>()
                && cx.a.class() == class
                && plain_bounds(&cx.c).is_some_and(|bounds| bounds.step == 1) =>
        {
            Ok(Op::STORE_SUBSCR_SLICE)
        }
        _ if same_key(thread, &cx.b, &cx.c).flatten().is_some() => Ok(Op::STORE_SUBSCR_DICT_SAME),
        class if class.is::<Dict>() => Ok(Op::STORE_SUBSCR_DICT),
        _ => special_method(cx, thread, Special::SetItem, Op::STORE_SUBSCR_PY, Some(Op::STORE_SUBSCR_NATIVE)),
    }
}

pub(super) fn iteration(cx: Cx, thread: &Thread) -> Choice {
    let routine = cx.at.frame.routine();
    let first = routine.body.instructions[routine.index_of(cx.at.ip.target())];
    let unpacks_item =
        first.opcode == Opcode::UNPACK_PAIR && first.access(Field::C) == Access::Take && first.c as usize == cx.a.index;
    let gives_pairs = |class: &Type| class.is::<Enumerate>() || cx.b.exact::<Zip>().is_some_and(|zip| zip.width() == 2);
    match cx.b.class() {
        class if class.is::<ListIterator>() => Ok(Op::FOR_ITER_LIST),
        class if class.is::<TupleIterator>() => Ok(Op::FOR_ITER_TUPLE),
        class if class.is::<RangeIterator>() => Ok(Op::FOR_ITER_RANGE),
        class if class.is::<Generator>() => Ok(Op::FOR_ITER_GENERATOR),
        class
            if unpacks_item
                && (class.is::<DictItemIterator>()
                    || cx.b.exact::<Enumerate>().is_some_and(|items| items.can_step())) =>
        {
            Ok(Op::FOR_ITER_ENUMERATE)
        }
        class if unpacks_item && gives_pairs(class) => Ok(Op::FOR_ITER_PAIRS),
        class => {
            let next = class.special(thread, Special::Next).filter(|_| ops::native_next(thread, class).is_some());
            let op = match class {
                _ if class.is::<SetIterator>() => Op::FOR_ITER_SET,
                _ if class.is::<AsciiIterator>() => Op::FOR_ITER_STR,
                _ if class.is::<DictKeyIterator>() || class.is::<DictValueIterator>() => Op::FOR_ITER_DICT,
                _ => Op::FOR_ITER_NATIVE,
            };
            remember_method(cx, thread, op, class, &next.ok_or(Refusal::OperandTypes)?)
        }
    }
}

/// `load` or `store`, if the next instruction does nothing with the slice but subscript by it.
pub(super) fn slice(cx: Cx, load: Op, store: Option<Op>) -> Choice {
    let routine = cx.at.frame.routine();
    let next = routine.body.instructions[routine.index_of(cx.at.ip) + 1];
    let op = match next.opcode {
        Opcode::LOAD_SUBSCR => Some(load),
        Opcode::STORE_SUBSCR => store,
        _ => None,
    };
    let takes_slice = next.access(Field::C) == Access::Take && next.c as usize == cx.a.index;
    op.filter(|_| takes_slice).ok_or(Refusal::OperandTypes)
}
