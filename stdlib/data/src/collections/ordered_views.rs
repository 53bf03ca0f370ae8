//! The views and the iterator of an `OrderedDict`.

use pyvm_vm::prelude::*;
use pyvm_vm::types::dict::{DictItems, DictKeys, DictValues};
use pyvm_vm::types::iterators::reduce_iterator;
use std::cell::Cell;

/// What adding, removing or moving a key changes.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp {
    len: usize,
    first: usize,
    end: usize,
}

impl Stamp {
    #[inline]
    pub fn of(thread: &mut Thread, dict: &Dict) -> Stamp {
        let table = dict.table.edit(thread);
        Stamp { len: table.len(), first: table.first_position(), end: table.entries().len() }
    }

    #[inline]
    pub fn check(self, thread: &mut Thread, dict: &Dict) -> PyResult<()> {
        if self != Stamp::of(thread, dict) {
            bail!(thread, RuntimeError, "OrderedDict mutated during iteration");
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub enum Kind {
    Keys,
    Values,
    Items,
}

#[class(name = "odict_iterator")]
pub struct OrderedIterator {
    /// `None` once it is used up.
    dict: Field<Option<Obj<Dict>>>,
    #[untraced]
    stamp: Stamp,
    #[untraced]
    kind: Kind,
    backwards: bool,
    /// The next entry going forwards, and one past it going backwards.
    position: Cell<usize>,
    remaining: Cell<usize>,
}

impl OrderedIterator {
    pub fn over(thread: &mut Thread, dict: &Obj<Dict>, kind: Kind, backwards: bool) -> Obj<Self> {
        let stamp = Stamp::of(thread, dict);
        let (position, remaining) = (Cell::new(if backwards { stamp.end } else { stamp.first }), Cell::new(stamp.len));
        thread.make(OrderedIterator {
            dict: Field::new(Some(dict.clone())),
            stamp,
            kind,
            backwards,
            position,
            remaining,
        })
    }
}

#[methods]
impl OrderedIterator {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        // A change after the last key is no error.
        let Some(dict) = self.dict.take().filter(|_| self.remaining.get() > 0) else { return Ok(None) };
        self.stamp.check(thread, &dict)?;
        let (table, mut position) = (dict.table.get(thread), self.position.get());
        let entry = if self.backwards {
            position = table.entries()[..position].iter().rposition(|entry| entry.key.is_some()).unwrap_or(0);
            table.next_entry(&mut position.clone())
        } else {
            table.next_entry(&mut position)
        };
        let item = entry.map(|(key, value)| match self.kind {
            Kind::Keys => key.clone(),
            Kind::Values => value.clone(),
            Kind::Items => thread.value((key, value)),
        });
        self.position.set(position);
        self.remaining.update(|remaining| remaining - 1);
        self.dict.set(Some(dict));
        Ok(item)
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        let (dict, position, remaining) = (Field::new(self.dict.get()), self.position.clone(), self.remaining.clone());
        let rest = thread.make(OrderedIterator { dict, position, remaining, ..*self });
        let rest = ops::collect(thread, rest.as_value())?;
        reduce_iterator(thread, "iter", |thread| (thread.value(rest), None))
    }
}

macro_rules! views {
    ($($class:ident($name:literal, $base:ident) $kind:ident;)+) => {$(
        #[class(name = $name, base = $base, payload = $base)]
        pub struct $class;

        #[methods]
        impl $class {
            fn __iter__(this: &$base, thread: &mut Thread) -> Obj<OrderedIterator> {
                OrderedIterator::over(thread, &this.0, Kind::$kind, false)
            }

            /// An iterator from the last entry to the first.
            fn __reversed__(this: &$base, thread: &mut Thread) -> Obj<OrderedIterator> {
                OrderedIterator::over(thread, &this.0, Kind::$kind, true)
            }
        }
    )+};
}

views! {
    OrderedKeys("odict_keys", DictKeys) Keys;
    OrderedValues("odict_values", DictValues) Values;
    OrderedItems("odict_items", DictItems) Items;
}
