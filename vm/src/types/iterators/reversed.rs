//! `reversed`.

use crate::prelude::*;
use crate::types::sequence::is_sequence;
use std::cell::Cell;

/// The items of a sequence, from the last to the first.
#[class(name = "reversed", subclassable)]
pub struct Reversed {
    /// `None` once it is used up.
    sequence: Field<Option<Value>>,
    remaining: Cell<usize>,
}

#[methods]
impl Reversed {
    #[signature("($type, sequence, /)")]
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult {
        let sequence = &args.for_new::<Self>(thread, class, 1..=1)?[0];
        match sequence.class().lookup(thread, name!(thread, "__reversed__")) {
            Some(method) if !method.is_none() => ops::call_bound(thread, &method, sequence, []),
            None if is_sequence(thread, sequence) => {
                let remaining = Cell::new(ops::len(thread, sequence)?);
                Ok(thread.make_as(class, Reversed { sequence: Field::new(Some(sequence.clone())), remaining }).into())
            }
            _ => bail!(thread, TypeError, "'{}' object is not reversible", sequence.class()),
        }
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let item = match (self.sequence.get(), self.remaining.get().checked_sub(1)) {
            (Some(sequence), Some(position)) => {
                self.remaining.set(position);
                match sequence.exact::<Tuple>() {
                    Some(tuple) => Ok(tuple.get(position).cloned()),
                    None => ops::get_item(thread, &sequence, &thread.value(position)).catch::<exc::IndexError>(thread),
                }
            }
            _ => Ok(None),
        };
        if !matches!(item, Ok(Some(_))) {
            self.sequence.set(None);
        }
        item
    }

    fn __length_hint__(&self, thread: &mut Thread) -> PyResult<usize> {
        let len = self.sequence.get().map_or(Ok(0), |sequence| ops::len(thread, &sequence))?;
        Ok(if len < self.remaining.get() { 0 } else { self.remaining.get() })
    }

    fn __reduce__(this: &Obj<Self>, thread: &mut Thread) -> Value {
        let class = this.as_value().class();
        match this.sequence.get() {
            Some(sequence) => thread.value((class, (sequence,), this.remaining.get() as isize - 1)),
            None => thread.value((class, (Tuple::empty(),))),
        }
    }

    fn __setstate__(&self, thread: &mut Thread, position: isize) -> PyResult<()> {
        if let Some(sequence) = self.sequence.get() {
            self.remaining.set(1usize.saturating_add_signed(position).min(ops::len(thread, &sequence)?));
        }
        Ok(())
    }
}
