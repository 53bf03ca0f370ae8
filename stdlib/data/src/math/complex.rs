//! `cmath`. Infinities and NaNs follow Annex G of the C standard.

use super::{domain_error, range_error, system};
use pyvm_vm::prelude::*;
use pyvm_vm::types::Complex;
use std::f64::consts::{E, FRAC_PI_2, LN_2, LN_10, PI, TAU};

const INFINITY: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;
/// Beyond this, squaring or adding parts may overflow.
const LARGE: f64 = f64::MAX / 4.0;
const LOG_LARGE: f64 = 708.396_418_532_264_1;
const SQRT_LARGE: f64 = 6.703_903_964_971_298e153;
const SQRT_TINY: f64 = 1.491_668_146_240_041_3e-154;

pub static MODULE: NativeModule = NativeModule {
    name: "cmath",
    doc: "Mathematical functions of complex numbers.",
    functions: &[Unary::functions, Functions::functions],
    classes: &[],
    setup: |thread, module| {
        for (name, value) in [("pi", PI), ("e", E), ("tau", TAU), ("inf", INFINITY), ("nan", NAN)] {
            module.dict.define(thread, name, value);
        }
        module.dict.define(thread, "infj", Complex::new(0.0, INFINITY));
        module.dict.define(thread, "nanj", Complex::new(0.0, NAN));
        Ok(())
    },
};

enum Failure {
    Domain,
    Range,
}

type Outcome = Result<Complex, Failure>;

fn finish(thread: &Thread, outcome: Outcome) -> PyResult<Complex> {
    outcome.map_err(|failure| match failure {
        Failure::Domain => domain_error(thread),
        Failure::Range => range_error(thread),
    })
}

fn finite(re: f64, im: f64) -> Outcome {
    Some(Complex::new(re, im)).filter(|result| !result.is_infinite()).ok_or(Failure::Range)
}

fn is_large(z: Complex) -> bool {
    z.re.abs() > LARGE || z.im.abs() > LARGE
}

/// `log(2 * abs(z))`, without overflow.
fn log_of_twice(z: Complex) -> f64 {
    (z.re / 2.0).hypot(z.im / 2.0).ln() + 2.0 * LN_2
}

/// `-i * function(i * z)`, which turns a hyperbolic function into its circular twin.
fn rotated(function: fn(Complex) -> Outcome, z: Complex) -> Outcome {
    function(Complex::new(-z.im, z.re)).map(|result| Complex::new(result.im, -result.re))
}

fn root(z: Complex) -> Complex {
    let (x, y) = (z.re.abs(), z.im.abs());
    let larger = match () {
        () if y == INFINITY => return Complex::new(INFINITY, z.im),
        () if x == 0.0 && y == 0.0 => return Complex::new(0.0, z.im),
        () if x == INFINITY => INFINITY,
        () if x < f64::MIN_POSITIVE && y < f64::MIN_POSITIVE => {
            let (x, y) = (system::ldexp(x, 53), system::ldexp(y, 53));
            system::ldexp((x + x.hypot(y)).sqrt(), -27)
        }
        () => 2.0 * (x / 8.0 + (x / 8.0).hypot(y / 8.0)).sqrt(),
    };
    let smaller = y / (2.0 * larger);
    if z.re >= 0.0 {
        Complex::new(larger, smaller.copysign(z.im))
    } else {
        Complex::new(smaller, larger.copysign(z.im))
    }
}

fn sqrt(z: Complex) -> Outcome {
    Ok(root(z))
}

fn log(z: Complex) -> Outcome {
    let (x, y) = (z.re.abs(), z.im.abs());
    let re = match x.hypot(y) {
        _ if is_large(z) => (x / 2.0).hypot(y / 2.0).ln() + LN_2,
        0.0 => return Err(Failure::Domain),
        _ if x < f64::MIN_POSITIVE && y < f64::MIN_POSITIVE => {
            system::ldexp(x, 53).hypot(system::ldexp(y, 53)).ln() - 53.0 * LN_2
        }
        0.71..=1.73 => ((x.max(y) - 1.0) * (x.max(y) + 1.0) + x.min(y) * x.min(y)).ln_1p() / 2.0,
        radius => radius.ln(),
    };
    Ok(Complex::new(re, z.im.atan2(z.re)))
}

fn log10(z: Complex) -> Outcome {
    log(z).map(|result| Complex::new(result.re / LN_10, result.im / LN_10))
}

/// `radius * (cos(angle) + i * sin(angle))`
fn rect(radius: f64, angle: f64) -> Outcome {
    Ok(match () {
        () if angle.is_infinite() && radius != 0.0 && !radius.is_nan() => return Err(Failure::Domain),
        () if angle == 0.0 => Complex::new(radius, if radius.is_nan() { 0.0 } else { angle * radius.signum() }),
        () if !angle.is_finite() && radius == 0.0 => Complex::new(0.0, 0.0),
        () if angle.is_nan() && radius.is_infinite() => Complex::new(INFINITY, NAN),
        () => Complex::new(radius * angle.cos(), radius * angle.sin()),
    })
}

fn exp(z: Complex) -> Outcome {
    match () {
        () if z.re.is_nan() && z.im == 0.0 => Ok(z),
        () if z.im.is_infinite() && z.re.is_finite() => Err(Failure::Domain),
        () if z.im.is_nan() && z.re.is_finite() => Ok(Complex::new(NAN, NAN)),
        () if !z.is_finite() => rect(z.re.exp(), z.im),
        () if z.re > LOG_LARGE => finite((z.re - 1.0).exp() * z.im.cos() * E, (z.re - 1.0).exp() * z.im.sin() * E),
        () => finite(z.re.exp() * z.im.cos(), z.re.exp() * z.im.sin()),
    }
}

/// `first(x) * cos(y) + i * second(x) * sin(y)`, where those are `sinh` and `cosh` in either order.
fn hyperbolic(z: Complex, first: fn(f64) -> f64, second: fn(f64) -> f64) -> Outcome {
    if z.im.is_infinite() && !z.re.is_nan() {
        return Err(Failure::Domain);
    }
    if !z.is_finite() {
        let times = |a: f64, b: f64| match () {
            () if a.is_nan() && b == 0.0 => {
                if first(0.0) == 0.0 {
                    b
                } else {
                    0.0
                }
            }
            () if a == 0.0 && b.is_nan() => 0.0,
            () if b == 0.0 => b * a.signum(),
            () => a * b,
        };
        let re = if z.re.is_infinite() && z.im.is_nan() { INFINITY } else { times(first(z.re), z.im.cos()) };
        return Ok(Complex::new(re, times(second(z.re), z.im.sin())));
    }
    let (x, scale) = if z.re.abs() > LOG_LARGE { (z.re - z.re.signum(), E) } else { (z.re, 1.0) };
    finite(z.im.cos() * first(x) * scale, z.im.sin() * second(x) * scale)
}

fn cosh(z: Complex) -> Outcome {
    hyperbolic(z, f64::cosh, f64::sinh)
}

fn sinh(z: Complex) -> Outcome {
    hyperbolic(z, f64::sinh, f64::cosh)
}

fn tanh(z: Complex) -> Outcome {
    Ok(match () {
        () if z.im.is_infinite() && z.re.is_finite() => return Err(Failure::Domain),
        () if z.re.is_infinite() && !z.im.is_finite() => Complex::new(z.re.signum(), 0.0),
        () if z.re.is_nan() && z.im == 0.0 || z.re == 0.0 && z.im.is_nan() => z,
        () if z.re.abs() > LOG_LARGE && z.im.is_finite() => {
            Complex::new(z.re.signum(), 4.0 * z.im.sin() * z.im.cos() * (-2.0 * z.re.abs()).exp())
        }
        () => {
            let (tanh, tan, sech) = (z.re.tanh(), z.im.tan(), 1.0 / z.re.cosh());
            let divisor = 1.0 + (tanh * tan) * (tanh * tan);
            Complex::new(tanh * (1.0 + tan * tan) / divisor, tan / divisor * sech * sech)
        }
    })
}

fn cos(z: Complex) -> Outcome {
    cosh(Complex::new(-z.im, z.re))
}

fn sin(z: Complex) -> Outcome {
    rotated(sinh, z)
}

fn tan(z: Complex) -> Outcome {
    rotated(tanh, z)
}

fn acos(z: Complex) -> Outcome {
    Ok(match () {
        () if z.re == 0.0 && z.im.is_nan() => Complex::new(FRAC_PI_2, NAN),
        () if z.im.is_nan() => Complex::new(NAN, log_of_twice(z)),
        () if is_large(z) => Complex::new(z.im.abs().atan2(z.re), -log_of_twice(z).copysign(z.im)),
        () => {
            let (below, above) = (root(Complex::new(1.0 - z.re, -z.im)), root(Complex::new(1.0 + z.re, z.im)));
            Complex::new(2.0 * below.re.atan2(above.re), system::asinh(above.re * below.im - above.im * below.re))
        }
    })
}

fn acosh(z: Complex) -> Outcome {
    Ok(match () {
        () if z.re == 0.0 && z.im.is_nan() => Complex::new(NAN, FRAC_PI_2),
        () if is_large(z) => Complex::new(log_of_twice(z), z.im.atan2(z.re)),
        () => {
            let (below, above) = (root(Complex::new(z.re - 1.0, z.im)), root(Complex::new(z.re + 1.0, z.im)));
            Complex::new(system::asinh(below.re * above.re + below.im * above.im), 2.0 * below.im.atan2(above.re))
        }
    })
}

fn asinh(z: Complex) -> Outcome {
    Ok(match () {
        () if z.re.is_nan() => Complex::new(log_of_twice(z), if z.im == 0.0 { z.im } else { NAN }),
        () if is_large(z) => Complex::new(log_of_twice(z).copysign(z.re), z.im.atan2(z.re.abs())),
        () => {
            let (first, second) = (root(Complex::new(1.0 + z.im, -z.re)), root(Complex::new(1.0 - z.im, z.re)));
            let re = system::asinh(first.re * second.im - second.re * first.im);
            Complex::new(re, z.im.atan2(first.re * second.re - first.im * second.im))
        }
    })
}

fn asin(z: Complex) -> Outcome {
    rotated(asinh, z)
}

fn atanh(z: Complex) -> Outcome {
    let (x, y) = (z.re, z.im.abs());
    Ok(match () {
        () if x.is_nan() && y == INFINITY => Complex::new(0.0, FRAC_PI_2.copysign(z.im)),
        () if y.is_nan() && (x == 0.0 || x.is_infinite()) => Complex::new(0f64.copysign(x), NAN),
        () if x.is_nan() || y.is_nan() => Complex::new(NAN, NAN),
        () if z.is_infinite() => Complex::new(0f64.copysign(x), FRAC_PI_2.copysign(z.im)),
        () if x < 0.0 => atanh(Complex::new(-x, -z.im)).map(|result| Complex::new(-result.re, -result.im))?,
        () if x > SQRT_LARGE || y > SQRT_LARGE => {
            let half = (x / 2.0).hypot(y / 2.0);
            Complex::new(x / 4.0 / half / half, FRAC_PI_2.copysign(z.im))
        }
        () if x == 1.0 && y == 0.0 => return Err(Failure::Domain),
        () if x == 1.0 && y < SQRT_TINY => {
            Complex::new(-(y.sqrt() / y.hypot(2.0).sqrt()).ln(), (2f64.atan2(-y) / 2.0).copysign(z.im))
        }
        () => {
            let re = (4.0 * x / ((1.0 - x) * (1.0 - x) + y * y)).ln_1p() / 4.0;
            Complex::new(re, -(-2.0 * z.im).atan2((1.0 - x) * (1.0 + x) - y * y) / 2.0)
        }
    })
}

fn atan(z: Complex) -> Outcome {
    rotated(atanh, z)
}

/// Any number.
struct Number(Complex);

impl FromValue<'_> for Number {
    fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        Complex::of_number(thread, value).map(Number)
    }
}

struct Unary;

macro_rules! unary {
    ($($name:ident $doc:literal,)+) => {
        #[functions("cmath")]
        impl Unary {$(
            #[doc = $doc]
            fn $name(thread: &mut Thread, z: Number) -> PyResult<Complex> {
                finish(thread, $name(z.0))
            }
        )+}
    };
}

unary! {
    sqrt "The square root whose real part is not negative.",
    exp "e to the power z.",
    log10 "The logarithm to base 10.",
    cos "The cosine.", sin "The sine.", tan "The tangent.",
    acos "The inverse cosine.", asin "The inverse sine.", atan "The inverse tangent.",
    cosh "The hyperbolic cosine.", sinh "The hyperbolic sine.", tanh "The hyperbolic tangent.",
    acosh "The inverse hyperbolic cosine.", asinh "The inverse hyperbolic sine.",
    atanh "The inverse hyperbolic tangent.",
}

struct Functions;

#[functions("cmath")]
impl Functions {
    /// The logarithm to the given base, or else the natural one.
    fn log(thread: &mut Thread, z: Number, #[optional] base: Option<Number>) -> PyResult<Complex> {
        let Some(Number(base)) = base else { return finish(thread, log(z.0)) };
        finish(thread, log(z.0).and_then(|natural| natural.quotient(log(base)?).ok_or(Failure::Domain)))
    }

    /// The angle from the positive real axis, between -pi and pi.
    fn phase(z: Number) -> f64 {
        z.0.im.atan2(z.0.re)
    }

    /// The distance from zero, and the phase.
    fn polar(thread: &mut Thread, z: Number) -> PyResult<(f64, f64)> {
        match z.0.re.hypot(z.0.im) {
            INFINITY if z.0.is_finite() => Err(range_error(thread)),
            radius => Ok((radius, Functions::phase(z))),
        }
    }

    /// The number at distance r from zero, whose phase is phi.
    fn rect(thread: &mut Thread, r: f64, phi: f64) -> PyResult<Complex> {
        finish(thread, rect(r, phi))
    }

    /// Whether both parts are finite.
    fn isfinite(z: Number) -> bool {
        z.0.is_finite()
    }

    /// Whether either part is infinite.
    fn isinf(z: Number) -> bool {
        z.0.is_infinite()
    }

    /// Whether either part is a NaN.
    fn isnan(z: Number) -> bool {
        z.0.re.is_nan() || z.0.im.is_nan()
    }

    /// Whether a and b differ by at most abs_tol, or by at most rel_tol times the larger.
    fn isclose(
        thread: &mut Thread,
        #[named] a: Number,
        b: Number,
        #[keyword]
        #[default(1e-09)]
        rel_tol: f64,
        #[default(0.0)] abs_tol: f64,
    ) -> PyResult<bool> {
        if rel_tol < 0.0 || abs_tol < 0.0 {
            bail!(thread, ValueError, "tolerances must be non-negative");
        }
        let (Number(a), Number(b)) = (a, b);
        let allowed = abs_tol.max(rel_tol * a.re.hypot(a.im)).max(rel_tol * b.re.hypot(b.im));
        Ok(a == b || !a.is_infinite() && !b.is_infinite() && (a.re - b.re).hypot(a.im - b.im) <= allowed)
    }
}
