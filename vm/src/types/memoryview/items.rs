//! Reading, writing and comparing the items of a view.

use super::MemoryView;
use super::geometry::{Axis, Geometry};
use crate::buffer::{self, Misfit, Scalar, WritableBuffer};
use crate::prelude::*;
use crate::types::Slice;
use crate::types::slice::{Subscript, position};
use std::cell::Cell;

/// What a subscript selects.
pub enum Selection {
    /// The item at this offset.
    Item(usize),
    Part(Geometry),
}

impl MemoryView {
    #[inline]
    fn known_scalar(&self, thread: &Thread) -> PyResult<Scalar> {
        self.scalar.ok_or_else(|| match self.item_format() {
            code if code.len() == 1 => raise!(thread, NotImplementedError, "memoryview: format {code} not supported"),
            format => raise!(thread, NotImplementedError, "memoryview: unsupported format {format}"),
        })
    }

    #[inline]
    pub(super) fn read(&self, thread: &Thread, offset: usize) -> PyResult {
        let scalar = self.known_scalar(thread)?;
        self.with_exporter(thread, |memory| scalar.read(thread, memory.bytes(thread).get(offset..).unwrap_or_default()))
    }

    pub(super) fn writable(&self, thread: &Thread) -> PyResult<WritableBuffer> {
        self.memory(thread)?.writable().ok_or_else(|| raise!(thread, TypeError, "cannot modify read-only memory"))
    }

    pub(super) fn write(&self, thread: &mut Thread, offset: usize, value: &Value) -> PyResult<()> {
        let (scalar, format) = (self.known_scalar(thread)?, self.item_format());
        let encoded = match scalar.encode(thread, value).catch::<exc::TypeError>(thread) {
            Ok(encoded) => encoded.unwrap_or(Err(Misfit::WrongType)),
            Err(raised) => thread.catch::<exc::OverflowError>(raised).map(|_| Err(Misfit::TooLarge))?,
        };
        match encoded {
            Ok(bits) => self.writable(thread).map(|memory| scalar.write(bits, &mut memory.bytes_mut(thread)[offset..])),
            Err(Misfit::WrongType) => bail!(thread, TypeError, "memoryview: invalid type for format '{format}'"),
            Err(_) => bail!(thread, ValueError, "memoryview: invalid value for format '{format}'"),
        }
    }

    /// Copies the items of `source` to `part` of this view.
    pub(super) fn assign(&self, thread: &mut Thread, part: &Geometry, source: &Value) -> PyResult<()> {
        let Some(source) = buffer::view(thread, source, buffer::flags::FULL_READ_ONLY)? else {
            bail!(thread, TypeError, "a bytes-like object is required, not '{}'", source.class());
        };
        if part.axes.len() != 1 {
            bail!(thread, NotImplementedError, "memoryview slice assignments are currently restricted to ndim = 1");
        }
        if source.item_format() != self.item_format()
            || source.item_size() != self.item_size()
            || !source.geometry.has_shape_of(part)
        {
            bail!(thread, ValueError, "memoryview assignment: lvalue and rvalue have different structures");
        }
        let (source, target) = (source.gather(thread)?, self.writable(thread)?);
        if let Some(range) = part.dense_range() {
            target.copy_from(thread, range.start, &source);
            return Ok(());
        }
        let (source, target) = (source.snapshot(thread), target.bytes_mut(thread));
        for (offset, item) in part.offsets().zip(source.chunks(part.item_size)) {
            target[offset..][..item.len()].copy_from_slice(item);
        }
        Ok(())
    }

    #[inline]
    fn step(&self, thread: &Thread, offset: usize, dimension: usize, index: isize) -> PyResult<usize> {
        let axis = self.geometry.axes[dimension];
        match position(index, axis.len) {
            Some(position) => Ok(offset.wrapping_add_signed(position as isize * axis.stride)),
            None => bail!(thread, IndexError, "index out of bounds on dimension {}", dimension + 1),
        }
    }

    #[inline(always)]
    pub(super) fn select(&self, thread: &mut Thread, key: &Value) -> PyResult<Selection> {
        match (Subscript::parse(thread, key)?, &*self.geometry.axes) {
            (Some(Subscript::Index(index)), [_]) => {
                self.step(thread, self.geometry.offset, 0, index).map(Selection::Item)
            }
            (Some(Subscript::Index(_)), [_, ..]) => {
                bail!(thread, NotImplementedError, "multi-dimensional sub-views are not implemented")
            }
            (Some(Subscript::Slice(bounds)), [Axis { len, stride }, ..]) => {
                let (span, mut part) = (bounds.within(*len), self.geometry.clone());
                if span.len > 0 {
                    part.offset = part.offset.wrapping_add_signed(span.start as isize * stride);
                }
                part.axes[0] = Axis { len: span.len, stride: stride.wrapping_mul(span.step) };
                Ok(Selection::Part(part))
            }
            _ => self.select_by_tuple(thread, key).map(Selection::Item),
        }
    }

    fn select_by_tuple(&self, thread: &mut Thread, key: &Value) -> PyResult<usize> {
        let dimensions = self.dimensions();
        let indices = match key.downcast::<Tuple>().map(|tuple| tuple.items()) {
            Some([]) if dimensions == 0 => return Ok(self.geometry.offset),
            _ if dimensions == 0 && key.is_ellipsis() => return Ok(self.geometry.offset),
            _ if dimensions == 0 => bail!(thread, TypeError, "invalid indexing of 0-dim memory"),
            Some(indices) if indices.iter().all(|index| index.class().has_special(thread, Special::Index)) => indices,
            Some(slices) if slices.iter().all(Value::is_instance::<Slice>) => {
                bail!(thread, NotImplementedError, "multi-dimensional slicing is not implemented")
            }
            _ => bail!(thread, TypeError, "memoryview: invalid slice key"),
        };
        if indices.len() < dimensions {
            bail!(thread, NotImplementedError, "sub-views are not implemented");
        } else if indices.len() > dimensions {
            bail!(thread, TypeError, "cannot index {dimensions}-dimension view with {}-element tuple", indices.len());
        }
        indices.iter().enumerate().try_fold(self.geometry.offset, |offset, (dimension, index)| {
            let index = index.to::<ClampedIndex>(thread)?.0;
            self.step(thread, offset, dimension, index)
        })
    }

    /// The items from `offset` on, in a list for each of `axes`.
    pub(super) fn nest(&self, thread: &Thread, offset: usize, axes: &[Axis]) -> PyResult {
        let Some((axis, inner)) = axes.split_first() else { return self.read(thread, offset) };
        thread.check_size(axis.len, size_of::<Value>())?;
        let offsets = (0..axis.len).map(|position| offset.wrapping_add_signed(position as isize * axis.stride));
        Ok(thread.value(offsets.map(|offset| self.nest(thread, offset, inner)).collect::<PyResult<Vec<_>>>()?))
    }

    /// Whether the shapes and the items' values are equal. Items of a format that nothing can read are not.
    pub(super) fn equals(&self, thread: &mut Thread, other: &MemoryView) -> PyResult<bool> {
        if !self.geometry.has_shape_of(&other.geometry) {
            return Ok(false);
        }
        let (mine, theirs) = (self.gather(thread)?, other.gather(thread)?);
        if self.scalar == other.scalar && self.scalar.and_then(Scalar::range).is_some() {
            return Ok(mine.bytes(thread) == theirs.bytes(thread));
        }
        let (mine, theirs) = (mine.snapshot(thread), theirs.snapshot(thread));
        for (left, right) in mine.chunks(self.item_size()).zip(theirs.chunks(other.item_size())) {
            match (self.unpack(thread, left)?, other.unpack(thread, right)?) {
                (Some(left), Some(right)) if ops::compare_bool(thread, CompareOp::Eq, &left, &right)? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn unpack(&self, thread: &mut Thread, item: &[u8]) -> PyResult<Option<Value>> {
        if let Some(scalar) = self.scalar {
            return Ok(Some(scalar.read(thread, item)));
        }
        let unpack = thread.import_from("_struct", "unpack")?;
        let fields = ops::call(thread, &unpack, [&thread.value(&*self.format), &thread.value(item)]);
        Ok(fields.catch::<exc::Exception>(thread)?.map(|fields| {
            match fields.downcast::<Tuple>().map(|tuple| tuple.items()) {
                Some([only]) => only.clone(),
                _ => fields,
            }
        }))
    }
}

#[class(name = "memory_iterator")]
pub struct MemoryIterator {
    /// `None` once it is used up.
    pub(super) view: Field<Option<Obj<MemoryView>>>,
    pub(super) position: Cell<usize>,
}

#[methods]
impl MemoryIterator {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let position = self.position.get();
        let Some(view) = self.view.get().filter(|view| position < view.geometry.axes[0].len) else {
            self.view.set(None);
            return Ok(None);
        };
        self.position.set(position + 1);
        view.read(thread, view.step(thread, view.geometry.offset, 0, position as isize)?).map(Some)
    }
}
