//! The `%` operator: fetching each directive's argument and converting it.

use super::{OrRaise, Subject};
use crate::buffer::Buffer;
use crate::prelude::*;
use crate::types::ByteArray;
use pyvm_text::format::printf::{Directive, Parser};
use pyvm_text::split::Flavor;
use pyvm_text::{Text, TextBuf, number, quote};

/// `template % values`
pub fn printf(thread: &mut Thread, template: &Subject, values: &Value) -> PyResult {
    let copy;
    let text = match template {
        Subject::Str(string) => string.text(),
        Subject::Bytes(bytes) => Text::Latin1(bytes),
        Subject::Array(buffer) => {
            copy = buffer.snapshot(thread);
            Text::Latin1(&copy)
        }
    };
    let (flavor, tuple) = (template.flavor(), values.downcast::<Tuple>());
    let is_mapping = |thread: &Thread| {
        let is_bytes = flavor == Flavor::Bytes && (values.is_instance::<Bytes>() || values.is_instance::<ByteArray>());
        tuple.is_none()
            && !is_bytes
            && !values.is_instance::<Str>()
            && values.class().has_special(thread, Special::GetItem)
    };
    let mut unused = tuple.map_or(std::slice::from_ref(values), |tuple| tuple.items());
    let mut writer = Writer { flavor, out: TextBuf::with_capacity(text.len() + 40) };
    let mut parser = Parser::new(text, flavor);
    while !parser.is_at_end() {
        let (literal, has_directive) = parser.literal();
        writer.out.push_text(literal);
        if !has_directive {
            continue;
        }
        if let (Flavor::Str, [value, rest @ ..]) = (flavor, unused)
            && let Some(text) = value.exact::<Str>()
            && parser.eat_bare(b's')
        {
            writer.out.try_push_text(text.text()).or_raise(thread)?;
            unused = rest;
            continue;
        }
        let mut directive = Directive::default();
        parser.directive(&mut directive).map_err(|problem| raise!(thread, ValueError, "{problem}"))?;
        let key = match directive.key {
            None => None,
            Some(_) if !is_mapping(thread) => bail!(thread, TypeError, "format requires a mapping"),
            Some(Text::Latin1(key)) if flavor == Flavor::Bytes => Some(thread.value(key)),
            Some(key) => Some(thread.value(key)),
        };
        let named = key.map(|key| ops::get_item(thread, values, &key)).transpose()?;
        let mut arguments = if named.is_some() { named.as_slice() } else { unused };
        writer.write(thread, &mut directive, &mut arguments)?;
        unused = if named.is_some() { &[] } else { &unused[unused.len() - arguments.len()..] };
    }
    if !unused.is_empty() && !is_mapping(thread) {
        let kind = if flavor == Flavor::Str { "string" } else { "bytes" };
        bail!(thread, TypeError, "not all arguments converted during {kind} formatting");
    }
    template.adopt(thread, writer.out)
}

fn take<'a>(thread: &Thread, values: &mut &'a [Value]) -> PyResult<&'a Value> {
    values.split_off_first().ok_or_else(|| raise!(thread, TypeError, "not enough arguments for format string"))
}

fn take_star<'a, T: FromValue<'a>>(thread: &mut Thread, values: &mut &'a [Value]) -> PyResult<T> {
    let value = take(thread, values)?;
    if value.as_int().is_some() { value.to(thread) } else { bail!(thread, TypeError, "* wants int") }
}

struct Writer {
    flavor: Flavor,
    out: TextBuf,
}

impl Writer {
    #[inline(always)]
    fn write(&mut self, thread: &mut Thread, directive: &mut Directive, values: &mut &[Value]) -> PyResult<()> {
        if directive.takes_width {
            directive.set_width(take_star(thread, values)?);
        }
        if directive.takes_precision {
            directive.set_precision(take_star(thread, values)?);
        }
        let value = take(thread, values)?;
        let (is_str, out) = (self.flavor == Flavor::Str, &mut self.out);
        match directive.conversion() {
            b's' | b'r' | b'd'
                if is_str
                    && directive.is_plain()
                    && let Some(small) = value.as_small_int() =>
            {
                number::int_repr(number::Int::Small(small), 0, out)
            }
            b's' if is_str => directive.write_text(ops::str(thread, value)?.text(), out),
            b'r' if is_str => directive.write_text(ops::repr(thread, value)?.text(), out),
            b'r' | b'a' => {
                let mut escaped = TextBuf::new();
                quote::ascii(ops::repr(thread, value)?.text(), &mut escaped);
                directive.write_text(escaped.as_text(), out)
            }
            b's' | b'b' if !is_str => directive.write_text(Text::Latin1(bytes_of(thread, value)?.bytes(thread)), out),
            b'c' if is_str => directive.write_text(Text::Ucs4(&[character(thread, value)?]), out),
            b'c' => directive.write_text(Text::Latin1(&[byte(thread, value)?]), out),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                let (whole, limit) =
                    (integer(thread, value, directive.conversion())?, thread.vm().int_max_str_digits.get());
                match whole.as_int().unwrap_or(IntRef::Narrow(0)) {
                    IntRef::Narrow(narrow) if let Ok(small) = i64::try_from(narrow) => {
                        directive.write_int(number::Int::Small(small), limit, out)
                    }
                    large => directive.write_int(number::Int::Big(&large.to_big()), limit, out),
                }
            }
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' if is_str => {
                directive.write_float(ops::to_float(thread, value)?, out)
            }
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => {
                match ops::to_float(thread, value).catch::<exc::TypeError>(thread)? {
                    Some(number) => directive.write_float(number, out),
                    None => bail!(thread, TypeError, "float argument required, not {}", value.class()),
                }
            }
            _ => Err(directive.unsupported(self.flavor)),
        }
        .or_raise(thread)
    }
}

fn integer(thread: &mut Thread, value: &Value, conversion: u8) -> PyResult {
    if value.as_int().is_some() {
        return Ok(value.clone());
    }
    let is_exact = matches!(conversion, b'o' | b'x' | b'X');
    let whole = match value.class().has_special(thread, Special::Int) && !is_exact {
        true => ops::call(thread, &Int::class().to_value(), [value]),
        false => ops::index(thread, value),
    };
    whole.catch::<exc::TypeError>(thread)?.ok_or_else(|| {
        let wanted = if is_exact { "an integer" } else { "a real number" };
        raise!(thread, TypeError, "%{} format: {wanted} is required, not {}", char::from(conversion), value.class())
    })
}

/// The number that `%c` shows, which must be below `limit`. `None` if `value` is no number.
fn code_below(thread: &mut Thread, value: &Value, limit: u32, shown: &str) -> PyResult<Option<u32>> {
    match value.to::<ClampedIndex>(thread).catch::<exc::TypeError>(thread)? {
        Some(ClampedIndex(code)) if (0..limit as isize).contains(&code) => Ok(Some(code as u32)),
        Some(_) => bail!(thread, OverflowError, "%c arg not in range({shown})"),
        None => Ok(None),
    }
}

fn character(thread: &mut Thread, value: &Value) -> PyResult<u32> {
    let found = match value.downcast::<Str>() {
        Some(string) if string.len() == 1 => return Ok(string.text().at(0)),
        Some(string) => format!("a string of length {}", string.len()),
        None if let Some(code) = code_below(thread, value, 0x11_0000, "0x110000")? => return Ok(code),
        None => value.class().reported_name(thread),
    };
    bail!(thread, TypeError, "%c requires an int or a unicode character, not {found}")
}

fn byte(thread: &mut Thread, value: &Value) -> PyResult<u8> {
    let found = if value.is_instance::<Bytes>() || value.is_instance::<ByteArray>() {
        let kind = if value.is_instance::<Bytes>() { "bytes" } else { "bytearray" };
        match value.to::<Subject>(thread)?.bytes(thread) {
            &[byte] => return Ok(byte),
            bytes => format!("a {kind} object of length {}", bytes.len()),
        }
    } else if let Some(code) = code_below(thread, value, 256, "256")? {
        return Ok(code as u8);
    } else {
        value.class().reported_name(thread)
    };
    bail!(thread, TypeError, "%c requires an integer in range(256) or a single byte, not {found}")
}

fn bytes_of(thread: &mut Thread, value: &Value) -> PyResult<Buffer> {
    if let Some(bytes) = value.downcast::<Bytes>() {
        return Ok(Buffer::of_bytes(bytes));
    }
    if let Some(bytes) = Bytes::from_special(thread, value)? {
        return Ok(Buffer::of_bytes(&bytes));
    }
    Buffer::gathered(thread, value)?.ok_or_else(|| {
        let wanted = "a bytes-like object, or an object that implements __bytes__";
        raise!(thread, TypeError, "%b requires {wanted}, not '{}'", value.class())
    })
}
