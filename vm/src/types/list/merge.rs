//! A stable merge sort for comparisons that are costly, may fail and may contradict each other.
//! It finds the runs that are already in order, and gallops through long stretches when merging.

use crate::PyResult;

/// After this many wins in a row, a side is searched instead of stepped through.
const GALLOP_AFTER: usize = 7;

pub(super) fn merge_sort<T: Copy>(items: &mut [T], less: &mut impl FnMut(T, T) -> PyResult<bool>) -> PyResult<()> {
    let shift = (usize::BITS - items.len().leading_zeros()).saturating_sub(6);
    let shortest_run = items.len().div_ceil(1 << shift);
    let (mut starts, mut scratch, mut end) = (Vec::<usize>::new(), Vec::new(), 0);
    while end < items.len() {
        let start = end;
        end += make_run(&mut items[start..], shortest_run, less)?;
        if end - start == items.len() {
            break;
        }
        starts.push(start);
        // Each run that waits is much longer than the next, which keeps merges balanced.
        while let [.., left, right] = starts[..]
            && (end == items.len() || right - left <= (end - right) * 3 / 2)
        {
            merge(&mut items[left..end], right - left, &mut scratch, less)?;
            starts.pop();
        }
    }
    Ok(())
}

/// Puts the front of `items` in order, at least `shortest` of them if there are so many, and says how many.
fn make_run<T: Copy>(
    items: &mut [T],
    shortest: usize,
    less: &mut impl FnMut(T, T) -> PyResult<bool>,
) -> PyResult<usize> {
    let mut len = natural_run(items, less)?;
    while len < shortest.min(items.len()) {
        let item = items[len];
        let place = bisect(&items[..len], |other| Ok(!less(item, other)?))?;
        items.copy_within(place..len, place + 1);
        items[place] = item;
        len += 1;
    }
    Ok(len)
}

/// The length of the ascending run at the front, after reversing a descending one.
fn natural_run<T: Copy>(items: &mut [T], less: &mut impl FnMut(T, T) -> PyResult<bool>) -> PyResult<usize> {
    let mut len = 1;
    while len < items.len() && !less(items[len], items[len - 1])? {
        len += 1;
    }
    if len == items.len() || len > 1 && less(items[0], items[len - 1])? {
        return Ok(len);
    }
    // Each stretch of equal items is reversed twice, which keeps its order.
    let mut equal_from = 0;
    let mut descends = true;
    loop {
        if descends {
            items[equal_from..len].reverse();
            equal_from = len;
        }
        len += 1;
        if len == items.len() {
            break;
        }
        descends = less(items[len], items[len - 1])?;
        if !descends && less(items[len - 1], items[len])? {
            break;
        }
    }
    items[equal_from..len].reverse();
    items[..len].reverse();
    while len < items.len() && !less(items[len], items[len - 1])? {
        len += 1;
    }
    Ok(len)
}

/// How many items at the front satisfy `goes_first`.
fn bisect<T: Copy>(items: &[T], mut goes_first: impl FnMut(T) -> PyResult<bool>) -> PyResult<usize> {
    let (mut low, mut high) = (0, items.len());
    while low < high {
        let middle = low.midpoint(high);
        if goes_first(items[middle])? { low = middle + 1 } else { high = middle }
    }
    Ok(low)
}

/// As [`bisect`], when the answer is probably small.
fn gallop<T: Copy>(items: &[T], mut goes_first: impl FnMut(T) -> PyResult<bool>) -> PyResult<usize> {
    let (mut low, mut probe) = (0, 0);
    while probe < items.len() && goes_first(items[probe])? {
        (low, probe) = (probe + 1, probe * 2 + 1);
    }
    Ok(low + bisect(&items[low..probe.min(items.len())], goes_first)?)
}

/// Merges the runs before and after `middle`.
fn merge<T: Copy>(
    items: &mut [T],
    middle: usize,
    scratch: &mut Vec<T>,
    less: &mut impl FnMut(T, T) -> PyResult<bool>,
) -> PyResult<()> {
    scratch.clear();
    scratch.extend_from_slice(&items[..middle]);
    let (mut left, mut right) = (&scratch[..], middle);
    let (mut left_wins, mut right_wins) = (0, 0);
    while let (Some(&first), Some(&second)) = (left.first(), items.get(right)) {
        let out = right - left.len();
        if less(second, first)? {
            (left_wins, right_wins) = (0, right_wins + 1);
            items[out] = second;
            right += 1;
            if right_wins >= GALLOP_AFTER {
                let count = gallop(&items[right..], |item| less(item, first))?;
                items.copy_within(right..right + count, out + 1);
                right += count;
            }
        } else {
            (left_wins, right_wins) = (left_wins + 1, 0);
            items[out] = first;
            left = &left[1..];
            if left_wins >= GALLOP_AFTER {
                let count = gallop(left, |item| Ok(!less(second, item)?))?;
                items[out + 1..][..count].copy_from_slice(&left[..count]);
                left = &left[count..];
            }
        }
    }
    items[right - left.len()..right].copy_from_slice(left);
    Ok(())
}
