//! What an instruction is given, and the ways in which it can end.
//!
//! A handler builds a [`Cx`] from constants, so after inlining only the parts that the instruction uses remain.
#![allow(unsafe_code)]

use super::flow::{At, Flow, NOTHING};
use super::frame::{Frame, Then};
use super::fusion::{Loan, Loans, MOST_OPERANDS};
use super::operand::{Item, Operand};
use super::routine::Slot;
use crate::types::Str;
use crate::value::Word;
use crate::{Obj, Thread, Value};
use pyvm_opcodes::{Access, Field, NEGATED, Opcode, Role};

/// Stands for an operand's access where the handler is not specialized on it.
pub const DYNAMIC: u8 = 3;

/// Room for the words of an instruction's three fields.
pub struct Words([Word; 3]);

impl Default for Words {
    #[inline(always)]
    fn default() -> Words {
        Words([Word::VACANT; 3])
    }
}

/// The instruction being executed.
#[derive(Clone, Copy)]
pub struct Cx<'w> {
    pub at: At,
    pub a: Operand<'w>,
    pub b: Operand<'w>,
    pub c: Operand<'w>,
    /// For a part of a superinstruction, what it has on loan from the others.
    loans: Option<&'w Loans>,
}

impl<'w> Cx<'w> {
    #[inline(always)]
    pub fn new(words: &'w mut Words, at: At, roles: [Role; 3], accesses: [u8; 3]) -> Cx<'w> {
        Cx::with_loans(words, at, roles, accesses, None)
    }

    /// As [`new`](Self::new), for an instruction that may be a part of a superinstruction.
    #[inline(always)]
    pub fn with_loans(
        Words([a, b, c]): &'w mut Words,
        at: At,
        roles: [Role; 3],
        accesses: [u8; 3],
        loans: Option<&'w Loans>,
    ) -> Cx<'w> {
        let slot = at.ip.slot();
        macro_rules! operand {
            ($field:literal, $index:expr) => {{
                let (bits, shift) =
                    if accesses[$field] == DYNAMIC { (slot.accesses.get(), 2 * $field) } else { (accesses[$field], 0) };
                // The loans of an instruction that has a run are for its items.
                let loan = match loans {
                    Some(loans) if !matches!(roles[1], Role::Run) => loans.operands[$field],
                    _ => None,
                };
                Item::new(at.frame, roles[$field], $index as usize, bits, shift).on_loan(loan)
            }};
        }
        Cx {
            at,
            a: operand!(0, slot.a).kept_in(a),
            b: operand!(1, slot.b).kept_in(b),
            c: operand!(2, slot.c).kept_in(c),
            loans,
        }
    }

    /// Whether the result goes to a later part of a superinstruction, rather than into `a`.
    #[inline(always)]
    fn lends(&self) -> bool {
        matches!(self.loans, Some(Loans { lends: true, .. }))
    }

    /// The length of the run, for an instruction that has it in `c`.
    #[inline(always)]
    pub fn width(&self) -> usize {
        match self.loans {
            Some(&Loans { width, .. }) if width != 0 => width,
            _ => self.c.index,
        }
    }

    /// An item of the run, as a source.
    #[inline(always)]
    pub fn item(&self, position: usize) -> Item {
        let item = Item::new(self.at.frame, Role::Source, self.b.index + position, Access::Take as u8, 0);
        match self.loans {
            Some(loans) if loans.width != 0 => item.on_loan(loans.operands[position]),
            _ => item,
        }
    }

    /// Hands `action` each item of the run from `first` up to `width`, and its number counted from there.
    #[inline(always)]
    pub fn move_items(&self, first: usize, width: usize, mut action: impl FnMut(usize, Value)) {
        if matches!(self.loans, Some(Loans { width: 1.., .. })) {
            // Spelled out, so that each loan is found at compile time.
            macro_rules! each {
                ($($position:literal)+) => {
                    const _: () = assert!([$($position),+].len() == MOST_OPERANDS);
                    $(if first <= $position && $position < width { action($position - first, self.item($position).own()) })+
                };
            }
            each!(0usize 1usize 2usize 3usize 4usize 5usize);
        } else {
            let mut position = first;
            while position < width {
                action(position - first, self.item(position).own());
                position += 1;
                super::dispatch::keep_apart();
            }
        }
    }

    /// Puts the items that are on loan into the run, which then owns them all.
    #[inline(always)]
    pub fn fill_run(&self) {
        let Some(loans) = self.loans else { return };
        macro_rules! each { ($($position:literal)+) => { $(if $position < loans.width && loans.operands[$position].is_some() {
        self.at.frame.register(self.b.index + $position).init(self.item($position).own());
    })+ }; }
        each!(0usize 1usize 2usize 3usize 4usize 5usize);
    }

    /// Whether `a` or `b` is a float on loan, which unlike an unboxed one may be a NaN.
    #[inline(always)]
    pub fn has_float_on_loan(&self) -> bool {
        matches!(self.loans, Some(Loans { operands: [Some(Loan::Float(_)), ..] | [_, Some(Loan::Float(_)), ..], .. }))
    }

    /// The source in `field`, if it is an unboxed float or one on loan.
    #[inline(always)]
    pub fn float(&self, field: Field) -> Option<f64> {
        if let Some(loans) = self.loans
            && let Some(Loan::Float(float)) = loans.operands[field as usize]
        {
            return Some(float);
        }
        [self.a, self.b, self.c][field as usize].word().float()
    }

    /// The instruction at `at`, which is of this family.
    #[inline(always)]
    pub fn of(words: &'w mut Words, at: At, family: Opcode) -> Cx<'w> {
        Cx::new(words, at, family.roles(), [DYNAMIC; 3])
    }

    #[inline(always)]
    pub fn slot<'a>(&self) -> &'a Slot {
        self.at.ip.slot()
    }

    #[inline(always)]
    pub fn x(&self) -> u8 {
        self.slot().x.get()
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
        Flow::Next(self.at.next(), [self.c.spend(), self.b.spend(), self.a.spend()])
    }

    /// As [`done`](Self::done), for an instruction that has passed on `a` in exchange for `displaced`.
    #[inline(always)]
    pub fn done_with(mut self, displaced: Option<Value>) -> Flow {
        Flow::Next(self.at.next(), [displaced.map_or(Word::VACANT, Value::into_word), self.c.spend(), self.b.spend()])
    }

    /// Ends the instruction with its result in `a`. If the instruction is one that can lend, the result owns nothing.
    #[inline(always)]
    pub fn store(mut self, result: impl Into<Value>) -> Flow {
        if self.lends() {
            return Flow::Lend([Loan::Word(result.into().into_word()); 2]);
        }
        let (b, c) = (self.b.spend(), self.c.spend());
        Flow::Next(self.at.next(), [b, c, self.a.write(result.into())])
    }

    /// As [`store`](Self::store), for a value that something else holds.
    #[inline(always)]
    pub fn store_copy(mut self, result: &Value) -> Flow {
        if self.lends() {
            return Flow::Lend([Loan::Word(result.word()); 2]);
        }
        let (displaced, result) = (self.displaced(), result.clone());
        let (b, c) = (self.b.spend(), self.c.spend());
        self.a.register().init(result);
        Flow::Next(self.at.next(), [b, c, displaced])
    }

    /// The reference that a result in `a` will displace. A read that follows the change of a count may have to wait for that
    /// count's address, so this is best read first.
    #[inline(always)]
    pub fn displaced(&self) -> Word {
        if self.a.marked { Word::VACANT } else { self.a.register().word() }
    }

    /// As [`store`](Self::store). A float that needs a box is a miss.
    #[inline(always)]
    pub fn store_float(self, result: f64) -> Option<Flow> {
        Some(if self.lends() {
            Flow::Lend([Loan::Float(result); 2])
        } else {
            self.store_word(Word::from_float(result)?)
        })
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
        self.b.registers(count).iter().rev().for_each(|register| drop(register.take()));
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
        Flow::Next(self.at.next(), [spent, Word::VACANT, Word::VACANT])
    }

    /// As [`store_method`](Self::store_method), for a callable that something else holds and that takes `b`.
    #[inline(always)]
    pub fn bind_method(mut self, callable: &Value) -> Flow {
        if self.lends() {
            return Flow::Lend([Loan::Word(callable.word()), Loan::Word(self.b.word())]);
        }
        let receiver = self.b.own();
        self.store_method(callable.clone(), Some(receiver))
    }

    /// As [`store_method`](Self::store_method), given the two words, whose values something else holds.
    #[inline(always)]
    pub fn copy_method(mut self, [first, second]: [Word; 2]) -> Flow {
        if self.lends() {
            return Flow::Lend([Loan::Word(first), Loan::Word(second)]);
        }
        let spent = self.b.spend();
        // SAFETY: something holds the values.
        unsafe {
            self.a.register().init(Value::view(&first).clone());
            self.at.frame.register(self.a.index + 1).init(Value::view(&second).clone());
        }
        Flow::Next(self.at.next(), [spent, Word::VACANT, Word::VACANT])
    }

    #[inline(always)]
    pub fn branch(mut self, taken: bool) -> Flow {
        Flow::Branch(self.at, taken, [self.b.spend(), self.a.spend(), Word::VACANT])
    }

    /// Ends a `FOR_ITER` that has an item.
    #[inline(always)]
    pub fn loop_with(self, item: Value) -> Flow {
        Flow::Branch(self.at, true, [self.a.write(item), Word::VACANT, Word::VACANT])
    }

    /// As [`loop_with`](Self::loop_with), given what is [displaced](Self::displaced).
    #[inline(always)]
    pub fn loop_replacing(self, displaced: Word, item: Value) -> Flow {
        self.a.register().init(item);
        Flow::Branch(self.at, true, [displaced, Word::VACANT, Word::VACANT])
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
