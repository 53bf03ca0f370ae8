//! `slice`.

mod methods;

use crate::prelude::*;

/// The bounds and step of an extended subscript.
#[class(name = "slice", groups = [comparisons])]
pub struct Slice {
    pub start: Value,
    pub stop: Value,
    pub step: Value,
}

/// A slice's parts as numbers. Getting them can run Python, so do that before looking at a length.
#[derive(Clone, Copy)]
pub struct Bounds {
    start: isize,
    stop: isize,
    pub step: isize,
}

/// The positions that a slice selects in a sequence: `len` of them, `step` apart.
#[derive(Clone, Copy)]
pub struct Span {
    /// A valid position, unless `len` is zero. With a positive step it is at most the sequence's length.
    pub start: usize,
    pub step: isize,
    pub len: usize,
}

/// What a missing start and stop stand for.
#[inline(always)]
fn ends(step: isize) -> (isize, isize) {
    if step > 0 { (0, isize::MAX) } else { (isize::MAX, isize::MIN) }
}

#[inline(always)]
fn plain_bound(value: &Value, default: isize) -> Option<isize> {
    value.as_small_int().map(|small| small as isize).or_else(|| value.is_none().then_some(default))
}

#[inline(always)]
fn bound(thread: &mut Thread, value: &Value, default: isize) -> PyResult<isize> {
    match plain_bound(value, default) {
        Some(plain) => Ok(plain),
        None if value.class().has_special(thread, Special::Index) => Ok(value.to::<ClampedIndex>(thread)?.0),
        None => bail!(thread, TypeError, "slice indices must be integers or None or have an __index__ method"),
    }
}

impl Slice {
    #[inline]
    pub fn bounds(&self, thread: &mut Thread) -> PyResult<Bounds> {
        let step = bound(thread, &self.step, 1)?.max(-isize::MAX);
        if step == 0 {
            bail!(thread, ValueError, "slice step cannot be zero");
        }
        let (first, last) = ends(step);
        Ok(Bounds { start: bound(thread, &self.start, first)?, stop: bound(thread, &self.stop, last)?, step })
    }
}

impl Bounds {
    /// The bounds that small ints and `None`s give, if the step is not zero.
    #[inline(always)]
    pub fn plain(start: &Value, stop: &Value, step: &Value) -> Option<Bounds> {
        let step = plain_bound(step, 1).filter(|&step| step != 0)?;
        let (first, last) = ends(step);
        Some(Bounds { start: plain_bound(start, first)?, stop: plain_bound(stop, last)?, step })
    }

    /// The start and stop within a sequence of `len` items, as `slice.indices` gives them.
    #[inline(always)]
    pub fn clamped(self, len: usize) -> (isize, isize) {
        let (len, back) = (len as isize, isize::from(self.step < 0));
        let clamp = |index: isize| if index < 0 { (index + len).max(-back) } else { index.min(len - back) };
        (clamp(self.start), clamp(self.stop))
    }

    #[inline(always)]
    pub fn within(self, len: usize) -> Span {
        let (start, stop) = self.clamped(len);
        let distance = if self.step < 0 { start - stop } else { stop - start }.max(0) as usize;
        let len = if self.step.abs() == 1 { distance } else { distance.div_ceil(self.step.unsigned_abs()) };
        Span { start: start.max(0) as usize, step: self.step, len }
    }
}

impl Span {
    /// The positions as one range, if the step is 1.
    #[inline]
    pub fn contiguous(self) -> Option<std::ops::Range<usize>> {
        (self.step == 1).then_some(self.start..self.start + self.len)
    }

    #[inline]
    pub fn positions(self) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator {
        (0..self.len).map(move |count| self.start.wrapping_add_signed(count as isize * self.step))
    }
}

/// The position that `index` means in a sequence of `len` items, counting from the end if it is negative.
#[inline(always)]
pub fn position(index: isize, len: usize) -> Option<usize> {
    Some(if index < 0 { index.wrapping_add_unsigned(len) } else { index } as usize).filter(|&position| position < len)
}

/// What a sequence is subscripted with.
#[derive(Clone, Copy)]
pub enum Subscript {
    Index(isize),
    Slice(Bounds),
}

impl Subscript {
    /// `None` if `key` is neither an index nor a slice, for which each type has its own message.
    #[inline(always)]
    pub fn parse(thread: &mut Thread, key: &Value) -> PyResult<Option<Subscript>> {
        key.as_small_int()
            .map_or_else(|| Subscript::parse_object(thread, key), |small| Ok(Some(Subscript::Index(small as isize))))
    }

    fn parse_object(thread: &mut Thread, key: &Value) -> PyResult<Option<Subscript>> {
        if let Some(slice) = key.exact::<Slice>() {
            Ok(Some(Subscript::Slice(slice.bounds(thread)?)))
        } else if key.class().has_special(thread, Special::Index) {
            match key.to(thread).catch::<exc::OverflowError>(thread)? {
                Some(index) => Ok(Some(Subscript::Index(index))),
                None => bail!(thread, IndexError, "cannot fit '{}' into an index-sized integer", key.class()),
            }
        } else {
            Ok(None)
        }
    }
}
