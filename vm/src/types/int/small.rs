//! Python's integer operators on machine words, shared by typed opcodes and by `int`'s methods.
//! Each gives `None` where the result is an error or may not fit.

/// Dividing 32 bits is several times quicker than dividing 64 on many processors.
#[inline(always)]
fn fit_32_bits(lhs: i64, rhs: i64) -> bool {
    (lhs | rhs) as u64 >> 32 == 0
}

#[inline(always)]
pub fn floor_divide(lhs: i64, rhs: i64) -> Option<i64> {
    if fit_32_bits(lhs, rhs) {
        return (lhs as u32).checked_div(rhs as u32).map(i64::from);
    }
    let (quotient, remainder) = (lhs.checked_div(rhs)?, lhs.checked_rem(rhs)?);
    Some(quotient - i64::from(remainder != 0 && (remainder ^ rhs) < 0))
}

#[inline(always)]
pub fn remainder(lhs: i64, rhs: i64) -> Option<i64> {
    if fit_32_bits(lhs, rhs) {
        return (lhs as u32).checked_rem(rhs as u32).map(i64::from);
    }
    let remainder = lhs.checked_rem(rhs)?;
    Some(if remainder != 0 && (remainder ^ rhs) < 0 { remainder + rhs } else { remainder })
}

/// The float with exactly this value, if it is small enough to be sure of one.
#[inline(always)]
pub fn exact_float(value: i64) -> Option<f64> {
    (value.wrapping_add(1 << 53) as u64 <= 1 << 54).then_some(value as f64)
}

#[inline(always)]
pub fn true_divide(lhs: i64, rhs: i64) -> Option<f64> {
    Some(exact_float(lhs)? / exact_float(rhs).filter(|_| rhs != 0)?)
}

#[inline(always)]
pub fn shift_left(lhs: i64, rhs: i64) -> Option<i64> {
    (0..64).contains(&rhs).then(|| lhs << rhs).filter(|shifted| shifted >> rhs == lhs)
}

#[inline(always)]
pub fn shift_right(lhs: i64, rhs: i64) -> Option<i64> {
    (rhs >= 0).then(|| lhs >> rhs.min(63))
}

#[inline(always)]
pub fn power(base: i64, exponent: i64) -> Option<i64> {
    base.checked_pow(u32::try_from(exponent).ok()?)
}

#[inline(always)]
pub fn truncate(value: f64) -> Option<i64> {
    (value.abs() < (1u64 << 62) as f64).then_some(value as i64)
}
