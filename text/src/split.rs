//! Splitting, stripping and tab expansion, for `str` and `bytes` alike. Pieces are index ranges.

use std::collections::TryReserveError;
use std::ops::Range;

use crate::{Text, TextBuf, Unit, search, unicode, with_units};

/// Whose idea of whitespace and line breaks applies.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Flavor {
    Str,
    Bytes,
}

impl Flavor {
    #[inline]
    pub fn is_space(self, code: u32) -> bool {
        match code {
            0x21..=0x84 => false,
            0x09..=0x0d | 0x20 => true,
            _ => self == Flavor::Str && unicode::is_space(code),
        }
    }

    #[inline]
    pub fn is_line_break(self, code: u32) -> bool {
        match code {
            0x1f..=0x84 => false,
            0x0a | 0x0d => true,
            0x0b | 0x0c | 0x1c..=0x1e | 0x85 | 0x2028 | 0x2029 => self == Flavor::Str,
            _ => false,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Side {
    Left,
    Right,
    Both,
}

/// Cuts at the first `limit` separators. The caller rejects an empty separator.
pub fn split(text: Text<'_>, separator: Text<'_>, limit: usize, mut emit: impl FnMut(Range<usize>)) {
    let mut start = 0;
    search::for_each_match(text, separator, limit, |found| {
        emit(start..found);
        start = found + separator.len();
    });
    emit(start..text.len());
}

/// Cuts at the last `limit` separators, and emits the last piece first.
pub fn rsplit(text: Text<'_>, separator: Text<'_>, limit: usize, mut emit: impl FnMut(Range<usize>)) {
    let mut end = text.len();
    search::for_each_match_back(text, separator, limit, |found| {
        emit(found + separator.len()..end);
        end = found;
    });
    emit(0..end);
}

/// Cuts at the first `limit` runs of whitespace between words.
pub fn split_whitespace(text: Text<'_>, flavor: Flavor, mut limit: usize, mut emit: impl FnMut(Range<usize>)) {
    let mut end = 0;
    loop {
        let word = with_units!(text, units => {
            let start = skip_forward(units, end, |code| flavor.is_space(code));
            start..if limit == 0 { units.len() } else { skip_forward(units, start, |code| !flavor.is_space(code)) }
        });
        if word.is_empty() {
            return;
        }
        (end, limit) = (word.end, limit.saturating_sub(1));
        emit(word);
    }
}

/// Cuts at the last `limit` runs of whitespace between words, and emits the last piece first.
pub fn rsplit_whitespace(text: Text<'_>, flavor: Flavor, mut limit: usize, mut emit: impl FnMut(Range<usize>)) {
    let mut start = text.len();
    loop {
        let word = with_units!(text, units => {
            let end = skip_back(&units[..start], |code| flavor.is_space(code));
            (if limit == 0 { 0 } else { skip_back(&units[..end], |code| !flavor.is_space(code)) })..end
        });
        if word.is_empty() {
            return;
        }
        (start, limit) = (word.start, limit.saturating_sub(1));
        emit(word);
    }
}

pub fn splitlines(text: Text<'_>, flavor: Flavor, keep_ends: bool, mut emit: impl FnMut(Range<usize>)) {
    let mut start = 0;
    while start < text.len() {
        let end = match (text, flavor) {
            (Text::Latin1(bytes), Flavor::Bytes) => {
                memchr::memchr2(b'\n', b'\r', &bytes[start..]).map_or(bytes.len(), |offset| start + offset)
            }
            _ => with_units!(text, units => line_end(units, start, flavor)),
        };
        let is_crlf = text.get(end) == Some(0x0d) && text.get(end + 1) == Some(0x0a);
        let next = text.len().min(end + 1 + usize::from(is_crlf));
        emit(start..if keep_ends { next } else { end });
        start = next;
    }
}

fn line_end<U: Unit>(units: &[U], start: usize, flavor: Flavor) -> usize {
    // A fixed block with no early exit compiles to vector comparisons.
    let is_plain = |block: &&[U; 16]| {
        block.iter().fold(true, |plain, &unit| plain & (unit >= U::truncate(0x20)) & (unit < U::truncate(0x7f)))
    };
    let skipped = units[start..].as_chunks().0.iter().take_while(is_plain).count() * 16;
    skip_forward(units, start + skipped, |code| !flavor.is_line_break(code))
}

/// What precedes the first separator, the separator, and what follows it.
pub fn partition(text: Text<'_>, separator: Text<'_>) -> [Range<usize>; 3] {
    let (start, len) = text.find(separator).map_or((text.len(), 0), |start| (start, separator.len()));
    [0..start, start..start + len, start + len..text.len()]
}

/// What precedes the last separator, the separator, and what follows it.
pub fn rpartition(text: Text<'_>, separator: Text<'_>) -> [Range<usize>; 3] {
    let (start, len) = text.rfind(separator).map_or((0, 0), |start| (start, separator.len()));
    [0..start, start..start + len, start + len..text.len()]
}

#[inline]
pub fn strip_whitespace(text: Text<'_>, flavor: Flavor, side: Side) -> Range<usize> {
    with_units!(text, units => strip_matching(units, side, |code| flavor.is_space(code)))
}

pub fn strip_chars(text: Text<'_>, unwanted: Text<'_>, side: Side) -> Range<usize> {
    if let Text::Latin1(&[only]) = unwanted {
        return with_units!(text, units => strip_matching(units, side, |code| code == only.code()));
    }
    with_units!(text, units => strip_matching(units, side, |code| search::find_char(unwanted, code).is_some()))
}

#[inline]
fn strip_matching<U: Unit>(units: &[U], side: Side, strips: impl Fn(u32) -> bool) -> Range<usize> {
    let end = if side == Side::Left { units.len() } else { skip_back(units, &strips) };
    (if side == Side::Right { 0 } else { skip_forward(&units[..end], 0, &strips) })..end
}

/// Replaces each tab by spaces up to the next multiple of `tab_size`; zero removes tabs.
pub fn expandtabs(text: Text<'_>, tab_size: usize, out: &mut TextBuf) -> Result<(), TryReserveError> {
    let mut column = 0;
    let mut rest = text;
    while let Some(tab) = search::find_char(rest, b'\t'.into()) {
        let piece = rest.slice(0..tab);
        out.try_push_text(piece)?;
        column = piece.chars().rev().position(|code| code == 0x0a || code == 0x0d).unwrap_or(column + tab);
        let spaces = column.checked_rem(tab_size).map_or(0, |used| tab_size - used);
        out.try_push_repeated(b' '.into(), spaces)?;
        column += spaces;
        rest = rest.slice(tab + 1..rest.len());
    }
    out.try_push_text(rest)
}

#[inline]
fn skip_forward<U: Unit>(units: &[U], start: usize, skips: impl Fn(u32) -> bool) -> usize {
    units[start..].iter().position(|unit| !skips(unit.code())).map_or(units.len(), |offset| start + offset)
}

#[inline]
fn skip_back<U: Unit>(units: &[U], skips: impl Fn(u32) -> bool) -> usize {
    units.iter().rposition(|unit| !skips(unit.code())).map_or(0, |index| index + 1)
}
