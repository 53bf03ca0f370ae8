//! `repr()` of `str` and `bytes`, and `ascii()`.

use crate::{Text, TextBuf, Unit, search, unicode, with_units};

/// Appends the text as a string literal.
pub fn repr_str(text: Text<'_>, out: &mut TextBuf) {
    let quote = choose_quote(text);
    out.push(quote);
    escape(text, out, |code| code != quote && code != u32::from(b'\\') && unicode::is_printable(code));
    out.push(quote);
}

/// Appends the bytes as a literal, with its `b` prefix.
pub fn repr_bytes(bytes: &[u8], out: &mut TextBuf) {
    let quote = choose_quote(Text::Latin1(bytes));
    quote_bytes(bytes, quote, quote, out);
}

/// Appends what `bytearray` shows in its parentheses, where an apostrophe is always escaped.
pub fn repr_bytearray(bytes: &[u8], out: &mut TextBuf) {
    quote_bytes(bytes, choose_quote(Text::Latin1(bytes)), b'\''.into(), out);
}

/// Appends the text with all but ASCII escaped, as `ascii()` does to a `repr()`.
pub fn ascii(text: Text<'_>, out: &mut TextBuf) {
    escape(text, out, |code| code < 0x80);
}

/// Appends the shortest of `\xhh`, `\uhhhh` and `\Uhhhhhhhh` that holds `code`.
pub fn hex_escape(code: u32, out: &mut TextBuf) {
    let (letter, digits) = match code {
        0..=0xff => (b'x', 2),
        0x100..=0xffff => (b'u', 4),
        _ => (b'U', 8),
    };
    out.push_ascii(&[b'\\', letter]);
    for place in (0..digits).rev() {
        out.push(b"0123456789abcdef"[(code >> (4 * place)) as usize & 15].into());
    }
}

/// The text as a string literal, for an error message.
pub(crate) fn quoted(text: Text<'_>) -> TextBuf {
    let mut out = TextBuf::new();
    repr_str(text, &mut out);
    out
}

fn quote_bytes(bytes: &[u8], quote: u32, escaped_quote: u32, out: &mut TextBuf) {
    out.push(b'b'.into());
    out.push(quote);
    escape(Text::Latin1(bytes), out, |code| code != escaped_quote && is_plain_ascii(code));
    out.push(quote);
}

pub(crate) fn is_plain_ascii(code: u32) -> bool {
    (0x20..0x7f).contains(&code) && code != u32::from(b'\\')
}

fn choose_quote(text: Text<'_>) -> u32 {
    let contains = |quote: u8| search::find_char(text, quote.into()).is_some();
    if contains(b'\'') && !contains(b'"') { b'"'.into() } else { b'\''.into() }
}

/// Copies the characters that `is_plain` accepts, and writes backslash escapes for the others.
pub(crate) fn escape(mut text: Text<'_>, out: &mut TextBuf, is_plain: impl Fn(u32) -> bool) {
    while let Some(index) = with_units!(text, units => units.iter().position(|unit| !is_plain(unit.code()))) {
        out.push_text(text.slice(0..index));
        match u8::narrow(text.at(index)) {
            Some(b'\t') => out.push_ascii(b"\\t"),
            Some(b'\n') => out.push_ascii(b"\\n"),
            Some(b'\r') => out.push_ascii(b"\\r"),
            Some(byte @ (b'\\' | b'\'' | b'"')) => out.push_ascii(&[b'\\', byte]),
            _ => hex_escape(text.at(index), out),
        }
        text = text.slice(index + 1..text.len());
    }
    out.push_text(text);
}
