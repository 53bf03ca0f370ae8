//! A stable merge sort for comparisons that are costly, may fail and may contradict each other.
//! It is Timsort with Powersort's order of merges, and compares exactly the pairs that CPython does, so that
//! inconsistent comparisons, such as those of NaNs, leave the same order.

use crate::PyResult;

/// After this many wins in a row, a side is searched instead of stepped through. The threshold then adapts.
const GALLOP_AFTER: usize = 7;

/// A run that waits to be merged.
#[derive(Clone, Copy)]
struct Run {
    start: usize,
    /// The depth of its end in a perfectly balanced tree of merges.
    power: u32,
}

/// The depth at which the midpoints of two neighbouring runs part, where `len` is that of all the items.
fn power(start: usize, middle: usize, end: usize, len: usize) -> u32 {
    let fraction = |twice_midpoint: usize| (((twice_midpoint as u128) << 63) / len as u128) as u64;
    (fraction(start + middle) ^ fraction(middle + end)).leading_zeros()
}

pub(super) fn merge_sort<T: Copy>(items: &mut [T], less: &mut impl FnMut(T, T) -> PyResult<bool>) -> PyResult<()> {
    let len = items.len();
    let shortest_run = len.div_ceil(1 << (usize::BITS - len.leading_zeros()).saturating_sub(6));
    let mut end = make_run(items, shortest_run, less)?;
    if end == len {
        return Ok(());
    }
    let mut runs = vec![Run { start: 0, power: 0 }];
    let mut merger = Merger { less, scratch: Vec::new(), threshold: GALLOP_AFTER };
    while let Some(last) = runs.last().filter(|_| end < len) {
        let start = end;
        end += make_run(&mut items[start..], shortest_run, merger.less)?;
        let power = power(last.start, start, end, len);
        while let [.., left, right] = runs[..]
            && left.power > power
        {
            merger.merge(&mut items[left.start..start], right.start - left.start)?;
            runs.pop();
        }
        runs.last_mut().into_iter().for_each(|last| last.power = power);
        runs.push(Run { start, power });
    }
    while runs.len() > 1 {
        let right = match runs[..] {
            [.., first, second, third] if second.start - first.start < len - third.start => runs.len() - 2,
            _ => runs.len() - 1,
        };
        let (start, end) = (runs[right - 1].start, runs.get(right + 1).map_or(len, |next| next.start));
        merger.merge(&mut items[start..end], runs.remove(right).start - start)?;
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
        if goes_first(items[middle])? {
            crate::interpreter::keep_apart();
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    Ok(low)
}

/// As [`bisect`], when the answer is probably near the front, or with `from_back` near the back.
fn gallop<T: Copy>(items: &[T], from_back: bool, mut goes_first: impl FnMut(T) -> PyResult<bool>) -> PyResult<usize> {
    let (len, mut passed, mut probe) = (items.len(), 0, 0);
    while probe < len && goes_first(items[if from_back { len - 1 - probe } else { probe }])? != from_back {
        (passed, probe) = (probe + 1, probe * 2 + 1);
    }
    let unknown = if from_back { len - probe.min(len)..len - passed } else { passed..probe.min(len) };
    Ok(unknown.start + bisect(&items[unknown], goes_first)?)
}

struct Merger<'a, T, Less> {
    less: &'a mut Less,
    scratch: Vec<T>,
    threshold: usize,
}

const LEFT: usize = 0;
const RIGHT: usize = 1;

/// Two runs that are being merged into `out`, from their fronts or `BACKWARDS`.
struct Sides<'a, T, const BACKWARDS: bool> {
    runs: [&'a [T]; 2],
    out: &'a mut [T],
}

impl<T: Copy, const BACKWARDS: bool> Sides<'_, T, BACKWARDS> {
    /// The run that supplies the first item. The other one supplies the last.
    const OPENER: usize = if BACKWARDS { LEFT } else { RIGHT };

    #[inline(always)]
    fn head(&self, side: usize) -> T {
        self.runs[side][if BACKWARDS { self.runs[side].len() - 1 } else { 0 }]
    }

    /// Moves items to the output, and says whether the order of the rest is settled.
    #[inline(always)]
    fn take(&mut self, side: usize, count: usize) -> bool {
        let (run, out) = (self.runs[side], std::mem::take(&mut self.out));
        let ((taken, rest), (filled, out)) = if BACKWARDS {
            let ((rest, taken), (out, filled)) = (run.split_at(run.len() - count), out.split_at_mut(out.len() - count));
            ((taken, rest), (filled, out))
        } else {
            (run.split_at(count), out.split_at_mut(count))
        };
        filled.copy_from_slice(taken);
        (self.runs[side], self.out) = (rest, out);
        self.is_settled()
    }

    #[inline(always)]
    fn is_settled(&self) -> bool {
        self.runs[Self::OPENER].is_empty() || self.runs[1 - Self::OPENER].len() <= 1
    }

    fn merge(mut self, threshold: &mut usize, less: &mut impl FnMut(T, T) -> PyResult<bool>) -> PyResult<()> {
        self.take(Self::OPENER, 1);
        'merge: while !self.is_settled() {
            let mut wins = [0, 0];
            while wins[LEFT].max(wins[RIGHT]) < *threshold {
                // With a branch, the processor starts on the next comparison before this one is done.
                let is_settled = if less(self.head(RIGHT), self.head(LEFT))? == BACKWARDS {
                    crate::interpreter::keep_apart();
                    wins = [wins[LEFT] + 1, 0];
                    self.take(LEFT, 1)
                } else {
                    wins = [0, wins[RIGHT] + 1];
                    self.take(RIGHT, 1)
                };
                if is_settled {
                    break 'merge;
                }
            }
            *threshold += 1;
            wins = [GALLOP_AFTER; 2];
            while wins[LEFT].max(wins[RIGHT]) >= GALLOP_AFTER {
                *threshold = (*threshold - 1).max(1);
                for side in [LEFT, RIGHT] {
                    let (run, rival) = (self.runs[side], self.head(1 - side));
                    let before =
                        gallop(
                            run,
                            BACKWARDS,
                            |item| if side == LEFT { Ok(!less(rival, item)?) } else { less(item, rival) },
                        )?;
                    wins[side] = if BACKWARDS { run.len() - before } else { before };
                    if self.take(side, wins[side]) || self.take(1 - side, 1) {
                        break 'merge;
                    }
                }
            }
            *threshold += 1;
        }
        let (first, second) = self.out.split_at_mut(self.runs[RIGHT].len());
        first.copy_from_slice(self.runs[RIGHT]);
        second.copy_from_slice(self.runs[LEFT]);
        Ok(())
    }
}

impl<T: Copy, Less: FnMut(T, T) -> PyResult<bool>> Merger<'_, T, Less> {
    /// Merges the runs before and after `middle`. After an error, some items may be there twice.
    fn merge(&mut self, items: &mut [T], middle: usize) -> PyResult<()> {
        let (less, (left, right)) = (&mut *self.less, items.split_at(middle));
        let start = gallop(left, false, |item| Ok(!less(right[0], item)?))?;
        let end =
            if start == middle { middle } else { middle + gallop(right, true, |item| less(item, left[middle - 1]))? };
        if end == middle {
            return Ok(());
        }
        self.scratch.clear();
        self.scratch.extend_from_slice(&items[start..end]);
        let (runs, out) = (self.scratch.split_at(middle - start).into(), &mut items[start..end]);
        if middle - start <= end - middle {
            Sides::<T, false> { runs, out }.merge(&mut self.threshold, less)
        } else {
            Sides::<T, true> { runs, out }.merge(&mut self.threshold, less)
        }
    }
}
