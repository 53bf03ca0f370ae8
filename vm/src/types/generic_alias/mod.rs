//! `types.GenericAlias`.

pub(crate) mod parameters;

use super::iterators::reduce_iterator;
use super::sequence::push_repr;
use crate::prelude::*;
use parameters::{as_arguments, find_parameters, substitute};
use pyvm_text::TextBuf;

/// Attributes that the alias does not get from its origin.
const OWN_ATTRIBUTES: &[&str] = &[
    "__class__",
    "__bases__",
    "__origin__",
    "__args__",
    "__unpacked__",
    "__parameters__",
    "__typing_unpacked_tuple_args__",
    "__mro_entries__",
    "__reduce_ex__",
    "__reduce__",
    "__copy__",
    "__deepcopy__",
];

/// A class with type arguments, such as list[int].
#[class(name = "types.GenericAlias", subclassable, weakrefs)]
pub struct GenericAlias {
    origin: Value,
    args: Obj<Tuple>,
    parameters: Field<Option<Obj<Tuple>>>,
    /// Whether it stands after a `*`.
    is_unpacked: bool,
}

/// Writes a type as an annotation would spell it.
pub fn push_type(thread: &mut Thread, shown: &mut TextBuf, annotation: &Value) -> PyResult<()> {
    if annotation.is_ellipsis() || annotation.is(&Value::none().class().to_value()) {
        shown.push_str(if annotation.is_ellipsis() { "..." } else { "None" });
        return Ok(());
    }
    let mut attribute = |name: &str| ops::lookup_attr(thread, annotation, &thread.intern(name));
    if (attribute("__origin__")?.is_none() || attribute("__args__")?.is_none())
        && let Some(name) = attribute("__qualname__")?
        && let Some(module) = attribute("__module__")?.filter(|module| !module.is_none())
    {
        if !module.is_text("builtins") {
            shown.push_text(ops::str(thread, &module)?.text());
            shown.push_str(".");
        }
        shown.push_text(ops::str(thread, &name)?.text());
        return Ok(());
    }
    push_repr(thread, shown, annotation)
}

fn push_arguments(thread: &mut Thread, shown: &mut TextBuf, args: &[Value]) -> PyResult<()> {
    shown.push_str("[");
    for (position, argument) in args.iter().enumerate() {
        shown.push_str(if position > 0 { ", " } else { "" });
        match argument.exact::<List>() {
            Some(list) => push_list(thread, shown, list)?,
            None => push_type(thread, shown, argument)?,
        }
    }
    shown.push_str(if args.is_empty() { "()]" } else { "]" });
    Ok(())
}

fn push_list(thread: &mut Thread, shown: &mut TextBuf, list: &List) -> PyResult<()> {
    shown.push_str("[");
    for position in 0..list.items(thread).len() {
        let Some(item) = list.items(thread).get(position).cloned() else {
            bail!(thread, IndexError, "list index out of range")
        };
        shown.push_str(if position > 0 { ", " } else { "" });
        push_type(thread, shown, &item)?;
    }
    shown.push_str("]");
    Ok(())
}

impl GenericAlias {
    /// `origin[subscript]`
    pub fn new(thread: &Thread, origin: Value, subscript: Value) -> GenericAlias {
        GenericAlias { origin, args: as_arguments(thread, subscript), parameters: Field::default(), is_unpacked: false }
    }

    fn variant(&self, thread: &Thread, args: Obj<Tuple>, is_unpacked: bool) -> Obj<GenericAlias> {
        thread.make(GenericAlias { is_unpacked, ..GenericAlias::new(thread, self.origin.clone(), args.into()) })
    }

    fn equals(&self, thread: &mut Thread, other: &Value) -> PyResult<Option<bool>> {
        let Some(other) = other.downcast::<GenericAlias>() else { return Ok(None) };
        Ok(Some(
            self.is_unpacked == other.is_unpacked
                && ops::equal(thread, &self.origin, &other.origin)?
                && ops::equal(thread, self.args.as_value(), other.args.as_value())?,
        ))
    }
}

#[methods]
impl GenericAlias {
    fn __new__(class: &Type, thread: &mut Thread, origin: Value, args: Value) -> Obj<Self> {
        thread.make_as(class, GenericAlias::new(thread, origin, args))
    }

    #[member]
    fn __origin__(&self) -> &Value {
        &self.origin
    }

    #[member]
    fn __args__(&self) -> &Obj<Tuple> {
        &self.args
    }

    #[member]
    fn __unpacked__(&self) -> bool {
        self.is_unpacked
    }

    /// The type variables among the arguments.
    #[getter]
    fn __parameters__(&self, thread: &mut Thread) -> PyResult<Obj<Tuple>> {
        let parameters = self.parameters.get().map_or_else(|| find_parameters(thread, &self.args), Ok)?;
        self.parameters.set(Some(parameters.clone()));
        Ok(parameters)
    }

    #[getter]
    fn __typing_unpacked_tuple_args__(&self) -> Option<&Obj<Tuple>> {
        (self.is_unpacked && self.origin.is(&Tuple::class().to_value())).then_some(&self.args)
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        let mut shown = TextBuf::from(if self.is_unpacked { "*" } else { "" });
        push_type(thread, &mut shown, &self.origin)?;
        push_arguments(thread, &mut shown, &self.args).map(|()| shown)
    }

    fn __getattribute__(this: &Obj<Self>, thread: &mut Thread, name: &Obj<Str>) -> PyResult {
        if !name.as_ascii().is_some_and(|name| OWN_ATTRIBUTES.contains(&name)) {
            return ops::get_attr(thread, &this.origin, name);
        }
        ops::generic_attr(thread, this.as_value(), name)?
            .ok_or_else(|| ops::missing_attribute(thread, this.as_value(), name))
    }

    fn __dir__(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        let dir = thread.import_from("builtins", "dir")?;
        let names = ops::call(thread, &dir, [&self.origin])?;
        let mut names = ops::collect(thread, &names)?;
        for own in OWN_ATTRIBUTES.iter().filter(|own| !matches!(**own, "__bases__" | "__copy__" | "__deepcopy__")) {
            if !names.iter().any(|name| name.is_text(own)) {
                names.push(thread.value(*own));
            }
        }
        Ok(names)
    }

    fn __getitem__(this: &Obj<Self>, thread: &mut Thread, key: &Value) -> PyResult<Obj<Self>> {
        let parameters = this.__parameters__(thread)?;
        let args = substitute(thread, this.as_value(), &this.args, &parameters, key)?;
        Ok(this.variant(thread, Tuple::from_vec(thread, args), this.is_unpacked))
    }

    fn __call__(this: &Obj<Self>, thread: &mut Thread, args: Args) -> PyResult {
        let instance = ops::call_args(thread, &this.origin, args)?;
        let outcome = ops::set_attr(thread, &instance, name!(thread, "__orig_class__"), this.to_value());
        outcome.catch::<exc::AttributeError>(thread).catch::<exc::TypeError>(thread).map(|_| instance)
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        Ok(ops::hash(thread, &self.origin)? ^ ops::hash(thread, self.args.as_value())?)
    }

    fn __eq__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        self.equals(thread, value).map(ops::or_not_implemented)
    }

    fn __ne__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        Ok(ops::or_not_implemented(self.equals(thread, value)?.map(|equal| !equal)))
    }

    fn __or__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        super::union::or(thread, this, value)
    }

    fn __ror__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        super::union::or(thread, value, this)
    }

    fn __iter__(this: Obj<Self>, thread: &mut Thread) -> Obj<Unpacker> {
        thread.make(Unpacker(Field::new(Some(this))))
    }

    fn __mro_entries__(&self, _bases: &Value) -> (&Value,) {
        (&self.origin,)
    }

    fn __instancecheck__(&self, thread: &mut Thread, _instance: &Value) -> PyResult {
        bail!(thread, TypeError, "isinstance() argument 2 cannot be a parameterized generic")
    }

    fn __subclasscheck__(&self, thread: &mut Thread, _subclass: &Value) -> PyResult {
        bail!(thread, TypeError, "issubclass() argument 2 cannot be a parameterized generic")
    }

    fn __reduce__(this: &Obj<Self>, thread: &mut Thread) -> PyResult {
        if !this.is_unpacked {
            return Ok(thread.value((this.as_value().class(), (&this.origin, &this.args))));
        }
        let unpacker = GenericAlias::__iter__(this.variant(thread, this.args.clone(), false), thread);
        reduce_iterator(thread, "next", |_| (unpacker.into(), None))
    }
}

/// Gives the alias once, unpacked, which is how `*tuple[int]` is evaluated.
#[class(name = "generic_alias_iterator")]
pub struct Unpacker(Field<Option<Obj<GenericAlias>>>);

#[methods]
impl Unpacker {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        Ok(self.0.take().map(|alias| alias.variant(thread, alias.args.clone(), true).into()))
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        reduce_iterator(thread, "iter", |_| (self.0.get().map_or_else(|| Tuple::empty().into(), Value::from), None))
    }
}
