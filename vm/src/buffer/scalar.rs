//! C's numbers as they lie in memory, which `memoryview`, `array` and `struct` all read and write.

use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
    Bool,
    /// A `bytes` of length 1.
    Char,
}

/// Why a value cannot be stored. Each user words that in its own way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Misfit {
    TooSmall,
    TooLarge,
    WrongType,
}

#[inline(always)]
fn take<const SIZE: usize>(bytes: &[u8]) -> [u8; SIZE] {
    bytes.first_chunk().copied().unwrap_or([0; SIZE])
}

impl Scalar {
    /// What a `struct` format character means on this machine.
    pub fn native(code: u8) -> Option<Scalar> {
        let long_is_wide = size_of::<std::ffi::c_long>() == 8;
        Some(match code {
            b'b' => Scalar::I8,
            b'B' => Scalar::U8,
            b'h' => Scalar::I16,
            b'H' => Scalar::U16,
            b'l' if long_is_wide => Scalar::I64,
            b'L' if long_is_wide => Scalar::U64,
            b'i' | b'l' => Scalar::I32,
            b'I' | b'L' => Scalar::U32,
            b'q' | b'n' => Scalar::I64,
            b'Q' | b'N' | b'P' => Scalar::U64,
            b'e' => Scalar::F16,
            b'f' => Scalar::F32,
            b'd' => Scalar::F64,
            b'?' => Scalar::Bool,
            b'c' => Scalar::Char,
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        match self {
            Scalar::I8 | Scalar::U8 | Scalar::Bool | Scalar::Char => 1,
            Scalar::I16 | Scalar::U16 | Scalar::F16 => 2,
            Scalar::I32 | Scalar::U32 | Scalar::F32 => 4,
            Scalar::I64 | Scalar::U64 | Scalar::F64 => 8,
        }
    }

    /// The least and greatest values, if this is an integer.
    #[inline(always)]
    pub fn range(self) -> Option<(i64, u64)> {
        let unused = 64 - 8 * self.size();
        match self {
            Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => {
                Some((i64::MIN >> unused, u64::MAX >> (unused + 1)))
            }
            Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 => Some((0, u64::MAX >> unused)),
            _ => None,
        }
    }

    /// Reads the little-endian number that `bytes` starts with.
    #[inline(always)]
    pub fn read(self, thread: &Thread, bytes: &[u8]) -> Value {
        match self {
            Scalar::I8 => Value::from_i32(i8::from_le_bytes(take(bytes)).into()),
            Scalar::U8 => thread.value(u8::from_le_bytes(take(bytes))),
            Scalar::I16 => Value::from_i32(i16::from_le_bytes(take(bytes)).into()),
            Scalar::U16 => thread.value(u16::from_le_bytes(take(bytes))),
            Scalar::I32 => thread.value(i32::from_le_bytes(take(bytes))),
            Scalar::U32 => thread.value(u32::from_le_bytes(take(bytes))),
            Scalar::I64 => thread.value(i64::from_le_bytes(take(bytes))),
            Scalar::U64 => thread.value(u64::from_le_bytes(take(bytes))),
            Scalar::F16 => thread.value(from_half(u16::from_le_bytes(take(bytes)))),
            Scalar::F32 => thread.value(f64::from(f32::from_le_bytes(take(bytes)))),
            Scalar::F64 => thread.value(f64::from_le_bytes(take(bytes))),
            Scalar::Bool => Value::from_bool(take(bytes) != [0]),
            Scalar::Char => thread.value(&take::<1>(bytes)[..]),
        }
    }

    /// The bits that stand for `value`, of which the low [`size`](Self::size) bytes count.
    /// A float too large for single precision becomes an infinity.
    #[inline(always)]
    pub fn encode(self, thread: &mut Thread, value: &Value) -> PyResult<Result<u64, Misfit>> {
        if let Some((least, greatest)) = self.range() {
            let number = match value.as_small_int() {
                Some(small) => small.into(),
                None => ops::index(thread, value)?.as_int().map_or(0, IntRef::saturate),
            };
            return Ok(match number {
                _ if number < least.into() => Err(Misfit::TooSmall),
                _ if number > greatest.into() => Err(Misfit::TooLarge),
                _ => Ok(number as u64),
            });
        }
        Ok(match self {
            Scalar::F64 => Ok(ops::to_float(thread, value)?.to_bits()),
            Scalar::F32 => Ok((ops::to_float(thread, value)? as f32).to_bits().into()),
            Scalar::F16 => to_half(ops::to_float(thread, value)?).map(u64::from).ok_or(Misfit::TooLarge),
            Scalar::Bool => Ok(ops::is_true(thread, value)?.into()),
            _ => match value.downcast::<Bytes>().map(|bytes| bytes.as_slice()) {
                Some(&[byte]) => Ok(byte.into()),
                Some(_) => Err(Misfit::TooLarge),
                None => Err(Misfit::WrongType),
            },
        })
    }

    /// Stores the result of [`encode`](Self::encode) at the start of `target`, which must have room.
    #[inline(always)]
    pub fn write(self, bits: u64, target: &mut [u8]) {
        match self.size() {
            1 => target[0] = bits as u8,
            2 => target[..2].copy_from_slice(&(bits as u16).to_le_bytes()),
            4 => target[..4].copy_from_slice(&(bits as u32).to_le_bytes()),
            _ => target[..8].copy_from_slice(&bits.to_le_bytes()),
        }
    }
}

fn from_half(bits: u16) -> f64 {
    let fraction = bits & 0x3ff;
    let magnitude = match i32::from(bits >> 10 & 0x1f) {
        0 => f64::from(fraction) * 2f64.powi(-24),
        31 => f64::from_bits(0x7ff << 52 | u64::from(fraction) << 42),
        exponent => f64::from(fraction | 0x400) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 0 { magnitude } else { -magnitude }
}

/// `None` if `value` is finite and too large.
fn to_half(value: f64) -> Option<u16> {
    let sign = u16::from(value.is_sign_negative()) << 15;
    if !value.is_finite() {
        let payload = (value.to_bits() >> 42) as u16 & 0x3ff;
        return Some(sign | 0x7c00 | if value.is_nan() && payload == 0 { 0x200 } else { payload });
    }
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(-14);
    // The significand's leading bit, and any carry from rounding, add into the exponent field.
    let bits = ((exponent + 14) << 10) + (value.abs() * 2f64.powi(10 - exponent)).round_ties_even() as i32;
    (bits < 0x7c00).then_some(sign | bits as u16)
}
