//! The modules, functions and properties that a host gives its scripts.
#![allow(unsafe_code)]

use super::error::misuse;
use super::signature::{Accepts, MOST_PARAMETERS, Signature, is_name};
use super::{Object, Result, Value, Vm};
use pyvm_vm::native::NativeFn;
use pyvm_vm::native::host::{Description, Direct, HostFunction, HostKind, HostObject};
use pyvm_vm::prelude::{
    Args, Catch, Class, Dict, Module, Obj, PyResult, Str, Thread, Tuple, Type, exc, name, ops, raise,
};
use pyvm_vm::types::Property;
use std::cell::Cell;
use std::mem::{ManuallyDrop, MaybeUninit};

struct Hosted<F> {
    vm: ManuallyDrop<Vm>,
    signature: Signature,
    body: F,
    /// A direct call has panicked, which the usual call that follows it is to report.
    has_panicked: Cell<bool>,
}

/// The ways to run a closure.
#[derive(Clone, Copy)]
struct Runners {
    on_floats: NativeFn,
    on_any: Option<NativeFn>,
    direct: Option<Direct>,
}

/// A module, or a class in one, that things are defined in.
pub(super) struct Owner {
    pub object: Object,
    pub module: String,
    pub class: Option<(String, &'static HostKind)>,
    /// The module's.
    pub names: Obj<Dict>,
}

impl Owner {
    pub fn of(vm: &Vm, thread: &mut Thread, owner: Value) -> PyResult<Owner> {
        let object = vm.object(thread, owner)?;
        let kind = object.downcast::<Type>().and_then(|class| HostKind::of(thread, class));
        let kind = kind.filter(|kind| kind.class.is(&object));
        let home = match kind {
            Some(kind) => {
                let module = kind.class.module(thread).unwrap_or_default().to::<&Str>(thread)?.to_string();
                thread.import(&module)?
            }
            None => object.clone(),
        };
        let Some(names) = home.downcast::<Module>().map(|module| module.dict.clone()) else {
            return Err(misuse(thread, "the owner must be a module, or a class that the host has defined"));
        };
        let module = ops::get_attr(thread, &home, name!(thread, "__name__"))?.to::<&Str>(thread)?.to_string();
        Ok(Owner { object, module, class: kind.map(|kind| (kind.class.to_string(), kind)), names })
    }

    pub fn set(&self, thread: &mut Thread, name: &str, value: Object) -> PyResult<()> {
        if !is_name(name) {
            return Err(misuse(thread, &format!("'{name}' is not a name")));
        }
        ops::set_attr(thread, &self.object, &thread.intern(name), value)
    }

    fn parse(&self, thread: &mut Thread, text: &str) -> PyResult<Signature> {
        let mut signature = Signature::parse(thread, text, &self.names)?;
        if let (Some((_, kind)), Some(first)) = (&self.class, signature.parameters.first_mut())
            && first.name == "self"
        {
            first.accepts = Accepts::Host(kind);
        }
        Ok(signature)
    }

    pub fn takes_self(&self, signature: &Signature) -> bool {
        self.class.is_some() && signature.parameters.first().is_some_and(|first| first.name == "self")
    }

    fn callable<F: 'static>(
        &self,
        vm: &Vm,
        thread: &Thread,
        signature: Signature,
        (run, direct): (NativeFn, Option<Direct>),
        body: F,
    ) -> Object {
        let (name, plain, doc) = (signature.name.clone(), signature.plain(), signature.doc.clone());
        let (is_method, count) = (self.takes_self(&signature), signature.parameters.len());
        let direct = direct.filter(|_| count <= 4).map(|direct| (count, direct));
        let description =
            Description { module: &self.module, name: &name, signature: &plain, doc: &doc, is_method, direct };
        HostFunction::create(
            thread,
            description,
            run,
            Hosted { vm: vm.alias(), signature, body, has_panicked: Cell::new(false) },
        )
    }
}

/// Calls `run` again, with an argument of the declared class for each parameter, in order.
#[cold]
#[inline(never)]
fn adapt(
    thread: &mut Thread,
    signature: &Signature,
    run: NativeFn,
    args: &[Object],
    names: Option<&Tuple>,
) -> PyResult {
    let mut adapted = vec![args[0].clone()];
    for (parameter, argument) in signature.parameters.iter().zip(signature.bind(thread, Args::new(&args[1..], names))?)
    {
        let converted = signature.convert(thread, parameter, &argument);
        if converted.is_err() && adapted.len() == 2 && signature.is_operator() {
            return converted.catch::<exc::TypeError>(thread).map(|_| Object::not_implemented().clone());
        }
        adapted.push(converted?);
    }
    run(thread, &adapted, None)
}

#[inline(always)]
fn float_of(argument: &Object) -> Option<f64> {
    argument.word().float().or_else(|| float_of_other(argument))
}

#[cold]
#[inline(never)]
fn float_of_other(argument: &Object) -> Option<f64> {
    let boxed = || argument.class().is::<pyvm_vm::types::Float>().then(|| argument.as_float()).flatten();
    argument.as_small_int().map(|int| int as f64).or_else(boxed)
}

/// The argument as the host is to see it, if it is plainly of the declared class.
#[inline(always)]
fn pass(vm: &Vm, accepts: Accepts, argument: &Object) -> Option<Value> {
    match accepts {
        Accepts::Float => float_of(argument).map(Value::Float),
        _ => pass_other(vm, accepts, argument),
    }
}

#[inline(never)]
fn pass_other(vm: &Vm, accepts: Accepts, argument: &Object) -> Option<Value> {
    let suits = match accepts {
        Accepts::Host(kind) => HostObject::usable(argument, kind).is_some(),
        Accepts::Int => {
            argument.as_int().is_some_and(|int| i64::try_from(int.saturate()).is_ok())
                && argument.class().is::<pyvm_vm::types::Int>()
        }
        Accepts::Bool => argument.as_bool().is_some(),
        Accepts::Str => argument.is_instance::<Str>(),
        Accepts::Anything | Accepts::Float => true,
    };
    suits.then(|| vm.export(argument.clone()))
}

/// Converts each argument, or none if one is refused. `convert` is also given the position.
///
/// # Safety
/// There are at most [`MOST_PARAMETERS`] arguments.
#[inline(always)]
unsafe fn convert_all<'a, T>(
    args: &[Object],
    room: &'a mut [MaybeUninit<T>; MOST_PARAMETERS],
    mut convert: impl FnMut(usize, &Object) -> Option<T>,
) -> Option<&'a [T]> {
    // SAFETY: as the caller promises, and the loop writes each item.
    unsafe {
        for (index, argument) in args.iter().enumerate() {
            room.get_unchecked_mut(index).write(convert(index, argument)?);
        }
        Some(std::slice::from_raw_parts(room.as_ptr().cast(), args.len()))
    }
}

/// Where every parameter is declared a float, a function that takes no other kind is quicker.
fn run<F: Fn(&Vm, &[Value]) -> Result + 'static, const ONLY_FLOATS: bool>(
    thread: &mut Thread,
    all: &[Object],
    names: Option<&Tuple>,
) -> PyResult {
    // SAFETY: `Vm::function` pairs this with such a closure.
    let (Hosted { vm, signature, body, .. }, args) = unsafe { HostFunction::split::<Hosted<F>>(all) };
    if names.is_some() || args.len() != signature.parameters.len() {
        return adapt(thread, signature, run::<F, ONLY_FLOATS>, all, names);
    }
    vm.call_back(
        thread,
        #[inline(always)]
        |thread| {
            let mut room = [const { MaybeUninit::uninit() }; MOST_PARAMETERS];
            let accepts = |index: usize| if ONLY_FLOATS { Accepts::Float } else { signature.parameters[index].accepts };
            // SAFETY: there is a parameter for each argument.
            match unsafe { convert_all(args, &mut room, |index, argument| pass(vm, accepts(index), argument)) } {
                Some(values) => vm.lend(thread, || body(vm, values)),
                None => adapt(thread, signature, run::<F, ONLY_FLOATS>, all, None),
            }
        },
    )
}

fn run_on_numbers<F: Fn(&[f64]) -> f64 + 'static>(
    thread: &mut Thread,
    all: &[Object],
    names: Option<&Tuple>,
) -> PyResult {
    // SAFETY: `Vm::number_function` pairs this with such a closure.
    let (Hosted { vm, signature, body, has_panicked }, args) = unsafe { HostFunction::split::<Hosted<F>>(all) };
    if names.is_some() || args.len() != signature.parameters.len() {
        return adapt(thread, signature, run_on_numbers::<F>, all, names);
    }
    let mut room = [const { MaybeUninit::uninit() }; MOST_PARAMETERS];
    // SAFETY: there is a parameter for each argument.
    let Some(numbers) = (unsafe { convert_all(args, &mut room, |_, argument| float_of(argument)) }) else {
        return adapt(thread, signature, run_on_numbers::<F>, all, None);
    };
    vm.check_caller(thread)?;
    let result = if has_panicked.take() { None } else { vm.while_busy(|| body(numbers)) };
    result.map(|number| thread.value(number)).ok_or_else(|| raise!(thread, SystemError, "the host function panicked"))
}

/// # Safety
/// `closure` is that of a number function whose body is an `F`, and that has at most four parameters.
unsafe fn run_directly<F: Fn(&[f64]) -> f64 + 'static>(
    closure: *const (),
    thread: &Thread,
    first: f64,
    second: f64,
    third: f64,
    fourth: f64,
) -> Option<f64> {
    let room = [first, second, third, fourth];
    // SAFETY: as the caller promises.
    let (hosted, numbers) = unsafe {
        let hosted = HostFunction::closure_at::<Hosted<F>>(closure);
        (hosted, room.get_unchecked(..hosted.signature.parameters.len()))
    };
    if !hosted.vm.is_hosts(thread) {
        return None;
    }
    let result = hosted.vm.while_busy(|| (hosted.body)(numbers));
    if result.is_none() {
        hosted.has_panicked.set(true);
    }
    result
}

impl Vm {
    /// Makes an empty module that scripts can import. The package of a dotted name must have been made before.
    pub fn module(&self, name: &str) -> Result {
        self.produce(|thread| {
            if !name.split('.').all(is_name) || thread.modules().get_name(thread, &thread.str(name)).is_some() {
                return Err(misuse(thread, &format!("'{name}' is not a name, or is that of a loaded module")));
            }
            let module = Module::new(thread, name);
            if let Some((package, last)) = name.rsplit_once('.') {
                let package = thread.import(package)?;
                ops::set_attr(thread, &package, &thread.intern(last), module.to_value())?;
            }
            super::setup::describe_module(thread, &module)?;
            thread.modules().define(thread, name, &module);
            Ok(module.into())
        })
    }

    /// Sets an attribute of a module or a host class, and lists it in the stubs.
    pub fn constant(&self, owner: Value, name: &str, value: Value) -> Result<()> {
        self.enter(|thread| {
            let (owner, value) = (Owner::of(self, thread, owner)?, self.object(thread, value)?);
            owner.set(thread, name, value.clone())?;
            self.state().stubs.borrow_mut().add_constant(thread, &owner, name, &value);
            Ok(())
        })
    }

    fn define<F: 'static>(&self, owner: Value, text: &str, runners: Runners, body: F) -> Result<()> {
        self.enter(|thread| {
            let owner = Owner::of(self, thread, owner)?;
            let signature = owner.parse(thread, text)?;
            let has_only_floats =
                signature.parameters.iter().all(|parameter| matches!(parameter.accepts, Accepts::Float));
            let Some(run) = (if has_only_floats { Some(runners.on_floats) } else { runners.on_any }) else {
                return Err(misuse(thread, "every parameter of a number function must be declared a float"));
            };
            let name = signature.name.clone();
            self.state().stubs.borrow_mut().add_function(&owner, &signature);
            if let Some((_, kind)) = &owner.class
                && name == "__eq__"
                && kind.class.own_attribute(thread, name!(thread, "__hash__")).is_none()
            {
                owner.set(thread, "__hash__", Object::default())?;
            }
            owner.set(thread, &name, owner.callable(self, thread, signature, (run, runners.direct), body))
        })
    }

    /// Defines a function in a module or a host class. `signature` is as in a stub, such as
    /// `spawn(kind: str, x: float = 0.0) -> int`, and any further lines are its documentation. In a class, it is a
    /// method if its first parameter is `self`, and may be an operator's such as `__add__`.
    ///
    /// `body` gets a value for each parameter. One that is declared a `float`, an `int` or a `bool` is that variant,
    /// and a `str` or a host class that is already defined in the module is checked. The handles that `body` is given
    /// or makes are released when it returns, other than those from [`keep`](Self::keep).
    pub fn function<F: Fn(&Vm, &[Value]) -> Result + 'static>(
        &self,
        owner: Value,
        signature: &str,
        body: F,
    ) -> Result<()> {
        self.define(
            owner,
            signature,
            Runners { on_floats: run::<F, true>, on_any: Some(run::<F, false>), direct: None },
            body,
        )
    }

    /// As [`function`](Self::function), for one that only computes a float from floats, which is quicker to call.
    pub fn number_function<F: Fn(&[f64]) -> f64 + 'static>(
        &self,
        owner: Value,
        signature: &str,
        body: F,
    ) -> Result<()> {
        self.define(
            owner,
            signature,
            Runners { on_floats: run_on_numbers::<F>, on_any: None, direct: Some(run_directly::<F>) },
            body,
        )
    }

    /// Defines a computed attribute of a host class. `declaration` is like `length: float`, and any further lines are
    /// its documentation. `get` is passed the instance. `set` is passed the instance and the new value.
    pub fn property<F: Fn(&Vm, &[Value]) -> Result + 'static>(
        &self,
        class: Value,
        declaration: &str,
        get: F,
        set: Option<Setter>,
    ) -> Result<()> {
        self.enter(|thread| {
            let owner = Owner::of(self, thread, class)?;
            let (line, doc) = declaration.split_once('\n').unwrap_or((declaration, ""));
            let Some((name, kind)) = line.split_once(':').filter(|_| owner.class.is_some()) else {
                return Err(misuse(thread, "a property belongs to a host class, and is declared as name: type"));
            };
            let getter = owner.parse(thread, &format!("{name}(self) -> {kind}\n{doc}"))?;
            let setter = owner.parse(thread, &format!("{name}(self, value: {kind}) -> None"))?;
            self.state().stubs.borrow_mut().add_property(&owner, &getter, set.is_some());
            let get = owner.callable(self, thread, getter, (run::<F, false>, None), get);
            let set = set
                .map(|set| owner.callable(self, thread, setter, (run::<Setter, false>, None), set))
                .unwrap_or_default();
            let property = ops::call(thread, &Property::class().to_value(), [&get, &set])?;
            owner.set(thread, name.trim(), property)
        })
    }
}

/// The function that sets a [property](Vm::property).
pub type Setter = Box<dyn Fn(&Vm, &[Value]) -> Result>;
