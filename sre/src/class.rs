//! Anything that matches exactly one character: a literal, `.` or a bracketed set, with or without IGNORECASE.

use pyvm_text::unicode::simple_upper;
use pyvm_text::{Text, Unit};

use crate::case::{Fold, unicode_lower};
use crate::category::Category;
use crate::char_set::{CharSet, WIDE};
use crate::code::{Checked, InvalidProgram, Reader, op};
use crate::locale::LazyLocale;

/// A `BIGCHARSET` opens with one byte for each 256 characters of the BMP, which says which bitmap is theirs.
const BLOCK_INDEX_WORDS: usize = 64;
const BITMAP_WORDS: usize = 8;

#[derive(Debug)]
pub(crate) struct Class {
    /// Exact for Latin-1. It has [`WIDE`] if any wider character might match.
    pub chars: CharSet,
    shape: Shape,
}

#[derive(Debug)]
enum Shape {
    Everything,
    AllBut(u32),
    Set(Set),
}

/// The general form, consulted only for wide characters.
#[derive(Debug)]
struct Set {
    /// The Latin-1 members before folding and negation. A wide character can fold to one: the Kelvin sign does.
    narrow_members: CharSet,
    /// Sorted, and apart from each other.
    wide_ranges: Vec<(u32, u32)>,
    wide_members: Vec<Member>,
    negated: bool,
    folds_wide: bool,
}

#[derive(Debug)]
enum Member {
    /// A range that also has every character whose upper case is in it.
    CasedRange(u32, u32),
    Category(Category),
    Blocks(Box<[u32]>),
}

impl Class {
    /// Reads the operands of `opcode`, which has to be one that matches a single character.
    pub fn read(opcode: u32, code: &mut Reader, locale: &mut LazyLocale) -> Checked<Self> {
        let fold = match opcode {
            op::IN_IGNORE | op::LITERAL_IGNORE | op::NOT_LITERAL_IGNORE => Fold::Ascii,
            op::IN_LOC_IGNORE | op::LITERAL_LOC_IGNORE | op::NOT_LITERAL_LOC_IGNORE => Fold::Locale,
            op::IN_UNI_IGNORE | op::LITERAL_UNI_IGNORE | op::NOT_LITERAL_UNI_IGNORE => Fold::Unicode,
            _ => Fold::None,
        };
        let mut set = Set::new(fold);
        match opcode {
            op::ANY_ALL => return Ok(Self { chars: CharSet::LATIN1.with(WIDE), shape: Shape::Everything }),
            op::ANY => return Ok(Self::all_but(b'\n'.into())),
            op::NOT_LITERAL => return Ok(Self::all_but(code.word()?)),
            op::FAILURE => {}
            op::LITERAL | op::LITERAL_IGNORE | op::LITERAL_LOC_IGNORE | op::LITERAL_UNI_IGNORE => {
                set.add_char(code.word()?);
            }
            op::NOT_LITERAL_IGNORE | op::NOT_LITERAL_LOC_IGNORE | op::NOT_LITERAL_UNI_IGNORE => {
                set.add_char(code.word()?);
                set.negated = true;
            }
            op::IN | op::IN_IGNORE | op::IN_LOC_IGNORE | op::IN_UNI_IGNORE => {
                set.read_members(code.block_ending_in(op::FAILURE)?, locale)?;
            }
            _ => return Err(InvalidProgram),
        }
        Ok(Self::of_set(fold_latin1(set.narrow_members, fold, locale), set))
    }

    pub fn of_category(number: u32, locale: &mut LazyLocale) -> Checked<Self> {
        let mut set = Set::new(Fold::None);
        set.add_category(number, locale)?;
        Ok(Self::of_set(set.narrow_members, set))
    }

    fn all_but(code: u32) -> Self {
        Self { chars: CharSet::of_char(code).complement().with(WIDE), shape: Shape::AllBut(code) }
    }

    /// `folded` has the Latin-1 characters that fold to members of `set`.
    fn of_set(folded: CharSet, mut set: Set) -> Self {
        join_ranges(&mut set.wide_ranges);
        let mut chars = if set.negated { folded.complement() } else { folded };
        chars
            .assign(WIDE, set.negated || set.folds_wide || !set.wide_ranges.is_empty() || !set.wide_members.is_empty());
        Self { chars, shape: Shape::Set(set) }
    }

    #[inline(always)]
    pub fn contains(&self, unit: impl Unit) -> bool {
        let code = unit.code();
        if code < WIDE { self.chars.has(code) } else { self.contains_wide(code) }
    }

    fn contains_wide(&self, code: u32) -> bool {
        match &self.shape {
            Shape::Everything => true,
            Shape::AllBut(excluded) => code != *excluded,
            Shape::Set(set) => set.has(if set.folds_wide { unicode_lower(code) } else { code }) != set.negated,
        }
    }

    /// How many of the first characters of `units` are in this class.
    #[inline(always)]
    pub fn run_length<U: Unit>(&self, units: &[U]) -> usize {
        let stop = match self.shape {
            Shape::Set(_) => units.iter().position(|&unit| !self.contains(unit)),
            Shape::AllBut(excluded) => find_char(units, excluded),
            Shape::Everything => None,
        };
        stop.unwrap_or(units.len())
    }
}

/// Sorts ranges, which include both their ends, and joins those that touch.
pub(crate) fn join_ranges(ranges: &mut Vec<(u32, u32)>) {
    ranges.sort_unstable();
    ranges.dedup_by(|next, last| {
        let touches = next.0 <= last.1.saturating_add(1);
        if touches {
            last.1 = last.1.max(next.1);
        }
        touches
    });
}

pub(crate) fn find_char<U: Unit>(units: &[U], code: u32) -> Option<usize> {
    match U::text(units) {
        Text::Latin1(bytes) => memchr::memchr(u8::narrow(code)?, bytes),
        _ => units.iter().position(|unit| unit.code() == code),
    }
}

/// The Latin-1 characters that fold into `chars`.
fn fold_latin1(mut chars: CharSet, fold: Fold, locale: &mut LazyLocale) -> CharSet {
    let capitals: &[_] = match fold {
        Fold::None => &[],
        Fold::Ascii => &[(0x41, 0x5a)],
        Fold::Unicode => &[(0x41, 0x5a), (0xc0, 0xd6), (0xd8, 0xde)],
        Fold::Locale => {
            let locale = locale.get();
            let has_either_case = |code| chars.has(locale.lower(code)) || chars.has(locale.upper(code));
            return chars | CharSet::of_bytes(|byte| has_either_case(byte.into()));
        }
    };
    for capital in capitals.iter().flat_map(|&(first, last)| first..=last) {
        chars.assign(capital, chars.has(capital + 0x20));
    }
    chars
}

impl Set {
    fn new(fold: Fold) -> Self {
        let folds_wide = fold == Fold::Unicode;
        Self {
            narrow_members: CharSet::EMPTY,
            wide_ranges: Vec::new(),
            wide_members: Vec::new(),
            negated: false,
            folds_wide,
        }
    }

    fn read_members(&mut self, mut code: Reader, locale: &mut LazyLocale) -> Checked<()> {
        while !code.is_empty() {
            match code.word()? {
                op::NEGATE => self.negated = !self.negated,
                op::LITERAL => self.add_char(code.word()?),
                op::RANGE => self.add_range(code.word()?, code.word()?),
                op::CATEGORY => self.add_category(code.word()?, locale)?,
                op::CHARSET => {
                    let bitmap = code.words(BITMAP_WORDS)?.first_chunk().ok_or(InvalidProgram)?;
                    self.add_narrow(CharSet::from_bitmap(bitmap));
                }
                op::RANGE_UNI_IGNORE => self.add_tested(Member::CasedRange(code.word()?, code.word()?)),
                op::BIGCHARSET => {
                    let length = BLOCK_INDEX_WORDS + code.word()? as usize * BITMAP_WORDS;
                    self.add_tested(Member::Blocks(code.words(length)?.into()));
                }
                _ => return Err(InvalidProgram),
            }
        }
        Ok(())
    }

    fn add_narrow(&mut self, chars: CharSet) {
        self.narrow_members = self.narrow_members | chars;
    }

    fn add_char(&mut self, code: u32) {
        self.add_range(code, code);
    }

    fn add_range(&mut self, first: u32, last: u32) {
        self.add_narrow(CharSet::of_range(first, last));
        if last >= WIDE && first <= last {
            self.wide_ranges.push((first, last));
        }
    }

    fn add_category(&mut self, number: u32, locale: &mut LazyLocale) -> Checked<()> {
        let category = Category::new(number)?;
        self.add_narrow(category.latin1(locale));
        self.wide_members.push(Member::Category(category));
        Ok(())
    }

    fn add_tested(&mut self, member: Member) {
        self.add_narrow(CharSet::of_bytes(|byte| member.has(byte.into())));
        self.wide_members.push(member);
    }

    fn has(&self, code: u32) -> bool {
        if code < WIDE {
            return self.narrow_members.has(code);
        }
        let next = self.wide_ranges.partition_point(|&(_, last)| last < code);
        self.wide_ranges.get(next).is_some_and(|&(first, _)| first <= code)
            || self.wide_members.iter().any(|item| item.has(code))
    }
}

impl Member {
    fn has(&self, code: u32) -> bool {
        match *self {
            Self::CasedRange(first, last) => [code, simple_upper(code)].iter().any(|c| (first..=last).contains(c)),
            Self::Category(category) => category.has_wide(code),
            Self::Blocks(ref words) => {
                let Ok(code) = u16::try_from(code) else { return false };
                let [low, high] = code.to_le_bytes().map(usize::from);
                let block = usize::from(words[high / 4].to_ne_bytes()[high % 4]);
                let word = words.get(BLOCK_INDEX_WORDS + block * BITMAP_WORDS + low / 32);
                word.is_some_and(|word| word >> (low % 32) & 1 != 0)
            }
        }
    }
}
