//! The `_tls` module: the protocol itself, which does no input or output. The `_ssl` package is built on it.
#![forbid(unsafe_code)]

mod certificate;
mod connection;
mod errors;
mod settings;
mod trust;
mod verifier;

use pyvm_vm::prelude::*;

pub static MODULE: NativeModule = NativeModule {
    name: "_tls",
    doc: "The TLS protocol, on which the ssl module is built.",
    functions: &[certificate::Certificates::functions, errors::Errors::functions],
    classes: &[
        connection::Connection::TYPE,
        errors::TlsError::TYPE,
        settings::Settings::TYPE,
        trust::Identity::TYPE,
        trust::Store::TYPE,
    ],
    ..NativeModule::EMPTY
};
