//! Running instructions one after another: by jumps from handler to handler, or from a `match` loop.

use super::context::{At, Cx, DYNAMIC, Flow};
use super::frame::Frame;
use super::routine::{Ip, MARKED, Slot};
use super::table::Op;
use super::{leave, specialize};
use crate::value::Word;
use crate::{PyResult, Raised, Thread, Value};
use pyvm_opcodes::{Opcode, Role};
use std::cell::Cell;

/// The one place that spells a handler's signature. All its arguments fit in registers, so a call in tail
/// position can be a jump. The ABI lets a panic unwind, where plain `sysv64` would abort the host.
#[cfg(threaded)]
macro_rules! handler {
    ($(#[$meta:meta])* fn $name:ident$([$($generics:tt)*])?($ip:ident, $frame:ident, $thread:ident $(, $extra:ident)*) $body:block) => {
        $(#[$meta])*
        #[inline(never)]
        #[allow(improper_ctypes_definitions)]
        pub extern "sysv64-unwind" fn $name$(<$($generics)*>)?($ip: Ip, $frame: Frame, $thread: &mut Thread $(, $extra: Word)*) -> Option<Word> $body
    };
}

#[cfg(threaded)]
#[allow(improper_ctypes_definitions)]
pub type Handler = extern "sysv64-unwind" fn(Ip, Frame, &mut Thread) -> Option<Word>;
#[cfg(threaded)]
pub const EXIT_HANDLER: Handler = handlers::exit;

#[cfg(not(threaded))]
#[derive(Clone, Copy)]
pub struct Handler;
#[cfg(not(threaded))]
pub const EXIT_HANDLER: Handler = Handler;

/// The form of an opcode that handles every case.
pub trait Generic {
    const OPCODE: Opcode;
    fn run(cx: Cx, thread: &mut Thread) -> PyResult<Flow>;
}

/// A typed instruction that makes no call. `None` is a miss.
pub trait Inline {
    type Generic: Generic;
    /// What a miss tries before the generic form, if `HAS_FALLBACK`. Keeping the rarer cases there keeps this short.
    type Fallback: Inline;
    const HAS_FALLBACK: bool;
    fn run(cx: Cx, thread: &mut Thread) -> Option<Flow>;
}

/// A typed instruction that may call and raise. `None` is a miss.
pub trait Outlined {
    type Generic: Generic;
    fn run(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>>;
}

/// An operand's access, as a type, so that each combination gets a handler of its own.
pub trait Known {
    const ACCESS: u8;
}

pub struct Is<const ACCESS: u8>;
pub type Dynamic = Is<DYNAMIC>;

impl<const ACCESS: u8> Known for Is<ACCESS> {
    const ACCESS: u8 = ACCESS;
}

pub trait Accesses {
    const ALL: [u8; 3];
}

impl<A: Known, B: Known, C: Known> Accesses for (A, B, C) {
    const ALL: [u8; 3] = [A::ACCESS, B::ACCESS, C::ACCESS];
}

/// Emits nothing, but stops the optimizer from merging or unrolling the code around it.
#[inline(always)]
pub fn keep_apart() {
    // SAFETY: there is no instruction.
    #[cfg(threaded)]
    unsafe {
        std::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

struct ExitSlot(Slot);

// SAFETY: it is never written.
unsafe impl Sync for ExitSlot {}

static EXIT: ExitSlot = ExitSlot(Slot {
    handler: Cell::new(EXIT_HANDLER),
    a: 0,
    b: 0,
    c: 0,
    op: Cell::new(Op::NOP),
    x: 0,
    accesses: Cell::new(0),
    countdown: Cell::new(0),
    version: Cell::new(0),
    cache: Cell::new(0),
});

/// The place that leaves the loop with `result`, or with the exception being raised.
#[inline(always)]
pub fn exit_with(thread: &mut Thread, result: Option<Value>) -> At {
    std::mem::forget(std::mem::replace(&mut thread.stack.result, result));
    At { ip: Ip::new(&EXIT.0), frame: Frame::NONE }
}

#[inline(always)]
fn is_exit(at: At) -> bool {
    at.ip == Ip::new(&EXIT.0)
}

/// Whether this is a backward jump that must stop for an interrupt, which its generic form does.
#[inline(always)]
fn must_stop<G: Generic>(thread: &Thread, at: At, access: u8) -> bool {
    let access = if access == DYNAMIC { at.ip.slot().accesses.get() >> 4 } else { access };
    matches!(G::OPCODE.roles()[2], Role::Target) && access == MARKED && thread.heap().is_interrupted()
}

#[inline(always)]
fn conclude(thread: &mut Thread, at: At, outcome: PyResult<Flow>) -> At {
    match outcome {
        Ok(flow) => flow.settle(thread),
        Err(raised) => leave::unwind(thread, at, raised),
    }
}

#[inline(never)]
pub fn run_generic<G: Generic>(ip: Ip, frame: Frame, thread: &mut Thread) -> At {
    let at = At { ip, frame };
    frame.ip.set(ip);
    if must_stop::<G>(thread, at, DYNAMIC) {
        if let Err(raised) = thread.check_interrupts() {
            return leave::unwind(thread, at, raised);
        }
    } else if specialize::is_adaptive(G::OPCODE) {
        match ip.slot().countdown.get() {
            0 => specialize::site(thread, at),
            left => ip.slot().countdown.set(left - 1),
        }
    }
    let outcome = G::run(Cx::of(at, G::OPCODE), thread);
    conclude(thread, at, outcome)
}

#[inline(never)]
pub fn run_outlined<I: Outlined, A: Accesses>(ip: Ip, frame: Frame, thread: &mut Thread) -> At {
    let at = At { ip, frame };
    frame.ip.set(ip);
    if !must_stop::<I::Generic>(thread, at, A::ALL[2])
        && let Some(outcome) = I::run(Cx::new(at, const { I::Generic::OPCODE.roles() }, A::ALL), thread)
    {
        return conclude(thread, at, outcome);
    }
    run_generic::<I::Generic>(ip, frame, thread)
}

#[inline(always)]
fn try_inline<I: Inline>(at: At, thread: &mut Thread, accesses: [u8; 3]) -> Option<Flow> {
    if must_stop::<I::Generic>(thread, at, accesses[2]) {
        return None;
    }
    I::run(Cx::new(at, const { I::Generic::OPCODE.roles() }, accesses), thread)
}

/// Runs the finalizers and the collection that are waiting, before the instruction at `at`.
#[cold]
#[inline(never)]
fn tidy_before(ip: Ip, frame: Frame, thread: &mut Thread) {
    if !is_exit(At { ip, frame }) {
        frame.ip.set(ip);
        thread.tidy();
    }
}

/// Runs from `at` until a frame that native code linked returns or yields.
#[inline(always)]
pub fn run(thread: &mut Thread, at: At) -> PyResult {
    #[cfg(threaded)]
    let result = handlers::go(at, thread);
    #[cfg(not(threaded))]
    let result = run_by_matching(at, thread);
    // SAFETY: the loop passes on its reference.
    result.map(|word| unsafe { Value::from_word(word) }).ok_or(Raised(()))
}

#[cfg(not(threaded))]
fn run_by_matching(mut at: At, thread: &mut Thread) -> Option<Word> {
    while !is_exit(at) {
        at = at.ip.slot().op.get().step(at, thread);
        if thread.heap().is_interrupted() {
            tidy_before(at.ip, at.frame, thread);
        }
    }
    thread.stack.result.take().map(Value::into_word)
}

#[cfg(not(threaded))]
pub fn run_inline<I: Inline>(ip: Ip, frame: Frame, thread: &mut Thread) -> At {
    match try_inline::<I>(At { ip, frame }, thread, [DYNAMIC; 3]) {
        Some(flow) => flow.settle(thread),
        None if I::HAS_FALLBACK => run_inline::<I::Fallback>(ip, frame, thread),
        None => run_generic::<I::Generic>(ip, frame, thread),
    }
}

/// Each of these ends by returning the next one's result. `cargo xtask check-handlers` checks that none calls it.
#[cfg(threaded)]
pub mod handlers {
    use super::super::context::{self, Spent};
    use super::*;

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
    fn is_last(word: Word) -> bool {
        // SAFETY: the word is owned, so its object is alive.
        word.is_pointer() && unsafe { &*word.address() }.drop_reference()
    }

    #[inline(always)]
    fn go_releasing(at: At, thread: &mut Thread, [first, second, third]: Spent, has_freed: bool) -> Option<Word> {
        if is_last(first) {
            free(at.ip, at.frame, thread, first, second, third)
        } else if is_last(second) {
            free(at.ip, at.frame, thread, second, third, Word::VACANT)
        } else if is_last(third) {
            free(at.ip, at.frame, thread, third, Word::VACANT, Word::VACANT)
        } else if has_freed {
            go_after_call(at, thread)
        } else {
            go(at, thread)
        }
    }

    handler! {
        fn inline[I: Inline, A: Known, B: Known, C: Known](ip, frame, thread) {
            match try_inline::<I>(At { ip, frame }, thread, [A::ACCESS, B::ACCESS, C::ACCESS]) {
                Some(Flow::Go(at, spent)) => go_releasing(at, thread, spent, false),
                Some(Flow::GoAfterFreeing(at, spent)) => go_releasing(at, thread, spent, true),
                Some(Flow::Branch(at, true, spent)) => {
                    keep_apart();
                    go_releasing(At { ip: at.ip.target(), ..at }, thread, spent, false)
                }
                Some(Flow::Branch(at, false, spent)) => go_releasing(at.next(), thread, spent, false),
                Some(Flow::Exit(result)) => Some(result),
                None => {
                    std::hint::cold_path();
                    if I::HAS_FALLBACK { inline::<I::Fallback, A, B, C>(ip, frame, thread) } else { generic::<I::Generic>(ip, frame, thread) }
                }
            }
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
            context::release([second, third, Word::VACANT]);
            go_after_call(At { ip, frame }, thread)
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

    /// A kind of instruction that has a handler for each combination of accesses.
    pub trait Specialized {
        fn handler<A: Known, B: Known, C: Known>() -> Handler;
    }

    pub struct Inlined<I>(I);
    pub struct Called<I>(I);

    impl<I: Inline> Specialized for Inlined<I> {
        fn handler<A: Known, B: Known, C: Known>() -> Handler {
            inline::<I, A, B, C>
        }
    }

    impl<I: Outlined> Specialized for Called<I> {
        fn handler<A: Known, B: Known, C: Known>() -> Handler {
            outlined::<I, A, B, C>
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

    /// The handler of `I` for these accesses.
    pub fn choose<I: Specialized, A: Variants, B: Variants, C: Variants>(accesses: u8) -> Handler {
        fn by_c<I: Specialized, A: Known, B: Known, C: Variants>(accesses: u8) -> Handler {
            match accesses >> 4 & 3 {
                0 => I::handler::<A, B, C::Borrowed>(),
                1 => I::handler::<A, B, C::Taken>(),
                _ => I::handler::<A, B, C::Marked>(),
            }
        }
        fn by_b<I: Specialized, A: Known, B: Variants, C: Variants>(accesses: u8) -> Handler {
            match accesses >> 2 & 3 {
                0 => by_c::<I, A, B::Borrowed, C>(accesses),
                1 => by_c::<I, A, B::Taken, C>(accesses),
                _ => by_c::<I, A, B::Marked, C>(accesses),
            }
        }
        match accesses & 3 {
            0 => by_b::<I, A::Borrowed, B, C>(accesses),
            1 => by_b::<I, A::Taken, B, C>(accesses),
            _ => by_b::<I, A::Marked, B, C>(accesses),
        }
    }

    /// A field that is not a source and whose mark does not matter.
    pub type Plain = (Is<0>, Is<0>, Is<0>);
    /// A destination, a target or another field that may be marked.
    pub type Marks = (Is<0>, Is<0>, Is<MARKED>);
    /// A source that the instruction accepts only unboxed, so that taking it is the same as borrowing it.
    pub type Unboxed = (Is<0>, Is<0>, Is<2>);
    pub type Source = (Is<0>, Is<1>, Is<2>);
    /// A source of an instruction too large, or too rare, to have a handler for each access.
    pub type Any = (Dynamic, Dynamic, Dynamic);
}
