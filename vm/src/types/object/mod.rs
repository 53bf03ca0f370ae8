//! `object`.

mod reduce;

use crate::class::TypeFlags;
use crate::prelude::*;

/// The base of every class.
#[class(name = "object", subclassable, groups = [comparisons, pickling])]
pub struct Object;

pub fn attribute_name<'a>(thread: &Thread, name: &'a Value) -> PyResult<&'a Obj<Str>> {
    name.downcast().ok_or_else(|| raise!(thread, TypeError, "attribute name must be string, not '{}'", name.class()))
}

/// Adds to `names` the attributes of `class` and its bases, as `dir` lists them.
pub(crate) fn gather_class_names(thread: &mut Thread, class: &Value, names: &Dict) -> PyResult<()> {
    thread.check_stack()?;
    if let Some(own) = ops::lookup_attr(thread, class, name!(thread, "__dict__"))? {
        names.merge(thread, &own)?;
    }
    match ops::lookup_attr(thread, class, name!(thread, "__bases__"))? {
        Some(bases) => ops::for_each(thread, &bases, |thread, base| gather_class_names(thread, &base, names)),
        None => Ok(()),
    }
}

#[cold]
fn refuse_abstract(thread: &mut Thread, class: &Type) -> PyResult {
    let names = ops::get_attr(thread, &class.to_value(), name!(thread, "__abstractmethods__"))?;
    let mut names = ops::collect(thread, &names)?
        .iter()
        .map(|name| Ok(ops::str(thread, name)?.to_string()))
        .collect::<PyResult<Vec<_>>>()?;
    names.sort();
    let (plural, names) = (if names.len() == 1 { "" } else { "s" }, names.join("', '"));
    bail!(
        thread,
        TypeError,
        "Can't instantiate abstract class {class} without an implementation for abstract method{plural} '{names}'"
    )
}

/// Refuses to go around the `__setattr__` of a built-in class, which may have invariants to keep.
fn write_attribute(thread: &mut Thread, this: &Value, name: &Value, value: Option<Value>) -> PyResult<()> {
    if this.downcast::<Type>().is_some() {
        let method = if value.is_some() { Special::SetAttr } else { Special::DelAttr };
        bail!(thread, TypeError, "can't apply this {} to {} object", method.text(), this.class());
    }
    ops::generic_set_attr(thread, this, attribute_name(thread, name)?, value)
}

fn compare(thread: &mut Thread, op: CompareOp, this: &Value, other: &Value) -> PyResult {
    Ok(ops::or_not_implemented(match op {
        CompareOp::Eq => this.is(other).then_some(true),
        CompareOp::Ne => {
            let equal =
                ops::call_special(thread, Special::Eq, this, [other])?.filter(|equal| !equal.is_not_implemented());
            equal.map(|equal| ops::is_true(thread, &equal)).transpose()?.map(|equal| !equal)
        }
        _ => None,
    }))
}

crate::comparisons!(Object, &Value, compare);

#[methods]
impl Object {
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult {
        if !args.values.is_empty() {
            if !class.inherits(thread, Special::New, Object::class()) {
                bail!(thread, TypeError, "object.__new__() takes exactly one argument (the type to instantiate)");
            } else if class.inherits(thread, Special::Init, Object::class()) {
                bail!(thread, TypeError, "{class}() takes no arguments");
            }
        }
        if class.has(TypeFlags::ABSTRACT) {
            refuse_abstract(thread, class)
        } else {
            Ok(thread.make_as(class, Object).into())
        }
    }

    fn __init__(this: &Value, thread: &mut Thread, args: Args) -> PyResult<()> {
        let class = this.class();
        let culprit = match () {
            () if args.values.is_empty() => return Ok(()),
            () if !class.inherits(thread, Special::Init, Object::class()) => Object::class(),
            () if class.inherits(thread, Special::New, Object::class()) => class,
            () => return Ok(()),
        };
        bail!(thread, TypeError, "{culprit}.__init__() takes exactly one argument (the instance to initialize)")
    }

    fn __getattribute__(this: &Value, thread: &mut Thread, name: &Value) -> PyResult {
        let name = attribute_name(thread, name)?;
        if let Some(module) = this.downcast::<Module>() {
            crate::import::pending::before_reading(thread, module, name)?;
        }
        // To `object`, a class is an instance whose own attributes are its namespace.
        let is_data = |attribute: Value| {
            [Special::Set, Special::Delete].iter().any(|&method| attribute.class().has_special(thread, method))
        };
        if let Some(own) = this.downcast::<Type>().and_then(|class| class.own_attribute(thread, name))
            && !this.class().lookup(thread, name).is_some_and(is_data)
        {
            return Ok(own);
        }
        ops::generic_attr(thread, this, name)?.ok_or_else(|| ops::missing_attribute(thread, this, name))
    }

    fn __setattr__(this: &Value, thread: &mut Thread, name: &Value, value: Value) -> PyResult<()> {
        write_attribute(thread, this, name, Some(value))
    }

    fn __delattr__(this: &Value, thread: &mut Thread, name: &Value) -> PyResult<()> {
        write_attribute(thread, this, name, None)
    }

    fn __hash__(this: &Value) -> i64 {
        ops::identity_hash(this)
    }

    fn __repr__(this: &Value, thread: &mut Thread) -> String {
        format!("<{} object at {:#x}>", this.class().full_name(thread), this.id())
    }

    fn __str__(this: &Value, thread: &mut Thread) -> PyResult<Obj<Str>> {
        ops::repr(thread, this)
    }

    fn __format__(this: &Value, thread: &mut Thread, spec: &Str) -> PyResult<Obj<Str>> {
        if !spec.is_empty() {
            bail!(thread, TypeError, "unsupported format string passed to {}.__format__", this.class());
        }
        ops::str(thread, this)
    }

    fn __dir__(this: &Value, thread: &mut Thread) -> PyResult<Vec<Value>> {
        let own =
            ops::lookup_attr(thread, this, name!(thread, "__dict__"))?.and_then(|own| own.into_obj::<Dict>().ok());
        let names = own.map_or_else(|| Dict::new(thread), |own| own.copy(thread));
        if let Some(class) = ops::lookup_attr(thread, this, name!(thread, "__class__"))? {
            gather_class_names(thread, &class, &names)?;
        }
        ops::collect(thread, names.as_value())
    }

    /// The size of the object itself, in bytes.
    fn __sizeof__(this: &Value) -> usize {
        this.header().map_or(size_of::<Value>(), |header| {
            crate::class::instance::extras_offset(header) + size_of_val(this.slots())
        })
    }

    /// Called when a class is subclassed. This one does nothing.
    #[classmethod]
    fn __init_subclass__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<()> {
        match (args.values.len(), args.names) {
            (0, _) => Ok(()),
            (_, Some(_)) => {
                bail!(thread, TypeError, "{}.__init_subclass__() takes no keyword arguments", class.qualname(thread))
            }
            (given, None) => bail!(
                thread,
                TypeError,
                "{}.__init_subclass__() takes no arguments ({given} given)",
                class.qualname(thread)
            ),
        }
    }

    /// Lets an abstract class decide `issubclass`. This one leaves that to the usual rules.
    #[classmethod]
    fn __subclasshook__(_class: &Type, _subclass: &Value) -> &'static Value {
        Value::not_implemented()
    }

    #[getter]
    fn __class__(this: &Value) -> Value {
        this.class().to_value()
    }

    #[setter]
    fn set___class__(this: &Value, thread: &mut Thread, #[optional] class: Option<&Value>) -> PyResult<()> {
        let Some(class) = class else { bail!(thread, TypeError, "can't delete __class__ attribute") };
        match class.downcast::<Type>() {
            Some(class) => {
                audit!(thread, "object.__setattr__", this, "__class__", class);
                this.replace_class(thread, class)
            }
            None => bail!(thread, TypeError, "__class__ must be set to a class, not '{}' object", class.class()),
        }
    }
}
