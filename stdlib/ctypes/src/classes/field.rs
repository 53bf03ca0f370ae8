//! The descriptor of a field of a structure or a union.

use crate::access::{Typed, read_string, write_terminated};
use crate::instance::CData;
use crate::place::Place;
use crate::scalar::{Bits, Scalar, WIDE, write_wide};
use crate::shape::Shape;
use pyvm_vm::prelude::*;
use std::cell::Cell;

#[derive(Clone, Copy)]
enum Form {
    Whole,
    Bits(Scalar, Bits),
    /// An array of characters, which is read and written as a string.
    String {
        is_wide: bool,
    },
}

/// A field of a structure or a union.
#[class(name = "ctypes.CField")]
#[derive(Clone)]
pub struct CField {
    pub field_name: Obj<Str>,
    pub class: Obj<Type>,
    pub start: usize,
    len: usize,
    #[untraced]
    form: Form,
    /// Which part of an instance it is.
    pub index: Cell<usize>,
    pub is_unnamed: Cell<bool>,
}

impl CField {
    fn bits(&self) -> Option<Bits> {
        if let Form::Bits(_, bits) = self.form { Some(bits) } else { None }
    }

    /// This field, as seen from a record that holds its own record at `offset`.
    pub fn shifted(&self, offset: usize) -> CField {
        CField { start: self.start.saturating_add(offset), ..self.clone() }
    }

    #[inline]
    fn locate<'a>(&self, thread: &Thread, instance: &'a Value) -> PyResult<(&'a Obj<CData>, Place)> {
        let Some(instance) = instance.downcast::<CData>() else { bail!(thread, TypeError, "not a ctype instance") };
        let Some(bits) = self.bits() else { return Ok((instance, instance.range(thread, self.start, self.len)?)) };
        instance.range(thread, self.start, bits.offset as usize / 8).map(|place| (instance, place))
    }

    /// Runs `action` on a copy of a bit field's unit, which may reach past the end of the instance.
    fn with_unit<T>(&self, instance: &CData, place: Place, action: impl FnOnce(Place) -> T) -> T {
        let len = self.len.min(instance.size() - self.start);
        if len == self.len {
            return action(place);
        }
        let unit = Cell::new(0u64);
        let copy = Place::of(unit.as_ptr());
        copy.copy_from(place, len);
        let result = action(copy);
        place.copy_from(copy, len);
        result
    }

    fn write_string(&self, thread: &Thread, place: Place, value: &Value, is_wide: bool) -> PyResult<()> {
        let (found, room) = (value.class(), if is_wide { self.len / WIDE } else { self.len });
        match (value.downcast::<Str>(), value.downcast::<Bytes>()) {
            (Some(text), _) if is_wide && text.len() <= room => write_wide(place, text.text(), room),
            (Some(text), _) if is_wide => {
                bail!(thread, ValueError, "string too long ({}, maximum length {room})", text.len())
            }
            _ if is_wide => bail!(thread, TypeError, "unicode string expected instead of {found} instance"),
            (_, Some(bytes)) => match bytes.split(|&byte| byte == 0).next().unwrap_or_default() {
                bytes if bytes.len() <= room => write_terminated(place, bytes, room),
                bytes => bail!(thread, ValueError, "bytes too long ({}, maximum length {room})", bytes.len()),
            },
            _ => bail!(thread, TypeError, "expected bytes, {found} found"),
        }
        Ok(())
    }
}

#[methods]
impl CField {
    fn __new__(
        _class: &Type,
        thread: &mut Thread,
        #[keyword] name: Obj<Str>,
        r#type: &Value,
        byte_size: usize,
        byte_offset: isize,
        index: usize,
        __internal_use: bool,
        #[default(None)] bit_size: Option<u32>,
        #[default(None)] bit_offset: Option<u32>,
    ) -> PyResult<Obj<CField>> {
        let shown = ops::repr(thread, name.as_value())?;
        if !__internal_use {
            bail!(thread, TypeError, "cannot create ctypes.CField object");
        }
        let Some(shape) = Shape::of(r#type) else { bail!(thread, TypeError, "type of field {shown} must be a C type") };
        let Some(start) = usize::try_from(byte_offset).ok().filter(|_| byte_size == shape.size) else {
            bail!(thread, ValueError, "byte size of field {shown} does not match type size, or its offset is negative");
        };
        let class: Obj<Type> = r#type.to(thread)?;
        let form = match (bit_size, shape.item_code().filter(|_| shape.is_array())) {
            (None, Some(code @ (b'c' | b'u'))) => Form::String { is_wide: code == b'u' },
            (None, _) => Form::Whole,
            (Some(len), _) => {
                let Some(scalar) = shape.scalar().filter(|scalar| scalar.is_integer() || scalar.code == b'?') else {
                    bail!(thread, TypeError, "bit fields not allowed for type {}", *class);
                };
                let offset = bit_offset.unwrap_or(0);
                if len == 0 || len.saturating_add(offset) > scalar.all_bits().len {
                    bail!(
                        thread,
                        ValueError,
                        "bit field {shown} overflows its type ({offset} + {len} > {})",
                        8 * byte_size
                    );
                }
                Form::Bits(scalar, Bits { offset, len })
            }
        };
        let (field_name, index) = (thread.intern_str(&Str::to_exact(thread, &name)), index.into());
        Ok(thread.make(CField { field_name, class, start, len: byte_size, form, index, is_unnamed: false.into() }))
    }

    fn __get__(
        this: &Obj<CField>,
        thread: &mut Thread,
        instance: Option<&Value>,
        #[default(None)] _owner: Option<&Value>,
    ) -> PyResult {
        let Some(instance) = instance else { return Ok(this.to_value()) };
        let (instance, place) = this.locate(thread, instance)?;
        match this.form {
            Form::Whole => Typed::new(thread, &this.class)?.read(thread, instance, this.index.get(), place),
            Form::Bits(scalar, bits) => {
                Ok(this.with_unit(instance, place, |unit| scalar.load_bits(thread, unit, bits)))
            }
            Form::String { is_wide } => read_string(thread, place, this.len, is_wide),
        }
    }

    fn __set__(&self, thread: &mut Thread, instance: &Value, value: &Value) -> PyResult<()> {
        let (instance, place) = self.locate(thread, instance)?;
        match self.form {
            Form::Whole => Typed::new(thread, &self.class)?.write(thread, instance, self.index.get(), place, value),
            Form::Bits(scalar, bits) => {
                let value = match value.downcast::<CData>().filter(|_| value.class().is_subtype(&self.class)) {
                    Some(number) => scalar.load(thread, number.range(thread, 0, self.len)?)?,
                    None => value.clone(),
                };
                self.with_unit(instance, place, |unit| scalar.store_bits(thread, unit, bits, &value))
            }
            Form::String { is_wide } => self.write_string(thread, place, value, is_wide),
        }
    }

    fn __delete__(&self, thread: &mut Thread, instance: &Value) -> PyResult<()> {
        self.locate(thread, instance)?;
        bail!(thread, TypeError, "can't delete attribute")
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        let extent = match self.bits() {
            Some(bits) => format!("bit_size={}, bit_offset={}", bits.len, bits.offset),
            None => format!("size={}", self.len),
        };
        let name = ops::repr(thread, self.field_name.as_value())?;
        Ok(format!("<ctypes.CField {name} type={}, ofs={}, {extent}>", *self.class, self.start))
    }

    #[getter]
    fn name(&self) -> Obj<Str> {
        self.field_name.clone()
    }

    #[getter]
    #[name("type")]
    fn field_type(&self) -> Obj<Type> {
        self.class.clone()
    }

    #[getter]
    fn offset(&self) -> usize {
        self.start
    }

    #[getter]
    fn byte_offset(&self) -> usize {
        self.start
    }

    #[getter]
    fn byte_size(&self) -> usize {
        self.len
    }

    /// The size in bytes, or for a bit field `bit_size << 16 | bit_offset`.
    #[getter]
    fn size(&self) -> usize {
        self.bits().map_or(self.len, |bits| (bits.len << 16 | bits.offset) as usize)
    }

    #[getter]
    fn bit_size(&self) -> i128 {
        self.bits().map_or(8 * self.len as i128, |bits| bits.len.into())
    }

    #[getter]
    fn bit_offset(&self) -> u32 {
        self.bits().map_or(0, |bits| bits.offset)
    }

    #[getter]
    fn is_bitfield(&self) -> bool {
        self.bits().is_some()
    }

    #[getter]
    fn is_anonymous(&self) -> bool {
        self.is_unnamed.get()
    }
}
