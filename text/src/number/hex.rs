//! `float.hex` and `float.fromhex`.

use super::binary::{compose, decompose};
use super::parse::{special_value, split_sign, trim};
use crate::{Error, Text, TextBuf};

pub fn float_hex(value: f64, out: &mut TextBuf) {
    if !value.is_finite() {
        return super::float_repr(value, out);
    }
    out.push_str(if value.is_sign_negative() { "-0x" } else { "0x" });
    match decompose(value) {
        (0, _) => out.push_str("0.0p+0"),
        (mantissa, exponent) => {
            out.push_str(&format!("{}.{:013x}p{:+}", mantissa >> 52, mantissa & ((1 << 52) - 1), exponent + 52))
        }
    }
}

pub fn float_from_hex(text: Text<'_>) -> Result<f64, Error> {
    let bytes: Vec<u8> = text.chars().map(|code| code.min(0xff) as u8).collect();
    let (negative, unsigned) = split_sign(trim(&bytes));
    let magnitude = match special_value(unsigned) {
        Some(special) => special,
        _ => {
            let (mantissa, exponent) =
                scan(unsigned).ok_or_else(|| Error::value("invalid hexadecimal floating-point string"))?;
            compose(mantissa, exponent).ok_or(Error::Overflow("hexadecimal value too large to represent as a float"))?
        }
    };
    Ok(if negative { -magnitude } else { magnitude })
}

fn scan(bytes: &[u8]) -> Option<(u64, i64)> {
    let bytes = bytes.strip_prefix(b"0x").or(bytes.strip_prefix(b"0X")).unwrap_or(bytes);
    let (coefficient, mut exponent) = match memchr::memchr2(b'p', b'P', bytes) {
        Some(marker) => (&bytes[..marker], scan_exponent(&bytes[marker + 1..])?),
        None => (bytes, 0),
    };
    let (whole, fraction) = match memchr::memchr(b'.', coefficient) {
        Some(point) => (&coefficient[..point], &coefficient[point + 1..]),
        None => (coefficient, &[][..]),
    };
    exponent -= 4 * fraction.len() as i64;
    let mut mantissa = 0;
    for &byte in whole.iter().chain(fraction) {
        let digit = u64::from(char::from(byte).to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    (whole.len() + fraction.len() > 0).then_some((mantissa, exponent))
}

/// Saturates far beyond anything that the digits of a string could make up for.
fn scan_exponent(bytes: &[u8]) -> Option<i64> {
    let (negative, digits) = split_sign(bytes);
    let append = |value: i64, &byte| Some((value * 10 + i64::from(char::from(byte).to_digit(10)?)).min(1 << 58));
    let magnitude = digits.iter().try_fold(0, append).filter(|_| !digits.is_empty())?;
    Some(if negative { -magnitude } else { magnitude })
}
