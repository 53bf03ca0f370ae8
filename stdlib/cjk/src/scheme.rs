//! How each family of encodings arranges its sequences.

use crate::iso2022::Iso2022;
use crate::table::Table;
use pyvm_text::TextBuf;

/// What a modal encoding remembers between characters.
pub type State = [u8; 8];

#[derive(Clone, Copy)]
pub enum Scheme {
    /// Each sequence stands alone.
    Plain,
    /// As `Plain`, and the characters beyond the first plane are numbered in order by four bytes.
    Gb18030,
    /// GB 2312 in seven bits, between `~{` and `~}`.
    Hz,
    Iso2022(Iso2022),
}

pub enum Stop {
    Incomplete,
    /// So many bytes make no sense.
    Illegal(usize),
}

/// The first `len` bytes as a number.
#[inline]
pub fn sequence(input: &[u8], len: usize) -> Result<u64, Stop> {
    Ok(input.get(..len).ok_or(Stop::Incomplete)?.iter().fold(0, |key, &byte| key << 8 | u64::from(byte)))
}

#[inline]
pub fn push_text(out: &mut TextBuf, text: u64) {
    out.push(text as u32);
    if text >> 32 != 0 {
        out.push((text >> 32) as u32);
    }
}

/// The first byte of each place of GB 18030's numbered sequences, and how many there are.
const PLACES: [(u8, u32); 4] = [(0x90, 84), (0x30, 10), (0x81, 126), (0x30, 10)];

fn numbered_character(input: &[u8]) -> Option<u64> {
    let digit = |byte: u8, (first, count)| byte.checked_sub(first).map(u32::from).filter(|&digit| digit < count);
    let number =
        input.iter().zip(PLACES).try_fold(0, |number, (&byte, place)| Some(number * place.1 + digit(byte, place)?))?;
    (number < 0x10_0000).then(|| u64::from(number) + 0x1_0000)
}

fn numbered_sequence(code: u32) -> Option<u64> {
    let (mut number, mut bytes) = (code.checked_sub(0x1_0000)?, [0; 4]);
    for (byte, (first, count)) in bytes.iter_mut().zip(PLACES).rev() {
        (*byte, number) = (first + (number % count) as u8, number / count);
    }
    Some(u32::from_be_bytes(bytes).into())
}

fn decode_hz(table: &Table, is_wide: &mut u8, input: &[u8], out: &mut TextBuf) -> Result<usize, Stop> {
    match (input, *is_wide != 0) {
        ([b'~'], _) => return Err(Stop::Incomplete),
        ([b'~', b'~', ..], false) => out.push(b'~'.into()),
        ([b'~', b'\n', ..], false) => {}
        ([b'~', b'{', ..], false) | ([b'~', b'}', ..], true) => *is_wide = u8::from(*is_wide == 0),
        ([b'~' | 0x80..=0xff, ..], _) => return Err(Stop::Illegal(1)),
        (_, true) => push_text(out, table.decoding.get(sequence(input, 2)? ^ 0x8080).ok_or(Stop::Illegal(1))?),
        (_, false) => {
            out.push(input[0].into());
            return Ok(1);
        }
    }
    Ok(2)
}

impl Scheme {
    pub fn initial_state(self, is_decoding: bool) -> State {
        if matches!(self, Scheme::Iso2022(_)) { Iso2022::initial_state(is_decoding) } else { State::default() }
    }

    /// Decodes the sequence that `input`, which is not empty, starts with, and gives its length.
    #[inline]
    pub fn decode(self, table: &Table, state: &mut State, input: &[u8], out: &mut TextBuf) -> Result<usize, Stop> {
        match self {
            Scheme::Hz => return decode_hz(table, &mut state[0], input, out),
            Scheme::Iso2022(variant) => return variant.decode(table, state, input, out),
            Scheme::Plain | Scheme::Gb18030 => {}
        }
        let len = match table.lengths.get(input[0].into()) {
            Some(len) => table.lengths.get(sequence(input, 2)?).unwrap_or(len) as usize,
            None => 1,
        };
        let numbered = || (matches!(self, Scheme::Gb18030) && len == 4).then(|| numbered_character(input))?;
        push_text(out, table.decoding.get(sequence(input, len)?).or_else(numbered).ok_or(Stop::Illegal(1))?);
        Ok(len)
    }

    /// Encodes a character, or a pair of them. `None` if it has no sequence.
    #[inline]
    pub fn encode(self, table: &Table, state: &mut State, text: u64, out: &mut Vec<u8>) -> Option<()> {
        let sequence = match self {
            Scheme::Iso2022(variant) => return variant.encode(table, state, text, out),
            Scheme::Gb18030 => table.encoding.get(text).or_else(|| numbered_sequence(text as u32))?,
            Scheme::Plain => table.encoding.get(text)?,
            Scheme::Hz => {
                let sequence = table.encoding.get(text)?;
                if std::mem::replace(&mut state[0], u8::from(text >= 0x80)) != state[0] {
                    out.extend(if text < 0x80 { b"~}" } else { b"~{" });
                }
                if sequence == u64::from(b'~') { 0x7e7e } else { sequence & 0x7f7f }
            }
        };
        match sequence {
            ..0x100 => out.push(sequence as u8),
            0x100..0x1_0000 => out.extend((sequence as u16).to_be_bytes()),
            _ => out.extend(&sequence.to_be_bytes()[sequence.leading_zeros() as usize / 8..]),
        }
        Some(())
    }

    /// Returns an encoder to ASCII.
    pub fn finish(self, state: &mut State, out: &mut Vec<u8>) {
        match self {
            Scheme::Hz if std::mem::take(&mut state[0]) != 0 => out.extend(b"~}"),
            Scheme::Iso2022(_) => Iso2022::finish(state, out),
            _ => {}
        }
    }
}
