//! UTF-16 and UTF-32.

use std::ops::Range;

use super::{ByteOrder, Halt};
use crate::{Text, TextBuf, unicode};

pub(super) const HIGH_SURROGATES: Range<u32> = 0xd800..0xdc00;
pub(super) const LOW_SURROGATES: Range<u32> = 0xdc00..0xe000;

impl ByteOrder {
    #[inline]
    pub(super) fn read<const SIZE: usize>(self, bytes: &[u8]) -> Option<u32> {
        let unit = bytes.first_chunk::<SIZE>()?.iter();
        let append = |code: u32, &byte| code << 8 | u32::from(byte);
        Some(if self == Self::Big { unit.fold(0, append) } else { unit.rfold(0, append) })
    }
}

pub(super) fn join_surrogates(high: u32, low: u32) -> u32 {
    0x1_0000 + ((high & 0x3ff) << 10 | low & 0x3ff)
}

#[inline]
pub(super) fn for_each_utf16_unit(code: u32, mut emit: impl FnMut(u16)) {
    match code.checked_sub(0x1_0000) {
        None => emit(code as u16),
        Some(offset) => {
            emit((HIGH_SURROGATES.start | offset >> 10) as u16);
            emit((LOW_SURROGATES.start | offset & 0x3ff) as u16);
        }
    }
}

pub(super) fn encode_utf16(text: Text<'_>, order: ByteOrder, out: &mut Vec<u8>) {
    out.reserve(text.len() * 2);
    let to_bytes = |unit: u16| if order == ByteOrder::Big { unit.to_be_bytes() } else { unit.to_le_bytes() };
    match text {
        Text::Latin1(units) => out.extend(units.iter().flat_map(|&unit| to_bytes(unit.into()))),
        Text::Ucs2(units) => out.extend(units.iter().flat_map(|&unit| to_bytes(unit))),
        Text::Ucs4(units) => {
            units.iter().for_each(|&code| for_each_utf16_unit(code, |unit| out.extend_from_slice(&to_bytes(unit))))
        }
    }
}

pub(super) fn encode_utf32(text: Text<'_>, order: ByteOrder, out: &mut Vec<u8>) {
    out.extend(
        text.chars().flat_map(|code| if order == ByteOrder::Big { code.to_be_bytes() } else { code.to_le_bytes() }),
    );
}

pub(super) fn decode_utf16(input: &mut &[u8], order: ByteOrder, out: &mut TextBuf) -> Result<(), Halt> {
    const BLOCK: usize = 64;
    // The length of the input at which a block is next tried whole.
    let mut next_try = usize::MAX;
    while !input.is_empty() {
        if let (pairs @ [_, ..], _) = input[..input.len().min(2 * BLOCK)].as_chunks::<2>()
            && input.len() <= next_try
        {
            let (mut block, rest) = ([0; BLOCK], &input[2 * pairs.len()..]);
            let read = |pair| if order == ByteOrder::Big { u16::from_be_bytes(pair) } else { u16::from_le_bytes(pair) };
            block.iter_mut().zip(pairs).for_each(|(unit, &pair)| *unit = read(pair));
            next_try = rest.len();
            if !crate::view::has_surrogates(&block) {
                out.push_text(Text::Ucs2(&block[..pairs.len()]));
                *input = rest;
                continue;
            }
        }
        let unit = order.read::<2>(input).ok_or(Halt::Incomplete("truncated data"))?;
        if !unicode::is_surrogate(unit) {
            out.push(unit);
            *input = &input[2..];
            continue;
        }
        if LOW_SURROGATES.contains(&unit) {
            return Err(Halt::Invalid(2, "illegal encoding"));
        }
        let low = order.read::<2>(&input[2..]).ok_or(Halt::Incomplete("unexpected end of data"))?;
        if !LOW_SURROGATES.contains(&low) {
            return Err(Halt::Invalid(2, "illegal UTF-16 surrogate"));
        }
        out.push(join_surrogates(unit, low));
        *input = &input[4..];
    }
    Ok(())
}

pub(super) fn decode_utf32(input: &mut &[u8], order: ByteOrder, out: &mut TextBuf) -> Result<(), Halt> {
    while !input.is_empty() {
        match order.read::<4>(input).ok_or(Halt::Incomplete("truncated data"))? {
            0xd800..0xe000 => return Err(Halt::Invalid(4, "code point in surrogate code point range(0xd800, 0xe000)")),
            0x11_0000.. => return Err(Halt::Invalid(4, "code point not in range(0x110000)")),
            code => out.push(code),
        }
        *input = &input[4..];
    }
    Ok(())
}
