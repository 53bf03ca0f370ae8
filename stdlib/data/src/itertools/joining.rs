//! The iterators that put items or iterables together.

use super::source::Source;
use pyvm_vm::prelude::*;
use pyvm_vm::types::iterators::advance;
use std::cell::Cell;

/// The running totals of an iterable, or the running results of another function of two arguments.
#[class(name = "itertools.accumulate", subclassable)]
pub struct Accumulate {
    source: Value,
    function: Option<Value>,
    initial: Field<Option<Value>>,
    total: Field<Option<Value>>,
}

#[methods]
impl Accumulate {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named] iterable: &Value,
        #[default(None)] func: Option<Value>,
        #[keyword]
        #[default(None)]
        initial: Option<Value>,
    ) -> PyResult<Obj<Self>> {
        let source = ops::iter(thread, iterable)?;
        Ok(thread.make_as(
            class,
            Accumulate { source, function: func, initial: Field::new(initial), total: Field::default() },
        ))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let item = if self.initial.is_some() { self.initial.take() } else { advance(thread, &self.source)? };
        let Some(item) = item else { return Ok(None) };
        let total = match (self.total.get(), &self.function) {
            (None, _) => item,
            (Some(total), None) => ops::binary(thread, BinaryOp::Add, &total, &item)?,
            (Some(total), Some(function)) => ops::call(thread, function, [&total, &item])?,
        };
        self.total.set(Some(total.clone()));
        Ok(Some(total))
    }
}

/// The items of each iterable in turn.
#[class(name = "itertools.chain", subclassable)]
pub struct Chain {
    /// `None` once they are used up.
    iterables: Field<Option<Value>>,
    current: Source,
}

#[methods]
impl Chain {
    #[signature("($type, /, *iterables)")]
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Self>> {
        let iterables = Tuple::from_slice(thread, args.for_new::<Self>(thread, class, 0..=usize::MAX)?);
        Chain::from_iterable(class, thread, iterables.as_value())
    }

    /// A chain of the iterables that one iterable gives, each asked for only when it is needed.
    #[classmethod]
    fn from_iterable(class: &Type, thread: &mut Thread, iterable: &Value) -> PyResult<Obj<Self>> {
        let iterables = Field::new(Some(ops::iter(thread, iterable)?));
        Ok(thread.make_as(class, Chain { iterables, current: Source::default() }))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        loop {
            if let Some(item) = self.current.next(thread)? {
                return Ok(Some(item));
            }
            self.current.close();
            thread.check_interrupts()?;
            let Some(iterables) = self.iterables.get() else { return Ok(None) };
            let next = advance(thread, &iterables);
            match next.and_then(|next| next.map(|next| self.current.open(thread, &next)).transpose()) {
                Ok(Some(())) => {}
                end => {
                    self.iterables.set(None);
                    return end.map(|_| None);
                }
            }
        }
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, item: &Value) -> PyResult {
        ops::generic_alias(thread, class, item)
    }
}

/// The results of calling a function with each item of an iterable as its arguments.
#[class(name = "itertools.starmap", subclassable)]
pub struct StarMap {
    function: Value,
    source: Value,
}

#[methods]
impl StarMap {
    #[signature("($type, function, iterable, /)")]
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Self>> {
        let given = args.for_new::<Self>(thread, class, 2..=2)?;
        let source = ops::iter(thread, &given[1])?;
        Ok(thread.make_as(class, StarMap { function: given[0].clone(), source }))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let Some(args) = advance(thread, &self.source)? else { return Ok(None) };
        let args = if args.class().is::<Tuple>() { args } else { ops::to_tuple(thread, &args)?.into() };
        let args = args.downcast::<Tuple>().map_or(&[][..], |args| args.items());
        ops::call_slice(thread, &self.function, args).map(Some)
    }
}

/// Tuples of one item from each iterable, until the longest ends. fillvalue stands in for those that have ended.
#[class(name = "itertools.zip_longest", subclassable)]
pub struct ZipLongest {
    /// Each is `None` once it is used up.
    sources: Vec<Field<Option<Value>>>,
    active: Cell<usize>,
    filler: Value,
}

impl ZipLongest {
    #[inline(always)]
    fn pull(&self, thread: &mut Thread, source: &Field<Option<Value>>) -> PyResult {
        let Some(iterator) = source.get().filter(|_| self.active.get() > 0) else { return Ok(self.filler.clone()) };
        Ok(advance(thread, &iterator).inspect_err(|_| self.active.set(0))?.unwrap_or_else(|| {
            self.active.update(|active| active.saturating_sub(source.take().is_some().into()));
            self.filler.clone()
        }))
    }
}

#[methods]
impl ZipLongest {
    #[signature("($type, /, *iterables, fillvalue=None)")]
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[rest] iterables: &[Value],
        #[default(Value::none())] fillvalue: &Value,
    ) -> PyResult<Obj<Self>> {
        let sources = iterables
            .iter()
            .map(|iterable| Ok(Field::new(Some(ops::iter(thread, iterable)?))))
            .collect::<PyResult<_>>()?;
        Ok(thread.make_as(class, ZipLongest { sources, active: Cell::new(iterables.len()), filler: fillvalue.clone() }))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        if let [first, second] = &*self.sources {
            let pair = (self.pull(thread, first)?, self.pull(thread, second)?);
            return Ok((self.active.get() > 0).then(|| thread.value(pair)));
        }
        let mut row = smallvec::SmallVec::<[Value; 6]>::new();
        for source in &self.sources {
            row.push(self.pull(thread, source)?);
        }
        Ok((self.active.get() > 0).then(|| Tuple::collect(thread, row.into_iter()).into()))
    }
}
