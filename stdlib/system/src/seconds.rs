//! The lengths of time that programs give.

use pyvm_vm::prelude::*;
use pyvm_vm::threads::{Condition, Patience};
use std::time::Duration;

pub const BILLION: i128 = 1_000_000_000;

/// An int or float of seconds, in nanoseconds.
pub fn nanoseconds(thread: &mut Thread, seconds: &Value, round: fn(f64) -> f64) -> PyResult<i128> {
    match seconds.as_float() {
        Some(seconds) if seconds.is_nan() => bail!(thread, ValueError, "Invalid value NaN (not a number)"),
        Some(seconds) => {
            Ok((seconds as i128).saturating_mul(BILLION).saturating_add(round(seconds.fract() * 1e9) as i128))
        }
        None if !seconds.class().has_special(thread, Special::Index) => {
            bail!(thread, TypeError, "'{}' object cannot be interpreted as an integer or float", seconds.class())
        }
        None => Ok(ops::index(thread, seconds)?.to::<IntRef>(thread)?.saturate().saturating_mul(BILLION)),
    }
}

/// How timeouts are rounded, so that no wait is too short.
pub fn away_from_zero(number: f64) -> f64 {
    number.abs().ceil().copysign(number)
}

/// The argument of `time.sleep`, in nanoseconds.
pub fn time_to_sleep(thread: &mut Thread, seconds: &Value) -> PyResult<u64> {
    audit!(thread, "time.sleep", seconds);
    let Ok(length) = i64::try_from(nanoseconds(thread, seconds, away_from_zero)?) else {
        bail!(thread, OverflowError, "timestamp too large to convert to C PyTime_t");
    };
    length.try_into().map_err(|_| raise!(thread, ValueError, "sleep length must be non-negative"))
}

/// Sleeps in a way that a host's limits can end.
pub fn sleep_until_halted(thread: &mut Thread, nanoseconds: u64) -> PyResult<()> {
    // Even the shortest sleep lets other threads run.
    thread.unlocked(|| ());
    Condition::default().wait_until(thread, Patience::lasting(Duration::from_nanos(nanoseconds)), &|| false).map(drop)
}
