//! `bytearray`.

mod methods;

use crate::buffer::{Buffer, Store};
use crate::prelude::*;

/// bytearray(source) is a mutable sequence of bytes. The source is a count of zeros, an iterable of numbers below
/// 256, a bytes-like object, or a string followed by its encoding.
#[class(name = "bytearray", subclassable, matches_self, concatenates, unhashable, groups = [stringlike, binary, comparisons])]
pub struct ByteArray {
    pub store: Store,
}

impl ByteArray {
    pub fn new(thread: &Thread, contents: Vec<u8>) -> Obj<ByteArray> {
        thread.make(ByteArray { store: contents.into() })
    }

    #[inline(always)]
    pub fn bytes<'a>(&'a self, thread: &'a Thread) -> &'a [u8] {
        self.store.bytes(thread)
    }

    /// A buffer of the contents, which cannot be resized while it is held.
    #[inline]
    pub fn export(this: &Obj<ByteArray>) -> Buffer {
        this.store.export(this)
    }
}
