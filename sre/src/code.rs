//! The format that `re._compiler` emits, and a checked reader for it.

use std::fmt;

/// `_sre.MAGIC`: the version of the format.
pub const MAGIC: u32 = 20_230_612;
/// `_sre.CODESIZE`: the bytes in one word of code.
pub const CODE_SIZE: usize = size_of::<u32>();
/// `_sre.MAXREPEAT`: as an upper bound, it means that there is none.
pub const MAX_REPEAT: u32 = u32::MAX;
/// `_sre.MAXGROUPS`.
pub const MAX_GROUPS: u32 = i32::MAX as u32 / 2;

/// The opcodes, numbered as in `re._constants`.
pub(crate) mod op {
    pub const FAILURE: u32 = 0;
    pub const SUCCESS: u32 = 1;
    pub const ANY: u32 = 2;
    pub const ANY_ALL: u32 = 3;
    pub const ASSERT: u32 = 4;
    pub const ASSERT_NOT: u32 = 5;
    pub const AT: u32 = 6;
    pub const BRANCH: u32 = 7;
    pub const CATEGORY: u32 = 8;
    pub const CHARSET: u32 = 9;
    pub const BIGCHARSET: u32 = 10;
    pub const GROUPREF: u32 = 11;
    pub const GROUPREF_EXISTS: u32 = 12;
    pub const IN: u32 = 13;
    pub const INFO: u32 = 14;
    pub const JUMP: u32 = 15;
    pub const LITERAL: u32 = 16;
    pub const MARK: u32 = 17;
    pub const MAX_UNTIL: u32 = 18;
    pub const MIN_UNTIL: u32 = 19;
    pub const NOT_LITERAL: u32 = 20;
    pub const NEGATE: u32 = 21;
    pub const RANGE: u32 = 22;
    pub const REPEAT: u32 = 23;
    pub const REPEAT_ONE: u32 = 24;
    pub const MIN_REPEAT_ONE: u32 = 26;
    pub const ATOMIC_GROUP: u32 = 27;
    pub const POSSESSIVE_REPEAT: u32 = 28;
    pub const POSSESSIVE_REPEAT_ONE: u32 = 29;
    pub const GROUPREF_IGNORE: u32 = 30;
    pub const IN_IGNORE: u32 = 31;
    pub const LITERAL_IGNORE: u32 = 32;
    pub const NOT_LITERAL_IGNORE: u32 = 33;
    pub const GROUPREF_LOC_IGNORE: u32 = 34;
    pub const IN_LOC_IGNORE: u32 = 35;
    pub const LITERAL_LOC_IGNORE: u32 = 36;
    pub const NOT_LITERAL_LOC_IGNORE: u32 = 37;
    pub const GROUPREF_UNI_IGNORE: u32 = 38;
    pub const IN_UNI_IGNORE: u32 = 39;
    pub const LITERAL_UNI_IGNORE: u32 = 40;
    pub const NOT_LITERAL_UNI_IGNORE: u32 = 41;
    pub const RANGE_UNI_IGNORE: u32 = 42;
}

/// The list of integers is not a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InvalidProgram;

impl fmt::Display for InvalidProgram {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("invalid SRE code")
    }
}

impl std::error::Error for InvalidProgram {}

pub(crate) type Checked<T> = Result<T, InvalidProgram>;

pub(crate) fn require(condition: bool) -> Checked<()> {
    condition.then_some(()).ok_or(InvalidProgram)
}

/// The unread words of one construct.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a>(pub &'a [u32]);

impl<'a> Reader<'a> {
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn word(&mut self) -> Checked<u32> {
        self.0.split_off_first().copied().ok_or(InvalidProgram)
    }

    pub fn last_word(&mut self) -> Checked<u32> {
        self.0.split_off_last().copied().ok_or(InvalidProgram)
    }

    pub fn words(&mut self, count: usize) -> Checked<&'a [u32]> {
        self.0.split_off(..count).ok_or(InvalidProgram)
    }

    /// Reads the next word only if it is `expected`.
    pub fn accept(&mut self, expected: u32) -> bool {
        self.0.first() == Some(&expected) && self.word().is_ok()
    }

    /// Reads a block that opens with its length, of which `overhead` words are not part of the block.
    pub fn block(&mut self, overhead: u32) -> Checked<Self> {
        let length = self.word()?.checked_sub(overhead).ok_or(InvalidProgram)?;
        self.words(length as usize).map(Self)
    }

    /// Reads a block whose length counts itself and whose last word is `terminator`, which is dropped.
    pub fn block_ending_in(&mut self, terminator: u32) -> Checked<Self> {
        let mut block = self.block(1)?;
        require(block.last_word()? == terminator)?;
        Ok(block)
    }
}
