//! Decoding UTF-8.

use super::Halt;
use crate::TextBuf;

pub(super) fn decode(input: &mut &[u8], is_final: bool, out: &mut TextBuf) -> Result<(), Halt> {
    let error = match str::from_utf8(input) {
        Ok(string) => {
            out.push_str(string);
            return Ok(());
        }
        Err(error) => error,
    };
    let (valid, rest) = input.split_at(error.valid_up_to());
    out.push_str(str::from_utf8(valid).unwrap_or_default());
    *input = rest;
    Err(match (error.error_len(), rest) {
        (None, _) => Halt::Incomplete("unexpected end of data"),
        // `surrogatepass` needs to see the whole surrogate.
        (_, [0xed, 0xa0..=0xbf]) if !is_final => Halt::Incomplete("unexpected end of data"),
        (Some(len), [0xc2..=0xf4, ..]) => Halt::Invalid(len, "invalid continuation byte"),
        (Some(len), _) => Halt::Invalid(len, "invalid start byte"),
    })
}
