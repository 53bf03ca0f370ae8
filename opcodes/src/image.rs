//! Encoding code as an image, and decoding it again.
//!
//! Decoding checks only the shape of the bytes. Code from outside the compiler must also be verified.

use crate::wire::{Malformed, Reader, Writer, unzigzag, zigzag};
use crate::{
    CodeBody, CodeFlags, CodeHead, Constant, ExceptionHandler, Field, Instruction, Local, LocalKind, Opcode, Register,
    Role, Selector,
};

/// How deep tuples, frozen sets and slices may nest in a constant.
pub const MAX_CONSTANT_DEPTH: usize = 256;

mod tag {
    pub const NONE: u8 = 0;
    pub const ELLIPSIS: u8 = 1;
    pub const FALSE: u8 = 2;
    pub const TRUE: u8 = 3;
    pub const INT: u8 = 4;
    pub const BIG_INT: u8 = 5;
    pub const FLOAT: u8 = 6;
    pub const COMPLEX: u8 = 7;
    pub const STR: u8 = 8;
    pub const BYTES: u8 = 9;
    pub const TUPLE: u8 = 10;
    pub const FROZEN_SET: u8 = 11;
    pub const SLICE: u8 = 12;
    pub const CODE: u8 = 13;
}

/// The image of some code. The parts of an instruction that its opcode does not use are left out.
pub fn encode(head: &CodeHead, body: &CodeBody) -> Vec<u8> {
    let nested = body.constants.iter().map(|constant| match constant {
        Constant::Code(bytes) | Constant::Str(bytes) => bytes.len() + 4,
        _ => 4,
    });
    let estimate = 128 + 12 * (body.instructions.len() + body.names.len() + body.locals.len()) + nested.sum::<usize>();
    let mut writer = Writer(Vec::with_capacity(estimate));
    head.write(&mut writer);
    body.write(&mut writer);
    writer.0
}

impl<'a> CodeHead<'a> {
    /// The head of an image, and the bytes of its body.
    pub fn decode(image: &'a [u8]) -> Result<(Self, &'a [u8]), Malformed> {
        let mut reader = Reader(image);
        let head = CodeHead {
            name: reader.text()?.into(),
            qualname: reader.text()?.into(),
            flags: CodeFlags::from_bits_retain(reader.number()?),
            first_line: reader.number()?,
            arg_count: reader.number()?,
            positional_only_count: reader.number()?,
            keyword_only_count: reader.number()?,
            captures: reader.list(Reader::number)?,
        };
        Ok((head, reader.0))
    }

    /// Only the captures of an image. Its names are not checked.
    pub(crate) fn captures_of(image: &[u8]) -> Result<Vec<Register>, Malformed> {
        const NUMBERS_BEFORE: usize = 5;
        let mut reader = Reader(image);
        reader.bytes().and(reader.bytes())?;
        (0..NUMBERS_BEFORE).try_for_each(|_| reader.number::<u64>().map(drop))?;
        reader.list(Reader::number)
    }

    fn write(&self, writer: &mut Writer) {
        writer.bytes(self.name.as_bytes());
        writer.bytes(self.qualname.as_bytes());
        writer.number(self.flags.bits());
        writer.number(self.first_line);
        writer.number(self.arg_count);
        writer.number(self.positional_only_count);
        writer.number(self.keyword_only_count);
        writer.count(self.captures.len());
        self.captures.iter().for_each(|&register| writer.number(register));
    }
}

impl<'a> CodeBody<'a> {
    pub fn decode(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut reader = Reader(bytes);
        let body = CodeBody {
            constants: read_constants(&mut reader, 0)?,
            locals: reader.list(|reader| {
                Ok(Local { name: reader.text()?.into(), kind: LocalKind::from_bits_retain(reader.byte()?) })
            })?,
            register_count: reader.number()?,
            names: reader.list(|reader| Ok(reader.text()?.into()))?,
            instructions: reader.list(read_instruction)?,
            handlers: read_handlers(&mut reader)?,
            positions: reader.bytes()?.into(),
        };
        if reader.0.is_empty() { Ok(body) } else { Err(Malformed("bytes after the end of the image")) }
    }

    /// The first constant of an encoded body, if it is a string. It is the docstring under
    /// [`CodeFlags::HAS_DOCSTRING`].
    pub fn docstring(bytes: &'a [u8]) -> Result<Option<&'a [u8]>, Malformed> {
        let mut reader = Reader(bytes);
        if reader.number::<usize>()? > 0 && reader.byte()? == tag::STR { reader.bytes().map(Some) } else { Ok(None) }
    }

    fn write(&self, writer: &mut Writer) {
        write_constants(writer, &self.constants);
        writer.count(self.locals.len());
        for local in &self.locals {
            writer.bytes(local.name.as_bytes());
            writer.byte(local.kind.bits());
        }
        writer.number(self.register_count);
        writer.count(self.names.len());
        self.names.iter().for_each(|name| writer.bytes(name.as_bytes()));
        writer.count(self.instructions.len());
        self.instructions.iter().for_each(|instruction| write_instruction(writer, instruction));
        write_handlers(writer, &self.handlers);
        writer.bytes(&self.positions);
    }
}

pub(crate) fn read_handlers(reader: &mut Reader) -> Result<Vec<ExceptionHandler>, Malformed> {
    reader.list(|reader| {
        let (start, end) = (reader.number()?, reader.number()?);
        Ok(ExceptionHandler { start, end, target: reader.number()?, depth: reader.number()? })
    })
}

pub(crate) fn write_handlers(writer: &mut Writer, handlers: &[ExceptionHandler]) {
    writer.count(handlers.len());
    for handler in handlers {
        for number in [handler.start, handler.end, handler.target, handler.depth.into()] {
            writer.number(number);
        }
    }
}

/// The parts of an instruction that an image stores.
#[derive(Clone, Copy)]
struct Stored {
    x: bool,
    accesses: bool,
    fields: [bool; 3],
}

/// Indexed by opcode.
const STORED: [Stored; Opcode::ALL.len()] = {
    let mut table = [Stored { x: false, accesses: false, fields: [false; 3] }; Opcode::ALL.len()];
    let mut index = 0;
    while index < table.len() {
        let opcode = Opcode::ALL[index];
        table[index].x = !matches!(opcode.selector(), Selector::None);
        let mut field = 0;
        while field < 3 {
            table[index].fields[field] = !matches!(opcode.roles()[field], Role::Unused);
            table[index].accesses |= matches!(opcode.roles()[field], Role::Source);
            field += 1;
        }
        index += 1;
    }
    table
};

fn write_instruction(writer: &mut Writer, instruction: &Instruction) {
    let stored = STORED[instruction.opcode as usize];
    writer.byte(instruction.opcode as u8);
    if stored.x {
        writer.byte(instruction.x);
    }
    if stored.accesses {
        writer.byte(instruction.accesses);
    }
    for field in Field::ALL {
        if stored.fields[field as usize] {
            writer.number(instruction.field(field));
        }
    }
}

#[inline(always)]
fn read_instruction(reader: &mut Reader) -> Result<Instruction, Malformed> {
    let opcode = Opcode::from_byte(reader.byte()?)?;
    let Stored { x, accesses, fields: [a, b, c] } = STORED[opcode as usize];
    Ok(Instruction {
        opcode,
        x: if x { reader.byte()? } else { 0 },
        accesses: if accesses { reader.byte()? } else { 0 },
        a: if a { reader.number()? } else { 0 },
        b: if b { reader.number()? } else { 0 },
        c: if c { reader.number()? } else { 0 },
    })
}

fn write_constants(writer: &mut Writer, constants: &[Constant]) {
    writer.count(constants.len());
    constants.iter().for_each(|constant| write_constant(writer, constant));
}

fn write_constant(writer: &mut Writer, constant: &Constant) {
    writer.byte(match constant {
        Constant::None => tag::NONE,
        Constant::Ellipsis => tag::ELLIPSIS,
        Constant::Bool(false) => tag::FALSE,
        Constant::Bool(true) => tag::TRUE,
        Constant::Int(_) => tag::INT,
        Constant::BigInt(_) => tag::BIG_INT,
        Constant::Float(_) => tag::FLOAT,
        Constant::Complex(..) => tag::COMPLEX,
        Constant::Str(_) => tag::STR,
        Constant::Bytes(_) => tag::BYTES,
        Constant::Tuple(_) => tag::TUPLE,
        Constant::FrozenSet(_) => tag::FROZEN_SET,
        Constant::Slice(_) => tag::SLICE,
        Constant::Code(_) => tag::CODE,
    });
    match constant {
        Constant::None | Constant::Ellipsis | Constant::Bool(_) => {}
        Constant::Int(int) => writer.number(zigzag(*int)),
        Constant::Float(float) => writer.float(*float),
        Constant::Complex(real, imaginary) => {
            writer.float(*real);
            writer.float(*imaginary);
        }
        Constant::BigInt(bytes) | Constant::Str(bytes) | Constant::Bytes(bytes) | Constant::Code(bytes) => {
            writer.bytes(bytes);
        }
        Constant::Tuple(items) | Constant::FrozenSet(items) => write_constants(writer, items),
        Constant::Slice(parts) => parts.iter().for_each(|part| write_constant(writer, part)),
    }
}

#[inline(never)]
fn read_constants<'a>(reader: &mut Reader<'a>, depth: usize) -> Result<Vec<Constant<'a>>, Malformed> {
    reader.list(|reader| read_constant(reader, depth))
}

#[inline(never)]
fn read_slice<'a>(reader: &mut Reader<'a>, depth: usize) -> Result<Box<[Constant<'a>; 3]>, Malformed> {
    let mut parts = Box::new([const { Constant::None }; 3]);
    parts.iter_mut().try_for_each(|part| read_constant(reader, depth).map(|read| *part = read)).map(|()| parts)
}

#[inline(always)]
fn read_constant<'a>(reader: &mut Reader<'a>, depth: usize) -> Result<Constant<'a>, Malformed> {
    if depth > MAX_CONSTANT_DEPTH {
        return Err(Malformed("constants nested too deeply"));
    }
    Ok(match reader.byte()? {
        tag::NONE => Constant::None,
        tag::ELLIPSIS => Constant::Ellipsis,
        tag::FALSE => Constant::Bool(false),
        tag::TRUE => Constant::Bool(true),
        tag::INT => Constant::Int(unzigzag(reader.number()?)),
        tag::BIG_INT => Constant::BigInt(reader.bytes()?.into()),
        tag::FLOAT => Constant::Float(reader.float()?),
        tag::COMPLEX => Constant::Complex(reader.float()?, reader.float()?),
        tag::STR => Constant::Str(reader.bytes()?.into()),
        tag::BYTES => Constant::Bytes(reader.bytes()?.into()),
        tag::TUPLE => Constant::Tuple(read_constants(reader, depth + 1)?),
        tag::FROZEN_SET => Constant::FrozenSet(read_constants(reader, depth + 1)?),
        tag::SLICE => Constant::Slice(read_slice(reader, depth + 1)?),
        tag::CODE => Constant::Code(reader.bytes()?.into()),
        _ => return Err(Malformed("unknown kind of constant")),
    })
}
