//! The methods and attributes of functions.

use super::Function;
use crate::interpreter::Routine;
use crate::prelude::*;
use crate::types::{BoundMethod, CellObject, Code, annotations};
use crate::value::Payload;

/// A value being assigned to `attribute`, which must be `expected`.
pub(crate) fn assigned<T: Payload>(
    thread: &Thread,
    value: Option<&Value>,
    attribute: &str,
    expected: &str,
) -> PyResult<Obj<T>> {
    value
        .and_then(Value::downcast)
        .cloned()
        .ok_or_else(|| raise!(thread, TypeError, "{attribute} must be set to {expected}"))
}

fn assigned_or_cleared<T: Payload>(
    thread: &Thread,
    value: Option<&Value>,
    attribute: &str,
    expected: &str,
) -> PyResult<Option<Obj<T>>> {
    value.filter(|value| !value.is_none()).map(|value| assigned(thread, Some(value), attribute, expected)).transpose()
}

fn optional_argument<T: Payload>(thread: &Thread, value: Option<&Value>, complaint: &str) -> PyResult<Option<Obj<T>>> {
    value.map(|value| value.downcast().cloned().ok_or_else(|| raise!(thread, TypeError, "{complaint}"))).transpose()
}

impl Function {
    /// Checks that `closure` is a tuple of cells that suits `code`.
    pub(crate) fn checked_closure(
        thread: &Thread,
        code: &Code,
        closure: Option<&Value>,
    ) -> PyResult<Option<Obj<Tuple>>> {
        let needed = code.captures.len();
        let cells = match closure.and_then(Value::downcast::<Tuple>) {
            Some(cells) => cells,
            None if closure.is_some() => bail!(thread, TypeError, "arg 5 (closure) must be None or tuple"),
            None if needed > 0 => bail!(thread, TypeError, "arg 5 (closure) must be tuple"),
            None => return Ok(None),
        };
        if cells.len() != needed {
            bail!(thread, ValueError, "{} requires closure of length {needed}, not {}", code.name, cells.len());
        }
        match cells.iter().find(|cell| !cell.class().is::<CellObject>()) {
            Some(other) => bail!(thread, TypeError, "arg 5 (closure) expected cell, found {}", other.class()),
            None => Ok(Some(cells.clone()).filter(|_| needed > 0)),
        }
    }
}

#[methods]
impl Function {
    fn __new__(
        _class: &Type,
        thread: &mut Thread,
        #[named] code: Obj<Code>,
        globals: Obj<Dict>,
        #[default(None)] name: Option<&Value>,
        #[default(None)] argdefs: Option<&Value>,
        #[default(None)] closure: Option<&Value>,
        #[default(None)] kwdefaults: Option<&Value>,
    ) -> PyResult<Obj<Function>> {
        let name = optional_argument(thread, name, "arg 3 (name) must be None or string")?;
        let argdefs = optional_argument(thread, argdefs, "arg 4 (defaults) must be None or tuple")?;
        let kwdefaults = optional_argument(thread, kwdefaults, "arg 6 (kwdefaults) must be None or dict")?;
        let (closure, builtins) =
            (Function::checked_closure(thread, &code, closure)?, Function::builtins_for(thread, &globals));
        let function = thread.make(Function::new(thread, code, globals, builtins, closure));
        function.defaults.set(argdefs);
        function.details().name.set(name);
        function.details().keyword_defaults.set(kwdefaults);
        Ok(function)
    }

    fn __call__(this: &Obj<Self>, thread: &mut Thread, args: Args) -> PyResult {
        thread.call_function(this, None, args)
    }

    fn __get__(
        this: Value,
        thread: &mut Thread,
        instance: Option<&Value>,
        #[default(None)] owner: Option<&Value>,
    ) -> PyResult {
        crate::types::descriptor::check_binding(thread, instance, owner)?;
        Ok(match instance {
            Some(instance) => BoundMethod::bind(thread, this, instance.clone()),
            None => this,
        })
    }

    fn __repr__(this: &Obj<Self>) -> String {
        format!("<function {} at {:#x}>", this.qualname(), this.as_value().id())
    }

    #[getter]
    fn __code__(&self) -> Obj<Code> {
        self.code()
    }

    #[setter]
    fn set___code__(&self, thread: &mut Thread, #[optional] code: Option<&Value>) -> PyResult<()> {
        let code: Obj<Code> = assigned(thread, code, "__code__", "a code object")?;
        let cells = self.closure.as_ref().map_or(0, |closure| closure.len());
        if code.captures.len() != cells {
            bail!(
                thread,
                ValueError,
                "{}() requires a code object with {cells} free vars, not {}",
                self.name(),
                code.captures.len()
            );
        }
        let kinds = pyvm_opcodes::CodeFlags::SUSPENDS;
        if code.flags & kinds != self.code().flags & kinds {
            thread.warn::<exc::DeprecationWarning>(
                1,
                "Assigning a code object of non-matching type is deprecated \
                (e.g., from a generator to a plain function)",
            )?;
        }
        let details = self.details();
        details.name.set(Some(self.name()));
        details.qualname.set(Some(self.qualname()));
        details.doc.set(Some(self.__doc__(thread)?));
        self.routine.set(Routine::UNLINKED);
        let mut former = details.former_code.borrow_mut();
        former.push(self.code.replace(code));
        former.retain(|code| thread.may_be_running(code));
        Ok(())
    }

    #[getter]
    fn __name__(&self) -> Obj<Str> {
        self.name()
    }

    #[setter]
    fn set___name__(&self, thread: &mut Thread, #[optional] name: Option<&Value>) -> PyResult<()> {
        assigned(thread, name, "__name__", "a string object").map(|name| self.details().name.set(Some(name)))
    }

    #[getter]
    fn __qualname__(&self) -> Obj<Str> {
        self.qualname()
    }

    #[setter]
    fn set___qualname__(&self, thread: &mut Thread, #[optional] name: Option<&Value>) -> PyResult<()> {
        assigned(thread, name, "__qualname__", "a string object").map(|name| self.details().qualname.set(Some(name)))
    }

    #[getter]
    fn __doc__(&self, thread: &mut Thread) -> PyResult {
        if let Some(doc) = self.details.get().and_then(|details| details.doc.get()) {
            return Ok(doc);
        }
        let doc = self.code().docstring(thread)?;
        if !doc.is_none() {
            self.details().doc.set(Some(doc.clone()));
        }
        Ok(doc)
    }

    #[setter]
    fn set___doc__(&self, #[optional] doc: Option<Value>) {
        self.details().doc.set(Some(doc.unwrap_or_default()));
    }

    #[getter]
    fn __module__(&self) -> Value {
        self.module.get()
    }

    #[setter]
    fn set___module__(&self, #[optional] module: Option<Value>) {
        self.module.set(module.unwrap_or_default());
    }

    #[member]
    fn __globals__(&self, thread: &mut Thread) -> PyResult<Obj<Dict>> {
        crate::import::pending::expose(thread, &self.globals).map(|()| self.globals.clone())
    }

    #[member]
    fn __builtins__(&self) -> Value {
        self.builtins.clone()
    }

    #[member]
    fn __closure__(&self) -> Option<Obj<Tuple>> {
        self.closure.clone()
    }

    #[getter]
    fn __defaults__(&self) -> Option<Obj<Tuple>> {
        self.defaults.get()
    }

    #[setter]
    fn set___defaults__(&self, thread: &mut Thread, #[optional] defaults: Option<&Value>) -> PyResult<()> {
        assigned_or_cleared(thread, defaults, "__defaults__", "a tuple object")
            .map(|defaults| self.defaults.set(defaults))
    }

    #[getter]
    fn __kwdefaults__(&self) -> Option<Obj<Dict>> {
        self.keyword_defaults()
    }

    #[setter]
    fn set___kwdefaults__(&self, thread: &mut Thread, #[optional] defaults: Option<&Value>) -> PyResult<()> {
        assigned_or_cleared(thread, defaults, "__kwdefaults__", "a dict object")
            .map(|defaults| self.details().keyword_defaults.set(defaults))
    }

    #[getter]
    fn __type_params__(&self) -> Obj<Tuple> {
        self.details.get().and_then(|details| details.type_params.get()).unwrap_or_else(Tuple::empty)
    }

    #[setter]
    fn set___type_params__(&self, thread: &mut Thread, #[optional] parameters: Option<&Value>) -> PyResult<()> {
        assigned(thread, parameters, "__type_params__", "a tuple")
            .map(|parameters| self.details().type_params.set(Some(parameters)))
    }

    #[getter]
    fn __annotate__(&self) -> Option<Value> {
        self.details.get()?.annotate.get()
    }

    #[setter]
    fn set___annotate__(&self, thread: &mut Thread, #[optional] annotate: Option<Value>) -> PyResult<()> {
        let annotate = Some(annotations::checked_annotate(thread, annotate)?).filter(|annotate| !annotate.is_none());
        if annotate.is_some() {
            self.details().annotations.set(None);
        }
        self.details().annotate.set(annotate);
        Ok(())
    }

    #[getter]
    fn __annotations__(&self, thread: &mut Thread) -> PyResult {
        let annotations =
            self.details().annotations.get().map_or_else(|| annotations::evaluate(thread, self.__annotate__()), Ok)?;
        self.details().annotations.set(Some(annotations.clone()));
        Ok(annotations)
    }

    #[setter]
    fn set___annotations__(&self, thread: &mut Thread, #[optional] annotations: Option<&Value>) -> PyResult<()> {
        let annotations = assigned_or_cleared::<Dict>(thread, annotations, "__annotations__", "a dict object")?;
        self.details().annotations.set(annotations.map(Value::from));
        self.details().annotate.set(None);
        Ok(())
    }
}
