//! Floor division of big ints, which needs only their leading bits when the quotient is short.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::Signed;

/// Fewer bits than this are not worth dropping.
const LEAST_DROPPED: u64 = 512;

/// The quotient of the leading bits, which is the true one or one too many, and whether it is surely the true one.
fn estimate(lhs: &BigInt, rhs: &BigInt) -> Option<(BigInt, bool)> {
    let kept = lhs.bits().checked_sub(rhs.bits())? + 64;
    let dropped = rhs.bits().checked_sub(kept).filter(|&dropped| dropped >= LEAST_DROPPED.max(kept))?;
    (lhs.is_positive() && rhs.is_positive()).then(|| {
        let (quotient, remainder) = (lhs >> dropped).div_rem(&(rhs >> dropped));
        // What was dropped from the divisor takes less than the quotient from the remainder.
        let is_sure = remainder >= quotient;
        (quotient, is_sure)
    })
}

/// The true quotient and remainder, from a quotient that may be one too many and what that leaves.
pub fn correct(rhs: &BigInt, quotient: BigInt, remainder: BigInt) -> (BigInt, BigInt) {
    if remainder.is_negative() { (quotient - 1, remainder + rhs) } else { (quotient, remainder) }
}

fn finish(lhs: &BigInt, rhs: &BigInt, quotient: BigInt) -> (BigInt, BigInt) {
    let remainder = lhs - rhs * &quotient;
    correct(rhs, quotient, remainder)
}

/// `lhs // rhs`, where `rhs` is not zero.
pub fn floor_divide(lhs: &BigInt, rhs: &BigInt) -> BigInt {
    match estimate(lhs, rhs) {
        Some((quotient, true)) => quotient,
        Some((quotient, false)) => finish(lhs, rhs, quotient).0,
        None => lhs.div_floor(rhs),
    }
}

/// `divmod(lhs, rhs)`, where `rhs` is not zero.
pub fn divmod(lhs: &BigInt, rhs: &BigInt) -> (BigInt, BigInt) {
    estimate(lhs, rhs).map_or_else(|| lhs.div_mod_floor(rhs), |(quotient, _)| finish(lhs, rhs, quotient))
}

/// `lhs % rhs`, where `rhs` is not zero.
pub fn remainder(lhs: &BigInt, rhs: &BigInt) -> BigInt {
    estimate(lhs, rhs).map_or_else(|| lhs.mod_floor(rhs), |(quotient, _)| finish(lhs, rhs, quotient).1)
}
