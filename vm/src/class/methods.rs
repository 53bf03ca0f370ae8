//! The methods and attributes of `type`.

use super::{Type, TypeFlags, create};
use crate::prelude::*;
use crate::types::{MappingProxy, object, union};

impl Type {
    /// What calling the class does, unless its metaclass says otherwise. `args` starts with the class.
    pub fn instantiate(&self, thread: &mut Thread, args: Args) -> PyResult {
        let rest = Args::new(&args.values[1..], args.names);
        if let ([only], None, true) = (rest.values, rest.names, self.is::<Type>()) {
            return Ok(only.class().to_value());
        }
        let Some(mut new) = self.special(thread, Special::New) else {
            bail!(thread, TypeError, "cannot create '{self}' instances")
        };
        if !new.class().is::<crate::native::Native>() {
            new = ops::bind(thread, &new, None, self)?;
        }
        let instance = match new.exact::<crate::native::Native>() {
            Some(native) => thread.check_stack().and_then(|()| native.call(thread, args.values, args.names)),
            None => ops::call_args(thread, &new, args),
        }?;
        self.initialize(thread, instance, rest)
    }

    /// Runs `__init__` on what this class's `__new__` has returned, if that is an instance.
    pub(crate) fn initialize(&self, thread: &mut Thread, instance: Value, args: Args) -> PyResult {
        let class = instance.class();
        if !class.inherits(thread, Special::Init, Object::class())
            && class.is_subtype(self)
            && let Some(init) = class.special(thread, Special::Init)
        {
            let result = ops::call_bound_args(thread, &init, &instance, args)?;
            Type::check_init_result(thread, &result)?;
        }
        Ok(instance)
    }

    /// As [`full_name`](Self::full_name), but as messages give it, which leave out `__main__` too.
    pub fn reported_name(&self, thread: &Thread) -> String {
        let name = self.full_name(thread);
        name.strip_prefix("__main__.").map_or_else(|| name.clone(), String::from)
    }

    pub(crate) fn check_init_result(thread: &Thread, result: &Value) -> PyResult<()> {
        if !result.is_none() {
            bail!(thread, TypeError, "__init__() should return None, not '{}'", result.class());
        }
        Ok(())
    }

    /// An attribute that a heap class keeps in its own namespace and does not inherit.
    fn stored(&self, thread: &mut Thread, name: &Obj<Str>) -> PyResult<Option<Value>> {
        let stored = self.own_attribute(thread, name).filter(|_| self.has(TypeFlags::HEAP));
        stored.map(|value| ops::bind(thread, &value, None, self)).transpose()
    }

    fn store(&self, thread: &mut Thread, name: &Obj<Str>, value: Option<Value>) -> PyResult<bool> {
        self.check_mutable(thread, name)?;
        Ok(self.store_attribute(thread, name, value))
    }

    /// The value that is being assigned to an attribute which every class must have.
    fn undeletable<T>(&self, thread: &Thread, attribute: &str, value: Option<T>) -> PyResult<T> {
        self.check_mutable(thread, &attribute)?;
        value.ok_or_else(|| {
            raise!(thread, TypeError, "cannot delete '{attribute}' attribute of immutable type '{self}'")
        })
    }

    fn rename(
        &self,
        thread: &mut Thread,
        attribute: &str,
        name: Option<&Value>,
        field: fn(&super::HeapType) -> &Field<Obj<Str>>,
    ) -> PyResult<()> {
        let name = self.undeletable(thread, attribute, name)?;
        audit!(thread, "object.__setattr__", self, attribute, name);
        let (Some(heap), Some(name)) = (self.heap(), name.downcast::<Str>()) else {
            bail!(thread, TypeError, "can only assign string to {self}.{attribute}, not '{}'", name.class());
        };
        if attribute == "__name__" {
            create::check_name(thread, name)?;
        }
        field(heap).set(name.clone());
        Ok(())
    }

    fn no_attribute(&self, thread: &Thread, name: &Obj<Str>) -> Raised {
        ops::missing_attribute(thread, &self.to_value(), name)
    }
}

#[methods]
impl Type {
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult {
        let [name, bases, namespace] = args.positional() else {
            let expected = if class.is::<Type>() {
                "type() takes 1 or 3 arguments".into()
            } else {
                format!("type.__new__() takes exactly 3 arguments ({} given)", args.positional().len())
            };
            bail!(thread, TypeError, "{expected}");
        };
        let wrong = |position, kind, value: &Value| {
            raise!(thread, TypeError, "type.__new__() argument {position} must be {kind}, not {}", value.class())
        };
        let name = name.downcast::<Str>().ok_or_else(|| wrong(1, "str", name))?;
        let bases = bases.downcast::<Tuple>().ok_or_else(|| wrong(2, "tuple", bases))?;
        let namespace = namespace.downcast::<Dict>().ok_or_else(|| wrong(3, "dict", namespace))?;
        for base in bases.iter().filter(|base| base.downcast::<Type>().is_none()) {
            if ops::lookup_attr(thread, base, name!(thread, "__mro_entries__"))?.is_some() {
                bail!(thread, TypeError, "type() doesn't support MRO entry resolution; use types.new_class()");
            }
        }
        let winner = Type::winning_metaclass(thread, class, bases)?;
        if *winner != *class && !winner.inherits(thread, Special::New, Type::class()) {
            let new = ops::get_attr(thread, winner.as_value(), Special::New.name(thread))?;
            return ops::call_prefixed(thread, &new, winner.as_value(), args);
        }
        Type::create(thread, &winner, name, bases, namespace, Args::new(&args.values[3..], args.names)).map(Value::from)
    }

    fn __init__(&self, thread: &mut Thread, args: Args) -> PyResult<()> {
        match args.positional().len() {
            1 if args.names.is_some() => bail!(thread, TypeError, "type.__init__() takes no keyword arguments"),
            1 | 3 => Ok(()),
            _ => bail!(thread, TypeError, "type.__init__() takes 1 or 3 arguments"),
        }
    }

    fn __call__(this: &Obj<Type>, thread: &mut Thread, args: Args) -> PyResult {
        Value::with_prefix(this.as_value(), args.values, |values| {
            this.instantiate(thread, Args::new(values, args.names))
        })
    }

    fn __repr__(&self, thread: &mut Thread) -> String {
        format!("<class '{}'>", self.name_in_module(thread).unwrap_or_else(|| self.to_string()))
    }

    fn __getattribute__(this: &Obj<Type>, thread: &mut Thread, name: &Value) -> PyResult {
        let name = object::attribute_name(thread, name)?;
        ops::class_attr(thread, this, name)?.ok_or_else(|| this.no_attribute(thread, name))
    }

    fn __setattr__(&self, thread: &mut Thread, name: &Value, value: Value) -> PyResult<()> {
        self.assign(thread, object::attribute_name(thread, name)?, Some(value))
    }

    fn __delattr__(&self, thread: &mut Thread, name: &Value) -> PyResult<()> {
        self.assign(thread, object::attribute_name(thread, name)?, None)
    }

    fn __dir__(this: &Value, thread: &mut Thread) -> PyResult<Vec<Value>> {
        let names = Dict::new(thread);
        object::gather_class_names(thread, this, &names)?;
        ops::collect(thread, names.as_value())
    }

    fn __instancecheck__(this: &Value, thread: &mut Thread, instance: &Value) -> PyResult<bool> {
        ops::really_is_instance(thread, instance, this)
    }

    fn __subclasscheck__(this: &Value, thread: &mut Thread, subclass: &Value) -> PyResult<bool> {
        ops::really_is_subclass(thread, subclass, this)
    }

    fn __or__(this: &Value, thread: &mut Thread, other: &Value) -> PyResult {
        union::or(thread, this, other)
    }

    fn __ror__(this: &Value, thread: &mut Thread, other: &Value) -> PyResult {
        union::or(thread, other, this)
    }

    /// Make the namespace in which a class statement's body runs.
    #[classmethod]
    fn __prepare__(_class: &Type, thread: &mut Thread, _args: Args) -> Obj<Dict> {
        Dict::new(thread)
    }

    /// Work out the method resolution order.
    fn py_mro(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        self.linearize(thread)
    }

    /// List the direct subclasses.
    fn __subclasses__(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        // A built-in class joins its base's list on first use.
        let exceptions = exc::ALL.iter().filter(|class| class.base().is_some_and(|base| *base == *self));
        exceptions.for_each(|class| drop(class.mro(thread)));
        let classes = match thread.vm().imports.planner() {
            Some(planner) => planner.subclasses(thread, self)?,
            None => self.subclasses(thread),
        };
        Ok(classes.into_iter().map(Value::from).collect())
    }

    #[getter]
    fn __name__(&self, thread: &mut Thread) -> Obj<Str> {
        self.name(thread)
    }

    #[setter]
    fn set___name__(&self, thread: &mut Thread, #[optional] name: Option<&Value>) -> PyResult<()> {
        self.rename(thread, "__name__", name, |heap| &heap.name)
    }

    #[getter]
    fn __qualname__(&self, thread: &mut Thread) -> Obj<Str> {
        self.qualname(thread)
    }

    #[setter]
    fn set___qualname__(&self, thread: &mut Thread, #[optional] name: Option<&Value>) -> PyResult<()> {
        self.rename(thread, "__qualname__", name, |heap| &heap.qualname)
    }

    #[getter]
    fn __module__(&self, thread: &mut Thread) -> PyResult {
        self.module(thread).ok_or_else(|| raise!(thread, AttributeError, "__module__"))
    }

    #[setter]
    fn set___module__(&self, thread: &mut Thread, #[optional] module: Option<Value>) -> PyResult<()> {
        let module = self.undeletable(thread, "__module__", module)?;
        self.store(thread, name!(thread, "__module__"), Some(module))?;
        self.store(thread, name!(thread, "__firstlineno__"), None).map(drop)
    }

    #[getter]
    fn __doc__(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        match self.origin {
            super::Origin::Native(definition) => Ok((!definition.doc.is_empty()).then(|| thread.value(definition.doc))),
            super::Origin::Heap(_) => self.stored(thread, name!(thread, "__doc__")),
        }
    }

    #[setter]
    fn set___doc__(&self, thread: &mut Thread, #[optional] doc: Option<Value>) -> PyResult<()> {
        let doc = self.undeletable(thread, "__doc__", doc)?;
        self.store(thread, name!(thread, "__doc__"), Some(doc)).map(drop)
    }

    #[getter]
    fn __text_signature__(&self, thread: &mut Thread) -> Option<String> {
        let constructors = [Special::Init, Special::New].map(|which| self.own_attribute(thread, which.name(thread)));
        let signature =
            constructors.iter().flatten().find_map(Value::downcast::<crate::native::Native>)?.info.signature();
        let is_unknown =
            matches!(signature, "($type, /, *args, **kwargs)" | "($self, /, *args, **kwargs)") && !self.is::<Object>();
        let parameters = signature
            .strip_suffix(')')
            .filter(|_| !is_unknown)?
            .split(", ")
            .skip(1)
            .skip_while(|&parameter| parameter == "/");
        Some(format!("({})", parameters.filter(|_| !self.is::<Object>()).collect::<Vec<_>>().join(", ")))
    }

    #[getter]
    fn __dict__(&self, thread: &mut Thread) -> Obj<MappingProxy> {
        MappingProxy::new(thread, self.dict(thread).to_value())
    }

    #[getter]
    fn __base__(&self) -> Option<Obj<Type>> {
        self.base()
    }

    #[getter]
    fn __bases__(&self, thread: &mut Thread) -> Obj<Tuple> {
        self.bases(thread)
    }

    #[setter]
    fn set___bases__(&self, thread: &mut Thread, bases: &Value) -> PyResult<()> {
        audit!(thread, "object.__setattr__", self, "__bases__", bases);
        self.replace_bases(thread, bases)
    }

    #[getter]
    fn __mro__(&self, thread: &mut Thread) -> Option<Obj<Tuple>> {
        Some(self.mro(thread)).filter(|order| !order.is_empty())
    }

    /// The flags that libraries test, with CPython's values.
    #[getter]
    fn __flags__(&self) -> u32 {
        let flags = [
            (TypeFlags::SEQUENCE, 5),
            (TypeFlags::MAPPING, 6),
            (TypeFlags::HEAP, 9),
            (TypeFlags::SUBCLASSABLE, 10),
            (TypeFlags::ABSTRACT, 20),
        ];
        let own: u32 = flags.iter().map(|&(flag, bit)| u32::from(self.has(flag)) << bit).sum();
        own | u32::from(self.is_immutable()) << 8 | u32::from(self.layout().is_traced()) << 14
    }

    /// Where the slots end. `copyreg` compares this to tell whether a subclass adds to its base.
    #[getter]
    fn __basicsize__(&self) -> usize {
        size_of::<crate::value::Header>()
            + self.layout().payload.size
            + self.layout().slot_count as usize * size_of::<Value>()
    }

    #[getter]
    fn __itemsize__(&self) -> usize {
        if self.has_payload::<Tuple>() { size_of::<Value>() } else { usize::from(self.has_payload::<Bytes>()) }
    }

    /// -1 if instances have a dict, and otherwise zero.
    #[getter]
    fn __dictoffset__(&self) -> i32 {
        -i32::from(self.has(TypeFlags::DICT))
    }

    /// -1 if instances can be weakly referenced, and otherwise zero.
    #[getter]
    fn __weakrefoffset__(&self) -> i32 {
        -i32::from(self.has(TypeFlags::WEAKREFS))
    }

    #[getter]
    fn __abstractmethods__(&self, thread: &mut Thread) -> PyResult {
        self.stored(thread, name!(thread, "__abstractmethods__"))?
            .ok_or_else(|| raise!(thread, AttributeError, "__abstractmethods__"))
    }

    #[setter]
    fn set___abstractmethods__(&self, thread: &mut Thread, #[optional] names: Option<Value>) -> PyResult<()> {
        let is_abstract = names.as_ref().map(|names| ops::is_true(thread, names)).transpose()?;
        if !self.store(thread, name!(thread, "__abstractmethods__"), names)? && is_abstract.is_none() {
            bail!(thread, AttributeError, "__abstractmethods__");
        }
        self.set_flags(TypeFlags::ABSTRACT, is_abstract == Some(true));
        Ok(())
    }

    #[getter]
    fn __type_params__(&self, thread: &mut Thread) -> PyResult {
        Ok(self.stored(thread, name!(thread, "__type_params__"))?.unwrap_or_else(|| Tuple::empty().into()))
    }

    #[setter]
    fn set___type_params__(&self, thread: &mut Thread, parameters: Value) -> PyResult<()> {
        self.store(thread, name!(thread, "__type_params__"), Some(parameters)).map(drop)
    }

    #[getter]
    fn __annotate__(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        if !self.has(TypeFlags::HEAP) {
            return Err(self.no_attribute(thread, name!(thread, "__annotate__")));
        }
        match self.stored(thread, name!(thread, "__annotate__"))? {
            None => self.stored(thread, name!(thread, "__annotate_func__")),
            explicit => Ok(explicit),
        }
    }

    #[setter]
    fn set___annotate__(&self, thread: &mut Thread, #[optional] annotate: Option<Value>) -> PyResult<()> {
        if annotate.is_none() {
            bail!(thread, TypeError, "cannot delete __annotate__ attribute");
        }
        let annotate = crate::types::annotations::checked_annotate(thread, annotate)?;
        if !annotate.is_none() {
            self.store(thread, name!(thread, "__annotations_cache__"), None)?;
        }
        self.store(thread, name!(thread, "__annotate_func__"), Some(annotate)).map(drop)
    }

    #[getter]
    fn __annotations__(this: &Obj<Type>, thread: &mut Thread) -> PyResult {
        let (explicit, cache) = (name!(thread, "__annotations__"), name!(thread, "__annotations_cache__"));
        if !this.has(TypeFlags::HEAP) {
            return Err(this.no_attribute(thread, explicit));
        }
        for name in [explicit, cache] {
            if let Some(annotations) = this.stored(thread, name)? {
                return Ok(annotations);
            }
        }
        let annotate = ops::get_attr(thread, this.as_value(), name!(thread, "__annotate__"))?;
        let annotations = crate::types::annotations::evaluate(thread, Some(annotate))?;
        this.store_attribute(thread, cache, Some(annotations.clone()));
        Ok(annotations)
    }

    #[setter]
    fn set___annotations__(&self, thread: &mut Thread, #[optional] annotations: Option<Value>) -> PyResult<()> {
        let (explicit, cache) = (name!(thread, "__annotations__"), name!(thread, "__annotations_cache__"));
        let home = if self.own_attribute(thread, explicit).is_some() { explicit } else { cache };
        let deleting = annotations.is_none();
        if !self.store(thread, home, annotations)? && deleting {
            bail!(thread, AttributeError, "__annotations__");
        }
        for stale in [cache, name!(thread, "__annotate_func__"), name!(thread, "__annotate__")]
            .into_iter()
            .filter(|name| !name.is(home))
        {
            self.store_attribute(thread, stale, None);
        }
        Ok(())
    }
}
