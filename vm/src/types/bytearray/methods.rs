//! The methods that only `bytearray` has. Arguments are converted before a length is read, as that can run Python.

use super::ByteArray;
use crate::buffer::{self, Buffer};
use crate::codecs::Label;
use crate::prelude::*;
use crate::types::MemoryView;
use crate::types::bytes::warn_of_mixing;
use crate::types::bytes::{Byte, Contents, addend};
use crate::types::slice::{Slice, Subscript, position};
use crate::types::stringlike::{ESCAPING, Repeats, Subject};
use pyvm_text::{Text, TextBuf, quote};

crate::indexed_iterator!(
    "bytearray_iterator",
    ByteArrayIterator,
    ByteArray,
    |thread, array, position| array.store.len(thread),
    { array.bytes(thread).get(position).map(|&byte| thread.value(byte)) }
);

fn compare(thread: &mut Thread, op: CompareOp, this: &Obj<ByteArray>, other: &Value) -> PyResult {
    if other.is_instance::<Str>() && matches!(op, CompareOp::Eq | CompareOp::Ne) {
        warn_of_mixing(thread, "Comparison between bytearray and string")?;
    }
    let other = Buffer::of(thread, other).catch::<exc::Exception>(thread)?.flatten();
    Ok(ops::or_not_implemented(other.map(|other| ops::holds(op, this.bytes(thread).cmp(other.bytes(thread))))))
}

crate::comparisons!(ByteArray, &Obj<ByteArray>, compare);

#[inline]
fn subscript(thread: &mut Thread, key: &Value) -> PyResult<Subscript> {
    Subscript::parse(thread, key)?
        .ok_or_else(|| raise!(thread, TypeError, "bytearray indices must be integers or slices, not {}", key.class()))
}

impl ByteArray {
    #[inline]
    fn position(&self, thread: &Thread, index: isize) -> PyResult<usize> {
        position(index, self.store.len(thread))
            .ok_or_else(|| raise!(thread, IndexError, "bytearray index out of range"))
    }

    /// The bytes to store from `source`, in memory that is not this array's own.
    fn incoming(this: &Obj<ByteArray>, thread: &mut Thread, source: &Value) -> PyResult<Buffer> {
        Ok(match Contents::of_items(thread, "bytearray", source)? {
            Contents::Borrowed(buffer) if !this.is(source) => buffer,
            contents => Buffer::of_bytes(&contents.into_bytes(thread)?),
        })
    }

    fn append_buffer(&self, thread: &mut Thread, tail: &Buffer) -> PyResult<()> {
        let len = self.store.len(thread);
        self.store.splice(thread, len..len, tail)
    }

    fn remove_at(&self, thread: &mut Thread, position: usize) -> PyResult<u8> {
        let contents = self.store.resizable(thread, 0)?;
        let byte = contents[position];
        contents.splice(position..position + 1, &[]);
        Ok(byte)
    }

    fn reduce(this: &Obj<ByteArray>, thread: &mut Thread, protocol: i32) -> PyResult {
        let state = ops::call_method(thread, this.as_value(), name!(thread, "__getstate__"), [])?;
        let arguments = match this.bytes(thread) {
            [] => Tuple::empty().into(),
            bytes if protocol < 3 => thread.value((Text::Latin1(bytes), "latin-1")),
            bytes => thread.value((bytes,)),
        };
        Ok(thread.value((this.as_value().class(), arguments, state)))
    }
}

#[methods]
impl ByteArray {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<ByteArray> {
        thread.make_as(class, ByteArray { store: Default::default() })
    }

    fn __init__(
        &self,
        thread: &mut Thread,
        #[named]
        #[optional]
        source: Option<&Value>,
        #[optional] encoding: Option<Label>,
        #[optional] errors: Option<Label>,
    ) -> PyResult<()> {
        self.resize(thread, 0)?;
        let contents = Contents::of(thread, "bytearray", source, [encoding, errors])?.into_vec(thread)?;
        if !contents.is_empty() {
            *self.store.resizable(thread, 0)? = contents.into();
        }
        Ok(())
    }

    fn __repr__(this: &Obj<ByteArray>, thread: &mut Thread) -> PyResult<TextBuf> {
        thread.check_size(this.store.len(thread), 2 * ESCAPING)?;
        let mut literal = TextBuf::from(this.as_value().class().name(thread).text());
        literal.push_str("(");
        quote::repr_bytearray(this.bytes(thread), &mut literal);
        literal.push_str(")");
        Ok(literal)
    }

    fn __str__(this: &Obj<ByteArray>, thread: &mut Thread) -> PyResult<TextBuf> {
        warn_of_mixing(thread, "str() on a bytearray instance").and_then(|()| ByteArray::__repr__(this, thread))
    }

    fn __buffer__(this: &Obj<ByteArray>, thread: &mut Thread, _flags: i32) -> Obj<MemoryView> {
        thread.make(MemoryView::over(ByteArray::export(this), "B", 1))
    }

    fn __release_buffer__(this: &Value, thread: &mut Thread, buffer: &MemoryView) -> PyResult<()> {
        buffer.release_from(thread, this)
    }

    fn __len__(&self, thread: &mut Thread) -> usize {
        self.store.len(thread)
    }

    fn __getitem__(this: &Obj<ByteArray>, thread: &mut Thread, key: &Value) -> PyResult {
        Ok(match subscript(thread, key)? {
            Subscript::Index(index) => thread.value(this.bytes(thread)[this.position(thread, index)?]),
            Subscript::Slice(bounds) => Subject::Array(Box::new(ByteArray::export(this)))
                .select(thread, bounds.within(this.store.len(thread)))?,
        })
    }

    fn __setitem__(this: &Obj<ByteArray>, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        let bounds = match subscript(thread, key)? {
            Subscript::Index(index) => {
                let (Byte(byte), position) = (value.to(thread)?, this.position(thread, index)?);
                this.store.bytes_mut(thread)[position] = byte;
                return Ok(());
            }
            Subscript::Slice(bounds) => bounds,
        };
        if value.as_int().is_some() || value.as_float().is_some() || value.is_instance::<Str>() {
            bail!(thread, TypeError, "can assign only bytes, buffers, or iterables of ints in range(0, 256)");
        }
        let source = ByteArray::incoming(this, thread, value)?;
        // CPython converts the bounds again once it has made a bytearray of the value.
        let bounds = match key.exact::<Slice>().filter(|_| !value.is_instance::<ByteArray>() || this.is(value)) {
            Some(slice) => slice.bounds(thread)?,
            None => bounds,
        };
        let span = bounds.within(this.store.len(thread));
        match span.contiguous() {
            Some(range) => this.store.splice(thread, range, &source),
            None if source.is_empty() => this.store.remove(thread, span, 1),
            None if source.len() == span.len => {
                let (source, target) = (source.snapshot(thread), this.store.bytes_mut(thread));
                span.positions().zip(source.iter()).for_each(|(position, &byte)| target[position] = byte);
                Ok(())
            }
            None => {
                let (given, wanted) = (source.len(), span.len);
                bail!(thread, ValueError, "attempt to assign bytes of size {given} to extended slice of size {wanted}")
            }
        }
    }

    fn __delitem__(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        match subscript(thread, key)? {
            Subscript::Index(index) => self.remove_at(thread, self.position(thread, index)?).map(drop),
            Subscript::Slice(bounds) => self.store.remove(thread, bounds.within(self.store.len(thread)), 1),
        }
    }

    fn __iter__(this: &Obj<ByteArray>, thread: &mut Thread) -> Value {
        ByteArrayIterator::over(thread, this)
    }

    fn __add__(this: &Obj<ByteArray>, thread: &mut Thread, value: &Value) -> PyResult<Obj<ByteArray>> {
        let tail = addend(thread, this.as_value(), value)?;
        thread.check_size(this.store.len(thread) + tail.len(), 1)?;
        Ok(ByteArray::new(thread, [this.bytes(thread), tail.bytes(thread)].concat()))
    }

    fn __iadd__(this: &Obj<ByteArray>, thread: &mut Thread, value: &Value) -> PyResult {
        let tail = addend(thread, this.as_value(), value)?;
        this.append_buffer(thread, &tail).map(|()| this.to_value())
    }

    fn __mul__(&self, thread: &mut Thread, value: Repeats) -> PyResult<Obj<ByteArray>> {
        thread.check_size(self.store.len(thread), value.0)?;
        Ok(ByteArray::new(thread, self.bytes(thread).repeat(value.0)))
    }

    fn __rmul__(&self, thread: &mut Thread, value: Repeats) -> PyResult<Obj<ByteArray>> {
        self.__mul__(thread, value)
    }

    fn __imul__(this: &Obj<ByteArray>, thread: &mut Thread, value: Repeats) -> PyResult {
        this.store.repeat(thread, value.0).map(|()| this.to_value())
    }

    /// Add a byte at the end.
    fn append(&self, thread: &mut Thread, item: Byte) -> PyResult<()> {
        self.store.resizable(thread, 1).map(|contents| contents.push(item.0))
    }

    /// Add the bytes of a bytes-like object, or an iterable of numbers, at the end.
    fn extend(this: &Obj<ByteArray>, thread: &mut Thread, iterable_of_ints: &Value) -> PyResult<()> {
        let source = iterable_of_ints;
        if !buffer::is_supported(thread, source) {
            match source.downcast::<Str>() {
                Some(text) if text.is_empty() => return Ok(()),
                Some(_) => bail!(thread, TypeError, "expected iterable of integers; got: 'str'"),
                None if ops::is_iterable(thread, source) => drop(ops::length_hint(thread, source)?),
                None => bail!(thread, TypeError, "can't extend bytearray with {}", source.class()),
            }
        }
        let end = buffer::is_supported(thread, source).then(|| this.store.len(thread));
        let tail = ByteArray::incoming(this, thread, source)?;
        let end = end.unwrap_or(usize::MAX).min(this.store.len(thread));
        this.store.splice(thread, end..end, &tail)
    }

    /// Add a byte before the one at this index.
    fn insert(&self, thread: &mut Thread, index: isize, item: Byte) -> PyResult<()> {
        let contents = self.store.resizable(thread, 1)?;
        let position =
            if index < 0 { contents.len().saturating_add_signed(index) } else { contents.len().min(index as usize) };
        contents.splice(position..position, &[item.0]);
        Ok(())
    }

    /// Remove the byte at this index, and return it.
    fn pop(&self, thread: &mut Thread, #[default(-1)] index: isize) -> PyResult<u8> {
        match position(index, self.store.len(thread)) {
            Some(position) => self.remove_at(thread, position),
            None if self.bytes(thread).is_empty() => bail!(thread, IndexError, "pop from empty bytearray"),
            None => bail!(thread, IndexError, "pop index out of range"),
        }
    }

    /// Remove the first byte with this value.
    fn remove(&self, thread: &mut Thread, value: Byte) -> PyResult<()> {
        match memchr::memchr(value.0, self.bytes(thread)) {
            Some(position) => self.remove_at(thread, position).map(drop),
            None => bail!(thread, ValueError, "value not found in bytearray"),
        }
    }

    /// Reverse the bytes in place.
    fn reverse(&self, thread: &mut Thread) {
        self.store.bytes_mut(thread).reverse();
    }

    /// Remove all bytes.
    fn clear(&self, thread: &mut Thread) -> PyResult<()> {
        self.resize(thread, 0)
    }

    /// Cut the contents short, or fill them out with zeros.
    fn resize(&self, thread: &mut Thread, size: isize) -> PyResult<()> {
        match (usize::try_from(size), self.store.len(thread)) {
            (Ok(size), len) if size == len => Ok(()),
            (Ok(size), len) => self.store.resizable(thread, size.saturating_sub(len)).map(|bytes| bytes.resize(size)),
            (Err(_), _) => bail!(thread, ValueError, "Can only resize to positive sizes, got {size}"),
        }
    }

    /// A new bytearray with the same contents.
    fn copy(&self, thread: &mut Thread) -> PyResult<Obj<ByteArray>> {
        thread.check_size(self.store.len(thread), 1).map(|()| ByteArray::new(thread, self.bytes(thread).to_vec()))
    }

    /// The number of bytes that are set aside for the contents.
    fn __alloc__(&self, thread: &mut Thread) -> usize {
        self.store.capacity(thread)
    }

    fn __sizeof__(&self, thread: &mut Thread) -> usize {
        size_of::<crate::value::Static<ByteArray>>() + self.store.capacity(thread)
    }

    fn __reduce__(this: &Obj<ByteArray>, thread: &mut Thread) -> PyResult {
        ByteArray::reduce(this, thread, 2)
    }

    fn __reduce_ex__(this: &Obj<ByteArray>, thread: &mut Thread, #[default(0)] proto: i32) -> PyResult {
        ByteArray::reduce(this, thread, proto)
    }
}
