//! The functions that measure, address and reinterpret memory.

use crate::calls::argument::Argument;
use crate::calls::serve;
use crate::instance::{CData, Shaped};
use crate::place::Place;
use crate::scalar::{self, object_at};
use crate::shape::Shape;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::types::MemoryView;
use std::cell::Cell;

fn shape_of_either(value: &Value) -> Option<Obj<Shape>> {
    Shape::of(value).or_else(|| Shape::of_instance(value.downcast()?))
}

pub struct Memory;

#[functions("_ctypes")]
impl Memory {
    /// Return the size in bytes of a C type or instance.
    fn sizeof(thread: &mut Thread, obj: &Value) -> PyResult<usize> {
        let size = obj.downcast::<CData>().map(|data| data.size()).or_else(|| Some(Shape::of(obj)?.size));
        size.ok_or_else(|| raise!(thread, TypeError, "this type has no size"))
    }

    /// Return the alignment of a C type or instance.
    fn alignment(thread: &mut Thread, obj: &Value) -> PyResult<usize> {
        shape_of_either(obj).map(|shape| shape.alignment).ok_or_else(|| raise!(thread, TypeError, "no alignment info"))
    }

    /// Return the address of an instance's memory.
    fn addressof(thread: &mut Thread, obj: &Obj<CData>) -> PyResult<Place> {
        audit!(thread, "ctypes.addressof", obj);
        Ok(obj.start())
    }

    /// Return a pointer to an instance, which can only be used as an argument.
    fn byref(thread: &mut Thread, obj: &Obj<CData>, #[default(0)] offset: isize) -> Obj<Argument> {
        thread.make(Argument::pointer(obj.start().step(offset, 1), obj.to_value()))
    }

    /// Give an instance more memory than its type has.
    fn resize(thread: &mut Thread, obj: Shaped, size: isize) -> PyResult<()> {
        match usize::try_from(size).ok().filter(|&size| size >= obj.shape.size) {
            Some(size) => obj.data.resize(thread, &obj.shape, size),
            None => bail!(thread, ValueError, "minimum size is {}", obj.shape.size),
        }
    }

    /// Return the format, the number of dimensions and the shape that the buffer protocol gives.
    fn buffer_info(thread: &mut Thread, obj: &Value) -> PyResult {
        let Some(shape) = shape_of_either(obj) else { bail!(thread, TypeError, "not a ctypes type or object") };
        let dimensions = Tuple::collect(thread, shape.dimensions.iter().map(|&len| thread.value(len)));
        Ok(thread.value((shape.format.as_str(), dimensions.len(), dimensions)))
    }

    fn _unpickle(thread: &mut Thread, class: &Value, state: &Obj<Tuple>) -> PyResult {
        let instance = ops::call_method(thread, class, name!(thread, "__new__"), [class])?;
        let restore = ops::get_attr(thread, &instance, name!(thread, "__setstate__"))?;
        ops::call_slice(thread, &restore, state).map(|_| instance)
    }

    /// Return the object whose id() this is.
    fn PyObj_FromPtr(thread: &mut Thread, address: Place) -> PyResult {
        let object = object_at(thread, address)?;
        audit!(thread, "ctypes.PyObj_FromPtr", &object);
        Ok(object)
    }

    /// Take a reference to an object, for foreign code to hold.
    fn Py_INCREF(obj: &Value) -> Value {
        std::mem::forget(obj.clone());
        obj.clone()
    }

    /// Give up a reference that Py_INCREF() took.
    fn Py_DECREF(obj: &Value) -> Value {
        let result = obj.clone();
        scalar::release(obj);
        result
    }
}

/// The C functions that the `ctypes` package wraps in prototypes of its own.
pub fn entry_points() -> [(&'static str, *const ()); 6] {
    [
        ("_memmove_addr", libc::memmove as _),
        ("_memset_addr", libc::memset as _),
        ("_cast_addr", cast as _),
        ("_string_at_addr", string_at as _),
        ("_wstring_at_addr", wide_string_at as _),
        ("_memoryview_at_addr", memoryview_at as _),
    ]
}

extern "C" fn cast(address: Place, source: Place, class: Place) -> Place {
    serve(|thread| {
        let (source, class) = (object_at(thread, source)?, object_at(thread, class)?);
        if !Shape::of(&class).is_some_and(|shape| shape.is_address()) {
            let found = class.downcast::<Type>().map_or(class.class(), |class| class);
            bail!(thread, TypeError, "cast() argument 2 must be a pointer type, not {found}");
        }
        let result: Obj<CData> = ops::call(thread, &class, [])?.to(thread)?;
        result.keep_source(thread, &source)?;
        result.pointer_place(thread)?.write(address);
        Ok(result.into())
    })
}

/// How many units of `T` a string has, if `len` is its length or -1 for one that ends with a zero.
fn string_len<T: Copy + Default + PartialEq>(thread: &Thread, start: Place, len: i32) -> PyResult<usize> {
    match len {
        0 => Ok(0),
        ..-1 => bail!(thread, SystemError, "negative size"),
        -1 => Ok(start.non_null(thread)?.len_until_zero::<T>(isize::MAX as usize)),
        1.. => start.non_null(thread).map(|_| len as usize),
    }
}

extern "C" fn string_at(start: Place, len: i32) -> Place {
    serve(|thread| {
        audit!(thread, "ctypes.string_at", start, len);
        Ok(thread.value(start.bytes(thread, string_len::<u8>(thread, start, len)?)))
    })
}

extern "C" fn wide_string_at(start: Place, len: i32) -> Place {
    serve(|thread| {
        audit!(thread, "ctypes.wstring_at", start, len);
        scalar::wide_string(thread, start, string_len::<u32>(thread, start, len)?)
    })
}

/// Stands as the owner of memory that the program vouches for.
#[class(name = "_ctypes.ForeignMemory")]
struct ForeignMemory(Cell<usize>);

extern "C" fn memoryview_at(start: Place, len: isize, is_read_only: i32) -> Place {
    serve(|thread| {
        audit!(thread, "ctypes.memoryview_at", start, len, is_read_only);
        let Ok(len) = usize::try_from(len) else {
            bail!(thread, ValueError, "memoryview_at: size is negative (or overflowed): {len}");
        };
        let start = if len == 0 { start } else { start.non_null(thread)? };
        let (owner, memory) =
            (thread.make(ForeignMemory(Cell::new(0))), std::ptr::slice_from_raw_parts_mut(start.pointer(), len));
        // SAFETY: the count is the owner's, and the program vouches for the memory.
        let memory = unsafe { Buffer::export(owner.to_value(), &owner.0, memory, is_read_only == 0) };
        Ok(thread.make(MemoryView::over(memory, "B", 1)).into())
    })
}
