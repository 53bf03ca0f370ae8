//! `pow` with three arguments.

use super::{divide, multiply};
use crate::prelude::*;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};
use pyvm_text::number::euclid::Steps;

/// So many products of words take about a tenth of a second.
const UNINTERRUPTED_WORK: u64 = 1 << 26;
/// The bits of an exponent that are taken at once.
const WINDOW: u64 = 4;

pub(super) fn modular_power(thread: &mut Thread, base: IntRef, exponent: IntRef, modulus: IntRef) -> PyResult {
    if let (IntRef::Narrow(base), IntRef::Narrow(exponent), Some(modulus @ 1..)) =
        (base, exponent, modulus.saturate().to_u64())
        && let base = base.rem_euclid(modulus.into()) as u64
        && let Some(base) = if exponent < 0 { word_inverse(base, modulus) } else { Some(base) }
    {
        return Ok(thread.value(word_power(base, exponent.unsigned_abs(), modulus)));
    }
    if modulus.saturate() == 0 {
        bail!(thread, ValueError, "pow() 3rd argument cannot be 0");
    }
    let (exponent, modulus) = (exponent.to_big(), modulus.to_big());
    let magnitude = modulus.abs();
    let (_, mut base) = divide(thread, &base.to_big(), &magnitude)?;
    if exponent.is_negative() {
        base = inverse(thread, base, &magnitude)?;
    }
    // Eight more words stand for what each product costs however short it is.
    let work = (magnitude.bits() / 64 + 8).saturating_pow(2).saturating_mul(exponent.bits());
    let result = if exponent.magnitude().is_one() {
        base
    } else if work <= UNINTERRUPTED_WORK {
        base.modpow(&exponent.abs(), &magnitude)
    } else {
        power_in_steps(thread, &base, &exponent, &magnitude)?
    };
    Ok(thread.value(result.mod_floor(&modulus)))
}

/// `None` if there is no inverse, or if the modulus needs all 64 bits.
fn word_inverse(base: u64, modulus: u64) -> Option<u64> {
    let modulus = i64::try_from(modulus).ok()?;
    let found = (base as i64).extended_gcd(&modulus);
    (found.gcd == 1).then(|| found.x.rem_euclid(modulus) as u64)
}

fn word_power(base: u64, exponent: u128, modulus: u64) -> u64 {
    let multiply = |lhs: u64, rhs: u64| match lhs.checked_mul(rhs) {
        Some(product) => product % modulus,
        None => (u128::from(lhs) * u128::from(rhs) % u128::from(modulus)) as u64,
    };
    (0..128 - exponent.leading_zeros()).rev().fold(1 % modulus, |result, bit| {
        let square = multiply(result, result);
        if exponent >> bit & 1 == 1 { multiply(square, base) } else { square }
    })
}

/// Ignores the exponent's sign.
#[cold]
fn power_in_steps(thread: &mut Thread, base: &BigInt, exponent: &BigInt, modulus: &BigInt) -> PyResult<BigInt> {
    let mut step = |lhs: &BigInt, rhs: &BigInt| {
        thread.check_interrupts()?;
        let product = multiply(thread, lhs, rhs)?;
        divide(thread, &product, modulus).map(|(_, remainder)| remainder)
    };
    let (mut result, mut powers) = (BigInt::one(), vec![BigInt::one()]);
    for window in (0..exponent.bits().div_ceil(WINDOW)).rev() {
        let mut digit = 0;
        for bit in (0..WINDOW).rev() {
            result = step(&result, &result)?;
            digit = 2 * digit + usize::from(exponent.magnitude().bit(window * WINDOW + bit));
        }
        while powers.len() <= digit {
            powers.push(step(&powers[powers.len() - 1], base)?);
        }
        result = step(&result, &powers[digit])?;
    }
    Ok(result)
}

/// Euclid's algorithm, where each remainder is kept with the multiple of `base` that leaves it.
fn inverse(thread: &mut Thread, base: BigInt, modulus: &BigInt) -> PyResult<BigInt> {
    let (mut remainders, mut multiples) = ((modulus.clone(), base), (BigInt::ZERO, BigInt::one()));
    while !remainders.1.is_zero() {
        thread.check_interrupts()?;
        (remainders, multiples) = match Steps::of(&remainders.0, &remainders.1) {
            Some(steps) => (steps.apply(remainders.0, remainders.1), steps.apply(multiples.0, multiples.1)),
            None => {
                let (quotient, remainder) = divide(thread, &remainders.0, &remainders.1)?;
                let multiple = multiples.0 - multiply(thread, &quotient, &multiples.1)?;
                ((remainders.1, remainder), (multiples.1, multiple))
            }
        };
    }
    if !remainders.0.is_one() {
        bail!(thread, ValueError, "base is not invertible for the given modulus");
    }
    Ok(multiples.0.mod_floor(modulus))
}
