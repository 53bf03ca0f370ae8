//! Making arrays, and turning them into bytes, text, lists and pickles.

use super::Array;
use super::code::{TypeCode, character};
use pyvm_text::TextBuf;
use pyvm_vm::buffer::{Buffer, Scalar};
use pyvm_vm::codecs;
use pyvm_vm::prelude::*;
use pyvm_vm::types::{ByteArray, MemoryView};

/// What a pickle's number for a machine format means. From 2 on, an odd one is big-endian.
const NUMBER_FORMATS: [Scalar; 18] = {
    use Scalar::*;
    [U8, I8, U16, U16, I16, I16, U32, U32, I32, I32, U64, U64, I64, I64, F32, F32, F64, F64]
};
/// The machine formats that follow those.
const TEXT_FORMATS: [&str; 4] = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"];

fn parse_code(thread: &Thread, value: &Value) -> PyResult<TypeCode> {
    let letter = match value.downcast::<Str>() {
        Some(text) if text.len() == 1 => text.text().at(0),
        Some(text) => bail!(
            thread,
            TypeError,
            "array() argument 1 must be a unicode character, not a string of length {}",
            text.len()
        ),
        None => bail!(thread, TypeError, "array() argument 1 must be a unicode character, not {}", value.class()),
    };
    TypeCode::of(letter)
        .ok_or_else(|| raise!(thread, ValueError, "bad typecode (must be b, B, u, w, h, H, i, I, l, L, q, Q, f or d)"))
}

impl Array {
    fn create(thread: &mut Thread, class: &Type, code: TypeCode, source: Option<&Value>) -> PyResult<Obj<Array>> {
        let (array, letter) = (thread.make_as(class, Array { code, store: Default::default() }), code.letter());
        let Some(source) = source else { return Ok(array) };
        match (source.downcast::<Str>(), source.downcast::<Array>()) {
            (Some(text), _) if code.is_text() => array.fromunicode(thread, text)?,
            (Some(_), _) => {
                bail!(thread, TypeError, "cannot use a str to initialize an array with typecode '{letter}'")
            }
            (_, Some(other)) if other.code.is_text() && !code.is_text() => {
                bail!(thread, TypeError, "cannot use a unicode array to initialize an array with typecode '{letter}'")
            }
            (_, Some(other)) if other.code != code => {
                ops::iter(thread, source).and_then(|items| array.extend(thread, &items))?
            }
            _ if source.is_instance::<Bytes>() || source.is_instance::<ByteArray>() => {
                array.frombytes(thread, source)?
            }
            _ => array.extend(thread, source)?,
        }
        Ok(array)
    }

    fn check_text(&self, thread: &Thread, method: &str) -> PyResult<()> {
        match self.code.is_text() {
            true => Ok(()),
            false => bail!(thread, ValueError, "{method}() may only be called on unicode type arrays ('u' or 'w')"),
        }
    }
}

#[methods(conversions)]
impl Array {
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Array>> {
        let has_own_init = !class.inherits(thread, Special::Init, Array::class());
        let args = if has_own_init { args.positional() } else { args.only_positional(thread, "array.array")? };
        let code = match args {
            [] => bail!(thread, TypeError, "array() takes at least 1 argument (0 given)"),
            [code] | [code, _] => parse_code(thread, code)?,
            _ => bail!(thread, TypeError, "array() takes at most 2 arguments ({} given)", args.len()),
        };
        if code.letter() == "u" {
            thread.warn::<exc::DeprecationWarning>(
                1,
                "The 'u' type code is deprecated and will be removed in Python 3.16",
            )?;
        }
        Array::create(thread, class, code, args.get(1))
    }

    /// The letter that names the items' type.
    #[getter]
    fn typecode(&self) -> &'static str {
        self.code.letter()
    }

    /// The number of bytes in an item.
    #[getter]
    fn itemsize(&self) -> usize {
        self.code.size()
    }

    /// The address of the items, and their number.
    fn buffer_info(&self, thread: &mut Thread) -> (usize, usize) {
        (
            if self.len(thread) == 0 { 0 } else { self.store.bytes(thread).as_ptr().expose_provenance() },
            self.len(thread),
        )
    }

    fn __buffer__(this: &Obj<Array>, thread: &mut Thread, _flags: i32) -> Obj<MemoryView> {
        let format = if this.code.is_text() { "w" } else { this.code.letter() };
        thread.make(MemoryView::over(this.store.export(this), format, this.code.size()))
    }

    fn __release_buffer__(this: &Value, thread: &mut Thread, buffer: &MemoryView) -> PyResult<()> {
        buffer.release_from(thread, this)
    }

    /// Add the items that these bytes store.
    fn frombytes(&self, thread: &mut Thread, buffer: &Value) -> PyResult<()> {
        if buffer.downcast::<Array>().is_some_and(|other| other.code.size() != 1) {
            bail!(thread, TypeError, "a bytes-like object is required");
        }
        buffer.to(thread).and_then(|bytes| self.append_bytes(thread, &bytes))
    }

    /// The bytes that store the items.
    fn tobytes(&self, thread: &mut Thread) -> PyResult {
        thread.check_size(self.store.len(thread), 1).map(|()| thread.value(self.store.bytes(thread)))
    }

    /// Add n items from a file. If it has fewer, add those and raise EOFError.
    fn fromfile(&self, thread: &mut Thread, f: &Value, n: isize) -> PyResult<()> {
        let count = usize::try_from(n).map_err(|_| raise!(thread, ValueError, "negative count"))?;
        thread.check_size(count, self.code.size())?;
        let wanted = count * self.code.size();
        let read = ops::call_method(thread, f, name!(thread, "read"), [&thread.value(wanted)])?;
        let Some(bytes) = read.downcast::<Bytes>() else { bail!(thread, TypeError, "read() didn't return bytes") };
        self.append_bytes(thread, &Buffer::of_bytes(bytes))?;
        if bytes.len() == wanted { Ok(()) } else { bail!(thread, EOFError, "read() didn't return enough bytes") }
    }

    /// Write the bytes that store the items.
    fn tofile(&self, thread: &mut Thread, f: &Value) -> PyResult<()> {
        for start in (0..self.store.len(thread)).step_by(1 << 16) {
            let Some(rest @ [_, ..]) = self.store.bytes(thread).get(start..) else { break };
            let block = thread.value(&rest[..rest.len().min(1 << 16)]);
            ops::call_method(thread, f, name!(thread, "write"), [&block])?;
        }
        Ok(())
    }

    /// Add all the items of a list, or none if one does not fit.
    fn fromlist(&self, thread: &mut Thread, list: &Value) -> PyResult<()> {
        let Some(items) = list.downcast::<List>() else { bail!(thread, TypeError, "arg must be list") };
        let (len, staged) = (items.items(thread).len(), self.like(thread, Vec::new()));
        staged.extend(thread, list)?;
        if items.items(thread).len() != len {
            bail!(thread, RuntimeError, "list changed size during iteration");
        }
        self.extend(thread, staged.as_value())
    }

    /// The items, in a list.
    fn tolist(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        thread.check_size(self.len(thread), size_of::<Value>())?;
        self.store.bytes(thread).chunks_exact(self.code.size()).map(|item| self.code.read(thread, item)).collect()
    }

    /// Add the characters of a string.
    fn fromunicode(&self, thread: &mut Thread, ustr: &Obj<Str>) -> PyResult<()> {
        self.check_text(thread, "fromunicode")?;
        let units = codecs::encode(thread, ustr, "utf-32-le", "surrogatepass")?;
        self.append_bytes(thread, &Buffer::of_bytes(&units))
    }

    /// The characters, as a string.
    fn tounicode(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        self.check_text(thread, "tounicode")?;
        let mut text = TextBuf::new();
        self.store
            .bytes(thread)
            .as_chunks()
            .0
            .iter()
            .try_for_each(|&unit| character(thread, unit).map(|code| text.push(code)))?;
        Ok(text)
    }

    fn __repr__(this: &Obj<Array>, thread: &mut Thread) -> PyResult<String> {
        let (class, letter) = (this.as_value().class().name(thread), this.code.letter());
        let items = match this.len(thread) {
            0 => return Ok(format!("{class}('{letter}')")),
            _ if this.code.is_text() => this.tounicode(thread).map(|text| thread.value(text))?,
            _ => this.tolist(thread).map(|items| thread.value(items))?,
        };
        Ok(format!("{class}('{letter}', {})", ops::repr(thread, &items)?))
    }

    fn __copy__(&self, thread: &mut Thread) -> PyResult<Obj<Array>> {
        thread.check_size(self.store.len(thread), 1).map(|()| self.like(thread, self.store.bytes(thread).to_vec()))
    }

    fn __deepcopy__(&self, thread: &mut Thread, _memo: &Value) -> PyResult<Obj<Array>> {
        self.__copy__(thread)
    }

    fn __sizeof__(&self, thread: &mut Thread) -> usize {
        size_of::<Array>() + self.store.capacity(thread)
    }

    fn __reduce_ex__(this: &Obj<Array>, thread: &mut Thread, protocol: i64) -> PyResult {
        let (class, letter) = (this.as_value().class(), this.code.letter());
        let attributes = ops::lookup_attr(thread, this.as_value(), name!(thread, "__dict__"))?;
        if protocol < 3 {
            return this.tolist(thread).map(|items| thread.value((class, (letter, items), attributes)));
        }
        let format = NUMBER_FORMATS.iter().position(|&scalar| scalar == this.code.scalar && !this.code.is_text());
        let arguments = (class, letter, format.unwrap_or(NUMBER_FORMATS.len() + 2), this.tobytes(thread)?);
        thread
            .import_from("array", "_array_reconstructor")
            .map(|rebuild| thread.value((rebuild, arguments, attributes)))
    }
}

pub struct Functions;

#[functions("array")]
impl Functions {
    /// Rebuild a pickled array.
    fn _array_reconstructor(
        thread: &mut Thread,
        arraytype: &Type,
        typecode: &Value,
        mformat_code: i32,
        items: &Bytes,
    ) -> PyResult<Obj<Array>> {
        if !arraytype.is_subtype(Array::class()) {
            bail!(thread, TypeError, "{arraytype} is not a subtype of array.array");
        }
        let (mut code, format) = (parse_code(thread, typecode)?, mformat_code as usize);
        let Some(&scalar) = NUMBER_FORMATS.get(format) else {
            let encoding = TEXT_FORMATS.get(format - NUMBER_FORMATS.len());
            let encoding = encoding
                .ok_or_else(|| raise!(thread, ValueError, "third argument must be a valid machine format code."))?;
            let text = codecs::decode(thread, items, encoding, "surrogatepass")?;
            return Array::create(thread, arraytype, code, Some(text.as_value()));
        };
        if !items.len().is_multiple_of(scalar.size()) {
            bail!(thread, ValueError, "string length is not a multiple of itemsize");
        }
        let mut bytes = items.to_vec();
        if format % 2 == 1 {
            bytes.chunks_exact_mut(scalar.size()).for_each(<[u8]>::reverse);
        }
        if code.scalar != scalar || code.is_text() {
            let alike = "bBhHiIlLqQfd"
                .bytes()
                .filter_map(|letter| TypeCode::of(letter.into()))
                .find(|code| code.scalar == scalar);
            code = alike.unwrap_or(code);
        }
        Ok(thread.make_as(arraytype, Array { code, store: bytes.into() }))
    }
}
