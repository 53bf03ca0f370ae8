//! Readable listings of code.
//!
//! A local is shown by name and a temporary as `%n`, with `!` if it is taken. The first column is the line.

use crate::{
    Access, BinaryOp, CodeBody, CodeHead, CompareOp, Constant, ContextMethod, Conversion, Field, FunctionPart,
    Instruction, Intrinsic, Laziness, LocalKind, Malformed, NEGATED, Position, Role, Selector, UnaryOp, verify,
};

/// A listing of an image and of the code nested in it, all of which must verify.
pub fn disassemble(image: &[u8]) -> Result<String, Malformed> {
    let mut listings = Vec::new();
    let mut pending = vec![image];
    while let Some(image) = pending.pop() {
        let (head, body) = CodeHead::decode(image)?;
        let body = CodeBody::decode(body)?;
        verify(&head, &body)?;
        listings.push(listing(&head, &body));
        for constant in body.constants.iter().rev() {
            if let Constant::Code(std::borrow::Cow::Borrowed(nested)) = constant {
                pending.push(nested);
            }
        }
    }
    Ok(listings.join("\n"))
}

fn listing(head: &CodeHead, body: &CodeBody) -> String {
    let locals = body.locals.iter().map(|local| {
        let kinds = (local.kind - LocalKind::PLAIN).iter_names().map(|(kind, _)| kind.to_lowercase() + " ");
        kinds.collect::<String>() + &local.name
    });
    let mut text = format!("code {} ({})\n", head.qualname, locals.collect::<Vec<_>>().join(", "));
    let mut positions = Position::decode_all(&body.positions);
    let mut last_line = None;
    for (index, instruction) in body.instructions.iter().enumerate() {
        let line = match positions.next().unwrap_or_default().line {
            line if last_line.replace(line) == Some(line) => String::new(),
            0 => "-".to_owned(),
            line => line.to_string(),
        };
        let (selector, operands) = describe(body, instruction, 1, &|index| constant(&body.constants[index]));
        text += format!("{line:>4} {index:>4}  {}{selector} {operands}", instruction.opcode.name()).trim_end();
        text.push('\n');
    }
    for handler in &body.handlers {
        let depth = register(body, handler.depth.into());
        text += &format!("     {}..{} raise to {} with {depth}\n", handler.start, handler.end, handler.target);
    }
    text
}

/// The selector and the operands of a verified instruction, as text. Targets are multiplied by `scale`.
pub fn describe(
    body: &CodeBody,
    instruction: &Instruction,
    scale: usize,
    constant: &dyn Fn(usize) -> String,
) -> (String, String) {
    let operands = Field::ALL.into_iter().filter_map(|field| operand(body, instruction, field, scale, constant));
    (
        selector(instruction).map(|selector| format!("({selector})")).unwrap_or_default(),
        operands.collect::<Vec<_>>().join(", "),
    )
}

fn register(body: &CodeBody, register: u32) -> String {
    match body.locals.get(register as usize) {
        Some(local) if local.kind.contains(LocalKind::HIDDEN) => format!("{}'{register}", local.name),
        Some(local) => local.name.to_string(),
        None => format!("%{}", register as usize - body.locals.len()),
    }
}

fn operand(
    body: &CodeBody,
    instruction: &Instruction,
    field: Field,
    scale: usize,
    constant: &dyn Fn(usize) -> String,
) -> Option<String> {
    let value = instruction.field(field);
    Some(match (instruction.opcode.roles()[field as usize], instruction.access(field)) {
        (Role::Unused | Role::Count, _) => return None,
        (Role::Source, _) if instruction.opcode == crate::Opcode::RAISE_VARARGS && field as u8 >= instruction.x => {
            return None;
        }
        (Role::Constant, _) | (Role::Source, Access::Constant) => constant(value as usize),
        (Role::Source, Access::Take) => register(body, value) + "!",
        (Role::Name, _) => format!(".{}", body.names[value as usize]),
        (Role::Target, _) => format!("to {}", value as usize * scale),
        (role, _) => {
            let registers = match instruction.width(field) {
                0 => return None,
                1 => register(body, value),
                width => format!("{}..{}", register(body, value), register(body, value + width - 1)),
            };
            registers + if role == Role::Run { "!" } else { "" }
        }
    })
}

fn selector(&Instruction { opcode, x, .. }: &Instruction) -> Option<String> {
    let is_flagged = x & NEGATED != 0;
    let text = match opcode.selector() {
        Selector::None => return None,
        Selector::Number => return (x != 0).then(|| x.to_string()),
        Selector::Binary => return Some(BinaryOp::from_x(x)?.text().to_owned() + if is_flagged { "=" } else { "" }),
        Selector::Sense => "",
        Selector::Compare => CompareOp::from_x(x)?.text(),
        Selector::Unary => UnaryOp::from_x(x)?.text(),
        Selector::Conversion => Conversion::from_x(x)?.text(),
        Selector::Intrinsic => Intrinsic::from_x(x)?.text(),
        Selector::FunctionPart => FunctionPart::from_x(x)?.text(),
        Selector::ContextMethod => ContextMethod::from_x(x)?.text(),
        Selector::Laziness => Laziness::from_x(x)?.text(),
    };
    let text = format!("{} {text}", if is_flagged { "not" } else { "" });
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn constant(value: &Constant) -> String {
    let list = |items: &[Constant]| items.iter().map(constant).collect::<Vec<_>>().join(", ");
    match value {
        Constant::None => "None".to_owned(),
        Constant::Ellipsis => "...".to_owned(),
        Constant::Bool(truth) => (if *truth { "True" } else { "False" }).to_owned(),
        Constant::Int(int) => int.to_string(),
        Constant::BigInt(bytes) => {
            format!("int(0x{})", bytes.iter().rev().map(|byte| format!("{byte:02x}")).collect::<String>())
        }
        Constant::Float(float) => format!("{float:?}"),
        Constant::Complex(real, imaginary) => format!("complex({real:?}, {imaginary:?})"),
        Constant::Str(bytes) => {
            str::from_utf8(bytes).map_or_else(|_| format!("\"{}\"", bytes.escape_ascii()), |text| format!("{text:?}"))
        }
        Constant::Bytes(bytes) => format!("b\"{}\"", bytes.escape_ascii()),
        Constant::Tuple(items) => format!("({}{})", list(items), if items.len() == 1 { "," } else { "" }),
        Constant::FrozenSet(items) => format!("{{{}}}", list(items)),
        Constant::Slice(parts) => format!("slice({})", list(&**parts)),
        Constant::Code(image) => {
            format!("<code {}>", CodeHead::decode(image).map(|(head, _)| head.qualname).unwrap_or_default())
        }
    }
}
