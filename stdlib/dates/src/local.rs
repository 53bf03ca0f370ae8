//! The system's clock and time zone. Times are seconds since 1970, on the local clock or in UTC.
#![allow(unsafe_code)]

use crate::calendar::{self, DAY, EPOCH_ORDINAL};
use pyvm_vm::prelude::*;
use std::ffi::CStr;
use std::time::{SystemTime, UNIX_EPOCH};

/// The time now, in seconds and microseconds.
pub fn now() -> (i64, u32) {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    (elapsed.as_secs() as i64, elapsed.subsec_micros())
}

fn fields(thread: &mut Thread, utc: i64) -> PyResult<libc::tm> {
    // SAFETY: `tm` is plain data, and both pointers are valid during the call.
    let (fields, failed) = unsafe {
        let mut fields = std::mem::zeroed();
        let failed = libc::localtime_r(&utc, &mut fields).is_null();
        (fields, failed)
    };
    if failed { Err(beyond_calendar(thread)) } else { Ok(fields) }
}

/// The error for a time whose year the system cannot even hold.
pub fn beyond_calendar(thread: &mut Thread) -> Raised {
    let args = [Value::from_i32(libc::EOVERFLOW), thread.value("Value too large for defined data type")];
    thread.raise_call(exc::OSError::class(), &args)
}

/// What the local clock reads at `utc`. A leap second reads as the one before it.
pub fn from_utc(thread: &mut Thread, utc: i64) -> PyResult<i64> {
    let fields = fields(thread, utc)?;
    let day = calendar::ordinal(i64::from(fields.tm_year) + 1900, fields.tm_mon as u8 + 1, fields.tm_mday as u8);
    Ok((day - EPOCH_ORDINAL) * DAY + i64::from(fields.tm_hour * 3600 + fields.tm_min * 60 + fields.tm_sec.min(59)))
}

/// As [`from_utc`], and whether the clock has read the same before.
pub fn from_utc_with_fold(thread: &mut Thread, utc: i64) -> PyResult<(i64, bool)> {
    let local = from_utc(thread, utc)?;
    let shift = local - from_utc(thread, utc - DAY)? - DAY;
    Ok((local, shift < 0 && from_utc(thread, utc + shift)? == local))
}

/// When the local clock reads `local`. `fold` picks the later of two such moments, or the earlier side of a gap.
pub fn to_utc(thread: &mut Thread, local: i64, fold: bool) -> PyResult<i64> {
    let first = local - (from_utc(thread, local)? - local);
    let reading = from_utc(thread, first)?;
    let probe = if fold { first + DAY } else { first - DAY };
    let second = local - if reading == local { from_utc(thread, probe)? - probe } else { reading - first };
    Ok(match () {
        () if second == first || from_utc(thread, second)? == local => second,
        () if reading == local => first,
        () if fold => first.min(second),
        () => first.max(second),
    })
}

/// The offset from UTC in seconds, and the zone's name, at `utc`.
pub fn zone_at(thread: &mut Thread, utc: i64) -> PyResult<(i64, Option<String>)> {
    let fields = fields(thread, utc)?;
    // SAFETY: `tm_zone` points to a string that lasts until the time zone is next changed.
    let name = (!fields.tm_zone.is_null()).then(|| unsafe { CStr::from_ptr(fields.tm_zone) }.to_string_lossy().into());
    Ok((fields.tm_gmtoff, name))
}
