//! Converting between an image's constants and values.

use super::{Code, malformed};
use crate::prelude::*;
use crate::types::{Complex, FrozenSet, Set, Slice};
use num_bigint::BigInt;
use pyvm_compiler::tree::{Arena, Value as Known};
use pyvm_opcodes::{Constant, MAX_CONSTANT_DEPTH, Malformed};
use pyvm_text::TextBuf;

/// A string that could be a name is interned, since it is likely to be used as one.
pub(super) fn string(thread: &Thread, bytes: &[u8]) -> PyResult {
    // One test of each byte, which fails only at the end of a name, is predicted better than one for each kind.
    const IN_NAMES: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte < 0x80 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    if bytes.iter().all(|&byte| IN_NAMES[usize::from(byte)]) {
        return Ok(thread.intern_ascii(bytes).into());
    }
    let text = Str::if_ascii(thread, bytes).map(Value::from);
    text.or_else(|| Some(thread.value(TextBuf::from_wtf8(bytes)?)))
        .ok_or_else(|| malformed(thread, Malformed("invalid string")))
}

pub(super) fn tuple_of(thread: &mut Thread, owner: &Code, constants: &[Constant]) -> PyResult<Obj<Tuple>> {
    let mut values = Vec::with_capacity(constants.len());
    for constant in constants {
        values.push(to_value(thread, owner, constant)?);
    }
    Ok(Tuple::from_vec(thread, values))
}

fn to_value(thread: &mut Thread, owner: &Code, constant: &Constant) -> PyResult {
    Ok(match constant {
        Constant::Tuple(items) => tuple_of(thread, owner, items)?.into(),
        Constant::FrozenSet(items) => {
            tuple_of(thread, owner, items).and_then(|items| Set::frozen_from(thread, &items))?.into()
        }
        Constant::Slice(parts) => {
            let [start, stop, step] = [0, 1, 2].map(|index| to_value(thread, owner, &parts[index]));
            thread.make(Slice { start: start?, stop: stop?, step: step? }).into()
        }
        Constant::Code(image) => {
            Code::decode(thread, owner.image_of(image), &owner.filename.get(), owner.foreign)?.into()
        }
        _ => scalar(thread, constant)?,
    })
}

/// A constant that holds no others.
fn scalar(thread: &Thread, constant: &Constant) -> PyResult {
    Ok(match constant {
        Constant::None => Value::default(),
        Constant::Ellipsis => Value::ellipsis().clone(),
        Constant::Bool(truth) => Value::from_bool(*truth),
        Constant::Int(int) => thread.value(*int),
        Constant::BigInt(bytes) => thread.value(BigInt::from_signed_bytes_le(bytes)),
        Constant::Float(float) => thread.value(*float),
        &Constant::Complex(re, im) => thread.make(Complex { re, im }).into(),
        Constant::Str(bytes) => string(thread, bytes)?,
        Constant::Bytes(bytes) => thread.value(&**bytes),
        _ => return Err(malformed(thread, Malformed("expected a simple constant"))),
    })
}

/// The value of a constant in a syntax tree.
pub(crate) fn from_compiler(thread: &mut Thread, known: Known) -> PyResult {
    let (Known::Tuple(items) | Known::FrozenSet(items)) = known else { return scalar(thread, &known.to_constant()) };
    let items = items.iter().map(|&item| from_compiler(thread, item)).collect::<PyResult<Vec<_>>>()?;
    Ok(if matches!(known, Known::Tuple(_)) {
        Tuple::from_vec(thread, items).into()
    } else {
        Set::frozen_from(thread, &items)?.into()
    })
}

/// The constant for a value in a syntax tree, which is inside so many containers.
pub(crate) fn to_compiler<'a>(
    thread: &mut Thread,
    arena: &'a Arena,
    value: &Value,
    depth: usize,
) -> PyResult<Known<'a>> {
    let class = value.class();
    if let Some(text) = value.exact::<Str>().and_then(|text| text.as_ascii()) {
        return Ok(Known::text(arena.alloc_str(text)));
    }
    if class.is::<Tuple>() || class.is::<FrozenSet>() {
        // The compiler may fold as many levels again around it.
        if depth == MAX_CONSTANT_DEPTH / 2 {
            bail!(thread, RecursionError, "maximum recursion depth exceeded during compilation");
        }
        let items = ops::collect(thread, value)?
            .iter()
            .map(|item| to_compiler(thread, arena, item, depth + 1))
            .collect::<PyResult<Vec<_>>>()?;
        let items = arena.alloc_slice_copy(&items);
        return Ok(if class.is::<Tuple>() { Known::Tuple(items) } else { Known::FrozenSet(items) });
    }
    Ok(match convert(thread, value, |_, _| Ok(Constant::None))? {
        Some(Constant::None) => Known::None,
        Some(Constant::Ellipsis) => Known::Ellipsis,
        Some(Constant::Bool(truth)) => Known::Bool(truth),
        Some(Constant::Int(int)) => Known::Int(int),
        Some(Constant::BigInt(bytes)) => Known::BigInt(arena.alloc_slice_copy(&bytes)),
        Some(Constant::Float(float)) => Known::float(float),
        Some(Constant::Complex(real, imaginary)) => Known::complex(real, imaginary),
        Some(Constant::Str(bytes)) => Known::Str(arena.alloc_slice_copy(&bytes)),
        Some(Constant::Bytes(bytes)) => Known::Bytes(arena.alloc_slice_copy(&bytes)),
        _ => bail!(thread, TypeError, "got an invalid type in Constant: {}", class.name(thread)),
    })
}

pub(super) fn to_format(thread: &mut Thread, value: &Value) -> PyResult<Constant<'static>> {
    convert(thread, value, to_format)?.ok_or_else(|| raise!(thread, ValueError, "unmarshallable object"))
}

/// As [`to_format`], for the verifier, to which a value that no image can hold is just some value.
pub(super) fn to_outline(thread: &mut Thread, value: &Value) -> PyResult<Constant<'static>> {
    match value.exact::<Code>() {
        Some(code) => Ok(Constant::Code(pyvm_opcodes::encode(&code.head(), &Default::default()).into())),
        None => Ok(convert(thread, value, to_outline)?.unwrap_or(Constant::None)),
    }
}

fn convert(thread: &mut Thread, value: &Value, part: super::ConstantConverter) -> PyResult<Option<Constant<'static>>> {
    thread.check_stack()?;
    let class = value.class();
    let mut parts = |values: &[Value]| values.iter().map(|value| part(thread, value)).collect::<PyResult<Vec<_>>>();
    Ok(Some(if value.is_none() {
        Constant::None
    } else if value.is_ellipsis() {
        Constant::Ellipsis
    } else if let Some(truth) = value.as_bool() {
        Constant::Bool(truth)
    } else if let Some(int) = value.as_int().filter(|_| class.is::<Int>()) {
        i64::try_from(int.saturate())
            .map_or_else(|_| Constant::BigInt(int.to_big().to_signed_bytes_le().into()), Constant::Int)
    } else if let Some(float) = value.as_float().filter(|_| class.is::<Float>()) {
        Constant::Float(float)
    } else if let Some(complex) = value.exact::<Complex>() {
        Constant::Complex(complex.re, complex.im)
    } else if let Some(string) = value.exact::<Str>() {
        let mut bytes = Vec::new();
        string.text().to_wtf8(&mut bytes);
        Constant::Str(bytes.into())
    } else if let Some(bytes) = value.exact::<Bytes>() {
        Constant::Bytes(bytes.to_vec().into())
    } else if let Some(tuple) = value.exact::<Tuple>() {
        Constant::Tuple(parts(tuple)?)
    } else if let Some(slice) = value.exact::<Slice>() {
        Constant::Slice(Box::new([part(thread, &slice.start)?, part(thread, &slice.stop)?, part(thread, &slice.step)?]))
    } else if class.is::<FrozenSet>() {
        Constant::FrozenSet(
            ops::collect(thread, value)?.iter().map(|value| part(thread, value)).collect::<PyResult<_>>()?,
        )
    } else if let Some(code) = value.exact::<Code>() {
        Constant::Code(code.to_image(thread)?.into())
    } else {
        return Ok(None);
    }))
}
