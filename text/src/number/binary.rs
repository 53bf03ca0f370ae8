//! Correctly rounded conversions from integers and their ratios to floats.

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{Signed, Zero};

use crate::Error;

/// The magnitude of a finite float as `mantissa * 2^exponent`.
#[inline]
pub(super) fn decompose(value: f64) -> (u64, i32) {
    let fraction = value.to_bits() & ((1 << 52) - 1);
    match (value.to_bits() >> 52) as i32 & 0x7ff {
        0 => (fraction, -1074),
        biased => (fraction | 1 << 52, biased - 1075),
    }
}

/// `value / 2^shift`, rounded half to even. `value` must be below 2^127.
#[inline]
pub(super) fn shift_rounding(value: u128, shift: u64) -> u128 {
    match shift {
        0 => value,
        128.. => 0,
        _ => (value + (1 << (shift - 1)) - 1 + (value >> shift & 1)) >> shift,
    }
}

/// The float nearest to `mantissa * 2^exponent`, or `None` on overflow.
///
/// An inexact mantissa must have at least 55 bits, with the lowest set to stand for all that was dropped.
pub(super) fn compose(mantissa: u64, exponent: i64) -> Option<f64> {
    if mantissa == 0 {
        return Some(0.0);
    }
    let top = exponent + i64::from(mantissa.ilog2());
    if top > 1023 {
        return None;
    }
    let last_place = (top - 52).max(-1074);
    let rounded = match last_place - exponent {
        shift @ ..0 => mantissa << -shift,
        shift => shift_rounding(mantissa.into(), shift as u64) as u64,
    };
    // Adding lets the leading bit, and any carry from rounding, raise the exponent field.
    let value = f64::from_bits((((last_place + 1074) as u64) << 52) + rounded);
    value.is_finite().then_some(value)
}

fn low_word(value: &BigUint) -> u64 {
    value.iter_u64_digits().next().unwrap_or(0)
}

pub fn bigint_to_f64(value: &BigInt) -> Result<f64, Error> {
    let mut words = value.iter_u64_digits();
    let dropped = value.bits().saturating_sub(64);
    let low = words.nth((dropped / 64) as usize).unwrap_or(0);
    let window = u128::from(words.next().unwrap_or(0)) << 64 | u128::from(low);
    let inexact = value.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let magnitude = compose((window >> (dropped % 64)) as u64 | u64::from(inexact), dropped as i64)
        .ok_or(Error::Overflow("int too large to convert to float"))?;
    Ok(if value.is_negative() { -magnitude } else { magnitude })
}

/// Python's `/` on ints.
pub fn true_divide(dividend: &BigInt, divisor: &BigInt) -> Result<f64, Error> {
    if divisor.is_zero() {
        return Err(Error::ZeroDivision("division by zero"));
    }
    // Scaling by this leaves a quotient of 56 or 57 bits.
    let exponent = dividend.bits() as i64 - divisor.bits() as i64 - 56;
    let (quotient, remainder) = if exponent < 0 {
        (dividend.magnitude() << -exponent).div_rem(divisor.magnitude())
    } else {
        dividend.magnitude().div_rem(&(divisor.magnitude() << exponent))
    };
    let magnitude = compose(low_word(&quotient) | u64::from(!remainder.is_zero()), exponent)
        .ok_or(Error::Overflow("integer division result too large for a float"))?;
    Ok(if dividend.is_negative() == divisor.is_negative() { magnitude } else { -magnitude })
}
