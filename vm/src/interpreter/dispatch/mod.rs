//! Running instructions one after another: by jumps from handler to handler, or from a `match` loop.
#![allow(unsafe_code)]

use super::context::{Cx, DYNAMIC, Words};
use super::flow::{At, Flow};
use super::frame::Frame;
use super::routine::{Ip, MARKED, Slot};
use super::table::Op;
use super::{leave, specialize};
use crate::value::Word;
use crate::{PyResult, Raised, Thread, Value};
use pyvm_opcodes::{Opcode, Role};
use std::cell::Cell;

#[cfg(threaded)]
pub mod handlers;

#[cfg(threaded)]
#[allow(improper_ctypes_definitions)]
pub type Handler = extern "sysv64-unwind" fn(Ip, Frame, &mut Thread) -> Option<Word>;
#[cfg(threaded)]
pub const EXIT_HANDLER: Handler = handlers::exit;
#[cfg(threaded)]
pub const COUNTING_HANDLER: Handler = handlers::counted;
#[cfg(threaded)]
pub const TRACING_HANDLER: Handler = handlers::traced;

#[cfg(not(threaded))]
#[derive(Clone, Copy)]
pub struct Handler;
#[cfg(not(threaded))]
pub const EXIT_HANDLER: Handler = Handler;
#[cfg(not(threaded))]
pub const COUNTING_HANDLER: Handler = Handler;
#[cfg(not(threaded))]
pub const TRACING_HANDLER: Handler = Handler;

/// The form of an opcode that handles every case.
pub trait Generic {
    const OPCODE: Opcode;
    fn run(cx: Cx, thread: &mut Thread) -> PyResult<Flow>;
}

/// A typed instruction that makes no call. `None` is a miss.
pub trait Inline {
    type Generic: Generic;
    const OP: Op;
    /// What a miss runs: the generic form, or a typed one for rarer cases, which keeps this one short.
    #[cfg(threaded)]
    type Fallback: handlers::Specialized;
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

/// `actual`. Where that is the `guess`, the processor can go on with it before the loads that lead to it are done.
#[inline(always)]
pub fn foreseen(actual: Word, #[cfg_attr(not(threaded), expect(unused_variables))] guess: u64) -> Word {
    #[cfg(threaded)]
    {
        // A copy that the optimizer cannot trade for `actual`.
        let mut hidden = guess;
        // SAFETY: there is no instruction, and the bits are those of a word.
        unsafe {
            std::arch::asm!("/* {0} */", inout(reg) hidden, options(nomem, nostack, preserves_flags));
            if actual.bits() == guess {
                keep_apart();
                return std::mem::transmute::<u64, Word>(hidden);
            }
        }
        std::hint::cold_path();
    }
    actual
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
    x: Cell::new(0),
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
pub fn must_stop<G: Generic>(thread: &Thread, at: At, access: u8) -> bool {
    let access = if access == DYNAMIC { at.ip.slot().accesses.get() >> 4 & 3 } else { access };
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
    let outcome = G::run(Cx::of(&mut Words::default(), at, G::OPCODE), thread);
    conclude(thread, at, outcome)
}

#[inline(never)]
pub fn run_outlined<I: Outlined, A: Accesses>(ip: Ip, frame: Frame, thread: &mut Thread) -> At {
    let at = At { ip, frame };
    frame.ip.set(ip);
    if !must_stop::<I::Generic>(thread, at, A::ALL[2])
        && let Some(outcome) =
            I::run(Cx::new(&mut Words::default(), at, const { I::Generic::OPCODE.roles() }, A::ALL), thread)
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
    I::run(Cx::new(&mut Words::default(), at, const { I::Generic::OPCODE.roles() }, accesses), thread)
}

/// Runs the finalizers and the collection that are waiting, before the instruction at `at`.
#[cold]
#[inline(never)]
fn tidy_before(ip: Ip, frame: Frame, thread: &mut Thread) {
    if is_exit(At { ip, frame }) {
        return;
    }
    // Tracing goes by the instruction that ran last, if one has.
    let has_run = ip != frame.routine().entry.start || frame.ending.get().has(super::frame::Ending::HAS_STEPPED);
    let last = (frame.routine().needs_last(frame.routine().index_of(ip)) && has_run).then(|| frame.ip.get());
    frame.ip.set(ip);
    thread.tidy();
    frame.ip.set(last.unwrap_or(ip));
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
        let mut op = Some(at.ip.slot().op.get());
        if at.frame.routine().is_watched(at.frame.routine().index_of(at.ip)) {
            at = super::tracing::before(at.ip, at.frame, thread);
            op = thread.stack.chosen.take();
        } else if at.frame.routine().is_counted() {
            super::profile::count(at, thread);
        }
        at = op.map_or(at, |op| op.step(at, thread));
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
        None => match I::OP.fallback() {
            Some(fallback) => fallback.step(At { ip, frame }, thread),
            None => run_generic::<I::Generic>(ip, frame, thread),
        },
    }
}
