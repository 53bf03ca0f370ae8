//! Dates and times as text.

use super::zone;
use crate::calendar::{Civil, Clock, MILLION};
use pyvm_text::TextBuf;
use pyvm_vm::prelude::*;

fn digits<const N: usize>(out: &mut TextBuf, before: &[u8], mut number: u32) {
    let mut digits = [b'0'; N];
    for digit in digits.iter_mut().rev() {
        (*digit, number) = (b'0' + (number % 10) as u8, number / 10);
    }
    out.push_ascii(before);
    out.push_ascii(&digits);
}

pub fn iso_date(out: &mut TextBuf, civil: Civil) {
    digits::<4>(out, b"", civil.year.into());
    digits::<2>(out, b"-", civil.month.into());
    digits::<2>(out, b"-", civil.day.into());
}

pub fn iso_time(thread: &Thread, out: &mut TextBuf, clock: Clock, precision: &str) -> PyResult<()> {
    let detail = match precision {
        "auto" if clock.microsecond == 0 => 2,
        "hours" => 0,
        "minutes" => 1,
        "seconds" => 2,
        "milliseconds" => 3,
        "auto" | "microseconds" => 4,
        _ => bail!(thread, ValueError, "Unknown timespec value"),
    };
    digits::<2>(out, b"", clock.hour.into());
    [clock.minute, clock.second].into_iter().take(detail).for_each(|part| digits::<2>(out, b":", part.into()));
    match detail {
        3 => digits::<3>(out, b".", clock.microsecond / 1000),
        4 => digits::<6>(out, b".", clock.microsecond),
        _ => {}
    }
    Ok(())
}

/// Writes an offset from UTC, which is in microseconds, if there is one.
pub fn offset(out: &mut TextBuf, offset: Option<i64>, separator: &[u8]) {
    let Some(offset) = offset else { return };
    let clock = Clock::at((offset.abs() / MILLION) as u32, (offset.abs() % MILLION) as u32);
    digits::<2>(out, if offset < 0 { b"-" } else { b"+" }, clock.hour.into());
    digits::<2>(out, separator, clock.minute.into());
    if clock.second != 0 || clock.microsecond != 0 {
        digits::<2>(out, separator, clock.second.into());
    }
    if clock.microsecond != 0 {
        digits::<6>(out, b".", clock.microsecond);
    }
}

/// The arguments that stand for a time of day in a `repr`.
pub fn clock_arguments(clock: Clock) -> String {
    let count = if clock.microsecond != 0 { 4 } else { 2 + usize::from(clock.second != 0) };
    clock.parts()[..count].iter().map(i32::to_string).collect::<Vec<_>>().join(", ")
}

pub fn zone_argument(thread: &mut Thread, zone: &Option<Value>) -> PyResult<String> {
    zone.as_ref().map_or(Ok(String::new()), |zone| Ok(format!(", tzinfo={}", ops::repr(thread, zone)?)))
}

pub fn ctime(civil: Civil, clock: Clock) -> String {
    let weekday = &"MonTueWedThuFriSatSun"[civil.weekday() as usize * 3..][..3];
    let month = &"JanFebMarAprMayJunJulAugSepOctNovDec"[usize::from(civil.month - 1) * 3..][..3];
    let (Civil { year, day, .. }, Clock { hour, minute, second, .. }) = (civil, clock);
    format!("{weekday} {month} {day:2} {hour:02}:{minute:02}:{second:02} {year:04}")
}

/// A `time.struct_time`.
pub fn time_tuple(thread: &mut Thread, civil: Civil, clock: Clock, is_dst: i32) -> PyResult {
    let [hour, minute, second, _] = clock.parts();
    let (year, month, day) = (civil.year.into(), civil.month.into(), civil.day.into());
    let fields = [year, month, day, hour, minute, second, civil.weekday(), civil.day_of_year(), is_dst];
    let (class, fields) = (thread.import_from("time", "struct_time")?, Tuple::new(thread, fields.map(Value::from_i32)));
    ops::call(thread, &class, [fields.as_value()])
}

/// `__format__`
pub fn by_spec(thread: &mut Thread, this: &Value, spec: &Obj<Str>) -> PyResult {
    if spec.is_empty() {
        return ops::str(thread, this).map(Value::from);
    }
    ops::call_method(thread, this, name!(thread, "strftime"), [spec.as_value()])
}

/// What `strftime` shows.
pub struct Subject<'a> {
    pub civil: Civil,
    pub clock: Clock,
    pub zone: &'a Option<Value>,
    /// What the zone is asked about.
    pub moment: &'a Value,
    /// A subclass's own `timetuple()`, which then supplies the fields.
    pub fields: Option<Value>,
}

impl Subject<'_> {
    /// Writes the directives that do not depend on the locale, and leaves the rest to `time.strftime`.
    pub fn strftime(self, thread: &mut Thread, format: &Str) -> PyResult {
        let (civil, clock, is_plain) = (self.civil, self.clock, self.fields.is_none());
        let (mut out, mut codes, mut is_finished) = (TextBuf::new(), format.text().chars().peekable(), true);
        while let Some(code) = codes.next() {
            if code != u32::from(b'%') {
                out.push(code);
                continue;
            }
            let directive = codes.next();
            match directive.and_then(char::from_u32).unwrap_or_default() {
                'f' => digits::<6>(&mut out, b"", clock.microsecond),
                'z' => offset(&mut out, zone::offset(thread, self.zone, self.moment)?, b""),
                ':' if codes.next_if_eq(&b'z'.into()).is_some() => {
                    offset(&mut out, zone::offset(thread, self.zone, self.moment)?, b":");
                }
                'Z' => {
                    if let Some(name) = zone::name(thread, self.zone, self.moment)? {
                        let (percent, doubled) = (thread.value("%"), thread.value("%%"));
                        let Ok(escaped) =
                            ops::call_method(thread, name.as_value(), name!(thread, "replace"), [&percent, &doubled])?
                                .into_obj::<Str>()
                        else {
                            bail!(thread, TypeError, "tzname.replace() did not return a string");
                        };
                        out.push_text(escaped.text());
                        is_finished &= escaped.len() == name.len();
                    }
                }
                'Y' if is_plain || civil.year < 1000 => digits::<4>(&mut out, b"", civil.year.into()),
                'G' if is_plain || civil.year < 1000 => digits::<4>(&mut out, b"", civil.iso_week()[0] as u32),
                'C' if is_plain || civil.year < 1000 => digits::<2>(&mut out, b"", (civil.year / 100).into()),
                'F' if is_plain || civil.year < 1000 => iso_date(&mut out, civil),
                'y' if is_plain => digits::<2>(&mut out, b"", civil.year.into()),
                'm' if is_plain => digits::<2>(&mut out, b"", civil.month.into()),
                'd' if is_plain => digits::<2>(&mut out, b"", civil.day.into()),
                'H' if is_plain => digits::<2>(&mut out, b"", clock.hour.into()),
                'M' if is_plain => digits::<2>(&mut out, b"", clock.minute.into()),
                'S' if is_plain => digits::<2>(&mut out, b"", clock.second.into()),
                _ => {
                    out.push(code);
                    directive.into_iter().for_each(|directive| out.push(directive));
                    is_finished = false;
                }
            }
        }
        let text = thread.value(out);
        if is_finished {
            return Ok(text);
        }
        let fields = match self.fields {
            Some(fields) => fields,
            None if self.moment.is_none() => time_tuple(thread, civil, clock, -1)?,
            None => ops::call_method(thread, self.moment, name!(thread, "timetuple"), [])?,
        };
        let strftime = thread.import_from("time", "strftime")?;
        ops::call(thread, &strftime, [&text, &fields])
    }
}
