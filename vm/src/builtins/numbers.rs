//! The built-in functions on numbers.

use crate::prelude::*;
use crate::types::int::small;

pub(super) struct Numbers;

/// `abs(number)`
#[inline]
pub fn absolute(thread: &mut Thread, number: &Value) -> PyResult {
    if let Some(small) = number.as_small_int() {
        return Ok(thread.value(small.abs()));
    }
    if let Some(float) = number.word().float() {
        return Ok(thread.value(float.abs()));
    }
    let result = ops::call_special(thread, Special::Abs, number, [])?;
    result.ok_or_else(|| raise!(thread, TypeError, "bad operand type for abs(): '{}'", number.class()))
}

/// `pow(base, exponent, modulus)`
pub fn power(thread: &mut Thread, base: &Value, exponent: &Value, modulus: &Value) -> PyResult {
    let mut attempts = [(Special::Pow, base, exponent), (Special::RPow, exponent, base)];
    let (class, other) = (base.class(), exponent.class());
    if other.is_subtype(class) && !other.inherits(thread, Special::RPow, class) {
        attempts.reverse();
    }
    for (method, this, operand) in attempts.into_iter().take(if class == other { 1 } else { 2 }) {
        if let Some(result) = ops::call_special(thread, method, this, [operand, modulus])?
            && !result.is_not_implemented()
        {
            return Ok(result);
        }
    }
    if modulus.is_instance::<Float>() {
        bail!(thread, TypeError, "pow() 3rd argument not allowed unless all arguments are integers");
    }
    bail!(thread, TypeError, "unsupported operand type(s) for ** or pow(): '{class}', '{other}', '{}'", modulus.class())
}

/// The int in the base that `letter` stands for, after the prefix for that base.
fn in_base(thread: &mut Thread, number: &Value, letter: char) -> PyResult<String> {
    let number = ops::index(thread, number)?;
    let int: IntRef = number.to(thread)?;
    thread.check_size(int.bit_length() as usize, 1)?;
    let magnitude: &dyn Digits = match &int {
        IntRef::Narrow(narrow) => &narrow.unsigned_abs(),
        IntRef::Big(big) => big.magnitude(),
    };
    let sign = if int.saturate() < 0 { "-" } else { "" };
    Ok(match letter {
        'b' => format!("{sign}{magnitude:#b}"),
        'o' => format!("{sign}{magnitude:#o}"),
        _ => format!("{sign}{magnitude:#x}"),
    })
}

trait Digits: std::fmt::Binary + std::fmt::Octal + std::fmt::LowerHex {}
impl Digits for u128 {}
impl Digits for num_bigint::BigUint {}

#[functions("builtins")]
impl Numbers {
    /// The magnitude of a number.
    fn abs(thread: &mut Thread, x: &Value) -> PyResult {
        absolute(thread, x)
    }

    /// The pair (x // y, x % y).
    fn divmod(thread: &mut Thread, x: &Value, y: &Value) -> PyResult {
        if let (Some(x), Some(y)) = (x.as_small_int(), y.as_small_int())
            && let Some(quotient) = small::floor_divide(x, y)
        {
            return Ok(thread.value((quotient, x - quotient * y)));
        }
        let result = ops::try_binary(thread, None, [Special::DivMod, Special::RDivMod], x, y)?;
        result.ok_or_else(|| ops::unsupported_operands(thread, "divmod()", x, y))
    }

    /// base ** exp, reduced modulo mod if that is given.
    fn pow(
        thread: &mut Thread,
        #[named] base: &Value,
        exp: &Value,
        #[default(None)] r#mod: Option<&Value>,
    ) -> PyResult {
        match r#mod {
            Some(modulus) => power(thread, base, exp, modulus),
            None => ops::binary(thread, BinaryOp::Power, base, exp),
        }
    }

    /// The nearest int, or with ndigits the nearest number of the same type that has so many decimal places.
    fn round(thread: &mut Thread, #[named] number: &Value, #[default(None)] ndigits: Option<&Value>) -> PyResult {
        if let Some(float) = number.word().float() {
            let places = ndigits.map(|places| places.to(thread)).transpose()?;
            return Float::__round__(float, thread, places);
        }
        let method = name!(thread, "__round__");
        let result = match ndigits {
            Some(places) => ops::call_class_method(thread, method, number, [places])?,
            None => ops::call_class_method(thread, method, number, [])?,
        };
        result.ok_or_else(|| raise!(thread, TypeError, "type {} doesn't define __round__ method", number.class()))
    }

    /// An int in binary, such as '0b101'.
    ///
    /// ```text
    /// >>> bin(-10)
    /// '-0b1010'
    /// ```
    fn bin(thread: &mut Thread, number: &Value) -> PyResult<String> {
        in_base(thread, number, 'b')
    }

    /// An int in octal, such as '0o17'.
    ///
    /// ```text
    /// >>> oct(493)
    /// '0o755'
    /// ```
    fn oct(thread: &mut Thread, number: &Value) -> PyResult<String> {
        in_base(thread, number, 'o')
    }

    /// An int in hexadecimal, such as '0xff'.
    ///
    /// ```text
    /// >>> hex(48879)
    /// '0xbeef'
    /// ```
    fn hex(thread: &mut Thread, number: &Value) -> PyResult<String> {
        in_base(thread, number, 'x')
    }

    /// The string of the one character with this code point.
    fn chr(thread: &mut Thread, i: ClampedIndex) -> PyResult<Obj<Str>> {
        match i.0 {
            code @ 0..0x11_0000 => Ok(Str::from_char(thread, code as u32)),
            _ => bail!(thread, ValueError, "chr() arg not in range(0x110000)"),
        }
    }

    /// The code point of a string of one character, or the value of a single byte.
    fn ord(thread: &mut Thread, character: &Value) -> PyResult<u32> {
        let (len, first) = if let Some(string) = character.downcast::<Str>() {
            (string.len(), string.text().get(0))
        } else if character.is_instance::<Bytes>() || character.is_instance::<crate::types::ByteArray>() {
            let buffer: crate::buffer::Buffer = character.to(thread)?;
            (buffer.len(), buffer.bytes(thread).first().map(|&byte| byte.into()))
        } else {
            bail!(thread, TypeError, "ord() expected string of length 1, but {} found", character.class());
        };
        first
            .filter(|_| len == 1)
            .ok_or_else(|| raise!(thread, TypeError, "ord() expected a character, but string of length {len} found"))
    }
}
