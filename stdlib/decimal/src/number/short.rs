//! Arithmetic on numbers whose coefficient is one machine word, as amounts of money have.
//!
//! Each operation gives `None` where the general one has more to do, and otherwise the same result.

use super::digits::{POWERS, Rest};
use super::{Limits, Number, Rounding, Status};

/// The most digits that a word has.
const MOST_LEN: i64 = 20;

#[derive(Clone, Copy)]
pub struct Short {
    digits: u64,
    exponent: i64,
    is_negative: bool,
}

#[inline(always)]
fn power(exponent: i64) -> Option<u64> {
    POWERS[..MOST_LEN as usize].get(exponent as usize).map(|&power| power as u64)
}

impl From<Short> for Number {
    #[inline(always)]
    fn from(short: Short) -> Number {
        Number::finite(short.is_negative, u128::from(short.digits).into(), short.exponent)
    }
}

impl From<i64> for Short {
    #[inline(always)]
    fn from(whole: i64) -> Short {
        Short { digits: whole.unsigned_abs(), exponent: 0, is_negative: whole < 0 }
    }
}

impl Short {
    #[inline(always)]
    pub fn of(number: &Number) -> Option<Short> {
        let digits = number.digits.small().filter(|_| number.is_finite())?.try_into().ok()?;
        Some(Short { digits, exponent: number.exponent, is_negative: number.is_negative })
    }

    /// Whether the limits are sure to leave it as it is.
    #[inline(always)]
    pub fn fits(self, limits: &Limits) -> bool {
        power(limits.precision).is_none_or(|bound| self.digits < bound)
            && (limits.least_exponent..=limits.most_exponent - MOST_LEN).contains(&self.exponent)
            && !limits.clamps
    }

    #[inline(always)]
    pub fn add(self, other: Short) -> Option<Short> {
        let (high, low) = if self.exponent >= other.exponent { (self, other) } else { (other, self) };
        let scaled = high.digits.checked_mul(power(high.exponent - low.exponent)?)?;
        if high.is_negative == low.is_negative {
            return Some(Short { digits: scaled.checked_add(low.digits)?, ..low });
        }
        // The sign of a zero depends on the rounding.
        let is_negative = if scaled > low.digits { high.is_negative } else { low.is_negative };
        (scaled != low.digits).then_some(Short { digits: scaled.abs_diff(low.digits), is_negative, ..low })
    }

    #[inline(always)]
    pub fn subtract(self, other: Short) -> Option<Short> {
        self.add(Short { is_negative: !other.is_negative, ..other })
    }

    #[inline(always)]
    pub fn multiply(self, other: Short) -> Option<Short> {
        let (digits, exponent) = (self.digits.checked_mul(other.digits)?, self.exponent + other.exponent);
        Some(Short { digits, exponent, is_negative: self.is_negative != other.is_negative })
    }

    /// With the exponent of `model`, and the conditions that this meets.
    #[inline(always)]
    pub fn quantize(self, model: Short, rounding: Rounding) -> Option<(Short, Status)> {
        let exponent = model.exponent;
        if exponent <= self.exponent || self.digits == 0 {
            let digits = self.digits.checked_mul(power((self.exponent - exponent).max(0))?)?;
            return Some((Short { digits, exponent, ..self }, Status::empty()));
        }
        let unit = power(exponent - self.exponent)?;
        let (kept, rest) = (self.digits / unit, self.digits % unit);
        let worth = Rest::of(rest == 0, rest.cmp(&(unit / 2)));
        let grows = rounding.grows(worth, self.is_negative, || kept % 2 == 1, || kept.is_multiple_of(5));
        let status = if rest == 0 { Status::ROUNDED } else { Status::LOSSY };
        Some((Short { digits: kept + u64::from(grows), exponent, ..self }, status))
    }

    /// Its text, at the end of `room`, if that has a point and no exponent.
    #[inline]
    pub fn spell(self, room: &mut [u8; 24]) -> Option<&[u8]> {
        if !(-6..0).contains(&self.exponent) {
            return None;
        }
        let (mut digits, mut start, point) = (self.digits, room.len(), room.len() - 1 - (-self.exponent) as usize);
        while digits > 0 || start >= point {
            start -= 1;
            (room[start], digits) =
                if start == point { (b'.', digits) } else { (b'0' + (digits % 10) as u8, digits / 10) };
        }
        room[start - 1] = b'-';
        Some(&room[start - usize::from(self.is_negative)..])
    }
}
