//! Showing each instruction and its operands to the planner of imports, which learns what a module's body does.

use crate::interpreter::context::{Cx, Words};
use crate::interpreter::flow::At;
use crate::interpreter::generic::calls::callable_and_arguments;
use crate::interpreter::operand::Operand;
use crate::prelude::*;
use crate::types::Function;
use crate::value::Word;
use pyvm_opcodes::{Field, Opcode, Role};

/// An instruction that is about to run.
pub struct Step<'a> {
    pub opcode: Opcode,
    pub x: u8,
    /// The values of the fields `a`, `b` and `c`, where those are read.
    pub operands: [Option<&'a Value>; 3],
    pub run: &'a [Value],
    pub name: Option<&'a Obj<Str>>,
    pub function: &'a Obj<Function>,
    /// Where the frame keeps its names, unless that is in its globals or its registers.
    pub namespace: Option<&'a Value>,
    /// Whether the frame starts here.
    pub is_first: bool,
}

#[cold]
pub(super) fn show(thread: &mut Thread, at: At) {
    let Some(planner) = thread.vm().imports.planner() else { return };
    let (routine, function) = (at.frame.routine(), at.frame.function());
    let instruction = &routine.body.instructions[routine.index_of(at.ip)];
    let (roles, mut words) = (instruction.opcode.roles(), Words::default());
    let cx = Cx::of(&mut words, at, instruction.opcode);
    fn read<'a>(role: Role, operand: &'a Operand) -> Option<&'a Value> {
        matches!(role, Role::Source | Role::Place).then(|| &**operand).filter(|value| value.word() != Word::UNBOUND)
    }
    let step = Step {
        opcode: instruction.opcode,
        x: instruction.x,
        operands: [read(roles[0], &cx.a), read(roles[1], &cx.b), read(roles[2], &cx.c)],
        run: if roles[1] == Role::Run { callable_and_arguments(cx, instruction.width(Field::B) as usize) } else { &[] },
        name: (roles[2] == Role::Name).then(|| routine.name(instruction.c)),
        function,
        namespace: function.namespace.as_ref(),
        is_first: at.ip == routine.entry.start,
    };
    planner.observe(thread, &step);
}

impl Thread {
    /// Starts or stops showing every thread's instructions to the planner.
    pub fn observe_instructions(&self, is_on: bool) {
        self.vm().imports.is_observing.set(is_on);
        self.update_tracing();
    }

    /// Whether a debugger, a profiler or an audit hook would miss the events of a module that is put off.
    pub fn has_onlookers(&self) -> bool {
        self.vm().imports.has_audience.get() || self.is_audited()
    }

    /// Runs `action` as if between two instructions: no other thread, signal handler or finalizer comes in, no hook
    /// hears of it, and it has the whole recursion limit and no exception in hand.
    pub fn run_unnoticed<T>(&mut self, action: impl FnOnce(&mut Thread) -> T) -> T {
        let vm = self.vm();
        let (hooks, handled, raising) = (vm.audit_hooks.take(), self.handled.take(), self.exception.take());
        let was_observing = vm.imports.is_observing.replace(false);
        let room = self.stack.recursion_limit.max(1000) - self.stack.depth_left;
        self.stack.depth_left += room;
        let result = self.holding_interrupts(|thread| thread.with_events_held(super::Event::CALL, action));
        self.stack.depth_left -= room;
        vm.imports.is_observing.set(was_observing);
        vm.audit_hooks.replace(hooks);
        self.handled.set(handled);
        if raising.is_some() {
            self.exception.set(raising);
        }
        result
    }
}
