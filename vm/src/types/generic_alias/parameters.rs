//! The type variables among the arguments of an alias or a union: finding them, and substituting for them.

use crate::prelude::*;

/// The items of a list or tuple of arguments, as in `Callable[[int, T], str]`.
fn nested(thread: &Thread, argument: &Value) -> Option<Vec<Value>> {
    (argument.downcast::<Tuple>().map(|tuple| tuple.to_vec()))
        .or_else(|| Some(argument.downcast::<List>()?.items(thread).to_vec()))
}

fn own_parameters(thread: &mut Thread, argument: &Value) -> PyResult<Option<Obj<Tuple>>> {
    Ok(ops::lookup_attr(thread, argument, name!(thread, "__parameters__"))?.and_then(|found| found.into_obj().ok()))
}

/// The distinct type variables in `args`, in order.
pub(crate) fn find_parameters(thread: &mut Thread, args: &[Value]) -> PyResult<Obj<Tuple>> {
    thread.check_stack()?;
    let mut found = Vec::<Value>::new();
    for argument in args.iter().filter(|argument| !argument.is_instance::<Type>()) {
        let inner = if ops::lookup_attr(thread, argument, name!(thread, "__typing_subst__"))?.is_some() {
            Tuple::new(thread, [argument.clone()])
        } else {
            match own_parameters(thread, argument)? {
                Some(parameters) => parameters,
                None => find_parameters(thread, &nested(thread, argument).unwrap_or_default())?,
            }
        };
        for parameter in inner.iter() {
            if !found.iter().any(|known| known.is(parameter)) {
                found.push(parameter.clone());
            }
        }
    }
    Ok(Tuple::from_vec(thread, found))
}

/// A subscript as a tuple of arguments.
pub(crate) fn as_arguments(thread: &Thread, subscript: Value) -> Obj<Tuple> {
    subscript.into_obj().unwrap_or_else(|single| Tuple::new(thread, [single]))
}

/// Spreads out each `*tuple[X, Y]` of a fixed length.
fn spread_unpacked(thread: &mut Thread, subscript: &Value) -> PyResult<Obj<Tuple>> {
    let mut spread = Vec::new();
    for item in as_arguments(thread, subscript.clone()).iter() {
        let inner = match item.is_instance::<Type>() {
            true => None,
            false => ops::lookup_attr(thread, item, name!(thread, "__typing_unpacked_tuple_args__"))?,
        };
        match inner.as_ref().and_then(Value::downcast::<Tuple>) {
            Some(inner) if !inner.last().is_some_and(Value::is_ellipsis) => spread.extend_from_slice(inner),
            _ => spread.push(item.clone()),
        }
    }
    Ok(Tuple::from_vec(thread, spread))
}

/// The arguments of `generic[subscript]`, where `generic` has these `args` and `parameters`.
pub(crate) fn substitute(
    thread: &mut Thread,
    generic: &Value,
    args: &[Value],
    parameters: &[Value],
    subscript: &Value,
) -> PyResult<Vec<Value>> {
    if parameters.is_empty() {
        let shown = ops::repr(thread, generic)?;
        bail!(thread, TypeError, "{shown} is not a generic class");
    }
    let mut values = spread_unpacked(thread, subscript)?;
    for parameter in parameters {
        let prepare = ops::lookup_attr(thread, parameter, name!(thread, "__typing_prepare_subst__"))?;
        if let Some(prepare) = prepare.filter(|prepare| !prepare.is_none()) {
            let prepared = ops::call(thread, &prepare, [generic, values.as_value()])?;
            values = as_arguments(thread, prepared);
        }
    }
    let (actual, expected) = (values.len(), parameters.len());
    if actual != expected {
        let (amount, shown) = (if actual > expected { "many" } else { "few" }, ops::repr(thread, generic)?);
        bail!(thread, TypeError, "Too {amount} arguments for {shown}; actual {actual}, expected {expected}");
    }
    Substitution { parameters, values: &values }.apply(thread, args)
}

struct Substitution<'a> {
    parameters: &'a [Value],
    values: &'a [Value],
}

impl Substitution<'_> {
    fn value_of(&self, parameter: &Value) -> Option<&Value> {
        self.values.get(self.parameters.iter().position(|known| known.is(parameter))?)
    }

    fn apply(&self, thread: &mut Thread, args: &[Value]) -> PyResult<Vec<Value>> {
        thread.check_stack()?;
        let mut results = Vec::new();
        for argument in args {
            if argument.is_instance::<Type>() {
                results.push(argument.clone());
            } else if let Some(items) = nested(thread, argument) {
                let items = self.apply(thread, &items)?;
                results.push(if argument.is_instance::<List>() {
                    thread.value(items)
                } else {
                    Tuple::from_vec(thread, items).into()
                });
            } else {
                let flag = ops::lookup_attr(thread, argument, name!(thread, "__typing_is_unpacked_typevartuple__"))?;
                let is_unpacked = flag.map_or(Ok(false), |flag| ops::is_true(thread, &flag))?;
                let result = self.replace(thread, argument)?;
                match result.downcast::<Tuple>() {
                    _ if !is_unpacked => results.push(result),
                    Some(items) => results.extend_from_slice(items),
                    None => bail!(
                        thread,
                        TypeError,
                        "expected __typing_subst__ of {} objects to return a tuple, not {}",
                        argument.class().reported_name(thread),
                        result.class().reported_name(thread)
                    ),
                }
            }
        }
        Ok(results)
    }

    fn replace(&self, thread: &mut Thread, argument: &Value) -> PyResult {
        if let Some(replace) = ops::lookup_attr(thread, argument, name!(thread, "__typing_subst__"))? {
            let Some(value) = self.value_of(argument) else {
                let shown = ops::repr(thread, argument)?;
                bail!(thread, TypeError, "argument {shown} with __typing_subst__ was not found in __parameters__");
            };
            return ops::call(thread, &replace, [value]);
        }
        let Some(inner) = own_parameters(thread, argument)?.filter(|inner| !inner.is_empty()) else {
            return Ok(argument.clone());
        };
        let mut values = Vec::new();
        for parameter in inner.iter() {
            let value = self.value_of(parameter).unwrap_or(parameter);
            // Of the type variables, only a `TypeVarTuple` can be iterated.
            match value.downcast::<Tuple>().filter(|_| parameter.class().has_special(thread, Special::Iter)) {
                Some(several) => values.extend_from_slice(several),
                None => values.push(value.clone()),
            }
        }
        ops::get_item(thread, argument, Tuple::from_vec(thread, values).as_value())
    }
}
