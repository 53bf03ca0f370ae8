//! `property`.

use crate::prelude::*;
use std::cell::Cell;

/// An attribute that functions get, set and delete.
#[class(name = "property", subclassable)]
#[derive(Default)]
pub struct Property {
    pub getter: Field<Option<Value>>,
    pub setter: Field<Option<Value>>,
    deleter: Field<Option<Value>>,
    doc: Field<Option<Value>>,
    name: Field<Option<Value>>,
    doc_is_getters: Cell<bool>,
}

impl Property {
    fn known_name(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        match (self.name.get(), self.getter.get()) {
            (None, Some(getter)) => ops::lookup_attr(thread, &getter, name!(thread, "__name__")),
            (name, _) => Ok(name),
        }
    }

    fn accessor(&self, thread: &mut Thread, field: &Field<Option<Value>>, role: &str, instance: &Value) -> PyResult {
        if let Some(accessor) = field.get() {
            return Ok(accessor);
        }
        let name = self.known_name(thread)?.map(|name| ops::repr(thread, &name)).transpose()?;
        let name = name.map(|name| format!(" {name}")).unwrap_or_default();
        bail!(thread, AttributeError, "property{name} of '{}' object has no {role}", instance.class().qualname(thread))
    }

    /// A copy of `this` with one of its three accessors replaced.
    fn with_accessor(thread: &mut Thread, this: &Obj<Property>, index: usize, accessor: Option<Value>) -> PyResult {
        let doc = this.doc.get().filter(|_| !this.doc_is_getters.get());
        let mut parts = [this.getter.get(), this.setter.get(), this.deleter.get(), doc];
        parts[index] = accessor.or(parts[index].take());
        let copy = ops::call_slice(thread, &this.as_value().class().to_value(), &parts.map(Option::unwrap_or_default))?;
        if let Some(copy) = copy.downcast::<Property>() {
            copy.name.set(this.name.get());
        }
        Ok(copy)
    }
}

#[methods]
impl Property {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Property> {
        thread.make_as(class, Property::default())
    }

    fn __init__(
        this: &Obj<Self>,
        thread: &mut Thread,
        #[named]
        #[default(None)]
        fget: Option<Value>,
        #[default(None)] fset: Option<Value>,
        #[default(None)] fdel: Option<Value>,
        #[default(None)] doc: Option<Value>,
    ) -> PyResult<()> {
        // A class that holds this property may have been specialized on its accessors.
        if this.getter.replace(fget.clone()).or(this.setter.replace(fset)).is_some() {
            Object::class().invalidate_descendants(thread);
        }
        this.deleter.set(fdel);
        this.name.set(None);
        let getters_doc =
            fget.filter(|_| doc.is_none()).map(|getter| ops::lookup_attr(thread, &getter, name!(thread, "__doc__")));
        let getters_doc = getters_doc.transpose()?.flatten().filter(|doc| !doc.is_none());
        this.doc_is_getters.set(getters_doc.is_some());
        let doc = doc.or(getters_doc);
        this.doc.set(doc.clone());
        if this.as_value().class().is::<Property>() {
            return Ok(());
        }
        // A subclass's own `__doc__` hides the attribute below.
        let stored = ops::set_attr(thread, this.as_value(), name!(thread, "__doc__"), doc.unwrap_or_default());
        if this.doc_is_getters.get() { stored } else { stored.catch::<exc::AttributeError>(thread).map(drop) }
    }

    fn __get__(
        this: &Obj<Self>,
        thread: &mut Thread,
        instance: Option<&Value>,
        #[default(None)] _owner: Option<&Value>,
    ) -> PyResult {
        let Some(instance) = instance else { return Ok(this.to_value()) };
        let getter = this.accessor(thread, &this.getter, "getter", instance)?;
        ops::call(thread, &getter, [instance])
    }

    fn __set__(&self, thread: &mut Thread, instance: &Value, value: &Value) -> PyResult<()> {
        let setter = self.accessor(thread, &self.setter, "setter", instance)?;
        ops::call(thread, &setter, [instance, value]).map(drop)
    }

    fn __delete__(&self, thread: &mut Thread, instance: &Value) -> PyResult<()> {
        let deleter = self.accessor(thread, &self.deleter, "deleter", instance)?;
        ops::call(thread, &deleter, [instance]).map(drop)
    }

    #[signature("($self, owner, name, /)")]
    fn __set_name__(&self, thread: &mut Thread, #[rest] args: &[Value]) -> PyResult<()> {
        let [_, name] = args else {
            bail!(thread, TypeError, "__set_name__() takes 2 positional arguments but {} were given", args.len())
        };
        self.name.set(Some(name.clone()));
        Ok(())
    }

    /// Copy the property, with another getter.
    fn getter(this: &Obj<Self>, thread: &mut Thread, function: Option<Value>) -> PyResult {
        Property::with_accessor(thread, this, 0, function)
    }

    /// Copy the property, with another setter.
    fn setter(this: &Obj<Self>, thread: &mut Thread, function: Option<Value>) -> PyResult {
        Property::with_accessor(thread, this, 1, function)
    }

    /// Copy the property, with another deleter.
    fn deleter(this: &Obj<Self>, thread: &mut Thread, function: Option<Value>) -> PyResult {
        Property::with_accessor(thread, this, 2, function)
    }

    #[member]
    fn fget(&self) -> Option<Value> {
        self.getter.get()
    }

    #[member]
    fn fset(&self) -> Option<Value> {
        self.setter.get()
    }

    #[member]
    fn fdel(&self) -> Option<Value> {
        self.deleter.get()
    }

    #[getter]
    fn __doc__(&self) -> Option<Value> {
        self.doc.get()
    }

    #[setter]
    fn set___doc__(&self, #[optional] doc: Option<Value>) {
        self.doc.set(doc);
    }

    #[getter]
    fn __name__(&self, thread: &mut Thread) -> PyResult {
        self.known_name(thread)?
            .ok_or_else(|| raise!(thread, AttributeError, "'property' object has no attribute '__name__'"))
    }

    #[setter]
    fn set___name__(&self, #[optional] name: Option<Value>) {
        self.name.set(name);
    }

    #[getter]
    fn __isabstractmethod__(&self, thread: &mut Thread) -> PyResult<bool> {
        for accessor in [&self.getter, &self.setter, &self.deleter].into_iter().filter_map(Field::get) {
            if super::method::is_abstract(thread, &accessor)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
