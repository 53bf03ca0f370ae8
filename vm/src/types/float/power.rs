//! `pow`, without the C library for most squares and square roots.
//!
//! The library's result is within 0.53 of a unit in the last place. So it is the correctly rounded one, which the
//! processor gives, unless the true result lies near the middle between two floats.

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// The middle is "near" within this part of a unit.
const MARGIN: u64 = 32;

/// As an integer of 53 bits.
#[inline(always)]
fn significand(float: f64) -> u64 {
    float.to_bits() & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS
}

#[inline(always)]
fn square(base: f64) -> Option<f64> {
    let exact = u128::from(significand(base)).pow(2);
    // The bits that rounding drops, as a fraction of a unit.
    let dropped = (exact as u64) << (12 - (exact >> 105) as u32);
    (dropped.abs_diff(1 << 63) > u64::MAX / MARGIN).then_some(base * base)
}

#[inline(always)]
fn square_root(base: f64) -> Option<f64> {
    let root = base.sqrt();
    let (digits, has_odd_exponent) = (significand(root), base.to_bits() >> FRACTION_BITS & 1 == 0);
    // The two nearly cancel, so their low bits give the difference. Half a unit of the root makes it `digits`.
    let scaled = significand(base) << (FRACTION_BITS + u32::from(has_odd_exponent));
    let excess = scaled.wrapping_sub(digits.wrapping_mul(digits)) as i64;
    let is_power_of_two = digits == 1 << FRACTION_BITS;
    (excess == 0 || !is_power_of_two && excess.unsigned_abs() < digits - 2 * digits / MARGIN).then_some(root)
}

/// `base.powf(exponent)`
#[inline(always)]
pub fn pow(base: f64, exponent: f64) -> f64 {
    // The library's error grows with the result's logarithm.
    let is_moderate = |size: f64| (1e-30..1e30).contains(&size);
    let shortcut = match exponent {
        2.0 if is_moderate(base.abs()) => square(base),
        0.5 if is_moderate(base) => square_root(base),
        _ => None,
    };
    // The optimizer would otherwise take the same shortcuts, and without the margin.
    shortcut.unwrap_or_else(|| base.powf(std::hint::black_box(exponent)))
}
