//! The threaded handlers. Each ends by returning the next one's result, and `cargo xtask check-handlers` checks that
//! none calls it.
#![allow(unsafe_code)]

use super::{
    Dynamic, Generic, Handler, Inline, Known, Outlined, keep_apart, run_generic, run_outlined, tidy_before, try_inline,
};
use crate::interpreter::flow::{self, At, Flow, Spent};
use crate::interpreter::frame::Frame;
use crate::interpreter::fusion::compose::{Parts, Results};
use crate::interpreter::routine::Ip;
use crate::interpreter::{fusion, leave, profile, tracing};
use crate::value::Word;
use crate::{Thread, Value};

/// The one place that spells a handler's signature. All its arguments fit in registers, so a call in tail
/// position can be a jump. The ABI lets a panic unwind, where plain `sysv64` would abort the host.
macro_rules! handler {
    ($(#[$meta:meta])* fn $name:ident$([$($generics:tt)*])?($ip:ident, $frame:ident, $thread:ident $(, $extra:ident)*) $body:block) => {
        $(#[$meta])*
        #[inline(never)]
        #[allow(improper_ctypes_definitions)]
        pub extern "sysv64-unwind" fn $name$(<$($generics)*>)?($ip: Ip, $frame: Frame, $thread: &mut Thread $(, $extra: Word)*) -> Option<Word> $body
    };
}

#[inline(always)]
pub fn go(at: At, thread: &mut Thread) -> Option<Word> {
    at.ip.slot().handler.get()(at.ip, at.frame, thread)
}

#[inline(always)]
fn go_after_call(at: At, thread: &mut Thread) -> Option<Word> {
    if thread.heap().is_interrupted() { tidy(at.ip, at.frame, thread) } else { go(at, thread) }
}

/// Gives up a reference unless it is the last, and says whether it is.
#[inline(always)]
pub fn is_last(word: Word) -> bool {
    // SAFETY: the word is owned, so its object is alive.
    word.is_pointer() && unsafe { &*word.address() }.drop_reference()
}

/// Gives up the spent references. At a last one it leaves the handler for `free`, which goes on at `at`.
macro_rules! release_or_free {
    ($at:ident, $thread:ident, $spent:ident) => {{
        use $crate::interpreter::dispatch::handlers::{free, is_last};
        let [first, second, third] = $spent;
        if is_last(first) {
            return free($at.ip, $at.frame, $thread, first, second, third);
        } else if is_last(second) {
            return free($at.ip, $at.frame, $thread, second, third, Word::VACANT);
        } else if is_last(third) {
            return free($at.ip, $at.frame, $thread, third, Word::VACANT, Word::VACANT);
        }
    }};
}
pub(crate) use release_or_free;

#[inline(always)]
fn go_releasing(at: At, thread: &mut Thread, spent: Spent, has_freed: bool) -> Option<Word> {
    release_or_free!(at, thread, spent);
    if has_freed { go_after_call(at, thread) } else { go(at, thread) }
}

#[inline(always)]
pub fn follow(flow: Flow, thread: &mut Thread) -> Option<Word> {
    match flow {
        Flow::Next(at, spent) | Flow::Go(at, spent) => go_releasing(at, thread, spent, false),
        Flow::GoAfterFreeing(at, spent) => go_releasing(at, thread, spent, true),
        Flow::Branch(at, true, spent) => {
            keep_apart();
            go_releasing(At { ip: at.ip.target(), ..at }, thread, spent, false)
        }
        Flow::Branch(at, false, spent) => go_releasing(at.next(), thread, spent, false),
        Flow::Exit(result) => Some(result),
        Flow::Return(at, result) => returning(at.ip, at.frame, thread, result),
        Flow::Lend(_) => unreachable!("only a part of a superinstruction lends"),
    }
}

handler! {
    fn inline[I: Inline, A: Known, B: Known, C: Known](ip, frame, thread) {
        let Some(flow) = try_inline::<I>(At { ip, frame }, thread, [A::ACCESS, B::ACCESS, C::ACCESS]) else {
            return missed::<I::Fallback, A, B, C>(ip, frame, thread);
        };
        follow(flow, thread)
    }
}

handler! {
    /// Being cold, it has every guard that leads here laid out to fall through.
    #[cold]
    fn missed[I: Specialized, A: Known, B: Known, C: Known](ip, frame, thread) {
        I::after_miss::<A, B, C>()(ip, frame, thread)
    }
}

handler! {
    fn fused[P: Parts](ip, frame, thread) {
        let mut results = Results::NONE;
        P::start::<()>(At { ip, frame }, thread, &mut results)
    }
}

handler! {
    fn outlined[I: Outlined, A: Known, B: Known, C: Known](ip, frame, thread) {
        go_after_call(run_outlined::<I, (A, B, C)>(ip, frame, thread), thread)
    }
}

handler! {
    fn generic[G: Generic](ip, frame, thread) {
        go_after_call(run_generic::<G>(ip, frame, thread), thread)
    }
}

handler! {
    /// Frees `last`, and releases the other two.
    fn free(ip, frame, thread, last, second, third) {
        // SAFETY: that was the last reference.
        unsafe { crate::heap::release(last.address()) };
        if thread.heap().has_finalizers_due() {
            // SAFETY: spent words are owned.
            unsafe { thread.heap().release_two_later(second, third) };
        } else {
            flow::release([second, third, Word::VACANT]);
        }
        go_after_call(At { ip, frame }, thread)
    }
}

handler! {
    fn returning(ip, frame, thread, result) {
        if leave::exit_plainly(thread, frame) { Some(result) } else { returning_to_instruction(ip, frame, thread, result) }
    }
}

handler! {
    fn returning_to_instruction(ip, frame, thread, result) {
        match leave::return_plainly(thread, frame, result) {
            Some(Flow::GoAfterFreeing(at, spent)) => go_releasing(at, thread, spent, true),
            Some(_) => Some(result),
            None => go_after_call(leave::return_at(ip, frame, thread, result), thread),
        }
    }
}

handler! {
    fn warming(ip, frame, thread) {
        fusion::install::count_run(ip, frame)(ip, frame, thread)
    }
}

handler! {
    fn counted(ip, frame, thread) {
        match profile::try_count(At { ip, frame }) {
            Some(handler) => handler(ip, frame, thread),
            None => counted_first(ip, frame, thread),
        }
    }
}

handler! {
    #[cold]
    fn counted_first(ip, frame, thread) {
        profile::count(At { ip, frame }, thread)(ip, frame, thread)
    }
}

handler! {
    fn traced(ip, frame, thread) {
        let at = tracing::before(ip, frame, thread);
        match thread.stack.chosen.take() {
            Some(op) => op.handler(at.ip.slot().accesses.get())(at.ip, at.frame, thread),
            None => go_after_call(at, thread),
        }
    }
}

handler! {
    #[cold]
    fn tidy(ip, frame, thread) {
        tidy_before(ip, frame, thread);
        go(At { ip, frame }, thread)
    }
}

handler! {
    fn exit(_ip, _frame, thread) {
        thread.stack.result.take().map(Value::into_word)
    }
}

/// An instruction, which has a handler for each combination of accesses that it tells apart.
pub trait Specialized {
    fn handler<A: Known, B: Known, C: Known>() -> Handler;

    /// The handler that takes over when one for these accesses misses.
    #[inline(always)]
    fn after_miss<A: Known, B: Known, C: Known>() -> Handler {
        Self::handler::<A, B, C>()
    }
}

pub struct Inlined<I>(I);
pub struct Called<I>(I);
pub struct Unspecialized<G>(G);

impl<I: Inline> Specialized for Inlined<I> {
    #[inline(always)]
    fn handler<A: Known, B: Known, C: Known>() -> Handler {
        inline::<I, A, B, C>
    }
}

impl<I: Outlined> Specialized for Called<I> {
    #[inline(always)]
    fn handler<A: Known, B: Known, C: Known>() -> Handler {
        outlined::<I, A, B, C>
    }

    #[inline(always)]
    fn after_miss<A: Known, B: Known, C: Known>() -> Handler {
        outlined::<I, Dynamic, Dynamic, Dynamic>
    }
}

impl<G: Generic> Specialized for Unspecialized<G> {
    #[inline(always)]
    fn handler<A: Known, B: Known, C: Known>() -> Handler {
        generic::<G>
    }
}

/// Which of an operand's three accesses an instruction tells apart.
pub trait Variants {
    type Borrowed: Known;
    type Taken: Known;
    type Marked: Known;
}

impl<A: Known, B: Known, C: Known> Variants for (A, B, C) {
    type Borrowed = A;
    type Taken = B;
    type Marked = C;
}

/// An instruction's handlers, by the accesses of `a`, `b` and `c`.
pub type Choices = [[[Handler; 3]; 3]; 3];

macro_rules! choices {
    ($handler:ident) => {
        [choices!($handler, A::Borrowed), choices!($handler, A::Taken), choices!($handler, A::Marked)]
    };
    ($handler:ident, $a:ty) => {
        [choices!($handler, $a, B::Borrowed), choices!($handler, $a, B::Taken), choices!($handler, $a, B::Marked)]
    };
    ($handler:ident, $a:ty, $b:ty) => {
        [$handler::<I, $a, $b, C::Borrowed>, $handler::<I, $a, $b, C::Taken>, $handler::<I, $a, $b, C::Marked>]
    };
}

impl<I: Inline> Inlined<I> {
    pub const fn choices<A: Variants, B: Variants, C: Variants>() -> Choices {
        choices!(inline)
    }
}

impl<I: Outlined> Called<I> {
    pub const fn choices<A: Variants, B: Variants, C: Variants>() -> Choices {
        choices!(outlined)
    }
}
