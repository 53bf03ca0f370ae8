//! Taking many items from a generator in one resumption, where no program could tell that from taking them one by one.
#![allow(unsafe_code)]

use super::frame::Then;
use super::resume;
use crate::prelude::*;
use crate::types::generator::{Generator, Step};
use crate::value::Word;
use std::mem::MaybeUninit;

const BATCH: usize = 32;

/// Where a generator that is being drained puts its items, instead of suspending.
#[derive(Clone, Copy)]
pub struct Sink {
    next: *mut Word,
    end: *mut Word,
    /// Whether it takes any item, or only unboxed numbers and bools.
    takes_objects: bool,
    /// A word that owns nothing, and that it takes without storing.
    ignored: Word,
}

impl Sink {
    pub const CLOSED: Sink =
        Sink { next: std::ptr::null_mut(), end: std::ptr::null_mut(), takes_objects: false, ignored: Word::UNBOUND };

    /// Takes `item`, whose reference `own` gives, or says `None`.
    #[inline(always)]
    pub fn take(&mut self, item: &Value, own: impl FnOnce() -> Value) -> Option<()> {
        if self.next != self.end && (self.takes_objects || is_plain(item)) {
            // SAFETY: the buffer has room, and outlives the resumption.
            unsafe {
                self.next.write(own().into_word());
                self.next = self.next.add(1);
            }
            return Some(());
        }
        (item.word() == self.ignored).then_some(())
    }
}

#[inline(always)]
fn is_plain(item: &Value) -> bool {
    !item.word().is_pointer() || item.as_bool().is_some()
}

/// Runs `generator` until `sink` refuses an item. Says how many were stored in `buffer`, and gives the refused one.
#[inline]
fn drain(
    thread: &mut Thread,
    generator: &Generator,
    buffer: &mut [MaybeUninit<Value>],
    sink: Sink,
) -> (usize, PyResult<Option<Value>>) {
    let room = buffer.as_mut_ptr_range();
    let outer =
        std::mem::replace(&mut thread.stack.sink, Sink { next: room.start.cast(), end: room.end.cast(), ..sink });
    let step = match generator.accepts(Value::none()) {
        true => resume::send_for(thread, generator, Then::Drain, Value::default()),
        false => generator.advance(thread, Value::default()),
    };
    let stored =
        (std::mem::replace(&mut thread.stack.sink, outer).next.addr() - room.start.addr()) / size_of::<Value>();
    (stored, step.map(|step| if let Step::Yield(item) = step { Some(item) } else { None }))
}

impl Generator {
    /// All its remaining items.
    pub(crate) fn collect(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        let mut items = Vec::with_capacity(8);
        loop {
            let (stored, refused) =
                drain(thread, self, items.spare_capacity_mut(), Sink { takes_objects: true, ..Sink::CLOSED });
            // SAFETY: that many were written after the last.
            unsafe { items.set_len(items.len() + stored) };
            // After an error the items die last first, as those of a list do.
            let Some(item) = refused.inspect_err(|_| items.reverse())? else { return Ok(items) };
            thread.check_size(items.len(), 2 * size_of::<Value>())?;
            items.push(item);
            thread.check_interrupts()?;
        }
    }

    /// Its next item other than the bool `ignored`. Some of those may still be given.
    pub(crate) fn next_except(&self, thread: &mut Thread, ignored: bool) -> PyResult<Option<Value>> {
        thread.check_interrupts()?;
        drain(thread, self, &mut [], Sink { ignored: Value::from_bool(ignored).word(), ..Sink::CLOSED }).1
    }
}

/// The items of an iterable, for a loop that does nothing that a program could notice as long as they are all unboxed
/// numbers or bools. For that long, it may read ahead.
pub struct ReadAhead {
    items: ops::Items,
    generator: Option<Obj<Generator>>,
    batch: [MaybeUninit<Value>; BATCH],
    unread: std::ops::Range<usize>,
    /// What the generator did after the batch.
    after_batch: Option<Option<Value>>,
}

impl ReadAhead {
    #[inline(always)]
    pub fn new(items: ops::Items, is_allowed: bool) -> ReadAhead {
        let generator = items.as_generator().filter(|_| is_allowed).cloned();
        ReadAhead { items, generator, batch: [const { MaybeUninit::uninit() }; BATCH], unread: 0..0, after_batch: None }
    }

    #[inline(always)]
    pub fn next(&mut self, thread: &mut Thread) -> PyResult<Option<Value>> {
        loop {
            if let Some(position) = self.unread.next() {
                // SAFETY: the unread items were written, and own nothing.
                return Ok(Some(unsafe { self.batch.get_unchecked(position).assume_init_read() }));
            } else if let Some(item) = self.after_batch.take() {
                return Ok(item);
            } else if self.generator.is_none() {
                return self.items.next(thread);
            }
            self.refill(thread)?;
        }
    }

    fn refill(&mut self, thread: &mut Thread) -> PyResult<()> {
        let Some(generator) = &self.generator else { return Ok(()) };
        thread.check_interrupts()?;
        let (stored, refused) = drain(thread, generator, &mut self.batch, Sink::CLOSED);
        let refused = refused?;
        if !refused.as_ref().is_some_and(is_plain) {
            self.generator = None;
        }
        (self.unread, self.after_batch) = (0..stored, Some(refused));
        Ok(())
    }
}
