//! `bytes`, whose contents follow its payload.

mod convert;
mod methods;

pub use convert::{Byte, HexSeparator, to_hex};
pub use methods::BytesIterator;
pub(crate) use methods::warn_of_mixing;
pub(crate) use {convert::Contents, methods::addend};

use crate::Visitor;
use crate::prelude::*;
use crate::value::Static;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::{ops::Deref, ptr};

/// bytes(source) is an immutable sequence of bytes. The source is a count of zeros, an iterable of numbers below
/// 256, a bytes-like object, or a string followed by its encoding.
#[class(name = "bytes", subclassable, matches_self, concatenates, manual_trace, groups = [stringlike, binary, comparisons])]
#[repr(C)]
pub struct Bytes {
    len: usize,
    /// -1 until it is known. Atomic since single bytes are shared between VMs.
    hash: AtomicI64,
}

/// A single byte, and the NUL after it.
#[repr(C)]
struct Single(Static<Bytes>, [u8; 2]);

static SINGLES: [Single; 256] = {
    const fn single(byte: u8) -> Single {
        Single(Static::new(Bytes::TYPE, Bytes { len: 1, hash: AtomicI64::new(-1) }), [byte, 0])
    }
    let mut table = [const { single(0) }; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = single(byte as u8);
        byte += 1;
    }
    table
};

#[allow(unsafe_code)]
impl Bytes {
    pub fn new(thread: &Thread, contents: &[u8]) -> Obj<Bytes> {
        Bytes::concat_as(thread, Bytes::class(), &[contents])
    }

    /// A new instance of `class`, which is `bytes` or derives from it, holding `parts` end to end.
    #[inline]
    pub fn concat_as(thread: &Thread, class: &Type, parts: &[&[u8]]) -> Obj<Bytes> {
        if let ([[byte]], true) = (parts, class.is::<Bytes>()) {
            let single = &SINGLES[usize::from(*byte)];
            // Lets `start` reach the byte from the payload.
            ptr::from_ref(single).expose_provenance();
            return single.0.to_obj();
        }
        let len = parts.iter().map(|part| part.len()).sum();
        // SAFETY: the parts and the final NUL fill the room asked for.
        unsafe {
            let bytes = thread.make_with_items(class, Bytes { len, hash: AtomicI64::new(-1) }, len + 1);
            let end = parts.iter().fold(bytes.start(), |next, part| {
                next.copy_from_nonoverlapping(part.as_ptr(), part.len());
                next.add(part.len())
            });
            end.write(0);
            bytes
        }
    }

    /// `count` copies of `unit`, for which the caller has made sure of room.
    fn repeated(thread: &Thread, unit: &[u8], count: usize) -> Obj<Bytes> {
        let len = unit.len() * count;
        if len <= 1 {
            return Bytes::new(thread, &unit[..len]);
        }
        // SAFETY: each copy is of bytes that are already written, and with the final NUL they fill the room asked for.
        unsafe {
            let bytes = thread.make_with_items(Bytes::class(), Bytes { len, hash: AtomicI64::new(-1) }, len + 1);
            let (start, mut filled) = (bytes.start(), unit.len());
            start.copy_from_nonoverlapping(unit.as_ptr(), filled);
            while filled < len {
                start.add(filled).copy_from_nonoverlapping(start, filled.min(len - filled));
                filled *= 2;
            }
            start.add(len).write(0);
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
        if self.hash.load(Relaxed) == -1 {
            self.hash.store(Str::hash_units(self), Relaxed);
        }
        self.hash.load(Relaxed)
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
