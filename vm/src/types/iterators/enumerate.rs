//! `enumerate`.

use super::advance;
use crate::prelude::*;
use crate::types::{ListIterator, RangeIterator, TupleIterator};
use crate::value::SmallInt;

/// Pairs each item of an iterable with a count, which begins at start.
#[class(name = "enumerate", subclassable)]
pub struct Enumerate {
    iterator: Value,
    count: Field<Value>,
}

impl Enumerate {
    /// Whether [`step`](Self::step) can advance the iterator.
    pub(crate) fn can_step(&self) -> bool {
        let class = self.iterator.class();
        class.is::<ListIterator>() || class.is::<TupleIterator>() || class.is::<RangeIterator>()
    }

    /// As [`next_pair`](Self::next_pair), where that takes no call. Otherwise it changes nothing.
    #[inline(always)]
    pub(crate) fn step(&self, thread: &Thread) -> Option<(Value, Value)> {
        let count = self.count.small_int()?;
        let next = count.checked_add(SmallInt::wrapping(1))?;
        let item = super::step(thread, &self.iterator)?;
        std::mem::forget(self.count.replace(Value::from_small_int(next)));
        Some((Value::from_small_int(count), item))
    }

    /// The next count and item, with no tuple around them.
    #[inline]
    pub fn next_pair(&self, thread: &mut Thread) -> PyResult<Option<(Value, Value)>> {
        let Some(item) = advance(thread, &self.iterator)? else { return Ok(None) };
        let count = self.count.get();
        self.count.set(match count.as_small_int() {
            Some(small) => thread.value(small + 1),
            None => ops::binary(thread, BinaryOp::Add, &count, &Value::from_i32(1))?,
        });
        Ok(Some((count, item)))
    }
}

#[methods]
impl Enumerate {
    #[signature("($type, /, iterable, start=0)")]
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named] iterable: &Value,
        #[optional] start: Option<&Value>,
    ) -> PyResult<Obj<Self>> {
        let count = Field::new(start.map_or(Ok(Value::from_i32(0)), |start| ops::index(thread, start))?);
        let iterator = ops::iter(thread, iterable)?;
        Ok(thread.make_as(class, Enumerate { iterator, count }))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        Ok(self.next_pair(thread)?.map(|pair| thread.value(pair)))
    }

    fn __reduce__(this: &Obj<Self>) -> (&Type, (&Value, Value)) {
        (this.as_value().class(), (&this.iterator, this.count.get()))
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, item: &Value) -> PyResult {
        ops::generic_alias(thread, class, item)
    }
}
