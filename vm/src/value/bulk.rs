//! Copying and releasing rows of values. Rows of unboxed numbers are common, and need no counting.

use super::{Value, Word};
use std::slice;

const CHUNK: usize = 4;

/// Calls `action` on each word, other than those of chunks that are all ints or all floats.
#[inline(always)]
fn for_each_counted(words: &[Word], mut action: impl FnMut(Word)) {
    let (chunks, rest) = words.as_chunks::<CHUNK>();
    for &[first, second, third, fourth] in chunks {
        if first.bits() & second.bits() & third.bits() & fourth.bits() & 3 == 0 {
            action(first);
            action(second);
            action(third);
            action(fourth);
        }
    }
    rest.iter().for_each(|&word| action(word));
}

#[inline(always)]
fn words(values: &[Value]) -> &[Word] {
    // SAFETY: `Value` is a transparent wrapper of `Word`.
    unsafe { slice::from_raw_parts(values.as_ptr().cast(), values.len()) }
}

/// Counts a new reference to each value.
#[inline(always)]
fn retain_all(values: &[Value]) {
    // SAFETY: the row keeps its values alive.
    for_each_counted(words(values), |word| std::mem::forget(unsafe { Value::view(&word) }.clone()));
}

impl Value {
    /// # Safety
    /// The caller owns the values, and does not use or drop them again.
    #[inline(always)]
    pub(crate) unsafe fn release_all(values: &[Value]) {
        // SAFETY: as the caller promises.
        for_each_counted(words(values), |word| drop(unsafe { Value::from_word(word) }));
    }

    /// `values.to_vec()`
    #[inline(always)]
    pub fn copy_all(values: &[Value]) -> Vec<Value> {
        let mut copy = Vec::with_capacity(values.len());
        Value::append_all(&mut copy, values);
        copy
    }

    /// As [`copy_all`](Self::copy_all), last first.
    #[inline(always)]
    pub fn copy_reversed(values: &[Value]) -> Vec<Value> {
        let mut copy = Vec::<Value>::with_capacity(values.len());
        for (place, value) in copy.spare_capacity_mut().iter_mut().zip(values.iter().rev()) {
            place.write(value.clone());
        }
        // SAFETY: that many were written.
        unsafe { copy.set_len(values.len()) };
        copy
    }

    /// `row.extend_from_slice(more)`
    #[inline(always)]
    pub fn append_all(row: &mut Vec<Value>, more: &[Value]) {
        row.reserve(more.len());
        retain_all(more);
        // SAFETY: there is room, and the new references have been counted.
        unsafe {
            more.as_ptr().copy_to_nonoverlapping(row.as_mut_ptr().add(row.len()), more.len());
            row.set_len(row.len() + more.len());
        }
    }

    /// Replaces the values of `row` in `range` by copies of `more`.
    #[inline(always)]
    pub fn splice_all(row: &mut Vec<Value>, range: std::ops::Range<usize>, more: &[Value]) {
        row.reserve(more.len().saturating_sub(range.len()));
        retain_all(more);
        // SAFETY: there is room. Releasing runs nothing that could see the row before it is whole again.
        unsafe {
            if more.len() == range.len() && more.len() <= 2 * CHUNK {
                // So few are quicker to swap one by one than through a call.
                return row[range].iter_mut().zip(words(more)).for_each(|(old, &new)| *old = Value::from_word(new));
            }
            Value::release_all(&row[range.clone()]);
            let (start, tail) = (row.as_mut_ptr().add(range.start), row.len() - range.end);
            if more.len() != range.len() {
                start.add(range.len()).copy_to(start.add(more.len()), tail);
                row.set_len(range.start + more.len() + tail);
            }
            more.as_ptr().copy_to_nonoverlapping(start, more.len());
        }
    }
}
