//! Fitting a result to a precision and a range of exponents, and noting the conditions that arise.

use super::digits::Rest;
use super::{Digits, Kind, MAX_EXPONENT, MAX_PRECISION, MOST_DIGITS, Number};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Up,
    Down,
    Ceiling,
    Floor,
    HalfUp,
    HalfDown,
    HalfEven,
    /// Towards zero, unless that would leave a last digit of 0 or 5.
    ZeroFiveUp,
}

bitflags::bitflags! {
    /// In the order in which a context's `repr` lists them.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Status: u16 {
        const CLAMPED = 1 << 0;
        const CONVERSION_SYNTAX = 1 << 1;
        const DIVISION_BY_ZERO = 1 << 2;
        const DIVISION_IMPOSSIBLE = 1 << 3;
        const DIVISION_UNDEFINED = 1 << 4;
        const INEXACT = 1 << 5;
        const INVALID = 1 << 6;
        const TOO_LONG = 1 << 7;
        const FLOAT_OPERATION = 1 << 8;
        const OVERFLOW = 1 << 9;
        const ROUNDED = 1 << 10;
        const SUBNORMAL = 1 << 11;
        const UNDERFLOW = 1 << 12;

        const ANY_INVALID = Self::CONVERSION_SYNTAX.bits() | Self::DIVISION_IMPOSSIBLE.bits()
            | Self::DIVISION_UNDEFINED.bits() | Self::INVALID.bits();
        const LOSSY = Self::INEXACT.bits() | Self::ROUNDED.bits();
    }
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub precision: i64,
    pub least_exponent: i64,
    pub most_exponent: i64,
    pub rounding: Rounding,
    /// Whether a large exponent is traded for trailing zeros, as in IEEE 754's interchange formats.
    pub clamps: bool,
}

impl Limits {
    pub const WIDEST: Limits = Limits {
        precision: MAX_PRECISION,
        least_exponent: -MAX_EXPONENT,
        most_exponent: MAX_EXPONENT,
        rounding: Rounding::HalfEven,
        clamps: false,
    };

    /// The exponent of the smallest subnormal number.
    pub fn tiny(self) -> i64 {
        self.least_exponent - self.precision + 1
    }

    /// The exponent of the largest number.
    pub fn top(self) -> i64 {
        self.most_exponent - self.precision + 1
    }
}

impl Rounding {
    /// Whether the digits that are kept go up by one, given what was cut off them and what they end in.
    #[inline(always)]
    pub(super) fn grows(
        self,
        rest: Rest,
        is_negative: bool,
        is_odd: impl FnOnce() -> bool,
        is_multiple_of_five: impl FnOnce() -> bool,
    ) -> bool {
        match self {
            _ if rest == Rest::Nothing => false,
            Rounding::Up => true,
            Rounding::Down => false,
            Rounding::Ceiling => !is_negative,
            Rounding::Floor => is_negative,
            Rounding::HalfUp => rest >= Rest::Half,
            Rounding::HalfDown => rest > Rest::Half,
            Rounding::HalfEven => rest > Rest::Half || rest == Rest::Half && is_odd(),
            Rounding::ZeroFiveUp => is_multiple_of_five(),
        }
    }

    /// The digits without the last `count`, and whether that changed the value.
    #[inline(always)]
    pub fn cut(self, digits: &Digits, is_negative: bool, count: i64) -> (Digits, bool) {
        let (kept, rest) = digits.cut(count);
        let grows = self.grows(rest, is_negative, || kept.is_odd(), || kept.is_multiple_of_five());
        (if grows { kept.plus(&Digits::ONE) } else { kept }, rest != Rest::Nothing)
    }
}

/// One operation under some limits, and the conditions that it has met.
pub struct Operation {
    pub limits: Limits,
    pub status: Status,
}

impl Operation {
    #[inline]
    pub fn new(limits: Limits) -> Operation {
        Operation { limits, status: Status::empty() }
    }

    #[cold]
    pub fn fail(&mut self, condition: Status) -> Number {
        self.status |= condition;
        Number::NAN
    }

    pub fn invalid(&mut self) -> Number {
        self.fail(Status::INVALID)
    }

    /// Runs `compute`, unless it would need a coefficient of more than [`MOST_DIGITS`].
    #[inline]
    pub fn with_room(&mut self, len: i64, compute: impl FnOnce(&mut Operation) -> Number) -> Number {
        if len > MOST_DIGITS { self.fail(Status::TOO_LONG) } else { compute(self) }
    }

    /// The result, if any of the operands is a NaN.
    #[inline]
    pub fn nan_among(&mut self, operands: &[&Number]) -> Option<Number> {
        let first = operands.iter().find(|operand| operand.is_nan())?;
        let signaling = operands.iter().find(|operand| operand.kind == Kind::SignalingNan);
        if signaling.is_some() {
            self.status |= Status::INVALID;
        }
        Some(self.fit(Number { kind: Kind::Nan, ..Number::clone(signaling.unwrap_or(first)) }))
    }

    pub fn largest(&mut self, is_negative: bool) -> Number {
        let limits = self.limits;
        self.with_room(limits.precision, |_| Number::finite(is_negative, Digits::nines(limits.precision), limits.top()))
    }

    fn overflow(&mut self, is_negative: bool) -> Number {
        self.status |= Status::OVERFLOW | Status::LOSSY;
        match (self.limits.rounding, is_negative) {
            (Rounding::Down | Rounding::ZeroFiveUp, _) | (Rounding::Ceiling, true) | (Rounding::Floor, false) => {
                self.largest(is_negative)
            }
            _ => Number::infinity(is_negative),
        }
    }

    /// The nearest number within the limits.
    #[inline]
    pub fn fit(&mut self, number: Number) -> Number {
        let (limits, len) = (&self.limits, number.digits.len());
        let is_normal = (limits.least_exponent..=limits.most_exponent).contains(&(number.exponent + len - 1));
        if len <= limits.precision && is_normal && !limits.clamps { number } else { self.round(number, len) }
    }

    fn round(&mut self, number: Number, len: i64) -> Number {
        let (limits, Number { mut digits, mut exponent, is_negative, kind }) = (self.limits, number);
        if kind != Kind::Finite {
            return Number {
                digits: digits.last(limits.precision - i64::from(limits.clamps)),
                exponent,
                is_negative,
                kind,
            };
        }
        if digits.is_zero() {
            let clamped =
                exponent.clamp(limits.tiny(), if limits.clamps { limits.top() } else { limits.most_exponent });
            self.status.set(Status::CLAMPED, clamped != exponent || self.status.contains(Status::CLAMPED));
            return Number::zero(is_negative, clamped);
        }
        let (wanted, is_subnormal) = (exponent + len - limits.precision, exponent + len <= limits.least_exponent);
        let least = wanted.max(limits.tiny());
        if wanted > limits.top() {
            return self.overflow(is_negative);
        } else if is_subnormal {
            self.status |= Status::SUBNORMAL;
        }
        if exponent < least {
            let is_inexact;
            ((digits, is_inexact), exponent) = (limits.rounding.cut(&digits, is_negative, least - exponent), least);
            if digits.len() > limits.precision {
                (digits, exponent) = (digits.cut(1).0, exponent + 1);
            }
            self.status |= match (is_inexact, is_subnormal) {
                (false, _) => Status::ROUNDED,
                (true, false) => Status::LOSSY,
                (true, true) if digits.is_zero() => Status::LOSSY | Status::UNDERFLOW | Status::CLAMPED,
                (true, true) => Status::LOSSY | Status::UNDERFLOW,
            };
            if exponent > limits.top() {
                return self.overflow(is_negative);
            }
        } else if limits.clamps && exponent > limits.top() {
            self.status |= Status::CLAMPED;
            let zeros = exponent - limits.top();
            return self.with_room(zeros, |_| Number::finite(is_negative, digits.scaled(zeros), limits.top()));
        }
        Number::finite(is_negative, digits, exponent)
    }

    /// As [`fit`](Self::fit), always rounding half to even.
    pub fn fit_evenly(&mut self, number: Number) -> Number {
        let rounding = std::mem::replace(&mut self.limits.rounding, Rounding::HalfEven);
        let result = self.fit(number);
        self.limits.rounding = rounding;
        result
    }
}
