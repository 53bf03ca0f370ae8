//! The simple C types, and converting between their memory and Python's values.

use crate::long_double;
use crate::place::Place;
use pyvm_text::{Text, TextBuf};
use pyvm_vm::prelude::*;
use pyvm_vm::types::{ByteArray, Complex};

pub const CODES: &str = "cbBhHiIlLdDFGfuzZqQPOv?g";
pub const WIDE: usize = size_of::<u32>();

#[derive(Clone, Copy, PartialEq)]
pub struct Scalar {
    /// One of [`CODES`].
    pub code: u8,
    pub is_big_endian: bool,
}

/// The bits of an integer that a field takes.
#[derive(Clone, Copy)]
pub struct Bits {
    pub offset: u32,
    pub len: u32,
}

/// A copy of a string as `wchar_t`, which a pointer to it keeps alive.
#[class(name = "_ctypes.WideString")]
struct WideString(#[untraced] Box<[u32]>);

/// Where a new zero-terminated copy of `text` is, and what owns it.
pub fn widen(thread: &Thread, text: &Str) -> (Place, Value) {
    let copy = thread.make(WideString(text.text().chars().chain([0]).collect()));
    (Place::of(&*copy.0), copy.into())
}

pub fn narrow(thread: &Thread, units: impl Iterator<Item = Place>) -> PyResult {
    let mut text = TextBuf::new();
    for code in units.map(Place::read::<u32>) {
        if code > 0x10ffff {
            bail!(thread, ValueError, "character U+{code:x} is not in range [U+0000; U+10ffff]");
        }
        text.push(code);
    }
    Ok(thread.value(text))
}

pub fn wide_string(thread: &Thread, start: Place, len: usize) -> PyResult {
    thread.check_size(len, WIDE)?;
    narrow(thread, (0..len).map(|index| start.step(index as isize, WIDE)))
}

/// Writes `text`, and a zero if there is room for one within `capacity` characters.
pub fn write_wide(place: Place, text: Text, capacity: usize) {
    text.chars().chain([0]).take(capacity).zip(0..).for_each(|(code, index)| place.step(index, WIDE).write(code));
}

/// The low 64 bits of anything with `__index__`.
#[inline]
fn truncate(thread: &mut Thread, value: &Value) -> PyResult<u64> {
    if let Some(small) = value.as_small_int() {
        return Ok(small as u64);
    }
    let index = ops::index(thread, value)?;
    let big = index.as_int().map(IntRef::to_big).unwrap_or_default();
    let low = big.iter_u64_digits().next().unwrap_or(0);
    Ok(if *big < Default::default() { low.wrapping_neg() } else { low })
}

/// The object whose `id()` is `address`.
pub fn object_at(thread: &Thread, address: Place) -> PyResult {
    if address.is_null() {
        bail!(thread, ValueError, "PyObject is NULL");
    }
    // SAFETY: a value is the word that `id()` gives, and the program vouches that its object is alive.
    Ok(unsafe { &*std::ptr::from_ref(&address).cast::<Value>() }.clone())
}

/// Gives up a reference to `object` that foreign code held.
pub fn release(object: &Value) {
    // SAFETY: the program vouches that there is such a reference.
    drop(unsafe { std::ptr::read(object) });
}

fn byte_of(thread: &mut Thread, value: &Value) -> PyResult<u8> {
    const EXPECTED: &str = "one character bytes, bytearray, or an integer in range(256) expected";
    if let Some(number) = value.as_int() {
        return u8::try_from(number.saturate()).map_err(|_| raise!(thread, TypeError, "integer not in range(256)"));
    }
    let kind = match () {
        () if value.is_instance::<Bytes>() => "bytes",
        () if value.is_instance::<ByteArray>() => "bytearray",
        () => bail!(thread, TypeError, "{EXPECTED}, not {}", value.class()),
    };
    match value.to::<pyvm_vm::buffer::Buffer>(thread)?.bytes(thread) {
        [byte] => Ok(*byte),
        other => bail!(thread, TypeError, "{EXPECTED}, not {kind} of length {}", other.len()),
    }
}

fn character_of(thread: &Thread, value: &Value) -> PyResult<u32> {
    match value.downcast::<Str>() {
        Some(text) if text.len() == 1 => Ok(text.text().at(0)),
        Some(text) => bail!(thread, TypeError, "a unicode character expected, not a string of length {}", text.len()),
        None => bail!(thread, TypeError, "a unicode character expected, not instance of {}", value.class()),
    }
}

impl Scalar {
    pub const INT: Scalar = Scalar::native(b'i');
    pub const POINTER: Scalar = Scalar::native(b'P');

    pub const fn native(code: u8) -> Scalar {
        Scalar { code, is_big_endian: false }
    }

    #[inline]
    pub fn size(self) -> usize {
        match self.code {
            b'c' | b'b' | b'B' | b'?' => 1,
            b'h' | b'H' | b'v' => 2,
            b'i' | b'I' | b'f' | b'u' => 4,
            b'g' | b'D' => 16,
            b'G' => 32,
            _ => 8,
        }
    }

    /// The type of each half of a complex number.
    pub fn half(self) -> Option<Scalar> {
        b"FDG".contains(&self.code).then_some(Scalar { code: self.code.to_ascii_lowercase(), ..self })
    }

    pub fn alignment(self) -> usize {
        self.half().unwrap_or(self).size()
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self.code.to_ascii_lowercase(), b'b' | b'h' | b'i' | b'l' | b'q')
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self.code, b'f' | b'd' | b'g')
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.code, b'P' | b'z' | b'Z' | b'O')
    }

    /// How the buffer protocol describes it, where a `long` has four bytes.
    pub fn format(self) -> String {
        let code = match self.code {
            b'l' => 'q',
            b'L' => 'Q',
            other => other.into(),
        };
        format!("{}{code}", if self.is_big_endian { '>' } else { '<' })
    }

    /// The bits of a type of up to eight bytes.
    #[inline]
    fn read_word(self, place: Place) -> u64 {
        let word = match self.size() {
            1 => place.read::<u8>().into(),
            2 => place.read::<u16>().into(),
            4 => place.read::<u32>().into(),
            _ => place.read::<u64>(),
        };
        self.reorder(word)
    }

    #[inline]
    fn write_word(self, place: Place, word: u64) {
        let word = self.reorder(word);
        match self.size() {
            1 => place.write(word as u8),
            2 => place.write(word as u16),
            4 => place.write(word as u32),
            _ => place.write(word),
        }
    }

    #[inline]
    fn reorder(self, word: u64) -> u64 {
        if self.is_big_endian { word.swap_bytes() >> (64 - 8 * self.size()) } else { word }
    }

    #[inline]
    pub fn all_bits(self) -> Bits {
        Bits { offset: 0, len: 8 * self.size() as u32 }
    }

    /// Some of an integer's bits, extended by its sign if it has one.
    #[inline]
    pub fn read_bits(self, place: Place, bits: Bits) -> u64 {
        let raised = self.read_word(place) << (64 - bits.offset - bits.len);
        let spare = 64 - bits.len;
        if self.code.is_ascii_lowercase() { (raised as i64 >> spare) as u64 } else { raised >> spare }
    }

    #[inline]
    pub fn load_bits(self, thread: &Thread, place: Place, bits: Bits) -> Value {
        let word = self.read_bits(place, bits);
        match self.code {
            b'?' => Value::from_bool(word != 0),
            b'L' | b'Q' => thread.value(word),
            _ => thread.value(word as i64),
        }
    }

    pub fn store_bits(self, thread: &mut Thread, place: Place, bits: Bits, value: &Value) -> PyResult<()> {
        let word = if self.code == b'?' { ops::is_true(thread, value)?.into() } else { truncate(thread, value)? };
        let mask = u64::MAX >> (64 - bits.len) << bits.offset;
        self.write_word(place, self.read_word(place) & !mask | word << bits.offset & mask);
        Ok(())
    }

    pub fn read_float(self, place: Place) -> f64 {
        match self.code {
            b'f' => f32::from_bits(self.read_word(place) as u32).into(),
            b'd' => f64::from_bits(self.read_word(place)),
            _ => long_double::to_float(place.read()),
        }
    }

    fn write_float(self, place: Place, value: f64) {
        match self.code {
            b'f' => self.write_word(place, (value as f32).to_bits().into()),
            b'd' => self.write_word(place, value.to_bits()),
            _ => place.write(long_double::from_float(value)),
        }
    }

    pub fn load(self, thread: &Thread, place: Place) -> PyResult {
        Ok(match self.code {
            _ if self.is_integer() => self.load_bits(thread, place, self.all_bits()),
            _ if self.is_float() => thread.value(self.read_float(place)),
            b'?' | b'v' => Value::from_bool(self.read_word(place) != 0),
            b'c' => thread.value(place.bytes(thread, 1)),
            b'u' => wide_string(thread, place, 1)?,
            b'O' => object_at(thread, place.read())?,
            _ if let Some(half) = self.half() => {
                thread.value(Complex::new(half.read_float(place), half.read_float(place.step(1, half.size()))))
            }
            _ => {
                let target: Place = place.read();
                match self.code {
                    _ if target.is_null() => Value::default(),
                    b'z' => thread.value(target.bytes(thread, target.len_until_zero::<u8>(isize::MAX as usize))),
                    b'Z' => wide_string(thread, target, target.len_until_zero::<u32>(usize::MAX))?,
                    _ => thread.value(target),
                }
            }
        })
    }

    /// Returns what must stay alive for as long as the memory holds this, which is mostly `None`.
    pub fn store(self, thread: &mut Thread, place: Place, value: &Value) -> PyResult {
        match self.code {
            _ if self.is_integer() => self.write_word(place, truncate(thread, value)?),
            _ if self.is_float() => self.write_float(place, ops::to_float(thread, value)?),
            b'?' => self.write_word(place, ops::is_true(thread, value)?.into()),
            b'v' => self.write_word(place, u64::from(ops::is_true(thread, value)?).wrapping_neg()),
            b'c' => place.write(byte_of(thread, value)?),
            b'u' => place.write(character_of(thread, value)?),
            _ if let Some(half) = self.half() => {
                let number = Complex::of_number(thread, value)?;
                half.write_float(place, number.re);
                half.write_float(place.step(1, half.size()), number.im);
            }
            _ => {
                let (target, owner) = self.target_of(thread, value)?;
                place.write(target);
                return Ok(owner);
            }
        }
        Ok(Value::default())
    }

    fn target_of(self, thread: &mut Thread, value: &Value) -> PyResult<(Place, Value)> {
        let class = value.class();
        Ok(match self.code {
            b'O' => (Place(value.id() as usize), value.clone()),
            _ if value.is_none() => Default::default(),
            _ if value.as_int().is_some() => (Place(truncate(thread, value)? as usize), Value::default()),
            b'z' if let Some(bytes) = value.downcast::<Bytes>() => (Place::of(bytes.as_slice()), value.clone()),
            b'Z' if let Some(text) = value.downcast::<Str>() => widen(thread, text),
            b'z' => bail!(thread, TypeError, "bytes or integer address expected instead of {class} instance"),
            b'Z' => bail!(thread, TypeError, "unicode string or integer address expected instead of {class} instance"),
            _ => bail!(thread, TypeError, "'{class}' object cannot be converted to 'ctypes.c_void_p'"),
        })
    }
}
