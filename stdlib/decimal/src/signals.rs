//! The exceptions that stand for conditions, and the mappings of them that a context's flags and traps are.

use crate::number::Status;
use crate::{Context, state};
use pyvm_vm::prelude::*;
use std::cell::Cell;

/// The most serious first.
const SIGNALS: [(&str, Status); 9] = [
    ("InvalidOperation", Status::ANY_INVALID),
    ("FloatOperation", Status::FLOAT_OPERATION),
    ("DivisionByZero", Status::DIVISION_BY_ZERO),
    ("Overflow", Status::OVERFLOW),
    ("Underflow", Status::UNDERFLOW),
    ("Subnormal", Status::SUBNORMAL),
    ("Inexact", Status::INEXACT),
    ("Rounded", Status::ROUNDED),
    ("Clamped", Status::CLAMPED),
];

/// The kinds of invalid operation.
const CAUSES: [(&str, Status); 4] = [
    ("InvalidOperation", Status::INVALID),
    ("ConversionSyntax", Status::CONVERSION_SYNTAX),
    ("DivisionImpossible", Status::DIVISION_IMPOSSIBLE),
    ("DivisionUndefined", Status::DIVISION_UNDEFINED),
];

/// Each exception and its bases, which are built in or come before it.
const HIERARCHY: [(&str, &str); 14] = [
    ("DecimalException", "ArithmeticError"),
    ("Clamped", "DecimalException"),
    ("Rounded", "DecimalException"),
    ("Inexact", "DecimalException"),
    ("Subnormal", "DecimalException"),
    ("Underflow", "Inexact Rounded Subnormal"),
    ("Overflow", "Inexact Rounded"),
    ("DivisionByZero", "DecimalException ZeroDivisionError"),
    ("FloatOperation", "DecimalException TypeError"),
    ("InvalidOperation", "DecimalException"),
    ("ConversionSyntax", "InvalidOperation"),
    ("DivisionImpossible", "InvalidOperation"),
    ("DivisionUndefined", "InvalidOperation ZeroDivisionError"),
    ("InvalidContext", "InvalidOperation"),
];

pub struct Classes {
    exceptions: Obj<Dict>,
    signals: [Value; 9],
    mapping: Obj<Type>,
}

fn make_class(thread: &mut Thread, module: &str, name: &str, bases: Vec<Value>) -> PyResult {
    let namespace = Dict::new(thread);
    namespace.define(thread, "__module__", module);
    let (metaclass, bases) =
        (bases.last().map_or(Type::class(), Value::class).to_value(), Tuple::from_vec(thread, bases));
    let name = thread.value(name);
    ops::call(thread, &metaclass, [&name, bases.as_value(), namespace.as_value()])
}

fn named(thread: &Thread, exceptions: &Dict, name: &str) -> Value {
    let built_in = || exc::ALL.iter().find(|class| *class.name(thread) == *name).map(|class| class.to_value());
    exceptions.get_name(thread, &thread.intern(name)).cloned().or_else(built_in).unwrap_or_default()
}

fn unknown_signal(thread: &Thread) -> Raised {
    let names = "InvalidOperation, FloatOperation, DivisionByZero,\n   \
        Overflow, Underflow, Subnormal, Inexact, Rounded,\n   Clamped";
    raise!(thread, KeyError, "valid values for signals are:\n  [{names}]")
}

impl Classes {
    pub fn new(thread: &mut Thread) -> PyResult<Classes> {
        let exceptions = Dict::new(thread);
        for (name, bases) in HIERARCHY {
            let bases = bases.split(' ').map(|base| named(thread, &exceptions, base)).collect();
            let class = make_class(thread, "decimal", name, bases)?;
            exceptions.define(thread, name, class);
        }
        let bases = vec![SignalDict::class().to_value(), thread.import_from("collections.abc", "MutableMapping")?];
        let mapping = make_class(thread, "abc", "SignalDict", bases)?.to(thread)?;
        Ok(Classes { signals: SIGNALS.map(|(name, _)| named(thread, &exceptions, name)), exceptions, mapping })
    }

    pub fn define(&self, thread: &mut Thread, names: &Dict) {
        HIERARCHY.into_iter().for_each(|(name, _)| names.define(thread, name, named(thread, &self.exceptions, name)));
    }

    fn each(&self) -> impl Iterator<Item = (&Value, Status)> {
        self.signals.iter().zip(SIGNALS.map(|(_, status)| status))
    }

    /// Raises the most serious of the signals, with all their causes as its argument.
    #[cold]
    pub fn raise(&self, thread: &mut Thread, status: Status) -> Raised {
        let causes = CAUSES.iter().chain(&SIGNALS[1..]).filter(|cause| status.intersects(cause.1));
        let causes = thread.value(causes.map(|(name, _)| named(thread, &self.exceptions, name)).collect::<Vec<_>>());
        let class =
            self.each().find(|signal| status.intersects(signal.1)).and_then(|(class, _)| class.downcast::<Type>());
        thread.raise_call(class.map_or(exc::ArithmeticError::class(), |class| class), &[causes])
    }

    fn status_of(&self, thread: &Thread, class: &Value) -> PyResult<Status> {
        self.each().find(|signal| signal.0.is(class)).map(|signal| signal.1).ok_or_else(|| unknown_signal(thread))
    }

    pub fn list(&self, status: Status) -> Vec<Value> {
        self.each().filter(|signal| status.intersects(signal.1)).map(|signal| signal.0.clone()).collect()
    }

    pub fn read_list(&self, thread: &Thread, classes: &List) -> PyResult<Status> {
        classes
            .items(thread)
            .iter()
            .try_fold(Status::empty(), |status, class| Ok(status | self.status_of(thread, class)?))
    }

    /// The signals that are set in a context's flags or traps, or in a dict like those.
    pub fn read_mapping(&self, thread: &mut Thread, mapping: &Value) -> PyResult<Status> {
        if let Some(mapping) = mapping.downcast::<SignalDict>() {
            return Ok(mapping.status(thread)?.get());
        }
        let Some(dict) = mapping.downcast::<Dict>() else { bail!(thread, TypeError, "argument must be a signal dict") };
        self.each().try_fold(Status::empty(), |status, (class, signal)| {
            match dict.get(thread, class)?.filter(|_| dict.len(thread) == SIGNALS.len()) {
                Some(is_set) => Ok(if is_set.to(thread)? { status | signal } else { status }),
                None => bail!(thread, KeyError, "invalid signal dict"),
            }
        })
    }

    /// A live view of a context's traps, or else of its flags.
    pub fn view(&self, thread: &Thread, context: Obj<Context>, is_traps: bool) -> Obj<SignalDict> {
        thread.make_as(&self.mapping, SignalDict { context: Some(context), is_traps })
    }
}

/// The names of the signals, as a context's `repr` lists them.
pub fn show(status: Status) -> String {
    let mut signals: Vec<_> = SIGNALS.iter().filter(|signal| status.intersects(signal.1)).collect();
    signals.sort_by_key(|signal| (status & signal.1).bits().trailing_zeros());
    signals.iter().map(|signal| signal.0).collect::<Vec<_>>().join(", ")
}

#[class(name = "decimal.SignalDictMixin", subclassable, unhashable)]
pub struct SignalDict {
    /// `None` in one that a program has made.
    context: Option<Obj<Context>>,
    is_traps: bool,
}

impl SignalDict {
    fn status(&self, thread: &Thread) -> PyResult<&Cell<Status>> {
        match &self.context {
            Some(context) => Ok(if self.is_traps { &context.traps } else { &context.flags }),
            None => bail!(thread, ValueError, "invalid signal dict"),
        }
    }

    fn equals(&self, thread: &mut Thread, other: &Value) -> PyResult<Option<bool>> {
        let (own, signals) = (self.status(thread)?.get(), &state(thread)?.signals);
        if !other.is_instance::<SignalDict>() && !other.is_instance::<Dict>() {
            return Ok(None);
        }
        let other = signals.read_mapping(thread, other).catch::<exc::KeyError>(thread)?;
        Ok(other.map(|other| SIGNALS.iter().all(|signal| own.intersects(signal.1) == other.intersects(signal.1))))
    }
}

#[methods]
impl SignalDict {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<SignalDict> {
        thread.make_as(class, SignalDict { context: None, is_traps: false })
    }

    fn __len__(&self, thread: &mut Thread) -> PyResult<usize> {
        self.status(thread).map(|_| SIGNALS.len())
    }

    fn __iter__(&self, thread: &mut Thread) -> PyResult {
        self.copy(thread).and_then(|copy| ops::iter(thread, copy.as_value()))
    }

    fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        Ok(self.status(thread)?.get().intersects(state(thread)?.signals.status_of(thread, key)?))
    }

    fn __setitem__(&self, thread: &mut Thread, key: &Value, value: bool) -> PyResult<()> {
        let (status, signal) = (self.status(thread)?, state(thread)?.signals.status_of(thread, key)?);
        status.update(|status| if value { status | signal } else { status - signal });
        Ok(())
    }

    fn __delitem__(&self, thread: &mut Thread, _key: &Value) -> PyResult<()> {
        bail!(thread, ValueError, "signal keys cannot be deleted")
    }

    fn __eq__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        self.equals(thread, value).map(ops::or_not_implemented)
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        let status = self.status(thread)?.get();
        let entry = |(name, signal)| {
            format!("<class 'decimal.{name}'>:{}", if status.intersects(signal) { "True" } else { "False" })
        };
        Ok(format!("{{{}}}", SIGNALS.map(entry).join(", ")))
    }

    /// A dict of whether each signal is set now.
    fn copy(&self, thread: &mut Thread) -> PyResult<Obj<Dict>> {
        let (status, copy) = (self.status(thread)?.get(), Dict::new(thread));
        for (class, signal) in state(thread)?.signals.each() {
            copy.set(thread, class.clone(), Value::from_bool(status.intersects(signal)))?;
        }
        Ok(copy)
    }
}
