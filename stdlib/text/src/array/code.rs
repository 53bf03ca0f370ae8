//! The type of an array's items.

use pyvm_vm::buffer::{Misfit, Scalar};
use pyvm_vm::prelude::*;

pub const LETTERS: &str = "bBuwhHiIlLqQfd";

#[derive(Clone, Copy, PartialEq)]
pub struct TypeCode {
    letter: u8,
    pub scalar: Scalar,
}

impl TypeCode {
    pub fn of(letter: u32) -> Option<TypeCode> {
        let letter = LETTERS.bytes().find(|&known| u32::from(known) == letter)?;
        Some(TypeCode { letter, scalar: Scalar::native(letter).unwrap_or(Scalar::U32) })
    }

    pub fn letter(self) -> &'static str {
        LETTERS.matches(char::from(self.letter)).next().unwrap_or_default()
    }

    #[inline(always)]
    pub fn is_text(self) -> bool {
        matches!(self.letter, b'u' | b'w')
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        self.scalar.size()
    }

    /// The item that `bytes` starts with.
    #[inline(always)]
    pub fn read(self, thread: &Thread, bytes: &[u8]) -> PyResult {
        match bytes.first_chunk().filter(|_| self.is_text()) {
            Some(&unit) => character(thread, unit).map(|code| Str::from_char(thread, code).into()),
            None => Ok(self.scalar.read(thread, bytes)),
        }
    }

    /// The item at `index` among `bytes`, if it is there, is of a common type and needs no box.
    #[inline(always)]
    pub fn read_plainly(self, bytes: &[u8], index: i64) -> Option<Value> {
        let index = index as usize;
        match self.letter {
            b'd' => Value::from_inline_float(f64::from_ne_bytes(*bytes.as_chunks().0.get(index)?)),
            b'f' => Value::from_inline_float(f32::from_ne_bytes(*bytes.as_chunks().0.get(index)?).into()),
            b'i' => Some(Value::from_i32(i32::from_ne_bytes(*bytes.as_chunks().0.get(index)?))),
            b'B' => Some(Value::from_i32((*bytes.get(index)?).into())),
            _ => None,
        }
    }

    /// Stores an unboxed item that fits, where [`read_plainly`](Self::read_plainly) would find it.
    #[inline(always)]
    pub fn write_plainly(self, bytes: &mut [u8], index: i64, item: &Value) -> Option<()> {
        let index = index as usize;
        match self.letter {
            b'd' => *bytes.as_chunks_mut().0.get_mut(index)? = item.word().float()?.to_ne_bytes(),
            b'f' => *bytes.as_chunks_mut().0.get_mut(index)? = (item.word().float()? as f32).to_ne_bytes(),
            b'i' => *bytes.as_chunks_mut().0.get_mut(index)? = i32::try_from(item.as_small_int()?).ok()?.to_ne_bytes(),
            b'B' => *bytes.get_mut(index)? = item.as_small_int()?.try_into().ok()?,
            _ => return None,
        }
        Some(())
    }

    #[inline(always)]
    pub fn encode(self, thread: &mut Thread, item: &Value) -> PyResult<u64> {
        if !self.is_text() {
            return self.scalar.encode(thread, item)?.map_err(|misfit| self.overflow(thread, misfit));
        }
        let complaint = "array item must be a unicode character";
        match item.downcast::<Str>() {
            Some(text) if text.len() == 1 => Ok(text.text().at(0).into()),
            Some(text) => bail!(thread, TypeError, "{complaint}, not a string of length {}", text.len()),
            None => bail!(thread, TypeError, "{complaint}, not {}", item.class()),
        }
    }

    #[cold]
    fn overflow(self, thread: &Thread, misfit: Misfit) -> Raised {
        let kind = match self.scalar {
            Scalar::I8 => "signed char",
            Scalar::U8 => "unsigned byte integer",
            Scalar::I16 => "signed short integer",
            Scalar::U16 => "unsigned short",
            Scalar::I32 => "signed integer",
            Scalar::U32 => "unsigned int",
            Scalar::I64 => "signed long",
            _ => "unsigned long",
        };
        raise!(
            thread,
            OverflowError,
            "{kind} is {}",
            if misfit == Misfit::TooSmall { "less than minimum" } else { "greater than maximum" }
        )
    }
}

pub fn character(thread: &Thread, unit: [u8; 4]) -> PyResult<u32> {
    match u32::from_le_bytes(unit) {
        code @ ..=0x10_ffff => Ok(code),
        code => bail!(thread, ValueError, "character U+{code:x} is not in range [U+0000; U+10ffff]"),
    }
}
