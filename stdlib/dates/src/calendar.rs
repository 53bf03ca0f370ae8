//! Days of the proleptic Gregorian calendar, and times of day.

use pyvm_vm::prelude::*;

pub const DAY: i64 = 86_400;
pub const MILLION: i64 = 1_000_000;
/// The ordinal of 9999-12-31.
pub const LAST_ORDINAL: i64 = 3_652_059;
/// The ordinal of 1970-01-01.
pub const EPOCH_ORDINAL: i64 = 719_163;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Civil {
    pub year: u16,
    pub month: u8,
    pub day: u8,
}

pub fn is_leap(year: i64) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

pub fn days_in_month(year: i64, month: u8) -> u8 {
    if month == 2 { 28 + u8::from(is_leap(year)) } else { 30 + ((month ^ month >> 3) & 1) }
}

/// The number of a day, where 0001-01-01 is 1. Years are counted from March, so that a leap day comes last.
pub fn ordinal(year: i64, month: u8, day: u8) -> i64 {
    let (year, month) = if month > 2 { (year, i64::from(month) - 3) } else { (year - 1, i64::from(month) + 9) };
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    year * 365 + leap_days + (153 * month + 2) / 5 + i64::from(day) - 306
}

/// The year, month and day of an ordinal, which may lie outside the supported years.
pub fn split_ordinal(ordinal: i64) -> (i64, u8, u8) {
    let quarters = 4 * (ordinal + 305) + 3;
    let (century, in_century) = (quarters.div_euclid(146_097), quarters.rem_euclid(146_097) | 3);
    let (year, day) = (100 * century + in_century / 1461, in_century % 1461 / 4);
    let month = (5 * day + 2) / 153;
    let day = (day - (153 * month + 2) / 5 + 1) as u8;
    if month < 10 { (year, month as u8 + 3, day) } else { (year + 1, month as u8 - 9, day) }
}

/// The ordinal of the Monday that starts the first ISO week of `year`.
fn first_monday(year: i64) -> i64 {
    let fourth = ordinal(year, 1, 4);
    fourth - (fourth + 6).rem_euclid(7)
}

fn check(thread: &Thread, name: &str, value: i64, least: i64, most: i64) -> PyResult<i64> {
    if !(least..=most).contains(&value) {
        bail!(thread, ValueError, "{name} must be in {least}..{most}, not {value}");
    }
    Ok(value)
}

impl Civil {
    pub const FIRST: Civil = Civil { year: 1, month: 1, day: 1 };
    pub const LAST: Civil = Civil { year: 9999, month: 12, day: 31 };

    #[inline]
    pub fn checked(thread: &Thread, year: i64, month: i32, day: i32) -> PyResult<Civil> {
        check(thread, "year", year, 1, 9999)?;
        let month = check(thread, "month", month.into(), 1, 12)? as u8;
        let last = days_in_month(year, month);
        if !(1..=last.into()).contains(&day) {
            bail!(thread, ValueError, "day {day} must be in range 1..{last} for month {month} in year {year}");
        }
        Ok(Civil { year: year as u16, month, day: day as u8 })
    }

    /// Raises `ValueError` if the year is out of range.
    pub fn from_ordinal(thread: &Thread, ordinal: i64) -> PyResult<Civil> {
        let (year, month, day) = split_ordinal(ordinal);
        Ok(Civil { year: check(thread, "year", year, 1, 9999)? as u16, month, day })
    }

    pub fn plus_days(self, thread: &Thread, days: i64) -> PyResult<Civil> {
        if let day @ 1..=28 = i64::from(self.day) + days {
            return Ok(Civil { day: day as u8, ..self });
        }
        match self.ordinal() + days {
            ordinal @ 1..=LAST_ORDINAL => Civil::from_ordinal(thread, ordinal),
            _ => bail!(thread, OverflowError, "date value out of range"),
        }
    }

    pub fn ordinal(self) -> i64 {
        ordinal(self.year.into(), self.month, self.day)
    }

    /// Monday is zero.
    pub fn weekday(self) -> i32 {
        (self.ordinal() + 6).rem_euclid(7) as i32
    }

    pub fn day_of_year(self) -> i32 {
        (self.ordinal() - ordinal(self.year.into(), 1, 1) + 1) as i32
    }

    /// The ISO year, week and weekday.
    pub fn iso_week(self) -> [i32; 3] {
        let thursday = self.ordinal() - i64::from(self.weekday()) + 3;
        let year = split_ordinal(thursday).0;
        [year as i32, ((thursday - first_monday(year)) / 7 + 1) as i32, self.weekday() + 1]
    }

    pub fn from_iso_week(thread: &Thread, year: i32, week: i32, day: i32) -> PyResult<Civil> {
        let year = check(thread, "year", year.into(), 1, 9999)?;
        let monday = first_monday(year) + (i64::from(week) - 1) * 7;
        if week < 1 || monday >= first_monday(year + 1) {
            bail!(thread, ValueError, "Invalid week: {week}");
        } else if !(1..=7).contains(&day) {
            bail!(thread, ValueError, "Invalid weekday: {day} (range is [1, 7])");
        }
        Civil::from_ordinal(thread, monday + i64::from(day) - 1)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub hour: u8,
    pub minute: u8,
    pub second: u8,
    /// Whether this is the later of two moments at which a local clock reads the same.
    pub fold: bool,
    pub microsecond: u32,
}

impl Clock {
    pub const LAST: Clock = Clock { hour: 23, minute: 59, second: 59, fold: false, microsecond: 999_999 };

    #[inline]
    pub fn checked(thread: &Thread, [hour, minute, second, microsecond]: [i32; 4], fold: i32) -> PyResult<Clock> {
        Ok(Clock {
            hour: check(thread, "hour", hour.into(), 0, 23)? as u8,
            minute: check(thread, "minute", minute.into(), 0, 59)? as u8,
            second: check(thread, "second", second.into(), 0, 59)? as u8,
            microsecond: check(thread, "microsecond", microsecond.into(), 0, MILLION - 1)? as u32,
            fold: match fold {
                0 | 1 => fold == 1,
                _ => bail!(thread, ValueError, "fold must be either 0 or 1, not {fold}"),
            },
        })
    }

    /// `seconds` is less than a day.
    pub fn at(seconds: u32, microsecond: u32) -> Clock {
        let (hour, minute, second) = ((seconds / 3600) as u8, (seconds / 60 % 60) as u8, (seconds % 60) as u8);
        Clock { hour, minute, second, fold: false, microsecond }
    }

    pub fn parts(self) -> [i32; 4] {
        [self.hour.into(), self.minute.into(), self.second.into(), self.microsecond as i32]
    }

    /// This time, with the parts that are given in place of its own.
    pub fn replaced(self, thread: &Thread, parts: [Option<i32>; 4], fold: Option<i32>) -> PyResult<Clock> {
        let parts = std::array::from_fn(|index| parts[index].unwrap_or(self.parts()[index]));
        Clock::checked(thread, parts, fold.unwrap_or(self.fold.into()))
    }

    pub fn seconds(self) -> i64 {
        i64::from(self.hour) * 3600 + i64::from(self.minute) * 60 + i64::from(self.second)
    }

    pub fn microseconds(self) -> i64 {
        self.seconds() * MILLION + i64::from(self.microsecond)
    }
}
