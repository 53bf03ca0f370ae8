//! The standard error handlers, run without building an exception.

use super::{Codec, Fault, Replacement, Stop};
use crate::{Text, TextBuf, Unit, quote, unicode};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Policy {
    Strict,
    Ignore,
    Replace,
    BackslashReplace,
    SurrogateEscape,
    SurrogatePass,
}

impl Policy {
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "strict" => Self::Strict,
            "ignore" => Self::Ignore,
            "replace" => Self::Replace,
            "backslashreplace" => Self::BackslashReplace,
            "surrogateescape" => Self::SurrogateEscape,
            "surrogatepass" => Self::SurrogatePass,
            _ => return None,
        })
    }

    /// Acts as a [`DecodeHandler`](super::DecodeHandler). Only `SurrogatePass` cares which codec it is.
    pub fn on_decode(self, codec: Codec, input: &[u8], fault: Fault, out: &mut TextBuf) -> Result<usize, Stop> {
        let unhandled = Stop::Unhandled(fault);
        let bad = input.get(fault.start..fault.end).ok_or(unhandled)?;
        match self {
            Self::Strict => return Err(unhandled),
            Self::Ignore => {}
            Self::Replace => out.push(char::REPLACEMENT_CHARACTER.into()),
            Self::BackslashReplace => bad.iter().for_each(|byte| quote::hex_escape(byte.code(), out)),
            Self::SurrogateEscape => {
                let count = bad.iter().take(4).take_while(|byte| !byte.is_ascii()).count();
                bad[..count].iter().for_each(|byte| out.push(0xdc00 + byte.code()));
                return if count == 0 { Err(unhandled) } else { Ok(fault.start + count) };
            }
            Self::SurrogatePass => {
                let (code, len) = leading_surrogate(codec.resolved(input), &input[fault.start..]).ok_or(unhandled)?;
                out.push(code);
                return Ok(fault.start + len);
            }
        }
        Ok(fault.end)
    }

    /// Acts as an [`EncodeHandler`](super::EncodeHandler). Only `SurrogatePass` cares which codec it is.
    pub fn on_encode(self, codec: Codec, text: Text<'_>, fault: Fault) -> Result<(Replacement, usize), Stop> {
        let unhandled = Err(Stop::Unhandled(fault));
        if fault.start > fault.end || fault.end > text.len() {
            return unhandled;
        }
        let bad = text.slice(fault.start..fault.end);
        let mut replacement = TextBuf::new();
        match self {
            Self::Strict => return unhandled,
            Self::Ignore => {}
            Self::Replace => bad.chars().for_each(|_| replacement.push(b'?'.code())),
            Self::BackslashReplace => bad.chars().for_each(|code| quote::hex_escape(code, &mut replacement)),
            Self::SurrogateEscape => {
                let bytes: Vec<u8> =
                    bad.chars().take_while(|code| (0xdc80..0xdd00).contains(code)).map(u8::truncate).collect();
                let resume = fault.start + bytes.len();
                return if bytes.is_empty() { unhandled } else { Ok((Replacement::Bytes(bytes), resume)) };
            }
            Self::SurrogatePass
                if matches!(codec, Codec::Utf8 | Codec::Utf16(_) | Codec::Utf32(_))
                    && bad.chars().all(unicode::is_surrogate) =>
            {
                let mut bytes = Vec::new();
                codec.encode_unchecked(bad, &mut bytes);
                return Ok((Replacement::Bytes(bytes), fault.end));
            }
            Self::SurrogatePass => return unhandled,
        }
        Ok((Replacement::Text(replacement), fault.end))
    }
}

/// The surrogate that `bytes` starts with, and its length.
fn leading_surrogate(codec: Codec, bytes: &[u8]) -> Option<(u32, usize)> {
    let (code, len) = match codec {
        Codec::Utf8 => (TextBuf::from_wtf8(bytes.get(..3)?)?.as_text().get(0)?, 3),
        Codec::Utf16(_) => (codec.order().read::<2>(bytes)?, 2),
        Codec::Utf32(_) => (codec.order().read::<4>(bytes)?, 4),
        _ => return None,
    };
    unicode::is_surrogate(code).then_some((code, len))
}
