//! The iterators that pass on some of another's items.

use super::source::Source;
use pyvm_vm::prelude::*;
use pyvm_vm::types::iterators::{Filter, advance};
use std::cell::Cell;

/// The items of data whose counterparts in selectors are true.
#[class(name = "itertools.compress", subclassable)]
pub struct Compress {
    data: Value,
    selectors: Value,
}

#[methods]
impl Compress {
    fn __new__(class: &Type, thread: &mut Thread, #[named] data: &Value, selectors: &Value) -> PyResult<Obj<Self>> {
        let (data, selectors) = (ops::iter(thread, data)?, ops::iter(thread, selectors)?);
        Ok(thread.make_as(class, Compress { data, selectors }))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        while let Some(item) = advance(thread, &self.data)?
            && let Some(selector) = advance(thread, &self.selectors)?
        {
            if ops::is_true(thread, &selector)? {
                return Ok(Some(item));
            }
            thread.check_interrupts()?;
        }
        Ok(None)
    }
}

/// The items for which a function gives a false result. With None, those that are false themselves.
#[class(name = "itertools.filterfalse", subclassable)]
pub struct FilterFalse(Filter);

#[methods]
impl FilterFalse {
    #[signature("($type, function, iterable, /)")]
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Self>> {
        let given = args.for_new::<Self>(thread, class, 2..=2)?;
        Filter::new(thread, &given[0], &given[1]).map(|filter| thread.make_as(class, FilterFalse(filter)))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        self.0.next_where(thread, false)
    }
}

/// An iterator, and a predicate that holds for its items until it first fails.
#[derive(Trace)]
struct Streak {
    predicate: Value,
    source: Value,
    is_over: Cell<bool>,
}

impl Streak {
    fn new(thread: &mut Thread, given: &[Value]) -> PyResult<Streak> {
        Ok(Streak { predicate: given[0].clone(), source: ops::iter(thread, &given[1])?, is_over: Cell::new(false) })
    }

    fn includes(&self, thread: &mut Thread, item: &Value) -> PyResult<bool> {
        if !self.is_over.get() {
            let verdict = ops::call(thread, &self.predicate, [item])?;
            self.is_over.set(!ops::is_true(thread, &verdict)?);
        }
        Ok(!self.is_over.get())
    }
}

/// The items from the first one for which the predicate is false.
#[class(name = "itertools.dropwhile", subclassable)]
pub struct DropWhile(Streak);

#[methods]
impl DropWhile {
    #[signature("($type, predicate, iterable, /)")]
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Self>> {
        Streak::new(thread, args.for_new::<Self>(thread, class, 2..=2)?)
            .map(|streak| thread.make_as(class, Self(streak)))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        while let Some(item) = advance(thread, &self.0.source)? {
            if !self.0.includes(thread, &item)? {
                return Ok(Some(item));
            }
            thread.check_interrupts()?;
        }
        Ok(None)
    }
}

/// The items before the first one for which the predicate is false.
#[class(name = "itertools.takewhile", subclassable)]
pub struct TakeWhile(Streak);

#[methods]
impl TakeWhile {
    #[signature("($type, predicate, iterable, /)")]
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Self>> {
        Streak::new(thread, args.for_new::<Self>(thread, class, 2..=2)?)
            .map(|streak| thread.make_as(class, Self(streak)))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        if !self.0.is_over.get()
            && let Some(item) = advance(thread, &self.0.source)?
            && self.0.includes(thread, &item)?
        {
            return Ok(Some(item));
        }
        Ok(None)
    }
}

/// islice(iterable, stop) or islice(iterable, start, stop[, step]): the items that such a slice would select.
#[class(name = "itertools.islice", subclassable)]
pub struct Slice {
    source: Source,
    consumed: Cell<usize>,
    /// The position of the next item to give, which is at most `stop` once one has been given.
    wanted: Cell<usize>,
    stop: usize,
    step: usize,
}

impl Slice {
    #[inline(always)]
    fn take(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        while self.consumed.get() < self.wanted.get() {
            if self.source.next(thread)?.is_none() {
                return Ok(None);
            }
            self.consumed.update(|count| count + 1);
            thread.check_interrupts()?;
        }
        if self.consumed.get() >= self.stop {
            return Ok(None);
        }
        let item = self.source.next(thread)?;
        self.consumed.update(|count| count + 1);
        self.wanted.update(|wanted| wanted.saturating_add(self.step).min(self.stop));
        Ok(item)
    }
}

#[methods]
impl Slice {
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Self>> {
        let given = args.for_new::<Self>(thread, class, 2..=4)?;
        let mut number = |index: usize, default: usize, least: isize, complaint: &str| {
            let Some(value) = given.get(index).filter(|value| !value.is_none()) else { return Ok(default) };
            match value.to::<isize>(thread).catch::<exc::Exception>(thread)? {
                Some(number) if number >= least => Ok(number as usize),
                _ => bail!(thread, ValueError, "{complaint}"),
            }
        };
        let (start, stop) = if given.len() == 2 { (2, 1) } else { (1, 2) };
        let stop = number(
            stop,
            usize::MAX,
            0,
            "Stop argument for islice() must be None or an integer: 0 <= x <= sys.maxsize.",
        )?;
        let start = number(start, 0, 0, "Indices for islice() must be None or an integer: 0 <= x <= sys.maxsize.")?;
        let step = number(3, 1, 1, "Step for islice() must be a positive integer or None.")?;
        let source = Source::over(thread, &given[0])?;
        Ok(thread.make_as(class, Slice { source, consumed: Cell::new(0), wanted: Cell::new(start), stop, step }))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let item = self.take(thread);
        if !matches!(item, Ok(Some(_))) {
            self.source.close();
        }
        item
    }
}
