//! Checks the code from `re._compiler` and turns it into instructions.
//!
//! Nesting is tracked on the heap, so no depth of it can overflow the native stack.

use std::mem;

use crate::case::Fold;
use crate::category::{ASCII_WORD, LOCALE_WORD, UNICODE_WORD};
use crate::class::Class;
use crate::code::{Checked, InvalidProgram, MAX_REPEAT, Reader, op, require};
use crate::instruction::{AfterRun, Anchor, Bounds, Instruction};
use crate::locale::LazyLocale;

/// Stands in for an instruction whose targets are not known yet.
const PLACEHOLDER: Instruction = Instruction::Fail;

pub(crate) struct Lowering<'a> {
    pub instructions: Vec<Instruction>,
    pub classes: Vec<Class>,
    pub literals: Vec<u32>,
    pub registers: u32,
    pub locale: LazyLocale<'a>,
    groups: u32,
    sequence: Sequence<'a>,
    /// The constructs around `sequence`, each with the sequence that it stands in.
    enclosing: Vec<(Construct, Sequence<'a>)>,
}

/// Items that match one after another.
struct Sequence<'a> {
    code: Reader<'a>,
    /// Whether the items read so far always match at least one character.
    consumes: bool,
}

/// What remains to be emitted when a nested sequence ends.
enum Construct {
    /// `exits` are the jumps that end the alternatives before this one.
    Alternative {
        split: Option<u32>,
        exits: Vec<u32>,
        others_consume: bool,
    },
    Repeat {
        start: u32,
        bounds: Bounds,
        greedy: bool,
    },
    Atomic {
        register: u32,
    },
    Lookaround {
        enter: u32,
        register: u32,
        negative: bool,
    },
    Then {
        test: u32,
        register: u32,
    },
    Else {
        jump: u32,
        then_consumes: bool,
    },
}

impl<'a> Lowering<'a> {
    /// `code` lacks its final `SUCCESS`, and is short enough that no index here can overflow.
    pub fn run(code: Reader<'a>, groups: u32, locale: LazyLocale<'a>) -> Checked<Self> {
        let mut lowering = Self {
            instructions: Vec::with_capacity(code.0.len() / 3 + 1),
            classes: Vec::new(),
            literals: Vec::new(),
            registers: groups * 2,
            locale,
            groups,
            sequence: Sequence { code, consumes: false },
            enclosing: Vec::new(),
        };
        loop {
            if !lowering.sequence.code.is_empty() {
                lowering.item()?;
            } else if let Some((construct, outer)) = lowering.enclosing.pop() {
                let inner = mem::replace(&mut lowering.sequence, outer);
                lowering.close(construct, inner.consumes)?;
            } else {
                lowering.emit(Instruction::Accept);
                return Ok(lowering);
            }
        }
    }

    fn item(&mut self) -> Checked<()> {
        let code = &mut self.sequence.code;
        let instruction = match code.word()? {
            op::FAILURE => Instruction::Fail,
            op::LITERAL => self.literal()?,
            op::AT => self.anchor()?,
            op::MARK => {
                let register = code.word()?;
                require(register / 2 < self.groups)?;
                Instruction::Mark(register)
            }
            op::GROUPREF => self.backreference(Fold::None)?,
            op::GROUPREF_IGNORE => self.backreference(Fold::Ascii)?,
            op::GROUPREF_LOC_IGNORE => self.backreference(Fold::Locale)?,
            op::GROUPREF_UNI_IGNORE => self.backreference(Fold::Unicode)?,
            op::GROUPREF_EXISTS => return self.open_then(),
            op::JUMP => return self.open_else(),
            op::BRANCH => return self.open_alternative(Vec::new(), true),
            op::REPEAT => return self.open_repeat(),
            op::POSSESSIVE_REPEAT => return self.open_possessive_repeat(),
            op::ATOMIC_GROUP => {
                let body = code.block_ending_in(op::SUCCESS)?;
                self.open_atomic(body);
                return Ok(());
            }
            opcode @ (op::ASSERT | op::ASSERT_NOT) => return self.open_lookaround(opcode == op::ASSERT_NOT),
            opcode @ (op::REPEAT_ONE | op::MIN_REPEAT_ONE | op::POSSESSIVE_REPEAT_ONE) => return self.run_of(opcode),
            opcode => {
                let class = Class::read(opcode, code, &mut self.locale)?;
                self.sequence.consumes = true;
                Instruction::Class(self.add_class(class))
            }
        };
        self.emit(instruction);
        Ok(())
    }

    fn literal(&mut self) -> Checked<Instruction> {
        self.sequence.consumes = true;
        let code = &mut self.sequence.code;
        let first = code.word()?;
        if code.0.first() != Some(&op::LITERAL) {
            return Ok(Instruction::Char(first));
        }
        let start = self.literals.len() as u32;
        self.literals.push(first);
        while code.accept(op::LITERAL) {
            self.literals.push(code.word()?);
        }
        Ok(Instruction::Literal { start, end: self.literals.len() as u32 })
    }

    /// The operand is numbered as `re._constants.ATCODES` is.
    fn anchor(&mut self) -> Checked<Instruction> {
        let (category, expected) = match self.sequence.code.word()? {
            0 | 2 => return Ok(Instruction::At(Anchor::Start)),
            1 => return Ok(Instruction::At(Anchor::LineStart)),
            5 => return Ok(Instruction::At(Anchor::LastLineEnd)),
            6 => return Ok(Instruction::At(Anchor::LineEnd)),
            7 => return Ok(Instruction::At(Anchor::End)),
            number @ (3 | 4) => (ASCII_WORD, number == 3),
            number @ (8 | 9) => (LOCALE_WORD, number == 8),
            number @ (10 | 11) => (UNICODE_WORD, number == 10),
            _ => return Err(InvalidProgram),
        };
        let word = Class::of_category(category, &mut self.locale)?;
        Ok(Instruction::Boundary { word: self.add_class(word), expected })
    }

    fn backreference(&mut self, fold: Fold) -> Checked<Instruction> {
        if fold == Fold::Locale {
            self.locale.get();
        }
        Ok(Instruction::Backreference { register: self.group_register()?, fold })
    }

    fn run_of(&mut self, opcode: u32) -> Checked<()> {
        let mut body = self.sequence.code.block_ending_in(op::SUCCESS)?;
        let bounds = read_bounds(&mut body)?;
        let class = Class::read(body.word()?, &mut body, &mut self.locale)?;
        require(body.is_empty())?;
        let class = self.add_class(class);
        self.sequence.consumes |= bounds.min > 0;

        let run = Instruction::Run { class, bounds, then: AfterRun::Next };
        if opcode == op::POSSESSIVE_REPEAT_ONE || bounds.min == bounds.max {
            self.emit(run);
        } else if opcode == op::REPEAT_ONE {
            self.instructions.extend([run, Instruction::GiveBack]);
        } else {
            self.instructions.extend([Instruction::LazyRun { class, bounds }, Instruction::TakeMore { class }]);
        }
        Ok(())
    }

    fn open(&mut self, construct: Construct, code: Reader<'a>) {
        let outer = mem::replace(&mut self.sequence, Sequence { code, consumes: false });
        self.enclosing.push((construct, outer));
    }

    fn open_alternative(&mut self, exits: Vec<u32>, others_consume: bool) -> Checked<()> {
        let mut body = self.sequence.code.block(1)?;
        let _distance_to_end = body.last_word()?;
        require(body.last_word()? == op::JUMP)?;
        let is_last = self.sequence.code.accept(op::FAILURE);
        let split = (!is_last).then(|| self.emit(PLACEHOLDER));
        self.open(Construct::Alternative { split, exits, others_consume }, body);
        Ok(())
    }

    fn open_repeat(&mut self) -> Checked<()> {
        let mut body = self.sequence.code.block(1)?;
        let bounds = read_bounds(&mut body)?;
        let until = self.sequence.code.word()?;
        require(matches!(until, op::MAX_UNTIL | op::MIN_UNTIL))?;
        let start = self.emit(PLACEHOLDER);
        self.open(Construct::Repeat { start, bounds, greedy: until == op::MAX_UNTIL }, body);
        Ok(())
    }

    /// `x*+` is `(?>(?>x)*)`.
    fn open_possessive_repeat(&mut self) -> Checked<()> {
        let mut body = self.sequence.code.block(1)?;
        let bounds = read_bounds(&mut body)?;
        require(self.sequence.code.accept(op::SUCCESS))?;
        self.open_atomic(Reader(&[]));
        let start = self.emit(PLACEHOLDER);
        self.open(Construct::Repeat { start, bounds, greedy: true }, Reader(&[]));
        self.open_atomic(body);
        Ok(())
    }

    fn open_atomic(&mut self, body: Reader<'a>) {
        let register = self.add_register_pair();
        self.emit(Instruction::Enter { register, after: None });
        self.open(Construct::Atomic { register }, body);
    }

    fn open_lookaround(&mut self, negative: bool) -> Checked<()> {
        let mut body = self.sequence.code.block_ending_in(op::SUCCESS)?;
        let behind = body.word()?;
        let enter = self.emit(PLACEHOLDER);
        if negative {
            self.emit(PLACEHOLDER);
        }
        if behind > 0 {
            self.emit(Instruction::StepBack(behind));
        }
        let register = self.add_register_pair();
        self.open(Construct::Lookaround { enter, register, negative }, body);
        Ok(())
    }

    fn open_then(&mut self) -> Checked<()> {
        let register = self.group_register()?;
        let body = self.sequence.code.block(2)?;
        let test = self.emit(PLACEHOLDER);
        self.open(Construct::Then { test, register }, body);
        Ok(())
    }

    /// A `JUMP` as the last item of a conditional's first arm gives the length of its second.
    fn open_else(&mut self) -> Checked<()> {
        let Some((Construct::Then { test, register }, outer)) = self.enclosing.pop() else {
            return Err(InvalidProgram);
        };
        let mut then = mem::replace(&mut self.sequence, outer);
        let length = then.code.word()?.checked_sub(1).ok_or(InvalidProgram)?;
        require(then.code.is_empty())?;
        let body = Reader(self.sequence.code.words(length as usize)?);
        let jump = self.emit(PLACEHOLDER);
        self.patch(test, Instruction::IfCaptured { register, otherwise: jump + 1 });
        self.open(Construct::Else { jump, then_consumes: then.consumes }, body);
        Ok(())
    }

    fn close(&mut self, construct: Construct, consumes: bool) -> Checked<()> {
        match construct {
            Construct::Alternative { split: Some(split), mut exits, others_consume } => {
                exits.push(self.emit(PLACEHOLDER));
                self.patch(split, Instruction::Split { first: split + 1, second: self.next() });
                self.open_alternative(exits, others_consume && consumes)?;
            }
            Construct::Alternative { split: None, exits, others_consume } => {
                for exit in exits {
                    self.patch(exit, Instruction::Jump(self.next()));
                }
                self.sequence.consumes |= others_consume && consumes;
            }
            Construct::Repeat { start, bounds, greedy } => {
                self.close_repeat(start, bounds, greedy, consumes);
                self.sequence.consumes |= consumes && bounds.min > 0;
            }
            Construct::Atomic { register } => {
                self.emit(Instruction::Cut { register });
                self.sequence.consumes |= consumes;
            }
            Construct::Lookaround { enter, register, negative } => {
                if negative {
                    self.instructions.extend([Instruction::Cut { register }, Instruction::Fail]);
                    self.patch(enter + 1, Instruction::Split { first: enter + 2, second: self.next() });
                } else {
                    self.emit(Instruction::Rewind { register });
                }
                self.patch(enter, Instruction::Enter { register, after: Some(self.next()) });
            }
            Construct::Then { test, register } => {
                self.patch(test, Instruction::IfCaptured { register, otherwise: self.next() });
            }
            Construct::Else { jump, then_consumes } => {
                self.patch(jump, Instruction::Jump(self.next()));
                self.sequence.consumes |= then_consumes && consumes;
            }
        }
        Ok(())
    }

    /// `?` needs no count, and neither do `*` and `+` if their body cannot match the empty string.
    fn close_repeat(&mut self, start: u32, bounds: Bounds, greedy: bool, body_consumes: bool) {
        let (body, end) = (start + 1, self.next());
        let body_or = |exit| {
            let (first, second) = if greedy { (body, exit) } else { (exit, body) };
            Instruction::Split { first, second }
        };
        let entry = match (bounds.min, bounds.max) {
            (0, 1) => body_or(end),
            (0 | 1, MAX_REPEAT) if body_consumes => {
                self.emit(body_or(end + 1));
                if bounds.min == 0 { body_or(end + 1) } else { Instruction::Jump(body) }
            }
            _ => {
                let register = self.add_register_pair();
                self.emit(Instruction::RepeatTest { register, bounds, body, greedy });
                self.emit(Instruction::RepeatAgain { register, body });
                Instruction::RepeatStart { register, test: end }
            }
        };
        self.patch(start, entry);
    }

    fn group_register(&mut self) -> Checked<u32> {
        let group = self.sequence.code.word()?;
        require(group < self.groups)?;
        Ok(group * 2)
    }

    fn add_register_pair(&mut self) -> u32 {
        self.registers += 2;
        self.registers - 2
    }

    fn add_class(&mut self, class: Class) -> u32 {
        self.classes.push(class);
        self.classes.len() as u32 - 1
    }

    fn next(&self) -> u32 {
        self.instructions.len() as u32
    }

    fn emit(&mut self, instruction: Instruction) -> u32 {
        self.instructions.push(instruction);
        self.next() - 1
    }

    fn patch(&mut self, index: u32, instruction: Instruction) {
        self.instructions[index as usize] = instruction;
    }
}

fn read_bounds(code: &mut Reader) -> Checked<Bounds> {
    let bounds = Bounds { min: code.word()?, max: code.word()? };
    require(bounds.min <= bounds.max)?;
    Ok(bounds)
}
