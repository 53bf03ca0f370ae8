//! Properties and case mappings of single characters, as of Unicode 16.0.

mod tables;

pub const VERSION: &str = "16.0.0";

const ALPHA: u16 = 1 << 0;
const DECIMAL: u16 = 1 << 1;
const DIGIT: u16 = 1 << 2;
const NUMERIC: u16 = 1 << 3;
const SPACE: u16 = 1 << 4;
const PRINTABLE: u16 = 1 << 5;
const LOWER: u16 = 1 << 6;
const UPPER: u16 = 1 << 7;
const TITLE: u16 = 1 << 8;
const CASE_IGNORABLE: u16 = 1 << 9;
const XID_START: u16 = 1 << 10;
const XID_CONTINUE: u16 = 1 << 11;

#[inline]
fn has_any(code: u32, flags: u16) -> bool {
    tables::flags(code) & flags != 0
}

#[inline]
pub fn is_alpha(code: u32) -> bool {
    has_any(code, ALPHA)
}

#[inline]
pub fn is_decimal(code: u32) -> bool {
    has_any(code, DECIMAL)
}

#[inline]
pub fn is_digit(code: u32) -> bool {
    has_any(code, DIGIT)
}

#[inline]
pub fn is_numeric(code: u32) -> bool {
    has_any(code, NUMERIC)
}

#[inline]
pub fn is_alnum(code: u32) -> bool {
    has_any(code, ALPHA | NUMERIC)
}

#[inline]
pub fn is_space(code: u32) -> bool {
    has_any(code, SPACE)
}

#[inline]
pub fn is_printable(code: u32) -> bool {
    has_any(code, PRINTABLE)
}

#[inline]
pub fn is_lower(code: u32) -> bool {
    has_any(code, LOWER)
}

#[inline]
pub fn is_upper(code: u32) -> bool {
    has_any(code, UPPER)
}

/// Whether this is a titlecase letter such as `ǅ`. Capitals are not.
#[inline]
pub fn is_title(code: u32) -> bool {
    has_any(code, TITLE)
}

#[inline]
pub fn is_cased(code: u32) -> bool {
    has_any(code, LOWER | UPPER | TITLE)
}

#[inline]
pub fn is_case_ignorable(code: u32) -> bool {
    has_any(code, CASE_IGNORABLE)
}

/// The underscore is not included, though it may start a Python name.
#[inline]
pub fn is_xid_start(code: u32) -> bool {
    has_any(code, XID_START)
}

#[inline]
pub fn is_xid_continue(code: u32) -> bool {
    has_any(code, XID_CONTINUE)
}

#[inline]
pub fn decimal_value(code: u32) -> Option<u8> {
    is_decimal(code).then(|| tables::digit(code))
}

pub fn digit_value(code: u32) -> Option<u8> {
    is_digit(code).then(|| tables::digit(code))
}

pub fn numeric_value(code: u32) -> Option<f64> {
    digit_value(code).map(f64::from).or_else(|| tables::numeric(code))
}

/// The two-letter general category, such as `Lu`.
pub fn category(code: u32) -> &'static str {
    tables::category_number(code).map_or("Cn", category_name)
}

fn category_name(number: usize) -> &'static str {
    const NAMES: &str = "Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So Zs Zl Zp Cc Cf Cs Co Cn";
    &NAMES[number * 3..][..2]
}

/// A version of the database. Domain names are defined by the legacy one, 3.2.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Edition {
    Current,
    Legacy,
}

/// The properties that only `unicodedata` shows.
pub struct Details {
    pub category: &'static str,
    pub bidirectional: &'static str,
    pub width: &'static str,
    pub is_mirrored: bool,
}

/// The characters that have this name together.
pub fn named_sequence(name: &str) -> Option<&'static str> {
    tables::SEQUENCES
        .lines()
        .filter_map(|line| line.split_once(';'))
        .find(|entry| entry.0.eq_ignore_ascii_case(name))
        .map(|entry| entry.1)
}

impl Edition {
    fn changes(self, code: u32) -> Option<&'static [u8; 20]> {
        let rows = if self == Edition::Legacy { tables::LEGACY_VALUES } else { &[] };
        rows.binary_search_by_key(&code, |&[a, b, c, d, ..]| u32::from_le_bytes([a, b, c, d]))
            .ok()
            .map(|row| &rows[row])
    }

    pub fn numeric_value(self, code: u32) -> Option<f64> {
        let Some(row) = self.changes(code) else { return numeric_value(code) };
        row[4..].first_chunk().copied().map(f64::from_le_bytes).filter(|value| value.is_finite())
    }

    pub fn decimal_value(self, code: u32) -> Option<u8> {
        self.changes(code).map_or_else(|| decimal_value(code), |row| Some(row[12]).filter(|&value| value < 10))
    }

    /// What to normalize in place of an ideograph whose decomposition has since been corrected.
    pub fn corrected(self, code: u32) -> u32 {
        self.changes(code)
            .filter(|_| code >= 0x2_f800)
            .and_then(|row| row.last_chunk().copied())
            .map_or(code, u32::from_le_bytes)
    }

    /// Whether `code`, which is at most 0x10ffff, is assigned.
    #[inline]
    pub fn has(self, code: u32) -> bool {
        let [category, ..] = tables::DETAILS[self as usize].get(code).copied().unwrap_or_default();
        category_name(category.into()) != "Cn"
    }

    /// `code` is at most 0x10ffff.
    pub fn details(self, code: u32) -> Details {
        const BIDIRECTIONAL: [&str; 24] = [
            "", "L", "LRE", "LRO", "R", "AL", "RLE", "RLO", "PDF", "EN", "ES", "ET", "AN", "CS", "B", "S", "WS", "ON",
            "NSM", "BN", "LRI", "RLI", "FSI", "PDI",
        ];
        let record = tables::DETAILS[self as usize].get(code).copied().unwrap_or_default();
        let [category, bidirectional, width, mirrored] = record.map(usize::from);
        Details {
            category: category_name(category),
            bidirectional: BIDIRECTIONAL[bidirectional],
            width: ["N", "Na", "W", "F", "H", "A"][width],
            is_mirrored: mirrored == 1,
        }
    }
}

/// The decomposition mapping as the database lists it, which is empty for most characters.
pub fn decomposition(code: u32) -> String {
    if let Some(syllable @ ..11_172) = code.checked_sub(0xac00) {
        let start = format!("{:X} {:X}", 0x1100 + syllable / 588, 0x1161 + syllable % 588 / 28);
        return if syllable % 28 == 0 { start } else { format!("{start} {:X}", 0x11a7 + syllable % 28) };
    }
    let key = format!("\n{code:X};");
    let found = memchr::memmem::find(tables::DECOMPOSITIONS.as_bytes(), key.as_bytes());
    found.and_then(|start| tables::DECOMPOSITIONS[start + key.len()..].lines().next()).unwrap_or_default().into()
}

/// A kind of case mapping, in the order of the tables' columns.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Mapping {
    Lower,
    Upper,
    Title,
    Fold,
}

impl Mapping {
    /// Passes on the one to three characters that `code` maps to.
    #[inline]
    pub fn full(self, code: u32, mut emit: impl FnMut(u32)) {
        match tables::single_mapping(code, self as usize) {
            Some(mapped) => emit(mapped),
            None => tables::expansion(code, self as usize).into_iter().filter(|&part| part != 0).for_each(emit),
        }
    }

    /// The first character of the full mapping, which is what Python's regular expressions compare.
    #[inline]
    pub fn simple(self, code: u32) -> u32 {
        tables::single_mapping(code, self as usize).unwrap_or_else(|| tables::expansion(code, self as usize)[0])
    }
}

#[inline]
pub fn simple_lower(code: u32) -> u32 {
    Mapping::Lower.simple(code)
}

#[inline]
pub fn simple_upper(code: u32) -> u32 {
    Mapping::Upper.simple(code)
}

#[inline]
pub fn is_surrogate(code: u32) -> bool {
    (0xd800..0xe000).contains(&code)
}
