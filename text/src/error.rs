//! The Python exceptions that parsing and formatting can end in.

use std::borrow::Cow;
use std::collections::TryReserveError;

/// The class of exception to raise, with its message.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Error {
    Value(Cow<'static, str>),
    Overflow(&'static str),
    ZeroDivision(&'static str),
    Memory,
}

impl Error {
    #[cold]
    pub(crate) fn value(message: impl Into<Cow<'static, str>>) -> Self {
        Self::Value(message.into())
    }
}

impl From<TryReserveError> for Error {
    fn from(_: TryReserveError) -> Self {
        Self::Memory
    }
}

impl From<smallvec::CollectionAllocErr> for Error {
    fn from(_: smallvec::CollectionAllocErr) -> Self {
        Self::Memory
    }
}
