//! Dates and time zones, as the C library knows them.
#![allow(unsafe_code)]

use super::{nanoseconds, now, timespec};
use crate::call::last_errno;
use crate::path::{self, Path};
use pyvm_text::TextBuf;
use pyvm_vm::prelude::*;
use pyvm_vm::struct_sequence;
use rustix::time::ClockId;
use std::ffi::{CStr, CString};

struct_sequence! {
    /// A date and time, in parts.
    pub struct StructTime = "time.struct_time"
        ["tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_min", "tm_sec", "tm_wday", "tm_yday", "tm_isdst"]
        hidden ["tm_zone", "tm_gmtoff"]
}

unsafe extern "C" {
    safe fn tzset();
}

type Splitter = unsafe extern "C" fn(*const libc::time_t, *mut libc::tm) -> *mut libc::tm;

struct Date {
    parts: libc::tm,
    /// What `parts.tm_zone` points to, unless that is null.
    zone: CString,
}

impl Date {
    fn blank() -> Date {
        // SAFETY: zeros make a valid `tm`.
        Date { parts: unsafe { std::mem::zeroed() }, zone: CString::default() }
    }

    fn set_zone(&mut self, zone: &CStr) {
        self.zone = zone.to_owned();
        self.parts.tm_zone = self.zone.as_ptr();
    }

    fn at(thread: &mut Thread, split: Splitter, seconds: i64) -> PyResult<Date> {
        let mut date = Date::blank();
        // SAFETY: both pointers are valid. On success the zone is null or a C string.
        unsafe {
            if split(&seconds, &mut date.parts).is_null() {
                return Err(thread.os_error(last_errno().into(), None));
            }
            if let Some(zone) = date.parts.tm_zone.as_ref() {
                date.set_zone(CStr::from_ptr(zone));
            }
        }
        Ok(date)
    }

    fn at_or_now(thread: &mut Thread, split: Splitter, seconds: Option<&Value>) -> PyResult<Date> {
        let time =
            seconds.map_or(Ok(now(ClockId::Realtime).into()), |seconds| nanoseconds(thread, seconds, f64::floor))?;
        Date::at(thread, split, timespec(thread, time)?.tv_sec)
    }

    fn from_tuple(thread: &mut Thread, function: &str, value: &Value) -> PyResult<Date> {
        let Some(tuple) = value.downcast::<Tuple>() else {
            bail!(thread, TypeError, "Tuple or struct_time argument required")
        };
        let numbers = tuple.iter().map(|item| item.to(thread)).collect::<PyResult<Vec<i32>>>()?;
        let [year, month, day, hour, minute, second, weekday, year_day, is_dst] = numbers[..] else {
            bail!(thread, TypeError, "{function}(): illegal time tuple argument");
        };
        let mut date = Date::blank();
        let parts = &mut date.parts;
        parts.tm_year = year.checked_sub(1900).ok_or_else(|| raise!(thread, OverflowError, "year out of range"))?;
        (parts.tm_mon, parts.tm_mday, parts.tm_yday) = (month.saturating_sub(1), day, year_day.saturating_sub(1));
        (parts.tm_hour, parts.tm_min, parts.tm_sec) = (hour, minute, second);
        (parts.tm_wday, parts.tm_isdst) = (weekday.saturating_add(1) % 7, is_dst);
        if value.is_instance::<StructTime>() {
            parts.tm_gmtoff = value.slot(1).to::<Option<i64>>(thread)?.unwrap_or(0);
            if let Some(zone) = value.slot(0).to::<Option<Path>>(thread)? {
                date.set_zone(zone.name());
            }
        }
        Ok(date)
    }

    /// The date to show: the given one, with each part in its range, or else the present.
    fn to_show(thread: &mut Thread, function: &str, value: Option<&Value>) -> PyResult<Date> {
        let Some(value) = value else { return Date::at_or_now(thread, libc::localtime_r, None) };
        let mut date = Date::from_tuple(thread, function, value)?;
        let parts = &mut date.parts;
        for (name, part, least, most, takes_zero) in [
            ("month", &mut parts.tm_mon, 0, 11, true),
            ("day of month", &mut parts.tm_mday, 1, 31, true),
            ("hour", &mut parts.tm_hour, 0, 23, false),
            ("minute", &mut parts.tm_min, 0, 59, false),
            ("seconds", &mut parts.tm_sec, 0, 61, false),
            ("day of week", &mut parts.tm_wday, 0, 6, false),
            ("day of year", &mut parts.tm_yday, 0, 365, true),
        ] {
            if !(least - i32::from(takes_zero)..=most).contains(part) {
                bail!(thread, ValueError, "{name} out of range");
            }
            *part = least.max(*part);
        }
        parts.tm_isdst = parts.tm_isdst.signum();
        Ok(date)
    }

    fn year(&self) -> i64 {
        i64::from(self.parts.tm_year) + 1900
    }

    fn to_struct(&self, thread: &mut Thread) -> PyResult {
        let libc::tm { tm_mon, tm_mday, tm_hour, tm_min, tm_sec, tm_wday, tm_yday, tm_isdst, tm_gmtoff, .. } =
            self.parts;
        let mut values = vec![thread.value(self.year())];
        values.extend(
            [tm_mon + 1, tm_mday, tm_hour, tm_min, tm_sec, (tm_wday + 6) % 7, tm_yday + 1, tm_isdst]
                .map(Value::from_i32),
        );
        values.extend([path::decode(thread, self.zone.as_bytes())?.into(), thread.value(tm_gmtoff)]);
        Ok(StructTime::create(thread, &values))
    }

    fn to_english(&self) -> String {
        let libc::tm { tm_mon, tm_mday, tm_hour, tm_min, tm_sec, tm_wday, .. } = self.parts;
        let weekday = &"SunMonTueWedThuFriSat"[3 * tm_wday as usize..][..3];
        let month = &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * tm_mon as usize..][..3];
        format!("{weekday} {month} {tm_mday:2} {tm_hour:02}:{tm_min:02}:{tm_sec:02} {}", self.year())
    }

    /// `format` is ASCII without nulls.
    fn format(&self, format: &[u8]) -> Vec<u8> {
        let terminated = [format, b"\0"].concat();
        let mut shown = vec![0u8; 1024];
        loop {
            // SAFETY: the buffer has that many bytes, the format is a C string, and the parts are in range.
            let length = unsafe {
                libc::strftime(shown.as_mut_ptr().cast(), shown.len(), terminated.as_ptr().cast(), &self.parts)
            };
            // Zero means either that nothing was to be written or that it did not fit.
            if length > 0 || shown.len() >= 256 * format.len() {
                shown.truncate(length);
                return shown;
            }
            shown.resize(shown.len() * 2, 0);
        }
    }
}

pub fn define_zone(thread: &mut Thread, module: &Module) -> PyResult<()> {
    const YEAR: i64 = (365 * 24 + 6) * 3600;
    let january = now(ClockId::Realtime) / 1_000_000_000 / YEAR * YEAR;
    let mut seasons =
        [Date::at(thread, libc::localtime_r, january)?, Date::at(thread, libc::localtime_r, january + YEAR / 2)?];
    seasons.sort_by_key(|season| season.parts.tm_gmtoff);
    let [winter, summer] = seasons;
    let names = (path::decode(thread, winter.zone.as_bytes())?, path::decode(thread, summer.zone.as_bytes())?);
    module.dict.define(thread, "timezone", -winter.parts.tm_gmtoff);
    module.dict.define(thread, "altzone", -summer.parts.tm_gmtoff);
    module.dict.define(thread, "daylight", i32::from(winter.parts.tm_gmtoff != summer.parts.tm_gmtoff));
    module.dict.define(thread, "tzname", names);
    Ok(())
}

pub struct Calendar;

#[functions("time")]
impl Calendar {
    /// Return the date in UTC at a time, or now.
    fn gmtime(thread: &mut Thread, #[default(None)] seconds: Option<&Value>) -> PyResult {
        Date::at_or_now(thread, libc::gmtime_r, seconds)?.to_struct(thread)
    }

    /// Return the local date at a time, or now.
    fn localtime(thread: &mut Thread, #[default(None)] seconds: Option<&Value>) -> PyResult {
        Date::at_or_now(thread, libc::localtime_r, seconds)?.to_struct(thread)
    }

    /// Return the time of a local date.
    fn mktime(thread: &mut Thread, date: &Value) -> PyResult<f64> {
        let mut date = Date::from_tuple(thread, "mktime", date)?;
        // Success fills in the weekday, which tells the second before 1970 from a failure.
        date.parts.tm_wday = -1;
        // SAFETY: the parts are valid to read and write.
        match unsafe { libc::mktime(&mut date.parts) } {
            -1 if date.parts.tm_wday == -1 => bail!(thread, OverflowError, "mktime argument out of range"),
            seconds => Ok(seconds as f64),
        }
    }

    /// Show a date, or the present, in the form 'Sun Jun 20 23:21:05 1993'.
    fn asctime(thread: &mut Thread, #[optional] date: Option<&Value>) -> PyResult<String> {
        Ok(Date::to_show(thread, "asctime", date)?.to_english())
    }

    /// Show the local date at a time, or now, as asctime does.
    fn ctime(thread: &mut Thread, #[default(None)] seconds: Option<&Value>) -> PyResult<String> {
        Ok(Date::at_or_now(thread, libc::localtime_r, seconds)?.to_english())
    }

    /// Show a date, or the present, in a format.
    fn strftime(thread: &mut Thread, format: &Str, #[optional] date: Option<&Value>) -> PyResult<TextBuf> {
        let date = Date::to_show(thread, "strftime", date)?;
        let (mut shown, mut plain) = (TextBuf::default(), Vec::new());
        // The C library sees only the runs of ASCII, so that every other character comes through as it is.
        for code in format.text().chars().map(Some).chain([None]) {
            if let Some(ascii @ 1..128) = code {
                plain.push(ascii as u8);
                continue;
            }
            if !plain.is_empty() {
                shown.push_text(path::decode(thread, &date.format(&std::mem::take(&mut plain)))?.text());
            }
            code.into_iter().for_each(|code| shown.push(code));
        }
        Ok(shown)
    }

    /// Read a date from a string in a format.
    fn strptime(thread: &mut Thread, #[rest] args: &[Value]) -> PyResult {
        let parse = thread.import_from("_strptime", "_strptime_time")?;
        ops::call_slice(thread, &parse, args)
    }

    /// Take up the time zone that the TZ variable now names.
    fn tzset(thread: &mut Thread) -> PyResult<()> {
        tzset();
        let module: Obj<Module> = thread.import("time")?.to(thread)?;
        define_zone(thread, &module)
    }
}
