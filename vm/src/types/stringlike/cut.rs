//! Taking pieces: splitting, partitioning, stripping and slicing.

use super::Subject;
use super::search::End;
use crate::prelude::*;
use crate::types::slice::Span;
use pyvm_text::split::{self, Side};
use pyvm_text::{Text, Unit, with_units};
use std::ops::Range;

/// A negative limit is no limit.
pub(super) fn limit(count: isize) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}

fn check_separator(thread: &Thread, separator: Text) -> PyResult<()> {
    if separator.is_empty() { bail!(thread, ValueError, "empty separator") } else { Ok(()) }
}

/// The pieces of a subject. It takes no more once there is no room.
struct Pieces<'a> {
    subject: &'a Subject<'a>,
    thread: &'a Thread,
    list: PyResult<Vec<Value>>,
}

impl<'a> Pieces<'a> {
    #[inline(always)]
    fn of(subject: &'a Subject, thread: &'a Thread, capacity: usize) -> PyResult<Self> {
        thread.check_size(subject.text(thread).size(), 1)?;
        Ok(Pieces { subject, thread, list: Ok(Vec::with_capacity(capacity)) })
    }

    #[inline(always)]
    fn add(&mut self, range: Range<usize>) {
        let Ok(list) = &mut self.list else { return };
        if let Err(raised) = self.thread.check_growth(list) {
            return self.list = Err(raised);
        }
        list.push(self.subject.part(self.thread, range));
    }
}

impl Subject<'_> {
    pub(super) fn split(
        &self,
        thread: &mut Thread,
        separator: Option<&Value>,
        most: isize,
        end: End,
    ) -> PyResult<Vec<Value>> {
        let separator = separator.map(|value| self.operand(thread, value, "must be str or None")).transpose()?;
        let (text, limit) = (self.text(thread), limit(most));
        let separator = separator.as_ref().map(|separator| separator.text(thread));
        separator.map_or(Ok(()), |separator| check_separator(thread, separator))?;
        let mut pieces = Pieces::of(self, thread, limit.min(text.len()).min(7) + 1)?;
        let emit = |range| pieces.add(range);
        match (separator, end) {
            (Some(separator), End::Front) => split::split(text, separator, limit, emit),
            (Some(separator), End::Back) => split::rsplit(text, separator, limit, emit),
            (None, End::Front) => split::split_whitespace(text, self.flavor(), limit, emit),
            (None, End::Back) => split::rsplit_whitespace(text, self.flavor(), limit, emit),
        }
        let mut pieces = pieces.list?;
        if end == End::Back {
            pieces.reverse();
        }
        Ok(pieces)
    }

    pub(super) fn lines(&self, thread: &Thread, keep_ends: bool) -> PyResult<Vec<Value>> {
        let mut lines = Pieces::of(self, thread, 0)?;
        split::splitlines(self.text(thread), self.flavor(), keep_ends, |range| lines.add(range));
        lines.list
    }

    pub(super) fn partition(&self, thread: &mut Thread, separator: &Value, end: End) -> PyResult<Obj<Tuple>> {
        thread.check_size(self.text(thread).size(), 1)?;
        if let (Subject::Str(string), End::Front, Some((text, needle @ [_, ..]))) =
            (self, end, self.narrow_with(separator))
            && let Some(start) = pyvm_text::search::find(Text::Latin1(text), Text::Latin1(needle))
        {
            let (head, tail) =
                (string.substring(thread, 0..start), string.substring(thread, start + needle.len()..text.len()));
            return Ok(Tuple::new(thread, [head.into(), separator.clone(), tail.into()]));
        }
        let separator = self.operand(thread, separator, "must be str")?;
        let (text, separator) = (self.text(thread), separator.text(thread));
        check_separator(thread, separator)?;
        let ranges =
            if end == End::Front { split::partition(text, separator) } else { split::rpartition(text, separator) };
        Ok(Tuple::new(thread, ranges.map(|range| self.part(thread, range))))
    }

    #[inline]
    pub(super) fn strip(&self, thread: &mut Thread, unwanted: Option<&Value>, side: Side, method: &str) -> PyResult {
        let range = match unwanted.map(|value| self.try_operand(thread, value)).transpose()? {
            None => split::strip_whitespace(self.text(thread), self.flavor(), side),
            Some(Some(unwanted)) => split::strip_chars(self.text(thread), unwanted.text(thread), side),
            Some(None) => bail!(thread, TypeError, "{method} arg must be None or str"),
        };
        self.try_part(thread, range)
    }

    /// The result of subscripting with a slice.
    #[inline]
    pub fn select(&self, thread: &Thread, span: Span) -> PyResult {
        match span.contiguous() {
            Some(range) => self.try_part(thread, range),
            None => self.select_spaced(thread, span),
        }
    }

    fn select_spaced(&self, thread: &Thread, span: Span) -> PyResult {
        with_units!(self.text(thread), units => {
            thread.check_size(size_of_val(&units[..span.len]), 2)?;
            let selected: Vec<_> = span.positions().map(|position| units[position]).collect();
            Ok(self.like(thread, Unit::text(&selected)))
        })
    }
}
