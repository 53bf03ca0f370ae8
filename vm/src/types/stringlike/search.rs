//! Finding, counting and testing the ends.

use super::{Operand, Subject, wrong_type};
use crate::buffer;
use crate::prelude::*;
use crate::types::bytes::Byte;
use pyvm_text::{Text, search};

/// The `start` or `end` of a search.
#[derive(Clone, Copy)]
pub struct Limit(isize);

impl FromValue<'_> for Limit {
    #[inline(always)]
    fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        if value.as_small_int().is_none() && !value.class().has_special(thread, Special::Index) {
            bail!(thread, TypeError, "slice indices must be integers or None or have an __index__ method");
        }
        Ok(Limit(value.to::<ClampedIndex>(thread)?.0))
    }
}

pub type Window = [Option<Limit>; 2];

/// Where the window starts, and its text. `None` if it starts after it ends.
#[inline(always)]
fn within(text: Text, window: Window) -> Option<(usize, Text)> {
    if let [None, None] = window {
        return Some((0, text));
    }
    let resolve = |Limit(index)| if index < 0 { text.len().saturating_add_signed(index) } else { index as usize };
    let (start, end) = (window[0].map_or(0, resolve), window[1].map_or(usize::MAX, resolve).min(text.len()));
    (start <= end).then(|| (start, text.slice(start..end)))
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Front,
    Back,
}

impl End {
    #[inline(always)]
    fn has(self, text: Text, affix: Text) -> bool {
        match (text, affix) {
            // Most affixes are short or differ at once, and either way a call to `memcmp` would cost more.
            (Text::Latin1(text), Text::Latin1(affix)) => text.len().checked_sub(affix.len()).is_some_and(|spare| {
                let candidate = &text[if self == End::Front { 0 } else { spare }..][..affix.len()];
                candidate.first() == affix.first() && (affix.len() <= 1 || candidate == affix)
            }),
            _ if self == End::Front => text.starts_with(affix),
            _ => text.ends_with(affix),
        }
    }
}

impl Subject<'_> {
    /// What to search for, which in bytes may be a number.
    #[inline(always)]
    fn needle<'v>(&self, thread: &mut Thread, value: &'v Value, method: &str) -> PyResult<Operand<'v>> {
        if matches!(self, Subject::Str(_)) || buffer::is_supported(thread, value) {
            let operand = self.try_operand(thread, value)?;
            operand.ok_or_else(|| wrong_type(thread, &format!("{method}() argument 1 must be str"), value))
        } else if value.class().has_special(thread, Special::Index) {
            Ok(Operand::Byte([value.to::<Byte>(thread)?.0]))
        } else {
            bail!(thread, TypeError, "argument should be integer or bytes-like object, not '{}'", value.class())
        }
    }

    /// The subject and `other` as bytes, if both are strings that are stored so. That is quicker than an [`Operand`].
    #[inline(always)]
    pub(super) fn narrow_with<'v>(&'v self, other: &'v Value) -> Option<(&'v [u8], &'v [u8])> {
        let Subject::Str(string) = self else { return None };
        match (string.text(), other.exact::<Str>()?.text()) {
            (Text::Latin1(text), Text::Latin1(other)) => Some((text, other)),
            _ => None,
        }
    }

    /// The position of the match nearest to `end`, or -1.
    #[inline]
    pub(super) fn find(
        &self,
        thread: &mut Thread,
        sub: &Value,
        window: Window,
        end: End,
        method: &str,
    ) -> PyResult<isize> {
        if let (Some((text, needle)), [None, None], End::Front) = (self.narrow_with(sub), window, end) {
            return Ok(search::find(Text::Latin1(text), Text::Latin1(needle)).map_or(-1, |position| position as isize));
        }
        let needle = self.needle(thread, sub, method)?;
        let found = within(self.text(thread), window).and_then(|(start, text)| {
            let needle = needle.text(thread);
            Some(start + if end == End::Front { text.find(needle) } else { text.rfind(needle) }?)
        });
        Ok(found.map_or(-1, |position| position as isize))
    }

    pub(super) fn index(
        &self,
        thread: &mut Thread,
        sub: &Value,
        window: Window,
        end: End,
        method: &str,
    ) -> PyResult<isize> {
        match (self.find(thread, sub, window, end, method)?, self) {
            (-1, Subject::Str(_)) => bail!(thread, ValueError, "substring not found"),
            (-1, _) => bail!(thread, ValueError, "subsection not found"),
            (position, _) => Ok(position),
        }
    }

    pub(super) fn count(&self, thread: &mut Thread, sub: &Value, window: Window) -> PyResult<usize> {
        if let (Some((text, &[byte])), [None, None]) = (self.narrow_with(sub), window) {
            return Ok(search::count_unit(text, byte));
        }
        let needle = self.needle(thread, sub, "count")?;
        Ok(within(self.text(thread), window).map_or(0, |(_, text)| search::count(text, needle.text(thread))))
    }

    #[inline]
    pub(super) fn contains(&self, thread: &mut Thread, item: &Value) -> PyResult<bool> {
        let needle = if !matches!(self, Subject::Str(_)) && item.class().has_special(thread, Special::Index) {
            Operand::Byte([item.to::<Byte>(thread)?.0])
        } else {
            self.operand(thread, item, "'in <string>' requires string as left operand")?
        };
        Ok(holds(self.text(thread), needle.text(thread)))
    }

    /// `startswith` and `endswith`.
    #[inline(always)]
    pub(super) fn has_affix(&self, thread: &mut Thread, affix: &Value, window: Window, end: End) -> PyResult<bool> {
        match (self, affix.downcast::<Str>()) {
            (Subject::Str(string), Some(affix)) => {
                Ok(within(string.text(), window).is_some_and(|(_, text)| end.has(text, affix.text())))
            }
            _ => self.has_any_affix(thread, affix, window, end),
        }
    }

    fn has_any_affix(&self, thread: &mut Thread, affixes: &Value, window: Window, end: End) -> PyResult<bool> {
        let tuple = affixes.downcast::<Tuple>();
        for affix in tuple.map_or(std::slice::from_ref(affixes), |tuple| tuple.items()) {
            if let (Subject::Str(string), Some(affix), [None, None]) = (self, affix.downcast::<Str>(), window) {
                if end.has(string.text(), affix.text()) {
                    return Ok(true);
                }
                continue;
            }
            let operand = match self.try_operand(thread, affix) {
                Err(raised) if tuple.is_some() => return Err(raised),
                outcome => outcome.catch::<exc::TypeError>(thread)?.flatten(),
            };
            let Some(operand) = operand else {
                let method = if end == End::Front { "startswith" } else { "endswith" };
                let kind = if let Subject::Str(_) = self { "str" } else { "bytes" };
                let complaint = match tuple {
                    Some(_) => format!("tuple for {method} must only contain str"),
                    None => format!("{method} first arg must be {kind} or a tuple of {kind}"),
                };
                return Err(wrong_type(thread, &complaint, affix));
            };
            if within(self.text(thread), window).is_some_and(|(_, text)| end.has(text, operand.text(thread))) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn without_affix(&self, thread: &mut Thread, affix: &Value, end: End, complaint: &str) -> PyResult {
        let affix = self.operand(thread, affix, complaint)?;
        let (text, affix) = (self.text(thread), affix.text(thread));
        let removed = if end.has(text, affix) { affix.len() } else { 0 };
        self.try_part(thread, if end == End::Front { removed..text.len() } else { 0..text.len() - removed })
    }
}

#[inline(always)]
fn holds(text: Text, needle: Text) -> bool {
    if needle.len() == 1 { search::find_char(text, needle.at(0)) } else { text.find(needle) }.is_some()
}

impl Str {
    /// `part in self`
    pub(crate) fn holds(&self, part: &Str) -> bool {
        holds(self.text(), part.text())
    }
}
