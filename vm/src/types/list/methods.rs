//! The methods of `list`.

use super::{ListIterator, ListReverseIterator};
use crate::prelude::*;
use crate::types::sequence::{Sequence, repeat_count, repeated, subscript};
use crate::types::slice::{Bounds, Span, Subscript, position};
use pyvm_text::TextBuf;

impl List {
    /// Makes room for `additional` items, a number that the program chose.
    #[inline]
    pub(crate) fn reserve(&self, thread: &mut Thread, additional: usize) -> PyResult<()> {
        let wanted = self.length(thread).saturating_add(additional);
        if wanted > self.edit(thread).capacity() {
            thread.check_size(wanted.max(2 * self.length(thread)), size_of::<Value>())?;
            self.edit(thread).reserve(additional);
        }
        Ok(())
    }

    /// The items of `self + other`.
    pub(crate) fn joined(&self, thread: &Thread, other: &List) -> PyResult<Vec<Value>> {
        thread.check_size(self.length(thread) + other.length(thread), size_of::<Value>())?;
        let mut both = Vec::with_capacity(self.length(thread) + other.length(thread));
        [self, other].iter().for_each(|part| Value::append_all(&mut both, part.items(thread)));
        Ok(both)
    }

    /// `list.extend`
    pub fn extend_from(&self, thread: &mut Thread, iterable: &Value) -> PyResult<()> {
        if let Some(tuple) = iterable.exact::<Tuple>() {
            self.reserve(thread, tuple.len())?;
            Value::append_all(&mut self.edit(thread), tuple);
        } else if let Some(other) = iterable.downcast::<List>()
            && (iterable.class().is::<List>() || std::ptr::eq(self, &**other))
        {
            self.reserve(thread, other.length(thread))?;
            match self.0.edit_with(&other.0, thread) {
                Some((items, more)) => Value::append_all(&mut items.edit(), more.as_slice()),
                None => self.edit(thread).extend_from_within(..),
            }
        } else {
            let mut items = ops::Items::of(thread, iterable)?;
            let expected = ops::length_hint(thread, iterable)?.unwrap_or(0);
            // A hint whose sum with the length overflows can only be wrong.
            if expected <= isize::MAX as usize - self.length(thread) {
                self.reserve(thread, expected)?;
            }
            while let Some(item) = items.next(thread)? {
                if !self.0.get(thread).has_room() {
                    self.reserve(thread, 1)?;
                }
                self.push(thread, item);
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn get_slice(&self, thread: &Thread, bounds: Bounds) -> PyResult<Obj<List>> {
        let items = self.items(thread);
        let span = bounds.within(items.len());
        thread.check_size(span.len, size_of::<Value>())?;
        let selected = match span.contiguous() {
            Some(range) => Value::copy_all(&items[range]),
            None if span.step == -1 && span.len > 0 => {
                Value::copy_reversed(&items[span.start + 1 - span.len..span.start + 1])
            }
            None => span.positions().map(|position| items[position].clone()).collect(),
        };
        Ok(List::new(thread, selected))
    }

    #[inline(always)]
    pub fn set_slice(&self, thread: &mut Thread, bounds: Bounds, source: &Value) -> PyResult<()> {
        if bounds.step == 1
            && let Some(other) = source.exact::<List>()
            && let Some((storage, more)) = self.0.edit_with(&other.0, thread)
        {
            let (mut items, more) = (storage.edit(), more.as_slice());
            let Span { start, len, .. } = bounds.within(items.len());
            Value::splice_all(&mut items, start..start + len, more);
            return Ok(());
        }
        self.set_slice_from_any(thread, bounds, source)
    }

    fn set_slice_from_any(&self, thread: &mut Thread, bounds: Bounds, source: &Value) -> PyResult<()> {
        if !ops::is_iterable(thread, source) {
            bail!(thread, TypeError, "must assign iterable to extended slice");
        }
        let more = match source.downcast::<List>().filter(|other| std::ptr::eq(self, &***other)) {
            Some(_) => self.copy(thread)?,
            None => ops::collect(thread, source)?,
        };
        let span = bounds.within(self.length(thread));
        if let Some(range) = span.contiguous() {
            self.reserve(thread, more.len().saturating_sub(range.len()))?;
            self.edit(thread).splice(range, more);
        } else if span.len == more.len() {
            let mut items = self.edit(thread);
            span.positions().zip(more).for_each(|(position, item)| items[position] = item);
        } else {
            let (given, len) = (more.len(), span.len);
            bail!(thread, ValueError, "attempt to assign sequence of size {given} to extended slice of size {len}");
        }
        Ok(())
    }

    fn delete_slice(&self, thread: &mut Thread, bounds: Bounds) {
        let mut items = self.edit(thread);
        let span = bounds.within(items.len());
        if let Some(range) = span.contiguous() {
            items.drain(range);
        } else if let Some(first) = span.positions().min() {
            let mut doomed = (first..).step_by(span.step.unsigned_abs()).take(span.len).peekable();
            let mut positions = 0..;
            items.retain(|_| positions.next().and_then(|position| doomed.next_if_eq(&position)).is_none());
        }
        release_spare_room(&mut items);
    }

    #[inline(always)]
    fn position_to_assign(&self, thread: &Thread, index: isize) -> PyResult<usize> {
        position(index, self.length(thread))
            .ok_or_else(|| raise!(thread, IndexError, "list assignment index out of range"))
    }

    fn compare(thread: &mut Thread, op: CompareOp, this: &List, other: &Value) -> PyResult {
        match other.downcast::<List>() {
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

#[inline(always)]
fn release_spare_room(items: &mut Vec<Value>) {
    if super::storage::is_too_roomy(items.len(), items.capacity()) {
        items.shrink_to(items.len() * 2);
    }
}

crate::comparisons!(List, &List, List::compare);

#[methods]
impl List {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<List> {
        thread.make_as(class, List::from(Vec::new()))
    }

    #[signature("($self, iterable=(), /)")]
    fn __init__(this: &Obj<List>, thread: &mut Thread, args: Args) -> PyResult<()> {
        if this.as_value().class().inherits(thread, Special::New, List::class()) {
            args.only_positional(thread, "list")?;
        }
        let source = args.counted(thread, "list", 0..=1)?.first();
        this.clear(thread);
        source.map_or(Ok(()), |source| this.extend_from(thread, source))
    }

    fn __repr__(this: &Obj<List>, thread: &mut Thread) -> PyResult<TextBuf> {
        let shown = ops::show_once(thread, this.as_value(), |thread| this.show_items(thread, "[", "]"))?;
        Ok(shown.unwrap_or_else(|| "[...]".into()))
    }

    fn __len__(&self, thread: &mut Thread) -> usize {
        self.length(thread)
    }

    fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        match subscript(thread, "list", key)? {
            Subscript::Index(index) => match position(index, self.length(thread)) {
                Some(position) => Ok(self.items(thread)[position].clone()),
                None => bail!(thread, IndexError, "list index out of range"),
            },
            Subscript::Slice(bounds) => Ok(self.get_slice(thread, bounds)?.into()),
        }
    }

    fn __setitem__(&self, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        match subscript(thread, "list", key)? {
            Subscript::Index(index) => {
                let position = self.position_to_assign(thread, index)?;
                self.items_mut(thread)[position] = value.clone();
                Ok(())
            }
            Subscript::Slice(bounds) => self.set_slice(thread, bounds, value),
        }
    }

    pub fn __delitem__(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        match subscript(thread, "list", key)? {
            Subscript::Index(index) => {
                let position = self.position_to_assign(thread, index)?;
                self.edit(thread).remove(position);
            }
            Subscript::Slice(bounds) => self.delete_slice(thread, bounds),
        }
        Ok(())
    }

    fn __contains__(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        Ok(self.find(thread, key, 0..usize::MAX)?.is_some())
    }

    fn __iter__(this: Obj<List>, thread: &mut Thread) -> Obj<ListIterator> {
        thread.make(ListIterator::over(this))
    }

    /// An iterator from the last item to the first.
    fn __reversed__(this: Obj<List>, thread: &mut Thread) -> Obj<ListReverseIterator> {
        thread.make(ListReverseIterator::over(thread, this))
    }

    fn __add__(&self, thread: &mut Thread, value: &Value) -> PyResult<Vec<Value>> {
        let Some(other) = value.downcast::<List>() else {
            bail!(thread, TypeError, "can only concatenate list (not \"{}\") to list", value.class());
        };
        self.joined(thread, other)
    }

    fn __iadd__(this: Obj<List>, thread: &mut Thread, value: &Value) -> PyResult<Obj<List>> {
        this.extend_from(thread, value).map(|()| this)
    }

    fn __mul__(&self, thread: &mut Thread, value: &Value) -> PyResult<Vec<Value>> {
        let count = repeat_count(thread, value)?;
        repeated(thread, self.items(thread), count)
    }

    fn __rmul__(&self, thread: &mut Thread, value: &Value) -> PyResult<Vec<Value>> {
        self.__mul__(thread, value)
    }

    fn __imul__(this: Obj<List>, thread: &mut Thread, value: &Value) -> PyResult<Obj<List>> {
        let items = this.__mul__(thread, value)?;
        *this.edit(thread) = items;
        Ok(this)
    }

    fn __sizeof__(&self, thread: &mut Thread) -> usize {
        size_of::<crate::value::Static<List>>() + self.edit(thread).capacity() * size_of::<Value>()
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, item: &Value) -> PyResult {
        ops::generic_alias(thread, class, item)
    }

    /// Add an item at the end.
    fn append(&self, thread: &mut Thread, object: Value) -> PyResult<()> {
        let mut items = self.edit(thread);
        if items.capacity() == 0 {
            *items = Vec::with_capacity(4);
            items.push(object);
            return Ok(());
        }
        drop(items);
        self.reserve(thread, 1).map(|()| self.push(thread, object))
    }

    /// Add each item of an iterable at the end.
    fn extend(&self, thread: &mut Thread, iterable: &Value) -> PyResult<()> {
        self.extend_from(thread, iterable)
    }

    /// Put an item in front of the one at index.
    fn insert(&self, thread: &mut Thread, index: isize, object: Value) -> PyResult<()> {
        self.reserve(thread, 1)?;
        let mut items = self.edit(thread);
        let len = items.len();
        items.insert(if index < 0 { len.saturating_add_signed(index) } else { len.min(index as usize) }, object);
        Ok(())
    }

    /// Take out the item at index, which is the last unless given, and return it.
    fn pop(&self, thread: &mut Thread, #[default(-1)] index: isize) -> PyResult {
        let len = self.length(thread);
        let Some(position) = position(index, len) else {
            bail!(thread, IndexError, "{}", if len == 0 { "pop from empty list" } else { "pop index out of range" });
        };
        let mut items = self.edit(thread);
        let item = if position + 1 == len { items.swap_remove(position) } else { items.remove(position) };
        release_spare_room(&mut items);
        Ok(item)
    }

    /// Take out the first item equal to value, or raise ValueError.
    fn remove(&self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        match self.find(thread, value, 0..usize::MAX)? {
            Some(position) if position < self.length(thread) => drop(self.edit(thread).remove(position)),
            Some(_) => {}
            None => bail!(thread, ValueError, "list.remove(x): x not in list"),
        }
        Ok(())
    }

    /// Take out every item.
    fn clear(&self, thread: &mut Thread) {
        *self.edit(thread) = Vec::new();
    }

    /// A new list of the same items.
    fn copy(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        thread.copy_items(self.items(thread))
    }

    /// How many items are equal to value.
    fn count(&self, thread: &mut Thread, value: &Value) -> PyResult<usize> {
        self.count_equal(thread, value)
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
        self.find(thread, value, positions)?.ok_or_else(|| raise!(thread, ValueError, "list.index(x): x not in list"))
    }

    /// Turn the order of the items around, in place.
    fn reverse(&self, thread: &mut Thread) {
        self.items_mut(thread).reverse();
    }

    /// Put the items in order, in place, by key(item) if key is given. Equal items keep their order.
    pub fn sort(
        &self,
        thread: &mut Thread,
        #[keyword]
        #[default(None)]
        key: Option<&Value>,
        #[default(false)] reverse: bool,
    ) -> PyResult<()> {
        // The list looks empty meanwhile, so callbacks cannot disturb the sort.
        let mut items = std::mem::take(&mut *self.edit(thread));
        let outcome = super::sort(thread, &mut items, key, reverse);
        let meanwhile = std::mem::replace(&mut *self.edit(thread), items);
        outcome?;
        if meanwhile.capacity() > 0 {
            bail!(thread, ValueError, "list modified during sort");
        }
        Ok(())
    }
}
