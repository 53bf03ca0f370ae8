//! The methods of `float`.

use super::arithmetic::{binary, compare_to_int, divmod};
use crate::prelude::*;
use crate::types::number::{self, division_by_zero, not_implemented, operators};
use num_bigint::BigInt;
use pyvm_text::TextBuf;
use pyvm_text::number::{float_from_hex, float_hex, float_repr, hash_f64, parse_float, round_float};

impl Float {
    /// `float(value)`
    pub fn convert(thread: &mut Thread, value: &Value) -> PyResult<f64> {
        if !value.word().is_pointer() {
            return ops::to_float(thread, value);
        }
        if Float::is_convertible(thread, value) {
            return ops::float_of_other(thread, value);
        }
        number::parse(thread, value, parse_float)?.ok_or_else(|| {
            raise!(thread, TypeError, "float() argument must be a string or a real number, not '{}'", value.class())
        })
    }

    pub fn is_convertible(thread: &Thread, value: &Value) -> bool {
        value.class().has_special(thread, Special::Float) || value.class().has_special(thread, Special::Index)
    }

    /// The value of a float or an int. `None` for anything else.
    #[inline]
    pub fn operand(thread: &Thread, value: &Value) -> PyResult<Option<f64>> {
        value.as_float().map(Ok).or_else(|| value.as_int().map(|int| int.to_f64(thread))).transpose()
    }
}

fn operands(thread: &Thread, lhs: &Value, rhs: &Value) -> PyResult<Option<(f64, f64)>> {
    Ok(Float::operand(thread, lhs)?.zip(Float::operand(thread, rhs)?))
}

fn operate(thread: &mut Thread, op: BinaryOp, lhs: &Value, rhs: &Value) -> PyResult {
    operands(thread, lhs, rhs)?.map_or_else(not_implemented, |(lhs, rhs)| binary(thread, op, lhs, rhs))
}

fn power(thread: &mut Thread, base: &Value, exponent: &Value, modulus: Option<&Value>) -> PyResult {
    if modulus.is_some() {
        bail!(thread, TypeError, "pow() 3rd argument not allowed unless all arguments are integers");
    }
    operate(thread, BinaryOp::Power, base, exponent)
}

fn divide_with_remainder(thread: &mut Thread, lhs: &Value, rhs: &Value) -> PyResult {
    match operands(thread, lhs, rhs)? {
        Some((_, 0.0)) => Err(division_by_zero(thread)),
        Some((lhs, rhs)) => Ok(thread.value(divmod(lhs, rhs))),
        None => not_implemented(),
    }
}

fn compare(_: &mut Thread, op: CompareOp, this: f64, other: &Value) -> PyResult {
    let ordering =
        other.as_float().map(|other| this.partial_cmp(&other)).or_else(|| Some(compare_to_int(this, other.as_int()?)));
    Ok(ops::or_not_implemented(
        ordering.map(|ordering| ordering.map_or(op == CompareOp::Ne, |ordering| ops::holds(op, ordering))),
    ))
}

/// The receiver as an exact `float`. A NaN keeps its identity.
fn exact(thread: &mut Thread, this: &Value) -> PyResult {
    if this.class().is::<Float>() { Ok(this.clone()) } else { this.to::<f64>(thread).map(|float| thread.value(float)) }
}

crate::comparisons!(Float, f64, compare);

operators!(Float, operate;
    __add__ __radd__ Add, __sub__ __rsub__ Subtract, __mul__ __rmul__ Multiply, __truediv__ __rtruediv__ TrueDivide,
    __floordiv__ __rfloordiv__ FloorDivide, __mod__ __rmod__ Remainder
);

#[methods]
impl Float {
    #[signature("($type, x=0, /)")]
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult {
        let float = match args.for_new::<Float>(thread, class, 0..=1)?.first() {
            Some(value) if class.is::<Float>() && value.class().is::<Float>() => return Ok(value.clone()),
            Some(value) => Float::convert(thread, value)?,
            None => 0.0,
        };
        Ok(if class.is::<Float>() { thread.value(float) } else { thread.make_as(class, Float(float)).into() })
    }

    fn __repr__(this: f64) -> TextBuf {
        let mut out = TextBuf::new();
        float_repr(this, &mut out);
        out
    }

    fn __format__(this: &Value, thread: &mut Thread, format_spec: &Str) -> PyResult {
        let float = this.to(thread)?;
        number::format(thread, this, format_spec, &|spec, context, out| spec.format_float(float, context, out))
    }

    fn __hash__(this: &Value) -> i64 {
        this.as_float().and_then(hash_f64).unwrap_or_else(|| ops::identity_hash(this))
    }

    fn __bool__(this: f64) -> bool {
        this != 0.0
    }

    fn __float__(this: &Value, thread: &mut Thread) -> PyResult {
        exact(thread, this)
    }

    fn __pos__(this: &Value, thread: &mut Thread) -> PyResult {
        exact(thread, this)
    }

    fn __neg__(this: f64) -> f64 {
        -this
    }

    fn __abs__(this: f64) -> f64 {
        this.abs()
    }

    fn __divmod__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        divide_with_remainder(thread, this, value)
    }

    fn __rdivmod__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        divide_with_remainder(thread, value, this)
    }

    fn __pow__(this: &Value, thread: &mut Thread, value: &Value, #[default(None)] r#mod: Option<&Value>) -> PyResult {
        power(thread, this, value, r#mod)
    }

    fn __rpow__(this: &Value, thread: &mut Thread, value: &Value, #[default(None)] r#mod: Option<&Value>) -> PyResult {
        power(thread, value, this, r#mod)
    }

    fn __int__(this: f64, thread: &mut Thread) -> PyResult {
        Int::truncate(thread, this)
    }

    fn __trunc__(this: f64, thread: &mut Thread) -> PyResult {
        Int::truncate(thread, this)
    }

    fn __floor__(this: f64, thread: &mut Thread) -> PyResult {
        Int::truncate(thread, this.floor())
    }

    fn __ceil__(this: f64, thread: &mut Thread) -> PyResult {
        Int::truncate(thread, this.ceil())
    }

    /// The nearest int, or the nearest float with ndigits decimal places. A tie goes to the even digit.
    pub fn __round__(this: f64, thread: &mut Thread, #[default(None)] ndigits: Option<ClampedIndex>) -> PyResult {
        let Some(ClampedIndex(places)) = ndigits else { return Int::truncate(thread, this.round_ties_even()) };
        round_float(this, places as i64).map(|rounded| thread.value(rounded)).map_err(|error| thread.text_error(error))
    }

    fn __getnewargs__(this: f64) -> (f64,) {
        (this,)
    }

    /// How this machine stores a 'float' or a 'double'.
    #[classmethod]
    fn __getformat__(_class: &Type, thread: &mut Thread, typestr: &Str) -> PyResult<&'static str> {
        match typestr.as_ascii() {
            Some("double" | "float") => Ok("IEEE, little-endian"),
            _ => bail!(thread, ValueError, "__getformat__() argument 1 must be 'double' or 'float'"),
        }
    }

    #[getter]
    fn real(this: &Value, thread: &mut Thread) -> PyResult {
        exact(thread, this)
    }

    #[getter]
    fn imag(_this: f64) -> f64 {
        0.0
    }

    /// The number itself, as it has no imaginary part.
    fn conjugate(this: &Value, thread: &mut Thread) -> PyResult {
        exact(thread, this)
    }

    /// Whether the number is finite and has no fraction.
    fn is_integer(this: f64) -> bool {
        this.fract() == 0.0
    }

    /// The fraction in lowest terms that is exactly this number, with a positive denominator.
    ///
    /// ```text
    /// >>> (-0.375).as_integer_ratio()
    /// (-3, 8)
    /// ```
    fn as_integer_ratio(this: f64, thread: &mut Thread) -> PyResult<(BigInt, BigInt)> {
        if this.is_nan() {
            bail!(thread, ValueError, "cannot convert NaN to integer ratio");
        } else if this.is_infinite() {
            bail!(thread, OverflowError, "cannot convert Infinity to integer ratio");
        }
        let (mantissa, exponent, sign) = num_traits::Float::integer_decode(this);
        let zeros = mantissa.trailing_zeros() % 64;
        let exponent = if mantissa == 0 { 0 } else { i32::from(exponent) + zeros as i32 };
        Ok(((BigInt::from(mantissa >> zeros) * sign) << exponent.max(0), BigInt::from(1) << (-exponent).max(0)))
    }

    /// The exact value in hexadecimal notation, such as '0x1.8000000000000p+1'.
    ///
    /// ```text
    /// >>> (12.0).hex()
    /// '0x1.8000000000000p+3'
    /// ```
    fn hex(this: f64) -> TextBuf {
        let mut out = TextBuf::new();
        float_hex(this, &mut out);
        out
    }

    /// The number that a string spells in hexadecimal notation.
    ///
    /// ```text
    /// >>> float.fromhex('0x1.8p3')
    /// 12.0
    /// ```
    #[classmethod]
    fn fromhex(class: &Type, thread: &mut Thread, string: &Str) -> PyResult {
        let float = float_from_hex(string.text()).map_err(|error| thread.text_error(error))?;
        number::convert_to(thread, class, thread.value(float))
    }

    /// A real number as a float. Unlike the constructor, this takes no text.
    #[classmethod]
    fn from_number(class: &Type, thread: &mut Thread, number: &Value) -> PyResult {
        let float = if number.class().is::<Float>() {
            number.clone()
        } else {
            number.to::<f64>(thread).map(|float| thread.value(float))?
        };
        number::convert_to(thread, class, float)
    }
}
