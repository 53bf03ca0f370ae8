//! An argument in the form that C takes.

use super::abi::{self, FfiType};
use crate::instance::Shaped;
use crate::place::Place;
use crate::scalar::Scalar;
use crate::shape::Kind;
use pyvm_vm::prelude::*;
use std::cell::Cell;

/// An argument of a foreign function, as byref() and from_param() give it.
#[class(name = "_ctypes.CArgObject")]
#[derive(Clone)]
pub struct Argument {
    /// `None` for a record, of which `bits` holds the address.
    #[untraced]
    scalar: Option<Scalar>,
    #[untraced]
    pub ffi_type: FfiType,
    bits: Cell<[u64; 4]>,
    /// What it points into.
    pub kept: Value,
}

impl Argument {
    #[inline]
    fn zero(scalar: Scalar, kept: Value) -> Argument {
        Argument { scalar: Some(scalar), ffi_type: abi::scalar_type(scalar), bits: Cell::default(), kept }
    }

    pub fn pointer(target: Place, kept: Value) -> Argument {
        Argument { bits: [target.0 as u64, 0, 0, 0].into(), ..Argument::zero(Scalar::POINTER, kept) }
    }

    #[inline]
    pub fn of_scalar(thread: &mut Thread, scalar: Scalar, value: &Value) -> PyResult<Argument> {
        let argument = Argument::zero(scalar, Value::default());
        let kept = scalar.store(thread, argument.place(), value)?;
        Ok(Argument { kept, ..argument })
    }

    fn of_instance(thread: &Thread, Shaped { data, shape }: Shaped) -> PyResult<Argument> {
        let start = data.range(thread, 0, shape.size)?;
        Ok(match shape.kind {
            Kind::Array { .. } => Argument::pointer(start, data.to_value()),
            Kind::Record { .. } => {
                // The shape owns the description, and another thread could give the instance another class.
                let (ffi_type, kept) = (abi::type_of(thread, &shape)?, thread.value((data, shape)));
                Argument { scalar: None, ffi_type, ..Argument::pointer(start, kept) }
            }
            _ => {
                let argument = Argument::zero(shape.scalar().unwrap_or(Scalar::POINTER), data.to_value());
                argument.place().copy_from(start, shape.size);
                argument
            }
        })
    }

    /// The argument at `index`, where nothing says what type it has but itself.
    pub fn of(thread: &mut Thread, value: &Value, index: usize) -> PyResult<Argument> {
        if let Some(argument) = value.exact::<Argument>() {
            return Ok(Argument::clone(argument));
        } else if let Some(instance) = Shaped::of(value) {
            return Argument::of_instance(thread, instance);
        }
        let code = match value.as_int().map(IntRef::saturate) {
            Some(number) if (i64::MIN.into()..=u64::MAX.into()).contains(&number) => b'i',
            Some(_) => bail!(thread, OverflowError, "int too long to convert"),
            None if value.is_none() || value.downcast::<Bytes>().is_some() => b'z',
            None if value.downcast::<Str>().is_some() => b'Z',
            None => {
                let Some(inner) = ops::lookup_attr(thread, value, name!(thread, "_as_parameter_"))? else {
                    bail!(thread, TypeError, "Don't know how to convert parameter {}", index + 1);
                };
                thread.check_stack()?;
                return std::hint::black_box(Argument::of(thread, &inner, index));
            }
        };
        Argument::of_scalar(thread, Scalar::native(code), value)
    }

    pub fn is_pointer(&self) -> bool {
        self.scalar == Some(Scalar::POINTER)
    }

    /// Where its value is, for as long as it stays where it is.
    #[inline]
    pub fn place(&self) -> Place {
        let bits = Place::of(self.bits.as_ptr());
        if self.scalar.is_some() { bits } else { bits.read() }
    }
}

#[methods]
impl Argument {
    /// The object that this refers to.
    #[getter]
    fn _obj(&self) -> Value {
        self.kept.clone()
    }

    fn __repr__(this: &Obj<Argument>, thread: &mut Thread) -> PyResult<String> {
        let (scalar, place) = (this.scalar.unwrap_or(Scalar::POINTER), this.place());
        let contents = match scalar.code {
            b'c' => match place.read::<u8>() {
                byte @ b' '..=b'~' if !b"\\'".contains(&byte) => format!("('{}')", char::from(byte)),
                byte => format!("('\\x{byte:02x}')"),
            },
            b'P' | b'z' | b'Z' if place.read::<Place>().is_null() => "((nil))".into(),
            b'P' | b'z' | b'Z' => format!("({:#x})", place.read::<usize>()),
            code if scalar.is_integer() || b"fd".contains(&code) => {
                let number = scalar.load(thread, place)?;
                format!("({})", ops::repr(thread, &number)?)
            }
            _ => format!("at {:#x}", this.as_value().id()),
        };
        Ok(format!("<cparam '{}' {contents}>", char::from(scalar.code)))
    }
}
