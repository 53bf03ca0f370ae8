//! Jumping, returning and yielding.
#![allow(unsafe_code)]

use super::{Cx, Flow, Then, require};
use crate::interpreter::flow::At;
use crate::interpreter::frame::Ending;
use crate::interpreter::resume;
use crate::prelude::*;
use crate::types::generator::{Coroutine, Generator, State};
use crate::value::Word;
use pyvm_opcodes::CodeFlags;

#[inline(always)]
pub fn skip(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.done())
}

#[inline(always)]
pub fn jump(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(At { ip: cx.at.ip.target(), ..cx.at }.into())
}

/// Unlinks a frame on the stack, and gives its caller's place and the references that are still to be released.
/// It makes no call, and reads all that it can before it changes a count.
#[inline(always)]
fn leave(cx: Cx, thread: &mut Thread) -> Option<(At, [Word; 2])> {
    let frame = cx.at.frame;
    let at = At::saved_in(frame.caller());
    let [first, second] = frame.release_most(cx.c.index)?;
    thread.stack.return_to(at.frame);
    thread.stack.pop_within_chunk(frame);
    Some((at, [second, first]))
}

/// It goes the whole way for an ordinary call's frame.
#[inline(always)]
pub fn return_value(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    if cx.at.frame.ending.get() != Ending::plain(Then::Store) {
        return Some(Flow::Return(cx.at, cx.a.own().into_word()));
    }
    // The frame is ending, so even a local gives up its reference.
    let result = if cx.a.marked { Value::clone(&cx.a) } else { cx.a.register().take() }.into_word();
    let Some((at, [second, first])) = leave(cx, thread) else { return Some(Flow::Return(cx.at, result)) };
    Some(Flow::Go(at.next(), [second, first, at.store_result(result)]))
}

/// As [`return_value`], for `None`. If the caller would only clear that, it skips the instruction that does so.
#[inline(always)]
pub fn return_none<const MAY_CONSTRUCT: bool>(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let (ending, none) = (cx.at.frame.ending.get(), Value::none().word());
    let constructs = MAY_CONSTRUCT && ending == Ending::plain(Then::Construct);
    if !constructs && ending != Ending::plain(Then::Store) {
        return Some(Flow::Return(cx.at, none));
    }
    let Some((at, [second, first])) = leave(cx, thread) else { return Some(Flow::Return(cx.at, none)) };
    Some(if constructs {
        Flow::Go(at.next(), [second, first, at.store_result(at.take_waiting())])
    } else if at.ip.slot().is_discarded() {
        Flow::Go(at.next().next(), [second, first, Word::VACANT])
    } else {
        Flow::Go(at.next(), [second, first, at.store_result(none)])
    })
}

#[inline(always)]
fn deliver(at: At, result: Word) -> Flow {
    Flow::Go(at.next(), [at.store_result(result), Word::VACANT, Word::VACANT])
}

#[inline(always)]
pub fn return_from_generator(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let (frame, result) = (cx.at.frame, cx.a.own().into_word());
    let then = frame.then();
    if !then.is_generators() || frame.ending.get() != Ending::plain(then) {
        return Some(Flow::Return(cx.at, result));
    }
    thread.stack.unlink(frame);
    Generator::of(frame).state.set(State::Done);
    // SAFETY: the state says that the frame is gone, and a returning frame holds no temporaries.
    unsafe { frame.release_locals() };
    if then.is_native() {
        return Some(Flow::Exit(result));
    }
    let at = At::saved_in(frame.caller());
    let generator = at.take_waiting();
    // SAFETY: that was a reference to this frame's generator.
    let generator = if unsafe { Generator::of(frame).try_discard() } { Word::VACANT } else { generator };
    let spent = if then == Then::Delegate { at.store_result(result) } else { result };
    Some(Flow::GoAfterFreeing(at.next(), [generator, spent, Word::VACANT]))
}

#[inline(always)]
pub fn make_generator(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let frame = cx.at.frame;
    let ends = |then| frame.ending.get() == Ending::plain(then);
    require(ends(Then::Store) || ends(Then::Iterate) && frame.routine().code().flags.contains(CodeFlags::GENERATOR))?;
    frame.ip.set(cx.at.ip);
    thread.stack.unlink(frame);
    thread.stack.pop_within_chunk(frame);
    // SAFETY: the frame is popped, and nothing overwrites it before this is done.
    let generator = unsafe { Generator::adopt(thread, frame) };
    Some(deliver(At::saved_in(frame.caller()), Value::from(generator).into_word()))
}

#[inline(always)]
pub fn await_coroutine(mut cx: Cx, _: &mut Thread) -> Option<Flow> {
    require(cx.b.header()?.class().is::<Coroutine>() && cx.b.downcast::<Generator>()?.state.get() == State::Created)?;
    let coroutine = cx.b.own();
    Some(cx.store(coroutine))
}

/// For a generator or coroutine that has not started.
#[inline(always)]
pub fn start_delegating(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let inner =
        cx.b.downcast::<Generator>()
            .filter(|inner| inner.state.get() == State::Created && thread.stack.depth_left > 0)?;
    cx.at.frame.ip.set(cx.at.ip);
    Some(resume::link(thread, inner, Then::Delegate).1.next().into())
}

#[inline(always)]
pub fn yield_value(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    require(matches!(cx.at.frame.then(), Then::Loop | Then::Suspend))?;
    cx.at.frame.ip.set(cx.at.ip);
    Some(resume::hand_over(thread, cx.at.frame, State::Yielded, cx.b.own()))
}

/// Yields without suspending, and receives `None`.
#[inline(always)]
pub fn yield_to_sink(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    require(cx.at.frame.then() == Then::Drain)?;
    let item = cx.b;
    if thread.stack.sink.take(&item, || cx.b.own()).is_some() {
        return Some(cx.store(Value::default()));
    }
    cx.at.frame.ip.set(cx.at.ip);
    Some(resume::hand_over(thread, cx.at.frame, State::Yielded, cx.b.own()))
}

/// For a generator that another delegates to.
#[inline(always)]
pub fn yield_through(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    require(cx.at.frame.then() == Then::Delegate)?;
    let (outermost, depth) = resume::plain_delegators(cx.at.frame)?;
    cx.at.frame.ip.set(cx.at.ip);
    thread.stack.depth_left += depth;
    Generator::of(cx.at.frame).state.set(State::Yielded);
    Some(resume::hand_over(thread, outermost, State::Delegating, cx.b.own()))
}

/// The version and the cache are those of the global `__name__`.
#[inline(always)]
pub fn make_function(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let module = super::variables::global_value(cx, thread)?.clone();
    Some(crate::interpreter::generic::control::make_function_of(cx, thread, module))
}
