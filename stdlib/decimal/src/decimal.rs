//! `Decimal`: making one, comparing it and converting it.

use crate::convert::{self, Operand};
use crate::current::{current, given};
use crate::number::{Digits, HUGE_EXPONENT, Kind, Limits, Number, Operation, Rounding, Short, Status};
use crate::state;
use num_integer::Integer;
use num_traits::ToPrimitive;
use pyvm_text::Text;
use pyvm_text::number::{HASH_INFINITY, HASH_MODULUS};
use pyvm_vm::types::Complex;
use pyvm_vm::{comparisons, prelude::*};
use std::cell::Cell;

/// A decimal floating-point number, made exactly from an int, a float, a string or a (sign, digits, exponent) tuple.
#[class(name = "decimal.Decimal", subclassable, groups = [comparisons, operators, arithmetic, queries])]
pub struct Decimal {
    #[untraced]
    pub number: Number,
    /// -1 until it is known.
    hash: Cell<i64>,
}

impl From<Number> for Decimal {
    #[inline]
    fn from(number: Number) -> Decimal {
        Decimal { number, hash: Cell::new(-1) }
    }
}

/// Two numbers that compare as `this` and `other` do. `None` if they cannot be compared.
#[cold]
fn comparable(
    thread: &mut Thread,
    this: &Number,
    other: &Value,
    is_equality: bool,
) -> PyResult<Option<(Number, Number)>> {
    let complex = other.downcast::<Complex>().filter(|complex| is_equality && complex.im == 0.0);
    if let Some(float) = other.as_float().or(complex.map(|complex| complex.re)) {
        match current(thread)? {
            context if is_equality => context.flags.update(|flags| flags | Status::FLOAT_OPERATION),
            context => context.signal(thread, Status::FLOAT_OPERATION)?,
        }
        return Ok(Some((this.clone(), Number::from_float(float))));
    }
    let rational = &state(thread)?.rational;
    if !ops::is_instance(thread, other, rational)? {
        return Ok(None);
    }
    let numerator = ops::get_attr(thread, other, name!(thread, "numerator"))?;
    let denominator = ops::get_attr(thread, other, name!(thread, "denominator"))?;
    let digits = this.digits.times(&denominator.to::<Operand>(thread)?.digits);
    Ok(Some((Number { digits, ..this.clone() }, numerator.to::<Operand>(thread)?.clone())))
}

fn compare_numbers(thread: &mut Thread, op: CompareOp, this: &Number, other: &Number) -> PyResult {
    if !this.is_nan() && !other.is_nan() {
        return Ok(Value::from_bool(ops::holds(op, this.order(other))));
    }
    if !matches!(op, CompareOp::Eq | CompareOp::Ne) || [this.kind, other.kind].contains(&Kind::SignalingNan) {
        current(thread)?.signal(thread, Status::INVALID)?;
    }
    Ok(Value::from_bool(op == CompareOp::Ne))
}

fn compare(thread: &mut Thread, op: CompareOp, this: &Decimal, other: &Value) -> PyResult {
    if let Some(other) = Operand::of(other) {
        return compare_numbers(thread, op, &this.number, &other);
    }
    match comparable(thread, &this.number, other, matches!(op, CompareOp::Eq | CompareOp::Ne))? {
        Some((this, other)) => compare_numbers(thread, op, &this, &other),
        None => Ok(Value::not_implemented().clone()),
    }
}

comparisons!(Decimal, &Decimal, compare);

/// The magnitude of a finite number, modulo the prime by which all numbers hash.
fn residue(number: &Number) -> i64 {
    const MODULUS: u128 = HASH_MODULUS as u128;
    const TENTH: u128 = 2_075_258_708_292_324_556;
    let mut residue = number
        .digits
        .small()
        .map_or_else(|| (&*number.digits.big() % MODULUS).to_u128().unwrap_or(0), |small| small % MODULUS);
    let (mut factor, mut count) = (if number.exponent < 0 { TENTH } else { 10 }, number.exponent.unsigned_abs());
    while count > 0 {
        if count & 1 == 1 {
            residue = residue * factor % MODULUS;
        }
        (factor, count) = (factor * factor % MODULUS, count >> 1);
    }
    residue as i64
}

fn construct_as(thread: &mut Thread, class: &Type, number: Number) -> PyResult {
    let exact = thread.value(number);
    if class.is::<Decimal>() { Ok(exact) } else { ops::call(thread, &class.to_value(), [&exact]) }
}

impl Decimal {
    fn spell(&self, thread: &mut Thread) -> PyResult<Obj<Str>> {
        if let Some(text) = Short::of(&self.number).and_then(|short| Str::if_ascii(thread, short.spell(&mut [0; 24])?))
        {
            return Ok(text);
        }
        let has_exponent = self.number.exponent > 0 || self.number.adjusted() < -6;
        let is_capital = !has_exponent || current(thread)?.is_capital.get();
        Ok(Str::new(thread, Text::Latin1(&self.number.spell(is_capital, false))))
    }
}

#[methods]
impl Decimal {
    #[signature("($type, /, value='0', context=None)")]
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named]
        #[optional]
        value: Option<&Value>,
        #[default(None)] context: Option<&Value>,
    ) -> PyResult {
        let context = given(thread, context)?;
        let number = match value {
            Some(value) if class.is::<Decimal>() && value.class().is::<Decimal>() => return Ok(value.clone()),
            Some(value) => convert::read(thread, value, &context, true)?,
            None => Some(0.into()),
        };
        let is_in_range = |number: &Number| {
            number.exponent >= Limits::WIDEST.tiny() && number.adjusted() <= Limits::WIDEST.most_exponent
        };
        let number = match number {
            Some(number) if is_in_range(&number) => number,
            Some(_) => context.signal(thread, Status::INVALID).map(|()| Number::NAN)?,
            None => context.signal(thread, Status::CONVERSION_SYNTAX).map(|()| Number::NAN)?,
        };
        Ok(thread.make_as(class, Decimal::from(number)).into())
    }

    /// The exact value of a float or an int.
    #[classmethod]
    fn from_float(class: &Type, thread: &mut Thread, f: &Value) -> PyResult {
        construct_as(thread, class, convert::read_real(thread, f)?)
    }

    /// The exact value of a float, an int or a Decimal.
    #[classmethod]
    fn from_number(class: &Type, thread: &mut Thread, number: &Value) -> PyResult {
        match number.as_float() {
            _ if class.is::<Decimal>() && number.class().is::<Decimal>() => Ok(number.clone()),
            Some(float) => construct_as(thread, class, Number::from_float(float)),
            None => number.to::<Operand>(thread).and_then(|number| construct_as(thread, class, number.clone())),
        }
    }

    fn __str__(&self, thread: &mut Thread) -> PyResult<Obj<Str>> {
        self.spell(thread)
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        Ok(format!("Decimal('{}')", self.spell(thread)?))
    }

    fn __format__(&self, thread: &mut Thread, format_spec: &Str, #[optional] conventions: Option<&Dict>) -> PyResult {
        crate::format::format(thread, &self.number, format_spec, conventions)
    }

    fn __hash__(this: &Obj<Decimal>, thread: &mut Thread) -> PyResult<i64> {
        if this.hash.get() == -1 {
            let magnitude = match this.number.kind {
                Kind::Finite => residue(&this.number),
                Kind::Infinite => HASH_INFINITY,
                Kind::Nan => return Ok(ops::identity_hash(this.as_value())),
                Kind::SignalingNan => bail!(thread, TypeError, "Cannot hash a signaling NaN value"),
            };
            this.hash.set(if this.number.is_negative { -magnitude - i64::from(magnitude == 1) } else { magnitude });
        }
        Ok(this.hash.get())
    }

    fn __bool__(&self) -> bool {
        !self.number.is_zero()
    }

    fn __int__(&self, thread: &mut Thread) -> PyResult {
        convert::to_int(thread, &self.number, Rounding::Down)
    }

    fn __trunc__(&self, thread: &mut Thread) -> PyResult {
        self.__int__(thread)
    }

    fn __floor__(&self, thread: &mut Thread) -> PyResult {
        convert::to_int(thread, &self.number, Rounding::Floor)
    }

    fn __ceil__(&self, thread: &mut Thread) -> PyResult {
        convert::to_int(thread, &self.number, Rounding::Ceiling)
    }

    fn __round__(&self, thread: &mut Thread, #[optional] ndigits: Option<&Value>) -> PyResult {
        let places: i64 = match ndigits {
            None => return convert::to_int(thread, &self.number, Rounding::HalfEven),
            Some(places) if places.as_int().is_none() => bail!(thread, TypeError, "optional arg must be an integer"),
            Some(places) => places.to(thread)?,
        };
        let model = Number::zero(false, -places.clamp(-HUGE_EXPONENT, HUGE_EXPONENT));
        current(thread)?.run(thread, |operation: &mut Operation| operation.quantize(&self.number, &model))
    }

    fn __float__(&self, thread: &mut Thread) -> PyResult<f64> {
        match self.number.kind {
            Kind::SignalingNan => bail!(thread, ValueError, "cannot convert signaling NaN to float"),
            Kind::Nan => Ok(if self.number.is_negative { -f64::NAN } else { f64::NAN }),
            _ => Ok(String::from_utf8_lossy(&self.number.spell(true, false)).parse().unwrap_or(f64::NAN)),
        }
    }

    fn __complex__(&self, thread: &mut Thread) -> PyResult<Complex> {
        self.__float__(thread).map(Complex::from)
    }

    fn __copy__(this: Value) -> Value {
        this
    }

    fn __deepcopy__(this: Value, _memo: &Value) -> Value {
        this
    }

    fn __reduce__(this: &Obj<Decimal>, thread: &mut Thread) -> PyResult<(Value, (Obj<Str>,))> {
        Ok((this.as_value().class().to_value(), (this.spell(thread)?,)))
    }

    fn __sizeof__(&self) -> usize {
        let limbs =
            if self.number.digits.small().is_some() { 0 } else { self.number.digits.big().iter_u64_digits().len() };
        size_of::<pyvm_vm::value::Static<Decimal>>() + limbs * size_of::<u64>()
    }

    #[getter]
    fn real(this: Value) -> Value {
        this
    }

    #[getter]
    fn imag(&self) -> Number {
        0.into()
    }

    /// The number itself.
    fn conjugate(this: Value) -> Value {
        this
    }

    /// The number itself, as every Decimal is canonical.
    fn canonical(this: Value) -> Value {
        this
    }

    /// True, as every Decimal is canonical.
    fn is_canonical(&self) -> bool {
        true
    }

    /// The base, which is 10.
    fn radix(&self) -> Number {
        10.into()
    }

    /// The power of ten of the first digit.
    fn adjusted(&self) -> i64 {
        if self.number.is_finite() { self.number.adjusted() } else { 0 }
    }

    /// The sign, digits and exponent.
    fn as_tuple(&self, thread: &mut Thread) -> PyResult {
        let number = &self.number;
        let digits =
            if number.is_nan() && number.digits.is_zero() { Default::default() } else { number.digits.spell() };
        let digits = Tuple::collect(thread, digits.iter().map(|digit| thread.value(digit - b'0')));
        let exponent = match number.kind {
            Kind::Finite => thread.value(number.exponent),
            Kind::Infinite => thread.value("F"),
            Kind::Nan => thread.value("n"),
            Kind::SignalingNan => thread.value("N"),
        };
        let class = &state(thread)?.tuple_class;
        ops::call(thread, class, [&Value::from_i32(number.is_negative.into()), digits.as_value(), &exponent])
    }

    /// The numerator and the positive denominator of the fraction in lowest terms that has this value.
    fn as_integer_ratio(&self, thread: &mut Thread) -> PyResult<(Value, Value)> {
        let number = &self.number;
        convert::check_finite(thread, number, "integer ratio")?;
        if number.exponent >= 0 || number.is_zero() {
            return Ok((self.__int__(thread)?, Value::from_i32(1)));
        }
        let power = Number::finite(false, Digits::ONE, -number.exponent).whole_digits();
        let power = power.ok_or_else(|| thread.raise_with::<exc::MemoryError>(&[]))?;
        let common = match number.digits.small().zip(power.small()) {
            Some((digits, power)) => digits.gcd(&power).into(),
            None => power.div_rem(&number.digits).1.big().gcd(&number.digits.big()).into(),
        };
        let reduced =
            |is_negative, digits: &Digits| convert::signed_int(thread, is_negative, &digits.div_rem(&common).0);
        Ok((reduced(number.is_negative, &number.digits), reduced(false, &power)))
    }
}
