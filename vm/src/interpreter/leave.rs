//! Leaving a frame for good: with a result, or with an exception.
#![allow(unsafe_code)]

use super::Ip;
use super::context::{Cx, Words};
use super::dispatch::exit_with;
use super::flow::{At, Flow};
use super::frame::{Ending, Frame, Register, Then};
use super::generic::operators;
use super::tracing::{self, Event};
use crate::prelude::*;
use crate::types::{AsyncGenerator, BaseException, FrameObject, Generator, Traceback};
use crate::value::Word;
use pyvm_opcodes::Opcode;

/// Unlinks and empties the innermost frame.
#[inline]
fn finish(thread: &mut Thread, frame: Frame) {
    thread.stack.unlink(frame);
    if frame.then().is_generators() {
        Generator::of(frame).finish();
    } else {
        // SAFETY: the frame is popped next.
        unsafe { frame.finish(Some(thread)) };
        thread.stack.pop(frame);
    }
}

#[inline]
pub fn return_from(thread: &mut Thread, frame: Frame, result: Value) -> At {
    let (then, caller) = (frame.then(), frame.previous.get());
    finish(thread, frame);
    deliver(thread, then, caller, result)
}

/// Carries out a [`Flow::Return`].
#[inline(never)]
pub fn return_at(ip: Ip, frame: Frame, thread: &mut Thread, result: Word) -> At {
    frame.ip.set(ip);
    // SAFETY: the result is owned.
    return_from(thread, frame, unsafe { Value::from_word(result) })
}

/// The instruction that `caller` is waiting in.
#[inline(always)]
fn operator(caller: Frame) -> Opcode {
    caller.ip.get().slot().op.get().family()
}

/// Ends a frame that native code called and that nothing has looked at. Says whether it was such a frame, and had no
/// last reference but in its first locals.
#[inline(always)]
#[cfg_attr(not(threaded), expect(dead_code))]
pub fn exit_plainly(thread: &mut Thread, frame: Frame) -> bool {
    if frame.ending.get() != Ending::plain(Then::Exit) {
        return false;
    }
    let Some([first, second]) = frame.release_most(frame.locals().len()) else { return false };
    thread.stack.unlink(frame);
    thread.stack.pop_within_chunk(frame);
    super::flow::release([second, first, Word::VACANT]);
    true
}

/// As [`return_at`], for a frame that nothing has looked at, and whose result needs no second look.
#[inline(always)]
#[cfg_attr(not(threaded), expect(dead_code))]
pub fn return_plainly(thread: &mut Thread, frame: Frame, result: Word) -> Option<Flow> {
    let ends = |then| frame.ending.get() == Ending::plain(then);
    let (stores, exits) = (ends(Then::Store), ends(Then::Exit));
    let operates = || {
        ends(Then::Operate)
            && result != Value::not_implemented().word()
            && (result == Value::from_bool(true).word()
                || result == Value::from_bool(false).word()
                || operator(frame.caller()) != Opcode::JUMP_IF_COMPARE)
    };
    let constructs = || ends(Then::Construct) && result == Value::none().word();
    if !(stores || exits || constructs() || operates() || ends(Then::Discard)) {
        return None;
    }
    let (then, caller) = (frame.then(), frame.previous.get());
    thread.stack.unlink(frame);
    thread.stack.pop_within_chunk(frame);
    // SAFETY: the frame is popped, and nothing overwrites it before this is done.
    unsafe { frame.release_locals() };
    if exits {
        return Some(Flow::Exit(result));
    }
    // SAFETY: an instruction of the caller linked the frame.
    let at = At::saved_in(unsafe { caller.unwrap_unchecked() });
    let spent = match then {
        Then::Store => at.store_result(result),
        Then::Construct => at.store_result(at.take_waiting()),
        Then::Operate if operator(at.frame) == Opcode::JUMP_IF_COMPARE => {
            let mut words = Words::default();
            let cx = Cx::of(&mut words, at, Opcode::JUMP_IF_COMPARE);
            return Some(cx.branch((result == Value::from_bool(true).word()) != cx.is_negated()).after_freeing());
        }
        Then::Operate => {
            let flow = Cx::of(&mut Words::default(), at, Opcode::BINARY_OP).store_word(result);
            return Some(
                if operator(at.frame) == Opcode::BINARY_OP { flow } else { flow.right_first() }.after_freeing(),
            );
        }
        _ => result,
    };
    Some(Flow::GoAfterFreeing(at.next(), [spent, Word::VACANT, Word::VACANT]))
}

/// Completes the instruction that was waiting for `result`.
pub fn deliver(thread: &mut Thread, then: Then, caller: Option<Frame>, result: Value) -> At {
    let Some(at) = caller.filter(|_| !then.is_native()).map(At::saved_in) else {
        return exit_with(thread, Some(result));
    };
    // Every instruction that stores a result has it in `a`, and has spent its sources by now.
    let store = |value: Value| Cx::of(&mut Words::default(), at, Opcode::CALL).store(value);
    let flow: PyResult<Flow> = match then {
        Then::Store | Then::Exit | Then::Suspend | Then::Drain => Ok(store(result)),
        Then::Construct => {
            Type::check_init_result(thread, &result).map(|()| store(at.frame.register(at.ip.slot().b.into()).take()))
        }
        Then::Discard => Ok(at.next().into()),
        Then::Iterate => ops::checked_iterator(thread, result).map(store),
        Then::Operate => operators::finish(at, thread, result),
        Then::Advance => Ok(Cx::of(&mut Words::default(), at, Opcode::FOR_ITER).loop_with(result)),
        Then::Loop => tracing::is_stopped(thread, at.frame, &result)
            .map(|()| Cx::of(&mut Words::default(), at, Opcode::FOR_ITER).end_loop()),
        Then::Delegate => tracing::is_stopped(thread, at.frame, &result)
            .map(|()| Cx::of(&mut Words::default(), at, Opcode::CALL).store_after_run(1, result)),
    };
    match flow {
        Ok(flow) => flow.settle(thread),
        Err(raised) => unwind(thread, at, raised),
    }
}

/// Finds the handler for an exception that the instruction at `at` raised.
#[cold]
#[inline(never)]
pub fn unwind(thread: &mut Thread, at: At, raised: Raised) -> At {
    let exception = thread.take_exception(raised);
    let exception = pass_through(thread, at, exception);
    keep_unwinding(thread, at, exception)
}

fn pass_through(thread: &mut Thread, at: At, exception: Obj<BaseException>) -> Obj<BaseException> {
    at.frame.ip.set(at.ip);
    // The entries for a recursion that has filled memory would take more than its frames did.
    let is_deep = thread.stack.recursion_limit - thread.stack.depth_left > super::stack::DEFAULT_RECURSION_LIMIT;
    if !(is_deep && exception.as_value().is_instance::<exc::MemoryError>()) {
        Traceback::add(thread, &exception, at.frame, at.ip);
    }
    tracing::has_raised(thread, at.frame, Event::RAISE, exception)
}

/// As [`unwind`], where the traceback already has this frame.
pub fn unwind_again(thread: &mut Thread, at: At, exception: Obj<BaseException>) -> At {
    let exception = tracing::has_raised(thread, at.frame, Event::RERAISE, exception);
    keep_unwinding(thread, at, exception)
}

fn keep_unwinding(thread: &mut Thread, mut at: At, mut exception: Obj<BaseException>) -> At {
    loop {
        let (frame, routine) = (at.frame, at.frame.routine());
        if let Some(handler) = routine.handler_for(at.ip) {
            exception = tracing::has_raised(thread, frame, Event::EXCEPTION_HANDLED, exception);
            frame.registers_from(handler.depth.into()).iter().rev().for_each(Register::clear);
            frame.register(handler.depth.into()).init(exception.into());
            return At { ip: routine.ip_at(handler.target as usize), frame };
        }
        let (then, caller) = (frame.then(), frame.previous.get());
        if then.is_generators() {
            exception = escape_from(thread, Generator::of(frame), exception);
        }
        exception = tracing::has_raised(thread, frame, Event::PY_UNWIND, exception);
        if then == Then::Store && operator(frame.caller()) == Opcode::LOAD_ATTR {
            exception = leave_accessor(frame, exception);
        }
        finish(thread, frame);
        let Some(caller) = caller.filter(|_| !then.is_native()) else {
            let _ = thread.restore(exception);
            return exit_with(thread, None);
        };
        at = At::saved_in(caller);
        if then == Then::Advance && exception.as_value().is_instance::<exc::StopIteration>() {
            drop(tracing::has_raised(thread, caller, Event::RAISE, exception));
            caller.ending.update(|ending| ending.with(Ending::HAS_CAUGHT, false));
            return Cx::of(&mut Words::default(), at, Opcode::FOR_ITER).end_loop().settle(thread);
        }
        exception = pass_through(thread, at, exception);
    }
}

/// For a frame that computes an attribute: notes which in an `AttributeError`, as a lookup by native code would.
fn leave_accessor(frame: Frame, error: Obj<BaseException>) -> Obj<BaseException> {
    let caller = frame.caller();
    match FrameObject::variable(frame, 0).filter(|_| error.as_value().is_instance::<exc::AttributeError>()) {
        Some(object) => ops::blame(error, &object, caller.routine().name(caller.ip.get().slot().c)),
        None => error,
    }
}

/// An exception that would pass for the generator's end becomes a `RuntimeError`.
fn escape_from(thread: &Thread, generator: &Generator, exception: Obj<BaseException>) -> Obj<BaseException> {
    let class = generator.kind();
    let stop = if exception.as_value().is_instance::<exc::StopIteration>() {
        "StopIteration"
    } else if class.is::<AsyncGenerator>() && exception.as_value().is_instance::<exc::StopAsyncIteration>() {
        "StopAsyncIteration"
    } else {
        return exception;
    };
    let kind = generator.noun();
    thread.take_exception(thread.caused_by(raise!(thread, RuntimeError, "{kind} raised {stop}"), exception))
}
