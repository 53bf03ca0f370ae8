//! Writing JSON.

use pyvm_text::{Text, TextBuf, Unit, number, with_units};
use pyvm_vm::native::Native;
use pyvm_vm::prelude::*;
use pyvm_vm::types::stringlike::{ESCAPING, OrRaise};
use std::collections::HashSet;

/// Appends `text` as a JSON string.
#[inline]
pub fn quote(thread: &Thread, text: Text, only_ascii: bool, out: &mut TextBuf) -> PyResult<()> {
    thread.check_size(text.size(), ESCAPING)?;
    out.try_reserve(text.len() + 2).or_raise(thread)?;
    let limit = if only_ascii { 0x7f } else { u32::MAX };
    let is_special = |code: u32| code < 0x20 || code == 0x22 || code == 0x5c || code >= limit;
    out.push(b'"'.into());
    with_units!(text, units => {
        let mut rest = units;
        while let Some(position) = rest.iter().position(|unit| is_special(unit.code())) {
            out.push_text(Unit::text(&rest[..position]));
            escape(rest[position].code(), out);
            rest = &rest[position + 1..];
        }
        out.push_text(Unit::text(rest));
    });
    out.push(b'"'.into());
    Ok(())
}

fn escape(code: u32, out: &mut TextBuf) {
    if let Some(index) = b"\"\\\x08\x0c\n\r\t".iter().position(|known| known.code() == code) {
        out.push_ascii(&[b'\\', b"\"\\bfnrt"[index]]);
    } else if let Some(offset) = code.checked_sub(0x1_0000) {
        escape(0xd800 | offset >> 10, out);
        escape(0xdc00 | offset & 0x3ff, out);
    } else {
        let digit = |shift: u32| b"0123456789abcdef"[(code >> shift & 15) as usize];
        out.push_ascii(&[b'\\', b'u', digit(12), digit(8), digit(4), digit(0)]);
    }
}

/// Writes one value as JSON.
#[class(name = "_json.Encoder")]
pub struct Encoder {
    checks_cycles: bool,
    default: Value,
    string_encoder: Value,
    /// Whether `string_encoder` keeps to ASCII, if it is one of this module's.
    only_ascii: Option<bool>,
    indent: Option<Obj<Str>>,
    key_separator: Obj<Str>,
    item_separator: Obj<Str>,
    sort_keys: bool,
    skip_keys: bool,
    allow_nan: bool,
}

#[methods]
impl Encoder {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named] markers: &Value,
        default: Value,
        encoder: Value,
        indent: Option<Obj<Str>>,
        key_separator: Obj<Str>,
        item_separator: Obj<Str>,
        sort_keys: bool,
        skipkeys: bool,
        allow_nan: bool,
    ) -> PyResult<Obj<Encoder>> {
        if !markers.is_none() && !markers.is_instance::<Dict>() {
            bail!(thread, TypeError, "make_encoder() argument 1 must be dict or None, not {}", markers.class());
        }
        let own = encoder.downcast::<Native>().and_then(|native| native.info.name.strip_prefix("encode_basestring"));
        let encoder = Encoder {
            checks_cycles: !markers.is_none(),
            default,
            only_ascii: own.map(|suffix| suffix == "_ascii"),
            string_encoder: encoder,
            indent,
            key_separator,
            item_separator,
            sort_keys,
            skip_keys: skipkeys,
            allow_nan,
        };
        Ok(thread.make_as(class, encoder))
    }

    fn __call__(&self, thread: &mut Thread, #[named] obj: &Value, current_indent_level: isize) -> PyResult<(TextBuf,)> {
        let (out, level) = (TextBuf::with_capacity(128), current_indent_level.max(0) as usize);
        let mut writer = Writer { settings: self, out, level, outer: Vec::new(), inner: HashSet::new() };
        writer.value(thread, obj).map(|()| (writer.out,))
    }
}

struct Writer<'a> {
    settings: &'a Encoder,
    out: TextBuf,
    level: usize,
    /// The containers being written: the first few, which are quicker to search in a list, and the rest.
    outer: Vec<u64>,
    inner: HashSet<u64>,
}

/// Adds to the exception being raised where in `container` it came from.
#[cold]
fn locate(thread: &mut Thread, raised: Raised, container: &Value, key: Option<&Value>) -> Raised {
    let exception = thread.take_exception(raised);
    let noted = key.map(|key| ops::repr(thread, key)).transpose().and_then(|key| {
        let place = key.map_or_else(|| "object".into(), |key| format!("item {key}"));
        let note = thread.value(format!("when serializing {} {place}", container.class().reported_name(thread)));
        ops::call_method(thread, exception.as_value(), name!(thread, "add_note"), [&note])
    });
    // Near the end of the stack there may be no room to add a note.
    drop(noted.map_err(|raised| thread.take_exception(raised)));
    thread.restore(exception)
}

impl Writer<'_> {
    #[inline]
    fn string(&mut self, thread: &mut Thread, string: &Obj<Str>) -> PyResult<()> {
        match self.settings.only_ascii {
            Some(only_ascii) => quote(thread, string.text(), only_ascii, &mut self.out)?,
            None => match ops::call(thread, &self.settings.string_encoder, [string.as_value()])?.into_obj::<Str>() {
                Ok(quoted) => self.out.push_text(quoted.text()),
                Err(other) => bail!(thread, TypeError, "encoder() must return a string, not {}", other.class()),
            },
        }
        Ok(())
    }

    /// Writes `None`, a truth value or a number, and says whether `value` is one.
    #[inline]
    fn scalar(&mut self, thread: &mut Thread, value: &Value) -> PyResult<bool> {
        if let Some(small) = value.as_small_int() {
            number::int_repr(number::Int::Small(small), 0, &mut self.out).or_raise(thread)?;
        } else if value.is_none() {
            self.out.push_ascii(b"null");
        } else if let Some(truth) = value.as_bool() {
            self.out.push_ascii(if truth { b"true" } else { b"false" });
        } else if let Some(float) = value.as_float() {
            match float {
                _ if float.is_finite() => number::float_repr(float, &mut self.out),
                _ if !self.settings.allow_nan => {
                    let shown = ops::repr(thread, value)?;
                    bail!(thread, ValueError, "Out of range float values are not JSON compliant: {shown}");
                }
                _ if float.is_nan() => self.out.push_ascii(b"NaN"),
                _ => self.out.push_ascii(if float > 0.0 { b"Infinity" } else { b"-Infinity" }),
            }
        } else if let Some(int) = value.as_int() {
            self.out.push_text(ops::repr(thread, &int.to_value(thread))?.text());
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn value(&mut self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        if let Some(string) = value.downcast::<Str>() {
            return self.string(thread, string);
        } else if self.scalar(thread, value)? {
            return Ok(());
        }
        thread.check_stack()?;
        let (id, is_deep) = (value.id(), self.outer.len() == 32);
        if self.settings.checks_cycles {
            if self.outer.contains(&id) || is_deep && !self.inner.insert(id) {
                bail!(thread, ValueError, "Circular reference detected");
            }
            self.outer.extend((!is_deep).then_some(id));
        }
        if let Some(dict) = value.downcast::<Dict>() {
            self.object(thread, dict)?;
        } else if value.downcast::<List>().is_some() || value.downcast::<Tuple>().is_some() {
            self.array(thread, value)?;
        } else {
            let substitute = ops::call(thread, &self.settings.default, [value])?;
            self.value(thread, &substitute).map_err(|raised| locate(thread, raised, value, None))?;
        }
        if is_deep {
            self.inner.remove(&id);
        } else {
            self.outer.pop();
        }
        Ok(())
    }

    #[inline]
    fn new_line(&mut self, thread: &Thread) -> PyResult<()> {
        let Some(indent) = &self.settings.indent else { return Ok(()) };
        thread.check_size(self.level, indent.len().max(1))?;
        self.out.push(b'\n'.into());
        (0..self.level).try_for_each(|_| self.out.try_push_text(indent.text())).or_raise(thread)
    }

    /// Writes what comes before an item, of which there have been `count`.
    #[inline]
    fn start_item(&mut self, thread: &Thread, count: &mut usize) -> PyResult<()> {
        if *count == 0 {
            self.level += 1
        } else {
            self.out.try_push_text(self.settings.item_separator.text()).or_raise(thread)?
        }
        *count += 1;
        self.new_line(thread)
    }

    #[inline]
    fn close(&mut self, thread: &Thread, count: usize, closer: u8) -> PyResult<()> {
        if count > 0 {
            self.level -= 1;
            self.new_line(thread)?;
        }
        self.out.push(closer.into());
        Ok(())
    }

    fn array(&mut self, thread: &mut Thread, sequence: &Value) -> PyResult<()> {
        let mut count = 0;
        self.out.push(b'['.into());
        ops::for_each(thread, sequence, |thread, item| {
            self.start_item(thread, &mut count)?;
            self.value(thread, &item).map_err(|raised| locate(thread, raised, sequence, Some(&thread.value(count - 1))))
        })?;
        self.close(thread, count, b']')
    }

    fn member(
        &mut self,
        thread: &mut Thread,
        dict: &Value,
        key: &Value,
        value: &Value,
        count: &mut usize,
    ) -> PyResult<()> {
        if let Some(string) = key.downcast::<Str>() {
            self.start_item(thread, count)?;
            self.string(thread, string)?;
        } else if key.is_none() || key.as_int().is_some() || key.as_float().is_some() {
            self.start_item(thread, count)?;
            self.out.push(b'"'.into());
            self.scalar(thread, key)?;
            self.out.push(b'"'.into());
        } else if self.settings.skip_keys {
            return Ok(());
        } else {
            bail!(thread, TypeError, "keys must be str, int, float, bool or None, not {}", key.class().name(thread));
        }
        self.out.push_text(self.settings.key_separator.text());
        self.value(thread, value).map_err(|raised| locate(thread, raised, dict, Some(key)))
    }

    fn object(&mut self, thread: &mut Thread, dict: &Obj<Dict>) -> PyResult<()> {
        let (mut count, mut position) = (0, 0);
        self.out.push(b'{'.into());
        if dict.as_value().class().is::<Dict>() && !self.settings.sort_keys {
            while let Some((key, value)) = dict.next_item(thread, &mut position) {
                self.member(thread, dict.as_value(), &key, &value, &mut count)?;
            }
        } else if dict.len(thread) > 0 {
            let items = ops::call_method(thread, dict.as_value(), name!(thread, "items"), [])?;
            let items = ops::collect(thread, &items).map(|items| thread.value(items))?;
            if self.settings.sort_keys {
                ops::call_method(thread, &items, name!(thread, "sort"), [])?;
            }
            ops::for_each(thread, &items, |thread, item| match item.downcast::<Tuple>().map(|pair| pair.items()) {
                Some([key, value]) => self.member(thread, dict.as_value(), key, value, &mut count),
                _ => bail!(thread, ValueError, "items must return 2-tuples"),
            })?;
        }
        self.close(thread, count, b'}')
    }
}
