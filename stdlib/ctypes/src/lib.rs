//! `_ctypes`: C's data types, and calls to and from C.
//!
//! The whole crate is a foreign boundary. Memory that an instance owns is reached only within its bounds. An address
//! or a prototype that the program supplies is taken on trust, which is what the module is for.
#![deny(clippy::undocumented_unsafe_blocks)]

mod access;
mod calls;
mod classes;
mod instance;
mod library;
mod long_double;
mod memory;
mod place;
mod scalar;
mod shape;

use calls::prototype::flags;
use pyvm_vm::prelude::*;

/// An argument of a foreign function could not be converted.
#[class(name = "ctypes.ArgumentError", base = exc::Exception, payload = exc::BaseException, subclassable, weakrefs)]
struct ArgumentError;

pub static MODULE: NativeModule = NativeModule {
    name: "_ctypes",
    doc: "C's data types, and calls to and from C.",
    functions: &[memory::Memory::functions, library::Library::functions, calls::Calls::functions],
    classes: &[ArgumentError::TYPE, classes::CField::TYPE],
    setup,
};

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    for class in classes::roots(thread)? {
        module.dict.set_name(thread, &class.name(thread), class.to_value());
    }
    module.dict.define(thread, "__version__", "1.1.0");
    for (name, number) in [
        ("CTYPES_MAX_ARGCOUNT", calls::MAX_ARGUMENTS as i32),
        ("FUNCFLAG_CDECL", flags::CDECL),
        ("FUNCFLAG_PYTHONAPI", flags::KEEPS_LOCK),
        ("FUNCFLAG_USE_ERRNO", flags::USES_ERRNO),
        ("FUNCFLAG_USE_LASTERROR", flags::USES_LAST_ERROR),
        ("RTLD_GLOBAL", libc::RTLD_GLOBAL),
        ("RTLD_LOCAL", libc::RTLD_LOCAL),
        ("SIZEOF_TIME_T", size_of::<libc::time_t>() as i32),
    ] {
        module.dict.define(thread, name, number);
    }
    for (name, function) in memory::entry_points() {
        module.dict.define(thread, name, function.expose_provenance());
    }
    Ok(())
}
