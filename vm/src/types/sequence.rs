//! What sequences of values have in common. Each step looks again, since a comparison may change the sequence.

use super::slice::Subscript;
use crate::prelude::*;
use pyvm_text::TextBuf;
use std::ops::Range;

pub trait Sequence {
    fn length(&self, thread: &Thread) -> usize;

    fn at<'a>(&'a self, thread: &'a Thread, position: usize) -> Option<&'a Value>;

    /// The first of these positions that holds an item equal to `wanted`.
    #[inline]
    fn find(&self, thread: &mut Thread, wanted: &Value, positions: Range<usize>) -> PyResult<Option<usize>> {
        for position in positions {
            let Some(item) = self.at(thread, position) else { break };
            let equal = match ops::plain_equal(item, wanted) {
                Some(equal) => equal,
                None => ops::equal(thread, &item.clone(), wanted)?,
            };
            if equal {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    fn count_equal(&self, thread: &mut Thread, wanted: &Value) -> PyResult<usize> {
        let (mut count, mut start) = (0, 0);
        while let Some(position) = self.find(thread, wanted, start..usize::MAX)? {
            (count, start) = (count + 1, position + 1);
        }
        Ok(count)
    }

    /// The positions that the `start` and `stop` of an `index` method mean.
    fn search_range(&self, thread: &mut Thread, start: Option<&Value>, stop: Option<&Value>) -> PyResult<Range<usize>> {
        let mut bound = |value: Option<&Value>, default| match value {
            None => Ok(default),
            Some(value) if value.class().has_special(thread, Special::Index) => Ok(value.to::<ClampedIndex>(thread)?.0),
            Some(_) => bail!(thread, TypeError, "slice indices must be integers or have an __index__ method"),
        };
        let (start, stop) = (bound(start, 0)?, bound(stop, isize::MAX)?);
        let len = self.length(thread);
        let position = |index: isize| usize::try_from(index).unwrap_or_else(|_| len.saturating_add_signed(index));
        Ok(position(start)..position(stop))
    }

    /// Compares by the first items that differ, or else by length.
    #[inline]
    fn compare_items(&self, thread: &mut Thread, op: CompareOp, other: &Self) -> PyResult {
        let mut position = 0;
        while let (Some(lhs), Some(rhs)) = (self.at(thread, position), other.at(thread, position)) {
            position += 1;
            let known = ops::plain_equal(lhs, rhs);
            if known == Some(true) {
                continue;
            }
            let (lhs, rhs) = (lhs.clone(), rhs.clone());
            if known.is_none() && ops::equal(thread, &lhs, &rhs)? {
                continue;
            }
            return match op {
                _ if position > self.length(thread).min(other.length(thread)) => break,
                CompareOp::Eq | CompareOp::Ne => Ok(Value::from_bool(op == CompareOp::Ne)),
                _ => ops::compare(thread, op, &lhs, &rhs),
            };
        }
        Ok(Value::from_bool(ops::holds(op, self.length(thread).cmp(&other.length(thread)))))
    }

    /// The items' `repr`s, with commas between them.
    fn show_items(&self, thread: &mut Thread, open: &str, close: &str) -> PyResult<TextBuf> {
        let (mut shown, mut position) = (TextBuf::from(open), 0);
        while let Some(item) = self.at(thread, position).cloned() {
            if position > 0 {
                shown.push_ascii(b", ");
            }
            push_repr(thread, &mut shown, &item)?;
            position += 1;
        }
        shown.push_str(close);
        Ok(shown)
    }
}

impl Sequence for [Value] {
    #[inline(always)]
    fn length(&self, _: &Thread) -> usize {
        self.len()
    }

    #[inline(always)]
    fn at<'a>(&'a self, _: &'a Thread, position: usize) -> Option<&'a Value> {
        self.get(position)
    }
}

impl Sequence for List {
    #[inline(always)]
    fn length(&self, thread: &Thread) -> usize {
        self.items(thread).len()
    }

    #[inline(always)]
    fn at<'a>(&'a self, thread: &'a Thread, position: usize) -> Option<&'a Value> {
        self.items(thread).get(position)
    }
}

pub fn push_repr(thread: &mut Thread, shown: &mut TextBuf, value: &Value) -> PyResult<()> {
    shown.try_push_text(ops::repr(thread, value)?.text()).map_err(|_| thread.raise_with::<exc::MemoryError>(&[]))
}

/// Whether `value` is a sequence as far as can be told: it takes subscripts, and is no built-in mapping.
pub fn is_sequence(thread: &Thread, value: &Value) -> bool {
    value.class().has_special(thread, Special::GetItem)
        && value.downcast::<Dict>().is_none()
        && value.downcast::<super::MappingProxy>().is_none()
}

/// What a sequence of the class named `class` is subscripted with.
#[inline(always)]
pub(super) fn subscript(thread: &mut Thread, class: &str, key: &Value) -> PyResult<Subscript> {
    Subscript::parse(thread, key)?
        .ok_or_else(|| raise!(thread, TypeError, "{class} indices must be integers or slices, not {}", key.class()))
}

/// How many times `sequence * count` repeats the sequence.
pub fn repeat_count(thread: &mut Thread, count: &Value) -> PyResult<usize> {
    match ops::index(thread, count)?.as_int().map(|int| isize::try_from(int.saturate())) {
        Some(Ok(count)) => Ok(count.max(0) as usize),
        _ => bail!(thread, OverflowError, "cannot fit '{}' into an index-sized integer", count.class()),
    }
}

pub(super) fn repeated(thread: &Thread, items: &[Value], count: usize) -> PyResult<Vec<Value>> {
    thread.check_size(count, size_of_val(items))?;
    Ok(match items {
        [] => Vec::new(),
        [item] => vec![item.clone(); count],
        _ => {
            let mut all = Vec::with_capacity(items.len() * count);
            (0..count).for_each(|_| Value::append_all(&mut all, items));
            all
        }
    })
}
