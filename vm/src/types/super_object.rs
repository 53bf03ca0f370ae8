//! `super`.

use crate::prelude::*;

/// Finds attributes in the classes that follow a given one in an object's method resolution order.
#[class(name = "super", subclassable)]
#[derive(Default)]
pub struct Super {
    after: Field<Option<Obj<Type>>>,
    receiver: Field<Option<Value>>,
    /// The class whose order is searched.
    searched: Field<Option<Obj<Type>>>,
}

impl Super {
    pub fn new(thread: &mut Thread, after: &Type, receiver: &Value) -> PyResult<Obj<Super>> {
        let this = thread.make(Super::default());
        this.point(thread, after, Some(receiver)).map(|()| this)
    }

    fn point(&self, thread: &mut Thread, after: &Type, receiver: Option<&Value>) -> PyResult<()> {
        self.searched.set(receiver.map(|receiver| Super::class_to_search(thread, after, receiver)).transpose()?);
        self.after.set(Some(after.to_obj()));
        self.receiver.set(receiver.cloned());
        Ok(())
    }

    pub(crate) fn class_to_search(thread: &mut Thread, after: &Type, receiver: &Value) -> PyResult<Obj<Type>> {
        if let Some(class) = receiver.downcast::<Type>().filter(|class| class.is_subtype(after)) {
            return Ok(class.clone());
        }
        if receiver.class().is_subtype(after) {
            return Ok(receiver.class().to_obj());
        }
        let claimed = ops::lookup_attr(thread, receiver, name!(thread, "__class__"))?
            .and_then(|class| class.into_obj::<Type>().ok());
        claimed.filter(|class| class.is_subtype(after)).ok_or_else(|| {
            let subject = receiver
                .downcast::<Type>()
                .map_or_else(|| format!("instance of {}", receiver.class()), |class| format!("type {}", **class));
            raise!(
                thread,
                TypeError,
                "super(type, obj): obj ({subject}) is not an instance or subtype of type ({after})."
            )
        })
    }

    /// The attribute `name` of the first class that has one, after `after` in the order of `searched`.
    pub(crate) fn lookup(thread: &Thread, after: &Type, searched: &Type, name: &Obj<Str>) -> Option<Value> {
        let order = searched.mro(thread);
        let later = order.iter().filter_map(Value::downcast::<Type>).skip_while(|class| ***class != *after).skip(1);
        later.filter(|_| **name != *"__class__").find_map(|class| class.own_attribute(thread, name))
    }
}

#[methods]
impl Super {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Super> {
        thread.make_as(class, Super::default())
    }

    fn __init__(
        &self,
        thread: &mut Thread,
        #[optional] after: Option<&Value>,
        #[default(None)] receiver: Option<&Value>,
    ) -> PyResult<()> {
        let Some(after) = after else {
            let (class, receiver) = thread.implicit_super_arguments()?;
            return self.point(thread, &class, Some(&receiver));
        };
        match after.downcast::<Type>() {
            Some(after) => self.point(thread, after, receiver),
            None => bail!(thread, TypeError, "super() argument 1 must be a type, not {}", after.class()),
        }
    }

    fn __getattribute__(this: &Obj<Self>, thread: &mut Thread, name: &Value) -> PyResult {
        let name = super::object::attribute_name(thread, name)?;
        if let (Some(after), Some(searched)) = (this.after.get(), this.searched.get())
            && let Some(attribute) = Super::lookup(thread, &after, &searched, name)
        {
            let instance = this.receiver.get().filter(|receiver| !searched.is(receiver));
            return ops::bind(thread, &attribute, instance.as_ref(), &searched);
        }
        ops::generic_attr(thread, this.as_value(), name)?
            .ok_or_else(|| ops::missing_attribute(thread, this.as_value(), name))
    }

    fn __get__(
        this: &Obj<Self>,
        thread: &mut Thread,
        instance: Option<&Value>,
        #[default(None)] _owner: Option<&Value>,
    ) -> PyResult {
        match (this.after.get(), instance.filter(|_| !this.receiver.is_some())) {
            (Some(after), Some(instance)) => {
                ops::call(thread, &this.as_value().class().to_value(), [after.as_value(), instance])
            }
            _ => Ok(this.to_value()),
        }
    }

    fn __repr__(&self) -> String {
        let after = self.after.get().map_or("NULL".into(), |class| class.to_string());
        let receiver = self.searched.get().map_or("NULL".into(), |class| format!("<{} object>", *class));
        format!("<super: <class '{after}'>, {receiver}>")
    }

    #[member]
    fn __thisclass__(&self) -> Option<Obj<Type>> {
        self.after.get()
    }

    #[member]
    fn __self__(&self) -> Option<Value> {
        self.receiver.get()
    }

    #[member]
    fn __self_class__(&self) -> Option<Obj<Type>> {
        self.searched.get()
    }
}
