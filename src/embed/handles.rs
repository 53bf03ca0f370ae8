//! Values as the host sees them, and the table behind its handles.
#![allow(unsafe_code)]

use super::error::misuse;
use super::{Error, Object, Result, Vm};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::types::Bytes;
use pyvm_vm::value::SmallInt;
use pyvm_vm::{Obj, PyResult, Thread};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Keeps an object alive until it is [released](Vm::release). Using it after that, or with another VM, is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Handle(u64);

/// A Python value. Only an `Object` refers to anything in the VM.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, u32)]
pub enum Value {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// Anything else, such as a string, an `int` beyond 64 bits or an instance of a subclass of `float`.
    Object(Handle),
}

macro_rules! conversions {
    ($($source:ty => $variant:ident),+) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Value {
                Value::$variant(value.into())
            }
        }
    )+};
}

conversions!(bool => Bool, i32 => Int, u32 => Int, i64 => Int, f32 => Float, f64 => Float);

/// A handle is an index, below a stamp that no other handle of the process has had lately.
const INDEX_BITS: u32 = 28;
/// A VM takes this many stamps at a time.
const STAMP_BATCH: u64 = 1 << 12;

/// Memory that the host has the address of, for as long as it has the handle.
#[derive(Default)]
pub(super) struct Pinned {
    pub text: Option<Obj<Bytes>>,
    pub memory: Option<Buffer>,
}

pub(super) struct Slot {
    handle: Handle,
    object: Object,
    pub pinned: Option<Box<Pinned>>,
}

#[derive(Default)]
pub(super) struct Handles {
    slots: Vec<Option<Slot>>,
    free: Vec<u32>,
    next_stamp: u64,
    /// Those that were made in the scopes that are open, oldest first.
    temporary: Vec<Handle>,
}

impl Handle {
    #[inline(always)]
    fn index(self) -> usize {
        (self.0 % (1 << INDEX_BITS)) as usize
    }
}

impl Handles {
    #[inline]
    fn add(&mut self, object: Object, is_temporary: bool) -> Handle {
        static NEXT_BATCH: AtomicU64 = AtomicU64::new(STAMP_BATCH);
        if self.next_stamp.is_multiple_of(STAMP_BATCH) {
            self.next_stamp = NEXT_BATCH.fetch_add(STAMP_BATCH, Relaxed);
        }
        let index = self.free.pop().map_or(self.slots.len(), |index| index as usize);
        if index == self.slots.len() {
            self.slots.push(None);
        }
        // A handle past the last index is never found again, so its use is an error.
        let handle = Handle(self.next_stamp << INDEX_BITS | (index % (1 << INDEX_BITS)) as u64);
        self.next_stamp += 1;
        self.slots[index] = Some(Slot { handle, object, pinned: None });
        self.temporary.extend(is_temporary.then_some(handle));
        handle
    }

    #[inline(always)]
    pub fn slot(&mut self, handle: Handle) -> Option<&mut Slot> {
        self.slots.get_mut(handle.index())?.as_mut().filter(|slot| slot.handle == handle)
    }

    #[inline]
    fn remove(&mut self, handle: Handle) -> Option<Slot> {
        self.slot(handle)?;
        self.free.push(handle.index() as u32);
        self.slots[handle.index()].take()
    }
}

const STALE: &str = "the handle has been released, or belongs to another VM";

impl Vm {
    /// `action` must drop no object, since a host's destructor may release a handle.
    #[inline(always)]
    pub(super) fn with_handles<T>(&self, action: impl FnOnce(&mut Handles) -> T) -> T {
        // SAFETY: no other borrow is in use, as no action calls out.
        action(unsafe { &mut *self.state().handles.get() })
    }

    /// The value as the VM has it, uncounted, unless it needs a box or is stale. It is good until the host next runs.
    #[inline(always)]
    pub(super) fn peek(&self, value: &Value) -> Option<ManuallyDrop<Object>> {
        match *value {
            Value::Float(number) => Object::from_inline_float(number).map(ManuallyDrop::new),
            _ => self.peek_other(value),
        }
    }

    /// Apart, so that a float costs a test and not a table of jumps.
    #[inline(never)]
    fn peek_other(&self, value: &Value) -> Option<ManuallyDrop<Object>> {
        match *value {
            Value::Object(handle) => self.peek_handle(handle),
            Value::Int(number) => SmallInt::new(number).map(|int| ManuallyDrop::new(Object::from_small_int(int))),
            Value::Bool(truth) => Some(ManuallyDrop::new(Object::from_bool(truth))),
            _ => Some(ManuallyDrop::default()),
        }
    }

    #[inline(always)]
    pub(super) fn peek_handle(&self, handle: Handle) -> Option<ManuallyDrop<Object>> {
        // SAFETY: the copy is never dropped.
        self.with_handles(|handles| Some(ManuallyDrop::new(unsafe { std::ptr::read(&handles.slot(handle)?.object) })))
    }

    #[inline(always)]
    pub(super) fn object(&self, thread: &Thread, value: Value) -> PyResult {
        match value {
            Value::Float(number) => Ok(thread.value(number)),
            _ => self.object_of_other(thread, value),
        }
    }

    #[inline(never)]
    fn object_of_other(&self, thread: &Thread, value: Value) -> PyResult {
        match value {
            Value::Int(number) => Ok(thread.value(number)),
            _ => self.peek_other(&value).map(|object| Object::clone(&object)).ok_or_else(|| misuse(thread, STALE)),
        }
    }

    #[inline(always)]
    pub(super) fn export(&self, object: Object) -> Value {
        let value = match (object.word().float(), object.as_small_int()) {
            (Some(number), _) => Value::Float(number),
            (_, Some(number)) => Value::Int(number),
            _ if object.is_none() => Value::None,
            _ => return self.export_boxed(object),
        };
        std::mem::forget(object);
        value
    }

    #[inline(never)]
    fn export_boxed(&self, object: Object) -> Value {
        let class = object.class();
        if class.is::<pyvm_vm::types::Bool>() {
            return Value::Bool(object.as_bool() == Some(true));
        } else if class.is::<pyvm_vm::types::Float>()
            && let Some(number) = object.as_float()
        {
            return Value::Float(number);
        } else if class.is::<pyvm_vm::types::Int>()
            && let Some(Ok(number)) = object.as_int().map(|int| int.saturate().try_into())
        {
            return Value::Int(number);
        }
        let is_temporary = self.is_in_callback() || self.state().scopes.get() > 0;
        Value::Object(self.with_handles(|handles| handles.add(object, is_temporary)))
    }

    #[inline(always)]
    pub(super) fn temporary_count(&self) -> usize {
        self.with_handles(|handles| handles.temporary.len())
    }

    #[inline(always)]
    pub(super) fn release_temporaries(&self, kept: usize) {
        if self.temporary_count() > kept {
            self.release_newest(kept);
        }
    }

    #[inline(never)]
    fn release_newest(&self, kept: usize) {
        while self.temporary_count() > kept {
            drop(self.with_handles(|handles| handles.temporary.pop().and_then(|handle| handles.remove(handle))));
        }
    }

    /// Lets go of a value's object, if it has one. A host's destructor may call this.
    pub fn release(&self, value: Value) -> Result<()> {
        let Value::Object(handle) = value else { return Ok(()) };
        let remove = || self.with_handles(|handles| handles.remove(handle)).map(drop);
        let removed = if self.is_busy() { remove() } else { self.enter(|_| Ok(remove()))? };
        removed.ok_or_else(|| Error::misuse(STALE))
    }

    /// Another handle for the same object, which outlasts the host function or scope that it is made in.
    pub fn keep(&self, value: Value) -> Result {
        let Value::Object(_) = value else { return Ok(value) };
        let object = self.enter(|thread| self.object(thread, value))?;
        Ok(Value::Object(self.with_handles(|handles| handles.add(object, false))))
    }

    /// Runs `body`, and then releases the handles that were made meanwhile, other than by [`keep`](Self::keep).
    pub fn scope<T>(&self, body: impl FnOnce() -> Result<T>) -> Result<T> {
        let (kept, scopes) = (self.temporary_count(), &self.state().scopes);
        scopes.update(|open| open + 1);
        let result = body();
        scopes.update(|open| open - 1);
        let released = self.enter(|_| {
            self.release_temporaries(kept);
            Ok(())
        });
        result.and_then(|result| released.map(|()| result))
    }
}
