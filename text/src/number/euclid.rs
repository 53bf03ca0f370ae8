//! Lehmer's way to take many of Euclid's steps on big ints at once.

use num_bigint::BigInt;
use num_traits::ToPrimitive;

/// The matrix that takes a pair of numbers to a later pair.
pub struct Steps([i64; 4]);

impl Steps {
    /// As many steps as the leading bits decide, if they decide any. Neither number is negative.
    pub fn of(lhs: &BigInt, rhs: &BigInt) -> Option<Steps> {
        if lhs < rhs {
            return None;
        }
        let shift = lhs.bits().saturating_sub(62);
        let (mut x, mut y) = ((lhs >> shift).to_i64()?, (rhs >> shift).to_i64()?);
        let [mut a, mut b, mut c, mut d] = [1, 0, 0, 1];
        while y + c != 0 && y + d != 0 {
            let quotient = (x + a) / (y + c);
            if quotient != (x + b) / (y + d) {
                break;
            }
            (a, b, c, d, x, y) = (c, d, a - quotient * c, b - quotient * d, y, x - quotient * y);
        }
        (b != 0).then_some(Steps([a, b, c, d]))
    }

    pub fn apply(&self, lhs: BigInt, rhs: BigInt) -> (BigInt, BigInt) {
        let [a, b, c, d] = self.0;
        (&lhs * a + &rhs * b, lhs * c + rhs * d)
    }
}
