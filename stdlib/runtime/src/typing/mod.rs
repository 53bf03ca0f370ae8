//! The `_typing` module: type parameters, type aliases and `Generic`. Declaring them does not import `typing`.

mod alias;
mod lazy;
mod parameter;
mod signature;

use alias::TypeAliasType;
use lazy::Lazy;
use parameter::{Declaration, TypeVar, TypeVarTuple};
use pyvm_vm::prelude::*;
use pyvm_vm::types::{Union, dict};
use signature::{ParamSpec, ParamSpecArgs, ParamSpecKwargs};

pub static MODULE: NativeModule = NativeModule {
    name: "_typing",
    doc: "The classes that the syntax for generics and type aliases needs.",
    functions: &[Typing::functions],
    classes: &[
        TypeVar::TYPE,
        TypeVarTuple::TYPE,
        ParamSpec::TYPE,
        ParamSpecArgs::TYPE,
        ParamSpecKwargs::TYPE,
        TypeAliasType::TYPE,
        Union::TYPE,
    ],
    setup: |thread, module| {
        let generic = generic(thread)?;
        module.dict.define(thread, "Generic", generic);
        module.dict.define(thread, "NoDefault", no_default(thread));
        Ok(())
    },
};

#[derive(Default)]
struct State {
    no_default: std::cell::OnceCell<Value>,
    generic: std::cell::OnceCell<Value>,
}

/// The class of NoDefault, which marks a type parameter that has no default.
#[class(name = "NoDefaultType")]
struct NoDefault;

#[methods]
impl NoDefault {
    fn __new__(_class: &Type, thread: &mut Thread) -> Value {
        no_default(thread)
    }

    fn __repr__(&self) -> &'static str {
        "typing.NoDefault"
    }

    fn __reduce__(&self) -> &'static str {
        "NoDefault"
    }
}

fn no_default(thread: &Thread) -> Value {
    thread.state::<State>().no_default.get_or_init(|| thread.make(NoDefault).into()).clone()
}

/// `Generic` is an ordinary class, so that it combines with any other base.
fn generic(thread: &mut Thread) -> PyResult<&'static Value> {
    let state = &thread.state::<State>().generic;
    if let Some(generic) = state.get() {
        return Ok(generic);
    }
    let (namespace, classmethod) = (Dict::new(thread), thread.import_from("builtins", "classmethod")?);
    namespace.define(thread, "__module__", "typing");
    namespace.define(thread, "__doc__", "The base of classes that take type parameters.");
    namespace.define(thread, "__slots__", Tuple::empty());
    for function in GenericMethods::functions() {
        let method = ops::call(thread, &classmethod, [function.to_obj().as_value()])?;
        namespace.define(thread, function.info.name, method);
    }
    let name = thread.intern("Generic");
    let class = Type::create(thread, Type::class(), &name, &Tuple::empty(), &namespace, Args::new(&[], None))?;
    ops::del_attr(thread, class.as_value(), name!(thread, "__slots__"))?;
    Ok(state.get_or_init(|| class.into()))
}

struct GenericMethods;

#[functions("typing")]
impl GenericMethods {
    /// Return the class with its type parameters filled in.
    fn __class_getitem__(thread: &mut Thread, args: Args) -> PyResult {
        thread
            .import_from("typing", "_generic_class_getitem")
            .and_then(|function| ops::call_args(thread, &function, args))
    }

    /// Collect the type parameters of a new subclass.
    fn __init_subclass__(thread: &mut Thread, args: Args) -> PyResult {
        thread
            .import_from("typing", "_generic_init_subclass")
            .and_then(|function| ops::call_args(thread, &function, args))
    }
}

/// Calls a function of the `typing` module.
fn call_library<const N: usize>(thread: &mut Thread, name: &str, args: [&Value; N]) -> PyResult {
    thread.import_from("typing", name).and_then(|function| ops::call(thread, &function, args))
}

/// `Unpack[value]`
fn unpack(thread: &mut Thread, value: &Value) -> PyResult {
    thread.import_from("typing", "Unpack").and_then(|unpack| ops::get_item(thread, &unpack, value))
}

/// The iterator that makes `*value` mean `Unpack[value]`.
fn iterate_unpacked(thread: &mut Thread, value: &Value) -> PyResult {
    let items = unpack(thread, value).map(|unpacked| thread.value((unpacked,)))?;
    ops::iter(thread, &items)
}

/// The parameters, with each `TypeVarTuple` unpacked.
fn with_unpacking(thread: &mut Thread, parameters: &[Value]) -> PyResult<Obj<Tuple>> {
    let each = |it: &Value| if it.is_instance::<TypeVarTuple>() { unpack(thread, it) } else { Ok(it.clone()) };
    parameters.iter().map(each).collect::<PyResult<_>>().map(|items| Tuple::from_vec(thread, items))
}

/// The name of the module whose code is running.
fn calling_module(thread: &Thread) -> Value {
    let globals = thread.current_globals();
    globals.and_then(|globals| globals.get_name(thread, name!(thread, "__name__")).cloned()).unwrap_or_default()
}

fn refuse_as_base(thread: &Thread, this: &Value) -> PyResult {
    bail!(thread, TypeError, "Cannot subclass an instance of {}", this.class().name(thread))
}

/// Gives a parameter that syntax has declared the module of its class.
fn add_module(thread: &Thread, attributes: &mut dict::Table) {
    attributes.define(thread, "__module__", "typing");
}

struct Typing;

// All but the first are what the compiler's intrinsics call.
#[functions("_typing")]
impl Typing {
    /// Return the argument.
    fn _idfunc(x: Value) -> Value {
        x
    }

    fn _typevar(thread: &mut Thread, name: Obj<Str>, bound: Option<Value>, constraints: Option<Value>) -> Obj<TypeVar> {
        let (bound, constraints) = (Lazy::deferred(bound), Lazy::deferred(constraints));
        thread.make(TypeVar { declaration: Declaration::by_syntax(name), bound, constraints })
    }

    fn _paramspec(thread: &mut Thread, name: Obj<Str>) -> Obj<ParamSpec> {
        thread.make(ParamSpec { declaration: Declaration::by_syntax(name), bound: Value::default() })
    }

    fn _typevartuple(thread: &mut Thread, name: Obj<Str>) -> Obj<TypeVarTuple> {
        thread.make(TypeVarTuple { declaration: Declaration::by_syntax(name) })
    }

    fn _set_default(thread: &mut Thread, parameter: &Value, evaluate: Value) -> PyResult<()> {
        Declaration::of(thread, parameter).map(|declaration| declaration.default.defer(evaluate))
    }

    fn _subscript_generic(thread: &mut Thread, parameters: &Tuple) -> PyResult {
        let (generic, parameters) = (generic(thread)?, with_unpacking(thread, parameters)?);
        call_library(thread, "_GenericAlias", [generic, parameters.as_value()])
    }

    fn _type_alias(
        thread: &mut Thread,
        name: Obj<Str>,
        parameters: Option<Obj<Tuple>>,
        evaluate: Value,
    ) -> Obj<TypeAliasType> {
        let (parameters, module) = (parameters.unwrap_or_else(Tuple::empty), calling_module(thread));
        thread.make(TypeAliasType { name, parameters, value: Lazy::deferred(Some(evaluate)), module })
    }
}
