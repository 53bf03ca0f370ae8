//! `OrderedDict`. The order is that of the dict's own entries, so it needs no memory of its own.

use super::ordered_views::{Kind, OrderedItems, OrderedIterator, OrderedKeys, OrderedValues, Stamp};
use pyvm_text::TextBuf;
use pyvm_vm::prelude::*;
use pyvm_vm::types::dict::{DictItems, DictKeys, DictValues};

/// A dict whose order can be changed, and counts when two are compared.
#[class(name = "collections.OrderedDict", base = Dict, payload = Dict, subclassable, dict, weakrefs, unhashable)]
pub struct OrderedDict;

fn key_error(thread: &Thread, key: &Value) -> Raised {
    thread.raise_with::<exc::KeyError>(std::slice::from_ref(key))
}

/// `this[key] = value`, which a subclass may define.
fn store(thread: &mut Thread, this: &Value, key: &Value, value: &Value) -> PyResult<()> {
    match this.downcast::<Dict>().filter(|_| this.class().inherits(thread, Special::SetItem, Dict::class())) {
        Some(dict) => dict.set(thread, key.clone(), value.clone()),
        None => ops::set_item(thread, this, key, value),
    }
}

fn store_pair(thread: &mut Thread, this: &Value, pair: &Value) -> PyResult<()> {
    let mut items = ops::Items::of(thread, pair)?;
    let Some(key) = items.next(thread)? else { bail!(thread, ValueError, "need more than 0 values to unpack") };
    let Some(value) = items.next(thread)? else { bail!(thread, ValueError, "need more than 1 value to unpack") };
    if items.next(thread)?.is_some() {
        bail!(thread, ValueError, "too many values to unpack (expected 2)");
    }
    store(thread, this, &key, &value)
}

/// Adds the items of a mapping, or the pairs of an iterable.
fn absorb(thread: &mut Thread, this: &Value, source: &Value) -> PyResult<()> {
    if let Some(dict) = this.downcast::<Dict>().filter(|_| this.class().is::<OrderedDict>()) {
        let is_plain = source.class().is::<Dict>() || source.class().is::<OrderedDict>();
        if let Some(source) = source.downcast::<Dict>().filter(|_| is_plain) {
            return dict.merge_dict(thread, source);
        }
    }
    if let Some(keys) = ops::lookup_attr(thread, source, name!(thread, "keys"))? {
        let keys = ops::call(thread, &keys, [])?;
        return ops::for_each(thread, &keys, |thread, key| {
            ops::get_item(thread, source, &key).and_then(|value| store(thread, this, &key, &value))
        });
    }
    let pairs = ops::lookup_attr(thread, source, name!(thread, "items"))?
        .map(|items| ops::call(thread, &items, []))
        .transpose()?;
    ops::for_each(thread, pairs.as_ref().unwrap_or(source), |thread, pair| store_pair(thread, this, &pair))
}

fn union(thread: &mut Thread, model: &Value, lhs: &Value, rhs: &Value) -> PyResult {
    if !lhs.is_instance::<Dict>() || !rhs.is_instance::<Dict>() {
        return Ok(Value::not_implemented().clone());
    }
    let result = ops::call(thread, &model.class().to_value(), [lhs])?;
    absorb(thread, &result, rhs).map(|()| result)
}

fn equals(thread: &mut Thread, this: &Obj<Dict>, other: &Value) -> PyResult<Option<bool>> {
    let Some(theirs) = other.downcast::<Dict>() else { return Ok(None) };
    let is_equal = this.equals(thread, theirs)?;
    if !is_equal || !other.is_instance::<OrderedDict>() {
        return Ok(Some(is_equal));
    }
    let (stamps, mut positions) = ([this, theirs].map(|dict| Stamp::of(thread, dict)), [0, 0]);
    loop {
        let (first, second) =
            match (this.next_item(thread, &mut positions[0]), theirs.next_item(thread, &mut positions[1])) {
                (Some(first), Some(second)) => (first.0, second.0),
                (first, second) => return Ok(Some(first.is_none() && second.is_none())),
            };
        let is_equal = ops::equal(thread, &first, &second)?;
        stamps[0].check(thread, this).and_then(|()| stamps[1].check(thread, theirs))?;
        if !is_equal {
            return Ok(Some(false));
        }
    }
}

#[methods]
impl OrderedDict {
    fn __init__(this: &Value, thread: &mut Thread, args: Args) -> PyResult<()> {
        match args.positional().len() {
            0 | 1 => OrderedDict::update(this, thread, args),
            given => bail!(thread, TypeError, "expected at most 1 argument, got {given}"),
        }
    }

    /// Add the items of a mapping or of an iterable of pairs, and then the keyword arguments.
    fn update(this: &Value, thread: &mut Thread, args: Args) -> PyResult<()> {
        match args.positional() {
            [] => {}
            [source] => absorb(thread, this, source)?,
            many => bail!(thread, TypeError, "update() takes at most 1 positional argument ({} given)", many.len()),
        }
        args.keywords().try_for_each(|(name, value)| store(thread, this, name.as_value(), value))
    }

    /// A new ordered dict in which each item of an iterable is a key for the same value.
    #[classmethod]
    fn fromkeys(
        class: &Type,
        thread: &mut Thread,
        #[named] iterable: &Value,
        #[default(Value::none())] value: &Value,
    ) -> PyResult {
        let result = ops::call(thread, &class.to_value(), [])?;
        ops::for_each(thread, iterable, |thread, key| store(thread, &result, &key, value)).map(|()| result)
    }

    /// Make key the last, or with last=False the first. Raises KeyError if it is missing.
    fn move_to_end(
        this: &Dict,
        thread: &mut Thread,
        #[named] key: &Value,
        #[default(true)] last: bool,
    ) -> PyResult<()> {
        let hash = ops::hash(thread, key)?;
        match this.find(thread, key, hash)? {
            Some(position) if last => this.table.edit(thread).move_to_back(position),
            Some(position) => this.table.edit(thread).move_to_front(position),
            None => return Err(key_error(thread, key)),
        }
        Ok(())
    }

    /// Take out the last key and value, or with last=False the first, and return them.
    fn popitem(
        this: &Dict,
        thread: &mut Thread,
        #[named]
        #[default(true)]
        last: bool,
    ) -> PyResult<(Value, Value)> {
        let table = this.table.edit(thread);
        let item =
            if last { table.pop() } else { Some(table.first_position()).and_then(|first| table.remove_at(first)) };
        item.ok_or_else(|| raise!(thread, KeyError, "dictionary is empty"))
    }

    /// Take out key and return its value. If it is missing, return default or else raise KeyError.
    fn pop(this: &Dict, thread: &mut Thread, #[named] key: &Value, #[optional] default: Option<Value>) -> PyResult {
        this.remove(thread, key)?.or(default).ok_or_else(|| key_error(thread, key))
    }

    /// The value for key, which is first set to default if there is none.
    fn setdefault(
        this: &Obj<Dict>,
        thread: &mut Thread,
        #[named] key: &Value,
        #[default(Value::none())] default: &Value,
    ) -> PyResult {
        match this.as_value() {
            object if object.class().is::<OrderedDict>() => this.setdefault(thread, key, default),
            object if ops::contains(thread, object, key)? => ops::get_item(thread, object, key),
            object => store(thread, object, key, default).map(|()| default.clone()),
        }
    }

    /// A new ordered dict of the same class, keys and values.
    fn copy(this: &Obj<Dict>, thread: &mut Thread) -> PyResult {
        let (object, copy) = (this.as_value(), ops::call(thread, &this.as_value().class().to_value(), [])?);
        if object.class().is::<OrderedDict>() {
            return absorb(thread, &copy, object).map(|()| copy);
        }
        let (stamp, keys) = (Stamp::of(thread, this), OrderedIterator::over(thread, this, Kind::Keys, false));
        ops::for_each(thread, keys.as_value(), |thread, key| {
            ops::get_item(thread, object, &key).and_then(|value| store(thread, &copy, &key, &value))?;
            stamp.check(thread, this)
        })?;
        Ok(copy)
    }

    /// A live, set-like view of the keys.
    fn keys(this: Obj<Dict>, thread: &mut Thread) -> Obj<DictKeys> {
        thread.make_as(OrderedKeys::class(), DictKeys(this))
    }

    /// A live view of the values.
    fn values(this: Obj<Dict>, thread: &mut Thread) -> Obj<DictValues> {
        thread.make_as(OrderedValues::class(), DictValues(this))
    }

    /// A live, set-like view of the (key, value) pairs.
    fn items(this: Obj<Dict>, thread: &mut Thread) -> Obj<DictItems> {
        thread.make_as(OrderedItems::class(), DictItems(this))
    }

    fn __iter__(this: &Obj<Dict>, thread: &mut Thread) -> Obj<OrderedIterator> {
        OrderedIterator::over(thread, this, Kind::Keys, false)
    }

    /// An iterator from the last key to the first.
    fn __reversed__(this: &Obj<Dict>, thread: &mut Thread) -> Obj<OrderedIterator> {
        OrderedIterator::over(thread, this, Kind::Keys, true)
    }

    fn __repr__(this: &Value, thread: &mut Thread) -> PyResult<TextBuf> {
        let mut shown = TextBuf::from(this.class().name(thread).text());
        shown.push_str("(");
        if ops::len(thread, this)? > 0 {
            let items = Dict::new(thread);
            match ops::show_once(thread, this, |thread| {
                items.merge(thread, this).and_then(|()| ops::repr(thread, items.as_value()))
            })? {
                Some(items) => shown.push_text(items.text()),
                None => return Ok("...".into()),
            }
        }
        shown.push_str(")");
        Ok(shown)
    }

    fn __eq__(this: &Obj<Dict>, thread: &mut Thread, value: &Value) -> PyResult {
        equals(thread, this, value).map(ops::or_not_implemented)
    }

    fn __ne__(this: &Obj<Dict>, thread: &mut Thread, value: &Value) -> PyResult {
        Ok(ops::or_not_implemented(equals(thread, this, value)?.map(|equal| !equal)))
    }

    fn __or__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        union(thread, this, this, value)
    }

    fn __ror__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        union(thread, this, value, this)
    }

    fn __ior__(this: Value, thread: &mut Thread, value: &Value) -> PyResult {
        absorb(thread, &this, value).map(|()| this)
    }

    fn __sizeof__(this: &Obj<Dict>, thread: &mut Thread) -> usize {
        let attributes = size_of::<pyvm_vm::class::Attributes>();
        size_of::<pyvm_vm::value::Static<Dict>>() + attributes + this.table.get(thread).allocated_size()
    }

    fn __reduce__(this: &Value, thread: &mut Thread) -> PyResult<Obj<Tuple>> {
        let state = ops::call_method(thread, this, name!(thread, "__getstate__"), [])?;
        let items =
            ops::call_method(thread, this, name!(thread, "items"), []).and_then(|items| ops::iter(thread, &items))?;
        Ok(Tuple::new(thread, [this.class().to_value(), Tuple::empty().into(), state, Value::default(), items]))
    }
}
