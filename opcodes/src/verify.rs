//! Checks that code from outside the compiler names only what exists, so that the VM need not.

use crate::{
    Access, BinaryOp, CodeBody, CodeFlags, CodeHead, CompareOp, Constant, ContextMethod, Conversion, Field,
    FunctionPart, Instruction, Intrinsic, Laziness, LocalKind, Malformed, NEGATED, Opcode, Role, Selector, UnaryOp,
};

#[inline(always)]
pub(crate) fn require(condition: bool, problem: &'static str) -> Result<(), Malformed> {
    if condition { Ok(()) } else { Err(Malformed(problem)) }
}

/// Checks one code object: first each instruction, and then the paths through them. Of nested code it checks only
/// the captures. The VM checks the types of values itself.
pub fn verify(head: &CodeHead, body: &CodeBody) -> Result<(), Malformed> {
    let parameters = check_locals(head, body)?;
    let last = body.instructions.last().ok_or(Malformed("no instructions"))?;
    require(!last.opcode.falls_through(), "control runs off the end")?;
    let verifier =
        Verifier { body, start: check_prologue(head, body)?, suspends: head.flags.intersects(CodeFlags::SUSPENDS) };
    for constant in &body.constants {
        if let Constant::Code(image) = constant {
            let holds_cell = |&register: &u16| verifier.holds_cell(register.into());
            require(CodeHead::captures_of(image)?.iter().all(holds_cell), "a capture is not a cell")?;
        }
    }
    let keyword_counts: Vec<_> = body.constants.iter().map(keyword_count).collect();
    for (index, instruction) in body.instructions.iter().enumerate() {
        require(has_valid_selector(instruction), "selector out of range")?;
        require(has_valid_accesses(instruction), "access out of range")?;
        verifier.operand(instruction, Field::A)?;
        verifier.operand(instruction, Field::B)?;
        verifier.operand(instruction, Field::C)?;
        verifier.particulars(index, instruction, &keyword_counts)?;
    }
    let mut covered = verifier.start;
    for handler in &body.handlers {
        let is_in_order = covered <= handler.start && handler.start < handler.end;
        require(is_in_order && handler.end as usize <= body.instructions.len(), "handler covers a bad range")?;
        require(verifier.is_target(handler.target), "handler target out of range")?;
        require(verifier.are_temporaries(handler.depth.into(), 1), "handler depth out of range")?;
        covered = handler.end;
    }
    crate::flow::check(body, parameters)
}

/// Gives the number of parameters.
fn check_locals(head: &CodeHead, body: &CodeBody) -> Result<usize, Malformed> {
    require(body.locals.len().max(1) <= body.register_count.into(), "too few registers")?;
    require(head.positional_only_count <= head.arg_count, "too many positional-only parameters")?;
    require((head.flags & CodeFlags::SUSPENDS).bits().count_ones() <= 1, "more than one kind of generator")?;
    let variadic = (head.flags & (CodeFlags::VARARGS | CodeFlags::VAR_KEYWORDS)).bits().count_ones() as usize;
    let parameters = usize::from(head.arg_count) + usize::from(head.keyword_only_count) + variadic;
    require(parameters + head.captures.len() <= body.locals.len(), "parameters and free variables exceed the locals")?;
    let first_free = body.locals.len() - head.captures.len();
    let is_in_place =
        |(index, local): (usize, &crate::Local)| local.kind.contains(LocalKind::FREE) == (index >= first_free);
    require(body.locals.iter().enumerate().all(is_in_place), "free variables are not the last locals")
        .map(|()| parameters)
}

/// The index of the first instruction that a jump or a handler may involve.
fn check_prologue(head: &CodeHead, body: &CodeBody) -> Result<u32, Malformed> {
    let opcodes = || body.instructions.iter().map(|instruction| instruction.opcode);
    let length = opcodes().take_while(|opcode| matches!(opcode, Opcode::COPY_FREE_VARS | Opcode::MAKE_CELL)).count();
    let copies = opcodes().take(length).filter(|&opcode| opcode == Opcode::COPY_FREE_VARS).count();
    require(copies == usize::from(!head.captures.is_empty()), "free variables must be copied once, at the start")?;
    let suspends = head.flags.intersects(CodeFlags::SUSPENDS);
    require(suspends == (opcodes().nth(length) == Some(Opcode::RETURN_GENERATOR)), "generator does not start as one")?;
    Ok((length + usize::from(suspends)) as u32)
}

/// How many names a constant holds, if it is a tuple of strings.
fn keyword_count(constant: &Constant) -> Option<usize> {
    let Constant::Tuple(names) = constant else { return None };
    names.iter().all(|name| matches!(name, Constant::Str(_))).then_some(names.len())
}

/// The VM tests each bit of an access alone, so with both set it would take a constant.
fn has_valid_accesses(&Instruction { accesses, .. }: &Instruction) -> bool {
    accesses & accesses >> 1 & 0b01_01_01 == 0 && accesses >> 6 == 0
}

fn has_valid_selector(&Instruction { opcode, x, .. }: &Instruction) -> bool {
    let (plain, unflagged) = (usize::from(x), usize::from(x & !NEGATED));
    match opcode.selector() {
        Selector::None => x == 0,
        Selector::Binary => unflagged < BinaryOp::ALL.len(),
        Selector::Unary => plain < UnaryOp::ALL.len(),
        Selector::Compare => (if opcode.jumps() { unflagged } else { plain }) < CompareOp::ALL.len(),
        Selector::Sense => unflagged == 0,
        Selector::Conversion => plain < Conversion::ALL.len(),
        Selector::Intrinsic => plain < Intrinsic::ALL.len(),
        Selector::FunctionPart => plain < FunctionPart::ALL.len(),
        Selector::ContextMethod => plain < ContextMethod::ALL.len(),
        Selector::Laziness => plain < Laziness::ALL.len(),
        Selector::Number => match opcode {
            Opcode::CALL | Opcode::CALL_KW | Opcode::CALL_METHOD | Opcode::CALL_METHOD_KW | Opcode::UNPACK_EX => true,
            Opcode::GET_AWAITABLE | Opcode::RAISE_VARARGS => x <= 2,
            _ => x <= 1,
        },
    }
}

fn argument_count(intrinsic: Intrinsic) -> u32 {
    use Intrinsic::*;
    match intrinsic {
        Locals | BuildClass | SetupAnnotations | AssertionError | NotImplementedError => 0,
        Print | ImportStar | ListToTuple | Length | TypeVar | ParamSpec | TypeVarTuple | SubscriptGeneric => 1,
        MatchKeys | SplitGroup | MergeGroups | Template => 2,
        TypeVarWithBound | TypeVarWithConstraints | SetTypeParamDefault => 2,
        Slice | TypeAlias => 3,
        MatchClass | Interpolation => 4,
    }
}

struct Verifier<'a> {
    body: &'a CodeBody<'a>,
    /// The first instruction after the prologue.
    start: u32,
    suspends: bool,
}

impl Verifier<'_> {
    fn are_registers(&self, first: u32, count: u32) -> bool {
        first.saturating_add(count) <= self.body.register_count.into()
    }

    fn is_local(&self, register: u32) -> bool {
        (register as usize) < self.body.locals.len()
    }

    fn are_temporaries(&self, first: u32, count: u32) -> bool {
        self.are_registers(first, count) && (count == 0 || !self.is_local(first))
    }

    fn holds_cell(&self, register: u32) -> bool {
        self.body
            .locals
            .get(register as usize)
            .is_some_and(|local| local.kind.intersects(LocalKind::CELL | LocalKind::FREE))
    }

    fn is_target(&self, index: u32) -> bool {
        self.start <= index && (index as usize) < self.body.instructions.len()
    }

    #[inline(always)]
    fn operand(&self, instruction: &Instruction, field: Field) -> Result<(), Malformed> {
        let (value, access) = (instruction.field(field), instruction.access(field));
        let role = instruction.opcode.roles()[field as usize];
        require(role == Role::Source || access == Access::Borrow, "only a source has an access")?;
        match (role, access) {
            (Role::Unused | Role::Count, _) => Ok(()),
            (Role::Source, Access::Constant) => {
                let constant = self.body.constants.get(value as usize);
                require(constant.is_some(), "constant out of range")
            }
            (Role::Source, Access::Take) | (Role::Run, _) => {
                require(self.are_temporaries(value, instruction.width(field)), "only temporaries are taken")
            }
            // The VM reads a place even where the instruction has no use for it.
            (Role::Place, _) => {
                require(self.are_registers(value, instruction.width(field).max(1)), "register out of range")
            }
            (Role::Dest | Role::Dests | Role::Source, _) => {
                require(self.are_registers(value, instruction.width(field)), "register out of range")
            }
            (Role::Name, _) => require((value as usize) < self.body.names.len(), "name out of range"),
            (Role::Constant, _) => require((value as usize) < self.body.constants.len(), "constant out of range"),
            (Role::Target, _) => require(self.is_target(value), "jump target out of range"),
        }
    }

    /// What an opcode asks of operands that are known to be in range.
    fn particulars(
        &self,
        index: usize,
        instruction: &Instruction,
        keyword_counts: &[Option<usize>],
    ) -> Result<(), Malformed> {
        use Opcode::*;
        let (a, b, c) = (u32::from(instruction.a), u32::from(instruction.b), instruction.c);
        let temporary = |field| {
            require(
                self.are_temporaries(instruction.field(field), instruction.width(field)),
                "an operand must be a temporary",
            )
        };
        match instruction.opcode {
            COPY_FREE_VARS | RETURN_GENERATOR => {
                require(index < self.start as usize, "prologue instruction out of place")
            }
            CHECK_BOUND => require(self.is_local(a), "only a local can be unbound"),
            MAKE_CELL => require(self.holds_cell(a), "not a cell"),
            LOAD_DEREF | STORE_DEREF | DELETE_DEREF => require(self.holds_cell(b), "not a cell"),
            LOAD_FROM_DICT_OR_DEREF => require(self.holds_cell(c), "not a cell"),
            LOAD_METHOD | LOAD_SUPER_METHOD | LOAD_SPECIAL | UNPACK_EX | PUSH_EXC_INFO => temporary(Field::A),
            FOR_ITER | WITH_EXCEPT_START => temporary(Field::B).and(require(a != b, "a result overwrites its source")),
            UNPACK_PAIR => require(a != b, "a pair is unpacked into one register"),
            UNPACK_SEQUENCE => {
                require(c == 0 || self.is_local(a) == self.is_local(a + c - 1), "targets mix locals and temporaries")
            }
            RAISE_VARARGS => {
                let mut unused = Field::ALL.into_iter().skip(instruction.x.into());
                require(unused.all(|field| instruction.access(field) != Access::Take), "an unused operand is taken")
            }
            BUILD_MAP => require(c % 2 == 0, "a key has no value"),
            CALL_KW | CALL_METHOD_KW => require(
                keyword_counts[c as usize].is_some_and(|count| count <= instruction.x.into()),
                "bad keyword names",
            ),
            CALL_INTRINSIC => {
                require(Intrinsic::from_x(instruction.x).map(argument_count) == Some(c), "wrong number of arguments")
            }
            MAKE_FUNCTION => {
                require(matches!(self.body.constants[c as usize], Constant::Code(_)), "a function needs code")
            }
            YIELD_VALUE | YIELD_FROM => {
                require(self.suspends, "yield outside a generator")?;
                if instruction.opcode == YIELD_FROM {
                    temporary(Field::B).and(require(a != b, "a result overwrites its source"))?;
                }
                temporary(Field::A).and(temporary(Field::C))
            }
            _ => Ok(()),
        }
    }
}
