//! The methods of `bytes`, and those that it shares with `bytearray` but not with `str`.

use super::convert::{Contents, HexSeparator, from_hex, to_hex};
use crate::buffer::{self, Buffer};
use crate::codecs::{self, Label};
use crate::prelude::*;
use crate::types::slice::{Subscript, position};
use crate::types::stringlike::{ESCAPING, Repeats, Subject};
use crate::types::{ByteArray, MemoryView};
use pyvm_text::{TextBuf, quote};

crate::indexed_iterator!("bytes_iterator", BytesIterator, Bytes, |thread, bytes, position| bytes.len(), {
    bytes.get(position).map(|&byte| thread.value(byte))
});

/// Issues a `BytesWarning`, if the program has asked for those.
pub fn warn_of_mixing(thread: &mut Thread, message: &str) -> PyResult<()> {
    if thread.vm().options.bytes_warning > 0 { thread.warn::<exc::BytesWarning>(1, message) } else { Ok(()) }
}

fn compare(thread: &mut Thread, op: CompareOp, this: &Bytes, other: &Value) -> PyResult {
    if thread.vm().options.bytes_warning > 0 && matches!(op, CompareOp::Eq | CompareOp::Ne) {
        if other.is_instance::<Str>() {
            warn_of_mixing(thread, "Comparison between bytes and string")?;
        } else if other.is_instance::<Int>() {
            warn_of_mixing(thread, "Comparison between bytes and int")?;
        }
    }
    Ok(ops::or_not_implemented(other.downcast::<Bytes>().map(|other| ops::holds(op, this.as_slice().cmp(other)))))
}

crate::comparisons!(Bytes, &Bytes, compare);

/// The right operand of `+`.
pub fn addend(thread: &mut Thread, this: &Value, other: &Value) -> PyResult<Buffer> {
    let buffer = Buffer::of(thread, other).catch::<exc::BufferError>(thread)?.flatten();
    buffer.ok_or_else(|| raise!(thread, TypeError, "can't concat {} to {}", other.class(), this.class()))
}

fn translate(this: &Subject, thread: &mut Thread, table: Option<Buffer>, delete: Option<&Value>) -> PyResult {
    let table: [u8; 256] = match &table {
        Some(table) => (table.bytes(thread).try_into())
            .map_err(|_| raise!(thread, ValueError, "translation table must be 256 characters long"))?,
        None => std::array::from_fn(|byte| byte as u8),
    };
    let Some(delete) = delete.map(|delete| delete.to::<Buffer>(thread)).transpose()? else {
        return this.edited(thread, |bytes| bytes.iter_mut().for_each(|byte| *byte = table[usize::from(*byte)]));
    };
    let mut table = table.map(Some);
    delete.bytes(thread).iter().for_each(|&byte| table[usize::from(byte)] = None);
    let kept = this.bytes(thread).iter().filter_map(|&byte| table[usize::from(byte)]);
    this.check_rewrite(thread)?;
    this.adopt(thread, TextBuf::from_latin1(kept.collect()))
}

macro_rules! declare {
    ($class:ty) => {
        #[methods(binary)]
        impl $class {
            /// The text that the bytes encode. The error handler decides about invalid ones.
            #[signature("($self, /, encoding='utf-8', errors='strict')")]
            fn decode(
                this: Subject,
                thread: &mut Thread,
                #[named]
                #[optional]
                encoding: Option<Label>,
                #[optional] errors: Option<Label>,
            ) -> PyResult<Obj<Str>> {
                match this {
                    Subject::Bytes(bytes) => codecs::decode_buffer(thread, &Buffer::of_bytes(bytes), encoding, errors),
                    Subject::Array(buffer) => codecs::decode_buffer(thread, &buffer, encoding, errors),
                    Subject::Str(string) => Ok(string.clone()),
                }
            }

            /// Two hexadecimal digits for each byte, with sep between groups of bytes_per_sep.
            ///
            /// ```text
            /// >>> b'abcde'.hex('-', 2)
            /// '61-6263-6465'
            /// ```
            fn hex(
                this: Subject,
                thread: &mut Thread,
                #[named]
                #[optional]
                sep: Option<HexSeparator>,
                #[default(1)] bytes_per_sep: i32,
            ) -> PyResult<TextBuf> {
                thread.check_size(this.bytes(thread).len(), ESCAPING)?;
                Ok(to_hex(this.bytes(thread), sep, bytes_per_sep))
            }

            /// The bytes for pairs of hexadecimal digits, between which there may be whitespace.
            #[classmethod]
            fn fromhex(class: &Type, thread: &mut Thread, string: &Value) -> PyResult {
                let bytes = from_hex(thread, string)?;
                let is_array = class.is_subtype(ByteArray::class());
                let plain = if is_array { ByteArray::new(thread, bytes).into() } else { thread.value(bytes) };
                if class.is::<$class>() { Ok(plain) } else { ops::call(thread, &class.to_value(), [&plain]) }
            }

            /// Whether all bytes are below 128.
            fn isascii(this: Subject, thread: &mut Thread) -> bool {
                this.bytes(thread).is_ascii()
            }

            /// A copy with new in place of the first count occurrences of old, or of all of them.
            fn replace(
                this: Subject,
                thread: &mut Thread,
                old: &Value,
                new: &Value,
                #[default(-1)] count: isize,
            ) -> PyResult {
                this.replace(thread, old, new, count)
            }

            /// A copy without the bytes in delete, and with the others mapped through a table of 256.
            #[signature("($self, table, /, delete=b'')")]
            fn translate(
                this: Subject,
                thread: &mut Thread,
                table: Option<Buffer>,
                #[named]
                #[optional]
                delete: Option<&Value>,
            ) -> PyResult {
                translate(&this, thread, table, delete)
            }

            /// A table for translate() that maps each byte of frm to the one at the same position in to.
            fn maketrans(thread: &mut Thread, frm: Buffer, to: Buffer) -> PyResult<Vec<u8>> {
                if frm.len() != to.len() {
                    bail!(thread, ValueError, "maketrans arguments must have same length");
                }
                let mut table: Vec<u8> = (0..=255).collect();
                frm.bytes(thread).iter().zip(to.bytes(thread)).for_each(|(&old, &new)| table[usize::from(old)] = new);
                Ok(table)
            }
        }
    };
}

declare!(Bytes);
declare!(ByteArray);

#[methods]
impl Bytes {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named]
        #[optional]
        source: Option<&Value>,
        #[optional] encoding: Option<Label>,
        #[optional] errors: Option<Label>,
    ) -> PyResult<Obj<Bytes>> {
        let special = match (source, &encoding, &errors) {
            (Some(source), None, None) if let Some(view) = source.exact::<crate::types::MemoryView>() => {
                Some(Contents::Borrowed(view.gather(thread)?).into_bytes(thread)?)
            }
            (Some(source), None, None) => Bytes::from_special(thread, source)?,
            _ => None,
        };
        let bytes = match special {
            Some(bytes) => bytes,
            None => Contents::of(thread, "bytes", source, [encoding, errors])?.into_bytes(thread)?,
        };
        Ok(if class.is::<Bytes>() { bytes } else { Bytes::concat_as(thread, class, &[&bytes]) })
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        thread.check_size(self.len(), ESCAPING)?;
        let mut literal = TextBuf::with_capacity(self.len() + 3);
        quote::repr_bytes(self, &mut literal);
        Ok(literal)
    }

    fn __str__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        warn_of_mixing(thread, "str() on a bytes instance").and_then(|()| self.__repr__(thread))
    }

    /// The same contents, as an exact bytes object.
    fn __bytes__(this: &Obj<Bytes>, thread: &mut Thread) -> Obj<Bytes> {
        Buffer::of_bytes(this).to_bytes(thread)
    }

    fn __buffer__(this: &Obj<Bytes>, thread: &mut Thread, flags: i32) -> PyResult<Obj<MemoryView>> {
        if flags & buffer::flags::WRITABLE != 0 {
            bail!(thread, BufferError, "Object is not writable.");
        }
        Ok(thread.make(MemoryView::over(Buffer::of_bytes(this), "B", 1)))
    }

    fn __hash__(&self) -> i64 {
        self.hash()
    }

    fn __len__(&self) -> usize {
        self.len()
    }

    fn __getitem__(this: &Obj<Bytes>, thread: &mut Thread, key: &Value) -> PyResult {
        match Subscript::parse(thread, key)? {
            Some(Subscript::Index(index)) => position(index, this.len())
                .map(|position| thread.value(this[position]))
                .ok_or_else(|| raise!(thread, IndexError, "index out of range")),
            Some(Subscript::Slice(bounds)) => Subject::Bytes(this).select(thread, bounds.within(this.len())),
            None => bail!(thread, TypeError, "byte indices must be integers or slices, not {}", key.class()),
        }
    }

    fn __iter__(this: &Obj<Bytes>, thread: &mut Thread) -> Value {
        BytesIterator::over(thread, this)
    }

    fn __add__(this: &Obj<Bytes>, thread: &mut Thread, value: &Value) -> PyResult<Obj<Bytes>> {
        if let Some(tail) = value.exact::<Bytes>().filter(|tail| !tail.is_empty() && !this.is_empty()) {
            thread.check_size(this.len() + tail.len(), 1)?;
            return Ok(Bytes::concat_as(thread, Bytes::class(), &[this, tail]));
        }
        let tail = addend(thread, this.as_value(), value)?;
        thread.check_size(this.len() + tail.len(), 1)?;
        Ok(match () {
            () if this.is_empty() => tail.to_bytes(thread),
            () if tail.is_empty() => Bytes::__bytes__(this, thread),
            () => Bytes::concat_as(thread, Bytes::class(), &[this, tail.bytes(thread)]),
        })
    }

    fn __mul__(this: &Obj<Bytes>, thread: &mut Thread, value: Repeats) -> PyResult<Obj<Bytes>> {
        Ok(match value.total(thread, this.len(), "bytes are")? {
            total if total == this.len() => Bytes::__bytes__(this, thread),
            _ => Bytes::repeated(thread, this, value.0),
        })
    }

    fn __rmul__(this: &Obj<Bytes>, thread: &mut Thread, value: Repeats) -> PyResult<Obj<Bytes>> {
        Bytes::__mul__(this, thread, value)
    }

    fn __getnewargs__(&self, thread: &mut Thread) -> (Obj<Bytes>,) {
        (Bytes::new(thread, self),)
    }
}
