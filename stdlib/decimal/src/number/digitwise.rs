//! The operations that treat a coefficient as a row of digits, as wide as the precision.

use super::{Digits, Number, Operation, Spelling};

/// The digits of a number that is written with only zeros and ones.
fn bits(number: &Number) -> Option<Spelling> {
    let is_plain = number.is_finite() && !number.is_negative && number.exponent == 0;
    is_plain.then(|| number.digits.spell()).filter(|digits| digits.iter().all(|&digit| digit <= b'1'))
}

impl Operation {
    fn logical(&mut self, x: &Number, y: &Number, combine: fn(bool, bool) -> bool) -> Number {
        let (Some(x), Some(y)) = (bits(x), bits(y)) else { return self.invalid() };
        let len = if combine(false, false) {
            self.limits.precision
        } else {
            self.limits.precision.min(x.len().max(y.len()) as i64)
        };
        let bit = |bits: &[u8], place: usize| bits.iter().nth_back(place) == Some(&b'1');
        self.with_room(len, |_| {
            let places = (0..len as usize).rev();
            let digits: Spelling =
                places.map(|place| b'0' + u8::from(combine(bit(&x, place), bit(&y, place)))).collect();
            Number::finite(false, Digits::parse(&digits), 0)
        })
    }

    pub fn logical_and(&mut self, x: &Number, y: &Number) -> Number {
        self.logical(x, y, |x, y| x & y)
    }

    pub fn logical_or(&mut self, x: &Number, y: &Number) -> Number {
        self.logical(x, y, |x, y| x | y)
    }

    pub fn logical_xor(&mut self, x: &Number, y: &Number) -> Number {
        self.logical(x, y, |x, y| x ^ y)
    }

    pub fn logical_invert(&mut self, x: &Number) -> Number {
        self.logical(x, x, |x, _| !x)
    }

    fn slide(&mut self, x: &Number, y: &Number, wraps: bool) -> Number {
        let width = self.limits.precision;
        let count = match (self.nan_among(&[x, y]), y.count(width)) {
            (Some(nan), _) => return nan,
            (_, None) => return self.invalid(),
            _ if x.is_infinite() => return x.clone(),
            (_, Some(count)) => count,
        };
        let (digits, left) = (x.digits.last(width), if count < 0 { width + count } else { count });
        let staying = if wraps || count >= 0 { digits.last(width - left) } else { Digits::ZERO };
        let wrapped = if wraps || count < 0 { digits.cut(width - left).0 } else { Digits::ZERO };
        self.with_room(if staying.is_zero() { 0 } else { left }, |_| {
            Number::finite(x.is_negative, staying.scaled(left).plus(&wrapped), x.exponent)
        })
    }

    pub fn rotate(&mut self, x: &Number, y: &Number) -> Number {
        self.slide(x, y, true)
    }

    pub fn shift(&mut self, x: &Number, y: &Number) -> Number {
        self.slide(x, y, false)
    }
}
