//! The whole standard library: the native modules of every area, and the Python modules embedded in the program.
#![forbid(unsafe_code)]

mod archive;
pub mod imp;
pub mod library;

pub use pyvm_stdlib_interpreters as interpreters;
pub use pyvm_stdlib_runtime as runtime;
pub use pyvm_stdlib_system as system;

use pyvm_vm::native::NativeModule;

/// Every native module.
pub fn modules() -> Vec<&'static NativeModule> {
    let own: &[&NativeModule] = &[&pyvm_vm::builtins::MODULE, &imp::MODULE, &library::MODULE];
    [
        own,
        pyvm_stdlib_compression::MODULES,
        pyvm_stdlib_data::MODULES,
        #[cfg(feature = "library")]
        pyvm_stdlib_dates::MODULES,
        #[cfg(feature = "cjk")]
        pyvm_stdlib_cjk::MODULES,
        #[cfg(feature = "ctypes")]
        &[&pyvm_stdlib_ctypes::MODULE],
        #[cfg(feature = "decimal")]
        &[&pyvm_stdlib_decimal::MODULE],
        #[cfg(feature = "library")]
        interpreters::MODULES,
        pyvm_stdlib_io::MODULES,
        #[cfg(feature = "library")]
        pyvm_stdlib_pickle::MODULES,
        runtime::CORE_MODULES,
        #[cfg(feature = "library")]
        runtime::OTHER_MODULES,
        system::MODULES,
        pyvm_stdlib_text::CORE_MODULES,
        #[cfg(feature = "library")]
        pyvm_stdlib_text::OTHER_MODULES,
        #[cfg(feature = "library")]
        pyvm_stdlib_xml::MODULES,
        #[cfg(feature = "sqlite")]
        &[&pyvm_stdlib_sqlite::MODULE],
        #[cfg(feature = "tls")]
        &[&pyvm_stdlib_tls::MODULE],
    ]
    .concat()
}
