//! Running a codec over whole strings or pieces of them, with Python's error handlers.

use crate::scheme::{Scheme, State, Stop};
use crate::table::Table;
use pyvm_text::Text;
use pyvm_text::codec::{Codec, Fault, Replacement};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::codecs::{self, Coder, Label};
use pyvm_vm::prelude::*;

const ILLEGAL: &str = "illegal multibyte sequence";

/// One encoding.
#[class(name = "_multibytecodec.MultibyteCodec")]
pub struct MultibyteCodec {
    pub name: &'static str,
    #[untraced]
    pub scheme: Scheme,
    #[untraced]
    pub table: &'static Table,
}

impl MultibyteCodec {
    fn coder<'a>(&'a self, errors: &'a Option<Label>) -> Coder<'a> {
        Coder { encoding: self.name, codec: Codec::Ascii, errors: errors.as_deref().unwrap_or("strict") }
    }

    /// Encodes from `position` on, and says where it stopped: as an error, at a character that has no sequence.
    /// Unless `is_final`, a last character that may combine with the next is left over.
    fn encode_run(
        &self,
        state: &mut State,
        text: Text,
        mut position: usize,
        is_final: bool,
        out: &mut Vec<u8>,
    ) -> Result<usize, usize> {
        while let Some(code) = text.get(position) {
            if code < 0x80
                && let Scheme::Plain | Scheme::Gb18030 = self.scheme
                && let Some(byte @ ..0x100) = self.table.encoding.get(code.into())
            {
                out.push(byte as u8);
                position += 1;
                continue;
            }
            let may_combine = code >= 0x80 && self.table.openers.binary_search(&code).is_ok();
            let pair = text
                .get(position + 1)
                .filter(|&next| may_combine && next != 0)
                .map(|next| u64::from(next) << 32 | u64::from(code));
            if may_combine && !is_final && position + 1 == text.len() {
                break;
            } else if pair.and_then(|pair| self.scheme.encode(self.table, state, pair, out)).is_some() {
                position += 2;
            } else {
                self.scheme.encode(self.table, state, code.into(), out).ok_or(position)?;
                position += 1;
            }
        }
        Ok(position)
    }
}

#[methods]
impl MultibyteCodec {
    /// The bytes for a string, and its length.
    fn encode(
        &self,
        thread: &mut Thread,
        #[named] input: &Value,
        #[default(None)] errors: Option<Label>,
    ) -> PyResult<(Vec<u8>, usize)> {
        let string = input.downcast().cloned().map_or_else(|| ops::str(thread, input), Ok)?;
        self._encode(thread, &string, errors, self._initial_state(false), true)
            .map(|(encoded, used, _)| (encoded, used))
    }

    /// The string for some bytes, and their length.
    fn decode(
        &self,
        thread: &mut Thread,
        #[named] input: Buffer,
        #[default(None)] errors: Option<Label>,
    ) -> PyResult<(Obj<Str>, usize)> {
        let len = input.len();
        self._decode(thread, input, errors, self._initial_state(true), true).map(|(decoded, ..)| (decoded, len))
    }

    fn _initial_state(&self, is_decoding: bool) -> u64 {
        u64::from_le_bytes(self.scheme.initial_state(is_decoding))
    }

    /// The bytes, how many characters they stand for, and the next state.
    fn _encode(
        &self,
        thread: &mut Thread,
        string: &Str,
        errors: Option<Label>,
        state: u64,
        is_final: bool,
    ) -> PyResult<(Vec<u8>, usize, u64)> {
        let (mut state, mut out, mut position) = (state.to_le_bytes(), Vec::with_capacity(2 * string.len()), 0);
        let fault = |start| Fault { start, end: start + 1, reason: ILLEGAL };
        let used = loop {
            let replacement;
            (replacement, position) = match self.encode_run(&mut state, string.text(), position, is_final, &mut out) {
                Ok(used) => break used,
                Err(start) => self.coder(&errors).replace(thread, string, fault(start))?,
            };
            match replacement {
                Replacement::Bytes(bytes) => out.extend(bytes),
                Replacement::Text(text) => {
                    if let Err(start) = self.encode_run(&mut state, text.as_text(), 0, true, &mut out) {
                        let string = Str::new(thread, text.as_text());
                        return Err(codecs::encode_error(thread, self.name, &string, fault(start)));
                    }
                }
            }
        };
        if is_final {
            self.scheme.finish(&mut state, &mut out);
        }
        Ok((out, used, u64::from_le_bytes(state)))
    }

    /// The string, how many bytes it stands for, and the next state.
    fn _decode(
        &self,
        thread: &mut Thread,
        input: Buffer,
        errors: Option<Label>,
        state: u64,
        is_final: bool,
    ) -> PyResult<(Obj<Str>, usize, u64)> {
        let (mut state, input) = (state.to_le_bytes(), input.snapshot(thread));
        let (decoded, used) = self.coder(&errors).decode(thread, &input, &mut |input, handler, out| {
            let mut start = 0;
            while start < input.len() {
                start = match self.scheme.decode(self.table, &mut state, &input[start..], out) {
                    Ok(len) => start + len,
                    Err(Stop::Incomplete) if !is_final => break,
                    Err(Stop::Incomplete) => {
                        handler(Fault { start, end: input.len(), reason: "incomplete multibyte sequence" }, out)?
                    }
                    Err(Stop::Illegal(len)) => handler(Fault { start, end: start + len, reason: ILLEGAL }, out)?,
                };
            }
            Ok(start)
        })?;
        Ok((decoded, used, u64::from_le_bytes(state)))
    }
}
