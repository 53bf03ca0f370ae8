//! Python's operators on floats.

use crate::prelude::*;
use crate::types::Complex;
use crate::types::number::{division_by_zero, not_implemented};
use num_bigint::BigInt;
use num_traits::FromPrimitive;
use std::cmp::Ordering;

/// `lhs op rhs`, which is `NotImplemented` for an operator that floats lack.
pub fn binary(thread: &mut Thread, op: BinaryOp, lhs: f64, rhs: f64) -> PyResult {
    Ok(thread.value(match op {
        BinaryOp::Add => lhs + rhs,
        BinaryOp::Subtract => lhs - rhs,
        BinaryOp::Multiply => lhs * rhs,
        BinaryOp::TrueDivide | BinaryOp::FloorDivide | BinaryOp::Remainder if rhs == 0.0 => {
            return Err(division_by_zero(thread));
        }
        BinaryOp::TrueDivide => lhs / rhs,
        BinaryOp::FloorDivide => divmod(lhs, rhs).0,
        BinaryOp::Remainder => divmod(lhs, rhs).1,
        BinaryOp::Power => return power(thread, lhs, rhs),
        _ => return not_implemented(),
    }))
}

/// The floor of the quotient, and a remainder with the sign of `rhs`, which is not zero.
#[inline]
pub fn divmod(lhs: f64, rhs: f64) -> (f64, f64) {
    // The general remainder works a bit at a time.
    let [dividend, divisor] =
        [lhs, rhs].map(|float| Some(float as i64).filter(|&whole| whole as f64 == float && whole != i64::MAX));
    let whole = dividend.zip(divisor).and_then(|(dividend, divisor)| dividend.checked_rem(divisor));
    let mut remainder = whole.map_or_else(|| lhs % rhs, |whole| (whole as f64).copysign(lhs));
    let mut quotient = (lhs - remainder) / rhs;
    if remainder == 0.0 {
        remainder = 0f64.copysign(rhs);
    } else if (rhs < 0.0) != (remainder < 0.0) {
        remainder += rhs;
        quotient -= 1.0;
    }
    // The division can fall just short of the whole number that it should give.
    let floor = quotient.floor();
    let floor = if quotient - floor > 0.5 { floor + 1.0 } else { floor };
    (if quotient == 0.0 { 0f64.copysign(lhs / rhs) } else { floor }, remainder)
}

fn power(thread: &Thread, base: f64, exponent: f64) -> PyResult {
    let result = super::pow(base, exponent);
    if result.is_finite() || !base.is_finite() || !exponent.is_finite() {
        Ok(thread.value(result))
    } else if base == 0.0 {
        bail!(thread, ZeroDivisionError, "zero to a negative power")
    } else if result.is_nan() {
        Complex::from(base).power(thread, exponent.into()).map(|result| thread.value(result))
    } else {
        Err(thread.raise_with::<exc::OverflowError>(&[
            Value::from_i32(libc::ERANGE),
            thread.value("Numerical result out of range"),
        ]))
    }
}

/// Compares exactly, with no rounding of the int.
pub fn compare_to_int(float: f64, int: IntRef) -> Option<Ordering> {
    if let Some(exact) = int.to_i64().and_then(crate::types::int::small::exact_float) {
        return float.partial_cmp(&exact);
    }
    // The int is so large that a float near it has no fraction.
    BigInt::from_f64(float).map_or_else(|| float.partial_cmp(&0.0), |whole| Some(whole.cmp(&int.to_big())))
}
