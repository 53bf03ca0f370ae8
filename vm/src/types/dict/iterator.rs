//! The iterators of `dict` and its views.

use crate::prelude::*;
use crate::types::iterators::reduce_iterator;
use std::cell::Cell;

/// A place in a dict, which notices when the dict changes size.
#[derive(Trace)]
struct Cursor {
    /// `None` once it is used up.
    dict: Guarded<Option<Obj<Dict>>>,
    /// The next entry going forwards, and one past it going backwards.
    position: Cell<usize>,
    expected_len: Cell<usize>,
    remaining: Cell<usize>,
}

impl Cursor {
    #[inline]
    fn new(thread: &mut Thread, dict: Obj<Dict>, backwards: bool) -> Cursor {
        let table = dict.table.edit(thread);
        let position = Cell::new(if backwards { table.entries().len() } else { table.first_position() });
        let len = Cell::new(table.len());
        Cursor { dict: Guarded::new(Some(dict)), position, expected_len: len.clone(), remaining: len }
    }

    #[inline(always)]
    fn advance<T>(
        &self,
        thread: &mut Thread,
        backwards: bool,
        pick: impl FnOnce(&Value, &Value) -> T,
    ) -> PyResult<Option<T>> {
        let Some(dict) = self.dict.get(thread) else { return Ok(None) };
        let (table, mut position) = (dict.table.get(thread), self.position.get());
        if table.len() != self.expected_len.get() {
            self.expected_len.set(usize::MAX);
            bail!(thread, RuntimeError, "dictionary changed size during iteration");
        }
        let entry = if backwards {
            table.entries().get(..position).unwrap_or_default().iter().enumerate().rev().find_map(|(place, entry)| {
                position = place;
                Some((entry.key.as_ref()?, &entry.value))
            })
        } else {
            table.next_entry(&mut position)
        };
        match (entry, self.remaining.get().checked_sub(1)) {
            (Some((key, value)), Some(remaining)) => {
                self.position.set(position);
                self.remaining.set(remaining);
                Ok(Some(pick(key, value)))
            }
            (entry, _) => self.finish(entry.is_some(), thread).map(|()| None),
        }
    }

    /// The next key and value going forwards. Makes no call, and where there is more to do it changes nothing.
    #[inline(always)]
    fn step<'a>(&'a self, thread: &'a Thread) -> Option<(&'a Value, &'a Value)> {
        let table = self.dict.get(thread).as_ref()?.table.get(thread);
        let entry = table.entries().get(self.position.get()).filter(|_| table.len() == self.expected_len.get())?;
        let key = entry.key.as_ref()?;
        self.remaining.set(self.remaining.get().checked_sub(1)?);
        self.position.update(|position| position + 1);
        Some((key, &entry.value))
    }

    #[inline(never)]
    fn finish(&self, has_surplus: bool, thread: &mut Thread) -> PyResult<()> {
        *self.dict.edit(thread) = None;
        if has_surplus {
            bail!(thread, RuntimeError, "dictionary keys changed during iteration");
        }
        Ok(())
    }

    fn length_hint(&self, thread: &Thread) -> usize {
        let is_valid = self.dict.get(thread).as_ref().is_some_and(|dict| dict.len(thread) == self.expected_len.get());
        if is_valid { self.remaining.get() } else { 0 }
    }

    fn fork(&self, thread: &Thread) -> Cursor {
        let Cursor { dict, position, expected_len, remaining } = self;
        let dict = Guarded::new(dict.get(thread).clone());
        Cursor { dict, position: position.clone(), expected_len: expected_len.clone(), remaining: remaining.clone() }
    }
}

macro_rules! iterators {
    ($($class:ident($name:literal, backwards = $backwards:literal) $pick:expr;)+) => {$(
        #[class(name = $name)]
        pub struct $class(Cursor);

        impl $class {
            #[inline]
            pub fn over(thread: &mut Thread, dict: Obj<Dict>) -> Obj<Self> {
                let cursor = Cursor::new(thread, dict, $backwards);
                thread.make($class(cursor))
            }

            /// The next key and value, where that takes no call.
            #[inline(always)]
            #[allow(dead_code)]
            pub(crate) fn step<'a>(&'a self, thread: &'a Thread) -> Option<(&'a Value, &'a Value)> {
                if $backwards { None } else { self.0.step(thread) }
            }
        }

        #[methods]
        impl $class {
            #[next]
            fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
                Ok(self.0.advance(thread, $backwards, $pick)?.map(|item| thread.value(item)))
            }

            fn __length_hint__(&self, thread: &mut Thread) -> usize {
                self.0.length_hint(thread)
            }

            fn __reduce__(&self, thread: &mut Thread) -> PyResult {
                let rest = thread.make($class(self.0.fork(thread)));
                let rest = ops::collect(thread, rest.as_value())?;
                reduce_iterator(thread, "iter", |thread| (thread.value(rest), None))
            }
        }
    )+};
}

iterators! {
    DictKeyIterator("dict_keyiterator", backwards = false) |key, _| key.clone();
    DictValueIterator("dict_valueiterator", backwards = false) |_, value| value.clone();
    DictItemIterator("dict_itemiterator", backwards = false) |key, value| (key.clone(), value.clone());
    ReverseKeyIterator("dict_reversekeyiterator", backwards = true) |key, _| key.clone();
    ReverseValueIterator("dict_reversevalueiterator", backwards = true) |_, value| value.clone();
    ReverseItemIterator("dict_reverseitemiterator", backwards = true) |key, value| (key.clone(), value.clone());
}

impl DictItemIterator {
    /// The next key and value, with no tuple around them.
    #[inline]
    pub fn next_pair(&self, thread: &mut Thread) -> PyResult<Option<(Value, Value)>> {
        self.0.advance(thread, false, |key, value| (key.clone(), value.clone()))
    }
}
