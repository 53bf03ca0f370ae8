//! Jumping, returning and yielding.

use super::{Cx, Flow, Then, require};
use crate::interpreter::context::At;
use crate::interpreter::frame::{Ending, Frame};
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

/// For an ordinary call's frame, as long as no local holds a last reference. It makes no call, so it saves no
/// registers. If it misses it has released some locals, as whatever it falls back to will.
#[inline(always)]
pub fn return_without_freeing(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let frame = cx.at.frame;
    require(frame.ending.get() == Ending::plain(Then::Store))?;
    let result = if cx.a.marked { cx.a.word() } else { cx.a.register().swap(Word::VACANT) };
    if !frame.release_locals_unless_last() {
        if !cx.a.marked {
            cx.a.register().swap(result);
        }
        return None;
    }
    let result = if cx.a.marked { Value::clone(&cx.a).into_word() } else { result };
    thread.stack.unlink(frame);
    thread.stack.pop_within_chunk(frame);
    Some(deliver(frame.caller(), result))
}

/// Stores a result for the instruction that `caller` waits in.
#[inline(always)]
fn deliver(caller: Frame, result: Word) -> Flow {
    let at = At::saved_in(caller);
    Flow::Go(at.next(), [caller.register(at.ip.slot().a.into()).swap(result), Word::VACANT, Word::VACANT])
}

/// For a generator or coroutine that a loop or another of its kind resumed.
#[inline(always)]
pub fn return_from_generator(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let frame = cx.at.frame;
    let delegated = frame.ending.get() == Ending::plain(Then::Delegate);
    require(delegated || frame.ending.get() == Ending::plain(Then::Loop))?;
    let (result, at) = (cx.a.own().into_word(), At::saved_in(frame.caller()));
    thread.stack.unlink(frame);
    Generator::of(frame).state.set(State::Done);
    // SAFETY: the state says that the frame is gone, and a returning frame holds no temporaries.
    unsafe { frame.release_locals() };
    let generator = at.frame.register(at.ip.slot().b.into()).swap(Word::VACANT);
    let spent = if delegated { at.frame.register(at.ip.slot().a.into()).swap(result) } else { result };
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
    Some(deliver(frame.caller(), Value::from(generator).into_word()))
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

/// For a frame that nothing has looked at, and whose result needs no second look.
#[inline(always)]
pub fn return_value(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let frame = cx.at.frame;
    let ends = |then| frame.ending.get() == Ending::plain(then);
    let (stores, exits) = (ends(Then::Store), ends(Then::Exit));
    let operates = || {
        ends(Then::Operate)
            && !cx.a.is_not_implemented()
            && frame.caller().ip.get().slot().op.get() == super::super::Op::BINARY_OP_PY
    };
    let constructs = || ends(Then::Construct) && cx.a.is_none();
    require(stores || exits || constructs() || operates() || ends(Then::Discard))?;
    let then = frame.then();
    // The frame is ending, so even a local gives up its reference.
    let result = if cx.a.marked { Value::clone(&cx.a) } else { cx.a.register().take() }.into_word();
    thread.stack.unlink(frame);
    thread.stack.pop_within_chunk(frame);
    let caller = frame.previous.get();
    // SAFETY: the frame is popped, and nothing overwrites it before this is done.
    unsafe { frame.release_locals() };
    if exits {
        return Some(Flow::Exit(result));
    }
    // SAFETY: an instruction of the caller linked the frame.
    let at = At::saved_in(unsafe { caller.unwrap_unchecked() });
    let local = |index: u16| at.frame.register(index.into());
    let spent = match then {
        Then::Store => local(at.ip.slot().a).swap(result),
        Then::Construct => local(at.ip.slot().a).swap(local(at.ip.slot().b).swap(Word::VACANT)),
        Then::Operate => return Some(Cx::of(at, pyvm_opcodes::Opcode::BINARY_OP).store_word(result).after_freeing()),
        _ => result,
    };
    Some(Flow::GoAfterFreeing(at.next(), [spent, Word::VACANT, Word::VACANT]))
}

#[inline(always)]
pub fn yield_value(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    require(cx.x() == 0 && cx.at.frame.then() != Then::Delegate)?;
    cx.at.frame.ip.set(cx.at.ip);
    Some(resume::hand_over(thread, cx.at.frame, State::Yielded, cx.b.own()))
}
