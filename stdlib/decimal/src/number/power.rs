//! Powers, and powers with a modulus.

use super::transcendental::{estimate_exp, estimate_log};
use super::{Digits, HUGE_EXPONENT, Limits, Number, Operation, Rounding, Status};
use num_bigint::BigUint;

/// A power such as `4 ** 0.5` is exact, which no estimate can show. It is taken to be so after this many zeros.
const PATIENCE: i64 = 100;

impl Number {
    fn is_odd_whole(&self) -> bool {
        self.is_whole() && self.exponent <= 0 && self.digits.cut(-self.exponent).0.is_odd()
    }
}

/// `y * ln(x)`, to about `len` digits.
fn log_of_power(x: &Number, y: &Number, len: i64) -> Number {
    let log = estimate_log(x, len, false);
    Number::finite(log.is_negative != y.is_negative, log.digits.times(&y.digits), log.exponent + y.exponent)
}

impl Operation {
    pub fn power(&mut self, x: &Number, y: &Number) -> Number {
        let is_negative = x.is_negative && y.is_odd_whole();
        let limit = |grows: bool| {
            if grows != y.is_negative { Number::infinity(is_negative) } else { Number::zero(is_negative, 0) }
        };
        let to_one = match self.nan_among(&[x, y]) {
            Some(nan) => return nan,
            None if y.is_zero() => return if x.is_zero() { self.invalid() } else { Number::ONE },
            None if x.is_zero() => return limit(false),
            None if x.is_negative && !y.is_whole() => return self.invalid(),
            None if x.is_infinite() => return limit(true),
            None => x.magnitude_order(&Number::ONE),
        };
        let base = x.with_sign(false);
        let result = match () {
            () if to_one.is_eq() => self.power_of_one(x, y),
            () if y.is_infinite() => return limit(to_one.is_gt()),
            () if y.is_whole() => self.whole_power(&base, y),
            () => self.real_power(&base, y),
        };
        let result = self.fit(result.with_sign(is_negative));
        if !y.is_whole() {
            self.status |= Status::LOSSY;
            if self.status.contains(Status::SUBNORMAL) {
                self.status |= Status::UNDERFLOW;
            }
        }
        result
    }

    /// 1, with as many zeros after the point as repeated multiplication would leave.
    fn power_of_one(&mut self, x: &Number, y: &Number) -> Number {
        let most = self.limits.precision - 1;
        let count =
            Some(y).filter(|y| y.adjusted() < 19).and_then(Number::whole_digits).and_then(|count| count.small());
        let mut zeros = match () {
            () if !y.is_whole() => most,
            () if y.is_negative => 0,
            () => count.map_or(i64::MAX, |count| count.min(i64::MAX as u128) as i64).saturating_mul(-x.exponent),
        };
        if zeros > most {
            (zeros, self.status) = (most, self.status | Status::ROUNDED);
        }
        self.with_room(zeros, |_| Number::finite(false, Digits::power(zeros), -zeros))
    }

    fn real_power(&mut self, x: &Number, y: &Number) -> Number {
        // The logarithm has up to 19 digits before the point, and those after it decide the result's digits.
        self.extreme_exp(&log_of_power(x, y, 5))
            .unwrap_or_else(|| self.refine(PATIENCE, |len| estimate_exp(&log_of_power(x, y, len + 22), len)))
    }

    /// Squares and multiplies, with enough extra digits that the result is nearly always correctly rounded.
    fn whole_power(&mut self, x: &Number, y: &Number) -> Number {
        let extreme =
            |is_tiny: bool| Number::finite(false, Digits::ONE, if is_tiny { -HUGE_EXPONENT } else { HUGE_EXPONENT });
        if y.adjusted() > 15 && log_of_power(x, y, 5).adjusted() > 18 {
            return extreme(y.is_negative != (x.adjusted() < 0));
        }
        let Some(count) = y.whole_digits() else { return self.fail(Status::TOO_LONG) };
        let precision = self.limits.precision + count.len() + 2 + i64::from(y.is_negative);
        let mut work = Operation::new(Limits { precision, rounding: Rounding::HalfEven, clamps: false, ..self.limits });
        let (base, count) = (if y.is_negative { work.divide(&Number::ONE, x) } else { x.clone() }, count.big());
        let mut result = base.clone();
        if precision > super::MOST_DIGITS
            && base.digits.log10() * count.bits().min(1000).try_into().map_or(0.0, |bits| 2f64.powi(bits) / 2.0)
                > super::MOST_DIGITS as f64
        {
            return self.fail(Status::TOO_LONG);
        }
        for bit in (0..count.bits() - 1).rev() {
            if !result.is_finite() || result.is_zero() {
                break;
            }
            result = work.multiply(&result, &result);
            if count.bit(bit) {
                result = work.multiply(&result, &base);
            }
        }
        self.status |= work.status - Status::CLAMPED;
        if result.is_infinite() || result.is_zero() { extreme(result.is_zero()) } else { result }
    }

    pub fn power_modulo(&mut self, x: &Number, y: &Number, modulus: &Number) -> Number {
        if let Some(nan) = self.nan_among(&[x, y, modulus]) {
            return nan;
        }
        let is_defined = if y.is_zero() { !x.is_zero() } else { !y.is_negative };
        if !is_defined
            || ![x, y, modulus].into_iter().all(Number::is_whole)
            || modulus.is_zero()
            || modulus.adjusted() >= self.limits.precision
        {
            return self.invalid();
        }
        // Trailing zeros are kept apart, as there may be far too many to write out.
        let split = |number: &Number| {
            (number.digits.cut((-number.exponent).max(0)).0.big().into_owned(), number.exponent.max(0))
        };
        let (Some(modulus), (base, base_zeros), (count, count_zeros)) = (modulus.whole_digits(), split(x), split(y))
        else {
            return self.fail(Status::TOO_LONG);
        };
        let (modulus, ten) = (modulus.big(), BigUint::from(10u8));
        self.with_room(if y.is_zero() { 0 } else { count_zeros }, |_| {
            let base = base * ten.modpow(&(base_zeros as u64).into(), &modulus);
            let result = (0..if y.is_zero() { 0 } else { count_zeros })
                .fold(base.modpow(&count, &modulus), |result, _| result.modpow(&ten, &modulus));
            Number::finite(x.is_negative && y.is_odd_whole(), result.into(), 0)
        })
    }
}
