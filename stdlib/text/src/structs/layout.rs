//! A parsed `struct` format, and packing and unpacking by it.

use super::fail;
use pyvm_vm::buffer::{Misfit, Scalar};
use pyvm_vm::prelude::*;
use pyvm_vm::types::{ByteArray, Complex};

#[derive(Clone, Copy)]
enum Kind {
    Scalar(Scalar),
    /// Two floats.
    Complex(Scalar),
    Bytes,
    /// Bytes after one that holds their length.
    Pascal,
}

/// Items of one kind, side by side.
struct Run {
    code: u8,
    kind: Kind,
    offset: usize,
    item_size: usize,
    count: usize,
}

#[derive(Default)]
pub struct Layout {
    pub format: String,
    pub size: usize,
    pub item_count: usize,
    is_big_endian: bool,
    is_native: bool,
    runs: Vec<Run>,
}

impl Layout {
    pub fn parse(thread: &Thread, format: &[u8]) -> PyResult<Layout> {
        if format.contains(&0) {
            return Err(fail!(thread, "embedded null character"));
        }
        let prefix = format.first().filter(|prefix| b"@=<>!".contains(prefix));
        let (is_big_endian, is_native) = (matches!(prefix, Some(b'>' | b'!')), matches!(prefix, None | Some(b'@')));
        let mut layout =
            Layout { format: String::from_utf8_lossy(format).into(), is_big_endian, is_native, ..Layout::default() };
        let too_long = || fail!(thread, "total struct size too long");
        let mut repeats = None::<isize>;
        for &code in &format[usize::from(prefix.is_some())..] {
            if code.is_ascii_digit() {
                let shifted = repeats.unwrap_or(0).checked_mul(10);
                repeats = Some(shifted.and_then(|tens| tens.checked_add((code - b'0').into())).ok_or_else(too_long)?);
            } else if repeats.is_some() || !(code.is_ascii_whitespace() || code == 0x0b) {
                let kind = layout.kind_of(code).ok_or_else(|| fail!(thread, "bad char in struct format"))?;
                layout.add(code, kind, repeats.take().unwrap_or(1) as usize).ok_or_else(too_long)?;
            }
        }
        if repeats.is_some() { Err(fail!(thread, "repeat count given without format specifier")) } else { Ok(layout) }
    }

    pub fn memory_size(&self) -> usize {
        size_of::<Layout>() + self.format.len() + size_of_val(self.runs.as_slice())
    }

    fn kind_of(&self, code: u8) -> Option<Kind> {
        Some(match code {
            b's' | b'x' => Kind::Bytes,
            b'p' => Kind::Pascal,
            b'F' => Kind::Complex(Scalar::F32),
            b'D' => Kind::Complex(Scalar::F64),
            b'n' | b'N' | b'P' if !self.is_native => return None,
            b'l' if !self.is_native => Kind::Scalar(Scalar::I32),
            b'L' if !self.is_native => Kind::Scalar(Scalar::U32),
            _ => Kind::Scalar(Scalar::native(code)?),
        })
    }

    /// `None` if the size would overflow.
    fn add(&mut self, code: u8, kind: Kind, repeats: usize) -> Option<()> {
        let (alignment, item_size, count) = match kind {
            Kind::Scalar(scalar) => (scalar.size(), scalar.size(), repeats),
            Kind::Complex(part) => (part.size(), 2 * part.size(), repeats),
            Kind::Bytes | Kind::Pascal => (1, repeats, 1),
        };
        let offset = if self.is_native { self.size.next_multiple_of(alignment) } else { self.size };
        self.size = offset.checked_add(item_size.checked_mul(count)?).filter(|&size| size <= isize::MAX as usize)?;
        if code != b'x' {
            self.item_count = self.item_count.checked_add(count).filter(|&count| count <= isize::MAX as usize)?;
            self.runs.push(Run { code, kind, offset, item_size, count });
        }
        Some(())
    }

    #[inline]
    fn read(&self, thread: &Thread, scalar: Scalar, bytes: &[u8]) -> Value {
        if !self.is_big_endian {
            return scalar.read(thread, bytes);
        }
        let bits = bytes[..scalar.size()].iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        scalar.read(thread, &bits.to_le_bytes())
    }

    /// The items in `bytes`, of which there are at least [`size`](Self::size).
    pub fn unpack(&self, thread: &Thread, bytes: &[u8]) -> PyResult<Obj<Tuple>> {
        thread.check_size(self.item_count.saturating_add(self.size / size_of::<Value>()), size_of::<Value>())?;
        let mut items =
            self.runs.iter().flat_map(|run| (0..run.count).map(move |index| (run, index))).map(|(run, index)| {
                let field = &bytes[run.offset + index * run.item_size..][..run.item_size];
                match (run.kind, field) {
                    (Kind::Scalar(scalar), _) => self.read(thread, scalar, field),
                    (Kind::Complex(part), _) => {
                        let read = |start| self.read(thread, part, &field[start..]).as_float().unwrap_or_default();
                        thread.value(Complex::new(read(0), read(part.size())))
                    }
                    (Kind::Pascal, [len, rest @ ..]) => thread.value(&rest[..rest.len().min((*len).into())]),
                    _ => thread.value(field),
                }
            });
        Ok(Tuple::collect(thread, (0..self.item_count).map(|_| items.next().unwrap_or_default())))
    }

    #[inline]
    fn write(&self, thread: &mut Thread, code: u8, scalar: Scalar, item: &Value, target: &mut [u8]) -> PyResult<()> {
        let is_float = matches!(scalar, Scalar::F16 | Scalar::F32 | Scalar::F64);
        let bits = match scalar.encode(thread, item) {
            Ok(Ok(bits)) => bits,
            Ok(Err(Misfit::TooSmall)) if code == b'P' => item.to::<i64>(thread)? as u64,
            Ok(Err(_)) if is_float => bail!(thread, OverflowError, "float too large to pack with e format"),
            Ok(Err(_)) => {
                return Err(match scalar.range() {
                    Some((least, greatest)) => {
                        fail!(thread, "'{}' format requires {least} <= number <= {greatest}", code as char)
                    }
                    None => fail!(thread, "char format requires a bytes object of length 1"),
                });
            }
            Err(raised) if is_float => {
                thread.catch::<exc::Exception>(raised)?;
                return Err(fail!(thread, "required argument is not a float"));
            }
            Err(raised) if scalar == Scalar::Bool || item.class().has_special(thread, Special::Index) => {
                return Err(raised);
            }
            Err(raised) => {
                thread.take_exception(raised);
                return Err(fail!(thread, "required argument is not an integer"));
            }
        };
        if scalar == Scalar::F32 && f32::from_bits(bits as u32).is_infinite() && item.to::<f64>(thread)?.is_finite() {
            bail!(thread, OverflowError, "float too large to pack with f format");
        }
        scalar.write(if self.is_big_endian { bits.swap_bytes() >> (64 - 8 * scalar.size()) } else { bits }, target);
        Ok(())
    }

    /// Writes `items`, of which there are [`item_count`](Self::item_count), over [`size`](Self::size) zeros.
    pub fn pack(&self, thread: &mut Thread, mut items: &[Value], target: &mut [u8]) -> PyResult<()> {
        for run in &self.runs {
            for (index, item) in items.split_off(..run.count).unwrap_or_default().iter().enumerate() {
                let field = &mut target[run.offset + index * run.item_size..][..run.item_size];
                match run.kind {
                    Kind::Scalar(scalar) => self.write(thread, run.code, scalar, item, field)?,
                    Kind::Complex(part) => {
                        let number =
                            ops::call(thread, &Complex::class().to_value(), [item]).catch::<exc::Exception>(thread)?;
                        let number = number
                            .filter(|_| !item.is_instance::<Str>())
                            .and_then(|number| number.into_obj::<Complex>().ok());
                        let number = number.ok_or_else(|| fail!(thread, "required argument is not a complex"))?;
                        self.write(thread, run.code, part, &thread.value(number.re), field)?;
                        self.write(thread, run.code, part, &thread.value(number.im), &mut field[part.size()..])?;
                    }
                    Kind::Bytes | Kind::Pascal => write_bytes(thread, run, item, field)?,
                }
            }
        }
        Ok(())
    }
}

fn write_bytes(thread: &Thread, run: &Run, item: &Value, field: &mut [u8]) -> PyResult<()> {
    let bytes = item.downcast::<Bytes>().map(|bytes| bytes.as_slice());
    let Some(bytes) = bytes.or_else(|| item.downcast::<ByteArray>().map(|array| array.bytes(thread))) else {
        return Err(fail!(thread, "argument for '{}' must be a bytes object", run.code as char));
    };
    let room = match (run.kind, field) {
        (Kind::Pascal, [len, rest @ ..]) => {
            *len = bytes.len().min(rest.len()).min(255) as u8;
            rest
        }
        (_, field) => field,
    };
    let len = room.len().min(bytes.len());
    room[..len].copy_from_slice(&bytes[..len]);
    Ok(())
}
