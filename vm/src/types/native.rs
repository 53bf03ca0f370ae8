//! Native functions as Python objects: plain, bound, and as the descriptors in a built-in class.

use crate::native::host::HostMethod;
use crate::native::{Home, NativeFn, NativeInfo, NativeKind};
use crate::prelude::*;
use crate::value::Static;

/// A function written in Rust, perhaps bound to an object.
#[class(name = "builtin_function_or_method", weakrefs, groups = [attributes, bound])]
#[repr(C)]
pub struct Native {
    #[untraced]
    pub function: NativeFn,
    pub receiver: Option<Value>,
    #[untraced]
    pub info: &'static NativeInfo,
}

#[class(name = "method-wrapper", payload = Native, groups = [attributes, bound])]
pub struct MethodWrapper;

#[class(name = "method_descriptor", payload = Native, groups = [attributes, unbound])]
pub struct MethodDescriptor;

#[class(name = "wrapper_descriptor", payload = Native, groups = [attributes, unbound])]
pub struct WrapperDescriptor;

#[class(name = "classmethod_descriptor", payload = Native, groups = [attributes, unbound])]
pub struct ClassMethodDescriptor;

/// Whether `name` is that of an operator's method. Libraries tell those from other native methods by their class.
pub(crate) const fn is_operator(name: &str) -> bool {
    matches!(name.as_bytes(), [b'_', b'_', ..])
        && !matches!(
            name.as_bytes(),
            b"__reduce__"
                | b"__reduce_ex__"
                | b"__getstate__"
                | b"__setstate__"
                | b"__getnewargs__"
                | b"__format__"
                | b"__sizeof__"
                | b"__dir__"
                | b"__enter__"
                | b"__exit__"
                | b"__reversed__"
                | b"__length_hint__"
                | b"__round__"
                | b"__copy__"
                | b"__deepcopy__"
                | b"__replace__"
                | b"__ceil__"
                | b"__floor__"
                | b"__trunc__"
                | b"__complex__"
                | b"__bytes__"
                | b"__set_name__"
                | b"__mro_entries__"
                | b"__instancecheck__"
                | b"__subclasscheck__"
                | b"__subclasses__"
                | b"__missing__"
                | b"__getinitargs__"
                | b"__alloc__"
                | b"__aenter__"
                | b"__aexit__"
                | b"__fspath__"
        )
}

impl Native {
    #[doc(hidden)]
    pub const fn declare(
        info: &'static NativeInfo,
        function: NativeFn,
        kind: NativeKind,
        name: &str,
    ) -> Static<Native> {
        let class = match kind {
            NativeKind::Method if is_operator(name) => WrapperDescriptor::TYPE,
            NativeKind::Method => MethodDescriptor::TYPE,
            NativeKind::ClassMethod => ClassMethodDescriptor::TYPE,
            _ => Native::TYPE,
        };
        Static::new(class, Native { function, receiver: None, info })
    }

    /// Whether calling it with a receiver in front is the same as binding it first.
    #[inline(always)]
    pub fn is_unbound_method(&self) -> bool {
        self.info.kind == NativeKind::Method && self.receiver.is_none()
    }

    #[inline(always)]
    pub fn call(&self, thread: &mut Thread, args: &[Value], names: Option<&Tuple>) -> PyResult {
        match &self.receiver {
            None => (self.function)(thread, args, names),
            Some(receiver) => Value::with_prefix(receiver, args, |args| (self.function)(thread, args, names)),
        }
    }

    /// What the descriptor `this` gives for `instance`, or for the class `owner` itself.
    pub fn bind(thread: &Thread, this: &Obj<Native>, instance: Option<&Value>, owner: Option<&Type>) -> PyResult {
        let Some(home) = this.info.owner() else { return Ok(HostMethod::bind(thread, this, instance)) };
        let receiver = match (this.info.kind, instance) {
            (NativeKind::ClassMethod, _) => match owner.or(instance.map(Value::class)) {
                Some(class) if class.is_subtype(home) => class.to_value(),
                _ => bail!(thread, TypeError, "descriptor '{}' requires a subtype of '{home}'", this.info.name),
            },
            (_, None) => return Ok(this.to_value()),
            (_, Some(instance)) => {
                super::descriptor::check_instance(thread, home, &this.info.name, instance).map(|()| instance.clone())?
            }
        };
        let class =
            if this.as_value().class().is::<WrapperDescriptor>() { MethodWrapper::class() } else { Native::class() };
        Ok(thread.make_as(class, Native { receiver: Some(receiver), ..**this }).into())
    }

    fn qualname(&self, thread: &Thread) -> String {
        match self.info.owner() {
            Some(class) => format!("{}.{}", class.qualname(thread), self.info.name),
            None => self.info.name.into(),
        }
    }

    fn reduce(&self, thread: &mut Thread) -> PyResult {
        match self.receiver.clone().or_else(|| self.info.owner().map(Type::to_value)) {
            Some(holder) => super::descriptor::reduce_to_attribute(thread, holder, self.info.name),
            None => Ok(thread.value(self.info.name)),
        }
    }
}

macro_rules! common_methods {
    ($($class:ident),+) => {$(
        #[methods(attributes)]
        impl $class {
            #[getter]
            fn __name__(this: &Native) -> &'static str {
                this.info.name
            }

            #[getter]
            fn __qualname__(this: &Native, thread: &mut Thread) -> String {
                this.qualname(thread)
            }

            #[getter]
            fn __doc__(this: &Native) -> Option<&'static str> {
                Some(this.info.doc()).filter(|doc| !doc.is_empty())
            }

            #[getter]
            fn __text_signature__(this: &Native) -> &'static str {
                this.info.signature()
            }

            fn __call__(this: &Native, thread: &mut Thread, args: Args) -> PyResult {
                thread.check_stack()?;
                this.call(thread, args.values, args.names)
            }

            fn __reduce__(this: &Native, thread: &mut Thread) -> PyResult {
                this.reduce(thread)
            }
        }
    )+};
}

macro_rules! bound_methods {
    ($($class:ident: $kind:literal),+) => {$(
        #[methods(bound)]
        impl $class {
            #[getter]
            fn __self__(this: &Native, thread: &mut Thread) -> Option<Value> {
                this.receiver.clone().or_else(|| match this.info.home {
                    Home::Module(name) => thread.modules().get_name(thread, &thread.intern(name)).cloned(),
                    Home::Class(class) => (this.info.kind == NativeKind::Function).then(|| class.to_value()),
                })
            }

            fn __repr__(this: &Native) -> String {
                let name = this.info.name;
                match &this.receiver {
                    Some(object) => format!(concat!("<", $kind, " of {} object at {:#x}>"), name, object.class(), object.id()),
                    None => format!("<built-in function {name}>"),
                }
            }

            fn __eq__(this: &Native, other: &Value) -> Value {
                let receiver = |native: &Native| native.receiver.as_ref().map(Value::id);
                ops::or_not_implemented(other.downcast::<Native>().map(|other| std::ptr::eq(this.info, other.info) && receiver(this) == receiver(other)))
            }

            fn __hash__(this: &Native) -> i64 {
                (std::ptr::from_ref(this.info).addr() as i64 >> 3) ^ this.receiver.as_ref().map_or(0, ops::identity_hash)
            }
        }
    )+};
}

macro_rules! unbound_methods {
    ($($class:ident: $kind:literal),+) => {$(
        #[methods(unbound)]
        impl $class {
            fn __get__(this: &Obj<Native>, thread: &mut Thread, instance: Option<&Value>, #[default(None)] owner: Option<&Value>) -> PyResult {
                super::descriptor::check_binding(thread, instance, owner)?;
                Native::bind(thread, this, instance, owner.and_then(Value::downcast::<Type>).map(|owner| &**owner))
            }

            #[getter]
            fn __objclass__(this: &Native) -> Option<&'static Type> {
                this.info.owner()
            }

            fn __repr__(this: &Native) -> String {
                format!("<{} '{}' of '{}' objects>", $kind, this.info.name, this.info.owner().map(Type::to_string).unwrap_or_default())
            }
        }
    )+};
}

common_methods!(Native, MethodWrapper, MethodDescriptor, WrapperDescriptor, ClassMethodDescriptor);
bound_methods!(Native: "built-in method {}", MethodWrapper: "method-wrapper '{}'");
unbound_methods!(MethodDescriptor: "method", WrapperDescriptor: "slot wrapper", ClassMethodDescriptor: "method");

#[methods]
impl Native {
    #[getter]
    fn __module__(&self) -> Option<&'static str> {
        match self.info.home {
            Home::Module(name) => Some(name),
            Home::Class(_) => None,
        }
    }
}

#[methods]
impl MethodWrapper {
    #[getter]
    fn __objclass__(this: &Native) -> Option<&'static Type> {
        this.info.owner()
    }
}
