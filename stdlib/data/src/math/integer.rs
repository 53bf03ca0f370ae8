//! The functions of whole numbers.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};
use pyvm_text::number::euclid::Steps;
use pyvm_vm::prelude::*;
use pyvm_vm::types::int::{binary, divide, multiply, square_root};

fn big(thread: &mut Thread, value: &Value) -> PyResult<BigInt> {
    Ok(ops::index(thread, value)?.to::<IntRef>(thread)?.to_big().into_owned())
}

fn non_negative(thread: &mut Thread, name: &str, value: &Value) -> PyResult<BigInt> {
    Some(big(thread, value)?)
        .filter(|int| !int.is_negative())
        .ok_or_else(|| raise!(thread, ValueError, "{name} must be a non-negative integer"))
}

/// A number of factors, each up to `largest`. `name` is for an error message.
fn factor_count(thread: &Thread, name: &str, count: &BigInt, largest: &BigInt) -> PyResult<u64> {
    let Some(count) = count.to_i64() else { bail!(thread, OverflowError, "{name} not exceed {}", i64::MAX) };
    thread.check_size(count as usize, largest.bits().div_ceil(8) as usize).map(|()| count as u64)
}

/// The product of `count` numbers counting down from `top`, by halves so that the factors stay balanced.
fn falling(thread: &mut Thread, top: &BigInt, count: u64) -> PyResult<BigInt> {
    if count > 32 {
        thread.check_interrupts()?;
        let (high, low) = (falling(thread, top, count / 2)?, falling(thread, &(top - count / 2), count - count / 2)?);
        return multiply(thread, &high, &low);
    }
    Ok(match top.to_u64() {
        Some(top) => (0..count).fold(BigInt::one(), |product, step| product * (top - step)),
        None => (0..count).map(|step| top - step).product(),
    })
}

fn combinations(thread: &mut Thread, total: &BigInt, chosen: u64) -> PyResult<BigInt> {
    if chosen <= 32 {
        return Ok(falling(thread, total, chosen)? / falling(thread, &chosen.into(), chosen)?);
    }
    thread.check_interrupts()?;
    let half = chosen / 2;
    let (first, second) = (combinations(thread, total, half)?, combinations(thread, &(total - half), chosen - half)?);
    let (ordered, orders) = (multiply(thread, &first, &second)?, combinations(thread, &chosen.into(), half)?);
    Ok(divide(thread, &ordered, &orders)?.0)
}

/// Euclid's steps shrink big numbers until machine words can finish.
fn common_divisor(thread: &mut Thread, lhs: IntRef, rhs: IntRef) -> PyResult {
    if let (Some(lhs), Some(rhs)) = (lhs.to_i64(), rhs.to_i64()) {
        return Ok(thread.value(lhs.unsigned_abs().gcd(&rhs.unsigned_abs())));
    }
    let (mut lhs, mut rhs) = (lhs.to_big().abs(), rhs.to_big().abs());
    while !rhs.is_zero() {
        if let (Some(lhs), Some(rhs)) = (lhs.to_u128(), rhs.to_u128()) {
            return Ok(thread.value(BigInt::from(lhs.gcd(&rhs))));
        }
        thread.check_interrupts()?;
        (lhs, rhs) = match Steps::of(&lhs, &rhs) {
            Some(steps) => steps.apply(lhs, rhs),
            None => (rhs.clone(), divide(thread, &lhs, &rhs)?.1),
        };
    }
    Ok(thread.value(lhs))
}

pub struct Functions;

#[functions("math")]
impl Functions {
    /// The greatest common divisor.
    fn gcd(thread: &mut Thread, #[rest] integers: &[Value]) -> PyResult {
        integers.iter().try_fold(Value::from_i32(0), |divisor, next| {
            let next = ops::index(thread, next)?;
            let (divisor, next) = (divisor.to(thread)?, next.to(thread)?);
            common_divisor(thread, divisor, next)
        })
    }

    /// The least common multiple.
    fn lcm(thread: &mut Thread, #[rest] integers: &[Value]) -> PyResult {
        integers.iter().try_fold(Value::from_i32(1), |multiple, next| {
            let next = ops::index(thread, next)?;
            let (multiple, next) = (multiple.to(thread)?, next.to(thread)?);
            let divisor = common_divisor(thread, multiple, next)?;
            if divisor.as_small_int() == Some(0) {
                return Ok(divisor);
            }
            let factor =
                divisor.to(thread).and_then(|divisor| binary(thread, BinaryOp::FloorDivide, multiple, divisor))?;
            let product = factor.to(thread).and_then(|factor| binary(thread, BinaryOp::Multiply, factor, next))?;
            pyvm_vm::builtins::absolute(thread, &product)
        })
    }

    /// The greatest int whose square is not above n.
    fn isqrt(thread: &mut Thread, n: &Value) -> PyResult {
        match ops::index(thread, n)?.to(thread)? {
            IntRef::Narrow(narrow @ 0..) => Ok(thread.value(narrow.isqrt())),
            IntRef::Big(big) if big.is_positive() => square_root(thread, big).map(|root| thread.value(root)),
            _ => bail!(thread, ValueError, "isqrt() argument must be nonnegative"),
        }
    }

    /// The product of the numbers from 1 to n.
    fn factorial(thread: &mut Thread, n: &Value) -> PyResult {
        if let Some(small @ 0..=20) = n.as_small_int() {
            return Ok(thread.value((1..=small).product::<i64>()));
        }
        let top = big(thread, n)?;
        if top.is_negative() {
            bail!(thread, ValueError, "factorial() not defined for negative values");
        }
        let count = factor_count(thread, "factorial() argument should", &top, &top)?;
        falling(thread, &top, count).map(|product| thread.value(product))
    }

    /// The number of ways to arrange k of n things, or all of them.
    fn perm(thread: &mut Thread, n: &Value, #[default(None)] k: Option<&Value>) -> PyResult {
        let Some(k) = k else { return Functions::factorial(thread, n) };
        let (total, chosen) = (non_negative(thread, "n", n)?, non_negative(thread, "k", k)?);
        if chosen > total {
            return Ok(Value::from_i32(0));
        }
        let count = factor_count(thread, "k must", &chosen, &total)?;
        falling(thread, &total, count).map(|product| thread.value(product))
    }

    /// The number of ways to choose k of n things.
    fn comb(thread: &mut Thread, n: &Value, k: &Value) -> PyResult {
        if let (Some(total), Some(chosen @ 0..)) = (n.as_small_int(), k.as_small_int())
            && chosen <= total
        {
            let mut steps = 0..chosen.min(total - chosen);
            let narrow = steps.try_fold(1i128, |ways, step| {
                let ordered = ways.checked_mul((total - step).into())?;
                Some(
                    u64::try_from(ordered)
                        .map_or_else(|_| ordered / i128::from(step + 1), |word| (word / (step as u64 + 1)).into()),
                )
            });
            if let Some(ways) = narrow {
                return Ok(thread.value(ways));
            }
        }
        let (total, chosen) = (non_negative(thread, "n", n)?, non_negative(thread, "k", k)?);
        if chosen > total {
            return Ok(Value::from_i32(0));
        }
        let count = factor_count(thread, "min(n - k, k) must", &(&total - &chosen).min(chosen), &total)?;
        combinations(thread, &total, count).map(|ways| thread.value(ways))
    }
}
