//! Calls of native functions, built-in classes and a host's functions.
#![allow(unsafe_code)]

use super::calls::{callable_position, run};
use super::{Cx, Flow, cached, require};
use crate::heap::WeakRef;
use crate::interpreter::flow::NOTHING;
use crate::interpreter::frame::Register;
use crate::interpreter::leave;
use crate::native::host::{Direct, HostFunction};
use crate::native::{Native, NativeFn};
use crate::prelude::*;
use crate::types::Set;

/// For a built-in class. Its call cannot be overridden, and the run is just what its `__new__` takes. The cache may hold
/// that method, for a class of the site's version.
#[inline(always)]
pub fn native_class(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let (callable, _) = run(cx, thread, cx.c.index)?;
    let class: &Type = callable.as_value().exact::<Type>().filter(|class| !class.has(crate::class::TypeFlags::HEAP))?;
    let args = Args::new(&cx.b.values(cx.c.index)[usize::from(cx.b.marked)..], None);
    let instance = match args.values {
        // These need neither `__new__` nor `__init__`.
        [_, object] if class.is::<Str>() => ops::str(thread, object).map(Value::from),
        [_] if class.is::<Set>() => Ok(Set::new(thread).into()),
        [_] if class.is::<Dict>() => Ok(Dict::new(thread).into()),
        [_, items] if class.is::<List>() => ops::collect(thread, items).map(|items| List::new(thread, items).into()),
        [_, items] if class.is::<Tuple>() => ops::to_tuple(thread, items).map(Value::from),
        [_, items] if class.is::<Set>() => Set::collect(thread, class, items).map(Value::from),
        [_, target] if class.is::<WeakRef>() => WeakRef::obtain(thread, class, true, target, None).map(Value::from),
        _ if class.version() == cx.slot().version.get() => {
            // SAFETY: the specializer cached a native function.
            let new = unsafe { cached(cx).downcast_unchecked::<Native>() };
            new.call(thread, args.values, None).and_then(|instance| match instance.class() == class {
                true => Ok(instance),
                false => class.initialize(thread, instance, Args::new(&args.values[1..], None)),
            })
        }
        _ => class.instantiate(thread, args),
    };
    Some(instance.map(|instance| cx.store_after_run(cx.c.index, instance)))
}

/// A handler makes no indirect call itself, so that one can be taken for a missing tail call.
#[inline(never)]
fn call_natively(thread: &mut Thread, args: &[Value], function: NativeFn) -> PyResult {
    function(thread, args, None)
}

/// For a native function or an unbound native method. Unlike other inline instructions it calls, and may raise.
#[inline(always)]
pub fn unbound_native(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let (first, width) = (callable_position(cx, thread)?, cx.width());
    let function = cx.item(first).downcast::<Native>().filter(|native| native.receiver.is_none())?.function;
    cx.fill_run();
    cx.at.frame.ip.set(cx.at.ip);
    let args = Register::as_values(cx.at.frame.registers(cx.b.index + first + 1, width - first - 1));
    let result = match call_natively(thread, args, function) {
        Ok(result) => result.into_word(),
        Err(raised) => return Some(Flow::GoAfterFreeing(leave::unwind(thread, cx.at, raised), NOTHING)),
    };
    for position in (first..width).rev() {
        drop(cx.at.frame.register(cx.b.index + position).take());
    }
    Some(cx.store_word(result).after_freeing())
}

#[inline(always)]
pub fn native(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let (callable, args) = run(cx, thread, cx.c.index)?;
    let native = callable.as_value().downcast::<Native>()?;
    let result = match &native.receiver {
        None => (native.function)(thread, Register::as_values(args), None),
        // The receiver takes the callable's place, in front of the arguments.
        Some(receiver) => {
            let function = native.function;
            drop(callable.replace(receiver.clone()));
            function(thread, &cx.b.values(cx.c.index)[usize::from(cx.b.marked)..], None)
        }
    };
    Some(result.map(|result| cx.store_after_run(cx.c.index, result)))
}

/// Out of line for the same reason as [`call_natively`].
///
/// # Safety
/// `call` is the direct form of the function whose closure this is.
#[inline(never)]
unsafe fn call_directly(
    closure: *const (),
    thread: &Thread,
    first: f64,
    second: f64,
    third: f64,
    fourth: f64,
    call: Direct,
) -> Option<f64> {
    // SAFETY: as the caller promises.
    unsafe { call(closure, thread, first, second, third, fourth) }
}

/// For the cached host function, which is immortal, and takes as many floats as the call has arguments.
#[inline(always)]
pub fn host_numbers(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let first = callable_position(cx, thread)?;
    let callable = cx.item(first);
    require(callable.id() == cx.slot().cache.get())?;
    macro_rules! number {
        ($position:literal) => {
            if first + $position < cx.width() { super::arithmetic::as_float(&cx.item(first + $position))? } else { 0.0 }
        };
    }
    let numbers = (number!(1), number!(2), number!(3), number!(4));
    // SAFETY: the specializer cached a host function that has a direct form.
    let result = unsafe {
        let (closure, direct) = HostFunction::direct(&callable);
        call_directly(closure, thread, numbers.0, numbers.1, numbers.2, numbers.3, direct.unwrap_unchecked().1)?
    };
    Some(cx.store(thread.value(result)))
}
