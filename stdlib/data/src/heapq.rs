//! `_heapq`: binary heaps in lists. Items only ever swap places, so a failed comparison loses none.

use pyvm_vm::prelude::*;
use pyvm_vm::types::list::{is_less, plain_less};

pub static MODULE: NativeModule = NativeModule {
    name: "_heapq",
    doc: "Priority queues kept in lists.",
    functions: &[Functions::functions],
    ..NativeModule::EMPTY
};

/// A list seen as a heap with its smallest item on top, or if `MAX` its largest.
struct Heap<'a, const MAX: bool>(&'a List);

impl<const MAX: bool> Heap<'_, MAX> {
    /// Whether the item at `upper` belongs above the one at `lower`. The length is the same afterwards.
    #[inline(always)]
    fn precedes(&self, thread: &mut Thread, upper: usize, lower: usize) -> PyResult<bool> {
        let items = self.0.items(thread);
        let (len, lhs, rhs) =
            (items.len(), &items[if MAX { lower } else { upper }], &items[if MAX { upper } else { lower }]);
        if let Some(answer) = plain_less(lhs, rhs) {
            return Ok(answer);
        }
        let answer = is_less(thread, &lhs.clone(), &rhs.clone())?;
        if self.0.items(thread).len() != len {
            bail!(thread, RuntimeError, "list changed size during iteration");
        }
        Ok(answer)
    }

    /// Moves the item at `place` up to where it belongs, but no higher than `top`.
    fn lift(&self, thread: &mut Thread, top: usize, mut place: usize) -> PyResult<()> {
        while place > top && self.precedes(thread, place, (place - 1) / 2)? {
            self.0.items_mut(thread).swap(place, (place - 1) / 2);
            place = (place - 1) / 2;
        }
        Ok(())
    }

    /// Moves the item at `top` down to where it belongs. That is usually near a leaf, so it goes there first.
    fn sink(&self, thread: &mut Thread, top: usize) -> PyResult<()> {
        let (len, mut place) = (self.0.items(thread).len(), top);
        while place < len / 2 {
            let left = 2 * place + 1;
            let child = left + usize::from(left + 1 < len && !self.precedes(thread, left, left + 1)?);
            self.0.items_mut(thread).swap(place, child);
            place = child;
        }
        self.lift(thread, top, place)
    }

    fn push(&self, thread: &mut Thread, item: Value) -> PyResult<()> {
        self.0.push(thread, item);
        self.lift(thread, 0, self.0.items(thread).len() - 1)
    }

    fn pop(&self, thread: &mut Thread) -> PyResult {
        let last = self.0.edit(thread).pop();
        match last {
            Some(last) if self.0.items(thread).is_empty() => Ok(last),
            last => self.replace(thread, last.unwrap_or_default()),
        }
    }

    fn replace(&self, thread: &mut Thread, item: Value) -> PyResult {
        let Some(top) = self.0.items_mut(thread).first_mut() else { bail!(thread, IndexError, "index out of range") };
        let top = std::mem::replace(top, item);
        self.sink(thread, 0).map(|()| top)
    }

    fn push_pop(&self, thread: &mut Thread, item: Value) -> PyResult {
        let Some(top) = self.0.items(thread).first().cloned() else { return Ok(item) };
        let top_is_first = if MAX { is_less(thread, &item, &top)? } else { is_less(thread, &top, &item)? };
        if top_is_first { self.replace(thread, item) } else { Ok(item) }
    }

    fn arrange(&self, thread: &mut Thread) -> PyResult<()> {
        (0..self.0.items(thread).len() / 2).rev().try_for_each(|place| self.sink(thread, place))
    }
}

struct Functions;

macro_rules! heaps {
    ($(max = $max:literal: $push:ident $pop:ident $replace:ident $push_pop:ident $arrange:ident;)+) => {
        #[functions("_heapq")]
        impl Functions {$(
            /// Add an item to the heap.
            fn $push(thread: &mut Thread, heap: &List, item: Value) -> PyResult<()> {
                Heap::<$max>(heap).push(thread, item)
            }

            /// Take the top item off the heap, and return it.
            fn $pop(thread: &mut Thread, heap: &List) -> PyResult {
                Heap::<$max>(heap).pop(thread)
            }

            /// Take the top item off the heap, then add item, and return the one taken.
            fn $replace(thread: &mut Thread, heap: &List, item: Value) -> PyResult {
                Heap::<$max>(heap).replace(thread, item)
            }

            /// Add item, then take the top item off the heap and return it.
            fn $push_pop(thread: &mut Thread, heap: &List, item: Value) -> PyResult {
                Heap::<$max>(heap).push_pop(thread, item)
            }

            /// Rearrange a list into a heap, in linear time.
            fn $arrange(thread: &mut Thread, heap: &List) -> PyResult<()> {
                Heap::<$max>(heap).arrange(thread)
            }
        )+}
    };
}

heaps! {
    max = false: heappush heappop heapreplace heappushpop heapify;
    max = true: heappush_max heappop_max heapreplace_max heappushpop_max heapify_max;
}
