//! `_struct`: values packed as C lays them out.

mod layout;

use layout::Layout;
use pyvm_vm::buffer::{Buffer, WritableBuffer};
use pyvm_vm::codecs;
use pyvm_vm::prelude::*;
use pyvm_vm::types::BaseException;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub static MODULE: NativeModule = NativeModule {
    name: "_struct",
    doc: "Conversion between values and the bytes of C structs.\n\nA format may start with a byte order (@ = < > !). \
          Each letter after that is an item, and may have a count before it.",
    functions: &[Functions::functions],
    classes: &[Struct::TYPE, Error::TYPE],
    ..NativeModule::EMPTY
};

/// A format is bad, or values or bytes do not fit it.
#[class(name = "struct.error", base = exc::Exception, payload = BaseException, subclassable)]
pub struct Error;

macro_rules! fail {
    ($thread:expr, $($message:tt)+) => { $thread.raise($crate::structs::Error::class(), format_args!($($message)+)) };
}
use fail;

/// A parsed format, for packing and unpacking many times.
#[class(name = "_struct.Struct", subclassable, weakrefs)]
#[derive(Default)]
struct Struct(#[untraced] RefCell<Option<Rc<Layout>>>);

/// The structs for the formats that the module's functions were given lately.
#[derive(Default)]
struct Cache {
    all: Field<Option<Obj<Dict>>>,
    last_format: Field<Value>,
    last: Field<Option<Obj<Struct>>>,
}

impl Struct {
    #[inline]
    fn layout(&self, thread: &Thread) -> PyResult<Rc<Layout>> {
        self.0.borrow().clone().ok_or_else(|| raise!(thread, RuntimeError, "Struct object is not initialized"))
    }

    #[inline]
    fn cached(thread: &mut Thread, format: &Value) -> PyResult<Obj<Struct>> {
        let cache = thread.state::<Cache>();
        if let Some(last) = cache.last.get().filter(|_| cache.last_format.get().is(format)) {
            return Ok(last);
        }
        let found = Struct::look_up(thread, &cache.all, format)?;
        cache.last_format.set(format.clone());
        cache.last.set(Some(found.clone()));
        Ok(found)
    }

    fn look_up(thread: &mut Thread, cache: &Field<Option<Obj<Dict>>>, format: &Value) -> PyResult<Obj<Struct>> {
        // With bytes and text as keys of one dict, a lookup would compare the two, which `-b` warns of.
        let as_text = format
            .exact::<Bytes>()
            .map(|bytes| thread.value(pyvm_text::Text::Latin1(bytes)))
            .filter(|_| thread.vm().options.bytes_warning > 0);
        let format = as_text.as_ref().unwrap_or(format);
        let known = cache.get().filter(|known| known.len(thread) < 100).unwrap_or_else(|| Dict::new(thread));
        if let Some(Ok(found)) = known.get(thread, format)?.map(Value::into_obj) {
            return Ok(found);
        }
        let made = thread.make(Struct::default());
        made.__init__(thread, format)?;
        known.set(thread, format.clone(), made.to_value())?;
        cache.set(Some(known));
        Ok(made)
    }

    fn packed(&self, thread: &mut Thread, method: &str, items: &[Value]) -> PyResult<Obj<Bytes>> {
        let layout = self.layout(thread)?;
        if items.len() != layout.item_count {
            return Err(fail!(
                thread,
                "{method} expected {} items for packing (got {})",
                layout.item_count,
                items.len()
            ));
        }
        let (mut few, mut many) = ([0; 64], Vec::new());
        let bytes = match few.get_mut(..layout.size) {
            Some(bytes) => bytes,
            None => thread.check_size(layout.size, 1).map(|()| many.resize(layout.size, 0)).map(|()| &mut many)?,
        };
        layout.pack(thread, items, bytes).map(|()| Bytes::new(thread, bytes))
    }
}

/// Where `size` bytes start, at `offset` in a buffer of `len`. `verb` is `pack` or `unpack`.
fn locate(thread: &Thread, verb: &str, offset: isize, size: usize, len: usize) -> PyResult<usize> {
    let start = match len.checked_add_signed(offset) {
        _ if offset >= 0 => offset as usize,
        _ if offset.unsigned_abs() < size => {
            let lack = if verb == "pack" { "no space" } else { "not enough data" };
            return Err(fail!(thread, "{lack} to {verb} {size} bytes at offset {offset}"));
        }
        start => start.ok_or_else(|| fail!(thread, "offset {offset} out of range for {len}-byte buffer"))?,
    };
    if start + size > len {
        let (method, least) = (if verb == "pack" { "pack_into" } else { "unpack_from" }, start + size);
        let need = format!("at least {least} bytes for {verb}ing {size} bytes at offset {start}");
        return Err(fail!(thread, "{method} requires a buffer of {need} (actual buffer size is {len})"));
    }
    Ok(start)
}

#[methods]
impl Struct {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Struct> {
        thread.make_as(class, Struct::default())
    }

    fn __init__(&self, thread: &mut Thread, #[named] format: &Value) -> PyResult<()> {
        let format = match (format.downcast::<Str>(), format.downcast::<Bytes>()) {
            (Some(text), _) => codecs::encode(thread, text, "ascii", "strict")?,
            (_, Some(bytes)) => bytes.clone(),
            _ => bail!(thread, TypeError, "Struct() argument 1 must be a str or bytes object, not {}", format.class()),
        };
        self.0.replace(Some(Rc::new(Layout::parse(thread, &format)?)));
        Ok(())
    }

    /// The bytes for the values.
    fn pack(&self, thread: &mut Thread, #[rest] values: &[Value]) -> PyResult {
        self.packed(thread, "pack", values).map(Value::from)
    }

    /// Given a buffer, an offset and values, write the bytes for the values there.
    fn pack_into(&self, thread: &mut Thread, #[rest] args: &[Value]) -> PyResult<()> {
        let [buffer, offset, values @ ..] = args else {
            return Err(fail!(
                thread,
                "pack_into expected {} argument",
                if args.is_empty() { "buffer" } else { "offset" }
            ));
        };
        let (bytes, buffer) = (self.packed(thread, "pack_into", values)?, buffer.to::<WritableBuffer>(thread)?);
        let Some(offset) = offset.to(thread).catch::<exc::OverflowError>(thread)? else {
            bail!(thread, IndexError, "cannot fit 'int' into an index-sized integer");
        };
        let start = locate(thread, "pack", offset, bytes.len(), buffer.len())?;
        buffer.bytes_mut(thread)[start..][..bytes.len()].copy_from_slice(&bytes);
        Ok(())
    }

    /// The values in a buffer of exactly the right size.
    fn unpack(&self, thread: &mut Thread, buffer: Buffer) -> PyResult<Obj<Tuple>> {
        match self.layout(thread)? {
            layout if layout.size == buffer.len() => layout.unpack(thread, buffer.bytes(thread)),
            layout => Err(fail!(thread, "unpack requires a buffer of {} bytes", layout.size)),
        }
    }

    /// The values at an offset in a buffer.
    fn unpack_from(
        &self,
        thread: &mut Thread,
        #[named] buffer: Buffer,
        #[default(0)] offset: isize,
    ) -> PyResult<Obj<Tuple>> {
        let layout = self.layout(thread)?;
        let start = locate(thread, "unpack", offset, layout.size, buffer.len())?;
        layout.unpack(thread, &buffer.bytes(thread)[start..])
    }

    /// An iterator over the values of one struct after another in a buffer.
    fn iter_unpack(&self, thread: &mut Thread, buffer: Buffer) -> PyResult<Obj<Unpacker>> {
        let layout = self.layout(thread)?;
        match buffer.len().checked_rem(layout.size) {
            Some(0) => Ok(thread.make(Unpacker { layout, buffer: Some(buffer).into(), offset: 0.into() })),
            Some(_) => {
                Err(fail!(thread, "iterative unpacking requires a buffer of a multiple of {} bytes", layout.size))
            }
            None => Err(fail!(thread, "cannot iteratively unpack with a struct of length 0")),
        }
    }

    /// The format.
    #[getter]
    fn format(&self, thread: &mut Thread) -> PyResult<String> {
        Ok(self.layout(thread)?.format.clone())
    }

    /// The number of bytes that the format takes.
    #[getter]
    fn size(&self) -> isize {
        self.0.borrow().as_ref().map_or(-1, |layout| layout.size as isize)
    }

    fn __sizeof__(&self, thread: &mut Thread) -> PyResult<usize> {
        self.layout(thread).map(|layout| size_of::<Struct>() + layout.memory_size())
    }

    fn __repr__(this: &Obj<Struct>, thread: &mut Thread) -> PyResult<String> {
        let format = ops::repr(thread, &thread.value(&*this.layout(thread)?.format))?;
        Ok(format!("{}({format})", this.as_value().class().name(thread)))
    }
}

#[class(name = "_struct.unpack_iterator")]
struct Unpacker {
    #[untraced]
    layout: Rc<Layout>,
    /// `None` once it is used up.
    buffer: RefCell<Option<Buffer>>,
    offset: Cell<usize>,
}

#[methods]
impl Unpacker {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let (mut buffer, offset) = (self.buffer.borrow_mut(), self.offset.get());
        buffer.take_if(|buffer| offset >= buffer.len());
        self.offset.set(offset.saturating_add(self.layout.size));
        buffer
            .as_ref()
            .map(|buffer| self.layout.unpack(thread, &buffer.bytes(thread)[offset..]).map(Value::from))
            .transpose()
    }

    fn __length_hint__(&self) -> usize {
        self.buffer.borrow().as_ref().map_or(0, |buffer| (buffer.len() - self.offset.get()) / self.layout.size)
    }
}

struct Functions;

#[functions("_struct")]
impl Functions {
    /// The number of bytes that the format takes.
    fn calcsize(thread: &mut Thread, format: &Value) -> PyResult<isize> {
        Ok(Struct::cached(thread, format)?.size())
    }

    /// The bytes for the values.
    fn pack(thread: &mut Thread, format: &Value, #[rest] values: &[Value]) -> PyResult {
        Struct::cached(thread, format)?.pack(thread, values)
    }

    /// Given a format, a buffer, an offset and values, write the bytes for the values there.
    fn pack_into(thread: &mut Thread, format: &Value, #[rest] args: &[Value]) -> PyResult<()> {
        Struct::cached(thread, format)?.pack_into(thread, args)
    }

    /// The values in a buffer of exactly the right size.
    fn unpack(thread: &mut Thread, format: &Value, buffer: Buffer) -> PyResult<Obj<Tuple>> {
        Struct::cached(thread, format)?.unpack(thread, buffer)
    }

    /// The values at an offset in a buffer.
    fn unpack_from(
        thread: &mut Thread,
        format: &Value,
        #[named] buffer: Buffer,
        #[default(0)] offset: isize,
    ) -> PyResult<Obj<Tuple>> {
        Struct::cached(thread, format)?.unpack_from(thread, buffer, offset)
    }

    /// An iterator over the values of one struct after another in a buffer.
    fn iter_unpack(thread: &mut Thread, format: &Value, buffer: Buffer) -> PyResult<Obj<Unpacker>> {
        Struct::cached(thread, format)?.iter_unpack(thread, buffer)
    }

    fn _clearcache(thread: &mut Thread) {
        let cache = thread.state::<Cache>();
        cache.all.set(None);
        cache.last.set(None);
    }
}
