//! `array`: sequences of C numbers or characters.

mod code;
mod convert;
mod sequence;

use code::TypeCode;
use pyvm_vm::buffer::{Buffer, Store};
use pyvm_vm::prelude::*;

pub static MODULE: NativeModule = NativeModule {
    name: "array",
    doc: "Compact sequences of numbers or characters of one C type.",
    functions: &[convert::Functions::functions],
    classes: &[Array::TYPE],
    setup: |thread, module| {
        module.dict.define(thread, "ArrayType", Array::class());
        module.dict.define(thread, "typecodes", code::LETTERS);
        let sequence = thread.import_from("_collections_abc", "MutableSequence")?;
        ops::call_method(thread, &sequence, name!(thread, "register"), [&Array::class().to_value()]).map(drop)
    },
};

/// A mutable sequence of numbers or characters, stored as the C type that its type code names.
#[class(name = "array.array", subclassable, weakrefs, unhashable, sequence, concatenates, groups = [conversions, comparisons])]
pub struct Array {
    #[untraced]
    code: TypeCode,
    /// Always a whole number of items.
    store: Store,
}

impl Array {
    #[inline(always)]
    fn len(&self, thread: &Thread) -> usize {
        self.store.len(thread) >> self.code.size().trailing_zeros()
    }

    #[inline(always)]
    fn get(&self, thread: &Thread, position: usize) -> Option<PyResult> {
        let rest = self.store.bytes(thread).get(position.checked_mul(self.code.size())?..)?;
        (!rest.is_empty()).then(|| self.code.read(thread, rest))
    }

    fn like(&self, thread: &Thread, bytes: Vec<u8>) -> Obj<Array> {
        thread.make(Array { code: self.code, store: bytes.into() })
    }

    /// Adds `item` before the one at `index`, which counts as it does for `list.insert`.
    #[inline]
    fn insert_at(&self, thread: &mut Thread, index: isize, item: &Value) -> PyResult<()> {
        let (bits, size, len) = (self.code.encode(thread, item)?, self.code.size(), self.len(thread));
        let offset = size * if index < 0 { len.saturating_add_signed(index) } else { len.min(index as usize) };
        self.store.resizable(thread, size).map(|contents| contents.splice(offset..offset, &bits.to_le_bytes()[..size]))
    }

    fn append_bytes(&self, thread: &mut Thread, bytes: &Buffer) -> PyResult<()> {
        if !bytes.len().is_multiple_of(self.code.size()) {
            bail!(thread, ValueError, "bytes length not a multiple of item size");
        }
        let end = self.store.len(thread);
        self.store.splice(thread, end..end, bytes)
    }

    /// The bytes of `source`, in memory that is not this array's own.
    fn incoming(&self, thread: &Thread, source: &Obj<Array>) -> PyResult<Buffer> {
        if !std::ptr::eq(self, &**source) {
            return Ok(source.store.export(source));
        }
        thread.check_size(self.store.len(thread), 1)?;
        Ok(Buffer::of_bytes(&Bytes::new(thread, self.store.bytes(thread))))
    }
}
