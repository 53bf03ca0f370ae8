//! Making changed copies: case, padding, replacement and joining.

use super::cut::limit;
use super::{Operand, OrRaise, Subject, wrong_type};
use crate::buffer::Buffer;
use crate::prelude::*;
use crate::types::ByteArray;
use pyvm_text::case::{Conversion, Predicate};
use pyvm_text::format::Align;
use pyvm_text::{Text, TextBuf, search, split};

impl Subject<'_> {
    #[inline]
    pub(crate) fn convert(&self, thread: &Thread, conversion: Conversion) -> PyResult {
        let convert = |bytes: &mut [u8]| conversion.apply_ascii(bytes);
        match self {
            Subject::Str(string) => match thread
                .check_size(string.len(), 1)
                .map(|()| string.map_ascii(thread, conversion))?
            {
                Some(converted) => Ok(converted.into()),
                None => self.check_rewrite(thread).and_then(|()| self.adopt(thread, conversion.apply(string.text()))),
            },
            _ => self.edited(thread, convert),
        }
    }

    /// A copy of a `bytes` or a `bytearray`, changed by `edit`.
    pub(crate) fn edited(&self, thread: &Thread, edit: impl FnOnce(&mut [u8])) -> PyResult {
        self.check_rewrite(thread)?;
        let mut bytes = self.bytes(thread).to_vec();
        edit(&mut bytes);
        self.adopt(thread, TextBuf::from_latin1(bytes))
    }

    #[inline]
    pub(super) fn test(&self, thread: &Thread, predicate: Predicate) -> bool {
        match self {
            Subject::Str(string) => predicate.test(string.text()),
            _ => predicate.test_ascii(self.bytes(thread)),
        }
    }

    fn fill_character(&self, thread: &Thread, fill: &Value, method: &str) -> PyResult<u32> {
        if let Subject::Str(_) = self {
            return match fill.downcast::<Str>() {
                Some(fill) if fill.len() == 1 => Ok(fill.text().at(0)),
                Some(_) => bail!(thread, TypeError, "The fill character must be exactly one character long"),
                None => Err(wrong_type(thread, "The fill character must be a unicode character", fill)),
            };
        }
        let bytes = fill.downcast::<Bytes>().map(|bytes| ("bytes", bytes.as_slice()));
        let complaint = "argument 2 must be a byte string of length 1";
        match bytes.or_else(|| fill.downcast::<ByteArray>().map(|array| ("bytearray", array.bytes(thread)))) {
            Some((_, &[byte])) => Ok(byte.into()),
            Some((kind, bytes)) => {
                bail!(thread, TypeError, "{method}(): {complaint}, not a {kind} object of length {}", bytes.len())
            }
            None => Err(wrong_type(thread, &format!("{method}() {complaint}"), fill)),
        }
    }

    pub(super) fn justify(
        &self,
        thread: &Thread,
        width: isize,
        fill: Option<&Value>,
        align: Align,
        method: &str,
    ) -> PyResult {
        let fill = fill.map_or(Ok(b' '.into()), |fill| self.fill_character(thread, fill, method))?;
        self.pad(thread, width, fill, align)
    }

    pub(super) fn pad(&self, thread: &Thread, width: isize, fill: u32, align: Align) -> PyResult {
        let (text, width) = (self.text(thread), width.max(0) as usize);
        let Some(margin @ 1..) = width.checked_sub(text.len()) else { return self.whole(thread) };
        let before = match align {
            Align::Left => 0,
            Align::Center => margin / 2 + (margin & width & 1),
            Align::Right | Align::AfterSign => margin,
        };
        let sign = usize::from(align == Align::AfterSign && matches!(text.get(0), Some(0x2b | 0x2d)));
        thread.check_size(width, 2)?;
        const SHORT: usize = 64;
        if let (Subject::Str(string), ..=SHORT, Ok(fill @ ..0x80)) = (self, margin, u8::try_from(fill))
            && let Some(ascii) = string.as_ascii()
        {
            let (filler, (sign, rest)) = ([fill; SHORT], ascii.as_bytes().split_at(sign));
            return Ok(Str::from_ascii_parts(thread, [sign, &filler[..before], rest, &filler[before..margin]]).into());
        }
        let mut padded = TextBuf::new();
        padded.try_reserve_for(width, fill.max(text.max_char_bound())).or_raise(thread)?;
        padded.push_text(text.slice(0..sign));
        padded.try_push_repeated(fill, before).or_raise(thread)?;
        padded.push_text(text.slice(sign..text.len()));
        padded.try_push_repeated(fill, margin - before).or_raise(thread)?;
        self.adopt(thread, padded)
    }

    pub(super) fn expand_tabs(&self, thread: &Thread, size: i32) -> PyResult {
        let (text, size) = (self.text(thread), size.max(0) as usize);
        let tabs = search::count(text, Text::Latin1(b"\t"));
        if tabs == 0 {
            return self.whole(thread);
        }
        thread.check_size(tabs, size)?;
        let mut expanded = TextBuf::new();
        split::expandtabs(text, size, &mut expanded).or_raise(thread)?;
        self.adopt(thread, expanded)
    }

    #[inline(always)]
    pub(crate) fn replace(&self, thread: &mut Thread, old: &Value, new: &Value, count: isize) -> PyResult {
        if let (Some((text, old @ [first, ..])), Some((_, new))) = (self.narrow_with(old), self.narrow_with(new)) {
            // Escaping asks this of many short strings, and most have nothing to escape.
            if search::find_char(Text::Latin1(text), (*first).into()).is_none() {
                return self.whole(thread);
            } else if text.len().max(new.len()) <= search::SHORT_HAYSTACK {
                return self.replace_short(thread, text, [old, new], limit(count));
            }
        }
        self.replace_any(thread, old, new, count)
    }

    #[inline(never)]
    fn replace_short(&self, thread: &Thread, text: &[u8], [old, new]: [&[u8]; 2], limit: usize) -> PyResult {
        let mut out = Vec::new();
        if search::replace_short(text, old, new, limit, &mut out) {
            Ok(self.like(thread, Text::Latin1(&out)))
        } else {
            self.whole(thread)
        }
    }

    #[inline(never)]
    fn replace_any(&self, thread: &mut Thread, old: &Value, new: &Value, count: isize) -> PyResult {
        let old = self.operand(thread, old, "replace() argument 1 must be str")?;
        let new = self.operand(thread, new, "replace() argument 2 must be str")?;
        let (text, old, new) = (self.text(thread), old.text(thread), new.text(thread));
        if new.len() > old.len() && text.len().saturating_mul(new.len()) > 1 << 30 {
            thread.check_size(search::count(text, old).min(limit(count)), new.len() - old.len())?;
        }
        thread.check_size(text.size(), 1)?;
        match search::replace(text, old, new, limit(count)).or_raise(thread)? {
            Some(replaced) => self.adopt(thread, replaced),
            None => self.whole(thread),
        }
    }

    pub(super) fn join(&self, thread: &mut Thread, iterable: &Value) -> PyResult {
        if let (Subject::Str(separator), Some(list)) = (self, iterable.exact::<List>()) {
            return separator.join_strings(thread, list.items(thread)).map(Value::from);
        }
        if !ops::is_iterable(thread, iterable) {
            bail!(thread, TypeError, "can only join an iterable");
        }
        let items = ops::to_tuple(thread, iterable)?;
        match (self, items.items()) {
            (Subject::Str(separator), items) => separator.join_strings(thread, items).map(Value::from),
            (Subject::Bytes(_), [only]) if only.class().is::<Bytes>() => Ok(only.clone()),
            (_, items) => self.join_buffers(thread, items, iterable.exact()),
        }
    }

    /// `source` is the list that `items` came from, which getting their buffers must not change.
    fn join_buffers(&self, thread: &mut Thread, items: &[Value], source: Option<&Obj<List>>) -> PyResult {
        thread.check_size(items.len(), size_of::<Operand>())?;
        let mut parts = Vec::with_capacity(items.len());
        let mut len = self.bytes(thread).len().saturating_mul(items.len().saturating_sub(1));
        for (index, item) in items.iter().enumerate() {
            let part = match item.exact::<Bytes>() {
                Some(bytes) => Some(Operand::Text(Text::Latin1(bytes))),
                None => Buffer::of(thread, item)
                    .catch::<exc::Exception>(thread)?
                    .flatten()
                    .map(|buffer| Operand::Buffer(Box::new(buffer))),
            };
            let Some(part) = part else {
                bail!(thread, TypeError, "sequence item {index}: expected a bytes-like object, {} found", item.class());
            };
            if source.is_some_and(|list| list.items(thread).len() != items.len()) {
                bail!(thread, RuntimeError, "sequence changed size during iteration");
            }
            len = len.saturating_add(part.text(thread).len());
            parts.push(part);
        }
        thread.check_size(len, 1)?;
        let (separator, mut joined) = (self.bytes(thread), TextBuf::with_capacity(len));
        for (index, part) in parts.iter().enumerate() {
            if index > 0 && !separator.is_empty() {
                joined.push_ascii(separator);
            }
            joined.push_text(part.text(thread));
        }
        self.adopt(thread, joined)
    }
}
