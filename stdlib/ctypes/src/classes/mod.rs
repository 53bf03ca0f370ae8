//! The metaclasses, which give each ctypes class its shape, and the abstract classes that programs derive from.

mod array;
mod field;
pub mod function;
mod pointer;
mod record;
mod simple;

pub use field::CField;

use crate::calls::argument::Argument;
use crate::instance::CData;
use crate::library;
use crate::place::Place;
use crate::shape::{POINTER_TYPE_SLOT, Shape};
use pyvm_vm::buffer::{self, Buffer};
use pyvm_vm::class::{TypeFlags, describe};
use pyvm_vm::native::Table;
use pyvm_vm::prelude::*;
use pyvm_vm::types::dict;
use std::cell::OnceCell;

/// The base of the metaclasses of C types.
#[class(name = "_ctypes.CType_Type", base = Type, payload = Type, subclassable, slots = ["shape", "pointer_type"], setup = hide_slots)]
pub struct CType;

fn hide_slots(thread: &Thread, namespace: &mut dict::Table) {
    for slot in ["shape", "pointer_type"] {
        namespace.remove_name(&thread.intern(slot));
    }
}

/// The abstract classes. A built-in class's metaclass is always `type`, so each VM makes these.
#[derive(Default)]
struct Roots(OnceCell<Vec<Obj<Type>>>);

const ARRAY_ROOT: usize = 0;
const SIMPLE_ROOT: usize = 1;

pub fn roots(thread: &mut Thread) -> PyResult<&'static [Obj<Type>]> {
    let made = &thread.state::<Roots>().0;
    if let Some(roots) = made.get() {
        return Ok(roots);
    }
    let definitions: [(&str, &Type, Table, &str); _] = [
        ("Array", array::ArrayType::class(), CData::array(), "The base of C arrays, which set _type_ and _length_."),
        (
            "_SimpleCData",
            simple::SimpleType::class(),
            CData::simple(),
            "The base of C's numbers, characters and strings.",
        ),
        ("_Pointer", pointer::PointerType::class(), CData::pointer(), "The base of C pointers, which set _type_."),
        ("Structure", record::StructureType::class(), CData::record(), "The base of C structures, which set _fields_."),
        ("Union", record::UnionType::class(), CData::record(), "The base of C unions, which set _fields_."),
        ("CFuncPtr", function::FunctionType::class(), CData::function(), "The base of pointers to C functions."),
    ];
    let (bases, mut roots) = (Tuple::new(thread, [CData::class().to_value()]), Vec::new());
    for (name, metaclass, members, doc) in definitions {
        let namespace = Dict::new(thread);
        namespace.define(thread, "__module__", "_ctypes");
        namespace.define(thread, "__doc__", doc);
        namespace.define(thread, "__slots__", Tuple::empty());
        let class = Type::create(thread, metaclass, &thread.intern(name), &bases, &namespace, Args::new(&[], None))?;
        class.store_attribute(thread, name!(thread, "__slots__"), None);
        add_members(thread, &class, members);
        class.set_flags(TypeFlags::IMMUTABLE, true);
        roots.push(class);
    }
    Ok(made.get_or_init(|| roots))
}

fn add_members(thread: &mut Thread, class: &Type, members: Table) {
    let described: Vec<_> = describe(thread, class, members.iter()).collect();
    for (name, member) in described {
        class.store_attribute(thread, &thread.intern(name), Some(member));
    }
}

/// The start of every metaclass's `__init__`.
fn check_new(thread: &Thread, class: &Obj<Type>) -> PyResult<()> {
    if Shape::of(class.as_value()).is_some() {
        bail!(thread, SystemError, "StgInfo of '{}' is already initialized.", **class);
    }
    Ok(())
}

fn check_room(thread: &Thread, memory: &Buffer, offset: isize, size: usize) -> PyResult<Place> {
    let Ok(offset) = usize::try_from(offset) else { bail!(thread, ValueError, "offset cannot be negative") };
    let (len, needed) = (memory.len(), size + offset);
    if len < needed {
        bail!(thread, ValueError, "Buffer size too small ({len} instead of at least {needed} bytes)");
    }
    Ok(Place::of(memory.address()).step(1, offset))
}

/// Converts an argument by `convert`, or else its `_as_parameter_`. `None` if neither suits.
fn convert_or_unwrap(
    thread: &mut Thread,
    value: &Value,
    convert: &mut dyn FnMut(&mut Thread, &Value) -> PyResult<Option<Value>>,
) -> PyResult<Option<Value>> {
    if let Some(converted) = convert(thread, value)? {
        return Ok(Some(converted));
    }
    let Some(inner) = ops::lookup_attr(thread, value, name!(thread, "_as_parameter_"))? else { return Ok(None) };
    thread.check_stack()?;
    // The result is looked at, so that a chain with no end uses up the stack rather than looping.
    std::hint::black_box(convert_or_unwrap(thread, &inner, convert))
}

/// `from_param` of a class that takes only its own instances.
fn instance_argument(thread: &mut Thread, class: &Obj<Type>, value: &Value) -> PyResult {
    let converted = convert_or_unwrap(thread, value, &mut |thread, value| {
        Ok(ops::is_instance(thread, value, class.as_value())?.then(|| value.clone()))
    })?;
    converted.ok_or_else(|| match value.downcast::<Argument>() {
        Some(reference) => {
            raise!(thread, TypeError, "expected {} instance instead of pointer to {}", **class, reference.kept.class())
        }
        None => raise!(thread, TypeError, "expected {} instance instead of {}", **class, value.class()),
    })
}

#[methods]
impl CType {
    /// The class that POINTER() gives for this one, once there is one.
    #[getter]
    fn __pointer_type__(this: &Obj<Type>, thread: &mut Thread) -> PyResult {
        let pointer_type = pointer_type_slot(thread, this)?.slot(POINTER_TYPE_SLOT);
        if pointer_type.is_none() {
            let class = ops::repr(thread, this.as_value())?;
            bail!(thread, AttributeError, "{class} has no attribute '__pointer_type__'");
        }
        Ok(pointer_type)
    }

    #[setter]
    fn set___pointer_type__(this: &Obj<Type>, thread: &mut Thread, #[optional] value: Option<Value>) -> PyResult<()> {
        pointer_type_slot(thread, this).map(|class| class.set_slot(POINTER_TYPE_SLOT, value.unwrap_or_default()))
    }

    fn __mul__(this: &Obj<Type>, thread: &mut Thread, len: &Value) -> PyResult {
        array::array_of(thread, this, len)
    }

    fn __rmul__(this: &Obj<Type>, thread: &mut Thread, len: &Value) -> PyResult {
        array::array_of(thread, this, len)
    }

    /// Convert an argument of a foreign function to this type.
    fn from_param(this: &Obj<Type>, thread: &mut Thread, value: &Value) -> PyResult {
        instance_argument(thread, this, value)
    }

    /// Return an instance that uses the memory at an address.
    fn from_address(this: &Obj<Type>, thread: &mut Thread, address: Place) -> PyResult<Obj<CData>> {
        audit!(thread, "ctypes.cdata", address);
        Ok(CData::at(thread, this, &*Shape::of_class(thread, this)?, address, None))
    }

    /// Return an instance that uses a variable of a shared library.
    fn in_dll(this: &Obj<Type>, thread: &mut Thread, library: &Value, name: &Obj<Str>) -> PyResult<Obj<CData>> {
        let address = library::symbol(thread, library, name.as_value(), exc::ValueError::class())?;
        CType::from_address(this, thread, address)
    }

    /// Return an instance that shares the memory of a writable bytes-like object.
    fn from_buffer(this: &Obj<Type>, thread: &mut Thread, source: &Value, #[default(0)] offset: isize) -> PyResult {
        let shape = Shape::of_class(thread, this)?;
        let Some(view) = buffer::view(thread, source, buffer::flags::FULL_READ_ONLY)? else {
            bail!(thread, TypeError, "memoryview: a bytes-like object is required, not '{}'", source.class());
        };
        let view: Value = thread.make(view).into();
        let Some(memory) = Buffer::of(thread, &view).catch::<exc::BufferError>(thread)?.flatten() else {
            bail!(thread, TypeError, "underlying buffer is not C contiguous");
        };
        if !memory.is_writable() {
            bail!(thread, TypeError, "underlying buffer is not writable");
        }
        let start = check_room(thread, &memory, offset, shape.size)?;
        audit!(thread, "ctypes.cdata/buffer", Place::of(memory.address()), memory.len(), offset);
        let instance = CData::at(thread, this, &shape, start, Some(memory));
        CData::keep(thread, &instance, usize::MAX, view);
        Ok(instance.into())
    }

    /// Return an instance that holds a copy of a bytes-like object's memory.
    fn from_buffer_copy(
        this: &Obj<Type>,
        thread: &mut Thread,
        source: Buffer,
        #[default(0)] offset: isize,
    ) -> PyResult {
        let shape = Shape::of_class(thread, this)?;
        let start = check_room(thread, &source, offset, shape.size)?;
        audit!(thread, "ctypes.cdata/buffer", Place::of(source.address()), source.len(), offset);
        CData::copy_of(thread, this, &shape, start).map(Value::from)
    }
}

fn pointer_type_slot<'a>(thread: &mut Thread, class: &'a Obj<Type>) -> PyResult<&'a Value> {
    if Shape::of(class.as_value()).is_none() {
        let class = ops::repr(thread, class.as_value())?;
        bail!(thread, TypeError, "{class} must have storage info");
    }
    Ok(class.as_value())
}
