//! How any object is taken apart for `pickle` and `copy`.

use crate::prelude::*;

type NewArguments = (Obj<Tuple>, Option<Obj<Dict>>);

/// The arguments that `__new__` needs, if the object's class says.
fn new_arguments(thread: &mut Thread, this: &Value) -> PyResult<Option<NewArguments>> {
    if let Some(both) = ops::call_class_method(thread, name!(thread, "__getnewargs_ex__"), this, [])? {
        let Some(pair) = both.downcast::<Tuple>() else {
            bail!(thread, TypeError, "__getnewargs_ex__ should return a tuple, not '{}'", both.class())
        };
        let [positional, keywords] = pair.items() else {
            bail!(thread, ValueError, "__getnewargs_ex__ should return a tuple of len 2, not {}", pair.len())
        };
        let wrong = |place, kind, item: &Value| {
            raise!(
                thread,
                TypeError,
                "{place} item of the tuple returned by __getnewargs_ex__ must be a {kind}, not '{}'",
                item.class()
            )
        };
        let positional = positional.downcast::<Tuple>().ok_or_else(|| wrong("first", "tuple", positional))?;
        return Ok(Some((
            positional.clone(),
            Some(keywords.downcast::<Dict>().ok_or_else(|| wrong("second", "dict", keywords))?.clone()),
        )));
    }
    match ops::call_class_method(thread, name!(thread, "__getnewargs__"), this, [])?.map(Value::into_obj) {
        Some(Err(other)) => bail!(thread, TypeError, "__getnewargs__ should return a tuple, not '{}'", other.class()),
        positional => Ok(positional.and_then(Result::ok).map(|positional| (positional, None))),
    }
}

/// The object's attributes, paired with its slots' values if it has any.
fn default_state(thread: &mut Thread, this: &Value) -> PyResult {
    let attributes = this.instance_dict(thread).filter(|dict| dict.len(thread) > 0);
    let names = match this.class().own_attribute(thread, name!(thread, "__slotnames__")) {
        Some(names) => names,
        None => thread
            .import_from("copyreg", "_slotnames")
            .and_then(|find| ops::call(thread, &find, [&this.class().to_value()]))?,
    };
    let slots = Dict::new(thread);
    if !names.is_none() {
        ops::for_each(thread, &names, |thread, name| {
            let value = ops::lookup_attr(thread, this, super::attribute_name(thread, &name)?)?;
            value.map_or(Ok(()), |value| slots.set(thread, name, value))
        })?;
    }
    if slots.len(thread) == 0 {
        return Ok(thread.value(attributes));
    }
    let attributes = attributes.map(|dict| dict.copy(thread));
    Ok(thread.value((attributes, slots)))
}

fn reduce_by_new(thread: &mut Thread, this: &Value) -> PyResult {
    let class = this.class().to_obj();
    let is_opaque = !class.has_payload::<Object>();
    let arguments = new_arguments(thread, this)?;
    let (is_list, is_dict) = (class.has_payload::<List>(), class.has_payload::<Dict>());
    let has_own_state = ops::get_method(thread, this, name!(thread, "__getstate__"))?.0.id()
        != Object::class().lookup(thread, name!(thread, "__getstate__")).map_or(0, |method| method.id());
    let cannot_be_made = is_opaque && class.inherits(thread, Special::New, Object::class());
    if cannot_be_made || is_opaque && arguments.is_none() && !is_list && !is_dict && !has_own_state {
        bail!(thread, TypeError, "cannot pickle '{}' object", *class);
    }
    let (maker, arguments) = match arguments {
        Some((positional, Some(keywords))) if keywords.len(thread) > 0 => {
            ("__newobj_ex__", thread.value((&class, positional, keywords)))
        }
        other => {
            let positional = other.map_or_else(Tuple::empty, |(positional, _)| positional);
            (
                "__newobj__",
                Value::with_prefix(class.as_value(), &positional, |all| Tuple::from_slice(thread, all)).into(),
            )
        }
    };
    let maker = thread.import_from("copyreg", maker)?;
    let state = ops::call_method(thread, this, name!(thread, "__getstate__"), [])?;
    let items = if is_list { ops::iter(thread, this)? } else { Value::default() };
    let pairs = if is_dict {
        ops::call_method(thread, this, name!(thread, "items"), []).and_then(|pairs| ops::iter(thread, &pairs))?
    } else {
        Value::default()
    };
    Ok(Tuple::new(thread, [maker, arguments, state, items, pairs]).into())
}

fn reduce(thread: &mut Thread, this: &Value, protocol: i32) -> PyResult {
    if protocol >= 2 {
        return reduce_by_new(thread, this);
    }
    let reduce = thread.import_from("copyreg", "_reduce_ex")?;
    ops::call(thread, &reduce, [this, &Value::from_i32(protocol)])
}

#[methods(pickling)]
impl Object {
    /// The state that pickling saves.
    fn __getstate__(this: &Value, thread: &mut Thread) -> PyResult {
        default_state(thread, this)
    }

    /// Say how to rebuild the object.
    fn __reduce__(this: &Value, thread: &mut Thread) -> PyResult {
        reduce(thread, this, 0)
    }

    /// Say how to rebuild the object, for a given pickle protocol.
    fn __reduce_ex__(this: &Value, thread: &mut Thread, protocol: i32) -> PyResult {
        let method_of = |class: &Type| class.lookup(thread, name!(thread, "__reduce__")).map(|method| method.id());
        if method_of(this.class()) == method_of(Object::class()) {
            return reduce(thread, this, protocol);
        }
        ops::call_method(thread, this, name!(thread, "__reduce__"), [])
    }
}
