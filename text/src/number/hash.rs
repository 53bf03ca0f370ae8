//! Python's numeric hash: the value modulo a prime, so that equal numbers of any type agree.

use num_bigint::BigInt;
use num_traits::Signed;

use super::binary::decompose;

pub const HASH_MODULUS: u64 = (1 << 61) - 1;
pub const HASH_INFINITY: i64 = 314_159;
pub const HASH_IMAGINARY: i64 = 1_000_003;

#[inline]
pub fn hash_i64(value: i64) -> i64 {
    let magnitude = value.unsigned_abs();
    signed(if magnitude < HASH_MODULUS { magnitude } else { magnitude % HASH_MODULUS }, value < 0)
}

pub fn hash_bigint(value: &BigInt) -> i64 {
    let append = |residue, word| (times_power_of_two(residue, 64) + word % HASH_MODULUS) % HASH_MODULUS;
    signed(value.iter_u64_digits().rev().fold(0, append), value.is_negative())
}

/// `None` for a NaN, which hashes by the identity of its object.
#[inline]
pub fn hash_f64(value: f64) -> Option<i64> {
    if !value.is_finite() {
        return value.is_infinite().then(|| signed(HASH_INFINITY as u64, value < 0.0));
    }
    let (mantissa, exponent) = decompose(value);
    Some(signed(times_power_of_two(mantissa, exponent), value < 0.0))
}

/// `identity_hash` stands for a part that is a NaN.
pub fn hash_complex(real: f64, imaginary: f64, identity_hash: i64) -> i64 {
    let [real, imaginary] = [real, imaginary].map(|part| hash_f64(part).unwrap_or(identity_hash));
    never_minus_one(real.wrapping_add(imaginary.wrapping_mul(HASH_IMAGINARY)))
}

/// 2^61 is 1 modulo the prime, so this is a rotation of 61 bits.
#[inline]
fn times_power_of_two(residue: u64, exponent: i32) -> u64 {
    let shift = exponent.rem_euclid(61);
    (residue << shift) & HASH_MODULUS | residue >> (61 - shift)
}

#[inline]
fn signed(residue: u64, negative: bool) -> i64 {
    never_minus_one(if negative { -(residue as i64) } else { residue as i64 })
}

#[inline]
fn never_minus_one(hash: i64) -> i64 {
    if hash == -1 { -2 } else { hash }
}
