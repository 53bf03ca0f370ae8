//! The classes of pointers to C functions.

use super::{CType, check_new};
use crate::calls::callback::Thunk;
use crate::calls::prototype::Prototype;
use crate::calls::{self, outputs};
use crate::instance::{CData, Shaped};
use crate::library;
use crate::shape::{Kind, Shape};
use pyvm_vm::prelude::*;

/// The metaclass of pointers to C functions.
#[class(name = "_ctypes.PyCFuncPtrType", base = CType, payload = Type, subclassable)]
pub struct FunctionType;

#[methods]
impl FunctionType {
    fn __init__(this: &Obj<Type>, thread: &mut Thread, _args: Args) -> PyResult<()> {
        check_new(thread, this)?;
        let [flags, parameters, result] =
            ["_flags_", "_argtypes_", "_restype_"].map(|name| this.own_attribute(thread, &thread.intern(name)));
        let Some(flags) = flags.as_ref().and_then(Value::as_int) else {
            bail!(thread, TypeError, "class must define _flags_ which must be an integer");
        };
        let mut prototype = Prototype::new(flags.saturate() as i32);
        parameters.map_or(Ok(()), |parameters| prototype.set_parameters(thread, &parameters))?;
        prototype.set_result(thread, result, "_restype_")?;
        Shape::of_pointer(Kind::Function(thread.make(prototype)), "X{}".into()).give_to(thread, this);
        Ok(())
    }
}

/// Points a new instance at an address, at a library's symbol or at a Python callable.
pub fn aim(thread: &mut Thread, this: &Obj<CData>, prototype: &Obj<Prototype>, args: &[Value]) -> PyResult<()> {
    let (address, kept) = match args {
        [] => return Ok(()),
        [symbol, rest @ ..]
            if rest.len() <= 1
                && let Some(symbol) = symbol.downcast::<Tuple>() =>
        {
            let [name, library] = symbol.items() else { bail!(thread, TypeError, "illegal func_spec argument") };
            let address = library::symbol(thread, library, name, exc::AttributeError::class())?;
            if let Some(roles) = rest.first().filter(|roles| !roles.is_none()) {
                let roles = Some(outputs::parse_roles(thread, roles, prototype)?);
                this.prototype.set(Some(thread.make(Prototype { roles, ..Prototype::clone(prototype) })));
            }
            (address, library.clone())
        }
        [address] if address.as_int().is_some() => (address.to(thread)?, Value::default()),
        [callable] if ops::is_callable(thread, callable) => {
            let thunk = Thunk::new(thread, callable, prototype)?;
            (thunk.address(), thunk.into())
        }
        [_] => bail!(thread, TypeError, "argument must be callable or integer function address"),
        _ => bail!(thread, TypeError, "function takes exactly 1 argument ({} given)", args.len()),
    };
    this.pointer_place(thread)?.write(address);
    CData::keep(thread, this, 0, kept);
    Ok(())
}

impl Shaped<'_> {
    fn class_prototype(&self, thread: &Thread) -> PyResult<&Obj<Prototype>> {
        if let Kind::Function(prototype) = &self.shape.kind {
            Ok(prototype)
        } else {
            Err(self.is_not(thread, "a function"))
        }
    }

    fn prototype(&self, thread: &Thread) -> PyResult<Obj<Prototype>> {
        self.data.prototype.get().map_or_else(|| self.class_prototype(thread).cloned(), Ok)
    }

    /// A call that is in progress keeps the prototype that it began with.
    fn revise(
        &self,
        thread: &mut Thread,
        change: &dyn Fn(&mut Thread, &mut Prototype, &Prototype) -> PyResult<()>,
    ) -> PyResult<()> {
        let (mut prototype, original) = (Prototype::clone(&*self.prototype(thread)?), self.class_prototype(thread)?);
        change(thread, &mut prototype, original)?;
        self.data.prototype.set(Some(thread.make(prototype)));
        Ok(())
    }
}

#[methods(function)]
impl CData {
    fn __call__(this: Shaped, thread: &mut Thread, args: Args) -> PyResult {
        let (prototype, address) = (this.prototype(thread)?, this.data.target(thread)?);
        let Some(roles) = &prototype.roles else {
            let result = calls::call(thread, address, &prototype, args.positional())?;
            return Ok(check(thread, &this, &prototype, &result, args.positional())?.unwrap_or(result));
        };
        let arguments = outputs::bind(thread, roles, &prototype, args)?;
        let result = calls::call(thread, address, &prototype, &arguments)?;
        match check(thread, &this, &prototype, &result, &arguments)? {
            Some(replacement) => Ok(replacement),
            None => outputs::gather(thread, roles, &arguments, result),
        }
    }

    /// The types of the arguments.
    #[getter]
    fn argtypes(this: Shaped, thread: &mut Thread) -> PyResult {
        Ok(this.prototype(thread)?.declared_parameters.clone())
    }

    #[setter]
    fn set_argtypes(this: Shaped, thread: &mut Thread, #[optional] types: Option<&Value>) -> PyResult<()> {
        this.revise(thread, &|thread, prototype, original| {
            let types = types.filter(|types| !types.is_none()).unwrap_or(&original.declared_parameters);
            prototype.set_parameters(thread, types)?;
            prototype.roles.as_ref().map_or(Ok(()), |roles| outputs::check_roles(thread, roles, prototype))
        })
    }

    /// The type of the result, or None for void.
    #[getter]
    fn restype(this: Shaped, thread: &mut Thread) -> PyResult<Option<Value>> {
        Ok(this.prototype(thread)?.result.clone())
    }

    #[setter]
    fn set_restype(this: Shaped, thread: &mut Thread, #[optional] result: Option<&Value>) -> PyResult<()> {
        this.revise(thread, &|thread, prototype, original| {
            prototype.set_result(thread, result.or(original.result.as_ref()).cloned(), "restype")
        })
    }

    /// A function that is given each result, with this function and the arguments.
    #[getter]
    fn errcheck(this: Shaped, thread: &mut Thread) -> PyResult<Option<Value>> {
        Ok(this.prototype(thread)?.error_check.clone())
    }

    #[setter]
    fn set_errcheck(this: Shaped, thread: &mut Thread, #[optional] check: Option<&Value>) -> PyResult<()> {
        this.revise(thread, &|thread, prototype, _| {
            if check.is_some_and(|check| !ops::is_callable(thread, check)) {
                bail!(thread, TypeError, "the errcheck attribute must be callable");
            }
            prototype.error_check = check.cloned();
            Ok(())
        })
    }

    #[name("__bool__")]
    fn has_function(&self, thread: &mut Thread) -> PyResult<bool> {
        Ok(!self.target(thread)?.is_null())
    }

    #[name("__repr__")]
    fn show_function(this: &Value) -> String {
        format!("<{} object at {:#x}>", this.class(), this.id())
    }
}

/// What `errcheck` puts in place of the result, unless there is none or it hands back the arguments.
fn check(
    thread: &mut Thread,
    this: &Shaped,
    prototype: &Prototype,
    result: &Value,
    arguments: &[Value],
) -> PyResult<Option<Value>> {
    let Some(check) = &prototype.error_check else { return Ok(None) };
    let arguments = Tuple::from_slice(thread, arguments);
    let answer = ops::call(thread, check, [result, this.data.as_value(), arguments.as_value()])?;
    Ok(Some(answer).filter(|answer| !arguments.is(answer)))
}
