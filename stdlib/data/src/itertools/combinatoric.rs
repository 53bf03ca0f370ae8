//! The iterators over selections and arrangements. Each steps a list of positions through lexicographic order.

use pyvm_vm::prelude::*;

#[derive(Trace)]
struct Odometer {
    positions: Vec<usize>,
    has_started: bool,
    has_ended: bool,
}

impl Odometer {
    /// Starts at `len` positions, which `first` gives. Unless `is_possible`, there is nothing to step through.
    fn new(thread: &Thread, len: usize, is_possible: bool, first: fn(usize) -> usize) -> PyResult<Guarded<Odometer>> {
        thread.check_size(len, 2 * size_of::<usize>())?;
        let positions = (0..if is_possible { len } else { 0 }).map(first).collect();
        Ok(Guarded::new(Odometer { positions, has_started: false, has_ended: !is_possible }))
    }

    /// Moves on by `step`, which gives `None` at the end, and makes a tuple of at most `len` items, each found by
    /// its place and position.
    #[inline]
    fn next<'a>(
        this: &Guarded<Odometer>,
        thread: &mut Thread,
        len: usize,
        step: impl FnOnce(&mut [usize]) -> Option<()>,
        item: impl Fn(usize, usize) -> &'a Value,
    ) -> Option<Value> {
        let odometer = this.edit(thread);
        odometer.has_ended = odometer.has_ended
            || std::mem::replace(&mut odometer.has_started, true) && step(&mut odometer.positions).is_none();
        if odometer.has_ended {
            return None;
        }
        let positions = &this.get(thread).positions;
        let at = |place: usize| item(place, positions[place]).clone();
        Some(match positions.len().min(len) {
            2 => Tuple::new(thread, [at(0), at(1)]).into(),
            3 => Tuple::new(thread, [at(0), at(1), at(2)]).into(),
            len => Tuple::collect(thread, (0..len).map(at)).into(),
        })
    }
}

fn selection_len(thread: &Thread, len: isize) -> PyResult<usize> {
    usize::try_from(len).map_err(|_| raise!(thread, ValueError, "r must be non-negative"))
}

/// Every tuple of one item from each iterable, in the order of nested loops.
#[class(name = "itertools.product", subclassable)]
pub struct Product {
    pools: Vec<Obj<Tuple>>,
    odometer: Guarded<Odometer>,
}

#[methods]
impl Product {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[rest] iterables: &[Value],
        #[default(1)] repeat: isize,
    ) -> PyResult<Obj<Self>> {
        let repeat =
            usize::try_from(repeat).map_err(|_| raise!(thread, ValueError, "repeat argument cannot be negative"))?;
        let Some(len) = iterables.len().checked_mul(repeat).filter(|&len| len <= isize::MAX as usize / 8) else {
            bail!(thread, OverflowError, "repeat argument too large");
        };
        let pools: Vec<_> =
            iterables.iter().take(len).map(|iterable| ops::to_tuple(thread, iterable)).collect::<PyResult<_>>()?;
        let odometer = Odometer::new(thread, len, pools.iter().all(|pool| !pool.is_empty()), |_| 0)?;
        Ok(thread.make_as(class, Product { pools: pools.into_iter().cycle().take(len).collect(), odometer }))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let step = |positions: &mut [usize]| {
            positions.iter_mut().zip(&self.pools).rev().find_map(|(position, pool)| {
                *position = if *position + 1 < pool.len() { *position + 1 } else { 0 };
                (*position != 0).then_some(())
            })
        };
        Ok(Odometer::next(&self.odometer, thread, usize::MAX, step, |place, position| &self.pools[place][position]))
    }
}

/// Every choice of r items, each in the order of the iterable.
#[class(name = "itertools.combinations", subclassable)]
pub struct Combinations {
    pool: Obj<Tuple>,
    odometer: Guarded<Odometer>,
}

#[methods]
impl Combinations {
    fn __new__(class: &Type, thread: &mut Thread, #[named] iterable: &Value, r: isize) -> PyResult<Obj<Self>> {
        let (pool, len) = (ops::to_tuple(thread, iterable)?, selection_len(thread, r)?);
        let odometer = Odometer::new(thread, len, len <= pool.len(), |place| place)?;
        Ok(thread.make_as(class, Self { pool, odometer }))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let step = |positions: &mut [usize]| {
            let spare = self.pool.len() - positions.len();
            let place = (0..positions.len()).rfind(|&place| positions[place] < place + spare)?;
            let first = positions[place] + 1;
            positions[place..].iter_mut().zip(first..).for_each(|(position, next)| *position = next);
            Some(())
        };
        Ok(Odometer::next(&self.odometer, thread, usize::MAX, step, |_, position| &self.pool[position]))
    }
}

/// Every choice of r items in which one may be chosen several times.
#[class(name = "itertools.combinations_with_replacement", subclassable)]
pub struct CombinationsWithReplacement {
    pool: Obj<Tuple>,
    odometer: Guarded<Odometer>,
}

#[methods]
impl CombinationsWithReplacement {
    fn __new__(class: &Type, thread: &mut Thread, #[named] iterable: &Value, r: isize) -> PyResult<Obj<Self>> {
        let (pool, len) = (ops::to_tuple(thread, iterable)?, selection_len(thread, r)?);
        let odometer = Odometer::new(thread, len, len == 0 || !pool.is_empty(), |_| 0)?;
        Ok(thread.make_as(class, Self { pool, odometer }))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let step = |positions: &mut [usize]| {
            let place = positions.iter().rposition(|position| position + 1 < self.pool.len())?;
            let next = positions[place] + 1;
            positions[place..].fill(next);
            Some(())
        };
        Ok(Odometer::next(&self.odometer, thread, usize::MAX, step, |_, position| &self.pool[position]))
    }
}

/// Every arrangement of r items, or of all of them.
#[class(name = "itertools.permutations", subclassable)]
pub struct Permutations {
    pool: Obj<Tuple>,
    len: usize,
    /// Every position. Those after the first `len` are in ascending order.
    odometer: Guarded<Odometer>,
}

#[methods]
impl Permutations {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named] iterable: &Value,
        #[default(None)] r: Option<&Value>,
    ) -> PyResult<Obj<Self>> {
        let pool = ops::to_tuple(thread, iterable)?;
        let len = match r {
            None => pool.len(),
            Some(len) if len.as_int().is_some() => len.to(thread).and_then(|len| selection_len(thread, len))?,
            Some(_) => bail!(thread, TypeError, "Expected int as r"),
        };
        let odometer = Odometer::new(thread, pool.len(), len <= pool.len(), |place| place)?;
        Ok(thread.make_as(class, Self { pool, len, odometer }))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let step = |positions: &mut [usize]| {
            let (chosen, unused) = positions.split_at_mut(self.len);
            let last = chosen.last_mut()?;
            if let Some(larger) = unused.get_mut(unused.partition_point(|position| position < last)) {
                std::mem::swap(last, larger);
                return Some(());
            }
            unused.reverse();
            let pivot = positions.windows(2).rposition(|pair| pair[0] < pair[1])?;
            positions.swap(pivot, positions.iter().rposition(|&position| position > positions[pivot])?);
            positions[pivot + 1..].reverse();
            Some(())
        };
        Ok(Odometer::next(&self.odometer, thread, self.len, step, |_, position| &self.pool[position]))
    }
}
