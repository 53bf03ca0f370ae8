//! Reading and writing the parts of an instance: fields, items and the targets of pointers.

use crate::instance::{CData, Shaped};
use crate::place::Place;
use crate::scalar::{self, WIDE};
use crate::shape::Shape;
use pyvm_vm::prelude::*;

/// The type of a part.
pub struct Typed<'a> {
    pub class: &'a Obj<Type>,
    pub shape: Obj<Shape>,
}

/// Replaces an exception by one of `class`, whose message has `prefix` and then the old one's class and text.
pub fn rephrase(thread: &mut Thread, raised: Raised, class: &Type, prefix: &str) -> Raised {
    let error = thread.take_exception(raised);
    let text = ops::str(thread, error.as_value()).map_err(|raised| thread.take_exception(raised));
    let (text, kind) = (text.map_or_else(|_| "???".into(), |text| text.to_string()), error.as_value().class());
    thread.raise(class, format_args!("{prefix}{}: {text}", kind.name(thread)))
}

impl<'a> Typed<'a> {
    #[inline]
    pub fn new(thread: &Thread, class: &'a Obj<Type>) -> PyResult<Typed<'a>> {
        let shape = Shape::of(class.as_value()).ok_or_else(|| raise!(thread, TypeError, "abstract class"))?;
        Ok(Typed { class, shape })
    }

    /// Part `index` of `whole`, which is at `place`.
    #[inline]
    pub fn read(&self, thread: &Thread, whole: &Obj<CData>, index: usize, place: Place) -> PyResult {
        match self.shape.plain() {
            Some(scalar) => scalar.load(thread, place),
            None => Ok(CData::part(thread, self.class, &self.shape, place, whole, index)),
        }
    }

    /// A value whose memory will not last.
    pub fn read_copy(&self, thread: &Thread, place: Place) -> PyResult {
        match self.shape.plain() {
            Some(scalar) => scalar.load(thread, place),
            None => CData::copy_of(thread, self.class, &self.shape, place).map(Value::from),
        }
    }

    #[inline]
    pub fn write(
        &self,
        thread: &mut Thread,
        whole: &Obj<CData>,
        index: usize,
        place: Place,
        value: &Value,
    ) -> PyResult<()> {
        let kept = match self.shape.scalar() {
            Some(scalar) if value.downcast::<CData>().is_none() => scalar.store(thread, place, value)?,
            _ => self.store_instance(thread, place, value)?,
        };
        CData::keep(thread, whole, index, kept);
        Ok(())
    }

    fn store_instance(&self, thread: &mut Thread, place: Place, value: &Value) -> PyResult {
        let (class, found) = (&**self.class, value.class());
        if let Some(items) = value.downcast::<Tuple>() {
            let made = ops::call_slice(thread, self.class.as_value(), items)
                .map_err(|raised| rephrase(thread, raised, exc::RuntimeError::class(), &format!("({class}) ")))?;
            thread.check_stack()?;
            return self.store_instance(thread, place, &made);
        } else if value.is_none() && self.shape.is_pointer() {
            place.write(Place::NULL);
            return Ok(Value::default());
        }
        let Some(source) = Shaped::of(value) else {
            bail!(thread, TypeError, "expected {class} instance, got {found}");
        };
        if ops::is_instance(thread, value, self.class.as_value())? {
            place.copy_from(source.data.start(), self.shape.size.min(source.data.size()));
            return Ok(CData::kept(thread, source.data));
        }
        match (self.shape.item(), source.shape.item()) {
            (Some(target), Some(item)) if self.shape.is_pointer() && source.shape.is_array() && target.is(item) => {
                place.write(source.data.start());
                Ok(thread.value((CData::kept(thread, source.data), value)))
            }
            _ => bail!(thread, TypeError, "incompatible types, {found} instance instead of {class} instance"),
        }
    }

    /// `len` items of `whole` from `start`, `step` apart, where item zero is at `base`. Characters are joined.
    pub fn read_slice(
        &self,
        thread: &Thread,
        whole: &Obj<CData>,
        base: Place,
        (start, step, len): (isize, isize, usize),
    ) -> PyResult {
        thread.check_size(len, size_of::<Value>())?;
        let indices = (0..len).map(|count| start.wrapping_add(step.wrapping_mul(count as isize)));
        let place = |index| base.step(index, self.shape.size);
        Ok(match self.shape.code() {
            Some(b'c') if step == 1 => thread.value(place(start).bytes(thread, len)),
            Some(b'c') => thread.value(indices.map(|index| place(index).read()).collect::<Vec<u8>>()),
            Some(b'u') => scalar::narrow(thread, indices.map(place))?,
            _ => {
                let items = indices.map(|index| self.read(thread, whole, index as usize, place(index)));
                thread.value(items.collect::<PyResult<Vec<_>>>()?)
            }
        })
    }
}

/// The string that `size` bytes hold, up to the first zero.
pub fn read_string(thread: &Thread, place: Place, size: usize, is_wide: bool) -> PyResult {
    if is_wide {
        return scalar::wide_string(thread, place, place.len_until_zero::<u32>(size / WIDE));
    }
    Ok(thread.value(place.bytes(thread, place.len_until_zero::<u8>(size))))
}

/// Writes `bytes`, which fit in `size`, and a zero if there is room for one.
pub fn write_terminated(place: Place, bytes: &[u8], size: usize) {
    place.write_bytes(bytes);
    if bytes.len() < size {
        place.step(1, bytes.len()).write(0u8);
    }
}
