//! `tzinfo`, `timezone`, and asking a zone about a moment.

use super::{Date, DateTime, Delta, format};
use crate::calendar::{DAY, MILLION};
use crate::zoneinfo::ZoneInfo;
use pyvm_text::TextBuf;
use pyvm_vm::prelude::*;
use pyvm_vm::types::dict::Table;
use std::cell::OnceCell;

/// The base of time zones. A subclass defines utcoffset(), dst() and tzname().
#[class(name = "datetime.tzinfo", payload = Object, subclassable)]
pub struct TzInfo;

/// The zone that a `tzinfo` argument names.
pub fn checked(thread: &Thread, zone: &Value) -> PyResult<Option<Value>> {
    if !zone.is_none() && !zone.is_instance::<TzInfo>() {
        bail!(thread, TypeError, "tzinfo argument must be None or of a tzinfo subclass, not type '{}'", zone.class());
    }
    Ok((!zone.is_none()).then(|| zone.clone()))
}

/// The zone that follows the bytes of a pickled object.
pub fn unpickled(thread: &Thread, zone: Option<&Value>) -> PyResult<Option<Value>> {
    let zone = checked(thread, zone.unwrap_or(Value::none())).catch::<exc::TypeError>(thread)?;
    zone.ok_or_else(|| raise!(thread, TypeError, "bad tzinfo state arg"))
}

pub fn are_same(first: &Option<Value>, second: &Option<Value>) -> bool {
    first.as_ref().map(Value::id) == second.as_ref().map(Value::id)
}

/// The microseconds of an offset from UTC.
fn within_a_day(thread: &mut Thread, offset: Delta) -> PyResult<i64> {
    if offset.total().abs() >= (DAY * MILLION).into() {
        let offset = thread.value(offset);
        let shown = ops::repr(thread, &offset)?;
        let range = "strictly between -timedelta(hours=24) and timedelta(hours=24)";
        bail!(thread, ValueError, "offset must be a timedelta {range}, not {shown}");
    }
    Ok(offset.total() as i64)
}

/// The checked answer of the zone's `utcoffset` or `dst`.
pub fn ask(
    thread: &mut Thread,
    zone: &Option<Value>,
    method: &Obj<Str>,
    moment: &Value,
) -> PyResult<Option<Obj<Delta>>> {
    let Some(zone) = zone else { return Ok(None) };
    match ops::call_method(thread, zone, method, [moment])?.into_obj::<Delta>() {
        Ok(offset) => within_a_day(thread, *offset).map(|_| Some(offset)),
        Err(nothing) if nothing.is_none() => Ok(None),
        Err(other) => {
            bail!(thread, TypeError, "tzinfo.{method}() must return None or timedelta, not '{}'", other.class())
        }
    }
}

/// The offset from UTC in microseconds. `None` if the moment is naive.
pub fn offset(thread: &mut Thread, zone: &Option<Value>, moment: &Value) -> PyResult<Option<i64>> {
    if let Some(fixed) = zone.as_ref().and_then(Value::exact::<Timezone>) {
        return Ok(Some(fixed.microseconds()));
    } else if let Some(known) = zone.as_ref().and_then(Value::exact::<ZoneInfo>)
        && let Some(offset) = known.offset_at(thread, moment)?.filter(|offset| offset.abs() < DAY * MILLION)
    {
        return Ok(Some(offset));
    }
    Ok(ask(thread, zone, name!(thread, "utcoffset"), moment)?.map(|offset| offset.total() as i64))
}

pub fn daylight(thread: &mut Thread, zone: &Option<Value>, moment: &Value) -> PyResult<Option<i64>> {
    Ok(ask(thread, zone, name!(thread, "dst"), moment)?.map(|offset| offset.total() as i64))
}

pub fn name(thread: &mut Thread, zone: &Option<Value>, moment: &Value) -> PyResult<Option<Obj<Str>>> {
    let Some(zone) = zone else { return Ok(None) };
    match ops::call_method(thread, zone, name!(thread, "tzname"), [moment])?.into_obj::<Str>() {
        Ok(name) => Ok(Some(name)),
        Err(nothing) if nothing.is_none() => Ok(None),
        Err(other) => bail!(thread, TypeError, "tzinfo.tzname() must return None or a string, not '{}'", other.class()),
    }
}

fn unimplemented(thread: &Thread, method: &str) -> PyResult {
    bail!(thread, NotImplementedError, "a tzinfo subclass must implement {method}()")
}

/// The argument of `fromutc`.
pub fn moment_in<'a>(thread: &Thread, zone: &Value, moment: &'a Value) -> PyResult<&'a Obj<Date>> {
    match DateTime::of(moment) {
        Some(moment) if moment.zone.as_ref().is_some_and(|own| own.is(zone)) => Ok(moment),
        Some(_) => bail!(thread, ValueError, "fromutc: dt.tzinfo is not self"),
        None => bail!(thread, TypeError, "fromutc: argument must be a datetime"),
    }
}

#[methods]
impl TzInfo {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Object> {
        thread.make_as(class, Object)
    }

    /// How far the zone is east of UTC at a moment.
    fn utcoffset(_this: &Value, thread: &mut Thread, _dt: &Value) -> PyResult {
        unimplemented(thread, "utcoffset")
    }

    /// How much of the offset at a moment is daylight saving.
    fn dst(_this: &Value, thread: &mut Thread, _dt: &Value) -> PyResult {
        unimplemented(thread, "dst")
    }

    /// The zone's name at a moment.
    fn tzname(_this: &Value, thread: &mut Thread, _dt: &Value) -> PyResult {
        unimplemented(thread, "tzname")
    }

    /// The local time for a datetime in this zone whose fields give the time in UTC.
    fn fromutc(this: &Value, thread: &mut Thread, dt: &Value) -> PyResult {
        let moment = moment_in(thread, this, dt)?;
        let Some(total) = offset(thread, &moment.zone, dt)? else {
            bail!(thread, ValueError, "fromutc: non-None utcoffset() result required");
        };
        let Some(saving) = daylight(thread, &moment.zone, dt)? else {
            bail!(thread, ValueError, "fromutc: non-None dst() result required");
        };
        let standard = DateTime::shift(thread, moment, (total - saving).into())?;
        match (daylight(thread, &moment.zone, &standard)?, DateTime::of(&standard)) {
            (Some(0), _) => Ok(standard),
            (Some(saving), Some(standard)) => DateTime::shift(thread, standard, saving.into()),
            _ => bail!(thread, ValueError, "fromutc: tz.dst() gave inconsistent results; cannot convert"),
        }
    }

    fn __reduce__(this: &Value, thread: &mut Thread) -> PyResult<(Value, Value, Value)> {
        let args = match ops::lookup_attr(thread, this, name!(thread, "__getinitargs__"))? {
            Some(method) => ops::call(thread, &method, [])?,
            None => Tuple::empty().into(),
        };
        Ok((this.class().to_value(), args, ops::call_method(thread, this, name!(thread, "__getstate__"), [])?))
    }
}

/// A time zone at a fixed offset from UTC.
#[class(name = "datetime.timezone", base = TzInfo, setup = add_zones)]
pub struct Timezone {
    offset: Obj<Delta>,
    name: Option<Obj<Str>>,
}

#[derive(Default)]
struct Utc(OnceCell<Obj<Timezone>>);

pub fn utc(thread: &Thread) -> &'static Obj<Timezone> {
    thread.state::<Utc>().0.get_or_init(|| Timezone::unnamed(thread, 0))
}

fn add_zones(thread: &Thread, names: &mut Table) {
    names.define(thread, "utc", utc(thread));
    names.define(thread, "min", Timezone::unnamed(thread, (60 - DAY) * MILLION));
    names.define(thread, "max", Timezone::unnamed(thread, (DAY - 60) * MILLION));
}

impl Timezone {
    fn unnamed(thread: &Thread, microseconds: i64) -> Obj<Timezone> {
        thread.make(Timezone { offset: thread.make(Delta::small(microseconds)), name: None })
    }

    pub fn create(thread: &mut Thread, offset: Obj<Delta>, name: Option<Obj<Str>>) -> PyResult {
        Ok(match within_a_day(thread, *offset)? {
            0 if name.is_none() => utc(thread).to_value(),
            _ => thread.make(Timezone { offset, name }).into(),
        })
    }

    pub fn microseconds(&self) -> i64 {
        self.offset.total() as i64
    }

    fn equals(&self, other: &Value) -> Option<bool> {
        other.exact::<Timezone>().map(|other| *self.offset == *other.offset)
    }
}

fn check_moment(thread: &Thread, method: &str, moment: &Value) -> PyResult<()> {
    if !moment.is_none() && DateTime::of(moment).is_none() {
        bail!(thread, TypeError, "{method}(dt) argument must be a datetime instance or None, not {}", moment.class());
    }
    Ok(())
}

#[methods]
impl Timezone {
    fn __new__(
        _class: &Type,
        thread: &mut Thread,
        #[named] offset: Obj<Delta>,
        #[optional] name: Option<Obj<Str>>,
    ) -> PyResult {
        Timezone::create(thread, offset, name)
    }

    fn __getinitargs__(&self, thread: &mut Thread) -> Value {
        self.name.as_ref().map_or_else(|| thread.value((&self.offset,)), |name| thread.value((&self.offset, name)))
    }

    fn __repr__(this: &Obj<Timezone>, thread: &mut Thread) -> PyResult<String> {
        if this.is(utc(thread)) {
            return Ok("datetime.timezone.utc".into());
        }
        let offset = ops::repr(thread, this.offset.as_value())?;
        Ok(match &this.name {
            Some(name) => format!("datetime.timezone({offset}, {})", ops::repr(thread, name.as_value())?),
            None => format!("datetime.timezone({offset})"),
        })
    }

    fn __str__(&self, thread: &mut Thread) -> Value {
        self.name.as_ref().map(Obj::to_value).unwrap_or_else(|| {
            let mut name = TextBuf::from("UTC");
            format::offset(&mut name, Some(self.microseconds()).filter(|&offset| offset != 0), b":");
            thread.value(name)
        })
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        self.offset.__hash__(thread)
    }

    fn __eq__(&self, value: &Value) -> Value {
        ops::or_not_implemented(self.equals(value))
    }

    fn __ne__(&self, value: &Value) -> Value {
        ops::or_not_implemented(self.equals(value).map(|equal| !equal))
    }

    /// The fixed offset.
    fn utcoffset(&self, thread: &mut Thread, dt: &Value) -> PyResult<Obj<Delta>> {
        check_moment(thread, "utcoffset", dt).map(|()| self.offset.clone())
    }

    /// None, since nothing is known of daylight saving.
    fn dst(&self, thread: &mut Thread, dt: &Value) -> PyResult<()> {
        check_moment(thread, "dst", dt)
    }

    /// The name that the zone was given, or else its offset, as in 'UTC+01:00'.
    fn tzname(&self, thread: &mut Thread, dt: &Value) -> PyResult {
        check_moment(thread, "tzname", dt).map(|()| self.__str__(thread))
    }

    /// The datetime plus the offset.
    fn fromutc(this: &Obj<Timezone>, thread: &mut Thread, dt: &Value) -> PyResult {
        DateTime::shift(thread, moment_in(thread, this.as_value(), dt)?, this.offset.total())
    }
}
