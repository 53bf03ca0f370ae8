//! The operations that read or change an exponent.

use super::{HUGE_EXPONENT, MOST_DIGITS, Number, Operation, Rounding, Status};

impl Number {
    /// The finite number with this exponent, and whether that changed its value.
    #[inline]
    pub fn rescaled(&self, exponent: i64, rounding: Rounding) -> (Number, bool) {
        let (digits, is_inexact) = match self.exponent - exponent {
            zeros @ 0.. => (self.digits.scaled(zeros), false),
            cut => rounding.cut(&self.digits, self.is_negative, -cut),
        };
        (Number::finite(self.is_negative, digits, exponent), is_inexact)
    }

    pub fn has_same_quantum(&self, other: &Number) -> bool {
        self.is_nan() && other.is_nan() || self.kind == other.kind && self.exponent == other.exponent
    }

    /// The value of a number whose exponent is zero, if its magnitude is at most `limit`.
    pub(super) fn count(&self, limit: i64) -> Option<i64> {
        let count =
            self.digits.small().filter(|&count| self.is_finite() && self.exponent == 0 && count <= limit as u128)?
                as i64;
        Some(if self.is_negative { -count } else { count })
    }
}

impl Operation {
    pub fn quantize(&mut self, x: &Number, model: &Number) -> Number {
        if !x.is_finite() || !model.is_finite() {
            return self
                .nan_among(&[x, model])
                .unwrap_or_else(|| if x.kind == model.kind { x.clone() } else { self.invalid() });
        }
        let (limits, exponent) = (self.limits, model.exponent);
        let len = if x.is_zero() { 1 } else { x.adjusted() - exponent + 1 };
        if !(limits.tiny()..=limits.most_exponent).contains(&exponent) || len > limits.precision {
            return self.invalid();
        } else if len > MOST_DIGITS {
            return self.fail(Status::TOO_LONG);
        }
        let (result, is_inexact) = x.rescaled(exponent, limits.rounding);
        if result.digits.len() > limits.precision || result.adjusted() > limits.most_exponent {
            return self.invalid();
        } else if exponent > x.exponent && !x.is_zero() {
            self.status |= if is_inexact { Status::LOSSY } else { Status::ROUNDED };
        }
        self.fit(result)
    }

    pub fn integral_exact(&mut self, x: &Number) -> Number {
        if x.exponent >= 0 {
            return self.nan_among(&[x]).unwrap_or_else(|| x.clone());
        }
        let (result, is_inexact) = x.rescaled(0, self.limits.rounding);
        if !x.is_zero() {
            self.status |= if is_inexact { Status::LOSSY } else { Status::ROUNDED };
        }
        result
    }

    pub fn integral_value(&mut self, x: &Number) -> Number {
        let result = self.integral_exact(x);
        self.status -= Status::LOSSY;
        result
    }

    /// The shortest form.
    pub fn normalize(&mut self, x: &Number) -> Number {
        let x = self.nan_among(&[x]).unwrap_or_else(|| self.fit(x.clone()));
        let most = if self.limits.clamps { self.limits.top() } else { self.limits.most_exponent };
        match x.digits.stripped(most - x.exponent) {
            _ if !x.is_finite() => x,
            _ if x.is_zero() => Number::zero(x.is_negative, 0),
            (digits, zeros) => Number::finite(x.is_negative, digits, x.exponent + zeros),
        }
    }

    pub fn logb(&mut self, x: &Number) -> Number {
        match self.nan_among(&[x]) {
            Some(nan) => nan,
            None if x.is_infinite() => Number::infinity(false),
            None if x.is_zero() => {
                self.status |= Status::DIVISION_BY_ZERO;
                Number::infinity(true)
            }
            None => self.fit(i128::from(x.adjusted()).into()),
        }
    }

    pub fn scaleb(&mut self, x: &Number, y: &Number) -> Number {
        match (self.nan_among(&[x, y]), y.count(2 * (self.limits.most_exponent + self.limits.precision))) {
            (Some(nan), _) => nan,
            (_, None) => self.invalid(),
            _ if x.is_infinite() => x.clone(),
            (_, Some(count)) => {
                self.fit(Number { exponent: (x.exponent + count).clamp(-HUGE_EXPONENT, HUGE_EXPONENT), ..x.clone() })
            }
        }
    }

    pub fn copy_sign(&mut self, x: &Number, y: &Number) -> Number {
        x.with_sign(y.is_negative)
    }
}
