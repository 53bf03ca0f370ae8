//! Comparing numbers.

use super::{Kind, Limits, Number, Operation};
use std::cmp::Ordering;

impl Number {
    /// Neither is a NaN.
    pub fn magnitude_order(&self, other: &Number) -> Ordering {
        let gap = self.exponent - other.exponent;
        match () {
            () if !self.is_finite() || !other.is_finite() => self.kind.cmp(&other.kind),
            () if gap == 0 || self.is_zero() || other.is_zero() => self.digits.cmp(&other.digits),
            () => self.adjusted().cmp(&other.adjusted()).then_with(|| match gap {
                1.. => self.digits.scaled(gap).cmp(&other.digits),
                _ => self.digits.cmp(&other.digits.scaled(-gap)),
            }),
        }
    }

    /// Neither is a NaN.
    pub fn order(&self, other: &Number) -> Ordering {
        match (self.is_negative, other.is_negative) {
            (false, false) => self.magnitude_order(other),
            (true, true) => other.magnitude_order(self),
            _ if self.is_zero() && other.is_zero() => Ordering::Equal,
            (first, second) => second.cmp(&first),
        }
    }

    /// An order of magnitudes that tells every two representations apart.
    pub fn total_magnitude_order(&self, other: &Number) -> Ordering {
        self.kind.cmp(&other.kind).then_with(|| match self.kind {
            Kind::Finite => self.magnitude_order(other).then(self.exponent.cmp(&other.exponent)),
            _ => self.digits.cmp(&other.digits),
        })
    }

    pub fn total_order(&self, other: &Number) -> Ordering {
        let (first, second) = if self.is_negative { (other, self) } else { (self, other) };
        other.is_negative.cmp(&self.is_negative).then_with(|| first.total_magnitude_order(second))
    }

    pub fn is_normal(&self, limits: Limits) -> bool {
        self.is_finite() && !self.is_zero() && self.adjusted() >= limits.least_exponent
    }

    pub fn is_subnormal(&self, limits: Limits) -> bool {
        self.is_finite() && !self.is_zero() && self.adjusted() < limits.least_exponent
    }

    pub fn class_name(&self, limits: Limits) -> String {
        let class = match self.kind {
            Kind::Nan => return "NaN".into(),
            Kind::SignalingNan => return "sNaN".into(),
            Kind::Infinite => "Infinity",
            Kind::Finite if self.is_zero() => "Zero",
            Kind::Finite if self.is_normal(limits) => "Normal",
            Kind::Finite => "Subnormal",
        };
        format!("{}{class}", if self.is_negative { '-' } else { '+' })
    }
}

impl Operation {
    pub fn compare(&mut self, x: &Number, y: &Number) -> Number {
        self.nan_among(&[x, y]).unwrap_or_else(|| (x.order(y) as i128).into())
    }

    pub fn compare_signal(&mut self, x: &Number, y: &Number) -> Number {
        if x.is_nan() || y.is_nan() {
            self.invalid();
        }
        self.compare(x, y)
    }

    pub fn compare_total(&mut self, x: &Number, y: &Number) -> Number {
        (x.total_order(y) as i128).into()
    }

    pub fn compare_total_mag(&mut self, x: &Number, y: &Number) -> Number {
        (x.total_magnitude_order(y) as i128).into()
    }

    /// The operand that lies on the `wanted` side of the other. A quiet NaN loses to any number.
    fn pick(&mut self, x: &Number, y: &Number, order: fn(&Number, &Number) -> Ordering, wanted: Ordering) -> Number {
        let chosen = match (x.kind, y.kind) {
            (Kind::Nan, _) if !y.is_nan() => y,
            (_, Kind::Nan) if !x.is_nan() => x,
            _ => match self.nan_among(&[x, y]) {
                Some(nan) => return nan,
                None if order(x, y).then_with(|| x.total_order(y)) == wanted => x,
                None => y,
            },
        };
        self.fit(chosen.clone())
    }

    pub fn max(&mut self, x: &Number, y: &Number) -> Number {
        self.pick(x, y, Number::order, Ordering::Greater)
    }

    pub fn min(&mut self, x: &Number, y: &Number) -> Number {
        self.pick(x, y, Number::order, Ordering::Less)
    }

    pub fn max_mag(&mut self, x: &Number, y: &Number) -> Number {
        self.pick(x, y, Number::magnitude_order, Ordering::Greater)
    }

    pub fn min_mag(&mut self, x: &Number, y: &Number) -> Number {
        self.pick(x, y, Number::magnitude_order, Ordering::Less)
    }
}
