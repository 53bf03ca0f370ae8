//! Reads the little-endian tables that `generate_unicode.py` writes.
//!
//! The data comes from the Unicode Character Database 16.0, (c) Unicode, Inc., under the Unicode
//! License v3 (<https://www.unicode.org/license.txt>).

const BLOCK: usize = 128;

/// Records of flags (`u16`), general category and digit value.
const PROPERTIES: Trie<4> = Trie::new(&PROPERTIES_BYTES, 0x11_0000);
static PROPERTIES_BYTES: [u8; include_bytes!("properties.bin").len()] = *include_bytes!("properties.bin");

/// Records of four `i32`: the distance to each mapping, or `i32::MIN` where it has several characters.
const CASE: Trie<16> = Trie::new(&CASE_BYTES, 0x1_ea00);
static CASE_BYTES: [u8; include_bytes!("case.bin").len()] = *include_bytes!("case.bin");

/// Sorted rows of five `u16`: a character, a kind of mapping, and the result padded with zeros.
static EXPANSIONS: &[[u8; 10]] = include_bytes!("expansions.bin").as_chunks().0;

/// Sorted rows of a character (`u32`) that is numeric but not a digit, and its value (`f64`).
static NUMERIC: &[[u8; 12]] = include_bytes!("numeric.bin").as_chunks().0;

/// Records of general category, bidirectional class, East Asian width and mirroring, for 16.0 and for 3.2.
pub static DETAILS: [Trie<4>; 2] =
    [Trie::new(include_bytes!("details.bin"), 0x11_0000), Trie::new(include_bytes!("details_3_2.bin"), 0x11_0000)];

/// Lines of a character in hexadecimal, a semicolon and its decomposition.
pub static DECOMPOSITIONS: &str = include_str!("decompositions.bin");

/// Lines of a name, a semicolon and the characters that it names.
pub static SEQUENCES: &str = include_str!("sequences.bin");

/// Sorted rows for the characters that differed in 3.2: the character (`u32`), its numeric value (`f64`, infinite for
/// none), its decimal value (`i32`, negative for none), and the first character that it decomposed to (`u32`).
pub static LEGACY_VALUES: &[[u8; 20]] = include_bytes!("values_3_2.bin").as_chunks().0;

/// 256 records, then a block number for each run of code points, then blocks of record numbers.
pub struct Trie<const SIZE: usize> {
    records: &'static [[u8; SIZE]],
    index: &'static [[u8; 2]],
    blocks: &'static [u8],
}

impl<const SIZE: usize> Trie<SIZE> {
    const fn new(bytes: &'static [u8], limit: usize) -> Self {
        let (records, rest) = bytes.split_at(256 * SIZE);
        let (index, blocks) = rest.split_at(limit / BLOCK * 2);
        Self { records: records.as_chunks().0, index: index.as_chunks().0, blocks }
    }

    #[inline]
    pub fn get(&self, code: u32) -> Option<&'static [u8; SIZE]> {
        let mut slot = code as usize;
        // Latin-1 fills the first two blocks, so it needs no index.
        if slot >= 2 * BLOCK {
            slot = usize::from(u16::from_le_bytes(*self.index.get(slot / BLOCK)?)) * BLOCK + slot % BLOCK;
        }
        self.records.get(usize::from(*self.blocks.get(slot)?))
    }
}

#[inline]
pub fn flags(code: u32) -> u16 {
    PROPERTIES.get(code).map_or(0, |record| u16::from_le_bytes([record[0], record[1]]))
}

pub fn category_number(code: u32) -> Option<usize> {
    PROPERTIES.get(code).map(|record| record[2].into())
}

#[inline]
pub fn digit(code: u32) -> u8 {
    PROPERTIES.get(code).map_or(0, |record| record[3])
}

pub fn numeric(code: u32) -> Option<f64> {
    let row = NUMERIC.binary_search_by_key(&code, |&[a, b, c, d, ..]| u32::from_le_bytes([a, b, c, d])).ok()?;
    NUMERIC[row].last_chunk().copied().map(f64::from_le_bytes)
}

/// The mapping of the given kind, if it is a single character.
#[inline]
pub fn single_mapping(code: u32, kind: usize) -> Option<u32> {
    let offset = CASE.get(code).map_or(0, |record| i32::from_le_bytes(record.as_chunks().0[kind]));
    (offset != i32::MIN).then(|| code.wrapping_add_signed(offset))
}

pub fn expansion(code: u32, kind: usize) -> [u32; 3] {
    let field = |row: &[u8; 10], column: usize| u32::from(u16::from_le_bytes(row.as_chunks().0[column]));
    EXPANSIONS
        .binary_search_by_key(&(code, kind as u32), |row| (field(row, 0), field(row, 1)))
        .map_or([code, 0, 0], |row| [2, 3, 4].map(|column| field(&EXPANSIONS[row], column)))
}
