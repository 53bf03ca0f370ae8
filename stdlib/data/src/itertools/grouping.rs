//! The iterators that gather neighbouring items.

use pyvm_vm::prelude::*;
use pyvm_vm::types::iterators::advance;
use std::cell::Cell;

/// Tuples of n items at a time. The last may be shorter, which is an error if strict.
///
/// ```text
/// >>> list(batched(range(5), 2))
/// [(0, 1), (2, 3), (4,)]
/// ```
#[class(name = "itertools.batched", subclassable)]
pub struct Batched {
    /// `None` once it is used up.
    source: Field<Option<Value>>,
    size: usize,
    strict: bool,
}

#[methods]
impl Batched {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named] iterable: &Value,
        n: isize,
        #[keyword]
        #[default(false)]
        strict: bool,
    ) -> PyResult<Obj<Self>> {
        if n < 1 {
            bail!(thread, ValueError, "n must be at least one");
        }
        let source = Field::new(Some(ops::iter(thread, iterable)?));
        Ok(thread.make_as(class, Batched { source, size: n as usize, strict }))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let Some(source) = self.source.get() else { return Ok(None) };
        thread.check_size(self.size, size_of::<Value>())?;
        let mut batch = Vec::with_capacity(self.size.min(1024));
        while batch.len() < self.size
            && let Some(item) = advance(thread, &source).inspect_err(|_| self.source.set(None))?
        {
            batch.push(item);
        }
        if batch.is_empty() {
            return Ok(self.source.take().and(None));
        }
        if self.strict && batch.len() < self.size {
            self.source.set(None);
            bail!(thread, ValueError, "batched(): incomplete batch");
        }
        Ok(Some(Tuple::from_vec(thread, batch).into()))
    }
}

/// Each item paired with the one after it.
#[class(name = "itertools.pairwise", subclassable)]
pub struct Pairwise {
    /// `None` once it is used up.
    source: Field<Option<Value>>,
    previous: Field<Option<Value>>,
}

impl Pairwise {
    #[inline(always)]
    fn pull(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let item = match self.source.get() {
            Some(source) => advance(thread, &source),
            None => Ok(None),
        };
        self.previous.set(item.as_ref().ok().cloned().flatten());
        if !self.previous.is_some() {
            self.source.set(None);
        }
        item
    }
}

#[methods]
impl Pairwise {
    #[signature("($type, iterable, /)")]
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Self>> {
        let source = ops::iter(thread, &args.for_new::<Self>(thread, class, 1..=1)?[0])?;
        Ok(thread.make_as(class, Pairwise { source: Field::new(Some(source)), previous: Field::default() }))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let first = if self.previous.is_some() { self.previous.get() } else { self.pull(thread)? };
        let (Some(first), Some(second)) = (first, self.pull(thread)?) else { return Ok(None) };
        Ok(Some(Tuple::new(thread, [first, second]).into()))
    }
}

/// For each run of items with equal keys, the key and an iterator over the run.
#[class(name = "itertools.groupby", subclassable)]
pub struct GroupBy {
    source: Value,
    key_function: Option<Value>,
    /// The key of the latest group.
    group_key: Field<Option<Value>>,
    /// How many times it was asked for a group. Only the latest group can be advanced.
    generation: Cell<u64>,
    /// The item that was read ahead, if any, and its key.
    item: Field<Option<Value>>,
    key: Field<Option<Value>>,
}

impl GroupBy {
    /// The key of the next item, which is read if need be.
    fn peek_key(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        if self.key.is_some() { Ok(self.key.get()) } else { self.read_ahead(thread) }
    }

    fn read_ahead(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let Some(item) = advance(thread, &self.source)? else { return Ok(None) };
        let key = match &self.key_function {
            Some(function) => ops::call(thread, function, [&item])?,
            None => item.clone(),
        };
        self.key.set(Some(key.clone()));
        self.item.set(Some(item));
        Ok(Some(key))
    }
}

#[methods]
impl GroupBy {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named] iterable: &Value,
        #[default(None)] key: Option<Value>,
    ) -> PyResult<Obj<Self>> {
        let (source, key_function) = (ops::iter(thread, iterable)?, key);
        let (group_key, generation, item, key) = Default::default();
        Ok(thread.make_as(class, GroupBy { source, key_function, group_key, generation, item, key }))
    }

    #[next]
    fn next(this: &Obj<Self>, thread: &mut Thread) -> PyResult<Option<Value>> {
        this.generation.update(|generation| generation + 1);
        let mut upcoming = this.peek_key(thread)?;
        while let (Some(key), Some(group_key)) = (&upcoming, this.group_key.get())
            && ops::equal(thread, &group_key, key)?
        {
            thread.check_interrupts()?;
            upcoming = this.read_ahead(thread)?;
        }
        Ok(upcoming.map(|key| {
            this.group_key.set(Some(key.clone()));
            let group = Grouper { parent: this.clone(), key: key.clone(), generation: this.generation.get() };
            thread.value((key, thread.make(group)))
        }))
    }
}

#[class(name = "itertools._grouper")]
pub struct Grouper {
    parent: Obj<GroupBy>,
    key: Value,
    generation: u64,
}

#[methods]
impl Grouper {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        if self.parent.generation.get() == self.generation
            && let Some(key) = self.parent.peek_key(thread)?
            && ops::equal(thread, &self.key, &key)?
        {
            self.parent.key.set(None);
            return Ok(self.parent.item.take());
        }
        Ok(None)
    }
}
