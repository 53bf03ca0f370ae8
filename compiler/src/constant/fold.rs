//! Operations on constants. Each declines what would raise, warn, or make a large result.

use super::Value;
use bumpalo::Bump;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{ToPrimitive, Zero};
use ruff_python_ast::{Operator, UnaryOp};

const MAX_INT_BITS: u64 = 128;
const MAX_STRING_LENGTH: usize = 4096;
const MAX_TUPLE_LENGTH: usize = 256;
const MAX_NESTED_ITEMS: usize = 1024;

pub fn unary<'a>(arena: &'a Bump, operator: UnaryOp, operand: Value<'a>) -> Option<Value<'a>> {
    const SIGN: u64 = 1 << 63;
    Some(match (operator, operand) {
        (UnaryOp::Not, _) => Value::Bool(!operand.is_true()),
        (UnaryOp::UAdd, Value::Int(_) | Value::BigInt(_) | Value::Float(_) | Value::Complex(..)) => operand,
        (UnaryOp::USub, Value::Int(int)) if int != i64::MIN => Value::Int(-int),
        (UnaryOp::USub, Value::Float(bits)) => Value::Float(bits ^ SIGN),
        (UnaryOp::USub, Value::Complex(real, imaginary)) => Value::Complex(real ^ SIGN, imaginary ^ SIGN),
        (UnaryOp::USub, _) => Value::integer(arena, &-as_integer(operand)?),
        (UnaryOp::Invert, _) => Value::integer(arena, &!as_integer(operand)?),
        (UnaryOp::UAdd, _) => return None,
    })
}

pub fn binary<'a>(arena: &'a Bump, left: Value<'a>, operator: Operator, right: Value<'a>) -> Option<Value<'a>> {
    use Operator::{Add, Div, Mult, Sub};
    let float = f64::from_bits;
    match (left, operator, right) {
        (Value::Str(left), Add, Value::Str(right)) => join(arena, left, right, MAX_STRING_LENGTH).map(Value::Str),
        (Value::Bytes(left), Add, Value::Bytes(right)) => join(arena, left, right, MAX_STRING_LENGTH).map(Value::Bytes),
        (Value::Tuple(left), Add, Value::Tuple(right)) => join(arena, left, right, MAX_TUPLE_LENGTH).map(Value::Tuple),
        (sequence @ (Value::Str(_) | Value::Bytes(_) | Value::Tuple(_)), Mult, Value::Int(count))
        | (Value::Int(count), Mult, sequence @ (Value::Str(_) | Value::Bytes(_) | Value::Tuple(_))) => {
            repeat(arena, sequence, usize::try_from(count).ok()?)
        }
        (_, Add, Value::Complex(real, imaginary)) => {
            Some(Value::complex(as_float(left)? + float(real), float(imaginary)))
        }
        (_, Sub, Value::Complex(real, imaginary)) => {
            Some(Value::complex(as_float(left)? - float(real), -float(imaginary)))
        }
        (Value::Float(_), _, _) | (_, _, Value::Float(_)) | (_, Div, _) => {
            floats(as_float(left)?, operator, as_float(right)?).map(Value::float)
        }
        _ => Some(Value::integer(arena, &integers(as_integer(left)?, operator, as_integer(right)?)?)),
    }
}

pub fn subscript<'a>(container: Value<'a>, index: Value<'a>) -> Option<Value<'a>> {
    let Value::Int(index) = index else { return None };
    let within = |length: usize| {
        usize::try_from(if index < 0 { index + length as i64 } else { index }).ok().filter(|&index| index < length)
    };
    Some(match container {
        Value::Tuple(items) => items[within(items.len())?],
        Value::Bytes(bytes) => Value::Int(bytes[within(bytes.len())?].into()),
        Value::Str(text) if text.is_ascii() => Value::Str(std::slice::from_ref(&text[within(text.len())?])),
        _ => return None,
    })
}

fn as_integer(value: Value) -> Option<BigInt> {
    match value {
        Value::Int(int) => Some(int.into()),
        Value::BigInt(bytes) => Some(BigInt::from_signed_bytes_le(bytes)),
        _ => None,
    }
}

/// The value as a float, if that is exact.
fn as_float(value: Value) -> Option<f64> {
    match value {
        Value::Float(bits) => Some(f64::from_bits(bits)),
        Value::Int(int) if int.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS => Some(int as f64),
        _ => None,
    }
}

fn integers(left: BigInt, operator: Operator, right: BigInt) -> Option<BigInt> {
    let fits = |bits: u64| (bits <= MAX_INT_BITS).then_some(());
    Some(match operator {
        Operator::Add => left + right,
        Operator::Sub => left - right,
        Operator::BitAnd => left & right,
        Operator::BitOr => left | right,
        Operator::BitXor => left ^ right,
        Operator::Mult => fits(left.bits() + right.bits()).map(|()| left * right)?,
        Operator::FloorDiv if !right.is_zero() => left.div_floor(&right),
        Operator::Mod if !right.is_zero() => left.mod_floor(&right),
        Operator::RShift => left >> right.to_u32()?,
        Operator::LShift => {
            let shift = right.to_u32()?;
            fits(left.bits() + u64::from(shift)).map(|()| left << shift)?
        }
        Operator::Pow => {
            let exponent = right.to_u32()?;
            fits(left.bits().saturating_mul(exponent.into())).map(|()| left.pow(exponent))?
        }
        _ => return None,
    })
}

fn floats(left: f64, operator: Operator, right: f64) -> Option<f64> {
    let result = match operator {
        Operator::Add => left + right,
        Operator::Sub => left - right,
        Operator::Mult => left * right,
        Operator::Div if right != 0.0 => left / right,
        Operator::Pow if left > 0.0 => left.powf(right),
        Operator::Mod if left > 0.0 && right > 0.0 => left % right,
        _ => return None,
    };
    result.is_finite().then_some(result)
}

fn join<'a, T: Copy>(arena: &'a Bump, left: &[T], right: &[T], limit: usize) -> Option<&'a [T]> {
    (left.len() + right.len() <= limit).then(|| &*arena.alloc_slice_copy(&[left, right].concat()))
}

fn repeat<'a>(arena: &'a Bump, sequence: Value<'a>, count: usize) -> Option<Value<'a>> {
    fn copies<'a, T: Copy>(arena: &'a Bump, items: &[T], count: usize, limit: usize) -> Option<&'a [T]> {
        (items.len().checked_mul(count)? <= limit).then(|| &*arena.alloc_slice_copy(&items.repeat(count)))
    }
    match sequence {
        Value::Str(text) => copies(arena, text, count, MAX_STRING_LENGTH).map(Value::Str),
        Value::Bytes(bytes) => copies(arena, bytes, count, MAX_STRING_LENGTH).map(Value::Bytes),
        Value::Tuple(items) if nested_items(sequence).checked_mul(count)? <= MAX_NESTED_ITEMS => {
            copies(arena, items, count, MAX_TUPLE_LENGTH).map(Value::Tuple)
        }
        _ => None,
    }
}

/// How many items a tuple has at all levels, counting a string by its share of the longest one allowed.
fn nested_items(value: Value) -> usize {
    match value {
        Value::Tuple(items) => items.iter().map(|&item| 1 + nested_items(item)).sum(),
        Value::Str(bytes) | Value::Bytes(bytes) | Value::BigInt(bytes) => bytes.len() / 64,
        _ => 0,
    }
}
