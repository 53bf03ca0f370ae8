//! Parsing JSON.

use pyvm_text::split::Flavor;
use pyvm_text::{Text, TextBuf, Unit, number, with_units};
use pyvm_vm::prelude::*;
use pyvm_vm::types::stringlike::OrRaise;

const KEY_SLOTS: usize = 256;

/// Parses one JSON value, as a decoder's settings say.
#[class(name = "_json.Scanner")]
pub struct Scanner {
    strict: bool,
    object_hook: Value,
    object_pairs_hook: Value,
    parse_float: Value,
    parse_int: Value,
    parse_constant: Value,
    /// Recent short keys. A repeated one is then neither allocated nor hashed again.
    keys: Box<[Field<Option<Obj<Str>>>]>,
}

#[methods]
impl Scanner {
    fn __new__(class: &Type, thread: &mut Thread, #[named] context: &Value) -> PyResult<Obj<Scanner>> {
        let strict = ops::get_attr(thread, context, name!(thread, "strict"))?.to(thread)?;
        let mut setting = |name| ops::get_attr(thread, context, &thread.intern(name));
        let scanner = Scanner {
            strict,
            object_hook: setting("object_hook")?,
            object_pairs_hook: setting("object_pairs_hook")?,
            parse_float: setting("parse_float")?,
            parse_int: setting("parse_int")?,
            parse_constant: setting("parse_constant")?,
            keys: (0..KEY_SLOTS).map(|_| Field::default()).collect(),
        };
        Ok(thread.make_as(class, scanner))
    }

    fn __call__(&self, thread: &mut Thread, #[named] string: &Value, idx: isize) -> PyResult<(Value, usize)> {
        let document = super::first_string(thread, string)?;
        let position = usize::try_from(idx).map_err(|_| raise!(thread, ValueError, "idx cannot be negative"))?;
        with_units!(document.text(), units => {
            let mut cursor = Cursor { document, units, position };
            cursor.value(thread, self).map(|value| (value, cursor.position))
        })
    }
}

pub struct Cursor<'a, U> {
    pub document: &'a Obj<Str>,
    pub units: &'a [U],
    pub position: usize,
}

#[cold]
fn syntax_error(thread: &mut Thread, message: &str, document: &Obj<Str>, position: usize) -> Raised {
    match thread.import_from("json.decoder", "JSONDecodeError").and_then(|class| class.to::<Obj<Type>>(thread)) {
        Ok(class) => thread.raise_call(&class, &[thread.value(message), document.to_value(), thread.value(position)]),
        Err(raised) => raised,
    }
}

impl<U: Unit> Cursor<'_, U> {
    /// The character `ahead` of the position. All beyond Latin-1 look alike, and the end is a NUL.
    #[inline(always)]
    fn peek(&self, ahead: usize) -> u8 {
        self.units.get(self.position + ahead).map_or(0, |unit| unit.code().min(0xff) as u8)
    }

    #[inline(always)]
    fn skip(&mut self, skips: impl Fn(u8) -> bool) {
        while skips(self.peek(0)) {
            self.position += 1;
        }
    }

    #[inline(always)]
    fn skip_space(&mut self) {
        self.skip(|character| matches!(character, b' ' | b'\t' | b'\n' | b'\r'));
    }

    #[inline(always)]
    fn eat(&mut self, word: &str) -> bool {
        let found = word.bytes().enumerate().all(|(ahead, letter)| self.peek(ahead) == letter);
        self.position += if found { word.len() } else { 0 };
        found
    }

    /// Moves to the next quote, backslash or control character, and returns what it passed.
    #[inline(always)]
    fn plain_run(&mut self) -> std::ops::Range<usize> {
        let start = self.position;
        self.skip(|character| character >= b' ' && character != b'"' && character != b'\\');
        start..self.position
    }

    /// The code in the escape `\uXXXX` that is next.
    fn escaped_code(&self) -> Option<u32> {
        let code = (2..6).try_fold(0, |code, ahead| Some(code << 4 | char::from(self.peek(ahead)).to_digit(16)?));
        code.filter(|_| self.peek(0) == b'\\' && self.peek(1) == b'u')
    }

    /// The rest of a string, whose opening quote has been read.
    #[inline]
    pub fn string(&mut self, thread: &mut Thread, strict: bool) -> PyResult<Obj<Str>> {
        let run = self.plain_run();
        thread.check_size(run.len(), size_of::<U>())?;
        if self.eat("\"") { Ok(self.document.substring(thread, run)) } else { self.escaped_string(thread, strict, run) }
    }

    fn escaped_string(
        &mut self,
        thread: &mut Thread,
        strict: bool,
        mut run: std::ops::Range<usize>,
    ) -> PyResult<Obj<Str>> {
        let (opening, mut text) = (run.start.saturating_sub(1), TextBuf::with_capacity(run.len() + 32));
        let (message, position) = loop {
            text.push_text(U::text(&self.units[run]));
            let (code, len) = match (self.peek(0), self.peek(1)) {
                (b'"', _) => {
                    self.position += 1;
                    return Ok(Str::new(thread, text.as_text()));
                }
                (first, _) if self.position + usize::from(first == b'\\') >= self.units.len() => {
                    break ("Unterminated string starting at", opening);
                }
                (b'\\', b'u') => {
                    let Some(code) = self.escaped_code() else { break ("Invalid \\uXXXX escape", self.position + 1) };
                    self.position += 6;
                    match (code, self.escaped_code()) {
                        (0xd800..0xdc00, Some(low @ 0xdc00..0xe000)) => {
                            (0x1_0000 + ((code & 0x3ff) << 10 | low & 0x3ff), 6)
                        }
                        _ => (code, 0),
                    }
                }
                (b'\\', letter) => match b"\"\\/bfnrt".iter().position(|&known| known == letter) {
                    Some(index) => (b"\"\\/\x08\x0c\n\r\t"[index].into(), 2),
                    None => break ("Invalid \\escape", self.position),
                },
                _ if strict => break ("Invalid control character at", self.position),
                (control, _) => (control.into(), 1),
            };
            text.push(code);
            self.position += len;
            run = self.plain_run();
        };
        Err(syntax_error(thread, message, self.document, position))
    }

    #[inline]
    fn key(&mut self, thread: &mut Thread, scanner: &Scanner) -> PyResult<Obj<Str>> {
        let run = self.plain_run();
        if run.len() > 64 || !self.eat("\"") {
            return self.escaped_string(thread, scanner.strict, run);
        }
        let units = &self.units[run.clone()];
        let hash = units.iter().fold(0u32, |hash, unit| hash.wrapping_mul(33) ^ unit.code());
        let slot = &scanner.keys[(hash.wrapping_mul(0x9e37_79b9) >> 24) as usize % KEY_SLOTS];
        Ok(slot.get().filter(|known| known.text() == U::text(units)).unwrap_or_else(|| {
            let key = self.document.substring(thread, run);
            slot.set(Some(key.clone()));
            key
        }))
    }

    /// Reads the items of an array or object, and its `closer`.
    #[inline(always)]
    fn items(
        &mut self,
        thread: &mut Thread,
        closer: &str,
        mut item: impl FnMut(&mut Self, &mut Thread) -> PyResult<()>,
    ) -> PyResult<()> {
        thread.check_stack()?;
        self.skip_space();
        if self.eat(closer) {
            return Ok(());
        }
        loop {
            item(self, thread)?;
            self.skip_space();
            let comma = self.position;
            if self.eat(closer) {
                return Ok(());
            } else if !self.eat(",") {
                return Err(syntax_error(thread, "Expecting ',' delimiter", self.document, comma));
            }
            self.skip_space();
            if self.eat(closer) {
                let message =
                    format!("Illegal trailing comma before end of {}", if closer == "]" { "array" } else { "object" });
                return Err(syntax_error(thread, &message, self.document, comma));
            }
        }
    }

    fn object(&mut self, thread: &mut Thread, scanner: &Scanner) -> PyResult {
        let (dict, mut pairs) = (scanner.object_pairs_hook.is_none().then(|| Dict::new(thread)), Vec::new());
        self.items(thread, "}", |cursor, thread| {
            if !cursor.eat("\"") {
                let message = "Expecting property name enclosed in double quotes";
                return Err(syntax_error(thread, message, cursor.document, cursor.position));
            }
            let key = cursor.key(thread, scanner)?;
            cursor.skip_space();
            if !cursor.eat(":") {
                return Err(syntax_error(thread, "Expecting ':' delimiter", cursor.document, cursor.position));
            }
            cursor.skip_space();
            let value = cursor.value(thread, scanner)?;
            match &dict {
                Some(dict) => dict.set_name(thread, &key, value),
                None => pairs.push(thread.value((key, value))),
            }
            Ok(())
        })?;
        match dict {
            Some(dict) if scanner.object_hook.is_none() => Ok(dict.into()),
            Some(dict) => ops::call(thread, &scanner.object_hook, [dict.as_value()]),
            None => ops::call(thread, &scanner.object_pairs_hook, [&thread.value(pairs)]),
        }
    }

    fn number(&mut self, thread: &mut Thread, scanner: &Scanner) -> PyResult {
        let (start, is_negative, is_digit) = (self.position, self.eat("-"), |character: u8| character.is_ascii_digit());
        if !is_digit(self.peek(0)) {
            return Err(thread.raise_call(exc::StopIteration::class(), &[thread.value(start)]));
        } else if !self.eat("0") {
            self.skip(is_digit);
        }
        let whole_end = self.position;
        if is_digit(self.peek(1)) && self.eat(".") {
            self.skip(is_digit);
        }
        let marker_len = 1 + usize::from(matches!(self.peek(1), b'+' | b'-'));
        if self.peek(0) | 0x20 == b'e' && is_digit(self.peek(marker_len)) {
            self.position += marker_len;
            self.skip(is_digit);
        }
        let units = &self.units[start..self.position];
        let is = |parser: &Value, class: &Type| parser.is(&class.to_value());
        let parser = if self.position == whole_end { &scanner.parse_int } else { &scanner.parse_float };
        if self.position == whole_end && units.len() <= 18 && is(parser, Int::class()) {
            let digits = units[usize::from(is_negative)..].iter();
            let magnitude = digits.fold(0, |number, digit| number * 10 + i64::from(digit.code() & 15));
            Ok(thread.value(if is_negative { -magnitude } else { magnitude }))
        } else if is(parser, Float::class()) {
            Ok(thread.value(number::parse_float(U::text(units), Flavor::Str).or_raise(thread)?))
        } else {
            ops::call(thread, parser, [&thread.value(U::text(units))])
        }
    }

    fn value(&mut self, thread: &mut Thread, scanner: &Scanner) -> PyResult {
        let start = self.position;
        match self.peek(0) {
            b'"' if self.eat("\"") => self.string(thread, scanner.strict).map(Value::from),
            b'{' if self.eat("{") => self.object(thread, scanner),
            b'[' if self.eat("[") => {
                let mut items = Vec::new();
                self.items(thread, "]", |cursor, thread| cursor.value(thread, scanner).map(|item| items.push(item)))?;
                Ok(thread.value(items))
            }
            b'n' if self.eat("null") => Ok(Value::default()),
            b't' if self.eat("true") => Ok(Value::from_bool(true)),
            b'f' if self.eat("false") => Ok(Value::from_bool(false)),
            b'N' | b'I' | b'-' if self.eat("NaN") || self.eat("Infinity") || self.eat("-Infinity") => {
                let word: Text = U::text(&self.units[start..self.position]);
                ops::call(thread, &scanner.parse_constant, [&thread.value(word)])
            }
            _ => self.number(thread, scanner),
        }
    }
}
