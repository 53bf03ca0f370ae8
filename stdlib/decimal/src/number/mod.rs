//! Decimal floating point, as the General Decimal Arithmetic Specification defines it. It knows no VM.

mod arithmetic;
mod digits;
mod digitwise;
mod order;
mod power;
mod quantum;
mod rounding;
mod short;
mod text;
mod transcendental;
mod wide;

pub use digits::{Digits, Spelling};
pub use rounding::{Limits, Operation, Rounding, Status};
pub use short::Short;

pub const MAX_PRECISION: i64 = 999_999_999_999_999_999;
pub const MAX_EXPONENT: i64 = MAX_PRECISION;
/// Beyond every limit, yet safe to add to another exponent.
pub const HUGE_EXPONENT: i64 = 3_000_000_000_000_000_000;
/// The longest coefficient that is attempted. A longer one would take hours, if it fitted in memory at all.
pub const MOST_DIGITS: i64 = 1 << 28;

/// In the total order of magnitudes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Finite,
    Infinite,
    SignalingNan,
    Nan,
}

#[derive(Clone)]
pub struct Number {
    /// For a NaN, its payload. Zero in an infinity.
    pub digits: Digits,
    /// Zero unless the number is finite.
    pub exponent: i64,
    pub is_negative: bool,
    pub kind: Kind,
}

impl From<i128> for Number {
    #[inline]
    fn from(whole: i128) -> Number {
        Number::finite(whole < 0, whole.unsigned_abs().into(), 0)
    }
}

impl Number {
    pub const NAN: Number = Number { digits: Digits::ZERO, exponent: 0, is_negative: false, kind: Kind::Nan };
    pub const ONE: Number = Number::finite(false, Digits::ONE, 0);

    #[inline]
    pub const fn finite(is_negative: bool, digits: Digits, exponent: i64) -> Number {
        Number { digits, exponent, is_negative, kind: Kind::Finite }
    }

    pub const fn infinity(is_negative: bool) -> Number {
        Number { digits: Digits::ZERO, exponent: 0, is_negative, kind: Kind::Infinite }
    }

    pub const fn zero(is_negative: bool, exponent: i64) -> Number {
        Number::finite(is_negative, Digits::ZERO, exponent)
    }

    /// The exact value of a float.
    pub fn from_float(float: f64) -> Number {
        let (mantissa, exponent, _) = num_traits::Float::integer_decode(float);
        let twos = mantissa.trailing_zeros().min(63);
        let (odd, exponent) = (num_bigint::BigUint::from(mantissa >> twos), i64::from(exponent) + i64::from(twos));
        match float {
            _ if float.is_nan() => Number::NAN,
            _ if float.is_infinite() => Number::infinity(float < 0.0),
            0.0 => Number::zero(float.is_sign_negative(), 0),
            _ if exponent >= 0 => Number::finite(float < 0.0, (odd << exponent).into(), 0),
            _ => Number::finite(float < 0.0, ((odd * &*digits::big_power(-exponent)) >> -exponent).into(), exponent),
        }
    }

    pub fn with_sign(&self, is_negative: bool) -> Number {
        Number { is_negative, ..self.clone() }
    }

    #[inline]
    pub fn is_finite(&self) -> bool {
        self.kind == Kind::Finite
    }

    pub fn is_infinite(&self) -> bool {
        self.kind == Kind::Infinite
    }

    #[inline]
    pub fn is_nan(&self) -> bool {
        self.kind >= Kind::SignalingNan
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.is_finite() && self.digits.is_zero()
    }

    pub fn is_whole(&self) -> bool {
        self.is_finite() && (self.exponent >= 0 || self.digits.cut(-self.exponent).1 == digits::Rest::Nothing)
    }

    /// The power of ten of the first digit.
    #[inline]
    pub fn adjusted(&self) -> i64 {
        self.exponent + self.digits.len() - 1
    }

    /// The magnitude's whole part. `None` if that is too long to hold.
    pub fn whole_digits(&self) -> Option<Digits> {
        match self.exponent {
            ..0 => Some(self.digits.cut(-self.exponent).0),
            zeros => (zeros < MOST_DIGITS || self.is_zero()).then(|| self.digits.scaled(zeros)),
        }
    }
}
