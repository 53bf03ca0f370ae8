//! Jumping, returning and yielding.

use super::{Cx, Flow, Then, require};
use crate::interpreter::context::At;
use crate::interpreter::frame::Ending;
use crate::interpreter::resume;
use crate::prelude::*;
use crate::types::generator::State;
use crate::value::Word;

#[inline(always)]
pub fn skip(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.done())
}

#[inline(always)]
pub fn jump(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(At { ip: cx.at.ip.target(), ..cx.at }.into())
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
