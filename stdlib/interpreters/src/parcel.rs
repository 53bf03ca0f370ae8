//! A value on its way from one interpreter to another.

use crate::interpreters::NotShareableError;
use crate::memory::{self, Loan};
use crate::queues::{self, Binding};
use pyvm_stdlib_runtime::marshal;
use pyvm_vm::prelude::*;
use pyvm_vm::types::{Code, MemoryView};
use std::sync::Arc;

pub enum Parcel {
    /// `None`, a number, a string, bytes or code, as `marshal` writes it.
    Plain(Vec<u8>),
    Tuple(Vec<Parcel>),
    Queue(Binding),
    Memory(Arc<Loan>),
    /// What `_crossing.pack` made of a function, or of something to pickle.
    Packed(Box<Parcel>),
}

/// Calls a function of the Python half.
pub fn crossing<const N: usize>(thread: &mut Thread, function: &str, args: [&Value; N]) -> PyResult {
    let function = thread.import_from("_crossing", function)?;
    ops::call(thread, &function, args)
}

/// Turns the exception that is being raised into the cause of a `NotShareableError`.
pub fn not_shareable(thread: &Thread, raised: Raised, message: &str) -> Raised {
    match thread.catch::<exc::Exception>(raised) {
        Ok(cause) => thread.caused_by(thread.raise(NotShareableError::class(), format_args!("{message}")), cause),
        Err(raised) => raised,
    }
}

fn is_plain(value: &Value) -> bool {
    let class = value.class();
    value.is_none()
        || value.is(&Value::from_bool(true))
        || value.is(&Value::from_bool(false))
        || [Int::class(), Float::class(), Str::class(), Bytes::class()].contains(&class)
}

impl Parcel {
    /// Whether values of this one's class cross without being pickled.
    pub fn suits(thread: &Thread, value: &Value) -> bool {
        let class = value.class();
        is_plain(value) || class.is::<Tuple>() || class.is::<MemoryView>() || queues::is_queue(thread, value)
    }

    pub fn of(thread: &mut Thread, value: &Value) -> PyResult<Parcel> {
        thread.check_stack()?;
        if is_plain(value) || value.class().is::<Code>() {
            marshal::encode(thread, value, marshal::VERSION, true).map(Parcel::Plain)
        } else if let Some(tuple) = value.exact::<Tuple>() {
            tuple.iter().map(|item| Parcel::of(thread, item)).collect::<PyResult<_>>().map(Parcel::Tuple)
        } else if let Some(view) = value.exact::<MemoryView>() {
            memory::lend(thread, view).map(Parcel::Memory)
        } else if queues::is_queue(thread, value) {
            Binding::of(thread, value).map(Parcel::Queue)
        } else {
            let packed = crossing(thread, "pack", [value])?;
            Ok(Parcel::Packed(Box::new(Parcel::of(thread, &packed)?)))
        }
    }

    pub fn open(&self, thread: &mut Thread) -> PyResult {
        thread.check_stack()?;
        match self {
            Parcel::Plain(bytes) => marshal::decode(thread, marshal::Input::Memory(bytes), true),
            Parcel::Tuple(items) => {
                let items = items.iter().map(|item| item.open(thread)).collect::<PyResult<_>>()?;
                Ok(Tuple::from_vec(thread, items).into())
            }
            Parcel::Queue(binding) => binding.open(thread),
            Parcel::Memory(loan) => Ok(memory::borrow(thread, loan)),
            Parcel::Packed(packed) => {
                let packed = packed.open(thread)?;
                crossing(thread, "unpack", [&packed])
            }
        }
    }
}
