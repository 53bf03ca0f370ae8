//! `timedelta`.

use super::not_implemented;
use crate::calendar::{DAY, MILLION};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive};
use pyvm_vm::types::dict::Table;
use pyvm_vm::{comparisons, prelude::*};

const MOST_DAYS: i64 = 999_999_999;

/// The span between two dates or times. It is the sum of its arguments, which may be floats and may be negative.
#[class(name = "datetime.timedelta", subclassable, groups = [comparisons], setup = add_limits)]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Delta {
    pub days: i32,
    pub seconds: u32,
    pub microseconds: u32,
}

fn add_limits(thread: &Thread, names: &mut Table) {
    names.define(thread, "min", Delta { days: -MOST_DAYS as i32, ..Delta::default() });
    names.define(thread, "max", Delta { days: MOST_DAYS as i32, seconds: DAY as u32 - 1, microseconds: 999_999 });
    names.define(thread, "resolution", Delta::small(1));
}

impl IntoValue for Delta {
    fn into_value(self, thread: &Thread) -> Value {
        thread.make(self).into()
    }
}

fn too_large(thread: &Thread) -> Raised {
    raise!(thread, OverflowError, "Python int too large to convert to C int")
}

/// The quotient, rounded half to even. The divisor is not zero.
fn nearest<T: Integer + Signed + Clone>(dividend: T, divisor: T) -> T {
    let (quotient, remainder) = dividend.div_mod_floor(&divisor);
    match remainder.abs().cmp(&(divisor - remainder).abs()) {
        order if order.is_gt() || order.is_eq() && quotient.is_odd() => quotient + T::one(),
        _ => quotient,
    }
}

impl Delta {
    /// Any `i64` of microseconds is within range.
    pub fn small(microseconds: i64) -> Delta {
        let (seconds, microseconds) = (microseconds.div_euclid(MILLION), microseconds.rem_euclid(MILLION) as u32);
        Delta { days: seconds.div_euclid(DAY) as i32, seconds: seconds.rem_euclid(DAY) as u32, microseconds }
    }

    fn checked(thread: &Thread, microseconds: i128) -> PyResult<Delta> {
        if let Ok(small) = i64::try_from(microseconds) {
            return Ok(Delta::small(small));
        }
        let (days, rest) = microseconds.div_mod_floor(&(DAY * MILLION).into());
        match i32::try_from(days) {
            Ok(days) if i64::from(days).abs() <= MOST_DAYS => Ok(Delta { days, ..Delta::small(rest as i64) }),
            Ok(days) => bail!(thread, OverflowError, "days={days}; must have magnitude <= {MOST_DAYS}"),
            Err(_) => Err(too_large(thread)),
        }
    }

    fn make(thread: &Thread, microseconds: i128) -> PyResult {
        Delta::checked(thread, microseconds).map(|delta| thread.value(delta))
    }

    pub fn whole_seconds(self) -> i64 {
        i64::from(self.days) * DAY + i64::from(self.seconds)
    }

    pub fn total(self) -> i128 {
        i128::from(self.whole_seconds()) * i128::from(MILLION) + i128::from(self.microseconds)
    }

    /// This span times an int or a float, or with `divide` over it, to the nearest microsecond.
    fn scale(self, thread: &mut Thread, factor: &Value, divide: bool) -> PyResult {
        let mut ratio = match (factor.as_small_int(), factor.as_int()) {
            (Some(small), _) if !divide => return Delta::make(thread, self.total().saturating_mul(small.into())),
            (Some(small), _) if small != 0 => return Delta::make(thread, nearest(self.total(), small.into())),
            (_, Some(int)) => [int.to_big().into_owned(), 1.into()],
            _ if factor.as_float().is_some() => integer_ratio(thread, factor)?,
            _ => return not_implemented(),
        };
        if divide {
            ratio.reverse();
        }
        let [numerator, denominator] = ratio;
        if denominator == BigInt::ZERO {
            bail!(thread, ZeroDivisionError, "division by zero");
        }
        let scaled = nearest(numerator * self.total(), denominator);
        Delta::make(thread, scaled.to_i128().ok_or_else(|| too_large(thread))?)
    }

    fn divide(self, thread: &Thread, divisor: i128) -> PyResult<(i128, i128)> {
        if divisor == 0 {
            bail!(thread, ZeroDivisionError, "division by zero");
        }
        Ok(self.total().div_mod_floor(&divisor))
    }

    fn parts(self) -> (i32, u32, u32) {
        (self.days, self.seconds, self.microseconds)
    }
}

fn integer_ratio(thread: &mut Thread, float: &Value) -> PyResult<[BigInt; 2]> {
    let ratio = ops::call_method(thread, float, name!(thread, "as_integer_ratio"), [])?;
    match ratio.downcast::<Tuple>().map(|pair| pair.items()) {
        Some([numerator, denominator]) => {
            Ok([numerator.to::<IntRef>(thread)?, denominator.to(thread)?].map(|int| int.to_big().into_owned()))
        }
        Some(_) => bail!(thread, ValueError, "as_integer_ratio() must return a 2-tuple"),
        None => {
            let class = ratio.class();
            bail!(thread, TypeError, "unexpected return type from as_integer_ratio(): expected tuple, not '{class}'")
        }
    }
}

/// Microseconds being added up, with the fractions kept apart so that they are rounded once.
#[derive(Default)]
struct Sum {
    whole: i128,
    fraction: f64,
}

impl Sum {
    #[inline]
    fn add(&mut self, thread: &Thread, unit: &str, size: i64, count: &Value) -> PyResult<()> {
        match count.as_small_int() {
            Some(small) => self.whole = self.whole.saturating_add(i128::from(small) * i128::from(size)),
            None => self.add_other(thread, unit, size, count)?,
        }
        Ok(())
    }

    fn add_other(&mut self, thread: &Thread, unit: &str, size: i64, count: &Value) -> PyResult<()> {
        let (whole, rest) = match (count.as_int(), count.as_float()) {
            (Some(int), _) => (int.saturate(), 0.0),
            (_, Some(float)) => (Int::truncate(thread, float)?.as_int().map_or(0, IntRef::saturate), float.fract()),
            _ => bail!(thread, TypeError, "unsupported type for timedelta {unit} component: {}", count.class()),
        };
        let (whole, rest) = (whole.checked_mul(size.into()).ok_or_else(|| too_large(thread))?, rest * size as f64);
        self.whole = self.whole.saturating_add(whole).saturating_add((rest as i64).into());
        self.fraction += rest.fract();
        Ok(())
    }

    fn rounded(self) -> i128 {
        if self.fraction == 0.0 {
            return self.whole;
        }
        let parity = (self.whole & 1) as i64 as f64;
        let is_tie = self.fraction.fract().abs() == 0.5;
        let carry = if is_tie { (self.fraction + parity).round_ties_even() - parity } else { self.fraction.round() };
        self.whole.saturating_add((carry as i64).into())
    }
}

fn compare(_: &mut Thread, op: CompareOp, this: &Delta, other: &Value) -> PyResult {
    Ok(ops::or_not_implemented(other.downcast::<Delta>().map(|other| ops::holds(op, this.cmp(other)))))
}

comparisons!(Delta, &Delta, compare);

#[methods]
impl Delta {
    #[allow(clippy::too_many_arguments)]
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named]
        #[optional]
        days: Option<&Value>,
        #[optional] seconds: Option<&Value>,
        #[optional] microseconds: Option<&Value>,
        #[optional] milliseconds: Option<&Value>,
        #[optional] minutes: Option<&Value>,
        #[optional] hours: Option<&Value>,
        #[optional] weeks: Option<&Value>,
    ) -> PyResult<Obj<Delta>> {
        let mut sum = Sum::default();
        for (unit, size, count) in [
            ("microseconds", 1, microseconds),
            ("milliseconds", 1000, milliseconds),
            ("seconds", MILLION, seconds),
            ("minutes", 60 * MILLION, minutes),
            ("hours", 3600 * MILLION, hours),
            ("days", DAY * MILLION, days),
            ("weeks", 7 * DAY * MILLION, weeks),
        ] {
            count.map_or(Ok(()), |count| sum.add(thread, unit, size, count))?;
        }
        Ok(thread.make_as(class, Delta::checked(thread, sum.rounded())?))
    }

    fn __repr__(this: &Obj<Delta>) -> String {
        let parts = [("days", this.days), ("seconds", this.seconds as i32), ("microseconds", this.microseconds as i32)];
        let shown: Vec<_> =
            parts.iter().filter(|part| part.1 != 0).map(|(unit, count)| format!("{unit}={count}")).collect();
        format!("{}({})", this.as_value().class(), if shown.is_empty() { "0".into() } else { shown.join(", ") })
    }

    fn __str__(&self) -> String {
        let days = match self.days {
            0 => String::new(),
            days => format!("{days} day{}, ", if days.abs() == 1 { "" } else { "s" }),
        };
        let fraction = if self.microseconds == 0 { String::new() } else { format!(".{:06}", self.microseconds) };
        format!("{days}{}:{:02}:{:02}{fraction}", self.seconds / 3600, self.seconds / 60 % 60, self.seconds % 60)
    }

    pub fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        let parts = thread.value(self.parts());
        ops::hash(thread, &parts)
    }

    fn __bool__(&self) -> bool {
        *self != Delta::default()
    }

    fn __reduce__(this: &Obj<Delta>) -> (Value, (i32, u32, u32)) {
        (this.as_value().class().to_value(), this.parts())
    }

    #[member]
    fn days(&self) -> i32 {
        self.days
    }

    #[member]
    fn seconds(&self) -> u32 {
        self.seconds
    }

    #[member]
    fn microseconds(&self) -> u32 {
        self.microseconds
    }

    /// The whole span in seconds.
    fn total_seconds(&self, thread: &mut Thread) -> PyResult {
        ratio(thread, self.total(), MILLION.into())
    }

    fn __pos__(&self) -> Delta {
        *self
    }

    fn __neg__(&self, thread: &mut Thread) -> PyResult {
        Delta::make(thread, -self.total())
    }

    fn __abs__(&self, thread: &mut Thread) -> PyResult {
        Delta::make(thread, self.total().abs())
    }

    fn __add__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        with_delta(value, |other| Delta::make(thread, self.total() + other))
    }

    fn __radd__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        self.__add__(thread, value)
    }

    fn __sub__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        with_delta(value, |other| Delta::make(thread, self.total() - other))
    }

    fn __rsub__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        with_delta(value, |other| Delta::make(thread, other - self.total()))
    }

    fn __mul__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        self.scale(thread, value, false)
    }

    fn __rmul__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        self.scale(thread, value, false)
    }

    fn __truediv__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        match value.downcast::<Delta>() {
            Some(other) => ratio(thread, self.total(), other.total()),
            None => self.scale(thread, value, true),
        }
    }

    fn __floordiv__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        match value.as_int() {
            Some(int) => Delta::make(thread, self.divide(thread, int.saturate())?.0),
            None => with_delta(value, |other| Ok(thread.value(self.divide(thread, other)?.0))),
        }
    }

    fn __mod__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        with_delta(value, |other| Delta::make(thread, self.divide(thread, other)?.1))
    }

    fn __divmod__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        with_delta(value, |other| {
            let (quotient, remainder) = self.divide(thread, other)?;
            Ok(thread.value((quotient, Delta::make(thread, remainder)?)))
        })
    }
}

/// The correctly rounded quotient.
pub fn ratio(thread: &mut Thread, dividend: i128, divisor: i128) -> PyResult {
    let (dividend, divisor) = (thread.value(dividend), thread.value(divisor));
    ops::binary(thread, BinaryOp::TrueDivide, &dividend, &divisor)
}

/// Applies an operator to the microseconds of `operand`, if it is a `timedelta`.
fn with_delta(operand: &Value, operate: impl FnOnce(i128) -> PyResult) -> PyResult {
    operand.downcast::<Delta>().map_or_else(not_implemented, |other| operate(other.total()))
}
