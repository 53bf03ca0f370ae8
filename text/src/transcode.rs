//! Converting between code units and UTF-8, in which surrogates are encoded like any other code point.
//!
//! Words in other scripts come between ASCII spaces, so a branch on each character's length would often be
//! mispredicted. Blocks of ASCII are copied, and the rest is converted with no branch.

use std::hint::{black_box, select_unpredictable};

use crate::Unit;

const BLOCK: usize = 16;

fn is_ascii<U: Unit>(block: &[U; BLOCK]) -> bool {
    block.iter().fold(0, |bits, unit| bits | unit.code()) < 0x80
}

/// The bytes of a character, first in the lowest bits, and how many there are.
#[inline(always)]
fn encoded(code: u32) -> (u32, u32) {
    let trail = |shift: u32| 0x80 | code >> shift & 0x3f;
    let longer = [
        (0x80, 0xc0 | code >> 6 | trail(0) << 8),
        (0x800, 0xe0 | code >> 12 | trail(6) << 8 | trail(0) << 16),
        (0x1_0000, 0xf0 | code >> 18 | trail(12) << 8 | trail(6) << 16 | trail(0) << 24),
    ];
    longer.into_iter().fold((code, 1), |(shorter, len), (least, bytes)| {
        (select_unpredictable(code >= least, bytes, shorter), len + u32::from(code >= least))
    })
}

/// The first `N` items, with zeros for any that are missing.
#[inline(always)]
fn padded<U: Unit, const N: usize>(items: &[U]) -> [U; N] {
    items.first_chunk().copied().unwrap_or_else(|| {
        let mut block = [U::default(); N];
        block[..items.len()].copy_from_slice(items);
        block
    })
}

/// Appends what `convert` makes of each block, for which it has `ROOM`. It says how many it wrote, of which the last are
/// for the zeros that the last block is padded with.
#[inline(always)]
fn by_blocks<From, To: Unit, const ROOM: usize>(
    items: &[From],
    out: &mut Vec<To>,
    convert: impl Fn(&[From], &mut [To; ROOM]) -> usize,
) {
    out.reserve(items.len() + ROOM);
    for start in (0..items.len()).step_by(BLOCK) {
        let end = out.len();
        out.extend_from_slice(&[To::default(); ROOM]);
        let written = out.last_chunk_mut().map_or(0, |room| convert(&items[start..], room));
        out.truncate(end + written - (start + BLOCK).saturating_sub(items.len()));
    }
}

pub(crate) fn encode<U: Unit>(units: &[U], out: &mut Vec<u8>) {
    out.reserve(units.len().min(64) * 3 + 4 * BLOCK);
    by_blocks(units, out, |rest, room: &mut [u8; 4 * BLOCK]| {
        let block = padded(rest);
        if is_ascii(&block) {
            room[..BLOCK].copy_from_slice(&block.map(|unit| unit.code() as u8));
            return BLOCK;
        }
        let (mut bytes, mut lengths) = ([0; BLOCK], [0; BLOCK]);
        (0..BLOCK).for_each(|at| (bytes[at], lengths[at]) = encoded(block[at].code()));
        // Without this, the loop above is merged with the one below rather than made of vector instructions.
        let (bytes, lengths) = black_box((&bytes, &lengths));
        bytes.iter().zip(lengths).fold(0, |end, (bytes, &len)| {
            room[end..end + 4].copy_from_slice(&bytes.to_le_bytes());
            end + len as usize
        })
    });
}

/// The character that starts with these bytes.
#[inline(always)]
fn decoded<U: Unit>(bytes: [u8; 4]) -> U {
    let first = u32::from(bytes[0]);
    let longer = [(0xc0, 0x7ff), (0xe0, 0xffff), (0xf0, 0x1f_ffff)].into_iter().zip(&bytes[1..]);
    let (code, _) =
        longer.take(size_of::<U>().min(3)).fold((first, first), |(shorter, bits), ((least, mask), next)| {
            let bits = bits << 6 | u32::from(next & 0x3f);
            (select_unpredictable(first >= least, bits & mask, shorter), bits)
        });
    U::truncate(code)
}

/// `bytes` are valid, and their characters fit `U`.
pub(crate) fn decode<U: Unit>(bytes: &[u8], out: &mut Vec<U>) {
    by_blocks(bytes, out, |rest, room: &mut [U; BLOCK]| {
        let window: [u8; BLOCK + 3] = padded(rest);
        let block = padded(&window);
        if is_ascii(&block) {
            *room = block.map(|byte| U::truncate(byte.into()));
            return BLOCK;
        }
        let (mut units, mut starts) = ([U::default(); BLOCK], [0; BLOCK]);
        for at in 0..BLOCK {
            (units[at], starts[at]) = (decoded(padded(&window[at..])), u8::from(block[at] & 0xc0 != 0x80));
        }
        let (units, starts) = black_box((&units, &starts));
        // What is written for a byte that starts no character is written over.
        units.iter().zip(starts).fold(0, |end, (&unit, &starts)| {
            room[end % BLOCK] = unit;
            end + usize::from(starts)
        })
    });
}
