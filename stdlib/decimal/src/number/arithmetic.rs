//! Addition, multiplication, division and square roots.

use super::{Digits, Limits, Number, Operation, Rounding, Status, wide};
use num_integer::Roots;
use std::cmp::Ordering;

/// Up to this precision, no shorter one is tried first in the hope of an exact result.
const MODEST_PRECISION: i64 = 1000;

impl Operation {
    pub fn plus(&mut self, x: &Number) -> Number {
        self.signed(x, x.is_negative)
    }

    pub fn minus(&mut self, x: &Number) -> Number {
        self.signed(x, !x.is_negative)
    }

    pub fn abs(&mut self, x: &Number) -> Number {
        self.signed(x, false)
    }

    fn signed(&mut self, x: &Number, is_negative: bool) -> Number {
        let keeps_sign = !x.is_zero() || self.limits.rounding == Rounding::Floor;
        self.nan_among(&[x]).unwrap_or_else(|| self.fit(x.with_sign(is_negative && keeps_sign)))
    }

    pub fn add(&mut self, x: &Number, y: &Number) -> Number {
        self.add_signed(x, y, y.is_negative)
    }

    pub fn subtract(&mut self, x: &Number, y: &Number) -> Number {
        self.add_signed(x, y, !y.is_negative)
    }

    fn add_signed(&mut self, x: &Number, y: &Number, y_is_negative: bool) -> Number {
        if !x.is_finite() || !y.is_finite() {
            return self.nan_among(&[x, y]).unwrap_or_else(|| match (x.is_infinite(), y.is_infinite()) {
                (true, true) if x.is_negative != y_is_negative => self.invalid(),
                (true, _) => x.clone(),
                (false, _) => Number::infinity(y_is_negative),
            });
        }
        let (x, y) = ((x, x.is_negative), (y, y_is_negative));
        let ((high, high_sign), (low, low_sign)) = if x.0.exponent >= y.0.exponent { (x, y) } else { (y, x) };
        let (mut low_digits, mut exponent) = (&low.digits, low.exponent);
        let may_shorten = high.exponent != exponent && self.limits.precision <= wide::MOST_PRECISION && !high.is_zero();
        let shortened = may_shorten.then(|| wide::shortened_term(high, low)).flatten();
        if let Some(term) = &shortened {
            (low_digits, exponent) = (&term.0, term.1);
        } else if high.exponent - exponent > 38 && !high.is_zero() {
            // An operand that lies wholly below the digits that are kept matters only by being there.
            let floor = high.exponent + (high.digits.len() - self.limits.precision - 2).min(-1);
            if low.adjusted() < floor {
                (low_digits, exponent) = (if low.is_zero() { low_digits } else { &Digits::ONE }, floor);
            }
            if high.exponent - exponent > super::MOST_DIGITS {
                return self.fail(Status::TOO_LONG);
            }
        }
        let high_digits = high.digits.scaled(high.exponent - exponent);
        let (is_negative, digits) = match () {
            () if high_sign == low_sign => (high_sign, high_digits.plus(low_digits)),
            () => match high_digits.cmp(low_digits) {
                Ordering::Greater => (high_sign, high_digits.minus(low_digits)),
                Ordering::Less => (low_sign, low_digits.minus(&high_digits)),
                Ordering::Equal => (self.limits.rounding == Rounding::Floor, Digits::ZERO),
            },
        };
        self.fit(Number::finite(is_negative, digits, exponent))
    }

    #[inline]
    fn exact_product(&mut self, x: &Number, y: &Number) -> Number {
        let is_negative = x.is_negative != y.is_negative;
        if x.is_finite() && y.is_finite() {
            return Number::finite(is_negative, x.digits.times(&y.digits), x.exponent + y.exponent);
        }
        self.nan_among(&[x, y])
            .unwrap_or_else(|| if x.is_zero() || y.is_zero() { self.invalid() } else { Number::infinity(is_negative) })
    }

    pub fn multiply(&mut self, x: &Number, y: &Number) -> Number {
        let is_long = x.digits.small().zip(y.digits.small()).is_some_and(|(x, y)| x.checked_mul(y).is_none());
        let shortened = (is_long && self.limits.precision <= wide::MOST_PRECISION && x.is_finite() && y.is_finite())
            .then(|| wide::product(x, y));
        let product = shortened.flatten().unwrap_or_else(|| self.exact_product(x, y));
        self.fit(product)
    }

    pub fn fused_multiply_add(&mut self, x: &Number, y: &Number, z: &Number) -> Number {
        let product = self.exact_product(x, y);
        if self.status.contains(Status::INVALID) { product } else { self.add(&product, z) }
    }

    /// The result of any division whose dividend is infinite or whose divisor is zero.
    fn improper_quotient(&mut self, x: &Number, y: &Number) -> Option<Number> {
        let infinity = Number::infinity(x.is_negative != y.is_negative);
        self.nan_among(&[x, y]).or_else(|| match () {
            () if x.is_infinite() => Some(if y.is_infinite() { self.invalid() } else { infinity }),
            () if !y.is_zero() => None,
            () if x.is_zero() => Some(self.fail(Status::DIVISION_UNDEFINED)),
            () => {
                self.status |= Status::DIVISION_BY_ZERO;
                Some(infinity)
            }
        })
    }

    /// Runs `attempt` for a precision. A huge one is tried only if `enough` digits give no exact result.
    fn with_precision(&mut self, enough: i64, attempt: impl Fn(i64) -> (Number, bool)) -> Number {
        let precision = self.limits.precision;
        if precision > MODEST_PRECISION
            && precision > enough * 4
            && let (exact, true) = attempt(enough)
        {
            return exact;
        }
        self.with_room(precision, |_| attempt(precision).0)
    }

    pub fn divide(&mut self, x: &Number, y: &Number) -> Number {
        let (is_negative, ideal) = (x.is_negative != y.is_negative, x.exponent - y.exponent);
        if let Some(improper) = self.improper_quotient(x, y) {
            return improper;
        } else if y.is_infinite() {
            self.status |= Status::CLAMPED;
            return Number::zero(is_negative, self.limits.tiny());
        } else if x.is_zero() {
            return self.fit(Number::zero(is_negative, ideal));
        }
        let (x_len, y_len) = (x.digits.len(), y.digits.len());
        let quotient = self.with_precision(x_len + 4 * y_len, |precision| {
            let shift = (y_len - x_len + precision + 1).max(0);
            let (quotient, is_exact) = wide::quotient(&x.digits, shift, &y.digits).unwrap_or_else(|| {
                let (quotient, remainder) = x.digits.scaled(shift).div_rem(&y.digits);
                (quotient, remainder.is_zero())
            });
            let (digits, zeros) = if is_exact { quotient.stripped(shift) } else { (quotient.sticky(false), 0) };
            (Number::finite(is_negative, digits, ideal - shift + zeros), is_exact)
        });
        self.fit(quotient)
    }

    /// The whole quotient's digits, the remainder, and the divisor on the remainder's scale unless it is far larger.
    fn long_division(&mut self, x: &Number, y: &Number) -> Result<(Digits, Number, Option<Digits>), Number> {
        let (exponent, gap) = (x.exponent.min(y.exponent), x.adjusted() - y.adjusted());
        if x.is_zero() || gap <= -2 {
            return Ok((
                Digits::ZERO,
                Number::finite(x.is_negative, x.digits.scaled(x.exponent - exponent), exponent),
                None,
            ));
        } else if gap > self.limits.precision {
            return Err(self.fail(Status::DIVISION_IMPOSSIBLE));
        } else if gap > super::MOST_DIGITS {
            return Err(self.fail(Status::TOO_LONG));
        }
        let divisor = y.digits.scaled(y.exponent - exponent);
        let (quotient, remainder) = x.digits.scaled(x.exponent - exponent).div_rem(&divisor);
        if quotient.len() > self.limits.precision {
            return Err(self.fail(Status::DIVISION_IMPOSSIBLE));
        }
        Ok((quotient, Number::finite(x.is_negative, remainder, exponent), Some(divisor)))
    }

    pub fn divide_whole(&mut self, x: &Number, y: &Number) -> Number {
        let is_negative = x.is_negative != y.is_negative;
        match self.improper_quotient(x, y) {
            Some(improper) => improper,
            None if y.is_infinite() => Number::zero(is_negative, 0),
            None => match self.long_division(x, y) {
                Ok((quotient, ..)) => self.fit(Number::finite(is_negative, quotient, 0)),
                Err(failure) => failure,
            },
        }
    }

    fn improper_remainder(&mut self, x: &Number, y: &Number) -> Option<Number> {
        self.nan_among(&[x, y]).or_else(|| match () {
            () if x.is_zero() && y.is_zero() => Some(self.fail(Status::DIVISION_UNDEFINED)),
            () if x.is_infinite() || y.is_zero() => Some(self.invalid()),
            () => y.is_infinite().then(|| self.fit(x.clone())),
        })
    }

    pub fn remainder(&mut self, x: &Number, y: &Number) -> Number {
        self.improper_remainder(x, y).unwrap_or_else(|| match self.long_division(x, y) {
            Ok((_, remainder, _)) => self.fit(remainder),
            Err(failure) => failure,
        })
    }

    /// What is left after the nearest multiple of `y`.
    pub fn remainder_near(&mut self, x: &Number, y: &Number) -> Number {
        self.improper_remainder(x, y).unwrap_or_else(|| match self.long_division(x, y) {
            Ok((quotient, mut remainder, Some(divisor))) => {
                let excess = divisor.minus(&remainder.digits);
                if excess < remainder.digits || excess == remainder.digits && quotient.is_odd() {
                    if quotient.plus(&Digits::ONE).len() > self.limits.precision {
                        return self.fail(Status::DIVISION_IMPOSSIBLE);
                    }
                    (remainder.digits, remainder.is_negative) = (excess, !remainder.is_negative);
                }
                self.fit(remainder)
            }
            Ok((_, remainder, None)) => self.fit(remainder),
            Err(failure) => failure,
        })
    }

    pub fn sqrt(&mut self, x: &Number) -> Number {
        let ideal = x.exponent >> 1;
        match self.nan_among(&[x]) {
            Some(nan) => return nan,
            None if x.is_zero() => return self.fit(Number::zero(x.is_negative, ideal)),
            None if x.is_negative => return self.invalid(),
            None if x.is_infinite() => return x.clone(),
            None => {}
        }
        let square = x.digits.scaled(x.exponent & 1);
        let root = self.with_precision(square.len(), |precision| {
            let shift = (precision + 1 - (square.len() + 1) / 2).max(0);
            let square = square.scaled(2 * shift);
            let root =
                square.small().map_or_else(|| square.big().sqrt().into(), |small| Digits::from(Roots::sqrt(&small)));
            let is_exact = root.times(&root) == square;
            let (digits, zeros) = if is_exact { root.stripped(shift) } else { (root.sticky(false), 0) };
            (Number::finite(false, digits, ideal - shift + zeros), is_exact)
        });
        self.fit_evenly(root)
    }

    /// The neighbour of `x` on one side. No condition is noted unless it is an error.
    fn neighbour(&mut self, x: &Number, downwards: bool) -> Number {
        if let Some(nan) = self.nan_among(&[x]) {
            return nan;
        } else if x.is_infinite() {
            return if x.is_negative == downwards { x.clone() } else { self.largest(x.is_negative) };
        }
        let mut step = Operation::new(Limits {
            rounding: if downwards { Rounding::Floor } else { Rounding::Ceiling },
            ..self.limits
        });
        let mut next = step.fit(x.clone());
        if !step.status.contains(Status::INEXACT) {
            next = step.add(&next, &Number::finite(downwards, Digits::ONE, self.limits.tiny() - 1));
        }
        self.status |= step.status & Status::TOO_LONG;
        next
    }

    pub fn next_minus(&mut self, x: &Number) -> Number {
        self.neighbour(x, true)
    }

    pub fn next_plus(&mut self, x: &Number) -> Number {
        self.neighbour(x, false)
    }

    pub fn next_toward(&mut self, x: &Number, y: &Number) -> Number {
        let next = match self.nan_among(&[x, y]) {
            Some(nan) => return nan,
            None if x.order(y).is_eq() => return x.with_sign(y.is_negative),
            None => self.neighbour(x, x.order(y).is_gt()),
        };
        if next.is_infinite() {
            self.status |= Status::OVERFLOW | Status::LOSSY;
        } else if next.adjusted() < self.limits.least_exponent {
            let clamped = if next.is_zero() { Status::CLAMPED } else { Status::empty() };
            self.status |= Status::UNDERFLOW | Status::SUBNORMAL | Status::LOSSY | clamped;
        }
        next
    }
}
