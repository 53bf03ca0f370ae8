//! Describing C types to libffi.

use crate::scalar::Scalar;
use crate::shape::{Kind, Shape};
use libffi::raw::{self, ffi_cif, ffi_type};
use pyvm_vm::prelude::*;
use std::cell::UnsafeCell;
use std::ptr;

pub type FfiType = *mut ffi_type;

/// No calling convention passes a larger structure in registers.
const LARGEST_IN_REGISTERS: usize = 64;
/// A structure that is passed by value is copied to the native stack, which must hold it.
const LARGEST_BY_VALUE: usize = 1 << 15;

pub fn void() -> FfiType {
    &raw mut raw::ffi_type_void
}

#[inline]
pub fn scalar_type(scalar: Scalar) -> FfiType {
    match scalar.code {
        b'b' | b'c' => &raw mut raw::ffi_type_sint8,
        b'B' | b'?' => &raw mut raw::ffi_type_uint8,
        b'h' | b'v' => &raw mut raw::ffi_type_sint16,
        b'H' => &raw mut raw::ffi_type_uint16,
        b'i' | b'u' => &raw mut raw::ffi_type_sint32,
        b'I' => &raw mut raw::ffi_type_uint32,
        b'l' | b'q' => &raw mut raw::ffi_type_sint64,
        b'L' | b'Q' => &raw mut raw::ffi_type_uint64,
        b'f' => &raw mut raw::ffi_type_float,
        b'd' => &raw mut raw::ffi_type_double,
        b'g' => &raw mut raw::ffi_type_longdouble,
        b'F' => &raw mut raw::ffi_type_complex_float,
        b'D' => &raw mut raw::ffi_type_complex_double,
        b'G' => &raw mut raw::ffi_type_complex_longdouble,
        _ => &raw mut raw::ffi_type_pointer,
    }
}

/// A structure that travels in the same registers as some record. libffi knows no unions, arrays or bit fields.
pub struct Aggregate {
    description: UnsafeCell<ffi_type>,
    _elements: Vec<FfiType>,
}

/// Adds the real numbers, integers and pointers of `shape`, with their offsets.
fn flatten(thread: &Thread, shape: &Shape, offset: usize, leaves: &mut Vec<(usize, Scalar)>) -> PyResult<()> {
    thread.check_stack()?;
    match &shape.kind {
        _ if shape.size == 0 => {}
        Kind::Simple { scalar, .. } => match scalar.half() {
            Some(half) => leaves.extend([(offset, half), (offset + half.size(), half)]),
            None => leaves.push((offset, *scalar)),
        },
        Kind::Array { item, len } => {
            let item = Shape::of_class(thread, item)?;
            (0..*len).try_for_each(|index| flatten(thread, &item, offset + index * item.size, leaves))?;
        }
        Kind::Record { fields } => {
            for field in fields {
                flatten(thread, &*Shape::of_class(thread, &field.class)?, offset + field.start, leaves)?;
            }
        }
        _ => leaves.push((offset, Scalar::POINTER)),
    }
    Ok(())
}

/// The members of a structure that is passed as a record of `size` bytes with these leaves is, if there is one.
fn stand_ins(size: usize, leaves: &[(usize, Scalar)]) -> Option<Vec<Scalar>> {
    const WORD: Scalar = Scalar::native(b'Q');
    if let Some(&(_, first)) = leaves.first()
        && first.is_float()
        && leaves.iter().all(|(offset, leaf)| leaf.code == first.code && offset % first.size() == 0)
    {
        return Some(vec![first; size / first.size()]);
    } else if size > 16 || !cfg!(target_arch = "x86_64") {
        return Some(vec![WORD]);
    } else if leaves.iter().any(|(offset, leaf)| offset % leaf.size() != 0 || leaf.code == b'g') {
        return None;
    }
    let stand_in = |word: usize| match leaves.iter().all(|(offset, leaf)| offset / 8 != word || leaf.is_float()) {
        true => Scalar::native(if size - 8 * word <= 4 { b'f' } else { b'd' }),
        false => WORD,
    };
    Some((0..size.div_ceil(8)).map(stand_in).collect())
}

impl Aggregate {
    fn of(thread: &Thread, shape: &Shape) -> PyResult<Option<Aggregate>> {
        let mut leaves = Vec::new();
        if shape.size <= LARGEST_IN_REGISTERS {
            flatten(thread, shape, 0, &mut leaves)?;
        }
        let members = stand_ins(shape.size, &leaves).filter(|_| (1..=LARGEST_BY_VALUE).contains(&shape.size));
        Ok(members.zip(u16::try_from(shape.alignment).ok()).map(|(members, alignment)| {
            let mut elements: Vec<_> = members.into_iter().map(scalar_type).chain([ptr::null_mut()]).collect();
            // With a size, libffi takes the layout as given.
            let description =
                ffi_type { size: shape.size, alignment, type_: raw::FFI_TYPE_STRUCT, elements: elements.as_mut_ptr() };
            Aggregate { description: description.into(), _elements: elements }
        }))
    }
}

/// How a value of this shape is passed. The result is valid for as long as the shape is.
#[inline]
pub fn type_of(thread: &Thread, shape: &Shape) -> PyResult<FfiType> {
    if !matches!(shape.kind, Kind::Record { .. }) {
        return Ok(scalar_type(shape.scalar().unwrap_or(Scalar::POINTER)));
    }
    shape.is_final.set(true);
    if shape.aggregate.get().is_none() {
        _ = shape.aggregate.set(Aggregate::of(thread, shape)?);
    }
    match shape.aggregate.get() {
        Some(Some(aggregate)) => Ok(aggregate.description.get()),
        _ => bail!(thread, TypeError, "a structure that is empty, misaligned or over 32 KB cannot be passed by value"),
    }
}

/// The description of a call, which points to `types`. Those after the first `fixed`, if any are, are variadic.
pub fn interface(thread: &Thread, types: &mut [FfiType], fixed: usize, result: FfiType) -> PyResult<ffi_cif> {
    let (mut interface, abi, count) = (ffi_cif::default(), raw::ffi_abi_FFI_DEFAULT_ABI, types.len() as u32);
    // SAFETY: every type is valid, and there are `count` of them.
    let status = unsafe {
        // Only there are variadic arguments passed differently.
        if cfg!(target_vendor = "apple") && (1..types.len()).contains(&fixed) {
            raw::ffi_prep_cif_var(&mut interface, abi, fixed as u32, count, result, types.as_mut_ptr())
        } else {
            raw::ffi_prep_cif(&mut interface, abi, count, result, types.as_mut_ptr())
        }
    };
    if status != raw::ffi_status_FFI_OK {
        bail!(thread, RuntimeError, "ffi_prep_cif failed");
    }
    Ok(interface)
}
