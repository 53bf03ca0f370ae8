//! The mappings between byte sequences and characters, which `generate_tables.py` writes.
//!
//! A file is deflated, and holds the changes that turn its parent's three maps into its own: the lengths, the
//! decoding and the encoding. The encoding first gains the reverse of each new decoding. Changes are a count, a
//! column of keys, and a column of values plus one, where zero removes. A column is of zigzag LEB128 steps.

use hashbrown::HashMap;
use std::sync::OnceLock;

#[derive(Clone, Default)]
pub struct Map {
    /// For keys of up to 16 bits, the value plus one if that fits, and otherwise zero.
    short: Vec<u32>,
    long: HashMap<u64, u64>,
}

impl Map {
    #[inline]
    pub fn get(&self, key: u64) -> Option<u64> {
        match self.short.get(key as usize) {
            Some(&value @ 1..) => Some(u64::from(value) - 1),
            _ if self.long.is_empty() => None,
            _ => self.long.get(&key).copied(),
        }
    }

    fn set(&mut self, key: u64, value: Option<u64>) {
        let short = value.and_then(|value| u32::try_from(value + 1).ok()).filter(|_| key < 1 << 16);
        if key < 1 << 16 {
            self.short.resize(1 << 16, 0);
            self.short[key as usize] = short.unwrap_or(0);
        }
        match value.filter(|_| short.is_none()) {
            Some(value) => self.long.insert(key, value),
            None => self.long.remove(&key),
        };
    }
}

/// A sequence is read as a big-endian number. A text is a code point, with any second one in the upper half.
#[derive(Clone, Default)]
pub struct Table {
    /// How long a sequence is that starts with these one or two bytes. In ISO 2022, each character set's width.
    pub lengths: Map,
    pub decoding: Map,
    pub encoding: Map,
    /// The characters that may combine with the next into one sequence.
    pub openers: Vec<u32>,
}

fn varint(data: &mut &[u8]) -> u64 {
    let len = data.iter().take_while(|&&byte| byte >= 0x80).count() + 1;
    data.split_off(..len).unwrap_or_default().iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f))
}

fn changes(data: &mut &[u8]) -> impl Iterator<Item = (u64, Option<u64>)> + use<> {
    let count = varint(data);
    let [keys, values] = [(); 2].map(|()| {
        let steps = (0..count).map(|_| varint(data)).map(|step| (step >> 1) ^ (step & 1).wrapping_neg());
        steps
            .scan(0u64, |sum, step| {
                *sum = sum.wrapping_add(step);
                Some(*sum)
            })
            .collect::<Vec<_>>()
    });
    keys.into_iter().zip(values.into_iter().map(|value| value.checked_sub(1)))
}

/// A table that is unpacked on first use.
pub struct Stored {
    parent: Option<&'static Stored>,
    deflated: &'static [u8],
    table: OnceLock<Table>,
}

impl Stored {
    pub const fn new(parent: Option<&'static Stored>, deflated: &'static [u8]) -> Stored {
        Stored { parent, deflated, table: OnceLock::new() }
    }

    pub fn get(&self) -> &Table {
        self.table.get_or_init(|| self.unpack())
    }

    fn unpack(&self) -> Table {
        let mut table = self.parent.map(Stored::unpack).unwrap_or_default();
        let inflated = miniz_oxide::inflate::decompress_to_vec(self.deflated).expect("the table was deflated");
        let data = &mut &inflated[..];
        changes(data).for_each(|(start, len)| table.lengths.set(start, len));
        for (sequence, text) in changes(data) {
            table.decoding.set(sequence, text);
            text.into_iter().for_each(|text| table.encoding.set(text, Some(sequence)));
        }
        changes(data).for_each(|(text, sequence)| table.encoding.set(text, sequence));
        table.openers = table.encoding.long.keys().filter(|&text| text >> 32 != 0).map(|&text| text as u32).collect();
        table.openers.sort_unstable();
        table.openers.dedup();
        table
    }
}
