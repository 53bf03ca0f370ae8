//! The methods of `complex`.

use super::Complex;
use crate::prelude::*;
use crate::types::float::compare_to_int;
use crate::types::number::{self, operators};
use pyvm_text::TextBuf;
use pyvm_text::number::{complex_repr, hash_complex, parse_complex};

impl Complex {
    /// The result of `value.__complex__()`. `None` if it has no such method.
    fn by_method(thread: &mut Thread, value: &Value) -> PyResult<Option<Complex>> {
        let Some(result) = ops::call_class_method(thread, name!(thread, "__complex__"), value, [])? else {
            return Ok(None);
        };
        let Some(complex) = result.downcast::<Complex>() else {
            bail!(thread, TypeError, "__complex__ returned non-complex (type {})", result.class());
        };
        if !result.class().is::<Complex>() {
            ops::warn_of_subclass(thread, "__complex__", "complex", &result)?;
        }
        Ok(Some(**complex))
    }

    /// The value of any number.
    pub fn of_number(thread: &mut Thread, value: &Value) -> PyResult<Complex> {
        if let Some(complex) = value.downcast::<Complex>() {
            return Ok(**complex);
        }
        Complex::by_method(thread, value)?.map_or_else(|| ops::to_float(thread, value).map(Complex::from), Ok)
    }

    /// `complex(value)`
    fn convert(thread: &mut Thread, value: &Value) -> PyResult<Complex> {
        if value.is_instance::<Str>()
            && let Some((re, im)) = crate::types::number::parse(thread, value, |text, _| parse_complex(text))?
        {
            return Ok(Complex { re, im });
        }
        match Complex::by_method(thread, value)? {
            Some(complex) => Ok(complex),
            None if Float::is_convertible(thread, value) => ops::to_float(thread, value).map(Complex::from),
            None => bail!(thread, TypeError, "complex() argument must be a string or a number, not {}", value.class()),
        }
    }

    /// The constructor's argument `name`: its real part, and the imaginary part that it should not have.
    fn part(thread: &mut Thread, name: &str, value: &Value) -> PyResult<(f64, Option<f64>)> {
        let complex = match name {
            "real" => Complex::by_method(thread, value)?,
            _ => value.downcast::<Complex>().map(|complex| **complex),
        };
        if !Float::is_convertible(thread, value) {
            let message = format!("complex() argument '{name}' must be a real number, not {}", value.class());
            match complex {
                Some(_) => thread.warn::<exc::DeprecationWarning>(1, &message)?,
                None => bail!(thread, TypeError, "{message}"),
            }
        }
        complex.map_or_else(|| Ok((Float::convert(thread, value)?, None)), |Complex { re, im }| Ok((re, Some(im))))
    }

    fn from_parts(thread: &mut Thread, real: Option<&Value>, imag: Option<&Value>) -> PyResult<Complex> {
        let (re, extra_im) = real.map_or(Ok((0.0, None)), |real| Complex::part(thread, "real", real))?;
        let Some(imag) = imag else { return Ok(Complex::new(re, extra_im.unwrap_or(0.0))) };
        let (im, extra_re) = Complex::part(thread, "imag", imag)?;
        Ok(Complex::new(extra_re.map_or(re, |extra| re - extra), extra_im.map_or(im, |extra| im + extra)))
    }

    fn equals(&self, other: &Value) -> Option<bool> {
        (other.downcast::<Complex>().map(|other| *self == **other))
            .or_else(|| other.as_float().map(|real| *self == real.into()))
            .or_else(|| {
                other
                    .as_int()
                    .map(|int| self.im == 0.0 && compare_to_int(self.re, int).is_some_and(|order| order.is_eq()))
            })
    }
}

fn power(thread: &mut Thread, base: &Value, exponent: &Value, modulus: Option<&Value>) -> PyResult {
    match Complex::binary(thread, BinaryOp::Power, base, exponent)? {
        result if modulus.is_none() || result.is_not_implemented() => Ok(result),
        _ => bail!(thread, ValueError, "complex modulo"),
    }
}

fn exact(thread: &Thread, this: &Obj<Complex>) -> Value {
    if this.as_value().class().is::<Complex>() { this.to_value() } else { thread.value(**this) }
}

operators!(Complex, Complex::binary;
    __add__ __radd__ Add, __sub__ __rsub__ Subtract, __mul__ __rmul__ Multiply, __truediv__ __rtruediv__ TrueDivide
);

#[methods]
impl Complex {
    #[signature("($type, /, real=0, imag=0)")]
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult {
        let complex = match (args.values, args.names) {
            ([value], None) if class.is::<Complex>() && value.class().is::<Complex>() => return Ok(value.clone()),
            ([value], None) => Complex::convert(thread, value)?,
            _ => {
                let given = args.counted(thread, "complex", 0..=2)?;
                let mut parts = [given.first(), given.get(1)];
                for (name, value) in args.keywords() {
                    match ["real", "imag"].iter().position(|known| name.as_value().is_text(known)) {
                        Some(index) if parts[index].is_none() => parts[index] = Some(value),
                        Some(index) => bail!(
                            thread,
                            TypeError,
                            "argument for complex() given by name ('{name}') and position ({})",
                            index + 1
                        ),
                        None => bail!(thread, TypeError, "complex() got an unexpected keyword argument '{name}'"),
                    }
                }
                Complex::from_parts(thread, parts[0], parts[1])?
            }
        };
        Ok(thread.make_as(class, complex).into())
    }

    fn __repr__(&self) -> TextBuf {
        let mut out = TextBuf::new();
        complex_repr(self.re, self.im, &mut out);
        out
    }

    fn __format__(this: &Obj<Complex>, thread: &mut Thread, format_spec: &Str) -> PyResult {
        number::format(thread, this.as_value(), format_spec, &|spec, context, out| {
            spec.format_complex(this.re, this.im, context, out)
        })
    }

    fn __hash__(this: &Obj<Complex>) -> i64 {
        hash_complex(this.re, this.im, ops::identity_hash(this.as_value()))
    }

    fn __eq__(&self, value: &Value) -> Value {
        ops::or_not_implemented(self.equals(value))
    }

    fn __ne__(&self, value: &Value) -> Value {
        ops::or_not_implemented(self.equals(value).map(|equal| !equal))
    }

    fn __bool__(&self) -> bool {
        *self != 0.0.into()
    }

    fn __complex__(this: &Obj<Complex>, thread: &mut Thread) -> Value {
        exact(thread, this)
    }

    fn __pos__(this: &Obj<Complex>, thread: &mut Thread) -> Value {
        exact(thread, this)
    }

    fn __neg__(&self) -> Complex {
        self.map(|part| -part)
    }

    fn __abs__(&self, thread: &mut Thread) -> PyResult<f64> {
        match self.re.hypot(self.im) {
            f64::INFINITY if self.is_finite() => bail!(thread, OverflowError, "absolute value too large"),
            magnitude => Ok(magnitude),
        }
    }

    fn __pow__(this: &Value, thread: &mut Thread, value: &Value, #[default(None)] r#mod: Option<&Value>) -> PyResult {
        power(thread, this, value, r#mod)
    }

    fn __rpow__(this: &Value, thread: &mut Thread, value: &Value, #[default(None)] r#mod: Option<&Value>) -> PyResult {
        power(thread, value, this, r#mod)
    }

    fn __getnewargs__(&self) -> (f64, f64) {
        (self.re, self.im)
    }

    #[member]
    fn real(&self) -> f64 {
        self.re
    }

    #[member]
    fn imag(&self) -> f64 {
        self.im
    }

    /// The number with its imaginary part negated.
    fn conjugate(&self) -> Complex {
        self.conjugated()
    }

    /// Any number as a complex one. Unlike the constructor, this takes no text.
    #[classmethod]
    fn from_number(class: &Type, thread: &mut Thread, number: &Value) -> PyResult {
        let complex = match number.class().is::<Complex>() {
            true => number.clone(),
            false => Complex::of_number(thread, number).map(|complex| thread.value(complex))?,
        };
        number::convert_to(thread, class, complex)
    }
}
