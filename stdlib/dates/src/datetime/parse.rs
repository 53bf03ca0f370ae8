//! Reading the formats of ISO 8601.

use super::{Delta, zone::Timezone};
use crate::calendar::{Civil, Clock, MILLION};
use pyvm_text::Text;
use pyvm_vm::prelude::*;
use std::borrow::Cow;

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn eat(&mut self, wanted: u8) -> bool {
        self.0.first() == Some(&wanted) && self.0.split_off_first().is_some()
    }

    fn number(&mut self, digits: usize) -> Option<i32> {
        let digits = self.0.split_off(..digits)?;
        digits.iter().try_fold(0, |number, digit| digit.is_ascii_digit().then(|| number * 10 + i32::from(digit - b'0')))
    }
}

enum Day {
    InMonth(i32, i32, i32),
    InWeek(i32, i32, i32),
}

fn day(text: &[u8]) -> Option<Day> {
    let mut reader = Reader(text);
    let (year, is_extended) = (reader.number(4)?, reader.eat(b'-'));
    let (is_week, middle) = (reader.eat(b'W'), reader.number(2)?);
    let last = match () {
        () if is_week && reader.0.is_empty() => 1,
        () if is_extended && !reader.eat(b'-') => return None,
        () => reader.number(if is_week { 1 } else { 2 })?,
    };
    reader.0.is_empty().then_some(if is_week {
        Day::InWeek(year, middle, last)
    } else {
        Day::InMonth(year, middle, last)
    })
}

/// How long the date is that starts a date and time. Any character may follow it, even a digit.
fn date_length(text: &[u8]) -> usize {
    match text.get(4..).unwrap_or_default() {
        [_, _, _] => 7,
        [b'-', b'W', _, _, b'-', _, after, ..] if after.is_ascii_digit() => 8,
        [b'-', b'W', _, _, b'-', ..] => 10,
        [b'-', b'W', ..] => 8,
        [b'-', ..] => 10,
        [b'W', _, _, rest @ ..] => match rest.iter().take_while(|byte| byte.is_ascii_digit()).count() {
            digits @ 0..2 => 7 + digits,
            digits => 8 - digits % 2,
        },
        _ => 8,
    }
}

/// Hours, minutes, seconds and microseconds.
fn clock_parts(text: &[u8]) -> Option<[i32; 4]> {
    let (mut reader, is_extended, mut parts) = (Reader(text), text.get(2) == Some(&b':'), [0; 4]);
    for (index, part) in parts[..3].iter_mut().enumerate() {
        if index > 0 && is_extended && !reader.eat(b':') {
            return None;
        }
        *part = reader.number(2)?;
        if reader.0.is_empty() {
            return Some(parts);
        }
    }
    let digits = (reader.eat(b'.') || reader.eat(b',')).then(|| reader.0.len().min(6)).filter(|&digits| digits > 0)?;
    parts[3] = reader.number(digits)? * 10i32.pow(6 - digits as u32);
    reader.0.iter().all(u8::is_ascii_digit).then_some(parts)
}

/// The time of day, and the sign and parts of any offset.
type TimeParts = ([i32; 4], Option<(i64, [i32; 4])>);

fn time_parts(text: &[u8]) -> Option<TimeParts> {
    let (clock, zone) = text.split_at(text.iter().position(|byte| b"Z+-".contains(byte)).unwrap_or(text.len()));
    let offset = match zone {
        [] => None,
        [b'Z'] => Some((1, [0; 4])),
        [b'+', rest @ ..] => Some((1, clock_parts(rest)?)),
        [b'-', rest @ ..] => Some((-1, clock_parts(rest)?)),
        _ => return None,
    };
    Some((clock_parts(clock)?, offset))
}

/// The argument of `fromisoformat`, with a byte for each character.
pub struct Iso<'a> {
    source: &'a Value,
    text: Cow<'a, [u8]>,
}

impl<'a> FromValue<'a> for Iso<'a> {
    fn from_value(thread: &mut Thread, source: &'a Value, _: Parameter) -> PyResult<Self> {
        let text = match source.downcast::<Str>().map(|string| string.text()) {
            Some(Text::Latin1(bytes)) => bytes.into(),
            Some(wide) => wide.chars().map(|code| code.min(0xff) as u8).collect(),
            None => bail!(thread, TypeError, "fromisoformat: argument must be str"),
        };
        Ok(Iso { source, text })
    }
}

impl Iso<'_> {
    fn invalid(&self, thread: &mut Thread) -> Raised {
        ops::repr(thread, self.source)
            .map_or_else(|raised| raised, |shown| raise!(thread, ValueError, "Invalid isoformat string: {shown}"))
    }

    fn civil(&self, thread: &mut Thread, text: &[u8]) -> PyResult<Civil> {
        let civil = match day(text) {
            Some(Day::InMonth(year, month, day)) => Some(Civil::checked(thread, year.into(), month, day)?),
            Some(Day::InWeek(year, week, day)) => {
                Civil::from_iso_week(thread, year, week, day).catch::<exc::ValueError>(thread)?
            }
            None => None,
        };
        civil.ok_or_else(|| self.invalid(thread))
    }

    /// The time and its zone, and whether it is 24:00, the end of its day.
    fn clock(&self, thread: &mut Thread, text: &[u8]) -> PyResult<(Clock, Option<Value>, bool)> {
        let (mut parts, offset) = time_parts(text).ok_or_else(|| self.invalid(thread))?;
        let ends_day = parts[0] == 24;
        if ends_day && std::mem::take(&mut parts) != [24, 0, 0, 0] {
            bail!(thread, ValueError, "minute, second, and microsecond must be 0 when hour is 24");
        }
        let zone = offset.map(|(sign, [hours, minutes, seconds, microseconds])| {
            let offset = i64::from(hours * 3600 + minutes * 60 + seconds) * MILLION + i64::from(microseconds);
            let offset = thread.make(Delta::small(sign * offset));
            Timezone::create(thread, offset, None)
        });
        let zone = zone.transpose()?;
        Ok((Clock::checked(thread, parts, 0)?, zone, ends_day))
    }

    pub fn date(&self, thread: &mut Thread) -> PyResult<Civil> {
        self.civil(thread, &self.text)
    }

    pub fn time(&self, thread: &mut Thread) -> PyResult<(Clock, Option<Value>)> {
        self.clock(thread, self.text.strip_prefix(b"T").unwrap_or(&self.text)).map(|(clock, zone, _)| (clock, zone))
    }

    pub fn date_and_time(&self, thread: &mut Thread) -> PyResult<(Civil, Clock, Option<Value>)> {
        let (date, rest) = self.text.split_at(date_length(&self.text).min(self.text.len()));

        let (clock, zone, ends_day) =
            rest.get(1..).map(|time| self.clock(thread, time)).transpose()?.unwrap_or_default();
        let mut civil = self.civil(thread, date)?;
        if ends_day {
            civil = Civil::from_ordinal(thread, civil.ordinal() + 1)?;
        }
        Ok((civil, clock, zone))
    }
}
