//! The context that each thread and task is using.

use crate::number::{Limits, Status};
use crate::{Context, state};
use pyvm_stdlib_runtime::ContextVar;
use pyvm_vm::prelude::*;

pub const MOST_IEEE_BITS: i64 = 512;

#[inline(always)]
pub fn current(thread: &mut Thread) -> PyResult<Obj<Context>> {
    match thread.decimal_context.get().map(Value::into_obj) {
        Some(Ok(known)) => Ok(known),
        _ => find_current(thread),
    }
}

#[inline(never)]
fn find_current(thread: &mut Thread) -> PyResult<Obj<Context>> {
    let state = state(thread)?;
    let context = match ContextVar::value(&state.current, thread)?.map(Value::into_obj) {
        Some(Ok(context)) => context,
        _ => install(thread, &state.templates[0])?,
    };
    thread.decimal_context.set(Some(context.to_value()));
    Ok(context)
}

/// Makes `context` the current one. A template is copied, so that it stays as it is.
#[cold]
fn install(thread: &mut Thread, context: &Obj<Context>) -> PyResult<Obj<Context>> {
    let (state, mut context) = (state(thread)?, context.clone());
    if state.templates.iter().any(|template| template.is(&context)) {
        context = context.copy(thread);
        context.flags.take();
    }
    ops::call_method(thread, state.current.as_value(), name!(thread, "set"), [context.as_value()]).map(|_| context)
}

/// The context that a method is given, or else the current one.
#[inline]
pub fn given(thread: &mut Thread, context: Option<&Value>) -> PyResult<Obj<Context>> {
    match context.map(Value::downcast::<Context>) {
        None => current(thread),
        Some(Some(context)) => Ok(context.clone()),
        Some(None) => bail!(thread, TypeError, "optional argument must be a context"),
    }
}

#[class(name = "decimal.ContextManager")]
pub struct ContextManager {
    local: Obj<Context>,
    outer: Obj<Context>,
}

#[methods]
impl ContextManager {
    fn __enter__(&self, thread: &mut Thread) -> PyResult<Obj<Context>> {
        install(thread, &self.local)
    }

    fn __exit__(&self, thread: &mut Thread, #[rest] _exc_info: &[Value]) -> PyResult<()> {
        install(thread, &self.outer).map(drop)
    }
}

pub struct Functions;

#[functions("_decimal")]
impl Functions {
    /// The current context.
    fn getcontext(thread: &mut Thread) -> PyResult<Obj<Context>> {
        current(thread)
    }

    /// Make this the current context.
    fn setcontext(thread: &mut Thread, context: &Value) -> PyResult<()> {
        let Some(context) = context.downcast() else { bail!(thread, TypeError, "argument must be a context") };
        install(thread, context).map(drop)
    }

    /// A context manager within which a copy of ctx, or of the current context, is current. Keywords change the copy.
    #[signature("($module, /, ctx=None, **kwargs)")]
    #[allow(clippy::too_many_arguments, non_snake_case)]
    fn localcontext(
        thread: &mut Thread,
        #[named]
        #[default(None)]
        ctx: Option<&Value>,
        #[default(None)] prec: Option<&Value>,
        #[default(None)] rounding: Option<&Value>,
        #[default(None)] Emin: Option<&Value>,
        #[default(None)] Emax: Option<&Value>,
        #[default(None)] capitals: Option<&Value>,
        #[default(None)] clamp: Option<&Value>,
        #[default(None)] flags: Option<&Value>,
        #[default(None)] traps: Option<&Value>,
    ) -> PyResult<Obj<ContextManager>> {
        let (outer, local) = (current(thread)?, given(thread, ctx)?.copy(thread));
        local.configure(thread, [prec, rounding, Emin, Emax, capitals, clamp, flags, traps])?;
        Ok(thread.make(ContextManager { local, outer }))
    }

    /// The context of IEEE 754's interchange format with so many bits.
    #[name("IEEEContext")]
    fn interchange_context(thread: &mut Thread, bits: i64) -> PyResult<Obj<Context>> {
        if !(1..=MOST_IEEE_BITS).contains(&bits) || bits % 32 != 0 {
            bail!(thread, ValueError, "argument must be a multiple of 32, with a maximum of {MOST_IEEE_BITS}");
        }
        let (precision, most_exponent) = (9 * (bits / 32) - 2, 3 << (bits / 16 + 3));
        let limits =
            Limits { precision, least_exponent: 1 - most_exponent, most_exponent, clamps: true, ..Limits::WIDEST };
        Ok(thread.make(Context::new(limits, Status::empty())))
    }
}
