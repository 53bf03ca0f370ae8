//! `deque`.

use super::deque_iterator::{DequeIterator, DequeReverseIterator};
use pyvm_text::TextBuf;
use pyvm_vm::prelude::*;
use pyvm_vm::types::sequence::{Sequence, repeat_count};
use pyvm_vm::types::slice::{Subscript, position};
use std::{cell::Cell, collections::VecDeque, ops::Range};

/// A sequence that grows and shrinks quickly at both ends. With a maxlen, adding at one end drops from the other.
#[class(name = "collections.deque", subclassable, weakrefs, sequence, concatenates, unhashable, groups = [comparisons])]
#[derive(Default)]
pub struct Deque {
    items: Guarded<VecDeque<Value>>,
    limit: Cell<Option<usize>>,
    /// How often items were added, removed or moved.
    pub(super) changes: Cell<u64>,
}

impl Sequence for Deque {
    #[inline]
    fn length(&self, thread: &Thread) -> usize {
        self.items.get(thread).len()
    }

    #[inline]
    fn at<'a>(&'a self, thread: &'a Thread, position: usize) -> Option<&'a Value> {
        self.items.get(thread).get(position)
    }
}

impl Deque {
    /// The items, to change. Live iterators will notice.
    #[inline]
    fn edit<'a>(&'a self, thread: &'a mut Thread) -> &'a mut VecDeque<Value> {
        self.changes.update(|changes| changes + 1);
        self.items.edit(thread)
    }

    /// As [`edit`](Self::edit), to add an item.
    #[inline(always)]
    fn with_room<'a>(&'a self, thread: &'a mut Thread) -> PyResult<&'a mut VecDeque<Value>> {
        if self.length(thread) == self.items.get(thread).capacity() {
            thread.check_size(self.length(thread), 2 * size_of::<Value>())?;
        }
        Ok(self.edit(thread))
    }

    fn exceeds_limit(&self, len: usize) -> bool {
        self.limit.get().is_some_and(|limit| len > limit)
    }

    fn add_all(
        &self,
        thread: &mut Thread,
        iterable: &Value,
        add: impl Fn(&Deque, &mut Thread, Value) -> PyResult<()>,
    ) -> PyResult<()> {
        if self.limit.get() == Some(0) {
            return ops::for_each(thread, iterable, |_, _| Ok(()));
        }
        let is_self = iterable.downcast::<Deque>().is_some_and(|other| std::ptr::eq(self, &**other));
        let source = if is_self { &ops::to_tuple(thread, iterable)?.into() } else { iterable };
        ops::for_each(thread, source, |thread, item| add(self, thread, item))
    }

    /// As [`Sequence::find`], but a comparison that changes the deque raises an `E`.
    fn search<E: Class>(
        &self,
        thread: &mut Thread,
        wanted: &Value,
        positions: Range<usize>,
    ) -> PyResult<Option<usize>> {
        let (changes, len) = (self.changes.get(), self.length(thread));
        let found = self.find(thread, wanted, positions.start..positions.end.min(len))?;
        if self.changes.get() != changes {
            return Err(thread.raise(E::class(), format_args!("deque mutated during iteration")));
        }
        Ok(found)
    }

    fn position_of(&self, thread: &mut Thread, key: &Value) -> PyResult<usize> {
        let parsed = if key.class().is::<pyvm_vm::types::Slice>() { None } else { Subscript::parse(thread, key)? };
        let Some(Subscript::Index(index)) = parsed else {
            bail!(thread, TypeError, "sequence index must be integer, not '{}'", key.class());
        };
        position(index, self.length(thread)).ok_or_else(|| raise!(thread, IndexError, "deque index out of range"))
    }

    fn compare(thread: &mut Thread, op: CompareOp, this: &Deque, other: &Value) -> PyResult {
        match other.downcast::<Deque>() {
            None => Ok(Value::not_implemented().clone()),
            Some(other)
                if matches!(op, CompareOp::Eq | CompareOp::Ne) && this.length(thread) != other.length(thread) =>
            {
                Ok(Value::from_bool(op == CompareOp::Ne))
            }
            Some(other) => this.compare_items(thread, op, other),
        }
    }
}

pyvm_vm::comparisons!(Deque, &Deque, Deque::compare);

#[methods]
impl Deque {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Self> {
        thread.make_as(class, Deque::default())
    }

    fn __init__(
        &self,
        thread: &mut Thread,
        #[named]
        #[optional]
        iterable: Option<&Value>,
        #[default(None)] maxlen: Option<isize>,
    ) -> PyResult<()> {
        let limit = maxlen.map(usize::try_from).transpose();
        self.limit.set(limit.map_err(|_| raise!(thread, ValueError, "maxlen must be non-negative"))?);
        self.clear(thread);
        iterable.map_or(Ok(()), |iterable| self.extend(thread, iterable))
    }

    /// The most items that it keeps, or None.
    #[getter]
    fn maxlen(&self) -> Option<usize> {
        self.limit.get()
    }

    fn __repr__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<TextBuf> {
        let open = format!("{}([", this.as_value().class().name(thread));
        let close = this.limit.get().map_or_else(|| "])".into(), |limit| format!("], maxlen={limit})"));
        let show = |thread: &mut Thread| ops::collect(thread, this.as_value())?.show_items(thread, &open, &close);
        Ok(ops::show_once(thread, this.as_value(), show)?.unwrap_or_else(|| "[...]".into()))
    }

    fn __len__(&self, thread: &mut Thread) -> usize {
        self.length(thread)
    }

    fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        self.position_of(thread, key).map(|position| self.items.get(thread)[position].clone())
    }

    fn __setitem__(&self, thread: &mut Thread, key: &Value, value: Value) -> PyResult<()> {
        self.position_of(thread, key).map(|position| self.items.edit(thread)[position] = value)
    }

    fn __delitem__(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        self.position_of(thread, key).map(|position| drop(self.edit(thread).remove(position)))
    }

    fn __contains__(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        Ok(self.search::<exc::RuntimeError>(thread, key, 0..usize::MAX)?.is_some())
    }

    fn __iter__(this: Obj<Self>, thread: &mut Thread) -> Obj<DequeIterator> {
        DequeIterator::__new__(DequeIterator::class(), thread, this, 0)
    }

    /// An iterator from the right end to the left.
    fn __reversed__(this: Obj<Self>, thread: &mut Thread) -> Obj<DequeReverseIterator> {
        DequeReverseIterator::__new__(DequeReverseIterator::class(), thread, this, 0)
    }

    fn __add__(this: &Obj<Self>, thread: &mut Thread, value: &Value) -> PyResult<Obj<Self>> {
        if !value.is_instance::<Deque>() {
            bail!(thread, TypeError, "can only concatenate deque (not \"{}\") to deque", value.class());
        }
        Deque::__iadd__(Deque::copy(this, thread)?, thread, value)
    }

    fn __iadd__(this: Obj<Self>, thread: &mut Thread, value: &Value) -> PyResult<Obj<Self>> {
        this.extend(thread, value).map(|()| this)
    }

    fn __mul__(this: &Obj<Self>, thread: &mut Thread, value: &Value) -> PyResult<Obj<Self>> {
        Deque::__imul__(Deque::copy(this, thread)?, thread, value)
    }

    fn __rmul__(this: &Obj<Self>, thread: &mut Thread, value: &Value) -> PyResult<Obj<Self>> {
        Deque::__mul__(this, thread, value)
    }

    fn __imul__(this: Obj<Self>, thread: &mut Thread, value: &Value) -> PyResult<Obj<Self>> {
        let count = repeat_count(thread, value)?;
        let len = this.length(thread).saturating_mul(count).min(this.limit.get().unwrap_or(usize::MAX));
        thread.check_size(len, size_of::<Value>())?;
        let items = this.edit(thread);
        let mut repeated: Vec<_> = items.iter().rev().cycle().take(len).cloned().collect();
        repeated.reverse();
        *items = repeated.into();
        Ok(this)
    }

    fn __copy__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<Obj<Self>> {
        Deque::copy(this, thread)
    }

    fn __reduce__(this: &Obj<Self>, thread: &mut Thread) -> PyResult {
        let state = ops::call_method(thread, this.as_value(), name!(thread, "__getstate__"), [])?;
        let items = ops::iter(thread, this.as_value())?;
        let args =
            this.limit.get().map_or_else(|| Tuple::empty().into(), |limit| thread.value((Tuple::empty(), limit)));
        Ok(thread.value((this.as_value().class(), args, state, items)))
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, item: &Value) -> PyResult {
        ops::generic_alias(thread, class, item)
    }

    /// Add an item at the right end.
    #[inline]
    fn append(&self, thread: &mut Thread, item: Value) -> PyResult<()> {
        let items = self.with_room(thread)?;
        items.push_back(item);
        if self.exceeds_limit(items.len()) {
            items.pop_front();
        }
        Ok(())
    }

    /// Add an item at the left end.
    fn appendleft(&self, thread: &mut Thread, item: Value) -> PyResult<()> {
        let items = self.with_room(thread)?;
        items.push_front(item);
        if self.exceeds_limit(items.len()) {
            items.pop_back();
        }
        Ok(())
    }

    /// Take out the item at the right end, and return it.
    fn pop(&self, thread: &mut Thread) -> PyResult {
        self.edit(thread).pop_back().ok_or_else(|| raise!(thread, IndexError, "pop from an empty deque"))
    }

    /// Take out the item at the left end, and return it.
    fn popleft(&self, thread: &mut Thread) -> PyResult {
        self.edit(thread).pop_front().ok_or_else(|| raise!(thread, IndexError, "pop from an empty deque"))
    }

    /// Add each item of an iterable at the right end.
    fn extend(&self, thread: &mut Thread, iterable: &Value) -> PyResult<()> {
        self.add_all(thread, iterable, Deque::append)
    }

    /// Add each item of an iterable at the left end, which reverses their order.
    fn extendleft(&self, thread: &mut Thread, iterable: &Value) -> PyResult<()> {
        self.add_all(thread, iterable, Deque::appendleft)
    }

    /// Put an item in front of the one at index.
    fn insert(&self, thread: &mut Thread, index: isize, value: Value) -> PyResult<()> {
        let len = self.length(thread);
        if self.exceeds_limit(len + 1) {
            bail!(thread, IndexError, "deque already at its maximum size");
        }
        self.with_room(thread)?
            .insert(if index < 0 { len.saturating_add_signed(index) } else { len.min(index as usize) }, value);
        Ok(())
    }

    /// Take out the first item equal to value, or raise ValueError.
    fn remove(&self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        let found = self.search::<exc::IndexError>(thread, value, 0..usize::MAX)?;
        let removed = found.and_then(|position| self.edit(thread).remove(position));
        removed.map(drop).ok_or_else(|| raise!(thread, ValueError, "deque.remove(x): x not in deque"))
    }

    /// Take out every item.
    fn clear(&self, thread: &mut Thread) {
        if self.length(thread) > 0 {
            *self.edit(thread) = VecDeque::new();
        }
    }

    /// A new deque with the same items and maxlen.
    fn copy(this: &Obj<Self>, thread: &mut Thread) -> PyResult<Obj<Self>> {
        let class = this.as_value().class();
        if class.is::<Deque>() {
            thread.check_size(this.items.get(thread).len(), size_of::<Value>())?;
            let items = Guarded::new(this.items.get(thread).clone());
            return Ok(thread.make(Deque { items, limit: this.limit.clone(), changes: Cell::new(0) }));
        }
        let args: Vec<_> =
            [this.to_value()].into_iter().chain(this.limit.get().map(|limit| thread.value(limit))).collect();
        let copy = ops::call_slice(thread, &class.to_value(), &args)?;
        copy.into_obj()
            .map_err(|other| raise!(thread, TypeError, "{class}() must return a deque, not {}", other.class()))
    }

    /// How many items are equal to value.
    fn count(&self, thread: &mut Thread, value: &Value) -> PyResult<usize> {
        let (mut count, mut start) = (0, 0);
        while let Some(position) = self.search::<exc::RuntimeError>(thread, value, start..usize::MAX)? {
            (count, start) = (count + 1, position + 1);
        }
        Ok(count)
    }

    /// The position of the first item equal to value, or raise ValueError.
    fn index(
        &self,
        thread: &mut Thread,
        value: &Value,
        #[optional] start: Option<&Value>,
        #[optional] stop: Option<&Value>,
    ) -> PyResult<usize> {
        let positions = self.search_range(thread, start, stop)?;
        let found = self.search::<exc::RuntimeError>(thread, value, positions)?;
        found.ok_or_else(|| raise!(thread, ValueError, "deque.index(x): x not in deque"))
    }

    /// Turn the order of the items around, in place.
    fn reverse(&self, thread: &mut Thread) {
        self.edit(thread).make_contiguous().reverse();
    }

    /// Move n items from the right end to the left, or the other way if n is negative.
    fn rotate(&self, thread: &mut Thread, #[default(1)] n: isize) {
        if let len @ 2.. = self.length(thread) {
            let items = self.edit(thread);
            match n {
                1 => items.pop_back().into_iter().for_each(|last| items.push_front(last)),
                -1 => items.pop_front().into_iter().for_each(|first| items.push_back(first)),
                _ => items.rotate_right(n.rem_euclid(len as isize) as usize),
            }
        }
    }
}
