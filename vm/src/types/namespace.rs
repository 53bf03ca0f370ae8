//! `types.SimpleNamespace`.

use super::sequence::push_repr;
use crate::prelude::*;
use pyvm_text::TextBuf;

/// An object that is only its attributes.
#[class(name = "types.SimpleNamespace", subclassable, dict, unhashable)]
pub struct SimpleNamespace;

fn attributes(thread: &Thread, namespace: &Value) -> Obj<Dict> {
    namespace.instance_dict(thread).unwrap_or_else(|| Dict::new(thread))
}

impl SimpleNamespace {
    /// A namespace whose attributes are in `dict`, as it is.
    pub fn with_dict(thread: &Thread, dict: Obj<Dict>) -> Value {
        let namespace = Value::from(thread.make(SimpleNamespace));
        if let Some(attributes) = namespace.attributes() {
            attributes.replace_dict(dict);
        }
        namespace
    }

    fn compare(thread: &mut Thread, op: CompareOp, this: &Value, other: &Value) -> PyResult {
        if !other.is_instance::<SimpleNamespace>() {
            return Ok(Value::not_implemented().clone());
        }
        ops::compare(thread, op, attributes(thread, this).as_value(), attributes(thread, other).as_value())
    }
}

#[methods]
impl SimpleNamespace {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Self> {
        thread.make_as(class, SimpleNamespace)
    }

    #[signature("($self, mapping_or_iterable=(), /, **kwargs)")]
    fn __init__(this: &Value, thread: &mut Thread, args: Args) -> PyResult<()> {
        let given = Dict::new(thread);
        given.update_from_args(thread, "SimpleNamespace", args)?;
        if given.table.get(thread).iter().any(|(name, _)| !name.is_instance::<Str>()) {
            bail!(thread, TypeError, "keywords must be strings");
        }
        attributes(thread, this).merge(thread, given.as_value())
    }

    fn __repr__(this: &Value, thread: &mut Thread) -> PyResult<TextBuf> {
        let class = if this.class().is::<Self>() { "namespace".into() } else { this.class().to_string() };
        let mut shown = TextBuf::from(format!("{class}(").as_str());
        let finished = ops::show_once(thread, this, |thread| {
            let (dict, mut position, mut separator) = (attributes(thread, this).copy(thread), 0, "");
            while let Some((name, value)) = dict.next_item(thread, &mut position) {
                let Some(name) = name.downcast::<Str>().filter(|name| !name.is_empty()) else { continue };
                shown.push_str(std::mem::replace(&mut separator, ", "));
                shown.push_text(name.text());
                shown.push_str("=");
                push_repr(thread, &mut shown, &value)?;
            }
            Ok(())
        })?;
        shown.push_str(if finished.is_some() { ")" } else { "...)" });
        Ok(shown)
    }

    fn __eq__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        SimpleNamespace::compare(thread, CompareOp::Eq, this, value)
    }

    fn __ne__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        SimpleNamespace::compare(thread, CompareOp::Ne, this, value)
    }

    fn __reduce__(this: &Value, thread: &mut Thread) -> Value {
        thread.value((this.class(), Tuple::empty(), attributes(thread, this)))
    }

    /// A copy in which the keyword arguments replace attributes.
    fn __replace__(this: &Value, thread: &mut Thread, changes: Args) -> PyResult {
        if !changes.positional().is_empty() {
            bail!(thread, TypeError, "__replace__() takes no positional arguments");
        }
        let copy = ops::call(thread, &this.class().to_value(), [])?;
        if !copy.is_instance::<SimpleNamespace>() {
            let (class, found) = (this.class().reported_name(thread), copy.class().reported_name(thread));
            bail!(thread, TypeError, "expect types.SimpleNamespace type, but {class}() returned '{found}' object");
        }
        let dict = attributes(thread, &copy);
        dict.merge(thread, attributes(thread, this).as_value())?;
        dict.update_from_args(thread, "__replace__", changes).map(|()| copy)
    }
}
