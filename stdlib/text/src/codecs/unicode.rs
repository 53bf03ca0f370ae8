//! The functions of ASCII, Latin-1 and the UTFs.

use super::{Decoded, Encoded, Errors, handler_name};
use pyvm_text::codec::ByteOrder::{self, Big, Little};
use pyvm_text::codec::Codec;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::codecs;
use pyvm_vm::prelude::*;

fn encode(thread: &mut Thread, codec: Codec, text: &Str, errors: Errors) -> Encoded {
    let mut encoded = Vec::new();
    codecs::encode_with(thread, codec, text, handler_name(&errors), &mut encoded)?;
    Ok((encoded, text.len()))
}

fn decode(thread: &mut Thread, codec: Codec, data: &Buffer, errors: Errors, is_final: bool) -> Decoded {
    codecs::decode_with(thread, codec, &data.snapshot(thread), handler_name(&errors), is_final)
}

fn order(number: i32) -> Option<ByteOrder> {
    (number != 0).then_some(if number < 0 { Little } else { Big })
}

/// As [`decode`], and also returns the byte order that the data declares, or else the `given` one.
fn decode_with_order(
    thread: &mut Thread,
    codec: Codec,
    data: &Buffer,
    errors: Errors,
    given: i32,
    is_final: bool,
) -> PyResult {
    let found = codec.byte_order_mark(data.bytes(thread)).map_or(given, |order| if order == Little { -1 } else { 1 });
    decode(thread, codec, data, errors, is_final).map(|(text, used)| thread.value((text, used, found)))
}

pub struct Unicode;

#[functions("_codecs")]
impl Unicode {
    fn ascii_encode(thread: &mut Thread, str: &Str, #[default(None)] errors: Errors) -> Encoded {
        encode(thread, Codec::Ascii, str, errors)
    }

    fn ascii_decode(thread: &mut Thread, data: Buffer, #[default(None)] errors: Errors) -> Decoded {
        decode(thread, Codec::Ascii, &data, errors, true)
    }

    fn latin_1_encode(thread: &mut Thread, str: &Str, #[default(None)] errors: Errors) -> Encoded {
        encode(thread, Codec::Latin1, str, errors)
    }

    fn latin_1_decode(thread: &mut Thread, data: Buffer, #[default(None)] errors: Errors) -> Decoded {
        decode(thread, Codec::Latin1, &data, errors, true)
    }

    fn utf_7_encode(thread: &mut Thread, str: &Str, #[default(None)] errors: Errors) -> Encoded {
        encode(thread, Codec::Utf7, str, errors)
    }

    fn utf_7_decode(
        thread: &mut Thread,
        data: Buffer,
        #[default(None)] errors: Errors,
        #[default(false)] r#final: bool,
    ) -> Decoded {
        decode(thread, Codec::Utf7, &data, errors, r#final)
    }

    fn utf_8_encode(thread: &mut Thread, str: &Str, #[default(None)] errors: Errors) -> Encoded {
        encode(thread, Codec::Utf8, str, errors)
    }

    fn utf_8_decode(
        thread: &mut Thread,
        data: Buffer,
        #[default(None)] errors: Errors,
        #[default(false)] r#final: bool,
    ) -> Decoded {
        decode(thread, Codec::Utf8, &data, errors, r#final)
    }

    fn utf_16_encode(
        thread: &mut Thread,
        str: &Str,
        #[default(None)] errors: Errors,
        #[default(0)] byteorder: i32,
    ) -> Encoded {
        encode(thread, Codec::Utf16(order(byteorder)), str, errors)
    }

    fn utf_16_decode(
        thread: &mut Thread,
        data: Buffer,
        #[default(None)] errors: Errors,
        #[default(false)] r#final: bool,
    ) -> Decoded {
        decode(thread, Codec::Utf16(None), &data, errors, r#final)
    }

    fn utf_16_ex_decode(
        thread: &mut Thread,
        data: Buffer,
        #[default(None)] errors: Errors,
        #[default(0)] byteorder: i32,
        #[default(false)] r#final: bool,
    ) -> PyResult {
        decode_with_order(thread, Codec::Utf16(order(byteorder)), &data, errors, byteorder, r#final)
    }

    fn utf_16_le_encode(thread: &mut Thread, str: &Str, #[default(None)] errors: Errors) -> Encoded {
        encode(thread, Codec::Utf16(Some(Little)), str, errors)
    }

    fn utf_16_le_decode(
        thread: &mut Thread,
        data: Buffer,
        #[default(None)] errors: Errors,
        #[default(false)] r#final: bool,
    ) -> Decoded {
        decode(thread, Codec::Utf16(Some(Little)), &data, errors, r#final)
    }

    fn utf_16_be_encode(thread: &mut Thread, str: &Str, #[default(None)] errors: Errors) -> Encoded {
        encode(thread, Codec::Utf16(Some(Big)), str, errors)
    }

    fn utf_16_be_decode(
        thread: &mut Thread,
        data: Buffer,
        #[default(None)] errors: Errors,
        #[default(false)] r#final: bool,
    ) -> Decoded {
        decode(thread, Codec::Utf16(Some(Big)), &data, errors, r#final)
    }

    fn utf_32_encode(
        thread: &mut Thread,
        str: &Str,
        #[default(None)] errors: Errors,
        #[default(0)] byteorder: i32,
    ) -> Encoded {
        encode(thread, Codec::Utf32(order(byteorder)), str, errors)
    }

    fn utf_32_decode(
        thread: &mut Thread,
        data: Buffer,
        #[default(None)] errors: Errors,
        #[default(false)] r#final: bool,
    ) -> Decoded {
        decode(thread, Codec::Utf32(None), &data, errors, r#final)
    }

    fn utf_32_ex_decode(
        thread: &mut Thread,
        data: Buffer,
        #[default(None)] errors: Errors,
        #[default(0)] byteorder: i32,
        #[default(false)] r#final: bool,
    ) -> PyResult {
        decode_with_order(thread, Codec::Utf32(order(byteorder)), &data, errors, byteorder, r#final)
    }

    fn utf_32_le_encode(thread: &mut Thread, str: &Str, #[default(None)] errors: Errors) -> Encoded {
        encode(thread, Codec::Utf32(Some(Little)), str, errors)
    }

    fn utf_32_le_decode(
        thread: &mut Thread,
        data: Buffer,
        #[default(None)] errors: Errors,
        #[default(false)] r#final: bool,
    ) -> Decoded {
        decode(thread, Codec::Utf32(Some(Little)), &data, errors, r#final)
    }

    fn utf_32_be_encode(thread: &mut Thread, str: &Str, #[default(None)] errors: Errors) -> Encoded {
        encode(thread, Codec::Utf32(Some(Big)), str, errors)
    }

    fn utf_32_be_decode(
        thread: &mut Thread,
        data: Buffer,
        #[default(None)] errors: Errors,
        #[default(false)] r#final: bool,
    ) -> Decoded {
        decode(thread, Codec::Utf32(Some(Big)), &data, errors, r#final)
    }
}
