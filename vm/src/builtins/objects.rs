//! The built-in functions that apply to any object.

use crate::prelude::*;

pub(super) struct Objects;

#[inline(always)]
fn attribute_name<'a>(thread: &Thread, name: &'a Value) -> PyResult<&'a Obj<Str>> {
    name.downcast().ok_or_else(|| raise!(thread, TypeError, "attribute name must be string, not '{}'", name.class()))
}

#[functions("builtins")]
impl Objects {
    /// The object's attribute of this name. If it is missing, return default or else raise AttributeError.
    fn getattr(thread: &mut Thread, object: &Value, name: &Value, #[optional] default: Option<&Value>) -> PyResult {
        let name = attribute_name(thread, name)?;
        match default {
            Some(default) => Ok(ops::lookup_attr(thread, object, name)?.unwrap_or_else(|| default.clone())),
            None => ops::get_attr(thread, object, name),
        }
    }

    /// Whether getting the attribute of this name raises no AttributeError.
    fn hasattr(thread: &mut Thread, obj: &Value, name: &Value) -> PyResult<bool> {
        Ok(ops::lookup_attr(thread, obj, attribute_name(thread, name)?)?.is_some())
    }

    /// Assign to the object's attribute of this name.
    fn setattr(thread: &mut Thread, obj: &Value, name: &Value, value: Value) -> PyResult<()> {
        ops::set_attr(thread, obj, attribute_name(thread, name)?, value)
    }

    /// Delete the object's attribute of this name.
    fn delattr(thread: &mut Thread, obj: &Value, name: &Value) -> PyResult<()> {
        ops::del_attr(thread, obj, attribute_name(thread, name)?)
    }

    /// Whether the object is an instance of the class, or of any in a tuple or union of classes.
    fn isinstance(thread: &mut Thread, obj: &Value, class_or_tuple: &Value) -> PyResult<bool> {
        ops::is_instance(thread, obj, class_or_tuple)
    }

    /// Whether cls is or derives from the class, or any in a tuple or union of classes.
    fn issubclass(thread: &mut Thread, cls: &Value, class_or_tuple: &Value) -> PyResult<bool> {
        ops::is_subclass(thread, cls, class_or_tuple)
    }

    /// Whether the object's class lets it be called.
    fn callable(thread: &mut Thread, obj: &Value) -> bool {
        ops::is_callable(thread, obj)
    }

    /// An int that is the same for objects that are equal.
    fn hash(thread: &mut Thread, obj: &Value) -> PyResult<i64> {
        ops::hash(thread, obj)
    }

    /// An int that no other object has while this one lives.
    fn id(obj: &Value) -> u64 {
        obj.id()
    }

    /// How many items a container has.
    fn len(thread: &mut Thread, obj: &Value) -> PyResult<usize> {
        ops::len(thread, obj)
    }

    /// Text that shows the object to a programmer.
    fn repr(thread: &mut Thread, obj: &Value) -> PyResult<Obj<Str>> {
        ops::repr(thread, obj)
    }

    /// As repr(), with an escape for each character that is not ASCII.
    fn ascii(thread: &mut Thread, obj: &Value) -> PyResult {
        ops::ascii(thread, obj).map(Value::from)
    }

    /// The value as text, laid out as format_spec says.
    fn format(
        thread: &mut Thread,
        value: &Value,
        #[default(Str::empty())] format_spec: Obj<Str>,
    ) -> PyResult<Obj<Str>> {
        ops::format(thread, value, &format_spec)
    }
}
