//! Quickening: rewriting a warm site, in place, to the typed instruction that suits its operands.
//!
//! A site's countdown runs whenever its generic form does, which is while it warms up and after each miss. At zero
//! the site is specialized for the operands at hand, and the next countdown is twice as long.

pub mod attributes;
mod calls;
mod operators;
mod shortcuts;
mod variables;

use super::context::{Cx, Words};
use super::flow::At;
use super::table::Op;
use crate::{Thread, Type, Value};
use pyvm_opcodes::{Intrinsic, Opcode};
use std::cell::{Cell, OnceCell};

/// Why a site was left generic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// No typed instruction takes operands of these types.
    OperandTypes,
    /// The class or dict cannot be given a version to guard on.
    NoVersion,
    /// The name or attribute is not there.
    Missing,
    /// The globals, built-ins or namespace are not the plain dicts of a module.
    CustomNamespace,
    /// The class's `__getattribute__` or `__setattr__` cannot be entered directly.
    CustomAccess,
    /// The attribute is a descriptor that must be called.
    Descriptor,
    /// Instances differ in size, so their attributes have no fixed place.
    VariableSize,
    /// The callable is not a function, a method, a native function or a plain class.
    Callable,
    /// The function has `*` or `**` parameters, or the arguments do not fit it.
    Signature,
}

type Choice = Result<Op, Refusal>;

/// What the specializer remembers of a site.
#[derive(Default)]
pub struct Site {
    attempts: Cell<u8>,
    pub refusal: Cell<Option<Refusal>>,
    table: OnceCell<Box<attributes::Table>>,

    /// Some bits of the address of the one class met so far: zero for none, and `SEVERAL` for more.
    class: Cell<u32>,
}

/// The version of no class.
const NO_CLASS: u32 = u32::MAX;
const SEVERAL: u32 = 1;

impl Site {
    /// Notes that the site has met `class`, and says whether it has met others. A class with a new version is not another.
    fn meets_several(&self, class: &Type) -> bool {
        let address = std::ptr::from_ref(class).addr() as u32;
        self.class.update(|known| if known == 0 || known == address { address } else { SEVERAL });
        self.class.get() == SEVERAL
    }
}

#[inline(always)]
pub const fn is_adaptive(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        LOAD_GLOBAL
            | STORE_GLOBAL
            | LOAD_NAME
            | STORE_NAME
            | LOAD_ATTR
            | STORE_ATTR
            | LOAD_METHOD
            | LOAD_SUPER_METHOD
            | BINARY_OP
            | COMPARE_OP
            | JUMP_IF_COMPARE
            | JUMP_IF_TRUE
            | LOAD_SUBSCR
            | STORE_SUBSCR
            | FOR_ITER
            | BUILD_SLICE
            | BUILD_TUPLE
            | JUMP_IF_CONTAINS
            | CALL_INTRINSIC
            | CALL
            | CALL_METHOD
            | CALL_KW
            | CALL_METHOD_KW
            | YIELD_VALUE
            | GET_ITER
            | GET_YIELD_FROM_ITER
            | MAKE_FUNCTION
            | FORMAT_VALUE
            | LOAD_SPECIAL
    )
}

/// Specializes the instruction at `at`, which is about to run.
#[cold]
#[inline(never)]
pub fn site(thread: &Thread, at: At) {
    let (slot, routine) = (at.ip.slot(), at.frame.routine());
    let counters = routine.counters.borrow();
    let Some(counter) = counters.as_ref().map(|counters| &counters.sites[routine.index_of(at.ip)]) else {
        return rewrite(thread, at);
    };
    counter.note_generic_run(at);
    match counter.countdown.get() {
        0 => {
            rewrite(thread, at);
            counter.countdown.set(slot.countdown.replace(0));
            counter.handler.set(slot.own_handler());
        }
        left => counter.countdown.set(left - 1),
    }
}

fn rewrite(thread: &Thread, at: At) {
    let (slot, routine) = (at.ip.slot(), at.frame.routine());
    let Some(warm_up) = thread.vm().options.warm_up else { return slot.countdown.set(u8::MAX) };
    let index = routine.index_of(at.ip);
    let (site, accesses) = (routine.site(index), slot.accesses.get());
    let opcode = routine.body.instructions[index].opcode;
    let mut words = Words::default();
    let cx = Cx::of(&mut words, at, opcode);
    let attempts = site.attempts.replace(site.attempts.get().saturating_add(1));
    slot.countdown.set((u32::from(warm_up) << attempts.min(8)).min(u8::MAX.into()) as u8);

    let choice = match opcode {
        Opcode::LOAD_GLOBAL | Opcode::STORE_GLOBAL | Opcode::LOAD_NAME | Opcode::STORE_NAME => {
            variables::global(cx, thread, opcode)
        }
        Opcode::LOAD_ATTR | Opcode::STORE_ATTR | Opcode::LOAD_METHOD => attributes::attribute(cx, thread, site, opcode),
        Opcode::LOAD_SUPER_METHOD => attributes::super_method(cx, thread, site),
        Opcode::BINARY_OP => operators::binary(cx, thread, attempts),
        Opcode::COMPARE_OP => operators::comparison(cx, thread),
        Opcode::JUMP_IF_COMPARE => operators::comparing_jump(cx, thread, attempts),
        Opcode::JUMP_IF_TRUE => operators::truth(cx, thread),
        Opcode::LOAD_SUBSCR => operators::load_item(cx, thread),
        Opcode::JUMP_IF_CONTAINS => Ok(operators::membership(cx, thread)),
        Opcode::BUILD_TUPLE if cx.c.index == 2 => Ok(Op::BUILD_PAIR),
        Opcode::BUILD_TUPLE if cx.c.index > 0 => Ok(Op::BUILD_TUPLE_SMALL),
        Opcode::STORE_SUBSCR => operators::store_item(cx, thread),
        Opcode::GET_ITER => operators::iterable(cx, thread, Op::GET_ITER_PY),
        Opcode::GET_YIELD_FROM_ITER => operators::iterable(cx, thread, Op::GET_YIELD_FROM_ITER_PY),
        Opcode::YIELD_VALUE => operators::yielding(cx),
        Opcode::FORMAT_VALUE => operators::formatting(cx),
        Opcode::LOAD_SPECIAL => operators::context_method(cx, thread),
        Opcode::MAKE_FUNCTION => variables::module_name(cx, thread),
        Opcode::BUILD_SLICE => operators::slice(cx, Op::LOAD_SLICE_AT_ONCE, Some(Op::STORE_SLICE_AT_ONCE)),
        Opcode::CALL_INTRINSIC if cx.x() == Intrinsic::Slice as u8 && cx.c.index == 3 => {
            operators::slice(cx, Op::LOAD_STEPPED_AT_ONCE, None)
        }
        Opcode::FOR_ITER => operators::iteration(cx, thread),
        Opcode::CALL | Opcode::CALL_METHOD => calls::positional(cx, thread, attempts),
        Opcode::CALL_KW | Opcode::CALL_METHOD_KW => calls::with_keywords(cx, thread),
        _ => Err(Refusal::OperandTypes),
    };
    site.refusal.set(choice.err());
    // A refusal has changed no cache, so what the site was still serves the operands that it was made for.
    let Ok(op) = choice else { return };
    if (slot.op.replace(op), accesses) == (op, slot.accesses.get()) || routine.observer(index).is_some() {
        return;
    }
    install(thread, routine, index);
}

/// Gives the instruction at `index` the handler for what it has become.
#[cfg_attr(not(threaded), expect(unused_variables))]
pub fn install(thread: &Thread, routine: &super::Routine, index: usize) {
    #[cfg(threaded)]
    {
        use super::fusion::{Heat, install};
        if let Some(runs) =
            thread.vm().options.fuses_after.filter(|_| routine.heat.get() == Heat::Cold && routine.is_specialized())
        {
            install::start_warming(routine, runs);
        }
        install::refresh(routine, index);
    }
    #[cfg(not(threaded))]
    routine.ip_at(index).slot().reset_handler();
}

fn version_of(thread: &Thread, class: &Type) -> Result<u32, Refusal> {
    Some(class.ensure_version(thread)).filter(|&version| version != 0).ok_or(Refusal::NoVersion)
}

/// Fills the site's cache for `op`.
fn remember(cx: Cx, op: Op, version: u32, cache: u64) -> Choice {
    cx.slot().version.set(version);
    cx.slot().cache.set(cache);
    Ok(op)
}

/// Caches an attribute of `class`, which that keeps alive for as long as it has this version.
fn remember_method(cx: Cx, thread: &Thread, op: Op, class: &Type, method: &Value) -> Choice {
    remember(cx, op, version_of(thread, class)?, method.id())
}
