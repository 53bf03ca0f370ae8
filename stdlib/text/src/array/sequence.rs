//! What an array does as a list would.

use super::Array;
use pyvm_vm::prelude::*;
use pyvm_vm::types::slice::{Span, Subscript, position};
use pyvm_vm::types::stringlike::Repeats;

pyvm_vm::indexed_iterator!("array.arrayiterator", ArrayIterator, Array, |thread, array, position| array.len(thread), {
    array.get(thread, position).transpose()?
});

fn compare(thread: &mut Thread, op: CompareOp, this: &Array, other: &Value) -> PyResult {
    let Some(other) = other.downcast::<Array>() else { return Ok(ops::or_not_implemented(None)) };
    if matches!(op, CompareOp::Eq | CompareOp::Ne) && this.code == other.code && this.code.scalar.range().is_some() {
        return Ok(Value::from_bool((this.store.bytes(thread) == other.store.bytes(thread)) == (op == CompareOp::Eq)));
    }
    for position in 0..this.len(thread) {
        if let (Some(left), Some(right)) =
            (this.get(thread, position).transpose()?, other.get(thread, position).transpose()?)
            && !ops::equal(thread, &left, &right)?
        {
            return ops::compare(thread, op, &left, &right);
        }
    }
    Ok(Value::from_bool(ops::holds(op, this.len(thread).cmp(&other.len(thread)))))
}

pyvm_vm::comparisons!(Array, &Array, compare);

#[inline(always)]
fn subscript(thread: &mut Thread, key: &Value) -> PyResult<Subscript> {
    Subscript::parse(thread, key)?.ok_or_else(|| raise!(thread, TypeError, "array indices must be integers"))
}

impl Array {
    #[inline(always)]
    fn position(&self, thread: &Thread, index: isize, subject: &str) -> PyResult<usize> {
        position(index, self.len(thread)).ok_or_else(|| raise!(thread, IndexError, "{subject} index out of range"))
    }

    fn remove_at(&self, thread: &mut Thread, position: usize) -> PyResult<()> {
        let len = usize::from(position < self.len(thread));
        self.store.remove(thread, Span { start: position, step: 1, len }, self.code.size())
    }

    /// The first position from `start` and before `stop` whose item equals `wanted`.
    fn find(&self, thread: &mut Thread, wanted: &Value, start: usize, stop: usize) -> PyResult<Option<usize>> {
        for position in start..stop {
            let Some(item) = self.get(thread, position).transpose()? else { break };
            if ops::equal(thread, &item, wanted)? {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    /// `other`, which must be an array of the same type. Otherwise an error says that it cannot `act`.
    fn peer<'a>(&self, thread: &Thread, other: &'a Value, act: [&str; 2]) -> PyResult<&'a Obj<Array>> {
        match other.downcast::<Array>() {
            Some(other) if other.code == self.code => Ok(other),
            Some(_) => bail!(thread, TypeError, "bad argument type for built-in operation"),
            None => bail!(thread, TypeError, "can only {} array (not \"{}\"){}", act[0], other.class(), act[1]),
        }
    }

    fn assign(&self, thread: &mut Thread, span: Span, value: &Value) -> PyResult<()> {
        let (source, size) =
            (self.incoming(thread, self.peer(thread, value, ["assign", " to array slice"])?)?, self.code.size());
        if let Some(range) = span.contiguous() {
            return self.store.splice(thread, range.start * size..range.end * size, &source);
        } else if source.is_empty() {
            return self.store.remove(thread, span, size);
        } else if source.len() != span.len * size {
            let (given, wanted) = (source.len() / size, span.len);
            bail!(thread, ValueError, "attempt to assign array of size {given} to extended slice of size {wanted}");
        }
        let (source, target) = (source.snapshot(thread), self.store.bytes_mut(thread));
        span.positions()
            .zip(source.chunks(size))
            .for_each(|(position, item)| target[position * size..][..size].copy_from_slice(item));
        Ok(())
    }
}

impl Array {
    #[inline(never)]
    fn get_any(&self, thread: &mut Thread, key: &Value) -> PyResult {
        let (subscript, bytes, size) = (subscript(thread, key)?, self.store.bytes(thread), self.code.size());
        let span = match subscript {
            Subscript::Index(index) => {
                return self.code.read(thread, &bytes[self.position(thread, index, "array")? * size..]);
            }
            Subscript::Slice(bounds) => bounds.within(self.len(thread)),
        };
        thread.check_size(span.len, size)?;
        let selected = match span.contiguous() {
            Some(range) => bytes[range.start * size..range.end * size].to_vec(),
            None => span.positions().flat_map(|position| &bytes[position * size..][..size]).copied().collect(),
        };
        Ok(self.like(thread, selected).into())
    }

    #[inline(never)]
    fn set_any(&self, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        match subscript(thread, key)? {
            Subscript::Index(index) => {
                let (bits, position) =
                    (self.code.encode(thread, value)?, self.position(thread, index, "array assignment")?);
                self.code.scalar.write(bits, &mut self.store.bytes_mut(thread)[position * self.code.size()..]);
                Ok(())
            }
            Subscript::Slice(bounds) => self.assign(thread, bounds.within(self.len(thread)), value),
        }
    }
}

#[methods]
impl Array {
    fn __len__(&self, thread: &mut Thread) -> usize {
        self.len(thread)
    }

    fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        let plain = key.as_small_int().and_then(|index| self.code.read_plainly(self.store.bytes(thread), index));
        plain.map_or_else(|| self.get_any(thread, key), Ok)
    }

    fn __setitem__(&self, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        let plain =
            key.as_small_int().and_then(|index| self.code.write_plainly(self.store.bytes_mut(thread), index, value));
        plain.map_or_else(|| self.set_any(thread, key, value), Ok)
    }

    fn __delitem__(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        match subscript(thread, key)? {
            Subscript::Index(index) => self.remove_at(thread, self.position(thread, index, "array assignment")?),
            Subscript::Slice(bounds) => self.store.remove(thread, bounds.within(self.len(thread)), self.code.size()),
        }
    }

    fn __iter__(this: &Obj<Array>, thread: &mut Thread) -> Value {
        ArrayIterator::over(thread, this)
    }

    fn __contains__(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        Ok(self.find(thread, key, 0, usize::MAX)?.is_some())
    }

    fn __add__(&self, thread: &mut Thread, value: &Value) -> PyResult<Obj<Array>> {
        let parts = [self.store.bytes(thread), self.peer(thread, value, ["append", " to array"])?.store.bytes(thread)];
        thread.check_size(parts[0].len() + parts[1].len(), 1).map(|()| self.like(thread, parts.concat()))
    }

    fn __iadd__(this: &Obj<Array>, thread: &mut Thread, value: &Value) -> PyResult {
        this.peer(thread, value, ["extend array with", ""])?;
        this.extend(thread, value).map(|()| this.to_value())
    }

    fn __mul__(&self, thread: &mut Thread, value: Repeats) -> PyResult<Obj<Array>> {
        thread
            .check_size(self.store.len(thread), value.0)
            .map(|()| self.like(thread, self.store.bytes(thread).repeat(value.0)))
    }

    fn __rmul__(&self, thread: &mut Thread, value: Repeats) -> PyResult<Obj<Array>> {
        self.__mul__(thread, value)
    }

    fn __imul__(this: &Obj<Array>, thread: &mut Thread, value: Repeats) -> PyResult {
        this.store.repeat(thread, value.0).map(|()| this.to_value())
    }

    /// Add an item at the end.
    fn append(&self, thread: &mut Thread, v: &Value) -> PyResult<()> {
        self.insert_at(thread, isize::MAX, v)
    }

    /// Add an item before the one at this index.
    fn insert(&self, thread: &mut Thread, i: isize, v: &Value) -> PyResult<()> {
        self.insert_at(thread, i, v)
    }

    /// Add the items of an iterable, or of an array of the same type, at the end.
    pub(super) fn extend(&self, thread: &mut Thread, bb: &Value) -> PyResult<()> {
        match bb.downcast::<Array>() {
            Some(other) if other.code == self.code => self.append_bytes(thread, &self.incoming(thread, other)?),
            Some(_) => bail!(thread, TypeError, "can only extend with array of same kind"),
            None => ops::for_each(thread, bb, |thread, item| self.append(thread, &item)),
        }
    }

    /// Remove the item at this index, and return it.
    fn pop(&self, thread: &mut Thread, #[default(-1)] i: isize) -> PyResult {
        if self.len(thread) == 0 {
            bail!(thread, IndexError, "pop from empty array");
        }
        let position = self.position(thread, i, "pop")?;
        let item = self.get(thread, position).transpose()?.unwrap_or_default();
        self.remove_at(thread, position).map(|()| item)
    }

    /// Remove the first item that equals v.
    fn remove(&self, thread: &mut Thread, v: &Value) -> PyResult<()> {
        match self.find(thread, v, 0, usize::MAX)? {
            Some(position) => self.remove_at(thread, position),
            None => bail!(thread, ValueError, "array.remove(x): x not in array"),
        }
    }

    /// Remove all items.
    fn clear(&self, thread: &mut Thread) -> PyResult<()> {
        self.store.repeat(thread, 0)
    }

    /// The position of the first item that equals v. Raises ValueError if there is none.
    fn index(
        &self,
        thread: &mut Thread,
        v: &Value,
        #[default(ClampedIndex(0))] start: ClampedIndex,
        #[default(ClampedIndex(isize::MAX))] stop: ClampedIndex,
    ) -> PyResult<usize> {
        let [start, stop] = [start.0, stop.0]
            .map(|index| usize::try_from(index).unwrap_or(self.len(thread).saturating_add_signed(index)));
        self.find(thread, v, start, stop)?.ok_or_else(|| raise!(thread, ValueError, "array.index(x): x not in array"))
    }

    /// The number of items that equal v.
    fn count(&self, thread: &mut Thread, v: &Value) -> PyResult<usize> {
        let (mut count, mut start) = (0, 0);
        while let Some(position) = self.find(thread, v, start, usize::MAX)? {
            (count, start) = (count + 1, position + 1);
        }
        Ok(count)
    }

    /// Reverse the items in place.
    fn reverse(&self, thread: &mut Thread) {
        self.store.bytes_mut(thread).reverse();
        self.byteswap(thread);
    }

    /// Reverse the bytes of each item.
    fn byteswap(&self, thread: &mut Thread) {
        self.store.bytes_mut(thread).chunks_exact_mut(self.code.size()).for_each(<[u8]>::reverse);
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, item: &Value) -> PyResult {
        ops::generic_alias(thread, class, item)
    }
}
