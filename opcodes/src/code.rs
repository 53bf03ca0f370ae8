//! A compiled function, class body or module.
//!
//! Code is always handed around encoded, as an *image*: a [`CodeHead`], which is all that making a function
//! needs, followed by a [`CodeBody`], which is decoded on the first call. Both borrow from the image. An image
//! does not name its file, so it stays valid when the source is moved.

use crate::{Instruction, Register};
use std::borrow::Cow;

bitflags::bitflags! {
    /// `co_flags`, with CPython's values.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct CodeFlags: u32 {
        const OPTIMIZED = 0x1;
        const NEW_LOCALS = 0x2;
        const VARARGS = 0x4;
        const VAR_KEYWORDS = 0x8;
        const NESTED = 0x10;
        const GENERATOR = 0x20;
        const COROUTINE = 0x80;
        const ITERABLE_COROUTINE = 0x100;
        const ASYNC_GENERATOR = 0x200;
        const FUTURE_BARRY_AS_BDFL = 0x40_0000;
        const FUTURE_ANNOTATIONS = 0x100_0000;
        /// The first constant is the docstring.
        const HAS_DOCSTRING = 0x400_0000;
        const METHOD = 0x800_0000;
    }

    /// What kind of variable a local register holds.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct LocalKind: u8 {
        /// Listed in `co_varnames`.
        const PLAIN = 1;
        /// Holds a cell that this code makes. A parameter can be both plain and a cell.
        const CELL = 2;
        /// Holds a cell from the closure.
        const FREE = 4;
        /// Belongs to an inlined comprehension. It is bound only while that runs, and may share its name
        /// with an earlier local, which it then hides.
        const HIDDEN = 8;
    }
}

impl CodeFlags {
    /// Code with one of these makes a generator or the like when it is called.
    pub const SUSPENDS: CodeFlags = CodeFlags::GENERATOR.union(CodeFlags::COROUTINE).union(CodeFlags::ASYNC_GENERATOR);
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CodeHead<'a> {
    pub name: Cow<'a, str>,
    pub qualname: Cow<'a, str>,
    pub flags: CodeFlags,
    pub first_line: u32,
    /// Positional parameters, counting the positional-only ones.
    pub arg_count: u16,
    pub positional_only_count: u16,
    pub keyword_only_count: u16,
    /// For each free variable, the register that holds its cell in the enclosing code.
    pub captures: Vec<Register>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CodeBody<'a> {
    /// Positional, keyword-only, `*` and `**` parameters; then other variables; then free variables.
    pub locals: Vec<Local<'a>>,
    /// Locals and temporaries together. At least one.
    pub register_count: u16,
    pub names: Vec<Cow<'a, str>>,
    pub constants: Vec<Constant<'a>>,
    pub instructions: Vec<Instruction>,
    /// Sorted and disjoint.
    pub handlers: Vec<ExceptionHandler>,
    /// One [`Position`] an instruction, encoded.
    pub positions: Cow<'a, [u8]>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Local<'a> {
    pub name: Cow<'a, str>,
    pub kind: LocalKind,
}

/// Where an exception raised by the instructions `start..end` goes.
///
/// The VM releases every register from `depth` up, puts the exception in register `depth` and jumps to `target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExceptionHandler {
    pub start: u32,
    pub end: u32,
    pub target: u32,
    pub depth: Register,
}

/// The source span of an instruction. Columns count UTF-8 bytes from zero. Line zero means no position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub end_line: u32,
    pub column: u32,
    pub end_column: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Constant<'a> {
    None,
    Ellipsis,
    Bool(bool),
    Int(i64),
    /// Two's complement, little-endian, for values beyond `i64`.
    BigInt(Cow<'a, [u8]>),
    Float(f64),
    Complex(f64, f64),
    /// UTF-8, in which a lone surrogate is encoded like any other code point.
    Str(Cow<'a, [u8]>),
    Bytes(Cow<'a, [u8]>),
    Tuple(Vec<Constant<'a>>),
    FrozenSet(Vec<Constant<'a>>),
    Slice(Box<[Constant<'a>; 3]>),
    /// The image of nested code.
    Code(Cow<'a, [u8]>),
}
