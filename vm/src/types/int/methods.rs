//! The methods of `int` and `bool`.

use super::arithmetic::{binary, divmod};
use super::modular::modular_power;
use crate::buffer::Buffer;
use crate::prelude::*;
use crate::types::Bool;
use crate::types::number::{self, not_implemented, operators};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::Pow;
use pyvm_text::TextBuf;
use pyvm_text::number::{hash_bigint, hash_i64};

fn operate(thread: &mut Thread, op: BinaryOp, lhs: &Value, rhs: &Value) -> PyResult {
    lhs.as_int().zip(rhs.as_int()).map_or_else(not_implemented, |(lhs, rhs)| binary(thread, op, lhs, rhs))
}

fn power(thread: &mut Thread, base: &Value, exponent: &Value, modulus: Option<&Value>) -> PyResult {
    match (base.as_int(), exponent.as_int(), modulus.map(Value::as_int)) {
        (Some(base), Some(exponent), None) => binary(thread, BinaryOp::Power, base, exponent),
        (Some(base), Some(exponent), Some(Some(modulus))) => modular_power(thread, base, exponent, modulus),
        _ => not_implemented(),
    }
}

fn compare(_: &mut Thread, op: CompareOp, this: IntRef, other: &Value) -> PyResult {
    Ok(ops::or_not_implemented(other.as_int().map(|other| ops::holds(op, this.compare(other)))))
}

fn is_big_endian(thread: &Thread, byteorder: Option<&Str>) -> PyResult<bool> {
    match byteorder.map_or(Some("big"), Str::as_ascii) {
        Some("big") => Ok(true),
        Some("little") => Ok(false),
        _ => bail!(thread, ValueError, "byteorder must be either 'little' or 'big'"),
    }
}

fn parse_in_base(thread: &mut Thread, source: &Value, base: &Value) -> PyResult {
    let ClampedIndex(base @ (0 | 2..=36)) = base.to(thread)? else {
        bail!(thread, ValueError, "int() base must be >= 2 and <= 36, or 0");
    };
    let is_text =
        source.is_instance::<Str>() || source.is_instance::<Bytes>() || source.is_instance::<crate::types::ByteArray>();
    let parsed = if is_text { Int::parse(thread, source, base as u32)? } else { None };
    parsed.ok_or_else(|| raise!(thread, TypeError, "int() can't convert non-string with explicit base"))
}

crate::comparisons!(Int, IntRef, compare);

operators!(Int, operate;
    __add__ __radd__ Add, __sub__ __rsub__ Subtract, __mul__ __rmul__ Multiply, __truediv__ __rtruediv__ TrueDivide,
    __floordiv__ __rfloordiv__ FloorDivide, __mod__ __rmod__ Remainder, __lshift__ __rlshift__ ShiftLeft,
    __rshift__ __rrshift__ ShiftRight, __and__ __rand__ And, __or__ __ror__ Or, __xor__ __rxor__ Xor
);

/// Declares methods whose result is the receiver as an exact `int`.
macro_rules! identities {
    ($($(#[$($attribute:tt)+])* $method:ident)+) => {
        #[methods(identities)]
        impl Int {$(
            $(#[$($attribute)+])*
            fn $method(this: &Value, thread: &mut Thread) -> PyResult {
                ops::index(thread, this)
            }
        )+}
    };
}

identities! {
    __pos__ __int__ __index__ __trunc__ __floor__ __ceil__
    /// The number itself, as it has no imaginary part.
    conjugate
    #[getter] real
    #[getter] numerator
}

#[methods]
impl Int {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[optional] x: Option<&Value>,
        #[named]
        #[optional]
        base: Option<&Value>,
    ) -> PyResult {
        let int = match (x, base) {
            (Some(value), None) => Int::convert(thread, value)?,
            (Some(source), Some(base)) => parse_in_base(thread, source, base)?,
            (None, None) => Value::from_i32(0),
            (None, Some(_)) => bail!(thread, TypeError, "int() missing string argument"),
        };
        if class.is::<Int>() { Ok(int) } else { int.to(thread).map(|int| Int::new_as(thread, class, int)) }
    }

    fn __repr__(this: IntRef, thread: &mut Thread) -> PyResult<TextBuf> {
        this.repr(thread)
    }

    fn __format__(this: &Value, thread: &mut Thread, format_spec: &Str) -> PyResult {
        let int: IntRef = this.to(thread)?;
        number::format(thread, this, format_spec, &|spec, context, out| {
            int.with_digits(|digits| spec.format_int(digits, context, out))
        })
    }

    fn __hash__(this: IntRef) -> i64 {
        this.to_i64().map_or_else(|| hash_bigint(&this.to_big()), hash_i64)
    }

    fn __bool__(this: IntRef) -> bool {
        this.saturate() != 0
    }

    fn __float__(this: IntRef, thread: &mut Thread) -> PyResult<f64> {
        this.to_f64(thread)
    }

    fn __neg__(this: IntRef, thread: &mut Thread) -> PyResult {
        binary(thread, BinaryOp::Subtract, IntRef::Narrow(0), this)
    }

    fn __invert__(this: IntRef, thread: &mut Thread) -> PyResult {
        binary(thread, BinaryOp::Subtract, IntRef::Narrow(-1), this)
    }

    fn __abs__(this: IntRef, thread: &mut Thread) -> PyResult {
        if this.saturate() < 0 { Int::__neg__(this, thread) } else { Ok(this.to_value(thread)) }
    }

    fn __divmod__(this: IntRef, thread: &mut Thread, value: &Value) -> PyResult {
        value.as_int().map_or_else(not_implemented, |other| divmod(thread, this, other))
    }

    fn __rdivmod__(this: IntRef, thread: &mut Thread, value: &Value) -> PyResult {
        value.as_int().map_or_else(not_implemented, |other| divmod(thread, other, this))
    }

    fn __pow__(this: &Value, thread: &mut Thread, value: &Value, #[default(None)] r#mod: Option<&Value>) -> PyResult {
        power(thread, this, value, r#mod)
    }

    fn __rpow__(this: &Value, thread: &mut Thread, value: &Value, #[default(None)] r#mod: Option<&Value>) -> PyResult {
        power(thread, value, this, r#mod)
    }

    /// The nearest multiple of 10 ** -ndigits. A tie goes to the even multiple.
    fn __round__(this: IntRef, thread: &mut Thread, #[default(None)] ndigits: Option<ClampedIndex>) -> Value {
        let Some(ClampedIndex(places @ ..0)) = ndigits else { return this.to_value(thread) };
        // With more digits than the number has, every answer is zero.
        let unit: BigInt = Pow::pow(BigInt::from(10), places.unsigned_abs().min(this.bit_length() as usize / 3 + 2));
        let (multiple, rest) = this.to_big().div_mod_floor(&unit);
        let rounds_up = rest * 2 + i32::from(multiple.is_odd()) > unit;
        thread.value((multiple + i32::from(rounds_up)) * unit)
    }

    fn __getnewargs__(this: IntRef, thread: &mut Thread) -> (Value,) {
        (this.to_value(thread),)
    }

    #[getter]
    fn imag(_this: IntRef) -> i32 {
        0
    }

    #[getter]
    fn denominator(_this: IntRef) -> i32 {
        1
    }

    /// Always True.
    fn is_integer(_this: IntRef) -> bool {
        true
    }

    /// The number and 1.
    ///
    /// ```text
    /// >>> (-7).as_integer_ratio()
    /// (-7, 1)
    /// ```
    fn as_integer_ratio(this: IntRef, thread: &mut Thread) -> (Value, i32) {
        (this.to_value(thread), 1)
    }

    /// How many binary digits the magnitude has.
    ///
    /// ```text
    /// >>> (255).bit_length(), (256).bit_length()
    /// (8, 9)
    /// ```
    fn bit_length(this: IntRef) -> u64 {
        this.bit_length()
    }

    /// How many binary digits of the magnitude are ones.
    ///
    /// ```text
    /// >>> (-0b1011).bit_count()
    /// 3
    /// ```
    fn bit_count(this: IntRef) -> u64 {
        match this {
            IntRef::Narrow(narrow) => narrow.unsigned_abs().count_ones().into(),
            IntRef::Big(big) => big.magnitude().count_ones(),
        }
    }

    /// The number as so many bytes, in 'big' or 'little' order, and in two's complement if signed.
    #[signature("($self, /, length=1, byteorder='big', *, signed=False)")]
    fn to_bytes(
        this: IntRef,
        thread: &mut Thread,
        #[named]
        #[default(1)]
        length: isize,
        #[optional] byteorder: Option<&Str>,
        #[keyword]
        #[default(false)]
        signed: bool,
    ) -> PyResult<Vec<u8>> {
        let is_big_endian = is_big_endian(thread, byteorder)?;
        let len =
            usize::try_from(length).map_err(|_| raise!(thread, ValueError, "length argument must be non-negative"))?;
        let mut bytes = this.to_le_bytes(thread, len, signed)?;
        if is_big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }

    /// The number that these bytes spell, in 'big' or 'little' order, and in two's complement if signed.
    #[classmethod]
    #[signature("($type, /, bytes, byteorder='big', *, signed=False)")]
    fn from_bytes(
        class: &Type,
        thread: &mut Thread,
        #[named] bytes: &Value,
        #[optional] byteorder: Option<&Str>,
        #[keyword]
        #[default(false)]
        signed: bool,
    ) -> PyResult {
        let is_big_endian = is_big_endian(thread, byteorder)?;
        if bytes.as_int().is_some() || bytes.is_instance::<Str>() {
            bail!(thread, TypeError, "cannot convert '{}' object to bytes", bytes.class());
        }
        let bytes =
            if bytes.class().is::<Bytes>() { bytes } else { &ops::call(thread, &Bytes::class().to_value(), [bytes])? };
        let bytes = bytes.to::<Buffer>(thread)?;
        thread.check_size(bytes.len(), 2)?;
        let mut digits = smallvec::SmallVec::<[u8; 16]>::from_slice(bytes.bytes(thread));
        if is_big_endian {
            digits.reverse();
        }
        number::convert_to(thread, class, Int::from_le_bytes(thread, &digits, signed))
    }
}

fn operate_on_bools(thread: &mut Thread, op: BinaryOp, lhs: &Value, rhs: &Value) -> PyResult {
    let result = operate(thread, op, lhs, rhs)?;
    Ok(if lhs.as_bool().and(rhs.as_bool()).is_some() {
        Value::from_bool(result.as_small_int() == Some(1))
    } else {
        result
    })
}

operators!(Bool, operate_on_bools; __and__ __rand__ And, __or__ __ror__ Or, __xor__ __rxor__ Xor);

#[methods]
impl Bool {
    fn __new__(_class: &Type, #[default(false)] object: bool) -> bool {
        object
    }

    fn __repr__(this: bool) -> &'static str {
        if this { "True" } else { "False" }
    }

    fn __invert__(this: bool, thread: &mut Thread) -> PyResult<i32> {
        let message = "Bitwise inversion '~' on bool is deprecated and will be removed in Python 3.16. \
                       Use 'not x' to negate it, or '~int(x)' to invert its bits.";
        thread.warn::<exc::DeprecationWarning>(1, message).map(|()| !i32::from(this))
    }
}
