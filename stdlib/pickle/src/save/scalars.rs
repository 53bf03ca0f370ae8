//! Numbers, strings and buffers.

use super::Saver;
use crate::opcode::*;
use crate::{PickleBuffer, refuse};
use pyvm_text::{TextBuf, number};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::types::ByteArray;
use std::borrow::Cow;

const BYTES_FORMS: [Option<u8>; 3] = [Some(SHORT_BINBYTES), Some(BINBYTES), Some(BINBYTES8)];

impl Saver<'_> {
    /// Writes `None`, a bool or a float, if the object is one.
    #[inline]
    pub(super) fn save_atom(&mut self, object: &Value) -> bool {
        if object.is_none() {
            self.out.push(NONE);
        } else if let Some(truth) = object.as_bool() {
            match self.protocol {
                2.. => self.out.push(if truth { NEWTRUE } else { NEWFALSE }),
                _ => self.line(INT, if truth { b"01" } else { b"00" }),
            }
        } else if let Some(float) = object.class().is::<Float>().then(|| object.as_float()).flatten() {
            if self.settings.is_binary {
                self.with_argument(BINFLOAT, float.to_be_bytes());
            } else {
                let mut text = TextBuf::new();
                number::float_repr(float, &mut text);
                self.line(FLOAT, &text.into_latin1());
            }
        } else {
            return false;
        }
        true
    }

    #[inline]
    pub(super) fn save_int(&mut self, thread: &mut Thread, int: IntRef) -> PyResult<()> {
        match i32::try_from(int.saturate()) {
            Ok(small) if !self.settings.is_binary => self.line(INT, small.to_string().as_bytes()),
            Ok(small @ 0..0x100) => self.with_argument(BININT1, [small as u8]),
            Ok(small @ 0..0x1_0000) => self.with_argument(BININT2, (small as u16).to_le_bytes()),
            Ok(small) => self.with_argument(BININT, small.to_le_bytes()),
            Err(_) => return self.save_long(thread, int),
        }
        Ok(())
    }

    fn save_long(&mut self, thread: &mut Thread, int: IntRef) -> PyResult<()> {
        if self.protocol < 2 {
            let mut digits = int.repr(thread)?.into_latin1();
            digits.push(b'L');
            self.line(LONG, &digits);
            return Ok(());
        }
        let (narrow, big);
        let bytes = match int {
            IntRef::Narrow(value) => {
                narrow = value.to_le_bytes();
                &narrow[..(128 - (value ^ value >> 127).leading_zeros()) as usize / 8 + 1]
            }
            IntRef::Big(value) => {
                big = value.to_signed_bytes_le();
                &big
            }
        };
        match (u8::try_from(bytes.len()), i32::try_from(bytes.len())) {
            (Ok(length), _) => self.with_argument(LONG1, [length]),
            (_, Ok(length)) => self.with_argument(LONG4, length.to_le_bytes()),
            _ => bail!(thread, OverflowError, "int too large to pickle"),
        }
        self.out.extend_from_slice(bytes);
        Ok(())
    }

    pub(super) fn save_str(&mut self, thread: &mut Thread, text: &Obj<Str>) -> PyResult<()> {
        let is_usual = self.protocol >= 4 && !self.settings.is_fast;
        let Some(short) = text.as_ascii().filter(|ascii| ascii.len() < 0x100 && is_usual) else {
            return if self.save_reference(thread, text.as_value()) { Ok(()) } else { self.save_any_str(thread, text) };
        };
        if let Some(number) = self.memo.edit(thread).find_or_add(text.as_value()) {
            self.numbered([GET, BINGET, LONG_BINGET], number);
            return Ok(());
        }
        self.with_argument(SHORT_BINUNICODE, [short.len() as u8]);
        self.out.extend_from_slice(short.as_bytes());
        self.out.push(MEMOIZE);
        Ok(())
    }

    #[inline(never)]
    fn save_any_str(&mut self, thread: &mut Thread, text: &Obj<Str>) -> PyResult<()> {
        if self.settings.is_binary {
            let encoded = text.text().as_ascii().map_or_else(
                || {
                    let mut encoded = Vec::with_capacity(2 * text.len());
                    text.text().to_wtf8(&mut encoded);
                    Cow::Owned(encoded)
                },
                Cow::Borrowed,
            );
            let forms = [(self.protocol >= 4).then_some(SHORT_BINUNICODE), Some(BINUNICODE), Some(BINUNICODE8)];
            self.payload(thread, forms, &encoded, None)?;
        } else {
            self.out.push(UNICODE);
            for code in text.text().chars() {
                match code {
                    0x1_0000.. => self.out.extend(format!("\\U{code:08x}").bytes()),
                    0x100.. | 0 | 0x0a | 0x0d | 0x1a | 0x5c => self.out.extend(format!("\\u{code:04x}").bytes()),
                    _ => self.out.push(code as u8),
                }
            }
            self.out.push(b'\n');
        }
        self.remember(thread, text.as_value());
        Ok(())
    }

    /// Writes `object` as these bytes.
    pub(super) fn save_bytes(&mut self, thread: &mut Thread, bytes: &Obj<Bytes>, object: &Value) -> PyResult<()> {
        if self.protocol >= 3 {
            self.payload(thread, BYTES_FORMS, bytes, Some(bytes.as_value()))?;
            self.remember(thread, object);
            return Ok(());
        }
        // Python 2 would read any other form as a string.
        if bytes.is_empty() {
            return self.save_call(thread, &Bytes::class().to_value(), &[], object);
        }
        let (encode, text) =
            (thread.import_from("_codecs", "encode")?, thread.value(TextBuf::from_latin1(bytes.to_vec())));
        self.save_call(thread, &encode, &[text, name!(thread, "latin1").to_value()], object)
    }

    /// Writes `object` as a `bytearray` of this memory.
    pub(super) fn save_array(&mut self, thread: &mut Thread, memory: &Buffer, object: &Value) -> PyResult<()> {
        let bytes = memory.to_bytes(thread);
        if self.protocol < 5 {
            let arguments = &[bytes.to_value()][..usize::from(!bytes.is_empty())];
            return self.save_call(thread, &ByteArray::class().to_value(), arguments, object);
        }
        self.payload(thread, [None, None, Some(BYTEARRAY8)], &bytes, Some(bytes.as_value()))?;
        self.remember(thread, object);
        Ok(())
    }

    pub(super) fn save_buffer(&mut self, thread: &mut Thread, buffer: &Obj<PickleBuffer>) -> PyResult<()> {
        if self.protocol < 5 {
            refuse!(thread, PicklingError, "PickleBuffer can only be pickled with protocol >= 5");
        }
        let Some(memory) = buffer.memory(thread)? else {
            refuse!(thread, PicklingError, "PickleBuffer can not be pickled when pointing to a non-contiguous buffer");
        };
        if let Some(callback) = &self.settings.buffer_callback
            && !ops::call(thread, callback, [buffer.as_value()])?.to::<bool>(thread)?
        {
            self.out.push(NEXT_BUFFER);
            self.out.extend((!memory.is_writable()).then_some(READONLY_BUFFER));
            return Ok(());
        }
        match memory.is_writable() {
            true => self.save_array(thread, &memory, buffer.as_value()),
            false => self.save_bytes(thread, &memory.to_bytes(thread), buffer.as_value()),
        }
    }
}
