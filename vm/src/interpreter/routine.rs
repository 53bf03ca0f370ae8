//! Threaded code: a code object's instructions, each with its handler and its cache.
#![allow(unsafe_code)]

use super::dispatch::Handler;
use super::frame::Frame;
use super::fusion::Heat;
use super::profile::Counters;
use super::roll::Routines;
use super::specialize::Site;
use super::table::Op;
use super::tracing::{Interest, Listeners};
use crate::types::{Code, Str, code::Body};
use crate::value::Word;
use crate::{Obj, Thread};
use pyvm_opcodes::{Access, CodeFlags, ExceptionHandler, Field, Instruction, NEGATED, Opcode, Role};
use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::{self, NonNull};

/// The access of an operand that is not a source. It marks a destination that is a temporary, a backward jump,
/// a negated test in a spare field, a typed method call that has no receiver, or the keywords of a method call.
pub const MARKED: u8 = 2;

/// Set among the accesses of a call whose result is only cleared.
const DISCARDED: u8 = 1 << 7;

/// One threaded instruction.
#[repr(C)]
pub struct Slot {
    pub handler: Cell<Handler>,
    pub a: u16,
    pub b: u16,
    /// A target is a distance in bytes. A call without keywords has the length of its run here, and a return the
    /// number of locals.
    pub c: u32,
    pub op: Cell<Op>,
    /// For an attribute, a place among the class's shortcuts.
    pub x: Cell<u8>,
    pub accesses: Cell<u8>,
    /// How many more times the generic form runs before the site is specialized, or specialized again.
    pub countdown: Cell<u8>,
    pub version: Cell<u32>,
    pub cache: Cell<u64>,
}

impl Slot {
    /// Whether the next instruction only clears this one's result.
    #[inline(always)]
    pub fn is_discarded(&self) -> bool {
        self.accesses.get() & DISCARDED != 0
    }

    /// The handler for this instruction alone.
    pub fn own_handler(&self) -> Handler {
        self.op.get().handler(self.accesses.get())
    }

    pub fn reset_handler(&self) {
        self.handler.set(self.own_handler());
    }

    pub fn mark(&self, field: Field, marked: bool) {
        let shift = 2 * field as u8;
        self.accesses.set(self.accesses.get() & !(3 << shift) | if marked { MARKED << shift } else { 0 });
    }
}

/// The address of a slot in a routine that some frame keeps alive.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Ip(NonNull<Slot>);

impl Ip {
    pub const fn new(slot: &Slot) -> Ip {
        Ip(NonNull::from_ref(slot))
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.addr().get()
    }

    #[inline(always)]
    pub fn slot<'a>(self) -> &'a Slot {
        // SAFETY: the routine is alive, and verified code does not run off its end.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn next(self) -> Ip {
        // SAFETY: at worst this is the end of the slots, which verified code does not reach.
        Ip(unsafe { self.0.add(1) })
    }

    /// Where this jump goes.
    #[inline(always)]
    pub fn target(self) -> Ip {
        // SAFETY: targets are verified, and linking made this one a distance.
        Ip(unsafe { self.0.byte_offset(self.slot().c as i32 as isize) })
    }
}

/// What a call reads first is in front.
#[repr(C)]
pub struct Entry {
    /// The number of parameters if all are positional, and otherwise one that no call has.
    pub plain_parameters: u32,
    pub register_count: u32,
    pub local_count: u32,
    /// In bytes.
    pub frame_size: u32,
    /// Identifies the routine to the caches of keyword calls. Zero if identifiers have run out.
    pub id: u32,
    pub start: Ip,
    pub constants: *const Word,
}

#[repr(C)]
pub struct Routine {
    pub entry: Entry,
    /// What a call makes, if the code is a generator's or the like.
    pub(crate) generators: crate::types::generator::Mould,
    code: *const Code,
    pub body: Body,
    slots: Box<[Slot]>,
    /// What the specializer remembers of each slot. Allocated when it first runs here.
    sites: OnceCell<Box<[Site]>>,
    pub(super) counters: RefCell<Option<Counters>>,
    pub(super) heat: Cell<Heat>,
    pub(super) interest: Cell<Interest>,
    listeners: OnceCell<Box<Listeners>>,
    /// The line of each instruction, or zero. Decoded when one is first asked for.
    lines: OnceCell<Box<[u32]>>,
    list: &'static Routines,
    /// Where it is in that.
    pub(super) place: Cell<usize>,
}

impl Drop for Routine {
    fn drop(&mut self) {
        self.list.remove(self);
    }
}

#[repr(transparent)]
struct Unlinked(Entry);

// SAFETY: it is never written, and its pointers are never followed.
unsafe impl Sync for Unlinked {}

static UNLINKED: Unlinked = Unlinked(Entry {
    plain_parameters: u32::MAX,
    register_count: 0,
    local_count: 0,
    frame_size: 0,
    id: u32::MAX,
    start: Ip(NonNull::dangling()),
    constants: ptr::null(),
});

impl Routine {
    /// Stands for the routine of a function that has not run. Only its [`Entry`] may be read.
    pub const UNLINKED: *const Routine = (&raw const UNLINKED).cast();

    /// `code` lies in an object, which is to own the result.
    pub fn link(thread: &Thread, code: &Code, body: Body) -> Box<Routine> {
        let warm_up = thread.vm().options.warm_up.unwrap_or(u8::MAX);
        let local_count = body.local_names.len() as u32;
        let thread_one = |(index, instruction)| {
            thread_instruction(index, instruction, &body, warm_up, first_op(instruction, code, &body))
        };
        let slots: Box<[Slot]> = body.instructions.iter().enumerate().map(thread_one).collect();
        let is_plain =
            code.keyword_only_count == 0 && !code.flags.intersects(CodeFlags::VARARGS | CodeFlags::VAR_KEYWORDS);
        // A function's first `NOP` is there only to hold its first line.
        let has_heading = code.flags.contains(CodeFlags::OPTIMIZED)
            && matches!(&*body.instructions, [Instruction { opcode: Opcode::NOP, .. }, _, ..])
            && body.positions().next().is_some_and(|position| position.line == code.first_line);
        let register_count = usize::from(body.register_count).max(Frame::LEAST_REGISTERS);
        let entry = Entry {
            plain_parameters: if is_plain { code.arg_count.into() } else { u32::MAX },
            register_count: register_count as u32,
            local_count,
            frame_size: ((Frame::HEADER_WORDS + register_count) * size_of::<Word>()) as u32,
            id: thread.vm().fresh_version(),
            start: Ip(NonNull::from(&slots[usize::from(has_heading)..]).cast()),
            constants: body.constants.as_ptr().cast(),
        };
        let routine = Box::new(Routine {
            generators: crate::types::generator::Mould::new(code.flags, entry.frame_size as usize),
            entry,
            code,
            body,
            slots,
            sites: OnceCell::new(),
            counters: RefCell::new(None),
            heat: Cell::new(Heat::Cold),
            interest: Cell::new(0),
            listeners: OnceCell::new(),
            lines: OnceCell::new(),
            list: &thread.vm().routines,
            place: Cell::new(0),
        });
        routine.list.add(thread, &routine);
        super::profile::enroll(thread, &routine);
        routine
    }

    pub(super) fn slots(&self) -> &[Slot] {
        &self.slots
    }

    pub(super) fn site(&self, index: usize) -> &Site {
        &self.sites.get_or_init(|| self.slots.iter().map(|_| Site::default()).collect())[index]
    }

    /// Whether the specializer has run here.
    #[cfg(threaded)]
    pub(super) fn is_specialized(&self) -> bool {
        self.sites.get().is_some()
    }

    pub(super) fn refusal(&self, index: usize) -> Option<super::Refusal> {
        self.sites.get()?[index].refusal.get()
    }

    pub(super) fn is_counted(&self) -> bool {
        self.counters.borrow().is_some()
    }

    pub(super) fn listeners(&self) -> &Listeners {
        self.listeners.get_or_init(Box::default)
    }

    pub(super) fn existing_listeners(&self) -> Option<&Listeners> {
        self.listeners.get().map(|listeners| &**listeners)
    }

    /// The handler that the instruction at `index` has while it is watched or counted.
    pub(super) fn observer(&self, index: usize) -> Option<Handler> {
        let counting = || self.is_counted().then_some(super::dispatch::COUNTING_HANDLER);
        self.is_watched(index).then_some(super::dispatch::TRACING_HANDLER).or_else(counting)
    }

    /// Gives the instruction at `index` its observer, or else its own handler.
    pub(super) fn reset_handler(&self, thread: &Thread, index: usize) {
        match self.observer(index) {
            Some(observer) => self.slots[index].handler.set(observer),
            None => super::specialize::install(thread, self, index),
        }
    }

    pub(super) fn reset_handlers(&self, thread: &Thread) {
        self.heat.set(Heat::Cold);
        (0..self.slots.len()).for_each(|index| self.reset_handler(thread, index));
    }

    #[inline(always)]
    pub fn code(&self) -> &Code {
        // SAFETY: the code owns this routine.
        unsafe { &*self.code }
    }

    #[inline(always)]
    pub fn code_object(&self) -> Obj<Code> {
        // SAFETY: the code lies in an object.
        unsafe { Obj::from_payload(self.code()) }
    }

    #[inline(always)]
    pub fn name(&self, index: u32) -> &Obj<Str> {
        // SAFETY: name operands are verified.
        unsafe { self.body.names.get_unchecked(index as usize) }
    }

    #[inline(always)]
    pub fn index_of(&self, ip: Ip) -> usize {
        (ip.address() - self.slots.as_ptr().addr()) / size_of::<Slot>()
    }

    pub fn ip_at(&self, index: usize) -> Ip {
        assert!(index < self.slots.len());
        // SAFETY: just checked.
        Ip(unsafe { NonNull::from(&*self.slots).cast::<Slot>().add(index) })
    }

    pub fn line_of(&self, index: usize) -> Option<u32> {
        let lines = self.lines.get_or_init(|| self.body.positions().map(|position| position.line).collect());
        lines.get(index).copied().filter(|&line| line != 0)
    }

    pub fn handler_for(&self, ip: Ip) -> Option<&ExceptionHandler> {
        let (index, handlers) = (self.index_of(ip) as u32, &self.body.handlers);
        handlers.get(handlers.partition_point(|handler| handler.end <= index)).filter(|handler| handler.start <= index)
    }

    /// What each instruction has become, and why it was last left generic.
    pub fn quickened(&self) -> impl Iterator<Item = (Op, Option<super::Refusal>)> {
        self.slots.iter().enumerate().map(|(index, slot)| (slot.op.get(), self.refusal(index)))
    }
}

/// What an instruction starts as.
fn first_op(instruction: &Instruction, code: &Code, body: &Body) -> Op {
    let &Instruction { opcode, a, c, .. } = instruction;
    match opcode {
        Opcode::RETURN_VALUE if code.flags.intersects(CodeFlags::SUSPENDS) => Op::RETURN_FROM_GENERATOR,
        Opcode::RETURN_VALUE
            if instruction.access(Field::A) == Access::Constant && body.constants[usize::from(a)].is_none() =>
        {
            if *code.name == *"__init__" { Op::RETURN_FROM_INIT } else { Op::RETURN_NONE }
        }
        Opcode::UNPACK_SEQUENCE if usize::from(a) >= body.local_names.len() => Op::UNPACK_SEQUENCE_FRESH,
        Opcode::BUILD_LIST if c == 0 => Op::BUILD_LIST_EMPTY,
        Opcode::BUILD_MAP if c == 0 => Op::BUILD_MAP_EMPTY,
        _ => Op::initial(opcode),
    }
}

/// Which bits of an opcode's accesses belong to the fields of each role.
#[derive(Clone, Copy)]
struct Marks {
    sources: u8,
    dests: u8,
    target: u8,
}

/// Indexed by opcode. Code that runs once spends much of its time in linking, where a branch on each role would miss.
const MARKS: [Marks; Opcode::ALL.len()] = {
    let (mut table, mut index) = ([Marks { sources: 0, dests: 0, target: 0 }; Opcode::ALL.len()], 0);
    while index < 3 * table.len() {
        let (marks, bits) = (&mut table[index / 3], 3 << (2 * (index % 3)));
        match Opcode::ALL[index / 3].roles()[index % 3] {
            Role::Source => marks.sources |= bits,
            Role::Dest => marks.dests |= bits,
            Role::Target => marks.target |= bits,
            _ => {}
        }
        index += 1;
    }
    table
};

fn thread_instruction(index: usize, instruction: &Instruction, body: &Body, warm_up: u8, op: Op) -> Slot {
    let &Instruction { opcode, x, accesses, a, b, c } = instruction;
    let local_count = body.local_names.len() as u32;
    let mut slot = Slot {
        handler: Cell::new(super::dispatch::EXIT_HANDLER),
        a,
        b,
        c,
        op: Cell::new(op),
        x: Cell::new(x),
        accesses: Cell::new(accesses),
        countdown: Cell::new(warm_up),
        version: Cell::new(0),
        cache: Cell::new(0),
    };
    let Marks { sources, dests, target } = MARKS[opcode as usize];
    let mark = |field: Field, applies: bool| (u8::from(applies) * MARKED) << (2 * field as u8);
    let temporaries = Field::ALL.map(|field| mark(field, instruction.field(field) >= local_count));
    let temporaries = temporaries[0] | temporaries[1] | temporaries[2];
    slot.accesses.set(accesses & sources | temporaries & dests | mark(Field::C, c as usize <= index) & target);
    if target != 0 {
        slot.c = c.wrapping_sub(index as u32).wrapping_mul(size_of::<Slot>() as u32);
    }
    if matches!(opcode, Opcode::JUMP_IF_TRUE | Opcode::JUMP_IF_NONE) {
        slot.mark(Field::B, x & NEGATED != 0);
    }
    match opcode {
        Opcode::CALL | Opcode::CALL_METHOD => {
            slot.c = instruction.width(Field::B);
            let clears =
                |next: &Instruction| next.opcode == Opcode::CLEAR && next.a == a && u32::from(a) >= local_count;
            if body.instructions.get(index + 1).is_some_and(clears) {
                slot.accesses.update(|accesses| accesses | DISCARDED);
            }
        }
        Opcode::CALL_METHOD_KW => slot.mark(Field::C, true),
        Opcode::RETURN_VALUE => slot.c = local_count,
        _ => {}
    }
    slot.reset_handler();
    slot
}
