//! Truth, equality and ordering.

use crate::prelude::*;
use std::cmp::Ordering;

/// How deeply tuples may be nested to be compared with no call.
const NESTING: u8 = 5;

/// `bool(value)`
#[inline]
pub fn is_true(thread: &mut Thread, value: &Value) -> PyResult<bool> {
    match value.as_bool() {
        Some(truth) => Ok(truth),
        None => truth_of_other(thread, value),
    }
}

/// The truth of the most common built-in values other than `bool`, which needs no call.
#[inline(always)]
pub fn plain_truth(thread: &Thread, value: &Value) -> Option<bool> {
    (value.as_small_int().map(|small| small != 0))
        .or_else(|| value.word().float().map(|float| float != 0.0))
        .or_else(|| value.is_none().then_some(false))
        .or_else(|| ops::plain_len(thread, value).map(|len| len != 0))
}

fn truth_of_other(thread: &mut Thread, value: &Value) -> PyResult<bool> {
    if let Some(truth) = plain_truth(thread, value) {
        return Ok(truth);
    }
    match value.class().special(thread, Special::Bool) {
        Some(method) if method.is_none() => {
            bail!(thread, TypeError, "'{}' cannot be interpreted as a boolean", value.class())
        }
        Some(method) => {
            let result = ops::call_bound(thread, &method, value, [])?;
            result
                .as_bool()
                .ok_or_else(|| raise!(thread, TypeError, "__bool__ should return bool, returned {}", result.class()))
        }
        None if value.class().has_special(thread, Special::Len) => Ok(ops::len(thread, value)? != 0),
        None => Ok(true),
    }
}

/// Whether `op` holds between two values that compare as `ordering`.
#[inline(always)]
pub fn holds(op: CompareOp, ordering: Ordering) -> bool {
    match op {
        CompareOp::Lt => ordering.is_lt(),
        CompareOp::Le => ordering.is_le(),
        CompareOp::Eq => ordering.is_eq(),
        CompareOp::Ne => ordering.is_ne(),
        CompareOp::Gt => ordering.is_gt(),
        CompareOp::Ge => ordering.is_ge(),
    }
}

/// The operator that means the same with its operands swapped.
pub fn swapped(op: CompareOp) -> CompareOp {
    match op {
        CompareOp::Lt => CompareOp::Gt,
        CompareOp::Le => CompareOp::Ge,
        CompareOp::Gt => CompareOp::Lt,
        CompareOp::Ge => CompareOp::Le,
        CompareOp::Eq | CompareOp::Ne => op,
    }
}

/// The result of a comparison method: `NotImplemented` if it has no answer.
#[inline]
pub fn or_not_implemented(answer: Option<bool>) -> Value {
    answer.map_or_else(|| Value::not_implemented().clone(), Value::from_bool)
}

/// Declares `__lt__` to `__ge__` for a class that lists the method group `comparisons`. `$compare` is a
/// `fn(&mut Thread, CompareOp, this, &Value) -> PyResult`, whose third parameter has the type `$this`.
#[macro_export]
macro_rules! comparisons {
    ($class:ty, $this:ty, $compare:path) => {
        $crate::comparisons!($class, $this, $compare; __lt__ Lt, __le__ Le, __eq__ Eq, __ne__ Ne, __gt__ Gt, __ge__ Ge);
    };
    ($class:ty, $this:ty, $compare:path; $($method:ident $op:ident),+) => {
        #[$crate::methods(comparisons)]
        impl $class {
            $(fn $method(this: $this, thread: &mut $crate::Thread, other: &$crate::Value) -> $crate::PyResult {
                $compare(thread, $crate::prelude::CompareOp::$op, this, other)
            })+
        }
    };
}

/// Compares two small ints, two unboxed floats or two exact strings.
#[inline(always)]
fn plain_compare(op: CompareOp, lhs: &Value, rhs: &Value) -> Option<bool> {
    if let (Some(lhs), Some(rhs)) = (lhs.word().small_int(), rhs.word().small_int()) {
        return Some(holds(op, lhs.cmp(&rhs)));
    }
    if let (Some(lhs), Some(rhs)) = (lhs.word().float(), rhs.word().float()) {
        return Some(holds(op, lhs.partial_cmp(&rhs)?));
    }
    let (lhs, rhs) = (lhs.exact::<Str>()?, rhs.exact::<Str>()?);
    Some(match op {
        CompareOp::Eq | CompareOp::Ne => (**lhs == **rhs) == (op == CompareOp::Eq),
        _ => holds(op, lhs.text().cmp(&rhs.text())),
    })
}

/// As [`plain_compare`], and also for tuples, and for the equality of `None` with built-in values.
#[inline(always)]
fn quick_compare(op: CompareOp, lhs: &Value, rhs: &Value) -> Option<bool> {
    plain_compare(op, lhs, rhs).or_else(|| {
        let is_tuple = |value: &Value| match op {
            CompareOp::Eq => plain_tuple(value).is_some(),
            _ => value.class().is::<Tuple>(),
        };
        let equal = match op {
            CompareOp::Eq | CompareOp::Ne if is_tuple(lhs) && is_tuple(rhs) => plain_equal_others(lhs, rhs, NESTING)?,
            CompareOp::Eq | CompareOp::Ne if are_plainly_unlike(lhs, rhs) => false,
            CompareOp::Eq | CompareOp::Ne => return None,
            _ if is_tuple(lhs) && is_tuple(rhs) => return order_tuples(op, lhs, rhs),
            _ => return None,
        };
        Some(equal == (op == CompareOp::Eq))
    })
}

#[inline(never)]
fn order_tuples(op: CompareOp, lhs: &Value, rhs: &Value) -> Option<bool> {
    let (first, second) = if matches!(op, CompareOp::Lt | CompareOp::Ge) { (lhs, rhs) } else { (rhs, lhs) };
    Some(crate::types::list::sort::plain_less(first, second)? == matches!(op, CompareOp::Lt | CompareOp::Gt))
}

/// `lhs op rhs`
#[inline]
pub fn compare(thread: &mut Thread, op: CompareOp, lhs: &Value, rhs: &Value) -> PyResult {
    match quick_compare(op, lhs, rhs) {
        Some(truth) => Ok(Value::from_bool(truth)),
        None => compare_skipping(thread, op, lhs, rhs, 0),
    }
}

/// As [`compare`], leaving out the first `tried` of the two methods.
pub(crate) fn compare_skipping(thread: &mut Thread, op: CompareOp, lhs: &Value, rhs: &Value, tried: usize) -> PyResult {
    let has_shortcut = || {
        matches!(op, CompareOp::Eq | CompareOp::Ne)
            && (lhs.downcast::<Tuple>().is_some() || lhs.class().inherits(thread, Special::Eq, Object::class()))
    };
    if tried == 0 && lhs.class() == rhs.class() && !has_shortcut() {
        match ops::call_builtin_operator(thread, Special::compare(op), lhs, rhs).transpose()? {
            Some(result) if !result.is_not_implemented() => return Ok(result),
            result => return compare_generally(thread, op, lhs, rhs, result.iter().len()),
        }
    }
    compare_generally(thread, op, lhs, rhs, tried)
}

#[inline(never)]
fn compare_generally(thread: &mut Thread, op: CompareOp, lhs: &Value, rhs: &Value, tried: usize) -> PyResult {
    if matches!(op, CompareOp::Eq | CompareOp::Ne) && are_plainly_unlike(lhs, rhs) {
        return Ok(Value::from_bool(op == CompareOp::Ne));
    }
    // Asking makes it known.
    let is_plain = |value: &Value| {
        value.downcast::<Tuple>().is_some()
            && value.class().inherits(thread, Special::Eq, Tuple::class())
            && value.class().inherits(thread, Special::compare(op), Tuple::class())
    };
    if matches!(op, CompareOp::Eq | CompareOp::Ne)
        && is_plain(lhs)
        && is_plain(rhs)
        && let Some(equal) = plain_equal_objects(lhs, rhs, NESTING)
    {
        return Ok(Value::from_bool(equal == (op == CompareOp::Eq)));
    }
    let by_identity = |value: &Value| value.class().inherits(thread, Special::Eq, Object::class());
    if op == CompareOp::Eq && by_identity(lhs) && by_identity(rhs) {
        return Ok(Value::from_bool(lhs.is(rhs)));
    }
    let mut attempts = [(op, lhs, rhs), (swapped(op), rhs, lhs)];
    if rhs.class() != lhs.class() && rhs.class().is_subtype(lhs.class()) {
        attempts.reverse();
    }
    for &(op, this, other) in &attempts[tried..] {
        if let Some(method) = this.class().special(thread, Special::compare(op))
            && let result = ops::call_operator(thread, &method, this, other)?
            && !result.is_not_implemented()
        {
            return Ok(result);
        }
    }
    match op {
        CompareOp::Eq | CompareOp::Ne => Ok(Value::from_bool(lhs.is(rhs) == (op == CompareOp::Eq))),
        _ => bail!(
            thread,
            TypeError,
            "'{}' not supported between instances of '{}' and '{}'",
            op.text(),
            lhs.class(),
            rhs.class()
        ),
    }
}

/// `bool(lhs op rhs)`
#[inline]
pub fn compare_bool(thread: &mut Thread, op: CompareOp, lhs: &Value, rhs: &Value) -> PyResult<bool> {
    if let Some(truth) = quick_compare(op, lhs, rhs) {
        return Ok(truth);
    }
    let result = compare_skipping(thread, op, lhs, rhs, 0)?;
    is_true(thread, &result)
}

/// `lhs is rhs or lhs == rhs`, which is how containers compare their items.
#[inline]
pub fn equal(thread: &mut Thread, lhs: &Value, rhs: &Value) -> PyResult<bool> {
    match plain_equal(lhs, rhs) {
        Some(equal) => Ok(equal),
        None => compare(thread, CompareOp::Eq, lhs, rhs).and_then(|result| is_true(thread, &result)),
    }
}

/// [`equal`], if that can be told without running Python.
#[inline(always)]
pub fn plain_equal(lhs: &Value, rhs: &Value) -> Option<bool> {
    if lhs.is(rhs) {
        Some(true)
    } else if lhs.as_small_int().is_some() && rhs.as_small_int().is_some() {
        Some(false)
    } else {
        plain_equal_objects(lhs, rhs, NESTING)
    }
}

/// A tuple whose class is known to keep the built-in `__eq__`.
#[inline(always)]
fn plain_tuple(value: &Value) -> Option<&Obj<Tuple>> {
    value
        .exact()
        .or_else(|| value.downcast().filter(|_| value.class().is_known_to_inherit(Special::Eq, Tuple::class())))
}

/// The commonest case comes first, and apart, so that it saves no registers.
#[inline(never)]
fn plain_equal_objects(lhs: &Value, rhs: &Value, depth: u8) -> Option<bool> {
    match (lhs.exact::<Str>(), rhs.exact::<Str>()) {
        (Some(lhs), Some(rhs)) => lhs.plainly_equals(rhs).or_else(|| Some(**lhs == **rhs)),
        _ => plain_equal_others(lhs, rhs, depth),
    }
}

#[inline(never)]
fn plain_equal_others(lhs: &Value, rhs: &Value, depth: u8) -> Option<bool> {
    let (Some(lhs), Some(rhs)) = (plain_tuple(lhs), plain_tuple(rhs)) else { return plain_equal_scalars(lhs, rhs) };
    let shared = lhs.len().min(rhs.len());
    let (left, right) = (&lhs[..shared], &rhs[..shared]);
    for index in 0..shared {
        let (left, right) = (&left[index], &right[index]);
        let are_ints = || left.as_small_int().is_some() && right.as_small_int().is_some();
        if !left.is(right) && (are_ints() || !plain_equal_objects(left, right, depth.checked_sub(1)?)?) {
            return Some(false);
        }
    }
    Some(lhs.len() == rhs.len())
}

#[inline(never)]
fn plain_equal_scalars(lhs: &Value, rhs: &Value) -> Option<bool> {
    let by_identity = |value: &Value| value.class().is_known_to_inherit(Special::Eq, Object::class());
    plain_compare(CompareOp::Eq, lhs, rhs)
        .or_else(|| Some(lhs.exact::<Bytes>()?.as_slice() == rhs.exact::<Bytes>()?.as_slice()))
        .or_else(|| (are_plainly_unlike(lhs, rhs) || by_identity(lhs) && by_identity(rhs)).then(|| lhs.is(rhs)))
}

/// Whether one is `None` or a string, and the other a common built-in value of another class.
#[inline]
fn are_plainly_unlike(lhs: &Value, rhs: &Value) -> bool {
    let is_text_or_none = |value: &Value| value.is_none() || value.exact::<Str>().is_some();
    let is_plain = |value: &Value| {
        !value.word().is_pointer()
            || is_text_or_none(value)
            || value.class().is::<Tuple>()
            || value.class().is::<List>()
            || value.class().is::<Type>()
    };
    lhs.class() != rhs.class() && (is_text_or_none(lhs) && is_plain(rhs) || is_plain(lhs) && is_text_or_none(rhs))
}
