//! Making bytes from other values, and hexadecimal text from bytes.

use crate::buffer::Buffer;
use crate::codecs::{self, Label};
use crate::prelude::*;
use pyvm_text::Unit;
use pyvm_text::{Text, TextBuf};

/// An argument that is a number from 0 to 255.
pub struct Byte(pub u8);

impl FromValue<'_> for Byte {
    #[inline]
    fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        let byte = u8::try_from(value.to::<ClampedIndex>(thread)?.0);
        byte.map(Byte).map_err(|_| raise!(thread, ValueError, "byte must be in range(0, 256)"))
    }
}

/// The contents that a constructor's arguments stand for.
pub enum Contents {
    Borrowed(Buffer),
    Owned(Vec<u8>),
}

impl Contents {
    /// `class` is `bytes` or `bytearray`.
    pub fn of(thread: &mut Thread, class: &str, source: Option<&Value>, labels: [Option<Label>; 2]) -> PyResult<Self> {
        let source = match (source, source.and_then(Value::downcast::<Str>), labels) {
            (_, Some(text), [Some(encoding), errors]) => {
                let encoded = codecs::encode(thread, text, &encoding, errors.as_deref().unwrap_or("strict"))?;
                return Ok(Contents::Borrowed(Buffer::of_bytes(&encoded)));
            }
            (_, Some(_), _) => bail!(thread, TypeError, "string argument without an encoding"),
            (_, _, [Some(_), _]) => bail!(thread, TypeError, "encoding without a string argument"),
            (_, _, [_, Some(_)]) => bail!(thread, TypeError, "errors without a string argument"),
            (None, ..) => return Ok(Contents::Owned(Vec::new())),
            (Some(source), ..) => source,
        };
        if source.class().has_special(thread, Special::Index)
            && let Some(count) = ops::index(thread, source).catch::<exc::TypeError>(thread)?
        {
            let Ok(count) = isize::try_from(count.as_int().map_or(0, IntRef::saturate)) else {
                bail!(thread, OverflowError, "cannot fit '{}' into an index-sized integer", source.class());
            };
            let count = usize::try_from(count).map_err(|_| raise!(thread, ValueError, "negative count"))?;
            thread.check_size(count, 1)?;
            return Ok(Contents::Owned(vec![0; count]));
        }
        Contents::of_items(thread, class, source)
    }

    /// The contents of a bytes-like object or an iterable of numbers.
    pub fn of_items(thread: &mut Thread, class: &str, source: &Value) -> PyResult<Self> {
        if let Some(buffer) = Buffer::gathered(thread, source)? {
            return Ok(Contents::Borrowed(buffer));
        }
        let items = ops::Items::of(thread, source).catch::<exc::TypeError>(thread)?;
        let Some(mut items) = items.filter(|_| !source.is_instance::<Str>()) else {
            bail!(thread, TypeError, "cannot convert '{}' object to {class}", source.class());
        };
        let mut bytes = Vec::with_capacity(ops::plain_len(thread, source).unwrap_or_default());
        while let Some(item) = items.next(thread)? {
            let noun = if class == "bytes" { "bytes" } else { "byte" };
            let byte = u8::try_from(item.to::<ClampedIndex>(thread)?.0);
            bytes.push(byte.map_err(|_| raise!(thread, ValueError, "{noun} must be in range(0, 256)"))?);
        }
        Ok(Contents::Owned(bytes))
    }

    pub fn into_bytes(self, thread: &Thread) -> PyResult<Obj<Bytes>> {
        match self {
            Contents::Borrowed(buffer) => thread.check_size(buffer.len(), 1).map(|()| buffer.to_bytes(thread)),
            Contents::Owned(bytes) => thread.check_size(bytes.len(), 1).map(|()| Bytes::new(thread, &bytes)),
        }
    }

    pub fn into_vec(self, thread: &Thread) -> PyResult<Vec<u8>> {
        match self {
            Contents::Borrowed(buffer) => thread.check_size(buffer.len(), 1).map(|()| buffer.bytes(thread).to_vec()),
            Contents::Owned(bytes) => Ok(bytes),
        }
    }
}

impl Bytes {
    /// The result of `value.__bytes__()`, if it has that method.
    pub fn from_special(thread: &mut Thread, value: &Value) -> PyResult<Option<Obj<Bytes>>> {
        let result = ops::call_class_method(thread, name!(thread, "__bytes__"), value, [])?.map(Value::into_obj);
        result
            .transpose()
            .map_err(|other| raise!(thread, TypeError, "__bytes__ returned non-bytes (type {})", other.class()))
    }
}

/// The character between groups of hexadecimal digits.
pub struct HexSeparator(u8);

impl FromValue<'_> for HexSeparator {
    fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        let len = ops::len(thread, value)?;
        let text = value.downcast::<Str>().map(|string| string.text());
        match text.or_else(|| value.downcast::<Bytes>().map(|bytes| Text::Latin1(bytes))) {
            Some(Text::Latin1(&[separator @ ..0x80])) if len == 1 => Ok(HexSeparator(separator)),
            Some(text) if len == 1 && text.len() == 1 => bail!(thread, ValueError, "sep must be ASCII."),
            None if len == 1 => bail!(thread, TypeError, "sep must be str or bytes."),
            _ => bail!(thread, ValueError, "sep must be length 1."),
        }
    }
}

/// Two digits a byte, in groups of `group` bytes counted from the right, or from the left if it is negative.
pub fn to_hex(bytes: &[u8], separator: Option<HexSeparator>, group: i32) -> TextBuf {
    // With no table, the loop compiles to vector instructions.
    let digits = |&byte: &u8| [byte >> 4, byte & 15].map(|nibble| nibble + if nibble < 10 { b'0' } else { b'a' - 10 });
    let mut text = Vec::with_capacity(bytes.len() * 2);
    match (separator, group.unsigned_abs() as usize) {
        (Some(HexSeparator(separator)), size @ 1..) => {
            for (index, byte) in bytes.iter().enumerate() {
                if index > 0 && (if group < 0 { index } else { bytes.len() - index }).is_multiple_of(size) {
                    text.push(separator);
                }
                text.extend(digits(byte));
            }
        }
        _ => {
            text.resize(bytes.len() * 2, 0);
            text.as_chunks_mut().0.iter_mut().zip(bytes).for_each(|(pair, byte)| *pair = digits(byte));
        }
    }
    TextBuf::from_latin1(text)
}

pub fn from_hex(thread: &mut Thread, source: &Value) -> PyResult<Vec<u8>> {
    let buffer;
    let text = match source.downcast::<Str>() {
        Some(string) => string.text(),
        None => {
            buffer = Buffer::of(thread, source)?.ok_or_else(|| {
                raise!(thread, TypeError, "fromhex() argument must be str or bytes-like, not {}", source.class())
            })?;
            Text::Latin1(buffer.bytes(thread))
        }
    };
    /// What each byte is worth as a digit, or a number above 15.
    const DIGITS: [u8; 256] = {
        let (mut table, mut byte) = ([u8::MAX; 256], 0);
        while byte < 256 {
            if let Some(digit) = (byte as u8 as char).to_digit(16) {
                table[byte] = digit as u8;
            }
            byte += 1;
        }
        table
    };
    let value_of = |code: u32| DIGITS[code.min(0xff) as usize];
    thread.check_size(text.len(), 1)?;
    let (mut bytes, mut position) = (Vec::with_capacity(text.len() / 2), 0);
    if let Text::Latin1(digits) = text
        && digits.iter().fold(true, |all, digit| all & digit.is_ascii_hexdigit())
    {
        let nibble = |digit: u8| (digit & 15) + 9 * (digit >> 6);
        bytes.extend(digits.as_chunks().0.iter().map(|&[high, low]| nibble(high) << 4 | nibble(low)));
        position = 2 * bytes.len();
    }
    pyvm_text::with_units!(text, units => while let Some(first) = units.get(position).map(|unit| unit.code()) {
        match (value_of(first), units.get(position + 1).map(|unit| value_of(unit.code()))) {
            (high @ ..16, Some(low @ ..16)) => {
                bytes.push(high << 4 | low);
                position += 2;
            }
            _ if matches!(first, 0x09..=0x0d | 0x20) => position += 1,
            (..16, None) => bail!(thread, ValueError, "fromhex() arg must contain an even number of hexadecimal digits"),
            (high, _) => {
                let position = position + usize::from(high < 16);
                bail!(thread, ValueError, "non-hexadecimal number found in fromhex() arg at position {position}")
            }
        }
    });
    Ok(bytes)
}
