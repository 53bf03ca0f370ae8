//! Reading and writing numbers.

use super::{Digits, HUGE_EXPONENT, Kind, Number, Rounding, Spelling};

fn all_digits(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_digit)
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

fn parse_special(is_negative: bool, text: &[u8]) -> Option<Number> {
    let (kind, payload) = match &text.to_ascii_lowercase()[..] {
        b"inf" | b"infinity" => return Some(Number::infinity(is_negative)),
        [b'n', b'a', b'n', ..] => (Kind::Nan, &text[3..]),
        [b's', b'n', b'a', b'n', ..] => (Kind::SignalingNan, &text[4..]),
        _ => return None,
    };
    all_digits(payload).then(|| Number { digits: Digits::parse(payload), exponent: 0, is_negative, kind })
}

fn parse_exponent(text: &[u8]) -> Option<i64> {
    let (is_negative, digits) = split_sign(text);
    let append =
        |value: i64, digit: &u8| value.saturating_mul(10).saturating_add((digit - b'0').into()).min(HUGE_EXPONENT);
    (!digits.is_empty() && all_digits(digits)).then(|| digits.iter().fold(0, append) * if is_negative { -1 } else { 1 })
}

/// Writes `digits` with a point after the first `point` of them, adding zeros on either side as needed.
fn place_point(out: &mut Spelling, digits: &[u8], point: i64, keeps_point: bool) {
    let zeros = |out: &mut Spelling, count: i64| out.resize(out.len() + count.max(0) as usize, b'0');
    let (whole, fraction) = digits.split_at(point.clamp(0, digits.len() as i64) as usize);
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    zeros(out, point - digits.len() as i64);
    if keeps_point || !fraction.is_empty() {
        out.push(b'.');
        zeros(out, -point);
        out.extend_from_slice(fraction);
    }
}

fn push_exponent(out: &mut Spelling, exponent: i64, is_capital: bool) {
    out.extend([if is_capital { b'E' } else { b'e' }, if exponent < 0 { b'-' } else { b'+' }]);
    out.extend_from_slice(itoa::Buffer::new().format(exponent.unsigned_abs()).as_bytes());
}

impl Number {
    pub fn parse(text: &[u8]) -> Option<Number> {
        let (is_negative, text) = split_sign(text);
        if text.first()?.is_ascii_alphabetic() {
            return parse_special(is_negative, text);
        }
        let (mantissa, exponent) = match text.iter().position(|byte| byte | 0x20 == b'e') {
            Some(mark) => (&text[..mark], parse_exponent(&text[mark + 1..])?),
            None => (text, 0),
        };
        let (whole, fraction) = match mantissa.iter().position(|&byte| byte == b'.') {
            Some(point) => (&mantissa[..point], &mantissa[point + 1..]),
            None => (mantissa, &[][..]),
        };
        (whole.len() + fraction.len() > 0 && all_digits(whole) && all_digits(fraction)).then(|| {
            let places = fraction.len() as i64;
            Number::finite(
                is_negative,
                Digits::parse(whole).scaled(places).plus(&Digits::parse(fraction)),
                exponent - places,
            )
        })
    }

    fn push_special(&self, out: &mut Spelling) {
        out.extend_from_slice(match self.kind {
            Kind::Infinite => b"Infinity",
            Kind::SignalingNan => b"sNaN",
            _ => b"NaN",
        });
        if !self.digits.is_zero() {
            out.extend(self.digits.spell());
        }
    }

    /// Scientific notation, or engineering notation, in which the exponent is a multiple of three.
    pub fn spell(&self, is_capital: bool, is_engineering: bool) -> Spelling {
        let mut out = Spelling::from_slice(if self.is_negative { b"-" } else { b"" });
        if !self.is_finite() {
            self.push_special(&mut out);
            return out;
        }
        let digits = self.digits.spell();
        let whole = self.exponent + digits.len() as i64;
        let point = match () {
            () if self.exponent <= 0 && whole > -6 => whole,
            () if !is_engineering => 1,
            () if self.is_zero() => (whole + 1).rem_euclid(3) - 1,
            () => (whole - 1).rem_euclid(3) + 1,
        };
        place_point(&mut out, &digits, point, false);
        if whole != point {
            push_exponent(&mut out, whole - point, is_capital);
        }
        out
    }

    /// The magnitude in the style `e`, `f`, `g` or `%`, of either case, and whether it has been rounded to zero.
    /// The caller has checked that the precision, and the exponent in the fixed styles, are of a sane size.
    pub fn present(
        &self,
        style: u8,
        precision: Option<i64>,
        keeps_point: bool,
        rounding: Rounding,
    ) -> (Spelling, bool) {
        let (mut out, lower) = (Spelling::new(), style.to_ascii_lowercase());
        let mut number = Number { exponent: self.exponent + if style == b'%' { 2 } else { 0 }, ..self.clone() };
        let to_len = |number: &Number, len: i64| {
            let rounded = number.rescaled(number.adjusted() + 1 - len, rounding).0;
            rounded.rescaled(rounded.adjusted() + 1 - len, rounding).0
        };
        if !number.is_finite() {
            number.push_special(&mut out);
        } else {
            let mut zero_places = 0;
            match (lower, precision) {
                (b'e', Some(places)) if number.is_zero() => zero_places = places,
                (b'e', Some(places)) => number = to_len(&number, places + 1),
                (b'g', Some(len)) if number.digits.len() > len.max(1) => number = to_len(&number, len.max(1)),
                (b'f' | b'%', Some(places)) => number = number.rescaled(-places, rounding).0,
                (b'f' | b'%', None) if number.is_zero() => number.exponent = number.exponent.min(0),
                _ => {}
            }
            let whole = number.adjusted() + 1;
            let point = match lower {
                b'e' => 1 - zero_places,
                b'g' if number.exponent > 0 || whole <= -6 => 1,
                _ => whole,
            };
            place_point(&mut out, &number.digits.spell(), point, keeps_point);
            if whole != point || lower == b'e' {
                push_exponent(&mut out, whole - point, style != lower);
            }
        }
        out.extend((style == b'%').then_some(b'%'));
        (out, number.is_zero())
    }
}
