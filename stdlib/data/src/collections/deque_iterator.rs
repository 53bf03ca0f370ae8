//! The iterators of `deque`.

use super::deque::Deque;
use pyvm_vm::prelude::*;
use pyvm_vm::types::sequence::Sequence;
use std::cell::Cell;

#[derive(Trace)]
struct Cursor {
    deque: Obj<Deque>,
    /// The deque's count of changes when the iteration began.
    changes: u64,
    remaining: Cell<usize>,
}

macro_rules! iterators {
    ($($class:ident($name:literal) |$len:pat_param, $remaining:ident| $position:expr;)+) => {$(
        #[class(name = $name)]
        pub struct $class(Cursor);

        #[methods]
        impl $class {
            pub fn __new__(_class: &Type, thread: &mut Thread, deque: Obj<Deque>, #[default(0)] index: isize) -> Obj<Self> {
                let remaining = Cell::new(deque.length(thread).saturating_sub(index.max(0) as usize));
                thread.make(Self(Cursor { changes: deque.changes.get(), deque, remaining }))
            }

            #[next]
            fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
                let Cursor { deque, changes, remaining } = &self.0;
                if deque.changes.get() != *changes {
                    remaining.set(0);
                    bail!(thread, RuntimeError, "deque mutated during iteration");
                }
                let ($len, $remaining @ 1..) = (deque.length(thread), remaining.get()) else { return Ok(None) };
                remaining.set($remaining - 1);
                Ok(deque.at(thread, $position).cloned())
            }

            fn __length_hint__(&self) -> usize {
                self.0.remaining.get()
            }

            fn __reduce__(&self, thread: &mut Thread) -> Value {
                let Cursor { deque, remaining, .. } = &self.0;
                thread.value((Self::class(), (deque, deque.length(thread).saturating_sub(remaining.get()))))
            }
        }
    )+};
}

iterators! {
    DequeIterator("collections._deque_iterator") |len, remaining| len - remaining;
    DequeReverseIterator("collections._deque_reverse_iterator") |_, remaining| remaining - 1;
}
