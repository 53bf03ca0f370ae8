//! `str.translate` and its tables.

use crate::prelude::*;
use crate::types::stringlike::OrRaise;
use pyvm_text::{Text, TextBuf};

/// What a table gives for `code`: a code in range, a `str` or `None`.
fn look_up(thread: &mut Thread, table: &Value, code: u32) -> PyResult {
    let key = thread.value(code);
    let entry = ops::lookup_item(thread, table, &key).catch::<exc::LookupError>(thread)?.flatten().unwrap_or(key);
    match entry.as_int().map(IntRef::saturate) {
        Some(code @ 0..=0x10_ffff) => Ok(Value::from_i32(code as i32)),
        Some(_) => bail!(thread, ValueError, "character mapping must be in range(0x110000)"),
        None if entry.is_none() || entry.is_instance::<Str>() => Ok(entry),
        None => bail!(thread, TypeError, "character mapping must return integer, None or str"),
    }
}

pub fn apply(thread: &mut Thread, string: &Str, table: &Value) -> PyResult<TextBuf> {
    const UNKNOWN: u8 = 0xff;
    const DROPPED: u8 = 0xfe;
    thread.check_size(string.text().size(), 2)?;
    let mut translated = TextBuf::with_capacity(string.len());
    let mut known = [UNKNOWN; 256];
    let (text, mut position) = (string.text(), 0);
    while let Some(code) = text.get(position) {
        if let Some(&replacement) = known.get(code as usize).filter(|&&replacement| replacement != UNKNOWN) {
            position += match text.slice(position..text.len()) {
                Text::Latin1(rest) => {
                    let (mut run, mut len, mut read) = ([0; 256], 0u8, 0);
                    let replacements = rest.iter().take(u8::MAX.into()).map(|&byte| known[usize::from(byte)]);
                    for replacement in replacements.take_while(|&replacement| replacement != UNKNOWN) {
                        run[usize::from(len)] = replacement;
                        (len, read) = (len + u8::from(replacement != DROPPED), read + 1);
                    }
                    translated.push_ascii(&run[..len.into()]);
                    read
                }
                _ if replacement == DROPPED => 1,
                _ => {
                    translated.push(replacement.into());
                    1
                }
            };
            continue;
        }
        position += 1;
        let entry = look_up(thread, table, code)?;
        if let Some(replacement) = entry.as_small_int() {
            translated.push(replacement as u32);
            if let Some(slot) = known.get_mut(code as usize) {
                *slot = u8::try_from(replacement).ok().filter(|&byte| byte < DROPPED).unwrap_or(UNKNOWN);
            }
        } else if let Some(replacement) = entry.downcast::<Str>() {
            translated.try_push_text(replacement.text()).or_raise(thread)?;
        } else if let Some(slot) = known.get_mut(code as usize) {
            *slot = DROPPED;
        }
    }
    Ok(translated)
}

pub fn table_from_strings(thread: &mut Thread, from: &Value, to: &Str, dropped: Option<&Str>) -> PyResult<Obj<Dict>> {
    let Some(from) = from.downcast::<Str>() else {
        bail!(thread, TypeError, "first maketrans argument must be a string if there is a second argument");
    };
    if from.len() != to.len() {
        bail!(thread, ValueError, "the first two maketrans arguments must have equal length");
    }
    let table = Dict::new(thread);
    let dropped = dropped.into_iter().flat_map(|dropped| dropped.text().chars()).map(|code| (code, None));
    for (code, replacement) in from.text().chars().zip(to.text().chars().map(Some)).chain(dropped) {
        table.set(thread, thread.value(code), thread.value(replacement))?;
    }
    Ok(table)
}

pub fn table_from_dict(thread: &mut Thread, source: &Value) -> PyResult<Obj<Dict>> {
    let Some(source) = source.exact::<Dict>() else {
        bail!(thread, TypeError, "if you give only one argument to maketrans it must be a dict");
    };
    let (table, mut position) = (Dict::new(thread), 0);
    while let Some((key, replacement)) = source.next_item(thread, &mut position) {
        let code = match key.downcast::<Str>() {
            Some(character) if character.len() == 1 => thread.value(character.text().at(0)),
            Some(_) => bail!(thread, ValueError, "string keys in translate table must be of length 1"),
            None if key.as_int().is_some() => key,
            None => bail!(thread, TypeError, "keys in translate table must be strings or integers"),
        };
        table.set(thread, code, replacement)?;
    }
    Ok(table)
}
