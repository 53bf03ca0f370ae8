//! The `_interpqueues` module: queues that every interpreter of a family can reach.

use crate::family::{Family, place};
use crate::parcel::Parcel;
use pyvm_vm::prelude::*;
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Weak};

pub static MODULE: NativeModule = NativeModule {
    name: "_interpqueues",
    doc: "The lower half of the queues in concurrent.interpreters.",
    functions: &[Functions::functions],
    classes: &[QueueError::TYPE, QueueNotFoundError::TYPE],
    ..NativeModule::EMPTY
};

/// What becomes of an item when the interpreter that put it is closed: it goes, or else its value does.
const REMOVE: i32 = 1;
const REPLACE: i32 = 3;

#[class(name = "concurrent.interpreters.QueueError", base = exc::RuntimeError, payload = exc::BaseException, subclassable, weakrefs)]
struct QueueError;

#[class(name = "concurrent.interpreters.QueueNotFoundError", base = QueueError, payload = exc::BaseException, subclassable, weakrefs)]
struct QueueNotFoundError;

struct Item {
    value: Option<Parcel>,
    sender: i64,
    when_unbound: i32,
}

struct Queue {
    items: VecDeque<Item>,
    limit: isize,
    when_unbound: i32,
    references: usize,
}

/// Dropping a parcel can take this lock, so none is dropped while it is held.
#[derive(Default)]
pub struct Queues {
    all: BTreeMap<i64, Queue>,
    last: i64,
}

/// The classes that `concurrent.interpreters` defines: `Queue`, `QueueEmpty` and `QueueFull`.
#[derive(Default)]
struct Classes(RefCell<Option<[Obj<Type>; 3]>>);

/// Keeps a queue alive while it is in a parcel.
pub struct Binding(Weak<Family>, i64);

impl Queue {
    fn is_full(&self) -> bool {
        self.limit > 0 && self.items.len() >= self.limit as usize
    }
}

impl Queues {
    /// Takes out the values that an interpreter has put.
    pub fn unbind_items_of(&mut self, sender: i64) -> Vec<Parcel> {
        let mut values = Vec::new();
        for queue in self.all.values_mut() {
            let own = queue.items.iter_mut().filter(|item| item.sender == sender);
            values.extend(own.filter_map(|item| item.value.take()));
            queue.items.retain(|item| item.value.is_some() || item.when_unbound != REMOVE);
        }
        values
    }
}

/// Says whether there was such a queue.
fn release(family: &Family, id: i64) -> bool {
    let mut queues = family.queues();
    let Some(queue) = queues.all.get_mut(&id) else { return false };
    queue.references = queue.references.saturating_sub(1);
    let ended = if queue.references == 0 { queues.all.remove(&id) } else { None };
    drop(queues);
    drop(ended);
    true
}

fn not_found(thread: &Thread, id: i64) -> Raised {
    thread.raise(QueueNotFoundError::class(), format_args!("queue {id} not found"))
}

fn with_queue<T>(thread: &Thread, id: i64, action: impl FnOnce(&mut Queue) -> T) -> PyResult<T> {
    let result = place(thread)?.family.queues().all.get_mut(&id).map(action);
    result.ok_or_else(|| not_found(thread, id))
}

fn classes(thread: &mut Thread) -> PyResult<[Obj<Type>; 3]> {
    thread.import("concurrent.interpreters")?;
    let classes = thread.state::<Classes>().0.borrow().clone();
    classes.ok_or_else(|| raise!(thread, RuntimeError, "the queue classes are not registered"))
}

fn checked_choice(thread: &Thread, choice: i32) -> PyResult<Option<i32>> {
    match choice {
        -1 => Ok(None),
        REMOVE..=REPLACE => Ok(Some(choice)),
        _ => bail!(thread, ValueError, "unsupported unboundop {choice}"),
    }
}

pub fn is_queue(thread: &Thread, value: &Value) -> bool {
    thread.state::<Classes>().0.borrow().as_ref().is_some_and(|[queue, ..]| **queue == *value.class())
}

impl Binding {
    pub fn of(thread: &mut Thread, queue: &Value) -> PyResult<Binding> {
        let id = ops::get_attr(thread, queue, name!(thread, "_id"))?.to(thread)?;
        Functions::bind(thread, id)?;
        Ok(Binding(Arc::downgrade(&place(thread)?.family), id))
    }

    pub fn open(&self, thread: &mut Thread) -> PyResult {
        let ([class, ..], id) = (classes(thread)?, thread.value(self.1));
        ops::call(thread, class.as_value(), [&id])
    }
}

impl Drop for Binding {
    fn drop(&mut self) {
        self.0.upgrade().inspect(|family| _ = release(family, self.1));
    }
}

struct Functions;

#[functions("_interpqueues")]
impl Functions {
    /// Make a queue and return its ID.
    fn create(
        thread: &mut Thread,
        #[named] maxsize: isize,
        #[default(-1)] unboundop: i32,
        #[default(-1)] _fallback: i32,
    ) -> PyResult<i64> {
        let when_unbound = checked_choice(thread, unboundop)?.unwrap_or(REPLACE);
        let mut queues = place(thread)?.family.queues();
        queues.last += 1;
        let id = queues.last;
        queues.all.insert(id, Queue { items: VecDeque::new(), limit: maxsize, when_unbound, references: 0 });
        Ok(id)
    }

    /// End a queue, whatever refers to it.
    fn destroy(thread: &mut Thread, #[named] qid: i64) -> PyResult<()> {
        let queue = place(thread)?.family.queues().all.remove(&qid);
        queue.map(drop).ok_or_else(|| not_found(thread, qid))
    }

    /// Return the ID and the two defaults of each queue.
    fn list_all(thread: &mut Thread) -> PyResult<Vec<Value>> {
        let queues = place(thread)?.family.queues();
        Ok(queues.all.iter().rev().map(|(&id, queue)| thread.value((id, queue.when_unbound, 1))).collect())
    }

    /// Add a value to a queue.
    fn put(thread: &mut Thread, #[named] qid: i64, obj: &Value, #[default(-1)] unboundop: i32) -> PyResult<()> {
        let (choice, sender) = (checked_choice(thread, unboundop)?, place(thread)?.id);
        let mut value = Some(Parcel::of(thread, obj)?);
        with_queue(thread, qid, |queue| {
            if !queue.is_full() {
                let when_unbound = choice.unwrap_or(queue.when_unbound);
                queue.items.push_back(Item { value: value.take(), sender, when_unbound });
            }
        })?;
        if value.is_none() {
            return Ok(());
        }
        let ([.., full], message) = (classes(thread)?, thread.value(format!("queue {qid} is full")));
        Err(thread.raise_call(&full, &[message]))
    }

    /// Take the oldest item. Return its value and None or, if its sender is closed, None and what to do about that.
    fn get(thread: &mut Thread, #[named] qid: i64) -> PyResult<(Value, Option<i32>)> {
        match with_queue(thread, qid, |queue| queue.items.pop_front())? {
            Some(Item { value: Some(value), .. }) => Ok((value.open(thread)?, None)),
            Some(item) => Ok((Value::default(), Some(item.when_unbound))),
            None => {
                let ([_, empty, _], message) = (classes(thread)?, thread.value(format!("queue {qid} is empty")));
                Err(thread.raise_call(&empty, &[message]))
            }
        }
    }

    /// Count one more reference to a queue.
    fn bind(thread: &mut Thread, #[named] qid: i64) -> PyResult<()> {
        with_queue(thread, qid, |queue| queue.references += 1)
    }

    /// Count one reference less. The queue ends with its last.
    fn release(thread: &mut Thread, #[named] qid: i64) -> PyResult<()> {
        if release(&place(thread)?.family, qid) { Ok(()) } else { Err(not_found(thread, qid)) }
    }

    fn get_maxsize(thread: &mut Thread, #[named] qid: i64) -> PyResult<isize> {
        with_queue(thread, qid, |queue| queue.limit)
    }

    fn get_queue_defaults(thread: &mut Thread, #[named] qid: i64) -> PyResult<(i32, i32)> {
        with_queue(thread, qid, |queue| (queue.when_unbound, 1))
    }

    fn is_full(thread: &mut Thread, #[named] qid: i64) -> PyResult<bool> {
        with_queue(thread, qid, |queue| queue.is_full())
    }

    fn get_count(thread: &mut Thread, #[named] qid: i64) -> PyResult<usize> {
        with_queue(thread, qid, |queue| queue.items.len())
    }

    fn _register_heap_types(thread: &mut Thread, queuetype: Obj<Type>, emptyerror: Obj<Type>, fullerror: Obj<Type>) {
        thread.state::<Classes>().0.replace(Some([queuetype, emptyerror, fullerror]));
    }
}
