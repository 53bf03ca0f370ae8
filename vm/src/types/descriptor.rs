//! The descriptors of native attributes and of slots.

use crate::class::TypeFlags;
use crate::heap::WeakRef;
use crate::native::{Native, NativeKind};
use crate::prelude::*;

/// How something that is an attribute of `holder` is pickled.
pub(crate) fn reduce_to_attribute(thread: &mut Thread, holder: Value, name: &str) -> PyResult {
    let getattr = thread.import_from("builtins", "getattr")?;
    Ok(thread.value((getattr, (holder, name))))
}

#[inline]
/// Checks the arguments of a `__get__`, of which `None` stands for neither.
pub(super) fn check_binding(thread: &Thread, instance: Option<&Value>, owner: Option<&Value>) -> PyResult<()> {
    if instance.is_none() && owner.is_none() {
        bail!(thread, TypeError, "__get__(None, None) is invalid");
    }
    Ok(())
}

pub(super) fn check_instance(
    thread: &Thread,
    owner: &Type,
    name: &dyn std::fmt::Display,
    instance: &Value,
) -> PyResult<()> {
    if !instance.class().is_subtype(owner) {
        bail!(
            thread,
            TypeError,
            "descriptor '{name}' for '{owner}' objects doesn't apply to a '{}' object",
            instance.class()
        );
    }
    Ok(())
}

/// An attribute that native functions read and write.
#[class(name = "getset_descriptor")]
pub struct GetSet {
    owner: Obj<Type>,
    #[untraced]
    pub(crate) getter: &'static Native,
    #[untraced]
    setter: Option<&'static Native>,
}

impl GetSet {
    pub(crate) fn new(
        owner: &Type,
        getter: &'static Native,
        setter: Option<&'static crate::value::Static<Native>>,
    ) -> GetSet {
        GetSet { owner: owner.to_obj(), getter, setter: setter.map(|setter| &**setter) }
    }

    fn of_instances(owner: &Type, name: &str) -> GetSet {
        let find =
            |kind| InstanceParts::methods().iter().find(|member| member.info.name == name && member.info.kind == kind);
        GetSet::new(owner, find(NativeKind::Getter).expect("`InstanceParts` has this getter"), find(NativeKind::Setter))
    }

    pub(crate) fn instance_dict(owner: &Type) -> GetSet {
        GetSet::of_instances(owner, "__dict__")
    }

    pub(crate) fn instance_weakref(owner: &Type) -> GetSet {
        GetSet::of_instances(owner, "__weakref__")
    }

    #[inline]
    pub(crate) fn read(&self, thread: &mut Thread, instance: &Value) -> PyResult {
        check_instance(thread, &self.owner, &self.getter.info.name, instance)?;
        // Many getters read an attribute of another object, which may be of the same kind.
        thread.check_stack()?;
        (self.getter.function)(thread, std::slice::from_ref(instance), None)
    }

    /// `args` is the instance and its new value, or the instance alone to delete.
    fn write(&self, thread: &mut Thread, args: &[Value]) -> PyResult {
        let name = self.getter.info.name;
        check_instance(thread, &self.owner, &name, &args[0])?;
        match self.setter {
            Some(setter) => (setter.function)(thread, args, None),

            None => bail!(thread, AttributeError, "attribute '{name}' of '{}' objects is not writable", *self.owner),
        }
    }
}

#[methods]
impl GetSet {
    fn __get__(
        this: &Obj<Self>,
        thread: &mut Thread,
        instance: Option<&Value>,
        #[default(None)] _owner: Option<&Value>,
    ) -> PyResult {
        instance.map_or_else(|| Ok(this.to_value()), |instance| this.read(thread, instance))
    }

    fn __set__(&self, thread: &mut Thread, instance: &Value, value: &Value) -> PyResult {
        Value::with_slice([instance, value], |args| self.write(thread, args))
    }

    fn __delete__(&self, thread: &mut Thread, instance: &Value) -> PyResult {
        self.write(thread, std::slice::from_ref(instance))
    }

    fn __repr__(&self) -> String {
        format!("<attribute '{}' of '{}' objects>", self.getter.info.name, *self.owner)
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        reduce_to_attribute(thread, self.owner.to_value(), self.getter.info.name)
    }

    #[getter]
    fn __name__(&self) -> &'static str {
        self.getter.info.name
    }

    #[getter]
    fn __qualname__(&self, thread: &mut Thread) -> String {
        format!("{}.{}", self.owner.qualname(thread), self.getter.info.name)
    }

    #[getter]
    fn __objclass__(&self) -> Obj<Type> {
        self.owner.clone()
    }

    #[getter]
    fn __doc__(&self) -> Option<&'static str> {
        Some(self.getter.info.doc()).filter(|doc| !doc.is_empty())
    }
}

/// An attribute kept in one of an instance's slots.
#[class(name = "member_descriptor")]
pub struct Member {
    pub(crate) owner: Obj<Type>,
    pub(crate) name: Obj<Str>,
    pub(crate) index: usize,
    pub(crate) defaults_to_none: bool,
    /// What reads it, if it is a field of the payload and not a slot. It is then read-only.
    #[untraced]
    pub(crate) reader: Option<&'static Native>,
}

impl Member {
    pub(crate) fn native(thread: &Thread, owner: &Type, reader: &'static Native) -> Member {
        // The index is beyond any that an instruction can cache.
        Member {
            owner: owner.to_obj(),
            name: thread.intern(reader.info.name),
            index: u16::MAX.into(),
            defaults_to_none: false,
            reader: Some(reader),
        }
    }

    fn slot<'a>(&self, thread: &Thread, instance: &'a Value) -> PyResult<&'a Field<Option<Value>>> {
        check_instance(thread, &self.owner, &self.name, instance)?;
        if self.reader.is_some() {
            bail!(thread, AttributeError, "readonly attribute");
        }
        instance.slots().get(self.index).ok_or_else(|| ops::missing_attribute(thread, instance, &self.name))
    }

    pub(crate) fn read(&self, thread: &mut Thread, instance: &Value) -> PyResult {
        if let Some(reader) = self.reader {
            check_instance(thread, &self.owner, &self.name, instance)?;
            return (reader.function)(thread, std::slice::from_ref(instance), None);
        }
        let value = self.slot(thread, instance)?.get().or_else(|| self.defaults_to_none.then(Value::default));
        value.ok_or_else(|| self.unset(thread, instance))
    }

    #[cold]
    fn unset(&self, thread: &Thread, instance: &Value) -> Raised {
        raise!(
            thread,
            AttributeError,
            "'{}' object has no attribute '{}'",
            instance.class().reported_name(thread),
            self.name
        )
    }
}

#[methods]
impl Member {
    fn __get__(
        this: &Obj<Self>,
        thread: &mut Thread,
        instance: Option<&Value>,
        #[default(None)] _owner: Option<&Value>,
    ) -> PyResult {
        instance.map_or_else(|| Ok(this.to_value()), |instance| this.read(thread, instance))
    }

    fn __set__(&self, thread: &mut Thread, instance: &Value, value: Value) -> PyResult<()> {
        self.slot(thread, instance).map(|slot| slot.set(Some(value)))
    }

    fn __delete__(&self, thread: &mut Thread, instance: &Value) -> PyResult<()> {
        if self.slot(thread, instance)?.take().is_none() && !self.defaults_to_none {
            bail!(thread, AttributeError, "{}", self.name);
        }
        Ok(())
    }

    fn __repr__(&self) -> String {
        format!("<member '{}' of '{}' objects>", self.name, *self.owner)
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        reduce_to_attribute(thread, self.owner.to_value(), &self.name.to_string())
    }

    #[getter]
    fn __name__(&self) -> Obj<Str> {
        self.name.clone()
    }

    #[getter]
    fn __qualname__(&self, thread: &mut Thread) -> String {
        format!("{}.{}", self.owner.qualname(thread), self.name)
    }

    #[getter]
    fn __objclass__(&self) -> Obj<Type> {
        self.owner.clone()
    }
}

/// Holds the accessors that a class gets when it is the first to give its instances a dict or weak references.
struct InstanceParts;

impl Class for InstanceParts {
    const TYPE: &'static crate::value::Static<Type> = Object::TYPE;
    const LAYOUT: crate::class::Layout = Object::LAYOUT;
}

#[methods]
impl InstanceParts {
    /// The instance's own attributes.
    #[getter]
    fn __dict__(this: &Value, thread: &mut Thread) -> PyResult {
        if let Some(class) = this.downcast::<Type>() {
            return Ok(super::MappingProxy::new(thread, class.dict(thread).to_value()).into());
        }
        crate::import::pending::expose_module(thread, this)?;
        this.instance_dict(thread)
            .map(Value::from)
            .ok_or_else(|| raise!(thread, AttributeError, "This object has no __dict__"))
    }

    #[setter]
    #[name("__dict__")]
    fn set_dict(this: &Value, thread: &mut Thread, #[optional] dict: Option<&Value>) -> PyResult<()> {
        let Some(attributes) = this
            .attributes()
            .filter(|_| !this.is_instance::<Module>() && !this.is_instance::<super::SimpleNamespace>())
        else {
            bail!(thread, AttributeError, "readonly attribute");
        };
        match dict.map(|dict| dict.downcast::<Dict>().ok_or(dict)) {
            Some(Ok(dict)) => attributes.replace_dict(dict.clone()),
            Some(Err(other)) => {
                bail!(thread, TypeError, "__dict__ must be set to a dictionary, not a '{}'", other.class())
            }
            None if !this.class().native_base().has(TypeFlags::DICT) => attributes.replace_dict(Dict::new(thread)),
            None => bail!(thread, TypeError, "cannot delete __dict__"),
        }
        Ok(())
    }

    /// The first weak reference to the instance.
    #[getter]
    fn __weakref__(this: &Value, thread: &mut Thread) -> Option<Obj<WeakRef>> {
        WeakRef::all_to(thread, this).into_iter().next()
    }
}
