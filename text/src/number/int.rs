//! Integers to and from digits.

use num_bigint::{BigInt, BigUint, Sign};
use num_traits::{Pow, Signed, ToPrimitive};

use super::Ascii;
use super::parse::{source_repr, split_sign, to_ascii, trim};
use crate::split::Flavor;
use crate::{Error, Text, TextBuf};

const LIMIT_ADVICE: &str = "use sys.set_int_max_str_digits() to increase the limit";

/// A borrowed integer of any size.
#[derive(Clone, Copy, Debug)]
pub enum Int<'a> {
    Small(i64),
    Big(&'a BigInt),
}

/// `Big` holds only a magnitude that does not fit in `Small`.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum ParsedInt {
    Small(i128),
    Big(BigInt),
}

impl Int<'_> {
    pub(crate) fn is_negative(self) -> bool {
        match self {
            Int::Small(value) => value < 0,
            Int::Big(value) => value.is_negative(),
        }
    }

    pub(crate) fn to_i64(self) -> Option<i64> {
        match self {
            Int::Small(value) => Some(value),
            Int::Big(value) => value.to_i64(),
        }
    }

    pub(crate) fn to_f64(self) -> Result<f64, Error> {
        match self {
            Int::Small(value) => Ok(value as f64),
            Int::Big(value) => super::bigint_to_f64(value),
        }
    }

    /// The magnitude in lower case. `radix` is 10 or a power of two up to 16.
    #[inline]
    pub(crate) fn digits(self, radix: u32, digit_limit: usize) -> Result<Ascii, Error> {
        match self {
            Int::Small(value) if radix == 10 => {
                Ok(Ascii::from_slice(itoa::Buffer::new().format(value.unsigned_abs()).as_bytes()))
            }
            Int::Small(value) => {
                let (magnitude, bits) = (value.unsigned_abs(), radix.ilog2());
                let digit = |place| b"0123456789abcdef"[(magnitude >> (place * bits)) as usize & (radix as usize - 1)];
                Ok((0..=(magnitude | 1).ilog2() / bits).rev().map(digit).collect())
            }
            Int::Big(value) => big_digits(value.magnitude(), radix, digit_limit),
        }
    }
}

fn big_digits(magnitude: &BigUint, radix: u32, digit_limit: usize) -> Result<Ascii, Error> {
    let check = |count: usize| {
        if radix == 10 && digit_limit != 0 && count > digit_limit {
            return Err(Error::value(format!(
                "Exceeds the limit ({digit_limit} digits) for integer string conversion; {LIMIT_ADVICE}"
            )));
        }
        Ok(())
    };
    // A digit holds less than 3.33 bits, so a huge value is refused before the slow conversion.
    check((magnitude.bits().saturating_sub(1) * 100 / 333) as usize)?;
    let digits = magnitude.to_str_radix(radix);
    check(digits.len())?;
    Ok(Ascii::from_vec(digits.into_bytes()))
}

/// Appends the value in decimal. A `digit_limit` of zero means no limit.
#[inline]
pub fn int_repr(value: Int<'_>, digit_limit: usize, out: &mut TextBuf) -> Result<(), Error> {
    match value {
        Int::Small(value) => out.push_ascii(itoa::Buffer::new().format(value).as_bytes()),
        Int::Big(_) => {
            let digits = value.digits(10, digit_limit)?;
            out.push_str(if value.is_negative() { "-" } else { "" });
            out.push_ascii(&digits);
        }
    }
    Ok(())
}

/// What `int()` makes of a `str`, or of `bytes` given as Latin-1. A `digit_limit` of zero means no limit.
pub fn parse_int(text: Text<'_>, flavor: Flavor, base: u32, digit_limit: usize) -> Result<ParsedInt, Error> {
    if let (Text::Latin1(bytes), 10, 1..=37) = (text, base, text.len())
        && bytes.iter().all(u8::is_ascii_digit)
    {
        let read = |digits: &[u8]| i128::from(digits.iter().fold(0, |value, byte| value * 10 + u64::from(byte - b'0')));
        let (high, low) = bytes.split_at(bytes.len().saturating_sub(18));
        return Ok(ParsedInt::Small(read(high) * 10i128.pow(18) + read(low)));
    }
    if base == 1 || base > 36 {
        return Err(Error::value("int() base must be >= 2 and <= 36, or 0"));
    }
    let ascii = to_ascii(text, flavor);
    let (negative, unsigned) = split_sign(trim(&ascii));
    let too_long = |count: usize| {
        Error::value(format!(
            "Exceeds the limit ({digit_limit} digits) for integer string conversion: value has {count} digits; {LIMIT_ADVICE}"
        ))
    };
    if base == 10
        && (1..unsigned.len()).contains(&digit_limit)
        && unsigned.iter().fold(true, |all, byte| all & byte.is_ascii_digit())
    {
        return Err(too_long(unsigned.len()));
    }
    let Some((digits, radix)) = scan_digits(unsigned, base) else {
        let mut shown = source_repr(text, flavor);
        shown.truncate(200);
        return Err(Error::value(format!("invalid literal for int() with base {base}: {shown}")));
    };
    if !radix.is_power_of_two() && digit_limit != 0 && digits.len() > digit_limit {
        return Err(too_long(digits.len()));
    }
    let append = |value: u128, &digit| value.checked_mul(radix.into())?.checked_add(u128::from(digit));
    if let Some(Ok(magnitude)) = digits.iter().try_fold(0, append).map(i128::try_from) {
        return Ok(ParsedInt::Small(if negative { -magnitude } else { magnitude }));
    }
    let value = BigInt::from_biguint(if negative { Sign::Minus } else { Sign::Plus }, combine(&digits, radix));
    Ok(ParsedInt::Big(value))
}

/// The values of the digits, and their radix.
fn scan_digits(bytes: &[u8], base: u32) -> Option<(Ascii, u32)> {
    let (radix, body) = match (bytes, base) {
        ([b'0', b'x' | b'X', rest @ ..], 0 | 16) => (16, rest),
        ([b'0', b'o' | b'O', rest @ ..], 0 | 8) => (8, rest),
        ([b'0', b'b' | b'B', rest @ ..], 0 | 2) => (2, rest),
        ([b'_', ..], _) => return None,
        ([b'0', ..], 0) if bytes.iter().any(|byte| !matches!(byte, b'0' | b'_')) => return None,
        (_, 0) => (10, bytes),
        _ => (base, bytes),
    };
    let mut digits = Ascii::with_capacity(body.len());
    let mut rest = body;
    while let [b'_', byte, tail @ ..] | [byte, tail @ ..] = rest {
        digits.push(char::from(*byte).to_digit(radix)? as u8);
        rest = tail;
    }
    (!digits.is_empty()).then_some((digits, radix))
}

/// Halves long inputs, since digit-by-digit conversion is quadratic and multiplication is not.
fn combine(digits: &[u8], radix: u32) -> BigUint {
    if digits.len() < 4000 || radix.is_power_of_two() {
        return BigUint::from_radix_be(digits, radix).expect("the digits were checked against the radix");
    }
    let (high, low) = digits.split_at(digits.len() / 2);
    combine(high, radix) * Pow::pow(BigUint::from(radix), low.len()) + combine(low, radix)
}
