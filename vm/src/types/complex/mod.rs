//! `complex` and its arithmetic, which recovers infinities and zeros as Annex G of the C standard describes.

mod methods;

use super::number::division_by_zero;
use crate::prelude::*;

/// A complex number.
#[class(name = "complex", subclassable, groups = [operators])]
#[derive(Clone, Copy, PartialEq)]
pub struct Complex {
    pub re: f64,
    pub im: f64,
}

impl From<f64> for Complex {
    fn from(re: f64) -> Complex {
        Complex { re, im: 0.0 }
    }
}

impl IntoValue for Complex {
    #[inline]
    fn into_value(self, thread: &Thread) -> Value {
        thread.make(self).into()
    }
}

impl Complex {
    #[inline]
    pub const fn new(re: f64, im: f64) -> Complex {
        Complex { re, im }
    }

    #[inline]
    fn map(self, change: impl Fn(f64) -> f64) -> Complex {
        Complex::new(change(self.re), change(self.im))
    }

    pub fn is_infinite(self) -> bool {
        self.re.is_infinite() || self.im.is_infinite()
    }

    pub fn is_finite(self) -> bool {
        self.re.is_finite() && self.im.is_finite()
    }

    fn is_lost(self) -> bool {
        self.re.is_nan() && self.im.is_nan()
    }

    /// The direction of an infinity: each part is zero or one, with its sign.
    fn direction(self) -> Complex {
        self.map(|part| f64::from(part.is_infinite()).copysign(part))
    }

    fn conjugated(self) -> Complex {
        Complex::new(self.re, -self.im)
    }

    #[inline]
    fn plain_product(self, other: Complex) -> Complex {
        Complex::new(self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re)
    }

    #[inline]
    pub fn product(self, other: Complex) -> Complex {
        let product = self.plain_product(other);
        if !product.is_lost() {
            return product;
        }
        let terms = [self.re * other.re, self.im * other.im, self.re * other.im, self.im * other.re];
        if !self.is_infinite() && !other.is_infinite() && !terms.iter().any(|term| term.is_infinite()) {
            return product;
        }
        let tame = |factor: Complex| match factor.is_infinite() {
            true => factor.direction(),
            false => factor.map(|part| if part.is_nan() { 0f64.copysign(part) } else { part }),
        };
        tame(self).plain_product(tame(other)).map(|part| part * f64::INFINITY)
    }

    /// Smith's division. `None` if the divisor is zero.
    pub fn quotient(self, divisor: Complex) -> Option<Complex> {
        let quotient = if divisor.re.abs() >= divisor.im.abs() {
            let ratio = Some(divisor.im / divisor.re).filter(|_| divisor.re != 0.0)?;
            Complex::new(self.re + self.im * ratio, self.im - self.re * ratio)
                .map(|part| part / (divisor.re + divisor.im * ratio))
        } else {
            let ratio = divisor.re / divisor.im;
            Complex::new(self.re * ratio + self.im, self.im * ratio - self.re)
                .map(|part| part / (divisor.re * ratio + divisor.im))
        };
        Some(match () {
            () if !quotient.is_lost() => quotient,
            () if self.is_infinite() && divisor.is_finite() => {
                self.direction().plain_product(divisor.conjugated()).map(|part| part * f64::INFINITY)
            }
            () if divisor.is_infinite() && self.is_finite() => {
                self.plain_product(divisor.direction().conjugated()).map(|part| part * 0.0)
            }
            () => quotient,
        })
    }

    /// `real / self`, which differs from a complex dividend's in the signs of zeros.
    fn dividing(self, real: f64) -> Option<Complex> {
        let quotient = if self.re.abs() >= self.im.abs() {
            let ratio = Some(self.im / self.re).filter(|_| self.re != 0.0)?;
            Complex::new(real, -real * ratio).map(|part| part / (self.re + self.im * ratio))
        } else {
            let ratio = self.re / self.im;
            Complex::new(real * ratio, -real).map(|part| part / (self.re * ratio + self.im))
        };
        let vanishes = quotient.is_lost() && real.is_finite() && self.is_infinite();
        Some(if vanishes { self.direction().conjugated().map(|part| 0.0 * (real * part)) } else { quotient })
    }

    pub fn power(self, thread: &Thread, exponent: Complex) -> PyResult<Complex> {
        let result = if exponent.im == 0.0 && exponent.re.fract() == 0.0 && exponent.re.abs() <= 100.0 {
            let (mut result, mut square, mut count) = (Complex::from(1.0), self, exponent.re.abs() as u32);
            while count > 0 {
                if count & 1 == 1 {
                    result = result.product(square);
                }
                (square, count) = (square.product(square), count >> 1);
            }
            if exponent.re > 0.0 { Some(result) } else { Complex::from(1.0).quotient(result) }
        } else if self == 0.0.into() {
            (exponent.im == 0.0 && exponent.re >= 0.0 || exponent.re.is_nan()).then_some(0.0.into())
        } else {
            let (radius, angle) = (self.re.hypot(self.im), self.im.atan2(self.re));
            let (mut length, mut phase) = (radius.powf(exponent.re), angle * exponent.re);
            if exponent.im != 0.0 {
                length *= (-angle * exponent.im).exp();
                phase += exponent.im * radius.ln();
            }
            Some(Complex::new(length * phase.cos(), length * phase.sin()))
        };
        match result {
            None => bail!(thread, ZeroDivisionError, "zero to a negative or complex power"),
            Some(result) if result.is_infinite() => bail!(thread, OverflowError, "complex exponentiation"),
            Some(result) => Ok(result),
        }
    }

    /// `lhs op rhs`, where one is complex. A real operand is not first given an imaginary part.
    pub fn binary(thread: &mut Thread, op: BinaryOp, lhs: &Value, rhs: &Value) -> PyResult {
        let operand = |value: &Value| match value.downcast::<Complex>() {
            Some(complex) => Ok(Some((**complex, false))),
            None => Float::operand(thread, value).map(|real| Some((real?.into(), true))),
        };
        let (Some((lhs, lhs_is_real)), Some((rhs, rhs_is_real))) = (operand(lhs)?, operand(rhs)?) else {
            return super::number::not_implemented();
        };
        let result = match op {
            BinaryOp::Add | BinaryOp::Subtract => {
                let rhs = if op == BinaryOp::Add { rhs } else { rhs.map(|part| -part) };
                let im = if lhs_is_real {
                    rhs.im
                } else if rhs_is_real {
                    lhs.im
                } else {
                    lhs.im + rhs.im
                };
                Some(Complex::new(lhs.re + rhs.re, im))
            }
            BinaryOp::Multiply if lhs_is_real => Some(rhs.map(|part| part * lhs.re)),
            BinaryOp::Multiply if rhs_is_real => Some(lhs.map(|part| part * rhs.re)),
            BinaryOp::Multiply => Some(lhs.product(rhs)),
            BinaryOp::TrueDivide if lhs_is_real => rhs.dividing(lhs.re),
            BinaryOp::TrueDivide if rhs_is_real => (rhs.re != 0.0).then(|| lhs.map(|part| part / rhs.re)),
            BinaryOp::TrueDivide => lhs.quotient(rhs),
            BinaryOp::Power => Some(lhs.power(thread, rhs)?),
            _ => return super::number::not_implemented(),
        };
        result.map(|result| thread.value(result)).ok_or_else(|| division_by_zero(thread))
    }
}
