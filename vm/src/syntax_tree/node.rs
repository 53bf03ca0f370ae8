//! `ast.AST`, the base of every class of nodes.

use super::Classes;
use crate::prelude::*;
use crate::types::{GenericAlias, Union};
use pyvm_compiler::tree::{Family, Kind};

/// Makes the class. It is an ordinary one, so programs can add to it and its instances have the usual fast paths.
pub fn base_class(thread: &mut Thread) -> PyResult<Obj<Type>> {
    let namespace = Dict::new(thread);
    for name in ["_fields", "_attributes", "__match_args__"] {
        namespace.define(thread, name, Tuple::empty());
    }
    namespace.define(thread, "__module__", "ast");
    namespace.define(thread, "__doc__", "The base of the classes of a syntax tree's nodes.");
    Object::syntax_node().iter().for_each(|method| namespace.define(thread, method.info.name, method.to_obj()));
    let name = thread.intern("AST");
    Type::create(thread, Type::class(), &name, &Tuple::empty(), &namespace, Args::new(&[], None))
}

/// The items of the class's `_fields` or `_attributes`.
fn names(thread: &mut Thread, node: &Value, which: &Obj<Str>) -> PyResult<Obj<Tuple>> {
    ops::get_attr(thread, &node.class().to_value(), which).and_then(|names| ops::to_tuple(thread, &names))
}

fn position_in(thread: &mut Thread, names: &[Value], name: &Value) -> PyResult<Option<usize>> {
    if let Some(index) = names.iter().position(|other| other.is(name)) {
        return Ok(Some(index));
    }
    for (index, other) in names.iter().enumerate() {
        if ops::equal(thread, other, name)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

fn deprecate(thread: &mut Thread, message: String) -> PyResult<()> {
    thread.warn::<exc::DeprecationWarning>(1, &(message + " in Python 3.15."))
}

fn field_types(thread: &mut Thread, node: &Value) -> PyResult<Option<Value>> {
    ops::lookup_attr(thread, &node.class().to_value(), name!(thread, "_field_types"))
}

/// Gives a field that the constructor was not passed its default, which depends on its type.
fn set_default(thread: &mut Thread, node: &Value, types: &Value, name: &Value) -> PyResult<()> {
    let classes = Classes::get(thread)?;
    let default = match ops::lookup_item(thread, types, name)? {
        Some(annotation) if annotation.is_instance::<Union>() => return Ok(()),
        Some(annotation) if annotation.is_instance::<GenericAlias>() => thread.value(Vec::<Value>::new()),
        Some(annotation) if classes.families[Family::ExprContext as usize].is(&annotation) => {
            classes.kinds[Kind::Load as usize].shared.clone().unwrap_or_default()
        }
        annotation => {
            let (class, name) = (node.class().name(thread), ops::repr(thread, name)?);
            let problem = match annotation {
                Some(_) => format!("{class}.__init__ missing 1 required positional argument: {name}"),
                None => format!("Field {name} is missing from {class}._field_types"),
            };
            return deprecate(thread, problem + ". This will become an error");
        }
    };
    name.to(thread).and_then(|name| ops::set_attr(thread, node, name, default))
}

/// Shows nodes to so many levels, and of a list only its ends.
fn show(thread: &mut Thread, value: &Value, depth: usize) -> PyResult<String> {
    if super::is_node(thread, value) {
        let shown = ops::show_once(thread, value, |thread| {
            let mut fields = Vec::new();
            for name in names(thread, value, name!(thread, "_fields"))?.iter().filter(|_| depth > 0) {
                let name = name.to(thread)?;
                let field = ops::get_attr(thread, value, name)?;
                fields.push(format!("{name}={}", show_field(thread, &field, depth - 1)?));
            }
            Ok(fields.join(", "))
        })?;
        let fields = shown.filter(|_| depth > 0).unwrap_or_else(|| "...".into());
        return Ok(format!("{}({fields})", value.class().name(thread)));
    }
    ops::repr(thread, value).map(|shown| shown.to_string())
}

fn show_field(thread: &mut Thread, value: &Value, depth: usize) -> PyResult<String> {
    let (open, close) = match value {
        _ if value.is_instance::<List>() => ('[', ']'),
        _ if value.is_instance::<Tuple>() => ('(', ')'),
        _ => return show(thread, value, depth),
    };
    let items = match &ops::collect(thread, value)?[..] {
        [] => String::new(),
        [only] => show(thread, only, depth)?,
        [first, between @ .., last] => {
            let gap = if between.is_empty() { "" } else { "..., " };
            format!("{}, {gap}{}", show(thread, first, depth)?, show(thread, last, depth)?)
        }
    };
    Ok(format!("{open}{items}{close}"))
}

#[methods(syntax_node)]
impl Object {
    #[name("__init__")]
    fn initialize_node(this: &Value, thread: &mut Thread, args: Args) -> PyResult<()> {
        let (fields, given) = (names(thread, this, name!(thread, "_fields"))?, args.positional());
        if given.len() > fields.len() {
            let (class, count) = (this.class().name(thread), fields.len());
            let (limit, plural) = (if count == 0 { "" } else { "at most " }, if count == 1 { "" } else { "s" });
            bail!(thread, TypeError, "{class} constructor takes {limit}{count} positional argument{plural}");
        }
        for (name, value) in fields.iter().zip(given) {
            name.to(thread).and_then(|name| ops::set_attr(thread, this, name, value.clone()))?;
        }
        let mut missing: smallvec::SmallVec<[_; 8]> = fields[given.len()..].iter().map(Some).collect();
        for (name, value) in args.keywords() {
            match position_in(thread, &fields, name.as_value())? {
                Some(index) if index >= given.len() => missing[index - given.len()] = None,
                Some(_) => {
                    let name = ops::repr(thread, name.as_value())?;
                    bail!(thread, TypeError, "{} got multiple values for argument {name}", this.class().name(thread));
                }
                None => {
                    let attributes = names(thread, this, name!(thread, "_attributes"))?;
                    if position_in(thread, &attributes, name.as_value())?.is_none() {
                        let (class, name) = (this.class().name(thread), ops::repr(thread, name.as_value())?);
                        deprecate(
                            thread,
                            format!(
                                "{class}.__init__ got an unexpected keyword argument {name}. Support for arbitrary \
                             keyword arguments is deprecated and will be removed"
                            ),
                        )?;
                    }
                }
            }
            ops::set_attr(thread, this, name, value.clone())?;
        }
        if missing.iter().any(Option::is_some)
            && let Some(types) = field_types(thread, this)?
        {
            missing.into_iter().flatten().try_for_each(|name| set_default(thread, this, &types, name))?;
        }
        Ok(())
    }

    #[name("__repr__")]
    fn show_node(this: &Value, thread: &mut Thread) -> PyResult<String> {
        show(thread, this, 3)
    }

    // The arguments only keep the constructor from warning. The state sets the fields.
    #[name("__reduce__")]
    fn reduce_node(this: &Value, thread: &mut Thread) -> PyResult {
        let (state, mut count) = (this.instance_dict(thread).unwrap_or_else(|| Dict::new(thread)), 0);
        let fields = names(thread, this, name!(thread, "_fields"))?;
        while count < fields.len() && state.contains(thread, &fields[count])? {
            count += 1;
        }
        Ok(thread.value((this.class(), Tuple::from_vec(thread, vec![Value::default(); count]), state)))
    }

    /// Return a copy of the node in which the keyword arguments replace fields and attributes.
    #[name("__replace__")]
    fn replace_in_node(this: &Value, thread: &mut Thread, changes: Args) -> PyResult {
        if !changes.positional().is_empty() {
            bail!(thread, TypeError, "__replace__() takes no positional arguments");
        }
        let (class, values) = (this.class().name(thread), changes.keyword_dict(thread));
        let fields = names(thread, this, name!(thread, "_fields"))?;
        let known = [&fields[..], &names(thread, this, name!(thread, "_attributes"))?].concat();
        for (name, _) in changes.keywords() {
            if position_in(thread, &known, name.as_value())?.is_none() {
                let name = ops::repr(thread, name.as_value())?;
                bail!(thread, TypeError, "{class}.__replace__ got an unexpected keyword argument {name}.");
            }
        }
        let state = this.instance_dict(thread).unwrap_or_else(|| Dict::new(thread));
        let (types, mut missing) = (field_types(thread, this)?.unwrap_or_else(|| Dict::new(thread).into()), Vec::new());
        for (index, name) in known.iter().enumerate() {
            if values.contains(thread, name)? {
                continue;
            }
            if let Some(value) = state.get(thread, name)? {
                values.set(thread, name.clone(), value)?;
            } else if index < fields.len()
                && !ops::lookup_item(thread, &types, name)?.is_some_and(|it| it.is_instance::<Union>())
            {
                missing.push(ops::repr(thread, name)?.to_string());
            }
        }
        if !missing.is_empty() {
            missing.sort();
            let (count, plural) = (missing.len(), if missing.len() == 1 { "" } else { "s" });
            bail!(
                thread,
                TypeError,
                "{class}.__replace__ missing {count} keyword argument{plural}: {}.",
                missing.join(", ")
            );
        }
        ops::call_with_dict(thread, &this.class().to_value(), &[], &values)
    }
}
