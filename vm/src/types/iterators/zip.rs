//! `zip` and `map`, which advance several iterators in step.

use super::{advance, advance_by, known_step};
use crate::native::NextFn;
use crate::prelude::*;
use std::cell::Cell;

type Row = smallvec::SmallVec<[Value; 6]>;

#[derive(Trace)]
struct Lockstep {
    iterators: Obj<Tuple>,
    /// Whether they must all end together.
    strict: Cell<bool>,
}

impl Lockstep {
    fn new(thread: &mut Thread, iterables: &[Value], strict: bool) -> PyResult<Lockstep> {
        if let [first, second] = iterables {
            let pair = [ops::iter(thread, first)?, ops::iter(thread, second)?];
            return Ok(Lockstep { iterators: Tuple::new(thread, pair), strict: Cell::new(strict) });
        }
        let mut iterators = Row::new();
        for iterable in iterables {
            iterators.push(ops::iter(thread, iterable)?);
        }
        Ok(Lockstep { iterators: Tuple::collect(thread, iterators.drain(..)), strict: Cell::new(strict) })
    }

    /// The next item of one iterator. `function` is for an error message.
    #[inline(always)]
    fn next_of(&self, thread: &mut Thread, position: usize, function: &str) -> PyResult<Option<Value>> {
        let Some(iterator) = self.iterators.get(position) else { return Ok(None) };
        match advance(thread, iterator)? {
            None if self.strict.get() => self.check_all_ended(thread, position, function).map(|()| None),
            item => Ok(item),
        }
    }

    #[inline(always)]
    fn next_row(&self, thread: &mut Thread, function: &str) -> PyResult<Option<Row>> {
        let mut row = Row::new();
        for position in 0..self.iterators.len().max(1) {
            let Some(item) = self.next_of(thread, position, function)? else { return Ok(None) };
            row.push(item);
        }
        Ok(Some(row))
    }

    #[cold]
    fn check_all_ended(&self, thread: &mut Thread, ended: usize, function: &str) -> PyResult<()> {
        let mismatch = |thread: &Thread, position: usize, how: &str| {
            let earlier = if position == 1 { " " } else { "s 1-" };
            raise!(
                thread,
                ValueError,
                "{function}() argument {} is {how} than argument{earlier}{position}",
                position + 1
            )
        };
        if ended > 0 {
            return Err(mismatch(thread, ended, "shorter"));
        }
        for (position, iterator) in self.iterators.iter().enumerate().skip(1) {
            if ops::next(thread, iterator)?.is_some() {
                return Err(mismatch(thread, position, "longer"));
            }
        }
        Ok(())
    }

    fn reduce(&self, thread: &Thread, class: &Type, function: Option<&Value>) -> Value {
        let args = Tuple::from_vec(thread, function.into_iter().chain(self.iterators.iter()).cloned().collect());
        if self.strict.get() { thread.value((class, args, true)) } else { thread.value((class, args)) }
    }
}

/// Tuples of one item from each iterable, until the shortest ends. If strict, all must end together.
///
/// ```text
/// >>> list(zip('xy', range(5)))
/// [('x', 0), ('y', 1)]
/// ```
#[class(name = "zip", subclassable)]
pub struct Zip(Lockstep);

impl Zip {
    /// How many items each tuple has.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.0.iterators.len()
    }

    /// The next two items, with no tuple around them. The width must be two.
    #[inline]
    pub fn next_pair(&self, thread: &mut Thread) -> PyResult<Option<(Value, Value)>> {
        let Some(first) = self.0.next_of(thread, 0, "zip")? else { return Ok(None) };
        Ok(self.0.next_of(thread, 1, "zip")?.map(|second| (first, second)))
    }
}

#[methods]
impl Zip {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[rest] iterables: &[Value],
        #[default(false)] strict: bool,
    ) -> PyResult<Obj<Self>> {
        Lockstep::new(thread, iterables, strict).map(|sources| thread.make_as(class, Zip(sources)))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        if self.width() == 2 {
            return Ok(self.next_pair(thread)?.map(|pair| thread.value(pair)));
        }
        Ok(self.0.next_row(thread, "zip")?.map(|mut row| Tuple::collect(thread, row.drain(..)).into()))
    }

    fn __reduce__(this: &Obj<Self>, thread: &mut Thread) -> Value {
        this.0.reduce(thread, this.as_value().class(), None)
    }

    fn __setstate__(&self, strict: bool) {
        self.0.strict.set(strict);
    }
}

/// The results of calling a function with one item from each iterable. If strict, all must end together.
#[class(name = "map", subclassable)]
pub struct Map {
    function: Value,
    sources: Lockstep,
    /// For the first iterator.
    #[untraced]
    step: Option<NextFn>,
}

impl Map {
    #[inline(never)]
    fn next_of_several(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        self.sources.next_row(thread, "map")?.map(|row| ops::call_slice(thread, &self.function, &row)).transpose()
    }
}

#[methods]
impl Map {
    #[signature("($type, function, iterable, /, *iterables, strict=False)")]
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[rest] args: &[Value],
        #[default(false)] strict: bool,
    ) -> PyResult<Obj<Self>> {
        let Some((function, iterables @ [_, ..])) = args.split_first() else {
            bail!(thread, TypeError, "map() must have at least two arguments.");
        };
        let sources = Lockstep::new(thread, iterables, strict)?;
        let step = known_step(thread, &sources.iterators[0]);
        Ok(thread.make_as(class, Map { function: function.clone(), sources, step }))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        if let [iterator] = self.sources.iterators.items() {
            let Some(item) = advance_by(thread, iterator, self.step)? else { return Ok(None) };
            return ops::call(thread, &self.function, [&item]).map(Some);
        }
        self.next_of_several(thread)
    }

    fn __reduce__(this: &Obj<Self>, thread: &mut Thread) -> Value {
        this.sources.reduce(thread, this.as_value().class(), Some(&this.function))
    }

    fn __setstate__(&self, strict: bool) {
        self.sources.strict.set(strict);
    }
}
