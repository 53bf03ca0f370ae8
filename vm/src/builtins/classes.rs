//! What a `class` statement calls.

use crate::prelude::*;
use crate::types::{CellObject, Function};

/// The bases, with each that is not a class replaced by what its `__mro_entries__` gives.
fn resolve_bases(thread: &mut Thread, given: &Obj<Tuple>) -> PyResult<Obj<Tuple>> {
    let (mut resolved, mut changed) = (Vec::new(), false);
    for base in given.iter() {
        let method = if base.downcast::<Type>().is_some() {
            None
        } else {
            ops::lookup_attr(thread, base, name!(thread, "__mro_entries__"))?
        };
        match method
            .map(|method| ops::call(thread, &method, [given.as_value()]))
            .transpose()?
            .map(Value::into_obj::<Tuple>)
        {
            None => resolved.push(base.clone()),
            Some(Err(_)) => bail!(thread, TypeError, "__mro_entries__ must return a tuple"),
            Some(Ok(entries)) => {
                resolved.extend_from_slice(&entries);
                changed = true;
            }
        }
    }
    Ok(if changed { Tuple::from_vec(thread, resolved) } else { given.clone() })
}

/// Checks that the metaclass passed `__classcell__` on, so that `super()` will work.
fn check_class_cell(thread: &mut Thread, cell: &CellObject, name: &Value, class: &Value) -> PyResult<()> {
    let contents = cell.contents.get();
    if contents.as_ref().is_some_and(|contents| contents.is(class)) {
        return Ok(());
    }
    let (name, class) = (ops::repr(thread, name)?, ops::repr(thread, class)?);
    match contents.map(|contents| ops::repr(thread, &contents)).transpose()? {
        Some(contents) => bail!(thread, TypeError, "__class__ set to {contents} defining {name} as {class}"),
        None => bail!(
            thread,
            RuntimeError,
            "__class__ not set defining {name} as {class}. Was __classcell__ propagated to type.__new__?"
        ),
    }
}

pub(super) struct Classes;

#[functions("builtins")]
impl Classes {
    /// Run a class body and make the class, given the body's function, a name, bases and keywords.
    fn __build_class__(thread: &mut Thread, args: Args) -> PyResult {
        let [body, name, given_bases @ ..] = args.positional() else {
            bail!(thread, TypeError, "__build_class__: not enough arguments")
        };
        let Some(body) = body.exact::<Function>() else {
            bail!(thread, TypeError, "__build_class__: func must be a function")
        };
        if name.downcast::<Str>().is_none() {
            bail!(thread, TypeError, "__build_class__: name is not a string");
        }
        let given_bases = Tuple::from_slice(thread, given_bases);
        let (bases, keywords) = (resolve_bases(thread, &given_bases)?, args.keyword_dict(thread));
        let metaclass = keywords.remove_name(thread, name!(thread, "metaclass"));
        let metaclass = metaclass.unwrap_or_else(|| bases.first().map_or(Type::class(), Value::class).to_value());
        let metaclass = metaclass
            .downcast::<Type>()
            .map_or(Ok(metaclass.clone()), |class| Type::winning_metaclass(thread, class, &bases).map(Value::from))?;

        let namespace = match ops::lookup_attr(thread, &metaclass, name!(thread, "__prepare__"))? {
            Some(prepare) => ops::call_with_dict(thread, &prepare, &[name.clone(), bases.to_value()], &keywords)?,
            None => Dict::new(thread).into(),
        };
        if !namespace.class().has_special(thread, Special::GetItem) {
            let metaclass = metaclass.downcast::<Type>().map_or("<metaclass>".into(), |class| class.to_string());
            bail!(thread, TypeError, "{metaclass}.__prepare__() must return a mapping, not {}", namespace.class());
        }
        let mut run =
            Function::new(thread, body.code(), body.globals.clone(), body.builtins.clone(), body.closure.clone());
        run.namespace = Some(namespace.clone());
        let cell = thread.call_function(&thread.make(run), None, Args::new(&[], None))?;
        if !bases.is(&given_bases) {
            ops::set_item(thread, &namespace, name!(thread, "__orig_bases__").as_value(), given_bases.as_value())?;
        }
        let class = ops::call_with_dict(thread, &metaclass, &[name.clone(), bases.into(), namespace], &keywords)?;
        if let Some(cell) = cell.exact::<CellObject>().filter(|_| class.downcast::<Type>().is_some()) {
            check_class_cell(thread, cell, name, &class)?;
        }
        Ok(class)
    }
}
