//! Positions in text: a place in the bytes where decoding can start, and how to get from there to the character.

use super::{NewlineDecoder, TextWrapper};
use crate::layer::invoke;
use num_bigint::{BigInt, Sign};
use pyvm_vm::prelude::*;

/// What `tell` packs into one number, which for most text is just `start`.
#[derive(Default)]
struct Cookie {
    start: u64,
    decoder_flags: u32,
    bytes_to_feed: u32,
    characters_to_skip: u32,
    feeds_end: bool,
}

impl Cookie {
    fn pack(&self) -> BigInt {
        let (low, high) = (self.start as u32, (self.start >> 32) as u32);
        let digits =
            [low, high, self.decoder_flags, self.bytes_to_feed, self.characters_to_skip, self.feeds_end.into()];
        BigInt::from_slice(Sign::Plus, &digits)
    }

    fn unpack(thread: &mut Thread, value: &Value) -> PyResult<Cookie> {
        let number = ops::call(thread, &Int::class().to_value(), [value])?;
        let mut digits = [0; 6];
        let given = number.to::<IntRef>(thread)?.to_big().to_u32_digits().1;
        digits
            .get_mut(..given.len())
            .ok_or_else(|| raise!(thread, OverflowError, "int too big to convert"))?
            .copy_from_slice(&given);
        let [low, high, decoder_flags, bytes_to_feed, characters_to_skip, feeds_end] = digits;
        let start = u64::from(high) << 32 | u64::from(low);
        Ok(Cookie { start, decoder_flags, bytes_to_feed, characters_to_skip, feeds_end: feeds_end != 0 })
    }

    fn is_at_start(&self) -> bool {
        self.start == 0 && self.decoder_flags == 0
    }

    fn prepare(&self, thread: &mut Thread, decoder: &NewlineDecoder) -> PyResult<()> {
        match self.is_at_start() {
            true => decoder.reset(thread),
            false => decoder.restore(thread, (Bytes::new(thread, b""), self.decoder_flags.into())),
        }
    }

    /// Moves on by `skip` characters of the text that `input` decodes to, of which there are `total`.
    fn advance(
        &mut self,
        thread: &mut Thread,
        decoder: &NewlineDecoder,
        input: &[u8],
        mut skip: usize,
        total: usize,
    ) -> PyResult<()> {
        let feed = |thread: &mut Thread, bytes: &[u8], is_final| {
            decoder.decode(thread, &thread.value(bytes), is_final).map(|text| text.len())
        };
        // Guess at the place, and back off until the decoder is between characters and not beyond it.
        let (mut guess, mut back_off) = ((input.len() as u128 * skip as u128 / total.max(skip) as u128) as usize, 1);
        loop {
            self.prepare(thread, decoder)?;
            if guess == 0 {
                break;
            }
            let count = feed(thread, &input[..guess], false)?;
            match decoder.getstate(thread)? {
                _ if count > skip => (guess, back_off) = (guess.saturating_sub(back_off), back_off * 2),
                (undecoded, _) if !undecoded.is_empty() => {
                    (guess, back_off) = (guess.saturating_sub(undecoded.len()), 1)
                }
                (_, flags) => {
                    (self.decoder_flags, skip) = (flags as u32, skip - count);
                    break;
                }
            }
        }
        self.start += guess as u64;
        let (mut count, mut rest) = (0, input[guess..].chunks(1));
        while count < skip {
            let Some(byte) = rest.next() else {
                self.feeds_end = true;
                if count + feed(thread, b"", true)? < skip {
                    bail!(thread, OSError, "can't reconstruct logical file position");
                }
                break;
            };
            count += feed(thread, byte, false)?;
            self.bytes_to_feed += 1;
            let (undecoded, flags) = decoder.getstate(thread)?;
            if undecoded.is_empty() && count <= skip {
                self.start += u64::from(std::mem::take(&mut self.bytes_to_feed));
                (self.decoder_flags, skip, count) = (flags as u32, skip - count, 0);
            }
        }
        self.characters_to_skip = skip as u32;
        Ok(())
    }
}

impl TextWrapper {
    /// The present position, given that of the buffer.
    pub(super) fn position(&self, thread: &mut Thread, buffer_position: Value) -> PyResult {
        let (Some(decoder), Some(input)) = (self.decoder.get(), self.snapshot.get()) else {
            return Ok(buffer_position);
        };
        let start = (buffer_position.to::<i64>(thread)?.max(0) as u64).saturating_sub(input.len() as u64);
        let mut cookie = Cookie { start, decoder_flags: self.snapshot_flags.get() as u32, ..Cookie::default() };
        if let (Some(decoded), used @ 1..) = (self.decoded.get(), self.used.get()) {
            let saved = decoder.getstate(thread)?;
            let advanced = cookie.advance(thread, &decoder, &input, used, decoded.len());
            crate::errors::finally(thread, advanced, |thread| decoder.restore(thread, saved))?;
        }
        Ok(thread.value(cookie.pack()))
    }

    pub(super) fn go_to(&self, thread: &mut Thread, buffer: &Value, position: &Value) -> PyResult<()> {
        let cookie = Cookie::unpack(thread, position)?;
        invoke!(thread, buffer, "seek", &thread.value(cookie.start))?;
        self.forget_input();
        self.decoder.get().map_or(Ok(()), |decoder| cookie.prepare(thread, &decoder))?;
        let mut input = Bytes::new(thread, b"");
        if let skip @ 1.. = cookie.characters_to_skip as usize {
            let decoder = self.readable_decoder(thread)?;
            input =
                invoke!(thread, buffer, "read", &thread.value(cookie.bytes_to_feed))?.into_obj().map_err(|other| {
                    raise!(
                        thread,
                        TypeError,
                        "underlying read() should have returned a bytes object, not '{}'",
                        other.class()
                    )
                })?;
            let decoded = decoder.decode(thread, input.as_value(), cookie.feeds_end)?;
            if decoded.len() < skip {
                bail!(thread, OSError, "can't restore logical file position");
            }
            self.set_decoded(Some(decoded));
            self.used.set(skip);
        }
        self.snapshot.set(Some(input));
        self.snapshot_flags.set(cookie.decoder_flags.into());
        self.reset_encoder(thread, cookie.is_at_start())
    }

    pub(super) fn go_to_end(&self, thread: &mut Thread, buffer: &Value) -> PyResult {
        self.forget_input();
        self.decoder.get().map_or(Ok(()), |decoder| decoder.reset(thread))?;
        let end = invoke!(thread, buffer, "seek", &Value::from_i32(0), &Value::from_i32(libc::SEEK_END))?;
        self.reset_encoder(thread, end.as_small_int() == Some(0)).map(|()| end)
    }
}
