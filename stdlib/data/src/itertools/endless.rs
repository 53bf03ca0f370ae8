//! The iterators that need never end.

use crate::call_text::call_text;
use pyvm_text::TextBuf;
use pyvm_vm::prelude::*;
use pyvm_vm::types::{Complex, iterators::advance};
use std::cell::Cell;

/// The numbers start, start + step, start + 2 * step, and so on.
#[class(name = "itertools.count", subclassable)]
pub struct Count {
    next: Field<Value>,
    step: Value,
}

#[methods]
impl Count {
    #[signature("($type, /, start=0, step=1)")]
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named]
        #[default(Value::from_i32(0))]
        start: Value,
        #[default(Value::from_i32(1))] step: Value,
    ) -> PyResult<Obj<Self>> {
        let is_number = |value: &Value| {
            Float::is_convertible(thread, value)
                || value.class().has_special(thread, Special::Int)
                || value.is_instance::<Complex>()
        };
        if !is_number(&start) || !is_number(&step) {
            bail!(thread, TypeError, "a number is required");
        }
        let start = start.as_bool().map_or(start, |truth| Value::from_i32(truth.into()));
        Ok(thread.make_as(class, Count { next: Field::new(start), step }))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let item = self.next.get();
        self.next.set(match (item.as_small_int(), self.step.as_small_int()) {
            (Some(item), Some(step)) => thread.value(item + step),
            _ => ops::binary(thread, BinaryOp::Add, &item, &self.step)?,
        });
        Ok(Some(item))
    }

    fn __repr__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<TextBuf> {
        let shown = if this.step.as_int().is_some_and(|step| step.saturate() == 1) { 1 } else { 2 };
        call_text(
            thread,
            &this.as_value().class().name(thread).to_string(),
            &[this.next.get(), this.step.clone()][..shown],
            &[],
        )
    }
}

/// The items of an iterable, over and over.
#[class(name = "itertools.cycle", subclassable)]
pub struct Cycle {
    /// `None` after the first round.
    source: Field<Option<Value>>,
    saved: Guarded<Vec<Value>>,
    position: Cell<usize>,
}

#[methods]
impl Cycle {
    #[signature("($type, iterable, /)")]
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Self>> {
        let source = ops::iter(thread, &args.for_new::<Self>(thread, class, 1..=1)?[0])?;
        Ok(thread.make_as(
            class,
            Cycle { source: Field::new(Some(source)), saved: Guarded::default(), position: Cell::new(0) },
        ))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        if let Some(source) = self.source.get() {
            if let Some(item) = advance(thread, &source)? {
                self.saved.edit(thread).push(item.clone());
                return Ok(Some(item));
            }
            self.source.set(None);
        }
        let (saved, position) = (self.saved.get(thread), self.position.get());
        self.position.set(if position + 1 < saved.len() { position + 1 } else { 0 });
        Ok(saved.get(position).cloned())
    }
}

/// The same object so many times, or for ever.
#[class(name = "itertools.repeat", subclassable)]
pub struct Repeat {
    object: Value,
    remaining: Cell<Option<usize>>,
}

#[methods]
impl Repeat {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named] object: Value,
        #[optional] times: Option<isize>,
    ) -> Obj<Self> {
        thread.make_as(class, Repeat { object, remaining: Cell::new(times.map(|times| times.max(0) as usize)) })
    }

    #[next]
    fn next(&self) -> PyResult<Option<Value>> {
        let remaining = self.remaining.get();
        self.remaining.set(remaining.map(|remaining| remaining.saturating_sub(1)));
        Ok((remaining != Some(0)).then(|| self.object.clone()))
    }

    fn __length_hint__(&self, thread: &mut Thread) -> PyResult<usize> {
        self.remaining.get().ok_or_else(|| raise!(thread, TypeError, "len() of unsized object"))
    }

    fn __repr__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<TextBuf> {
        let args: Vec<_> =
            [this.object.clone()].into_iter().chain(this.remaining.get().map(|times| thread.value(times))).collect();
        call_text(thread, &this.as_value().class().name(thread).to_string(), &args, &[])
    }
}
