//! How the collector finds, and breaks, the references that a payload holds.

use super::collector::CANDIDATE;
use crate::value::{Header, Obj, Value};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;

/// Derive this. Reporting a reference that is not owned would let the collector clear a live object.
pub trait Trace {
    /// Whether a `Self` can hold a reference at all.
    const HOLDS_VALUES: bool;

    /// Reports each owned reference once.
    fn trace(&self, visitor: &mut Visitor);

    /// Drops what references it can. Called only on garbage, of which nothing but `Drop` runs afterwards.
    fn sever(&mut self);

    /// The bytes that follow the payload in its object.
    #[inline(always)]
    fn trailing_size(&self) -> usize {
        0
    }

    /// For a payload that is about to be dropped: gives up references for as long as none is a last one, and says
    /// whether none is left. One that can hold references then has nothing else to drop.
    #[inline(always)]
    fn shed(&mut self) -> bool {
        !Self::HOLDS_VALUES
    }

    /// Whether `__del__` has anything to do, for a class that has one.
    fn needs_finalizer(&self) -> bool {
        true
    }
}

pub(super) enum Purpose {
    /// Discounts references among the candidates.
    Subtract,
    /// Takes the objects reached out of the candidates, and keeps them to be traced in turn.
    Rescue(Vec<*mut Header>),
    List(Vec<Value>),
}

pub struct Visitor(pub(super) Purpose);

impl Visitor {
    /// Whether it also wants the references that can be in no cycle.
    #[inline(always)]
    pub(crate) fn lists_all(&self) -> bool {
        matches!(self.0, Purpose::List(_))
    }

    #[inline(always)]
    pub fn visit(&mut self, value: &Value) {
        let candidate = value.header().filter(|header| header.scratch.get() & CANDIDATE != 0);
        match (&mut self.0, candidate) {
            (Purpose::Subtract, Some(header)) => {
                crate::verify!(
                    header.scratch.get() > CANDIDATE,
                    "a {} has more references than its count",
                    header.class()
                );
                header.scratch.update(|count| count - 1);
            }
            (Purpose::Subtract | Purpose::Rescue(_), None) => {}
            _ => self.keep(value, candidate),
        }
    }

    #[inline(never)]
    fn keep(&mut self, value: &Value, candidate: Option<&Header>) {
        match (&mut self.0, candidate) {
            (Purpose::Rescue(reached), Some(header)) => {
                header.scratch.set(0);
                reached.push(value.word().address());
            }
            (Purpose::List(values), _) => values.push(value.clone()),
            _ => {}
        }
    }
}

impl Trace for Value {
    const HOLDS_VALUES: bool = true;

    #[inline]
    fn trace(&self, visitor: &mut Visitor) {
        visitor.visit(self);
    }

    fn sever(&mut self) {
        *self = Value::default();
    }
}

impl<T> Trace for Obj<T> {
    const HOLDS_VALUES: bool = true;

    #[inline]
    fn trace(&self, visitor: &mut Visitor) {
        visitor.visit(self.as_value());
    }

    /// A cycle cannot be closed through references that must always be there.
    fn sever(&mut self) {}
}

macro_rules! trace_collections {
    ($($collection:ty, $this:ident => $items:expr;)+) => {$(
        impl<T: Trace> Trace for $collection {
            const HOLDS_VALUES: bool = T::HOLDS_VALUES;

            fn trace(&self, visitor: &mut Visitor) {
                let $this = self;
                if T::HOLDS_VALUES {
                    $items.for_each(|item| item.trace(visitor));
                }
            }

            fn sever(&mut self) {
                if T::HOLDS_VALUES {
                    *self = Default::default();
                }
            }
        }
    )+};
}

trace_collections! {
    Option<T>, this => this.iter();
    Vec<T>, this => this.iter();
    VecDeque<T>, this => this.iter();
    Box<[T]>, this => this.iter();
    OnceCell<T>, this => this.get().into_iter();
}

impl<T: Trace> Trace for Box<T> {
    const HOLDS_VALUES: bool = T::HOLDS_VALUES;

    fn trace(&self, visitor: &mut Visitor) {
        T::trace(self, visitor);
    }

    fn sever(&mut self) {
        T::sever(self);
    }
}

impl<T: Trace> Trace for RefCell<T> {
    const HOLDS_VALUES: bool = T::HOLDS_VALUES;

    /// Contents that are being changed go unreported, which only keeps what they refer to alive.
    fn trace(&self, visitor: &mut Visitor) {
        if let Ok(contents) = self.try_borrow() {
            contents.trace(visitor);
        }
    }

    fn sever(&mut self) {
        self.get_mut().sever();
    }
}

impl<A: Trace, B: Trace> Trace for (A, B) {
    const HOLDS_VALUES: bool = A::HOLDS_VALUES || B::HOLDS_VALUES;

    fn trace(&self, visitor: &mut Visitor) {
        self.0.trace(visitor);
        self.1.trace(visitor);
    }

    fn sever(&mut self) {
        self.0.sever();
        self.1.sever();
    }
}

macro_rules! trace_nothing {
    ($($(<$parameter:ident: $bound:path>)? for $plain:ty),+) => {$(
        impl $(<$parameter: $bound>)? Trace for $plain {
            const HOLDS_VALUES: bool = false;
            fn trace(&self, _: &mut Visitor) {}
            fn sever(&mut self) {}
        }
    )+};
}

trace_nothing!(for bool, for u8, for u16, for u32, for u64, for usize, for i32, for i64, for isize, for f64, for String);
trace_nothing!(for &'static str, for num_bigint::BigInt, for pyvm_text::TextBuf, <T: Copy> for Cell<T>);
