//! The methods of `dict`.

use super::iterator::{DictKeyIterator, ReverseKeyIterator};
use super::{DictItems, DictKeys, DictValues, Entry, Table};
use crate::prelude::*;
use crate::types::sequence::push_repr;
use pyvm_text::TextBuf;
use std::slice;

impl Dict {
    /// Adds the items of `mapping`. One without a `keys` method raises `AttributeError`.
    pub fn merge(&self, thread: &mut Thread, mapping: &Value) -> PyResult<()> {
        if let Some(other) = Dict::plainly_iterated(thread, mapping) {
            return self.merge_dict(thread, other);
        }
        let keys = ops::call_method(thread, mapping, name!(thread, "keys"), [])?;
        if !ops::is_iterable(thread, &keys) {
            bail!(thread, TypeError, "{}.keys() returned a non-iterable (type {})", mapping.class(), keys.class());
        }
        for key in ops::collect(thread, &keys)? {
            let value = ops::get_item(thread, mapping, &key)?;
            self.set(thread, key, value)?;
        }
        Ok(())
    }

    #[inline]
    fn plainly_iterated<'a>(thread: &Thread, mapping: &'a Value) -> Option<&'a Obj<Dict>> {
        mapping.downcast::<Dict>().filter(|_| mapping.class().inherits(thread, Special::Iter, Dict::class()))
    }

    /// The entry at or after `*position`, with its hash.
    #[inline]
    pub fn next_hashed(&self, thread: &Thread, position: &mut usize) -> Option<(i64, Value, Value)> {
        let (key, value) = self.next_item(thread, position)?;
        let Entry { hash, .. } = self.table.get(thread).entries()[*position - 1];
        Some((hash, key, value))
    }

    pub fn merge_dict(&self, thread: &mut Thread, other: &Dict) -> PyResult<()> {
        if self.len(thread) == 0 {
            thread.check_size(other.table.get(thread).allocated_size(), 1)?;
        }
        let Some((table, more)) = self.table.edit_with(&other.table, thread) else { return Ok(()) };
        if table.is_empty() {
            table.clone_from(more);
            return Ok(());
        }
        let (mut position, len) = (0, more.len());
        while let Some((hash, key, value)) = other.next_hashed(thread, &mut position) {
            self.set_hashed(thread, key, hash, value)?;
            if other.len(thread) != len {
                bail!(thread, RuntimeError, "dict mutated during update");
            }
        }
        Ok(())
    }

    /// Adds the items of a mapping, or the pairs of an iterable.
    pub fn update_from(&self, thread: &mut Thread, source: &Value) -> PyResult<()> {
        if source.class().is::<Dict>() || ops::lookup_attr(thread, source, name!(thread, "keys"))?.is_some() {
            return self.merge(thread, source);
        }
        let (mut pairs, mut count) = (ops::Items::of(thread, source)?, 0usize);
        while let Some(pair) = pairs.next(thread)? {
            let pair = match ops::is_iterable(thread, &pair) {
                true => ops::to_tuple(thread, &pair),
                false => Err(raise!(thread, TypeError, "object is not iterable")),
            };
            let pair = pair.map_err(|raised| note_bad_pair(thread, raised, count))?;
            let [key, value] = pair.items() else {
                let len = pair.len();
                bail!(
                    thread,
                    ValueError,
                    "dictionary update sequence element #{count} has length {len}; 2 is required"
                );
            };
            self.set(thread, key.clone(), value.clone())?;
            count += 1;
        }
        Ok(())
    }

    /// What `dict()` and `update()` do with their arguments.
    pub fn update_from_args(&self, thread: &mut Thread, function: &str, args: Args) -> PyResult<()> {
        if let Some(source) = args.counted(thread, function, 0..=1)?.first() {
            self.update_from(thread, source)?;
        }
        args.keywords().try_for_each(|(name, value)| self.set(thread, name.to_value(), value.clone()))
    }

    pub fn equals(&self, thread: &mut Thread, other: &Dict) -> PyResult<bool> {
        if self.len(thread) != other.len(thread) {
            return Ok(false);
        }
        // Dicts that are equal mostly have the same keys in the same order.
        let mut entries = self.table.get(thread).entries().iter().zip(other.table.get(thread).entries());
        let shared = entries.len();
        let are_alike = |ours: &Entry, theirs: &Entry| {
            ours.key.as_ref().zip(theirs.key.as_ref()).is_some_and(|(ours, theirs)| ours.is(theirs))
                && ops::plain_equal(&ours.value, &theirs.value) == Some(true)
        };
        let mut position = entries.position(|(ours, theirs)| !are_alike(ours, theirs)).unwrap_or(shared);
        while let Some((hash, key, value)) = self.next_hashed(thread, &mut position) {
            match other.get_hashed(thread, &key, hash)? {
                Some(found) if ops::equal(thread, &value, &found)? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn show_entries(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        let (mut shown, mut position) = (TextBuf::from("{"), 0);
        while let Some((key, value)) = self.next_item(thread, &mut position) {
            if shown.len() > 1 {
                shown.push_ascii(b", ");
            }
            push_repr(thread, &mut shown, &key)?;
            shown.push_ascii(b": ");
            push_repr(thread, &mut shown, &value)?;
        }
        shown.push_ascii(b"}");
        Ok(shown)
    }

    fn union(thread: &mut Thread, lhs: &Value, rhs: &Value) -> PyResult {
        if lhs.downcast::<Dict>().is_none() || rhs.downcast::<Dict>().is_none() {
            return Ok(Value::not_implemented().clone());
        }
        let result = Dict::new(thread);
        result.merge(thread, lhs)?;
        result.merge(thread, rhs).map(|()| result.into())
    }
}

#[cold]
fn note_bad_pair(thread: &mut Thread, raised: Raised, count: usize) -> Raised {
    let error = match thread.catch::<exc::TypeError>(raised) {
        Ok(error) => error,
        Err(raised) => return raised,
    };
    let note = thread.value(format!("Cannot convert dictionary update sequence element #{count} to a sequence"));
    ops::call_method(thread, error.as_value(), name!(thread, "add_note"), [&note])
        .err()
        .unwrap_or_else(|| thread.restore(error))
}

#[methods]
impl Dict {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Dict> {
        thread.make_as(class, Dict::default())
    }

    fn __init__(&self, thread: &mut Thread, args: Args) -> PyResult<()> {
        self.update_from_args(thread, "dict", args)
    }

    pub fn __repr__(this: &Obj<Dict>, thread: &mut Thread) -> PyResult<TextBuf> {
        Ok(ops::show_once(thread, this.as_value(), |thread| this.show_entries(thread))?
            .unwrap_or_else(|| "{...}".into()))
    }

    fn __len__(&self, thread: &mut Thread) -> usize {
        self.len(thread)
    }

    fn __getitem__(this: &Obj<Dict>, thread: &mut Thread, key: &Value) -> PyResult {
        if let Some(value) = this.get(thread, key)? {
            return Ok(value);
        }
        let fallback = ops::call_special(thread, Special::Missing, this.as_value(), [key])?;
        fallback.ok_or_else(|| thread.raise_with::<exc::KeyError>(slice::from_ref(key)))
    }

    fn __setitem__(&self, thread: &mut Thread, key: Value, value: Value) -> PyResult<()> {
        self.set(thread, key, value)
    }

    pub(crate) fn __delitem__(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        self.remove(thread, key)?.map(drop).ok_or_else(|| thread.raise_with::<exc::KeyError>(slice::from_ref(key)))
    }

    fn __contains__(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        self.contains(thread, key)
    }

    pub(crate) fn __iter__(this: Obj<Dict>, thread: &mut Thread) -> Obj<DictKeyIterator> {
        DictKeyIterator::over(thread, this)
    }

    /// An iterator from the newest key to the oldest.
    fn __reversed__(this: Obj<Dict>, thread: &mut Thread) -> Obj<ReverseKeyIterator> {
        ReverseKeyIterator::over(thread, this)
    }

    fn __eq__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        value.downcast::<Dict>().map(|other| self.equals(thread, other)).transpose().map(ops::or_not_implemented)
    }

    fn __ne__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        let equal = value.downcast::<Dict>().map(|other| self.equals(thread, other)).transpose()?;
        Ok(ops::or_not_implemented(equal.map(|equal| !equal)))
    }

    fn __or__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        Dict::union(thread, this, value)
    }

    fn __ror__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        Dict::union(thread, value, this)
    }

    fn __ior__(this: Obj<Dict>, thread: &mut Thread, value: &Value) -> PyResult<Obj<Dict>> {
        this.update_from(thread, value).map(|()| this)
    }

    fn __sizeof__(&self, thread: &mut Thread) -> usize {
        size_of::<crate::value::Static<Dict>>() + self.table.get(thread).allocated_size()
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, item: &Value) -> PyResult {
        ops::generic_alias(thread, class, item)
    }

    /// A new dict in which each item of an iterable is a key for the same value.
    #[classmethod]
    fn fromkeys(
        class: &Type,
        thread: &mut Thread,
        iterable: &Value,
        #[default(Value::none())] value: &Value,
    ) -> PyResult {
        let result = ops::call(thread, &class.to_value(), [])?;
        let Some(dict) = result.exact::<Dict>() else {
            return ops::for_each(thread, iterable, |thread, key| ops::set_item(thread, &result, &key, value))
                .map(|()| result);
        };
        let mut keys = crate::types::set::Keys::of(thread, iterable, "dict key")?;
        while let Some((hash, key)) = keys.next(thread)? {
            dict.set_hashed(thread, key, hash, value.clone())?;
        }
        Ok(result)
    }

    /// The value for key, or default if there is none.
    fn py_get(&self, thread: &mut Thread, key: &Value, #[default(Value::none())] default: &Value) -> PyResult {
        Ok(self.get(thread, key)?.unwrap_or_else(|| default.clone()))
    }

    /// The value for key, which is first set to default if there is none.
    #[inline]
    pub fn setdefault(&self, thread: &mut Thread, key: &Value, #[default(Value::none())] default: &Value) -> PyResult {
        let hash = Dict::hash_key(thread, key)?;
        Ok(self.get_hashed(thread, key, hash)?.unwrap_or_else(|| {
            self.table.edit(thread).push(hash, key.clone(), default.clone());
            default.clone()
        }))
    }

    /// Take out key and return its value. If it is missing, return default or else raise KeyError.
    fn pop(&self, thread: &mut Thread, key: &Value, #[optional] default: Option<&Value>) -> PyResult {
        let removed = if self.len(thread) == 0 { None } else { self.remove(thread, key)? };
        removed.or_else(|| default.cloned()).ok_or_else(|| thread.raise_with::<exc::KeyError>(slice::from_ref(key)))
    }

    /// Take out the newest key and value, and return them.
    fn popitem(&self, thread: &mut Thread) -> PyResult<(Value, Value)> {
        let item = self.table.edit(thread).pop();
        item.ok_or_else(|| raise!(thread, KeyError, "popitem(): dictionary is empty"))
    }

    /// Add the items of a mapping or of an iterable of pairs, and then the keyword arguments.
    fn update(&self, thread: &mut Thread, args: Args) -> PyResult<()> {
        self.update_from_args(thread, "update", args)
    }

    /// Take out every key.
    fn clear(&self, thread: &mut Thread) {
        *self.table.edit(thread) = Table::default();
    }

    /// A new dict of the same keys and values.
    fn py_copy(this: &Obj<Dict>, thread: &mut Thread) -> PyResult<Obj<Dict>> {
        let copy = Dict::new(thread);
        if this.len(thread) > 0 {
            copy.merge(thread, this.as_value())?;
        }
        Ok(copy)
    }

    /// A live, set-like view of the keys.
    fn keys(this: Obj<Dict>, thread: &mut Thread) -> Obj<DictKeys> {
        thread.make(DictKeys(this))
    }

    /// A live view of the values.
    fn values(this: Obj<Dict>, thread: &mut Thread) -> Obj<DictValues> {
        thread.make(DictValues(this))
    }

    /// A live, set-like view of the (key, value) pairs.
    fn items(this: Obj<Dict>, thread: &mut Thread) -> Obj<DictItems> {
        thread.make(DictItems(this))
    }
}
