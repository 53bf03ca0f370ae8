//! The interface of functions, methods and modules written in Rust.
//!
//! Declare them with [`methods`](macro@crate::methods) and [`functions`](macro@crate::functions). A native call takes a
//! slice of arguments, whose last ones a tuple of keywords names, and allocates nothing.

mod arguments;
mod from_value;
pub mod host;
mod into_value;
mod roster;
mod suggestion;

pub use crate::types::native::Native;
pub use arguments::*;
pub use from_value::{ClampedIndex, FromValue, Parameter};
pub use into_value::{IntoResult, IntoValue};
pub use roster::{Enrolment, Roster};
pub use suggestion::suggest;

use crate::types::{Module, Tuple};
use crate::value::Static;
use crate::{Obj, PyResult, Thread, Type, Value};
use std::fmt;

pub type NativeFn = fn(&mut Thread, &[Value], Option<&Tuple>) -> PyResult;
pub type NextFn = fn(&mut Thread, &Value) -> PyResult<Option<Value>>;
pub type Table = &'static [Static<Native>];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NativeKind {
    Function,
    Method,
    ClassMethod,
    StaticMethod,
    Getter,
    Setter,
}

#[derive(Clone, Copy)]
pub enum Home {
    Module(&'static str),
    Class(&'static Static<Type>),
}

/// All that is known of a native function at compile time.
pub struct NativeInfo {
    pub name: &'static str,
    /// A line of parameter names, a line with the signature, and the documentation. Before each name is a character
    /// that is as far beyond a space as the name is long.
    pub details: &'static str,
    pub home: Home,
    pub kind: NativeKind,
    /// For `__next__`: the same, reporting the end without an exception.
    pub next: Option<NextFn>,
    pub positional_only: u8,
    pub positional: u8,
    pub has_rest: bool,
    /// For a getter: whether it only shows a field that never changes.
    pub is_member: bool,
    /// A bit for each parameter that has no default.
    pub required: u32,
}

impl NativeInfo {
    fn detail(&self, index: usize) -> &'static str {
        self.details.splitn(3, '\n').nth(index).unwrap_or_default()
    }

    pub fn parameters(&self) -> impl Iterator<Item = &'static str> + use<> {
        let mut rest = self.details;
        std::iter::from_fn(move || {
            let len = rest.as_bytes().first()?.checked_sub(b' ')?;
            let name;
            (name, rest) = rest[1..].split_at(len.into());
            Some(name)
        })
    }

    pub fn signature(&self) -> &'static str {
        self.detail(1)
    }

    pub fn doc(&self) -> &'static str {
        self.detail(2)
    }

    pub fn owner(&self) -> Option<&'static Type> {
        match self.home {
            Home::Class(class) => Some(class),
            Home::Module(_) => None,
        }
    }
}

/// The name as argument errors show it, which for a constructor is its class's.
impl fmt::Display for NativeInfo {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.owner().filter(|_| matches!(self.name, "__new__" | "__init__")).map(Type::to_string) {
            Some(class) => class.rsplit('.').next().unwrap_or_default().fmt(formatter),
            None => self.name.fmt(formatter),
        }
    }
}

/// A module written in Rust.
pub struct NativeModule {
    pub name: &'static str,
    pub doc: &'static str,
    pub functions: &'static [fn() -> Table],
    pub classes: &'static [&'static Static<Type>],
    /// Adds whatever else the module holds.
    pub setup: fn(&mut Thread, &Obj<Module>) -> PyResult<()>,
}

impl NativeModule {
    /// What a definition leaves out: `NativeModule { name: "x", ..NativeModule::EMPTY }`.
    pub const EMPTY: NativeModule =
        NativeModule { name: "", doc: "", functions: &[], classes: &[], setup: |_, _| Ok(()) };

    pub fn fill(&self, thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
        module.dict.define(thread, "__doc__", self.doc);
        for function in self.functions.iter().flat_map(|table| table()) {
            module.dict.define(thread, function.info.name, function.to_obj());
        }
        for class in self.classes {
            module.dict.set_name(thread, &class.name(thread), class.to_value());
        }
        (self.setup)(thread, module)
    }
}
