//! The methods of `tuple`.

use super::TupleIterator;
use crate::prelude::*;
use crate::types::sequence::{Sequence, repeat_count, subscript};
use crate::types::slice::{Bounds, Subscript, position};
use pyvm_text::TextBuf;

impl Tuple {
    /// An exact tuple of the same items.
    fn to_exact(&self, thread: &Thread) -> Obj<Tuple> {
        let this = self.to_obj();
        if this.as_value().class().is::<Tuple>() { this } else { Tuple::from_slice(thread, self) }
    }

    #[inline]
    pub fn get_slice(&self, thread: &Thread, bounds: Bounds) -> PyResult<Obj<Tuple>> {
        let span = bounds.within(self.len());
        if span.len == self.len() && span.contiguous().is_some() {
            return Ok(self.to_exact(thread));
        }
        thread.check_size(span.len, size_of::<Value>())?;
        Ok(match span.contiguous() {
            Some(range) => Tuple::from_slice(thread, &self[range]),
            None => Tuple::collect(thread, span.positions().map(|position| self[position].clone())),
        })
    }

    fn compare(thread: &mut Thread, op: CompareOp, this: &Tuple, other: &Value) -> PyResult {
        match other.downcast::<Tuple>() {
            Some(other) => this.items().compare_items(thread, op, other),
            None => Ok(Value::not_implemented().clone()),
        }
    }
}

crate::comparisons!(Tuple, &Tuple, Tuple::compare);

#[methods]
impl Tuple {
    #[signature("($type, iterable=(), /)")]
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Tuple>> {
        let items = match args.for_new::<Tuple>(thread, class, 0..=1)?.first() {
            Some(iterable) => ops::to_tuple(thread, iterable)?,
            None => Tuple::empty(),
        };
        if class.is::<Tuple>() {
            return Ok(items);
        }
        thread.check_size(items.len(), size_of::<Value>())?;
        Ok(Tuple::collect_as(thread, class, items.iter().cloned()))
    }

    fn __repr__(this: &Obj<Tuple>, thread: &mut Thread) -> PyResult<TextBuf> {
        let close = if this.len() == 1 { ",)" } else { ")" };
        let shown = ops::show_once(thread, this.as_value(), |thread| this.show_items(thread, "(", close))?;
        Ok(shown.unwrap_or_else(|| "(...)".into()))
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        ops::hash_tuple(thread, self)
    }

    fn __len__(&self) -> usize {
        self.len()
    }

    fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        match subscript(thread, "tuple", key)? {
            Subscript::Index(index) => match position(index, self.len()) {
                Some(position) => Ok(self[position].clone()),
                None => bail!(thread, IndexError, "tuple index out of range"),
            },
            Subscript::Slice(bounds) => Ok(self.get_slice(thread, bounds)?.into()),
        }
    }

    fn __contains__(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        Ok(self.find(thread, key, 0..self.len())?.is_some())
    }

    fn __iter__(this: Obj<Tuple>, thread: &mut Thread) -> Obj<TupleIterator> {
        thread.make(TupleIterator::over(this))
    }

    fn __add__(&self, thread: &mut Thread, value: &Value) -> PyResult<Obj<Tuple>> {
        let Some(other) = value.downcast::<Tuple>() else {
            bail!(thread, TypeError, "can only concatenate tuple (not \"{}\") to tuple", value.class());
        };
        if self.is_empty() || other.is_empty() {
            return Ok(if other.is_empty() { self } else { other }.to_exact(thread));
        }
        let len = self.len() + other.len();
        thread.check_size(len, size_of::<Value>())?;
        let item = |position: usize| self.get(position).unwrap_or_else(|| &other[position - self.len()]).clone();
        Ok(Tuple::collect(thread, (0..len).map(item)))
    }

    fn __mul__(&self, thread: &mut Thread, value: &Value) -> PyResult<Obj<Tuple>> {
        Ok(match repeat_count(thread, value)? {
            1 => self.to_exact(thread),
            count => {
                thread.check_size(count, size_of_val(self.items()))?;
                let mut items = self.iter().cycle();
                Tuple::collect(thread, (0..self.len() * count).map(|_| items.next().cloned().unwrap_or_default()))
            }
        })
    }

    fn __rmul__(&self, thread: &mut Thread, value: &Value) -> PyResult<Obj<Tuple>> {
        self.__mul__(thread, value)
    }

    fn __getnewargs__(&self, thread: &mut Thread) -> (Obj<Tuple>,) {
        (self.to_exact(thread),)
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, item: &Value) -> PyResult {
        ops::generic_alias(thread, class, item)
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
        self.find(thread, value, positions)?.ok_or_else(|| raise!(thread, ValueError, "tuple.index(x): x not in tuple"))
    }
}
