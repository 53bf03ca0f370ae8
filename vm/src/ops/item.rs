//! Length, subscripts and membership.

use crate::prelude::*;
use crate::types::slice::Subscript;

/// The length of the most common built-in containers, which needs no call.
#[inline(always)]
pub fn plain_len(thread: &Thread, value: &Value) -> Option<usize> {
    if let Some(list) = value.exact::<List>() {
        Some(list.items(thread).len())
    } else if let Some(string) = value.exact::<Str>() {
        Some(string.len())
    } else if let Some(tuple) = value.exact::<Tuple>() {
        Some(tuple.len())
    } else if let Some(dict) = value.exact::<Dict>() {
        Some(dict.len(thread))
    } else if let Some(bytes) = value.exact::<Bytes>() {
        Some(bytes.len())
    } else {
        let set = value.downcast::<crate::types::Set>()?;
        (!value.class().has(crate::class::TypeFlags::HEAP)).then_some(set.len(thread))
    }
}

/// The length of a list, a tuple or a dict whose class keeps the built-in `__len__`.
#[inline]
fn inherited_len(thread: &Thread, value: &Value) -> Option<usize> {
    let (len, base) = if let Some(list) = value.downcast::<List>() {
        (list.items(thread).len(), List::class())
    } else if let Some(tuple) = value.downcast::<Tuple>() {
        (tuple.len(), Tuple::class())
    } else {
        (value.downcast::<Dict>()?.len(thread), Dict::class())
    };
    value.class().inherits(thread, Special::Len, base).then_some(len)
}

/// `len(value)`
pub fn len(thread: &mut Thread, value: &Value) -> PyResult<usize> {
    if let Some(len) = plain_len(thread, value).or_else(|| inherited_len(thread, value)) {
        return Ok(len);
    }
    let Some(result) = ops::call_special(thread, Special::Len, value, [])? else {
        bail!(thread, TypeError, "object of type '{}' has no len()", value.class());
    };
    if let Some(len @ 0..) = result.as_small_int() {
        return Ok(len as usize);
    }
    match ops::index(thread, &result)?.as_int().map_or(0, IntRef::saturate) {
        ..0 => bail!(thread, ValueError, "__len__() should return >= 0"),
        len if len > isize::MAX as i128 => bail!(thread, OverflowError, "cannot fit 'int' into an index-sized integer"),
        len => Ok(len as usize),
    }
}

/// `operator.length_hint(value)`, or `None` if it has no idea.
pub fn length_hint(thread: &mut Thread, value: &Value) -> PyResult<Option<usize>> {
    if value.class().has_special(thread, Special::Len)
        && let Some(len) = len(thread, value).catch::<exc::TypeError>(thread)?
    {
        return Ok(Some(len));
    }
    let hint =
        ops::call_class_method(thread, name!(thread, "__length_hint__"), value, []).catch::<exc::TypeError>(thread)?;
    let Some(hint) = hint.flatten().filter(|hint| !hint.is_not_implemented()) else { return Ok(None) };
    if hint.as_int().is_none() {
        bail!(thread, TypeError, "__length_hint__ must be an integer, not {}", hint.class());
    }
    usize::try_from(hint.to::<isize>(thread)?)
        .map(Some)
        .map_err(|_| raise!(thread, ValueError, "__length_hint__() should return >= 0"))
}

/// `container[key]`
pub fn get_item(thread: &mut Thread, container: &Value, key: &Value) -> PyResult {
    if let Some(item) = ops::call_special(thread, Special::GetItem, container, [key])? {
        return Ok(item);
    }
    let Some(class) = container.downcast::<Type>() else {
        bail!(thread, TypeError, "'{}' object is not subscriptable", container.class());
    };
    if class.is(&Type::class().to_value()) {
        return generic_alias(thread, class, key);
    }
    match ops::lookup_attr(thread, container, name!(thread, "__class_getitem__"))?.filter(|method| !method.is_none()) {
        Some(method) => ops::call(thread, &method, [key]),
        None => bail!(thread, TypeError, "type '{}' is not subscriptable", **class),
    }
}

/// `types.GenericAlias(class, parameters)`: the `__class_getitem__` of built-in containers.
pub fn generic_alias(thread: &mut Thread, class: &Type, parameters: &Value) -> PyResult {
    Ok(thread.make(crate::types::GenericAlias::new(thread, class.to_value(), parameters.clone())).into())
}

/// `container[key] = value`
pub fn set_item(thread: &mut Thread, container: &Value, key: &Value, value: &Value) -> PyResult<()> {
    let outcome = ops::call_special(thread, Special::SetItem, container, [key, value])?;
    if outcome.is_none() {
        refuse_half_mutable(thread, container, Special::DelItem, "__setitem__")?;
        is_position(thread, container, key)?;
        bail!(thread, TypeError, "'{}' object does not support item assignment", container.class());
    }
    Ok(())
}

/// For a class that can set items but not delete them, or the reverse, CPython names the `missing` method.
#[cold]
fn refuse_half_mutable(thread: &Thread, container: &Value, present: Special, missing: &str) -> PyResult<()> {
    if !container.class().is_native() && container.class().has_special(thread, present) {
        bail!(thread, AttributeError, "{missing}");
    }
    Ok(())
}

/// Whether `key` is an index into what may be a sequence. As in CPython, a bad index is reported before anything else.
#[cold]
fn is_position(thread: &mut Thread, container: &Value, key: &Value) -> PyResult<bool> {
    let class = container.class();
    let applies = (!class.is_native() || class.has_special(thread, Special::Len))
        && key.class().has_special(thread, Special::Index);
    Ok(applies && Subscript::parse(thread, key)?.is_some())
}

/// `del container[key]`
pub fn del_item(thread: &mut Thread, container: &Value, key: &Value) -> PyResult<()> {
    if let Some(dict) = container.exact::<Dict>() {
        return dict.__delitem__(thread, key);
    } else if let Some(list) = container.exact::<List>() {
        return list.__delitem__(thread, key);
    } else if ops::call_special(thread, Special::DelItem, container, [key])?.is_some() {
        return Ok(());
    }
    refuse_half_mutable(thread, container, Special::SetItem, "__delitem__")?;
    let verb = if is_position(thread, container, key)? { "doesn't" } else { "does not" };
    bail!(thread, TypeError, "'{}' object {verb} support item deletion", container.class())
}

/// `mapping[key]`, or `None` instead of a `KeyError`.
pub fn lookup_item(thread: &mut Thread, mapping: &Value, key: &Value) -> PyResult<Option<Value>> {
    match mapping.exact::<Dict>() {
        Some(dict) => dict.get(thread, key),
        None => get_item(thread, mapping, key).catch::<exc::KeyError>(thread),
    }
}

/// `item in container`
#[inline]
pub fn contains(thread: &mut Thread, container: &Value, item: &Value) -> PyResult<bool> {
    if let Some(dict) = container.exact::<Dict>() {
        return dict.contains(thread, item);
    } else if let Some(set) =
        container.downcast::<crate::types::Set>().filter(|_| !container.class().has(crate::class::TypeFlags::HEAP))
    {
        return set.contains(thread, item);
    } else if let (Some(text), Some(part)) = (container.exact::<Str>(), item.exact::<Str>()) {
        return Ok(text.holds(part));
    }
    let items =
        container.exact::<List>().map(|list| list.items(thread)).or_else(|| Some(container.exact::<Tuple>()?.items()));
    let first_not_unequal =
        items.map(|items| items.iter().map(|other| ops::plain_equal(other, item)).find(|&equal| equal != Some(false)));
    match first_not_unequal {
        Some(None) => Ok(false),
        Some(Some(Some(_))) => Ok(true),
        _ => ask_for_member(thread, container, item),
    }
}

fn ask_for_member(thread: &mut Thread, container: &Value, item: &Value) -> PyResult<bool> {
    match container.class().special(thread, Special::Contains) {
        Some(method) if method.is_none() => {
            bail!(thread, TypeError, "'{}' object is not a container", container.class())
        }
        Some(method) => {
            return ops::call_bound(thread, &method, container, [item])
                .and_then(|answer| ops::is_true(thread, &answer));
        }
        None => {}
    }
    let Some(mut items) = ops::Items::of(thread, container).catch::<exc::TypeError>(thread)? else {
        bail!(thread, TypeError, "argument of type '{}' is not a container or iterable", container.class());
    };
    while let Some(candidate) = items.next(thread)? {
        if ops::equal(thread, &candidate, item)? {
            return Ok(true);
        }
    }
    Ok(false)
}
