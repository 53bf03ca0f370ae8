//! Copying and releasing rows of values. Rows of unboxed numbers are common, and need no counting.

use super::{Value, Word};
use crate::heap;
use crate::interpreter::keep_apart;
use std::alloc::{self, Layout};
use std::convert::Infallible;
use std::ops::ControlFlow::{self, Break, Continue};
use std::ptr::{self, NonNull};
use std::slice;

const CHUNK: usize = 4;

/// Calls `action` on each word until it breaks, last first, other than those of chunks that are all ints or all floats.
#[inline(always)]
fn for_each_counted<B>(words: &[Word], mut action: impl FnMut(&Word) -> ControlFlow<B>) -> ControlFlow<B> {
    let (rest, chunks) = words.as_rchunks::<CHUNK>();
    for [first, second, third, fourth] in chunks.iter().rev() {
        if first.bits() & second.bits() & third.bits() & fourth.bits() & 3 == 0 {
            action(fourth)?;
            action(third)?;
            action(second)?;
            action(first)?;
        }
    }
    rest.iter().rev().try_for_each(action)
}

#[inline(always)]
fn words(values: &[Value]) -> &[Word] {
    // SAFETY: `Value` is a transparent wrapper of `Word`.
    unsafe { slice::from_raw_parts(values.as_ptr().cast(), values.len()) }
}

/// Counts a new reference to each value.
#[inline(always)]
fn retain_all(values: &[Value]) {
    let Continue(()) = for_each_counted::<Infallible>(words(values), |word| {
        // SAFETY: the row keeps its values alive.
        std::mem::forget(unsafe { Value::view(word) }.clone());
        Continue(())
    });
}

/// A `Vec` of exactly `len` values, allocated with no call but the allocator's.
///
/// # Safety
/// `len` is the length of some other row, and `fill` writes that many values at the address that it is given.
#[inline(always)]
unsafe fn filled(len: usize, fill: impl FnOnce(*mut Value)) -> Vec<Value> {
    if len == 0 {
        return Vec::new();
    }
    // SAFETY: as the caller promises, and this is the layout that a `Vec` of that capacity has.
    unsafe {
        let layout = Layout::from_size_align_unchecked(len * size_of::<Value>(), align_of::<Value>());
        let Some(items) = NonNull::new(alloc::alloc(layout).cast()) else { alloc::handle_alloc_error(layout) };
        fill(items.as_ptr());
        Vec::from_raw_parts(items.as_ptr(), len, len)
    }
}

impl Value {
    /// Releases the values last first, which is the order in which CPython runs their finalizers.
    ///
    /// # Safety
    /// The caller owns the values, and does not use or drop them again.
    #[inline(always)]
    pub(crate) unsafe fn release_all(values: &[Value]) {
        let words = words(values);
        // SAFETY: as the caller promises. The word that broke off is one of the row's.
        unsafe {
            let release = |word: &Word| match heap::release_in_turn(*word) {
                Some(heap) => Break((heap, ptr::from_ref(word))),
                None => Continue(()),
            };
            if let Break((heap, word)) = for_each_counted(words, release) {
                heap.release_later(&words[..word.offset_from_unsigned(words.as_ptr())]);
            }
        }
    }

    /// Releases the last values of a short row, up to one that is a last reference. Returns how many are left.
    ///
    /// # Safety
    /// The caller owns the values, and afterwards only those that are left.
    #[inline(always)]
    pub(crate) unsafe fn release_shared(values: &[Value]) -> usize {
        let mut left = values.len();
        if left <= 2 * CHUNK {
            while left > 0 && !values[left - 1].header().is_some_and(|header| header.drop_reference()) {
                left -= 1;
                keep_apart();
            }
        }
        left
    }

    /// `values.to_vec()`
    #[inline(always)]
    pub fn copy_all(values: &[Value]) -> Vec<Value> {
        if values.len() <= 2 * CHUNK {
            // SAFETY: every value is written. So few are quicker to copy one by one than through a call.
            return unsafe {
                filled(values.len(), |copy| {
                    for (index, value) in values.iter().enumerate() {
                        copy.add(index).write(value.clone());
                        keep_apart();
                    }
                })
            };
        }
        retain_all(values);
        // SAFETY: every value is written, and the new references have been counted.
        unsafe { filled(values.len(), |copy| values.as_ptr().copy_to_nonoverlapping(copy, values.len())) }
    }

    /// As [`copy_all`](Self::copy_all), last first.
    #[inline(always)]
    pub fn copy_reversed(values: &[Value]) -> Vec<Value> {
        // SAFETY: every value is written.
        unsafe {
            filled(values.len(), |copy| {
                for (index, value) in values.iter().enumerate() {
                    copy.add(values.len() - 1 - index).write(value.clone());
                    keep_apart();
                }
            })
        }
    }

    /// `row.swap_with_slice(other)`, for rows that are often short.
    #[inline(always)]
    pub fn swap_all(row: &mut [Value], other: &mut [Value]) {
        for (value, other) in row.iter_mut().zip(other) {
            std::mem::swap(value, other);
            keep_apart();
        }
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
                let replaced = row[range].as_mut_ptr();
                for (index, &new) in words(more).iter().enumerate().rev() {
                    *replaced.add(index) = Value::from_word(new);
                }
                return;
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
