//! Decoding UTF-8.

use super::Halt;
use crate::TextBuf;

pub(super) fn decode(input: &mut &[u8], is_final: bool, out: &mut TextBuf) -> Result<(), Halt> {
    let Err(error) = simdutf8::compat::from_utf8(input) else {
        out.push_utf8(input);
        return Ok(());
    };
    let (valid, rest) = input.split_at(error.valid_up_to());
    out.push_utf8(valid);
    *input = rest;
    Err(match (error.error_len(), rest) {
        (None, _) => Halt::Incomplete("unexpected end of data"),
        // `surrogatepass` needs to see the whole surrogate.
        (_, [0xed, 0xa0..=0xbf]) if !is_final => Halt::Incomplete("unexpected end of data"),
        (Some(len), [0xc2..=0xf4, ..]) => Halt::Invalid(len, "invalid continuation byte"),
        (Some(len), _) => Halt::Invalid(len, "invalid start byte"),
    })
}
