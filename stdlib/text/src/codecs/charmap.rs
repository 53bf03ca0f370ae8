//! Codecs of one byte a character, which a table describes.

use super::{Decoded, Encoded, Errors, handler_name};
use pyvm_text::codec::{Codec, Fault, Replacement};
use pyvm_text::{Text, TextBuf, Unit, with_units};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::codecs::{self, Coder};
use pyvm_vm::prelude::*;

const REASON: &str = "character maps to <undefined>";
/// What a decoding table has for a byte that means nothing.
const UNDEFINED: u32 = 0xfffe;

fn look_up(thread: &mut Thread, mapping: &Value, code: u32) -> PyResult {
    let entry = ops::lookup_item(thread, mapping, &thread.value(code)).catch::<exc::LookupError>(thread)?;
    Ok(entry.flatten().unwrap_or_default())
}

/// Appends the bytes for `code`, and says whether it has any.
fn encode_character(thread: &mut Thread, mapping: &Value, code: u32, out: &mut Vec<u8>) -> PyResult<bool> {
    let entry = look_up(thread, mapping, code)?;
    match (entry.as_int().map(IntRef::saturate), entry.downcast::<Bytes>()) {
        (Some(byte @ 0..256), _) => out.push(byte as u8),
        (Some(_), _) => bail!(thread, TypeError, "character mapping must be in range(256)"),
        (_, Some(bytes)) => out.extend_from_slice(bytes),
        _ if entry.is_none() => return Ok(false),
        _ => bail!(thread, TypeError, "character mapping must return integer, bytes or None, not {}", entry.class()),
    }
    Ok(true)
}

fn encode(thread: &mut Thread, coder: Coder, string: &Str, mapping: &Value) -> PyResult<Vec<u8>> {
    let (text, mut position, mut out) = (string.text(), 0, Vec::with_capacity(string.len()));
    // Each is a character above the byte that it last mapped to. Asking a plain dict again would tell nothing new.
    let (mut known, is_steady) = ([u32::MAX; 256], mapping.class().is::<Dict>());
    loop {
        let before = out.len();
        let recall =
            |code: u32| Some(known[code as usize & 0xff]).filter(|entry| entry >> 8 == code).map(|entry| entry as u8);
        with_units!(text, units => out.extend(units.iter().skip(position).map_while(|unit| recall(unit.code()))));
        position += out.len() - before;
        let (Some(code), before) = (text.get(position), out.len()) else { break };
        if encode_character(thread, mapping, code, &mut out)? {
            if let (true, &[byte]) = (is_steady, &out[before..]) {
                known[code as usize & 0xff] = code << 8 | u32::from(byte);
            }
            position += 1;
            continue;
        }
        let mut fault = Fault { start: position, end: position + 1, reason: REASON };
        while fault.end < text.len() && !encode_character(thread, mapping, text.at(fault.end), &mut Vec::new())? {
            fault.end += 1;
        }
        let replacement;
        (replacement, position) = coder.replace(thread, string, fault)?;
        match replacement {
            Replacement::Bytes(bytes) => out.extend(bytes),
            Replacement::Text(replacement) => {
                for code in replacement.as_text().chars() {
                    if !encode_character(thread, mapping, code, &mut out)? {
                        return Err(codecs::encode_error(thread, coder.encoding, string, fault));
                    }
                }
            }
        }
    }
    Ok(out)
}

/// The text for `byte`, unless it is undefined.
fn decode_byte(thread: &mut Thread, mapping: &Value, byte: u8) -> PyResult<Option<TextBuf>> {
    let entry = look_up(thread, mapping, byte.into())?;
    let text = match (entry.as_int().map(IntRef::saturate), entry.downcast::<Str>()) {
        (Some(code @ 0..=0x10_ffff), _) => TextBuf::from(Text::Ucs4(&[code as u32])),
        (Some(_), _) => bail!(thread, TypeError, "character mapping must be in range(0x110000)"),
        (_, Some(text)) => text.text().into(),
        _ if entry.is_none() => return Ok(None),
        _ => bail!(thread, TypeError, "character mapping must return integer, None or str"),
    };
    Ok((text.as_text() != Text::Ucs4(&[UNDEFINED])).then_some(text))
}

fn decode(thread: &mut Thread, coder: Coder, input: &[u8], mapping: &Value) -> Decoded {
    let (table, mut entries) = (mapping.exact::<Str>().map(|table| table.text()), Vec::new());
    if let Some(Text::Ucs2(table)) = table
        && let Some(table) = table.first_chunk::<256>()
    {
        let units: Vec<u16> = input.iter().map(|&byte| table[usize::from(byte)]).collect();
        if !units.contains(&(UNDEFINED as u16)) {
            return Ok((Str::new(thread, Text::Ucs2(&units)), input.len()));
        }
    }
    if table.is_none() {
        entries.resize(256, None);
        for &byte in input {
            if entries[usize::from(byte)].is_none() {
                entries[usize::from(byte)] = Some(decode_byte(thread, mapping, byte)?);
            }
        }
    }
    coder.decode(thread, input, &mut |input, handler, out| {
        let mut position = 0;
        while let Some(byte) = input.get(position).map(|&byte| usize::from(byte)) {
            position += 1;
            match (table.and_then(|table| table.get(byte)), entries.get(byte)) {
                (Some(code), _) if code != UNDEFINED => out.push(code),
                (_, Some(Some(Some(text)))) => out.push_text(text.as_text()),
                _ => position = handler(Fault { start: position - 1, end: position, reason: REASON }, out)?,
            }
        }
        Ok(input.len())
    })
}

pub struct Charmap;

#[functions("_codecs")]
impl Charmap {
    fn charmap_encode(
        thread: &mut Thread,
        str: &Obj<Str>,
        #[default(None)] errors: Errors,
        #[default(None)] mapping: Option<&Value>,
    ) -> Encoded {
        let coder = Coder { encoding: "charmap", codec: Codec::Ascii, errors: handler_name(&errors) };
        let encoded = match mapping {
            Some(mapping) => encode(thread, coder, str, mapping)?,
            None => codecs::encode(thread, str, "latin-1", coder.errors)?.to_vec(),
        };
        Ok((encoded, str.len()))
    }

    fn charmap_decode(
        thread: &mut Thread,
        data: Buffer,
        #[default(None)] errors: Errors,
        #[default(None)] mapping: Option<&Value>,
    ) -> Decoded {
        let coder = Coder { encoding: "charmap", codec: Codec::Ascii, errors: handler_name(&errors) };
        match mapping {
            Some(mapping) => decode(thread, coder, &data.snapshot(thread), mapping),
            None => Ok((Str::new(thread, Text::Latin1(data.bytes(thread))), data.len())),
        }
    }

    /// The encoding table for a decoding table.
    fn charmap_build(thread: &mut Thread, map: &Str) -> PyResult<Obj<Dict>> {
        let table = Dict::new(thread);
        for (byte, code) in map.text().chars().take(256).enumerate().filter(|&(_, code)| code != UNDEFINED) {
            table.set(thread, thread.value(code), thread.value(byte))?;
        }
        Ok(table)
    }
}
