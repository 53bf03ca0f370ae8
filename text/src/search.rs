//! Finding, counting and replacing substrings in linear time, for `str` and `bytes` alike.

use std::borrow::Cow;
use std::collections::TryReserveError;

use memchr::memmem;

use crate::buffer::extend_units;
use crate::{Text, TextBuf, Unit, with_units};

/// Up to this many characters, comparing at each candidate is cheaper than preparing a searcher.
pub const SHORT_HAYSTACK: usize = 64;
/// Up to this many, so is going forwards through bytes a word at a time.
const MEDIUM_HAYSTACK: usize = 384;

#[inline]
pub fn find(haystack: Text<'_>, needle: Text<'_>) -> Option<usize> {
    match (haystack, needle) {
        (Text::Latin1(bytes), Text::Latin1(&[byte])) => find_byte(bytes, byte),
        (Text::Latin1(bytes), Text::Latin1(needle @ [_, ..])) if bytes.len() <= MEDIUM_HAYSTACK => {
            find_short(bytes, needle)
        }
        _ => find_any(haystack, needle),
    }
}

/// The top bit of each of eight bytes that equals `wanted`.
#[inline(always)]
fn matching_bytes(bytes: [u8; 8], wanted: u8) -> u64 {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7f; 8]);
    let differences = u64::from_le_bytes(bytes) ^ u64::from_le_bytes([wanted; 8]);
    !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS)
}

/// A search of a few words is over before `memchr` has chosen its method.
#[inline(always)]
fn find_byte(bytes: &[u8], wanted: u8) -> Option<usize> {
    let Some(&last) = bytes.last_chunk() else { return bytes.iter().position(|&byte| byte == wanted) };
    if bytes.len() > SHORT_HAYSTACK / 2 {
        return memchr::memchr(wanted, bytes);
    }
    let within = |start: usize, word| {
        Some(matching_bytes(word, wanted))
            .filter(|&bits| bits != 0)
            .map(|bits| start + bits.trailing_zeros() as usize / 8)
    };
    let mut words = bytes.as_chunks().0.iter().enumerate();
    words.find_map(|(index, &word)| within(8 * index, word)).or_else(|| within(bytes.len() - 8, last))
}

/// Compares the rest of `needle`, which is not empty, wherever both its ends match.
fn find_short(bytes: &[u8], needle: &[u8]) -> Option<usize> {
    let last = needle.len() - 1;
    let (firsts, lasts) = (&bytes[..bytes.len().checked_sub(last)?], &bytes[last..]);
    let has_middle = |start: usize| (1..last).all(|offset| bytes[start + offset] == needle[offset]);
    let Some(last_word) = firsts.len().checked_sub(8) else {
        let has_ends = |start: usize| (firsts[start] == needle[0]) & (lasts[start] == needle[last]);
        return (0..firsts.len()).find(|&start| has_ends(start) && has_middle(start));
    };
    let mut word = 0;
    loop {
        // A fixed block with no early exit compiles to vector comparisons.
        while let Some((firsts, lasts)) = firsts[word..].first_chunk::<32>().zip(lasts[word..].first_chunk::<32>())
            && !(0..32).fold(false, |any, at| any | (firsts[at] == needle[0]) & (lasts[at] == needle[last]))
        {
            word = last_word.min(word + 32);
        }
        let mut candidates = matching_bytes(*firsts[word..].first_chunk()?, needle[0])
            & matching_bytes(*lasts[word..].first_chunk()?, needle[last]);
        while candidates != 0 {
            let start = word + candidates.trailing_zeros() as usize / 8;
            if has_middle(start) {
                return Some(start);
            }
            candidates &= candidates - 1;
        }
        if word == last_word {
            return None;
        }
        word = last_word.min(word + 8);
    }
}

fn find_any(haystack: Text<'_>, needle: Text<'_>) -> Option<usize> {
    let mut found = None;
    for_each_match(haystack, needle, 1, |start| found = Some(start));
    found
}

pub fn rfind(haystack: Text<'_>, needle: Text<'_>) -> Option<usize> {
    let mut found = None;
    for_each_match_back(haystack, needle, 1, |start| found = Some(start));
    found
}

#[inline]
pub fn find_char(haystack: Text<'_>, code: u32) -> Option<usize> {
    with_units!(haystack, units => position(units, Unit::narrow(code)?))
}

/// The number of matches that do not overlap.
pub fn count(haystack: Text<'_>, needle: Text<'_>) -> usize {
    match needle.len() {
        0 => haystack.len() + 1,
        1 => with_units!(haystack, units => Unit::narrow(needle.at(0)).map_or(0, |unit| count_unit(units, unit))),
        _ => {
            let mut matches = 0;
            for_each_match(haystack, needle, usize::MAX, |_| matches += 1);
            matches
        }
    }
}

/// Replaces the first `limit` matches. `None` means that nothing matched.
#[inline(always)]
pub fn replace(text: Text<'_>, old: Text<'_>, new: Text<'_>, limit: usize) -> Result<Option<TextBuf>, TryReserveError> {
    match (text, old) {
        (Text::Latin1(bytes), Text::Latin1(old @ [_, ..]))
            if let Text::Latin1(new) = new
                && bytes.len().max(new.len()) <= SHORT_HAYSTACK
                && old.len().max(new.len()) > 1 =>
        {
            let mut out = Vec::new();
            Ok(replace_short(bytes, old, new, limit, &mut out).then(|| TextBuf::from_latin1(out)))
        }
        _ => replace_found(text, old, new, limit),
    }
}

/// [`replace`] for short bytes and an `old` that is not empty, into an empty `out`. Says whether anything matched.
#[inline(always)]
pub fn replace_short(mut bytes: &[u8], old: &[u8], new: &[u8], limit: usize, out: &mut Vec<u8>) -> bool {
    let mut count = 0;
    while count < limit
        && let Some(start) = find_short(bytes, old)
    {
        if count == 0 {
            *out = Vec::with_capacity(bytes.len() + 4 * new.len());
        }
        out.extend_from_slice(&bytes[..start]);
        out.extend_from_slice(new);
        (bytes, count) = (&bytes[start + old.len()..], count + 1);
    }
    if count > 0 {
        out.extend_from_slice(bytes);
    }
    count > 0
}

fn replace_found(
    text: Text<'_>,
    old: Text<'_>,
    new: Text<'_>,
    limit: usize,
) -> Result<Option<TextBuf>, TryReserveError> {
    if let (Text::Latin1(bytes), Text::Latin1(&[old]), Text::Latin1(&[new])) = (text, old, new)
        && limit >= bytes.len()
    {
        let swap = |&byte| if byte == old { new } else { byte };
        return Ok(memchr::memchr(old, bytes).map(|_| TextBuf::from_latin1(bytes.iter().map(swap).collect())));
    }
    // The size is reserved at the first match. Only large growth is worth a pass to count it.
    let growth = new.len().saturating_sub(old.len());
    let expected_matches = if growth.saturating_mul(text.len()) > 1 << 20 { count(text, old).min(limit) } else { 4 };
    let capacity = growth.saturating_mul(expected_matches).saturating_add(text.len());
    let mut out = TextBuf::new();
    let mut reserved = None;
    let mut copied = 0;
    for_each_match(text, old, limit, |start| {
        if reserved
            .get_or_insert_with(|| out.try_reserve_for(capacity, text.max_char_bound().max(new.max_char_bound())))
            .is_ok()
        {
            out.push_text(text.slice(copied..start));
            out.push_text(new);
            copied = start + old.len();
        }
    });
    Ok(reserved.transpose()?.map(|()| {
        out.push_text(text.slice(copied..text.len()));
        out
    }))
}

/// Reports the starts of the first `limit` matches that do not overlap, from the left.
pub fn for_each_match(haystack: Text<'_>, needle: Text<'_>, limit: usize, mut visit: impl FnMut(usize)) {
    match (haystack, needle) {
        _ if needle.len() > haystack.len() => {}
        (Text::Latin1(bytes), Text::Latin1(needle @ [_, ..])) if bytes.len() <= MEDIUM_HAYSTACK => {
            let mut from = 0;
            for _ in 0..limit {
                let Some(offset) = find_short(&bytes[from..], needle) else { return };
                visit(from + offset);
                from += offset + needle.len();
            }
        }
        (Text::Latin1(bytes), Text::Latin1(&[byte])) => memchr::memchr_iter(byte, bytes).take(limit).for_each(visit),
        _ if needle.is_empty() => (0..=haystack.len()).take(limit).for_each(visit),
        _ => with_units!(haystack, units => scan(units, needle, limit, &mut visit)),
    }
}

/// Reports the starts of the last `limit` matches that do not overlap, from the right.
pub fn for_each_match_back(haystack: Text<'_>, needle: Text<'_>, limit: usize, mut visit: impl FnMut(usize)) {
    match (haystack, needle) {
        _ if needle.len() > haystack.len() => {}
        (Text::Latin1(bytes), Text::Latin1(&[byte])) => memchr::memrchr_iter(byte, bytes).take(limit).for_each(visit),
        _ if needle.is_empty() => (0..=haystack.len()).rev().take(limit).for_each(visit),
        _ => with_units!(haystack, units => scan_back(units, needle, limit, &mut visit)),
    }
}

fn scan<U: Unit>(haystack: &[U], needle: Text<'_>, limit: usize, visit: &mut dyn FnMut(usize)) {
    let Some(needle) = in_width::<U>(needle) else { return };
    if let (Text::Latin1(haystack), Text::Latin1(needle)) = (U::text(haystack), U::text(&needle)) {
        return match limit {
            1 => memmem::find(haystack, needle).into_iter().for_each(visit),
            _ => memmem::find_iter(haystack, needle).take(limit).for_each(visit),
        };
    }
    let mut matcher = Matcher::new(needle.len(), |index| needle[index]);
    let skip = |from: usize| Some(from + position(&haystack[from..], needle[0])?);
    let mut from = 0;
    for _ in 0..limit {
        let Some(end) = matcher.next_end(from, haystack.len(), |index| haystack[index], skip) else { return };
        visit(end - needle.len());
        from = end;
    }
}

fn scan_back<U: Unit>(haystack: &[U], needle: Text<'_>, limit: usize, visit: &mut dyn FnMut(usize)) {
    let Some(needle) = in_width::<U>(needle) else { return };
    if let (Text::Latin1(haystack), Text::Latin1(needle)) = (U::text(haystack), U::text(&needle))
        && haystack.len() > SHORT_HAYSTACK
    {
        return memmem::rfind_iter(haystack, needle).take(limit).for_each(visit);
    }
    let (len, last) = (haystack.len(), needle.len() - 1);
    let mut matcher = Matcher::new(needle.len(), |index| needle[last - index]);
    let skip = |from: usize| Some(len - 1 - haystack[..len - from].iter().rposition(|&unit| unit == needle[last])?);
    let mut from = 0;
    for _ in 0..limit {
        let Some(end) = matcher.next_end(from, len, |index| haystack[len - 1 - index], skip) else { return };
        visit(len - end);
        from = end;
    }
}

/// Knuth-Morris-Pratt search, through accessors so that it runs in either direction.
struct Matcher<Needle> {
    needle: Needle,
    len: usize,
    /// For each prefix, the length of its longest proper border. Built only for long partial matches.
    borders: Vec<usize>,
}

impl<U: Unit, Needle: Fn(usize) -> U> Matcher<Needle> {
    /// A partial match this short is simply retried one place on, which keeps the time linear.
    const RETRIED: usize = 8;

    fn new(len: usize, needle: Needle) -> Self {
        Self { needle, len, borders: Vec::new() }
    }

    /// The end of the next match. `skip` finds the next occurrence of the needle's first unit.
    fn next_end(
        &mut self,
        mut index: usize,
        end: usize,
        haystack: impl Fn(usize) -> U,
        skip: impl Fn(usize) -> Option<usize>,
    ) -> Option<usize> {
        let mut matched = 0;
        while matched < self.len {
            if matched == 0 {
                (index, matched) = (skip(index)? + 1, 1);
            } else if index == end {
                return None;
            } else if haystack(index) == (self.needle)(matched) {
                (index, matched) = (index + 1, matched + 1);
            } else if matched <= Self::RETRIED {
                (index, matched) = (index - matched + 1, 0);
            } else {
                matched = self.border(matched);
            }
        }
        Some(index)
    }

    fn border(&mut self, prefix_len: usize) -> usize {
        while self.borders.len() < prefix_len {
            let unit = (self.needle)(self.borders.len());
            let mut candidate = self.borders.last().copied();
            while let Some(border) = candidate.filter(|&border| (self.needle)(border) != unit) {
                candidate = border.checked_sub(1).map(|last| self.borders[last]);
            }
            self.borders.push(candidate.map_or(0, |border| border + 1));
        }
        self.borders[prefix_len - 1]
    }
}

/// The needle in the haystack's width, unless it has a character that cannot occur there.
fn in_width<U: Unit>(needle: Text<'_>) -> Option<Cow<'_, [U]>> {
    if let Some(units) = U::units_of(needle) {
        return Some(Cow::Borrowed(units));
    }
    (needle.max_char_bound() <= U::MAX_CHAR).then(|| {
        let mut units = Vec::new();
        extend_units(&mut units, needle);
        Cow::Owned(units)
    })
}

#[inline]
fn position<U: Unit>(units: &[U], wanted: U) -> Option<usize> {
    if let Text::Latin1(bytes) = U::text(units) {
        return find_byte(bytes, wanted.code() as u8);
    }
    // A fixed block with no early exit compiles to vector comparisons.
    let is_clear = |block: &&[U; 16]| !block.iter().fold(false, |found, &unit| found | (unit == wanted));
    let skipped = units.as_chunks().0.iter().take_while(is_clear).count() * 16;
    Some(skipped + units[skipped..].iter().position(|&unit| unit == wanted)?)
}

#[inline]
pub fn count_unit<U: Unit>(units: &[U], wanted: U) -> usize {
    match U::text(units) {
        Text::Latin1(bytes) if bytes.len() > SHORT_HAYSTACK => memchr::memchr_iter(wanted.code() as u8, bytes).count(),
        Text::Latin1(bytes) if let Some(&last) = bytes.last_chunk() => {
            let ((words, rest), wanted) = (bytes.as_chunks(), wanted.code() as u8);
            // Each byte of the total counts the matches in that byte of the words.
            let unseen = matching_bytes(last, wanted) >> 7 & !(u64::MAX >> (8 * rest.len()));
            let total = words.iter().fold(unseen, |total, &word| total + (matching_bytes(word, wanted) >> 7));
            (total.wrapping_mul(u64::from_le_bytes([1; 8])) >> 56) as usize
        }
        _ => units.iter().filter(|&&unit| unit == wanted).count(),
    }
}
