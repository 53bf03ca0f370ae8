//! Attributes that are plain numbers in a host object's data, which instructions reach directly.
#![allow(unsafe_code)]

use super::{HostKind, HostObject};
use crate::prelude::*;
use crate::value::{SmallInt, Word};

/// How a field is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    F32,
    F64,
    I32,
    U32,
    I64,
    U8,
    Bool,
}

impl Number {
    pub fn size(self) -> usize {
        match self {
            Number::F64 | Number::I64 => 8,
            Number::F32 | Number::I32 | Number::U32 => 4,
            Number::U8 | Number::Bool => 1,
        }
    }
}

#[class(name = "host_field")]
pub struct HostField {
    #[untraced]
    kind: &'static HostKind,
    offset: usize,
    #[untraced]
    number: Number,
    is_writable: bool,
    name: Obj<Str>,
}

impl HostField {
    /// # Safety
    /// The data of this kind has such a number at `offset`. It need not be aligned.
    pub unsafe fn new(
        kind: &'static HostKind,
        name: Obj<Str>,
        number: Number,
        offset: usize,
        is_writable: bool,
    ) -> Self {
        HostField { kind, offset, number, is_writable, name }
    }

    #[inline(always)]
    fn place(&self, object: &Value) -> Option<*mut u8> {
        Some(HostObject::usable(object, self.kind)?.data().wrapping_add(self.offset))
    }

    /// The field's value, if that needs no box.
    #[inline(always)]
    pub(crate) fn load(&self, object: &Value) -> Option<Word> {
        let (place, int) = (self.place(object)?, |number: i64| SmallInt::new(number).map(SmallInt::word));
        // SAFETY: the place holds such a number.
        unsafe {
            if self.number == Number::F32 {
                return Word::from_float(place.cast::<f32>().read_unaligned().into());
            }
            match self.number {
                Number::F32 | Number::F64 => Word::from_float(place.cast::<f64>().read_unaligned()),
                Number::I32 => int(place.cast::<i32>().read_unaligned().into()),
                Number::U32 => int(place.cast::<u32>().read_unaligned().into()),
                Number::I64 => int(place.cast::<i64>().read_unaligned()),
                Number::U8 => int(place.read().into()),
                Number::Bool => Some(Value::from_bool(place.read() != 0).into_word()),
            }
        }
    }

    /// Sets the field, if `value` is unboxed or a `bool`, and fits.
    #[inline(always)]
    pub fn store(&self, object: &Value, value: &Value) -> Option<()> {
        let place = self.place(object).filter(|_| self.is_writable)?;
        let float = || value.word().float().or_else(|| value.as_small_int().map(|int| int as f64));
        // SAFETY: the place holds such a number.
        unsafe {
            match self.number {
                Number::F32 => place.cast::<f32>().write_unaligned(float()? as f32),
                Number::F64 => place.cast::<f64>().write_unaligned(float()?),
                Number::I32 => place.cast::<i32>().write_unaligned(value.as_small_int()?.try_into().ok()?),
                Number::U32 => place.cast::<u32>().write_unaligned(value.as_small_int()?.try_into().ok()?),
                Number::I64 => place.cast::<i64>().write_unaligned(value.as_small_int()?),
                Number::U8 => place.write(value.as_small_int()?.try_into().ok()?),
                Number::Bool => place.write(value.as_bool()?.into()),
            }
        }
        Some(())
    }

    fn checked_place(&self, thread: &Thread, object: &Value) -> PyResult<*mut u8> {
        self.place(object).ok_or_else(|| HostObject::refuse(thread, object, self.kind))
    }
}

#[methods]
impl HostField {
    fn __get__(
        this: &Obj<Self>,
        thread: &mut Thread,
        instance: Option<&Value>,
        #[default(None)] _owner: Option<&Value>,
    ) -> PyResult {
        let Some(object) = instance else { return Ok(this.to_value()) };
        let place = this.checked_place(thread, object)?;
        // SAFETY: what `load` gives owns nothing, and the place holds such a number.
        Ok(unsafe {
            match (this.load(object), this.number) {
                (Some(word), _) => Value::from_word(word),
                (_, Number::F32) => thread.value(f64::from(place.cast::<f32>().read_unaligned())),
                (_, Number::F64) => thread.value(place.cast::<f64>().read_unaligned()),
                _ => thread.value(place.cast::<i64>().read_unaligned()),
            }
        })
    }

    fn __set__(&self, thread: &mut Thread, object: &Value, value: &Value) -> PyResult<()> {
        if !self.is_writable {
            bail!(thread, AttributeError, "attribute '{}' of '{}' objects is not writable", self.name, object.class());
        }
        // The conversion may run Python, so the place is found after it.
        let bytes = match self.number {
            Number::F32 => u64::from((value.to::<f64>(thread)? as f32).to_bits()),
            Number::F64 => value.to::<f64>(thread)?.to_bits(),
            Number::I32 => value.to::<i32>(thread)? as u64,
            Number::U32 => value.to::<u32>(thread)?.into(),
            Number::I64 => value.to::<i64>(thread)? as u64,
            Number::U8 => u8::try_from(value.to::<i64>(thread)?)
                .map_err(|_| raise!(thread, OverflowError, "'{}' must be from 0 to 255", self.name))?
                .into(),
            Number::Bool => value.to::<bool>(thread)?.into(),
        };
        let place = self.checked_place(thread, object)?;
        // SAFETY: the place holds such a number, and the machine is little-endian.
        unsafe { place.copy_from(bytes.to_le_bytes().as_ptr(), self.number.size()) };
        Ok(())
    }

    fn __delete__(&self, thread: &mut Thread, _object: &Value) -> PyResult<()> {
        bail!(thread, AttributeError, "cannot delete attribute '{}'", self.name)
    }

    fn __repr__(&self) -> String {
        format!("<field '{}' of '{}' objects>", self.name, *self.kind.class)
    }
}
