//! Calling from native code.

use crate::class::TypeFlags;
use crate::native::host::HostMethod;
use crate::native::{Native, NativeFn};
use crate::prelude::*;
use crate::types::native::WrapperDescriptor;
use crate::types::{BoundMethod, Function};

/// `callable(*args)`
#[inline]
pub fn call<const N: usize>(thread: &mut Thread, callable: &Value, args: [&Value; N]) -> PyResult {
    Value::with_slice(args, |args| call_slice(thread, callable, args))
}

#[inline]
pub fn call_slice(thread: &mut Thread, callable: &Value, args: &[Value]) -> PyResult {
    call_args(thread, callable, Args::new(args, None))
}

#[inline(always)]
pub fn call_args(thread: &mut Thread, callable: &Value, args: Args) -> PyResult {
    call_any(thread, callable, args.values, args.names)
}

/// All its arguments are in registers and it saves none, so it reaches a native function by a jump.
#[inline(never)]
fn call_any(thread: &mut Thread, callable: &Value, values: &[Value], names: Option<&Tuple>) -> PyResult {
    thread.check_stack()?;
    match callable.downcast::<Native>().map(|native| &**native) {
        Some(Native { function, receiver: None, .. }) => function(thread, values, names),
        _ => call_other(thread, callable, values, names),
    }
}

#[inline(never)]
fn call_other(thread: &mut Thread, callable: &Value, values: &[Value], names: Option<&Tuple>) -> PyResult {
    let args = Args::new(values, names);
    if let Some(native) = callable.downcast::<Native>() {
        return native.call(thread, args.values, args.names);
    }
    if let Some(function) = callable.exact::<Function>() {
        return thread.call_function(function, None, args);
    }
    if let Some(method) = callable.exact::<BoundMethod>() {
        return call_prefixed(thread, &method.function, &method.receiver, args);
    }
    match callable.class().special(thread, Special::Call) {
        Some(method) => call_bound_args(thread, &method, callable, args),
        None => Err(not_callable(thread, callable)),
    }
}

#[cold]
fn not_callable(thread: &mut Thread, value: &Value) -> Raised {
    // A module is often mistaken for the function or class of the same name in it.
    let namesake = value.exact::<Module>().and_then(|module| {
        let name = module.dict.get_name(thread, name!(thread, "__name__"))?.downcast::<Str>()?;
        module
            .dict
            .get_name(thread, name)
            .filter(|inner| is_callable(thread, inner))
            .map(|_| format!(". Did you mean: '{name}.{name}(...)'?"))
    });
    raise!(thread, TypeError, "'{}' object is not callable{}", value.class(), namesake.unwrap_or_default())
}

/// `callable(first, *args)`
#[inline]
pub fn call_prefixed(thread: &mut Thread, callable: &Value, first: &Value, args: Args) -> PyResult {
    match callable.exact::<Function>() {
        Some(function) => thread.call_function(function, Some(first), args),
        None => {
            Value::with_prefix(first, args.values, |values| call_args(thread, callable, Args::new(values, args.names)))
        }
    }
}

/// `callable(*positional, **keywords)`
pub fn call_with_dict(thread: &mut Thread, callable: &Value, positional: &[Value], keywords: &Dict) -> PyResult {
    let mut values = positional.to_vec();
    let names = spread_keywords(thread, keywords, &mut values)?;
    call_args(thread, callable, Args::new(&values, names.as_deref()))
}

/// Adds the values of `keywords` to `values`, and returns their names.
pub fn spread_keywords(thread: &Thread, keywords: &Dict, values: &mut Vec<Value>) -> PyResult<Option<Obj<Tuple>>> {
    let table = keywords.table.get(thread);
    if table.iter().any(|(name, _)| name.downcast::<Str>().is_none()) {
        bail!(thread, TypeError, "keywords must be strings");
    }
    values.extend(table.iter().map(|(_, value)| value.clone()));
    let mut names = table.iter().map(|(name, _)| name.clone());
    Ok((!table.is_empty()).then(|| Tuple::collect(thread, (0..table.len()).map(|_| names.next().unwrap_or_default()))))
}

/// Whether `attribute`, found in a class, can be called with the instance in front instead of being bound.
#[inline(always)]
pub fn takes_receiver(attribute: &Value) -> bool {
    attribute.class().is::<Function>()
        || attribute
            .downcast::<Native>()
            .is_some_and(|native| native.is_unbound_method() || attribute.class().is::<HostMethod>())
}

/// Calls `method`, which was found in the class of `this`, as a method of `this`.
#[inline]
pub fn call_bound<const N: usize>(thread: &mut Thread, method: &Value, this: &Value, args: [&Value; N]) -> PyResult {
    const { assert!(N < 4) };
    let all: [&Value; 4] =
        std::array::from_fn(|index| index.checked_sub(1).and_then(|index| args.get(index)).map_or(this, |arg| arg));
    Value::with_slice(all, |all| call_on_first(thread, method, &all[..=N], None))
}

#[inline]
pub fn call_bound_args(thread: &mut Thread, method: &Value, this: &Value, args: Args) -> PyResult {
    Value::with_prefix(this, args.values, |all| call_on_first(thread, method, all, args.names))
}

/// Calls `method` as a method of the first argument.
pub fn call_on_first(thread: &mut Thread, method: &Value, args: &[Value], names: Option<&Tuple>) -> PyResult {
    if let Some(native) = method.downcast::<Native>().filter(|native| native.is_unbound_method()) {
        return thread.check_stack().and_then(|()| (native.function)(thread, args, names));
    } else if let Some(function) = method.exact::<Function>() {
        return thread.call_function(function, None, Args::new(args, names));
    } else if method.class().is::<HostMethod>() {
        return call_args(thread, method, Args::new(args, names));
    }
    let bound = ops::bind(thread, method, Some(&args[0]), args[0].class())?;
    call_args(thread, &bound, Args::new(&args[1..], names))
}

/// Calls a special method of `this`. `None` if its class has none.
#[inline]
pub fn call_special<const N: usize>(
    thread: &mut Thread,
    which: Special,
    this: &Value,
    args: [&Value; N],
) -> PyResult<Option<Value>> {
    this.class().special(thread, which).map(|method| call_bound(thread, &method, this, args)).transpose()
}

#[inline(always)]
pub(crate) fn builtin_operator(thread: &Thread, which: Special, class: &Type) -> Option<NativeFn> {
    let method = Some(class).filter(|class| !class.has(TypeFlags::HEAP))?.special(thread, which)?;
    Some(method.downcast::<Native>().filter(|_| method.class().is::<WrapperDescriptor>())?.function)
}

/// Calls an operator's method of a built-in class. `None` if that takes a lookup of the general kind.
#[inline(always)]
pub(crate) fn call_builtin_operator(
    thread: &mut Thread,
    which: Special,
    this: &Value,
    other: &Value,
) -> Option<PyResult> {
    let function = builtin_operator(thread, which, this.class())?;
    Some(thread.check_stack().and_then(|()| Value::with_slice([this, other], |args| function(thread, args, None))))
}

/// Calls an operator's method. One whose descriptor raises `AttributeError` is missing, and so not implemented.
pub(crate) fn call_operator(thread: &mut Thread, method: &Value, this: &Value, other: &Value) -> PyResult {
    if takes_receiver(method) {
        return call_bound(thread, method, this, [other]);
    }
    match ops::bind(thread, method, Some(this), this.class()).catch::<exc::AttributeError>(thread)? {
        Some(bound) => call(thread, &bound, [other]),
        None => Ok(Value::not_implemented().clone()),
    }
}

/// As [`call_special`], for any name.
pub fn call_class_method<const N: usize>(
    thread: &mut Thread,
    name: &Obj<Str>,
    this: &Value,
    args: [&Value; N],
) -> PyResult<Option<Value>> {
    this.class().lookup(thread, name).map(|method| call_bound(thread, &method, this, args)).transpose()
}

/// `this.name(*args)`
#[inline]
pub fn call_method<const N: usize>(thread: &mut Thread, this: &Value, name: &Obj<Str>, args: [&Value; N]) -> PyResult {
    match ops::get_method(thread, this, name)? {
        (method, true) => Value::with_slice(args, |args| call_prefixed(thread, &method, this, Args::new(args, None))),
        (callable, false) => call(thread, &callable, args),
    }
}

pub fn is_callable(thread: &Thread, value: &Value) -> bool {
    value.class().has_special(thread, Special::Call)
}
