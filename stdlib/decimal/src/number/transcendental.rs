//! Exponentials and logarithms, correctly rounded.
//!
//! Each is estimated in binary fixed point, with more and more digits until it is clear which way it rounds.

use super::digits::{Rest, big_power};
use super::{Digits, HUGE_EXPONENT, Limits, Number, Operation, Status};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{FromPrimitive, One, Signed, ToPrimitive, Zero};
use std::cell::RefCell;

/// Bits beyond those of the wanted digits. They absorb a factor as large as an exponent, and every rounding error.
const GUARD_BITS: i64 = 96;

/// Numbers with so many bits after the point.
#[derive(Clone, Copy)]
struct Fixed(i64);

impl Fixed {
    fn for_places(places: i64) -> Fixed {
        Fixed(places * 10 / 3 + GUARD_BITS)
    }

    fn one(self) -> BigInt {
        BigInt::one() << self.0
    }

    /// `digits * 10**exponent`
    fn convert(self, digits: &Digits, exponent: i64) -> BigInt {
        let shifted = &*digits.big() << self.0;
        (if exponent < 0 { shifted / &*big_power(-exponent) } else { shifted * &*big_power(exponent) }).into()
    }

    /// The nearest number with so many places.
    fn to_number(self, value: &BigInt, places: i64) -> Number {
        let halves = (value.magnitude() * &*big_power(places)) >> (self.0 - 1);
        Number::finite(value.is_negative(), ((halves + 1u8) >> 1u8).into(), -places)
    }

    /// `x` is at least zero and less than 3. It is halved until the series is short, and the sum squared back.
    fn exp(self, x: &BigInt) -> BigInt {
        let halvings = self.0.isqrt();
        let wide = Fixed(self.0 + halvings + 8);
        let (x, mut sum, mut term) = (x << 8u8, wide.one(), wide.one());
        for count in 1u64.. {
            term = ((term * &x) >> wide.0) / count;
            if term.is_zero() {
                break;
            }
            sum += &term;
        }
        (0..halvings).fold(sum, |sum, _| (&sum * &sum) >> wide.0) >> (wide.0 - self.0)
    }

    /// `x` is from 1 to 10. A rough logarithm leaves a ratio close to 1, whose series is short.
    fn ln(self, x: &BigInt) -> BigInt {
        let rough = if self.0 > 1000 {
            let coarse = Fixed(self.0 / 8);
            coarse.ln(&(x >> (self.0 - coarse.0))).max(BigInt::ZERO) << (self.0 - coarse.0)
        } else {
            let float = (x >> (self.0 - 52)).to_f64().unwrap_or_default() / 2f64.powi(52);
            BigInt::from_f64(float.ln() * 2f64.powi(52)).unwrap_or_default() << (self.0 - 52)
        };
        let near = self.exp(&rough);
        let ratio = ((x - &near) << self.0) / (x + &near);
        let (square, mut power, mut sum) = ((&ratio * &ratio) >> self.0, ratio.abs(), BigInt::ZERO);
        for odd in (1u64..).step_by(2) {
            if power.is_zero() {
                break;
            }
            sum += &power / odd;
            power = (power * &square) >> self.0;
        }
        rough + ((ratio.signum() * sum) << 1u8)
    }

    fn ln_ten(self) -> BigInt {
        thread_local!(static BEST: RefCell<(i64, BigInt)> = const { RefCell::new((0, BigInt::ZERO)) });
        BEST.with_borrow_mut(|(bits, value)| {
            if *bits < self.0 {
                (*bits, *value) = (self.0, self.ln(&(self.one() * 10u8)));
            }
            &*value >> (*bits - self.0)
        })
    }
}

/// The logarithm of a positive number other than 1, to at least `len` digits, the last of which may be off by one.
pub(super) fn estimate_log(x: &Number, len: i64, is_decimal: bool) -> Number {
    let decade = x.adjusted();
    // Close to 1, the logarithm is as small as the distance from 1.
    let zeros = match decade {
        -1 | 0 => -Operation::new(Limits::WIDEST).subtract(x, &Number::ONE).adjusted(),
        _ => 0,
    };
    let places = len + zeros + 1;
    let fixed = Fixed::for_places(places);
    let (natural, ln_ten) = (fixed.ln(&fixed.convert(&x.digits, x.exponent - decade)), fixed.ln_ten());
    let log = if is_decimal { (natural << fixed.0) / ln_ten + fixed.one() * decade } else { natural + ln_ten * decade };
    fixed.to_number(&log, places)
}

/// The exponential of a finite number, to at least `len` digits, the last of which may be off by one.
pub(super) fn estimate_exp(x: &Number, len: i64) -> Number {
    let fixed = Fixed::for_places(len);
    let value = fixed.convert(&x.digits, x.exponent);
    let (decade, rest) = (if x.is_negative { -value } else { value }).div_mod_floor(&fixed.ln_ten());
    let estimate = fixed.to_number(&fixed.exp(&rest), len);
    Number { exponent: estimate.exponent + decade.to_i64().unwrap_or_default(), ..estimate }
}

impl Operation {
    /// Calls `estimate` for more and more digits, but not more than `patience` beyond the precision, until the
    /// result is not one that the true value could be on either side of.
    pub(super) fn refine(&mut self, patience: i64, estimate: impl Fn(i64) -> Number) -> Number {
        let (precision, mut extra) = (self.limits.precision, 5);
        self.with_room(precision, |_| {
            loop {
                let result = estimate(precision + extra);
                if extra > patience
                    || !matches!(result.digits.cut(result.digits.len() - precision).1, Rest::Nothing | Rest::Half)
                {
                    return result;
                }
                extra *= 3;
            }
        })
    }

    /// A stand-in that rounds as the exponential of `x` does, if `x` is so large or so small that this is plain.
    pub(super) fn extreme_exp(&mut self, x: &Number) -> Option<Number> {
        let places = self.limits.precision + 2;
        if x.magnitude_order(&Number::finite(false, 5.into(), 18)).is_gt() {
            return Some(Number::finite(
                false,
                Digits::ONE,
                if x.is_negative { -HUGE_EXPONENT } else { HUGE_EXPONENT },
            ));
        }
        (x.adjusted() < -places).then(|| {
            let digits =
                || if x.is_negative { Digits::nines(places) } else { Digits::power(places).plus(&Digits::ONE) };
            self.with_room(places, |_| Number::finite(false, digits(), -places))
        })
    }

    pub fn exp(&mut self, x: &Number) -> Number {
        match self.nan_among(&[x]) {
            Some(nan) => nan,
            None if x.is_infinite() => {
                if x.is_negative {
                    0.into()
                } else {
                    x.clone()
                }
            }
            None if x.is_zero() => Number::ONE,
            None => {
                let estimate = self.extreme_exp(x).unwrap_or_else(|| self.refine(i64::MAX, |len| estimate_exp(x, len)));
                self.fit_evenly(estimate)
            }
        }
    }

    fn log(&mut self, x: &Number, is_decimal: bool) -> Number {
        let is_exact = || x.digits.stripped(i64::MAX).0 == Digits::ONE && (is_decimal || x.adjusted() == 0);
        let log = match self.nan_among(&[x]) {
            Some(nan) => return nan,
            None if x.is_zero() => return Number::infinity(true),
            None if x.is_negative => return self.fail(Status::INVALID),
            None if x.is_infinite() => return x.clone(),
            None if is_exact() => i128::from(x.adjusted()).into(),
            None => self.refine(i64::MAX, |len| estimate_log(x, len, is_decimal)),
        };
        self.fit_evenly(log)
    }

    pub fn ln(&mut self, x: &Number) -> Number {
        self.log(x, false)
    }

    pub fn log10(&mut self, x: &Number) -> Number {
        self.log(x, true)
    }
}
