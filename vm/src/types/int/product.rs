//! Products and powers of huge ints, in steps between which Ctrl-C and a host's time limit can stop them.

use crate::prelude::*;
use num_bigint::{BigInt, BigUint};
use num_traits::{One, Pow};

/// Factors of this many bits take some hundredths of a second.
pub(super) const STEP: u64 = 1 << 21;
/// With a factor of this many bits, the time is not much more than that of a copy.
pub(super) const SHORT: u64 = 1 << 10;

#[inline]
pub fn multiply(thread: &mut Thread, lhs: &BigInt, rhs: &BigInt) -> PyResult<BigInt> {
    Ok(BigInt::from_biguint(lhs.sign() * rhs.sign(), product(thread, lhs.magnitude(), rhs.magnitude())?))
}

#[inline]
fn product(thread: &mut Thread, lhs: &BigUint, rhs: &BigUint) -> PyResult<BigUint> {
    let (long, short) = if lhs.bits() < rhs.bits() { (rhs, lhs) } else { (lhs, rhs) };
    if long.bits() <= STEP || short.bits() <= SHORT { Ok(long * short) } else { by_halves(thread, long, short) }
}

/// Karatsuba's method.
#[cold]
fn by_halves(thread: &mut Thread, long: &BigUint, short: &BigUint) -> PyResult<BigUint> {
    thread.check_interrupts()?;
    let half = (long.bits() / 2).next_multiple_of(64);
    let mask = (BigUint::one() << half) - 1u8;
    let (high, low) = (long >> half, long & &mask);
    if short.bits() <= half {
        return Ok((product(thread, &high, short)? << half) + product(thread, &low, short)?);
    }
    let (other_high, other_low) = (short >> half, short & mask);
    let (highs, lows) = (product(thread, &high, &other_high)?, product(thread, &low, &other_low)?);
    let middle = product(thread, &(high + low), &(other_high + other_low))? - &highs - &lows;
    Ok((((highs << half) + middle) << half) + lows)
}

pub(super) fn power(thread: &mut Thread, base: &BigInt, exponent: u64) -> PyResult<BigInt> {
    if exponent < 2 || base.bits().saturating_mul(exponent) <= STEP {
        return Ok(Pow::pow(base, exponent));
    }
    let root = power(thread, base, exponent / 2)?;
    let square = multiply(thread, &root, &root)?;
    if exponent.is_multiple_of(2) { Ok(square) } else { multiply(thread, &square, base) }
}
