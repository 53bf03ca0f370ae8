//! Turning other values into ints, and ints into text and bytes.

use crate::prelude::*;
use crate::types::number;
use num_bigint::{BigInt, Sign};
use num_traits::{FromPrimitive, Signed};
use pyvm_text::TextBuf;
use pyvm_text::number::{ParsedInt, int_repr, parse_int};

impl Int {
    /// `int(value)`
    pub fn convert(thread: &mut Thread, value: &Value) -> PyResult {
        if value.class().is::<Int>() {
            return Ok(value.clone());
        }
        if let Some(float) = value.word().float() {
            return Int::truncate(thread, float);
        }
        if let Some(result) = ops::call_special(thread, Special::Int, value, [])? {
            let Some(int) = result.as_int() else {
                bail!(thread, TypeError, "__int__ returned non-int (type {})", result.class())
            };
            if !result.class().is::<Int>() {
                ops::warn_of_subclass(thread, "__int__", "int", &result)?;
            }
            return Ok(int.to_value(thread));
        }
        if value.class().has_special(thread, Special::Index) {
            return ops::index(thread, value);
        }
        Int::parse(thread, value, 10)?.ok_or_else(|| {
            raise!(
                thread,
                TypeError,
                "int() argument must be a string, a bytes-like object or a real number, not '{}'",
                value.class()
            )
        })
    }

    /// Reads a string or a bytes-like object. `None` if `source` is neither.
    pub fn parse(thread: &mut Thread, source: &Value, base: u32) -> PyResult<Option<Value>> {
        let limit = thread.vm().int_max_str_digits.get();
        Ok(number::parse(thread, source, |text, flavor| parse_int(text, flavor, base, limit))?.map(
            |parsed| match parsed {
                ParsedInt::Small(word) => thread.value(word),
                ParsedInt::Big(big) => thread.value(big),
            },
        ))
    }

    /// The whole part of a float.
    #[inline]
    pub fn truncate(thread: &Thread, float: f64) -> PyResult {
        if float.abs() < 9e18 {
            return Ok(thread.value(float as i64));
        }
        match BigInt::from_f64(float) {
            Some(big) => Ok(thread.value(big)),
            None if float.is_nan() => bail!(thread, ValueError, "cannot convert float NaN to integer"),
            None => bail!(thread, OverflowError, "cannot convert float infinity to integer"),
        }
    }

    pub fn from_le_bytes(thread: &Thread, bytes: &[u8], signed: bool) -> Value {
        if bytes.len() < 16 {
            let mut wide = [if signed && bytes.last().is_some_and(|&top| top >= 0x80) { 0xff } else { 0 }; 16];
            wide[..bytes.len()].copy_from_slice(bytes);
            return thread.value(i128::from_le_bytes(wide));
        }
        thread.value(if signed {
            BigInt::from_signed_bytes_le(bytes)
        } else {
            BigInt::from_bytes_le(Sign::Plus, bytes)
        })
    }
}

impl IntRef<'_> {
    /// The value in decimal.
    pub fn repr(self, thread: &Thread) -> PyResult<TextBuf> {
        if let IntRef::Narrow(narrow) = self {
            return Ok(TextBuf::from_latin1(itoa::Buffer::new().format(narrow).into()));
        }
        let mut out = TextBuf::new();
        let outcome = self.with_digits(|digits| int_repr(digits, thread.vm().int_max_str_digits.get(), &mut out));
        outcome.map(|()| out).map_err(|error| thread.text_error(error))
    }

    /// Exactly `len` bytes, or `OverflowError`.
    pub fn to_le_bytes(self, thread: &Thread, len: usize, signed: bool) -> PyResult<Vec<u8>> {
        let is_negative = self.saturate() < 0;
        if is_negative && !signed {
            bail!(thread, OverflowError, "can't convert negative int to unsigned");
        }
        let (bits, mut bytes) = match self {
            IntRef::Narrow(narrow) => (IntRef::Narrow(narrow.max(!narrow)).bit_length(), narrow.to_le_bytes().to_vec()),
            IntRef::Big(big) => (if big.is_negative() { (!big).bits() } else { big.bits() }, big.to_signed_bytes_le()),
        };
        if (bits + u64::from(signed && self.saturate() != 0)).div_ceil(8) > len as u64 {
            bail!(thread, OverflowError, "int too big to convert");
        }
        thread.check_size(len, 2)?;
        bytes.resize(len, if is_negative { 0xff } else { 0 });
        Ok(bytes)
    }
}
