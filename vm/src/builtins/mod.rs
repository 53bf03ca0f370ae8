//! The `builtins` module.

mod classes;
mod console;
mod execution;
mod iteration;
mod numbers;
mod objects;
mod sum;

pub use execution::source_name;

use crate::prelude::*;
use crate::types::{self, iterators};

pub use numbers::{absolute, power};

pub static MODULE: NativeModule = NativeModule {
    name: "builtins",
    doc: "The functions, classes and constants that every module can use without importing them.",
    functions: &[
        classes::Classes::functions,
        console::Console::functions,
        execution::Execution::functions,
        iteration::Iteration::functions,
        numbers::Numbers::functions,
        objects::Objects::functions,
    ],
    classes: &[
        Object::TYPE,
        Type::TYPE,
        types::Bool::TYPE,
        Int::TYPE,
        Float::TYPE,
        types::Complex::TYPE,
        Str::TYPE,
        Bytes::TYPE,
        types::ByteArray::TYPE,
        types::MemoryView::TYPE,
        Tuple::TYPE,
        List::TYPE,
        Dict::TYPE,
        types::Set::TYPE,
        types::FrozenSet::TYPE,
        types::Range::TYPE,
        types::Slice::TYPE,
        types::Property::TYPE,
        types::Super::TYPE,
        types::method::ClassMethod::TYPE,
        types::method::StaticMethod::TYPE,
        iterators::Enumerate::TYPE,
        iterators::Filter::TYPE,
        iterators::Map::TYPE,
        iterators::Reversed::TYPE,
        iterators::Zip::TYPE,
    ],
    setup,
};

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    let names = &module.dict;
    names.define(thread, "None", ());
    names.define(thread, "Ellipsis", Value::ellipsis());
    names.define(thread, "NotImplemented", Value::not_implemented());
    names.define(thread, "False", false);
    names.define(thread, "True", true);
    names.define(thread, "__debug__", thread.vm().options.optimize == 0);
    for class in exc::ALL {
        names.set_name(thread, &class.name(thread), class.to_value());
    }
    names.define(thread, "EnvironmentError", exc::OSError::class());
    names.define(thread, "IOError", exc::OSError::class());
    Ok(())
}
