//! `range`. Machine words serve when its bounds are small ints, and big integers otherwise.

mod iterator;

pub use iterator::{LongRangeIterator, RangeIterator};

use super::Slice;
use super::sequence::Sequence;
use crate::prelude::*;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, Zero};
use pyvm_text::TextBuf;

/// The integers from start up to, but not including, stop, a step apart.
#[class(name = "range", sequence)]
pub struct Range {
    /// All are exact ints, and the step is not zero.
    start: Value,
    stop: Value,
    step: Value,
    len: Value,
}

fn big(int: &Value) -> BigInt {
    int.as_int().map(|int| int.to_big().into_owned()).unwrap_or_default()
}

/// The length of a range of small ints.
#[inline(always)]
fn small_len(start: i64, stop: i64, step: i64) -> u64 {
    let distance = if step > 0 { stop - start } else { start - stop }.max(0) as u64;
    if step.abs() == 1 { distance } else { distance.div_ceil(step.unsigned_abs()) }
}

impl Range {
    #[inline]
    fn new(thread: &Thread, start: Value, stop: Value, step: Value) -> Range {
        let len = match (start.as_small_int(), stop.as_small_int(), step.as_small_int()) {
            (Some(start), Some(stop), Some(step)) => thread.value(small_len(start, stop, step)),
            _ => thread.value(Integer::div_ceil(&(big(&stop) - big(&start)), &big(&step)).max(BigInt::ZERO)),
        };
        Range { start, stop, step, len }
    }

    /// The start, stop and step, if all are small ints.
    #[inline(always)]
    pub fn small(&self) -> Option<(i64, i64, i64)> {
        Some((self.start.as_small_int()?, self.stop.as_small_int()?, self.step.as_small_int()?))
    }

    /// The start, stop and step of a part of the range, if all the numbers concerned are small.
    fn small_slice(&self, slice: &Slice) -> Option<[i128; 3]> {
        let ((start, _, step), bounds) =
            (self.small()?, super::slice::Bounds::plain(&slice.start, &slice.stop, &slice.step)?);
        let (first, end) = bounds.clamped(self.len.as_small_int()? as usize);
        let times_step = |count: isize| count as i128 * i128::from(step);
        Some([i128::from(start) + times_step(first), i128::from(start) + times_step(end), times_step(bounds.step)])
    }

    fn big_item(&self, position: &BigInt) -> BigInt {
        big(&self.start) + position * big(&self.step)
    }

    /// Where the int `value` is among the items.
    fn position_of(&self, thread: &Thread, value: &Value) -> Option<Value> {
        if let (Some((start, stop, step)), Some(small)) = (self.small(), value.as_small_int()) {
            let is_within = if step > 0 { start <= small && small < stop } else { stop < small && small <= start };
            return (is_within && (small - start) % step == 0).then(|| thread.value((small - start) / step));
        }
        let (position, remainder) = (big(value) - big(&self.start)).div_mod_floor(&big(&self.step));
        (remainder.is_zero() && !position.is_negative() && position < big(&self.len)).then(|| thread.value(position))
    }

    /// How many items equal `value`, stopping at `enough`, and where the last of those is.
    fn search(&self, thread: &mut Thread, value: &Value, enough: usize) -> PyResult<(usize, Option<Value>)> {
        if value.class().is::<Int>() || value.as_bool().is_some() {
            let position = self.position_of(thread, value);
            return Ok((position.iter().count(), position));
        }
        let mut items = ops::Items::Iterator(self.__iter__(thread));
        let (mut count, mut found, mut position) = (0, None, 0usize);
        while count < enough
            && let Some(item) = items.next(thread)?
        {
            if ops::equal(thread, &item, value)? {
                (count, found) = (count + 1, Some(thread.value(position)));
            }
            position += 1;
        }
        Ok((count, found))
    }

    /// What tells this range from others, whatever its bounds.
    fn identity(&self, thread: &Thread) -> Value {
        let longer_than = |len| self.len.as_small_int().is_none_or(|own| own > len);
        thread.value((&self.len, longer_than(0).then_some(&self.start), longer_than(1).then_some(&self.step)))
    }

    fn equals(&self, thread: &mut Thread, other: &Value) -> PyResult<Option<bool>> {
        let Some(other) = other.downcast::<Range>() else { return Ok(None) };
        ops::equal(thread, &self.identity(thread), &other.identity(thread)).map(Some)
    }
}

#[methods]
impl Range {
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Range>> {
        let given = args.for_new::<Range>(thread, class, 1..=3)?;
        let mut parts = [0, 0, 1].map(Value::from_i32);
        for (part, argument) in parts[usize::from(given.len() == 1)..].iter_mut().zip(given) {
            *part = ops::index(thread, argument)?;
        }
        let [start, stop, step] = parts;
        if step.as_small_int() == Some(0) {
            bail!(thread, ValueError, "range() arg 3 must not be zero");
        }
        Ok(thread.make(Range::new(thread, start, stop, step)))
    }

    #[member]
    fn start(&self) -> &Value {
        &self.start
    }

    #[member]
    fn stop(&self) -> &Value {
        &self.stop
    }

    #[member]
    fn step(&self) -> &Value {
        &self.step
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        let shown = if self.step.as_small_int() == Some(1) { 2 } else { 3 };
        Value::with_slice([&self.start, &self.stop, &self.step], |parts| {
            parts[..shown].show_items(thread, "range(", ")")
        })
    }

    fn __len__(&self, thread: &mut Thread) -> PyResult<isize> {
        self.len.to(thread)
    }

    fn __bool__(&self) -> bool {
        self.len.as_small_int() != Some(0)
    }

    fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        if let Some(slice) = key.downcast::<Slice>() {
            if let Some(parts) = self.small_slice(slice) {
                let [start, stop, step] = parts.map(|part| thread.value(part));
                return Ok(thread.make(Range::new(thread, start, stop, step)).into());
            }
            let [start, stop, step] = slice.big_indices(thread, &big(&self.len))?;
            let [start, stop, step] =
                [self.big_item(&start), self.big_item(&stop), step * big(&self.step)].map(|part| thread.value(part));
            return Ok(thread.make(Range::new(thread, start, stop, step)).into());
        }
        if !key.class().has_special(thread, Special::Index) {
            bail!(thread, TypeError, "range indices must be integers or slices, not {}", key.class());
        }
        let index = ops::index(thread, key)?;
        let item = match (self.small(), self.len.as_small_int(), index.as_small_int()) {
            (Some((start, _, step)), Some(len), Some(index)) => super::slice::position(index as isize, len as usize)
                .map(|position| thread.value(start + position as i64 * step)),
            _ => {
                let (index, len) = (big(&index), big(&self.len));
                let position = if index.is_negative() { index + &len } else { index };
                (!position.is_negative() && position < len).then(|| thread.value(self.big_item(&position)))
            }
        };
        item.ok_or_else(|| raise!(thread, IndexError, "range object index out of range"))
    }

    fn __contains__(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        Ok(self.search(thread, key, 1)?.0 > 0)
    }

    fn __iter__(&self, thread: &mut Thread) -> Value {
        match self.small() {
            Some((start, stop, step)) => thread.make(RangeIterator::new(start, stop, step)).into(),
            None => thread.make(LongRangeIterator::new(big(&self.start), big(&self.step), big(&self.len))).into(),
        }
    }

    /// An iterator from the last item to the first.
    fn __reversed__(&self, thread: &mut Thread) -> Value {
        match self.small() {
            Some((start, stop, step)) => thread.make(RangeIterator::new(start, stop, step).reversed()).into(),
            None => {
                let len = big(&self.len);
                thread.make(LongRangeIterator::new(self.big_item(&(&len - 1)), -big(&self.step), len)).into()
            }
        }
    }

    fn __eq__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        self.equals(thread, value).map(ops::or_not_implemented)
    }

    fn __ne__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        Ok(ops::or_not_implemented(self.equals(thread, value)?.map(|equal| !equal)))
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        ops::hash(thread, &self.identity(thread))
    }

    fn __reduce__(&self) -> (&'static Type, (&Value, &Value, &Value)) {
        (Range::class(), (&self.start, &self.stop, &self.step))
    }

    /// How many items are equal to value.
    fn count(&self, thread: &mut Thread, value: &Value) -> PyResult<usize> {
        Ok(self.search(thread, value, usize::MAX)?.0)
    }

    /// The position of the item equal to value, or raise ValueError.
    fn index(&self, thread: &mut Thread, value: &Value) -> PyResult {
        match self.search(thread, value, 1)?.1 {
            Some(position) => Ok(position),
            None if value.as_int().is_some() => bail!(thread, ValueError, "range.index(x): x not in range"),
            None => bail!(thread, ValueError, "sequence.index(x): x not in sequence"),
        }
    }
}
