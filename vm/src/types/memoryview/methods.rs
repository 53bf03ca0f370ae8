//! The methods and attributes of `memoryview`.

use super::geometry::{Axis, Geometry};
use super::items::{MemoryIterator, Selection};
use super::{MemoryView, scalar_of};
use crate::buffer::{self, Buffer, Scalar};
use crate::prelude::*;
use crate::types::bytes::{HexSeparator, to_hex};
use pyvm_text::TextBuf;
use std::borrow::Cow;

const MOST_DIMENSIONS: usize = 64;

fn is_byte(scalar: Option<Scalar>) -> bool {
    matches!(scalar, Some(Scalar::I8 | Scalar::U8 | Scalar::Char))
}

fn compare(thread: &mut Thread, op: CompareOp, this: &Obj<MemoryView>, other: &Value) -> PyResult {
    let is_released = |view: &MemoryView| view.memory.borrow().is_none();
    let equal = if !matches!(op, CompareOp::Eq | CompareOp::Ne) {
        None
    } else if is_released(this) || other.exact::<MemoryView>().is_some_and(|other| is_released(other)) {
        Some(this.is(other))
    } else {
        let other = buffer::view(thread, other, buffer::flags::FULL_READ_ONLY).catch::<exc::Exception>(thread)?;
        other.flatten().map(|other| this.equals(thread, &other)).transpose()?
    };
    Ok(ops::or_not_implemented(equal.map(|equal| equal == (op == CompareOp::Eq))))
}

crate::comparisons!(MemoryView, &Obj<MemoryView>, compare);

fn read_shape(thread: &mut Thread, shape: &Value) -> PyResult<Vec<usize>> {
    if !shape.is_instance::<List>() && !shape.is_instance::<Tuple>() {
        bail!(thread, TypeError, "shape must be a list or a tuple");
    }
    let shape = ops::to_tuple(thread, shape)?;
    if shape.len() > MOST_DIMENSIONS {
        bail!(thread, ValueError, "memoryview: number of dimensions must not exceed {MOST_DIMENSIONS}");
    }
    let lengths = shape.iter().map(|len| match len.as_int().map(|_| len.to::<isize>(thread)).transpose()? {
        Some(len @ 1..) => Ok(len as usize),
        Some(_) => bail!(thread, ValueError, "memoryview.cast(): elements of shape must be integers > 0"),
        None => bail!(thread, TypeError, "memoryview.cast(): elements of shape must be integers"),
    });
    lengths.collect()
}

impl MemoryView {
    /// The geometry, unless the view is released.
    #[inline]
    fn live(&self, thread: &Thread) -> PyResult<&Geometry> {
        self.with_exporter(thread, |_| &self.geometry)
    }

    fn per_axis(&self, thread: &Thread, measure: fn(&Axis) -> isize) -> PyResult<Obj<Tuple>> {
        Ok(Tuple::collect(thread, self.live(thread)?.axes.iter().map(|axis| thread.value(measure(axis)))))
    }
}

#[methods]
impl MemoryView {
    fn __new__(class: &Type, thread: &mut Thread, #[named] object: &Value) -> PyResult<Obj<MemoryView>> {
        MemoryView::_from_flags(class, thread, object, buffer::flags::FULL_READ_ONLY)
    }

    #[classmethod]
    fn _from_flags(
        class: &Type,
        thread: &mut Thread,
        #[named] object: &Value,
        flags: i32,
    ) -> PyResult<Obj<MemoryView>> {
        match buffer::view(thread, object, flags)? {
            Some(view) => Ok(thread.make_as(class, view)),
            None => bail!(thread, TypeError, "memoryview: a bytes-like object is required, not '{}'", object.class()),
        }
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, item: &Value) -> PyResult {
        ops::generic_alias(thread, class, item)
    }

    /// The object whose memory this is.
    #[getter]
    fn obj(&self, thread: &mut Thread) -> PyResult {
        self.with_exporter(thread, |memory| memory.owner().clone())
    }

    /// The number of bytes that the items take.
    #[getter]
    fn nbytes(&self, thread: &mut Thread) -> PyResult<usize> {
        self.live(thread).map(Geometry::byte_len)
    }

    /// Whether writing is refused.
    #[getter]
    fn readonly(&self, thread: &mut Thread) -> PyResult<bool> {
        self.with_exporter(thread, |memory| !memory.is_writable())
    }

    /// The number of bytes in an item.
    #[getter]
    fn itemsize(&self, thread: &mut Thread) -> PyResult<usize> {
        self.live(thread).map(|geometry| geometry.item_size)
    }

    /// What an item is, as the struct module spells it.
    #[getter]
    fn format(&self, thread: &mut Thread) -> PyResult {
        self.live(thread).map(|_| thread.value(&*self.format))
    }

    /// The number of dimensions.
    #[getter]
    fn ndim(&self, thread: &mut Thread) -> PyResult<usize> {
        self.live(thread).map(|geometry| geometry.axes.len())
    }

    /// The length of each dimension.
    #[getter]
    fn shape(&self, thread: &mut Thread) -> PyResult<Obj<Tuple>> {
        self.per_axis(thread, |axis| axis.len as isize)
    }

    /// The bytes from one item to the next, in each dimension.
    #[getter]
    fn strides(&self, thread: &mut Thread) -> PyResult<Obj<Tuple>> {
        self.per_axis(thread, |axis| axis.stride)
    }

    /// Empty, as items are never reached through pointers.
    #[getter]
    fn suboffsets(&self, thread: &mut Thread) -> PyResult<Obj<Tuple>> {
        self.live(thread).map(|_| Tuple::empty())
    }

    /// Whether the items lie end to end, row by row.
    #[getter]
    fn c_contiguous(&self, thread: &mut Thread) -> PyResult<bool> {
        Ok(self.live(thread)?.dense_range().is_some())
    }

    /// Whether the items lie end to end, column by column.
    #[getter]
    fn f_contiguous(&self, thread: &mut Thread) -> PyResult<bool> {
        Ok(self.live(thread)?.transposed().dense_range().is_some())
    }

    /// Whether the items lie end to end, in either order.
    #[getter]
    fn contiguous(&self, thread: &mut Thread) -> PyResult<bool> {
        Ok(self.c_contiguous(thread)? || self.f_contiguous(thread)?)
    }

    /// Let go of the memory. The view cannot be used afterwards.
    fn py_release(&self, thread: &mut Thread) -> PyResult<()> {
        self.release(thread)
    }

    fn __enter__(this: &Obj<MemoryView>, thread: &mut Thread) -> PyResult {
        this.live(thread).map(|_| this.to_value())
    }

    fn __exit__(&self, thread: &mut Thread, #[rest] _exc_info: &[Value]) -> PyResult<()> {
        self.release(thread)
    }

    fn __buffer__(this: &Obj<MemoryView>, thread: &mut Thread, flags: i32) -> PyResult<Obj<MemoryView>> {
        let memory = MemoryView::lend(thread, this)?;
        if flags & buffer::flags::WRITABLE != 0 && !memory.is_writable() {
            bail!(thread, BufferError, "memoryview: underlying buffer is not writable");
        }
        Ok(thread.make(this.with_memory(memory)))
    }

    fn __release_buffer__(this: &Value, thread: &mut Thread, buffer: &MemoryView) -> PyResult<()> {
        buffer.release_from(thread, this)
    }

    /// A copy of the items, row by row for the order 'C' and column by column for 'F'.
    fn tobytes(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(None)]
        order: Option<Cow<str>>,
    ) -> PyResult<Obj<Bytes>> {
        let gathered = match order.as_deref() {
            None | Some("C" | "A") => self.gather(thread)?,
            Some("F") => self.geometry.transposed().gather(thread, self.memory(thread)?)?,
            Some(_) => bail!(thread, ValueError, "order must be 'C', 'F' or 'A'"),
        };
        thread.check_size(gathered.len(), 1).map(|()| gathered.to_bytes(thread))
    }

    /// Two hexadecimal digits for each byte, with sep between groups of bytes_per_sep.
    ///
    /// ```text
    /// >>> memoryview(b'abcde').hex('-', -2)
    /// '6162-6364-65'
    /// ```
    fn hex(
        this: &Obj<MemoryView>,
        thread: &mut Thread,
        #[named]
        #[optional]
        sep: Option<&Value>,
        #[default(1)] bytes_per_sep: i32,
    ) -> PyResult<TextBuf> {
        // Measuring the separator can run Python, which must not release the view.
        let _loan = MemoryView::lend(thread, this)?;
        let sep = sep.map(|sep| sep.to::<HexSeparator>(thread)).transpose()?;
        Ok(to_hex(this.gather(thread)?.bytes(thread), sep, bytes_per_sep))
    }

    /// The items, in nested lists.
    fn tolist(&self, thread: &mut Thread) -> PyResult {
        self.nest(thread, self.live(thread)?.offset, &self.geometry.axes)
    }

    /// A view of the same items that refuses writing.
    fn toreadonly(&self, thread: &mut Thread) -> PyResult<Obj<MemoryView>> {
        Ok(thread.make(self.with_memory(self.memory(thread).map(Buffer::read_only)?)))
    }

    /// A view of the same memory with another format or shape.
    fn cast(
        &self,
        thread: &mut Thread,
        #[named] format: Cow<str>,
        #[optional] shape: Option<&Value>,
    ) -> PyResult<Obj<MemoryView>> {
        let Some(range) = self.live(thread)?.dense_range() else {
            bail!(thread, TypeError, "memoryview: casts are restricted to C-contiguous views");
        };
        if (shape.is_some() || self.dimensions() != 1) && range.is_empty() {
            bail!(thread, TypeError, "memoryview: cannot cast view with zeros in shape or strides");
        }
        let shape = shape.map(|shape| read_shape(thread, shape)).transpose()?;
        if self.dimensions() != 1 && shape.as_ref().is_some_and(|shape| shape.len() != 1) {
            bail!(thread, TypeError, "memoryview: cast must be 1D -> ND or ND -> 1D");
        }
        let Some(scalar) = scalar_of(&format) else {
            let wanted = "a native single character format prefixed with an optional '@'";
            bail!(thread, ValueError, "memoryview: destination format must be {wanted}");
        };
        if !is_byte(self.scalar) && !is_byte(Some(scalar)) {
            bail!(thread, TypeError, "memoryview: cannot cast between two non-byte formats");
        }
        if !range.len().is_multiple_of(scalar.size()) {
            bail!(thread, TypeError, "memoryview: length is not a multiple of itemsize");
        }
        let shape = shape.unwrap_or_else(|| vec![range.len() / scalar.size()]);
        match shape.iter().try_fold(scalar.size() as isize, |size, &len| size.checked_mul(len as isize)) {
            None => bail!(thread, ValueError, "memoryview.cast(): product(shape) > SSIZE_MAX"),
            Some(size) if size as usize == range.len() => {}
            Some(_) => bail!(thread, TypeError, "memoryview: product(shape) * itemsize != buffer size"),
        }
        let geometry = Geometry::dense(range.start, scalar.size(), &shape);
        Ok(thread.make(MemoryView::assemble(self.memory(thread)?, geometry, format.into_owned().into())))
    }

    /// The number of items that equal value.
    fn count(this: &Value, thread: &mut Thread, value: &Value) -> PyResult<usize> {
        let mut count = 0;
        ops::for_each(thread, this, |thread, item| {
            ops::equal(thread, &item, value).map(|is| count += usize::from(is))
        })?;
        Ok(count)
    }

    /// The position of the first item that equals value. Raises ValueError if there is none.
    fn index(
        this: &Obj<MemoryView>,
        thread: &mut Thread,
        value: &Value,
        #[default(ClampedIndex(0))] start: ClampedIndex,
        #[default(ClampedIndex(isize::MAX))] stop: ClampedIndex,
    ) -> PyResult<usize> {
        let len = match &*this.live(thread)?.axes {
            [] => bail!(thread, TypeError, "invalid lookup on 0-dim memory"),
            [axis] => axis.len,
            _ => bail!(thread, NotImplementedError, "multi-dimensional lookup is not implemented"),
        };
        let resolve = |index: isize| if index < 0 { len.saturating_add_signed(index) } else { len.min(index as usize) };
        for position in resolve(start.0)..resolve(stop.0) {
            let item = MemoryView::__getitem__(this, thread, &thread.value(position))?;
            if ops::equal(thread, &item, value)? {
                return Ok(position);
            }
        }
        bail!(thread, ValueError, "memoryview.index(x): x not found")
    }

    fn __len__(&self, thread: &mut Thread) -> PyResult<usize> {
        let first = self.live(thread)?.axes.first();
        first.map(|axis| axis.len).ok_or_else(|| raise!(thread, TypeError, "0-dim memory has no length"))
    }

    fn __getitem__(this: &Obj<MemoryView>, thread: &mut Thread, key: &Value) -> PyResult {
        if this.live(thread)?.axes.is_empty() && key.is_ellipsis() {
            return Ok(this.to_value());
        }
        // A slice's bounds may release this view, and the part outlives that.
        let memory = key.as_small_int().is_none().then(|| this.memory(thread)).transpose()?;
        match this.select(thread, key)? {
            Selection::Item(offset) => this.read(thread, offset),
            Selection::Part(part) => Ok(thread
                .make(MemoryView::assemble(memory.map_or_else(|| this.memory(thread), Ok)?, part, this.format.clone()))
                .into()),
        }
    }

    fn __setitem__(&self, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        self.writable(thread)?;
        match self.select(thread, key)? {
            Selection::Item(offset) => self.write(thread, offset, value),
            Selection::Part(part) => self.assign(thread, &part, value),
        }
    }

    fn __delitem__(&self, thread: &mut Thread, _key: &Value) -> PyResult<()> {
        self.writable(thread)?;
        bail!(thread, TypeError, "cannot delete memory")
    }

    fn __iter__(this: &Obj<MemoryView>, thread: &mut Thread) -> PyResult<Obj<MemoryIterator>> {
        match this.live(thread)?.axes.len() {
            0 => bail!(thread, TypeError, "invalid indexing of 0-dim memory"),
            1 => Ok(thread.make(MemoryIterator { view: Field::new(Some(this.clone())), position: 0.into() })),
            _ => bail!(thread, NotImplementedError, "multi-dimensional sub-views are not implemented"),
        }
    }

    fn __hash__(this: &Obj<MemoryView>, thread: &mut Thread) -> PyResult<i64> {
        if let Some(hash) = this.hash.get() {
            return Ok(hash);
        }
        let (exporter, memory) = (this.obj(thread)?, MemoryView::lend(thread, this)?);
        if memory.is_writable() {
            bail!(thread, ValueError, "cannot hash writable memoryview object");
        } else if !is_byte(this.scalar) {
            bail!(thread, ValueError, "memoryview: hashing is restricted to formats 'B', 'b' or 'c'");
        }
        ops::hash(thread, &exporter)?;
        let hash = Str::hash_units(this.gather(thread)?.bytes(thread));
        this.hash.set(Some(hash));
        Ok(hash)
    }

    fn __repr__(this: &Obj<MemoryView>) -> String {
        let state = if this.memory.borrow().is_none() { "released " } else { "" };
        format!("<{state}memory at {:#x}>", this.as_value().id())
    }
}
