//! A zone's lasting rule, in the syntax of POSIX's `TZ` variable as RFC 8536 extends it.

use super::Period;
use crate::calendar::{self, DAY, EPOCH_ORDINAL};
use pyvm_vm::prelude::*;
use std::ops::RangeInclusive;

#[derive(Clone, Copy)]
enum Day {
    /// From 1, not counting any 29 February.
    Julian(i64),
    /// From 0.
    OfYear(i64),
    /// A month, a week of it where 5 is the last, and a weekday where 0 is Sunday.
    OfMonth(u8, i64, i64),
}

/// When clocks change each year, by their own reading.
#[derive(Clone, Copy)]
struct Switch(Day, i64);

impl Switch {
    fn in_year(self, year: i64) -> i64 {
        let ordinal = match self.0 {
            Day::Julian(day) => {
                calendar::ordinal(year, 1, 1) + day - 1 + i64::from(day > 59 && calendar::is_leap(year))
            }
            Day::OfYear(day) => calendar::ordinal(year, 1, 1) + day,
            Day::OfMonth(month, week, weekday) => {
                let first = calendar::ordinal(year, month, 1);
                let later = (weekday - first).rem_euclid(7) + 7 * (week - 1);
                first + if later < calendar::days_in_month(year, month).into() { later } else { later - 7 }
            }
        };
        (ordinal - EPOCH_ORDINAL) * DAY + self.1
    }
}

#[derive(Trace)]
struct Summer {
    period: Period,
    #[untraced]
    switches: [Switch; 2],
    /// Whether each year's summer lasts until the next begins.
    is_endless: bool,
}

#[derive(Trace)]
pub struct Rule {
    standard: Period,
    summer: Option<Summer>,
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn eat(&mut self, wanted: u8) -> bool {
        self.0.first() == Some(&wanted) && self.0.split_off_first().is_some()
    }

    fn take(&mut self, accepts: fn(&u8) -> bool) -> &'a [u8] {
        self.0.split_off(..self.0.iter().take_while(|byte| accepts(byte)).count()).unwrap_or_default()
    }

    fn number(&mut self, len: RangeInclusive<usize>, range: RangeInclusive<i64>) -> Option<i64> {
        let digits = Some(self.take(u8::is_ascii_digit)).filter(|digits| len.contains(&digits.len()))?;
        Some(digits.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0')))
            .filter(|number| range.contains(number))
    }

    fn name(&mut self, thread: &Thread) -> Option<Value> {
        let is_quoted = self.eat(b'<');
        let name = self.take(if is_quoted {
            |byte| byte.is_ascii_alphanumeric() || b"+-".contains(byte)
        } else {
            u8::is_ascii_alphabetic
        });
        (!name.is_empty() && (!is_quoted || self.eat(b'>'))).then(|| thread.value(pyvm_text::Text::Latin1(name)))
    }

    /// Signed hours, and perhaps minutes and seconds.
    fn seconds(&mut self, most_hours: i64) -> Option<i64> {
        let sign = if self.eat(b'+') || !self.eat(b'-') { 1 } else { -1 };
        let mut seconds = self.number(1..=3, 0..=most_hours)? * 3600;
        for unit in [60, 1] {
            if self.eat(b':') {
                seconds += self.number(2..=2, 0..=59)? * unit;
            }
        }
        Some(sign * seconds)
    }

    fn switch(&mut self) -> Option<Switch> {
        let day = match self.eat(b',') {
            true if self.eat(b'M') => {
                let month = self.number(1..=2, 1..=12).filter(|_| self.eat(b'.'))?;
                Day::OfMonth(
                    month as u8,
                    self.number(1..=1, 1..=5).filter(|_| self.eat(b'.'))?,
                    self.number(1..=1, 0..=6)?,
                )
            }
            true if self.eat(b'J') => Day::Julian(self.number(1..=3, 1..=365)?),
            true => Day::OfYear(self.number(1..=3, 0..=365)?),
            false => return None,
        };
        Some(Switch(day, if self.eat(b'/') { self.seconds(167)? } else { 2 * 3600 }))
    }

    /// An error names the part that is wrong.
    fn rule(&mut self, thread: &Thread) -> Result<Rule, &'static str> {
        let (name, offset) =
            (self.name(thread).ok_or("Invalid STD format")?, -self.seconds(24).ok_or("Invalid STD offset")?);
        let standard = Period::new(thread, offset, 0, name);
        if self.0.is_empty() {
            return Ok(Rule::fixed(standard));
        }
        let name = self.name(thread).ok_or("Invalid DST format")?;
        let shifted = if self.0.first() == Some(&b',') {
            offset + 3600
        } else {
            -self.seconds(24).ok_or("Invalid DST offset")?
        };
        let switches: [Switch; 2] = self.switch().zip(self.switch()).ok_or("Malformed transition rule")?.into();
        let is_endless =
            (2003..2005).all(|year| switches[1].in_year(year) - shifted >= switches[0].in_year(year + 1) - offset);
        let summer =
            Some(Summer { period: Period::new(thread, shifted, shifted - offset, name), switches, is_endless });
        if self.0.is_empty() { Ok(Rule { standard, summer }) } else { Err("Extraneous characters") }
    }
}

fn is_between(time: i64, start: i64, end: i64) -> bool {
    if start < end { (start..end).contains(&time) } else { !(end..start).contains(&time) }
}

impl Rule {
    pub fn fixed(standard: Period) -> Rule {
        Rule { standard, summer: None }
    }

    pub fn parse(thread: &mut Thread, text: &Obj<Bytes>) -> PyResult<Rule> {
        Reader(text).rule(thread).or_else(|fault| {
            let shown = ops::repr(thread, text.as_value())?;
            bail!(thread, ValueError, "{fault} in {shown}")
        })
    }

    pub fn only_period(&self) -> Option<&Period> {
        self.summer.is_none().then_some(&self.standard)
    }

    pub fn at_local(&self, time: i64, year: i64, fold: bool) -> &Period {
        let Some(Summer { period, switches, is_endless }) = &self.summer else { return &self.standard };
        let ([start, end], saving) =
            (switches.map(|switch| switch.in_year(year)), period.seconds - self.standard.seconds);
        let is_summer = if fold == (saving >= 0) {
            is_between(time, start, end - saving)
        } else {
            is_between(time, start + saving, end)
        };
        if is_summer || *is_endless { period } else { &self.standard }
    }

    pub fn at_utc(&self, time: i64, year: i64) -> (&Period, bool) {
        let Some(Summer { period, switches, is_endless }) = &self.summer else { return (&self.standard, false) };
        if *is_endless {
            return (period, false);
        }
        let (start, end) =
            (switches[0].in_year(year) - self.standard.seconds, switches[1].in_year(year) - period.seconds);
        let saving = period.seconds - self.standard.seconds;
        let repeated = if saving > 0 { end..end + saving } else { start..start - saving };
        (if is_between(time, start, end) { period } else { &self.standard }, repeated.contains(&time))
    }
}
