//! The classes of C structures and unions. `ctypes._layout` works out where their fields go.

use super::{CField, CType, check_new};
use crate::instance::{CData, Shaped};
use crate::shape::{Kind, Shape};
use pyvm_vm::prelude::*;

/// The metaclass of C structures.
#[class(name = "_ctypes.PyCStructType", base = CType, payload = Type, subclassable)]
pub struct StructureType;

/// The metaclass of C unions.
#[class(name = "_ctypes.UnionType", base = CType, payload = Type, subclassable)]
pub struct UnionType;

/// The base, if that has a layout, which is then final.
fn laid_out_base(class: &Type) -> Option<(Obj<Type>, Obj<Shape>)> {
    let base = class.base()?;
    let shape = Shape::of(base.as_value())?;
    shape.is_final.set(true);
    Some((base, shape))
}

/// The shape of a class that adds no fields to `base`.
fn inherited(base: Option<&Shape>) -> Shape {
    let Some(base) = base else {
        return Shape { kind: Kind::Record { fields: Vec::new() }, format: "B".into(), ..Shape::default() };
    };
    let Shape { size, alignment, parts, has_pointers, .. } = *base;
    let (kind, format) = (Kind::Record { fields: base.fields().to_vec() }, base.format.clone());
    Shape { kind, size, alignment, parts, has_pointers, format, ..Shape::default() }
}

fn initialize(thread: &mut Thread, class: &Obj<Type>) -> PyResult<()> {
    check_new(thread, class)?;
    if class.own_attribute(thread, name!(thread, "_abstract_")).is_some() {
        return Ok(());
    }
    inherited(laid_out_base(class).as_ref().map(|(_, shape)| &**shape)).give_to(thread, class);
    let name = name!(thread, "_fields_");
    class.own_attribute(thread, name).map_or(Ok(()), |fields| ops::set_attr(thread, class.as_value(), name, fields))
}

/// Makes the fields of the unnamed `field` attributes of `class`.
fn lift_fields(thread: &mut Thread, class: &Value, field: &CField, parts: &mut usize) -> PyResult<()> {
    thread.check_stack()?;
    let shape = Shape::of_class(thread, &field.class)?;
    if !matches!(shape.kind, Kind::Record { .. }) {
        return Err(ops::missing_attribute(thread, field.class.as_value(), name!(thread, "_fields_")));
    }
    for inner in shape.fields() {
        let lifted = inner.shifted(field.start);
        if lifted.is_unnamed.get() {
            lift_fields(thread, class, &lifted, parts)?;
        } else {
            lifted.index.set(*parts);
            *parts += 1;
            ops::set_attr(thread, class, &inner.field_name, thread.make(lifted).into())?;
        }
    }
    Ok(())
}

fn lift_unnamed(thread: &mut Thread, class: &Value, parts: &mut usize) -> PyResult<()> {
    let Some(names) = ops::lookup_attr(thread, class, name!(thread, "_anonymous_"))? else { return Ok(()) };
    if !ops::is_iterable(thread, &names) {
        bail!(thread, TypeError, "_anonymous_ must be a sequence");
    }
    for name in ops::collect(thread, &names)? {
        let name: Obj<Str> = name.to(thread)?;
        let Ok(field) = ops::get_attr(thread, class, &name)?.into_obj::<CField>() else {
            bail!(thread, AttributeError, "'{name}' is specified in _anonymous_ but not in _fields_");
        };
        field.is_unnamed.set(true);
        lift_fields(thread, class, &field, parts)?;
    }
    Ok(())
}

fn lay_out(thread: &mut Thread, class: &Obj<Type>, fields: &Value, is_structure: bool) -> PyResult<()> {
    let Some(old) = Shape::of(class.as_value()) else { bail!(thread, TypeError, "ctypes state is not initialized") };
    if old.is_final.get() {
        bail!(thread, AttributeError, "_fields_ is final");
    }
    let (base, base_shape) = laid_out_base(class).unzip();
    let get_layout = thread.import_from("ctypes._layout", "get_layout")?;
    let layout = ops::call(
        thread,
        &get_layout,
        [class.as_value(), fields, &Value::from_bool(is_structure), &thread.value(base)],
    )?;
    let mut read = |name| ops::get_attr(thread, &layout, &thread.intern(name));
    let (size, alignment, format, added) = (read("size")?, read("align")?, read("format_spec")?, read("fields")?);
    let (Ok(size), Ok(alignment)) = (size.to::<isize>(thread)?.try_into(), alignment.to::<isize>(thread)?.try_into())
    else {
        bail!(thread, ValueError, "a layout's size and alignment cannot be negative");
    };
    let format = format.to::<&Str>(thread)?.to_string();
    let mut shape = Shape { size, alignment, format, is_final: true.into(), ..inherited(base_shape.as_deref()) };
    let mut fields = shape.fields().to_vec();
    for field in ops::collect(thread, &added)? {
        let field: Obj<CField> = field.to(thread)?;
        let inner = Shape::of_class(thread, &field.class)?;
        inner.is_final.set(true);
        shape.has_pointers |= inner.has_pointers;
        field.index.set(shape.parts);
        shape.parts += 1;
        ops::set_attr(thread, class.as_value(), &field.field_name, field.to_value())?;
        fields.push(field);
    }
    lift_unnamed(thread, class.as_value(), &mut shape.parts)?;
    if old.is_final.get() {
        bail!(thread, AttributeError, "Structure or union cannot contain itself");
    }
    Shape { kind: Kind::Record { fields }, ..shape }.give_to(thread, class);
    Ok(())
}

fn assign(thread: &mut Thread, class: &Obj<Type>, name: &Value, value: &Value, is_structure: bool) -> PyResult {
    if name.is_text("_fields_") {
        lay_out(thread, class, value, is_structure)?;
    }
    let inherited = Type::class().special(thread, Special::SetAttr).unwrap_or_default();
    ops::call_bound(thread, &inherited, class.as_value(), [name, value])
}

#[methods]
impl StructureType {
    fn __init__(this: &Obj<Type>, thread: &mut Thread, _args: Args) -> PyResult<()> {
        initialize(thread, this)
    }

    fn __setattr__(this: &Obj<Type>, thread: &mut Thread, name: &Value, value: &Value) -> PyResult {
        assign(thread, this, name, value, true)
    }
}

#[methods]
impl UnionType {
    fn __init__(this: &Obj<Type>, thread: &mut Thread, _args: Args) -> PyResult<()> {
        initialize(thread, this)
    }

    fn __setattr__(this: &Obj<Type>, thread: &mut Thread, name: &Value, value: &Value) -> PyResult {
        assign(thread, this, name, value, false)
    }
}

#[methods(record)]
impl CData {
    #[name("__init__")]
    fn initialize_record(this: Shaped, thread: &mut Thread, args: Args) -> PyResult<()> {
        let (instance, fields) = (this.data.as_value(), this.shape.fields());
        for (field, value) in fields.iter().zip(args.positional()) {
            if args.keywords().any(|(name, _)| **name == *field.field_name) {
                bail!(thread, TypeError, "duplicate values for field '{}'", field.field_name);
            }
            ops::set_attr(thread, instance, &field.field_name, value.clone())?;
        }
        if args.positional().len() > fields.len() {
            bail!(thread, TypeError, "too many initializers");
        }
        args.keywords().try_for_each(|(name, value)| ops::set_attr(thread, instance, name, value.clone()))
    }
}
