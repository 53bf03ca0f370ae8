//! The virtual machine: values, heap, built-in types, interpreter, specializer and imports.
#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]

extern crate self as pyvm_vm;

mod audit;
pub mod buffer;
pub mod builtins;
pub mod class;
pub mod codecs;
mod compile;
mod error;
pub mod heap;
pub mod import;
pub mod interpreter;
mod names;
pub mod native;
pub mod ops;
pub mod paths;
pub mod platform;
pub mod syntax_tree;
mod thread;
pub mod threads;
pub mod types;
pub mod value;
mod vm;

pub use class::Type;
pub use error::{Catch, PyResult, Raised};
pub use heap::{Trace, Visitor};
pub use names::Name;
pub use pyvm_macros::{Trace, class, functions, methods};
pub use thread::Thread;
pub use types::exception::classes as exc;
pub use value::{Class, Field, Guarded, Obj, Value};
pub use vm::{Options, Vm};

/// What nearly every native class or module needs.
pub mod prelude {
    pub use crate::class::Special;
    pub use crate::native::{Args, ClampedIndex, FromValue, IntoValue, NativeModule, Parameter};
    pub use crate::types::{Bytes, Dict, Float, Int, IntRef, List, Module, Object, Str, Tuple};
    pub use crate::{Catch, Class, Field, Guarded, Obj, PyResult, Raised, Thread, Trace, Type, Value};
    pub use crate::{audit, bail, exc, name, ops, raise};
    pub use pyvm_macros::{class, functions, methods};
    pub use pyvm_opcodes::{BinaryOp, CompareOp};
}

/// What the attributes' output refers to.
#[doc(hidden)]
pub mod declare {
    pub use crate::class::{Layout, NativeClass, Type, TypeFlags};
    pub use crate::heap::PayloadInfo;
    pub use crate::native::*;
    pub use crate::types::Tuple;
    pub use crate::value::{Class, Payload, Static, Value};
    pub use crate::{PyResult, Thread};
}

/// Asserts what unsafe code relies on, in the checked build only.
macro_rules! verify {
    ($($assertion:tt)+) => {
        if cfg!(feature = "checked") {
            assert!($($assertion)+);
        }
    };
}
use verify;
