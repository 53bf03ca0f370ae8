//! Between numbers and other Python values.

use crate::number::{Digits, HUGE_EXPONENT, Kind, Number, Rounding, Spelling, Status};
use crate::{Context, Decimal};
use num_bigint::{BigInt, Sign};
use pyvm_text::{Text, unicode};
use pyvm_vm::prelude::*;
use std::ops::Deref;

impl IntoValue for Number {
    #[inline(always)]
    fn into_value(self, thread: &Thread) -> Value {
        thread.make(Decimal::from(self)).into()
    }
}

fn of_int(int: IntRef) -> Number {
    match int {
        IntRef::Narrow(narrow) => narrow.into(),
        IntRef::Big(big) => Number::finite(big.sign() == Sign::Minus, big.magnitude().clone().into(), 0),
    }
}

/// A `Decimal` or an `int`, which are what arithmetic takes.
pub enum Operand<'a> {
    Decimal(&'a Number),
    Int(Number),
}

impl Operand<'_> {
    #[inline]
    pub fn of(value: &Value) -> Option<Operand<'_>> {
        match value.downcast::<Decimal>() {
            Some(decimal) => Some(Operand::Decimal(&decimal.number)),
            None => value.as_int().map(|int| Operand::Int(of_int(int))),
        }
    }
}

impl Deref for Operand<'_> {
    type Target = Number;

    #[inline]
    fn deref(&self) -> &Number {
        match self {
            Operand::Decimal(number) => number,
            Operand::Int(number) => number,
        }
    }
}

fn unsupported(thread: &Thread, value: &Value) -> Raised {
    raise!(thread, TypeError, "conversion from {} to Decimal is not supported", value.class())
}

impl<'a> FromValue<'a> for Operand<'a> {
    #[inline(always)]
    fn from_value(thread: &mut Thread, value: &'a Value, _: Parameter) -> PyResult<Self> {
        Operand::of(value).ok_or_else(|| unsupported(thread, value))
    }
}

/// With `is_lenient`, there may be underscores anywhere and spaces around the number.
fn read_text(text: Text, is_lenient: bool) -> Option<Number> {
    if let Text::Latin1(bytes) = text
        && let Some(number) = Number::parse(bytes)
    {
        return Some(number);
    }
    let is_space = |&position: &usize| is_lenient && unicode::is_space(text.at(position));
    let start = (0..text.len()).take_while(is_space).count();
    let end = text.len() - (start..text.len()).rev().take_while(is_space).count();
    let codes = text.slice(start..end).chars().filter(|&code| !is_lenient || code != u32::from(b'_'));
    let ascii: Spelling =
        codes.map(|code| unicode::decimal_value(code).map_or(code.min(0xff) as u8, |digit| b'0' + digit)).collect();
    Number::parse(&ascii)
}

fn read_tuple(thread: &mut Thread, parts: &Value) -> PyResult<Number> {
    let parts = ops::to_tuple(thread, parts)?;
    let [sign, digits, exponent] = parts.items() else {
        bail!(thread, ValueError, "argument must be a sequence of length 3")
    };
    let Some(sign @ (0 | 1)) = sign.as_int().map(IntRef::saturate) else {
        bail!(thread, ValueError, "sign must be an integer with the value 0 or 1");
    };
    let (kind, exponent) = match () {
        () if exponent.is_text("F") => (Kind::Infinite, 0),
        () if exponent.is_text("n") => (Kind::Nan, 0),
        () if exponent.is_text("N") => (Kind::SignalingNan, 0),
        () if exponent.is_instance::<Str>() => {
            bail!(thread, ValueError, "string argument in the third position must be 'F', 'n' or 'N'")
        }
        () if exponent.as_int().is_none() => bail!(thread, ValueError, "exponent must be an integer"),
        () => (Kind::Finite, exponent.to::<i64>(thread)?.clamp(-HUGE_EXPONENT, HUGE_EXPONENT)),
    };
    let spell = |digit: &Value| {
        digit.as_int().map(IntRef::saturate).filter(|digit| (0..10).contains(digit)).map(|digit| b'0' + digit as u8)
    };
    let is_sequence = digits.is_instance::<Tuple>() || digits.is_instance::<List>();
    let digits = is_sequence.then(|| ops::to_tuple(thread, digits)).transpose()?;
    let Some(digits) = digits.and_then(|digits| digits.iter().map(spell).collect::<Option<Spelling>>()) else {
        bail!(thread, ValueError, "coefficient must be a tuple of digits");
    };
    Ok(Number {
        digits: if kind == Kind::Infinite { Digits::ZERO } else { Digits::parse(&digits) },
        exponent,
        is_negative: sign == 1,
        kind,
    })
}

/// The exact value of a constructor's argument. `None` for text that is no number.
pub fn read(thread: &mut Thread, value: &Value, context: &Context, is_lenient: bool) -> PyResult<Option<Number>> {
    if let Some(string) = value.downcast::<Str>() {
        Ok(read_text(string.text(), is_lenient))
    } else if let Some(operand) = Operand::of(value) {
        Ok(Some(operand.clone()))
    } else if let Some(float) = value.as_float() {
        context.signal(thread, Status::FLOAT_OPERATION).map(|()| Some(Number::from_float(float)))
    } else if value.is_instance::<Tuple>() || value.is_instance::<List>() {
        read_tuple(thread, value).map(Some)
    } else {
        Err(unsupported(thread, value))
    }
}

/// The exact value of a float or an int.
pub fn read_real(thread: &Thread, value: &Value) -> PyResult<Number> {
    let number = value.as_int().map(of_int).or_else(|| value.as_float().map(Number::from_float));
    number.ok_or_else(|| raise!(thread, TypeError, "argument must be int or float"))
}

pub fn signed_int(thread: &Thread, is_negative: bool, digits: &Digits) -> Value {
    match digits.small().and_then(|small| i128::try_from(small).ok()) {
        Some(small) => thread.value(if is_negative { -small } else { small }),
        None => thread
            .value(BigInt::from_biguint(if is_negative { Sign::Minus } else { Sign::Plus }, digits.big().into_owned())),
    }
}

/// Checks that the number is finite, as it must be to become a `target`.
pub fn check_finite(thread: &Thread, number: &Number, target: &str) -> PyResult<()> {
    match number.kind {
        Kind::Finite => Ok(()),
        Kind::Infinite => bail!(thread, OverflowError, "cannot convert Infinity to {target}"),
        _ => bail!(thread, ValueError, "cannot convert NaN to {target}"),
    }
}

pub fn to_int(thread: &Thread, number: &Number, rounding: Rounding) -> PyResult {
    check_finite(thread, number, "integer")?;
    let digits = if number.exponent < 0 { Some(number.rescaled(0, rounding).0.digits) } else { number.whole_digits() };
    Ok(signed_int(thread, number.is_negative, &digits.ok_or_else(|| thread.raise_with::<exc::MemoryError>(&[]))?))
}
