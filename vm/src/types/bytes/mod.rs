//! `bytes`, whose contents follow its payload.
#![allow(unsafe_code)]

mod convert;
mod methods;

pub use convert::{Byte, HexSeparator, to_hex};
pub use methods::BytesIterator;
pub(crate) use {convert::Contents, methods::addend};

use crate::Visitor;
use crate::prelude::*;
use std::{cell::Cell, ops::Deref, ptr};

/// An immutable sequence of bytes.
#[class(name = "bytes", subclassable, matches_self, concatenates, manual_trace, groups = [stringlike, binary, comparisons])]
#[repr(C)]
pub struct Bytes {
    len: usize,
    hash: Cell<i64>,
}

impl Bytes {
    pub fn new(thread: &Thread, contents: &[u8]) -> Obj<Bytes> {
        Bytes::concat_as(thread, Bytes::class(), &[contents])
    }

    /// A new instance of `class`, which is `bytes` or derives from it, holding `parts` end to end.
    #[inline]
    pub fn concat_as(thread: &Thread, class: &Type, parts: &[&[u8]]) -> Obj<Bytes> {
        let len = parts.iter().map(|part| part.len()).sum();
        // SAFETY: the parts and the final NUL fill the room asked for.
        unsafe {
            let bytes = thread.make_with_items(class, Bytes { len, hash: Cell::new(-1) }, len + 1);
            let end = parts.iter().fold(bytes.start(), |next, part| {
                next.copy_from_nonoverlapping(part.as_ptr(), part.len());
                next.add(part.len())
            });
            end.write(0);
            bytes
        }
    }

    #[inline(always)]
    fn start(&self) -> *mut u8 {
        ptr::with_exposed_provenance_mut(ptr::from_ref(self).addr() + size_of::<Bytes>())
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[u8] {
        // SAFETY: that many bytes follow the payload.
        unsafe { std::slice::from_raw_parts(self.start(), self.len) }
    }

    pub fn hash(&self) -> i64 {
        if self.hash.get() == -1 {
            self.hash.set(Str::hash_units(self));
        }
        self.hash.get()
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        self.as_slice()
    }
}

impl Trace for Bytes {
    const HOLDS_VALUES: bool = false;

    fn trace(&self, _: &mut Visitor) {}

    fn sever(&mut self) {}

    #[inline(always)]
    fn trailing_size(&self) -> usize {
        self.len + 1
    }
}
