//! Quotients and square roots of huge ints, in steps between which Ctrl-C and a host's time limit can stop them.

use super::product::{SHORT, STEP, multiply};
use crate::prelude::*;
use num_bigint::BigInt;
use num_traits::{Signed, Zero};
use pyvm_text::number::division;

/// Whether a division is quick enough to be made in one step.
#[inline]
pub(super) fn is_quick(lhs: &BigInt, rhs: &BigInt) -> bool {
    lhs.bits() <= STEP || rhs.bits() <= SHORT || lhs.bits() <= rhs.bits() + SHORT
}

/// `divmod(lhs, rhs)`, where `rhs` is not zero.
pub fn divide(thread: &mut Thread, lhs: &BigInt, rhs: &BigInt) -> PyResult<(BigInt, BigInt)> {
    if is_quick(lhs, rhs) {
        return Ok(division::divmod(lhs, rhs));
    }
    let (mut quotient, remainder) = by_halves(thread, &lhs.abs(), &rhs.abs())?;
    let mut remainder = if lhs.is_negative() { -remainder } else { remainder };
    if lhs.sign() != rhs.sign() {
        quotient = -quotient;
        if !remainder.is_zero() {
            (quotient, remainder) = (quotient - 1, remainder + rhs);
        }
    }
    Ok((quotient, remainder))
}

/// As [`divide`], for positive numbers.
#[cold]
fn by_halves(thread: &mut Thread, lhs: &BigInt, rhs: &BigInt) -> PyResult<(BigInt, BigInt)> {
    thread.check_interrupts()?;
    let length = lhs.bits() - rhs.bits();
    if let Some(dropped @ 1..) = rhs.bits().checked_sub(length + 64) {
        let (estimate, _) = divide(thread, &(lhs >> dropped), &(rhs >> dropped))?;
        let remainder = lhs - multiply(thread, &estimate, rhs)?;
        return Ok(division::correct(rhs, estimate, remainder));
    }
    let half = length / 2;
    let leading = lhs >> half;
    let (high, carried) = divide(thread, &leading, rhs)?;
    let (low, remainder) = divide(thread, &(lhs - ((leading - carried) << half)), rhs)?;
    Ok(((high << half) + low, remainder))
}

/// The greatest int whose square is not above `square`, which is not negative.
pub fn square_root(thread: &mut Thread, square: &BigInt) -> PyResult<BigInt> {
    if square.bits() <= STEP / 8 {
        return Ok(square.sqrt());
    }
    thread.check_interrupts()?;
    // The leading half gives half of the root's bits. One of Newton's steps from above then leaves at most one too many.
    let quarter = (square.bits() - 1) / 4;
    let above = (square_root(thread, &(square >> (2 * quarter)))? + 1) << quarter;
    let root = (divide(thread, square, &above)?.0 + above) >> 1;
    Ok(if multiply(thread, &root, &root)? > *square { root - 1 } else { root })
}
