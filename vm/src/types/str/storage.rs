//! How a `str` is stored: after its payload, in the narrowest of 1, 2 and 4 bytes a character that fits.
#![allow(unsafe_code)]

use crate::value::Static;
use crate::{Class, Obj, PyResult, Thread, Trace, Type, Value, Visitor, class, exc, heap};
use pyvm_text::{Text, TextBuf, with_units};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::{borrow::Cow, cell::Cell, fmt, ptr, slice};

/// An immutable sequence of Unicode code points.
#[class(name = "str", subclassable, matches_self, concatenates, manual_trace, groups = [stringlike, comparisons])]
#[repr(C)]
pub struct Str {
    len: Cell<usize>,
    /// -1 until it is known. Atomic since the shortest strings are shared between VMs.
    hash: AtomicI64,
    /// 0x7f, 0xff, 0xffff or 0x10ffff: the least of them that no character exceeds.
    pub(super) bound: u32,
    interned: Cell<bool>,
}

/// The strings of one Latin-1 character, and last the empty string. Every exact `str` this short is one of them.
#[repr(C)]
struct Short(Static<Str>, u8);

static SHORT: [Short; 257] = {
    const fn short(len: usize, code: u8) -> Short {
        let bound = if code < 0x80 { 0x7f } else { 0xff };
        Short(
            Static::new(
                Str::TYPE,
                Str { len: Cell::new(len), hash: AtomicI64::new(-1), bound, interned: Cell::new(true) },
            ),
            code,
        )
    }
    let mut table = [const { short(0, 0) }; 257];
    let mut code = 0;
    while code < 256 {
        table[code] = short(1, code as u8);
        code += 1;
    }
    table
};

#[inline(always)]
pub(super) fn width(bound: u32) -> usize {
    1 + usize::from(bound > 0xff) + 2 * usize::from(bound > 0xffff)
}

/// Most strings are so short that two moves that overlap are quicker than a call.
///
/// # Safety
/// `target` has room for `bytes`, and is apart from them.
#[inline(always)]
unsafe fn copy_bytes(bytes: &[u8], target: *mut u8) {
    let (source, len) = (bytes.as_ptr(), bytes.len());
    macro_rules! both_ends {
        ($unit:ty) => {{
            let last = len - size_of::<$unit>();
            target.cast::<$unit>().write_unaligned(source.cast::<$unit>().read_unaligned());
            target.add(last).cast::<$unit>().write_unaligned(source.add(last).cast::<$unit>().read_unaligned());
        }};
    }
    // SAFETY: as the caller promises, and each move is within the length.
    unsafe {
        if len > 16 {
            target.copy_from_nonoverlapping(source, len)
        } else if len >= 8 {
            both_ends!(u64)
        } else if len >= 4 {
            both_ends!(u32)
        } else if len >= 2 {
            both_ends!(u16)
        } else if len == 1 {
            target.write(*source)
        }
    }
}

impl Thread {
    pub fn str(&self, text: &str) -> Obj<Str> {
        if text.is_ascii() {
            Str::from_ascii(self, text.as_bytes())
        } else {
            Str::new(self, TextBuf::from(text).as_text())
        }
    }
}

impl Str {
    #[inline]
    pub fn empty() -> Obj<Str> {
        SHORT[256].0.to_obj()
    }

    #[inline(always)]
    pub fn from_latin1_char(code: u8) -> Obj<Str> {
        // SAFETY: the table's strings are immortal. Exposing the whole entry lets `start` reach its character.
        let entry = unsafe {
            &*ptr::with_exposed_provenance::<Static<Str>>(ptr::from_ref(&SHORT[usize::from(code)]).expose_provenance())
        };
        entry.to_obj()
    }

    /// `code` is at most 0x10ffff.
    #[inline]
    pub fn from_char(thread: &Thread, code: u32) -> Obj<Str> {
        u8::try_from(code).map_or_else(|_| Str::new(thread, Text::Ucs4(&[code])), Str::from_latin1_char)
    }

    #[inline]
    pub fn new(thread: &Thread, text: Text) -> Obj<Str> {
        match text {
            Text::Latin1(bytes) => Str::from_latin1(thread, bytes),
            _ => Str::new_as(thread, Str::class(), text),
        }
    }

    fn from_latin1(thread: &Thread, bytes: &[u8]) -> Obj<Str> {
        let text = Text::Latin1(bytes);
        Str::assemble(thread, Str::class(), text.len(), text.max_char_bound(), 0, [text])
    }

    /// A new instance of `class`, which is `str` or derives from it.
    pub fn new_as(thread: &Thread, class: &Type, text: Text) -> Obj<Str> {
        Str::assemble(thread, class, text.len(), text.max_char_bound(), 0, [text])
    }

    #[inline]
    pub(crate) fn from_ascii(thread: &Thread, ascii: &[u8]) -> Obj<Str> {
        Str::assemble(thread, Str::class(), ascii.len(), 0x7f, 0, [Text::Latin1(ascii)])
    }

    #[inline(always)]
    pub(crate) fn from_ascii_parts<const N: usize>(thread: &Thread, parts: [&[u8]; N]) -> Obj<Str> {
        let len = parts.iter().map(|part| part.len()).sum();
        Str::assemble(thread, Str::class(), len, 0x7f, 0, parts.iter().map(|part| Text::Latin1(part)))
    }

    /// The string of these bytes, if they are all ASCII.
    #[inline]
    pub fn if_ascii(thread: &Thread, bytes: &[u8]) -> Option<Obj<Str>> {
        bytes.is_ascii().then(|| Str::from_ascii(thread, bytes))
    }

    /// Part of this string. It is quicker than [`new`](Self::new), since ASCII needs no second look.
    #[inline]
    pub fn substring(&self, thread: &Thread, range: std::ops::Range<usize>) -> Obj<Str> {
        match self.as_ascii() {
            Some(ascii) => Str::from_ascii(thread, &ascii.as_bytes()[range]),
            None => Str::new(thread, self.text().slice(range)),
        }
    }

    /// `string` itself, unless it is an instance of a subclass.
    #[inline]
    pub fn to_exact(thread: &Thread, string: &Obj<Str>) -> Obj<Str> {
        if string.as_value().class().is::<Str>() { string.clone() } else { Str::new(thread, string.text()) }
    }

    /// `parts` end to end. The iterator is walked twice, and nothing is allocated but the result.
    #[inline]
    pub fn concat<'a>(thread: &Thread, parts: impl Iterator<Item = &'a Str> + Clone) -> PyResult<Obj<Str>> {
        let (len, bound) = parts
            .clone()
            .fold((0usize, 0x7f), |(len, bound), part| (len.saturating_add(part.len()), part.bound.max(bound)));
        thread.check_size(len, width(bound))?;
        Ok(Str::assemble(thread, Str::class(), len, bound, 0, parts.map(Str::text)))
    }

    /// `string += tail`, for an exact `str`. If nothing else refers to it, it grows in place or gains room to.
    #[inline]
    pub fn append(thread: &Thread, string: &mut Obj<Str>, tail: &Str) -> PyResult<()> {
        let (len, bound) = (string.len() + tail.len(), string.bound.max(tail.bound));
        let unique = string.as_value().reference_count() == Some(1) && string.as_value().class().is::<Str>();
        // SAFETY: a string with a count is on the heap. Only `string` refers to it, and its block has the room.
        unsafe {
            let room = || heap::block_size(string.as_value().word().address()) - size_of::<Static<Str>>();
            if unique && bound == string.bound && !ptr::eq(&**string, tail) && len * width(bound) <= room() {
                string.write(string.len.replace(len), tail.text());
                string.hash.store(-1, Relaxed);
                return Ok(());
            }
        }
        let spare = if unique && len > 64 { len / 4 } else { 0 };
        thread.check_size(len + spare, width(bound))?;
        *string = Str::assemble(thread, Str::class(), len, bound, spare, [string.text(), tail.text()]);
        Ok(())
    }

    /// A string of `len` characters from `parts`, with room for `spare` more if it is an exact `str`.
    #[inline(always)]
    pub(super) fn assemble<'a>(
        thread: &Thread,
        class: &Type,
        len: usize,
        bound: u32,
        spare: usize,
        parts: impl IntoIterator<Item = Text<'a>>,
    ) -> Obj<Str> {
        if len <= 1 && bound <= 0xff && class.is::<Str>() {
            return parts
                .into_iter()
                .find_map(|part| part.get(0))
                .map_or_else(Str::empty, |code| Str::from_latin1_char(code as u8));
        }
        // SAFETY: the parts are checked to fill exactly the room asked for.
        unsafe {
            let string = Str::allocate(thread, class, len, bound, spare);
            let mut end = 0;
            for part in parts {
                assert!(part.len() <= len - end);
                string.write(end, part);
                end += part.len();
            }
            assert!(end == len);
            string
        }
    }

    /// # Safety
    /// The caller writes all `len` characters, whose bound is `bound`, and the string is not one of `SHORT`.
    #[inline(always)]
    pub(super) unsafe fn allocate(thread: &Thread, class: &Type, len: usize, bound: u32, spare: usize) -> Obj<Str> {
        let payload = Str { len: Cell::new(len), hash: AtomicI64::new(-1), bound, interned: Cell::new(false) };
        // SAFETY: as the caller promises.
        unsafe { thread.make_with_items(class, payload, (len + spare) * width(bound)) }
    }

    /// # Safety
    /// There is room for `text` at `position`, and nothing else can see this string.
    #[inline(always)]
    pub(super) unsafe fn write(&self, position: usize, text: Text) {
        // SAFETY: as the caller promises.
        unsafe {
            match text {
                Text::Latin1(bytes) if self.bound <= 0xff => copy_bytes(bytes, self.start::<u8>().add(position)),
                _ => self.write_converting(position, text),
            }
        }
    }

    /// # Safety
    /// As for [`write`](Self::write).
    unsafe fn write_converting(&self, position: usize, text: Text) {
        macro_rules! copy_as {
            ($unit:ty) => {{
                let target = self.start::<$unit>().wrapping_add(position);
                // SAFETY: as the caller promises.
                with_units!(text, units => units.iter().enumerate().for_each(|(index, &unit)| unsafe {
                    target.add(index).write(Into::<u32>::into(unit) as $unit);
                }))
            }};
        }
        match width(self.bound) {
            1 => copy_as!(u8),
            2 => copy_as!(u16),
            _ => copy_as!(u32),
        }
    }

    #[inline(always)]
    pub(super) fn start<T>(&self) -> *mut T {
        ptr::with_exposed_provenance_mut(ptr::from_ref(self).addr() + size_of::<Str>())
    }

    /// The characters' memory. Equal strings have equal bounds and equal memory.
    #[inline(always)]
    pub(super) fn memory(&self) -> &[u8] {
        // SAFETY: that many bytes follow the payload.
        unsafe { slice::from_raw_parts(self.start(), self.trailing_size()) }
    }

    #[inline(always)]
    pub fn text(&self) -> Text<'_> {
        // SAFETY: that many characters of that width follow the payload, which leaves them aligned.
        unsafe {
            match self.bound {
                ..=0xff => Text::Latin1(slice::from_raw_parts(self.start(), self.len())),
                0x100..=0xffff => Text::Ucs2(slice::from_raw_parts(self.start(), self.len())),
                _ => Text::Ucs4(slice::from_raw_parts(self.start(), self.len())),
            }
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len.get()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn as_ascii(&self) -> Option<&str> {
        // SAFETY: ASCII is UTF-8, a byte a character.
        (self.bound == 0x7f)
            .then(|| unsafe { std::str::from_utf8_unchecked(slice::from_raw_parts(self.start(), self.len())) })
    }

    /// The text as UTF-8. A lone surrogate raises `UnicodeEncodeError`.
    pub fn to_utf8(&self, thread: &mut Thread) -> PyResult<Cow<'_, str>> {
        if let Some(ascii) = self.as_ascii() {
            return Ok(ascii.into());
        }
        let mut bytes = Vec::new();
        self.text().to_wtf8(&mut bytes);
        String::from_utf8(bytes).map(Cow::Owned).map_err(|_| {
            let start = self.text().chars().position(|code| char::from_u32(code).is_none()).unwrap_or_default();
            let (encoding, reason) = (thread.value("utf-8"), thread.value("surrogates not allowed"));
            let args = [encoding, self.to_obj().into(), thread.value(start), thread.value(start + 1), reason];
            thread.raise_call(exc::UnicodeEncodeError::class(), &args)
        })
    }

    /// A new reference to this string.
    #[inline]
    pub fn to_obj(&self) -> Obj<Str> {
        // SAFETY: a `Str` is only ever made inside an object.
        unsafe { Obj::from_payload(self) }
    }

    #[inline(always)]
    pub fn hash(&self) -> i64 {
        self.known_hash().unwrap_or_else(|| self.compute_hash())
    }

    #[inline(always)]
    pub(crate) fn known_hash(&self) -> Option<i64> {
        Some(self.hash.load(Relaxed)).filter(|&hash| hash != -1)
    }

    #[inline(never)]
    fn compute_hash(&self) -> i64 {
        let hash = Str::hash_units(self.memory());
        self.hash.store(hash, Relaxed);
        hash
    }

    /// The hash of a string or of bytes with this memory. It fits an unboxed `int`, and is never -1.
    #[inline]
    pub fn hash_units(memory: &[u8]) -> i64 {
        super::hash::hash_memory(memory)
    }

    #[inline(always)]
    pub fn is_interned(&self) -> bool {
        self.interned.get()
    }

    pub(crate) fn mark_interned(&self, hash: i64) {
        self.interned.set(true);
        self.hash.store(hash, Relaxed);
    }
}

/// Compares rows of the same length, if that is at most 16. Makes no call.
#[inline(always)]
fn compare_short(lhs: &[u8], rhs: &[u8]) -> Option<bool> {
    #[inline(always)]
    fn by_ends<const N: usize>(lhs: &[u8], rhs: &[u8]) -> bool {
        (lhs.first_chunk::<N>() == rhs.first_chunk()) & (lhs.last_chunk::<N>() == rhs.last_chunk())
    }
    let rhs = rhs.get(..lhs.len())?;
    Some(match lhs.len() {
        17.. => return None,
        8.. => by_ends::<8>(lhs, rhs),
        4.. => by_ends::<4>(lhs, rhs),
        2.. => by_ends::<2>(lhs, rhs),
        _ => lhs.first() == rhs.first(),
    })
}

impl Str {
    /// For a string of the same length and bound.
    #[inline(never)]
    fn has_memory_of(&self, other: &Str) -> bool {
        compare_short(self.memory(), other.memory()).unwrap_or_else(|| self.memory() == other.memory())
    }

    /// `self == other`, for another object, if that can be told with no call.
    #[inline(always)]
    pub(crate) fn plainly_equals(&self, other: &Str) -> Option<bool> {
        if self.len() != other.len() || self.is_interned() && other.is_interned() || self.bound != other.bound {
            return Some(false);
        }
        let (lhs, rhs) = (self.memory(), other.memory());
        compare_short(lhs, rhs).or_else(|| (lhs.first_chunk::<8>() != rhs.first_chunk()).then_some(false))
    }

    /// Whether the characters are these, which are ASCII.
    #[inline(always)]
    pub(crate) fn spells(&self, ascii: &[u8]) -> bool {
        self.bound == 0x7f
            && self.len() == ascii.len()
            && compare_short(self.memory(), ascii).unwrap_or_else(|| self.memory() == ascii)
    }
}

impl PartialEq for Str {
    #[inline(always)]
    fn eq(&self, other: &Str) -> bool {
        ptr::eq(self, other) || self.len() == other.len() && self.bound == other.bound && self.has_memory_of(other)
    }
}

impl PartialEq<str> for Str {
    #[inline]
    fn eq(&self, other: &str) -> bool {
        self.as_ascii().map_or_else(|| self.text().chars().eq(other.chars().map(u32::from)), |ascii| ascii == other)
    }
}

/// Lone surrogates show as escapes.
impl fmt::Display for Str {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.as_ascii() {
            Some(ascii) => ascii.fmt(formatter),
            None => self.text().fmt(formatter),
        }
    }
}

impl fmt::Display for Obj<Str> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Str::fmt(self, formatter)
    }
}

impl Value {
    /// Whether this is a `str` with exactly this text.
    pub fn is_text(&self, text: &str) -> bool {
        self.downcast::<Str>().is_some_and(|string| **string == *text)
    }
}

impl Trace for Str {
    const HOLDS_VALUES: bool = false;

    fn trace(&self, _: &mut Visitor) {}

    fn sever(&mut self) {}

    #[inline(always)]
    fn trailing_size(&self) -> usize {
        self.len() * width(self.bound)
    }
}
