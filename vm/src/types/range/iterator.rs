//! The iterators of `range`.

use super::{Range, small_len};
use crate::prelude::*;
use crate::types::iterators::reduce_iterator;
use crate::value::SmallInt;
use num_bigint::BigInt;
use num_traits::Zero;
use std::cell::Cell;

/// Every item is a small int.
#[class(name = "range_iterator")]
pub struct RangeIterator {
    next: Cell<i64>,
    step: i64,
    remaining: Cell<u64>,
}

impl RangeIterator {
    /// All three are small ints, and `step` is not zero.
    #[inline(always)]
    pub fn new(start: i64, stop: i64, step: i64) -> Self {
        RangeIterator { next: Cell::new(start), step, remaining: Cell::new(small_len(start, stop, step)) }
    }

    pub(super) fn reversed(self) -> Self {
        let last = self.next.get() + self.remaining.get().saturating_sub(1) as i64 * self.step;
        RangeIterator { next: Cell::new(last), step: -self.step, ..self }
    }

    /// The next item. Makes no call, and at the end changes nothing.
    #[inline(always)]
    pub fn step(&self, _: &Thread) -> Option<Value> {
        self.remaining.set(self.remaining.get().checked_sub(1)?);
        let item = self.next.replace(self.next.get().wrapping_add(self.step));
        Some(Value::from_small_int(SmallInt::wrapping(item)))
    }
}

fn reduce(thread: &mut Thread, next: BigInt, step: BigInt, remaining: BigInt) -> PyResult {
    let stop = thread.value(&next + remaining * &step);
    let range = thread.make(Range::new(thread, thread.value(next), stop, thread.value(step)));
    reduce_iterator(thread, "iter", |_| (range.into(), Some(Value::default())))
}

#[methods]
impl RangeIterator {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        Ok(self.step(thread))
    }

    fn __length_hint__(&self) -> u64 {
        self.remaining.get()
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        reduce(thread, self.next.get().into(), self.step.into(), self.remaining.get().into())
    }

    fn __setstate__(&self, skipped: i64) {
        let skipped = (skipped.max(0) as u64).min(self.remaining.get());
        self.remaining.update(|remaining| remaining - skipped);
        self.next.update(|next| next.wrapping_add((skipped as i64).wrapping_mul(self.step)));
    }
}

#[class(name = "longrange_iterator")]
pub struct LongRangeIterator {
    next: Guarded<BigInt>,
    step: BigInt,
    remaining: Guarded<BigInt>,
}

impl LongRangeIterator {
    pub(super) fn new(start: BigInt, step: BigInt, len: BigInt) -> Self {
        LongRangeIterator { next: Guarded::new(start), step, remaining: Guarded::new(len) }
    }
}

#[methods]
impl LongRangeIterator {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        if self.remaining.get(thread).is_zero() {
            return Ok(None);
        }
        let item = thread.value(self.next.get(thread).clone());
        *self.next.edit(thread) += &self.step;
        *self.remaining.edit(thread) -= 1;
        Ok(Some(item))
    }

    fn __length_hint__(&self, thread: &mut Thread) -> BigInt {
        self.remaining.get(thread).clone()
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        reduce(thread, self.next.get(thread).clone(), self.step.clone(), self.remaining.get(thread).clone())
    }

    fn __setstate__(&self, thread: &mut Thread, skipped: IntRef) {
        let skipped = skipped.to_big().into_owned().clamp(BigInt::ZERO, self.remaining.get(thread).clone());
        *self.next.edit(thread) += &skipped * &self.step;
        *self.remaining.edit(thread) -= skipped;
    }
}
