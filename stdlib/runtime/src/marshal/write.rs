//! Turning values into bytes.

use super::{CODE, DIGIT_BITS, MOST_DEPTH, SHARED};
use hashbrown::HashMap;
use num_bigint::Sign;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::types::{Code, Complex, FrozenSet, Set, Slice};

pub fn encode(thread: &mut Thread, value: &Value, version: i32, allow_code: bool) -> PyResult<Vec<u8>> {
    let mut writer = Writer { out: Vec::new(), version, allow_code, shared: HashMap::new(), open_slices: Vec::new() };
    writer.value(thread, value, 0).map(|()| writer.out)
}

struct Writer {
    out: Vec<u8>,
    version: i32,
    allow_code: bool,
    /// The number of each object written so far. Holding the object keeps its identity from being reused.
    shared: HashMap<u64, (u32, Value)>,
    open_slices: Vec<u64>,
}

impl Writer {
    fn header(&mut self, thread: &Thread, tag: u8, length: usize) -> PyResult<()> {
        self.out.push(tag);
        let length = i32::try_from(length).map_err(|_| raise!(thread, ValueError, "unmarshallable object"))?;
        self.out.extend(length.to_le_bytes());
        Ok(())
    }

    fn bytes(&mut self, thread: &Thread, tag: u8, bytes: &[u8]) -> PyResult<()> {
        thread.check_size(bytes.len(), 2)?;
        self.header(thread, tag, bytes.len()).map(|()| self.out.extend_from_slice(bytes))
    }

    fn values(&mut self, thread: &mut Thread, values: &[Value], depth: usize) -> PyResult<()> {
        values.iter().try_for_each(|value| self.value(thread, value, depth + 1))
    }

    fn collection(&mut self, thread: &mut Thread, tag: u8, items: &[Value], depth: usize) -> PyResult<()> {
        self.header(thread, tag, items.len())?;
        self.values(thread, items, depth)
    }

    fn int(&mut self, value: IntRef) {
        if let Ok(small) = i32::try_from(value.saturate()) {
            self.out.push(b'i');
            return self.out.extend(small.to_le_bytes());
        }
        let big = value.to_big();
        let bits = big.magnitude().to_radix_le(2);
        let digits = bits
            .chunks(DIGIT_BITS as usize)
            .map(|bits| bits.iter().rfold(0, |digit, &bit| digit << 1 | u16::from(bit)));
        self.out.push(b'l');
        self.out.extend((digits.len() as i32 * if big.sign() == Sign::Minus { -1 } else { 1 }).to_le_bytes());
        self.out.extend(digits.flat_map(u16::to_le_bytes));
    }

    fn value(&mut self, thread: &mut Thread, value: &Value, depth: usize) -> PyResult<()> {
        if depth >= MOST_DEPTH || thread.check_stack().catch::<exc::RecursionError>(thread)?.is_none() {
            bail!(thread, ValueError, "object too deeply nested to marshal");
        }
        let singleton = match value.as_bool() {
            Some(truth) => Some(if truth { b'T' } else { b'F' }),
            None if value.is_none() => Some(b'N'),
            None if value.is_ellipsis() => Some(b'.'),
            None => value.is(&exc::StopIteration::class().to_value()).then_some(b'S'),
        };
        if let Some(tag) = singleton {
            self.out.push(tag);
            return Ok(());
        }
        if let Some(&(number, _)) = self.shared.get(&value.id()) {
            return self.header(thread, b'r', number as usize);
        }
        // Every object is numbered, so that the bytes do not depend on reference counts. A slice is not, so that
        // one inside itself is noticed.
        let (start, is_shared) =
            (self.out.len(), self.version >= 3 && value.word().is_pointer() && !value.class().is::<Slice>());
        if is_shared {
            self.shared.insert(value.id(), (self.shared.len() as u32, value.clone()));
        }
        self.contents(thread, value, depth)?;
        self.out[start] |= if is_shared { SHARED } else { 0 };
        Ok(())
    }

    fn contents(&mut self, thread: &mut Thread, value: &Value, depth: usize) -> PyResult<()> {
        let class = value.class();
        if let Some(int) = value.as_int().filter(|_| class.is::<Int>()) {
            self.int(int);
        } else if let Some(float) = value.as_float().filter(|_| class.is::<Float>()) {
            self.out.push(b'g');
            self.out.extend(float.to_le_bytes());
        } else if let Some(complex) = value.exact::<Complex>() {
            self.out.push(b'y');
            self.out.extend([complex.re, complex.im].into_iter().flat_map(f64::to_le_bytes));
        } else if let Some(string) = value.exact::<Str>() {
            thread.check_size(string.text().size(), 3)?;
            let mut encoded = Vec::new();
            string.text().to_wtf8(&mut encoded);
            self.bytes(thread, if string.is_interned() && self.version >= 3 { b't' } else { b'u' }, &encoded)?;
        } else if let Some(tuple) = value.exact::<Tuple>() {
            self.collection(thread, b'(', tuple, depth)?;
        } else if let Some(list) = value.exact::<List>() {
            let items = thread.copy_items(list.items(thread))?;
            self.collection(thread, b'[', &items, depth)?;
        } else if let Some(dict) = value.exact::<Dict>() {
            self.out.push(b'{');
            let mut position = 0;
            while let Some((key, value)) = dict.next_item(thread, &mut position) {
                self.values(thread, &[key, value], depth)?;
            }
            self.out.push(b'0');
        } else if class.is::<Set>() || class.is::<FrozenSet>() {
            // Sorted, so that the bytes do not depend on the hash seed.
            let mut members = Vec::new();
            for member in ops::collect(thread, value)? {
                let mut alone = Writer { out: Vec::new(), shared: HashMap::new(), open_slices: Vec::new(), ..*self };
                alone.value(thread, &member, depth + 1)?;
                members.push((alone.out, member));
            }
            members.sort_by(|lhs, rhs| lhs.0.cmp(&rhs.0));
            let members: Vec<_> = members.into_iter().map(|(_, member)| member).collect();
            self.collection(thread, if class.is::<Set>() { b'<' } else { b'>' }, &members, depth)?;
        } else if let Some(slice) = value.exact::<Slice>().filter(|_| self.version >= 5) {
            // One that holds itself could not be read back.
            if self.open_slices.contains(&value.id()) {
                bail!(thread, ValueError, "cannot marshal recursion slice objects");
            }
            self.out.push(b':');
            self.open_slices.push(value.id());
            self.values(thread, &[slice.start.clone(), slice.stop.clone(), slice.step.clone()], depth)?;
            self.open_slices.pop();
        } else if let Some(code) = value.exact::<Code>() {
            if !self.allow_code {
                bail!(thread, ValueError, "unmarshalling code objects is disallowed");
            }
            let image = code.to_image(thread)?;
            self.bytes(thread, CODE, &image)?;
            self.out.extend(crc32fast::hash(&image).to_le_bytes());
            self.value(thread, Str::to_exact(thread, &code.filename.get()).as_value(), depth + 1)?;
        } else if let Some(buffer) = Buffer::of(thread, value)? {
            self.bytes(thread, b's', buffer.bytes(thread))?;
        } else {
            bail!(thread, ValueError, "unmarshallable object");
        }
        Ok(())
    }
}
