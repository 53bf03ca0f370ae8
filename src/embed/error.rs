//! Failures, on their way from scripts to the host and back.

use super::{Value, Vm};
use pyvm_stdlib::runtime::sys::hooks;
use pyvm_vm::heap::Interrupts;
use pyvm_vm::prelude::*;
use std::fmt;

pub type Result<T = Value> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A Python exception, `SystemExit` included.
    Exception,
    /// The host passed a handle that is released or is another VM's, or made a call that is not allowed just then.
    Misuse,
    Interrupted,
    TimeLimit,
    MemoryLimit,
    /// pyvm itself has failed. The VM refuses every later call.
    Panic,
}

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    class: String,
    message: String,
    traceback: String,
    /// Within a host function, the exception itself, so that returning the error raises it again.
    exception: Option<Value>,
}

#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

/// Raised for a host's own mistake.
#[class(name = "pyvm.HostError", base = exc::RuntimeError, payload = exc::BaseException, weakrefs)]
struct HostError;

#[cold]
pub(super) fn misuse(thread: &Thread, message: &str) -> Raised {
    thread.raise(HostError::class(), format_args!("{message}"))
}

impl Error {
    /// For a host function to return. `class` is a built-in exception such as `ValueError`, or one in a loaded module
    /// such as `game.Defeat`.
    pub fn new(class: &str, message: impl Into<String>) -> Error {
        Error::of_kind(ErrorKind::Exception, class, message.into())
    }

    pub fn misuse(message: impl Into<String>) -> Error {
        Error::of_kind(ErrorKind::Misuse, "pyvm.HostError", message.into())
    }

    pub(super) fn of_kind(kind: ErrorKind, class: &str, message: String) -> Error {
        let traceback = format!("{class}: {message}\n");
        Error(Box::new(Details { kind, class: class.into(), message, traceback, exception: None }))
    }

    #[cold]
    pub(super) fn of_panic(panic: Box<dyn std::any::Any + Send>) -> Error {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Error::of_kind(ErrorKind::Panic, "SystemError", format!("panic: {}", text.unwrap_or("no message")))
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The exception's class, after its module unless that is `builtins`.
    pub fn class(&self) -> &str {
        &self.0.class
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file, line and function of each call, and then the class and the message. What led to it comes first.
    pub fn traceback(&self) -> &str {
        &self.0.traceback
    }

    #[cold]
    pub(super) fn caught(vm: &Vm, thread: &mut Thread, raised: Raised) -> Error {
        let exception: pyvm_vm::Value = thread.take_exception(raised).into();
        let message = ops::str(thread, &exception).map_err(|raised| thread.take_exception(raised));
        let reasons = thread.halt_reasons();
        let kind = match () {
            () if reasons.contains(Interrupts::OUT_OF_MEMORY) => ErrorKind::MemoryLimit,
            () if reasons.contains(Interrupts::OUT_OF_TIME) => ErrorKind::TimeLimit,
            () if reasons.contains(Interrupts::INTERRUPTED) => ErrorKind::Interrupted,
            () if exception.is_instance::<HostError>() => ErrorKind::Misuse,
            () => ErrorKind::Exception,
        };
        Error(Box::new(Details {
            kind,
            class: exception.class().full_name(thread),
            message: message.map(|message| message.to_string()).unwrap_or_default(),
            traceback: hooks::plain_report(thread, &exception),
            exception: vm.is_in_callback().then(|| vm.export(exception)),
        }))
    }

    #[cold]
    pub(super) fn raise(self, vm: &Vm, thread: &mut Thread) -> Raised {
        let Details { kind, class, message, exception, .. } = *self.0;
        if let Some(Ok(Ok(original))) = exception.map(|known| vm.object(thread, known).map(|known| known.into_obj())) {
            return thread.restore(original);
        }
        let (module, name) = class.rsplit_once('.').unwrap_or(("builtins", &class));
        let module =
            thread.modules().get_name(thread, &thread.intern(module)).and_then(|module| module.downcast::<Module>());
        let named = module.and_then(|module| module.dict.get_name(thread, &thread.intern(name))?.downcast::<Type>());
        match named.filter(|named| named.is_subtype(exc::BaseException::class())).cloned() {
            Some(named) => thread.raise_call(&named, &[thread.value(message)]),
            None if kind == ErrorKind::Misuse => misuse(thread, &message),
            None => raise!(thread, RuntimeError, "{class}: {message}"),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.traceback().trim_end().fmt(formatter)
    }
}

impl std::error::Error for Error {}
