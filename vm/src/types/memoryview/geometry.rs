//! Where the items of a view lie in its exporter's memory.

use crate::buffer::Buffer;
use crate::prelude::*;
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Axis {
    pub len: usize,
    pub stride: isize,
}

/// Every item that it describes lies within the memory.
pub struct Geometry {
    pub offset: usize,
    pub item_size: usize,
    pub axes: SmallVec<[Axis; 1]>,
}

impl Clone for Geometry {
    #[inline(always)]
    fn clone(&self) -> Geometry {
        let axes = if let [axis] = *self.axes { SmallVec::from_buf([axis]) } else { self.axes.clone() };
        Geometry { axes, ..*self }
    }
}

impl Geometry {
    /// Items with no gaps between them, where the last axis varies fastest.
    pub fn dense(offset: usize, item_size: usize, shape: &[usize]) -> Geometry {
        let mut axes: SmallVec<[Axis; 1]> = shape.iter().map(|&len| Axis { len, stride: 0 }).collect();
        let mut stride = item_size;
        for axis in axes.iter_mut().rev() {
            axis.stride = stride as isize;
            stride *= axis.len;
        }
        Geometry { offset, item_size, axes }
    }

    pub fn transposed(&self) -> Geometry {
        Geometry { axes: self.axes.iter().rev().copied().collect(), ..*self }
    }

    pub fn has_shape_of(&self, other: &Geometry) -> bool {
        self.axes.iter().map(|axis| axis.len).eq(other.axes.iter().map(|axis| axis.len))
    }

    pub fn byte_len(&self) -> usize {
        self.axes.iter().map(|axis| axis.len).product::<usize>() * self.item_size
    }

    /// The memory that the items fill, if they are [`dense`](Self::dense).
    pub fn dense_range(&self) -> Option<Range<usize>> {
        let len = self.byte_len();
        let is_dense = self.axes.iter().rev().try_fold(self.item_size, |stride, axis| {
            (axis.len == 1 || axis.stride == stride as isize).then_some(stride * axis.len)
        });
        (is_dense.is_some() || len == 0 && self.axes.len() > 1).then_some(self.offset..self.offset + len)
    }

    /// The offset of each item, in order.
    pub fn offsets(&self) -> impl Iterator<Item = usize> {
        (0..self.byte_len() / self.item_size).map(|mut index| {
            self.axes.iter().rev().fold(self.offset, |offset, axis| {
                let position = index % axis.len;
                index /= axis.len;
                offset.wrapping_add_signed(position as isize * axis.stride)
            })
        })
    }

    pub fn gather(&self, thread: &Thread, memory: Buffer) -> PyResult<Buffer> {
        if let Some(range) = self.dense_range() {
            return Ok(memory.narrow(range));
        }
        thread.check_size(self.byte_len(), 2)?;
        let (bytes, mut gathered) = (memory.bytes(thread), Vec::with_capacity(self.byte_len()));
        self.offsets().for_each(|offset| gathered.extend_from_slice(&bytes[offset..][..self.item_size]));
        Ok(Buffer::of_bytes(&Bytes::new(thread, &gathered)))
    }
}
