//! Floats in decimal: `repr`, `round`, and the notations of `format` and `%`.

use std::fmt::{self, Write};

use num_bigint::BigUint;
use num_integer::Integer;
use num_traits::FromPrimitive;

use super::Ascii;
use super::binary::{decompose, shift_rounding};
use crate::{Error, TextBuf};

/// Past this many places, or significant digits, every float has only zeros.
const EXACT_PLACES: usize = 1100;

#[derive(Clone, Copy)]
pub(crate) enum Notation {
    /// The fewest digits that read back as the same float.
    Shortest,
    /// So many places after the point.
    Fixed(usize),
    /// So many places after the point, and an exponent.
    Scientific(usize),
    /// At most so many significant digits, and an exponent if they need one.
    General(usize),
}

#[derive(Clone, Copy)]
pub(crate) struct Style {
    pub notation: Notation,
    /// Keep the point, and the trailing zeros of `General`.
    pub alternate: bool,
    /// Write a whole number with `.0`.
    pub mark_float: bool,
}

/// The number `0.digits * 10^point`, with no zero at either end of `digits`.
struct Decimal {
    digits: Ascii,
    point: isize,
}

impl Decimal {
    fn shortest(magnitude: f64) -> Self {
        Self::parse(zmij::Buffer::new().format_finite(magnitude))
    }

    #[inline(always)]
    fn with_places(magnitude: f64, places: usize) -> Self {
        let Some(scaled) = scale_exactly(magnitude, places) else {
            return Self::print(format_args!("{magnitude:.*}", places.min(EXACT_PLACES)));
        };
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(scaled);
        let point = if scaled == 0 { 1 } else { digits.len() as isize - places as isize };
        Self { digits: Ascii::from_slice(digits.trim_end_matches('0').as_bytes()), point }
    }

    fn with_significant(magnitude: f64, count: usize) -> Self {
        Self::print(format_args!("{magnitude:.*e}", count.min(EXACT_PLACES) - 1))
    }

    fn print(arguments: fmt::Arguments<'_>) -> Self {
        let mut printed = String::with_capacity(32);
        printed.write_fmt(arguments).expect("writing to a string cannot fail");
        Self::parse(&printed)
    }

    fn parse(printed: &str) -> Self {
        let (mantissa, exponent) = printed.split_once('e').unwrap_or((printed, "0"));
        let whole_len = mantissa.find('.').unwrap_or(mantissa.len());
        let digits = mantissa.bytes().filter(u8::is_ascii_digit).collect();
        Self { digits, point: whole_len as isize + exponent.parse().unwrap_or(0) }.normalized()
    }

    fn normalized(mut self) -> Self {
        self.digits.truncate(self.digits.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1));
        match self.digits.iter().position(|&digit| digit != b'0') {
            None => self.point = 1,
            Some(0) => {}
            Some(zeros) => {
                self.digits.drain(..zeros);
                self.point -= zeros as isize;
            }
        }
        self
    }
}

/// `magnitude * 10^places`, rounded half to even, where machine integers can do it.
#[inline]
fn scale_exactly(magnitude: f64, places: usize) -> Option<u64> {
    let (mantissa, exponent) = decompose(magnitude);
    let scale = 10u64.checked_pow(places.try_into().ok()?)?;
    shift_rounding(u128::from(mantissa) * u128::from(scale), u64::try_from(-exponent).ok()?).try_into().ok()
}

/// Spells the magnitude of `value` in lower case.
#[inline(always)]
pub(crate) fn spell(value: f64, style: Style) -> Result<Ascii, Error> {
    if !value.is_finite() {
        return Ok(Ascii::from_slice(if value.is_nan() { b"nan" } else { b"inf" }));
    }
    let magnitude = value.abs();
    // `fixed_points` are the positions of the point that need no exponent.
    let (decimal, fixed_points, min_digits) = match style.notation {
        Notation::Shortest => (Decimal::shortest(magnitude), -3..17, 0),
        Notation::Scientific(places) => (Decimal::with_significant(magnitude, places + 1), 0..0, places as isize + 1),
        Notation::Fixed(places) => {
            let decimal = Decimal::with_places(magnitude, places);
            let min_digits = decimal.point + places as isize;
            (decimal, isize::MIN..isize::MAX, min_digits)
        }
        Notation::General(count) => {
            let count = count.max(1);
            let fixed_points = -3..count as isize + isize::from(!style.mark_float);
            (
                Decimal::with_significant(magnitude, count),
                fixed_points,
                if style.alternate { count as isize } else { 0 },
            )
        }
    };
    let is_fixed = fixed_points.contains(&decimal.point);
    let point = if is_fixed { decimal.point } else { 1 };
    let end = (decimal.digits.len() as isize).max(min_digits).max(point + isize::from(is_fixed && style.mark_float));
    let digit = |index: isize| decimal.digits.get(index as usize).copied().unwrap_or(b'0');
    let start = (point - 1).min(0);

    let mut out = Ascii::new();
    out.try_reserve_exact((end - start) as usize + ".e+308".len())?;
    out.extend((start..point).map(digit));
    if end > point || style.alternate {
        out.push(b'.');
    }
    out.extend((point..end).map(digit));
    if !is_fixed {
        let exponent = decimal.point - 1;
        out.extend_from_slice(if exponent < 0 { b"e-" } else { b"e+" });
        if exponent.abs() < 10 {
            out.push(b'0');
        }
        out.extend_from_slice(itoa::Buffer::new().format(exponent.abs()).as_bytes());
    }
    Ok(out)
}

/// Whether the spelling of `value` has a minus sign, which a NaN never does.
pub(crate) fn shows_minus(value: f64) -> bool {
    value.is_sign_negative() && !value.is_nan()
}

pub fn float_repr(value: f64, out: &mut TextBuf) {
    // In this range zmij writes what Python does.
    if (1e-4..1e15).contains(&value.abs()) {
        return out.push_ascii(zmij::Buffer::new().format_finite(value).as_bytes());
    }
    push_shortest(value, "", true, out);
}

pub fn complex_repr(real: f64, imaginary: f64, out: &mut TextBuf) {
    if real.to_bits() == 0 {
        push_shortest(imaginary, "", false, out);
        return out.push_str("j");
    }
    out.push_str("(");
    push_shortest(real, "", false, out);
    push_shortest(imaginary, "+", false, out);
    out.push_str("j)");
}

fn push_shortest(value: f64, plus: &str, mark_float: bool, out: &mut TextBuf) {
    out.push_str(if shows_minus(value) { "-" } else { plus });
    let style = Style { notation: Notation::Shortest, alternate: false, mark_float };
    out.push_ascii(&spell(value, style).expect("the shortest spelling fits inline"));
}

/// `round(value, places)`: the float nearest to the exactly rounded decimal.
pub fn round_float(value: f64, places: i64) -> Result<f64, Error> {
    let magnitude = value.abs();
    let printed = match places {
        _ if !value.is_finite() => return Ok(value),
        324.. => return Ok(value),
        ..-308 => return Ok(0.0f64.copysign(value)),
        0.. => match scale_exactly(magnitude, places as usize) {
            // Both operands are exact, so the quotient is correctly rounded.
            Some(scaled) if scaled < 1 << 53 => {
                return Ok((scaled as f64 / 10u64.pow(places as u32) as f64).copysign(value));
            }
            _ => format!("{magnitude:.*}", places as usize),
        },
        _ => {
            let unit = BigUint::from(10u8).pow(-places as u32);
            let (units, rest) = BigUint::from_f64(magnitude).unwrap_or_default().div_rem(&unit);
            let breaks_tie_upward = units.is_odd() || magnitude.fract() != 0.0;
            let rounds_up = rest * 2u8 + u8::from(breaks_tie_upward) > unit;
            format!("{}e{}", units + u8::from(rounds_up), -places)
        }
    };
    match printed.parse::<f64>() {
        Ok(rounded) if rounded.is_finite() => Ok(rounded.copysign(value)),
        _ => Err(Error::Overflow("rounded value too large to represent")),
    }
}
