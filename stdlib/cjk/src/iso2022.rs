//! ISO 2022, in which escape sequences choose the character set.
//!
//! A set is known by the last byte of its escape. The state holds the sets of G0 to G2, and some flags.

use crate::scheme::{State, Stop, push_text, sequence};
use crate::table::Table;
use pyvm_text::TextBuf;

const ESCAPE: u8 = 0x1b;
const SHIFT_OUT: u8 = 0x0e;
const SHIFT_IN: u8 = 0x0f;
const LONGEST_ESCAPE: usize = 16;
const ASCII: u8 = b'B';
/// Marks a set whose characters take two bytes.
const WIDE: u8 = 0x80;

const FLAGS: usize = 4;
const SHIFTED: u8 = 1;
/// An escape that is none of ISO 2022's is being passed through.
const IN_FOREIGN_ESCAPE: u8 = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Iso2022 {
    /// Its wide set is in G1, to which it shifts.
    Korean,
    Japanese,
    /// Also takes single characters from G2.
    Multilingual,
}

fn ends_escape(byte: u8) -> bool {
    (b'@'..=b'Z').contains(&byte)
}

impl Iso2022 {
    pub fn initial_state(is_decoding: bool) -> State {
        [ASCII, ASCII, if is_decoding { ASCII } else { 0 }, 0, 0, 0, 0, 0]
    }

    fn designate(self, table: &Table, state: &mut State, input: &[u8]) -> Result<usize, Stop> {
        // `ESC & @` announces the 1990 revision of the set that the next escape names.
        let mut len = 1;
        while !ends_escape(*input.get(len).ok_or(Stop::Incomplete)?) {
            len += if self != Iso2022::Korean && input[len..].starts_with(b"&@") { 3 } else { 1 };
            if len >= LONGEST_ESCAPE {
                return Err(Stop::Illegal(1));
            }
        }
        let (register, set) = match input[1..=len] {
            [b'$', set] | [b'$', b'(', set] => (0, set | WIDE),
            [b'$', b')', set] => (1, set | WIDE),
            [b'(', set] => (0, set),
            [b')', set] => (1, set),
            [b'.', set] if self == Iso2022::Multilingual => (2, set),
            [_, _, ESCAPE, b'$', b'B'] if self != Iso2022::Korean => (0, b'B' | WIDE),
            _ => return Err(Stop::Illegal(len + 1)),
        };
        if set != ASCII && table.lengths.get(set.into()).is_none() {
            return Err(Stop::Illegal(len + 1));
        }
        state[register] = set;
        Ok(len + 1)
    }

    pub fn decode(self, table: &Table, state: &mut State, input: &[u8], out: &mut TextBuf) -> Result<usize, Stop> {
        let (byte, set) = (input[0], state[usize::from(state[FLAGS] & SHIFTED)]);
        let look_up = |set: u8, key: u64| table.decoding.get(u64::from(set) << 16 | key);
        match *input {
            _ if state[FLAGS] & IN_FOREIGN_ESCAPE != 0 => {
                state[FLAGS] ^= if ends_escape(byte) { IN_FOREIGN_ESCAPE } else { 0 }
            }
            [ESCAPE] => return Err(Stop::Incomplete),
            [ESCAPE, b'(' | b')' | b'$' | b'.' | b'&', ..] => return self.designate(table, state, input),
            [ESCAPE, b'N', ..] if self == Iso2022::Multilingual => {
                let key = sequence(&input[2..], 1)?;
                let text = match state[2] {
                    ASCII => Some(key).filter(|&key| key < 0x80),
                    set @ (b'A' | b'F') => look_up(set, key),
                    _ => None,
                };
                push_text(out, text.ok_or(Stop::Illegal(3))?);
                return Ok(3);
            }
            [ESCAPE, ..] => state[FLAGS] |= IN_FOREIGN_ESCAPE,
            [SHIFT_IN | SHIFT_OUT, ..] if self == Iso2022::Korean => {
                state[FLAGS] = u8::from(byte == SHIFT_OUT);
                return Ok(1);
            }
            [b'\n', ..] => state[FLAGS] = 0,
            [0x80..=0xff, ..] => return Err(Stop::Illegal(1)),
            [0x20..=0x7f, ..] if set != ASCII => {
                let len = table.lengths.get(set.into()).ok_or(Stop::Illegal(1))? as usize;
                let text = look_up(set, sequence(input, len)?).filter(|_| !b"AF".contains(&set));
                push_text(out, text.ok_or(Stop::Illegal(len))?);
                return Ok(len);
            }
            _ => {}
        }
        out.push(byte.into());
        Ok(1)
    }

    pub fn encode(self, table: &Table, state: &mut State, text: u64, out: &mut Vec<u8>) -> Option<()> {
        if text < 0x80 {
            Iso2022::finish(state, out);
            out.push(text as u8);
            return Some(());
        }
        let [.., set, first, second] = table.encoding.get(text)?.to_be_bytes();
        let register = usize::from(self == Iso2022::Korean);
        if std::mem::replace(&mut state[register], set) != set {
            out.extend_from_slice(match set {
                _ if register == 1 => b"\x1b$)",
                ..WIDE => b"\x1b(",
                _ if set == b'B' | WIDE => b"\x1b$",
                _ => b"\x1b$(",
            });
            out.push(set & !WIDE);
        }
        if register == 1 && std::mem::replace(&mut state[FLAGS], SHIFTED) != SHIFTED {
            out.push(SHIFT_OUT);
        }
        out.extend(&[first, second][usize::from(set & WIDE == 0)..]);
        Some(())
    }

    pub fn finish(state: &mut State, out: &mut Vec<u8>) {
        if std::mem::take(&mut state[FLAGS]) & SHIFTED != 0 {
            out.push(SHIFT_IN);
        }
        if std::mem::replace(&mut state[0], ASCII) != ASCII {
            out.extend(b"\x1b(B");
        }
    }
}
