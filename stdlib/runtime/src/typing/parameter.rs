//! `TypeVar` and `TypeVarTuple`, and what every kind of type parameter has.

use super::signature::ParamSpec;
use super::{Lazy, add_module, call_library, calling_module, iterate_unpacked, no_default, refuse_as_base};
use pyvm_vm::prelude::*;
use pyvm_vm::types::Union;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variance {
    Invariant,
    Covariant,
    Contravariant,
    Inferred,
}

impl Variance {
    pub fn new(thread: &Thread, covariant: bool, contravariant: bool, infer: bool) -> PyResult<Variance> {
        Ok(match (covariant, contravariant, infer) {
            (true, true, _) => bail!(thread, ValueError, "Bivariant types are not supported."),
            (false, false, false) => Variance::Invariant,
            (false, false, true) => Variance::Inferred,
            (_, _, true) => bail!(thread, ValueError, "Variance cannot be specified with infer_variance."),
            (true, false, false) => Variance::Covariant,
            (false, true, false) => Variance::Contravariant,
        })
    }
}

#[derive(Trace)]
pub struct Declaration {
    pub name: Obj<Str>,
    pub default: Lazy,
    #[untraced]
    pub variance: Variance,
}

impl Declaration {
    pub fn by_syntax(name: Obj<Str>) -> Declaration {
        Declaration { name, default: Lazy::default(), variance: Variance::Inferred }
    }

    pub fn by_call(thread: &Thread, name: Obj<Str>, default: Option<Value>, variance: Variance) -> Declaration {
        Declaration { name, default: Lazy::known(default.or_else(|| Some(no_default(thread)))), variance }
    }

    pub fn of<'a>(thread: &mut Thread, parameter: &'a Value) -> PyResult<&'a Declaration> {
        let declaration = (parameter.downcast::<TypeVar>().map(|it| &it.declaration))
            .or_else(|| parameter.downcast::<ParamSpec>().map(|it| &it.declaration))
            .or_else(|| parameter.downcast::<TypeVarTuple>().map(|it| &it.declaration));
        match declaration {
            Some(declaration) => Ok(declaration),
            None => {
                let shown = ops::repr(thread, parameter)?;
                bail!(thread, TypeError, "Expected a type param, got {shown}")
            }
        }
    }

    pub fn has_default(&self, thread: &Thread) -> bool {
        self.default.differs_from(&no_default(thread))
    }
}

/// Notes which module has made a parameter, so that it can be pickled.
pub fn with_module(thread: &mut Thread, parameter: Value) -> PyResult {
    ops::set_attr(thread, &parameter, name!(thread, "__module__"), calling_module(thread)).map(|()| parameter)
}

/// The members of every type parameter, and with `variant` those of one that has a variance.
macro_rules! common_members {
    ($class:ident) => {
        #[methods(common)]
        impl $class {
            #[getter]
            fn __name__(&self) -> &Obj<Str> {
                &self.declaration.name
            }

            #[getter]
            fn __default__(&self, thread: &mut Thread) -> PyResult {
                self.declaration.default.get(thread).map(|value| value.unwrap_or_else(|| no_default(thread)))
            }

            #[getter]
            fn evaluate_default(&self, thread: &mut Thread) -> Option<Value> {
                self.declaration.default.evaluator(thread)
            }

            /// Return whether the parameter has a default.
            fn has_default(&self, thread: &mut Thread) -> bool {
                self.declaration.has_default(thread)
            }

            fn __repr__(&self) -> String {
                ["~", "+", "-", ""][self.declaration.variance as usize].to_owned() + &self.declaration.name.to_string()
            }

            fn __reduce__(&self) -> &Obj<Str> {
                &self.declaration.name
            }

            fn __mro_entries__(this: &Value, thread: &mut Thread, _bases: &Value) -> PyResult {
                refuse_as_base(thread, this)
            }
        }
    };
    ($class:ident, variant) => {
        common_members!($class);

        #[methods(variant)]
        impl $class {
            #[getter]
            fn __covariant__(&self) -> bool {
                self.declaration.variance == Variance::Covariant
            }

            #[getter]
            fn __contravariant__(&self) -> bool {
                self.declaration.variance == Variance::Contravariant
            }

            #[getter]
            fn __infer_variance__(&self) -> bool {
                self.declaration.variance == Variance::Inferred
            }

            fn __or__(this: Value, thread: &mut Thread, value: Value) -> PyResult {
                Union::of(thread, &[this, value])
            }

            fn __ror__(this: Value, thread: &mut Thread, value: Value) -> PyResult {
                Union::of(thread, &[value, this])
            }
        }
    };
}

common_members!(TypeVar, variant);
common_members!(ParamSpec, variant);
common_members!(TypeVarTuple);

/// A variable that stands for one type.
#[class(name = "typing.TypeVar", dict, weakrefs, groups = [common, variant], setup = add_module)]
pub struct TypeVar {
    pub declaration: Declaration,
    pub bound: Lazy,
    pub constraints: Lazy,
}

#[methods]
impl TypeVar {
    fn __new__(
        _class: &Type,
        thread: &mut Thread,
        #[named] name: Obj<Str>,
        #[rest] constraints: &[Value],
        #[keyword]
        #[default(None)]
        bound: Option<&Value>,
        #[optional] default: Option<Value>,
        #[default(false)] covariant: bool,
        #[default(false)] contravariant: bool,
        #[default(false)] infer_variance: bool,
    ) -> PyResult {
        let variance = Variance::new(thread, covariant, contravariant, infer_variance)?;
        let message = thread.value("Bound must be a type.");
        let bound = bound.map(|bound| call_library(thread, "_type_check", [bound, &message])).transpose()?;
        let constraints = match constraints {
            [] => None,
            [_] => bail!(thread, TypeError, "A single constraint is not allowed"),
            _ if bound.is_some() => bail!(thread, TypeError, "Constraints cannot be combined with bound=..."),
            _ => Some(Tuple::from_slice(thread, constraints).into()),
        };
        let declaration = Declaration::by_call(thread, name, default, variance);
        let variable =
            thread.make(TypeVar { declaration, bound: Lazy::known(bound), constraints: Lazy::known(constraints) });
        with_module(thread, variable.into())
    }

    #[getter]
    fn __bound__(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        self.bound.get(thread)
    }

    #[getter]
    fn __constraints__(&self, thread: &mut Thread) -> PyResult {
        self.constraints.get(thread).map(|constraints| constraints.unwrap_or_else(|| Tuple::empty().into()))
    }

    #[getter]
    fn evaluate_bound(&self, thread: &mut Thread) -> Option<Value> {
        self.bound.evaluator(thread)
    }

    #[getter]
    fn evaluate_constraints(&self, thread: &mut Thread) -> Option<Value> {
        self.constraints.evaluator(thread)
    }

    fn __typing_subst__(this: &Value, thread: &mut Thread, arg: &Value) -> PyResult {
        call_library(thread, "_typevar_subst", [this, arg])
    }

    fn __typing_prepare_subst__(this: &Obj<Self>, thread: &mut Thread, alias: &Value, args: &Value) -> PyResult {
        let parameters = ops::get_attr(thread, alias, name!(thread, "__parameters__"))?;
        let place: usize =
            ops::call_method(thread, &parameters, name!(thread, "index"), [this.as_value()])?.to(thread)?;
        let count = ops::len(thread, args)?;
        if place < count {
            return Ok(args.clone());
        }
        if place == count && this.declaration.has_default(thread) {
            let default = this.__default__(thread).map(|default| thread.value((default,)))?;
            return ops::binary(thread, BinaryOp::Add, args, &default);
        }
        let alias = ops::str(thread, alias)?;
        bail!(
            thread,
            TypeError,
            "Too few arguments for {alias}; actual {count}, expected at least {}",
            place.saturating_add(1)
        )
    }
}

/// A variable that stands for any number of types.
#[class(name = "typing.TypeVarTuple", dict, weakrefs, groups = [common], setup = add_module)]
pub struct TypeVarTuple {
    pub declaration: Declaration,
}

#[methods]
impl TypeVarTuple {
    fn __new__(
        _class: &Type,
        thread: &mut Thread,
        #[named] name: Obj<Str>,
        #[keyword]
        #[optional]
        default: Option<Value>,
    ) -> PyResult {
        let variable =
            thread.make(TypeVarTuple { declaration: Declaration::by_call(thread, name, default, Variance::Inferred) });
        with_module(thread, variable.into())
    }

    fn __iter__(this: &Value, thread: &mut Thread) -> PyResult {
        iterate_unpacked(thread, this)
    }

    fn __typing_subst__(&self, thread: &mut Thread, _arg: &Value) -> PyResult {
        bail!(thread, TypeError, "Substitution of bare TypeVarTuple is not supported")
    }

    fn __typing_prepare_subst__(this: &Value, thread: &mut Thread, alias: &Value, args: &Value) -> PyResult {
        call_library(thread, "_typevartuple_prepare_subst", [this, alias, args])
    }
}
