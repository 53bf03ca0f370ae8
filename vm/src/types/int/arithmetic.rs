//! Python's operators on ints of any size: on machine words, then on 128 bits, and only then on limbs.

use super::{product, quotient, small};
use crate::prelude::*;
use crate::types::number::{division_by_zero, not_implemented};
use num_bigint::{BigInt, Sign};
use num_integer::Integer;
use num_traits::Signed;
use pyvm_text::number::{self, division};
use std::cmp::Ordering;

impl<'a> IntRef<'a> {
    #[inline]
    pub fn to_i64(self) -> Option<i64> {
        i64::try_from(self.saturate()).ok()
    }

    /// The nearest float, or `OverflowError`.
    #[inline]
    pub fn to_f64(self, thread: &Thread) -> PyResult<f64> {
        match self {
            IntRef::Narrow(narrow) => Ok(self.to_i64().map_or_else(|| narrow as f64, |word| word as f64)),
            IntRef::Big(big) => number::bigint_to_f64(big).map_err(|error| thread.text_error(error)),
        }
    }

    /// The bits of the magnitude.
    pub fn bit_length(self) -> u64 {
        match self {
            IntRef::Narrow(narrow) => (128 - narrow.unsigned_abs().leading_zeros()).into(),
            IntRef::Big(big) => big.bits(),
        }
    }

    pub fn compare(self, other: IntRef) -> Ordering {
        match (self, other) {
            (IntRef::Narrow(lhs), IntRef::Narrow(rhs)) => lhs.cmp(&rhs),
            (IntRef::Big(lhs), IntRef::Big(rhs)) => lhs.cmp(rhs),
            (IntRef::Big(_), _) => self.saturate().cmp(&0),
            (_, IntRef::Big(_)) => 0.cmp(&other.saturate()),
        }
    }

    /// Lends the value in the form that the text crate takes.
    #[inline]
    pub fn with_digits<T>(self, action: impl FnOnce(number::Int) -> T) -> T {
        match self.to_i64() {
            Some(word) => action(number::Int::Small(word)),
            None => action(number::Int::Big(&self.to_big())),
        }
    }
}

/// `lhs op rhs`, which is `NotImplemented` for `@`.
pub fn binary(thread: &mut Thread, op: BinaryOp, lhs: IntRef, rhs: IntRef) -> PyResult {
    if let (Some(lhs), Some(rhs)) = (lhs.to_i64(), rhs.to_i64()) {
        let result = match op {
            BinaryOp::Multiply => Some(thread.value(i128::from(lhs) * i128::from(rhs))),
            BinaryOp::TrueDivide => small::true_divide(lhs, rhs).map(|quotient| thread.value(quotient)),
            BinaryOp::FloorDivide => small::floor_divide(lhs, rhs).map(|quotient| thread.value(quotient)),
            BinaryOp::Remainder => small::remainder(lhs, rhs).map(|remainder| thread.value(remainder)),
            _ => None,
        };
        if let Some(result) = result {
            return Ok(result);
        }
    }
    match narrow_binary(op, lhs, rhs) {
        Some(result) => Ok(thread.value(result)),
        None => big_binary(thread, op, lhs, rhs),
    }
}

/// `None` where the result is an error or may not fit.
#[inline(always)]
fn narrow_binary(op: BinaryOp, lhs: IntRef, rhs: IntRef) -> Option<i128> {
    let (lhs, rhs) = match (lhs, rhs) {
        (IntRef::Narrow(lhs), IntRef::Narrow(rhs)) => (lhs, rhs),
        (IntRef::Big(big), IntRef::Narrow(mask @ 0..)) if op == BinaryOp::And => (low_bits(big), mask),
        _ => return None,
    };
    let can_divide = rhs != 0 && lhs != i128::MIN;
    match op {
        BinaryOp::Add => lhs.checked_add(rhs),
        BinaryOp::Subtract => lhs.checked_sub(rhs),
        BinaryOp::Multiply => lhs.checked_mul(rhs),
        BinaryOp::FloorDivide => can_divide.then(|| Integer::div_floor(&lhs, &rhs)),
        BinaryOp::Remainder => can_divide.then(|| lhs.mod_floor(&rhs)),
        BinaryOp::Power => lhs.checked_pow(u32::try_from(rhs).ok()?),
        BinaryOp::ShiftLeft => (0..128).contains(&rhs).then(|| lhs << rhs).filter(|shifted| shifted >> rhs == lhs),
        BinaryOp::ShiftRight => (rhs >= 0).then(|| lhs >> rhs.min(127)),
        BinaryOp::And => Some(lhs & rhs),
        BinaryOp::Or => Some(lhs | rhs),
        BinaryOp::Xor => Some(lhs ^ rhs),
        BinaryOp::TrueDivide | BinaryOp::MatrixMultiply => None,
    }
}

/// The lowest 128 bits in two's complement.
fn low_bits(big: &BigInt) -> i128 {
    let magnitude = big.iter_u64_digits().zip([0, 64]).fold(0, |bits, (limb, shift)| bits | i128::from(limb) << shift);
    if big.is_negative() { magnitude.wrapping_neg() } else { magnitude }
}

/// Refuses a result of so many bits if it cannot be stored.
pub fn check_bits(thread: &Thread, bits: u128) -> PyResult<()> {
    if bits >> 66 != 0 {
        bail!(thread, OverflowError, "too many digits in integer");
    }
    thread.check_size((bits / 8) as usize, 2)
}

#[inline(never)]
fn big_binary(thread: &mut Thread, op: BinaryOp, lhs: IntRef, rhs: IntRef) -> PyResult {
    check_bits(thread, (lhs.bit_length() + rhs.bit_length()).into())?;
    let count = rhs.saturate();
    let result = match (op, lhs, rhs) {
        (BinaryOp::MatrixMultiply, ..) => return not_implemented(),
        (BinaryOp::Power, ..) => return power(thread, lhs, rhs),
        (BinaryOp::TrueDivide | BinaryOp::FloorDivide | BinaryOp::Remainder, _, IntRef::Narrow(0)) => {
            return Err(division_by_zero(thread));
        }
        (BinaryOp::TrueDivide, ..) => {
            let quotient = number::true_divide(&lhs.to_big(), &rhs.to_big());
            return quotient.map(|quotient| thread.value(quotient)).map_err(|error| thread.text_error(error));
        }
        (BinaryOp::ShiftLeft | BinaryOp::ShiftRight, ..) if count < 0 => {
            bail!(thread, ValueError, "negative shift count")
        }
        (BinaryOp::ShiftLeft, IntRef::Narrow(0), _) => BigInt::ZERO,
        (BinaryOp::ShiftLeft, ..) => {
            check_bits(thread, count as u128 + u128::from(lhs.bit_length()))?;
            &*lhs.to_big() << count as u64
        }
        (BinaryOp::ShiftRight, ..) => &*lhs.to_big() >> count.min(lhs.bit_length().into()) as u64,
        (BinaryOp::Add, IntRef::Big(big), IntRef::Narrow(narrow))
        | (BinaryOp::Add, IntRef::Narrow(narrow), IntRef::Big(big)) => big + narrow,
        (BinaryOp::Add, ..) => &*lhs.to_big() + &*rhs.to_big(),
        (BinaryOp::Subtract, ..) => &*lhs.to_big() - &*rhs.to_big(),
        (BinaryOp::Multiply, ..) => match (lhs, rhs) {
            (IntRef::Big(big), IntRef::Narrow(narrow)) | (IntRef::Narrow(narrow), IntRef::Big(big))
                if let Ok(small) = i64::try_from(narrow) =>
            {
                big * small
            }
            (IntRef::Narrow(lhs), IntRef::Narrow(rhs)) => {
                let (low, high) = lhs.unsigned_abs().carrying_mul(rhs.unsigned_abs(), 0);
                let digits: [u32; 8] = std::array::from_fn(|index| ([low, high][index / 4] >> (index % 4 * 32)) as u32);
                BigInt::from_slice(if (lhs < 0) == (rhs < 0) { Sign::Plus } else { Sign::Minus }, &digits)
            }
            _ => product::multiply(thread, &lhs.to_big(), &rhs.to_big())?,
        },
        (BinaryOp::FloorDivide | BinaryOp::Remainder, ..) => {
            let (lhs, rhs) = (lhs.to_big(), rhs.to_big());
            match (op, quotient::is_quick(&lhs, &rhs)) {
                (BinaryOp::FloorDivide, true) => division::floor_divide(&lhs, &rhs),
                (BinaryOp::FloorDivide, false) => quotient::divide(thread, &lhs, &rhs)?.0,
                (_, true) => division::remainder(&lhs, &rhs),
                (_, false) => quotient::divide(thread, &lhs, &rhs)?.1,
            }
        }
        (BinaryOp::And, ..) => &*lhs.to_big() & &*rhs.to_big(),
        (BinaryOp::Or, ..) => &*lhs.to_big() | &*rhs.to_big(),
        (BinaryOp::Xor, ..) => &*lhs.to_big() ^ &*rhs.to_big(),
    };
    Ok(thread.value(result))
}

fn power(thread: &mut Thread, base: IntRef, exponent: IntRef) -> PyResult {
    let count = exponent.saturate();
    if count < 0 {
        let (base, exponent) = (base.to_f64(thread)?, exponent.to_f64(thread)?);
        return crate::types::float::binary(thread, BinaryOp::Power, base, exponent);
    }
    if let IntRef::Narrow(unit @ -1..=1) = base {
        return Ok(thread.value(if exponent.to_big().is_even() { unit * unit } else { unit }));
    }
    thread.check_size(usize::try_from(count / 8).unwrap_or(usize::MAX), 2 * base.bit_length() as usize)?;
    let base = base.to_big();
    // Factors of two become one shift.
    let twos = base.trailing_zeros().unwrap_or(0);
    let odd = product::power(thread, &(&*base >> twos), count as u64)?;
    Ok(thread.value(odd << (twos * count as u64)))
}

pub(super) fn divmod(thread: &mut Thread, lhs: IntRef, rhs: IntRef) -> PyResult {
    if let (IntRef::Big(lhs), false) = (lhs, rhs.saturate() == 0) {
        return quotient::divide(thread, lhs, &rhs.to_big()).map(|pair| thread.value(pair));
    }
    let pair = (binary(thread, BinaryOp::FloorDivide, lhs, rhs)?, binary(thread, BinaryOp::Remainder, lhs, rhs)?);
    Ok(thread.value(pair))
}
