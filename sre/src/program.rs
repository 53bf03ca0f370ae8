//! A checked, ready-to-run pattern.

use std::sync::OnceLock;

use crate::case::{Fold, ascii_lower, unicode_lower};
use crate::char_set::CharSet;
use crate::class::Class;
use crate::code::{InvalidProgram, MAX_GROUPS, Reader, op, require};
use crate::guards;
use crate::instruction::Instruction;
use crate::locale::{LazyLocale, Locale};
use crate::lower::Lowering;
use crate::prefilter::Prefilter;

#[derive(Debug)]
pub struct Program {
    pub(crate) instructions: Box<[Instruction]>,
    /// One for each instruction; see [`guards`].
    pub(crate) guards: Box<[CharSet]>,
    pub(crate) classes: Box<[Class]>,
    pub(crate) literals: Box<[u32]>,
    pub(crate) registers: usize,
    /// No match is shorter than this.
    pub(crate) min_length: usize,
    groups: usize,
    locale: Option<Box<Locale>>,
    /// Built by the first search, since many patterns are never searched for.
    prefilter: OnceLock<Box<Prefilter>>,
}

impl Program {
    /// Checks and lowers `code`, a pattern with `groups` capturing groups. Any list of integers is safe to pass.
    /// `re.LOCALE` patterns get the "C" locale.
    pub fn new(code: &[u32], groups: usize) -> Result<Self, InvalidProgram> {
        Self::with_locale(code, groups, &Locale::c)
    }

    /// Like [`Program::new`], but calls `locale` if the pattern depends on one.
    pub fn with_locale(code: &[u32], groups: usize, locale: &dyn Fn() -> Locale) -> Result<Self, InvalidProgram> {
        // These bounds keep every index within 32 bits, and a matcher's registers in proportion to the code.
        require(groups <= code.len() && code.len() <= MAX_GROUPS as usize)?;
        let mut code = Reader(code);
        require(code.last_word()? == op::SUCCESS)?;
        let mut min_length = 0;
        if code.accept(op::INFO) {
            // The rest of this block holds search hints, which the prefilter improves on.
            let mut info = code.block(1)?;
            let _flags = info.word()?;
            min_length = info.word()? as usize;
        }

        let Lowering { mut instructions, classes, literals, registers, locale, .. } =
            Lowering::run(code, groups as u32, LazyLocale { source: locale, snapshot: None })?;
        Ok(Self {
            guards: guards::analyze(&mut instructions, &classes, &literals),
            instructions: instructions.into(),
            classes: classes.into(),
            literals: literals.into(),
            registers: registers as usize,
            min_length,
            groups,
            locale: locale.snapshot,
            prefilter: OnceLock::new(),
        })
    }

    /// The number of capturing groups, not counting the whole match.
    pub fn groups(&self) -> usize {
        self.groups
    }

    /// The locale that is built into this program, if it depends on one. Python uses the locale in force at the
    /// time of matching, so the caller builds the program again when that differs.
    pub fn locale(&self) -> Option<&Locale> {
        self.locale.as_deref()
    }

    pub(crate) fn prefilter(&self) -> &Prefilter {
        self.prefilter.get_or_init(|| Box::new(Prefilter::new(self)))
    }

    pub(crate) fn lower_case(&self, code: u32, fold: Fold) -> u32 {
        match fold {
            Fold::None => code,
            Fold::Ascii => ascii_lower(code),
            Fold::Unicode => unicode_lower(code),
            Fold::Locale => self.locale().map_or(code, |locale| locale.lower(code)),
        }
    }
}
