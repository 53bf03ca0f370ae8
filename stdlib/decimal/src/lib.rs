//! `_decimal`.
#![forbid(unsafe_code)]

mod context;
mod convert;
mod current;
mod decimal;
mod format;
mod number;
mod operations;
mod signals;

use context::Context;
use decimal::Decimal;
use number::{Limits, MAX_EXPONENT, MAX_PRECISION};
use pyvm_stdlib_runtime::ContextVar;
use pyvm_vm::prelude::*;
use std::cell::OnceCell;

pub static MODULE: NativeModule = NativeModule {
    name: "_decimal",
    doc: "Decimal floating point of any precision.",
    functions: &[current::Functions::functions],
    classes: &[Decimal::TYPE, Context::TYPE],
    setup,
};

/// What the module makes once for each VM.
struct State {
    current: Obj<ContextVar>,
    /// The default, basic and extended contexts, of which new contexts are copies.
    templates: [Obj<Context>; 3],
    signals: signals::Classes,
    tuple_class: Value,
    rational: Value,
}

#[inline]
fn state(thread: &mut Thread) -> PyResult<&'static State> {
    let state = thread.state::<OnceCell<State>>();
    match state.get() {
        Some(state) => Ok(state),
        None => State::new(thread).map(|new| state.get_or_init(|| new)),
    }
}

impl State {
    #[cold]
    fn new(thread: &mut Thread) -> PyResult<State> {
        let number = thread.import_from("numbers", "Number")?;
        ops::call_method(thread, &number, name!(thread, "register"), [&Decimal::class().to_value()])?;
        let named_tuple = thread.import_from("collections", "namedtuple")?;
        let args = [thread.value("DecimalTuple"), thread.value("sign digits exponent")];
        let tuple_class = ops::call_slice(thread, &named_tuple, &args)?;
        ops::set_attr(thread, &tuple_class, name!(thread, "__module__"), thread.value("decimal"))?;
        Ok(State {
            current: ContextVar::named(thread, "current_context"),
            templates: Context::templates().map(|context| thread.make(context)),
            signals: signals::Classes::new(thread)?,
            tuple_class,
            rational: thread.import_from("numbers", "Rational")?,
        })
    }
}

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    let (state, names) = (state(thread)?, &module.dict);
    state.signals.define(thread, names);
    for (name, context) in ["DefaultContext", "BasicContext", "ExtendedContext"].into_iter().zip(&state.templates) {
        names.define(thread, name, context);
    }
    for (name, _) in context::ROUNDINGS {
        names.define(thread, name, thread.intern(name));
    }
    let limits = [
        ("MAX_PREC", MAX_PRECISION),
        ("MAX_EMAX", MAX_EXPONENT),
        ("MIN_EMIN", -MAX_EXPONENT),
        ("MIN_ETINY", Limits::WIDEST.tiny()),
    ];
    limits.into_iter().for_each(|(name, limit)| names.define(thread, name, limit));
    names.define(thread, "IEEE_CONTEXT_MAX_BITS", current::MOST_IEEE_BITS);
    names.define(thread, "DecimalTuple", &state.tuple_class);
    names.define(thread, "HAVE_CONTEXTVAR", true);
    names.define(thread, "HAVE_THREADS", true);
    // The versions of the specification, and of the library whose behaviour the decimal module documents.
    names.define(thread, "__version__", "1.70");
    names.define(thread, "__libmpdec_version__", "2.4.2");
    Ok(())
}
