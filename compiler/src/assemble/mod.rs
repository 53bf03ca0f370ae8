//! Collects the instructions and tables of one code object.
//!
//! It follows control flow as instructions arrive, and so drops those that cannot be reached and knows which locals
//! are surely bound. One pass is enough, because a loop or a handler starts from what was bound on entry, less
//! whatever its statement deletes anywhere.

mod bound;
mod flow;

use crate::constant::Value;
use bound::Bound;
use pyvm_opcodes::{Access, CodeBody, Constant, Field, Instruction, Local, LocalKind, Opcode, Position, Role};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

/// A register. It is wider than an instruction's, so that too many are noticed once, at the end.
pub type Register = u32;

/// The contents of an instruction's field. A plain number is a borrowed register, or whatever else the role says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Operand {
    pub access: Access,
    pub index: u32,
}

impl From<u32> for Operand {
    fn from(index: u32) -> Self {
        Self { access: Access::Borrow, index }
    }
}

impl Operand {
    pub fn is_taken(self) -> bool {
        self.access == Access::Take
    }

    /// The same value, for a use that is not the last.
    pub fn borrowed(self) -> Self {
        if self.is_taken() { self.index.into() } else { self }
    }
}

pub fn take(index: Register) -> Operand {
    Operand { access: Access::Take, index }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Handler(u32);

#[derive(Default)]
struct LabelState {
    /// The instruction that it stands before, once placed.
    index: Option<u32>,
    /// What is bound on all the ways here so far, if there are any.
    bound: Option<Bound>,
}

struct HandlerState {
    label: Label,
    depth: Register,
    is_used: bool,
}

#[derive(Clone, Copy)]
struct Item {
    instruction: Instruction,
    position: Position,
    handler: Option<Handler>,
}

pub struct Assembler<'a> {
    /// Of the instructions to come. Without a line, they continue the line before.
    pub position: Position,
    /// Of the instructions to come.
    pub handler: Option<Handler>,
    /// The first temporary that is not in use.
    pub top: Register,
    register_count: u32,
    locals: &'a [(&'a str, LocalKind)],
    /// `None` where control cannot reach.
    bound: Option<Bound>,
    items: Vec<Item>,
    labels: Vec<LabelState>,
    handlers: Vec<HandlerState>,
    names: Vec<Cow<'a, str>>,
    name_indexes: FxHashMap<&'a str, u32>,
    constants: Vec<Constant<'a>>,
    constant_indexes: FxHashMap<Value<'a>, u32>,
}

impl<'a> Assembler<'a> {
    pub fn new(locals: &'a [(&'a str, LocalKind)]) -> Self {
        Self {
            position: Position::default(),
            handler: None,
            top: locals.len() as Register,
            register_count: locals.len().max(1) as u32,
            locals,
            bound: Some(Bound::default()),
            items: Vec::with_capacity(32),
            labels: Vec::new(),
            handlers: Vec::new(),
            names: Vec::new(),
            name_indexes: FxHashMap::default(),
            constants: Vec::new(),
            constant_indexes: FxHashMap::default(),
        }
    }

    /// The first free temporary, for a result that is used before anything else is allocated.
    pub fn scratch(&mut self) -> Register {
        self.register_count = self.register_count.max(self.top + 1);
        self.top
    }

    pub fn allocate(&mut self) -> Register {
        self.allocate_run(1)
    }

    pub fn allocate_run(&mut self, count: u32) -> Register {
        let first = self.scratch();
        self.top += count;
        self.register_count = self.register_count.max(self.top);
        first
    }

    /// The kind of the local that an operand reads, if it reads one.
    pub fn local_kind(&self, operand: Operand) -> Option<LocalKind> {
        self.locals.get(operand.index as usize).filter(|_| operand.access == Access::Borrow).map(|local| local.1)
    }

    pub fn name(&mut self, name: &'a str) -> u32 {
        *self.name_indexes.entry(name).or_insert_with(|| {
            self.names.push(name.into());
            self.names.len() as u32 - 1
        })
    }

    pub fn constant_index(&mut self, value: Value<'a>) -> u32 {
        *self.constant_indexes.entry(value).or_insert_with(|| {
            self.constants.push(value.to_constant());
            self.constants.len() as u32 - 1
        })
    }

    pub fn code_index(&mut self, image: Vec<u8>) -> u32 {
        self.constants.push(Constant::Code(image.into()));
        self.constants.len() as u32 - 1
    }

    #[inline]
    pub fn emit(&mut self, opcode: Opcode, a: impl Into<Operand>, b: impl Into<Operand>, c: impl Into<Operand>) {
        self.push(opcode, 0, a.into(), b.into(), c.into());
    }

    #[inline]
    pub fn emit_with(
        &mut self,
        opcode: Opcode,
        x: u8,
        a: impl Into<Operand>,
        b: impl Into<Operand>,
        c: impl Into<Operand>,
    ) {
        self.push(opcode, x, a.into(), b.into(), c.into());
    }

    fn push(&mut self, opcode: Opcode, x: u8, a: Operand, b: Operand, c: Operand) {
        let Some(bound) = &mut self.bound else { return };
        let accesses = a.access as u8 | (b.access as u8) << 2 | (c.access as u8) << 4;
        let instruction = Instruction { opcode, x, accesses, a: a.index as u16, b: b.index as u16, c: c.index };
        let is_local = |register: Register| (register as usize) < self.locals.len();
        if is_local(a.index) {
            match (opcode, opcode.roles()[0]) {
                (Opcode::FOR_ITER, _) => {}
                (Opcode::CLEAR, _) => bound.remove(a.index),
                (Opcode::CHECK_BOUND, _) | (_, Role::Dest) => bound.insert(a.index),
                (_, Role::Dests) => (0..instruction.width(Field::A)).for_each(|offset| bound.insert(a.index + offset)),
                _ => {}
            }
        }
        if opcode == Opcode::UNPACK_PAIR && is_local(b.index) {
            bound.insert(b.index);
        }
        if let Some(Handler(handler)) = self.handler {
            self.handlers[handler as usize].is_used = true;
        }
        self.items.push(Item { instruction, position: self.position, handler: self.handler });
        if !opcode.falls_through() {
            self.bound = None;
        }
    }

    pub fn instruction_count(&self) -> usize {
        self.items.len()
    }

    pub fn is_reachable(&self) -> bool {
        self.bound.is_some()
    }

    pub fn is_bound(&self, local: Register) -> bool {
        self.bound.as_ref().is_none_or(|bound| bound.contains(local))
    }

    pub fn set_bound(&mut self, local: Register) {
        self.bound.iter_mut().for_each(|bound| bound.insert(local));
    }

    /// Stops relying on these locals being bound.
    pub fn forget(&mut self, locals: impl Iterator<Item = Register>) {
        if let Some(bound) = &mut self.bound {
            locals.for_each(|local| bound.remove(local));
        }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(LabelState::default());
        Label(self.labels.len() as u32 - 1)
    }

    /// Notes that control can get from here to a label that is not yet placed.
    pub fn reach(&mut self, label: Label) {
        let state = &mut self.labels[label.0 as usize];
        match (&mut state.bound, &self.bound) {
            (Some(there), Some(here)) => there.intersect(here),
            (there @ None, Some(here)) if state.index.is_none() => *there = Some(here.clone()),
            _ => {}
        }
    }

    pub fn place(&mut self, label: Label) {
        let state = &mut self.labels[label.0 as usize];
        state.index = Some(self.items.len() as u32);
        match (&mut self.bound, state.bound.take()) {
            (Some(here), Some(there)) => here.intersect(&there),
            (here @ None, there) => *here = there,
            (Some(_), None) => {}
        }
    }

    pub fn jump(&mut self, label: Label) {
        self.jump_if(Opcode::JUMP, 0, 0, 0, label);
    }

    /// A jump that no source stands for.
    pub fn jump_quietly(&mut self, label: Label) {
        self.position = Position::default();
        self.jump(label);
    }

    pub fn jump_if(&mut self, opcode: Opcode, x: u8, a: impl Into<Operand>, b: impl Into<Operand>, label: Label) {
        self.reach(label);
        self.emit_with(opcode, x, a, b, label.0);
    }

    /// A handler that keeps the temporaries now in use, for code that may unbind the locals `deleted`.
    pub fn new_handler(&mut self, deleted: impl Iterator<Item = Register>) -> Handler {
        let (label, depth) = (self.label(), self.scratch());
        self.reach(label);
        if let Some(bound) = &mut self.labels[label.0 as usize].bound {
            deleted.for_each(|local| bound.remove(local));
        }
        self.handlers.push(HandlerState { label, depth, is_used: false });
        Handler(self.handlers.len() as u32 - 1)
    }

    /// Starts a handler's code, which nothing may fall into. Gives the temporary that holds the exception.
    pub fn place_handler(&mut self, handler: Handler) -> Register {
        let HandlerState { label, depth, is_used } = self.handlers[handler.0 as usize];
        if !is_used {
            self.labels[label.0 as usize].bound = None;
        }
        self.place(label);
        self.position = Position::default();
        self.top = depth;
        self.allocate()
    }

    /// The finished code, unless it needs too many registers.
    pub fn finish(mut self, first_line: u32) -> Option<CodeBody<'a>> {
        let register_count = u16::try_from(self.register_count).ok()?;
        let index_of = |label: u32| self.labels[label as usize].index.unwrap_or(0);
        for item in self.items.iter_mut().filter(|item| item.instruction.opcode.jumps()) {
            item.instruction.c = index_of(item.instruction.c);
        }
        let entries = self.handlers.iter().map(|handler| flow::Entry {
            target: handler.is_used.then(|| index_of(handler.label.0)),
            depth: handler.depth as u16,
        });
        let mut flow = flow::Flow { items: self.items, entries: entries.collect() };
        flow.optimize(first_line);
        Some(CodeBody {
            locals: self.locals.iter().map(|&(name, kind)| Local { name: name.into(), kind }).collect(),
            register_count,
            names: self.names,
            constants: self.constants,
            instructions: flow.items.iter().map(|item| item.instruction).collect(),
            handlers: flow.exception_table(),
            positions: Position::encode_all(flow.items.iter().map(|item| item.position)).into(),
        })
    }
}
