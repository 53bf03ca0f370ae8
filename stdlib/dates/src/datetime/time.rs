//! `time`.

use super::parse::Iso;
use super::{Delta, call_subclass, format, hash_in_utc, not_implemented, pickled, zone};
use crate::calendar::{Civil, Clock};
use pyvm_text::TextBuf;
use pyvm_vm::codecs::Label;
use pyvm_vm::types::dict::Table;
use pyvm_vm::{comparisons, prelude::*};

/// A time of day, in a time zone or in none.
#[class(name = "datetime.time", subclassable, groups = [comparisons], setup = add_limits)]
pub struct Time {
    #[untraced]
    pub clock: Clock,
    pub zone: Option<Value>,
}

fn add_limits(thread: &Thread, names: &mut Table) {
    names.define(thread, "min", thread.make(Time { clock: Clock::default(), zone: None }));
    names.define(thread, "max", thread.make(Time { clock: Clock::LAST, zone: None }));
    names.define(thread, "resolution", Delta::small(1));
}

impl Clock {
    pub(super) fn unpickle(state: &[u8], fold: bool) -> Clock {
        let microsecond = u32::from_be_bytes([0, state[3], state[4], state[5]]);
        Clock { hour: state[0] & 0x7f, minute: state[1], second: state[2], fold, microsecond }
    }

    pub(super) fn pickle(self) -> [u8; 6] {
        let [_, high, middle, low] = self.microsecond.to_be_bytes();
        [self.hour, self.minute, self.second, high, middle, low]
    }
}

/// A constructor's optional field.
#[inline]
pub fn given(thread: &mut Thread, field: Option<&Value>) -> PyResult<i32> {
    field.map_or(Ok(0), |field| field.to(thread))
}

impl Time {
    fn create(thread: &mut Thread, class: &Type, clock: Clock, zone: Option<Value>) -> PyResult {
        if class.is::<Time>() {
            return Ok(thread.make(Time { clock, zone }).into());
        }
        call_subclass(thread, class, &clock.parts(), Some(zone.unwrap_or_default()), clock.fold)
    }

    fn offset(&self, thread: &mut Thread) -> PyResult<Option<i64>> {
        zone::offset(thread, &self.zone, Value::none())
    }
}

fn compare(thread: &mut Thread, op: CompareOp, this: &Time, other: &Value) -> PyResult {
    let Some(other) = other.downcast::<Time>() else { return not_implemented() };
    let is_same_zone = zone::are_same(&this.zone, &other.zone);
    let lead = match if is_same_zone { (None, None) } else { (this.offset(thread)?, other.offset(thread)?) } {
        (None, None) => 0,
        (Some(ours), Some(theirs)) => ours - theirs,
        _ if matches!(op, CompareOp::Eq | CompareOp::Ne) => return Ok(Value::from_bool(op == CompareOp::Ne)),
        _ => bail!(thread, TypeError, "can't compare offset-naive and offset-aware times"),
    };
    Ok(Value::from_bool(ops::holds(op, (this.clock.microseconds() - lead).cmp(&other.clock.microseconds()))))
}

comparisons!(Time, &Time, compare);

#[methods]
impl Time {
    #[allow(clippy::too_many_arguments)]
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named]
        #[optional]
        hour: Option<&Value>,
        #[optional] minute: Option<&Value>,
        #[default(0)] second: i32,
        #[default(0)] microsecond: i32,
        #[default(Value::none())] tzinfo: &Value,
        #[keyword]
        #[default(0)]
        fold: i32,
    ) -> PyResult<Obj<Time>> {
        if let Some(first) = hour
            && let Some(state) = pickled::<6>(thread, first, "time", |state| state[0] & 0x7f < 24)?
        {
            let clock = Clock::unpickle(&state, state[0] > 0x7f);
            return Ok(thread.make_as(class, Time { clock, zone: zone::unpickled(thread, minute)? }));
        }
        let parts = [given(thread, hour)?, given(thread, minute)?, second, microsecond];
        Ok(thread
            .make_as(class, Time { clock: Clock::checked(thread, parts, fold)?, zone: zone::checked(thread, tzinfo)? }))
    }

    /// The time that a string gives in a format of ISO 8601.
    #[classmethod]
    fn fromisoformat(class: &Type, thread: &mut Thread, string: Iso) -> PyResult {
        string.time(thread).and_then(|(clock, zone)| Time::create(thread, class, clock, zone))
    }

    /// The time that a string gives, read as time.strptime() reads it.
    #[classmethod]
    fn strptime(class: &Type, thread: &mut Thread, string: &Obj<Str>, format: &Obj<Str>) -> PyResult {
        super::strptime(thread, "_strptime_datetime_time", class, string, format)
    }

    #[getter]
    fn hour(&self) -> u8 {
        self.clock.hour
    }

    #[getter]
    fn minute(&self) -> u8 {
        self.clock.minute
    }

    #[getter]
    fn second(&self) -> u8 {
        self.clock.second
    }

    #[getter]
    fn microsecond(&self) -> u32 {
        self.clock.microsecond
    }

    #[getter]
    fn fold(&self) -> u8 {
        self.clock.fold.into()
    }

    #[getter]
    fn tzinfo(&self) -> Option<Value> {
        self.zone.clone()
    }

    /// How far the zone is east of UTC, or None.
    fn utcoffset(&self, thread: &mut Thread) -> PyResult<Option<Obj<Delta>>> {
        zone::ask(thread, &self.zone, name!(thread, "utcoffset"), Value::none())
    }

    /// How much of the offset is daylight saving, or None.
    fn dst(&self, thread: &mut Thread) -> PyResult<Option<Obj<Delta>>> {
        zone::ask(thread, &self.zone, name!(thread, "dst"), Value::none())
    }

    /// The zone's name, or None.
    fn tzname(&self, thread: &mut Thread) -> PyResult<Option<Obj<Str>>> {
        zone::name(thread, &self.zone, Value::none())
    }

    /// The time as HH:MM:SS.ffffff+HH:MM. timespec names the last unit to show.
    fn isoformat(
        &self,
        thread: &mut Thread,
        #[named]
        #[default("auto".into())]
        timespec: Label,
    ) -> PyResult<TextBuf> {
        let mut out = TextBuf::new();
        format::iso_time(thread, &mut out, self.clock, &timespec)?;
        format::offset(&mut out, self.offset(thread)?, b":");
        Ok(out)
    }

    /// The format, with each directive replaced by a field. The date is 1900-01-01.
    fn strftime(&self, thread: &mut Thread, #[named] format: &Str) -> PyResult {
        let civil = Civil { year: 1900, ..Civil::FIRST };
        format::Subject { civil, clock: self.clock, zone: &self.zone, moment: Value::none(), fields: None }
            .strftime(thread, format)
    }

    /// A time with the given fields changed.
    #[allow(clippy::too_many_arguments)]
    fn replace(
        this: &Obj<Time>,
        thread: &mut Thread,
        #[named]
        #[optional]
        hour: Option<i32>,
        #[optional] minute: Option<i32>,
        #[optional] second: Option<i32>,
        #[optional] microsecond: Option<i32>,
        #[optional] tzinfo: Option<&Value>,
        #[keyword]
        #[optional]
        fold: Option<i32>,
    ) -> PyResult {
        let clock = this.clock.replaced(thread, [hour, minute, second, microsecond], fold)?;
        let zone = tzinfo.map_or_else(|| Ok(this.zone.clone()), |zone| zone::checked(thread, zone))?;
        Time::create(thread, this.as_value().class(), clock, zone)
    }

    fn __replace__(this: &Value, thread: &mut Thread, args: Args) -> PyResult {
        super::replace::<Time>(thread, this, args)
    }

    fn __repr__(this: &Obj<Time>, thread: &mut Thread) -> PyResult<String> {
        let (clock, zone) = (format::clock_arguments(this.clock), format::zone_argument(thread, &this.zone)?);
        Ok(format!("{}({clock}{zone}{})", this.as_value().class(), if this.clock.fold { ", fold=1" } else { "" }))
    }

    fn __str__(this: &Value, thread: &mut Thread) -> PyResult {
        ops::call_method(thread, this, name!(thread, "isoformat"), [])
    }

    fn __format__(this: &Value, thread: &mut Thread, format_spec: &Obj<Str>) -> PyResult {
        format::by_spec(thread, this, format_spec)
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        Ok(match self.offset(thread)? {
            Some(offset) => hash_in_utc(self.clock.microseconds() - offset),
            None => Str::hash_units(&self.clock.pickle()),
        })
    }

    fn __reduce_ex__(this: &Obj<Time>, thread: &mut Thread, protocol: i32) -> Value {
        let mut state = this.clock.pickle();
        state[0] |= u8::from(this.clock.fold && protocol > 3) << 7;
        super::reduce(thread, this.as_value(), &state, &this.zone)
    }

    fn __reduce__(this: &Obj<Time>, thread: &mut Thread) -> Value {
        Time::__reduce_ex__(this, thread, 2)
    }
}
