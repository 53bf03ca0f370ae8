//! The handler of a superinstruction, put together from its parts at compile time.

use super::plan::Form;
use super::{Loan, Loans, MOST_OPERANDS, MOST_PARTS};
use crate::Thread;
use crate::interpreter::context::{Cx, Words};
use crate::interpreter::dispatch::handlers::{self, follow, go, release_or_free};
use crate::interpreter::dispatch::{Generic, Handler, Inline, Known, must_stop};
use crate::interpreter::flow::{At, Flow};
use crate::interpreter::routine::Ip;
use crate::interpreter::variant::Variant;
use crate::value::Word;
use pyvm_opcodes::Opcode;

/// An instruction in one of its forms. `LOANS` has a hexadecimal digit for each operand.
pub struct Part<I, A, B, C, const WIDTH: u8, const LOANS: u32, const LENDS: bool>(I, A, B, C);

pub trait Shaped {
    type Instruction: Inline;
    const FORM: Form;
    /// Leads to the instruction's own handler.
    const ALONE: Handler;
}

impl<I: Inline, A: Known, B: Known, C: Known, const WIDTH: u8, const LOANS: u32, const LENDS: bool> Shaped
    for Part<I, A, B, C, WIDTH, LOANS, LENDS>
{
    type Instruction = I;
    const FORM: Form = {
        let (mut loans, mut position) = ([0; MOST_OPERANDS], 0);
        while position < MOST_OPERANDS {
            loans[position] = (LOANS >> (4 * (MOST_OPERANDS - 1 - position)) & 15) as u8;
            position += 1;
        }
        Form { op: I::OP, accesses: [A::ACCESS, B::ACCESS, C::ACCESS], width: WIDTH, loans, lends: LENDS }
    };
    const ALONE: Handler = handlers::missed::<handlers::Inlined<I>, A, B, C>;
}

/// How many results have been lent so far. It is a type, so that each has a constant place and stays in a register.
pub trait Count {
    const RESULTS: usize;
}

impl Count for () {
    const RESULTS: usize = 0;
}

impl<Before: Count, P: Shaped> Count for (Before, P) {
    const RESULTS: usize = Before::RESULTS + 1 + matches!(P::FORM.op.variants()[0], Variant::LendsTwo) as usize;
}

pub struct Results([Loan; 2 * MOST_PARTS]);

impl Results {
    pub const NONE: Results = Results([Loan::Word(Word::VACANT); 2 * MOST_PARTS]);

    /// The loan for an operand: `Some(None)` if it has none, and a miss if it is a float that would need a box.
    #[inline(always)]
    fn for_operand<P: Shaped, const POSITION: usize>(&self) -> Option<Option<Loan>> {
        let takes_floats =
            const { POSITION < 3 && P::FORM.width == 0 && matches!(P::FORM.op.variants()[POSITION], Variant::Number) };
        if const { P::FORM.loans[POSITION] == 0 } {
            return Some(None);
        }
        Some(Some(match self.0[const { P::FORM.loans[POSITION].saturating_sub(1) as usize }] {
            Loan::Float(float) if !takes_floats => Loan::Word(Word::from_float(float)?),
            loan => loan,
        }))
    }
}

#[inline(always)]
fn try_part<P: Shaped>(at: At, thread: &mut Thread, results: &Results) -> Option<Flow> {
    type Family<P> = <<P as Shaped>::Instruction as Inline>::Generic;
    if must_stop::<Family<P>>(thread, at, const { P::FORM.accesses[2] }) {
        return None;
    }
    let operands = [
        results.for_operand::<P, 0>()?,
        results.for_operand::<P, 1>()?,
        results.for_operand::<P, 2>()?,
        results.for_operand::<P, 3>()?,
        results.for_operand::<P, 4>()?,
        results.for_operand::<P, 5>()?,
    ];
    let loans = Loans { operands, width: const { P::FORM.width as usize }, lends: const { P::FORM.lends } };
    let (roles, accesses) = const { (<Family<P>>::OPCODE.roles(), P::FORM.accesses) };
    P::Instruction::run(Cx::with_loans(&mut Words::default(), at, roles, accesses, Some(&loans)), thread)
}

/// The parts from some point on, as `(first, (second, (..., End)))`.
pub trait Parts {
    /// Runs them, when no loan is outstanding.
    fn start<N: Count>(at: At, thread: &mut Thread, results: &mut Results) -> Option<Word>;
    /// Runs them, where a miss must go back to the part `Head`, which is at `head`.
    fn resume<Head: Shaped, N: Count>(head: Ip, at: At, thread: &mut Thread, results: &mut Results) -> Option<Word>;
}

pub struct End;

impl Parts for End {
    #[inline(always)]
    fn start<N: Count>(at: At, thread: &mut Thread, _: &mut Results) -> Option<Word> {
        go(at, thread)
    }

    /// No plan ends with a part that lends, so a list that does is never matched.
    fn resume<Head: Shaped, N: Count>(_: Ip, _: At, _: &mut Thread, _: &mut Results) -> Option<Word> {
        unreachable!()
    }
}

impl<P: Shaped, Rest: Parts> Parts for (P, Rest) {
    #[inline(always)]
    fn start<N: Count>(at: At, thread: &mut Thread, results: &mut Results) -> Option<Word> {
        Self::resume::<P, N>(at.ip, at, thread, results)
    }

    #[inline(always)]
    fn resume<Head: Shaped, N: Count>(head: Ip, at: At, thread: &mut Thread, results: &mut Results) -> Option<Word> {
        let Some(flow) = try_part::<P>(at, thread, results) else {
            return Head::ALONE(head, at.frame, thread);
        };
        if const { P::FORM.lends } {
            let Flow::Lend([first, second]) = flow else { unreachable!() };
            (results.0[const { N::RESULTS }], results.0[const { N::RESULTS + 1 }]) = (first, second);
            return Rest::resume::<Head, (N, P)>(head, at.next(), thread, results);
        }
        let loops = const { matches!(P::FORM.op.family(), Opcode::FOR_ITER) };
        let (at, spent) = match flow {
            Flow::Next(at, spent) if !loops => (at, spent),
            Flow::Branch(at, true, spent) if loops => (At { ip: at.ip.target(), ..at }, spent),
            Flow::Branch(at, false, spent) if !loops => (at.next(), spent),
            other => return follow(other, thread),
        };
        release_or_free!(at, thread, spent);
        Rest::start::<N>(at, thread, results)
    }
}
