//! `_json`: the parser and the writer behind the `json` package.

mod decode;
mod encode;

use pyvm_text::{TextBuf, with_units};
use pyvm_vm::prelude::*;

pub static MODULE: NativeModule = NativeModule {
    name: "_json",
    doc: "The parser and the writer behind the json package.",
    functions: &[Json::functions],
    setup: |thread, module| {
        module.dict.define(thread, "make_scanner", decode::Scanner::class());
        module.dict.define(thread, "make_encoder", encode::Encoder::class());
        Ok(())
    },
    ..NativeModule::EMPTY
};

fn first_string<'a>(thread: &Thread, value: &'a Value) -> PyResult<&'a Obj<Str>> {
    value.downcast().ok_or_else(|| raise!(thread, TypeError, "first argument must be a string, not {}", value.class()))
}

fn quoted(thread: &Thread, string: &Value, only_ascii: bool) -> PyResult<TextBuf> {
    let mut out = TextBuf::new();
    encode::quote(thread, first_string(thread, string)?.text(), only_ascii, &mut out)?;
    Ok(out)
}

struct Json;

#[functions("_json")]
impl Json {
    /// The text of the JSON string whose opening quote is just before end, and the position after it.
    fn scanstring(
        thread: &mut Thread,
        string: &Value,
        end: isize,
        #[default(true)] strict: bool,
    ) -> PyResult<(Obj<Str>, usize)> {
        let document = first_string(thread, string)?;
        let Some(position) = usize::try_from(end).ok().filter(|&end| end <= document.len()) else {
            bail!(thread, ValueError, "end is out of bounds");
        };
        with_units!(document.text(), units => {
            let mut cursor = decode::Cursor { document, units, position };
            cursor.string(thread, strict).map(|text| (text, cursor.position))
        })
    }

    /// The text as a JSON string.
    fn encode_basestring(thread: &mut Thread, string: &Value) -> PyResult<TextBuf> {
        quoted(thread, string, false)
    }

    /// The text as a JSON string of ASCII characters.
    fn encode_basestring_ascii(thread: &mut Thread, string: &Value) -> PyResult<TextBuf> {
        quoted(thread, string, true)
    }
}
