//! Turning bytes into values.

use super::{CODE, DIGIT_BITS, MOST_DEPTH, SHARED};
use num_bigint::{BigInt, Sign};
use pyvm_text::TextBuf;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::codecs;
use pyvm_vm::prelude::*;
use pyvm_vm::types::{ByteArray, Code, Complex, Set, Slice};
use std::borrow::Cow;

pub enum Input<'a> {
    Memory(&'a [u8]),
    File(&'a Value),
}

pub fn decode(thread: &mut Thread, input: Input, allow_code: bool) -> PyResult {
    let mut reader = Reader { input, allow_code, shared: Vec::new(), unfinished: None, holes: Vec::new() };
    let value = reader.value(thread, 0)?;
    for (container, key, number) in reader.holes {
        let tuple = reader.shared[number].as_ref().filter(|target| target.is_instance::<Tuple>());
        ops::set_item(thread, &container, &key, tuple.ok_or_else(|| bad(thread, "invalid reference"))?)?;
    }
    Ok(value)
}

struct Reader<'a> {
    input: Input<'a>,
    allow_code: bool,
    /// `None` stands for an immutable value that is still being read.
    shared: Vec<Option<Value>>,
    /// The number of such a value, if the latest reference was to one.
    unfinished: Option<usize>,
    /// The places in lists and dicts that get such a value at the end.
    holes: Vec<(Value, Value, usize)>,
}

fn bad(thread: &Thread, fault: &str) -> Raised {
    raise!(thread, ValueError, "bad marshal data ({fault})")
}

impl<'a> Reader<'a> {
    /// `None` if the input ends first.
    fn try_take(&mut self, thread: &mut Thread, count: usize) -> PyResult<Option<Cow<'a, [u8]>>> {
        match &mut self.input {
            Input::Memory(rest) => Ok(rest.split_off(..count).map(Cow::Borrowed)),
            Input::File(file) => {
                // A false size asks for no more memory than the file has filled.
                let mut bytes = Vec::new();
                while bytes.len() < count {
                    let wanted = (count - bytes.len()).min(bytes.len().max(1 << 16));
                    let chunk = ops::call(thread, &ByteArray::class().to_value(), [&thread.value(wanted)])?;
                    let got: usize = ops::call_method(thread, file, name!(thread, "readinto"), [&chunk])?.to(thread)?;
                    let chunk: Buffer = chunk.to(thread)?;
                    match chunk.bytes(thread).get(..got) {
                        Some([]) => return Ok(None),
                        Some(part) if got <= wanted => bytes.extend_from_slice(part),
                        _ => bail!(
                            thread,
                            ValueError,
                            "read() returned too much data: {wanted} bytes requested, {got} returned"
                        ),
                    }
                }
                Ok(Some(bytes.into()))
            }
        }
    }

    fn take(&mut self, thread: &mut Thread, count: usize) -> PyResult<Cow<'a, [u8]>> {
        self.try_take(thread, count)?.ok_or_else(|| raise!(thread, EOFError, "marshal data too short"))
    }

    fn array<const N: usize>(&mut self, thread: &mut Thread) -> PyResult<[u8; N]> {
        self.take(thread, N).map(|bytes| std::array::from_fn(|index| bytes[index]))
    }

    fn length(&mut self, thread: &mut Thread, is_short: bool) -> PyResult<usize> {
        if is_short {
            return self.array(thread).map(|[length]| length.into());
        }
        i32::from_le_bytes(self.array(thread)?).try_into().map_err(|_| bad(thread, "size out of range"))
    }

    fn sized(&mut self, thread: &mut Thread, is_short: bool) -> PyResult<Cow<'a, [u8]>> {
        let length = self.length(thread, is_short)?;
        self.take(thread, length)
    }

    fn float(&mut self, thread: &mut Thread, is_text: bool) -> PyResult<f64> {
        if !is_text {
            return self.array(thread).map(f64::from_le_bytes);
        }
        String::from_utf8_lossy(&self.sized(thread, true)?).parse().map_err(|_| bad(thread, "invalid float"))
    }

    fn long(&mut self, thread: &mut Thread) -> PyResult {
        let count = i32::from_le_bytes(self.array(thread)?);
        let bytes = self.take(thread, count.unsigned_abs() as usize * 2)?;
        let digits = bytes.as_chunks().0.iter().map(|&digit| u16::from_le_bytes(digit));
        if digits.clone().any(|digit| digit >> DIGIT_BITS != 0) {
            return Err(bad(thread, "digit out of range in long"));
        }
        if digits.clone().next_back() == Some(0) {
            return Err(bad(thread, "unnormalized long data"));
        }
        let bits: Vec<u8> = digits.flat_map(|digit| (0..DIGIT_BITS).map(move |bit| (digit >> bit & 1) as u8)).collect();
        Ok(thread.value(BigInt::from_radix_le(if count < 0 { Sign::Minus } else { Sign::Plus }, &bits, 2)))
    }

    fn code(&mut self, thread: &mut Thread, depth: usize) -> PyResult {
        if !self.allow_code {
            bail!(thread, ValueError, "unmarshalling code objects is disallowed");
        }
        let image = self.sized(thread, false)?.into_owned();
        if crc32fast::hash(&image).to_le_bytes() != self.array(thread)? {
            return Err(bad(thread, "damaged code"));
        }
        let filename = self.value(thread, depth + 1)?.into_obj().map_err(|_| bad(thread, "invalid file name"))?;
        Code::from_foreign_image(thread, image.into(), &filename).map(Value::from)
    }

    fn items(&mut self, thread: &mut Thread, is_short: bool, depth: usize) -> PyResult<Vec<Value>> {
        (0..self.length(thread, is_short)?).map(|_| self.value(thread, depth + 1)).collect()
    }

    fn value(&mut self, thread: &mut Thread, depth: usize) -> PyResult {
        let value = self.value_or_hole(thread, depth)?;
        self.unfinished.map_or(Ok(value), |_| Err(bad(thread, "invalid reference")))
    }

    fn value_or_hole(&mut self, thread: &mut Thread, depth: usize) -> PyResult {
        self.value_or_end(thread, depth)?
            .ok_or_else(|| raise!(thread, TypeError, "NULL object in marshal data for object"))
    }

    /// Reads what a list or dict holds under `key`, which may be a tuple that holds the container in turn.
    fn member(&mut self, thread: &mut Thread, container: &Value, key: &Value, depth: usize) -> PyResult {
        let value = self.value_or_hole(thread, depth + 1)?;
        self.holes.extend(self.unfinished.take().map(|number| (container.clone(), key.clone(), number)));
        Ok(value)
    }

    /// `None` for the mark that ends a dict.
    fn value_or_end(&mut self, thread: &mut Thread, depth: usize) -> PyResult<Option<Value>> {
        let Some(tag) = self.try_take(thread, 1)?.map(|bytes| bytes[0]) else {
            bail!(thread, EOFError, "EOF read where object expected");
        };
        if depth >= MOST_DEPTH || thread.check_stack().catch::<exc::RecursionError>(thread)?.is_none() {
            bail!(thread, ValueError, "recursion limit exceeded");
        }
        let place = (tag & SHARED != 0).then_some(self.shared.len());
        // A mutable container is made first, since its items may refer to it.
        let container: Option<Value> = match tag & !SHARED {
            b'0' => return Ok(None),
            b'[' => Some(List::new(thread, Vec::new()).into()),
            b'{' => Some(Dict::new(thread).into()),
            b'<' => Some(Set::new(thread).into()),
            _ => None,
        };
        self.shared.extend(place.map(|_| container.clone()));
        let value = match container {
            Some(container) => self.fill(thread, &container, depth).map(|()| container)?,
            None => self.whole(thread, tag & !SHARED, depth)?,
        };
        if let Some(place) = place {
            self.shared[place] = Some(value.clone());
        }
        Ok(Some(value))
    }

    fn fill(&mut self, thread: &mut Thread, container: &Value, depth: usize) -> PyResult<()> {
        if let Some(list) = container.downcast::<List>() {
            for index in 0..self.length(thread, false)? {
                let index = thread.value(index);
                self.member(thread, container, &index, depth).map(|item| list.push(thread, item))?;
            }
            return Ok(());
        }
        if let Some(set) = container.downcast::<Set>() {
            return self.items(thread, false, depth)?.into_iter().try_for_each(|item| set.add(thread, item));
        }
        while let Some(key) = self.value_or_end(thread, depth + 1)? {
            if self.unfinished.is_some() {
                return Err(bad(thread, "invalid reference"));
            }
            let value = self.member(thread, container, &key, depth)?;
            ops::set_item(thread, container, &key, &value)?;
        }
        Ok(())
    }

    fn whole(&mut self, thread: &mut Thread, tag: u8, depth: usize) -> PyResult {
        Ok(match tag {
            b'N' => Value::default(),
            b'F' | b'T' => Value::from_bool(tag == b'T'),
            b'S' => exc::StopIteration::class().to_value(),
            b'.' => Value::ellipsis().clone(),
            b'i' => Value::from_i32(i32::from_le_bytes(self.array(thread)?)),
            b'I' => self.array(thread).map(|bytes| thread.value(i64::from_le_bytes(bytes)))?,
            b'l' => self.long(thread)?,
            b'f' | b'g' => self.float(thread, tag == b'f').map(|float| thread.value(float))?,
            b'x' | b'y' => {
                let (real, imag) = (self.float(thread, tag == b'x')?, self.float(thread, tag == b'x')?);
                thread.make(Complex::new(real, imag)).into()
            }
            b's' => self.sized(thread, false).map(|bytes| thread.value(&*bytes))?,
            b'u' | b't' | b'a' | b'A' | b'z' | b'Z' => {
                let bytes = self.sized(thread, matches!(tag, b'z' | b'Z'))?;
                let string = match tag {
                    b'u' | b't' => codecs::decode(thread, &bytes, "utf-8", "surrogatepass")?,
                    _ => Str::new(thread, TextBuf::from_latin1(bytes.into_owned()).as_text()),
                };
                if matches!(tag, b't' | b'A' | b'Z') { thread.intern_str(&string) } else { string }.into()
            }
            b'(' | b')' => self.items(thread, tag == b')', depth).map(|items| Tuple::from_vec(thread, items))?.into(),
            b'>' => self.items(thread, false, depth).and_then(|items| Set::frozen_from(thread, &items))?.into(),

            b':' => {
                let mut part = || self.value(thread, depth + 1);
                let slice = Slice { start: part()?, stop: part()?, step: part()? };
                thread.make(slice).into()
            }
            b'r' => {
                let number = u32::from_le_bytes(self.array(thread)?);
                let known = self.shared.get(number as usize).ok_or_else(|| bad(thread, "invalid reference"))?;
                self.unfinished = known.is_none().then_some(number as usize);
                known.clone().unwrap_or_default()
            }
            CODE => self.code(thread, depth)?,
            _ => return Err(bad(thread, "unknown type code")),
        })
    }
}
