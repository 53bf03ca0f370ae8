//! `Context`: its settings, and the signalling of conditions.

use crate::number::{Limits, MAX_EXPONENT, MAX_PRECISION, Number, Operation, Rounding, Status};
use crate::{Decimal, convert, signals, state};
use pyvm_vm::prelude::*;
use std::cell::{Cell, OnceCell};

/// In the order of [`Rounding`].
pub const ROUNDINGS: [(&str, Rounding); 8] = [
    ("ROUND_UP", Rounding::Up),
    ("ROUND_DOWN", Rounding::Down),
    ("ROUND_CEILING", Rounding::Ceiling),
    ("ROUND_FLOOR", Rounding::Floor),
    ("ROUND_HALF_UP", Rounding::HalfUp),
    ("ROUND_HALF_DOWN", Rounding::HalfDown),
    ("ROUND_HALF_EVEN", Rounding::HalfEven),
    ("ROUND_05UP", Rounding::ZeroFiveUp),
];

impl FromValue<'_> for Rounding {
    fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        ROUNDINGS.iter().find(|(name, _)| value.is_text(name)).map(|&(_, rounding)| rounding).ok_or_else(|| {
            let names = "ROUND_CEILING, ROUND_FLOOR, ROUND_UP, ROUND_DOWN,\n   \
                ROUND_HALF_UP, ROUND_HALF_DOWN, ROUND_HALF_EVEN,\n   ROUND_05UP";
            raise!(thread, TypeError, "valid values for rounding are:\n  [{names}]")
        })
    }
}

/// The precision, rounding and range of exponents for arithmetic. Its flags record the conditions that have arisen,
/// and its traps say which of them raise an exception.
///
/// ```text
/// >>> Context(prec=3).divide(2, 3)
/// Decimal('0.667')
/// ```
#[class(name = "decimal.Context", subclassable, groups = [arithmetic, queries])]
pub struct Context {
    pub limits: Cell<Limits>,
    pub flags: Cell<Status>,
    pub traps: Cell<Status>,
    /// Whether an exponent is written with `E`.
    pub is_capital: Cell<bool>,
    /// The mappings that show the flags and the traps, once they have been asked for.
    views: (OnceCell<Value>, OnceCell<Value>),
}

fn within(thread: &mut Thread, value: &Value, range: std::ops::RangeInclusive<i64>, complaint: &str) -> PyResult<i64> {
    if value.as_int().is_none() {
        bail!(thread, TypeError, "an integer is required");
    }
    Some(value.to::<isize>(thread)? as i64)
        .filter(|value| range.contains(value))
        .ok_or_else(|| raise!(thread, ValueError, "{complaint}"))
}

impl Clone for Context {
    fn clone(&self) -> Context {
        Context {
            flags: self.flags.clone(),
            is_capital: self.is_capital.clone(),
            ..Context::new(self.limits.get(), self.traps.get())
        }
    }
}

impl Context {
    fn view(this: &Obj<Context>, thread: &mut Thread, is_traps: bool) -> PyResult {
        let (signals, known) = (&state(thread)?.signals, if is_traps { &this.views.1 } else { &this.views.0 });
        Ok(known.get_or_init(|| signals.view(thread, this.clone(), is_traps).into()).clone())
    }

    pub fn new(limits: Limits, traps: Status) -> Context {
        Context {
            limits: Cell::new(limits),
            flags: Cell::default(),
            traps: Cell::new(traps),
            is_capital: Cell::new(true),
            views: Default::default(),
        }
    }

    /// The default, basic and extended contexts.
    pub fn templates() -> [Context; 3] {
        let limits = Limits { precision: 9, least_exponent: -999_999, most_exponent: 999_999, ..Limits::WIDEST };
        let errors = Status::ANY_INVALID | Status::DIVISION_BY_ZERO | Status::OVERFLOW;
        [
            Context::new(Limits { precision: 28, ..limits }, errors),
            Context::new(Limits { rounding: Rounding::HalfUp, ..limits }, errors | Status::UNDERFLOW | Status::CLAMPED),
            Context::new(limits, Status::empty()),
        ]
    }

    /// Records conditions, and raises if any is trapped.
    #[inline]
    pub fn signal(&self, thread: &mut Thread, status: Status) -> PyResult<()> {
        self.flags.update(|flags| flags | (status - Status::TOO_LONG));
        if status.intersects(self.traps.get() | Status::TOO_LONG) { Err(self.trap(thread, status)) } else { Ok(()) }
    }

    #[cold]
    fn trap(&self, thread: &mut Thread, status: Status) -> Raised {
        if status.contains(Status::TOO_LONG) {
            return thread.raise_with::<exc::MemoryError>(&[]);
        }
        state(thread).map_or_else(|raised| raised, |state| state.signals.raise(thread, status & self.traps.get()))
    }

    /// Carries out an operation under these settings, and makes its result a `Decimal`.
    #[inline]
    pub fn run(&self, thread: &mut Thread, compute: impl FnOnce(&mut Operation) -> Number) -> PyResult {
        let mut operation = Operation::new(self.limits.get());
        let number = compute(&mut operation);
        self.signal(thread, operation.status).map(|()| thread.value(number))
    }

    /// Changes the settings that are given, which are in the order of the constructor's.
    pub fn configure(&self, thread: &mut Thread, settings: [Option<&Value>; 8]) -> PyResult<()> {
        type Setter = fn(&Context, &mut Thread, &Value) -> PyResult<()>;
        let setters: [Setter; 6] =
            [Self::set_prec, Self::set_rounding, Self::set_least, Self::set_most, Self::set_capitals, Self::set_clamp];
        setters
            .into_iter()
            .zip(settings)
            .try_for_each(|(set, value)| value.map_or(Ok(()), |value| set(self, thread, value)))?;
        for (status, value) in [(&self.traps, settings[7]), (&self.flags, settings[6])] {
            match value.map(|value| value.downcast::<List>().ok_or(value)) {
                Some(Ok(list)) => status.set(state(thread)?.signals.read_list(thread, list)?),
                Some(Err(mapping)) => status.set(state(thread)?.signals.read_mapping(thread, mapping)?),
                None => {}
            }
        }
        Ok(())
    }

    fn change(&self, change: impl FnOnce(&mut Limits)) {
        let mut limits = self.limits.get();
        change(&mut limits);
        self.limits.set(limits);
    }
}

#[methods]
impl Context {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> PyResult<Obj<Context>> {
        let default = Context::clone(&state(thread)?.templates[0]);
        Ok(thread.make_as(class, default))
    }

    #[allow(clippy::too_many_arguments, non_snake_case)]
    fn __init__(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(None)]
        prec: Option<&Value>,
        #[default(None)] rounding: Option<&Value>,
        #[default(None)] Emin: Option<&Value>,
        #[default(None)] Emax: Option<&Value>,
        #[default(None)] capitals: Option<&Value>,
        #[default(None)] clamp: Option<&Value>,
        #[default(None)] flags: Option<&Value>,
        #[default(None)] traps: Option<&Value>,
    ) -> PyResult<()> {
        self.configure(thread, [prec, rounding, Emin, Emax, capitals, clamp, flags, traps])
    }

    #[getter]
    fn prec(&self) -> i64 {
        self.limits.get().precision
    }

    #[setter]
    fn set_prec(&self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        within(thread, value, 1..=MAX_PRECISION, "valid range for prec is [1, MAX_PREC]")
            .map(|value| self.change(|limits| limits.precision = value))
    }

    #[getter]
    #[name("Emin")]
    fn least(&self) -> i64 {
        self.limits.get().least_exponent
    }

    #[setter]
    #[name("Emin")]
    fn set_least(&self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        within(thread, value, -MAX_EXPONENT..=0, "valid range for Emin is [MIN_EMIN, 0]")
            .map(|value| self.change(|limits| limits.least_exponent = value))
    }

    #[getter]
    #[name("Emax")]
    fn most(&self) -> i64 {
        self.limits.get().most_exponent
    }

    #[setter]
    #[name("Emax")]
    fn set_most(&self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        within(thread, value, 0..=MAX_EXPONENT, "valid range for Emax is [0, MAX_EMAX]")
            .map(|value| self.change(|limits| limits.most_exponent = value))
    }

    #[getter]
    fn rounding(&self, thread: &mut Thread) -> Obj<Str> {
        thread.intern(ROUNDINGS[self.limits.get().rounding as usize].0)
    }

    #[setter]
    fn set_rounding(&self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        value.to(thread).map(|rounding| self.change(|limits| limits.rounding = rounding))
    }

    #[getter]
    fn capitals(&self) -> u8 {
        self.is_capital.get().into()
    }

    #[setter]
    fn set_capitals(&self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        within(thread, value, 0..=1, "valid values for capitals are 0 or 1")
            .map(|value| self.is_capital.set(value == 1))
    }

    #[getter]
    fn clamp(&self) -> u8 {
        self.limits.get().clamps.into()
    }

    #[setter]
    fn set_clamp(&self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        within(thread, value, 0..=1, "valid values for clamp are 0 or 1")
            .map(|value| self.change(|limits| limits.clamps = value == 1))
    }

    #[getter]
    fn flags(this: &Obj<Context>, thread: &mut Thread) -> PyResult {
        Context::view(this, thread, false)
    }

    #[setter]
    fn set_flags(&self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        state(thread)?.signals.read_mapping(thread, value).map(|flags| self.flags.set(flags))
    }

    #[getter]
    fn traps(this: &Obj<Context>, thread: &mut Thread) -> PyResult {
        Context::view(this, thread, true)
    }

    #[setter]
    fn set_traps(&self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        state(thread)?.signals.read_mapping(thread, value).map(|traps| self.traps.set(traps))
    }

    fn __delattr__(&self, thread: &mut Thread, _name: &Value) -> PyResult<()> {
        bail!(thread, AttributeError, "context attributes cannot be deleted")
    }

    /// The exponent of the smallest subnormal number: Emin - prec + 1.
    #[name("Etiny")]
    fn tiny(&self) -> i64 {
        self.limits.get().tiny()
    }

    /// The exponent of the largest number: Emax - prec + 1.
    #[name("Etop")]
    fn top(&self) -> i64 {
        self.limits.get().top()
    }

    /// Forget the conditions that have arisen.
    fn clear_flags(&self) {
        self.flags.take();
    }

    /// Let no condition raise an exception.
    fn clear_traps(&self) {
        self.traps.take();
    }

    /// A context with the same settings and flags.
    pub fn copy(&self, thread: &mut Thread) -> Obj<Context> {
        thread.make(self.clone())
    }

    fn __copy__(&self, thread: &mut Thread) -> Obj<Context> {
        self.copy(thread)
    }

    fn __reduce__(this: &Obj<Context>, thread: &mut Thread) -> PyResult<(Value, Obj<Tuple>)> {
        let (signals, rounding) = (&state(thread)?.signals, this.rounding(thread));
        let [flags, traps] = [&this.flags, &this.traps].map(|status| thread.value(signals.list(status.get())));
        let numbers = [this.prec(), this.least(), this.most(), this.capitals().into(), this.clamp().into()];
        let [precision, least, most, capitals, clamp] = numbers.map(|number| thread.value(number));
        Ok((
            this.as_value().class().to_value(),
            Tuple::new(thread, [precision, rounding.into(), least, most, capitals, clamp, flags, traps]),
        ))
    }

    fn __repr__(&self, thread: &mut Thread) -> String {
        let (precision, rounding, least, most) = (self.prec(), self.rounding(thread), self.least(), self.most());
        let (capitals, clamp, flags, traps) =
            (self.capitals(), self.clamp(), signals::show(self.flags.get()), signals::show(self.traps.get()));
        format!(
            "Context(prec={precision}, rounding={rounding}, Emin={least}, Emax={most}, capitals={capitals}, \
             clamp={clamp}, flags=[{flags}], traps=[{traps}])"
        )
    }

    /// A Decimal that is rounded by this context. Text may have no spaces or underscores.
    #[signature("($self, num='0', /)")]
    fn create_decimal(&self, thread: &mut Thread, #[default("0".into_value(thread))] num: Value) -> PyResult {
        let number = convert::read(thread, &num, self, false)?;
        self.run(thread, |operation| {
            let room = operation.limits.precision - i64::from(operation.limits.clamps);
            match number.filter(|number| !number.is_nan() || number.digits.is_zero() || number.digits.len() <= room) {
                Some(number) => operation.fit(number),
                None => operation.fail(Status::CONVERSION_SYNTAX),
            }
        })
    }

    /// The value of a float or an int, rounded by this context.
    fn create_decimal_from_float(&self, thread: &mut Thread, f: &Value) -> PyResult {
        let number = convert::read_real(thread, f)?;
        self.run(thread, |operation| operation.fit(number))
    }

    fn _apply(&self, thread: &mut Thread, x: convert::Operand) -> PyResult {
        self.run(thread, |operation| operation.fit(x.clone()))
    }

    /// The base, which is 10.
    fn radix(&self) -> Number {
        10.into()
    }

    /// The number itself, as every Decimal is canonical.
    fn canonical(&self, x: Obj<Decimal>) -> Obj<Decimal> {
        x
    }

    /// True, as every Decimal is canonical.
    fn is_canonical(&self, _x: &Decimal) -> bool {
        true
    }
}
