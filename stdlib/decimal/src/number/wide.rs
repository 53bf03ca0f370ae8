//! Arithmetic on coefficients of up to 128 bits whose products need 256, which covers the default precision.

use super::digits::POWERS;
use super::{Digits, Number};

/// Up to this precision, 37 digits hold a result and enough beyond it to round by.
pub const MOST_PRECISION: i64 = 34;
const KEPT: i64 = 37;
const HALF: u128 = u64::MAX as u128;

/// The high and low halves of a product.
#[inline]
fn multiply(x: u128, y: u128) -> (u128, u128) {
    let (x_high, x_low, y_high, y_low) = (x >> 64, x & HALF, y >> 64, y & HALF);
    let low = x_low * y_low;
    let middle = x_high * y_low + (low >> 64);
    let upper = x_low * y_high + (middle & HALF);
    (x_high * y_high + (middle >> 64) + (upper >> 64), upper << 64 | low & HALF)
}

/// One step of long division in base 2**64. The divisor's top bit is set, and `rest` is less than it.
#[inline]
fn step(rest: u128, next: u128, divisor: u128) -> (u128, u128) {
    let (top, bottom) = (divisor >> 64, divisor & HALF);
    let mut digit = (rest / top).min(HALF);
    let mut left = rest - digit * top;
    while left <= HALF && digit * bottom > (left << 64 | next) {
        (digit, left) = (digit - 1, left + top);
    }
    (digit, (rest << 64 | next).wrapping_sub(digit.wrapping_mul(divisor)))
}

/// `x * y / divisor`, and whether that is exact. `None` if it needs more than 128 bits.
fn multiply_divide(x: u128, y: u128, divisor: u128) -> Option<(u128, bool)> {
    let (high, low) = Some(multiply(x, y)).filter(|product| product.0 < divisor)?;
    let shift = divisor.leading_zeros();
    let (high, low, divisor) =
        (high << shift | low.checked_shr(128 - shift).unwrap_or(0), low << shift, divisor << shift);
    let (first, rest) = step(high, low >> 64, divisor);
    let (second, rest) = step(rest, low & HALF, divisor);
    Some((first << 64 | second, rest == 0))
}

fn power(exponent: i64) -> Option<u128> {
    POWERS.get(exponent as usize).copied()
}

/// A product of more than 38 digits, cut short in a way that rounds the same.
pub fn product(x: &Number, y: &Number) -> Option<Number> {
    let cut = x.digits.len() + y.digits.len() - KEPT;
    let (kept, is_exact) = multiply_divide(x.digits.small()?, y.digits.small()?, power(cut)?)?;
    Some(Number::finite(
        x.is_negative != y.is_negative,
        Digits::from(kept).sticky(is_exact),
        x.exponent + y.exponent + cut,
    ))
}

/// `x * 10**shift / y`, and whether that is exact.
pub fn quotient(x: &Digits, shift: i64, y: &Digits) -> Option<(Digits, bool)> {
    if let Some(dividend) = power(shift).and_then(|power| x.small()?.checked_mul(power)) {
        let (divisor, quotient) = y.small().map(|divisor| (divisor, dividend / divisor))?;
        return Some((quotient.into(), quotient * divisor == dividend));
    }
    let early = (shift - 38).max(0);
    let (quotient, is_exact) =
        multiply_divide(x.small()?.checked_mul(power(early)?)?, power(shift - early)?, y.small()?)?;
    Some((quotient.into(), is_exact))
}

/// For a sum that would be too long: the smaller term cut short in a way that rounds the same, and its exponent.
pub fn shortened_term(high: &Number, low: &Number) -> Option<(Digits, i64)> {
    let exponent = high.adjusted() + 1 - KEPT;
    (low.exponent < exponent && exponent < high.exponent && low.adjusted() < high.adjusted() - 1).then(|| {
        let (kept, rest) = low.digits.cut(exponent - low.exponent);
        (kept.sticky(rest == super::digits::Rest::Nothing), exponent)
    })
}
