//! Bound methods, `classmethod` and `staticmethod`.

use crate::prelude::*;

/// A function with its first argument filled in.
#[class(name = "method", weakrefs)]
pub struct BoundMethod {
    pub function: Value,
    pub receiver: Value,
}

impl BoundMethod {
    #[inline]
    pub fn bind(thread: &Thread, function: Value, receiver: Value) -> Value {
        thread.make(BoundMethod { function, receiver }).into()
    }
}

#[methods]
impl BoundMethod {
    fn __new__(_class: &Type, thread: &mut Thread, function: Value, instance: Value) -> PyResult {
        if !ops::is_callable(thread, &function) {
            bail!(thread, TypeError, "first argument must be callable");
        } else if instance.is_none() {
            bail!(thread, TypeError, "instance must not be None");
        }
        Ok(BoundMethod::bind(thread, function, instance))
    }

    fn __call__(&self, thread: &mut Thread, args: Args) -> PyResult {
        ops::call_prefixed(thread, &self.function, &self.receiver, args)
    }

    fn __getattribute__(this: &Obj<Self>, thread: &mut Thread, name: &Value) -> PyResult {
        let name = super::object::attribute_name(thread, name)?;
        ops::generic_attr(thread, this.as_value(), name)?
            .map_or_else(|| ops::get_attr(thread, &this.function, name), Ok)
    }

    fn __get__(this: Value, _instance: &Value, #[default(None)] _owner: Option<&Value>) -> Value {
        this
    }

    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<BoundMethod>() else { return Ok(ops::or_not_implemented(None)) };
        Ok(Value::from_bool(self.receiver.is(&other.receiver) && ops::equal(thread, &self.function, &other.function)?))
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        Ok(ops::identity_hash(&self.receiver) ^ ops::hash(thread, &self.function)?)
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        let name = match ops::lookup_attr(thread, &self.function, name!(thread, "__qualname__"))? {
            None => ops::lookup_attr(thread, &self.function, name!(thread, "__name__"))?,
            qualified => qualified,
        };
        let name = name.and_then(|name| name.into_obj::<Str>().ok()).map_or("?".into(), |name| name.to_string());
        Ok(format!("<bound method {name} of {}>", ops::repr(thread, &self.receiver)?))
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        let name = ops::get_attr(thread, &self.function, name!(thread, "__name__"))
            .and_then(|name| ops::str(thread, &name))?;
        super::descriptor::reduce_to_attribute(thread, self.receiver.clone(), &name.to_string())
    }

    #[member]
    fn __func__(&self) -> Value {
        self.function.clone()
    }

    #[member]
    fn __self__(&self) -> Value {
        self.receiver.clone()
    }

    #[getter]
    fn __doc__(&self, thread: &mut Thread) -> PyResult {
        ops::get_attr(thread, &self.function, name!(thread, "__doc__"))
    }
}

pub(crate) fn is_abstract(thread: &mut Thread, function: &Value) -> PyResult<bool> {
    ops::lookup_attr(thread, function, name!(thread, "__isabstractmethod__"))?
        .map_or(Ok(false), |flag| ops::is_true(thread, &flag))
}

/// An attribute of the wrapped function, which the wrapper then keeps, unless it has been given its own.
fn forwarded(thread: &mut Thread, wrapper: &Value, function: &Value, name: &Obj<Str>) -> PyResult {
    if let Some(own) = wrapper.instance_dict(thread).and_then(|dict| dict.get_name(thread, name).cloned()) {
        return Ok(own);
    }
    let value = ops::get_attr(thread, function, name)?;
    override_forwarded(thread, wrapper, name, Some(value.clone())).map(|()| value)
}

fn override_forwarded(thread: &mut Thread, wrapper: &Value, name: &Obj<Str>, value: Option<Value>) -> PyResult<()> {
    match (wrapper.instance_dict(thread), value) {
        (Some(dict), Some(value)) => dict.set_name(thread, name, value),
        (Some(dict), None) if dict.remove_name(thread, name).is_some() => {}
        _ => return Err(ops::missing_attribute(thread, wrapper, name)),
    }
    Ok(())
}

fn copy_identity(thread: &mut Thread, wrapper: &Value, function: &Value) -> PyResult<()> {
    for name in [
        name!(thread, "__module__"),
        name!(thread, "__name__"),
        name!(thread, "__qualname__"),
        name!(thread, "__doc__"),
    ] {
        if let Some(value) = ops::lookup_attr(thread, function, name)? {
            ops::set_attr(thread, wrapper, name, value)?;
        }
    }
    Ok(())
}

macro_rules! wrappers {
    ($($(#[$doc:meta])* $class:ident($name:literal))+) => {$(
        $(#[$doc])*
        #[class(name = $name, subclassable, dict, groups = [wrapping])]
        pub struct $class {
            pub function: Field<Value>,
        }

        impl $class {
            pub fn wrap(thread: &Thread, function: Value) -> Value {
                thread.make($class { function: Field::new(function) }).into()
            }
        }

        #[methods(wrapping)]
        impl $class {
            fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<$class> {
                thread.make_as(class, $class { function: Field::default() })
            }

            fn __init__(this: &Obj<$class>, thread: &mut Thread, function: &Value) -> PyResult<()> {
                // A class that holds this wrapper may have been specialized on what it wrapped.
                if !this.function.replace(function.clone()).is_none() {
                    Object::class().invalidate_descendants(thread);
                }
                copy_identity(thread, this.as_value(), function)
            }

            fn __repr__(this: &$class, thread: &mut Thread) -> PyResult<String> {
                Ok(format!("<{}({})>", $name, ops::repr(thread, &this.function.get())?))
            }

            #[classmethod]
            fn __class_getitem__(class: &Type, thread: &mut Thread, parameters: &Value) -> PyResult {
                ops::generic_alias(thread, class, parameters)
            }

            #[member]
            fn __func__(this: &$class) -> Value {
                this.function.get()
            }

            #[member]
            fn __wrapped__(this: &$class) -> Value {
                this.function.get()
            }

            #[getter]
            fn __isabstractmethod__(this: &$class, thread: &mut Thread) -> PyResult<bool> {
                is_abstract(thread, &this.function.get())
            }

            #[getter]
            fn __annotations__(this: &Obj<$class>, thread: &mut Thread) -> PyResult {
                forwarded(thread, this.as_value(), &this.function.get(), name!(thread, "__annotations__"))
            }

            #[setter]
            fn set___annotations__(this: &Value, thread: &mut Thread, #[optional] value: Option<Value>) -> PyResult<()> {
                override_forwarded(thread, this, name!(thread, "__annotations__"), value)
            }

            #[getter]
            fn __annotate__(this: &Obj<$class>, thread: &mut Thread) -> PyResult {
                forwarded(thread, this.as_value(), &this.function.get(), name!(thread, "__annotate__"))
            }

            #[setter]
            fn set___annotate__(this: &Value, thread: &mut Thread, #[optional] value: Option<Value>) -> PyResult<()> {
                override_forwarded(thread, this, name!(thread, "__annotate__"), value)
            }
        }
    )+};
}

wrappers! {
    /// Makes a function a method that receives the class instead of the instance.
    ClassMethod("classmethod")
    /// Makes a function a method that receives neither the class nor the instance.
    StaticMethod("staticmethod")
}

#[methods]
impl ClassMethod {
    fn __get__(&self, thread: &mut Thread, instance: &Value, #[default(None)] owner: Option<Value>) -> Value {
        BoundMethod::bind(thread, self.function.get(), owner.unwrap_or_else(|| instance.class().to_value()))
    }
}

#[methods]
impl StaticMethod {
    fn __get__(&self, _instance: &Value, #[default(None)] _owner: Option<&Value>) -> Value {
        self.function.get()
    }

    fn __call__(&self, thread: &mut Thread, args: Args) -> PyResult {
        ops::call_args(thread, &self.function.get(), args)
    }
}
