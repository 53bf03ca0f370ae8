//! Powers, logarithms, and the trigonometric and special functions.

use super::{domain_error, gamma, range_error, system};
use pyvm_vm::prelude::*;

/// What an infinite result from a finite argument means.
#[derive(Clone, Copy)]
enum Infinity {
    Overflow,
    Pole,
}

/// `result`, unless it shows that `x` was not the `expected` kind of argument, or was too large.
#[inline(always)]
fn checked(thread: &mut Thread, x: f64, result: f64, infinity: Infinity, expected: &str) -> PyResult<f64> {
    if result.is_finite() { Ok(result) } else { explain(thread, x, result, infinity, expected) }
}

#[cold]
fn explain(thread: &mut Thread, x: f64, result: f64, infinity: Infinity, expected: &str) -> PyResult<f64> {
    match infinity {
        _ if x.is_nan() || x.is_infinite() && result.is_infinite() => Ok(result),
        Infinity::Overflow if result.is_infinite() => Err(range_error(thread)),
        _ => {
            let shown = ops::repr(thread, &thread.value(x))?;
            bail!(thread, ValueError, "expected {expected}, got {shown}")
        }
    }
}

pub struct Unary;

macro_rules! unary {
    ($($(#[doc = $doc:literal])+ $name:ident = $function:path $(, $infinity:ident $expected:literal)?;)+) => {
        #[functions("math")]
        impl Unary {$(
            $(#[doc = $doc])+
            fn $name(thread: &mut Thread, x: f64) -> PyResult<f64> {
                let (infinity, expected) = [$((Infinity::$infinity, $expected),)? (Infinity::Overflow, "a number")][0];
                checked(thread, x, $function(x), infinity, expected)
            }
        )+}
    };
}

unary! {
    /// The angle in radians, from 0 to pi, whose cosine is x.
    acos = f64::acos, Pole "a number in range from -1 up to 1";
    /// The inverse of cosh.
    acosh = system::acosh, Pole "argument value not less than 1";
    /// The angle in radians, from -pi/2 to pi/2, whose sine is x.
    asin = f64::asin, Pole "a number in range from -1 up to 1";
    /// The inverse of sinh.
    asinh = system::asinh;
    /// The angle in radians, from -pi/2 to pi/2, whose tangent is x.
    atan = f64::atan;
    /// The inverse of tanh.
    atanh = system::atanh, Pole "a number between -1 and 1";
    /// The cube root.
    cbrt = system::cbrt;
    /// The cosine of an angle in radians.
    cos = f64::cos, Pole "a finite input";
    /// The hyperbolic cosine.
    cosh = f64::cosh;
    /// The error function.
    erf = system::erf;
    /// 1 - erf(x), accurate for large x.
    erfc = system::erfc;
    /// e ** x
    exp = f64::exp;
    /// 2 ** x
    exp2 = f64::exp2;
    /// exp(x) - 1, accurate for small x.
    expm1 = f64::exp_m1;
    /// The magnitude, as a float.
    fabs = f64::abs;
    /// The gamma function.
    gamma = gamma::gamma, Overflow "a noninteger or positive integer";
    /// The natural logarithm of the magnitude of gamma(x).
    lgamma = gamma::log_gamma, Overflow "a noninteger or positive integer";
    /// log(1 + x), accurate for small x.
    log1p = f64::ln_1p, Pole "argument value > -1";
    /// The sine of an angle in radians.
    sin = f64::sin, Pole "a finite input";
    /// The hyperbolic sine.
    sinh = f64::sinh;
    /// The square root.
    sqrt = f64::sqrt, Pole "a nonnegative input";
    /// The tangent of an angle in radians.
    tan = f64::tan, Pole "a finite input";
    /// The hyperbolic tangent.
    tanh = f64::tanh;
}

/// Also takes an int that is too large for a float.
#[inline]
fn logarithm(thread: &mut Thread, x: &Value, log: fn(f64) -> f64) -> PyResult<f64> {
    match x.as_int() {
        Some(int) if int.saturate() <= 0 => bail!(thread, ValueError, "expected a positive input"),
        Some(IntRef::Big(big)) if big.bits() > 1023 => {
            let dropped = big.bits() - 64;
            let sticky = u64::from(big.trailing_zeros() < Some(dropped));
            let top = (big >> dropped).iter_u64_digits().next().unwrap_or(0) | sticky;
            let mut exponent = 0;
            let fraction = system::frexp(top as f64, &mut exponent);
            Ok(match dropped + exponent as u64 {
                exponent @ ..=1024 => log(system::ldexp(fraction, exponent as i32)),
                exponent => log(fraction) + log(2.0) * exponent as f64,
            })
        }
        _ => {
            let x = ops::to_float(thread, x)?;
            checked(thread, x, log(x), Infinity::Pole, "a positive input")
        }
    }
}

pub struct Functions;

#[functions("math")]
impl Functions {
    /// The logarithm in the given base, or else in base e.
    fn log(thread: &mut Thread, x: &Value, #[optional] base: Option<&Value>) -> PyResult<f64> {
        let natural = logarithm(thread, x, f64::ln)?;
        match base.map(|base| logarithm(thread, base, f64::ln)).transpose()? {
            Some(0.0) => bail!(thread, ZeroDivisionError, "division by zero"),
            Some(divisor) => Ok(natural / divisor),
            None => Ok(natural),
        }
    }

    /// The logarithm in base 2.
    fn log2(thread: &mut Thread, x: &Value) -> PyResult<f64> {
        logarithm(thread, x, f64::log2)
    }

    /// The logarithm in base 10.
    fn log10(thread: &mut Thread, x: &Value) -> PyResult<f64> {
        logarithm(thread, x, f64::log10)
    }

    /// x ** y, as a float.
    fn pow(thread: &mut Thread, x: f64, y: f64) -> PyResult<f64> {
        match x.powf(y) {
            result if result.is_finite() || !x.is_finite() || !y.is_finite() => Ok(result),
            result if result.is_nan() || x == 0.0 => Err(domain_error(thread)),
            _ => Err(range_error(thread)),
        }
    }

    /// The angle in radians, from -pi to pi, of the point (x, y).
    fn atan2(y: f64, x: f64) -> f64 {
        y.atan2(x)
    }

    /// An angle in degrees, from one in radians.
    fn degrees(x: f64) -> f64 {
        x.to_degrees()
    }

    /// An angle in radians, from one in degrees.
    fn radians(x: f64) -> f64 {
        x.to_radians()
    }
}
