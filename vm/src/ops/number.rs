//! Arithmetic operators, and conversion to numbers.

use crate::class::TypeFlags;
use crate::native::Native;
use crate::prelude::*;
use pyvm_opcodes::UnaryOp;

/// Whether `method` is a built-in sequence's `+` or `*`, which yields to the other operand's method.
fn acts_on_sequence(which: Special, method: &Value) -> bool {
    matches!(which, Special::Add | Special::Mul | Special::RMul | Special::IAdd | Special::IMul)
        && method
            .downcast::<Native>()
            .and_then(|native| native.info.owner())
            .is_some_and(|owner| owner.has(TypeFlags::CONCATENATES))
}

/// Tries the operands' methods in the order that the language gives. `None` if none has an answer.
pub fn try_binary(
    thread: &mut Thread,
    in_place: Option<Special>,
    methods: [Special; 2],
    lhs: &Value,
    rhs: &Value,
) -> PyResult<Option<Value>> {
    try_methods(thread, [in_place, Some(methods[0]), Some(methods[1])], lhs, rhs)
}

fn try_methods(
    thread: &mut Thread,
    [in_place, forward, reflected]: [Option<Special>; 3],
    lhs: &Value,
    rhs: &Value,
) -> PyResult<Option<Value>> {
    let mut attempts = [(in_place, lhs, rhs), (forward, lhs, rhs), (reflected, rhs, lhs)];
    if lhs.class() == rhs.class() {
        attempts[2].0 = None;
    } else if rhs.class().is_subtype(lhs.class())
        && reflected.is_some_and(|reflected| !rhs.class().inherits(thread, reflected, lhs.class()))
    {
        attempts.swap(1, 2);
    }
    let mut last_resort = None;
    for (which, this, other) in attempts {
        let Some((which, method)) = which.and_then(|which| Some((which, this.class().special(thread, which)?))) else {
            continue;
        };
        if acts_on_sequence(which, &method) {
            last_resort = last_resort.or(Some((method, this, other)));
        } else if let Some(result) =
            Some(ops::call_operator(thread, &method, this, other)?).filter(|result| !result.is_not_implemented())
        {
            return Ok(Some(result));
        }
    }
    let Some((method, this, other)) = last_resort else { return Ok(None) };
    if reflected == Some(Special::RMul) && !other.class().has_special(thread, Special::Index) {
        bail!(thread, TypeError, "can't multiply sequence by non-int of type '{}'", other.class());
    }
    Ok(Some(ops::call_bound(thread, &method, this, [other])?).filter(|result| !result.is_not_implemented()))
}

#[cold]
pub fn unsupported_operands(thread: &Thread, operator: &str, lhs: &Value, rhs: &Value) -> Raised {
    let operator = if operator == "**" { "** or pow()" } else { operator };
    raise!(thread, TypeError, "unsupported operand type(s) for {operator}: '{}' and '{}'", lhs.class(), rhs.class())
}

/// `lhs op rhs`, if both are exact ints or floats, or one is a bool beside an int, and the operator applies to them.
#[inline]
pub fn numeric_binary(thread: &mut Thread, op: BinaryOp, lhs: &Value, rhs: &Value) -> Option<PyResult> {
    let (lhs_class, rhs_class) = (lhs.class(), rhs.class());
    let is_int = |value: &Value| value.class().is::<Int>() || value.as_bool().is_some();
    if op == BinaryOp::MatrixMultiply {
        return None;
    } else if lhs_class.is::<Int>() && is_int(rhs) || is_int(lhs) && rhs_class.is::<Int>() {
        return Some(crate::types::int::binary(thread, op, lhs.as_int()?, rhs.as_int()?));
    }
    let exact = |value: &Value| {
        value.as_small_int().map(|int| int as f64).or_else(|| value.as_float().filter(|_| value.class().is::<Float>()))
    };
    let is_bitwise =
        matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
    exact(lhs)
        .zip(exact(rhs))
        .filter(|_| !is_bitwise)
        .map(|(lhs, rhs)| crate::types::float::binary(thread, op, lhs, rhs))
}

/// `lhs op rhs`
#[inline]
pub fn binary(thread: &mut Thread, op: BinaryOp, lhs: &Value, rhs: &Value) -> PyResult {
    match (op, lhs.as_small_int(), rhs.as_small_int()) {
        (BinaryOp::Add, Some(lhs), Some(rhs)) => return Ok(thread.value(lhs + rhs)),
        (BinaryOp::Subtract, Some(lhs), Some(rhs)) => return Ok(thread.value(lhs - rhs)),
        _ => {}
    }
    operate(thread, op, false, lhs, rhs, None)
}

/// The value that `lhs op= rhs` assigns.
#[inline]
pub fn in_place(thread: &mut Thread, op: BinaryOp, lhs: &Value, rhs: &Value) -> PyResult {
    operate(thread, op, true, lhs, rhs, None)
}

/// Either of those, leaving out a method that has been `tried` already.
pub(crate) fn operate(
    thread: &mut Thread,
    op: BinaryOp,
    in_place: bool,
    lhs: &Value,
    rhs: &Value,
    mut tried: Option<Special>,
) -> PyResult {
    if let Some(result) = numeric_binary(thread, op, lhs, rhs) {
        return result;
    }
    let class = lhs.class();
    // A sequence's `+` and `*` yield to the other operand's method, unless that is known to have no answer.
    let yields = || match op {
        BinaryOp::Add => rhs.class().has(TypeFlags::HEAP) || !rhs.class().has(TypeFlags::CONCATENATES),
        BinaryOp::Multiply => rhs.as_small_int().is_none(),
        _ => false,
    };
    let goes_first = || class == rhs.class() || !rhs.word().is_pointer() || !rhs.class().is_subtype(class);
    if tried.is_none()
        && !class.has(TypeFlags::HEAP)
        && goes_first()
        && !(class.has(TypeFlags::CONCATENATES) && yields())
    {
        let own = Some(Special::in_place(op)).filter(|&own| in_place && class.has_special(thread, own));
        let first = own.unwrap_or(Special::binary(op));
        match ops::call_builtin_operator(thread, first, lhs, rhs).transpose()? {
            Some(result) if !result.is_not_implemented() => return Ok(result),
            result => tried = result.map(|_| first),
        }
    }
    let methods = [in_place.then(|| Special::in_place(op)), Some(Special::binary(op)), Some(Special::reflected(op))];
    let result = try_methods(thread, methods.map(|method| method.filter(|_| method != tried)), lhs, rhs)?;
    result.ok_or_else(|| {
        unsupported_operands(thread, &format!("{}{}", op.text(), if in_place { "=" } else { "" }), lhs, rhs)
    })
}

pub fn unary(thread: &mut Thread, op: UnaryOp, operand: &Value) -> PyResult {
    let method = match op {
        UnaryOp::Negative => Special::Neg,
        UnaryOp::Positive => Special::Pos,
        UnaryOp::Invert => Special::Invert,
        UnaryOp::Not => return ops::is_true(thread, operand).map(|truth| Value::from_bool(!truth)),
    };
    let result = ops::call_special(thread, method, operand, [])?;
    result.ok_or_else(|| raise!(thread, TypeError, "bad operand type for unary {}: '{}'", op.text(), operand.class()))
}

/// Warns that the conversion method `method` gave an instance of a subclass of `class`.
pub fn warn_of_subclass(thread: &mut Thread, method: &str, class: &str, result: &Value) -> PyResult<()> {
    let message = format!(
        "{method} returned non-{class} (type {}).  The ability to return an instance of a strict subclass of {class} \
         is deprecated, and may be removed in a future version of Python.",
        result.class()
    );
    thread.warn::<exc::DeprecationWarning>(1, &message)
}

/// `operator.index(value)`: always an exact `int`.
#[inline]
pub fn index(thread: &mut Thread, value: &Value) -> PyResult {
    if value.class().is::<Int>() { Ok(value.clone()) } else { index_of_other(thread, value) }
}

fn index_of_other(thread: &mut Thread, value: &Value) -> PyResult {
    if let Some(int) = value.as_int() {
        return Ok(int.to_value(thread));
    }
    let Some(result) = ops::call_special(thread, Special::Index, value, [])? else {
        bail!(thread, TypeError, "'{}' object cannot be interpreted as an integer", value.class());
    };
    let Some(int) = result.as_int() else {
        bail!(thread, TypeError, "__index__ returned non-int (type {})", result.class())
    };
    if !result.class().is::<Int>() {
        warn_of_subclass(thread, "__index__", "int", &result)?;
    }
    Ok(int.to_value(thread))
}

/// The value of a float, or of anything with `__float__` or `__index__`.
#[inline(always)]
pub fn to_float(thread: &mut Thread, value: &Value) -> PyResult<f64> {
    match value.as_float().or_else(|| value.as_small_int().map(|small| small as f64)) {
        Some(float) => Ok(float),
        None => float_of_other(thread, value),
    }
}

/// As [`to_float`], but honouring the `__float__` of a subclass of `float`.
pub fn float_of_other(thread: &mut Thread, value: &Value) -> PyResult<f64> {
    let Some(result) = ops::call_special(thread, Special::Float, value, [])? else {
        if !value.class().has_special(thread, Special::Index) {
            bail!(thread, TypeError, "must be real number, not {}", value.class());
        }
        return index(thread, value).and_then(|int| to_float(thread, &int));
    };
    let Some(float) = result.as_float() else {
        bail!(thread, TypeError, "{}.__float__ returned non-float (type {})", value.class(), result.class());
    };
    if !result.class().is::<Float>() {
        warn_of_subclass(thread, &format!("{}.__float__", value.class()), "float", &result)?;
    }
    Ok(float)
}
