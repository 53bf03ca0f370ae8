//! UTF-7 (RFC 2152): ASCII, with runs of UTF-16 in base 64 after a plus sign.

use super::Halt;
use super::wide::{HIGH_SURROGATES, LOW_SURROGATES, for_each_utf16_unit, join_surrogates};
use crate::{Text, TextBuf, Unit};

const BASE64: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

fn sextet(byte: u8) -> Option<u32> {
    memchr::memchr(byte, BASE64).map(|value| value as u32)
}

/// The byte for a character that stands for itself.
fn direct(code: u32) -> Option<u8> {
    u8::narrow(code).filter(|byte| matches!(byte, b'\t' | b'\n' | b'\r' | b' '..=b'}') && !matches!(byte, b'+' | b'\\'))
}

/// A queue of bits.
#[derive(Default)]
struct Bits {
    value: u32,
    count: u32,
}

impl Bits {
    fn push(&mut self, value: u32, count: u32) {
        self.value = self.value << count | value;
        self.count += count;
    }

    fn pop(&mut self, count: u32) -> Option<u32> {
        self.count = self.count.checked_sub(count)?;
        let popped = self.value >> self.count;
        self.value &= (1 << self.count) - 1;
        Some(popped)
    }
}

pub(super) fn encode(text: Text<'_>, out: &mut Vec<u8>) {
    let mut codes = text.chars().peekable();
    while let Some(&first) = codes.peek() {
        if let Some(byte) = direct(first) {
            out.push(byte);
            codes.next();
            continue;
        }
        out.push(b'+');
        if codes.next_if_eq(&b'+'.code()).is_some() {
            out.push(b'-');
            continue;
        }
        let mut bits = Bits::default();
        while let Some(code) = codes.next_if(|&code| direct(code).is_none()) {
            for_each_utf16_unit(code, |unit| {
                bits.push(unit.into(), 16);
                out.extend(std::iter::from_fn(|| bits.pop(6)).map(|value| BASE64[value as usize]));
            });
        }
        if bits.count > 0 {
            out.push(BASE64[(bits.value << (6 - bits.count)) as usize]);
        }
        if codes.peek().is_none_or(|&next| next as u8 == b'-' || sextet(next as u8).is_some()) {
            out.push(b'-');
        }
    }
}

pub(super) fn decode(input: &mut &[u8], is_final: bool, out: &mut TextBuf) -> Result<(), Halt> {
    loop {
        let used = match **input {
            [] => return Ok(()),
            [b'+', b'-', ..] => {
                out.push(b'+'.code());
                2
            }
            [b'+', next, ..] if sextet(next).is_none() => return Err(Halt::Invalid(2, "ill-formed sequence")),
            [b'+', ..] => decode_shift(input, is_final, out)?,
            [0x80..=0xff, ..] => return Err(Halt::Invalid(1, "unexpected special character")),
            [byte, ..] => {
                out.push(byte.code());
                1
            }
        };
        *input = &input[used..];
    }
}

/// Decodes the run that starts with a plus sign, and returns its length.
fn decode_shift(input: &[u8], is_final: bool, out: &mut TextBuf) -> Result<usize, Halt> {
    const UNTERMINATED: Halt = Halt::Incomplete("unterminated shift sequence");
    let sextets = input[1..].iter().map_while(|&byte| sextet(byte));
    let end = 1 + sextets.clone().count();
    if end == input.len() && !is_final {
        return Err(UNTERMINATED);
    }
    let mut bits = Bits::default();
    let mut pending_high = None;
    for value in sextets {
        bits.push(value, 6);
        let Some(unit) = bits.pop(16) else { continue };
        match pending_high.take() {
            Some(high) if LOW_SURROGATES.contains(&unit) => {
                out.push(join_surrogates(high, unit));
                continue;
            }
            Some(lone) => out.push(lone),
            None => {}
        }
        if HIGH_SURROGATES.contains(&unit) { pending_high = Some(unit) } else { out.push(unit) }
    }
    match input.get(end) {
        None if pending_high.is_some() || bits.count >= 6 || bits.value != 0 => Err(UNTERMINATED),
        None => Ok(end),
        Some(_) if bits.count >= 6 => Err(Halt::Invalid(end + 1, "partial character in shift sequence")),
        Some(_) if bits.value != 0 => Err(Halt::Invalid(end + 1, "non-zero padding bits in shift sequence")),
        Some(&terminator) => {
            if let Some(lone) = pending_high.filter(|_| terminator.is_ascii()) {
                out.push(lone);
            }
            Ok(end + usize::from(terminator == b'-'))
        }
    }
}
