//! The classes of typed C pointers.

use super::{CType, check_new, instance_argument};
use crate::access::Typed;
use crate::calls::argument::Argument;
use crate::instance::{CData, Shaped};
use crate::shape::{Kind, POINTER_TYPE_SLOT, Shape};
use pyvm_vm::prelude::*;
use pyvm_vm::types::Slice;

/// The metaclass of C pointers.
#[class(name = "_ctypes.PyCPointerType", base = CType, payload = Type, subclassable)]
pub struct PointerType;

fn set_target(thread: &mut Thread, class: &Obj<Type>, target: &Value) -> PyResult<()> {
    let Some(target) = target.downcast::<Type>() else { bail!(thread, TypeError, "_type_ must be a type") };
    let Some(inner) = Shape::of(target.as_value()) else {
        let target = ops::repr(thread, target.as_value())?;
        bail!(thread, TypeError, "{target} must have storage info");
    };
    let dimensions = Vec::from_iter(inner.dimensions.iter().map(usize::to_string)).join(",");
    let dimensions = if dimensions.is_empty() { dimensions } else { format!("({dimensions})") };
    let format = format!("&{dimensions}{}", inner.format);
    Shape::of_pointer(Kind::Pointer { target: target.clone() }, format).give_to(thread, class);
    if target.as_value().slot(POINTER_TYPE_SLOT).is_none() {
        target.as_value().set_slot(POINTER_TYPE_SLOT, class.to_value());
    }
    Ok(())
}

#[methods]
impl PointerType {
    fn __init__(this: &Obj<Type>, thread: &mut Thread, _args: Args) -> PyResult<()> {
        check_new(thread, this)?;
        Shape::of_pointer(Kind::IncompletePointer, "B".into()).give_to(thread, this);
        this.own_attribute(thread, name!(thread, "_type_")).map_or(Ok(()), |target| set_target(thread, this, &target))
    }

    /// Say what this type points to.
    fn set_type(this: &Obj<Type>, thread: &mut Thread, target: &Value) -> PyResult<()> {
        Shape::of_class(thread, this)?;
        set_target(thread, this, target)?;
        this.store_attribute(thread, name!(thread, "_type_"), Some(target.clone()));
        Ok(())
    }

    /// Convert an argument of a foreign function to this type.
    fn from_param(this: &Obj<Type>, thread: &mut Thread, value: &Value) -> PyResult {
        if value.is_none() {
            return Ok(Value::default());
        }
        let shape = Shape::of_class(thread, this)?;
        let Some(target) = shape.item() else { bail!(thread, TypeError, "cannot convert argument: has no _type_") };
        let referent = value.downcast::<Argument>().map(|reference| &reference.kept);
        if let Some(data) = referent.unwrap_or(value).downcast::<CData>()
            && ops::is_instance(thread, data.as_value(), target.as_value())?
        {
            return Ok(referent.map_or_else(
                || thread.make(Argument::pointer(data.start(), value.clone())).into(),
                |_| value.clone(),
            ));
        }
        if let Some(item) = Shaped::of(value).and_then(|other| other.shape.item().cloned())
            && ops::is_subclass(thread, item.as_value(), target.as_value())?
        {
            return Ok(value.clone());
        }
        instance_argument(thread, this, value)
    }
}

impl Shaped<'_> {
    #[inline]
    fn target_type(&self, thread: &Thread) -> PyResult<Typed<'_>> {
        match &self.shape.kind {
            Kind::Pointer { target } => Typed::new(thread, target),
            _ => Err(self.is_not(thread, "a pointer with a _type_")),
        }
    }
}

/// The start, the step and the length of a slice of something that has no length.
fn unbounded_span(thread: &mut Thread, slice: &Slice) -> PyResult<(isize, isize, usize)> {
    let mut number = |bound: &Value| match bound.to::<Option<isize>>(thread).catch::<exc::OverflowError>(thread)? {
        Some(number) => Ok(number),
        None => bail!(thread, ValueError, "cannot fit 'int' into an index-sized integer"),
    };
    let (step, start, stop) = (number(&slice.step)?.unwrap_or(1), number(&slice.start)?, number(&slice.stop)?);
    let (start, stop) = match (start, stop) {
        _ if step == 0 => bail!(thread, ValueError, "slice step cannot be zero"),
        (None, _) if step < 0 => bail!(thread, ValueError, "slice start is required for step < 0"),
        (_, None) => bail!(thread, ValueError, "slice stop is required"),
        (start, Some(stop)) => (start.unwrap_or(0), stop),
    };
    let len = if (start < stop) == (step > 0) { start.abs_diff(stop).div_ceil(step.unsigned_abs()) } else { 0 };
    Ok((start, step, len))
}

fn index_of(thread: &mut Thread, key: &Value) -> PyResult<isize> {
    if !key.class().has_special(thread, Special::Index) {
        bail!(thread, TypeError, "Pointer indices must be integer");
    }
    let index = key.to(thread).catch::<exc::OverflowError>(thread)?;
    index.ok_or_else(|| raise!(thread, IndexError, "cannot fit 'int' into an index-sized integer"))
}

#[methods(pointer)]
impl CData {
    #[name("__init__")]
    fn initialize_pointer(this: Shaped, thread: &mut Thread, #[optional] target: Option<&Value>) -> PyResult<()> {
        if target.is_some() { CData::set_contents(this, thread, target) } else { Ok(()) }
    }

    /// The instance that this points to.
    #[getter]
    fn contents(this: Shaped, thread: &mut Thread) -> PyResult {
        let (target, place) = (this.target_type(thread)?, this.data.target(thread)?.non_null(thread)?);
        Ok(CData::part(thread, target.class, &target.shape, place, this.data, 0))
    }

    #[setter]
    fn set_contents(this: Shaped, thread: &mut Thread, #[optional] value: Option<&Value>) -> PyResult<()> {
        let Some(value) = value else { bail!(thread, TypeError, "Pointer does not support item deletion") };
        let class = this.target_type(thread)?.class;
        let is_suitable = ops::is_instance(thread, value, class.as_value())?;
        let Some(target) = value.downcast::<CData>().filter(|_| is_suitable) else {
            bail!(thread, TypeError, "expected {} instead of {}", **class, value.class());
        };
        this.data.pointer_place(thread)?.write(target.start());
        CData::keep(thread, this.data, 1, value.clone());
        CData::keep(thread, this.data, 0, CData::kept(thread, target));
        Ok(())
    }

    #[name("__getitem__")]
    fn read_target(this: Shaped, thread: &mut Thread, key: &Value) -> PyResult {
        let target = this.target_type(thread)?;
        if let Some(slice) = key.exact::<Slice>() {
            let (span, base) = (unbounded_span(thread, slice)?, this.data.target(thread)?);
            return target.read_slice(thread, this.data, if span.2 == 0 { base } else { base.non_null(thread)? }, span);
        }
        let index = index_of(thread, key)?;
        let place = this.data.target(thread)?.non_null(thread)?.step(index, target.shape.size);
        target.read(thread, this.data, index as usize, place)
    }

    #[name("__setitem__")]
    fn write_target(this: Shaped, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        let (target, index) = (this.target_type(thread)?, index_of(thread, key)?);
        let place = this.data.target(thread)?.non_null(thread)?.step(index, target.shape.size);
        target.write(thread, this.data, index as usize, place, value)
    }

    #[name("__delitem__")]
    fn delete_target(&self, thread: &mut Thread, _key: &Value) -> PyResult<()> {
        bail!(thread, TypeError, "Pointer does not support item deletion")
    }

    #[name("__bool__")]
    fn has_target(&self, thread: &mut Thread) -> PyResult<bool> {
        Ok(!self.target(thread)?.is_null())
    }

    #[classmethod]
    #[name("__class_getitem__")]
    fn pointer_alias(class: &Type, thread: &mut Thread, parameters: &Value) -> PyResult {
        ops::generic_alias(thread, class, parameters)
    }
}
