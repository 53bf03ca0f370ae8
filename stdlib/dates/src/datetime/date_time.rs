//! `datetime`.

use super::moment::{local_zone, split_timestamp};
use super::parse::Iso;
use super::time::Time;
use super::{Date, Delta, date, delta, format, hash_in_utc, not_implemented, pickled, zone};
use crate::calendar::{Civil, Clock, MILLION};
use crate::local;
use pyvm_text::TextBuf;
use pyvm_vm::codecs::Label;
use pyvm_vm::prelude::*;
use pyvm_vm::types::dict::Table;

/// A date and a time of day, in a time zone or in none.
#[class(name = "datetime.datetime", base = Date, payload = Date, subclassable, groups = [comparisons], setup = add_limits)]
pub struct DateTime;

fn add_limits(thread: &Thread, names: &mut Table) {
    let last = Date { civil: Civil::LAST, clock: Clock::LAST, zone: None };
    names.define(thread, "min", thread.make_as(DateTime::class(), Date::from(Civil::FIRST)));
    names.define(thread, "max", thread.make_as(DateTime::class(), last));
    names.define(thread, "resolution", Delta::small(1));
}

fn warn_of_naive_utc(thread: &mut Thread, method: &str, instead: &str) -> PyResult<()> {
    let message = format!(
        "datetime.datetime.{method}() is deprecated and scheduled for removal in a future version. \
         Use timezone-aware objects to represent datetimes in UTC: datetime.datetime.{instead}datetime.UTC)."
    );
    thread.warn::<exc::DeprecationWarning>(1, &message)
}

fn pickle(moment: &Date) -> [u8; 10] {
    let mut state = [0; 10];
    state[..4].copy_from_slice(&moment.civil.pickle());
    state[4..].copy_from_slice(&moment.clock.pickle());
    state
}

fn offset(thread: &mut Thread, this: &Obj<Date>) -> PyResult<Option<i64>> {
    zone::offset(thread, &this.zone, this.as_value())
}

#[methods]
impl DateTime {
    #[allow(clippy::too_many_arguments)]
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named] year: &Value,
        #[optional] month: Option<&Value>,
        #[optional] day: Option<&Value>,
        #[default(0)] hour: i32,
        #[default(0)] minute: i32,
        #[default(0)] second: i32,
        #[default(0)] microsecond: i32,
        #[default(Value::none())] tzinfo: &Value,
        #[keyword]
        #[default(0)]
        fold: i32,
    ) -> PyResult<Obj<Date>> {
        let is_state = |state: [u32; 10]| (1..=12).contains(&(state[2] & 0x7f));
        if day.is_none()
            && let Some(state) = pickled(thread, year, "datetime", is_state)?
        {
            let (civil, clock) = (Civil::unpickle(&state), Clock::unpickle(&state[4..], state[2] > 0x7f));
            return Ok(thread.make_as(class, Date { civil, clock, zone: zone::unpickled(thread, month)? }));
        }
        let [year, month, day] = date::given_day(thread, year, month, day)?;
        let civil = Civil::checked(thread, year.into(), month, day)?;
        let clock = Clock::checked(thread, [hour, minute, second, microsecond], fold)?;
        Ok(thread.make_as(class, Date { civil, clock, zone: zone::checked(thread, tzinfo)? }))
    }

    /// The time now in the zone tz, or else on the local clock.
    #[classmethod]
    fn now(
        class: &Type,
        thread: &mut Thread,
        #[named]
        #[default(Value::none())]
        tz: &Value,
    ) -> PyResult {
        DateTime::from_utc(thread, class, local::now(), tz)
    }

    /// The time now in UTC, with no zone. Deprecated.
    #[classmethod]
    fn utcnow(class: &Type, thread: &mut Thread) -> PyResult {
        warn_of_naive_utc(thread, "utcnow", "now(")?;
        let (seconds, microsecond) = local::now();
        DateTime::create(thread, class, Date::at(thread, seconds, microsecond, None)?)
    }

    /// The time so many seconds after the start of 1970 in UTC, in the zone tz or else on the local clock.
    #[classmethod]
    fn fromtimestamp(
        class: &Type,
        thread: &mut Thread,
        #[named] timestamp: &Value,
        #[default(Value::none())] tz: &Value,
    ) -> PyResult {
        split_timestamp(thread, timestamp).and_then(|utc| DateTime::from_utc(thread, class, utc, tz))
    }

    /// The time in UTC so many seconds after the start of 1970, with no zone. Deprecated.
    #[classmethod]
    fn utcfromtimestamp(class: &Type, thread: &mut Thread, timestamp: &Value) -> PyResult {
        warn_of_naive_utc(thread, "utcfromtimestamp", "fromtimestamp(timestamp, ")?;
        let (seconds, microsecond) = split_timestamp(thread, timestamp)?;
        DateTime::create(thread, class, Date::at(thread, seconds, microsecond, None)?)
    }

    /// The time of day on the date, in the time's zone unless tzinfo is given.
    #[classmethod]
    fn combine(
        class: &Type,
        thread: &mut Thread,
        #[named] date: &Date,
        time: &Time,
        #[optional] tzinfo: Option<&Value>,
    ) -> PyResult {
        let zone = tzinfo.map_or_else(|| Ok(time.zone.clone()), |zone| zone::checked(thread, zone))?;
        DateTime::create(thread, class, Date { civil: date.civil, clock: time.clock, zone })
    }

    /// The moment that a string gives in a format of ISO 8601.
    #[classmethod]
    fn fromisoformat(class: &Type, thread: &mut Thread, string: Iso) -> PyResult {
        let (civil, clock, zone) = string.date_and_time(thread)?;
        DateTime::create(thread, class, Date { civil, clock, zone })
    }

    /// The moment that a string gives, read as time.strptime() reads it.
    #[classmethod]
    fn strptime(class: &Type, thread: &mut Thread, string: &Obj<Str>, format: &Obj<Str>) -> PyResult {
        super::strptime(thread, "_strptime_datetime_datetime", class, string, format)
    }

    #[getter]
    fn hour(this: &Date) -> u8 {
        this.clock.hour
    }

    #[getter]
    fn minute(this: &Date) -> u8 {
        this.clock.minute
    }

    #[getter]
    fn second(this: &Date) -> u8 {
        this.clock.second
    }

    #[getter]
    fn microsecond(this: &Date) -> u32 {
        this.clock.microsecond
    }

    #[getter]
    fn fold(this: &Date) -> u8 {
        this.clock.fold.into()
    }

    #[getter]
    fn tzinfo(this: &Date) -> Option<Value> {
        this.zone.clone()
    }

    /// The date alone.
    fn date(this: &Date, thread: &mut Thread) -> Obj<Date> {
        thread.make(this.civil.into())
    }

    /// The time of day, without the zone.
    fn time(this: &Date, thread: &mut Thread) -> Obj<Time> {
        thread.make(Time { clock: this.clock, zone: None })
    }

    /// The time of day, with the zone.
    fn timetz(this: &Date, thread: &mut Thread) -> Obj<Time> {
        thread.make(Time { clock: this.clock, zone: this.zone.clone() })
    }

    /// How far the zone is east of UTC, or None.
    fn utcoffset(this: &Obj<Date>, thread: &mut Thread) -> PyResult<Option<Obj<Delta>>> {
        zone::ask(thread, &this.zone, name!(thread, "utcoffset"), this.as_value())
    }

    /// How much of the offset is daylight saving, or None.
    fn dst(this: &Obj<Date>, thread: &mut Thread) -> PyResult<Option<Obj<Delta>>> {
        zone::ask(thread, &this.zone, name!(thread, "dst"), this.as_value())
    }

    /// The zone's name, or None.
    fn tzname(this: &Obj<Date>, thread: &mut Thread) -> PyResult<Option<Obj<Str>>> {
        zone::name(thread, &this.zone, this.as_value())
    }

    /// The fields as a time.struct_time.
    fn timetuple(this: &Obj<Date>, thread: &mut Thread) -> PyResult {
        let is_dst = zone::daylight(thread, &this.zone, this.as_value())?.map_or(-1, |saving| (saving != 0).into());
        format::time_tuple(thread, this.civil, this.clock, is_dst)
    }

    /// The time in UTC as a time.struct_time.
    fn utctimetuple(this: &Obj<Date>, thread: &mut Thread) -> PyResult {
        let offset = offset(thread, this)?.unwrap_or(0);
        let utc = this.shifted(thread, (-offset).into(), None)?;
        format::time_tuple(thread, utc.civil, utc.clock, 0)
    }

    /// The seconds since the start of 1970 in UTC. A datetime with no zone is on the local clock.
    fn timestamp(this: &Obj<Date>, thread: &mut Thread) -> PyResult {
        match offset(thread, this)? {
            Some(offset) => delta::ratio(thread, (this.microseconds() - offset).into(), MILLION.into()),
            None if this.zone.is_some() => {
                bail!(thread, TypeError, "can't subtract offset-naive and offset-aware datetimes")
            }
            None => {
                let seconds = local::to_utc(thread, this.seconds(), this.clock.fold)?;
                Ok(thread.value(seconds as f64 + f64::from(this.clock.microsecond) / 1e6))
            }
        }
    }

    /// The same moment in the zone tz, or else in the system's.
    fn astimezone(
        this: &Obj<Date>,
        thread: &mut Thread,
        #[named]
        #[default(Value::none())]
        tz: &Value,
    ) -> PyResult {
        let zone = zone::checked(thread, tz)?;
        if zone.is_some() && zone::are_same(&zone, &this.zone) {
            return Ok(this.to_value());
        }
        let offset = match offset(thread, this)? {
            Some(offset) => offset,
            None => (this.seconds() - local::to_utc(thread, this.seconds(), this.clock.fold)?) * MILLION,
        };
        let mut utc = this.shifted(thread, (-offset).into(), None)?;
        let zone = zone.map_or_else(|| local_zone(thread, utc.seconds()), Ok)?;
        utc.zone = Some(zone.clone());
        DateTime::localize(thread, this.as_value().class(), utc, &zone)
    }

    /// The moment as YYYY-MM-DDTHH:MM:SS.ffffff+HH:MM, with sep for the T. timespec names the last unit to show.
    fn isoformat(
        this: &Obj<Date>,
        thread: &mut Thread,
        #[named]
        #[optional]
        sep: Option<&Value>,
        #[default("auto".into())] timespec: Label,
    ) -> PyResult<TextBuf> {
        let mut out = TextBuf::new();
        format::iso_date(&mut out, this.civil);
        match sep.map(|sep| sep.downcast::<Str>().filter(|sep| sep.len() == 1).ok_or(sep)) {
            None => out.push_ascii(b"T"),
            Some(Ok(sep)) => out.push_text(sep.text()),
            Some(Err(other)) => {
                bail!(thread, TypeError, "isoformat() argument 1 must be a unicode character, not {}", other.class())
            }
        }
        format::iso_time(thread, &mut out, this.clock, &timespec)?;
        format::offset(&mut out, offset(thread, this)?, b":");
        Ok(out)
    }

    /// A datetime with the given fields changed.
    #[allow(clippy::too_many_arguments)]
    fn replace(
        this: &Obj<Date>,
        thread: &mut Thread,
        #[named]
        #[optional]
        year: Option<i32>,
        #[optional] month: Option<i32>,
        #[optional] day: Option<i32>,
        #[optional] hour: Option<i32>,
        #[optional] minute: Option<i32>,
        #[optional] second: Option<i32>,
        #[optional] microsecond: Option<i32>,
        #[optional] tzinfo: Option<&Value>,
        #[keyword]
        #[optional]
        fold: Option<i32>,
    ) -> PyResult {
        let civil = this.civil.replaced(thread, [year, month, day])?;
        let clock = this.clock.replaced(thread, [hour, minute, second, microsecond], fold)?;
        let zone = tzinfo.map_or_else(|| Ok(this.zone.clone()), |zone| zone::checked(thread, zone))?;
        DateTime::create(thread, this.as_value().class(), Date { civil, clock, zone })
    }

    fn __replace__(this: &Value, thread: &mut Thread, args: Args) -> PyResult {
        super::replace::<DateTime>(thread, this, args)
    }

    fn __repr__(this: &Obj<Date>, thread: &mut Thread) -> PyResult<String> {
        let (clock, zone) = (format::clock_arguments(this.clock), format::zone_argument(thread, &this.zone)?);
        let (Civil { year, month, day }, fold) = (this.civil, if this.clock.fold { ", fold=1" } else { "" });
        Ok(format!("{}({year}, {month}, {day}, {clock}{fold}{zone})", this.as_value().class()))
    }

    fn __str__(this: &Value, thread: &mut Thread) -> PyResult {
        ops::call_method(thread, this, name!(thread, "isoformat"), [Str::from_latin1_char(b' ').as_value()])
    }

    fn __hash__(this: &Obj<Date>, thread: &mut Thread) -> PyResult<i64> {
        Ok(match Date::offset_with_fold(this, thread, false)? {
            Some(offset) => hash_in_utc(this.microseconds() - offset),
            None => Str::hash_units(&pickle(this)),
        })
    }

    fn __reduce_ex__(this: &Obj<Date>, thread: &mut Thread, protocol: i32) -> Value {
        let mut state = pickle(this);
        state[2] |= u8::from(this.clock.fold && protocol > 3) << 7;
        super::reduce(thread, this.as_value(), &state, &this.zone)
    }

    fn __reduce__(this: &Obj<Date>, thread: &mut Thread) -> Value {
        DateTime::__reduce_ex__(this, thread, 2)
    }

    fn __add__(this: &Obj<Date>, thread: &mut Thread, value: &Value) -> PyResult {
        value.downcast::<Delta>().map_or_else(not_implemented, |delta| DateTime::shift(thread, this, delta.total()))
    }

    fn __radd__(this: &Obj<Date>, thread: &mut Thread, value: &Value) -> PyResult {
        DateTime::__add__(this, thread, value)
    }

    fn __sub__(this: &Obj<Date>, thread: &mut Thread, value: &Value) -> PyResult {
        if let Some(delta) = value.downcast::<Delta>() {
            return DateTime::shift(thread, this, -delta.total());
        }
        let Some(other) = DateTime::of(value) else { return not_implemented() };
        match DateTime::lead(thread, this, other)? {
            Some(lead) => Ok(thread.value(Delta::small(this.microseconds() - other.microseconds() - lead))),
            None => bail!(thread, TypeError, "can't subtract offset-naive and offset-aware datetimes"),
        }
    }
}
