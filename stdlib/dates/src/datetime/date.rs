//! `date`.

use super::parse::Iso;
use super::{DateTime, Delta, call_subclass, format, moment, not_implemented, pickled};
use crate::calendar::{Civil, Clock, DAY, EPOCH_ORDINAL};
use crate::local;
use pyvm_text::TextBuf;
use pyvm_vm::types::dict::Table;
use pyvm_vm::{comparisons, prelude::*};

/// A year, month and day of the Gregorian calendar.
#[class(name = "datetime.date", subclassable, groups = [comparisons], setup = add_limits)]
pub struct Date {
    #[untraced]
    pub civil: Civil,
    /// Midnight, unless this is a `datetime`.
    #[untraced]
    pub clock: Clock,
    pub zone: Option<Value>,
}

fn add_limits(thread: &Thread, names: &mut Table) {
    names.define(thread, "min", thread.make(Date::from(Civil::FIRST)));
    names.define(thread, "max", thread.make(Date::from(Civil::LAST)));
    names.define(thread, "resolution", Delta { days: 1, ..Delta::default() });
}

impl From<Civil> for Date {
    fn from(civil: Civil) -> Date {
        Date { civil, clock: Clock::default(), zone: None }
    }
}

impl Date {
    fn create(thread: &mut Thread, class: &Type, civil: Civil) -> PyResult {
        if class.is::<Date>() || class.is::<DateTime>() {
            return Ok(thread.make_as(class, Date::from(civil)).into());
        }
        call_subclass(thread, class, &[civil.year.into(), civil.month.into(), civil.day.into()], None, false)
    }

    /// The value, if it is a `date` and not a `datetime`.
    fn plain(value: &Value) -> Option<&Obj<Date>> {
        value.exact().or_else(|| value.downcast().filter(|_| !value.is_instance::<DateTime>()))
    }

    fn plus_days(this: &Obj<Date>, thread: &mut Thread, days: i64) -> PyResult {
        Date::create(thread, this.as_value().class(), this.civil.plus_days(thread, days)?)
    }
}

/// The day that a constructor is given.
#[inline]
pub fn given_day(thread: &mut Thread, year: &Value, month: Option<&Value>, day: Option<&Value>) -> PyResult<[i32; 3]> {
    let mut required = |value: Option<&Value>, name: &str, position: u8| match value {
        Some(value) => value.to::<i32>(thread),
        None => bail!(thread, TypeError, "function missing required argument '{name}' (pos {position})"),
    };
    Ok([required(Some(year), "year", 1)?, required(month, "month", 2)?, required(day, "day", 3)?])
}

impl Civil {
    /// Only the month has been checked. As in CPython, the rest is taken on trust, and no value of it is unsafe.
    pub(super) fn unpickle(state: &[u8]) -> Civil {
        Civil { year: u16::from_be_bytes([state[0], state[1]]), month: state[2] & 0x7f, day: state[3] }
    }

    pub(super) fn pickle(self) -> [u8; 4] {
        [(self.year >> 8) as u8, self.year as u8, self.month, self.day]
    }

    pub(super) fn replaced(self, thread: &Thread, [year, month, day]: [Option<i32>; 3]) -> PyResult<Civil> {
        let year = year.map_or(self.year.into(), i64::from);
        Civil::checked(thread, year, month.unwrap_or(self.month.into()), day.unwrap_or(self.day.into()))
    }
}

fn compare(_: &mut Thread, op: CompareOp, this: &Value, other: &Value) -> PyResult {
    let pair = Date::plain(this).zip(Date::plain(other));
    Ok(ops::or_not_implemented(pair.map(|(this, other)| ops::holds(op, this.civil.cmp(&other.civil)))))
}

comparisons!(Date, &Value, compare);

#[methods]
impl Date {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named] year: &Value,
        #[optional] month: Option<&Value>,
        #[optional] day: Option<&Value>,
    ) -> PyResult<Obj<Date>> {
        if month.is_none()
            && let Some(state) = pickled::<4>(thread, year, "date", |state| (1..=12).contains(&state[2]))?
        {
            return Ok(thread.make_as(class, Civil::unpickle(&state).into()));
        }
        let [year, month, day] = given_day(thread, year, month, day)?;
        Ok(thread.make_as(class, Civil::checked(thread, year.into(), month, day)?.into()))
    }

    /// The local date now.
    #[classmethod]
    fn today(class: &Type, thread: &mut Thread) -> PyResult {
        let time = thread.import_from("time", "time")?;
        let now = ops::call(thread, &time, [])?;
        ops::call_method(thread, &class.to_value(), name!(thread, "fromtimestamp"), [&now])
    }

    /// The local date so many seconds after the start of 1970 in UTC.
    #[classmethod]
    fn fromtimestamp(class: &Type, thread: &mut Thread, timestamp: &Value) -> PyResult {
        let floored = timestamp.as_float().map(|float| thread.value(float.floor()));
        let (seconds, _) = moment::split_timestamp(thread, floored.as_ref().unwrap_or(timestamp))?;
        let day = local::from_utc(thread, seconds)?.div_euclid(DAY) + EPOCH_ORDINAL;
        Date::create(thread, class, Civil::from_ordinal(thread, day)?)
    }

    /// The day with this number, where 0001-01-01 is 1.
    #[classmethod]
    fn fromordinal(class: &Type, thread: &mut Thread, ordinal: i32) -> PyResult {
        if ordinal < 1 {
            bail!(thread, ValueError, "ordinal must be >= 1");
        }
        Date::create(thread, class, Civil::from_ordinal(thread, ordinal.into())?)
    }

    /// The date that a string gives in a format of ISO 8601.
    #[classmethod]
    fn fromisoformat(class: &Type, thread: &mut Thread, string: Iso) -> PyResult {
        string.date(thread).and_then(|civil| Date::create(thread, class, civil))
    }

    /// The date with this ISO year, week and weekday.
    #[classmethod]
    fn fromisocalendar(
        class: &Type,
        thread: &mut Thread,
        #[named] year: ClampedIndex,
        week: ClampedIndex,
        day: ClampedIndex,
    ) -> PyResult {
        let [Ok(year), Ok(week), Ok(day)] = [year, week, day].map(|part| i32::try_from(part.0)) else {
            bail!(thread, ValueError, "ISO calendar component out of range");
        };
        Date::create(thread, class, Civil::from_iso_week(thread, year, week, day)?)
    }

    /// The date that a string gives, read as time.strptime() reads it.
    #[classmethod]
    fn strptime(class: &Type, thread: &mut Thread, string: &Obj<Str>, format: &Obj<Str>) -> PyResult {
        super::strptime(thread, "_strptime_datetime_date", class, string, format)
    }

    #[getter]
    fn year(&self) -> u16 {
        self.civil.year
    }

    #[getter]
    fn month(&self) -> u8 {
        self.civil.month
    }

    #[getter]
    fn day(&self) -> u8 {
        self.civil.day
    }

    /// The number of the day, where 0001-01-01 is 1.
    fn toordinal(&self) -> i64 {
        self.civil.ordinal()
    }

    /// The day of the week, from 0 for Monday to 6 for Sunday.
    fn weekday(&self) -> i32 {
        self.civil.weekday()
    }

    /// The day of the week, from 1 for Monday to 7 for Sunday.
    fn isoweekday(&self) -> i32 {
        self.civil.weekday() + 1
    }

    /// The ISO year, week and weekday.
    fn isocalendar(&self, thread: &mut Thread) -> Obj<Tuple> {
        Tuple::collect_as(thread, IsoCalendarDate::class(), self.civil.iso_week().into_iter().map(Value::from_i32))
    }

    /// The date as YYYY-MM-DD.
    fn isoformat(&self) -> TextBuf {
        let mut out = TextBuf::new();
        format::iso_date(&mut out, self.civil);
        out
    }

    /// Text such as 'Wed Dec  4 20:30:40 2002'.
    fn ctime(&self) -> String {
        format::ctime(self.civil, self.clock)
    }

    /// The format, with each directive replaced by a field.
    fn strftime(this: &Obj<Date>, thread: &mut Thread, #[named] format: &Str) -> PyResult {
        let moment = this.as_value();
        let is_subclass = !moment.class().is::<Date>() && !moment.class().is::<DateTime>();
        let fields =
            is_subclass.then(|| ops::call_method(thread, moment, name!(thread, "timetuple"), [])).transpose()?;
        format::Subject { civil: this.civil, clock: this.clock, zone: &this.zone, moment, fields }
            .strftime(thread, format)
    }

    /// The date as a time.struct_time.
    fn timetuple(&self, thread: &mut Thread) -> PyResult {
        format::time_tuple(thread, self.civil, Clock::default(), -1)
    }

    /// A date with the given fields changed.
    fn replace(
        this: &Obj<Date>,
        thread: &mut Thread,
        #[named]
        #[optional]
        year: Option<i32>,
        #[optional] month: Option<i32>,
        #[optional] day: Option<i32>,
    ) -> PyResult {
        Date::create(thread, this.as_value().class(), this.civil.replaced(thread, [year, month, day])?)
    }

    fn __replace__(this: &Value, thread: &mut Thread, args: Args) -> PyResult {
        super::replace::<Date>(thread, this, args)
    }

    fn __repr__(this: &Obj<Date>) -> String {
        let Civil { year, month, day } = this.civil;
        format!("{}({year}, {month}, {day})", this.as_value().class())
    }

    fn __str__(this: &Value, thread: &mut Thread) -> PyResult {
        ops::call_method(thread, this, name!(thread, "isoformat"), [])
    }

    fn __format__(this: &Value, thread: &mut Thread, format_spec: &Obj<Str>) -> PyResult {
        format::by_spec(thread, this, format_spec)
    }

    fn __hash__(&self) -> i64 {
        Str::hash_units(&self.civil.pickle())
    }

    fn __reduce__(this: &Obj<Date>, thread: &mut Thread) -> Value {
        thread.value((this.as_value().class(), (&this.civil.pickle()[..],)))
    }

    fn __add__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        match (Date::plain(this), value.downcast::<Delta>()) {
            (Some(this), Some(delta)) => Date::plus_days(this, thread, delta.days.into()),
            _ => not_implemented(),
        }
    }

    fn __radd__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        Date::__add__(this, thread, value)
    }

    fn __sub__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        match (Date::plain(this), value.downcast::<Delta>(), Date::plain(value)) {
            (Some(this), Some(delta), _) => Date::plus_days(this, thread, -i64::from(delta.days)),
            (Some(this), _, Some(other)) => {
                Ok(thread
                    .value(Delta { days: (this.civil.ordinal() - other.civil.ordinal()) as i32, ..Delta::default() }))
            }
            _ => not_implemented(),
        }
    }
}

/// An ISO year, week and weekday.
#[class(name = "datetime.IsoCalendarDate", base = Tuple, payload = Tuple, sequence)]
struct IsoCalendarDate;

#[methods]
impl IsoCalendarDate {
    fn __new__(class: &Type, thread: &mut Thread, #[named] year: i32, week: i32, weekday: i32) -> Obj<Tuple> {
        Tuple::collect_as(thread, class, [year, week, weekday].into_iter().map(Value::from_i32))
    }

    #[getter]
    fn year(this: &Tuple) -> Option<Value> {
        this.first().cloned()
    }

    #[getter]
    fn week(this: &Tuple) -> Option<Value> {
        this.get(1).cloned()
    }

    #[getter]
    fn weekday(this: &Tuple) -> Option<Value> {
        this.get(2).cloned()
    }

    fn __repr__(this: &Tuple) -> String {
        let [year, week, weekday] = [0, 1, 2].map(|index| this.get(index).and_then(Value::as_small_int).unwrap_or(0));
        format!("datetime.IsoCalendarDate(year={year}, week={week}, weekday={weekday})")
    }

    fn __reduce__(this: &Tuple, thread: &mut Thread) -> Value {
        thread.value((Tuple::class(), (Tuple::from_slice(thread, this),)))
    }
}
