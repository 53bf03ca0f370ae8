//! The `_queue` module.

use crate::seconds::{away_from_zero, nanoseconds};
use crate::thread::locks::lasting;
use pyvm_vm::prelude::*;
use pyvm_vm::threads::{Condition, Patience};
use std::cell::RefCell;
use std::collections::VecDeque;

pub static MODULE: NativeModule = NativeModule {
    name: "_queue",
    doc: "The native queue of the queue module.",
    classes: &[SimpleQueue::TYPE, Empty::TYPE],
    ..NativeModule::EMPTY
};

/// There was no item to get.
#[class(name = "_queue.Empty", base = exc::Exception, payload = exc::BaseException, subclassable, weakrefs)]
struct Empty;

/// A first-in, first-out queue with no limit, which even a finalizer or a signal's handler may put items in.
#[class(name = "_queue.SimpleQueue", subclassable, weakrefs)]
#[derive(Default)]
struct SimpleQueue {
    items: RefCell<VecDeque<Value>>,
    #[untraced]
    filled: Condition,
}

#[methods]
impl SimpleQueue {
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<SimpleQueue>> {
        if !args.values.is_empty() && class.inherits(thread, Special::Init, Object::class()) {
            bail!(thread, TypeError, "SimpleQueue() takes no arguments");
        }
        Ok(thread.make_as(class, SimpleQueue::default()))
    }

    /// Add an item. This never waits, so the other arguments are ignored.
    fn put(&self, #[named] item: Value, #[default(true)] _block: bool, #[default(None)] _timeout: Option<&Value>) {
        self.put_nowait(item);
    }

    /// Add an item.
    fn put_nowait(&self, #[named] item: Value) {
        self.items.borrow_mut().push_back(item);
        self.filled.notify_one();
    }

    /// Remove and return the oldest item, waiting for one if asked to. Raise Empty if none comes.
    fn get(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(true)]
        block: bool,
        #[default(None)] timeout: Option<&Value>,
    ) -> PyResult {
        let patience =
            match timeout.filter(|_| block).map(|timeout| nanoseconds(thread, timeout, away_from_zero)).transpose()? {
                Some(..0) => bail!(thread, ValueError, "'timeout' must be a non-negative number"),
                Some(length) => lasting(thread, length)?,
                None if block => Patience::Endless,
                None => Patience::None,
            };
        if self.empty() {
            self.filled.wait_until(thread, patience, &|| !self.empty())?;
        }
        self.get_nowait(thread)
    }

    /// Remove and return the oldest item, or raise Empty.
    fn get_nowait(&self, thread: &mut Thread) -> PyResult {
        self.items.borrow_mut().pop_front().ok_or_else(|| thread.raise_with::<Empty>(&[]))
    }

    /// Say whether the queue is empty.
    fn empty(&self) -> bool {
        self.qsize() == 0
    }

    /// Return the number of items.
    fn qsize(&self) -> usize {
        self.items.borrow().len()
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, parameters: &Value) -> PyResult {
        ops::generic_alias(thread, class, parameters)
    }
}
