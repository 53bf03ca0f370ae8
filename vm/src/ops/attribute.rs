//! Getting, setting and deleting attributes.

use crate::class::Resolution;
use crate::native::Native;
use crate::prelude::*;
use crate::types::descriptor::{GetSet, Member};
use crate::types::method::{ClassMethod, StaticMethod};
use crate::types::native::WrapperDescriptor;
use crate::types::{BaseException, BoundMethod, Function};

/// `object.name`
#[inline]
pub fn get_attr(thread: &mut Thread, object: &Value, name: &Obj<Str>) -> PyResult {
    find_attr(thread, object, name)?.ok_or_else(|| missing_attribute(thread, object, name))
}

/// `getattr(object, name, None)`, which builds no exception for a plainly missing attribute.
#[inline]
pub fn lookup_attr(thread: &mut Thread, object: &Value, name: &Obj<Str>) -> PyResult<Option<Value>> {
    find_attr(thread, object, name).or_else(|raised| thread.catch::<exc::AttributeError>(raised).map(|_| None))
}

/// `object.name`, for calling at once. If the flag is set, the result is unbound and needs `object` in front.
pub fn get_method(thread: &mut Thread, object: &Value, name: &Obj<Str>) -> PyResult<(Value, bool)> {
    let class = object.class();
    if class.inherits(thread, Special::GetAttribute, Object::class()) {
        let found = class.resolve(thread, name);
        if let Some(method) = found.value.filter(ops::takes_receiver) {
            let own = object.attributes().and_then(|attributes| attributes.get(thread, name, found.key));
            return Ok(own.map_or((method, true), |own| (own, false)));
        }
    }
    Ok((get_attr(thread, object, name)?, false))
}

/// `None` where the attribute is missing and no code of the program's has raised an error to say so.
fn find_attr(thread: &mut Thread, object: &Value, name: &Obj<Str>) -> PyResult<Option<Value>> {
    let reads_as = |other| object.class().inherits(thread, Special::GetAttribute, other);
    let found = if reads_as(Object::class()) {
        resolved_attr(thread, object, name, object.class().resolve(thread, name))
    } else if let Some(class) = object.downcast::<Type>().filter(|_| reads_as(Type::class())) {
        class_attr(thread, class, name)
    } else if let Some(module) = object.downcast::<Module>().filter(|_| reads_as(Module::class())) {
        module_attr(thread, module, name)
    } else {
        ops::call_special(thread, Special::GetAttribute, object, [name.as_value()])
    };
    match found {
        Ok(Some(_)) => return found,
        Ok(None) if !object.class().has_special(thread, Special::GetAttr) => return found,
        _ => {}
    }
    fall_back(thread, object, name, found)
}

/// `object.name`, given what its class's `__getattribute__` has come to.
#[inline]
pub(crate) fn conclude_attr(
    thread: &mut Thread,
    object: &Value,
    name: &Obj<Str>,
    found: PyResult<Option<Value>>,
) -> PyResult {
    if let Ok(Some(value)) = found {
        return Ok(value);
    }
    fall_back(thread, object, name, found)?.ok_or_else(|| missing_attribute(thread, object, name))
}

/// Tries `__getattr__`, after `__getattribute__` has found nothing or has raised.
#[inline(never)]
fn fall_back(
    thread: &mut Thread,
    object: &Value,
    name: &Obj<Str>,
    found: PyResult<Option<Value>>,
) -> PyResult<Option<Value>> {
    let found = match object.class().special(thread, Special::GetAttr) {
        Some(fallback) => {
            found.catch::<exc::AttributeError>(thread)?;
            ops::call_bound(thread, &fallback, object, [name.as_value()]).map(Some)
        }
        None => found,
    };
    found.map_err(|raised| match thread.catch::<exc::AttributeError>(raised) {
        Ok(error) => thread.restore(blame(error, object, name)),
        Err(raised) => raised,
    })
}

/// Fills in an `AttributeError`'s `name` and `obj`, from which suggestions are made.
pub(crate) fn blame(error: Obj<BaseException>, object: &Value, name: &Obj<Str>) -> Obj<BaseException> {
    if let [missing, holder, ..] = error.as_value().slots()
        && !missing.is_some()
        && !holder.is_some()
    {
        missing.set(Some(name.to_value()));
        holder.set(Some(object.clone()));
    }
    error
}

#[cold]
pub fn missing_attribute(thread: &Thread, object: &Value, name: &Obj<Str>) -> Raised {
    let raised = if let Some(class) = object.downcast::<Type>() {
        raise!(thread, AttributeError, "type object '{}' has no attribute '{name}'", **class)
    } else if let Some(module) = object.downcast::<Module>() {
        module.missing_attribute(thread, name)
    } else if let Some((class, name)) = object.class().ascii_label().zip(name.as_ascii()) {
        // Programs probe for attributes this way in hot loops, where formatting would be most of the cost.
        let parts = ["'", class, "' object has no attribute '", name, "'"].map(str::as_bytes);
        thread.raise_with::<exc::AttributeError>(&[Str::from_ascii_parts(thread, parts).into()])
    } else {
        raise!(thread, AttributeError, "'{}' object has no attribute '{name}'", object.class())
    };
    thread.restore(blame(thread.take_exception(raised), object, name))
}

#[inline]
pub fn is_data_descriptor(thread: &Thread, attribute: &Value) -> bool {
    attribute.class().has_special(thread, Special::Set) || attribute.class().has_special(thread, Special::Delete)
}

/// Whether a class attribute is read in preference to an instance's own.
#[inline]
fn overrides(thread: &Thread, attribute: &Value) -> bool {
    is_data_descriptor(thread, attribute) && attribute.class().has_special(thread, Special::Get)
}

/// `object.__getattribute__`
pub fn generic_attr(thread: &mut Thread, object: &Value, name: &Obj<Str>) -> PyResult<Option<Value>> {
    let found = object.class().resolve(thread, name);
    resolved_attr(thread, object, name, found)
}

/// As [`generic_attr`], given what the object's class has by that name.
#[inline(always)]
pub(crate) fn resolved_attr(
    thread: &mut Thread,
    object: &Value,
    name: &Obj<Str>,
    found: Resolution,
) -> PyResult<Option<Value>> {
    if let Some(accessors) = found.value.as_ref().and_then(Value::exact::<GetSet>) {
        return accessors.read(thread, object).map(Some);
    } else if let Some(member) = found.value.as_ref().and_then(Value::exact::<Member>) {
        return member.read(thread, object).map(Some);
    }
    if !found.value.as_ref().is_some_and(|attribute| overrides(thread, attribute))
        && let Some(own) = object.attributes().and_then(|attributes| attributes.get(thread, name, found.key))
    {
        return Ok(Some(own));
    }
    found.value.map(|attribute| bind(thread, &attribute, Some(object), object.class())).transpose()
}

/// `type.__getattribute__`
pub fn class_attr(thread: &mut Thread, class: &Obj<Type>, name: &Obj<Str>) -> PyResult<Option<Value>> {
    let of_metaclass = class.metaclass().lookup(thread, name);
    if let Some(accessors) = of_metaclass.as_ref().and_then(Value::exact::<GetSet>) {
        return accessors.read(thread, class.as_value()).map(Some);
    }
    if !of_metaclass.as_ref().is_some_and(|attribute| overrides(thread, attribute))
        && let Some(own) = class.lookup(thread, name)
    {
        return bind(thread, &own, None, class).map(Some);
    }
    of_metaclass.map(|attribute| bind(thread, &attribute, Some(class.as_value()), class.metaclass())).transpose()
}

/// `ModuleType.__getattribute__`
pub fn module_attr(thread: &mut Thread, module: &Obj<Module>, name: &Obj<Str>) -> PyResult<Option<Value>> {
    crate::import::pending::before_reading(thread, module, name)?;
    if let Some(found) = generic_attr(thread, module.as_value(), name).catch::<exc::AttributeError>(thread)?.flatten() {
        return Ok(Some(found));
    }
    let fallback = module.dict.get_name(thread, Special::GetAttr.name(thread)).cloned();
    fallback.map(|fallback| ops::call(thread, &fallback, [name.as_value()])).transpose()
}

/// Applies the descriptor protocol to `attribute`, which was found in the class `owner`.
pub fn bind(thread: &mut Thread, attribute: &Value, instance: Option<&Value>, owner: &Type) -> PyResult {
    match instance {
        Some(instance) if attribute.class().is::<Function>() => {
            Ok(BoundMethod::bind(thread, attribute.clone(), instance.clone()))
        }
        _ if attribute.class().is::<Function>() => Ok(attribute.clone()),
        None if attribute.class().is::<WrapperDescriptor>() => Ok(attribute.clone()),
        _ if let Some(method) = attribute.exact::<ClassMethod>() => {
            Ok(BoundMethod::bind(thread, method.function.get(), owner.to_value()))
        }
        _ if let Some(method) = attribute.exact::<StaticMethod>() => Ok(method.function.get()),
        _ => match attribute.class().special(thread, Special::Get) {
            Some(get) => bind_by(thread, &get, attribute, instance, owner),
            None => Ok(attribute.clone()),
        },
    }
}

/// As [`bind`], given the descriptor's `__get__`.
#[inline(never)]
fn bind_by(thread: &mut Thread, get: &Value, attribute: &Value, instance: Option<&Value>, owner: &Type) -> PyResult {
    // `__get__` could not tell the instance `None` from no instance, so the built-in descriptors are not called by it.
    if let Some(native) = attribute.downcast::<Native>() {
        return Native::bind(thread, native, instance, Some(owner));
    }
    if let Some(instance) = instance {
        if let Some(accessors) = attribute.exact::<GetSet>() {
            return accessors.read(thread, instance);
        }
        if let Some(member) = attribute.exact::<Member>() {
            return member.read(thread, instance);
        }
    }
    ops::call(thread, get, [attribute, instance.unwrap_or(Value::none()), &owner.to_value()])
}

/// `object.name = value`
pub fn set_attr(thread: &mut Thread, object: &Value, name: &Obj<Str>, value: Value) -> PyResult<()> {
    if object.class().inherits(thread, Special::SetAttr, Object::class()) {
        return generic_set_attr(thread, object, name, Some(value));
    }
    ops::call_special(thread, Special::SetAttr, object, [name.as_value(), &value]).map(drop)
}

/// `del object.name`
pub fn del_attr(thread: &mut Thread, object: &Value, name: &Obj<Str>) -> PyResult<()> {
    ops::call_special(thread, Special::DelAttr, object, [name.as_value()]).map(drop)
}

/// Sets, or with no value deletes, through a data descriptor.
pub fn write_through(thread: &mut Thread, descriptor: &Value, object: &Value, value: Option<Value>) -> PyResult<()> {
    let (method, outcome) = match &value {
        Some(value) => (Special::Set, ops::call_special(thread, Special::Set, descriptor, [object, value])?),
        None => (Special::Delete, ops::call_special(thread, Special::Delete, descriptor, [object])?),
    };
    outcome.map(drop).ok_or_else(|| raise!(thread, AttributeError, "{}", method.text()))
}

/// `object.__setattr__`, or with no value `object.__delattr__`.
pub fn generic_set_attr(thread: &mut Thread, object: &Value, name: &Obj<Str>, value: Option<Value>) -> PyResult<()> {
    let class = object.class();
    let found = class.resolve(thread, name);
    if let Some(descriptor) = found.value.as_ref().filter(|attribute| is_data_descriptor(thread, attribute)) {
        return write_through(thread, descriptor, object, value);
    }
    if value.is_none() {
        crate::import::pending::before_deleting(thread, object, name)?;
    }
    let raised = match (object.attributes(), value) {
        (Some(attributes), Some(value)) => return attributes.set(thread, class, name, found.key, value),
        (Some(attributes), None) if attributes.delete(thread, name, found.key)? => return Ok(()),
        (None, _) if found.value.is_some() => {
            raise!(thread, AttributeError, "'{class}' object attribute '{name}' is read-only")
        }
        (None, _) if class.inherits(thread, Special::SetAttr, Object::class()) => {
            raise!(
                thread,
                AttributeError,
                "'{class}' object has no attribute '{name}' and no __dict__ for setting new attributes"
            )
        }
        _ => raise!(thread, AttributeError, "'{class}' object has no attribute '{name}'"),
    };
    Err(thread.restore(blame(thread.take_exception(raised), object, name)))
}
