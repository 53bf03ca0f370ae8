//! The generic form of each opcode, which handles every case.

pub mod attributes;
pub mod calls;
pub mod containers;
pub mod control;
pub mod exceptions;
pub mod generators;
pub mod imports;
pub mod intrinsics;
pub mod iteration;
pub mod operators;
pub mod patterns;
pub mod variables;

use super::context::Cx;
use super::flow::Flow;
use super::frame::Then;
use crate::prelude::*;
use crate::types::Function;
use crate::value::Payload;

/// An operand whose type the compiler has seen to. Only forged bytecode can have another.
#[inline(always)]
fn expect<'a, T: Payload>(thread: &Thread, operand: &'a Value) -> PyResult<&'a Obj<T>> {
    operand.downcast().ok_or_else(|| bad_bytecode(thread))
}

#[cold]
fn bad_bytecode(thread: &Thread) -> Raised {
    raise!(thread, SystemError, "bad bytecode: an operand is of the wrong type")
}

/// Enters the special method `which` of `this`, if it is written in Python. Otherwise the caller does the work.
#[inline(always)]
fn enter_special<const N: usize>(
    cx: Cx,
    thread: &mut Thread,
    which: Special,
    this: &Value,
    args: [&Value; N],
    then: Then,
) -> Option<PyResult<Flow>> {
    let method = Some(this.class())
        .filter(|class| class.has(crate::class::TypeFlags::HEAP))?
        .special(thread, which)?
        .into_obj::<Function>()
        .ok()?;
    let frame = Value::with_slice(args, |args| {
        super::bind::frame_for(thread, &method, Some(this), Args::new(args, None), then)
    });
    Some(match frame {
        Ok(frame) => Ok(cx.enter(thread, frame, then)),
        Err(raised) => Err(raised),
    })
}
