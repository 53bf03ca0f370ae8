//! The functions that round, classify and take apart floats.

use super::{domain_error, range_error, system};
use pyvm_vm::prelude::*;

/// Rounds to an int by the object's own `method`, or else as a float by `round`.
#[inline(always)]
fn round_by(thread: &mut Thread, x: &Value, method: &Obj<Str>, round: fn(f64) -> f64) -> PyResult {
    if x.word().float().is_none()
        && let Some(result) = ops::call_class_method(thread, method, x, [])?
    {
        return Ok(result);
    }
    ops::to_float(thread, x).and_then(|x| Int::truncate(thread, round(x)))
}

fn checked_remainder(thread: &Thread, x: f64, y: f64, result: f64) -> PyResult<f64> {
    if result.is_nan() && !x.is_nan() && !y.is_nan() { Err(domain_error(thread)) } else { Ok(result) }
}

/// Numbers the floats in order, with both zeros at zero.
fn ordinal(x: f64) -> i128 {
    i128::from(x.abs().to_bits()) * if x < 0.0 { -1 } else { 1 }
}

pub struct Functions;

#[functions("math")]
impl Functions {
    /// The least int that is not below x.
    fn ceil(thread: &mut Thread, x: &Value) -> PyResult {
        round_by(thread, x, name!(thread, "__ceil__"), f64::ceil)
    }

    /// The greatest int that is not above x.
    fn floor(thread: &mut Thread, x: &Value) -> PyResult {
        round_by(thread, x, name!(thread, "__floor__"), f64::floor)
    }

    /// x as an int, without its fraction.
    fn trunc(thread: &mut Thread, x: &Value) -> PyResult {
        let result = ops::call_class_method(thread, name!(thread, "__trunc__"), x, [])?;
        result.ok_or_else(|| raise!(thread, TypeError, "type {} doesn't define __trunc__ method", x.class()))
    }

    /// The fraction and the whole part, both as floats with the sign of x.
    fn modf(x: f64) -> (f64, f64) {
        (if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x), x.trunc())
    }

    /// The magnitude of x with the sign of y.
    fn copysign(x: f64, y: f64) -> f64 {
        x.copysign(y)
    }

    /// The remainder of x / y, with the sign of x.
    fn fmod(thread: &mut Thread, x: f64, y: f64) -> PyResult<f64> {
        checked_remainder(thread, x, y, x % y)
    }

    /// x less the nearest multiple of y. A tie goes to the even multiple.
    fn remainder(thread: &mut Thread, x: f64, y: f64) -> PyResult<f64> {
        let result = system::remainder(x, y);
        checked_remainder(thread, x, y, if result == 0.0 { result.copysign(x) } else { result })
    }

    /// x * y + z, rounded only once.
    fn fma(thread: &mut Thread, x: f64, y: f64, z: f64) -> PyResult<f64> {
        match x.mul_add(y, z) {
            result if result.is_nan() && ![x, y, z].iter().any(|term| term.is_nan()) => {
                bail!(thread, ValueError, "invalid operation in fma")
            }
            result if result.is_infinite() && [x, y, z].iter().all(|term| term.is_finite()) => {
                bail!(thread, OverflowError, "overflow in fma")
            }
            result => Ok(result),
        }
    }

    /// The pair (m, e) for which x is m * 2**e, and m is zero or at least 0.5 and below 1 in magnitude.
    fn frexp(x: f64) -> (f64, i32) {
        let mut exponent = 0;
        (if x.is_finite() { system::frexp(x, &mut exponent) } else { x }, exponent)
    }

    /// x * 2**i
    fn ldexp(thread: &mut Thread, x: f64, i: &Value) -> PyResult<f64> {
        let Some(exponent) = i.as_int() else {
            bail!(thread, TypeError, "Expected an int as second argument to ldexp.")
        };
        let result = system::ldexp(x, exponent.saturate().clamp(-9999, 9999) as i32);
        if result.is_infinite() && x.is_finite() { Err(range_error(thread)) } else { Ok(result) }
    }

    /// Whether x is neither infinite nor a NaN.
    fn isfinite(x: f64) -> bool {
        x.is_finite()
    }

    /// Whether x is infinite.
    fn isinf(x: f64) -> bool {
        x.is_infinite()
    }

    /// Whether x is a NaN.
    fn isnan(x: f64) -> bool {
        x.is_nan()
    }

    /// Whether a and b differ by at most abs_tol, or by at most rel_tol of the larger magnitude.
    fn isclose(
        thread: &mut Thread,
        #[named] a: f64,
        b: f64,
        #[keyword]
        #[default(1e-09)]
        rel_tol: f64,
        #[default(0.0)] abs_tol: f64,
    ) -> PyResult<bool> {
        if rel_tol < 0.0 || abs_tol < 0.0 {
            bail!(thread, ValueError, "tolerances must be non-negative");
        }
        Ok(a == b || a.is_finite() && b.is_finite() && (a - b).abs() <= abs_tol.max(rel_tol * a.abs().max(b.abs())))
    }

    /// The float that is so many steps, or one, from x towards y.
    fn nextafter(
        thread: &mut Thread,
        x: f64,
        y: f64,
        #[keyword]
        #[default(None)]
        steps: Option<&Value>,
    ) -> PyResult<f64> {
        let steps = steps.map_or(Ok(Value::from_i32(1)), |steps| ops::index(thread, steps))?;
        let (from, to) = (ordinal(x), ordinal(y));
        Ok(match steps.as_int().map_or(0, IntRef::saturate) {
            ..0 => bail!(thread, ValueError, "steps must be a non-negative integer"),
            0 => x,
            _ if x.is_nan() => x,
            steps if y.is_nan() || steps > (to - from).abs() => y,
            steps => {
                let reached = from + steps * (to - from).signum();
                f64::from_bits(reached.unsigned_abs() as u64).copysign(if reached == 0 { x } else { reached as f64 })
            }
        })
    }

    /// The value of the last bit of x.
    fn ulp(x: f64) -> f64 {
        match x.abs() {
            magnitude if !magnitude.is_finite() => magnitude,
            f64::MAX => f64::MAX - f64::MAX.next_down(),
            magnitude => magnitude.next_up() - magnitude,
        }
    }
}
