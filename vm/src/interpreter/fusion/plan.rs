//! Describing a row of instructions as the parts of a superinstruction, which is how the two are matched.

use super::{MOST_OPERANDS, MOST_PARTS};
use crate::interpreter::routine::Routine;
use crate::interpreter::table::Op;
use crate::interpreter::variant::Variant;
use pyvm_opcodes::{Access, Field, Instruction, Opcode, Role};
use smallvec::SmallVec;
use std::fmt;

pub type Row = SmallVec<[usize; MOST_PARTS]>;

/// One part of a superinstruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Form {
    pub op: Op,
    pub accesses: [u8; 3],
    /// The length of its run, if it reads a short one item by item.
    pub width: u8,
    /// For each field, or each item of the run: which of the lent results it is, counting from one, or zero.
    pub loans: [u8; MOST_OPERANDS],
    pub lends: bool,
}

/// As in `CALL_PY_1:000:2:120000`, with a final `>` if it lends. The build reads this back.
impl fmt::Display for Form {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [a, b, c] = self.accesses;
        write!(formatter, "{:?}:{a}{b}{c}:{}:", self.op, self.width)?;
        self.loans.iter().try_for_each(|loan| write!(formatter, "{loan:x}"))?;
        formatter.write_str(if self.lends { ">" } else { "" })
    }
}

/// The `FOR_ITER` whose body starts at `index`. Nothing falls into it, since a jump to the loop's end precedes it.
fn loop_around(instructions: &[Instruction], index: usize) -> Option<usize> {
    let entry = instructions[..index].last().filter(|entry| entry.opcode == Opcode::JUMP)?;
    let end = instructions[entry.c as usize];
    (end.opcode == Opcode::FOR_ITER && end.c as usize == index).then_some(entry.c as usize)
}

/// The instruction that a superinstruction would run just before the one at `index`.
pub fn predecessor(instructions: &[Instruction], index: usize) -> Option<usize> {
    let leads_on = |&before: &usize| successor(instructions, before) == Some(index);
    loop_around(instructions, index).or(index.checked_sub(1).filter(leads_on))
}

pub fn successor(instructions: &[Instruction], index: usize) -> Option<usize> {
    let Instruction { opcode, c, .. } = instructions[index];
    match opcode {
        Opcode::FOR_ITER => (loop_around(instructions, c as usize) == Some(index)).then_some(c as usize),
        _ => opcode.falls_through().then_some(index + 1),
    }
}

/// The inline instructions from `head` on, as many as a superinstruction can have.
pub fn onward(routine: &Routine, head: usize) -> impl Iterator<Item = usize> {
    // The only way back is from the end of a loop, whose body leads to the head again.
    let next = move |&index: &usize| successor(&routine.body.instructions, index).filter(|&next| next != head);
    let is_inline = |&index: &usize| routine.ip_at(index).slot().op.get().is_inline();
    std::iter::successors(Some(head), next).take(MOST_PARTS).take_while(is_inline)
}

/// An operand that reads a register.
#[derive(Clone, Copy)]
struct Read {
    part: usize,
    position: usize,
    /// The part whose result it reads, and which result.
    from: Option<(usize, usize)>,
    may_borrow: bool,
    is_taken: bool,
    /// Whether, if it is not on loan, the part must vacate its register and release it.
    must_release: bool,
}

fn result_count(variant: Variant) -> usize {
    match variant {
        Variant::Lends => 1,
        Variant::LendsTwo => 2,
        _ => 0,
    }
}

fn run_width(instruction: &Instruction, variant: Variant) -> u8 {
    let width = instruction.width(Field::B) as usize;
    if matches!(variant, Variant::Items | Variant::Arguments) && width <= MOST_OPERANDS { width as u8 } else { 0 }
}

fn reads(parts: &[(&Instruction, [Variant; 3])]) -> SmallVec<[Read; 16]> {
    let mut reads = SmallVec::<[Read; 16]>::new();
    // The results that are still in their temporaries.
    let mut waiting = SmallVec::<[(u32, (usize, usize)); 8]>::new();
    for (part, &(instruction, variants)) in parts.iter().enumerate() {
        for (field, role) in Field::ALL.into_iter().zip(instruction.opcode.roles()) {
            let variant = variants[field as usize];
            let is_taken = role == Role::Run || role == Role::Source && instruction.access(field) == Access::Take;
            let may_borrow = match role {
                Role::Source => !matches!(variant, Variant::Kept | Variant::Unlent | Variant::Plain),
                Role::Run => run_width(instruction, variant) != 0,
                Role::Place => false,
                _ => continue,
            };
            for item in 0..instruction.width(field) {
                let found = waiting.iter().position(|&(register, _)| register == instruction.field(field) + item);
                let from = found.map(|found| if is_taken { waiting.remove(found) } else { waiting[found] }.1);
                let position = if role == Role::Run { item as usize } else { field as usize };
                let must_release = is_taken && !matches!(variant, Variant::Unboxed | Variant::Number);
                reads.push(Read { part, position, from, may_borrow, is_taken, must_release });
            }
        }
        waiting.extend(
            (0..result_count(variants[0])).map(|result| (u32::from(instruction.a) + result as u32, (part, result))),
        );
    }
    reads
}

/// The parts of the superinstruction that stands for the instructions of `row`.
pub fn forms(routine: &Routine, row: &[usize]) -> SmallVec<[Form; MOST_PARTS]> {
    let slot = |part: usize| routine.ip_at(row[part]).slot();
    let describe = |part| (&routine.body.instructions[row[part]], slot(part).op.get().variants());
    let parts: SmallVec<[_; MOST_PARTS]> = (0..row.len()).map(describe).collect();
    let reads = reads(&parts);

    let is_temporary = |instruction: &Instruction| u32::from(instruction.a) >= routine.entry.local_count;
    let could_lend = |&(instruction, variants): &(&Instruction, [Variant; 3])| {
        result_count(variants[0]) > 0 && is_temporary(instruction)
    };
    let mut lends: SmallVec<[bool; MOST_PARTS]> = parts.iter().map(could_lend).collect();
    let keeps_terms = |lends: &[bool], part: usize| {
        let of_results = || reads.iter().filter(move |read| read.from.is_some_and(|(lender, _)| lender == part));
        let is_lent = |read: &Read| read.from.is_some_and(|(lender, _)| lends[lender]);
        of_results().filter(|read| read.is_taken).count() == result_count(parts[part].1[0])
            && of_results().all(|read| read.may_borrow && lends[part..read.part].iter().all(|&between| between))
            && reads.iter().all(|read| read.part != part || !read.must_release || is_lent(read))
    };
    while let Some(part) = (0..parts.len()).find(|&part| lends[part] && !keeps_terms(&lends, part)) {
        lends[part] = false;
    }

    let results_before = |part: usize| -> usize {
        (0..part).filter(|&before| lends[before]).map(|before| result_count(parts[before].1[0])).sum()
    };
    let form = |part: usize| {
        let (instruction, variants) = parts[part];
        let access = |field: usize| variants[field].access(slot(part).accesses.get() >> (2 * field) & 3);
        let mut form = Form {
            op: slot(part).op.get(),
            accesses: [access(0), access(1), access(2)],
            width: run_width(instruction, variants[1]),
            loans: [0; MOST_OPERANDS],
            lends: lends[part],
        };
        for read in reads.iter().filter(|read| read.part == part) {
            if let Some((lender, result)) = read.from.filter(|&(lender, _)| lends[lender]) {
                form.loans[read.position] = (results_before(lender) + result + 1) as u8;
                if form.width == 0 {
                    form.accesses[read.position] = variants[read.position].access(0);
                }
            }
        }
        form
    };
    (0..parts.len()).map(form).collect()
}
