//! What an instruction is given, and what it gives back.
//!
//! A handler builds a [`Cx`] from constants, so after inlining only the parts that the instruction uses remain.

use super::frame::{Frame, Register, Then};
use super::routine::{Ip, MARKED, Slot};
use crate::types::Str;
use crate::value::Word;
use crate::{Obj, Thread, Value};
use pyvm_opcodes::{Access, NEGATED, Opcode, Role};

/// Stands for an operand's access where the handler is not specialized on it.
pub const DYNAMIC: u8 = 3;

/// A place in a running program.
#[derive(Clone, Copy)]
pub struct At {
    pub ip: Ip,
    pub frame: Frame,
}

impl At {
    /// Where a frame that has called or is suspended left off.
    #[inline(always)]
    pub fn saved_in(frame: Frame) -> At {
        At { ip: frame.ip.get(), frame }
    }

    #[inline(always)]
    pub fn next(self) -> At {
        At { ip: self.ip.next(), ..self }
    }
}

/// References that an instruction is done with. Unused places hold a word that owns nothing.
pub type Spent = [Word; 3];
pub const NOTHING: Spent = [Word::VACANT; 3];

/// Where execution goes after an instruction.
#[must_use]
pub enum Flow {
    Go(At, Spent),
    /// As `Go`, from an inline instruction that may have freed something itself.
    GoAfterFreeing(At, Spent),
    /// To the target of the instruction at this place if the flag is set, and otherwise to the next one.
    Branch(At, bool, Spent),
    /// Out of the loop, with a result that the receiver owns.
    Exit(Word),
}

impl From<At> for Flow {
    #[inline(always)]
    fn from(at: At) -> Flow {
        Flow::Go(at, NOTHING)
    }
}

#[inline(always)]
pub fn release(spent: Spent) {
    // SAFETY: spent words are owned.
    unsafe {
        drop(Value::from_word(spent[0]));
        drop(Value::from_word(spent[1]));
        drop(Value::from_word(spent[2]));
    }
}

impl Flow {
    #[inline(always)]
    pub fn after_freeing(self) -> Flow {
        match self {
            Flow::Go(at, spent) => Flow::GoAfterFreeing(at, spent),
            other => other,
        }
    }

    /// Carries the flow out, for code that may call.
    #[inline(always)]
    pub fn settle(self, thread: &mut Thread) -> At {
        let (at, spent) = match self {
            Flow::Go(at, spent) | Flow::GoAfterFreeing(at, spent) => (at, spent),
            Flow::Branch(at, taken, spent) => {
                (At { ip: if taken { at.ip.target() } else { at.ip.next() }, ..at }, spent)
            }
            // SAFETY: the result is owned.
            Flow::Exit(result) => return super::dispatch::exit_with(thread, Some(unsafe { Value::from_word(result) })),
        };
        release(spent);
        at
    }
}

/// One field of an instruction. A source or a place reads as its value.
#[derive(Clone, Copy)]
pub struct Operand {
    frame: Frame,
    pub index: usize,
    word: Word,
    taken: bool,
    /// See [`MARKED`].
    pub marked: bool,
}

impl Operand {
    #[inline(always)]
    fn new(frame: Frame, role: Role, index: usize, access: u8) -> Operand {
        let word = match role {
            // SAFETY: constant operands are verified.
            Role::Source if access == Access::Constant as u8 => unsafe { *frame.constants.add(index) },
            Role::Source | Role::Place => frame.register(index).word(),
            _ => Word::VACANT,
        };
        Operand {
            frame,
            index,
            word,
            taken: matches!(role, Role::Source) && access == Access::Take as u8,
            marked: access == MARKED,
        }
    }

    #[inline(always)]
    pub fn register<'a>(&self) -> &'a Register {
        self.frame.register(self.index)
    }

    #[inline(always)]
    pub fn registers<'a>(&self, count: usize) -> &'a [Register] {
        self.frame.registers(self.index, count)
    }

    /// The first `count` values of a run.
    #[inline(always)]
    pub fn values<'a>(&self, count: usize) -> &'a [Value] {
        Register::as_values(self.registers(count))
    }

    #[inline(always)]
    pub fn is_taken(&self) -> bool {
        self.taken
    }

    /// A source's value: moved out if it is taken, and otherwise counted again.
    #[inline(always)]
    pub fn own(&mut self) -> Value {
        // SAFETY: a taken source's reference is the instruction's to pass on.
        if self.taken { unsafe { Value::from_word(self.spend()) } } else { Value::clone(self) }
    }

    /// Vacates a taken source, and returns its reference.
    #[inline(always)]
    fn spend(&mut self) -> Word {
        if !std::mem::take(&mut self.taken) {
            return Word::VACANT;
        }
        self.register().swap(Word::VACANT);
        self.word
    }

    /// Writes a destination, and returns the reference that it held.
    #[inline(always)]
    pub fn write(&self, value: Value) -> Word {
        let old = self.register().swap(value.into_word());
        if self.marked { Word::VACANT } else { old }
    }
}

impl std::ops::Deref for Operand {
    type Target = Value;

    #[inline(always)]
    fn deref(&self) -> &Value {
        // SAFETY: a register or the constants hold the value. A local that `f_locals` overwrites is kept alive.
        unsafe { Value::view(&self.word) }
    }
}

/// The instruction being executed.
#[derive(Clone, Copy)]
pub struct Cx {
    pub at: At,
    pub a: Operand,
    pub b: Operand,
    pub c: Operand,
}

impl Cx {
    #[inline(always)]
    pub fn new(at: At, roles: [Role; 3], accesses: [u8; 3]) -> Cx {
        let slot = at.ip.slot();
        let access = |field: usize| {
            if accesses[field] == DYNAMIC { slot.accesses.get() >> (2 * field) & 3 } else { accesses[field] }
        };
        Cx {
            at,
            a: Operand::new(at.frame, roles[0], slot.a.into(), access(0)),
            b: Operand::new(at.frame, roles[1], slot.b.into(), access(1)),
            c: Operand::new(at.frame, roles[2], slot.c as usize, access(2)),
        }
    }

    /// The instruction at `at`, which is of this family.
    #[inline(always)]
    pub fn of(at: At, family: Opcode) -> Cx {
        Cx::new(at, family.roles(), [DYNAMIC; 3])
    }

    #[inline(always)]
    pub fn slot<'a>(&self) -> &'a Slot {
        self.at.ip.slot()
    }

    #[inline(always)]
    pub fn x(&self) -> u8 {
        self.slot().x
    }

    /// Whether the test is for the opposite of what the opcode says.
    #[inline(always)]
    pub fn is_negated(&self) -> bool {
        self.x() & NEGATED != 0
    }

    /// The name that `c` refers to.
    #[inline(always)]
    pub fn name<'a>(&self) -> &'a Obj<Str> {
        self.at.frame.routine().name(self.c.index as u32)
    }

    /// The constant that `c` refers to.
    #[inline(always)]
    pub fn constant<'a>(&self) -> &'a Value {
        // SAFETY: constant operands are verified.
        unsafe { Value::view(&*self.at.frame.constants.add(self.c.index)) }
    }

    /// Ends the instruction, which has no result.
    #[inline(always)]
    pub fn done(mut self) -> Flow {
        Flow::Go(self.at.next(), [self.a.spend(), self.b.spend(), self.c.spend()])
    }

    /// As [`done`](Self::done), for an instruction that has passed on `a` in exchange for `displaced`.
    #[inline(always)]
    pub fn done_with(mut self, displaced: Option<Value>) -> Flow {
        Flow::Go(self.at.next(), [displaced.map_or(Word::VACANT, Value::into_word), self.b.spend(), self.c.spend()])
    }

    /// Ends the instruction with its result in `a`.
    #[inline(always)]
    pub fn store(mut self, result: impl Into<Value>) -> Flow {
        let (b, c) = (self.b.spend(), self.c.spend());
        Flow::Go(self.at.next(), [b, c, self.a.write(result.into())])
    }

    /// As [`store`](Self::store), for a word that the instruction owns.
    #[inline(always)]
    pub fn store_word(self, result: Word) -> Flow {
        // SAFETY: the word is owned.
        self.store(unsafe { Value::from_word(result) })
    }

    /// As [`store`](Self::store), after releasing the `count` values of the run.
    #[inline(always)]
    pub fn store_after_run(self, count: usize, result: impl Into<Value>) -> Flow {
        self.b.registers(count).iter().for_each(|register| drop(register.take()));
        self.store(result)
    }

    /// Ends a method lookup. With no receiver, the first temporary is marked and the callable goes in the second.
    #[inline(always)]
    pub fn store_method(mut self, callable: Value, receiver: Option<Value>) -> Flow {
        let spent = self.b.spend();
        let (first, second) = match receiver {
            Some(receiver) => (callable.into_word(), receiver.into_word()),
            None => (Word::UNBOUND, callable.into_word()),
        };
        self.a.register().swap(first);
        self.at.frame.register(self.a.index + 1).swap(second);
        Flow::Go(self.at.next(), [spent, Word::VACANT, Word::VACANT])
    }

    #[inline(always)]
    pub fn branch(mut self, taken: bool) -> Flow {
        Flow::Branch(self.at, taken, [self.a.spend(), self.b.spend(), Word::VACANT])
    }

    /// Ends a `FOR_ITER` that has an item.
    #[inline(always)]
    pub fn loop_with(self, item: Value) -> Flow {
        Flow::Go(At { ip: self.at.ip.target(), ..self.at }, [self.a.write(item), Word::VACANT, Word::VACANT])
    }

    /// Ends a `FOR_ITER` that has none.
    #[inline(always)]
    pub fn end_loop(self) -> Flow {
        Flow::Go(self.at.next(), [self.b.register().take().into_word(), Word::VACANT, Word::VACANT])
    }

    /// Goes into `callee`, whose arguments are in place. Taken sources stay where they are if it is to operate.
    #[inline(always)]
    pub fn enter(self, thread: &mut Thread, callee: Frame, then: Then) -> Flow {
        self.enter_at(thread, At { ip: callee.routine().entry.start, frame: callee }, then)
    }

    /// As [`enter`](Self::enter), given the callee's first instruction.
    #[inline(always)]
    pub fn enter_at(mut self, thread: &mut Thread, start: At, then: Then) -> Flow {
        self.at.frame.ip.set(self.at.ip);
        thread.stack.link(start.frame, Some(self.at.frame));
        Flow::Go(start, if then == Then::Operate { NOTHING } else { [self.a.spend(), self.b.spend(), self.c.spend()] })
    }
}
