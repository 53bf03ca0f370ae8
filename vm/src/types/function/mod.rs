//! Functions written in Python.

mod methods;

pub(crate) use methods::assigned;

use crate::interpreter::Routine;
use crate::prelude::*;
use crate::types::Code;
use std::cell::{Cell, OnceCell, RefCell};

/// Code, with the globals and closure that it runs in.
#[class(name = "function", dict, weakrefs)]
#[repr(C)]
pub struct Function {
    /// The code, ready to run. Until the first call it is one that no call matches.
    pub(crate) routine: Cell<*const Routine>,
    pub globals: Obj<Dict>,
    /// A mapping, and nearly always a dict.
    pub builtins: Value,
    pub closure: Option<Obj<Tuple>>,
    pub defaults: Field<Option<Obj<Tuple>>>,
    pub(crate) code: Field<Obj<Code>>,
    /// Where a module's or a class's body keeps its names, unless that is in the globals.
    pub(crate) namespace: Option<Value>,
    module: Field<Value>,
    details: OnceCell<Box<Details>>,
}

/// The parts that most functions never have. Those that are unset come from the code.
#[derive(Default, Trace)]
pub(crate) struct Details {
    pub keyword_defaults: Field<Option<Obj<Dict>>>,
    pub annotate: Field<Option<Value>>,
    pub type_params: Field<Option<Obj<Tuple>>>,
    name: Field<Option<Obj<Str>>>,
    qualname: Field<Option<Obj<Str>>>,
    doc: Field<Option<Value>>,
    annotations: Field<Option<Value>>,
    /// Code that `__code__` no longer holds, but that a frame may still be running.
    former_code: RefCell<Vec<Obj<Code>>>,
}

impl Function {
    /// `closure` has a cell for each of the code's free variables.
    #[inline]
    pub(crate) fn new(
        thread: &Thread,
        code: Obj<Code>,
        globals: Obj<Dict>,
        builtins: Value,
        closure: Option<Obj<Tuple>>,
    ) -> Function {
        Function::of_module(Function::module_for(thread, &globals), code, globals, builtins, closure)
    }

    /// The `__module__` of a function that is defined in `globals`.
    pub(crate) fn module_for(thread: &Thread, globals: &Dict) -> Value {
        globals.get_name(thread, name!(thread, "__name__")).cloned().unwrap_or_default()
    }

    #[inline(always)]
    pub(crate) fn of_module(
        module: Value,
        code: Obj<Code>,
        globals: Obj<Dict>,
        builtins: Value,
        closure: Option<Obj<Tuple>>,
    ) -> Function {
        Function {
            routine: Cell::new(code.linked().map_or(Routine::UNLINKED, std::ptr::from_ref)),
            module: Field::new(module),
            globals,
            builtins,
            closure,
            defaults: Field::default(),
            code: Field::new(code),
            namespace: None,
            details: OnceCell::new(),
        }
    }

    /// The built-in names for code that runs in `globals`.
    pub fn builtins_for(thread: &Thread, globals: &Dict) -> Value {
        match globals.get_name(thread, name!(thread, "__builtins__")) {
            Some(builtins) => {
                builtins.downcast::<Module>().map_or_else(|| builtins.clone(), |module| module.dict.to_value())
            }
            None => thread.current_builtins(),
        }
    }

    pub fn code(&self) -> Obj<Code> {
        self.code.get()
    }

    pub(crate) fn details(&self) -> &Details {
        self.details.get_or_init(Box::default)
    }

    /// The name that was assigned to the function, if any.
    #[inline(always)]
    pub(crate) fn assigned_names(&self) -> (Option<Obj<Str>>, Option<Obj<Str>>) {
        self.details.get().map_or((None, None), |details| (details.name.get(), details.qualname.get()))
    }

    #[inline(always)]
    pub(crate) fn has_assigned_names(&self) -> bool {
        self.details.get().is_some_and(|details| details.name.is_some() || details.qualname.is_some())
    }

    pub fn name(&self) -> Obj<Str> {
        self.assigned_names().0.unwrap_or_else(|| self.code().name.clone())
    }

    pub fn qualname(&self) -> Obj<Str> {
        self.assigned_names().1.unwrap_or_else(|| self.code().qualname.clone())
    }

    pub fn keyword_defaults(&self) -> Option<Obj<Dict>> {
        self.details.get()?.keyword_defaults.get()
    }
}
