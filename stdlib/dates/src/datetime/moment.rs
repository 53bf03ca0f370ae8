//! What a `datetime` stands for: its arithmetic, its order, and its place in UTC.

use super::zone::{self, Timezone};
use super::{Date, DateTime, Delta, call_subclass, not_implemented};
use crate::calendar::{Civil, Clock, DAY, EPOCH_ORDINAL, MILLION};
use crate::local;
use pyvm_vm::{comparisons, prelude::*};

/// The seconds of a timestamp, and its microseconds rounded half to even.
pub fn split_timestamp(thread: &mut Thread, timestamp: &Value) -> PyResult<(i64, u32)> {
    let (seconds, microseconds) = match timestamp.as_float() {
        Some(float) if float.is_nan() => bail!(thread, ValueError, "Invalid value NaN (not a number)"),
        Some(float) => (float as i128, (float.fract() * 1e6).round_ties_even() as i64),
        None if !timestamp.class().has_special(thread, Special::Index) => {
            bail!(thread, TypeError, "argument must be int or float, not {}", timestamp.class())
        }
        None => (ops::index(thread, timestamp)?.as_int().map_or(0, IntRef::saturate), 0),
    };
    match i64::try_from(seconds) {
        Err(_) => bail!(thread, OverflowError, "timestamp out of range for platform time_t"),
        Ok(seconds) if seconds.unsigned_abs() / 366 / DAY as u64 > i32::MAX as u64 => {
            Err(local::beyond_calendar(thread))
        }
        Ok(seconds) => Ok((seconds + microseconds.div_euclid(MILLION), microseconds.rem_euclid(MILLION) as u32)),
    }
}

impl Date {
    /// The moment at which a clock has counted `seconds` since 1970.
    pub fn at(thread: &Thread, seconds: i64, microsecond: u32, zone: Option<Value>) -> PyResult<Date> {
        let civil = Civil::from_ordinal(thread, seconds.div_euclid(DAY) + EPOCH_ORDINAL)?;
        Ok(Date { civil, clock: Clock::at(seconds.rem_euclid(DAY) as u32, microsecond), zone })
    }

    /// The seconds since 1970 on this moment's own clock.
    pub fn seconds(&self) -> i64 {
        (self.civil.ordinal() - EPOCH_ORDINAL) * DAY + self.clock.seconds()
    }

    pub fn microseconds(&self) -> i64 {
        self.seconds() * MILLION + i64::from(self.clock.microsecond)
    }

    #[inline]
    pub fn shifted(&self, thread: &Thread, microseconds: i128, zone: Option<Value>) -> PyResult<Date> {
        let total = microseconds.clamp(-1 << 62, 1 << 62) as i64 + self.clock.microseconds();
        let (days, rest) = (total.div_euclid(DAY * MILLION), total.rem_euclid(DAY * MILLION));
        let clock = Clock::at((rest / MILLION) as u32, (rest % MILLION) as u32);
        Ok(Date { civil: self.civil.plus_days(thread, days)?, clock, zone })
    }

    /// The offset from UTC that this moment would have on the given side of a fold.
    pub fn offset_with_fold(this: &Obj<Date>, thread: &mut Thread, fold: bool) -> PyResult<Option<i64>> {
        if fold == this.clock.fold || this.zone.as_ref().is_none_or(|zone| zone.class().is::<Timezone>()) {
            return zone::offset(thread, &this.zone, this.as_value());
        }
        let twin = Date { civil: this.civil, clock: Clock { fold, ..this.clock }, zone: this.zone.clone() };
        let twin = thread.make_as(this.as_value().class(), twin);
        zone::offset(thread, &this.zone, twin.as_value())
    }
}

impl DateTime {
    #[inline]
    pub fn of(value: &Value) -> Option<&Obj<Date>> {
        value.downcast().filter(|_| value.class().is::<DateTime>() || value.is_instance::<DateTime>())
    }

    #[inline]
    pub fn create(thread: &mut Thread, class: &Type, moment: Date) -> PyResult {
        if class.is::<DateTime>() {
            return Ok(thread.make_as(class, moment).into());
        }
        let Date { civil, clock, zone } = moment;
        let numbers = [&[civil.year.into(), civil.month.into(), civil.day.into()][..], &clock.parts()].concat();
        call_subclass(thread, class, &numbers, Some(zone.unwrap_or_default()), clock.fold)
    }

    pub fn shift(thread: &mut Thread, this: &Obj<Date>, microseconds: i128) -> PyResult {
        DateTime::create(thread, this.as_value().class(), this.shifted(thread, microseconds, this.zone.clone())?)
    }

    /// The moment of a timestamp in `zone`, or with none on the local clock.
    pub(super) fn from_utc(
        thread: &mut Thread,
        class: &Type,
        (seconds, microsecond): (i64, u32),
        zone: &Value,
    ) -> PyResult {
        if zone::checked(thread, zone)?.is_some() {
            return DateTime::localize(
                thread,
                class,
                Date::at(thread, seconds, microsecond, Some(zone.clone()))?,
                zone,
            );
        }
        let (seconds, fold) = local::from_utc_with_fold(thread, seconds)?;
        let mut moment = Date::at(thread, seconds, microsecond, None)?;
        moment.clock.fold = fold;
        DateTime::create(thread, class, moment)
    }

    /// `zone.fromutc(moment)`
    pub(super) fn localize(thread: &mut Thread, class: &Type, moment: Date, zone: &Value) -> PyResult {
        if let Some(fixed) = zone.exact::<Timezone>() {
            return DateTime::create(
                thread,
                class,
                moment.shifted(thread, fixed.microseconds().into(), Some(zone.clone()))?,
            );
        }
        let moment = DateTime::create(thread, class, moment)?;
        ops::call_method(thread, zone, name!(thread, "fromutc"), [&moment])
    }

    /// How far the clock of `this` is ahead of that of `other`. `None` if only one of them is aware.
    #[inline]
    pub(super) fn lead(thread: &mut Thread, this: &Obj<Date>, other: &Obj<Date>) -> PyResult<Option<i64>> {
        if zone::are_same(&this.zone, &other.zone) {
            return Ok(Some(0));
        }
        let ours = zone::offset(thread, &this.zone, this.as_value())?;
        let theirs = zone::offset(thread, &other.zone, other.as_value())?;
        Ok((ours.is_some() == theirs.is_some()).then(|| ours.unwrap_or(0) - theirs.unwrap_or(0)))
    }
}

/// The system's time zone as it is at `utc`.
pub fn local_zone(thread: &mut Thread, utc: i64) -> PyResult {
    let (offset, name) = local::zone_at(thread, utc)?;
    let (offset, name) = (thread.make(Delta::small(offset * MILLION)), name.map(|name| thread.str(&name)));
    Timezone::create(thread, offset, name)
}

/// Whether the moment is in a fold or a gap. It then equals none in another zone, so that it can have a hash.
fn is_ambiguous(thread: &mut Thread, moment: &Obj<Date>) -> PyResult<bool> {
    Ok(Date::offset_with_fold(moment, thread, false)? != Date::offset_with_fold(moment, thread, true)?)
}

/// A number that orders the moments of one clock, and needs no arithmetic on the calendar.
#[inline(always)]
fn rank(&Date { civil, clock, .. }: &Date) -> u64 {
    let day = u64::from(civil.year) << 9 | u64::from(civil.month) << 5 | u64::from(civil.day);
    let second = u64::from(clock.hour) << 12 | u64::from(clock.minute) << 6 | u64::from(clock.second);
    day << 37 | second << 20 | u64::from(clock.microsecond)
}

#[inline(always)]
fn compare(thread: &mut Thread, op: CompareOp, this: &Obj<Date>, other: &Value) -> PyResult {
    let Some(other) = DateTime::of(other) else { return not_implemented() };
    if zone::are_same(&this.zone, &other.zone) {
        return Ok(Value::from_bool(ops::holds(op, rank(this).cmp(&rank(other)))));
    }
    compare_across_zones(thread, op, this, other)
}

fn compare_across_zones(thread: &mut Thread, op: CompareOp, this: &Obj<Date>, other: &Obj<Date>) -> PyResult {
    let order =
        DateTime::lead(thread, this, other)?.map(|lead| (this.microseconds() - lead).cmp(&other.microseconds()));
    Ok(Value::from_bool(match (op, order) {
        (CompareOp::Eq | CompareOp::Ne, _) => {
            let is_equal = order.is_some_and(|order| order.is_eq())
                && !is_ambiguous(thread, this)?
                && !is_ambiguous(thread, other)?;
            is_equal == (op == CompareOp::Eq)
        }
        (_, Some(order)) => ops::holds(op, order),
        (_, None) => bail!(thread, TypeError, "can't compare offset-naive and offset-aware datetimes"),
    }))
}

comparisons!(DateTime, &Obj<Date>, compare);
