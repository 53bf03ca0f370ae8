//! `ParamSpec`, and its two halves.

use super::parameter::{Declaration, Variance, with_module};
use super::{add_module, call_library, refuse_as_base};
use pyvm_vm::prelude::*;

/// A variable that stands for the parameters of a function.
#[class(name = "typing.ParamSpec", dict, weakrefs, groups = [common, variant], setup = add_module)]
pub struct ParamSpec {
    pub declaration: Declaration,
    pub bound: Value,
}

#[methods]
impl ParamSpec {
    fn __new__(
        _class: &Type,
        thread: &mut Thread,
        #[named] name: Obj<Str>,
        #[keyword]
        #[optional]
        bound: Option<Value>,
        #[optional] default: Option<Value>,
        #[default(false)] covariant: bool,
        #[default(false)] contravariant: bool,
        #[default(false)] infer_variance: bool,
    ) -> PyResult {
        let variance = Variance::new(thread, covariant, contravariant, infer_variance)?;
        let bound = bound.unwrap_or_default();
        let variable =
            thread.make(ParamSpec { declaration: Declaration::by_call(thread, name, default, variance), bound });
        with_module(thread, variable.into())
    }

    #[getter]
    fn __bound__(&self) -> &Value {
        &self.bound
    }

    #[getter]
    fn args(this: Value, thread: &mut Thread) -> Obj<ParamSpecArgs> {
        thread.make(ParamSpecArgs { origin: this })
    }

    #[getter]
    fn kwargs(this: Value, thread: &mut Thread) -> Obj<ParamSpecKwargs> {
        thread.make(ParamSpecKwargs { origin: this })
    }

    fn __typing_subst__(this: &Value, thread: &mut Thread, arg: &Value) -> PyResult {
        call_library(thread, "_paramspec_subst", [this, arg])
    }

    fn __typing_prepare_subst__(this: &Value, thread: &mut Thread, alias: &Value, args: &Value) -> PyResult {
        call_library(thread, "_paramspec_prepare_subst", [this, alias, args])
    }
}

/// The positional parameters of a ParamSpec.
#[class(name = "typing.ParamSpecArgs", weakrefs, unhashable, setup = add_module)]
pub struct ParamSpecArgs {
    origin: Value,
}

/// The keyword parameters of a ParamSpec.
#[class(name = "typing.ParamSpecKwargs", weakrefs, unhashable, setup = add_module)]
pub struct ParamSpecKwargs {
    origin: Value,
}

macro_rules! half_members {
    ($class:ident, $attribute:literal) => {
        #[methods]
        impl $class {
            fn __new__(_class: &Type, thread: &mut Thread, #[named] origin: Value) -> Obj<Self> {
                thread.make(Self { origin })
            }

            #[getter]
            fn __origin__(&self) -> &Value {
                &self.origin
            }

            fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
                let name = self.origin.downcast::<ParamSpec>().map(|origin| origin.declaration.name.clone());
                name.map_or_else(|| ops::repr(thread, &self.origin), Ok).map(|name| format!("{name}.{}", $attribute))
            }

            fn __eq__(&self, thread: &mut Thread, value: &Value) -> PyResult {
                let is_equal = value.downcast::<Self>().map(|other| ops::equal(thread, &self.origin, &other.origin));
                is_equal.transpose().map(ops::or_not_implemented)
            }

            fn __mro_entries__(this: &Value, thread: &mut Thread, _bases: &Value) -> PyResult {
                refuse_as_base(thread, this)
            }
        }
    };
}

half_members!(ParamSpecArgs, "args");
half_members!(ParamSpecKwargs, "kwargs");
