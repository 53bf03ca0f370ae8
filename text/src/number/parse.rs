//! Reading floats and complex numbers, and the lexical rules that all numbers share.

use std::borrow::Cow;

use crate::split::Flavor;
use crate::{Error, Text, TextBuf, quote, unicode};

/// What `float()` makes of a `str`, or of `bytes` given as Latin-1.
pub fn parse_float(text: Text<'_>, flavor: Flavor) -> Result<f64, Error> {
    without_underscores(trim(&to_ascii(text, flavor)))
        .and_then(|bytes| str::from_utf8(&bytes).ok()?.parse().ok())
        .ok_or_else(|| Error::value(format!("could not convert string to float: {}", source_repr(text, flavor))))
}

/// The real and imaginary parts that `complex()` reads from a string.
pub fn parse_complex(text: Text<'_>) -> Result<(f64, f64), Error> {
    let ascii = to_ascii(text, Flavor::Str);
    let bytes = without_underscores(trim(&ascii))
        .ok_or_else(|| Error::value(format!("could not convert string to complex: {}", quote::quoted(text))))?;
    scan_complex(&bytes).ok_or_else(|| Error::value("complex() arg is a malformed string"))
}

fn scan_complex(bytes: &[u8]) -> Option<(f64, f64)> {
    let bytes = if let [b'(', inner @ .., b')'] = bytes { trim(inner) } else { bytes };
    let coefficient = |bytes: &[u8]| match bytes {
        b"" | b"+" => Some(1.0),
        b"-" => Some(-1.0),
        _ => str::from_utf8(bytes).ok()?.parse().ok(),
    };
    let [body @ .., b'j' | b'J'] = bytes else {
        return Some((str::from_utf8(bytes).ok()?.parse().ok()?, 0.0));
    };
    match body.windows(2).rposition(|pair| matches!(pair[1], b'+' | b'-') && !matches!(pair[0], b'e' | b'E')) {
        Some(last_of_real) => {
            let (real, imaginary) = body.split_at(last_of_real + 1);
            Some((str::from_utf8(real).ok()?.parse().ok()?, coefficient(imaginary)?))
        }
        None => Some((0.0, coefficient(body)?)),
    }
}

/// Turns the digits and spaces of other scripts into ASCII, and anything else into a byte that no number has.
#[inline]
pub(super) fn to_ascii(text: Text<'_>, flavor: Flavor) -> Cow<'_, [u8]> {
    let convert = |code| match code {
        0..0x80 => code as u8,
        _ if unicode::is_space(code) => b' ',
        _ => unicode::decimal_value(code).map_or(b'?', |digit| b'0' + digit),
    };
    match text {
        Text::Latin1(bytes) if flavor == Flavor::Bytes || bytes.is_ascii() => Cow::Borrowed(bytes),
        _ => text.chars().map(convert).collect(),
    }
}

#[inline]
pub(super) fn trim(bytes: &[u8]) -> &[u8] {
    &bytes[crate::split::strip_whitespace(Text::Latin1(bytes), Flavor::Bytes, crate::split::Side::Both)]
}

/// Whether there is a minus sign, and what follows any sign.
#[inline]
pub(super) fn split_sign(bytes: &[u8]) -> (bool, &[u8]) {
    match bytes {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, bytes),
    }
}

/// An infinity or a NaN, if `bytes` names one.
pub(super) fn special_value(bytes: &[u8]) -> Option<f64> {
    let is = |name: &[u8]| bytes.eq_ignore_ascii_case(name);
    if is(b"inf") || is(b"infinity") { Some(f64::INFINITY) } else { is(b"nan").then_some(f64::NAN) }
}

/// `None` if an underscore is not between two digits.
fn without_underscores(bytes: &[u8]) -> Option<Cow<'_, [u8]>> {
    if !bytes.contains(&b'_') {
        return Some(Cow::Borrowed(bytes));
    }
    let is_digit_at = |index: usize| bytes.get(index).is_some_and(u8::is_ascii_digit);
    memchr::memchr_iter(b'_', bytes)
        .all(|index| is_digit_at(index.wrapping_sub(1)) && is_digit_at(index + 1))
        .then(|| bytes.iter().copied().filter(|&byte| byte != b'_').collect())
}

pub(super) fn source_repr(text: Text<'_>, flavor: Flavor) -> TextBuf {
    let mut out = TextBuf::new();
    match (text, flavor) {
        (Text::Latin1(bytes), Flavor::Bytes) => quote::repr_bytes(bytes, &mut out),
        _ => quote::repr_str(text, &mut out),
    }
    out
}
