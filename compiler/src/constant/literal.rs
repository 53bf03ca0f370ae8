//! The values of number and string literals, and of docstrings.

use super::Value;
use crate::context::Context;
use crate::error::{Place, SyntaxError, Warning};
use num_bigint::BigInt;
use ruff_python_ast::{self as ast, Expr, InterpolatedStringElement as Element, Number};
use ruff_text_size::{Ranged, TextRange};
use std::ops::Range;

const REPLACEMENT: char = char::REPLACEMENT_CHARACTER;

pub fn number<'a>(context: &Context<'a>, literal: &ast::ExprNumberLiteral) -> Value<'a> {
    if let Some(given) = context.source.constant_at(literal.range) {
        return given;
    }
    match &literal.value {
        Number::Float(float) => Value::float(*float),
        Number::Complex { real, imag } => Value::complex(*real, *imag),
        Number::Int(int) => {
            int.as_i64().map_or_else(|| big_integer(context, &int.to_string(), literal.range), Value::Int)
        }
    }
}

/// The radix of a number as the source spells it, and the word for that radix.
pub fn radix(spelling: &str) -> (u32, &'static str) {
    match spelling.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, "hexadecimal"),
        [b'0', b'o' | b'O', ..] => (8, "octal"),
        [b'0', b'b' | b'B', ..] => (2, "binary"),
        _ => (10, "decimal"),
    }
}

fn big_integer<'a>(context: &Context<'a>, spelling: &str, range: TextRange) -> Value<'a> {
    let radix = radix(spelling).0;
    let digits = spelling[if radix == 10 { 0 } else { 2 }..].replace('_', "");
    let limit = context.options.max_digits;
    if radix == 10 && limit > 0 && digits.len() > limit {
        let message = format!(
            "Exceeds the limit ({limit} digits) for integer string conversion: value has {} digits; use \
             sys.set_int_max_str_digits() to increase the limit - Consider hexadecimal for huge integer literals to \
             avoid decimal conversion limits.",
            digits.len()
        );
        context.error(range, message);
        return Value::None;
    }
    Value::integer(context.arena, &BigInt::parse_bytes(digits.as_bytes(), radix).unwrap_or_default())
}

pub fn string<'a>(context: &Context<'a>, literal: &'a ast::ExprStringLiteral) -> Value<'a> {
    let part = |part: &'a ast::StringLiteral| text(context, &part.value, part.range, part.flags.prefix().is_raw());
    Value::Str(match literal.value.as_slice() {
        [only] => part(only),
        parts => context.arena.alloc_slice_copy(&parts.iter().map(part).collect::<Vec<_>>().concat()),
    })
}

pub fn bytes<'a>(context: &Context<'a>, literal: &'a ast::ExprBytesLiteral) -> Value<'a> {
    Value::Bytes(match literal.value.as_slice() {
        [only] => &only.value,
        _ => context.arena.alloc_slice_copy(&literal.value.bytes().collect::<Vec<_>>()),
    })
}

/// The text that the parser decoded from `range`, with the lone surrogates that it turned into U+FFFD put back.
pub fn text<'a>(context: &Context<'a>, decoded: &'a str, range: TextRange, is_raw: bool) -> &'a [u8] {
    if let Some(Value::Str(given)) = context.source.constant_at(range) {
        return given;
    }
    if is_raw || decoded.is_ascii() || !decoded.contains(REPLACEMENT) {
        return decoded.as_bytes();
    }
    let restored = context.arena.alloc_slice_copy(decoded.as_bytes());
    // A surrogate is as long as U+FFFD, and differs only in the bits of the code point.
    for ((offset, _), code) in decoded.match_indices(REPLACEMENT).zip(replaced_codes(context.source.slice(range))) {
        let encoded = [0xe0 | (code >> 12) as u8, 0x80 | (code >> 6) as u8 & 0x3f, 0x80 | code as u8 & 0x3f];
        restored[offset..offset + encoded.len()].copy_from_slice(&encoded);
    }
    restored
}

/// The code points that `spelling` means wherever the parser decodes U+FFFD.
fn replaced_codes(spelling: &str) -> Vec<u32> {
    const BY_NAME: &str = "{REPLACEMENT CHARACTER}";
    let mut codes = Vec::new();
    let mut characters = spelling.chars();
    while let Some(character) = characters.next() {
        let escape = if character == '\\' { characters.next() } else { None };
        let rest = characters.as_str();
        let hexadecimal = |length| u32::from_str_radix(rest.get(..length)?, 16).ok();
        let code = match escape {
            Some('u') => hexadecimal(4),
            Some('U') => hexadecimal(8),
            Some('N') => rest.get(..BY_NAME.len()).filter(|name| name.eq_ignore_ascii_case(BY_NAME)).map(|_| 0xfffd),
            _ => Some(escape.unwrap_or(character).into()),
        };
        codes.extend(code.filter(|code| matches!(code, 0xd800..=0xdfff | 0xfffd)));
    }
    codes
}

/// Warns of what is doubtful in the way that a literal is written, leaving aside any expressions inside it.
#[inline]
pub fn check_spelling(context: &Context, expression: &Expr) {
    let plain = |part: &ast::StringLiteral| check_escapes(context, part.range, part.flags.prefix().is_raw(), false);
    match expression {
        // A keyword straight after a number, as in `1if x else 2`.
        Expr::NumberLiteral(number)
            if context.source.after(number.end()).starts_with(|next: char| next.is_ascii_alphabetic()) =>
        {
            let is_imaginary = matches!(number.value, Number::Complex { .. });
            let kind = if is_imaginary { "imaginary" } else { radix(context.source.slice(number.range)).1 };
            let message = format!("invalid {kind} literal");
            context.add_warning(error_at(context.source.text(), number.end().to_usize() - 1, 0, message).into());
        }
        Expr::StringLiteral(string) => string.value.iter().for_each(plain),
        Expr::BytesLiteral(bytes) => {
            bytes.value.iter().for_each(|part| check_escapes(context, part.range, part.flags.prefix().is_raw(), true));
        }
        Expr::FString(string) => string.value.iter().for_each(|part| match part {
            ast::FStringPart::Literal(part) => plain(part),
            ast::FStringPart::FString(part) => check_elements(context, &part.elements, part.flags.prefix().is_raw()),
        }),
        Expr::TString(string) => {
            string.value.iter().for_each(|part| check_elements(context, &part.elements, part.flags.prefix().is_raw()));
        }
        _ => {}
    }
}

fn check_elements(context: &Context, elements: &[Element], is_raw: bool) {
    for element in elements {
        match element {
            Element::Literal(text) => check_escapes(context, text.range, is_raw, false),
            Element::Interpolation(field) => {
                field
                    .format_spec
                    .iter()
                    .for_each(|it| crate::with_stack(|| check_elements(context, &it.elements, is_raw)));
            }
        }
    }
}

fn check_escapes(context: &Context, range: TextRange, is_raw: bool, is_bytes: bool) {
    if !is_raw && let Some(warning) = doubtful_escape(context.source.text(), range.into(), is_bytes) {
        context.add_warning(warning);
    }
}

/// An error that spans `width` characters from an offset.
#[cold]
fn error_at(source: &str, offset: usize, width: i32, message: String) -> SyntaxError {
    let start = source[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let line = memchr::memchr_iter(b'\n', &source.as_bytes()[..start]).count() as i32 + 1;
    let column = source[start..offset].chars().count() as i32 + 1;
    let place = Place { line, offset: column, end_line: line, end_offset: column + width };
    SyntaxError::new(message, place, source[start..].split_inclusive('\n').next().map(str::to_owned))
}

/// The warning for the first escape sequence in `range` that has no meaning.
pub fn doubtful_escape(source: &str, range: Range<usize>, is_bytes: bool) -> Option<Warning> {
    let mut offset = range.start;
    loop {
        let start = offset + memchr::memchr(b'\\', source.as_bytes().get(offset..range.end)?)?;
        offset = start + 2;
        // The text of an f-string can end in a backslash, which then stands before a brace.
        let rest = &source[start + 1..];
        let (sequence, kind) = match rest.as_bytes() {
            [b'4'..=b'7', b'0'..=b'7', b'0'..=b'7', ..] => (&rest[..3], "octal escape"),
            [
                b'\n' | b'\\' | b'\'' | b'"' | b'a' | b'b' | b'f' | b'n' | b'r' | b't' | b'v' | b'x' | b'0'..=b'7',
                ..,
            ] => continue,
            [b'u' | b'U' | b'N', ..] if !is_bytes => continue,
            [] | [0x80..=0xff, ..] => continue,
            _ => (&rest[..1], "escape"),
        };
        let problem = format!("\"\\{sequence}\" is an invalid {kind} sequence.");
        let advice = format!("Did you mean \"\\\\{sequence}\"? A raw string is also an option.");
        let message = format!("{problem} Such sequences will not work in the future. {advice}");
        return Some(Warning { message, error: error_at(source, start, 2, format!("{problem} {advice}")) });
    }
}

/// A docstring without the indentation that it has from the source.
pub fn clean_docstring<'a>(context: &Context<'a>, text: &'a [u8]) -> &'a [u8] {
    if !text.starts_with(b" ") && memchr::memchr2(b'\n', b'\t', text).is_none() {
        return text;
    }
    let expanded = memchr::memchr(b'\t', text).map(|_| expand_tabs(text));
    let text = expanded.as_deref().unwrap_or(text);
    let lines = || {
        let ends = memchr::memchr_iter(b'\n', text).map(|newline| newline + 1).chain([text.len()]);
        ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end])).filter(|line| !line.is_empty())
    };
    let indent = |line: &[u8]| line.iter().take_while(|&&byte| byte == b' ').count();
    let margins = lines()
        .skip(1)
        .map(|line| (line, indent(line)))
        .filter(|(line, indent)| !matches!(line[*indent..], [] | [b'\n']));
    let margin = margins.map(|(_, indent)| indent).min().unwrap_or(0);
    let mut cleaned = Vec::with_capacity(text.len());
    for (index, line) in lines().enumerate() {
        cleaned.extend_from_slice(&line[if index == 0 { indent(line) } else { indent(line).min(margin) }..]);
    }
    context.arena.alloc_slice_copy(&cleaned)
}

fn expand_tabs(text: &[u8]) -> Vec<u8> {
    let mut expanded = Vec::with_capacity(text.len());
    let mut column = 0;
    for &byte in text {
        match byte {
            b'\t' => expanded.resize(expanded.len() + 8 - column % 8, b' '),
            _ => expanded.push(byte),
        }
        column = match byte {
            b'\t' | b'\n' | b'\r' => 0,
            0x80..0xc0 => column,
            _ => column + 1,
        };
    }
    expanded
}
