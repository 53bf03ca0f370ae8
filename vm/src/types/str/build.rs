//! Strings that are written straight into their own memory: joined, repeated, or with their case converted.
#![allow(unsafe_code)]

use super::storage::width;
use crate::prelude::*;
use pyvm_text::case::Conversion;
use std::slice;

impl Str {
    /// `self.join(items)`
    pub fn join_strings(&self, thread: &Thread, items: &[Value]) -> PyResult<Obj<Str>> {
        let gaps = items.len().saturating_sub(1);
        let (mut len, mut bound) = (self.len().saturating_mul(gaps), if gaps > 0 { self.bound } else { 0x7f });
        for (index, item) in items.iter().enumerate() {
            match item.downcast::<Str>() {
                Some(only) if gaps == 0 => return Ok(Str::to_exact(thread, only)),
                Some(part) => (len, bound) = (len.saturating_add(part.len()), bound.max(part.bound)),
                None => {
                    bail!(thread, TypeError, "sequence item {index}: expected str instance, {} found", item.class())
                }
            }
        }
        thread.check_size(len, width(bound))?;
        let parts = items.iter().filter_map(Value::downcast::<Str>).map(|part| part.text());
        if len <= 1 || self.is_empty() {
            return Ok(Str::assemble(
                thread,
                Str::class(),
                len,
                bound,
                0,
                parts.chain((gaps > 0).then(|| self.text())),
            ));
        }
        // SAFETY: the parts and separators were just measured.
        unsafe {
            let (joined, mut end) = (Str::allocate(thread, Str::class(), len, bound, 0), 0);
            for part in parts {
                joined.write(end, part);
                end += part.len();
                if end < len {
                    joined.write(end, self.text());
                    end += self.len();
                }
            }
            Ok(joined)
        }
    }

    /// This string over and over, `len` characters in all, which is a multiple of its length.
    pub(super) fn cycle(&self, thread: &Thread, len: usize) -> PyResult<Obj<Str>> {
        if len <= self.len() || self.is_empty() {
            return Ok(self.substring(thread, 0..len));
        }
        thread.check_size(len, width(self.bound))?;
        // SAFETY: each copy takes from what is written and fills the room after it, until none is left.
        unsafe {
            let string = Str::allocate(thread, Str::class(), len, self.bound, 0);
            string.write(0, self.text());
            let (start, size, mut written) = (string.start::<u8>(), string.memory().len(), self.memory().len());
            while written < size {
                start.copy_to_nonoverlapping(start.add(written), written.min(size - written));
                written *= 2;
            }
            Ok(string)
        }
    }

    /// The string with its case converted, if it is ASCII.
    #[inline]
    pub(crate) fn map_ascii(&self, thread: &Thread, conversion: Conversion) -> Option<Obj<Str>> {
        let ascii = self.as_ascii()?.as_bytes();
        if let &[only] = ascii {
            let mut letter = [only];
            conversion.apply_ascii(&mut letter);
            return Some(Str::from_latin1_char(letter[0]));
        }
        let copy = Str::from_ascii(thread, ascii);
        // SAFETY: the copy is empty or new, and stays ASCII.
        conversion.apply_ascii(unsafe { slice::from_raw_parts_mut(copy.start(), ascii.len()) });
        Some(copy)
    }
}
