//! The classes of C arrays.

use super::{ARRAY_ROOT, CType, add_members, check_new, roots};
use crate::access::{Typed, read_string, write_terminated};
use crate::instance::{CData, Shaped};
use crate::place::Place;
use crate::scalar::{WIDE, write_wide};
use crate::shape::{Kind, Shape};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::heap::WeakRef;
use pyvm_vm::prelude::*;
use pyvm_vm::types::slice::{Subscript, position};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

/// The metaclass of C arrays.
#[class(name = "_ctypes.PyCArrayType", base = CType, payload = Type, subclassable)]
pub struct ArrayType;

/// The classes that `*` has made, by their item's id and their length. One that lives keeps its item alive.
#[derive(Default)]
struct Made {
    classes: RefCell<HashMap<(u64, usize), Obj<WeakRef>>>,
    /// How many were alive when the dead were last taken out.
    survivors: Cell<usize>,
}

/// `item * len`
pub fn array_of(thread: &mut Thread, item: &Obj<Type>, len: &Value) -> PyResult {
    if !len.class().has_special(thread, Special::Index) {
        bail!(thread, TypeError, "can't multiply sequence by non-int of type '{}'", len.class());
    }
    let len: isize = len.to(thread)?;
    let Ok(len) = usize::try_from(len) else { bail!(thread, ValueError, "Array length must be >= 0, not {len}") };
    let (made, key) = (thread.state::<Made>(), (item.as_value().id(), len));
    if let Some(class) = made.classes.borrow().get(&key).and_then(|class| class.upgrade()) {
        return Ok(class);
    }
    let (namespace, root) = (Dict::new(thread), &roots(thread)?[ARRAY_ROOT]);
    namespace.define(thread, "_length_", len);
    namespace.define(thread, "_type_", item);
    let (name, bases) = (thread.value(format!("{}_Array_{len}", **item)), thread.value((root,)));
    let class = ops::call(thread, &ArrayType::class().to_value(), [&name, &bases, namespace.as_value()])?;
    let reference = WeakRef::new(thread, WeakRef::class(), &class, None)?;
    let mut classes = made.classes.borrow_mut();
    if classes.len() > 2 * made.survivors.get() + 32 {
        classes.retain(|_, class| class.upgrade().is_some());
        made.survivors.set(classes.len());
    }
    classes.insert(key, reference);
    Ok(class)
}

fn length_of(thread: &mut Thread, class: &Value) -> PyResult<usize> {
    let Some(len) = ops::lookup_attr(thread, class, name!(thread, "_length_"))? else {
        bail!(thread, AttributeError, "class must define a '_length_' attribute");
    };
    match len.as_int().map(IntRef::saturate) {
        None => bail!(thread, TypeError, "The '_length_' attribute must be an integer"),
        Some(..0) => bail!(thread, ValueError, "The '_length_' attribute must not be negative"),
        Some(len) if len <= isize::MAX as i128 => Ok(len as usize),
        Some(_) => bail!(thread, OverflowError, "The '_length_' attribute is too large"),
    }
}

#[methods]
impl ArrayType {
    fn __init__(this: &Obj<Type>, thread: &mut Thread, _args: Args) -> PyResult<()> {
        check_new(thread, this)?;
        let len = length_of(thread, this.as_value())?;
        let Some(item) = ops::lookup_attr(thread, this.as_value(), name!(thread, "_type_"))? else {
            bail!(thread, AttributeError, "class must define a '_type_' attribute");
        };
        let Some(inner) = Shape::of(&item) else { bail!(thread, TypeError, "_type_ must have storage info") };
        let Some(size) = inner.size.checked_mul(len).filter(|&size| size <= isize::MAX as usize) else {
            bail!(thread, OverflowError, "array too large");
        };
        inner.is_final.set(true);
        let shape = Shape {
            kind: Kind::Array { item: item.to(thread)?, len },
            size,
            alignment: inner.alignment,
            parts: len,
            has_pointers: inner.has_pointers,
            format: inner.format.clone(),
            dimensions: [&[len], &inner.dimensions[..]].concat(),
            ..Shape::default()
        };
        shape.give_to(thread, this);
        match inner.code() {
            Some(b'c') => add_members(thread, this, CData::characters()),
            Some(b'u') => add_members(thread, this, CData::wide_characters()),
            _ => {}
        }
        Ok(())
    }
}

/// The items of an instance.
struct Items<'a> {
    item: Typed<'a>,
    len: usize,
    base: Place,
}

impl Items<'_> {
    #[inline(always)]
    fn of<'a>(thread: &Thread, array: &'a Shaped) -> PyResult<Items<'a>> {
        let Kind::Array { item, len } = &array.shape.kind else { return Err(array.is_not(thread, "an array")) };
        Ok(Items { item: Typed::new(thread, item)?, len: *len, base: array.data.range(thread, 0, array.shape.size)? })
    }

    #[inline]
    fn locate(&self, thread: &Thread, index: isize) -> PyResult<(usize, Place)> {
        let Some(index) = position(index, self.len) else { bail!(thread, IndexError, "invalid index") };
        Ok((index, self.base.step(index as isize, self.item.shape.size)))
    }

    #[inline]
    fn write(&self, thread: &mut Thread, array: &Obj<CData>, index: isize, value: &Value) -> PyResult<()> {
        let (index, place) = self.locate(thread, index)?;
        self.item.write(thread, array, index, place, value)
    }
}

#[methods(array)]
impl CData {
    #[name("__init__")]
    fn initialize_array(this: Shaped, thread: &mut Thread, args: Args) -> PyResult<()> {
        let items = Items::of(thread, &this)?;
        args.positional().iter().zip(0..).try_for_each(|(value, index)| items.write(thread, this.data, index, value))
    }

    fn __len__(this: Shaped, thread: &mut Thread) -> PyResult<usize> {
        Items::of(thread, &this).map(|items| items.len)
    }

    fn __getitem__(this: Shaped, thread: &mut Thread, key: &Value) -> PyResult {
        let (key, items) = (Subscript::parse(thread, key)?, Items::of(thread, &this)?);
        match key {
            Some(Subscript::Index(index)) => {
                let (index, place) = items.locate(thread, index)?;
                items.item.read(thread, this.data, index, place)
            }
            Some(Subscript::Slice(bounds)) => {
                let span = bounds.within(items.len);
                items.item.read_slice(thread, this.data, items.base, (span.start as isize, span.step, span.len))
            }
            None => bail!(thread, TypeError, "indices must be integers"),
        }
    }

    fn __setitem__(this: Shaped, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        let (key, items) = (Subscript::parse(thread, key)?, Items::of(thread, &this)?);
        let span = match key {
            Some(Subscript::Index(index)) => return items.write(thread, this.data, index, value),
            Some(Subscript::Slice(bounds)) => bounds.within(items.len),
            None => bail!(thread, TypeError, "indices must be integer"),
        };
        if ops::len(thread, value)? != span.len {
            bail!(thread, ValueError, "Can only assign sequence of same size");
        }
        if let (Some(bytes), Some(range), Some(b'c' | b'b' | b'B')) =
            (value.exact::<Bytes>(), span.contiguous(), items.item.shape.code())
        {
            items.base.step(1, range.start).write_bytes(bytes);
            return Ok(());
        }
        span.positions().enumerate().try_for_each(|(source, target)| {
            let item = ops::get_item(thread, value, &thread.value(source))?;
            items.write(thread, this.data, target as isize, &item)
        })
    }

    fn __delitem__(&self, thread: &mut Thread, _key: &Value) -> PyResult<()> {
        bail!(thread, TypeError, "Array does not support item deletion")
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, parameters: &Value) -> PyResult {
        ops::generic_alias(thread, class, parameters)
    }
}

fn assigned<'a>(thread: &Thread, value: Option<&'a Value>, class: &Type) -> PyResult<&'a Value> {
    value.ok_or_else(|| thread.raise(class, format_args!("can't delete attribute")))
}

#[methods(characters)]
impl CData {
    /// All of the memory.
    #[getter]
    fn raw(&self, thread: &mut Thread) -> Value {
        thread.value(self.start().bytes(thread, self.size()))
    }

    #[setter]
    fn set_raw(&self, thread: &mut Thread, #[optional] value: Option<&Value>) -> PyResult<()> {
        let source: Buffer = assigned(thread, value, exc::AttributeError::class())?.to(thread)?;
        if source.len() > self.size() {
            bail!(thread, ValueError, "byte string too long");
        }
        self.start().copy_from(Place::of(source.address()), source.len());
        Ok(())
    }

    /// The bytes up to the first zero.
    #[getter]
    #[name("value")]
    fn string(&self, thread: &mut Thread) -> PyResult {
        read_string(thread, self.start(), self.size(), false)
    }

    #[setter]
    #[name("value")]
    fn set_string(&self, thread: &mut Thread, #[optional] value: Option<&Value>) -> PyResult<()> {
        let value = assigned(thread, value, exc::TypeError::class())?;
        match value.downcast::<Bytes>() {
            None => bail!(thread, TypeError, "bytes expected instead of {} instance", value.class()),
            Some(bytes) if bytes.len() > self.size() => bail!(thread, ValueError, "byte string too long"),
            Some(bytes) => write_terminated(self.start(), bytes, self.size()),
        }
        Ok(())
    }
}

#[methods(wide_characters)]
impl CData {
    /// The characters up to the first zero.
    #[getter]
    #[name("value")]
    fn wide_string(&self, thread: &mut Thread) -> PyResult {
        read_string(thread, self.start(), self.size(), true)
    }

    #[setter]
    #[name("value")]
    fn set_wide_string(&self, thread: &mut Thread, #[optional] value: Option<&Value>) -> PyResult<()> {
        let value = assigned(thread, value, exc::TypeError::class())?;
        match value.downcast::<Str>() {
            None => bail!(thread, TypeError, "unicode string expected instead of {} instance", value.class()),
            Some(text) if text.len() > self.size() / WIDE => bail!(thread, ValueError, "string too long"),
            Some(text) => write_wide(self.start(), text.text(), self.size() / WIDE),
        }
        Ok(())
    }
}
