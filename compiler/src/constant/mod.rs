//! Values known at compile time.

pub mod fold;
pub mod literal;

use bumpalo::Bump;
use num_bigint::BigInt;
use pyvm_opcodes::Constant;

/// A constant. Two are equal only if they have the same type and bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value<'a> {
    None,
    Ellipsis,
    Bool(bool),
    Int(i64),
    BigInt(&'a [u8]),
    Float(u64),
    Complex(u64, u64),
    Str(&'a [u8]),
    Bytes(&'a [u8]),
    Tuple(&'a [Value<'a>]),
    FrozenSet(&'a [Value<'a>]),
    Slice(&'a [Value<'a>; 3]),
}

impl<'a> Value<'a> {
    pub fn text(text: &'a str) -> Self {
        Value::Str(text.as_bytes())
    }

    pub fn count(count: usize) -> Self {
        Value::Int(count as i64)
    }

    pub fn float(float: f64) -> Self {
        Value::Float(float.to_bits())
    }

    pub fn complex(real: f64, imaginary: f64) -> Self {
        Value::Complex(real.to_bits(), imaginary.to_bits())
    }

    pub fn integer(arena: &'a Bump, integer: &BigInt) -> Self {
        i64::try_from(integer)
            .map_or_else(|_| Value::BigInt(arena.alloc_slice_copy(&integer.to_signed_bytes_le())), Value::Int)
    }

    /// A tuple of strings.
    pub fn names(arena: &'a Bump, names: impl ExactSizeIterator<Item = &'a str>) -> Self {
        Value::Tuple(arena.alloc_slice_fill_iter(names.map(Value::text)))
    }

    pub fn is_true(self) -> bool {
        match self {
            Value::None => false,
            Value::Ellipsis | Value::BigInt(_) | Value::Slice(_) => true,
            Value::Bool(truth) => truth,
            Value::Int(int) => int != 0,
            Value::Float(bits) => f64::from_bits(bits) != 0.0,
            Value::Complex(real, imaginary) => Value::Float(real).is_true() || Value::Float(imaginary).is_true(),
            Value::Str(bytes) | Value::Bytes(bytes) => !bytes.is_empty(),
            Value::Tuple(items) | Value::FrozenSet(items) => !items.is_empty(),
        }
    }

    pub fn type_name(self) -> &'static str {
        match self {
            Value::None => "NoneType",
            Value::Ellipsis => "ellipsis",
            Value::Bool(_) => "bool",
            Value::Int(_) | Value::BigInt(_) => "int",
            Value::Float(_) => "float",
            Value::Complex(..) => "complex",
            Value::Str(_) => "str",
            Value::Bytes(_) => "bytes",
            Value::Tuple(_) => "tuple",
            Value::FrozenSet(_) => "frozenset",
            Value::Slice(_) => "slice",
        }
    }

    /// The one value that stands for all the numbers equal to this one.
    pub fn canonical(self) -> Self {
        match self {
            Value::Bool(truth) => Value::Int(truth.into()),
            Value::Complex(real, imaginary) if !Value::Float(imaginary).is_true() => Value::Float(real).canonical(),
            Value::Float(bits) => {
                let float = f64::from_bits(bits);
                if float.fract() == 0.0 && float.abs() < i64::MAX as f64 { Value::Int(float as i64) } else { self }
            }
            _ => self,
        }
    }

    pub fn to_constant(self) -> Constant<'a> {
        let all = |items: &[Value<'a>]| items.iter().map(|item| item.to_constant()).collect();
        match self {
            Value::None => Constant::None,
            Value::Ellipsis => Constant::Ellipsis,
            Value::Bool(truth) => Constant::Bool(truth),
            Value::Int(int) => Constant::Int(int),
            Value::BigInt(bytes) => Constant::BigInt(bytes.into()),
            Value::Float(bits) => Constant::Float(f64::from_bits(bits)),
            Value::Complex(real, imaginary) => Constant::Complex(f64::from_bits(real), f64::from_bits(imaginary)),
            Value::Str(bytes) => Constant::Str(bytes.into()),
            Value::Bytes(bytes) => Constant::Bytes(bytes.into()),
            Value::Tuple(items) => Constant::Tuple(all(items)),
            Value::FrozenSet(items) => Constant::FrozenSet(all(items)),
            Value::Slice(parts) => Constant::Slice(Box::new(parts.map(Value::to_constant))),
        }
    }
}
