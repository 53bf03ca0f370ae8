//! The instructions of protocol 0 that spell their argument, and the strings of Python 2.

use super::Loader;
use crate::opcode::*;
use crate::refuse;
use pyvm_vm::codecs;
use pyvm_vm::prelude::*;

fn parse_int(thread: &mut Thread, digits: &[u8]) -> PyResult {
    match str::from_utf8(digits).ok().and_then(|digits| digits.parse::<i64>().ok()) {
        Some(small) => Ok(thread.value(small)),
        None => Int::convert(thread, &thread.value(digits)),
    }
}

impl Loader<'_> {
    pub(super) fn filled_line(&mut self, thread: &mut Thread) -> PyResult<&[u8]> {
        match self.input.line(thread)? {
            [] => refuse!(thread, UnpicklingError, "pickle data was truncated"),
            line => Ok(line),
        }
    }

    fn number_in_text(&mut self, thread: &mut Thread) -> PyResult<isize> {
        self.filled_line(thread).and_then(|line| parse_int(thread, line))?.to(thread)
    }

    pub(super) fn put_by_text(&mut self, thread: &mut Thread) -> PyResult<()> {
        let Ok(number) = self.number_in_text(thread)?.try_into() else {
            bail!(thread, ValueError, "negative PUT argument")
        };
        self.remember(thread, number)
    }

    pub(super) fn old_form(&mut self, thread: &mut Thread, opcode: u8) -> PyResult {
        let bytes = match opcode {
            GET => return self.number_in_text(thread).and_then(|number| self.recall(thread, number as usize)),
            INT | LONG => {
                return match (self.filled_line(thread)?, opcode) {
                    ([b'0', digit @ (b'0' | b'1')], INT) => Ok(Value::from_bool(*digit == b'1')),
                    ([digits @ .., b'L'], LONG) | (digits, _) => parse_int(thread, digits),
                };
            }
            FLOAT => {
                let text = String::from_utf8_lossy(self.filled_line(thread)?);
                let float = text.parse::<f64>().map(|float| thread.value(float));
                return float.map_err(|_| raise!(thread, ValueError, "could not convert string to float: '{text}'"));
            }
            UNICODE => {
                return self
                    .input
                    .line(thread)
                    .and_then(|line| codecs::decode(thread, line, "raw-unicode-escape", "strict"))
                    .map(Value::from);
            }
            STRING => match self.input.line(thread)? {
                [open @ (b'"' | b'\''), escaped @ .., close] if open == close => {
                    let decode = thread.import_from("_codecs", "escape_decode")?;
                    let decoded = ops::call(thread, &decode, [&thread.value(escaped)])?;
                    ops::get_item(thread, &decoded, &Value::from_i32(0))?.to(thread)?
                }
                _ => refuse!(thread, UnpicklingError, "the STRING opcode argument must be quoted"),
            },
            BINSTRING => self.signed_counted(thread, "BINSTRING").map(|bytes| Bytes::new(thread, bytes))?,
            _ => self.input.counted::<1>(thread, "BINSTRING").map(|bytes| Bytes::new(thread, bytes))?,
        };
        let text_of = |setting: &Option<Obj<Str>>, default: &str| {
            setting.as_ref().map_or(default.into(), |name| name.to_string())
        };
        match &*text_of(&self.settings.encoding, "ASCII") {
            "bytes" => Ok(bytes.into()),
            encoding => {
                codecs::decode(thread, &bytes, encoding, &text_of(&self.settings.errors, "strict")).map(Value::from)
            }
        }
    }
}
